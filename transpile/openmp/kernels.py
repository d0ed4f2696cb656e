"""Chooses how a kernel runs: takes a kernel and a schedule, and gives a `Group` to build.

| The kernel | Its `Form` |
| --- | --- |
| is optimised, and its control flow is structured | REGIONS: a loop between any two barriers |
| otherwise, has work-items that meet or wait, or `__local` variables | COROUTINES |
| otherwise | CALLS: a function that is called for each work-item |
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from ..analysis.info import Info
from ..language import tree
from ..language.classes import frozen
from ..language.constants import SUB_GROUP_SIZE
from ..language.limits import MAX_INLINED_NODES
from ..language.walk import children, walk
from ..launch.facts import Facts
from ..launch.schedule import Schedule
from .lower import nodes
from .lower.atomics import Bins, binnable
from .lower.flatten import MEETING, Cooperation
from .lower.geometry import Geometry
from .lower.lock_step import lock_step_accesses
from .lower.nodes import Body
from .lower.spin_waits import polls_global_memory, spin_waits
from .lower.storage import Storage

_LARGEST = 30_000  # nodes, with calls inlined: beyond this, compiling costs more than it gains
_LARGEST_WITHOUT_LANES = 4 * _LARGEST
_SMALL = 200  # nodes: lanes add about 50 ms to its compile, which slow code would soon lose again
_DEEPEST = 150  # levels of the tree: some passes take time with the square of this
_LANES = (64, 16)  # up to four vectors of 512 bits, or one

_TOO_LARGE = (
    "kernel '{}' is too large for the CPU: with the functions that hold barriers inlined, it has "
    "more than {:,} operations"
)
_RECURSIVE = (
    "recursive function '{}' cannot run on the CPU: in it, work-items meet at a barrier or a group "
    "function, wait for one another, or exchange values through volatile or __local memory"
)


class Form(Enum):
    REGIONS = auto()
    COROUTINES = auto()
    CALLS = auto()


@frozen
class Tile:
    """The groups that suit a kernel which cannot tell how its work-items are grouped."""

    width: int  # the most, if there is more than one row
    lanes: int  # the width is a multiple of this
    least: int  # work-items that are worth a thread


_ANY_TILE = Tile(width=256, lanes=_LANES[0], least=1)  # also suits the code that takes over


@dataclass(slots=True)
class Group:
    """The function that runs one work-group, as the passes build it."""

    kernel: Kernel = field(repr=False)
    form: Form
    inlined: Collection[tree.Function] = field(repr=False)
    lanes: int  # the most that a region may have
    binned: Mapping[tree.Node, Bins] = field(repr=False)
    parameters: list[tree.Variable]  # stand for the kernel's
    geometry: Geometry = field(repr=False)
    storage: Storage = field(default_factory=Storage, repr=False)
    body: Body = field(default_factory=list)
    registers: set[tree.Variable] = field(default_factory=set, repr=False)  # see scalars.py
    memory: set[tree.Variable] = field(default_factory=set, repr=False)
    callees: Sequence[tree.Function] = field(default=(), repr=False)  # that are not inlined
    bins: Sequence[Bins] = ()
    tile: Tile | None = None
    in_lanes: bool = False
    quick: bool = False  # see `Schedule`
    stops: int = 0  # the places at which its coroutines resume

    @property
    def fixed(self) -> set[tree.Variable]:
        """The variables that its body never assigns."""
        return {*self.parameters, *self.geometry.facts, *self.geometry.ids, *self.storage}


class Kernel:
    """What holds of a kernel under any schedule."""

    def __init__(self, info: Info, function: tree.Function) -> None:
        self.function, self.signature = function, info.signature(function)
        self.accesses, self.options = info.accesses(function), info.program.options
        self.recursive = self.accesses.reach.recursive
        spins = spin_waits(self.accesses, info.calls)
        lock_step = lock_step_accesses(info, function, spins)
        if spins or lock_step:  # one that holds a lock may now be stopped
            spins = spin_waits(self.accesses, info.calls, retries=True)
        self.cooperation = Cooperation(spins, lock_step)
        self.waits_for_groups = any(map(polls_global_memory, spins.values()))
        stops = {*spins, *lock_step}
        functions = self.accesses.reach.functions
        yielding = {f for f in functions if stops and f.body and not stops.isdisjoint(walk(f.body))}
        self.together = {
            f
            for f in functions
            if (reach := info.calls.of(f)).traits & MEETING
            or reach.local_variables
            or not yielding.isdisjoint(reach.functions)
        }
        """The functions that must be inlined, since a work-item cannot run them by itself."""

    def fault(self) -> tuple[tree.Function, str] | None:
        """Where and why it cannot run."""
        for function in self.accesses.reach.functions:
            if function in self.together and function in self.recursive:
                return function, _RECURSIVE.format(function.name)
        if self._size(self.together) > MAX_INLINED_NODES:
            return self.function, _TOO_LARGE.format(self.function.name, MAX_INLINED_NODES)
        return None

    @property
    def is_small(self) -> bool:
        return self._size(self._inlinable) <= _SMALL

    def schedules(self, facts: Facts) -> Iterator[Schedule]:
        """The legal ones, best first. None of them is quick."""
        widths = _LANES if self._inlinable and not self.signature.prints else ()
        bins = frozenset(own.position for own in self._binnable(facts).values())
        for chosen in dict.fromkeys([bins, frozenset[int]()]):
            yield from (Schedule(bins=chosen, lanes=lanes) for lanes in (*widths, 1))

    def group(self, facts: Facts, schedule: Schedule) -> Group:
        lanes, quick = schedule.lanes if not self.signature.prints else 1, schedule.quick
        if self._inlinable and (lanes > 1 or self._is_tuned):
            binned = {n: b for n, b in self._binnable(facts).items() if b.position in schedule.bins}
            return self._group(facts, Form.REGIONS, self._inlinable, lanes, binned, quick)
        small = self._size(self.together) <= _LARGEST_WITHOUT_LANES
        if self.together and small and self._shallow >= self.together:
            return self._group(facts, Form.REGIONS, self.together, 1, {}, quick)
        return self.plain_group(facts, quick)

    def plain_group(self, facts: Facts, quick: bool) -> Group:
        """One that serves any control flow."""
        form = Form.COROUTINES if self.together else Form.CALLS
        return self._group(facts, form, self.together, 1, {}, quick)

    def _group(
        self,
        facts: Facts,
        form: Form,
        inlined: Collection[tree.Function],
        lanes: int,
        binned: Mapping[tree.Node, Bins],
        quick: bool,
    ) -> Group:
        kernel = self.function
        grouped = self.signature.cooperative or self.accesses.waits or self.together
        regrouped = (lanes > 1 or quick) and not grouped
        required = kernel.required_size if self.options.uniform_work_group_size else None
        size = (None, None, 1) if regrouped else facts.local_size or required or (None,) * 3
        sub_group_size = kernel.sub_group_size or SUB_GROUP_SIZE
        geometry = Geometry(size, facts, sub_group_size, regrouped=regrouped)
        parameters = [nodes.variable(p.name or "unnamed", p.type) for p in kernel.parameters]
        tile = _ANY_TILE if regrouped else None
        return Group(
            self, form, inlined, lanes, binned, parameters, geometry, tile=tile, quick=quick
        )

    def _size(self, inlined: Collection[tree.Function]) -> int:
        assert self.function.body
        return nodes.inlined_size(self.function.body, inlined)

    @cached_property
    def _is_tuned(self) -> bool:
        return self.options.tune_atomics and bool(self.accesses.tunable())

    def _binnable(self, facts: Facts) -> dict[tree.Node, Bins]:
        if not (self._inlinable and self._is_tuned):
            return {}
        return binnable(self.accesses, self._inlinable, disjoint=facts.disjoint)

    @cached_property
    def _shallow(self) -> set[tree.Function]:
        """The functions that the optimising passes may see."""
        functions = self.accesses.reach.functions if self.options.optimize else ()
        return {f for f in functions if f.body and _depth(f.body) <= _DEEPEST}

    @cached_property
    def _inlinable(self) -> set[tree.Function]:
        """All that is worth inlining, the kernel included; or nothing, if that is too much."""
        needed = {self.function, *self.together}
        if not self._shallow >= needed or not needed.isdisjoint(self.recursive):
            return set()
        everything = needed | set(filter(_is_inlinable, self._shallow - self.recursive))
        return everything if self._size(everything) <= _LARGEST else set()


def _is_inlinable(function: tree.Function) -> bool:
    """One that jumps back, or into a statement, would leave the whole kernel unstructured."""
    assert function.body
    seen: set[tree.Label] = set()
    for node in walk(function.body):
        if isinstance(node, tree.Labelled):
            seen.add(node.label)
        elif isinstance(node, tree.Goto) and node.label in seen:
            return False
    return function.inlining != "noinline"


def _depth(root: tree.Node) -> int:
    level, depth = [root], 0
    while level:
        level, depth = [child for node in level for child in children(node)], depth + 1
    return depth
