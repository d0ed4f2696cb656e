"""Proof of a port: the same launches on a reference and on each of cl2cuda's devices.

The reference is a real OpenCL implementation. It runs twice, since a kernel with a race differs
from itself, and then a mismatch says nothing about the port. Where there is no implementation, or
it lacks what the program needs, the CPU is the reference for the GPU, and the verdict says so.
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
    ours = {outcome.device: outcome for outcome in _run_all(file, names or ["cpu"])}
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

    def against_first(outcome: Outcome) -> list[Comparison]:
        return [
            compare(data, outcome.plan.data[name], tolerance.over(data.table).over(file.table))
            for name, data in first.plan.data.items()
        ]

    itself = against_first(second)
    if not any(found.total and first.plan.data[found.name].written for found in itself):
        raise file.table.error("nothing was verified, as no buffer that is compared is written")
    trials = [Trial(outcome, against_first(outcome)) for outcome in ours.values()]
    return Verdict(first, without_opencl, [found for found in itself if found.wrong], trials)


def _run_all(file: LaunchFile, names: Sequence[str]) -> list[Outcome]:
    return [run(file, name, mute=True) for name in dict.fromkeys(names)]
