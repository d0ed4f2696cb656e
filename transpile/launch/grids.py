"""Cuts a range into CUDA grids.

A grid has one block size and a limited number of blocks. So each dimension is cut into runs of
full groups that fit, and a last, smaller group; a grid is one run from each dimension.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from .sizes import Extent, Triple

MOST_BLOCKS = (2**31 - 1, 65535, 65535)

_RANGE = struct.Struct("=12Q4I")


@dataclass(frozen=True, slots=True)
class Grid:
    blocks: Triple
    threads: Triple
    first_group: Triple = (0, 0, 0)

    def range_argument(self, extent: Extent) -> bytes:
        """The `cl_range` that tells a kernel where this grid lies."""
        return _RANGE.pack(
            *extent.offset,
            *extent.size,
            *extent.groups,
            *self.first_group,
            *extent.local,
            extent.dimensions,
        )


def grids(extent: Extent) -> Iterator[Grid]:
    for x, y, z in product(*map(_runs, extent.size, extent.local, MOST_BLOCKS)):
        yield Grid((x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2]))


def _runs(size: int, local: int, most: int) -> Iterator[Triple]:
    """The number of groups, their size, and the first of them."""
    full, rest = divmod(size, local)
    for first in range(0, full, most):
        yield min(most, full - first), local, first
    if rest:
        yield 1, rest, full
