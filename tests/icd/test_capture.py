"""`exec --capture`, with pyopencl as the application, and what `run` and `verify` make of it."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from cl2cuda.icd.capture_folder import CaptureFolder
from cl2cuda.icd.captured_program import keep_program
from cl2cuda.toolchain.recipe import Recipe
from command import SCALE, fail, listing, need_opencl, read, succeed, write

pytest.importorskip("pyopencl")

OPENING = f"""
import os, sys, numpy as np, pyopencl as cl
SCALE = {SCALE!r}
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)

def buffer(values, dtype=np.int32):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.array(values, dtype))

def build(source, options=""):
    return cl.Program(context, source).build(options)

def scale(values, by=2):
    build(SCALE).scale(queue, (len(values),), None, buffer(values), np.int32(by)).wait()
"""


def start(script, *flags, **keywords):
    command = [sys.executable, "-m", "cl2cuda", "exec", "--device=cpu", "--capture", "seen", *flags]
    return subprocess.Popen(
        [*command, "--", sys.executable, "-W", "ignore", "-c", OPENING + script],
        env=os.environ | {"PYOPENCL_NO_CACHE": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **keywords,
    )


def capture(script, *flags, status=0, **keywords):
    """What the run printed on standard error."""
    process = start(script, *flags, **keywords)
    _, errors = process.communicate(timeout=300)
    assert process.returncode == status, errors
    return errors


def toml(name):
    return tomllib.loads(read(f"seen/{name}"))


def results(launch):
    succeed(f"run seen/launches/{launch}.toml --device cpu --save results --force")
    return {path.stem: np.load(path).tolist() for path in Path("results").glob("*.npy")}


@pytest.mark.slow
def test_a_launch_is_kept_with_its_data_as_it_was_before():
    errors = capture("scale([1, 2, 3], 5)")
    assert "captured 1 program in 1 configuration, and 1 of 1 launches" in errors
    assert "100.0%" in errors
    assert toml("cl2cuda.toml")["program"] == [{"sources": ["scale.cl"]}]
    assert read("seen/scale.cl") == SCALE
    assert results("scale/scale-1") == {"x": [5, 10, 15]}


ARGUMENTS = '''
program = build("""
typedef struct { char tag; float3 at; } Probe;
kernel void sums(global int *a, global int *same, global int *part, global int *none,
                local int *spare, Probe probe, float odd) {
    int i = get_global_id(0);
    spare[get_local_id(0)] = a[i] = probe.tag + probe.at.z + (none == 0) + (as_uint(odd) & 3);
    part[i] = same[i] + spare[get_local_id(0)] + get_local_size(0);
}
kernel void blend(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imageui(to, at, read_imageui(from, how, at + (int2)(1, 1)));
}
kernel void shared(global int *low, global int *high) { high[0] = low[0] + high[-1]; }""")
whole = buffer(np.zeros(40))
probe = np.array([10, 0, 0, 0, 0, 0, np.float32(20).view(np.int32), 0], np.int32).tobytes()
odd = np.uint32(0x7FC00003).tobytes()
program.sums(queue, (2,), (2,), whole, whole, whole[128:160], None, cl.LocalMemory(8), probe, odd,
            global_offset=(2,))

layout = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT32)
rows = np.array([[1, 2, 3, 99], [4, 5, 6, 99]], np.uint32)
wide = cl.Image(context, cl.mem_flags.USE_HOST_PTR, layout, (3, 2), (16,), rows)
narrow = cl.Image(context, cl.mem_flags.WRITE_ONLY, layout, (3, 1))
how = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
program.blend(queue, (3,), None, wide, how, narrow)

memory = cl.csvm_empty(context, 4, np.int32)
cl.enqueue_copy(queue, cl.SVM(memory), np.array([1, 2, 30, 0], np.int32))
program.shared(queue, (1,), None, cl.SVM(memory), cl.SVM(memory[3:])).wait()
'''


@pytest.mark.slow
def test_every_kind_of_argument_is_replayed():
    capture(ARGUMENTS)
    assert results("sums/sums-1")["a"] == [0, 0, 34, 34, *[0] * 30, 70, 70, 0, 0, 0, 0]
    assert results("sums/blend-1")["to"] == [[5, 6, 0]]
    assert results("sums/shared-1")["low"] == [1, 2, 30, 31]
    need_opencl()
    assert "3 launch files: 3 passed" in succeed("verify seen --device cpu")


@pytest.mark.slow
def test_files_of_the_user_s_tree_keep_their_names_and_the_capture_can_be_moved(tmp_path_factory):
    far = tmp_path_factory.mktemp("far")
    common = "// Shared by all.\nint twice(int x) { return 2 * x; }\n"
    add = '#include "step.h"\nkernel void add(global int *x) { *x = twice(*x) + STEP + N + FAR; }'
    write({"cl/common.cl": common, "cl/ops.cl": add, far / "far.h": "#define FAR 100\n"})
    write({"inc/step.h": f'#include "{far}/far.h"\n#define STEP 10\n'})
    capture("""
for n in 1, 2:
    text = open("cl/common.cl").readlines()[1] + f"#define N {n}\\n" + open("cl/ops.cl").read()
    build(text, "-I inc -I /nowhere").add(queue, (1,), None, buffer([3])).wait()
""")
    assert [(own["sources"], own["options"]) for own in toml("cl2cuda.toml")["program"]] == [
        (["cl/common.cl", "cl/ops.cl"], [f"-DN={n}", "-Iinc", "-I."]) for n in (1, 2)
    ]
    assert read("seen/cl/common.cl") == common
    for folder in "cl", "inc", far:
        shutil.rmtree(folder)
    os.chdir(shutil.move("seen", tmp_path_factory.mktemp("elsewhere")) + "/..")
    assert results("cl/ops/add-2") == {"x": [118]}


def kept(text, options, headers):
    """The files of a capture after a build in app/run, whose headers are named from there."""
    here = Path("app/run").absolute()
    files = {name: own.encode() for name, own in headers.items()}
    keep_program(
        CaptureFolder(Path("seen")), Recipe(text, options, None, files), ["k"], here, [here]
    )
    return sorted(path.relative_to("seen").as_posix() for path in Path("seen").rglob("*.h"))


def test_an_include_may_leave_the_current_folder():
    text = '#include "../common/n.h"\nkernel void k(global int *x) { *x = N; }\n'
    assert kept(text, "", {"../common/n.h": "#define N 1\n"}) == ["common/n.h"]
    succeed("check seen")


def test_a_header_has_one_place_whatever_else_a_program_includes():
    text = '#include "n.h"\nkernel void k(global int *x) { *x = N; }\n'
    own, package = {"../cl/n.h": "#define N 1\n"}, ".venv/lib/site-packages/tool"
    assert kept(text, "-I ../cl", own) == ["include/cl/n.h"]
    both = kept(f"#include <t.h>\n{text}", f"-I ../cl -I {package}", own | {f"{package}/t.h": "\n"})
    assert both == ["include/cl/n.h", "include/t.h"]


@pytest.mark.slow
def test_a_header_that_changes_between_runs_is_kept_in_both_forms():
    script = """build('#include "n.h"\\nkernel void k(global int *x) { *x = N; }').k(
        queue, (1,), None, buffer([0])).wait()"""
    for n in 1, 2:
        write({"n.h": f"#define N {n}\n"})
        capture(script)
    os.remove("n.h")
    assert (results("k/k-1"), results("version-2/k/k-1")) == ({"x": [1]}, {"x": [2]})


@pytest.mark.slow
def test_linked_programs_and_binaries_are_kept():
    capture("""
first = cl.Program(context, "int own(void) { return N; }").compile("-DN=1")
second = cl.Program(context, "int own(void); kernel void k(global int *x) { *x = own() + N; }")
cl.link_program(context, [first, second.compile("-DN=20")]).k(queue, (1,), None, buffer([0])).wait()
open("binary", "wb").write(build(SCALE).binaries[0])
""")
    assert results("k/k-1") == {"x": [21]}
    need_opencl()
    succeed("verify seen --device cpu")
    shutil.rmtree("seen")
    capture("""
program = cl.Program(context, context.devices, [open("binary", "rb").read()]).build()
program.scale(queue, (1,), None, buffer([4]), np.int32(2)).wait()
""")
    assert results("scale/scale-1") == {"x": [8]}


@pytest.mark.slow
def test_further_runs_add_what_is_new_and_keep_the_user_s_edits():
    write({"seen/scale.cl": "mine"})
    capture("scale([1, 2])")
    edited = read("seen/cl2cuda.toml") + 'options = "-D MINE"  # for a test'
    write({"seen/cl2cuda.toml": edited})
    before = listing("seen")
    capture("scale([1, 2])")
    assert (listing("seen"), read("seen/cl2cuda.toml")) == (before, edited)

    runs = [start(f"build(SCALE, '-DN={n}'); scale([1, 2], {n})") for n in (3, 4, 5)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0, 0]
    assert read("seen/cl2cuda.toml").startswith(edited)
    assert len(toml("cl2cuda.toml")["program"]) == 4
    assert len(listing("seen/launches/scale-2")) == 4
    assert (len(listing("seen/launches/data")), read("seen/scale.cl")) == (1, "mine")


@pytest.mark.slow
def test_what_is_left_out_is_named():
    errors = capture(
        """
scale(range(300_000))
program = build('''global int calls;
    kernel void count(global int *x) { *x = ++calls; }''', "-cl-std=CL2.0")
for _ in range(2):
    program.count(queue, (1,), None, buffer([0])).wait()
""",
        "--capture-limit=1",
    )
    assert "all launches of scale: their data would pass the limit of 1 MB; raise it" in errors
    assert "some launches of count: they start from program-scope variables" in errors
    assert listing("seen/launches") == ["count/count-1.toml"]
    need_opencl()
    assert "1 passed" in succeed("verify seen --device cpu")


@pytest.mark.slow
def test_a_few_launches_of_each_form_are_kept():
    errors = capture("for n in [1] * 20 + [2, 2, 3, 4]: scale([1] * n, n + 1)")
    assert "4 of 24 launches" in errors
    sizes = [toml(f"launches/scale/{name}")["launch"][0] for name in listing("seen/launches/scale")]
    assert [launch["global"] for launch in sizes] == [[1], [2], [3]]  # two were the same


@pytest.mark.slow
def test_a_capture_outlasts_a_kill_of_the_program_and_its_group():
    script = "scale([7]); print(os.getpid(), flush=True); import time; time.sleep(300)"
    process = start(script, start_new_session=True)
    assert int(process.stdout.readline()) == process.pid
    os.killpg(process.pid, signal.SIGKILL)
    assert "1 of 1 launches" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGKILL
    assert results("scale/scale-1") == {"x": [14]}


@pytest.mark.slow
def test_a_file_that_cannot_be_written_leaves_no_trace():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    errors = capture("scale([3]); scale(range(2 << 20)); sys.exit(9)", status=9, preexec_fn=limit)
    assert "left out some launches of scale: cannot write" in errors
    assert len(listing("seen/launches")) == 2
    assert results("scale/scale-1") == {"x": [6]}


def test_a_folder_that_is_no_capture_is_refused():
    write({"tree/cl2cuda.toml": "", "file": "", "seen/launches/x": "", "seen/cl2cuda.toml": "["})
    assert "has a project file but is no capture" in fail("exec --capture tree -- true")
    assert "cannot make the folder" in fail("exec --capture file -- true")
    assert "not valid TOML" in fail("exec --capture seen -- true")
    assert "needs a value" in fail("exec --capture -- true", status=2)
    assert "whole number" in fail("exec --capture a --capture-limit 1G -- true", status=2)
    assert "there is no folder" in fail("exec --use cuda -- true")
