"""Tells nvcc what is known of a kernel's arguments: that they do not overlap, and their values.

k(float *out, const float *in, int n)        k(float *__restrict__ out, const float
                                               *__restrict__ in, int n) { n = 3; ... }
"""

from __future__ import annotations

from ...language import tree
from ...language.builtins import Trait
from ...language.types import INT, Pointer, Space
from .. import nodes
from ..module import Module

_SYNCHRONISING = Trait.BARRIER | Trait.SUB_GROUP | Trait.FENCE | Trait.ATOMIC


def restrict_pointers(module: Module) -> None:
    """`__restrict__` lets nvcc carry a value across a barrier, and miss another work-item's store.
    So it goes only where nothing writes, or where nothing synchronises."""
    if not module.program.options.optimize or (module.is_variant and not module.facts.disjoint):
        return
    synchronised: set[tree.Function] = set()
    for accesses in map(module.info.accesses, module.kernels):
        volatile = any(access.type.volatile for access in accesses.all)
        if volatile or accesses.reach.traits & _SYNCHRONISING or accesses.reach.assembly:
            synchronised.update(accesses.reach.functions)
    for kernel, signature in module.kernels.items():
        if kernel in module.called or not all(a.roots for a in module.info.accesses(kernel).all):
            continue
        for parameter, use in zip(kernel.parameters, signature.parameters, strict=True):
            type_ = parameter.type
            if isinstance(type_, Pointer) and type_.target.space != Space.LOCAL:
                safe = not (use.writes and kernel in synchronised)
                if safe and (module.is_variant or type_.restrict):
                    module.restricted.add(parameter)
    for function in module.called - synchronised:
        pointers = ((p, p.type) for p in function.parameters if isinstance(p.type, Pointer))
        module.restricted.update(parameter for parameter, type_ in pointers if type_.restrict)


def fix_known_arguments(module: Module) -> None:
    """Images' formats, samplers and loop bounds become constants, which nvcc folds."""
    facts = module.facts
    constants = [(k, value) for k, value in facts.constants if k in module.schedule.constants]

    def change(entry: nodes.Entry) -> nodes.Entry:
        names = list(map(nodes.name, nodes.parameters_of(entry)))
        known: list[tuple[tree.Expr, int]] = []
        for position, order, type_ in facts.formats:
            known.append((nodes.Path(names[position], "order", type=INT), order))
            known.append((nodes.Path(names[position], "type", type=INT), type_))
        known += [(names[position], value) for position, value in (*facts.samplers, *constants)]
        stores = (nodes.assign(place, tree.Literal(value, type=INT)) for place, value in known)
        return nodes.reshaped(entry, stores)

    module.rewrite(nodes.Entry, change)
