"""Initialisers: follows designators and left-out braces to the element that each value is for.

A cursor is the path from the braces' own object down to the next element. As in clang, a vector
is never entered unasked: a scalar in its place is for all of its lanes.

    int a[][2] = {1, 2, [2][1] = 3};    ->    int a[3][2] = {[0] = {1, 2}, [2] = {[1] = 3}};
"""

from __future__ import annotations

from dataclasses import field, replace
from typing import Any

from pycparser import c_ast

from ...language import tree
from ...language.classes import node
from ...language.folding import size_of
from ...language.limits import MAX_INITIALIZER_ITEMS
from ...language.source import Span
from ...language.types import INT, Array, Atomic, Field, Scalar, Struct, Type, Vector
from ...language.walk import walk, without_parens, without_spans
from ..parse import syntax
from . import constants, conversions, expressions, members, specifiers
from .context import Context

_WHAT = "the initialiser"


@node
class _Open:
    """An array, struct or union whose items are still being gathered."""

    type: Type
    span: Span | None = None
    items: dict[int, tree.Expr | _Open] = field(default_factory=dict)
    designated: int | None = None  # where the source last used a designator in it
    position: int = 0  # of the next item

    @property
    def is_full(self) -> bool:
        if isinstance(self.type, Array):
            return self.type.length is not None and self.position >= self.type.length
        return self.position >= len(_fields(self.type))

    @property
    def next_type(self) -> Type:
        type_ = self.type
        return type_.element if isinstance(type_, Array) else _fields(type_)[self.position].type

    def put(self, item: tree.Expr | _Open) -> None:
        if _is_union(self.type):
            self.items.clear()
        self.items[self.position] = item

    def advance(self) -> None:
        self.position = len(_fields(self.type)) if _is_union(self.type) else self.position + 1


def check(cx: Context, node: syntax.Node, type_: Type, *, static: bool) -> tuple[tree.Expr, Type]:
    """The initialiser, and the type, with the length that it gives to an array without one."""
    if is_list(node):
        expr = _closed(cx, _braced(cx, node, type_))
    else:
        expr = _single(cx, expressions.check(cx, node), type_)
    if isinstance(type_, Array) and type_.length is None:
        if not (length := length_of(expr)):
            cx.fail(node.coord[0], "an array needs at least one element")
        expr.type = type_ = replace(type_, length=length, alias=None)
        specifiers.check_size(cx, type_.size, node.coord[0])
    if static and (varying := constants.first_varying(expr)):
        at = varying.span or node.coord
        cx.fail(at[0], "the initialiser of a variable that outlives a call must be a constant")
    return expr, type_


def is_list(node: syntax.Node) -> bool:
    return isinstance(node, c_ast.InitList)


def length_of(initializer: tree.Expr) -> int:
    """The length that a list or a string gives to an array."""
    if isinstance(initializer, tree.String):
        return len(initializer.value) + 1
    assert isinstance(initializer, tree.InitList)
    return initializer.positions[-1] + 1 if initializer.positions else 0


def _single(cx: Context, expr: tree.Expr, type_: Type) -> tree.Expr:
    if isinstance(type_, Atomic):
        return conversions.assigned(cx, expr, type_.value, _WHAT)
    if not isinstance(type_, Array):
        return conversions.assigned(cx, expr, type_, _WHAT)
    string = without_parens(expr)
    if not (isinstance(string, tree.String) and _holds_text(type_)):
        cx.fail(expr, "an array's initialiser must be a list in braces")
    if type_.length is None:
        return replace(string, type=replace(type_, length=string.type.size))
    if len(string.value) > type_.length:
        cx.warn("excess-initializers", string, f"the string is cut to {type_.length} characters")
        size_of(type_)  # its length decides where the values go
        return tree.String(string.value[: type_.length], type=type_, span=string.span)
    return replace(string, type=type_)


def _braced(cx: Context, node: Any, type_: Type) -> tree.Expr | _Open:
    items = node.exprs
    if len(items) > MAX_INITIALIZER_ITEMS:
        _too_many(cx, node.coord[0])
    if isinstance(type_, Vector):
        return _vector(cx, node, type_)
    if not isinstance(type_, Array | Struct):
        return _scalar(cx, node, type_)
    if len(items) == 1 and isinstance(items[0], syntax.Strings) and _holds_text(type_):
        return _single(cx, expressions.check(cx, items[0]), type_)
    whole = _Open(type_, node.coord)
    cursor = [whole]
    for item in items:
        if isinstance(item, c_ast.NamedInitializer):
            cursor = _designated(cx, whole, item)
            continue
        while cursor[-1].is_full and len(cursor) > 1:
            cursor.pop()
            cursor[-1].advance()
        if whole.is_full:
            _excess(cx, item, type_)
            break
        _place(cx, cursor, item)
    return whole


def _place(cx: Context, cursor: list[_Open], node: syntax.Node) -> tree.Expr | _Open:
    """Stores a value at the cursor, entering each aggregate that the value is not itself."""
    type_, at = cursor[-1].next_type, node.coord[0]
    if isinstance(type_, Array) and not type_.length:
        cx.fail(at, "an array with no elements cannot be initialised")
    if isinstance(node, c_ast.InitList):
        item = _braced(cx, node, type_)
    else:
        expr = expressions.check(cx, node)
        while isinstance(type_, Array | Struct) and not _fills(expr, type_):
            inner = _enter(cx, cursor, 0, at)
            if inner.is_full:
                cx.fail(at, f"'{type_.unqualified()}' is empty; its initialiser needs braces")
            size_of(type_)  # its length decides where the values go
            type_ = inner.next_type
        item = _single(cx, expr, type_)
    cursor[-1].put(item)
    cursor[-1].advance()
    return item


def _enter(cx: Context, cursor: list[_Open], position: int, at: int) -> _Open:
    outer = cursor[-1]
    inner = outer.items.get(outer.position) or _Open(outer.next_type)
    if not isinstance(inner, _Open):
        cx.fail(at, "cannot initialise a part of what already has a value as a whole")
    if isinstance(inner.type, Array) and inner.type.length is None:
        cx.fail(at, "an array with no elements cannot be initialised")
    outer.put(inner)
    inner.position = position
    cursor.append(inner)
    return inner


def _designated(cx: Context, whole: _Open, node: Any) -> list[_Open]:
    """Stores `.a[2] = value`, and returns the cursor after it."""
    paths: list[list[int]] = [[]]
    type_, at = whole.type, node.name[0].coord[0]
    for designator in node.name:
        steps, type_ = _steps(cx, designator, type_)
        if len(paths) * len(steps[0]) > MAX_INITIALIZER_ITEMS:
            _too_many(cx, at)
        for positions in steps:
            paths = [[*path, position] for path in paths for position in positions]
    first: tree.Expr | None = None
    below: list[int] = []
    for path in paths:
        whole.position, whole.designated = path[0], at
        cursor = [whole]
        for position in [*path[1:], *below]:
            _enter(cx, cursor, position, at).designated = at
        if first:
            cursor[-1].put(without_spans(first))
            cursor[-1].advance()
            continue
        item = _place(cx, cursor, node.expr)
        if len(paths) > 1:
            first, below = _closed(cx, item), [0] * (len(cursor) - len(path))
            _check_repeated(cx, first, len(paths), at)
    return cursor


def _steps(cx: Context, designator: syntax.Node, type_: Type) -> tuple[list[range], Type]:
    """The positions that a designator names, at each level that it goes down, and their type."""
    at = designator.coord[0]
    if isinstance(designator, c_ast.ID):
        steps = []
        for member in members.field_path(cx, type_, designator.name, at):
            position = _fields(type_).index(member)
            steps.append(range(position, position + 1))
            type_ = member.type
        return steps, type_
    if not isinstance(type_, Array):
        cx.fail(at, f"'{type_.unqualified()}' is not an array")
    low = high = expressions.settled_integer(cx, designator.first, "a designator")
    if designator.last is not None:
        high = expressions.settled_integer(cx, designator.last, "a designator")
    if not 0 <= low <= high or (type_.length is not None and high >= type_.length):
        cx.fail(at, f"the designator is outside '{type_.unqualified()}'")
    if high >= MAX_INITIALIZER_ITEMS:
        _too_many(cx, at)
    return [range(low, high + 1)], type_.element


def _check_repeated(cx: Context, value: tree.Expr, times: int, at: int) -> None:
    nodes = list(walk(value))
    effects = tree.Assign | tree.Step | tree.Call | tree.BuiltinCall | tree.StatementExpr
    if any(isinstance(node, effects) for node in nodes):
        cx.fail(at, "the value for a range of elements cannot call or change anything")
    for part in nodes:  # the first is no more in the source than its copies are
        part.span = None
    _count_implied(cx, times * len(nodes), at)


def _count_implied(cx: Context, items: int, at: int) -> None:
    """Bounds, for the whole program, the values that a target may print and no one wrote."""
    cx.implied_items += items
    if cx.implied_items > MAX_INITIALIZER_ITEMS:
        _too_many(cx, at)


def _vector(cx: Context, node: Any, vector: Vector) -> tree.Expr:
    vector, values = vector.unqualified(), []
    for item in node.exprs:
        if isinstance(item, c_ast.NamedInitializer):
            cx.fail(item.name[0].coord[0], "a vector's initialiser has no designators")
        braced = isinstance(item, c_ast.InitList)
        values.append(_scalar(cx, item, vector.element) if braced else expressions.value(cx, item))
    if len(values) > vector.width or any(isinstance(part.type, Vector) for part in values):
        return members.vector_literal(cx, vector, values, node.coord)
    if 0 < len(values) < vector.width:
        message = f"'{vector.name}' needs {vector.width} components; the others are taken as zero"
        cx.tolerate(node.coord[0], message)
    items = [conversions.assigned(cx, part, vector.element, _WHAT) for part in values]
    return tree.InitList(list(range(len(items))), items, type=vector, span=node.coord)


def _scalar(cx: Context, node: Any, type_: Type) -> tree.Expr:
    if not node.exprs:
        return _single(cx, tree.Literal(0, type=INT, span=node.coord), type_)
    for item in node.exprs:
        if isinstance(item, c_ast.NamedInitializer):
            cx.fail(item.name[0].coord[0], f"'{type_.unqualified()}' has no members or elements")
    first, *others = node.exprs
    if others:
        _excess(cx, others[0], type_)
    if isinstance(first, c_ast.InitList):
        return _scalar(cx, first, type_)
    return _single(cx, expressions.check(cx, first), type_)


def _closed(cx: Context, item: tree.Expr | _Open) -> tree.Expr:
    if not isinstance(item, _Open):
        return item
    positions = sorted(item.items)
    if item.designated is not None and positions:
        _count_implied(cx, positions[-1] + 1 - len(positions), item.designated)
    items = [_closed(cx, item.items[position]) for position in positions]
    type_ = item.type if isinstance(item.type, Array) else item.type.unqualified()
    return tree.InitList(positions, items, type=type_, span=item.span)


def _fills(expr: tree.Expr, aggregate: Type) -> bool:
    if isinstance(aggregate, Array):
        return _holds_text(aggregate) and isinstance(without_parens(expr), tree.String)
    return expr.type.unqualified() == aggregate.unqualified()


def _holds_text(type_: Type) -> bool:
    element = type_.element if isinstance(type_, Array) else None
    return isinstance(element, Scalar) and element.name in ("char", "uchar")


def _fields(type_: Type) -> list[Field]:
    assert isinstance(type_, Struct)
    return type_.record.fields or []


def _is_union(type_: Type) -> bool:
    return isinstance(type_, Struct) and type_.record.keyword == "union"


def _excess(cx: Context, item: syntax.Node, type_: Type) -> None:
    message = f"too many values for '{type_.unqualified()}'; the rest are ignored"
    cx.warn("excess-initializers", item.coord[0], message)
    size_of(type_)  # its length decides where the values go
    if not isinstance(item, c_ast.InitList):
        expressions.unevaluated(cx, item)


def _too_many(cx: Context, at: int) -> None:
    cx.fail(at, f"this initialiser passes the limit of {MAX_INITIALIZER_ITEMS:,} values")
