"""Ctrl-C stops a kernel on the CPU, and a killed build leaves nothing behind."""

import signal
import time

import pytest

from support import run_python

PRELUDE = """
import os, signal, sys, threading, time, numpy, cl2cuda
program = cl2cuda.build('''
    kernel void spin(volatile global int *x) { x[0] = 1; while (!x[1]) BODY; }
    kernel void count(global int *x) { atomic_inc(x); }
''', f"-w -cl-denorms-are-zero '-DBODY={sys.argv[1]}'", "cpu", check=len(sys.argv) > 2)
x = numpy.zeros(2, "i4")

def once_it_runs(*steps):
    def take():
        while not x[0]:
            time.sleep(0.01)
        for step in steps:
            step()
            time.sleep(0.2)
    x[:] = 0
    threading.Thread(target=take, daemon=True).start()

def interrupt():
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.mark.parametrize(
    ("body", "check"),
    [
        ("", False),
        pytest.param("barrier(CLK_GLOBAL_MEM_FENCE)", False, marks=pytest.mark.slow),
        pytest.param('printf("%s", "")', False, marks=pytest.mark.slow),
        pytest.param("", True, marks=pytest.mark.slow),
    ],
)
def test_ctrl_c_stops_a_kernel_that_never_ends_and_later_ones_run(body, check):
    script = """
for size in (1, 64, 1 << 40):
    once_it_runs(interrupt)
    try:
        program.spin(size, 1, x)
    except KeyboardInterrupt:
        x[:] = 0
        program.count(1000, 1, x)
        print(x[0], sys.float_info.min / 2 > 0, flush=True)
"""
    arguments = [body, "check"] if check else [body]
    assert run_python(PRELUDE + script, *arguments, OMP_NUM_THREADS=3) == "1000 True\n" * 3


def test_a_program_s_own_handler_lets_a_launch_finish_unless_ctrl_c_comes_twice():
    script = """
signal.signal(signal.SIGINT, lambda *_: print("noted"))
once_it_runs(interrupt, lambda: x.fill(1))
program.spin(1, 1, x)
once_it_runs(interrupt, interrupt)
try:
    program.spin(1, 1, x)
except cl2cuda.LaunchError as error:
    print("incomplete" in str(error))
"""
    assert run_python(PRELUDE + script, "").split() == ["noted", "noted", "True"]


BUILD = """
import numpy, cl2cuda
program = cl2cuda.build("kernel void k(global int *x) { *x = 1; }", device="cpu")
program.k(1, None, numpy.zeros(1, "i4"))
"""


@pytest.mark.parametrize("victims", ["$python", "$python $PPID"], ids=["python", "all"])
def test_a_killed_build_leaves_no_folder(tmp_path, victims):
    scratch, compiler = tmp_path / "scratch", tmp_path / "cc"
    scratch.mkdir()
    compiler.write_text(f"#!/bin/sh\npython=$(cut -d' ' -f4 /proc/$PPID/stat)\nkill -9 {victims}\n")
    compiler.chmod(0o755)
    settings = {"TMPDIR": scratch, "CL2CUDA_CACHE_DIR": tmp_path / "cache"}
    run_python(BUILD, status=-signal.SIGKILL, CC=compiler, **settings)
    if "PPID" in victims:  # nothing is left that could clean up, until the next build
        run_python(BUILD, **settings)
    for _ in range(100):
        time.sleep(0.05 if any(scratch.iterdir()) else 0)
    assert not list(scratch.iterdir())
