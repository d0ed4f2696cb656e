"""From an entry and an extent to what a GPU is given: grids, and a layout of shared memory.

A grid has one block size and a limited number of blocks. So each dimension is cut into runs of
full groups that fit, and a last, smaller group; a grid is one run from each dimension.
`templates/executor/grids.h` has the same rules in C.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence

from ..language.types import round_up
from .arguments import Argument, Buffer, LocalMemory
from .plan import Entry
from .signature import Signature
from .sizes import BLOCK_DEPTH, Extent, Triple

MOST_BLOCKS = (2**31 - 1, 65535, 65535)
BIN_ALIGNMENT = 16

_RANGE = struct.Struct("=12Q4I")
RANGE_BYTES = _RANGE.size


Grid = tuple[Triple, Triple, bytes | None]
"""Its blocks, their threads, and the `cl_range` that tells where it lies, if the code takes one."""


def fits_one_grid(extent: Extent) -> bool:
    """Whether CUDA's own indices can be the ids of the groups and of their work-items."""
    (x, y, z), (a, b, c), (i, j, k) = extent.size, extent.local, MOST_BLOCKS
    return not (x % a or y % b or z % c or x > a * i or y > b * j or z > c * k or c > BLOCK_DEPTH)


def grids(entry: Entry, resident_blocks: Callable[[int], int], extent: Extent) -> list[Grid]:
    """Those that run the range, lowest groups first.

    `resident_blocks` gives how many blocks of so many threads the GPU holds at once.
    """
    (x, y, z), (a, b, c), (i, j, k) = extent.size, extent.local, extent.offset
    p, q, r, count = -(-x // a), -(-y // b), -(-z // c), extent.dimensions
    if entry.bins:
        blocks, threads = (min(p * q * r, resident_blocks(a * b * c)), 1, 1), extent.local
    elif entry.threads:
        u, v, w = entry.groups_per_block
        blocks, threads = (-(-p // u), -(-q // v), -(-r // w)), entry.threads
    elif fits_one_grid(extent):
        blocks, threads = (p, q, r), extent.local
    else:
        found: list[Grid] = []
        for planes, depth, w in _runs(z, c, MOST_BLOCKS[2]):
            for rows, height, v in _runs(y, b, MOST_BLOCKS[1]):
                for columns, width, u in _runs(x, a, MOST_BLOCKS[0]):
                    # The planes of a deep group lie side by side along y.
                    threads = (
                        (width, height * depth, 1) if c > BLOCK_DEPTH else (width, height, depth)
                    )
                    where = _RANGE.pack(i, j, k, x, y, z, p, q, r, u, v, w, a, b, c, count)
                    found.append(
                        ((columns, rows, planes), threads, where if entry.takes_range else None)
                    )
        return found
    if not entry.takes_range:
        return [(blocks, threads, None)]
    return [(blocks, threads, _RANGE.pack(i, j, k, x, y, z, p, q, r, 0, 0, 0, a, b, c, count))]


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
    full, rest = size // local, size % local
    if full > most:
        runs = [(min(most, full - first), local, first) for first in range(0, full, most)]
    else:
        runs = [(full, local, 0)] if full else []
    if rest:
        runs.append((1, rest, full))
    return runs
