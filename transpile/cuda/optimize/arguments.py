"""Tells nvcc what is known of a kernel's arguments: that they do not overlap, and their values.

k(float *out, const float *in, int n)        k(float *__restrict__ out, const float
                                               *__restrict__ in, int n) {
                                                 n = 3; __builtin_assume(gridDim.x == 64); ... }
"""

from __future__ import annotations

from collections.abc import Iterator

from ...analysis.access import Accesses
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import convert
from ...language.types import INT, UINT, VOID, Pointer, Scalar, Space, Type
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


def fix_known_arguments(module: Module) -> None:
    """Images' formats, samplers, integers, sizes and alignment become what nvcc can fold."""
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
        if facts.global_size and schedule.sized:
            opening += _known_sizes(module, entry)
        return nodes.reshaped(entry, opening)

    module.rewrite(nodes.Entry, change)


def worth_aligning(kernel: Signature, schedule: Schedule) -> list[int]:
    """The buffers whose neighbouring accesses nvcc may merge, once it is told their alignment.

    It then forgets that one is only read, which an unrolled loop needs to load ahead of its stores.
    """
    return [
        position
        for position, own in enumerate(kernel.parameters)
        if own.kind is Kind.BUFFER and own.alignment < VECTOR_ALIGNMENT and not own.atomic
        if own.writes or (own.reads and schedule.unroll == 1)
    ]


def _integer(bits: int, type_: Type) -> tree.Expr:
    assert isinstance(type_, Scalar)
    widened = INT if type_.bits < INT.bits else type_.unqualified()
    return tree.Literal(convert(bits, type_), type=widened)


def _aligned(pointer: tree.Name) -> tree.ExprStmt:
    arguments = [nodes.cast(pointer, Pointer(VOID)), tree.Literal(VECTOR_ALIGNMENT, type=INT)]
    assumed = nodes.Intrinsic("__builtin_assume_aligned", arguments, type=Pointer(VOID))
    return nodes.assign(pointer, nodes.cast(assumed, pointer.type))


def _known_sizes(module: Module, entry: nodes.Entry) -> Iterator[tree.ExprStmt]:
    size, local = module.facts.global_size, module.facts.local_size
    signature = module.kernels[entry.function]
    assert size and local
    for axis, letter in enumerate("xyz"):
        groups = size[axis] // local[axis]
        blocks = -(-groups // signature.groups_per_block[axis])
        claims: list[tuple[tree.Expr | None, str, str, int]] = [
            (None, f"gridDim.{letter}", "==", blocks),
            (None, f"blockIdx.{letter}", "<", blocks),
        ]
        if signature.takes_range:
            claims.append((nodes.name(entry.range), f"num_groups[{axis}]", "==", groups))
        for base, path, op, value in claims:
            sides = nodes.Path(base, path, type=UINT), tree.Literal(value, type=UINT)
            claim = tree.Binary(op, *sides, type=INT)
            yield tree.ExprStmt(nodes.Intrinsic("__builtin_assume", [claim], type=VOID))
