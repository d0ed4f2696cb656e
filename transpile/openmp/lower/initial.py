"""Takes an initialiser, and gives assignments, for a variable that is declared somewhere else.

int a[3] = {x};    ->    clear(a); a[0] = x;
"""

from __future__ import annotations

import math
from dataclasses import replace

from ...emit.declarations import without_const
from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Numeric, Space, Struct, Type, Vector
from ...language.walk import without_parens
from . import nodes

_MOST_STORES = 64  # a longer constant initialiser is copied from a table


def parts(place: tree.Expr) -> int:
    """How many elements, fields or lanes an aggregate has."""
    match place.type:
        case Array(_, length):
            return length or 0
        case Struct(record):
            return len(record.fields or ())
        case Vector(_, width):
            return width
    return 0


def part(place: tree.Expr, position: int) -> tree.Expr:
    """An element, field or lane."""
    whole = place.type

    def inherit(type_: Type) -> Type:
        return type_.qualified(const=whole.const, volatile=whole.volatile, space=whole.space)

    if isinstance(whole, Vector):
        return tree.Swizzle(place, (position,), type=inherit(whole.element), span=place.span)
    if isinstance(whole, Struct):
        assert whole.record.fields
        field = whole.record.fields[position]
        own = inherit(without_const(field.type))  # as C declares it, for initialisers to assign
        return tree.Member(place, field, type=own, span=place.span)
    return replace(nodes.element(place, nodes.number(position)), span=place.span)


def is_constant(initializer: tree.Expr) -> bool:
    if isinstance(initializer, tree.InitList):
        return all(map(is_constant, initializer.items))
    if isinstance(without_parens(initializer), tree.String):
        return True
    return fold(initializer) is not None


def as_literal(value: tree.Expr) -> tree.Expr | None:
    """The value of a number or vector, if it is constant and finite."""
    type_, known = value.type.unqualified(), fold(value)
    numbers = known if isinstance(known, tuple) else (known,)
    if not isinstance(type_, Numeric) or known is None:
        return None
    literals: list[tree.Expr] = [
        tree.Literal(n, type=type_.element) for n in numbers if n is not None and math.isfinite(n)
    ]
    if len(literals) < type_.width:
        return None
    return tree.VectorLiteral(literals, type=type_) if isinstance(type_, Vector) else literals[0]


def table(name: str, type_: Type, initializer: tree.Expr) -> tree.Expr:
    """A constant of the program."""
    own = type_.qualified(const=True, space=Space.PRIVATE)
    return nodes.read(
        tree.Variable(name, own, static=True, synthetic=True, initializer=initializer)
    )


def initialisation(place: tree.Expr, initializer: tree.Expr) -> nodes.Body:
    text = isinstance(place.type, Array) and isinstance(without_parens(initializer), tree.String)
    if not isinstance(initializer, tree.InitList):
        return [nodes.Set(place, table("text", place.type, initializer) if text else initializer)]
    if len(initializer.items) > _MOST_STORES and is_constant(initializer):
        return [nodes.Set(place, table("initial", place.type, initializer))]
    union = isinstance(place.type, Struct) and place.type.record.keyword == "union"
    body: nodes.Body = [nodes.Clear(place, union or len(initializer.items) < parts(place))]
    for position, item in zip(initializer.positions, initializer.items, strict=True):
        body += initialisation(part(place, position), item)
    return body
