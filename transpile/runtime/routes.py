"""From the sizes of a launch to its code and its grid, at a cost that is nearly always the same.

`fast_path.py` has checked the arguments. Sizes that share their facts share a route: the codes that
may serve them, in the order in which to try them. Each asks for some bits of the arguments' block.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from typing import Any, TypeVar

import numpy as np

from ..launch.arguments import Argument, Buffer, packed
from ..launch.facts import VECTOR_ALIGNMENT, Facts
from ..launch.grids import MOST_BLOCKS
from ..launch.sizes import Extent, Triple, choose_group, extent_of
from ..launch.variants import size_facts, thresholds
from .device import Code, Place, Submit
from .launching import Planner
from .tuner import Tuner

MOST_KEPT = 1024  # of sizes, and of routes; then they are found again

_USUAL_IDS = 2**30  # the sum of a size and an offset is then a small id
_USUAL_ROWS = min(MOST_BLOCKS)
_ONES, _ZEROS = {1: (1, 1), 2: (1,), 3: ()}, {1: (0, 0), 2: (0,), 3: ()}  # what makes three

T = TypeVar("T")


Step = tuple[int, int, Tuner | None, Submit, object]
"""A mask and the bits that the block must have under it, the tuner if that counts the launches of
this code, and what to call with which grid. A plain tuple unpacks fastest."""


@dataclass(slots=True)
class _Route:
    tuner: Tuner
    choices: tuple[list[Code], int]  # the tuner's, when this was made
    largest_group: int
    steps: list[tuple[int, int, Tuner | None, Submit, Place]]


class Routes:
    """A key is the three sizes, and then the bytes of those arguments that shared memory holds."""

    def __init__(self, planner: Planner, *, among_tensors: bool) -> None:
        self.known: dict[Hashable, list[Step]] = {}
        self._routes: dict[Hashable, _Route] = {}  # by their facts
        self._usual: dict[Hashable, tuple[_Route, Triple]] = {}  # with the group; see `find`
        self._planner, self._among_tensors = planner, among_tensors
        self._kernel, self._grouping = planner.signature, planner.modules.device.grouping
        self._thresholds = thresholds(self._grouping)

    def find(self, key: tuple[Any, ...], values: Sequence[Any]) -> list[Step]:
        """Usual sizes are plain ints, far from any limit. Those of one kind have the same group
        and lie between the same thresholds, so they have the facts of the first."""
        size, local, offset, known = key[0], key[1], key[2], self.known
        kind = extent = None
        lasting = True
        try:
            size = (size,) if type(size) is int else size
            offset = (offset,) if type(offset) is int else offset
            x, y, z = size + _ONES[len(size)]
            i, j, k = (0, 0, 0) if offset is None else offset + _ZEROS[len(size)]
            bits = x | y | z | i | j | k
            if type(bits) is int and 0 <= bits < _USUAL_IDS and y | z <= _USUAL_ROWS and x * y * z:
                if chosen := local is None and not self._kernel.required_size:
                    a, b, c = group = choose_group((x, y, z), self._kernel, self._grouping)
                    local = None, group, not (x % a or y % b or z % c)
                kind = local, len(size), i | j | k > 0, bisect(self._thresholds, x * y * z), key[3:]
                route, group = self._usual[kind]
                if chosen or not (x % group[0] or y % group[1] or z % group[2]):
                    extent = Extent(len(size), (x, y, z), group, (i, j, k), chosen)
        except KeyError:
            pass
        except (TypeError, ValueError):
            kind = None
        if not extent:
            extent = extent_of(self._kernel, key[0], key[1], key[2], self._grouping)
            if 0 in extent.size:
                return []
            shared = size_facts(self._kernel, extent, self._grouping), key[3:]
            route = self._routes.get(shared) or self._add(shared, key, values)
            if prod(extent.local) > route.largest_group:
                return []
            lasting = _cannot_change(key[:3])
            if lasting and kind and (chosen or (extent.uniform and not extent.chosen)):
                _keep(self._usual, kind, (route, extent.local))
        steps = []
        for mask, wanted, tuner, submit, place in route.steps:
            steps.append((mask, wanted, tuner, submit, place(extent)))
        if lasting:
            _keep(known, key, steps)
        return steps

    def refresh(self) -> None:
        """Follows the tuners' latest choices."""
        if any(route.choices != _choices(route.tuner) for route in list(self._routes.values())):
            self._forget()

    def _forget(self) -> None:
        for kept in (self._routes, self._usual, self.known):
            kept.clear()

    def _add(self, shared: Hashable, key: tuple[Any, ...], values: Sequence[Any]) -> _Route:
        launch = self._planner.plan((key[0], key[1], key[2]), values)
        assert launch
        tuner, device = launch.tuner, launch.modules.device
        codes, winners = choices = _choices(tuner)
        route = _Route(tuner, choices, min(code.max_group_size for code in codes), [])
        for rank, code in enumerate(codes):
            launcher = code.launcher(launch.arguments)
            submit = launcher.submit
            if self._among_tensors:
                submit = device.among_tensors(submit)
            mask, bits = _bits(code.entry.guards, launch.arguments)
            route.steps.append(
                (mask, bits, None if rank < winners else tuner, submit, launcher.place)
            )
        if len(self._routes) >= MOST_KEPT:
            self._forget()
        self._routes[shared] = route
        return route


def _keep(kept: dict[Hashable, T], key: Hashable, value: T) -> None:
    if len(kept) >= MOST_KEPT:
        kept.clear()
    kept[key] = value


def _cannot_change(sizes: object) -> bool:
    """A list can. So can a tensor, which even stays the same key."""
    if isinstance(sizes, tuple):
        return all(map(_cannot_change, sizes))
    return sizes is None or isinstance(sizes, (int, np.integer))


def _choices(tuner: Tuner) -> tuple[list[Code], int]:
    winners = len(tuner.winners)  # first, since another thread may add one
    return tuner.codes, winners


def _bits(guards: Facts, arguments: Sequence[Argument]) -> tuple[int, int]:
    """The guards on values, as a mask on the block and the bits that it must leave."""
    widths = [8 * len(packed(argument)) for argument in arguments]
    starts, mask, bits = list(accumulate(widths, initial=0)), 0, 0
    for position, value in guards.constants:
        mask |= (1 << widths[position]) - 1 << starts[position]
        bits |= value << starts[position]
    for argument, start in zip(arguments, starts, strict=False):
        if guards.aligned and isinstance(argument, Buffer) and not argument.format:
            mask |= VECTOR_ALIGNMENT - 1 << start
    return mask, bits
