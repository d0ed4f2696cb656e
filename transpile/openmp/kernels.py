"""Chooses how a kernel's work-items are run, and builds the function that runs one group.

| The kernel | How it runs |
| --- | --- |
| is optimised, and its control flow is structured | regions.py, and in process in lanes |
| otherwise, has barriers or `__local` variables | resumable.py |
| otherwise | as a function that is called for each work-item |
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from ..analysis.access import Accesses
from ..analysis.calls import Calls
from ..language import tree
from ..language.limits import MAX_INLINED_NODES
from ..language.options import Options
from ..language.types import VOID
from ..language.walk import children, walk
from ..launch.schedule import Specialization
from ..launch.signature import Signature
from .lower import nodes
from .lower.atomics import Bins, Tuner
from .lower.flatten import MEETING, Flat, Flattener
from .lower.geometry import Geometry
from .lower.nodes import Body
from .lower.regions import DivergentError, Regions
from .lower.resumable import resumable
from .lower.scalars import Splitter
from .lower.storage import Storage
from .lower.widening import Widener
from .vectorize.rows import Plan

_LARGEST = 30_000  # nodes, with calls inlined: beyond this, compiling costs more than it gains
_DEEPEST = 150  # levels of the tree: some passes take time with the square of this
_MOST_IN_LANES = 2_500  # statements


class TooLargeError(Exception):
    """The functions that hold barriers are too many to inline."""


@dataclass(frozen=True, slots=True)
class Tile:
    """The groups that suit a kernel which cannot tell how its work-items are grouped."""

    width: int  # the most, if there is more than one row
    lanes: int  # the width is a multiple of this
    least: int  # work-items that are worth a thread


@dataclass(slots=True)
class Group:
    """The function that runs one work-group."""

    parameters: list[tree.Variable]  # stand for the kernel's
    geometry: Geometry
    storage: Storage
    body: Body
    tile: Tile | None = None
    in_lanes: bool = False
    bins: Sequence[Bins] = ()

    def callees(self, calls: Calls) -> list[tree.Function]:
        """The functions that it still calls, each after those that it calls."""
        return list(calls.within(nodes.Sequence(self.body)).functions)


class Builder:
    def __init__(
        self,
        accesses: Accesses,
        signature: Signature,
        calls: Calls,
        options: Options,
        variant: Specialization | None,
    ) -> None:
        self._accesses, self._signature, self._calls = accesses, signature, calls
        self._options, self._in_process, self._variant = (
            options,
            bool(variant),
            variant or Specialization(),
        )
        self._kernel, self._functions = accesses.kernel, accesses.reach.functions

    def group(self) -> Group:
        """Raises `TooLargeError`."""
        together = {function for function in self._functions if self._needs_group(function)}
        if _inlined_size(self._kernel, together) > MAX_INLINED_NODES:
            raise TooLargeError
        if self._options.optimize:
            with suppress(DivergentError):
                if group := self._optimised(together):
                    return group
        group = self._empty(regrouped=False)
        if together:
            flat = self._flat(group, together, tuned=False)
            group.body = resumable(flat, group.geometry, group.storage, _fixed(group))
        else:
            call = tree.Call(self._kernel, [nodes.read(p) for p in group.parameters], type=VOID)
            group.body = group.geometry.items([nodes.Do(group.geometry.located(call))])
        return group

    def _optimised(self, together: set[tree.Function]) -> Group | None:
        vectorise = self._in_process and not self._signature.prints
        tuned = self._options.tune_atomics and bool(self._accesses.tunable())
        if not (vectorise or tuned or together):
            return None
        shallow = {f for f in self._functions if f.body and _depth(f.body) <= _DEEPEST}
        if not shallow >= {self._kernel, *together}:
            return None
        everything = together | set(filter(_is_inlinable, shallow))
        if (vectorise or tuned) and _inlined_size(self._kernel, everything) <= _LARGEST:
            return self._in_regions(everything, vectorise=vectorise)
        if together and _inlined_size(self._kernel, together) <= 4 * _LARGEST:
            return self._in_regions(together, vectorise=False)
        return None

    def _needs_group(self, function: tree.Function) -> bool:
        reach = self._calls.of(function)
        return bool(reach.traits & MEETING or reach.local_variables)

    def _empty(self, *, regrouped: bool) -> Group:
        required = self._kernel.required_size if self._options.uniform_work_group_size else None
        size = (
            (None, None, 1)
            if regrouped
            else self._variant.facts.local_size or required or (None,) * 3
        )
        parameters = [nodes.variable(p.name or "unnamed", p.type) for p in self._kernel.parameters]
        return Group(parameters, Geometry(size, self._variant, regrouped=regrouped), Storage(), [])

    def _flat(self, group: Group, inlined: Collection[tree.Function], *, tuned: bool) -> Flat:
        inlined = {*inlined, self._kernel}
        tuner = Tuner(self._accesses, inlined, group.geometry, group.parameters) if tuned else None
        group.bins = tuner.bins if tuner else ()
        flattener = Flattener(self._calls, group.geometry, group.storage, inlined, tuner)
        return flattener.kernel(self._kernel, [nodes.read(p) for p in group.parameters])

    def _in_regions(self, inlined: Collection[tree.Function], *, vectorise: bool) -> Group:
        regrouped = vectorise and not (self._signature.cooperative or self._accesses.waits)
        group = self._empty(regrouped=regrouped)
        flat = self._flat(group, inlined, tuned=self._options.tune_atomics)
        if not flat.structured:
            raise DivergentError
        split = Splitter(flat.body, _fixed(group))
        wide = Widener(split.body, split.registers)
        every = list(nodes.statements(wide.body))
        vectorise = vectorise and len(every) <= _MOST_IN_LANES
        plan = Plan(
            group.geometry, group.storage, vectorise, self._accesses.waits, self._separate(group)
        )
        group.body = Regions(plan, wide.body, flat.finish, wide.registers, split.memory).code()
        group.in_lanes = plan.width > 1
        if regrouped:
            loops = any(isinstance(s, nodes.Repeat) for s in every) or bool(
                group.callees(self._calls)
            )
            width = 64 if plan.scattered else 256 if loops else 4096
            group.tile = Tile(width, plan.width, 1 if loops else 4096 if len(every) < 40 else 512)
        return group

    def _separate(self, group: Group) -> dict[tree.Variable, Hashable]:
        return {
            own: own
            if self._variant.facts.disjoint or parameter.address_space == "local"
            else "buffers"
            for own, parameter in zip(group.parameters, self._signature.parameters, strict=True)
        }


def _fixed(group: Group) -> set[tree.Variable]:
    """The variables of a flat kernel that it never assigns."""
    return {*group.parameters, *group.geometry.facts, *group.geometry.ids, *group.storage}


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


def _inlined_size(kernel: tree.Function, inlined: Collection[tree.Function]) -> int:
    @cache
    def size(function: tree.Function) -> int:
        assert function.body
        inside = list(walk(function.body))
        calls = (node.function for node in inside if isinstance(node, tree.Call))
        return len(inside) + sum(size(callee) for callee in calls if callee in inlined)

    return size(kernel)
