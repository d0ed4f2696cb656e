"""The data that a launch file describes, as NumPy arrays in the layout of OpenCL C.

An array of vectors has a last axis of lanes (four for a 3-component vector), and an array of
structs has a structured dtype. `leaves` takes either apart into plain arrays of numbers, without
the padding; filling, summarising and comparing all work on those.

Random data comes from the raw bits of PCG64, whose sequence NumPy promises to keep, so a launch
file gives the same data with every release.
"""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import Error
from ..language.types import ULONG, Array, Atomic, Pointer, Scalar, Struct, Type, Vector
from ..outputs.files import explained
from ..outputs.tables import Table, suggestion
from ..runtime.dtypes import dtype_of
from .launch_file import CONTENTS

Values = NDArray[Any]

_BYTES = "bytes:"  # starts an argument that is given as hexadecimal digits
_HIGH = " (high half)"  # ends the path of the upper half of a `long long`, as no field's name can


def stored_as(type_: Type) -> Type:
    """The plain type that has the same bytes."""
    match type_:
        case Atomic(value):
            return value
        case Pointer():
            return ULONG
    return type_


def members(type_: Struct, array: Values) -> Iterator[tuple[str, Type, Values]]:
    """The fields of an array of structs, as views. An anonymous member gives its own fields."""
    for field in type_.record.fields or []:
        if field.name:
            yield field.name, field.type, array[field.name]
        elif isinstance(field.type, Struct):
            yield from members(field.type, array)


def leaves(type_: Type, array: Values, path: str = "") -> Iterator[tuple[str, Values]]:
    """Views of all the numbers in an array of a type, each with its path, such as ".pos"."""
    match type_ := stored_as(type_):
        case Struct():
            for name, member, view in members(type_, array):
                yield from leaves(member, view, f"{path}.{name}")
        case Array(element):
            yield from leaves(element, array, path)
        case Vector(_, width):
            yield path, array[..., :width]
        case Scalar(bits=128):
            yield path, array[..., 0].view(np.int64 if type_.signed else np.uint64)
            yield path + _HIGH, array[..., 1].view(np.int64 if type_.signed else np.uint64)
        case _:
            yield path, array


def _to_fill(type_: Type, array: Values) -> Iterator[Values]:
    """The leaves that take values. A 128-bit integer takes one of 64 bits, which is extended."""
    leaf = array
    for path, following in leaves(type_, array):
        if path.endswith(_HIGH):
            following[...] = np.where(leaf < 0, -1, 0)
        else:
            yield (leaf := following)


def zeros(type_: Type, shape: tuple[int, ...], table: Table) -> Values:
    try:
        return np.zeros(shape, dtype_of(type_))
    except (MemoryError, ValueError, OverflowError):
        raise table.error(f"{math.prod(shape) * type_.size:,} bytes do not fit in memory") from None


def value_bytes(type_: Type, table: Table, key: str) -> bytes:
    """An argument that is passed by value."""
    value = table.entries[key]
    if isinstance(value, str) and value.startswith(_BYTES):
        if not re.fullmatch(f"[0-9a-fA-F]{{{2 * type_.size}}}", digits := value[len(_BYTES) :]):
            raise table.error(f"{type_} takes {2 * type_.size} hexadecimal digits", key)
        return bytes.fromhex(digits)
    array = zeros(type_, (1,), table)
    _store(type_, array, value, table, key)
    return array.tobytes()


def value_of(type_: Type, data: bytes) -> object:
    """The reverse of `value_bytes`: numbers, or the bytes where numbers would lose some bits."""

    def numbers(data: bytes) -> list[bytes]:
        return [leaf.tobytes() for _, leaf in leaves(type_, np.frombuffer(data, dtype_of(type_)))]

    with suppress(Error):
        value = _written(type_, np.frombuffer(data, dtype_of(type_)))
        if numbers(value_bytes(type_, Table({"": value}), "")) == numbers(data):
            return value
    return _BYTES + data.hex()


def _written(type_: Type, array: Values) -> object:
    """The first element of an array, as a launch file has it."""
    match type_ := stored_as(type_):
        case Struct():
            return {name: _written(member, view) for name, member, view in members(type_, array)}
        case Array(element, length) | Vector(element, length):
            return [_written(element, array[:, index]) for index in range(length or 0)]
    return float(str(array[0])) if array.dtype.kind == "f" else int(array.flat[0])


def holds_pointers(type_: Type) -> bool:
    match type_:
        case Struct(record):
            return any(holds_pointers(field.type) for field in record.fields or ())
        case Array(element):
            return holds_pointers(element)
    return isinstance(type_, Pointer)


def source_of(table: Table) -> str | None:
    """Which of `fill`, `values`, `range` and the others gives a table's contents."""
    given = [key for key in CONTENTS if key in table]
    if len(given) > 1:
        raise table.error(f"'{given[0]}' and '{given[1]}' both give the contents; keep one")
    return given[0] if given else None


def implied_count(type_: Type, table: Table) -> int | None:
    """How many elements the contents have, where they have a length of their own."""
    match source_of(table):
        case "values":
            return len(table.need("values", list))
        case "range":
            numbers = sum(leaf.size for leaf in _to_fill(type_, zeros(type_, (1,), table)))
            return -(-_range(table)[2] // max(numbers, 1))
    return None


def fill(type_: Type, array: Values, table: Table, name: str, seed: int = 0) -> None:
    """Fills a zeroed array, whose first axis counts the elements, as its table says."""
    seed = table.whole("seed", 0) or seed
    match source_of(table):
        case "fill":
            _store(type_, array, table.entries["fill"], table, "fill")
        case "values":
            values = table.need("values", list)
            if len(values) != len(array):
                raise table.error(f"has {len(values)} for {len(array)} elements", "values")
            for index, value in enumerate(values):
                _store(type_, array[index : index + 1], value, table, f"values[{index}]")
        case "range":
            _fill_range(type_, array, table)
        case "random":
            # A seed that is written down gives the same data under any name.
            entropy = [seed] if "seed" in table else [seed, zlib.crc32(name.encode())]
            bits = np.random.PCG64(entropy)
            for leaf in _to_fill(type_, array):
                leaf[...] = _random(leaf.dtype, bits.random_raw(leaf.size), table).reshape(
                    leaf.shape
                )
        case "file":
            found = from_file(type_, table)
            if found.size != array.size:
                raise table.error(f"has {found.size} values, where {array.size} are wanted", "file")
            array[...] = found.reshape(array.shape)
        case "fields":
            fields = table.table("fields")
            for key, member, view in _named_members(type_, array, fields):
                inner = fields.table(key)
                inner.allow(*CONTENTS, "seed")
                fill(member, view, inner, f"{name}.{key}", seed)


def read_npy(path: Path) -> Values:
    with explained("read", path), path.open("rb") as stream:
        try:
            found: Values = np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, EOFError, MemoryError) as error:
            raise Error(f"{path} is not an array that numpy.save wrote: {error}") from None
    return found


def from_file(type_: Type, table: Table) -> Values:
    """The array of a .npy file, in the type's layout. No value is converted."""
    path = table.path("file")
    found = np.atleast_1d(read_npy(path))
    dtype = dtype_of(type_)
    if not found.size:
        raise table.error(f"{path} is empty")
    if found.dtype == np.uint8 and dtype.base != np.uint8:  # raw bytes fit any type
        if found.size % type_.size:
            raise table.error(f"the {found.size} bytes of {path} are not a whole number of {type_}")
        return np.frombuffer(bytearray(found.tobytes()), dtype)
    if not _same_numbers(found.dtype, dtype.base):
        wanted = f"{type_} needs {dtype.base}"
        raise table.error(f"{path} holds {found.dtype}, but {wanted}; convert it with astype()")
    if isinstance(type_, Vector) and type_.width == 3 == found.shape[-1]:
        found = np.pad(found, [*[(0, 0)] * (found.ndim - 1), (0, 1)])
    lanes = math.prod(dtype.shape)
    if found.size % lanes:
        raise table.error(f"the {found.size} values of {path} are not a whole number of {type_}")
    outer = found.ndim - len(dtype.shape)
    fits = outer > 0 and found.shape[outer:] == dtype.shape
    array = zeros(type_, found.shape[:outer] if fits else (found.size // lanes,), table)
    array[...] = found.reshape(array.shape)
    return array


def _same_numbers(found: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Whether two dtypes differ only in byte order and padding."""
    if found.names or wanted.names:
        return found.names == wanted.names and all(
            found[name].shape == wanted[name].shape
            and _same_numbers(found[name].base, wanted[name].base)
            for name in wanted.names or ()
        )
    return bool(np.can_cast(found, wanted, "equiv"))


def _named_members(type_: Type, array: Values, table: Table) -> list[tuple[str, Type, Values]]:
    if not isinstance(type_, Struct):
        raise table.error(f"{type_} is not a struct, and has no fields")
    known = {name: (name, member, view) for name, member, view in members(type_, array)}
    for key in table.entries:
        if key not in known:
            raise table.error(f"{type_} has no field '{key}'{suggestion(key, known, 'fields')}")
    return [known[key] for key in table.entries]


def _store(type_: Type, array: Values, value: object, table: Table, key: str) -> None:
    """Sets every element of an array to one value."""
    type_ = stored_as(type_)
    match type_, value:
        case Array(element), dict():
            _store(element, array, value, table, key)
        case _, dict():
            inner = Table({key: value}, table.file, table.place).table(key)
            for name, member, view in _named_members(type_, array, inner):
                _store(member, view, inner.entries[name], inner, name)
        case (Vector(element, length), list(items)) | (Array(element, length), list(items)):
            if len(items) != length:
                raise table.error(f"{type_} takes {length} values, not {len(items)}", key)
            axis = array.ndim - len(dtype_of(type_).shape)
            for index, item in enumerate(items):
                _store(element, array[(slice(None),) * axis + (index,)], item, table, key)
        case Struct(), list():
            raise table.error(f"write {type_} as a table of its fields: {{ name = value }}", key)
        case Scalar(), list():
            raise table.error(f"{type_} takes one number, not a list", key)
        case _:
            for leaf in _to_fill(type_, array):
                leaf[...] = _number(leaf.dtype, value, table, key)


def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _number(dtype: np.dtype[Any], value: object, table: Table, key: str) -> Any:
    least, greatest = _limits(dtype)
    if value in ("min", "max"):
        return least if value == "min" else greatest
    if not isinstance(value, int | float):
        raise table.error(f'expected a number, "min" or "max", not {value!r}', key)
    if isinstance(value, float) and dtype.kind == "f" and not math.isfinite(value):
        return value
    if isinstance(value, float) and dtype.kind != "f":
        if not value.is_integer():
            raise table.error(f"{value} is not a whole number, as {dtype} needs", key)
        value = int(value)
    if not least <= value <= greatest:
        raise table.error(f"{value} is outside {dtype}'s range, {least} to {greatest}", key)
    return value


def _numbers(table: Table, key: str, form: str, lengths: tuple[int, ...]) -> list[Any]:
    value = table.entries[key]
    if not (
        isinstance(value, list)
        and len(value) in lengths
        and all(type(item) in (int, float) and abs(item) < 1e308 for item in value)
    ):
        raise table.error(f"expected {form}, not {value!r}", key)
    return value


def _range(table: Table) -> tuple[Any, Any, int]:
    """The start, the step and the number of values."""
    start, stop, *rest = _numbers(table, "range", "[start, stop] or [start, stop, step]", (2, 3))
    step = rest[0] if rest else 1
    if not step or (stop - start) * step <= 0:
        raise table.error("is empty", "range")
    if all(isinstance(number, int) for number in (start, stop, step)):
        return start, step, -((start - stop) // step)
    return start, step, math.ceil(round(min((stop - start) / step, 2.0**63), 9))


def _fill_range(type_: Type, array: Values, table: Table) -> None:
    if isinstance(type_, Struct):
        raise table.error("a struct takes a range for each of its 'fields'", "range")
    start, step, count = _range(table)
    for leaf in _to_fill(type_, array):
        if count != leaf.size:
            raise table.error(f"has {count} values, where {leaf.size} are wanted", "range")
        for index in {0, min(1, count - 1), count - 1}:
            _number(leaf.dtype, start + index * step, table, "range")
        if leaf.dtype.kind == "f":
            values = float(start) + np.arange(count) * float(step)
        else:  # modulo 2^64, which is exact for every integer type
            first, stride = np.uint64(int(start) % 2**64), np.uint64(int(step) % 2**64)
            values = first + np.arange(count, dtype=np.uint64) * stride
        leaf[...] = values.reshape(leaf.shape)


def _random(dtype: np.dtype[Any], bits: Values, table: Table) -> Values:
    """Uniform numbers from `low` up to, but not including, `high`."""
    least, greatest = _limits(dtype)
    if table.entries["random"] is True:
        low, high = (0, 1) if dtype.kind == "f" else (least, greatest + 1)
    else:
        low, high = _numbers(table, "random", "true or [low, high]", (2,))
    if low >= high:
        raise table.error(f"{low} is not below {high}", "random")
    low = _number(dtype, low, table, "random")
    high = _number(dtype, high if dtype.kind == "f" else high - 1, table, "random")
    if dtype.kind == "f":
        share = (bits >> np.uint64(11)) * 2.0**-53
        values = (low * (1 - share) + high * share).astype(dtype)
        below_high = np.nextafter(dtype.type(high), dtype.type(low))
        return np.asarray(np.minimum(values, below_high))
    if (span := high - low + 1) < 2**64:
        bits = bits % np.uint64(span)
    return np.asarray((bits + np.uint64(low % 2**64)).astype(dtype))
