"""The schedules that the CPU offers, and the size of the code that they give."""

import numpy as np
import pytest

from cl2cuda import openmp, translation
from cl2cuda.analysis.info import Info
from cl2cuda.launch.facts import Facts
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.openmp.kernels import Kernel
from support import enlarged, run, zeros

FACTS = Facts((64, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True)
SOURCE = """kernel void k(global int *counts, global const int *x, global int *y) {
    int v = x[get_global_id(0)];
    for (int k = 0; k < 3; k++) v = v * 5 + k;
    y[get_global_id(0)] = v;
    atomic_inc(counts + (v & 7));
}"""
SCHEDULES = [Schedule(bins=frozenset(b), lanes=n) for b in ([0], []) for n in (64, 16, 1)]
QUICK = Schedule(bins=frozenset([0]), quick=True)


def candidates(source, facts=FACTS, options=""):
    program = translation.analyse(source, options)
    return openmp.candidates(Info(program), program.kernels[0], facts)


def generated(source, schedule=None):
    variant = Specialization("k", FACTS, schedule)
    return translation.generate(translation.analyse(source), "c", variant)


def test_only_what_is_legal_is_offered():
    assert candidates(SOURCE) == [*SCHEDULES, QUICK]
    assert candidates(SOURCE, Facts())[:-1] == SCHEDULES[3:]  # `counts` may overlap `x`
    assert candidates(SOURCE, options="-cl-opt-disable") == [Schedule()]
    assert candidates('kernel void k() { printf("a"); }') == [Schedule()]


def test_only_a_kernel_of_some_size_starts_with_quick_code():
    assert candidates(enlarged(SOURCE)) == [QUICK, *SCHEDULES]


def test_a_schedule_is_obeyed_and_reported():
    assert generated(SOURCE).schedule == SCHEDULES[0]
    for schedule in SCHEDULES:
        result = generated(SOURCE, schedule)
        assert result.schedule == schedule
        assert ("cl_binned" in result.code) == bool(schedule.bins)
        assert (f"lane < {schedule.lanes};" in result.code) == (schedule.lanes > 1)


@pytest.mark.parametrize("schedule", [SCHEDULES[1], SCHEDULES[2], SCHEDULES[3], Schedule()])
def test_a_schedule_changes_no_result(schedule, monkeypatch):
    monkeypatch.setattr(Kernel, "schedules", lambda *_: iter([schedule]))
    x, y = np.arange(1000, dtype=np.int32), zeros(1000)
    counts = run("cpu", f"// {schedule}\n{SOURCE}", zeros(8), x, y, size=1000)
    assert (y == x * 125 + 7).all()
    assert (counts == np.bincount(y & 7)).all()


@pytest.mark.parametrize(
    "part",
    ["case {0}: v = v * n + {0}; break;", "if (v == {0}) o[v] = n;", "atomic_add(o + {0}, v);"],
)
def test_long_kernels_give_the_c_compiler_no_more_than_their_share(part):
    def code(count):
        parts = "".join(map(part.format, range(count)))
        body = f"switch (v) {{ {parts} }} o[n] = v;" if "case" in part else parts
        head = "kernel void k(global int *o, global const int *x, int n)"
        return generated(f"{head} {{ int v = x[get_global_id(0)]; {body} }}").code

    short, long = code(20), code(200)
    assert long.count("lane++") <= 128
    assert len(long.splitlines()) < 10 * len(short.splitlines())
