"""Source text as tokens that remember where they were written.

Diagnostics and readable output both rest on this: a token knows its place, what stood before it
on the page, and the macro use that produced it.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

Span = tuple[int, int]
"""A half-open range of indexes into the preprocessed tokens of a program."""


class TokenKind(Enum):
    IDENTIFIER = auto()  # keywords too
    NUMBER = auto()  # a preprocessing number, not yet known to be a valid constant
    CHARACTER = auto()
    STRING = auto()
    PUNCTUATOR = auto()
    PRAGMA = auto()  # a whole `#pragma` or `_Pragma`; the text is what follows the word
    OTHER = auto()  # a stray character
    END = auto()  # closes every list of tokens


@dataclass(eq=False, slots=True)
class SourceFile:
    """One reading of a file. A header that is included twice has two."""

    name: str
    text: str
    included_from: Token | None = None


@dataclass(eq=False, slots=True)
class Expansion:
    """One use of a macro."""

    use: Token  # the macro's name where it was used; it may itself come from an expansion


@dataclass(eq=False, slots=True)
class Token:
    kind: TokenKind
    text: str
    file: SourceFile
    line: int  # with `column`, where it was spelt: inside the `#define`, for a macro's own token
    column: int
    leading: str = ""  # the white space and comments before it
    expansion: Expansion | None = None
