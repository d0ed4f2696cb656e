"""From an entry and an extent to what a GPU is given: grids, and a layout of shared memory.

A grid has one block size and a limited number of blocks. So each dimension is cut into runs of
full groups that fit, and a last, smaller group; a grid is one run from each dimension.
`templates/executor/grids.h` has the same rules in C.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from itertools import product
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


@classes.frozen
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


def fits_one_grid(extent: Extent) -> bool:
    """Whether CUDA's own indices can be the ids of the groups and of their work-items."""
    few = all(map(int.__le__, extent.groups, MOST_BLOCKS))
    return few and extent.uniform and extent.local[2] <= BLOCK_DEPTH


def grids(extent: Extent, entry: Entry | None = None, resident_blocks: int = 1) -> Iterator[Grid]:
    """Those that run the range, lowest groups first. The GPU holds `resident_blocks` at once."""
    if entry and entry.bins:
        yield Grid((min(prod(extent.groups), resident_blocks), 1, 1), extent.local)
    elif entry and entry.threads:
        (a, b, c), (i, j, k) = extent.groups, entry.groups_per_block
        yield Grid((-(-a // i), -(-b // j), -(-c // k)), entry.threads)
    else:
        deep = extent.local[2] > BLOCK_DEPTH  # its planes then lie side by side along y
        runs = [_runs(extent.size[d], extent.local[d], MOST_BLOCKS[d]) for d in (2, 1, 0)]
        for z, y, x in product(*runs):
            threads = (x[1], y[1] * z[1], 1) if deep else (x[1], y[1], z[1])
            yield Grid((x[0], y[0], z[0]), threads, (x[2], y[2], z[2]))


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


def _runs(size: int, local: int, most: int) -> Iterator[Triple]:
    """The number of groups, their size, and the first of them."""
    full, rest = divmod(size, local)
    for first in range(0, full, most):
        yield min(most, full - first), local, first
    if rest:
        yield 1, rest, full
