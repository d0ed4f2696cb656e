"""`cl2cuda exec` and `cl2cuda platform`, with pyopencl as the application."""

import os
import signal
import subprocess
import sys

import pytest

PLATFORMS = """
import pyopencl as cl
(platform,) = cl.get_platforms()
(cpu,), (gpu,) = platform.get_devices(), platform.get_devices(cl.device_type.GPU)
cl.CommandQueue(cl.Context([gpu]), cpu).finish()
print(platform.name, cpu.type == cl.device_type.CPU, gpu.type == cl.device_type.GPU)
"""


def cl2cuda(*words, given=None, **settings):
    return subprocess.run(
        [sys.executable, "-m", "cl2cuda", *words],
        input=given,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )


def test_streams_arguments_and_status_are_the_program_s():
    done = cl2cuda(
        "exec", "--", "sh", "-c", 'cat; echo "$@" >&2; exit 7', "sh", "-D", "--help", given="in"
    )
    assert (done.stdout, done.stderr, done.returncode) == ("in", "-D --help\n", 7)
    assert cl2cuda("exec", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "needs a program"),
        (["--device", "gpu", "true"], 2, "no device 'gpu'"),
        (["--fast", "true"], 2, "no option --fast"),
        (["--", "./absent"], 127, "cannot run './absent'"),
        (["--", "/"], 126, "cannot run '/'"),
    ],
)
def test_what_cannot_run_is_named(words, status, message):
    done = cl2cuda("exec", *words)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr


def test_python_s_own_locale_is_not_passed_on():
    assert "LC_CTYPE=" not in cl2cuda("exec", "env", LANG="C", LC_ALL="", LC_CTYPE="").stdout


def test_it_is_the_only_platform_and_the_cpu_stands_in_for_a_gpu():
    pytest.importorskip("pyopencl")
    others = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors", "OCL_ICD_FILENAMES": "libpocl.so.2"}
    done = cl2cuda("exec", "--device=cpu", "--", sys.executable, "-c", PLATFORMS, **others)
    assert done.stdout == "cl2cuda True True\n", done.stderr


def test_the_folder_of_platform_serves_without_exec():
    pytest.importorskip("pyopencl")
    settings = {"OCL_ICD_VENDORS": cl2cuda("platform").stdout.rstrip("\n"), "CL2CUDA_DEVICE": "cpu"}
    environment = {k: v for k, v in (os.environ | settings).items() if k != "OCL_ICD_FILENAMES"}
    printed = subprocess.check_output([sys.executable, "-c", PLATFORMS], env=environment, text=True)
    assert printed == "cl2cuda True True\n"


def test_pyopencl_s_arrays_and_python_s_builds_share_one_cache(on_platform, device, tmp_path):
    pytest.importorskip("pyopencl")
    script = """
import sys, numpy as np, pyopencl as cl, pyopencl.array, cl2cuda
source = "kernel void k(global int *x) { x[get_global_id(0)] += get_global_id(0); }"
host = np.ones(100, np.int32)
cl2cuda.build(source).k(100, None, host)
before = cl2cuda.cache_usage().entries
queue = cl.CommandQueue(cl.create_some_context(False))
program = cl._cl._Program(queue.context, source)
program._build(b"", None)
x = cl.array.to_device(queue, host)
kernel = cl.Kernel(program, "k")
kernel.set_arg(0, x.data)
cl.enqueue_nd_range_kernel(queue, kernel, (100,), None)
print(x.get()[99], cl2cuda.cache_usage().entries - before)
"""
    # The one new entry is the platform's note of which compiler there is.
    assert (
        on_platform(
            sys.executable,
            "-c",
            script,
            device=device,
            CL2CUDA_CACHE_DIR=tmp_path,
            PYOPENCL_NO_CACHE=1,
        )
        == "199 1\n"
    )


def test_pyopencl_and_cupy_share_memory(on_platform, gpu):
    pytest.importorskip("pyopencl")
    script = """
import gc, numpy as np, cupy, pyopencl as cl, pyopencl.array, cl2cuda.opencl as both
queue = cl.CommandQueue(cl.create_some_context(False))
source = "kernel void add(global float *x) { x[get_global_id(0)] += 1; }"
add = cl.Program(queue.context, source).build().add
x = cl.array.to_device(queue, np.zeros(1 << 22, np.float32))
view = both.to_cupy(x[4:])
for _ in range(3):
    add(queue, x.shape, None, x.data)
    view *= 2
with both.stream(queue):
    view += 100
mine = cupy.arange(4, dtype=cupy.float32)
address, y = mine.data.ptr, both.from_cupy(queue, mine)
del mine
gc.collect()
spoiler = cupy.full(4, -1, cupy.float32)
add(queue, y.shape, None, y.data)
print(x.get()[[3, 4, -1]].tolist(), y.get().tolist(), both.to_cupy(y).data.ptr == address)
"""
    printed = on_platform(sys.executable, "-Wignore", "-c", script, device=gpu)
    assert printed == "[3.0, 114.0, 114.0] [1.0, 2.0, 3.0, 4.0] True\n"
