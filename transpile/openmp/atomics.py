"""Chooses how each commutative atomic is made.

| Manner | When | What happens |
| --- | --- | --- |
| `local` | the memory is `__local` | a plain update, since one thread runs the group |
| `deferred` | the target is small, and the kernel only ever updates it | a thread gathers its updates in a table, and makes them when it has finished |
| `load_first` | `min`, `max`, `and` or `or` with an unused result | an update that would change nothing is skipped |
| `atomic` | otherwise | one transaction |

In lanes, those with one address are also combined into one: see lanes.py.
"""

from __future__ import annotations

from collections.abc import Collection

from ..analysis.access import COMMUTATIVE, Access, Accesses
from ..language import tree
from ..language.types import SIZE_T, VOID, Pointer, Space
from ..language.variant import Variant
from . import nodes
from .geometry import Geometry

_IDEMPOTENT = frozenset({"min", "max", "and", "or"})


def manners(
    accesses: Accesses, inlined: Collection[tree.Function], variant: Variant
) -> dict[tree.Node, str]:
    tunable = {access.node for access in accesses.tunable() if access.function in inlined}
    small = {accesses.kernel.parameters[position] for position in variant.small_buffers}

    def defers(access: Access) -> bool:
        hot = access.atomic not in _IDEMPOTENT or (access.roots and access.roots <= small)
        return bool(hot) and all(
            rival.node in tunable and rival.type.size == access.type.size
            for rival in accesses.rivals(access, disjoint=variant.disjoint)
        )

    deferred = {access.node for access in accesses.all if access.node in tunable and defers(access)}
    for access in accesses.all:  # updates of one address keep their order only in the same table
        if access.node in tunable and access.node not in deferred:
            deferred -= {rival.node for rival in accesses.rivals(access, disjoint=variant.disjoint)}

    found = {}
    for access in accesses.all:
        call = access.node
        if not isinstance(call, tree.BuiltinCall) or access.atomic not in COMMUTATIVE:
            continue
        if access.ordered or call.overload.gentype.element.floating:
            continue
        if access.type.space == Space.LOCAL:
            found[call] = "local"
        elif call in deferred and access.type.space == Space.GLOBAL:
            found[call] = "deferred"
        else:
            found[call] = (
                "load_first" if call in tunable and access.atomic in _IDEMPOTENT else "atomic"
            )
    return found


def update(call: tree.BuiltinCall, manner: str, geometry: Geometry) -> nodes.Update:
    """Every way of counting up or down becomes an addition."""
    type_, operation = call.overload.gentype, call.overload.entry.removeprefix("fetch_")
    amount = nodes.number(1, type_) if operation in ("inc", "dec") else call.arguments[1]
    if operation in ("sub", "dec"):
        amount = tree.Unary("-", amount, type=type_)
    arguments = [call.arguments[0], amount]
    if manner == "deferred":
        for name, held in (("pending_table", Pointer(VOID)), ("pending_mask", SIZE_T)):
            value = nodes.Helper(f"atomics.{name}", (), [], takes_item=True, type=held)
            arguments.append(geometry.fact(name, 0, value))
    operation = "add" if operation in ("inc", "dec", "sub") else operation
    return nodes.Update(
        call.overload, arguments, operation=operation, manner=manner, type=call.type, span=call.span
    )


def identity(call: nodes.Update) -> int:
    """The amount that changes nothing."""
    type_ = call.overload.gentype.element
    ones = -1 if type_.signed else type_.greatest
    return {"min": type_.greatest, "max": type_.least, "and": ones}.get(call.operation, 0)
