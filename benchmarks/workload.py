"""What a benchmark is, whichever implementation runs it: source, launches and expected results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cl2cuda import LocalMemory, Sampler

Array = NDArray[Any]
Sizes = tuple[int, ...]

KERNELS = Path(__file__).parent / "kernels"
WINDOWS = 32  # stretches of a large result that are compared


@dataclass(frozen=True, slots=True)
class Scale:
    items: int  # of a kernel that memory bounds; a power of 4
    steps: int  # of all the inner loops of one that arithmetic bounds; a power of 4


SCALES = {
    "gpu": Scale(1 << 26, 1 << 34),
    "cpu": Scale(1 << 24, 1 << 28),
    "quick": Scale(1 << 22, 1 << 26),
    "tiny": Scale(1 << 14, 1 << 18),
}


@dataclass(frozen=True, eq=False)
class Buffer:
    """An array as it is before the launches. Each implementation has a copy."""

    array: Array
    role: str = "in"  # "out" is overwritten; "inout" is put back before each run


@dataclass(frozen=True, eq=False)
class Picture(Buffer):
    kind: str = "2d"
    order: str = "RGBA"
    dtype: str = "FLOAT"


Argument = Buffer | np.generic | bytes | LocalMemory | Sampler | None


@dataclass(frozen=True, slots=True)
class Launch:
    kernel: str
    global_size: Sizes
    local_size: Sizes | None
    arguments: Sequence[Argument]
    offset: Sizes | None = None


@dataclass(frozen=True, slots=True)
class Copy:
    """The implementation's own copy between two buffers, in place of a kernel."""

    arguments: tuple[Buffer, Buffer]  # to, from


class WrongResult(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Check:
    """What some stretches of a buffer must hold. Positions count along its array's first axis."""

    buffer: Buffer
    windows: Sequence[range]
    expected: Array
    tolerance: float = 0  # for integers a difference; for floats a share of the value and the mean
    outliers: float = 0  # the share that may differ, where rounding decides a branch
    unordered: bool = False

    def verify(self, found: Array) -> None:
        found = np.sort(found) if self.unordered else found
        for name in found.dtype.names or [None]:
            got, want = (array[name] if name else array for array in (found, self.expected))
            wrong = self._differ(got, want.reshape(got.shape))
            if wrong.sum() > self.outliers * wrong.size:
                first = np.flatnonzero(wrong)[0]
                raise WrongResult(
                    f"{wrong.sum()} of {wrong.size} values are wrong, such as "
                    f"{got.flat[first]} for {want.flat[first]}"
                )

    def _differ(self, got: Array, want: Array) -> Array:
        if got.dtype.kind != "f":
            if self.tolerance < 0.5:
                return np.asarray(got != want)
            return np.asarray(np.abs(got.astype(float) - want) > self.tolerance)
        finite = np.abs(want[np.isfinite(want)], dtype=float)
        floor = self.tolerance * finite.mean() if finite.size else 0
        return np.asarray(~np.isclose(got, want, self.tolerance, floor, equal_nan=True))


@dataclass(frozen=True, slots=True)
class Workload:
    source: Path
    step: Launch | Copy
    checks: Sequence[Check]
    options: str = ""  # paths are relative to the source's folder
    bytes_moved: int = 0  # given for a kernel that only streams


@dataclass(frozen=True, slots=True)
class Case:
    group: str
    name: str
    make: Callable[[Scale], Workload]


def output(shape: int | Sizes, dtype: Any) -> Buffer:
    return Buffer(np.zeros(shape, dtype), "out")


def sampled(
    buffer: Buffer,
    reference: Callable[[Array], Array],
    tolerance: float = 0,
    outliers: float = 0,
    most: int = 1 << 14,
) -> Check:
    """Checks both ends of a buffer and stretches between. `reference` is given their positions."""
    count, length = len(buffer.array), max(1, most // WINDOWS)
    starts = np.linspace(0, count - length, WINDOWS, dtype=np.int64)
    windows = [range(count)] if count <= most else [range(at, at + length) for at in starts]
    expected = reference(np.concatenate([np.arange(w.start, w.stop) for w in windows]))
    return Check(buffer, windows, expected, tolerance, outliers)


def equal(buffer: Buffer, expected: Any) -> Check:
    return sampled(buffer, np.asarray(expected, buffer.array.dtype).reshape(-1).__getitem__)
