import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from command import (
    BROKEN,
    SCALE,
    cl2cuda,
    fail,
    listing,
    need_opencl,
    process,
    read,
    succeed,
    write,
)

LAUNCHES = """
[buffers]
x = { range = [0, 4] }

[[launch]]
global = 4
args.by = 2

[[launch]]
global = 2
offset = 2
repeat = 2
args.by = 10
"""
EVERY_KIND = """
typedef struct { char tag; float3 at; } Item;
kernel void k(global float4 *out, image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_t d,
              image2d_array_t e, image3d_t f, sampler_t how, Item item, local float4 *spare,
              global int *none)
{
    *spare = (float4)(item.at, item.tag);
    out[0] = *spare + !none;
    out[1] = read_imagef(a, how, 9) + read_imagef(b, 3) + read_imagef(c, (int2)(3, 2));
    out[2] = read_imagef(d, (int2)(3, 2)) + read_imagef(e, (int4)(3, 2, 1, 0));
    out[3] = read_imagef(f, (int4)(3, 2, 1, 0));
}
"""
EVERY_KIND_LAUNCH = """
[images]
a = { size = [4], random = true }
b = { size = [4], random = true }
c = { size = [4, 3], random = true }
d = { size = [4, 3], random = true }
e = { size = [4, 3, 2], random = true }
f = { size = [4, 3, 2], random = true }

[[launch]]
global = 1
args.out = { count = 4 }
args.how = { addressing = "CLAMP_TO_EDGE" }
args.item = { tag = 1, at = [2, 3, 4] }
args.spare = { count = 1 }
args.none = "NULL"
"""


@pytest.fixture(autouse=True)
def _kernel(empty_folder):
    write({"k.cl": SCALE, "k.toml": LAUNCHES})


def test_launches_share_buffers_and_outputs_are_saved(device):
    out = succeed(f"run k.cl --device {device} --save out")
    assert out.startswith(device) and "  x  int[4]  0 2 400 600\n" in out
    assert np.load("out/x.npy").tolist() == [0, 2, 400, 600]


def test_flags_describe_a_launch_without_a_file():
    np.save("in.npy", np.arange(12, dtype=np.int32))
    out = succeed("run k.cl --global 12 --local 4 --repeat 2 -a x=in.npy -a by=-3 --print x")
    assert "12 in groups of 4, 2 times" in out
    assert " ".join(str(9 * n) for n in range(12)) in out


@pytest.mark.slow
def test_a_warning_is_shown_once():
    write({"k.cl": "#warning mind\n" + SCALE})
    done = process("run k.cl --device cpu")
    assert done.returncode == 0 and done.stderr.count("[-Wuser-warning]") == 1
    assert "BuildWarning" not in done.stderr


@pytest.mark.slow
def test_a_flag_replaces_an_argument_or_a_buffer_of_the_file():
    assert "int[4]  14 14 56 56\n" in succeed("run k.toml -a by=2 -a x=fill:4:7")


@pytest.mark.slow
def test_an_input_is_not_saved_over():
    np.save("x.npy", np.ones(4, np.int32))
    assert "which is an input" in fail("run k.cl -a x=x.npy --save .")
    assert np.load("x.npy").tolist() == [1, 1, 1, 1]


@pytest.mark.slow
def test_what_a_kernel_prints_is_shown(device):
    write({"p.cl": 'kernel void p(int n) { printf("n is %d\\n", n); }'})
    assert "n is 7\n" in process(f"run p.cl --global 1 -a n=7 --device {device}").stdout


@pytest.mark.slow
def test_a_kernel_that_crashes_gets_a_message():
    write({"c.cl": "kernel void c(global int *p) { p[0] = 1; }"})
    done = process("run c.cl --global 1 -a p=NULL --device cpu")
    assert done.returncode == 1 and "--check" in done.stderr and "Traceback" not in done.stderr


@contextmanager
def spinning(on_interrupt=signal.SIG_DFL):
    """A command whose kernel never ends, in a process group of its own.

    A background job inherits an ignored SIGINT, so what it does is set here.
    """
    source = 'kernel void say(volatile global int *x) { printf("started\\n"); }\n'
    write({"k.cl": source + "kernel void spin(volatile global int *x) { while (!*x) {} }"})
    launches = [f'[[launch]]\nkernel = "{name}"\nglobal = 1\n' for name in ("say", "spin")]
    write({"k.toml": "buffers.x.count = 1\n" + "".join(launches)})
    with subprocess.Popen(
        [sys.executable, "-m", "cl2cuda", "run", "k.cl", "--device", "cpu"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, on_interrupt),
    ) as job:
        try:
            assert job.stdout.readline() == b"started\n"
            yield job
        finally:
            job.kill()


@pytest.mark.slow
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_kernel_that_never_ends_stops_with_the_command(send, stop, status):
    with spinning() as job:
        send(job.pid, stop)
        # The pipes close when the kernel's process ends.
        assert job.communicate(timeout=60) == (b"", b"")
    assert job.returncode == status


@pytest.mark.slow
def test_a_background_job_outlives_an_interrupt_from_the_terminal():
    with spinning(signal.SIG_IGN) as job:
        os.killpg(job.pid, signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(timeout=2)


@pytest.mark.slow
def test_check_finds_an_access_past_the_end():
    assert "k.cl:1" in fail("run k.cl --check --global 5 -a x=zeros:4 -a by=1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run bad.cl --global 1 -a x=zeros:1", "bad.cl:2:12: error: "),
        ("run k.cl --global 4 --local 3 -a x=zeros:4 -a by=1", "does not divide"),
        ("run k.cl --global 4 -a x=zeros:4", "nothing is given for 'by' (int); add --arg by="),
        ("run k.cl --device cuda:99", "cuda"),
        ("run k.cl --print y", "there is no buffer 'y'"),
    ],
)
def test_a_fault_in_a_run_exits_with_1(line, message):
    write({"bad.cl": BROKEN})
    assert message in fail(line)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run other.cl", 1, "cl2cuda init other.cl"),
        ("run absent.cl", 1, "cannot read absent.cl"),
        ("run k.cl -a bye=1", 1, "did you mean 'by'"),
        ("run k.cl --global 4.5", 2, "1 to 3 sizes"),
        ("run k.cl --local 4", 2, "needs --global"),
        ("run k.toml --global 4", 2, "one launch file"),
        ("run k.cl -a by", 2, "NAME=VALUE"),
        ("run k.cl -a x=fill:4", 2, "short forms"),
        ("verify k.cl --rtol -1", 2, "--rtol"),
    ],
)
def test_a_bad_request_is_refused_before_anything_runs(line, status, message):
    write({"other.cl": SCALE})
    assert message in fail(line, status=status)


def test_init_keeps_a_file_that_exists_unless_forced():
    assert "--force" in fail("init k.cl")
    assert read("k.toml") == LAUNCHES
    printed = succeed("init k.cl -o -")
    succeed("init k.cl --force")
    assert read("k.toml") == printed
    assert "which is an input" in fail("init k.cl -o k.cl --force")
    assert listing() == ["k.cl", "k.toml"]


@pytest.mark.slow
def test_verify_shows_a_real_mismatch():
    need_opencl()
    # The two compilers are given different programs, as each defines macros of its own.
    source = "#ifdef __clang__\n#define SLIP (i == 2)\n#else\n#define SLIP 0\n#endif\n"
    source += "kernel void k(global int *x, int by) { int i = get_global_id(0); x[i] += SLIP; }"
    write({"k.cl": source})
    done = cl2cuda("verify k.cl --device cpu")
    assert done.status == 1 and done.out.endswith("MISMATCH\n")
    assert "1 of 4 values differ" in done.out
    assert ["x[2]", "5", "2"] in [line.split() for line in done.out.splitlines()]


@pytest.mark.slow
def test_verify_fails_if_a_guard_keeps_every_work_item_out():
    need_opencl()
    write({"k.cl": "kernel void k(global int *x, int n) { if (get_global_id(0) < n) *x = 5; }"})
    assert "nothing was verified" in fail("verify k.cl --device cpu --global 1 -a x=[1] -a n=0")


@pytest.mark.slow
def test_verify_passes_every_kind_of_argument():
    need_opencl()
    latin_1 = EVERY_KIND.replace("+ !none", '+ !none + "é"[0] /* é */').encode("latin-1")
    write({"k.cl": latin_1, "k.toml": EVERY_KIND_LAUNCH})
    assert succeed("verify k.cl").endswith("with OpenCL.\n")


@pytest.mark.slow
def test_verify_gives_the_reference_the_same_headers_and_macros():
    need_opencl()
    source = (
        '#include "a.h"\n#include "b.h"\nkernel void k(global T *x) { *x = A + B + sizeof(S); }'
    )
    write({"my é/k.cl": source, "my é/a.h": '#include "../up.h"'})
    write({"up.h": "#define A 1", "in c/b.h": "#define B 2"})
    line = "verify 'my é/k.cl' -I 'in c' -D 'T=unsigned int' -D 'S=\"a b\"' --global 1 -a x=zeros:1"
    assert succeed(line).endswith("with OpenCL.\n")


@pytest.mark.slow
def test_verify_names_the_references_that_there_are():
    need_opencl()
    assert "no OpenCL device matches 'abacus'; there are: " in fail(
        "verify k.cl --reference abacus"
    )


def without_opencl(line):
    write({"hidden/pyopencl.py": "raise ImportError('libOpenCL.so.1 is missing')"})
    path = os.pathsep.join(filter(None, ["hidden", os.environ.get("PYTHONPATH")]))
    return process(line, env=os.environ | {"PYTHONPATH": path})


@pytest.mark.slow
def test_verify_with_one_device_alone_is_an_error():
    done = without_opencl("verify k.cl --device cpu")
    assert done.returncode == 1 and "nothing was verified" in done.stderr


@pytest.mark.slow
def test_verify_without_opencl_compares_the_gpu_with_the_cpu(gpu):
    done = without_opencl("verify k.cl")
    assert done.returncode == 0
    assert "Not compared with OpenCL" in done.stdout and "with cpu." in done.stdout
