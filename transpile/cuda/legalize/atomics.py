"""Turns atomics into CUDA's own functions, or into helpers where it has none.

    atomic_inc(counter)        atomicAdd(counter, 1)

A C11 atomic that needs fences stays a call, for its own template.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.access import pointed_to
from ...language import tree
from ...language.constants import MEMORY_ORDERS, MEMORY_SCOPES
from ...language.folding import fold
from ...language.types import INT, Array, Atomic, Pointer
from .. import nodes
from ..module import Module


def lower_atomics(module: Module) -> None:
    module.rewrite(tree.BuiltinCall, _lowered, is_simple)
    module.rewrite(tree.BuiltinCall, _for_the_system, _may_span_devices)


def is_simple(call: tree.BuiltinCall) -> bool:
    """Whether it is an `atom_*`, or a C11 atomic that asks for no more than one does."""
    overload, atomic = call.overload, call.overload.row.atomic
    if not (atomic and atomic.ordered):
        return bool(atomic and atomic.name != "init")
    named = overload.named(call.arguments)
    if not (atomic.commutative and "order" in named) or overload.gentype.element.floating:
        return False
    return fold(named["order"]) == MEMORY_ORDERS["relaxed"] and not _may_span_devices(call)


def _may_span_devices(call: tree.BuiltinCall) -> bool:
    scope = call.overload.named(call.arguments).get("scope") if call.overload.row.atomic else None
    return bool(scope and fold(scope) in (None, MEMORY_SCOPES["all_svm_devices"]))


def _for_the_system(call: tree.BuiltinCall) -> tree.Expr:
    """The template gives this name CUDA's `_system` atomics."""
    return replace(call, overload=replace(call.overload, name=f"{call.overload.name}_system"))


def plain_function(call: tree.BuiltinCall) -> nodes.Choice:
    """What makes one transaction of a simple atomic."""
    assert call.overload.row.atomic
    op, type_ = call.overload.row.atomic.name, call.overload.gentype.element
    counting = {"inc": "add", "dec": "add" if type_.signed else "sub"}
    return nodes.Choice("atomics.plain", (counting.get(op, op), type_))


def plain_pointer(call: tree.BuiltinCall) -> tree.Expr:
    """CUDA's atomics take no pointer to `volatile`."""
    pointer, type_ = call.arguments[0], call.overload.gentype.element
    target = pointed_to(pointer)
    is_cast = target.volatile or target.const or target.unqualified() not in (type_, Atomic(type_))
    while isinstance(pointer, tree.Cast) and (pointer.implicit or is_cast):
        if not isinstance(pointer.operand.type, Pointer | Array):
            break
        pointer = pointer.operand
    return nodes.cast(pointer, Pointer(type_)) if is_cast else pointer


def _lowered(call: tree.BuiltinCall) -> tree.Expr:
    assert call.overload.row.atomic
    named = call.overload.named(call.arguments)
    down = call.overload.row.atomic.name == "dec" and call.overload.gentype.element.signed
    values = [named[name] for name in ("expected", "v") if name in named]
    values = values or [tree.Literal(-1 if down else 1, type=INT)]
    arguments = [plain_pointer(call), *values]
    return nodes.Intrinsic(plain_function(call), arguments, type=call.type, span=call.span)
