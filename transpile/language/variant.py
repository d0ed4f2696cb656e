"""What a launch knows and a file cannot. The runtime builds and caches code for each variant."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Load(IntEnum):
    """How a launch compares with the work-items that a GPU can hold at once."""

    ANY = 0
    FILLING = 1  # it keeps the GPU busy with a quarter of the threads
    MANY_WAVES = 2  # and also with a quarter of the blocks


@dataclass(frozen=True, slots=True)
class Variant:
    """Promises about the launches that the code will serve. The defaults promise nothing.

    Parameters are named by position. A target may ignore any promise.
    """

    kernel: str | None = None  # the one kernel to generate; None for all, in one module
    local_size: tuple[int, int, int] | None = None  # the size of every work-group
    ranged: bool = True  # False: no offset, uniform groups and, on a GPU, one grid holds them all
    small_ids: bool = False  # every global id and size is below 2**31
    disjoint: bool = False  # no buffer that the kernel writes overlaps another argument
    short_buffers: bool = False  # no buffer argument has more than 2**30 bytes
    small_buffers: frozenset[int] = frozenset()  # atomic targets of at most SMALL_BUFFER bytes
    formats: tuple[tuple[int, int, int], ...] = ()  # of images: position, CLK_ order, CLK_ type
    samplers: tuple[tuple[int, int], ...] = ()  # position, CLK_ bits
    constants: tuple[tuple[int, int], ...] = ()  # position and value of small loop bounds

    load: Load = Load.ANY
    """GPU: allows a thread to run several work-items. The signature gives the launch's shape."""

    resident: bool = False
    """GPU: allows a block to run many groups in turn, to keep atomic bins in shared memory. The
    signature says whether it does; if so it takes a `cl_range`, then the size in bytes of each
    small buffer as an `unsigned int`, and any one-dimensional grid serves. It needs those sizes,
    each rounded up to 16, in dynamic shared memory."""

    check: bool = False  # CPU: report bad accesses, divergent barriers and races


SMALL_BUFFER = 16 * 1024
