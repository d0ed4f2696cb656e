"""The sizes of a launch: checked, and completed with a group size where the caller gave none.

A group size is chosen by filling a budget of work-items, rows first. Its sides divide the global
size if that leaves a good group. If not, a kernel that cannot tell how it is grouped gets the ideal
size, with smaller groups at the edges.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, SupportsIndex

from ..language.errors import LaunchError
from .signature import Signature

Triple = tuple[int, int, int]
Size = SupportsIndex | Sequence[SupportsIndex]


@dataclass(frozen=True, slots=True)
class Grouping:
    """How a device likes its work divided."""

    group: int  # work-items in a good group
    row: int  # the width of a good group of several rows
    lanes: int  # work-items that run as one
    least_groups: int  # that keep the whole device busy
    most_groups: Triple  # in one grid
    resident_items: int = 0  # that a GPU holds at once


@dataclass(frozen=True, slots=True)
class Extent:
    dimensions: int
    size: Triple
    local: Triple
    offset: Triple

    @property
    def groups(self) -> Triple:
        (x, y, z), (a, b, c) = self.size, self.local
        return -(-x // a), -(-y // b), -(-z // c)

    @property
    def uniform(self) -> bool:
        (x, y, z), (a, b, c) = self.size, self.local
        return not (x % a or y % b or z % c)


def extent_of(
    signature: Signature,
    global_size: Size,
    local_size: Size | None,
    global_offset: Size | None,
    grouping: Grouping,
) -> Extent:
    given = _integers("global_size", global_size, 0, None)
    dimensions = len(given)
    size = _padded(given, 1)
    offset = (0, 0, 0)
    if global_offset is not None:
        offset = _padded(_integers("global_offset", global_offset, 0, dimensions), 0)
    if prod(size) >= 2**63 or any(a + b >= 2**64 for a, b in zip(size, offset, strict=True)):
        raise LaunchError("global_size and global_offset give more work-items than size_t counts")

    required = signature.required_size
    if local_size is not None:
        local = _padded(_integers("local_size", local_size, 1, dimensions), 1)
        if required and local != required:
            raise LaunchError(f"local_size is {local}, but reqd_work_group_size is {required}")
    elif required:
        local = required
        if prod(required[dimensions:]) > 1:
            raise LaunchError(f"global_size has too few dimensions for reqd_work_group_size{local}")
    else:
        local = _choose(size, signature, grouping) if all(size) else (1, 1, 1)
    return Extent(dimensions, size, local, offset)


def _integers(name: str, value: Any, least: int, count: int | None) -> tuple[int, ...]:
    try:
        several = isinstance(value, Sequence) or bool(getattr(value, "shape", ()))
        numbers = tuple(map(operator.index, value if several else (value,)))
    except TypeError:
        numbers = ()
    if not 1 <= len(numbers) <= 3 or isinstance(value, bytes):
        raise LaunchError(f"{name} must be an int or 1 to 3 ints, not {value!r:.60}")
    if min(numbers) < least:
        raise LaunchError(f"{name} is {numbers}; it must be at least {least} in each dimension")
    if count and len(numbers) != count:
        raise LaunchError(f"{name} has {len(numbers)} dimension(s), but global_size has {count}")
    return numbers


def _padded(numbers: tuple[int, ...], filler: int) -> Triple:
    x, y, z, *_ = *numbers, filler, filler
    return x, y, z


def _choose(size: Triple, signature: Signature, grouping: Grouping) -> Triple:
    budget = grouping.group
    hint = signature.size_hint
    if hint and 0 < prod(hint) <= budget and hint[2] <= 64 and Extent(3, size, hint, size).uniform:
        return hint
    while budget > 1 and prod(size) < budget * grouping.least_groups:
        budget //= 4
    budget = max(budget, grouping.lanes if grouping.resident_items else 1)

    width = min(size[0], budget, max(grouping.row, budget // (size[1] * size[2])))
    x = _divisor(size[0], width, 1 if signature.cooperative else grouping.lanes)
    y = _divisor(size[1], budget // x, 1)
    dividing = x, y, _divisor(size[2], min(64, budget // (x * y)), 1)
    height = min(size[1], budget // width)
    ideal = width, height, min(size[2], 64, budget // (width * height))
    good = x * 4 >= width and prod(dividing) * 4 >= prod(ideal)
    return dividing if good or signature.cooperative else ideal


def _divisor(number: int, most: int, multiple: int) -> int:
    """The largest divisor up to `most`, and a multiple of `multiple` if it does not reach it."""
    if number % most == 0:
        return most
    return next((n for n in range(most - most % multiple, 0, -multiple) if number % n == 0), 1)
