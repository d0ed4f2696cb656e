"""Proof of a port: the same launches on a reference and on each of cl2cuda's devices.

The reference is a real OpenCL implementation. It runs twice, since a kernel with a race differs
from itself, and then a mismatch says nothing about the port. Where there is no implementation, or
it lacks what the program needs, cl2cuda's own translation is the reference for the GPU or for
ported files, and the verdict says so. If the data would pass as it was before the launches,
agreement proves nothing, and is an error.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ..language.errors import DeviceError, LaunchError
from ..launch.textures import Filter
from ..runtime.discovery import MissingDevice, devices
from ..runtime.image import Sampler
from ..toolchain.ported import FOLDER_VARIABLE
from .comparison import Comparison, Tolerance, compare, compare_captured
from .launch_file import LaunchFile, Unit
from .opencl import Unbuildable, run_reference
from .processes import ERRORS, OUTPUT, Process
from .running import Outcome, run
from .stores import Stores, find_stores
from .workload import Data, make_workload

FILTERED_RTOL = 2**-7  # between a CPU and a GPU, whose texture units have weights of 8 bits


class Unproved(DeviceError):
    """Nothing was found wrong, and nothing was shown to be right."""


class NothingChanged(Unproved):
    """A kernel that does nothing would pass."""


@dataclass(frozen=True, slots=True)
class Trial:
    outcome: Outcome
    comparisons: list[Comparison]  # with the reference, one for each buffer


@dataclass(frozen=True, slots=True)
class Verdict:
    reference: Outcome
    without_opencl: str  # why the reference is one of cl2cuda's own devices, if it is
    unsteady: list[Comparison]  # the buffers in which the reference differs from itself
    trials: list[Trial]

    @property
    def mismatches(self) -> list[tuple[Trial, Comparison]]:
        return [
            (trial, found) for trial in self.trials for found in trial.comparisons if found.wrong
        ]

    @property
    def passed(self) -> bool:
        return not self.mismatches


class Verifier:
    """Tries the named devices, or all. `reference` picks the OpenCL device, as in `opencl.py`."""

    def __init__(
        self,
        names: Sequence[str],
        reference: str,
        tolerance: Tolerance,
        seconds: float | None = None,
    ) -> None:
        names = names or [found.id for found in devices() if not isinstance(found, MissingDevice)]
        # With no device at all, asking for the CPU gives the error that says what to install.
        self._names = list(dict.fromkeys(names or ["cpu"]))
        self._reference, self._tolerance = reference, tolerance
        self._refusals: dict[tuple[Unit, ...], str] = {}  # by the reference, of programs
        self._tried = Process(mute=[OUTPUT], seconds=seconds)
        self._opencl, self._translated = (
            Process(mute=[OUTPUT, ERRORS], unset=[FOLDER_VARIABLE], seconds=seconds)
            for _ in range(2)
        )

    def close(self) -> None:
        for process in self._tried, self._opencl, self._translated:
            process.stop()

    def verify(self, file: LaunchFile) -> Verdict:
        outcomes = [run(file, name, self._tried) for name in self._names]
        ours = {outcome.device: outcome for outcome in outcomes}
        without_opencl, twice = "", partial(self._run_reference, file, outcomes[0])
        try:
            first, second = twice()
        except (DeviceError, LaunchError) as error:
            if self._reference:
                raise Unproved(str(error)) if isinstance(error, LaunchError) else error from None
            without_opencl, own = str(error), "cpu" if "cpu" in ours else outcomes[0].device
            if not os.environ.get(FOLDER_VARIABLE):
                del ours[own]
            if not ours:
                alone = f"nothing was verified, as there is nothing to compare {own} with"
                raise Unproved(f"{alone}: {error}") from None
            twice = partial(self._run_translation, file, own)
            first, second = twice()

        stores = partial(self._tried.call, partial(find_stores, file), "the translator crashed")
        judge = _Judge(file, first, self._tolerance, cache(stores))
        trials = [Trial(outcome, judge.compare(outcome)) for outcome in ours.values()]
        verdict = Verdict(first, without_opencl, judge.differences(second), trials)
        if not verdict.passed and not verdict.unsteady:  # two runs often agree in spite of a race
            return replace(verdict, unsteady=judge.differences(*twice()))
        if verdict.passed and not judge.sees_a_change():
            problem = (
                "nothing was verified: no value that is compared changed by more than the "
                "tolerance, so a kernel that does nothing would pass. Check the sizes, arguments "
                "and inputs"
            )
            raise NothingChanged(str(file.table.error(problem)))
        return verdict

    def _run_reference(self, file: LaunchFile, ours: Outcome) -> list[Outcome]:
        try:
            if file.units not in self._refusals:
                return run_reference(file, ours, self._reference, self._opencl)
        except Unbuildable as error:
            self._refusals[file.units] = str(error)
        raise Unbuildable(self._refusals[file.units])

    def _run_translation(self, file: LaunchFile, device: str) -> list[Outcome]:
        return [run(file, device, self._translated) for _ in range(2)]


class _Judge:
    """Compares runs of a launch file with one run of the reference."""

    def __init__(
        self,
        file: LaunchFile,
        reference: Outcome,
        tolerance: Tolerance,
        stores: Callable[[], Mapping[str, Stores]],
    ) -> None:
        self._reference, self._stores = reference, stores
        self._expected = reference.workload.data
        self._before = make_workload(file, reference.kernels).data
        self._tolerances = {
            name: tolerance.over(data.table).over(file.table)
            for name, data in self._expected.items()
        }

    def compare(self, outcome: Outcome) -> list[Comparison]:
        comparisons = []
        for name, found in outcome.workload.data.items():
            result = self._compare(found, tolerance := self._tolerances[name])
            unlike = outcome.on_gpu != self._reference.on_gpu and _filters(outcome)
            if result.wrong and unlike and tolerance.rtol is None:
                result = self._compare(found, replace(tolerance, rtol=FILTERED_RTOL))
                result.allowance = "within the precision of a GPU's linear filtering"
            comparisons.append(result)
        return comparisons

    def differences(self, *outcomes: Outcome) -> list[Comparison]:
        wrong = (found for outcome in outcomes for found in self.compare(outcome) if found.wrong)
        return list({found.name: found for found in wrong}.values())

    def sees_a_change(self) -> bool:
        return any(
            compare(data, self._before[name], self._tolerances[name]).wrong
            for name, data in self._expected.items()
        )

    def _compare(self, found: Data, tolerance: Tolerance) -> Comparison:
        name = found.name
        expected, before = self._expected[name], self._before[name]
        if expected.is_captured:
            return compare_captured(
                expected, found, before, tolerance, lambda: self._stores()[name]
            )
        return compare(expected, found, tolerance)


def _filters(outcome: Outcome) -> bool:
    """Whether some launch may read an image through a linear sampler."""
    for step in outcome.workload.steps:
        linear = any(isinstance(a, Sampler) and a.filter == "LINEAR" for a in step.arguments)
        for parameter in outcome.kernels[step.kernel].parameters:
            if parameter.filter & Filter.SAMPLER or (parameter.filter and linear):
                return True
    return False
