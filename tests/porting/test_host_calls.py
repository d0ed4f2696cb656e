from pathlib import Path

from cl2cuda.porting.host_calls import find_host_calls
from command import write

HOST = r"""// clFinish(queue);
const char *text = "clFlush(queue) \" clFlush(queue)"; char quote = '"';
buffer = clCreateBuffer (context, /* clReleaseEvent(e)
   */ flags); CHECK(clFinish, queue);
auto source = R"x(" clFlush(q) )x"; clamp(1); clMine(2);
cl::Buffer b; queue.enqueueReadBuffer(b); clImportMemoryARM(m);
"""


def test_calls_are_found_outside_comments_and_strings():
    write({"main.cpp": HOST, "notes.txt": HOST, "wide.c": HOST.encode("utf-16")})
    calls, unread = find_host_calls(map(Path, ["main.cpp", "notes.txt", "wide.c"]))
    assert [(call.line, call.name) for call in calls] == [
        (3, "clCreateBuffer"),
        (4, "clFinish"),
        (6, "cl::Buffer"),
        (6, "enqueueReadBuffer"),
        (6, "clImportMemoryARM"),
    ]
    assert calls[1].counterpart == "cudaStreamSynchronize" and "cudaMemcpy" in calls[3].counterpart
    assert len(unread) == 1 and "wide.c" in unread[0]
