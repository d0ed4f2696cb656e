"""Takes any node, and gives it with the products and sums that round once written as `mad`.

    a * b + c        mad(a, b, c)
    c - a * b        mad(-a, b, c)
    s += a * b       s = mad(a, b, s)

A compiler that may fuse decides after it has inlined, unrolled and shared values, so two variants
of one kernel can round differently. With its own fusing off, they all follow this one rule, which
is OpenCL's: within an expression, and the left product of two.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from ..language import tree
from ..language.builtins import exact_overload
from ..language.folding import folds
from ..language.walk import map_children, without_parens
from . import rewrites
from .expressions import is_floating

N = TypeVar("N", bound=tree.Node)


def contract(root: N) -> N:
    def visit(node: Any) -> Any:
        if _is_static(node):
            return node
        if isinstance(node, tree.Assign) and _may_fuse(node) and _factors(node.value):
            node = replace(rewrites.as_plain_assignment(node), span=node.span)
        if isinstance(node, tree.Binary) and _may_fuse(node):
            if folds(node):  # it must stay a constant
                return node
            node = _fused(node)
        return map_children(node, visit)

    result: N = visit(root)
    return result


def _is_static(node: tree.Node) -> bool:
    """Whether it declares a variable whose initialiser no call may be put into."""
    symbol = node.symbol if isinstance(node, tree.Declarator) else None
    return isinstance(symbol, tree.Variable) and symbol.static


def _may_fuse(node: tree.Binary | tree.Assign) -> bool:
    return node.op in ("+", "-") and is_floating(node.type) and _allows(node.mode)


def _allows(mode: tree.FloatMode) -> bool:
    return mode.contract != "off" and mode.rounding == "rte"


def _fused(node: tree.Binary) -> tree.Expr:
    subtracts = node.op == "-"
    if factors := _factors(node.left):
        operands = [*factors, _negated(node.right) if subtracts else node.right]
    elif factors := _factors(node.right):
        operands = [_negated(factors[0]) if subtracts else factors[0], factors[1], node.left]
    else:
        return node
    type_ = node.type.unqualified()
    overload = exact_overload("mad", type_, type_, type_)
    return tree.BuiltinCall(overload, operands, node.mode, type=type_, span=node.span)


def _factors(expr: tree.Expr) -> tuple[tree.Expr, tree.Expr] | None:
    match without_parens(expr):
        case tree.Binary("*", left, right, mode) if is_floating(expr.type) and _allows(mode):
            return left, right
        case tree.Unary("-", operand) if factors := _factors(operand):
            return _negated(factors[0]), factors[1]
    return None


def _negated(expr: tree.Expr) -> tree.Expr:
    return tree.Unary("-", expr, type=expr.type.unqualified())
