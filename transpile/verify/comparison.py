"""Comparing the data that two runs of one launch file left.

Integers must be equal. Floats must be within `atol + rtol * |expected|`, with NaN equal to NaN and
an infinity equal only to itself. Padding is not compared. A normalised image holds floats rounded
to integers, which OpenCL lets differ by one step.

A captured buffer is only bytes. Where it differs as its parameter's type, it is compared again as
what the kernel stores in it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..language.types import Scalar
from ..outputs.tables import Table
from ..runtime.dtypes import dtype_of
from .contents import Values, leaves
from .launch_file import COMPARISONS
from .stores import Stores
from .workload import Data

DEFAULT_RTOL = {2: 2e-3, 4: 1e-5, 8: 1e-12}  # by the size of the float
# An integer that is rounded from a float is off by one only where that lay next to a step. A wrong
# formula, or a wrong way of rounding, moves many more.
MOST_ROUNDED = 0.01  # of the values that the launch changed
_SHOWN = 5  # differences of one buffer


@dataclass(frozen=True, slots=True)
class Tolerance:
    """None leaves the choice to the launch file, and then to the default."""

    rtol: float | None = None
    atol: float | None = None

    def over(self, table: Table) -> Tolerance:
        """This tolerance, with the table's values where it has none."""
        rtol, atol = table.amount("rtol"), table.amount("atol")
        return Tolerance(
            rtol if self.rtol is None else self.rtol, atol if self.atol is None else self.atol
        )


@dataclass(frozen=True, slots=True)
class Difference:
    place: str  # such as "edges[3].to"
    expected: str
    found: str


@dataclass(slots=True)
class Comparison:
    name: str
    method: str  # "position", "sorted" or "none"
    total: int = 0
    wrong: int = 0
    largest: float = 0.0  # of the differences that have a size, tolerated or not
    first: list[Difference] = field(default_factory=list)
    allowance: str = ""  # what was taken for agreement, beyond the tolerance


def compare_captured(
    expected: Data, found: Data, before: Data, tolerance: Tolerance, stores: Callable[[], Stores]
) -> Comparison:
    """`stores` is called only if the data differs, since it reads the program again."""
    result = compare(expected, found, tolerance, before)
    if not result.wrong or result.method != "position":
        return result
    own = stores()
    if len(own.scalars) == 1 and isinstance(expected.type, Scalar):
        (scalar,) = own.scalars
        expected, found, before = (_as(scalar, data) for data in (expected, found, before))
    else:
        for scalar in own.scalars:
            if scalar.floating:
                found = _with_close_floats(scalar, expected, found, before, tolerance)
    result = compare(expected, found, tolerance, before)
    if not result.wrong or tolerance.rtol == 0:
        return result
    if own.rounded and expected.array.dtype.kind in "iu" and result.largest == 1:
        changed = np.count_nonzero(expected.array != before.array)
        if result.wrong <= MOST_ROUNDED * changed:
            allowance = f"{result.wrong:,} of {result.total:,} rounded the other way"
            return replace(result, wrong=0, first=[], allowance=allowance)
    if own.any_order and not compare(expected, found, tolerance, method="sorted").wrong:
        return replace(
            result, wrong=0, first=[], allowance="in another order, which atomics decide"
        )
    return result


def _as(scalar: Scalar, data: Data) -> Data:
    """A copy of the bytes, as such numbers. Zeros complete the last."""
    padded = np.pad(data.raw, (0, -data.raw.size % scalar.size))
    return replace(data, type=scalar, array=np.frombuffer(padded.data, dtype_of(scalar)))


def _with_close_floats(
    scalar: Scalar, expected: Data, found: Data, before: Data, tolerance: Tolerance
) -> Data:
    """For a buffer of mixed types: `found`, with the expected value for each float that is close.

    A small integer has the bits of a denormal, and a small negative one those of a NaN. So only
    normal floats count.
    """
    want, got, start = (_as(scalar, data).array for data in (expected, found, before))
    with np.errstate(invalid="ignore"):
        normal = np.isfinite(want) & (np.abs(want) >= np.finfo(want.dtype).smallest_normal)
    wrong, _ = _float_errors(want[normal], got[normal], tolerance, start[normal])
    close = np.flatnonzero(normal)[~wrong]
    got[close] = want[close]
    array = got.view(np.uint8)[: found.raw.size].view(found.array.dtype)
    return replace(found, array=array.reshape(found.array.shape))


def compare(
    expected: Data, found: Data, tolerance: Tolerance, before: Data | None = None, method: str = ""
) -> Comparison:
    """With the data `before` the launches, only what they changed sets the default `atol`."""
    method = method or expected.table.choice("compare", COMPARISONS) or "position"
    result = Comparison(expected.name, method)
    if method == "none":
        return result
    if np.array_equal(expected.raw, found.raw):
        return replace(result, total=sum(leaf.size for _, leaf in _leaves(expected, "position")))
    normalised = expected.image and "NORM_INT" in expected.image.dtype
    step = 1 if normalised and tolerance.rtol != 0 else 0
    starts = dict(_leaves(before, method)) if before and method == "position" else {}
    for (path, want), (_, got) in zip(
        _leaves(expected, method), _leaves(found, method), strict=True
    ):
        if want.dtype.kind == "f":
            wrong, error = _float_errors(want, got, tolerance, starts.get(path))
        else:
            high, low = np.maximum(want, got), np.minimum(want, got)
            error = high.astype(np.uint64) - low.astype(np.uint64)  # exact, modulo 2^64
            wrong = error > step
        result.total += want.size
        result.wrong += int(wrong.sum())
        result.largest = max(result.largest, float(error.max(initial=0)))
        rank = len(expected.shape) if method == "position" else 1
        for flat in np.flatnonzero(wrong)[: _SHOWN - len(result.first)]:
            index = np.unravel_index(flat, want.shape)
            steps = [f"[{i}]" for i in index]
            place = "".join([expected.name, *steps[:rank], path, *steps[rank:]])
            result.first.append(Difference(place, str(want[index]), str(got[index])))
    return result


def _leaves(data: Data, method: str) -> list[tuple[str, Values]]:
    if method == "position":
        return list(leaves(data.type, data.array))
    count = math.prod(data.shape)
    flat = list(leaves(data.type, data.array.reshape(count, *data.array.shape[len(data.shape) :])))
    columns = [column for _, leaf in flat for column in leaf.reshape(count, -1).T]
    order = np.lexsort(columns[::-1])
    return [(path, leaf[order]) for path, leaf in flat]


def _float_errors(
    want: Values, got: Values, tolerance: Tolerance, start: Values | None
) -> tuple[Values, Values]:
    """Which values are wrong, and the size of each finite difference."""
    rtol = DEFAULT_RTOL[want.itemsize] if tolerance.rtol is None else tolerance.rtol
    with np.errstate(all="ignore"):
        want, got = want.astype(np.float64), got.astype(np.float64)
        finite = np.isfinite(want) & np.isfinite(got)
        atol = tolerance.atol
        if atol is None:  # a result near zero carries the rounding of typical values
            typical = want[finite if start is None else finite & (want != start)]
            atol = rtol * float(np.median(np.abs(typical))) if typical.size else 0.0
        error = np.where(finite, np.abs(want - got), 0.0)
        same = (want == got) | (np.isnan(want) & np.isnan(got))
        return ~same & ~(finite & (error <= atol + rtol * np.abs(want))), error
