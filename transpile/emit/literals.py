"""Values spelt so that C and CUDA both read them back exactly."""

from __future__ import annotations

import math
import struct

from ..language.types import Scalar

_OVERFLOWS_FLOAT = 2.0**128 - 2.0**103  # the least number that rounds to infinity
_ESCAPES = {ord("\n"): "\\n", ord("\t"): "\\t", ord('"'): '\\"', ord("\\"): "\\\\"}


def string(value: bytes) -> str:
    body = "".join(_ESCAPES.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in value)
    return '"' + body.replace("??", "?\\?") + '"'  # no trigraphs


def number(value: int | float, type_: Scalar) -> str:
    """A constant, perhaps signed. A `half` is spelt as a `float`, a narrow integer as `int`.

    No target has literals of 128 bits: the caller converts one of 64.
    """
    if type_.floating:
        return _floating(float(value), single=type_.bits < 64)
    suffix = ("" if type_.signed or type_.bits < 32 else "u") + ("ll" if type_.bits == 64 else "")
    if type_.bits >= 32 and type_.signed and value == type_.least:
        return f"({value + 1}{suffix} - 1)"
    return f"{int(value)}{suffix}"


def half_bits(value: float) -> int:
    """The encoding of a value that `half` can hold."""
    return int.from_bytes(struct.pack("<e", value), "little")


def _floating(value: float, *, single: bool) -> str:
    suffix = "f" if single else ""
    if math.isnan(value):
        return f'__builtin_nan{suffix}("")'
    if math.isinf(value):
        return f"{'-' if value < 0 else ''}__builtin_huge_val{suffix}()"
    if not single:
        return repr(value)
    exact = struct.pack("f", value)
    for digits in range(1, 10):
        shortest = float(f"{value:.{digits}g}")
        if abs(shortest) < _OVERFLOWS_FLOAT and struct.pack("f", shortest) == exact:
            break
    return f"{shortest!r}f"
