"""Finds the addresses that NVRTC cannot give a variable before the program runs.

It follows C++'s rules for constants: a pointer stays within its array, or one past its end, and
cannot be moved once it is cast to another type.
"""

from __future__ import annotations

from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Pointer, Type
from ...language.walk import without_parens

_Position = tuple[int, int] | None  # an index and the length of its array; None if not constant

_ALONE, _FIXED = (0, 1), (0, 0)


def is_constant(pointer: tree.Expr) -> bool:
    """Of an address that the checker has taken for a constant."""
    return _of_pointer(pointer) is not None


def _of_pointer(pointer: tree.Expr) -> _Position:
    if isinstance(pointer.type, Array):
        return _inside(_of_place(pointer), (0, pointer.type.length or 0))
    match without_parens(pointer):
        case tree.Cast(operand) if isinstance(operand.type, Array | Pointer):
            position = _of_pointer(operand)
            return position if _target(operand) == _target(pointer) else position and _FIXED
        case tree.AddressOf(place):
            return _of_place(place)
        case tree.Binary(op, left, right):
            base, offset = (left, right) if isinstance(left.type, Pointer) else (right, left)
            return _moved(_of_pointer(base), offset, -1 if op == "-" else 1)
        case tree.Conditional(condition, tree.Expr() as then, otherwise):
            return _of_pointer(then if fold(condition, through_variables=True) else otherwise)
    return _FIXED  # null


def _of_place(place: tree.Expr) -> _Position:
    match without_parens(place):
        case tree.Member(base, arrow=arrow):
            return _inside(_of_pointer(base) if arrow else _of_place(base), _ALONE)
        case tree.Deref(base):
            return _of_pointer(base)
        case tree.Index(base, index):
            return _moved(_of_pointer(base), index, 1)
    return _ALONE


def _inside(outer: _Position, inner: _Position) -> _Position:
    return inner if outer and outer[0] < outer[1] else None


def _moved(position: _Position, offset: tree.Expr, sign: int) -> _Position:
    steps = fold(offset, through_variables=True)
    if position is None or not isinstance(steps, int):
        return None
    index, length = position[0] + sign * steps, position[1]
    return (index, length) if position != _FIXED and 0 <= index <= length else None


def _target(pointer: tree.Expr) -> Type:
    type_ = pointer.type
    assert isinstance(type_, Array | Pointer)
    return (type_.element if isinstance(type_, Array) else type_.target).unqualified()
