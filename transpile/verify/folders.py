"""From a folder to a result for each launch file under it.

The files of one program go to the same processes, which build it once, and several programs are
verified at a time. A file that fails does not stop the others.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from ..language.errors import DeviceError, Error
from ..outputs.files import read_text
from .comparison import Comparison
from .launch_file import LaunchFile, read_launch_file
from .verification import NothingChanged, Unproved, Verdict, Verifier

MOST_AT_ONCE = 4  # each has two contexts on the GPU, and a copy of the data in each

_LAUNCH = re.compile(r"^\s*(\[\[\s*launch\s*\]\]|launch\s*=\s*\[)", re.M)


class Status(Enum):
    PASSED = "passed"
    IDLE = "changed nothing"
    RACE = "with a race"
    UNCOMPARED = "not compared"
    MISMATCH = "mismatched"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Result:
    """It holds no data, so that a large capture fits in memory."""

    path: Path
    status: Status
    reason: str = ""
    devices: dict[str, str] = field(default_factory=dict)  # their descriptions
    comparisons: list[tuple[str, Comparison]] = field(default_factory=list)  # with each's device
    kernels: tuple[str, ...] = ()  # that it launches, each with its source


def launch_files(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if re.fullmatch(r"(?i)[^.].*\.toml", name)]
    return sorted(filter(_is_launch_file, found))


def _is_launch_file(path: Path) -> bool:
    """One that was damaged must fail, and not be passed over as some other TOML file."""
    try:
        captured = re.search(r"(^|/)launches/.+/\w+-\d+\.toml$", path.as_posix())
        return bool(captured or _LAUNCH.search(read_text(path)))
    except Error:
        return True


def verify_all(
    paths: Sequence[Path],
    options: Sequence[str],
    kernel: str | None,
    make_verifier: Callable[[], Verifier],
) -> Iterator[Result]:
    """The results as they come. With `kernel`, only of the files that launch it."""
    programs: dict[object, list[LaunchFile]] = defaultdict(list)
    for path in paths:
        try:
            file = read_launch_file(path)
        except Error as error:
            yield Result(path, Status.FAILED, str(error))
            continue
        if not kernel or any(launch.kernel == kernel for launch in file.launches):
            programs[file.units].append(replace(file, options=(*file.options, *options)))

    waiting = list(programs.values())[::-1]
    results: SimpleQueue[Result | BaseException] = SimpleQueue()

    def work(verifier: Verifier) -> None:
        try:
            while files := _next(waiting):
                for file in files:
                    results.put(replace(_result(verifier, file), kernels=_kernels(file)))
        except BaseException as error:
            results.put(error)

    count = min(len(programs), MOST_AT_ONCE, os.cpu_count() or 1)
    verifiers = [make_verifier() for _ in range(count)]
    try:
        for verifier in verifiers:
            Thread(target=work, args=[verifier], daemon=True).start()
        for _ in range(sum(map(len, programs.values()))):
            if isinstance(result := results.get(), BaseException):
                raise result
            yield result
    finally:
        waiting.clear()
        for verifier in verifiers:
            verifier.close()


def _next(waiting: list[list[LaunchFile]]) -> list[LaunchFile]:
    try:
        return waiting.pop()
    except IndexError:
        return []


def _kernels(file: LaunchFile) -> tuple[str, ...]:
    source = file.units[-1].sources[-1].name
    return tuple(f"{each.kernel} ({source})" for each in file.launches if each.kernel)


def _result(verifier: Verifier, file: LaunchFile) -> Result:
    path = Path(file.table.file)
    try:
        return _summarised(path, verifier.verify(file))
    except NothingChanged:
        return Result(path, Status.IDLE)
    except Unproved as error:
        return Result(path, Status.UNCOMPARED, str(error))
    except DeviceError:
        raise  # no other file would fare better
    except Error as error:
        return Result(path, Status.FAILED, str(error))


def _summarised(path: Path, verdict: Verdict) -> Result:
    base = verdict.reference
    name = "cl2cuda's own translation" if verdict.without_opencl else base.device
    devices = {"reference": f"{name}: {base.description}"}
    devices |= {trial.outcome.device: trial.outcome.description for trial in verdict.trials}
    unsteady = [found.name for found in verdict.unsteady]
    wrong = [(trial.outcome.device, found) for trial, found in verdict.mismatches]
    if certain := [(device, found) for device, found in wrong if found.name not in unsteady]:
        return Result(path, Status.MISMATCH, "", devices, certain)
    if unsteady:
        reason = f"the reference differs from itself between two runs, in {', '.join(unsteady)}"
        return Result(path, Status.RACE, reason, devices)
    allowed = [(t.outcome.device, c) for t in verdict.trials for c in t.comparisons if c.allowance]
    return Result(path, Status.PASSED, verdict.without_opencl, devices, allowed)
