"""Times atomic updates on cl2cuda and on OpenCL, checks their results, and prints a table.

A case makes one update for each value. `min64-256-bins` is `atom_min` on `ulong` into 256 hashed
bins, `one` is a single address, and `local` one for each group. Speed is the fastest peer's time
over ours.
"""

from __future__ import annotations

import argparse
import math
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .runners import Array, Call, FromLauncher, FromPython, Runner, peers

SOURCE = Path(__file__).with_suffix(".cl")
GROUP = 256
ITEMS = {"cuda": 1 << 26, "cpu": 1 << 24}
SHORTEST_SAMPLE = 2e-3  # seconds; the wait at its end is then a small part of it
MOST_LAUNCHES = 32  # in a sample
ROUNDS = 5
CASES = (
    "min64-one", "min64-one-falling", "xor64-one", "add64-one", "xor64-local", "min64-local",
    "or64-64-bins", "min64-256-bins", "xor64-256-bins", "add64-256-bins", "max64-512-bins",
    "min64-65536-bins-falling", "add64-65536-bins", "min64-all-bins", "min64-all-bins-falling",
    "min32-one", "add32-one", "add32-local", "xor32-256-bins", "add32-256-bins",
    "min32-65536-bins-falling", "inc32-result-used",
)  # fmt: skip

_OPERATIONS: dict[str, np.ufunc] = {
    "min": np.minimum,
    "max": np.maximum,
    "add": np.add,
    "inc": np.add,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


@dataclass(frozen=True)
class Case:
    kernel: str
    values: Array
    start: Array  # of the buffer that is updated
    expected: Array
    scalars: tuple[np.uint32, ...] = ()


def options_of(name: str) -> str:
    operation, wide = name.split("-")[0][:-2].replace("inc", "add"), "64" in name.split("-")[0]
    identity = (1 << (64 if wide else 32)) - 1 if operation == "min" else 0
    type_, prefix = ("ulong", "atom") if wide else ("uint", "atomic")
    return f"-D T={type_} -D UPDATE={prefix}_{operation} -D IDENTITY={identity:#x}"


@cache
def _values(count: int, dtype: Any, *, falling: bool) -> Array:
    """Random bits, or values of which each is a new minimum."""
    if falling:
        return np.arange(count, 0, -1, dtype=dtype)
    return np.asarray(np.random.SFC64(1).random_raw(count).view(dtype)[:count])


def case_of(name: str, count: int) -> Case:
    update, target, *rest = name.split("-")
    operation, dtype = _OPERATIONS[update[:-2]], np.dtype(f"uint{update[-2:]}")
    values = _values(count, dtype, falling="falling" in rest)
    identity = np.iinfo(dtype).max if operation is np.minimum else 0
    if target == "result":  # a count, and then the values that are kept
        kept = np.sort(values[values < 1 << 28])
        expected = np.insert(kept, 0, len(kept))
        return Case("compact", values, np.zeros_like(expected), expected, (np.uint32(1 << 28),))
    if target in ("one", "local"):
        groups = values.reshape(-1, GROUP if target == "local" else count)
        expected = operation.reduce(groups, axis=1, dtype=dtype)
        return Case(f"into_{target}", values, np.full_like(expected, identity), expected)
    start = np.full(count if target == "all" else int(target), identity, dtype)
    bits, expected = len(start).bit_length() - 1, start.copy()
    operation.at(expected, values.astype(np.uint32) * np.uint32(2654435761) >> 32 - bits, values)
    return Case("into_bins", values, start, expected, (np.uint32(bits),))


class Trial:
    """One case on one runner.

    Each launch of a sample updates its own buffer, which is put back untimed: a minimum that has
    been found costs nothing to find again.
    """

    def __init__(self, runner: Runner, program: Any, case: Case, warm_up: float) -> None:
        self._runner, self._program, self._case = runner, program, case
        self._values, self._start = runner.upload(case.values), runner.upload(case.start)
        self._launches = [self._launch()]
        self.sample()
        warm = time.monotonic() + warm_up
        while (seconds := self.sample()) and time.monotonic() < warm:
            pass
        count = min(MOST_LAUNCHES, math.ceil(SHORTEST_SAMPLE / seconds))
        self._launches += [self._launch() for _ in range(count - 1)]

    def _launch(self) -> tuple[Any, Call]:
        runner, case, count = self._runner, self._case, len(self._case.values)
        result = runner.upload(case.start)
        arguments = self._values, np.uint32(count), result, *case.scalars
        return result, runner.bind(self._program, case.kernel, (count, GROUP), arguments)

    def sample(self) -> float:
        """The time of a launch, from an idle device to an idle device."""
        for result, _ in self._launches:
            self._runner.copy(result, self._start)
        self._runner.wait()
        began = time.perf_counter()
        for _, launch in self._launches:
            launch()
        self._runner.wait()
        return (time.perf_counter() - began) / len(self._launches)

    def check(self) -> None:
        found = self._runner.download(self._launches[-1][0], self._case.start)
        if self._case.kernel == "compact":
            found[1:].sort()
        if not np.array_equal(found, self._case.expected):
            raise SystemExit(f"{self._runner.name} gives a wrong result")


def best_times(trials: Sequence[Trial]) -> list[float]:
    """They take turns, so that a slow spell of the machine hits all. A turn's first sample wakes
    its threads or gives it the GPU."""
    rounds = [[min(own.sample(), own.sample()) for own in trials] for _ in range(ROUNDS)]
    for own in trials:
        own.check()
    return list(map(min, zip(*rounds, strict=True)))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.atomics", description=__doc__)
    parser.add_argument("device", choices=ITEMS)
    parser.add_argument("-k", default="*", metavar="PATTERN", help="only these cases")
    parser.add_argument("--items", type=int, help="a power of 2; 2^26 on a GPU, and else 2^24")
    parser.add_argument("--warm-up", type=float, metavar="SECONDS", help="for cl2cuda to tune in")
    given = parser.parse_args(arguments)
    device, names = given.device, [name for name in CASES if fnmatchcase(name, given.k)]
    warm_up = given.warm_up if given.warm_up is not None else 0.7 if device == "cuda" else 3
    ours = [FromPython(device), *([FromLauncher(device)] if device == "cuda" else [])]
    runners: list[Runner] = [*ours, *peers(device)]
    with ThreadPoolExecutor() as pool:  # before anything is timed
        list(pool.map(lambda own: ours[-1].build(SOURCE, own), set(map(options_of, names))))
        cases = list(pool.map(lambda name: case_of(name, given.items or ITEMS[device]), names))

    print(f"{ours[0].device.name}, {ours[0].device.compiler}. Times in ms, and then speeds.")
    print(f"{'':26}", *(f"{runner.name[:12]:>12}" for runner in runners))
    speeds: list[list[float]] = []
    for name, case in zip(names, cases, strict=True):
        times = best_times([
            Trial(own, own.build(SOURCE, options_of(name)), case, warm_up * (own is ours[0]))
            for own in runners
        ])  # fmt: skip
        best = min(times[len(ours) :], default=math.nan)
        speeds.append([best / own for own in times[: len(ours)]])
        cells = [f"{own * 1e3:12.3f}" for own in times] + [f"{own:8.2f}" for own in speeds[-1]]
        print(f"{name:26}", *cells, flush=True)
    for own, column in zip(ours, zip(*speeds, strict=True), strict=False):
        mean, (worst, name) = (
            statistics.geometric_mean(column),
            min(zip(column, names, strict=True)),
        )
        print(f"{own.name}: geometric mean {mean:.2f}, worst {worst:.2f} ({name})")


if __name__ == "__main__":
    main()
