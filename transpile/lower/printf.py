"""Takes a call of OpenCL's `printf`, and gives calls of the target's, which knows no vectors.

    n = printf("%v2hld\\n", v)        n = (printf("%d,%d\\n", v.x, v.y), 0)

A call that succeeds gives 0 in OpenCL, and a count in C and CUDA.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from ..language import printf_format, tree
from ..language.classes import node
from ..language.printf_format import Conversion
from ..language.types import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    SCALARS,
    VOID,
    Array,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Vector,
    integer_like,
)
from ..language.walk import without_casts
from . import rewrites

_MOST_ARGUMENTS = 32  # of CUDA's printf
_LENGTHS = {"hh": "char", "h": "short", "l": "long"}
_SHORT_LENGTHS = {8: "hh", 16: "h"}  # by the bits of a lane


@node
class NativePrintf(tree.BuiltinCall):
    """One call of the target's own `printf`, with arguments of the types that it expects."""


def lower_printf(call: tree.BuiltinCall, *, used: bool) -> tree.Expr:
    string, values = without_casts(call.arguments[0]), call.arguments[1:]
    assert isinstance(string, tree.String)
    temporaries = rewrites.Temporaries()
    if len(values) > _MOST_ARGUMENTS or any(isinstance(v.type, Vector) for v in values):
        values = [temporaries.reusable("value", value) for value in values]
    remaining = iter(values)
    formats, arguments = [b""], [list[tree.Expr]()]
    for piece in printf_format.parse(string.value):
        if isinstance(piece, bytes):
            formats[-1] += piece.replace(b"%", b"%%")
            continue
        for lane, value in enumerate(_lanes(next(remaining))):
            if len(arguments[-1]) == _MOST_ARGUMENTS:
                formats.append(b"")
                arguments.append([])
            formats[-1] += b"," + _specifier(piece) if lane else _specifier(piece)
            arguments[-1].append(_as_expected(value, piece))
    for surplus in remaining:
        temporaries.reusable("unused", surplus)
    parts: list[tree.Expr] = []
    for text, given in zip(formats, arguments, strict=True):
        if text != string.value:
            string = tree.String(text, type=Array(CHAR, len(text) + 1))
        parts.append(NativePrintf(call.overload, [string, *given], type=INT))
    if used:
        parts.append(tree.Literal(0, type=INT))
    result = reduce(lambda left, right: tree.Comma(left, right, type=INT), parts)
    result = temporaries.then(result)
    return tree.Paren(result, type=INT) if isinstance(result, tree.Comma) else result


def _lanes(value: tree.Expr) -> list[tree.Expr]:
    if not isinstance(value.type, Vector):
        return [value]
    element = value.type.element
    return [tree.Swizzle(value, (lane,), type=element) for lane in range(value.type.width)]


def _specifier(conversion: Conversion) -> bytes:
    """With no `h` or `hh`, which CUDA lacks: the argument is narrowed instead."""
    width = "" if conversion.width is None else conversion.width
    precision = "" if conversion.precision is None else f".{conversion.precision}"
    length = "ll" if conversion.length == "l" and conversion.letter in "diouxX" else ""
    return f"%{conversion.flags}{width}{precision}{length}{conversion.letter}".encode()


def _as_expected(value: tree.Expr, conversion: Conversion) -> tree.Expr:
    own = value.type.unqualified()
    if conversion.letter == "s":
        return value
    if conversion.letter == "p":
        return tree.Cast(
            value, False, type=Pointer(VOID.qualified(const=True, space=Space.GENERIC))
        )
    if conversion.floating:
        return value if own == DOUBLE else rewrites.converted(value, FLOAT)
    if conversion.vector_width > 1 and not conversion.length and isinstance(own, Numeric):
        conversion = replace(conversion, length=_SHORT_LENGTHS.get(own.element.bits, ""))
    wanted = SCALARS[_LENGTHS.get(conversion.length, "int")]
    if isinstance(own, Scalar) and not own.floating and wanted.bits == max(own.bits, 32):
        return value
    return rewrites.converted(value, integer_like(wanted, signed=conversion.letter in "dic"))
