"""Splits a file into preprocessing tokens.

One regular expression matches the white space and comments before a token, and the token. It runs
on the text with continued lines joined and trigraphs replaced; positions, and what stands before
each token, are then taken from the text as it was written.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from sys import intern

from ...language.diagnostics import Reporter
from ...language.limits import MAX_SOURCE_TOKENS
from ...language.source import SourceFile, Token, TokenKind

IDENTIFIER = r"""(?!L["'])(?:[^\W\d]|\$)[\w$]*+"""
NUMBER = r"\.?[0-9](?:[eEpP][+-]|[\w.$])*+"
PUNCTUATOR = r"[][(){},;?:~]|\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||\#\#?|[-+*/%&|^<>=!]=?|\."
STRING = r'''L?"(?:[^"\\\n]|\\[^\n])*+"'''
CHARACTER = r"L?'(?:[^'\\\n]|\\[^\n])*+'"

_TOKEN = re.compile(
    rf"""(?:[ \t\f\v]++|/\*.*?\*/|//[^\n]*+)*+
    (\n(?:[ \t\f\v\n]++|/\*.*?\*/|//[^\n]*+)*+)?
    (?: ({IDENTIFIER})
      | ({NUMBER})
      | (/\*)
      | (<:|:>|<%|%>|%:%:|%:)
      | ({PUNCTUATOR})
      | ({STRING})
      | ({CHARACTER})
      | (L?["'][^\n]*+|.)
      | (\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_NEWLINE, _OPEN_COMMENT, _DIGRAPH, _END = 1, 4, 5, 10
_KINDS = {
    2: TokenKind.IDENTIFIER,
    3: TokenKind.NUMBER,
    _OPEN_COMMENT: TokenKind.OTHER,
    _DIGRAPH: TokenKind.PUNCTUATOR,
    6: TokenKind.PUNCTUATOR,
    7: TokenKind.STRING,
    8: TokenKind.CHARACTER,
    9: TokenKind.OTHER,
    _END: TokenKind.END,
}
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}
_TRIGRAPHS = dict(zip("=(/)'<!>-", "#[\\]^{|}~", strict=True))
_REPLACED = re.compile(r"\\\n|\?\?([=(/)'<!>-])")
_COMMENT = re.compile(r"/\*.*?\*/|//(?:\\\n|[^\n])*+", re.DOTALL)
_AFTER_A_LETTER = re.compile(r"(?<=[^\0-\x7f])\\\n[ \t]*+(?!//|\n|\Z)")


def lex(file: SourceFile, reporter: Reporter) -> list[list[Token]]:
    """The file's directives and the runs of lines between them. The last list is the END token.

    A list is a directive if it starts with `#`.
    """
    written = file.text
    text, shifts = _joined(written)
    passages: list[list[Token]] = []
    current: list[Token] = []
    in_directive = False
    line, line_start, previous_end, shift = 1, 0, 0, 0
    for count, match in enumerate(_TOKEN.finditer(text)):
        group = match.lastindex or _END
        start, end = match.span(group)
        spelling = intern(text[start:end])  # less memory, and faster look-ups
        while shifts and shifts[-1] <= start:
            shifts.pop()
            shift += 2
        start += shift
        leading = written[previous_end:start]
        if "\n" in leading:
            if "\\\n" in leading and not leading.isascii():
                _warn_of_lost_line(file, leading, previous_end, reporter)
            line += leading.count("\n")
            line_start = previous_end + leading.rindex("\n") + 1
        token = Token(_KINDS[group], spelling, file, line, start - line_start + 1, leading, start)
        if shifts and shifts[-1] < end:
            while shifts and shifts[-1] < end:
                shifts.pop()
                shift += 2
            if breaks := written.count("\n", start, end + shift):
                line += breaks
                line_start = written.rindex("\n", start, end + shift) + 1
        previous_end = end + shift

        if group == _END:
            passages.append([token])
            break
        if group == _DIGRAPH:
            token.text = spelling = _DIGRAPHS[spelling]
        elif group == _OPEN_COMMENT:
            reporter.fatal(token, "this comment is never closed")
        if count >= MAX_SOURCE_TOKENS:
            reporter.fatal(token, f"the source has more than the limit of {count:,} tokens")
        if not count or ((in_directive or spelling == "#") and match.start(_NEWLINE) >= 0):
            in_directive = spelling == "#"
            current = []
            passages.append(current)
        current.append(token)
    return passages


def _warn_of_lost_line(file: SourceFile, leading: str, offset: int, reporter: Reporter) -> None:
    """In Shift JIS, GBK and Big5 the second byte of some letters is a backslash."""
    for comment in _COMMENT.finditer(leading):
        if comment[0].startswith("//") and (found := _AFTER_A_LETTER.search(comment[0])):
            at = offset + comment.start() + found.start()
            line, column = file.text.count("\n", 0, at) + 1, at - file.text.rfind("\n", 0, at)
            reporter.warning(
                "continued-comment",
                Token(TokenKind.OTHER, "\\", file, line, column, "", at),
                "this comment ends in a backslash, so the next line is part of it; "
                "if that is half of a letter, save the file as UTF-8",
            )
            return


def _joined(written: str) -> tuple[str, list[float]]:
    """The text to scan; and, last first, the places in it where two characters are missing."""
    shifts: list[float] = []
    missing = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal missing
        missing += 2
        shifts.append(match.end() - missing - (0.5 if match[1] else 0))  # within a trigraph
        return _TRIGRAPHS[match[1]] if match[1] else ""

    return _REPLACED.sub(replace, written), shifts[::-1]


def kind_of(text: str) -> TokenKind | None:
    """What kind of token the text is, or None if it is not exactly one."""
    match = _TOKEN.match(text)
    if not match or match.span(group := match.lastindex or _END) != (0, len(text)):
        return None
    return None if _KINDS[group] is TokenKind.OTHER else _KINDS[group]


def is_spaced(token: Token) -> bool:
    return bool(token.leading.replace("\\\n", ""))


def spell(tokens: Iterable[Token]) -> str:
    """The tokens on one line, with a space wherever anything stood between two."""
    return "".join(f" {t.text}" if is_spaced(t) else t.text for t in tokens).lstrip(" ")
