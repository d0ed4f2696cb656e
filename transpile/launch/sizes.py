"""From the sizes that a caller gave to an `Extent`: checked, and with a group size.

A group size is chosen by filling a budget of work-items, rows first. Its sides divide the global
size if that leaves a good group. If not, a kernel that cannot tell how it is grouped gets the ideal
size, with smaller groups at the edges. `templates/executor/sizes.h` has the same rules in C.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from math import prod
from typing import Any, SupportsIndex

from ..language import classes
from ..language.errors import LaunchError
from .signature import Signature

Triple = tuple[int, int, int]
Size = SupportsIndex | Sequence[SupportsIndex]

CHOSEN_GROUP = 256  # the most work-items in a group of our choice; kernels size their tiles for it
BLOCK_DEPTH = 64  # the most threads along z in a CUDA block
LARGE_LAUNCH = 1 << 16  # work-items; below this, how they are grouped costs little
LEAST_WARPS = 4  # of a block; a multiprocessor cannot hold enough smaller ones to stay busy


@classes.frozen
class Grouping:
    """How a device likes its work divided."""

    row: int  # the width of a good group of several rows
    lanes: int  # work-items that run as one
    least_groups: int  # that keep the whole device busy
    largest_group: int
    resident_items: int = 0  # that a GPU holds at once; 0 for the CPU

    @staticmethod
    def of_gpu(multiprocessors: int, threads_each: int) -> Grouping:
        return Grouping(32, 32, multiprocessors, 1024, multiprocessors * threads_each)

    @staticmethod
    def of_cpu(threads: int) -> Grouping:
        return Grouping(CHOSEN_GROUP, 16, 4 * threads, 8192)


@classes.frozen
class Extent:
    dimensions: int
    size: Triple
    local: Triple
    offset: Triple
    chosen: bool = False  # the group size is our choice

    @property
    def groups(self) -> Triple:
        (x, y, z), (a, b, c) = self.size, self.local
        return -(-x // a), -(-y // b), -(-z // c)

    @property
    def uniform(self) -> bool:
        (x, y, z), (a, b, c) = self.size, self.local
        return not (x % a or y % b or z % c)


def extent_of(
    kernel: Signature,
    global_size: Size,
    local_size: Size | None,
    global_offset: Size | None,
    device: Grouping,
) -> Extent:
    given = _integers("global_size", global_size, 0, None)
    dimensions = len(given)
    size = _padded(given, 1)
    offset = (0, 0, 0)
    if global_offset is not None:
        offset = _padded(_integers("global_offset", global_offset, 0, dimensions), 0)
    if prod(size) >= 2**63 or any(a + b >= 2**64 for a, b in zip(size, offset, strict=True)):
        raise LaunchError("global_size and global_offset give more work-items than size_t counts")

    local = required = kernel.required_size
    if local_size is not None:
        local = _padded(_integers("local_size", local_size, 1, dimensions), 1)
        if required and local != required:
            raise LaunchError(f"local_size is {local}, but reqd_work_group_size is {required}")
    elif required and prod(required[dimensions:]) > 1:
        raise LaunchError(f"global_size has too few dimensions for reqd_work_group_size{required}")
    if local:
        extent = Extent(dimensions, size, local, offset)
        _check_groups(kernel, extent, device)
        if not (kernel.regroupable and _wastes_warps(extent, device)):
            return extent
    local = _choose(size, kernel, device) if all(size) else (1, 1, 1)
    return Extent(dimensions, size, local, offset, chosen=True)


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


def _check_groups(kernel: Signature, extent: Extent, device: Grouping) -> None:
    size, local = extent.size[: extent.dimensions], extent.local[: extent.dimensions]
    if kernel.uniform_groups and not extent.uniform:
        raise LaunchError(
            f"local_size {local} does not divide global_size {size}; round the global size "
            "up, or build with -cl-std=CL2.0 for smaller groups at the edges"
        )
    if prod(local) > device.largest_group:
        raise LaunchError(
            f"local_size {local} is too large; a group on this device has at most "
            f"{device.largest_group} work-items"
        )


def _wastes_warps(extent: Extent, device: Grouping) -> bool:
    items = prod(extent.local)
    awkward = items % device.lanes != 0 or items < LEAST_WARPS * device.lanes
    return device.resident_items > 0 and awkward and prod(extent.size) >= LARGE_LAUNCH


def _choose(size: Triple, kernel: Signature, device: Grouping) -> Triple:
    budget, hint = CHOSEN_GROUP, kernel.size_hint
    if hint and 0 < prod(hint) <= budget and Extent(3, size, hint, size).uniform:
        return hint
    while budget > 1 and prod(size) < budget * device.least_groups:
        budget //= 4
    if device.resident_items:
        budget = max(budget, device.lanes)

    width = min(size[0], budget, max(device.row, budget // (size[1] * size[2])))
    height = min(size[1], budget // width)
    ideal = width, height, min(size[2], BLOCK_DEPTH, budget // (width * height))
    x = _divisor(size[0], width, 1 if kernel.cooperative else device.lanes)
    y = _divisor(size[1], budget // x, 1)
    dividing = x, y, _divisor(size[2], min(BLOCK_DEPTH, budget // (x * y)), 1)
    good = x * 4 >= width and prod(dividing) * 4 >= prod(ideal)  # a quarter of the ideal, or more
    return dividing if good or kernel.cooperative else ideal


def _divisor(number: int, most: int, step: int) -> int:
    """`most` if that divides `number`; else the next lower multiple of `step` that does, or 1."""
    if number % most == 0:
        return most
    return next((n for n in range(most - most % step, 0, -step) if number % n == 0), 1)
