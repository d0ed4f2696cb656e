"""Comparing the data that two runs of one launch file left.

Integers must be equal. Floats must be within `atol + rtol * |expected|`, with NaN equal to NaN and
an infinity equal only to itself. Padding is not compared. A normalised image holds floats rounded
to integers, which OpenCL lets differ by one step.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ..outputs.tables import Table
from .contents import Values, leaves
from .launch_file import COMPARISONS
from .workload import Data

DEFAULT_RTOL = {2: 2e-3, 4: 1e-5, 8: 1e-12}  # by the size of the float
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


def compare(expected: Data, found: Data, tolerance: Tolerance) -> Comparison:
    method = expected.table.choice("compare", COMPARISONS) or "position"
    result = Comparison(expected.name, method)
    if method == "none":
        return result
    normalised = expected.image and "NORM_INT" in expected.image.dtype
    step = 1 if normalised and tolerance.rtol != 0 else 0
    for (path, want), (_, got) in zip(
        _leaves(expected, method), _leaves(found, method), strict=True
    ):
        if want.dtype.kind == "f":
            wrong, error = _float_errors(want, got, tolerance)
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


def _float_errors(want: Values, got: Values, tolerance: Tolerance) -> tuple[Values, Values]:
    """Which values are wrong, and the size of each finite difference."""
    rtol = DEFAULT_RTOL[want.itemsize] if tolerance.rtol is None else tolerance.rtol
    with np.errstate(all="ignore"):
        want, got = want.astype(np.float64), got.astype(np.float64)
        finite = np.isfinite(want) & np.isfinite(got)
        atol = tolerance.atol
        if atol is None:  # a result near zero carries the rounding of typical values
            atol = rtol * float(np.median(np.abs(want[finite]))) if finite.any() else 0.0
        error = np.where(finite, np.abs(want - got), 0.0)
        same = (want == got) | (np.isnan(want) & np.isnan(got))
        return ~same & ~(finite & (error <= atol + rtol * np.abs(want))), error
