"""Hides the zeros and ones that floating-point numbers are compared with, since CUDA 13 errs there.

    fmax(fmin(x, 1), 0)     becomes a saturation, which gives 0 for a NaN and not 1
    x < 0 ? x : 0           becomes a minimum, which gives -0 for -0
    fmax(-0.0f, 0.0f)       is folded to its first operand, where the hardware gives +0

What the compiler knows differs between variants, so their results would too. A value is hidden
where it is made, which is usually outside the loop that compares it:

    float best = 0; ... if (x > best) best = x;        float best = cl_unknown(0.0f); ...

One that may come from arithmetic is hidden where it is compared, to leave that arithmetic alone.
A file is for people to read, so there only the first fault is prevented, in `fmin` and `fmax`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from ...analysis.flow import Holder, ValueFlow
from ...language import tree
from ...language.builtins import LIMITING, Operation
from ...language.folding import folds, peek
from ...language.types import Array, Numeric, Struct, is_integer
from ...lower.expressions import is_floating
from ..module import Module
from .known import constants, hidden, is_single

_PLACES = tree.Name | tree.Deref | tree.Index | tree.Member | tree.Swizzle
_COPIES = tree.Paren | tree.Conditional | tree.Comma | tree.Call | tree.VectorLiteral
_LEAST_NORMAL = 2.0**-126  # anything smaller may be rounded or flushed to zero


def hide_compared_constants(module: Module) -> None:
    if module.is_variant and module.program.options.optimize:
        chosen = _compared_sources(module)
    else:
        chosen = _saturating_bounds(module)
    if chosen:
        chosen -= set(map(module.origin, module.static_nodes()))
        module.rewrite(tree.Expr, hidden, lambda node: module.origin(node) in chosen)


def _saturating_bounds(module: Module) -> set[tree.Expr]:
    """The operands that may be 1 of each `fmin` whose result goes to `fmax`."""

    def operands(expr: tree.Expr, operation: Operation) -> list[tree.Expr]:
        if isinstance(expr, tree.BuiltinCall) and is_single(expr.type):
            row = expr.overload.row  # `min` and `max` may give anything for a NaN
            return expr.arguments if (row.family, row.operation) == ("math", operation) else []
        return []

    calls = [module.origin(call) for call in module.find(tree.BuiltinCall)]
    greatest = [own for call in calls for own in operands(call, Operation.MAX)]
    if not (greatest and any(operands(call, Operation.MIN) for call in calls)):
        return set()
    bounds: list[tree.Expr] = []

    def note_bounds(expr: tree.Expr) -> bool:
        bounds.extend(found := operands(expr, Operation.MIN))
        return bool(found)

    flow = module.flow()
    find_bounds = flow.search(note_bounds)
    for operand in greatest:
        find_bounds(operand)
    return set(filter(flow.search(lambda expr: 1 in _lanes(expr)), bounds))


def _compared_sources(module: Module) -> set[tree.Expr]:
    nodes = [*module.find(tree.Binary), *module.find(tree.BuiltinCall)]
    choices = [node for node in map(module.origin, nodes) if _compared(node) and not folds(node)]
    if not choices:
        return set()
    flow, known, sources = module.flow(), constants(module), set[tree.Expr]()
    is_traceable = cache(partial(_is_traceable, flow))
    pending = [own for node in choices if isinstance(node, tree.Binary) for own in _compared(node)]

    def note_minimum(expr: tree.Expr) -> bool:
        pending.extend(found := _compared(expr) if _is_minimum(expr) else ())
        return bool(found)

    def ends(expr: tree.Expr) -> bool:
        """Whether the search for where a value is made stops here."""
        if isinstance(expr, tree.InitList) or not is_floating(expr.type):
            return isinstance(expr.type, Numeric)
        if lanes := _lanes(expr):
            if any(lane == 1 or abs(lane) < _LEAST_NORMAL for lane in lanes):
                sources.add(expr)
        elif _is_copy(flow, expr, is_traceable):
            return False
        elif _compared(expr):
            note_minimum(expr)
        elif known.may_be(expr):
            sources.add(expr)
        return True

    def is_arithmetic(expr: tree.Expr) -> bool:
        computes = isinstance(expr, tree.Binary) and is_floating(expr.type)
        return computes and not folds(expr) and known.may_be(expr)

    trace, find_minimums = flow.search(ends, _picked), flow.search(note_minimum, _picked)
    is_computed = flow.search(is_arithmetic, _picked)
    for call in (node for node in choices if isinstance(node, tree.BuiltinCall)):
        if all(map(known.may_be, call.arguments[:2])):  # so the call may be folded
            pending += [operand for operand in call.arguments if not folds(operand)]
        for operand in () if _is_minimum(call) else call.arguments:
            find_minimums(operand)
    while pending:
        if is_computed(operand := pending.pop()):
            sources.add(operand)
        else:
            trace(operand)
    return sources


def _compared(node: tree.Expr) -> list[tree.Expr]:
    match node:
        case tree.Binary("<" | "<=" | ">" | ">=", left, right) if is_floating(left.type):
            return [left, right]
        case tree.BuiltinCall(overload, arguments) if overload.row.operation in LIMITING:
            return arguments if is_floating(node.type) else []
    return []


def _operation(expr: tree.Expr) -> Operation | None:
    return expr.overload.row.operation if isinstance(expr, tree.BuiltinCall) else None


def _is_minimum(expr: tree.Expr) -> bool:
    return _operation(expr) is Operation.MIN and is_floating(expr.type)


def _picked(expr: tree.Expr) -> list[tree.Expr]:
    """The operands whose lanes `select` or `shuffle` gives."""
    picks = _operation(expr) in (Operation.SELECT, Operation.SHUFFLE)
    return expr.arguments[:-1] if picks and isinstance(expr, tree.BuiltinCall) else []


def _lanes(expr: tree.Expr) -> tuple[float, ...]:
    """Its value, if it is a constant."""
    value = peek(expr, through_variables=True) if isinstance(expr.type, Numeric) else None
    return () if value is None else value if isinstance(value, tuple) else (value,)


def _is_copy(flow: ValueFlow, expr: tree.Expr, is_traceable: Callable[[Holder], bool]) -> bool:
    """Whether its value was made by other expressions, each of which can be hidden."""
    if isinstance(expr, _PLACES) or _operation(expr) is Operation.LOAD:
        return all(map(is_traceable, flow.copied(expr)))
    match expr:
        case tree.Cast(operand) | tree.Assign("", _, operand):
            return is_floating(operand.type) and operand.type.size <= expr.type.size
    return isinstance(expr, _COPIES) or bool(_picked(expr))


def _is_traceable(flow: ValueFlow, holder: Holder) -> bool:
    if holder is None or (isinstance(holder, tree.Variable) and holder.static):
        return False
    return not any(map(_cannot_be_hidden, flow.given(holder)))


def _cannot_be_hidden(stored: tree.Expr) -> bool:
    """It updates its target in place, leaves zeros unwritten, or may be read as another type."""
    match stored:
        case tree.InitList(_, items, type=Array(_, length)):
            return len(items) != length or any(map(_cannot_be_hidden, items))
        case tree.InitList(_, items, type=Struct(record)):
            return len(items) != len(record.fields or ()) or any(map(_cannot_be_hidden, items))
        case tree.Assign(op):
            return bool(op)
    return isinstance(stored, tree.Step | tree.InitList) or is_integer(stored.type)
