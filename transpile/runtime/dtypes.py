"""OpenCL C's types as NumPy's, and whether an array's dtype fits a parameter.

Fitting compares layouts, not names: both sides are flattened to the scalars that they hold. So
pyopencl's vector dtypes and a hand-written structured dtype fit, and one with a field in the wrong
place does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..language.errors import Error
from ..language.types import Array, Atomic, Pointer, Record, Scalar, Struct, Type, Vector, Void

DType = np.dtype[Any]

_BYTE = np.dtype(np.uint8)


def dtype_of(type_: Type) -> DType:
    """A vector is a subarray of its components. One of 3 has 4, the last being padding."""
    match type_:
        case Scalar(name="bool"):
            return np.dtype(np.bool_)
        case Scalar(bits=128):  # `long long`: its low half, then its high half
            return np.dtype((np.uint64, (2,)))
        case Scalar():
            kind = "f" if type_.floating else "i" if type_.signed else "u"
            return np.dtype(f"{kind}{type_.size}")
        case Vector(element):
            return np.dtype((dtype_of(element), (type_.size // element.size,)))
        case Atomic(value):
            return dtype_of(value)
        case Pointer():
            return np.dtype(np.uint64)
        case Array(element, length):
            inner = dtype_of(element)
            return np.dtype((inner.base, (length or 0, *inner.shape)))
        case Struct(record) if record.fields is not None:
            members = list(_members(record, 0))
            layout: Any = {
                "names": [name for name, _, _ in members],
                "formats": [dtype_of(member) for _, member, _ in members],
                "offsets": [offset for _, _, offset in members],
                "itemsize": record.size,
            }
            made: DType = np.dtype(layout)
            return made
    raise Error(f"'{type_}' has no NumPy dtype")


def element_dtype(pointer: Pointer) -> DType | None:
    """The dtype of what a pointer points to, or None if that could be anything."""
    target = pointer.target
    if isinstance(target, Void) or (isinstance(target, Struct) and target.record.fields is None):
        return None
    return dtype_of(target)


@lru_cache(maxsize=1024)
def fits(given: DType, wanted: DType | None) -> bool:
    """Whether an array of `given` can be memory that a kernel sees as elements of `wanted`."""
    if given.hasobject:
        return False
    if wanted is None or given in (wanted, _BYTE):
        return True
    if given.names is None and given.kind in "VS":  # untyped records, text, and also bfloat16
        record = wanted.names is not None and (given.kind, given.itemsize) == ("V", wanted.itemsize)
        return record or (wanted.base.itemsize == 1 and wanted.base.names is None)
    if given.kind == "b" and wanted.base.itemsize == 1:
        return True
    if given.kind == "c" and wanted.itemsize % given.itemsize:
        return False  # complex numbers are pairs
    if given.names is not None and wanted.names is not None:
        return same_layout(given, wanted)
    if wanted.shape and given.names is not None and given.itemsize != wanted.itemsize:
        return False
    kinds = {scalar for _, scalar in _scalars(wanted, 0)}
    return len(kinds) == 1 and kinds == {scalar for _, scalar in _scalars(given, 0)}


@lru_cache(maxsize=1024)
def same_layout(given: DType, wanted: DType) -> bool:
    """Whether each scalar of `given` is one of `wanted`'s, is raw bytes, or lies in padding."""
    if given.itemsize != wanted.itemsize or given.hasobject:
        return False
    expected = set(_scalars(wanted, 0))
    used = {offset + k for offset, scalar in expected for k in range(scalar.itemsize)}
    return all(
        (offset, scalar) in expected
        or scalar == _BYTE
        or scalar.kind in "VSb"
        or used.isdisjoint(range(offset, offset + scalar.itemsize))
        for offset, scalar in _scalars(given, 0)
    )


def _members(record: Record, start: int) -> Iterator[tuple[str, Type, int]]:
    """Name, type and offset. The members of an anonymous struct are its parent's."""
    for member in record.fields or ():
        if member.name:
            yield member.name, member.type, start + member.offset
        elif isinstance(member.type, Struct):
            yield from _members(member.type.record, start + member.offset)


def _scalars(dtype: DType, start: int) -> Iterator[tuple[int, DType]]:
    if dtype.fields is not None:
        for member, offset, *_ in dtype.fields.values():
            yield from _scalars(member, start + offset)
    elif dtype.shape or dtype.kind == "c":
        part = dtype.base if dtype.shape else np.empty(0, dtype).real.dtype
        for offset in range(0, dtype.itemsize, part.itemsize or 1):
            yield from _scalars(part, start + offset)
    else:
        yield start, dtype
