"""Takes checked operands, and gives `a[i]`, `a.b`, `v.xy` or a vector literal as a typed node.

s.inner    ->    s.<nameless>.inner, for a member of an anonymous struct
1[p]       ->    p[1]
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...language import tree
from ...language.diagnostics import did_you_mean
from ...language.source import Span
from ...language.types import (
    WIDTHS,
    Array,
    Field,
    Numeric,
    Pointer,
    Record,
    Scalar,
    Space,
    Struct,
    Type,
    Vector,
    is_integer,
    vector_of,
)
from . import conversions
from .context import Context, RejectedError, end, start


def index(cx: Context, base: tree.Expr, subscript: tree.Expr) -> tree.Expr:
    at = cx.next_token(end(base))
    span = start(base), cx.next_token(end(subscript)) + 1
    if is_integer(base.type) and isinstance(subscript.type, Pointer | Array):
        base, subscript = subscript, base
    match base.type:
        case Array(element):
            type_ = element
        case Pointer(target) if conversions.is_complete(target):
            type_ = target
        case Vector(element):
            type_ = _within(base.type, element)
        case other:
            cx.fail(at, f"cannot subscript '{other.unqualified()}'")
    if not is_integer(subscript.type):
        cx.fail(subscript, f"a subscript must be an integer, not '{subscript.type.unqualified()}'")
    return tree.Index(base, subscript, type=type_, span=span)


def select(cx: Context, base: tree.Expr, name: str, at: int, *, arrow: bool) -> tree.Expr:
    """`base.name` or `base->name`."""
    owner, span = base.type, (start(base), at + 1)
    if arrow:
        base = conversions.value(cx, base)
        if not isinstance(base.type, Pointer):
            hint = "; use '.'" if isinstance(owner, Struct | Vector) else ""
            cx.fail(at, f"'->' needs a pointer, not '{owner.unqualified()}'{hint}")
        owner = base.type.target
    if isinstance(owner, Vector):
        lanes = _lanes(cx, owner, name, at)
        type_ = _within(owner, vector_of(owner.element, len(lanes)))
        return tree.Swizzle(base, lanes, arrow, type=type_, span=span)
    if isinstance(owner, Pointer) and not arrow:
        cx.fail(at, f"'{owner.unqualified()}' is a pointer; use '->'")
    for field in field_path(cx, owner, name, at):
        owner = _within(owner, field.type)
        base = tree.Member(base, field, arrow, type=owner, span=span if field.name else None)
        arrow = False
    return base


def field_path(cx: Context, owner: Type, name: str, at: int) -> list[Field]:
    """The member of that name, after the nameless ones that hold it."""
    if not isinstance(owner, Struct):
        cx.fail(at, f"'{owner.unqualified()}' has no members or components")
    record = owner.record
    if record.fields is None:
        cx.fail(at, f"'{owner.unqualified()}' is not defined here")
    if path := _find(record, name):
        return path
    if name in cx.doubtful:
        raise RejectedError
    hint = did_you_mean(name, field_names(record))
    cx.fail(at, f"'{owner.unqualified()}' has no member '{name}'{hint}")


def _find(record: Record, name: str) -> list[Field]:
    for field in record.fields or ():
        if field.name == name:
            return [field]
        if not field.name and isinstance(field.type, Struct):
            inner = _find(field.type.record, name)
            if inner:
                return [field, *inner]
    return []


def field_names(record: Record) -> Iterator[str]:
    for field in record.fields or ():
        if field.name:
            yield field.name
        elif isinstance(field.type, Struct):
            yield from field_names(field.type.record)


def _within(whole: Type, part: Type) -> Type:
    """A part has the qualifiers of the whole. An array is in memory even inside a value."""
    if whole.space is None:
        return (
            part.qualified(space=Space.PRIVATE) if isinstance(part, Array) else part.unqualified()
        )
    return part.qualified(const=whole.const, volatile=whole.volatile, space=whole.space)


def _lanes(cx: Context, vector: Vector, name: str, at: int) -> tuple[int, ...]:
    padded = 4 if vector.width == 3 else vector.width
    halves = {
        "lo": range(padded // 2),
        "hi": range(padded // 2, padded),
        "even": range(0, padded, 2),
        "odd": range(1, padded, 2),
    }
    if name in halves:
        return tuple(halves[name])
    if re.fullmatch("[sS][0-9a-fA-F]+", name):
        lanes = tuple(int(digit, 16) for digit in name[1:])
    elif re.fullmatch("[xyzw]+|[rgba]+", name):
        lanes = tuple("xyzwrgba".index(letter) % 4 for letter in name)
    else:
        cx.fail(at, f"'{name}' names no components of '{vector.name}'{did_you_mean(name, halves)}")
    if max(lanes) >= vector.width:
        cx.fail(at, f"'.{name}' reaches past the {vector.width} components of '{vector.name}'")
    if len(lanes) not in (1, *WIDTHS):
        cx.fail(at, f"no vector has {len(lanes)} components")
    return lanes


def vector_literal(cx: Context, vector: Vector, parts: list[tree.Expr], span: Span) -> tree.Expr:
    converted, lanes = [], 0
    for part in parts:
        part = conversions.value(cx, part)
        own = part.type
        if not isinstance(own, Numeric) or (own.width > 1 and own.element != vector.element):
            hint = f"; use convert_{vector.element}{own.width}()" if isinstance(own, Vector) else ""
            cx.fail(part, f"'{own.unqualified()}' cannot be a part of '{vector.name}'{hint}")
        scalar = isinstance(own, Scalar)
        converted.append(conversions.cast(cx, part, vector.element) if scalar else part)
        lanes += own.width
    if lanes not in (1, vector.width):
        cx.fail(span[0], f"'{vector.name}' needs {vector.width} components, and has {lanes} here")
    return tree.VectorLiteral(converted, type=vector, span=span)
