"""The CPU's threads: a launch waits for no thread that holds none of its groups."""

import os

import pytest

from support import run_python

PRELUDE = """
import os, threading, time, numpy, cl2cuda
program = cl2cuda.build('''
    kernel void hold(volatile global int *x) { atomic_inc(x); while (!x[1]) {} }
    kernel void count(global int *x) { atomic_inc(x + get_group_id(0) % 2); }
''', "-w", "cpu")

def count():
    x = numpy.zeros(2, "i4")
    program.count(6400, 64, x)
    return x.tolist()

def threads():
    return len(os.listdir("/proc/self/task"))
"""


def test_a_launch_ends_while_all_the_other_threads_are_busy():
    script = """
x = numpy.zeros(2, "i4")
holding = threading.Thread(target=program.hold, args=(3, 1, x))
holding.start()
while x[0] < 3:
    time.sleep(0.01)
print(count())
x[1] = 1
holding.join()
"""
    assert run_python(PRELUDE + script, OMP_NUM_THREADS=3) == "[3200, 3200]\n"


def test_the_threads_are_counted_and_come_back_after_a_fork():
    script = """
before = threads()
count()
started = threads() - before
if not os.fork():
    alone = threads()
    os._exit(count() != [3200, 3200] or threads() - alone != 4)
print(started, os.wait()[1], count())
"""
    printed = run_python(PRELUDE + script, OMP_NUM_THREADS="5,1", OPENBLAS_NUM_THREADS=1)
    assert printed == "4 0 [3200, 3200]\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("pins_itself", [False, True])
def test_the_threads_leave_the_core_that_openmp_chose_but_not_one_that_the_program_did(pins_itself):
    opening = f"""
import ctypes, os
cores = os.sched_getaffinity(0)
ctypes.CDLL("libgomp.so.1")
if {pins_itself}:
    os.sched_setaffinity(0, [max(cores)])
"""
    script = """
count()
sets = [os.sched_getaffinity(int(id)) for id in os.listdir("/proc/self/task")]
print(len(os.sched_getaffinity(0)), sets.count(cores))
"""
    settings = {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": "", "OPENBLAS_NUM_THREADS": 1}
    free = 0 if pins_itself else len(os.sched_getaffinity(0)) - 1
    assert run_python(opening + PRELUDE + script, **settings) == f"1 {free}\n"


def test_faster_code_takes_over_the_groups_that_are_left():
    script = """
import struct, threading, time, numpy, cl2cuda
from cl2cuda.launch.choice import FORCED, UNTUNED
from cl2cuda.launch.facts import Facts
from cl2cuda.launch.schedule import Specialization
from cl2cuda.toolchain.builder import Builder
from cl2cuda.toolchain.recipe import Recipe

SOURCE = '''kernel void k(global int *x, global int *gate) {
    int i = get_global_id(1) * 300 + get_global_id(0);
    x[i] += MARK;
    for (int k = 0; i == 0 && k < gate[0]; k++) gate[gate[1]] += k;  // until gate[0] is 0
}'''
device = cl2cuda.get_device("cpu")

def code(mark, choice):
    builder = Builder(Recipe(SOURCE, f"-DMARK={mark}", None))
    module = builder.module(device.toolchain, Specialization("k", Facts()), choice)
    return device.load(module.binary)(builder.outline.kernels["k"], module.entries["k"])

quick, best = code(1, FORCED + 3), code(2, UNTUNED)  # after three widths of lanes
assert quick.entry.quick
x, gate = numpy.zeros(300 * 100, "i4"), numpy.array([2**31 - 1, 2, 0], "i4")
block = struct.pack("=12Q", 2, 300, 100, 1, 1, 1, 1, 0, 0, 0, x.ctypes.data, gate.ctypes.data)
launch = threading.Thread(target=quick._run, args=(block,))
launch.start()
while not x[0]:
    time.sleep(0.001)
quick.hand_over(best)
gate[0] = 0
launch.join()
print(quick.entry.quick, x[0], x[-1], sorted(set(x.tolist())))
"""
    assert run_python(script, OMP_NUM_THREADS=1) == "True 1 2 [1, 2]\n"
