"""Takes a node as it was written, and gives it with `mad` if it is a sum that rounds once.

    a * b + c    ->    mad(a, b, c)
    s -= a * b   ->    s = mad(-a, b, s)

Inlining and splitting vectors bring other products and sums together, and differently in each
variant. So this is decided before them, and nothing fuses later. The operands stay the same nodes.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...analysis.effects import has_effects
from ...language import tree
from ...language.folding import fold
from ...language.types import DOUBLE, FLOAT, Numeric
from ...language.walk import map_children, without_parens
from ...lower.rewrites import converted
from . import nodes
from .ordering import Order


def contracted(node: tree.Expr, order: Order) -> tree.Expr:
    """Leaves a sum alone where `mad` would change the order of effects, or repeat one."""
    if not isinstance(node, tree.Binary | tree.Assign) or node.op not in ("+", "-"):
        return node
    if node.mode.contract == "off" or node.mode.rounding != "rte":
        return node
    if isinstance(node, tree.Assign):
        product, target = _product(node.value), node.target
        if not (product and node.operation) or has_effects(target):
            return node
        total = _mad(node, product, converted(target, node.operation, node.mode), node.op, "+")
        return replace(node, op="", operation=None, value=converted(total, node.type, node.mode))
    if (product := _product(node.left)) and fold(node) is None:
        return _mad(node, product, node.right, "+", node.op)
    if (product := _product(node.right)) and fold(node) is None and not order.changes(node):
        return _mad(node, product, node.left, node.op, "+")
    return node


def all_contracted(node: Any, order: Order) -> Any:
    if isinstance(node, tree.Expr):
        node = contracted(node, order)
    return map_children(node, lambda child: all_contracted(child, order))


def _product(expr: tree.Expr) -> tree.Binary | None:
    expr = without_parens(expr)
    if not (isinstance(expr, tree.Binary) and expr.op == "*" and isinstance(expr.type, Numeric)):
        return None
    return expr if expr.type.element in (FLOAT, DOUBLE) else None


def _mad(
    node: tree.Expr, product: tree.Binary, addend: tree.Expr, product_sign: str, addend_sign: str
) -> tree.Expr:
    type_ = product.type.unqualified()

    def signed(sign: str, operand: tree.Expr) -> tree.Expr:
        operand = converted(operand, type_)
        return tree.Unary("-", operand, type=type_) if sign == "-" else operand

    operands = signed(product_sign, product.left), signed("+", product.right)
    return replace(nodes.builtin("mad", *operands, signed(addend_sign, addend)), span=node.span)
