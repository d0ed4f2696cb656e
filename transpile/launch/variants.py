"""From a launch to the facts that its code is compiled for, with a limit on how many get compiled.

`templates/executor/variants.h` has the same rules in C.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .arguments import Argument, Buffer, disjoint
from .facts import (
    FILLING_WAVES,
    MANY_WAVES,
    RESIDENT_WAVES,
    SHORT_BUFFER,
    SMALL_BUFFER,
    VECTOR_ALIGNMENT,
    Facts,
)
from .grids import fits_one_grid
from .signature import Kind, Signature
from .sizes import LARGE_LAUNCH, Extent, Grouping, Triple
from .tuning import EAGER_ITEMS

MOST_GROUP_SIZES = 4  # that one kernel is specialised on
MOST_VALUES = 2  # sets of values that one kernel is specialised on
MOST_VARIANTS = 8  # of one kernel, before those that exist and the general one serve all else
LONGEST_CONSTANT = 8  # bytes; a guard holds no more
LEAST_SMALL_BYTES = 1024  # smaller buffers are not told apart: dozens of them fit shared memory


def size_facts(
    kernel: Signature, extent: Extent, device: Grouping
) -> tuple[Triple | None, bool, bool, int, bool]:
    """All that a launch's sizes decide of its variant.

    That is `local_size`, `ranged`, `small_ids`, the waves up to `MANY_WAVES`, and whether it is
    worth a variant: on a GPU general code is nearly as fast, and a small launch repays no long
    compile.
    """
    (x, y, z), (a, b, c), (i, j, k) = extent.size, extent.local, extent.offset
    items, resident, uniform = x * y * z, device.resident_items, not (x % a or y % b or z % c)
    ranged = i + j + k > 0 or not (fits_one_grid(extent) if resident else uniform)
    waves = items // resident if resident and not ranged else 0
    # The CPU regroups a kernel that cannot tell, so it has no use for the size of its groups.
    sized = uniform and (resident or kernel.cooperative)
    if sized and extent.chosen and items < LARGE_LAUNCH:  # only a loop makes such a launch long
        sized = resident and items >= EAGER_ITEMS and any(p.bounds_loop for p in kernel.parameters)
    return (
        extent.local if sized else None,
        ranged,
        items | (x + i) | (y + j) | (z + k) < 2**31,
        waves if waves < MANY_WAVES else MANY_WAVES,
        not (kernel.costly and resident and items < LARGE_LAUNCH),
    )


def thresholds(device: Grouping) -> list[int]:
    """The numbers of work-items at which the facts or the group of a given size may change."""
    waves = (n * device.resident_items for n in range(1, MANY_WAVES + 1))
    return sorted({EAGER_ITEMS, LARGE_LAUNCH, 2**31, 2**63, *waves} - {0})


def facts_of(
    kernel: Signature, extent: Extent, arguments: Sequence[Argument], device: Grouping
) -> Facts:
    """All that is true of a launch and worth a compile, but for its values."""
    local_size, ranged, small_ids, waves, _ = size_facts(kernel, extent, device)
    buffers = {k: given for k, given in enumerate(arguments) if isinstance(given, Buffer)}
    small = {
        position: buffer.nbytes
        for position, buffer in buffers.items()
        if buffer.parameter.atomic and 0 < buffer.nbytes <= SMALL_BUFFER
    }
    largest_small = max(LEAST_SMALL_BYTES, max(small.values(), default=SMALL_BUFFER))
    steps = (0, FILLING_WAVES, RESIDENT_WAVES if small else 0, MANY_WAVES)
    return Facts(
        local_size=local_size,
        ranged=ranged,
        small_ids=small_ids,
        disjoint=disjoint(arguments),
        short_buffers=all(buffer.nbytes <= SHORT_BUFFER for buffer in buffers.values()),
        small_buffers=frozenset(small),
        small_bytes=1 << (largest_small - 1).bit_length(),
        formats=tuple((k, *buffer.format) for k, buffer in buffers.items() if buffer.format),
        samplers=_numbers(kernel, arguments, Kind.SAMPLER),
        waves=max([step for step in steps if step <= waves]),
    )


def with_values(facts: Facts, kernel: Signature, arguments: Sequence[Argument]) -> Facts:
    addresses = (
        given.address for given in arguments if isinstance(given, Buffer) and not given.format
    )
    return replace(
        facts,
        constants=_numbers(kernel, arguments, Kind.VALUE),
        aligned=not any(address % VECTOR_ALIGNMENT for address in addresses),
    )


def _numbers(
    kernel: Signature, arguments: Sequence[Argument], kind: Kind
) -> tuple[tuple[int, int], ...]:
    """The position and the bits of each short argument of one kind."""
    return tuple(
        (position, int.from_bytes(given, "little"))
        for position, given in enumerate(arguments)
        if isinstance(given, bytes)
        and len(given) <= LONGEST_CONSTANT
        and kernel.parameters[position].kind == kind
    )


def is_worth_a_variant(kernel: Signature, extent: Extent, device: Grouping) -> bool:
    return size_facts(kernel, extent, device)[-1]


def within_limits(wanted: Facts, built: Collection[Facts]) -> Facts:
    """The facts of the variant to use, given those of the kernel's variants that exist."""
    sizes = {facts.local_size for facts in built} - {None}
    if wanted.local_size not in sizes and len(sizes) >= MOST_GROUP_SIZES:
        wanted = replace(wanted, local_size=None)
    if (
        wanted not in built
        and sum(facts != facts.without_values() for facts in built) >= MOST_VALUES
    ):
        wanted = wanted.without_values()
    if wanted in built or len(built) < MOST_VARIANTS:
        return wanted
    usable = [Facts(), *(facts for facts in built if wanted.implies(facts))]
    return max(usable, key=lambda facts: len(facts.guards))
