"""From the sizes that a caller gave to an `Extent`: checked, and with a group size.

A group size is chosen by filling a budget of work-items, rows first. Its sides divide the global
size if that leaves a good group. If not, a kernel that cannot tell how it is grouped gets the ideal
size, with smaller groups at the edges. `templates/executor/sizes.h` has the same rules in C.

A launch with new sizes runs all of this, so triples are spelled out: loops cost much more.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import index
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
    dimensions, size = _triple("global_size", global_size, 0, 1, None)
    x, y, z = size
    offset = i, j, k = (0, 0, 0)
    if global_offset is not None:
        offset = i, j, k = _triple("global_offset", global_offset, 0, 0, dimensions)[1]
    if (items := x * y * z) >= 2**63 or (x + i) | (y + j) | (z + k) >= 2**64:
        raise LaunchError("global_size and global_offset give more work-items than size_t counts")

    local = required = kernel.required_size
    if local_size is not None:
        local = _triple("local_size", local_size, 1, 1, dimensions)[1]
        if required and local != required:
            raise LaunchError(f"local_size is {local}, but reqd_work_group_size is {required}")
    elif required and prod(required[dimensions:]) > 1:
        raise LaunchError(f"global_size has too few dimensions for reqd_work_group_size{required}")
    if local:
        a, b, c = local
        if kernel.uniform_groups and (x % a or y % b or z % c):
            raise LaunchError(
                f"local_size {local[:dimensions]} does not divide global_size {size[:dimensions]}; "
                "round the global size up, or build with -cl-std=CL2.0 for smaller groups at the "
                "edges"
            )
        if a * b * c > device.largest_group:
            raise LaunchError(
                f"local_size {local[:dimensions]} is too large; a group on this device has at most "
                f"{device.largest_group} work-items"
            )
        if not (kernel.regroupable and items >= LARGE_LAUNCH and _wastes_warps(a * b * c, device)):
            return Extent(dimensions, size, local, offset)
    return Extent(
        dimensions, size, choose_group(size, kernel, device) if items else (1, 1, 1), offset, True
    )


def _triple(
    name: str, value: Any, least: int, filler: int, count: int | None
) -> tuple[int, Triple]:
    """How many numbers there are, and those with a filler up to three."""
    y = z = filler
    try:
        given = value if type(value) is tuple else (value,) if type(value) is int else _items(value)
        if (length := len(given)) == 1:
            x = index(given[0])
        elif length == 2:
            x, y = index(given[0]), index(given[1])
        else:
            x, y, z = map(index, given)
    except (TypeError, ValueError):
        raise LaunchError(f"{name} must be an int or 1 to 3 ints, not {value!r:.60}") from None
    if x < least or y < least or z < least:
        numbers = (x, y, z)[:length]
        raise LaunchError(f"{name} is {numbers}; it must be at least {least} in each dimension")
    if count and length != count:
        raise LaunchError(f"{name} has {length} dimension(s), but global_size has {count}")
    return length, (x, y, z)


def _items(value: Any) -> Any:
    several = bool(value.shape) if hasattr(value, "shape") else isinstance(value, Sequence)
    return value if several and not isinstance(value, bytes) else (value,)


def _wastes_warps(group: int, device: Grouping) -> bool:
    awkward = group % device.lanes != 0 or group < LEAST_WARPS * device.lanes
    return device.resident_items > 0 and awkward


def choose_group(size: Triple, kernel: Signature, device: Grouping) -> Triple:
    budget, hint = CHOSEN_GROUP, kernel.size_hint
    if hint and 0 < prod(hint) <= budget and Extent(3, size, hint, size).uniform:
        return hint
    across, down, deep = size
    while budget > 1 and across * down * deep < budget * device.least_groups:
        budget //= 4
    if device.resident_items and budget < device.lanes:
        budget = device.lanes

    row = budget // (down * deep)
    width = _least(across, budget, row if row > device.row else device.row)
    height = _least(down, budget // width, budget)
    depth = _least(deep, budget // (width * height), BLOCK_DEPTH)
    x = _divisor(across, width, 1 if kernel.cooperative else device.lanes)
    y = _divisor(down, budget // x, 1) if down > 1 else 1
    z = _divisor(deep, min(BLOCK_DEPTH, budget // (x * y)), 1) if deep > 1 else 1
    good = x * 4 >= width and x * y * z * 4 >= width * height * depth  # a quarter of the ideal
    return (x, y, z) if good or kernel.cooperative else (width, height, depth)


def _least(a: int, b: int, c: int) -> int:
    """`min`, in a third of its time."""
    return (a if a < c else c) if a < b else (b if b < c else c)


def _divisor(number: int, most: int, step: int) -> int:
    """`most` if that divides `number`; else the next lower multiple of `step` that does, or 1."""
    if number % most == 0:
        return most
    if number % step == 0:
        for candidate in range(most - most % step, 0, -step):
            if number % candidate == 0:
                return candidate
    return 1
