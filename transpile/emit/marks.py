"""Marked text: generated code that remembers where it came from.

The printer works on plain strings with two kinds of marks in them, made of control characters
that it never lets through from the source:

- The text of a node that has a span is bracketed with that span. Brackets nest as nodes do. Layout
  reads them to put the author's comments, line breaks and macros back.
- A symbol is a placeholder, until the namer has seen which names the generated code needs.

Marked text has one statement a line and no indentation. A line that starts with `#` is a
directive, and one that starts with `//` is a comment of the translator's own.
"""

from __future__ import annotations

import re

from ..language.source import Span

OPEN, BODY, CLOSE = "\x01", "\x02", "\x03"
SYMBOL, SYMBOL_END = "\x04", "\x05"

SPAN_MARK = re.compile(rf"{OPEN}(\d+),(\d+){BODY}|{CLOSE}")
SYMBOL_MARK = re.compile(rf"{SYMBOL}(\d+){SYMBOL_END}")


def spanned(text: str, span: Span | None) -> str:
    return f"{OPEN}{span[0]},{span[1]}{BODY}{text}{CLOSE}" if span else text


def unmarked(text: str) -> str:
    """The text without its span marks."""
    return SPAN_MARK.sub("", text)
