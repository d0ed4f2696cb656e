"""From an entry and an extent to what a GPU is given: grids, and a layout of shared memory.

A grid has one block size and a limited number of blocks. So each dimension is cut into runs of
full groups that fit, and a last, smaller group; a grid is one run from each dimension.
`templates/executor/grids.h` has the same rules in C.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from math import prod

from ..language import classes
from ..language.types import round_up
from .arguments import Argument, Buffer, LocalMemory
from .plan import Entry
from .signature import Signature
from .sizes import BLOCK_DEPTH, Extent, Triple

MOST_BLOCKS = (2**31 - 1, 65535, 65535)
BIN_ALIGNMENT = 16

_RANGE = struct.Struct("=12Q4I")
RANGE_BYTES = _RANGE.size


@classes.frozen
class Grid:
    blocks: Triple
    threads: Triple
    first_group: Triple = (0, 0, 0)

    def range_argument(self, extent: Extent) -> bytes:
        """The `cl_range` that tells a kernel where this grid lies."""
        (i, j, k), (x, y, z), (a, b, c) = extent.offset, extent.size, extent.local
        (p, q, r), (u, v, w) = extent.groups, self.first_group
        return _RANGE.pack(i, j, k, x, y, z, p, q, r, u, v, w, a, b, c, extent.dimensions)


def fits_one_grid(extent: Extent) -> bool:
    """Whether CUDA's own indices can be the ids of the groups and of their work-items."""
    (x, y, z), (a, b, c), (i, j, k) = extent.size, extent.local, MOST_BLOCKS
    return not (x % a or y % b or z % c or x > a * i or y > b * j or z > c * k or c > BLOCK_DEPTH)


def grids(extent: Extent, entry: Entry | None = None, resident_blocks: int = 1) -> list[Grid]:
    """Those that run the range, lowest groups first. The GPU holds `resident_blocks` at once."""
    if entry and entry.bins:
        return [Grid((min(prod(extent.groups), resident_blocks), 1, 1), extent.local)]
    if entry and entry.threads:
        (a, b, c), (i, j, k) = extent.groups, entry.groups_per_block
        return [Grid((-(-a // i), -(-b // j), -(-c // k)), entry.threads)]
    if fits_one_grid(extent):
        return [Grid(extent.groups, extent.local)]
    deep = extent.local[2] > BLOCK_DEPTH  # its planes then lie side by side along y
    rows, columns, planes = map(_runs, extent.size, extent.local, MOST_BLOCKS)
    return [
        Grid((x, y, z), (a, b * c, 1) if deep else (a, b, c), (i, j, k))
        for z, c, k in planes
        for y, b, j in columns
        for x, a, i in rows
    ]


def shared_memory(
    kernel: Signature, entry: Entry, arguments: Sequence[Argument]
) -> tuple[int, dict[int, int]]:
    """The bytes of dynamic shared memory, and by position where each `__local` argument starts."""
    end, offsets = entry.shared_bytes, {}
    for position, argument in enumerate(arguments):
        if isinstance(argument, LocalMemory):
            offsets[position] = round_up(end, kernel.parameters[position].alignment)
            end = offsets[position] + argument.nbytes
        elif isinstance(argument, Buffer) and position in entry.bins:
            end += round_up(argument.nbytes, BIN_ALIGNMENT)
    return end, offsets


def _runs(size: int, local: int, most: int) -> list[Triple]:
    """The number of groups, their size, and the first of them."""
    full, first, runs = size // local, 0, []
    while first < full:
        runs.append((full - first if full - first < most else most, local, first))
        first += most
    if size % local:
        runs.append((1, size % local, full))
    return runs
