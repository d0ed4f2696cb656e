"""Leaves ids and sizes in the 32 bits that CUDA has them in, wherever that changes no value.

    int i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;        int i = blockIdx.x * ...;
    if ((size_t)threadIdx.x < n) p[(size_t)blockIdx.x] = 0;       if (threadIdx.x < n) p[blockIdx.x]

The low 32 bits of a sum or a product need only those of its operands. A sum that was narrowed so
keeps the type `size_t` in the tree, although C++ computes it as an `unsigned int`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...language import tree
from ...language.types import Pointer, Type, is_integer
from ...language.walk import without_parens
from ..module import Module
from ..nodes import Intrinsic, Widened

_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_KEEPING_LOW_BITS = frozenset({"+", "-", "*", "&", "|", "^"})


def narrow_indices(module: Module) -> None:
    truncated: set[tree.Expr] = set()
    read_as_is: set[tree.Expr] = set()
    for item in module.items:
        for node in module.find(tree.Node, item) if any(module.find(Widened, item)) else ():
            if isinstance(node, tree.Cast) and _is_word(node.type):
                truncated.update(_low_operands(node.operand))
            elif isinstance(node, tree.Assign) and node.op in ("+", "-") and _is_word(node.type):
                truncated.update(_low_operands(node.value))
            else:
                read_as_is.update(_converted_anyway(node))

    def change(node: Widened) -> tree.Expr:
        narrow = replace(node.operand, span=node.span)
        if module.origin(node) in truncated:
            return narrow
        return tree.Cast(narrow, type=node.type, span=node.span)

    module.rewrite(Widened, change, lambda node: node in truncated or node in read_as_is)


def _is_word(type_: Type) -> bool:
    return is_integer(type_) and type_.size in (2, 4)


def _low_operands(expr: tree.Expr) -> Iterator[tree.Expr]:
    """The parts of a 64-bit expression of which only the low bits reach its own low bits."""
    waiting = [expr]
    while waiting:
        yield (expr := without_parens(waiting.pop()))
        if isinstance(expr, tree.Binary) and expr.op in _KEEPING_LOW_BITS:
            sides = (expr.left, expr.right)
            # A `long` operand would make it signed, and its overflow undefined.
            if not any(isinstance(s, tree.Cast) and s.operand.type.size == 8 for s in sides):
                waiting += sides if expr.type.size == 8 and is_integer(expr.type) else ()


def _converted_anyway(node: tree.Node) -> list[tree.Expr]:
    """The operands of which only the value counts."""
    match node:
        case tree.Assign("", _, value) | tree.Index(_, value):
            return [value]
        case tree.Declarator(_, tree.Expr() as value) | tree.Return(tree.Expr() as value):
            return [value]
        case tree.Call(_, values) | tree.BuiltinCall(_, values) | tree.VectorLiteral(values):
            return values
        case Intrinsic(_, values):
            return values
        case tree.Binary(_, left, right) | tree.Assign(_, left, right):
            compares = node.op in _COMPARISONS and _fits_a_word(left) and _fits_a_word(right)
            return [left, right] if compares or isinstance(node.type, Pointer) else []
    return []


def _fits_a_word(side: tree.Expr) -> bool:
    """A negative `int` is above every id at either width."""
    if not (isinstance(side, tree.Cast) and (side.implicit or isinstance(side, Widened))):
        return False
    return is_integer(side.operand.type) and side.operand.type.size <= 4
