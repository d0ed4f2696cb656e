"""Looks inside lvalues: takes one, and gives its scalars, or its address as a sum.

p[i + 2].y    ->    Address(p, terms=((i, 16),), offset=36)    for a `float4 *p`
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from ...analysis import variables
from ...language import tree
from ...language.classes import frozen
from ...language.folding import fold
from ...language.types import Array, Pointer, Struct, Type, Vector
from ...language.walk import walk
from . import initial, nodes

MOST_LEAVES = 64  # scalars in a variable that is split: more would not stay in registers
_SMALL = 1 << 16  # a constant this small is taken out of an index


def is_aggregate(type_: Type) -> bool:
    return isinstance(type_, Vector | Array | Struct)


def leaf_count(type_: Type) -> int | None:
    """How many scalars it is made of, padding lanes included. None if it holds a union."""
    match type_:
        case Vector(element):
            return type_.size // element.size
        case Array(element, length):
            each = leaf_count(element)
            return None if each is None else each * (length or 0)
        case Struct(record):
            counts = [leaf_count(field.type) for field in record.fields or ()]
            return (
                None if record.keyword == "union" or None in counts else sum(filter(None, counts))
            )
    return 1


def is_splittable(type_: Type) -> bool:
    count = leaf_count(type_)
    return count is not None and 0 < count <= MOST_LEAVES


def leaves(place: tree.Expr) -> list[tree.Expr]:
    """The scalars of a splittable object."""
    if not is_aggregate(place.type):
        return [place]
    count = leaf_count(place.type) if isinstance(place.type, Vector) else initial.parts(place)
    return [leaf for k in range(count or 0) for leaf in leaves(initial.part(place, k))]


def is_place(expr: tree.Expr) -> bool:
    match expr:
        case tree.Name(symbol):
            return isinstance(symbol, tree.Variable)
        case tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
            return isinstance(base.type, Pointer) or is_place(base)
    return isinstance(expr, tree.Deref | tree.CompoundLiteral | tree.String)


def constant_index(node: tree.Index) -> int | None:
    """The position, if it is constant and inside an array or vector."""
    position = fold(node.index)
    inside = isinstance(position, int) and 0 <= position < initial.parts(node.base)
    return position if inside and isinstance(position, int) else None


@frozen
class Address:
    """`base`, plus each index times its scale, plus `offset`, in bytes."""

    base: tree.Expr  # a pointer
    terms: tuple[tuple[tree.Expr, int], ...] = ()
    offset: int = 0

    def plus(self, index: tree.Expr, scale: int, *, wraps: bool) -> Address:
        """With `wraps`, only the low 32 bits of an index count, so its constants can move out."""
        offset = self.offset
        while wraps and isinstance(index, tree.Binary) and index.op in ("+", "-"):
            constant = fold(index.right)
            if not (isinstance(constant, int) and abs(constant) < _SMALL):
                break
            offset += scale * (constant if index.op == "+" else -constant)
            index = index.left
        if isinstance(constant := fold(index), int) and abs(constant) < _SMALL:
            return Address(self.base, self.terms, offset + scale * constant)
        return Address(self.base, (*self.terms, (index, scale)), offset)


def address_of(place: tree.Expr, *, wraps: bool = False) -> Address:
    match place:
        case tree.Paren(inner):
            return address_of(inner, wraps=wraps)
        case tree.Deref(pointer):
            return pointing(pointer, wraps=wraps)
        case tree.Index(base, index):
            start = (pointing if isinstance(base.type, Pointer) else address_of)(base, wraps=wraps)
            return start.plus(index, place.type.size, wraps=wraps)
        case tree.Member(base) | tree.Swizzle(base):
            whole = (pointing if place.arrow else address_of)(base, wraps=wraps)
            within = (
                place.lanes[0] * place.type.size
                if isinstance(place, tree.Swizzle)
                else place.field.offset
            )
            return Address(whole.base, whole.terms, whole.offset + within)
    return Address(nodes.address(place))


def pointing(pointer: tree.Expr, *, wraps: bool = False) -> Address:
    match pointer:
        case _ if place := variables.address_of(pointer):
            return address_of(place, wraps=wraps)
        case tree.Cast(operand) if isinstance(operand.type, Pointer):
            return pointing(operand, wraps=wraps)
        case tree.Binary("+" | "-" as op, left, right) if isinstance(pointer.type, Pointer):
            start, index = (left, right) if isinstance(left.type, Pointer) else (right, left)
            scale = pointer.type.target.size * (1 if op == "+" else -1)
            return pointing(start, wraps=wraps).plus(index, scale, wraps=wraps)
    return Address(pointer)


def is_fixed(value: tree.Expr) -> bool:
    """Whether it is a constant number, or the address of a variable or of a field of one."""
    while isinstance(value, tree.Cast) and isinstance(value.type, Pointer):
        if isinstance(value.operand.type, Array):
            value = nodes.address(value.operand)
        else:
            value = value.operand
    if not isinstance(value, tree.AddressOf):
        return isinstance(fold(value), int | float)
    place = value.operand
    while isinstance(place, tree.Member) and not place.arrow:
        place = place.base
    return isinstance(place, tree.Name)


def _pointee(pointer: tree.Expr) -> tree.Expr | None:
    """The object whose address this is, or the array whose start, if the type is its own."""
    assert isinstance(pointer.type, Pointer)
    wanted = pointer.type.target
    while isinstance(pointer, tree.Cast | tree.AddressOf):
        inner = pointer.operand
        if isinstance(pointer, tree.AddressOf) or isinstance(inner.type, Array):
            first = inner if isinstance(pointer, tree.AddressOf) else initial.part(inner, 0)
            same = first.type.unqualified() == wanted.unqualified() and not wanted.volatile
            return first if same else None
        pointer = inner
    return None


def direct(expr: tree.Expr) -> tree.Expr:
    """Spells out `->`, and goes straight to an object in place of through its address."""
    match expr:
        case tree.Member(base, arrow=True) | tree.Swizzle(base, arrow=True):
            assert isinstance(base.type, Pointer) and isinstance(base.type.target, Struct | Vector)
            whole = _pointee(base) or tree.Deref(base, type=base.type.target, span=base.span)
            return replace(expr, base=whole, arrow=False)
        case tree.Deref(pointer) if isinstance(pointer.type, Pointer):
            return _pointee(pointer) or expr
        case tree.Index(tree.Cast() as base) if isinstance(base.type, Pointer):
            first = _pointee(base)
            decayed = not any(isinstance(node, tree.AddressOf) for node in walk(base))
            if decayed and isinstance(first, tree.Index):
                return replace(expr, base=first.base, type=first.type)
    return expr


def key(value: object) -> Hashable:
    """Equal for expressions that are written alike."""
    if isinstance(value, tree.Node):
        if isinstance(value, tree.Name):
            return value.symbol
        names = (name for name in value.__dataclass_fields__ if name != "span")
        return type(value), *[key(getattr(value, name)) for name in names]
    if isinstance(value, list | tuple):
        return tuple(map(key, value))
    return value
