from pathlib import Path

from cl2cuda.porting.findings import FileFindings, Report, Status
from cl2cuda.porting.host_calls import add_host_code
from command import write

HOST = r"""// clFinish(queue);
const char *text = "clFlush(queue) \" clFlush(queue)"; char quote = '"';
buffer = clCreateBuffer (context, /* clReleaseEvent(e)
   */ flags); CHECK(clFinish, queue);
auto source = R"x(" clFlush(q) )x"; clamp(1); clMine(2);
cl::Buffer b; queue.enqueueReadBuffer(b); clImportMemoryARM(m);
"""


def searched(files):
    write(files)
    add_host_code(report := Report("cuda", []), map(Path, files))
    return report


def names(report):
    return [(call.line, call.name) for call in report.host_calls]


def test_calls_are_found_outside_comments_and_strings():
    report = searched({"main.cpp": HOST, "notes.txt": HOST, "wide.c": HOST.encode("utf-16")})
    calls, unread = report.host_calls, report.unread
    assert names(report) == [
        (3, "clCreateBuffer"),
        (4, "clFinish"),
        (6, "cl::Buffer"),
        (6, "enqueueReadBuffer"),
        (6, "clImportMemoryARM"),
    ]
    assert calls[1].counterpart == "cudaStreamSynchronize" and "cudaMemcpy" in calls[3].counterpart
    assert len(unread) == 1 and "wide.c" in unread[0]


def test_declarations_and_copies_of_khronos_headers_hold_no_calls():
    call = "void f() { clFinish(queue); }"
    loader = """cl_int clFinish(cl_command_queue);
    cl_int my_clFlush(const Loader *from, cl_command_queue q) { return from->clFlush(q); }
    cl_int (*clGetPlatformIDs)(cl_uint, cl_platform_id *, cl_uint *);
    void g() { my_clFlush(loader, q); }"""
    notice = "// Copyright (c) The Khronos Group Inc.\n"
    files = {"CL/cl2.hpp": notice + call, "sample.h": notice + call, "opencl.h": call}
    report = searched(files | {"loader.c": loader})
    assert [(call.file, call.line) for call in report.host_calls] == [
        ("sample.h", 2),
        ("opencl.h", 1),
        ("loader.c", 2),
        ("loader.c", 4),
    ]


def test_a_method_with_a_common_name_counts_only_on_an_object_of_the_bindings():
    use = "jobs.finish(); std::cout.flush();\nline->finish(); done[0].getProfilingInfo<END>();"
    report = searched({"a.cpp": use, "a.h": "cl::CommandQueue *line; vector<cl::Event> done;"})
    assert names(report)[:2] == [(2, "finish"), (2, "getProfilingInfo")]
    assert report.host_calls[0].counterpart == "cudaStreamSynchronize"


def test_pyopencl_is_known_under_any_name():
    script = """import pyopencl as ocl, numpy as cl
from pyopencl.array import (empty,
    to_device as upload)
cl.Buffer(); ocl.Buffer(context)  # ocl.Context()
a = upload(queue, "ocl.Sampler()")
program.blur(self.queue, a.shape, None, a.data); helper(queue, a)
self.queue.finish(); log.flush()
"""
    report = searched({"run.py": script, "other.py": "queue.finish()"})
    assert [(call.line, call.name, call.counterpart[:12]) for call in report.host_calls] == [
        (4, "ocl.Buffer", "cupy.empty, "),
        (5, "upload", "cupy.asarray"),
        (6, "program.blur", "program.NAME"),
        (7, "self.queue.finish", "cl2cuda.sync"),
    ]


def test_kernels_in_strings_lead_to_a_capture():
    source = r"""// kernel void retired()
    const char *a = "#define N 4\nkernel void first(global int *p) {}", *b = "__kernel\n"
        "void second() {}", *c = STRINGIFY(__kernel __attribute__((x(1))) void third() {});
    my_kernel void other();"""
    report = searched({"main.c": source, "run.py": "s = '''\n__kernel void fourth() {}'''"})
    found = [(kernel.line, kernel.name) for kernel in report.kernel_strings]
    assert found == [(2, "first"), (2, "second"), (3, "third"), (2, "fourth")]
    assert "--capture" in report.capture_advice


def test_a_file_that_fails_beside_host_code_leads_to_a_capture():
    report = searched({"main.c": "void f() { clFinish(queue); }"})
    report.files.append(file := FileFindings(["k.cl"], Status.TRANSLATED))
    assert not report.capture_advice
    file.status = Status.FAILED
    assert "--capture" in report.capture_advice
