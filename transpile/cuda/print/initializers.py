"""Initialisers in C++17, which has no designators and refuses to narrow inside braces."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...emit.initializers import Initializers
from ...emit.marks import spanned
from ...emit.printed import ASSIGNMENT
from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Scalar, Struct, Type, Vector

if TYPE_CHECKING:
    from .printer import CudaPrinter


class CudaInitializers(Initializers):
    printer: CudaPrinter

    def item(self, expr: tree.Expr, *, static: bool, nested: bool) -> str:
        expressions = self.printer.expressions
        if not (nested and isinstance(expr.type, Scalar)):
            return super().item(expr, static=static, nested=nested)
        if not _narrows(expr):
            value = expressions.constant(expr) if static else expressions.operand(expr)
        elif static:
            value = expressions.cast(expr.type, expressions.constant(expr))
        else:
            value = expressions.value(expr)
        return value.at(ASSIGNMENT)

    def characters(self, string: tree.String, array: Array) -> str:
        """C drops the closing zero where the array has no room for it."""
        if array.length is None or len(string.value) < array.length:
            return self.expressions.string(string)
        return super().characters(string, array)

    def aggregate(self, node: tree.InitList, *, static: bool) -> str:
        if zero := _lone_zero(node):
            return f"{{{spanned('0', zero.span)}}}"
        texts: list[str] = []
        for position, item in zip(node.positions, node.items, strict=True):
            texts += [_zero(node.type, skipped) for skipped in range(len(texts), position)]
            texts.append(self.initializer(item, static=static, nested=True))
        return self.join(texts)


def _zero(owner: Type, position: int) -> str:
    if isinstance(owner, Struct):
        assert owner.record.fields
        part = owner.record.fields[position].type
    else:
        assert isinstance(owner, Array | Vector)
        part = owner.element
    return "0" if isinstance(part, Scalar) and part.name != "half" else "{}"


def _lone_zero(node: tree.InitList) -> tree.Literal | None:
    """The `0` of `{0}`, which clears an aggregate of any depth in C++ too."""
    item: tree.Expr = node
    while isinstance(item, tree.InitList) and item.positions == [0]:
        if item is not node and item.span:
            return None
        item = item.items[0]
    if isinstance(item, tree.Cast) and item.implicit and item.type.size != 2:
        item = item.operand
    return item if isinstance(item, tree.Literal) and item.text == "0" else None


def _narrows(expr: tree.Expr) -> bool:
    if not (isinstance(expr, tree.Cast) and expr.implicit):
        return False
    source, result = expr.operand.type, expr.type
    if not (isinstance(source, Scalar) and isinstance(result, Scalar)):
        return False
    if "half" in (source.name, result.name):
        return False  # a call converts it
    constant = isinstance(value := fold(expr.operand), int | float)
    if source.floating:
        return not result.floating or (result.bits < source.bits and not constant)
    if constant:
        return fold(expr) != value
    return result.floating or source.least < result.least or source.greatest > result.greatest
