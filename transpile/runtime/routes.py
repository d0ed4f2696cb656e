"""From the sizes of a launch to its code and its grid, at a cost that is nearly always the same.

`fast_path.py` has checked the arguments. Sizes that share their facts share a route: the codes that
may serve them, in the order in which to try them. Each asks for some bits of the arguments' block.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from ..launch.arguments import Argument, Buffer, packed
from ..launch.facts import VECTOR_ALIGNMENT, Facts
from ..launch.sizes import Triple, extent_of
from ..launch.variants import size_facts
from .device import Code, Place, Submit
from .launching import Planner
from .tuner import Tuner

MOST_KEPT = 1024  # of sizes, and of routes; then they are found again


Step = tuple[int, int, Tuner | None, Submit, object]
"""A mask and the bits that the block must have under it, the tuner if that counts the launches of
this code, and what to call with which grid. A plain tuple unpacks fastest."""


class _Route(NamedTuple):
    tuner: Tuner
    choices: tuple[list[Code], int]  # the tuner's, when this was made
    steps: list[tuple[int, int, Tuner | None, Submit, Triple | None, int, Place]]
    """In place of the grid: the global size that is built in, the largest group, and `place`."""


class Routes:
    """A key is the three sizes, and then the bytes of those arguments that shared memory holds."""

    def __init__(self, planner: Planner, *, among_tensors: bool) -> None:
        self.known: dict[Hashable, list[Step]] = {}
        self._routes: dict[Hashable, _Route] = {}
        self._planner, self._among_tensors = planner, among_tensors
        self._kernel, self._grouping = planner.signature, planner.modules.device.grouping

    def find(self, key: tuple[Any, ...], values: Sequence[Any]) -> list[Step]:
        kernel, grouping, known = self._kernel, self._grouping, self.known
        extent = extent_of(kernel, key[0], key[1], key[2], grouping)
        if 0 in extent.size:
            return []
        shared = size_facts(kernel, extent, grouping), key[3:]
        route = self._routes.get(shared) or self._add(shared, key, values)
        (a, b, c), steps = extent.local, []
        for mask, bits, tuner, submit, size, largest_group, place in route.steps:
            if (not size or size == extent.size) and a * b * c <= largest_group:
                steps.append((mask, bits, tuner, submit, place(extent)))
        if len(known) >= MOST_KEPT:
            known.clear()
        try:  # noqa: SIM105 - `suppress` would cost as much as all the rest
            known[key] = steps
        except TypeError:  # a size is a list or an array
            pass
        return steps

    def refresh(self) -> None:
        """Follows the tuners' latest choices."""
        if any(route.choices != _choices(route.tuner) for route in list(self._routes.values())):
            self._routes.clear()
            self.known.clear()

    def _add(self, shared: Hashable, key: tuple[Any, ...], values: Sequence[Any]) -> _Route:
        launch = self._planner.plan((key[0], key[1], key[2]), values)
        assert launch
        tuner, device = launch.tuner, launch.modules.device
        route = _Route(tuner, _choices(tuner), [])
        for code in route.choices[0]:
            guards, launcher = code.entry.guards, code.launcher(launch.arguments)
            submit = (
                device.among_tensors(launcher.submit) if self._among_tensors else launcher.submit
            )
            step = (
                *_bits(guards, launch.arguments),
                None if code in tuner.winners else tuner,
                submit,
            )
            route.steps.append((*step, guards.global_size, code.max_group_size, launcher.place))
        if len(self._routes) >= MOST_KEPT:
            self._routes.clear()
            self.known.clear()
        self._routes[shared] = route
        return route


def _choices(tuner: Tuner) -> tuple[list[Code], int]:
    return tuner.codes, len(tuner.winners)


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
