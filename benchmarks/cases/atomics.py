"""Atomic updates of one address, of one in local memory, and of few or many bins."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..workload import KERNELS, Buffer, Case, Check, Launch, Scale, Workload, equal, output, sampled
from .data import GROUP, falling, pieces, words

_OPERATIONS: dict[str, np.ufunc] = {
    "min": np.minimum,
    "max": np.maximum,
    "add": np.add,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}

# The operation, its width, the target, and the values. "all" is as many bins as there are values.
_ROWS = (
    ("min", 64, "one", words),
    ("min", 64, "one", falling),
    ("xor", 64, "one", words),
    ("add", 64, "one", words),
    ("xor", 64, "local", words),
    ("min", 64, "local", words),
    ("or", 64, "64", words),
    ("min", 64, "256", words),
    ("xor", 64, "256", words),
    ("add", 64, "256", words),
    ("max", 64, "512", words),
    ("min", 64, "65536", falling),
    ("add", 64, "65536", words),
    ("min", 64, "all", words),
    ("min", 64, "all", falling),
    ("min", 32, "one", words),
    ("add", 32, "one", words),
    ("add", 32, "local", words),
    ("xor", 32, "256", words),
    ("add", 32, "256", words),
    ("min", 32, "65536", falling),
)


def _update(row: int, scale: Scale) -> Workload:
    name, width, target, make_values = _ROWS[row]
    n, operation, dtype = scale.items, _OPERATIONS[name], np.uint64 if width == 64 else np.uint32
    values = make_values(n, dtype)
    type_, prefix = ("ulong", "atom") if width == 64 else ("uint", "atomic")
    identity = np.iinfo(dtype).max if name == "min" else 0
    options = f"-D T={type_} -D UPDATE={prefix}_{name} -D IDENTITY={identity:#x}"

    if target == "local":
        groups = values.array.reshape(-1, *GROUP)
        result = output(len(groups), dtype)
        launch = Launch("into_local", (n,), GROUP, [values, np.uint32(n), result])
        check = sampled(result, lambda at: operation.reduce(groups[at], axis=1, dtype=dtype))
    elif target == "one":
        result = Buffer(np.full(1, identity, dtype), "inout")
        launch = Launch("into_one", (n,), GROUP, [values, np.uint32(n), result])
        check = equal(result, operation.reduce(values.array, dtype=dtype))
    else:
        result = Buffer(np.full(n if target == "all" else int(target), identity, dtype), "inout")
        bits, expected = len(result.array).bit_length() - 1, result.array.copy()
        launch = Launch("into_bins", (n,), GROUP, [values, np.uint32(n), result, np.uint32(bits)])
        for _, piece in pieces(values.array):
            bins = piece.astype(np.uint32) * np.uint32(2654435761) >> np.uint32(32 - bits)
            operation.at(expected, bins.astype(np.intp), piece)
        check = equal(result, expected)
    return Workload(KERNELS / "atomics.cl", launch, [check], options)


def _case(row: int) -> Case:
    name, width, target, values = _ROWS[row]
    place = target if target in ("one", "local") else f"{target}-bins"
    suffix = "-falling" if values is falling else ""
    return Case("atomics", f"{name}{width}-{place}{suffix}", partial(_update, row))


def compact(scale: Scale) -> Workload:
    n, threshold = scale.items, np.uint32(1 << 28)
    values = words(n, np.uint32)
    expected = np.sort(values.array[values.array < threshold])
    kept, count = output(len(expected), np.uint32), Buffer(np.zeros(1, np.uint32), "inout")
    launch = Launch("compact", (n,), GROUP, [values, np.uint32(n), threshold, kept, count])
    checks = [
        equal(count, len(expected)),
        Check(kept, [range(len(expected))], expected, unordered=True),
    ]
    return Workload(KERNELS / "compact.cl", launch, checks)


CASES = [*map(_case, range(len(_ROWS))), Case("atomics", "inc32-result-used", compact)]
