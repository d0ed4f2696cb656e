"""Stores as plain bytes the static variables that C++ cannot initialise, or point into as C does.

NVRTC takes only C++'s constants: no member of a union but the first, no address outside its array,
and none that is moved after a cast. Any byte of an array of bytes has a constant address, though:

    constant int t[2] = { 1, 2 };            const unsigned char t[12] = {0, 0, 0, 0, 1, 0, ...};
    constant int *constant p = t - 1;        const int *const p = (const int *)&t[0];
    ... t[i] ...                             ... (*(const int (*)[2])&t[4])[i] ...

A variable that holds addresses becomes a struct of pointers and of the bytes between them.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from ...analysis.alignment import declared_alignment
from ...language import tree
from ...language.classes import frozen
from ...language.folding import fold, size_of
from ...language.types import (
    INT,
    UCHAR,
    VOID,
    Array,
    Field,
    Numeric,
    Pointer,
    Record,
    Struct,
    Type,
    named_part,
    round_up,
    target_of,
)
from ...language.walk import walk, without_parens
from .. import nodes
from ..module import Module
from .initializers import parts, sets_later_member

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_MOST_PADDING = 1 << 20  # bytes, between a variable and an address that is computed from it


@frozen
class _Address:
    root: tree.Variable | None  # None for a string literal, or for no object
    offset: int = 0
    room: tuple[int, int] | None = (0, 1)
    """An index and the length of its array, while C++ takes the address for a constant."""


def flatten_statics(module: Module) -> None:
    values = {
        node.symbol: node.initializer
        for node in module.find(tree.Declarator)
        if isinstance(node.symbol, tree.Variable) and node.symbol.static and node.initializer
    }
    addresses = {e: _of_pointer(e) for value in values.values() for e in _pointers(value)}
    flat = {variable for variable, value in values.items() if sets_later_member(value)}
    for expr, address in addresses.items():
        if address.room is None:
            if address.root is None or abs(address.offset) > address.root.type.size + _MOST_PADDING:
                module.refuse(expr, "CUDA cannot initialise a variable with this address")
            flat.add(address.root)
    _refuse_circles(module, values, addresses)
    if flat:
        _flatten(module, flat, values, addresses)
    inside = (node for pointer in addresses for node in walk(pointer))
    casts = {without_parens(node.operand) for node in inside if isinstance(node, tree.Cast)}
    if casts:  # NVRTC 12.1 takes `(T *)&a[0]` for a constant, but not `(T *)a`
        module.rewrite(tree.Cast, _first_element, lambda node: module.origin(node) in casts)


def _flatten(
    module: Module,
    flat: set[tree.Variable],
    values: dict[tree.Variable, tree.Expr],
    addresses: dict[tree.Expr, _Address],
) -> None:
    images = {
        v: _Image(module, v, values.get(v), [a.offset for a in addresses.values() if a.root is v])
        for v in flat
    }

    def relocated(expr: tree.Expr) -> tree.Expr:
        address = addresses.get(module.origin(expr))
        if not (address and address.root and address.root in images):
            return expr
        return replace(images[address.root].at(address.offset, expr.type), span=expr.span)

    module.replace_declarators(images, lambda d: images[d.symbol].declarations(d))
    module.rewrite(tree.Expr, relocated, addresses.__contains__)
    uses = {v: tree.Deref(image.at(0, Pointer(v.type)), type=v.type) for v, image in images.items()}
    module.items = [nodes.substituted(item, uses) for item in module.items]


def _first_element(cast: tree.Cast) -> tree.Expr:
    array = cast.operand
    if not isinstance(array.type, Array) or isinstance(without_parens(array), tree.String):
        return cast
    first = tree.Index(array, tree.Literal(0, type=INT), type=array.type.element)
    return tree.AddressOf(first, type=cast.type)


def _refuse_circles(
    module: Module, values: dict[tree.Variable, tree.Expr], addresses: dict[tree.Expr, _Address]
) -> None:
    """PTX defines each variable after those that it points to."""
    targets = {v: {addresses[e].root for e in _pointers(value)} for v, value in values.items()}
    try:
        TopologicalSorter(targets).prepare()
    except CycleError as error:
        first = error.args[1][0]
        module.refuse(
            values[first],
            f"on a GPU, the addresses in initialisers cannot lead from '{first.name}' back to it",
        )


class _Image:
    """A variable's bytes, with room around them for the `offsets` that addresses have from it."""

    def __init__(
        self, module: Module, variable: tree.Variable, value: tree.Expr | None, offsets: list[int]
    ) -> None:
        self._module = module
        alignment = module.alignments.get(variable, declared_alignment(variable))
        self._start = round_up(-min([0, *offsets]), alignment)
        image = bytearray(self._start + max([size_of(variable.type), *offsets]) + 1)
        pointers = {}
        for place, part, offset in parts(nodes.name(variable), value) if value else ():
            if (encoded := _encoded(place.type, part)) is not None:
                image[self._start + offset : self._start + offset + len(encoded)] = encoded
            elif isinstance(place.type, Pointer):
                pointers[self._start + offset] = nodes.cast(part, Pointer(VOID))
            else:
                module.refuse(part, "CUDA cannot initialise a part of this variable so")
        self._pieces: dict[int, tree.Expr] = {}  # by offset
        end = 0
        for offset in [*sorted(pointers), len(image)]:
            if offset > end:
                codes: list[tree.Expr] = [
                    tree.Literal(code, type=INT) for code in image[end:offset]
                ]
                type_ = Array(UCHAR, len(codes))
                self._pieces[end] = tree.InitList(list(range(len(codes))), codes, type=type_)
            if offset in pointers:
                self._pieces[offset], end = pointers[offset], offset + Pointer(VOID).size
        self._fields = [Field(f"at{k}", piece.type) for k, piece in self._pieces.items()]
        self._record = Record("struct", "", packed=any(k % Pointer(VOID).size for k in pointers))
        self._record.define(self._fields)
        held = Struct(self._record) if pointers else self._pieces[0].type
        held = held.qualified(const=variable.type.const, space=variable.type.space)
        self._storage = replace(variable, type=held, aligned=alignment, initializer=None)
        self._is_declared = not pointers

    def declarations(self, original: tree.Declarator) -> list[tree.Stmt]:
        type_, value, found = self._storage.type, self._pieces[0], []
        if isinstance(type_, Struct):
            value = tree.InitList([*range(len(self._fields))], [*self._pieces.values()], type=type_)
        if not self._is_declared:
            members = [
                tree.Declaration(named_part(f.type), [tree.Declarator(f)]) for f in self._fields
            ]
            found.append(
                tree.Declaration(type_, [], definition=tree.RecordDefinition(self._record, members))
            )
        self._is_declared = True
        return [*found, nodes.declare(self._storage, value if original.initializer else None)]

    def at(self, offset: int, type_: Type) -> tree.Expr:
        """A constant pointer to a byte, counted from the variable's first."""
        place: tree.Expr = nodes.name(self._storage)
        offset += self._start
        start, field = max(
            (k, f) for k, f in zip(self._pieces, self._fields, strict=True) if k <= offset
        )
        if isinstance(place.type, Struct):
            place = tree.Member(place, field, type=field.type)
        if isinstance(field.type, Array):
            place = tree.Index(place, tree.Literal(offset - start, type=INT), type=UCHAR)
        elif offset > start:
            self._module.refuse(self._pieces[start], "CUDA cannot point into the middle of this")
        return nodes.cast(tree.AddressOf(place, type=Pointer(place.type)), type_)


def _encoded(type_: Type, expr: tree.Expr) -> bytes | None:
    value = fold(expr, through_variables=True)
    if value is None or not isinstance(type_, Numeric):
        return None
    element = type_.element
    return b"".join(
        struct.pack(_FLOAT_FORMATS[element.size], lane)
        if element.floating
        else int(lane).to_bytes(element.size, "little", signed=element.signed)
        for lane in (value if isinstance(value, tuple) else [value])
    )


def _pointers(value: tree.Expr) -> Iterator[tree.Expr]:
    """The addresses that an initialiser stores."""
    inner = without_parens(value)
    if isinstance(inner, tree.InitList | tree.CompoundLiteral):
        for item in inner.items if isinstance(inner, tree.InitList) else [inner.initializer]:
            yield from _pointers(item)
    elif isinstance(value.type, Pointer):
        yield value


def _of_pointer(pointer: tree.Expr) -> _Address:
    """Of an address that the checker has taken for a constant."""
    if isinstance(pointer.type, Array):
        return _inside(_of_place(pointer), 0, pointer.type.length or 0)
    match without_parens(pointer):
        case tree.Cast(operand) if isinstance(operand.type, Array | Pointer):
            address = _of_pointer(operand)
            same = target_of(operand.type).unqualified() == target_of(pointer.type).unqualified()
            return address if same else replace(address, room=address.room and (0, 0))
        case tree.AddressOf(place):
            return _of_place(place)
        case tree.Binary(op, left, right):
            base, steps = (left, right) if isinstance(left.type, Pointer) else (right, left)
            return _moved(base, steps, -1 if op == "-" else 1)
        case tree.Conditional(condition, tree.Expr() as then, otherwise):
            return _of_pointer(then if fold(condition, through_variables=True) else otherwise)
    return _Address(None, room=(0, 0))


def _of_place(place: tree.Expr) -> _Address:
    match without_parens(place):
        case tree.Member(base, field, arrow):
            return _inside(_of_pointer(base) if arrow else _of_place(base), field.offset, 1)
        case tree.Deref(base):
            return _of_pointer(base)
        case tree.Index(base, index):
            return _moved(base, index, 1)
        case tree.Name(tree.Variable() as variable):
            return _Address(variable)
    return _Address(None)


def _inside(outer: _Address, offset: int, length: int) -> _Address:
    is_object = outer.room and outer.room[0] < outer.room[1]
    return _Address(outer.root, outer.offset + offset, (0, length) if is_object else None)


def _moved(base: tree.Expr, amount: tree.Expr, sign: int) -> _Address:
    address, steps = _of_pointer(base), fold(amount, through_variables=True)
    if not isinstance(steps, int):
        return _Address(None, room=None)
    index, length = address.room or (0, 0)
    index += sign * steps
    room = (index, length) if length and 0 <= index <= length else None
    return _Address(address.root, address.offset + sign * steps * target_of(base.type).size, room)
