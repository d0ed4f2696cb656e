"""Prints initialisers as C. The CUDA target overrides what C++ does differently."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..language import tree
from ..language.types import Array, Scalar, Struct, Vector
from ..language.walk import without_parens
from .library import lane_name
from .marks import spanned
from .printed import ASSIGNMENT

if TYPE_CHECKING:
    from .printer import Printer

_ITEMS_PER_LINE = 12


class Initializers:
    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.expressions = printer.expressions

    def initializer(self, expr: tree.Expr, *, static: bool = False, nested: bool = False) -> str:
        inner = without_parens(expr)
        if static and isinstance(inner, tree.CompoundLiteral):
            return self.initializer(inner.initializer, static=True, nested=nested)
        if isinstance(expr, tree.InitList):
            return spanned(self.aggregate(expr, static=static), expr.span)
        if isinstance(inner, tree.String) and isinstance(expr.type, Array):
            return spanned(self.characters(inner, expr.type), expr.span)
        if static and (source := _copied_variable(inner)):
            return self.initializer(source, static=True, nested=nested)
        return self.item(expr, static=static, nested=nested)

    def braced(self, expr: tree.Expr) -> str:
        text = self.initializer(expr, nested=True)
        return text if isinstance(expr, tree.InitList) else f"{{{text}}}"

    def item(self, expr: tree.Expr, *, static: bool, nested: bool) -> str:
        expressions = self.expressions
        return (expressions.constant(expr) if static else expressions.assigned(expr)).at(ASSIGNMENT)

    def characters(self, string: tree.String, array: Array) -> str:
        """As numbers: gcc takes no string for an array of our own `cl_char`."""
        assert isinstance(array.element, Scalar)
        signed = array.element.signed
        codes = (string.value + b"\0")[: array.length]
        return self.join([str(code - 256 * (signed and code > 127)) for code in codes])

    def aggregate(self, node: tree.InitList, *, static: bool) -> str:
        texts, expected = [], 0
        for position, item in zip(node.positions, node.items, strict=True):
            text = self.initializer(item, static=static, nested=True)
            if position != expected:
                text = self._designated(node, position, text)
            texts.append(text)
            expected = position + 1
        return self.join(texts)

    def join(self, texts: list[str]) -> str:
        rows = [texts[i : i + _ITEMS_PER_LINE] for i in range(0, len(texts), _ITEMS_PER_LINE)]
        body = ",\n".join(", ".join(row) for row in rows)
        return f"{{\n{body}\n}}" if len(rows) > 1 else f"{{{body}}}"

    def _designated(self, node: tree.InitList, position: int, text: str) -> str:
        type_ = node.type
        if isinstance(type_, Vector):
            return f".{lane_name(type_, position)} = {text}"
        if not isinstance(type_, Struct):
            return f"[{position}] = {text}"
        assert type_.record.fields
        return f".{self.printer.namer.of(type_.record.fields[position])} = {text}"


def _copied_variable(expr: tree.Expr) -> tree.Expr | None:
    """The initialiser of the constant struct that a static initialiser copies."""
    if isinstance(expr, tree.Name) and isinstance(expr.type, Struct):
        assert isinstance(expr.symbol, tree.Variable)
        return expr.symbol.initializer
    return None
