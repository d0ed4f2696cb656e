"""Takes the arguments of a `printf`, and gives a call whose format is a literal that fits them.

printf(WIDE ? "%8d" : "%d", n)    ->    printf("%8d", n), if WIDE is a constant
                                  ->    WIDE ? printf("%8d", n) : printf("%d", n), if it is not
"""

from __future__ import annotations

from functools import partial

from ...language import builtins, printf_format, tree
from ...language.folding import fold, initial_value
from ...language.printf_format import Conversion
from ...language.source import Span
from ...language.types import INT, ULONG, Numeric, Pointer, is_integer
from ...language.walk import without_casts, without_spans
from . import conversions, literals
from .context import Context

_constant = partial(fold, through_variables=True)


def call(cx: Context, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    if not arguments:
        cx.fail(span[0], "'printf' needs a format")
    (overload,) = builtins.overloads("printf")
    values = [conversions.within_64_bits(value) for value in arguments[1:]]
    match without_casts(arguments[0]):
        case tree.Conditional(test, tree.Expr() as then, otherwise) if _constant(test) is None:
            calls = [call(cx, [format_, *values], span) for format_ in (then, otherwise)]
            choice = tree.Conditional(test, calls[0], calls[1], type=INT)
            return tree.Paren(without_spans(choice), type=INT, span=span)
    string = _format(cx, arguments[0])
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
    if isinstance(string := without_casts(argument), tree.String):
        return string
    if (text := _text(cx, argument, set())) is None:
        cx.fail(argument, "the format of 'printf' must be a constant string")
    return literals.string_of(text, (), argument.span)


def _text(cx: Context, pointer: tree.Expr, followed: set[tree.Expr]) -> bytes | None:
    """The string that a constant pointer points to."""
    match place := without_casts(pointer):
        case tree.String(value):
            return value
        case tree.Conditional(test, then, otherwise) if (holds := _constant(test)) is not None:
            return _text(cx, (then or test) if holds else otherwise, followed)
        case tree.Binary("+", base, offset) | tree.AddressOf(tree.Index(base, offset)):
            text, skipped = _text(cx, base, followed), _constant(offset)
            if text is None or not isinstance(skipped, int) or skipped < 0:
                return None
            return text[skipped:]
    initializer = initial_value(place)
    if initializer is None or initializer in followed:
        return None
    return _text(cx, initializer, followed | {initializer})


def _argument(cx: Context, value: tree.Expr, conversion: Conversion) -> tree.Expr:
    type_, letter, width = value.type.unqualified(), conversion.letter, conversion.vector_width
    written = f"%{f'v{width}' if width > 1 else ''}{conversion.length}{letter}"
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
