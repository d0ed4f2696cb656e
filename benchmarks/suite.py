"""Decides what a run measures, and in which process."""

from __future__ import annotations

import compileall
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import cl2cuda

from . import overheads
from .cases import CASES
from .cases.general import COMPUTING
from .cases.samples import SAMPLES
from .implementations import Contender
from .results import FILE, LENGTHS, NVCC, PRODUCT, RAW_KERNEL, THREADS, Figure
from .timing import Settings, time_cases
from .workers import each, supervised
from .workload import Case

Measured = tuple[str, str, str, Figure]  # group, case, column


@dataclass(frozen=True, slots=True)
class Suite:
    groups: Sequence[str]
    patterns: Sequence[str]  # of the cases' names
    contenders: Sequence[Contender]
    settings: Settings
    gpu: bool
    patience: float  # seconds to wait for one figure
    sources: Sequence[str] = ()  # to translate: each a file and its options

    def run(self) -> Iterator[Measured]:
        compileall.compile_dir(Path(cl2cuda.__file__).parent, quiet=2)  # as an install does
        yield from self._kernels()
        if "launch" in self.groups:
            yield from self._launch()
        if "threads" in self.groups and not self.gpu:
            yield from self._threads()
        if "first-build" in self.groups or "cached-build" in self.groups:
            yield from self._builds()
        if "translation" in self.groups:
            yield from self._translation()
        if "scaling" in self.groups:
            for length, column in LENGTHS.items():
                figure = self._alone(partial(overheads.scaling, length, self.settings))
                yield "scaling", "translate", column, figure

    def _kernels(self) -> Iterator[Measured]:
        cases = self._matching(CASES)
        runs = [(c, one) for c in cases if c.group in self.groups for one in self.contenders]
        for figure, (case, contender) in zip(self._timed(runs), runs, strict=True):
            yield case.group, case.name, contender.name, figure

    def _launch(self) -> Iterator[Measured]:
        launch = partial(overheads.launch, settings=self.settings)
        jobs = {one.name: partial(launch, one) for one in self.contenders if one.name != FILE}
        if self.gpu and PRODUCT in jobs:
            jobs[RAW_KERNEL] = partial(jobs[PRODUCT], raw=True)
        figures = supervised(each, list(jobs.values()), self.patience, self._environment)
        for figure, column in zip(figures, jobs, strict=True):
            yield "launch", "saxpy", column, figure

    def _threads(self) -> Iterator[Measured]:
        cases = self._matching([case for case in CASES if case.make in COMPUTING])
        runs = [(case, one) for case in cases for one in self.contenders if one.name == PRODUCT]
        for count, column in THREADS.items():
            figures = self._timed(runs, OMP_NUM_THREADS=str(count))
            for figure, (case, _) in zip(figures, runs, strict=True):
                yield "threads", case.name, column, figure

    def _builds(self) -> Iterator[Measured]:
        for case in self._matching([c for c in CASES if c.group in ("samples", "general")]):
            for contender in (one for one in self.contenders if one.name != FILE):
                with tempfile.TemporaryDirectory() as folder:
                    caches = dict.fromkeys(overheads.CACHES, folder)
                    for group, first in (("first-build", True), ("cached-build", False)):
                        job = partial(overheads.build, case, contender, self.settings, first=first)
                        yield group, case.name, contender.name, self._alone(job, **caches)

    def _translation(self) -> Iterator[Measured]:
        for source in (shlex.quote(str(SAMPLES / "zbuffer.cl")), *self.sources):
            path = Path(shlex.split(source)[0])
            for column in (PRODUCT, NVCC) if shutil.which("nvcc") else (PRODUCT,):
                job = partial(overheads.translation, source, self.settings, nvcc=column == NVCC)
                yield "translation", f"{path.parent.name}/{path.name}", column, self._alone(job)

    def _matching(self, cases: Sequence[Case]) -> list[Case]:
        return [c for c in cases if any(fnmatchcase(c.name, pattern) for pattern in self.patterns)]

    def _timed(self, runs: Sequence[tuple[Case, Contender]], **variables: str) -> Iterator[Figure]:
        work = partial(time_cases, self.settings)
        return supervised(work, runs, self.patience, {**self._environment, **variables})

    def _alone(self, job: Callable[[], Figure], **variables: str) -> Figure:
        (figure,) = supervised(each, [job], self.patience, {**self._environment, **variables})
        return figure

    @property
    def _environment(self) -> Mapping[str, str]:
        """Threads that spin as they wait would count as CPU time."""
        return {"OMP_WAIT_POLICY": "passive"} if self.settings.clock == "cpu" else {}
