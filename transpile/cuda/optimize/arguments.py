"""Tells nvcc what is known of a kernel's arguments: that they do not overlap, and their values.

k(float *out, const float *in, int n)        k(float *__restrict__ out, const float
                                               *__restrict__ in, int n) { n = 3; ... }
"""

from __future__ import annotations

from ...analysis.access import Accesses
from ...analysis.variables import addressed
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import convert
from ...language.types import INT, VOID, Pointer, Scalar, Space, Type
from ...launch.facts import VECTOR_ALIGNMENT
from ...launch.schedule import Schedule
from ...launch.signature import Kind, Signature
from .. import nodes
from ..module import Module

_SYNCHRONISING = Trait.BARRIER | Trait.SUB_GROUP | Trait.FENCE | Trait.ATOMIC


def synchronises(accesses: Accesses) -> bool:
    volatile = any(access.type.volatile for access in accesses.all)
    return bool(volatile or accesses.reach.traits & _SYNCHRONISING or accesses.reach.assembly)


def restrict_pointers(module: Module) -> None:
    """`__restrict__` lets nvcc carry a value across a barrier, and miss another work-item's store.
    So it goes only where nothing writes, or where nothing synchronises."""
    if not module.program.options.optimize or (module.is_variant and not module.facts.disjoint):
        return
    synchronised: set[tree.Function] = set()
    for accesses in map(module.info.accesses, module.kernels):
        if synchronises(accesses):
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
    if module.restricted:  # C++ does not convert `T *__restrict__ *` to `T **`
        module.restricted -= set(map(addressed, module.find(tree.AddressOf)))


def fix_known_arguments(module: Module) -> None:
    """Images' formats, samplers, integers and alignment become what nvcc can fold."""
    facts, schedule = module.facts, module.schedule

    def change(entry: nodes.Entry) -> nodes.Entry:
        names = list(map(nodes.name, nodes.parameters_of(entry)))
        known: list[tuple[tree.Expr, int]] = []
        for position, order, type_ in facts.formats:
            known.append((nodes.Path(names[position], "order", type=INT), order))
            known.append((nodes.Path(names[position], "type", type=INT), type_))
        known += [(names[position], value) for position, value in facts.samplers]
        opening = [nodes.assign(place, tree.Literal(value, type=INT)) for place, value in known]
        for position, bits in facts.constants:
            if position in schedule.constants:
                opening.append(nodes.assign(names[position], _integer(bits, names[position].type)))
        if facts.aligned and schedule.aligned:
            worth = worth_aligning(module.kernels[entry.function], schedule)
            opening += [_aligned(names[position]) for position in worth]
        return nodes.reshaped(entry, opening)

    module.rewrite(nodes.Entry, change)


def worth_aligning(kernel: Signature, schedule: Schedule) -> list[int]:
    """The buffers whose neighbouring accesses nvcc may merge, once it is told their alignment.

    It then forgets that one is only read, and loads less far ahead. That pays only for narrow
    elements, and not in a loop that is unrolled.
    """
    return [
        position
        for position, own in enumerate(kernel.parameters)
        if own.kind is Kind.BUFFER and own.alignment < VECTOR_ALIGNMENT and not own.atomic
        if own.writes or (own.reads and own.alignment < INT.size and schedule.unroll == 1)
    ]


def _integer(bits: int, type_: Type) -> tree.Expr:
    assert isinstance(type_, Scalar)
    widened = INT if type_.bits < INT.bits else type_.unqualified()
    return tree.Literal(convert(bits, type_), type=widened)


def _aligned(pointer: tree.Name) -> tree.ExprStmt:
    arguments = [nodes.cast(pointer, Pointer(VOID)), tree.Literal(VECTOR_ALIGNMENT, type=INT)]
    assumed = nodes.Intrinsic("__builtin_assume_aligned", arguments, type=Pointer(VOID))
    return nodes.assign(pointer, nodes.cast(assumed, pointer.type))
