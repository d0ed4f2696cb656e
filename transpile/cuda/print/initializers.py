"""Initialisers in C++17, which has no designators."""

from __future__ import annotations

from ...emit.code import Code, spanned
from ...emit.initializers import Initializers
from ...emit.printer import Printer
from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Scalar, Struct, Type, Vector
from ..legalize.constants import lone_zero


class CudaInitializers(Initializers):
    printer: Printer

    def characters(self, string: tree.String, array: Array) -> Code:
        """C drops the closing zero where the array has no room for it."""
        if array.length is None or len(string.value) < array.length:
            return self.expressions.string(string)
        return super().characters(string, array)

    def aggregate(self, node: tree.InitList) -> Code:
        if zero := lone_zero(node):
            return "{", spanned(str(fold(zero)), zero.span), "}"
        given, codes = dict(zip(node.positions, node.items, strict=True)), list[Code]()
        for position in range(max(given, default=-1) + 1):
            if not (part := _part(node.type, position)).size:
                continue  # the struct's definition has left it out
            if position in given:
                codes.append(self.initializer(given[position]))
            else:
                codes.append("0" if isinstance(part, Scalar) and part.name != "half" else "{}")
        tokens = self.printer.program.tokens[slice(*node.span)][-2:] if node.span else []
        has_comma = [token.text for token in tokens] == [",", "}"]  # a macro may end with it
        return self.join(codes, "," if has_comma else "")


def _part(owner: Type, position: int) -> Type:
    if isinstance(owner, Struct):
        assert owner.record.fields
        return owner.record.fields[position].type
    assert isinstance(owner, Array | Vector)
    return owner.element
