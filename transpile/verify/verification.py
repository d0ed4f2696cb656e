"""Proof of a port: the same launches on a reference and on each of cl2cuda's devices.

The reference is a real OpenCL implementation. It runs twice, since a kernel with a race differs
from itself, and then a mismatch says nothing about the port. Where there is no implementation, or
it lacks what the program needs, the CPU is the reference for the GPU, and the verdict says so.
If the data would pass as it was before the launches, agreement proves nothing, and is an error.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..language.errors import DeviceError, LaunchError
from ..runtime.discovery import MissingDevice, devices
from .comparison import Comparison, Tolerance, compare
from .launch_file import LaunchFile
from .opencl import run_reference
from .running import Outcome, run
from .workload import Workload, make_workload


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
    def passed(self) -> bool:
        return not any(found.wrong for trial in self.trials for found in trial.comparisons)


def verify(file: LaunchFile, names: Sequence[str], reference: str, tolerance: Tolerance) -> Verdict:
    """Tries the named devices, or all. `reference` picks the OpenCL device, as in `opencl.py`."""
    names = names or [found.id for found in devices() if not isinstance(found, MissingDevice)]
    # With no device at all, asking for the CPU gives the error that says what to install.
    outcomes = [run(file, name, mute=True) for name in dict.fromkeys(names or ["cpu"])]
    ours = {outcome.device: outcome for outcome in outcomes}
    kernels = next(iter(ours.values())).kernels
    without_opencl = ""
    try:
        first, second = run_reference(file, kernels, reference)
    except (DeviceError, LaunchError) as error:
        if reference:
            raise
        if len(ours) < 2:
            alone = f"nothing was verified, as there is nothing to compare {next(iter(ours))} with"
            raise DeviceError(f"{alone}: {error}") from None
        without_opencl = str(error)
        first = ours.pop("cpu" if "cpu" in ours else next(iter(ours)))
        second = run(file, first.device, mute=True)

    def against_first(workload: Workload) -> list[Comparison]:
        return [
            compare(data, workload.data[name], tolerance.over(data.table).over(file.table))
            for name, data in first.workload.data.items()
        ]

    unsteady = [found for found in against_first(second.workload) if found.wrong]
    trials = [Trial(outcome, against_first(outcome.workload)) for outcome in ours.values()]
    verdict = Verdict(first, without_opencl, unsteady, trials)
    if verdict.passed and not any(
        found.wrong for found in against_first(make_workload(file, kernels))
    ):
        raise file.table.error(
            "nothing was verified: no value that is compared changed by more than the tolerance, "
            "so a kernel that does nothing would pass. Check the sizes, arguments and inputs"
        )
    return verdict
