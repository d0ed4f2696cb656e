"""Proof of a port: the same launches on a reference and on each of cl2cuda's devices.

The reference is a real OpenCL implementation. It runs twice, since a kernel with a race differs
from itself, and then a mismatch says nothing about the port. Where there is no implementation, or
it lacks what the program needs, cl2cuda's own translation is the reference for the GPU or for
ported files, and the verdict says so. If the data would pass as it was before the launches,
agreement proves nothing, and is an error.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from ..language.errors import DeviceError, LaunchError
from ..runtime.discovery import MissingDevice, devices
from ..toolchain.ported import FOLDER_VARIABLE
from .comparison import Comparison, Tolerance, compare, compare_captured
from .launch_file import LaunchFile
from .opencl import run_reference
from .processes import ERRORS, OUTPUT, Process
from .running import Outcome, run
from .stores import find_stores
from .workload import Data, Workload, make_workload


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
        before = make_workload(file, outcomes[0].kernels)
        without_opencl = ""
        try:
            first, second = run_reference(file, outcomes[0], self._reference, self._opencl)
        except (DeviceError, LaunchError) as error:
            if self._reference:
                raise Unproved(str(error)) if isinstance(error, LaunchError) else error from None
            without_opencl, own = str(error), "cpu" if "cpu" in ours else outcomes[0].device
            if not os.environ.get(FOLDER_VARIABLE):
                del ours[own]
            if not ours:
                alone = f"nothing was verified, as there is nothing to compare {own} with"
                raise Unproved(f"{alone}: {error}") from None
            first, second = (run(file, own, self._translated) for _ in range(2))

        stores = cache(
            lambda: self._tried.call(partial(find_stores, file), "the translator crashed")
        )

        def compared(expected: Data, found: Data) -> Comparison:
            name, tolerance = expected.name, self._tolerance.over(expected.table).over(file.table)
            if not expected.is_captured:
                return compare(expected, found, tolerance)
            start = before.data[name]
            return compare_captured(expected, found, start, tolerance, lambda: stores()[name])

        def against_first(workload: Workload) -> list[Comparison]:
            return [
                compared(data, workload.data[name]) for name, data in first.workload.data.items()
            ]

        unsteady = [found for found in against_first(second.workload) if found.wrong]
        trials = [Trial(outcome, against_first(outcome.workload)) for outcome in ours.values()]
        verdict = Verdict(first, without_opencl, unsteady, trials)
        if verdict.passed and not any(
            compare(
                data, before.data[name], self._tolerance.over(data.table).over(file.table)
            ).wrong
            for name, data in first.workload.data.items()
        ):
            problem = (
                "nothing was verified: no value that is compared changed by more than the "
                "tolerance, so a kernel that does nothing would pass. Check the sizes, arguments "
                "and inputs"
            )
            raise NothingChanged(str(file.table.error(problem)))
        return verdict
