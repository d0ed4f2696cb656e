"""The tuner, with a clock that the tests set and, unless they are `slow`, no second process."""

import os
from collections import Counter
from unittest.mock import Mock

import pytest

import cl2cuda
from cl2cuda import translation
from cl2cuda.launch import tuning
from cl2cuda.launch.schedule import Schedule
from cl2cuda.runtime.launching import Launch
from cl2cuda.toolchain import background
from cl2cuda.toolchain.builder import Builder
from support import enlarged, run_python, wait_until, zeros

SOURCE = "kernel void k(global int *x, int a, int b) { x[get_global_id(0)] += a + b; }"


class Bench:
    """A kernel with one rival, which has the steady values built in."""

    def __init__(self, device, monkeypatch):
        self.device, self.asked, self.ran = cl2cuda.get_device(device), [], []
        self.seconds = lambda constants: 1.0
        monkeypatch.setattr(translation, "candidates", self.candidates)
        monkeypatch.setattr(background, "submit", self.compile_at_once)
        monkeypatch.setattr(background, "spare_cores", lambda: 0)
        monkeypatch.setattr(type(self.device), "timed", self.timed)
        starter = Launch.starter

        def noting(launch, code, stream=None):
            self.ran.append(code.entry.guards.constants)
            return starter(launch, code, stream)

        monkeypatch.setattr(Launch, "starter", noting)
        self.restart()

    def restart(self):
        self.kernel = cl2cuda.build(SOURCE, device=self.device).k
        self.x, self.total = self.device.upload(zeros(4)), 0

    def candidates(self, info, target, kernel, facts):
        known = frozenset(position for position, _ in facts.constants)
        return [Schedule(), *([Schedule(constants=known)] if known else [])]

    def compile_at_once(self, job):
        recipe, variant, choice, _ = job.request
        self.asked.append(variant.facts.constants)
        job.module = Builder(recipe).module(self.device.toolchain, variant, choice)
        job.ended = True

    def timed(self, start):
        start()
        seconds = self.seconds(self.ran[-1])
        return lambda: seconds

    def launch(self, pairs):
        """Every launch must run once, with its own values."""
        for a, b in pairs:
            self.kernel(4, None, self.x, a, b)
            self.total += a + b
        assert self.device.download(self.x).tolist() == [self.total] * 4

    def code_for(self, a, b):
        launch = self.kernel._planner.plan((4, None, None), (self.x, a, b))
        return launch.tuner.code(launch.facts).entry.guards.constants


@pytest.fixture
def bench(device, monkeypatch, tmp_path):
    cl2cuda.get_device(device)
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("CL2CUDA_TUNING", raising=False)
    return Bench(device, monkeypatch)


def test_the_faster_code_wins_and_the_next_process_starts_with_it(bench):
    bench.seconds = lambda constants: 0.5 if constants else 1.0
    bench.launch([(1, 2)] * 30)
    assert bench.code_for(1, 2) == ((1, 1), (2, 2))
    bench.asked.clear()
    bench.restart()
    bench.launch([(1, 2)] * 30)
    assert (bench.ran[-1], bench.asked) == (((1, 1), (2, 2)), [])
    bench.launch([(1, 3), (1, 2), (5, 2)])


def test_a_rival_that_is_not_clearly_faster_loses(bench):
    bench.seconds = lambda constants: 0.99 if constants else 1.0
    bench.launch([(1, 2)] * 30)
    assert bench.code_for(1, 2) == ()
    assert Counter(bench.ran)[(1, 1), (2, 2)] == 1 + tuning.SHORT_LAPS
    bench.ran.clear()
    bench.launch([(1, 2)] * 30)
    assert bench.ran == []  # all on the fast path


def test_a_value_that_changes_is_not_built_in(bench):
    bench.seconds = lambda constants: 0.5 if constants else 1.0
    bench.launch((step, 2) for step in range(100))
    assert bench.code_for(1000, 2) == ((2, 2),)


def test_values_that_change_slowly_stop_costing_compiles(bench):
    bench.seconds = lambda constants: 0.5 if constants else 1.0
    bench.launch((step // 40, step // 80) for step in range(400))
    assert len(bench.asked) == tuning.MOST_WINNERS * tuning.RIVALS
    assert bench.code_for(1000, 2000) == ()


def test_short_launches_cost_no_compile(bench):
    bench.seconds = lambda constants: 1e-6
    bench.launch([(1, 2)] * 2000)
    assert bench.asked == []
    assert len(bench.ran) < 40


def test_tuning_can_be_switched_off_and_a_variant_forced(bench, monkeypatch):
    for setting, expected in {"off": (), "0": (), "1": ((1, 1), (2, 2)), "2": ()}.items():
        monkeypatch.setenv("CL2CUDA_TUNING", setting)
        bench.restart()
        bench.launch([(1, 2)] * 30)
        assert (bench.ran[-1], bench.asked) == (expected, [])
    monkeypatch.setenv("CL2CUDA_TUNING", "fast")
    with pytest.raises(cl2cuda.Error, match="must be on, off, or the number"):
        bench.restart()


def test_a_graph_takes_the_winner(bench):
    bench.seconds = lambda constants: 0.5 if constants else 1.0
    with cl2cuda.Graph() as graph:
        bench.kernel(4, None, bench.x, 1, 2)
    for _ in range(30):
        graph.replay()
    bench.ran.clear()
    graph.replay()
    assert (bench.ran, bench.code_for(1, 2)) == ([], ((1, 1), (2, 2)))
    assert bench.device.download(bench.x).tolist() == [93] * 4


def test_a_captured_launch_is_not_timed(any_gpu):
    import cupy

    kernel = cl2cuda.build(SOURCE, device=any_gpu).k
    x = kernel.device.upload(zeros(4))
    kernel(4, None, x, 0, 0)
    cl2cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for _ in range(10):
            kernel(4, None, x, 1, 2)
        stream.end_capture().launch(stream)
    assert kernel.device.download(x).tolist() == [30] * 4


BUSY = """
import os, sys, time
import numpy as np
import cl2cuda
from cl2cuda import translation
from cl2cuda.launch.schedule import Schedule
from cl2cuda.toolchain import background

translation.candidates = lambda *asked: [Schedule(quick=True)]  # in this process only
source = "kernel void k(global float *x) { x[get_global_id(0)] += %d; }" % os.getpid()
kernel, x = cl2cuda.build(source, device="cpu").k, np.zeros(64, np.float32)

def is_quick():
    kernel(64, None, x)
    launch = kernel._planner.plan((64, None, None), (x,))
    return launch.tuner.code(launch.facts).entry.quick

def each_launch_takes(seconds):
    type(kernel.device).timed = lambda device, start: (start(), lambda: seconds)[1]

each_launch_takes(0)
assert is_quick() and is_quick()
while not background._pool.workers:
    time.sleep(0.01)
print(*(worker.process.pid for worker in background._pool.workers), flush=True)
if sys.argv[1] == "fork" and (child := os.fork()):
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
if sys.argv[1] == "long":
    each_launch_takes(1)
    cl2cuda.launch.tuning.BURST_SECONDS = 0
    assert [is_quick() for _ in range(5)][-1] is False  # a launch has waited
while sys.argv[1] != "exit" and is_quick():
    time.sleep(0.01)
"""


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["wait", "long", "fork", "exit"])
def test_another_process_compiles_and_is_not_left_behind(ending):
    for process in run_python(BUSY, ending, CL2CUDA_TUNING="on").split():
        assert not os.path.exists(f"/proc/{process}")


@pytest.fixture
def hasty(monkeypatch, tmp_path):
    """A kernel that starts with quick code on the CPU, and whose jobs all fail."""
    cl2cuda.get_device("cpu")
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("CL2CUDA_TUNING", raising=False)
    monkeypatch.setattr(translation, "candidates", lambda *_: [Schedule(quick=True), Schedule()])
    monkeypatch.setattr(background, "submit", lambda job: setattr(job, "ended", True))
    monkeypatch.setattr(background, "spare_cores", lambda: 0)
    return cl2cuda.build(SOURCE, device="cpu").k


def is_quick(kernel):
    launch = kernel._planner.plan((4, None, None), (zeros(4), 1, 2))
    return launch.tuner.code(launch.facts).entry.quick


@pytest.mark.parametrize("has_code", [False, True])
def test_prepare_compiles_the_optimised_code(hasty, has_code):
    assert not has_code or is_quick(hasty)
    hasty.prepare(4, None, zeros(4), 1, 2)
    assert not is_quick(hasty)


def test_quick_code_goes_on_if_its_successor_cannot_be_compiled(hasty, monkeypatch):
    assert is_quick(hasty)
    monkeypatch.setattr(Builder, "module", module := Mock(side_effect=cl2cuda.BackendError("full")))
    x = zeros(4)
    for _ in range(20):
        hasty(4, None, x, 1, 2)
    assert (x.tolist(), module.call_count) == ([60] * 4, 1)


SHORT = """
import sys
import numpy as np
import cl2cuda

kernel, x = cl2cuda.build(sys.argv[1], device="cpu").k, np.zeros(4, np.int32)
for _ in range(2):
    kernel(4, None, x, 1, 2)
"""


@pytest.mark.slow
def test_a_short_program_that_is_run_again_leaves_its_optimised_code(tmp_path, monkeypatch):
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("CL2CUDA_TUNING", "on")
    source = enlarged(SOURCE)
    run_python(SHORT, source)
    assert is_quick(cl2cuda.build(source, device="cpu").k)
    run_python(SHORT, source)
    wait_until(lambda: not is_quick(cl2cuda.build(source, device="cpu").k))
