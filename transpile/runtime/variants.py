"""What a launch can promise the code generator, and the limit on how often that costs a compile."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from math import prod
from typing import Any

from ..launch.facts import (
    FILLING_WAVES,
    MANY_WAVES,
    RESIDENT_WAVES,
    SHORT_BUFFER,
    SMALL_BUFFER,
    Facts,
)
from ..launch.schedule import Specialization
from ..launch.signature import Signature
from ..launch.sizes import Extent, Grouping
from .device import Argument, Buffer
from .image import Image, Sampler
from .staging import disjoint

MOST_GROUP_SIZES = 4  # that one kernel is specialised on
MOST_VARIANTS = 8  # of one kernel, before those that exist and the general one serve all else
MOST_CONSTANTS = 2  # sets of loop bounds; a kernel that is given more gets none from then on
MOST_BUNDLE_REGISTERS = 96  # with more, a GPU holds too few threads that run several work-items
SHORT_LOOP = 64  # the largest bound that is worth a compile
SMALL_LAUNCH = 1 << 16  # work-items; below this, a group size of our choice is not worth a compile


def promises(
    signature: Signature,
    extent: Extent,
    values: Sequence[Any],
    arguments: Sequence[Argument],
    grouping: Grouping,
    *,
    chosen: bool,
) -> Specialization:
    """All that is true of a launch. `chosen` says that the caller left the group size to us."""
    items, groups, uniform = prod(extent.size), extent.groups, extent.uniform
    beyond_grid = any(n > most for n, most in zip(groups, grouping.most_groups, strict=True))
    ranged = any(extent.offset) or not uniform or beyond_grid
    buffers = {k: argument for k, argument in enumerate(arguments) if isinstance(argument, Buffer)}
    small_buffers = frozenset(
        position
        for position, buffer in buffers.items()
        if buffer.parameter.atomic and 0 < buffer.memory.nbytes <= SMALL_BUFFER
    )
    waves = items / grouping.resident_items if grouping.resident_items and not ranged else 0
    regrouped = not signature.cooperative and not grouping.resident_items  # the CPU does that
    sized = uniform and not regrouped and not (chosen and items < SMALL_LAUNCH)
    facts = Facts(
        local_size=extent.local if sized else None,
        ranged=ranged,
        small_ids=items < 2**31 and max(map(int.__add__, extent.size, extent.offset)) < 2**31,
        disjoint=disjoint(list(buffers.values())),
        short_buffers=all(buffer.memory.nbytes <= SHORT_BUFFER for buffer in buffers.values()),
        small_buffers=small_buffers,
        formats=tuple((k, *v.format) for k, v in enumerate(values) if isinstance(v, Image)),
        samplers=tuple((k, v.bits) for k, v in enumerate(values) if isinstance(v, Sampler)),
        constants=_short_loops(signature, arguments) if waves >= FILLING_WAVES else (),
        waves=max(n for n in (0, FILLING_WAVES, RESIDENT_WAVES, MANY_WAVES) if n <= waves),
    )
    return Specialization(signature.name, facts)


def wastes_warps(signature: Signature, extent: Extent, grouping: Grouping) -> bool:
    """Whether a GPU is better off with groups of our choice, and the kernel cannot tell."""
    size = prod(extent.local)
    return bool(
        grouping.resident_items
        and (size % grouping.lanes or size < 4 * grouping.lanes)
        and prod(extent.size) >= SMALL_LAUNCH
        and not (signature.cooperative or signature.required_size)
        and not any(parameter.atomic for parameter in signature.parameters)  # it may hold a lock
    )


def _short_loops(signature: Signature, given: Sequence[Argument]) -> tuple[tuple[int, int], ...]:
    """Told how often a short loop runs, the compiler unrolls it and keeps its data in registers."""
    bounds = [
        (position, int.from_bytes(argument, "little"))
        for position, argument in enumerate(given)
        if signature.parameters[position].bounds_loop and isinstance(argument, bytes)
    ]
    return tuple((position, value) for position, value in bounds if value <= SHORT_LOOP)


def within_bounds(wanted: Specialization, built: Collection[Specialization]) -> Specialization:
    """The variant to use, given those of the kernel that exist."""
    if wanted in built:
        return wanted
    sizes = {variant.facts.local_size for variant in built} - {None}
    if wanted.facts.local_size not in sizes and len(sizes) >= MOST_GROUP_SIZES:
        wanted = replace(wanted, facts=replace(wanted.facts, local_size=None))
    if wanted in built or len(built) < MOST_VARIANTS:
        return wanted
    general = Specialization(wanted.kernel)
    usable = [general]
    for variant in built:
        if all(
            getattr(variant.facts, name) == getattr(wanted.facts, name)
            for name in _promised(variant)
        ):
            usable.append(variant)
    return max(usable, key=lambda variant: len(_promised(variant)))


def _promised(variant: Specialization) -> list[str]:
    return [f.name for f in fields(Facts) if getattr(variant.facts, f.name) != f.default]
