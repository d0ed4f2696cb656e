"""Takes initialisers, and gives them as C. CUDA overrides what C++ does differently."""

from __future__ import annotations

from collections.abc import Sequence

from ..language import tree
from ..language.folding import convert
from ..language.types import Array, Scalar, Struct, Vector
from ..language.walk import without_parens
from .code import Code, joined, lines, spanned
from .context import Context
from .expressions import Expressions
from .library import lane_name
from .printed import ASSIGNMENT

_ITEMS_PER_LINE = 12


class Initializers:
    def __init__(self, printer: Context, expressions: Expressions) -> None:
        self.printer = printer
        self.expressions = expressions

    def initializer(self, expr: tree.Expr) -> Code:
        inner = without_parens(expr)
        if isinstance(expr, tree.InitList):
            return spanned(self.aggregate(expr), expr.span)
        if isinstance(inner, tree.String) and isinstance(expr.type, Array):
            return spanned(self.characters(inner, expr.type), expr.span)
        return self.expressions.assigned(expr).at(ASSIGNMENT)

    def characters(self, string: tree.String, array: Array) -> Code:
        """As numbers: gcc takes no string for an array of our own `cl_char`."""
        assert isinstance(array.element, Scalar)
        codes = (string.value + b"\0")[: array.length]
        return self.join([str(convert(code, array.element)) for code in codes])

    def aggregate(self, node: tree.InitList) -> Code:
        codes, expected = [], 0
        for position, item in zip(node.positions, node.items, strict=True):
            code = self.initializer(item)
            if position != expected:
                code = self._designator(node, position), " = ", code
            codes.append(code)
            expected = position + 1
        return self.join(codes)

    def join(self, codes: Sequence[Code], ending: str = "") -> Code:
        starts = range(0, len(codes), _ITEMS_PER_LINE)
        body = joined(",\n", [joined(", ", codes[i : i + _ITEMS_PER_LINE]) for i in starts])
        body = (body, ending) if body and ending else body
        return lines("{", body, "}") if len(starts) > 1 else ("{", body, "}")

    def _designator(self, node: tree.InitList, position: int) -> Code:
        type_ = node.type
        if isinstance(type_, Vector):
            return f".{lane_name(type_, position)}"
        if not isinstance(type_, Struct):
            return f"[{position}]"
        assert type_.record.fields
        return ".", self.printer.namer.of(type_.record.fields[position])
