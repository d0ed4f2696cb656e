"""Initialisers that C++17 cannot write: those of any member of a union but its first.

An automatic variable gets assignments instead, and a static one the bytes of its value.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator

from ...language import tree
from ...language.folding import fold
from ...language.types import INT, Array, Numeric, Struct, Type, Vector
from ...language.walk import walk, without_parens


def needs_assignments(initializer: tree.Expr) -> bool:
    return any(
        isinstance(node, tree.InitList)
        and isinstance(node.type, Struct)
        and node.type.record.keyword == "union"
        and any(node.positions)
        for node in walk(initializer)
    )


def parts(place: tree.Expr, initializer: tree.Expr) -> Iterator[tuple[tree.Expr, tree.Expr, int]]:
    """Each part of an object that an initialiser names, with its value and its byte offset."""
    type_, string = place.type, without_parens(initializer)
    if isinstance(string, tree.String) and isinstance(type_, Array):
        codes = list(string.value[: type_.length])
        signed = isinstance(type_.element, Numeric) and type_.element.element.signed
        items: list[tree.Expr] = [
            tree.Literal(code - 256 * (signed and code > 127), type=INT) for code in codes
        ]
        items = [tree.Cast(item, type=type_.element.unqualified()) for item in items]
        initializer = tree.InitList(list(range(len(items))), items, type=type_)
    if not isinstance(initializer, tree.InitList):
        yield place, initializer, 0
        return
    for position, item in zip(initializer.positions, initializer.items, strict=True):
        part, offset = _part(place, type_, position)
        for inner, value, within in parts(part, item):
            yield inner, value, offset + within


def byte_image(variable: tree.Variable, initializer: tree.Expr) -> bytes | None:
    """The bytes of a static variable, or None if it holds an address."""
    image = bytearray(variable.type.size)
    for place, expr, offset in parts(tree.Name(variable, type=variable.type), initializer):
        value = fold(expr, through_variables=True)
        if value is None or not isinstance(place.type, Numeric):
            return None
        element = place.type.element
        for lane in value if isinstance(value, tuple) else [value]:
            if element.floating:
                code = {2: "<e", 4: "<f", 8: "<d"}[element.size]
                struct.pack_into(code, image, offset, lane)
            else:
                encoded = int(lane).to_bytes(element.size, "little", signed=element.signed)
                image[offset : offset + element.size] = encoded
            offset += element.size
    return bytes(image)


def _part(place: tree.Expr, type_: Type, position: int) -> tuple[tree.Expr, int]:
    if isinstance(type_, Struct):
        assert type_.record.fields
        field = type_.record.fields[position]
        return tree.Member(place, field, type=field.type), field.offset
    assert isinstance(type_, Array | Vector)
    index = tree.Literal(position, type=INT)
    return tree.Index(place, index, type=type_.element), position * type_.element.size
