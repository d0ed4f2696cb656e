"""The parts of aggregates, and addresses as sums, for passes that look inside lvalues."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields

from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Pointer, Struct, Type, Vector
from . import initial, nodes

MOST_LEAVES = 64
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


@dataclass(frozen=True, slots=True)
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


def address_of(place: tree.Expr, *, wraps: bool) -> Address:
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


def pointing(pointer: tree.Expr, *, wraps: bool) -> Address:
    match pointer:
        case tree.AddressOf(operand):
            return address_of(operand, wraps=wraps)
        case tree.Cast(operand) if isinstance(operand.type, Array):
            return address_of(operand, wraps=wraps)
        case tree.Cast(operand) if isinstance(operand.type, Pointer):
            return pointing(operand, wraps=wraps)
        case tree.Binary("+" | "-" as op, left, right) if isinstance(pointer.type, Pointer):
            start, index = (left, right) if isinstance(left.type, Pointer) else (right, left)
            scale = pointer.type.target.size * (1 if op == "+" else -1)
            return pointing(start, wraps=wraps).plus(index, scale, wraps=wraps)
    return Address(pointer)


def key(value: object) -> Hashable:
    """Equal for expressions that are written alike."""
    if isinstance(value, tree.Node):
        return type(value), *(
            key(getattr(value, f.name)) for f in fields(value) if f.name != "span"
        )
    if isinstance(value, list | tuple):
        return tuple(map(key, value))
    assert isinstance(value, Hashable)
    return value
