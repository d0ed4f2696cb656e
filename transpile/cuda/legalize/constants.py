"""Keeps a constant as it is written where C++ takes that for a constant too, and else folds it.

constant int a = N + 1;             as it is
constant float2 b = (float2)(2);    ... = {2.0f, 2.0f};  a constructor would be a call
constant half h = 1;                ... = {0x3c00};      and so would a conversion
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from ...language import tree
from ...language.folding import fold, peek
from ...language.tree import DEFAULT_MODE
from ...language.types import HALF, LONG, ULONG, Array, Pointer, Vector, is_integer, is_wide, layers
from ...language.walk import children, unconverted, walk, without_casts, without_parens
from ...lower.constants import Constants, Lanes
from ...lower.expressions import is_floating, is_half, needs_mask
from ..module import Module
from .enumerators import is_widened


def fold_constants(module: Module) -> None:
    constants = _CudaConstants()

    def initialized(node: tree.Declarator) -> tree.Declarator:
        return replace(
            node, initializer=node.initializer and constants.initializer(node.initializer)
        )

    for node in module.find(tree.Declarator):
        for length in _written_lengths(node):
            module.lengths[node.span, length] = constants.integer(length)
    module.rewrite(tree.Declarator, initialized, lambda d: getattr(d.symbol, "static", False))
    module.rewrite(tree.Case, constants.label)
    module.rewrite(
        tree.EnumeratorDefinition,
        lambda e: replace(e, value=e.value and constants.integer(e.value)),
    )


class _CudaConstants(Constants):
    def initializer(self, expr: tree.Expr) -> tree.Expr:
        is_cleared = isinstance(expr, tree.InitList) and lone_zero(expr)
        return expr if is_cleared else super().initializer(expr)

    def constant(self, expr: tree.Expr) -> tree.Expr:
        match without_parens(expr):
            case tree.VectorLiteral(parts, type=Vector(width=width)) if len(parts) == width:
                return Lanes(list(map(self.constant, parts)), type=expr.type, span=expr.span)
        return expr if _is_constant(expr) and not _overflows(expr) else super().constant(expr)

    def integer(self, expr: tree.Expr) -> tree.Expr:
        """For a length or an enumerator, which cannot be of a class."""
        if is_wide(expr.type) and isinstance(value := fold(expr, through_variables=True), int):
            return tree.Literal(value, type=LONG if value < 0 else ULONG)
        return self.constant(expr)


def lone_zero(node: tree.InitList) -> tree.Literal | None:
    """The `0` of `{0}`, which clears an aggregate of any depth in C++ too."""
    item: tree.Expr = node
    while isinstance(item, tree.InitList) and item.positions == [0]:
        if item is not node and item.span:
            return None
        item = item.items[0]
    if item.type.size != HALF.size:
        item = unconverted(item)
    return item if isinstance(item, tree.Literal) and item.text == "0" else None


def _written_lengths(declarator: tree.Declarator) -> Iterator[tree.Expr]:
    """Those of its arrays that stand in this very declarator, and mean the same in C++."""
    symbol, (start, end) = declarator.symbol, declarator.span or (0, 0)
    for layer in layers(symbol.result if isinstance(symbol, tree.Function) else symbol.type):
        length = layer.written if isinstance(layer, Array) else None
        if length and length.span and start <= length.span[0] < end:
            names = (node.symbol for node in walk(length) if isinstance(node, tree.Name))
            if not any(map(is_widened, names)):
                yield length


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
