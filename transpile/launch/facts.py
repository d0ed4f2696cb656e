"""What is true of a launch, and unknown to a file.

Code that is compiled for some facts serves every launch of which they hold, so each fact is also a
guard in the launch plan. The defaults say nothing, and hold of all launches.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from ..language import classes

SMALL_BUFFER = 16 * 1024  # bytes; a copy of such a buffer fits a block's shared memory
SHORT_BUFFER = 1 << 30  # bytes; offsets into such a buffer fit 32 bits, also one step past its end
VECTOR_ALIGNMENT = 16  # bytes; a GPU loads no more with one instruction

# A wave is as many work-items as a GPU holds at once.
FILLING_WAVES = 2  # the GPU stays busy with a quarter of the threads
RESIDENT_WAVES = 4  # a block that runs many groups in turn earns back merging its bins
MANY_WAVES = 8  # the GPU stays busy with a quarter of the blocks too


class Condition(IntEnum):
    """What a guard asks of a launch, with the meaning of its numbers."""

    GROUP_SIZE = 0  # x, y, z
    ONE_GRID = 1
    SMALL_IDS = 2
    WAVES = 3  # the least number
    DISJOINT = 4
    SHORT_BUFFERS = 5
    SMALL_BUFFER = 6  # position, the most bytes
    FORMAT = 7  # position, order, type
    SAMPLER = 8  # position, bits
    CONSTANT = 9  # position, bits
    ALIGNED = 10


class Guard(NamedTuple):
    """One fact, as the plan stores it."""

    condition: Condition
    a: int = 0
    b: int = 0
    c: int = 0

    def implies(self, other: Guard) -> bool:
        if self.condition == other.condition == Condition.WAVES:
            return self.a >= other.a
        if self.condition == other.condition == Condition.SMALL_BUFFER:
            return self.a == other.a and self.b <= other.b
        return self == other


@classes.frozen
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
    waves: int = 0  # the launch has at least so many: 0, or one of the three counts above

    # The values, which often change from one launch to the next
    constants: tuple[tuple[int, int], ...] = ()  # position and bits of values of at most 8 bytes
    aligned: bool = False  # every buffer starts at a multiple of VECTOR_ALIGNMENT

    def without_values(self) -> Facts:
        return replace(self, constants=(), aligned=False)

    def has_values_of(self, other: Facts) -> bool:
        return self.aligned >= other.aligned and all(
            known in self.constants for known in other.constants
        )

    def with_common_values(self, other: Facts) -> Facts:
        """These, less the values that `other` does not share."""
        return replace(
            self,
            constants=tuple(known for known in self.constants if known in other.constants),
            aligned=self.aligned and other.aligned,
        )

    @property
    def guards(self) -> list[Guard]:
        """The same facts as a list, in the order of `Condition`."""
        of_launch = {
            Guard(Condition.GROUP_SIZE, *self.local_size or ()): self.local_size,
            Guard(Condition.ONE_GRID): not self.ranged,
            Guard(Condition.SMALL_IDS): self.small_ids,
            Guard(Condition.WAVES, self.waves): self.waves,
            Guard(Condition.DISJOINT): self.disjoint,
            Guard(Condition.SHORT_BUFFERS): self.short_buffers,
        }
        return [
            *(guard for guard, known in of_launch.items() if known),
            *(
                Guard(Condition.SMALL_BUFFER, k, self.small_bytes)
                for k in sorted(self.small_buffers)
            ),
            *(Guard(Condition.FORMAT, *known) for known in self.formats),
            *(Guard(Condition.SAMPLER, *known) for known in self.samplers),
            *(Guard(Condition.CONSTANT, *known) for known in self.constants),
            *([Guard(Condition.ALIGNED)] if self.aligned else []),
        ]

    @staticmethod
    def of(guards: list[Guard]) -> Facts:
        found: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for guard in guards:
            found[guard.condition].append(guard[1:])
        return Facts(
            local_size=next(iter(found[Condition.GROUP_SIZE]), None),
            ranged=not found[Condition.ONE_GRID],
            small_ids=bool(found[Condition.SMALL_IDS]),
            disjoint=bool(found[Condition.DISJOINT]),
            short_buffers=bool(found[Condition.SHORT_BUFFERS]),
            small_buffers=frozenset(position for position, _, _ in found[Condition.SMALL_BUFFER]),
            small_bytes=max(
                (most for _, most, _ in found[Condition.SMALL_BUFFER]), default=SMALL_BUFFER
            ),
            formats=tuple(found[Condition.FORMAT]),
            samplers=tuple((position, bits) for position, bits, _ in found[Condition.SAMPLER]),
            constants=tuple((position, value) for position, value, _ in found[Condition.CONSTANT]),
            waves=max((least for least, _, _ in found[Condition.WAVES]), default=0),
            aligned=bool(found[Condition.ALIGNED]),
        )

    def implies(self, other: Facts) -> bool:
        """Whether code that was compiled for `other` may run a launch of which these are true."""
        known = self.guards
        return all(any(fact.implies(guard) for fact in known) for guard in other.guards)
