"""Takes a constant of OpenCL C, and says whether its spelling in C++ is a constant too.

If it is not, as where it would call a helper, the printer spells its value.
"""

from __future__ import annotations

import math

from ...language import tree
from ...language.folding import peek
from ...language.tree import DEFAULT_MODE
from ...language.types import Pointer, Vector, is_integer
from ...language.walk import children, walk, without_casts
from ...lower.expressions import is_floating, is_half, needs_mask
from ..legalize.arithmetic import is_wide


def stays_constant(expr: tree.Expr) -> bool:
    return _is_constant(expr) and not _overflows(expr)


def _is_constant(expr: tree.Expr) -> bool:
    if isinstance(expr.type, Vector) or is_half(expr.type) or is_wide(expr.type):
        return False
    match expr:
        case tree.Name(tree.Variable() as variable):
            value = variable.initializer
            plain = is_integer(variable.type) and (variable.type.const or variable.static)
            return bool(plain and value and _is_constant(value))
        case tree.Binary() | tree.Cast() if is_floating(expr.type) and expr.mode.rounding != "rte":
            return False
        case tree.Binary("+" | "-" | "*") if is_floating(expr.type) and expr.mode != DEFAULT_MODE:
            return False
        case tree.Binary("/" | "%", _, divisor) if peek(divisor, through_variables=True) == 0:
            return False
        case tree.Binary("<<" | ">>", left, count) if needs_mask(count, left.type):
            return False
        case tree.Binary(_, left, right) if _is_not_finite(left) or _is_not_finite(right):
            return False
        case tree.Cast(operand) if is_integer(expr.type) and is_floating(operand.type):
            given, cut = (peek(part, through_variables=True) for part in (operand, expr))
            fits = isinstance(given, float) and isinstance(cut, int) and abs(given - cut) < 1
            return fits and _is_constant(operand)
        case tree.Cast() if isinstance(expr.type, Pointer):
            return isinstance(without_casts(expr), tree.Literal)
        case tree.Conditional(then=None):
            return False
        case tree.Literal() | tree.Name() | tree.Measure():
            return True
        case tree.Paren() | tree.Unary() | tree.Binary() | tree.Cast() | tree.Conditional():
            return all(isinstance(c, tree.Expr) and _is_constant(c) for c in children(expr))
    return False


def _is_not_finite(expr: tree.Expr) -> bool:
    literal = without_casts(expr)
    return isinstance(literal, tree.Literal) and not math.isfinite(literal.value)


def _overflows(expr: tree.Expr) -> bool:
    value = peek(expr, through_variables=True) if is_floating(expr.type) else 0
    computed = any(isinstance(node, tree.Binary) for node in walk(expr)) if value else False
    return computed and isinstance(value, float) and not math.isfinite(value)
