"""Turns calls of clang's `__builtin_*` functions into plain OpenCL C.

    __builtin_sqrtf(n)        ->  sqrt((float)n)
    __builtin_clz(8)          ->  28
    __builtin_bswap32(x)      ->  builtin_bswap32(x), a function that `helpers.py` adds

`language/clang.py` says what each name stands for.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from ...language import builtins, clang, tree
from ...language.folding import convert, fold, peek
from ...language.source import Span
from ...language.types import (
    BOOL,
    FLOATS,
    INT,
    INTEGERS,
    LONG,
    UCHAR,
    UINT,
    ULONG,
    VECTORS,
    VOID,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Type,
    Vector,
    Void,
    is_integer,
    vector_of,
)
from ...language.walk import without_casts
from ..parse import syntax
from . import (
    calls,
    constants,
    conversions,
    expressions,
    helpers,
    literals,
    operators,
    overloads,
    specifiers,
)
from .context import Context

# For constant expressions. Each takes the width in bits, and then the arguments.
_FOLDED: dict[str, Callable[..., int]] = {
    "clz": lambda bits, x: bits - x.bit_length(),
    "ctz": lambda bits, x: (x & -x).bit_length() - 1 if x else bits,
    "popcount": lambda bits, x: x.bit_count(),
    "parity": lambda bits, x: x.bit_count() % 2,
    "ffs": lambda bits, x: (x & -x).bit_length(),
    "clrsb": lambda bits, x: bits - 1 - max(x, ~x).bit_length(),
    "signed_abs": lambda bits, x: abs(x),
    "bswap": lambda bits, x: int.from_bytes(x.to_bytes(bits // 8, "little"), "big"),
    "bitreverse": lambda bits, x: int(f"{x:0{bits}b}"[::-1], 2),
    "rotate": lambda bits, x, count: (x << bits | x) >> (-count % bits),
    "rotate_right": lambda bits, x, count: (x << bits | x) >> (count % bits),
}


def call(cx: Context, name: str, given: list[tree.Expr], span: Span) -> tree.Expr:
    function, parameters, result = clang.BUILTINS[name]
    if parameters is None:
        parameters = (None,) * max(len(given), 1)
    if len(given) != len(parameters):
        cx.fail(span[0], calls.wrong_count(name, [len(parameters)], len(given)))
    arguments = [
        conversions.assigned(cx, value, type_, f"argument {number} of '{name}'") if type_ else value
        for number, (value, type_) in enumerate(zip(given, parameters, strict=True), 1)
    ]
    if function in ("infinity", "quiet_nan") and result:
        return tree.Literal(_non_finite(cx, arguments), type=result, span=span)
    evaluate = _FOLDED.get(function.removeprefix("wide_"))
    if evaluate and result and all(peek(argument) is not None for argument in arguments):
        value = evaluate(arguments[0].type.size * 8, *map(fold, arguments))
        return literals.integer(int(convert(value, result)), result, span)
    if function.startswith("gnu_"):
        return _atomic(cx, function.removeprefix("gnu_"), arguments, parameters.count(None), span)
    expr = _lowered(cx, function, arguments, span)
    if result and result != expr.type:
        expr.span = None
        return tree.Cast(expr, False, type=result, span=span)
    return expr


def _lowered(cx: Context, function: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    match function, arguments:
        case "promise", _:
            return tree.Cast(tree.Literal(0, type=INT), False, type=VOID, span=span)
        case "hint", [address, *_]:
            return tree.Cast(_grouped(address), False, type=VOID, span=span)
        case "first", [value, *others]:
            for other in others:
                if peek(other) is None:  # it may have effects
                    value = tree.Comma(other, value, type=value.type.unqualified())
            return _grouped(value, span)
        case "constant_p", [value]:
            return tree.Literal(int(fold(value) is not None), type=INT, span=span)
        case "choose_expr", [test, then, otherwise]:
            holds = constants.integer(cx, test, "argument 1 of '__builtin_choose_expr'")
            return _grouped(then if holds else otherwise, span)
        case "nontemporal_load", [address]:
            return _grouped(conversions.value(cx, _pointee(cx, address)), span)
        case "nontemporal_store", [value, address]:
            place = _pointee(cx, address)
            operators.check_modifiable(cx, place, span[0])
            type_ = place.type.unqualified()
            value = conversions.assigned(cx, value, type_, "the store")
            return _grouped(tree.Assign("", place, value, type=type_), span)
        case "isinf_sign" | "fpclassify", [*classes, value]:
            if not (isinstance(value.type, Scalar) and value.type.floating):
                cx.fail(value, f"this must be a floating-point number, not '{value.type}'")
            numbers = [conversions.assigned(cx, each, INT, "a class") for each in classes]
            arguments = [*numbers, value]
        case _, [a, b] if function.startswith("is") and _are_scalars(arguments):
            common = conversions.common_type(cx, a, b, span[0])
            arguments = [conversions.cast(cx, side, common) for side in (a, b)]
        case _, [value, *_] if function.startswith(("elementwise_", "reduce_")):
            return _on_lanes(cx, function, value.type, arguments, span)
        case "shufflevector", _:
            return _shuffle(cx, arguments, span)
        case "memcpy" | "memmove" | "memset" | "memcmp", _:
            return _on_bytes(cx, function, arguments, span)
        case "add_overflow" | "sub_overflow" | "mul_overflow" | "addc" | "subc", [*values, out]:
            _check_carrying(cx, values, out)
    if function == "ctz":  # which is there in every version
        overload = builtins.exact_overload(function, arguments[0].type.unqualified())
        return tree.BuiltinCall(overload, arguments, type=overload.result, span=span)
    if function in builtins.names():
        return calls.builtin(cx, function, arguments, span)
    return _helper_call(cx, function, arguments, span)


def type_call(cx: Context, node: syntax.TypeCall) -> tree.Expr:
    """One of those that take a type."""
    name, span = node.name, node.coord
    types = [x for x in node.operands if isinstance(x, syntax.Declaration)]
    values = [x for x in node.operands if not isinstance(x, syntax.Declaration)]
    if name == "__builtin_types_compatible_p":
        if values or len(types) != 2:
            cx.fail(span[0], f"'{name}' takes two types")
        a, b = (specifiers.type_name(cx, written).unqualified() for written in types)
        return tree.Literal(int(overloads.interchangeable(a, b)), type=INT, span=span)
    if len(types) != 1 or len(values) != 1:
        cx.fail(span[0], f"'{name}' takes a value and a type")
    value, type_ = expressions.check(cx, values[0]), specifiers.type_name(cx, types[0])
    if name == "__builtin_convertvector":
        return _conversion(cx, "convert", value, type_, span)
    return reinterpreted(cx, value, type_, span)


def reinterpreted(cx: Context, value: tree.Expr, type_: Type, span: Span) -> tree.Expr:
    return _conversion(cx, "as", value, type_, span)


def _conversion(cx: Context, prefix: str, value: tree.Expr, type_: Type, span: Span) -> tree.Expr:
    name = f"{prefix}_{type_.name}" if isinstance(type_, Numeric) else ""
    if name not in builtins.names():
        cx.fail(span[0], f"cannot convert '{value.type.unqualified()}' to '{type_}' in this way")
    expr = calls.builtin(cx, name, [conversions.value(cx, value)], span)
    expr.type = type_.unqualified()
    return expr


def _are_scalars(values: list[tree.Expr]) -> bool:
    return all(isinstance(value.type, Scalar) for value in values)


def _grouped(expr: tree.Expr, span: Span | None = None) -> tree.Expr:
    return tree.Paren(expr, type=expr.type, span=span)


def _pointee(cx: Context, address: tree.Expr) -> tree.Expr:
    assert address.span
    return operators.unary(cx, "*", _grouped(address, address.span), address.span)


def _non_finite(cx: Context, payload: list[tree.Expr]) -> float:
    if not payload:
        return math.inf
    text = without_casts(payload[0])
    if not isinstance(text, tree.String) or text.value.strip(b"0x"):
        cx.fail(text, "a NaN with a payload is made by nan()")
    return math.nan


def _helper_call(cx: Context, macro: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    helper = helpers.instantiate(cx, macro, *(_plain(argument.type) for argument in arguments))
    return calls.function_call(cx, helper, arguments, span)


def _plain(type_: Type) -> Type:
    """A number's type, or a pointer to one, as OpenCL C itself calls it."""
    if isinstance(type_, Pointer):
        to = type_.target
        return Pointer(_plain(to).qualified(const=to.const, volatile=to.volatile, space=to.space))
    assert isinstance(type_, Scalar)
    return type_.element


def _check_carrying(cx: Context, values: list[tree.Expr], out: tree.Expr) -> None:
    for value in values:
        if not is_integer(value.type):
            cx.fail(value, f"this must be an integer, not '{value.type.unqualified()}'")
    to = out.type.target if isinstance(out.type, Pointer) else VOID
    if not is_integer(to) or to.unqualified() == BOOL or to.const or to.space is Space.CONSTANT:
        cx.fail(out, f"this must point to an integer that can be changed, and is '{out.type}'")


def _atomic(
    cx: Context, operation: str, arguments: list[tree.Expr], operands: int, span: Span
) -> tree.Expr:
    """The strongest memory order serves for any, so the helper ignores the one that it gets."""
    pointer = arguments[0].type if operands else None
    if pointer:
        to = pointer.target if isinstance(pointer, Pointer) else VOID
        number = to.element if isinstance(to, Scalar) else None
        if number not in (INT, UINT, LONG, ULONG) or to.space in (Space.PRIVATE, Space.CONSTANT):
            cx.fail(arguments[0], "this must point to a __global or __local int or long")
        if to.const and operation != "load":
            cx.fail(arguments[0], "cannot modify this: it is const")
        pointer = _plain(pointer)
    if operation == "compare":
        _check_carrying(cx, [], arguments[1])
        helper = helpers.instantiate(cx, "compare_exchange", pointer, arguments[1].type)
    else:
        helper = helpers.instantiate(cx, "atomic", operation, pointer, len(arguments) > operands)
    return calls.function_call(cx, helper, arguments, span)


def _on_bytes(cx: Context, function: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    for position in range(1 if function == "memset" else 2):
        pointer, written = arguments[position], position == 0 and function != "memcmp"
        if not isinstance(pointer.type, Pointer):
            cx.fail(pointer, f"this must be a pointer, not '{pointer.type.unqualified()}'")
        space = pointer.type.target.space
        if written and space is Space.CONSTANT:
            cx.fail(pointer, "cannot modify this: it is in __constant memory")
        bytes_ = Pointer(UCHAR.qualified(const=not written, space=space))
        arguments[position] = conversions.cast(cx, pointer, bytes_)
    expr = _helper_call(cx, function, arguments, span)
    if isinstance(expr.type, Pointer):
        return tree.Cast(expr, type=Pointer(Void(space=expr.type.target.space)), span=span)
    return expr


def _on_lanes(
    cx: Context, function: str, type_: Type, arguments: list[tree.Expr], span: Span
) -> tree.Expr:
    kind, _, op = function.partition("_")
    if not isinstance(type_, Numeric) or type_.element not in (*INTEGERS, *FLOATS):
        cx.fail(arguments[0], f"this must be a vector or its element, not '{type_.unqualified()}'")
    floating = type_.element.floating
    if op in ("abs", "min", "max"):
        op = f"f{op}" if floating else op
    elif floating:
        cx.fail(arguments[0], f"this must have integer elements, and is '{type_.name}'")
    type_ = vector_of(type_.element, type_.width)
    if kind == "reduce":
        if type_.width == 1:
            cx.fail(arguments[0], f"this must be a vector, not '{type_}'")
        helper = helpers.instantiate(cx, "reduce", type_, op)
        return calls.function_call(cx, helper, arguments, span)
    expr = calls.builtin(cx, op, arguments, span)
    return reinterpreted(cx, expr, type_, span) if op == "abs" else expr


def _shuffle(cx: Context, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    vectors, type_ = arguments[:2], arguments[0].type.unqualified()
    if len(arguments) == 2:
        return calls.builtin(cx, "shuffle", arguments, span)
    lanes = [constants.integer(cx, lane, "the number of a component") for lane in arguments[2:]]
    result = isinstance(type_, Vector) and VECTORS.get(f"{type_.element.name}{len(lanes)}")
    if not (isinstance(type_, Vector) and result):
        cx.fail(span[0], "'__builtin_shufflevector' takes two vectors and 2, 3, 4, 8 or 16 numbers")
    if min(lanes) < -1 or max(lanes) >= 2 * type_.width:
        cx.fail(span[0], f"two '{type_.name}' have the components 0 to {2 * type_.width - 1}")
    defined = [max(lane, 0) for lane in lanes]  # -1 asks for any
    helper = helpers.instantiate(cx, "shufflevector", VECTORS[type_.name], result, defined)
    expr = calls.function_call(cx, helper, vectors, span)
    expr.type = replace(result, gnu=type_.gnu)
    return expr
