"""Prints atomics: CUDA's own function where it has one, and otherwise a helper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...analysis.access import COMMUTATIVE, pointed_to
from ...analysis.calls import has_effects
from ...emit import printed
from ...emit.library import Library
from ...emit.printed import Printed
from ...language import tree
from ...language.constants import MEMORY_ORDERS
from ...language.folding import fold
from ...language.types import Array, Atomic, Pointer, Scalar, integer_like
from ..optimize.tuning import Tuning, operation

if TYPE_CHECKING:
    from .printer import CudaPrinter


def print_atomic(call: tree.BuiltinCall, printer: CudaPrinter) -> Printed | None:
    """None for a C11 atomic that needs its own template, with fences."""
    if not (op := simple_operation(call)):
        return None
    expressions, type_ = printer.expressions, call.overload.gentype.element
    named = dict(zip(call.overload.parameter_names, call.arguments, strict=True))
    if "order" in named:
        printer.rely_on(named["order"])
    values = [expressions.assigned(named[name]) for name in ("expected", "v") if name in named]
    tuning = printer.plan.tunings.get(call, Tuning())
    if op == "sub" and tuning:
        unsigned = printer.library.spell(integer_like(type_, signed=False))
        values = [printed.prefix("-", printed.cast(unsigned, expressions.exact(named["v"])))]
    elif op == "dec" and (tuning or type_.signed):
        op, values = "add", [expressions.number(-1 if type_.signed else type_.greatest, type_)]
    elif op in ("inc", "dec"):
        values = [Printed("1")]
    callee = function_for(op, type_, tuning, printer.library)
    return printed.call(callee, [_pointer(call.arguments[0], type_, printer), *values])


def simple_operation(call: tree.BuiltinCall) -> str:
    """The operation of an `atom_*`, or of a C11 atomic that asks for no more than one does."""
    overload = call.overload
    op = overload.entry.removeprefix("fetch_")
    if overload.row.family == "atomics":
        return op
    order, scope = call.arguments[2:3], call.arguments[3:]
    relaxed = list(map(fold, order)) == [MEMORY_ORDERS["relaxed"]]
    integer = not overload.gentype.element.floating
    simple = op in COMMUTATIVE and integer and relaxed and not any(map(has_effects, scope))
    return op if simple else ""


def function_for(op: str, type_: Scalar, tuning: Tuning, library: Library) -> str:
    """What to call with a pointer and the values. A tuned form takes what to add."""
    if not tuning:
        name = library.render("atomics", "plain", {"inc": "add", "dec": "sub"}.get(op, op), type_)
        assert name
        return name
    words = [
        *{"": [], "stale": ["if_needed"]}.get(tuning.load, ["if_needed", tuning.load]),
        *["per_warp"] * tuning.combine,
        *["by_halves"] * tuning.halves,
    ]
    op = operation(op)
    return library.use("atomics.tuned", op, type_, tuning, name="_".join(["cl_atomic", op, *words]))


def describe_atomic(call: tree.BuiltinCall, tuning: Tuning, library: Library) -> str:
    """How an atomic was mapped, in words."""
    if not (op := simple_operation(call)):
        return "a helper: CUDA's atomic, with the fences that its order and scope need"
    base = function_for(op, call.overload.gentype.element, Tuning(), library)
    if base.startswith("cl_"):
        base = "an atomicCAS loop" if base.endswith("by_cas") else "CUDA's unsigned atomic"
    return ", ".join(
        [
            base,
            *["skipped if a load shows that it changes nothing"] * bool(tuning.load),
            *["once per warp"] * tuning.combine,
            *["on each 32-bit half"] * tuning.halves,
        ]
    )


def _pointer(argument: tree.Expr, type_: Scalar, printer: CudaPrinter) -> Printed:
    """CUDA's atomics take no pointer to `volatile`."""
    target = pointed_to(argument)
    is_cast = target.volatile or target.const or target.unqualified() not in (type_, Atomic(type_))
    while isinstance(argument, tree.Cast) and (argument.implicit or is_cast):
        if not isinstance(argument.operand.type, Pointer | Array):
            break
        argument = argument.operand
    pointer = printer.expressions.address_operand(argument)
    if is_cast:
        return printed.cast(printer.library.spell(Pointer(type_)), pointer)
    return pointer
