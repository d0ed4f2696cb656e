"""Takes a kernel, and gives guesses at a launch of it, the likeliest first.

A signature says what a kernel takes, and which buffers it reads, but not how much. So the first
guess is a square of 32 by 32 items, or a row of 1,024, with values that suit the usual guards. The
others are ever more timid.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..analysis.info import Info
from ..language import tree, types
from ..language.builtins import Query
from ..language.walk import walk, without_casts
from ..launch.signature import Kind, Signature

_IDS = (Query.GLOBAL_ID, Query.LOCAL_ID, Query.GROUP_ID)
_SIDES = {1: 1024, 2: 32, 3: 8}  # of the range, by its number of dimensions
_GROUP_SIDES = {1: 64, 2: 8, 3: 4}
# Those that kernels with `__local` arrays tend to assume, and one item, which cannot race.
_OTHER_GROUP_SIDES = {1: [256, 16, 1], 2: [16, 1], 3: [8, 1]}
_MARGIN = 8  # wider than most stencils

_SIDE_NAMES = re.compile(r"[whd]|n[xyz]|.*(width|height|depth|rows|cols|columns|stride|pitch|step)")
_COUNT_NAMES = re.compile(r"[nm]|n(um)?_.*|num.*|.*(count|size|len|length|total|elements)")
_START_NAMES = re.compile(r".*(offset|start|begin|first).*")

_CHANGES: tuple[dict[str, Any], ...] = (
    {},
    {"count": 16, "integers": (0, 2)},  # short loops, and indexes that fit any table
    {"count": 4, "side": 16, "other": 4, "integers": (1, 2), "real": 16.0},  # no zero to divide by
    {"start": _SIDES[1], "offset": _MARGIN},  # room for a stencil that reads before its item
    {"count": 1, "side": 1, "other": 0, "integers": (0, 1)},
    {"count": 0, "side": 0, "other": 0, "integers": (0, 1), "real": 0.0},  # every guard fails
)


@dataclass(slots=True)
class Guess:
    kernel: Signature
    size: list[int]
    local: list[int]
    side: int  # an integer that is named like a width
    count: int  # one that is named like a length
    start: int = 0  # one that is named like an offset
    other: int = 1
    real: float = 1.0
    integers: tuple[int, int] = (0, 100)  # the range of those in buffers: small ones are safer
    offset: int = 0  # of the range, in each dimension
    counts: dict[int, int] = field(default_factory=dict)  # of memory that had to grow, by position
    fault: str = ""  # that a trial found
    harmless: bool = False  # that fault is no crash

    def integer(self, name: str) -> int:
        kinds = (_START_NAMES, self.start), (_SIDE_NAMES, self.side), (_COUNT_NAMES, self.count)
        return next((value for names, value in kinds if names.fullmatch(name.lower())), self.other)

    def elements(self, position: int) -> int:
        """Of a buffer, or of local memory."""
        is_local = self.kernel.parameters[position].kind is Kind.LOCAL
        usual = math.prod(self.local) if is_local else max(math.prod(self.size), _SIDES[1])
        return self.counts.get(position, usual)


def guesses(info: Info, kernel: tree.Function) -> Iterator[Guess]:
    signature, dimensions = info.signature(kernel), _dimensions(info, kernel)
    required = signature.required_size or ()
    dimensions = max([dimensions, *(axis + 1 for axis, n in enumerate(required) if n > 1)])
    sides = sum(bool(_SIDE_NAMES.fullmatch(p.name.lower())) for p in signature.parameters)

    def grouped(group_side: int) -> Guess:
        local = list(required[:dimensions]) or [group_side] * dimensions
        size = [types.round_up(_SIDES[dimensions], n) for n in local]
        # A row of work-items that is given a width and a height must stay within their product.
        side = size[0] if dimensions > 1 or sides < 2 else _SIDES[min(sides, 3)]
        return Guess(signature, size, local, side, math.prod(size))

    group_sides = [_GROUP_SIDES[dimensions]]
    if signature.cooperative and not required:
        group_sides += _OTHER_GROUP_SIDES[dimensions]
    for change in _CHANGES:
        yield from (replace(grouped(side), **change) for side in group_sides)


def _dimensions(info: Info, kernel: tree.Function) -> int:
    """How many dimensions the kernel and what it calls ask about."""
    highest = 0
    for function in info.reached(kernel):
        for node in walk(function.body) if function.body else ():
            match node:
                case tree.BuiltinCall(overload, [axis]) if overload.row.query in _IDS:
                    if isinstance(axis := without_casts(axis), tree.Literal):
                        highest = max(highest, min(int(axis.value), 2))
    return highest + 1
