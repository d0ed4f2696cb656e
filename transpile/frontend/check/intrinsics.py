"""The `__builtin_*` functions of GCC and clang, as plain OpenCL C."""

from __future__ import annotations

import math

from ...language import builtins, tree
from ...language.folding import fold
from ...language.source import Span
from ...language.types import DOUBLE, FLOAT, INT, LONG, UINT, ULONG, VOID
from . import constants, conversions
from .context import Context

_NUMBERS = {
    f"__builtin_{name}{suffix}": (value, type_)
    for name, value in (("huge_val", math.inf), ("inf", math.inf), ("nan", math.nan))
    for suffix, type_ in (("", DOUBLE), ("f", FLOAT))
}
_BIT_COUNTS = {
    f"__builtin_{name}{suffix}": (name, type_)
    for name in ("clz", "ctz", "popcount")
    for suffix, type_ in (("", UINT), ("l", ULONG), ("ll", ULONG))
}
NAMES = {
    **{name: int("nan" in name) for name in _NUMBERS},
    **dict.fromkeys(_BIT_COUNTS, 1),
    "__builtin_assume": 1,
    "__builtin_choose_expr": 3,
    "__builtin_constant_p": 1,
    "__builtin_expect": 2,
    "__builtin_unreachable": 0,
}
"""How many arguments each takes."""


def call(cx: Context, name: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    if len(arguments) != NAMES[name]:
        cx.fail(span[0], f"'{name}' takes {NAMES[name]} arguments, not {len(arguments)}")
    if name in _NUMBERS:
        value, type_ = _NUMBERS[name]
        return tree.Literal(value, type=type_, span=span)
    what = f"argument 1 of '{name}'"
    if name in _BIT_COUNTS:
        function, type_ = _BIT_COUNTS[name]
        operand = conversions.assigned(cx, arguments[0], type_, what)
        count = tree.BuiltinCall(builtins.exact_overload(function, type_), [operand], type=type_)
        return tree.Cast(count, False, type=INT, span=span)
    match name:
        case "__builtin_expect":
            chosen = conversions.assigned(cx, arguments[0], LONG, what)
        case "__builtin_choose_expr":
            cx.rely_on(arguments[0])
            chosen = arguments[1 if constants.integer(cx, arguments[0], what) else 2]
        case "__builtin_constant_p":
            cx.rely_on(arguments[0])
            return tree.Literal(int(fold(arguments[0]) is not None), type=INT, span=span)
        case _:  # a promise to the optimiser
            return tree.Cast(tree.Literal(0, type=INT), False, type=VOID, span=span)
    return tree.Paren(chosen, type=chosen.type, span=span)
