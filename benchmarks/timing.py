"""Times workloads, in one way for every implementation.

The clock runs on the host, from an idle device until it is idle again. Short launches go several to
a sample, so that the wait at the end is a small part of it. Each has its own copy of the buffers
that it updates, put back before the clock starts: a minimum that has been found already costs
nothing to find again. What the last timed launch left is what is checked.
"""

from __future__ import annotations

import math
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from .implementations import Call, Contender, Implementation
from .results import Figure
from .workers import attempt
from .workload import Buffer, Case, Copy, Scale, Workload

CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}

SHORTEST_SAMPLE = 2e-3  # seconds
MOST_LAUNCHES = 32  # in a sample
LEAST_SAMPLES = 3
MOST_SAMPLES = 15


@dataclass(frozen=True, slots=True)
class Settings:
    scale: Scale
    clock: str
    budget: float  # seconds of samples, after which the least number is enough


def time_cases(settings: Settings, runs: Sequence[tuple[Case, Contender]]) -> Iterator[Figure]:
    """A figure for each run. Data is made for several cases at once, while nothing is timed."""
    opened: dict[str, Implementation] = {}
    made: dict[Case, Future[Workload]] = {}
    coming = iter(dict.fromkeys(case for case, _ in runs))

    def run(case: Case, contender: Contender) -> Figure:
        if contender.name not in opened:
            opened[contender.name] = contender.open()
        workload = made[case].result()
        seconds = measure(opened[contender.name], workload, settings)
        return Figure(seconds, workload.bytes_moved)

    for case, contender in runs:
        if case not in made:
            cores = os.cpu_count() or 1
            with ThreadPoolExecutor(cores) as pool:
                made = {one: pool.submit(one.make, settings.scale) for one in islice(coming, cores)}
        figure = attempt(partial(run, case, contender))
        yield figure
        if figure.error and attempt(partial(_wait_for, opened.values())).error:
            return  # after a fault, a GPU is of no more use to this process


def _wait_for(implementations: Iterable[Implementation]) -> Figure:
    for implementation in implementations:
        implementation.wait()
    return Figure()


class Run:
    """A workload bound to memory of its own for what it updates."""

    def __init__(self, implementation: Implementation, workload: Workload) -> None:
        self._implementation, self._workload = implementation, workload
        step = workload.step
        buffers = dict.fromkeys(item for item in step.arguments if isinstance(item, Buffer))
        self._own = {
            buffer: implementation.allocate(buffer.array.nbytes)
            for buffer in buffers
            if buffer.role == "inout"
        }
        arguments = [self._memory(a) if isinstance(a, Buffer) else a for a in step.arguments]
        self.launch: Call
        if isinstance(step, Copy):
            self.launch = partial(implementation.copy, *arguments)
        else:
            program = implementation.program(workload)
            self.launch = implementation.bind(program, step, arguments)

    def reset(self) -> None:
        for buffer, memory in self._own.items():
            self._implementation.copy(memory, self._implementation.memory(buffer))

    def verify(self) -> None:
        for check in self._workload.checks:
            array, memory = check.buffer.array, self._memory(check.buffer)
            row = array.nbytes // len(array)
            read = partial(self._implementation.read, memory)
            found = np.concatenate([read(w.start * row, w.stop * row) for w in check.windows])
            check.verify(found.view(array.dtype))

    def _memory(self, buffer: Buffer) -> Any:
        return self._own[buffer] if buffer in self._own else self._implementation.memory(buffer)


def measure(implementation: Implementation, workload: Workload, settings: Settings) -> float:
    """The median time of a launch. Raises `WrongResult`."""
    clock, runs = CLOCKS[settings.clock], [Run(implementation, workload)]

    def sample() -> float:
        for run in runs:
            run.reset()
        implementation.wait()
        start = clock()
        for run in runs:
            run.launch()
        implementation.wait()
        return (clock() - start) / len(runs)

    sample()  # compiles
    launches = min(MOST_LAUNCHES, math.ceil(SHORTEST_SAMPLE / max(sample(), 1e-6)))
    runs += [Run(implementation, workload) for _ in range(launches - 1)]
    seconds = median_of(sample, settings.budget)
    runs[-1].verify()
    return seconds


def median_of(sample: Callable[[], float], budget: float) -> float:
    samples: list[float] = []
    end = time.monotonic() + budget
    while len(samples) < LEAST_SAMPLES or (len(samples) < MOST_SAMPLES and time.monotonic() < end):
        samples.append(sample())
    return statistics.median(samples)
