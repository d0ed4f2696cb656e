"""Source text as tokens that remember where they were written.

Diagnostics and readable output both rest on this: a token knows its place, what stood before it
on the page, and the macro use that produced it.

Text is UTF-8, with other bytes kept as by the `surrogateescape` error handler, so that a string
literal has the bytes that its file has.
"""

from __future__ import annotations

from dataclasses import field
from enum import Enum, auto

from .classes import node

Span = tuple[int, int]
"""A half-open range of indexes into the preprocessed tokens of a program."""

COMMAND_LINE = "<command line>"  # the file name of options and of -D macros
BUILT_IN = "<built-in>"  # the file name of predefined macros


class TokenKind(Enum):
    IDENTIFIER = auto()  # keywords too
    NUMBER = auto()  # a preprocessing number, not yet known to be a valid constant
    CHARACTER = auto()
    STRING = auto()
    PUNCTUATOR = auto()  # a digraph has the text of what it stands for
    PRAGMA = auto()  # a whole `#pragma` or `_Pragma`; the text is what follows the word
    OTHER = auto()  # a stray character, or an unclosed quote with the rest of its line
    END = auto()  # closes every list of tokens

    __hash__ = object.__hash__  # Enum's own runs Python code, once for each token


@node
class SourceFile:
    """One reading of a file. A header that is included twice has two."""

    name: str
    text: str = field(repr=False)
    included_from: Token | None = field(default=None, repr=False)


@node
class Macro:
    """One definition of a macro."""

    name: Token
    parameters: tuple[str, ...] | None  # None for an object-like macro
    body: list[Token]
    variadic: bool = False  # the last parameter takes the remaining arguments
    computed: bool = False  # like `__LINE__`: each use has a body of its own


@node
class Expansion:
    """One use of a macro."""

    use: Token  # the macro's name where it was used; it may itself come from an expansion
    macro: Macro = field(repr=False)
    arguments: list[list[Token]] = field(repr=False)  # as written
    punctuation: list[Token] = field(repr=False)  # the parentheses, and the commas between


@node
class Token:
    kind: TokenKind
    text: str
    file: SourceFile
    line: int  # with `column`, where it was spelt: inside the `#define`, for a macro's own token
    column: int
    leading: str = ""  # the white space and comments before it
    offset: int = 0  # into the file's text; `#line` does not change it
    expansion: Expansion | None = None  # the last use that it passed through
    slot: int = 0  # what it stands for in that macro's body, as an index
    argument: Token | None = field(default=None, repr=False)  # what it was before that use
    painted: bool = False  # it names a macro that it may never be expanded as

    @property
    def site(self) -> Token:
        """The token outside every `#define` that this one is, or is a result of."""
        token = self
        while token.expansion:
            token = token.argument or token.expansion.use
        return token


_UNPRINTABLE = dict.fromkeys((*range(9), *range(14, 32), 127), "\ufffd")
_UNPRINTABLE |= dict.fromkeys((11, 12, 13, 0x85, 0x2028, 0x2029), " ")
_UNPRINTABLE |= {0xDC00 + byte: chr(byte) if byte >= 0xA0 else "\ufffd" for byte in range(128, 256)}


def printable(text: str) -> str:
    """The text without control characters but tab and newline, and stray bytes read as Latin-1."""
    return text.translate(_UNPRINTABLE)
