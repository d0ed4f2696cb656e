"""Calls of `printf`: the format is known here, so its arguments are checked against it."""

from __future__ import annotations

from ...language import builtins, printf_format, tree
from ...language.printf_format import Conversion
from ...language.source import Span
from ...language.types import INT, ULONG, Numeric, Pointer, Space, is_integer
from ...language.walk import without_casts
from . import conversions, literals
from .context import Context


def call(cx: Context, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    if not arguments:
        cx.fail(span[0], "'printf' needs a format")
    (overload,) = builtins.overloads("printf")
    string, values = _format(cx, arguments[0]), arguments[1:]
    try:
        pieces = printf_format.parse(string.value)
    except printf_format.FormatError as error:
        cx.fail(string, str(error))
    wanted = [piece for piece in pieces if isinstance(piece, Conversion)]
    if len(wanted) != len(values):
        message = f"the format converts {len(wanted)} values, and the call has {len(values)}"
        if len(values) < len(wanted):
            cx.fail(string, message)
        cx.warn("format", values[len(wanted)], message)
    for index, conversion in enumerate(wanted):
        values[index] = _argument(cx, values[index], conversion)
    for surplus in values[len(wanted) :]:
        if not isinstance(surplus.type, Numeric | Pointer):
            cx.fail(surplus, f"'printf' cannot take '{surplus.type.unqualified()}'")
    first = conversions.assigned(cx, string, overload.parameters[0], "the format")
    return tree.BuiltinCall(overload, [first, *values], type=INT, span=span)


def _format(cx: Context, argument: tree.Expr) -> tree.String:
    match without_casts(argument):
        case tree.String() as string:
            return string
        case tree.Name(tree.Variable(type=held, initializer=tree.Expr() as initializer)):
            text = without_casts(initializer)
            if isinstance(text, tree.String) and (held.const or held.space is Space.CONSTANT):
                cx.rely_on(text)
                return literals.string_of(text.value, (), argument.span)
    cx.fail(argument, "the format of 'printf' must be a string literal")


def _argument(cx: Context, value: tree.Expr, conversion: Conversion) -> tree.Expr:
    type_, letter, width = value.type.unqualified(), conversion.letter, conversion.vector_width
    written = f"%{f'v{width}' * (width > 1)}{conversion.length}{letter}"
    mismatch = f"'{written}' does not print '{type_}'"
    if isinstance(type_, Pointer):
        if letter in "sp":
            return value
        if width == 1 and not conversion.floating:
            cx.warn("format", value, mismatch)
            return conversions.cast(cx, value, ULONG)
    elif letter == "p" and is_integer(type_):
        return conversions.cast(cx, value, ULONG)
    elif isinstance(type_, Numeric) and type_.width == width and letter not in "sp":
        if type_.element.floating != conversion.floating:
            cx.warn("format", value, f"{mismatch}; the value is converted")
        return value
    cx.fail(value, mismatch)
