"""What is true of a launch, and unknown to a file.

Code that is compiled for some facts serves every launch of which they hold, so each fact is also a
guard in the launch plan. The defaults say nothing, and hold of all launches.
"""

from __future__ import annotations

from dataclasses import dataclass

SMALL_BUFFER = 16 * 1024  # bytes; a copy of such a buffer fits a block's shared memory
SHORT_BUFFER = 1 << 30  # bytes; offsets into such a buffer fit 32 bits, also one step past its end

# A wave is as many work-items as a GPU holds at once.
FILLING_WAVES = 2  # the GPU stays busy with a quarter of the threads
RESIDENT_WAVES = 4  # a block that runs many groups in turn earns back merging its bins
MANY_WAVES = 8  # the GPU stays busy with a quarter of the blocks too


@dataclass(frozen=True, slots=True)
class Facts:
    """Parameters are named by position. A target may ignore any fact."""

    local_size: tuple[int, int, int] | None = None  # the size of every work-group
    ranged: bool = True  # False: no offset, uniform groups and, on a GPU, one grid holds them all
    small_ids: bool = False  # every global id and size is below 2**31
    disjoint: bool = False  # no buffer that the kernel writes overlaps another argument
    short_buffers: bool = False  # no buffer argument has more than SHORT_BUFFER bytes
    small_buffers: frozenset[int] = frozenset()  # atomic targets of at most SMALL_BUFFER bytes
    small_bytes: int = SMALL_BUFFER  # none of those has more
    formats: tuple[tuple[int, int, int], ...] = ()  # of images: position, CLK_ order, CLK_ type
    samplers: tuple[tuple[int, int], ...] = ()  # position, CLK_ bits
    constants: tuple[tuple[int, int], ...] = ()  # position and value of small loop bounds
    waves: int = 0  # the launch has at least so many: 0, or one of the three counts above
