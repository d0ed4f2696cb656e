"""OpenCL's `printf` as calls of the target's, which knows no vectors and no `half`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..language import printf_format, tree
from ..language.printf_format import Conversion
from ..language.types import DOUBLE, FLOAT, INT, SCALARS, Numeric, Scalar, Vector, integer_like
from ..language.walk import without_casts
from ..lower import rewrites
from . import literals, printed
from .marks import spanned
from .printed import COMMA, Printed

if TYPE_CHECKING:
    from .printer import Printer

_MOST_ARGUMENTS = 32  # of CUDA's printf
_LENGTHS = {"hh": "char", "h": "short", "l": "long"}


@dataclass(eq=False, slots=True)
class NativePrintf(tree.Expr):
    """One call of the target's own `printf`, with arguments of the types that it expects."""

    format: bytes
    arguments: list[tree.Expr]
    letters: list[str] = field(default_factory=list)
    written: tree.String | None = None  # the author's format, if it needed no change


def print_printf(call: tree.BuiltinCall, printer: Printer) -> Printed:
    """A call that succeeds gives 0 in OpenCL, and a count in C and CUDA."""
    string, values = without_casts(call.arguments[0]), call.arguments[1:]
    assert isinstance(string, tree.String)
    temporaries = rewrites.Temporaries()
    pieces = printf_format.parse(string.value)
    if len(values) > _MOST_ARGUMENTS or any(isinstance(v.type, Vector) for v in values):
        values = [temporaries.reusable("value", value) for value in values]
    remaining = iter(values)
    calls = [NativePrintf(b"", [], type=INT)]
    for piece in pieces:
        if isinstance(piece, bytes):
            calls[-1].format += piece.replace(b"%", b"%%")
            continue
        for lane, value in enumerate(_lanes(next(remaining))):
            if len(calls[-1].arguments) == _MOST_ARGUMENTS:
                calls.append(NativePrintf(b"", [], type=INT))
            calls[-1].format += b"," * (lane > 0) + _specifier(piece)
            calls[-1].arguments.append(_as_expected(value, piece))
            calls[-1].letters.append(piece.letter)
    for surplus in remaining:
        temporaries.reusable("unused", surplus)
    if calls[0].format == string.value:
        calls[0].written = string
    result: tree.Expr = calls[0]
    for later in calls[1:]:
        result = tree.Comma(result, later, type=INT)
    if call not in printer.discarded:
        result = tree.Comma(result, tree.Literal(0, type=INT), type=INT)
    text, precedence = printer.expressions.value(temporaries.then(result))
    return Printed(f"({text})") if precedence == COMMA else Printed(text, precedence)


def print_native(call: NativePrintf, printer: Printer) -> Printed:
    expressions = printer.expressions
    printer.library.use("types.printf")
    text = literals.string(call.format)
    if call.written:
        text = spanned(expressions.string(call.written), call.written.span)
    arguments = [Printed(text)]
    for letter, argument in zip(call.letters, call.arguments, strict=True):
        literal = without_casts(argument)
        if letter == "s" and isinstance(literal, tree.String):
            arguments.append(Printed(spanned(expressions.string(literal), literal.span)))
        elif letter in "sp":
            pointer = "const char *" if letter == "s" else "const void *"
            arguments.append(printed.cast(pointer, expressions.value(argument)))
        else:
            arguments.append(expressions.value(argument))
    return printed.call("printf", arguments)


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
    letter = conversion.letter.replace("F", "f")
    return f"%{conversion.flags}{width}{precision}{length}{letter}".encode()


def _as_expected(value: tree.Expr, conversion: Conversion) -> tree.Expr:
    own = value.type.unqualified()
    if conversion.letter in "sp":
        return value
    if conversion.floating:
        return value if own == DOUBLE else rewrites.converted(value, FLOAT)
    if conversion.vector_width > 1 and not conversion.length and isinstance(own, Numeric):
        conversion = replace(conversion, length={8: "hh", 16: "h"}.get(own.element.bits, ""))
    wanted = SCALARS[_LENGTHS.get(conversion.length, "int")]
    if isinstance(own, Scalar) and not own.floating and wanted.bits == max(own.bits, 32):
        return value
    return rewrites.converted(value, integer_like(wanted, signed=conversion.letter in "dic"))
