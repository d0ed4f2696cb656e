"""Takes the text of a number, a character or a string, and gives a node with its type and value."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from ...language import tree
from ...language.folding import round_float
from ...language.limits import MAX_NUMBER_LENGTH
from ...language.source import Span
from ...language.types import (
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    LONGLONG,
    UINT,
    ULONG,
    ULONGLONG,
    Array,
    Scalar,
    Space,
)
from ..parse import syntax
from .context import Context

_INTEGER = re.compile(
    r"(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9][0-9]*)([uU]?(?:ll|LL|[lL])?|(?:ll|LL|[lL])[uU])"
)
_DECIMAL = re.compile(
    r"((?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+)([fFhHlL]?)"
)
_HEXADECIMAL = re.compile(
    r"(0[xX](?=\.?[0-9a-fA-F])([0-9a-fA-F]*)\.?([0-9a-fA-F]*)[pP]([+-]?[0-9]+))([fFhHlL]?)"
)
_SUFFIXES = {"f": FLOAT, "h": HALF, "l": DOUBLE}
_ESCAPE = re.compile(
    rb"\\(?:x([0-9a-fA-F]+)|([0-7]{1,3})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))", re.DOTALL
)
_ESCAPES = dict(zip(b"abeEfnrtv", b"\a\b\x1b\x1b\f\n\r\t\v", strict=True))


def number(cx: Context, text: str, span: Span) -> tree.Expr:
    at = span[0]
    if len(text) > MAX_NUMBER_LENGTH:
        cx.fail(at, f"this number is longer than the limit of {MAX_NUMBER_LENGTH:,} characters")
    if parts := _INTEGER.fullmatch(text):
        digits, suffix = parts.groups()
        value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
        if value >> ULONGLONG.bits:
            cx.fail(at, f"'{text}' is too large for any integer type")
        return integer(value, _integer_type(value, suffix.lower(), digits[0] != "0"), span, text)
    if not (parts := _DECIMAL.fullmatch(text) or _HEXADECIMAL.fullmatch(text)):
        hint = f"; write '{text[:-1]}.0f'" if re.fullmatch("[0-9]+[fF]", text) else ""
        cx.fail(at, f"'{text[:40]}' is not a valid number{hint}")
    type_ = _SUFFIXES.get(parts.groups()[-1].lower()) or _unsuffixed(cx, at)
    if type_ is HALF:
        cx.pragmas.use("cl_khr_fp16", at, "a 'half' constant")
    return tree.Literal(_floating(parts[1], type_.bits), text, type=type_, span=span)


def integer(value: int, type_: Scalar, span: Span, text: str = "") -> tree.Expr:
    """The targets have no literals of more than 64 bits, so such a value is put together."""
    if LONG.least <= value <= ULONG.greatest:
        return tree.Literal(value, text, type=type_, span=span)
    high, low = (tree.Literal(half, type=type_) for half in divmod(value, 1 << 64))
    shifted = tree.Binary("<<", high, tree.Literal(64, type=INT), type=type_)
    return tree.Paren(tree.Binary("|", shifted, low, type=type_), type=type_, span=span)


def _integer_type(value: int, suffix: str, decimal: bool) -> Scalar:
    """The first that holds the value, of those that C99 6.4.4.1 lists for its form."""
    unsigned = "u" in suffix
    ranks = ((INT, UINT), (LONG, ULONG), (LONGLONG, ULONGLONG))
    for signed_type, unsigned_type in ranks[suffix.count("l") :]:
        if value <= signed_type.greatest and not unsigned:
            return signed_type
        if value <= unsigned_type.greatest and (unsigned or not decimal):
            return unsigned_type
    return ULONGLONG


def _unsuffixed(cx: Context, at: int) -> Scalar:
    has_double = cx.assumes_double or cx.pragmas.enabled("cl_khr_fp64", at)
    return DOUBLE if has_double and not cx.options.single_precision_constant else FLOAT


@lru_cache(maxsize=1024)
def _floating(digits: str, bits: int) -> float:
    """Rounded once, from the exact value: through `double` would round twice."""
    parts = _HEXADECIMAL.fullmatch(digits)
    try:
        nearest = float.fromhex(digits) if parts else float(digits)
    except OverflowError:
        return math.inf
    if bits == 64 or nearest in (0, math.inf):
        return nearest
    type_ = FLOAT if bits == 32 else HALF
    below, above = (round_float(math.nextafter(nearest, to), type_) for to in (0, math.inf))
    if below == above:  # it is not near a tie
        return below
    from fractions import Fraction  # slow to import

    if parts:
        exact = int(parts[2] + parts[3], 16) * Fraction(2) ** (int(parts[4]) - 4 * len(parts[3]))
    else:
        exact = Fraction(digits)
    return round_float(exact, type_)


def character(cx: Context, text: str, span: Span) -> tree.Literal:
    codes = _unescaped(cx, text, span[0])
    if not codes:
        cx.fail(span[0], "the character constant is empty")
    if not text.isascii():
        cx.fail(span[0], "this character does not fit in a 'char'")
    value = int.from_bytes(codes[-4:], "big", signed=len(codes) == 1 or len(codes) >= 4)
    return tree.Literal(value, text, type=INT, span=span)


def string(cx: Context, node: syntax.Strings) -> tree.String:
    value = b"".join([_unescaped(cx, piece.value, piece.index) for piece in node.pieces])
    return string_of(value, tuple(piece.value for piece in node.pieces), node.coord)


def string_of(value: bytes, pieces: tuple[str, ...], span: Span | None) -> tree.String:
    type_ = Array(CHAR, len(value) + 1).qualified(space=Space.CONSTANT)
    return tree.String(value, pieces, type=type_, span=span)


def _unescaped(cx: Context, text: str, at: int) -> bytes:
    if text[0] == "L":
        cx.fail(at, "OpenCL C has no wide characters")

    def replace(escape: re.Match[bytes]) -> bytes:
        hexadecimal, octal, universal, plain = escape.groups()
        if universal:
            code = int(universal[1:], 16)
            if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code).encode()
        elif plain:
            if plain not in b"xuU":
                return bytes([_ESCAPES.get(plain[0], plain[0])])
        elif (code := int(hexadecimal, 16) if hexadecimal else int(octal, 8)) < 256:
            return bytes([code])
        cx.fail(at, f"invalid escape sequence '{escape[0][:12].decode()}'")

    return _ESCAPE.sub(replace, text[1:-1].encode("utf-8", "surrogateescape"))
