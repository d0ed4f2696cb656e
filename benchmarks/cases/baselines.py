"""What the memory alone allows: a copy, and a read of the atomics' input."""

from __future__ import annotations

import numpy as np

from ..workload import KERNELS, Case, Copy, Launch, Scale, Workload, equal, output
from .data import GROUP, floats, words


def copy(scale: Scale) -> Workload:
    source, to = floats(scale.items), output(scale.items, np.float32)
    checks = [equal(to, source.array)]
    return Workload(KERNELS / "baselines.cl", Copy((to, source)), checks, "", 2 * to.array.nbytes)


def read(scale: Scale) -> Workload:
    n = scale.items
    values, found = words(n), output(1, np.uint32)
    launch = Launch("find", (n,), GROUP, [values, np.uint32(n), values.array[n - 5], found])
    checks = [equal(found, n - 5)]
    return Workload(KERNELS / "baselines.cl", launch, checks, "", values.array.nbytes)


CASES = [Case("baselines", make.__name__, make) for make in (copy, read)]
