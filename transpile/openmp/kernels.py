"""Chooses how a kernel's work-items are run, and builds the function that runs one group."""

from __future__ import annotations

from dataclasses import dataclass

from ..analysis.access import Accesses
from ..analysis.calls import Calls
from ..language import tree
from ..language.options import Options
from ..language.types import VOID
from ..language.variant import Variant
from ..language.walk import walk
from . import nodes
from .flatten import MEETING, Flattener
from .geometry import Geometry
from .nodes import Body
from .resumable import resumable
from .storage import Storage


@dataclass(slots=True)
class Group:
    """The function that runs one work-group."""

    parameters: list[tree.Variable]  # stand for the kernel's
    body: Body
    geometry: Geometry
    storage: Storage
    tile: tuple[int, int, int] | None = None  # run groups of this size, whatever the launch says
    defers: bool = False  # it keeps atomic updates back

    def callees(self, calls: Calls) -> list[tree.Function]:
        """The functions that it still calls, each after those that it calls."""
        found: dict[tree.Function, None] = {}
        for statement in self.body:
            for node in walk(statement):
                if isinstance(node, tree.Call):
                    found |= calls.of(node.function).functions
        return list(found)


def build_group(
    accesses: Accesses, calls: Calls, options: Options, variant: Variant | None
) -> Group:
    kernel, promises = accesses.kernel, variant or Variant()
    required = kernel.required_size if options.uniform_work_group_size else None
    geometry = Geometry(promises.local_size or required or (None,) * 3, promises)
    parameters = [nodes.variable(p.name or "unnamed", p.type) for p in kernel.parameters]
    group = Group(parameters, [], geometry, Storage())
    arguments: list[tree.Expr] = [nodes.read(parameter) for parameter in parameters]
    inlined = [f for f in accesses.reach.functions if _needs_group(f, calls)]
    if not inlined:
        call = tree.Call(kernel, arguments, type=VOID)
        group.body = geometry.items([nodes.Do(geometry.located(call))])
        return group
    flat = Flattener(calls, geometry, group.storage, inlined, {}).kernel(kernel, arguments)
    shared = {*parameters, *geometry.facts, *geometry.ids}
    group.body = resumable(flat, geometry, group.storage, shared)
    return group


def _needs_group(function: tree.Function, calls: Calls) -> bool:
    reach = calls.of(function)
    return bool(reach.traits & MEETING or reach.local_variables)
