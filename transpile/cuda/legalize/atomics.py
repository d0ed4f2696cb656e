"""Turns atomics into CUDA's own functions, or into helpers where it has none.

    atomic_inc(counter)        atomicAdd(counter, 1)

A C11 atomic that needs fences stays a call, for its own template.

ptxas makes a 64-bit or floating-point atomic on shared memory a loop of retries. If that is the
first thing in another loop, ptxas 13 joins the two, and a warp whose lanes retry apart then counts
the outer loop's turns too fast. Anything in between prevents that:

    for (...) atom_xor(tally, v);        for (...) atomicXor(cl_converged(tally), v);
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...analysis.access import pointed_to
from ...language import tree
from ...language.constants import MEMORY_ORDERS, MEMORY_SCOPES
from ...language.folding import fold
from ...language.types import INT, Array, Atomic, Pointer, Space
from ...language.walk import walk
from .. import nodes
from ..module import Module


def lower_atomics(module: Module) -> None:
    looping = set(_retried_in_loops(module))

    def change(call: tree.BuiltinCall) -> tree.Expr:
        lowered = _lowered(call) if is_simple(call) else call
        if module.origin(call) not in looping:
            return lowered
        pointer, *others = lowered.arguments
        converged = nodes.Intrinsic(nodes.Helper("atomics.converged"), [pointer], type=pointer.type)
        return replace(lowered, arguments=[converged, *others])

    module.rewrite(tree.BuiltinCall, change, lambda c: is_simple(c) or module.origin(c) in looping)
    module.rewrite(tree.BuiltinCall, _for_the_system, _may_span_devices)


def _retried_in_loops(module: Module) -> Iterator[tree.BuiltinCall]:
    """A caller's loop counts too, and so does any label."""
    for item in module.items:
        if isinstance(item, tree.FunctionDefinition):
            retried = set(filter(_is_retried, module.find(tree.BuiltinCall, item)))
            if retried and not (
                item.function in module.called or any(module.find(tree.Labelled, item))
            ):
                retried &= {node for loop in module.find(tree.Loop, item) for node in walk(loop)}
            yield from map(module.origin, retried)


def _is_retried(call: tree.BuiltinCall) -> bool:
    atomic = call.overload.row.atomic
    if not (atomic and atomic.commutative) or pointed_to(call.arguments[0]).space == Space.GLOBAL:
        return False
    element = call.overload.gentype.element
    return element.floating or element.bits > INT.bits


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


def _lowered(call: tree.BuiltinCall) -> nodes.Intrinsic:
    assert call.overload.row.atomic
    named = call.overload.named(call.arguments)
    down = call.overload.row.atomic.name == "dec" and call.overload.gentype.element.signed
    values = [named[name] for name in ("expected", "v") if name in named]
    values = values or [tree.Literal(-1 if down else 1, type=INT)]
    arguments = [plain_pointer(call), *values]
    return nodes.Intrinsic(plain_function(call), arguments, type=call.type, span=call.span)
