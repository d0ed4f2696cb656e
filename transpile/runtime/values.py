"""Arguments that are passed by value, as the bytes that the kernel receives.

A conversion never changes a number by more than rounding it to a floating-point type.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ..language.errors import LaunchError
from ..language.types import Scalar, Type, Vector
from ..launch.arguments import LocalMemory as LocalMemory
from .dtypes import dtype_of, same_layout

CODES = {
    "bool": "B",
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "half": "e",
    "float": "f",
    "double": "d",
}
"""Each scalar type in the notation of the `struct` module."""


def encode(value: Any, type_: Type) -> bytes:
    if isinstance(value, bytes | bytearray):
        if len(value) != type_.size:
            raise LaunchError(f"got {len(value)} bytes, but its size is {type_.size}")
        return bytes(value)
    if isinstance(type_, Scalar):
        return _scalar(value, type_)
    if isinstance(value, np.void | np.ndarray) and value.dtype.kind == "V" and value.size == 1:
        if not same_layout(value.dtype, dtype_of(type_)):
            raise LaunchError(
                f"the dtype {value.dtype} does not have its layout; program.dtype() gives that"
            )
        return value.tobytes()
    if isinstance(type_, Vector):
        return _vector(value, type_)
    raise LaunchError(
        f"expected a NumPy structured scalar (see program.dtype()), got {describe(value)}"
    )


def describe(value: object) -> str:
    """What a value is, for a message."""
    if value is None:
        return "None"
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return f"a value of type {type(value).__name__}"


def _vector(value: Any, type_: Vector) -> bytes:
    if isinstance(value, np.ndarray) and value.ndim:
        value = value.ravel()
    elif not isinstance(value, Sequence) or isinstance(value, str):
        raise LaunchError(f"expected a sequence of {type_.width} numbers, got {describe(value)}")
    if len(value) not in (type_.width, type_.size // type_.element.size):
        raise LaunchError(f"expected {type_.width} components, got {len(value)}")
    return b"".join(_scalar(part, type_.element) for part in value).ljust(type_.size, b"\0")


def _scalar(value: Any, type_: Scalar) -> bytes:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.bool_):
        value = bool(value)
    if not isinstance(value, Real) or isinstance(value, np.timedelta64):
        raise LaunchError(f"expected a number, got {describe(value)}")
    number: Any = value
    if not type_.floating:
        number = _whole(number)
        if not type_.least <= number <= type_.greatest:
            raise LaunchError(f"{_brief(number)} is out of range, {type_.least}..{type_.greatest}")
        return int(number).to_bytes(type_.size, "little", signed=type_.signed)
    try:
        return struct.pack(f"={CODES[type_.name]}", number)
    except (OverflowError, struct.error):
        raise LaunchError(f"{_brief(number)} is out of range for {type_.name}") from None


def _whole(number: Any) -> int:
    if isinstance(number, int | np.integer):
        return operator.index(number)
    if not float(number).is_integer():
        raise LaunchError(f"expected an integer, got {number}")
    return int(number)


def _brief(number: Any) -> str:
    if isinstance(number, int) and number.bit_length() > 128:
        return f"an integer of {number.bit_length()} bits"
    return str(number)
