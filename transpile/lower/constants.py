"""The last pass of both targets: gives constants where C wants them, in `case` labels and in the
initialisers of static variables. CUDA overrides it to keep those that C++ takes as written.

    case N + 1:                             case 5:
    constant float2 v = (float2)(1);        ... = {1.0f, 1.0f};
    constant int *constant p = &a[N + 1];   ... = &a[5];
    constant S s = other;                   ... = {1, 2};       what `other` was given
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from ..language import classes, tree
from ..language.folding import fold
from ..language.types import Array, Scalar, Space, Struct, Vector
from ..language.walk import map_children, without_parens
from .rewrites import is_place


@classes.node
class Lanes(tree.Expr):
    """A constant vector, which stands in braces."""

    parts: list[tree.Expr]


@classes.node
class Address(tree.Expr):
    """A constant address, whose conversion is written out."""

    value: tree.Expr


class Constants:
    def initializer(self, expr: tree.Expr) -> tree.Expr:
        match without_parens(expr):
            case tree.CompoundLiteral(value):
                return self.initializer(value)
            case tree.Name(tree.Variable(initializer=tree.Expr() as value), type=Struct()):
                return self.initializer(value)
            case tree.InitList():
                return map_children(expr, self.initializer)
            case tree.String() if isinstance(expr.type, Array):
                return expr
        return self.constant(expr)

    def label(self, case: tree.Case) -> tree.Case:
        first, last = (end and self.constant(end) for end in (case.value, case.last))
        return replace(case, value=first, last=last)

    def constant(self, expr: tree.Expr) -> tree.Expr:
        type_, value = expr.type, fold(expr, through_variables=True)
        if value is None:
            return Address(_with_folded_parts(expr), type=type_)
        if not isinstance(value, tuple):
            return tree.Literal(value, type=type_, span=expr.span)
        assert isinstance(type_, Vector)
        lanes: list[tree.Expr] = [tree.Literal(lane, type=type_.element) for lane in value]
        return Lanes(lanes, type=type_, span=expr.span)


class Statics(Constants):
    """For C, which defines a static variable where it is first used. A static compound literal
    becomes such a variable. One of these serves a whole file."""

    def __init__(self) -> None:
        self._folded: dict[tree.Variable, tree.Variable] = {}

    def lower(self, node: Any) -> Any:
        match node:
            case tree.Name(tree.Variable(static=True) as variable):
                return replace(node, symbol=self._variable(variable))
            case tree.CompoundLiteral(value) if node.type.space in (Space.CONSTANT, Space.GLOBAL):
                held = tree.Variable("literal", node.type, None, True, True, value)
                return tree.Name(self._variable(held), type=node.type, span=node.span)
            case tree.Case():
                node = self.label(node)
        return map_children(node, self.lower)

    def _variable(self, old: tree.Variable) -> tree.Variable:
        if old not in self._folded:
            new = self._folded[old] = replace(old)  # first, since its initialiser may point to it
            new.initializer = old.initializer and self.lower(self.initializer(old.initializer))
        return self._folded[old]


def _with_folded_parts(address: tree.Expr, *, is_object: bool = False) -> tree.Expr:
    """A constant address with numbers for its integers: `&a[N + 1]` as `&a[5]`."""
    is_object = is_object and is_place(address)
    value = None if is_object else fold(address, through_variables=True)
    if isinstance(value, int) and isinstance(address.type, Scalar):
        return tree.Literal(value, type=address.type.unqualified(), span=address.span)
    if isinstance(address, tree.CompoundLiteral):
        return address
    is_object &= isinstance(address, tree.Paren)
    is_object |= isinstance(address, tree.AddressOf)
    return map_children(address, partial(_with_folded_parts, is_object=is_object))
