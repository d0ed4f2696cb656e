"""`Code`, which printers give: spellings and symbols, grouped by the node that each came from.

    if (n) return;      Spanned(span, ("if (", Spanned(span_of_n, n), ") ", "return;"))

A string is a fixed spelling of whole words. A symbol stands for itself until the namer has seen
which names the file needs. Nothing is written `""`, so that it tests false.

Code has one statement a line and no indentation. A line that starts with `#` is a directive, and
one that starts with `//` is a comment of the translator's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from ..language.classes import node
from ..language.source import Span
from ..language.tree import Symbol


@node
class Spanned:
    """The code of the node that has these source tokens."""

    span: Span
    code: Code


Code: TypeAlias = "str | Symbol | Spanned | Sequence[Code]"
Piece: TypeAlias = str | Symbol | Span | None  # a span opens a node, and None closes one
Named: TypeAlias = list[str | Span | None]  # the pieces of a top-level item, with symbols named

_HOLE = re.compile("\x04(\\d+)\x05")


def spanned(code: Code, span: Span | None) -> Code:
    return Spanned(span, code) if span and code else code


def joined(separator: str, codes: Iterable[Code]) -> Code:
    """Those that are not empty, with the separator between them."""
    parts: list[Code] = []
    for code in codes:
        if code:
            parts += (separator, code)
    return parts[1:] or ""


def lines(*codes: Code) -> Code:
    return joined("\n", codes)


def flattened(code: Code) -> list[Piece]:
    pieces: list[Piece] = []
    append = pieces.append

    def add(parts: Sequence[Code]) -> None:
        for part in parts:
            if type(part) is str:
                append(part)
            elif type(part) is Spanned:
                append(part.span)
                add((part.code,))
                append(None)
            elif isinstance(part, (tuple, list)):
                add(part)
            else:
                append(part)  # type: ignore[arg-type]  # no other sequence is used

    add((code,))
    return pieces


def first_spelling(code: Code) -> str:
    """What the code starts with; nothing, if that is a symbol."""
    while code and isinstance(code, (Spanned, tuple, list)):
        code = code.code if isinstance(code, Spanned) else code[0]
    return code if isinstance(code, str) else ""


class Holes:
    """Takes code through a template, which handles only strings.

    It must merely paste them and, for CUDA, never into a comment or a string literal.
    """

    def __init__(self) -> None:
        self._held: list[Code] = []

    def __call__(self, code: Code) -> str:
        """What stands for the code among a template's arguments."""
        if isinstance(code, str):
            return code
        self._held.append(code)
        return f"\x04{len(self._held) - 1}\x05"

    def filled(self, text: str | None) -> Code:
        """What a template wrote, with the code back in its holes."""
        parts = _HOLE.split(text or "")
        return joined("", (self._held[int(x)] if k % 2 else x for k, x in enumerate(parts)))
