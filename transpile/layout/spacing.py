"""Takes the white space and comments between tokens, and gives forms that are safe to write out.

While a file is put together, a newline inside a comment or a directive is written `INNER`, so that
every real newline is a place where a line may be removed or a `#line` put in.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from ..language.source import Token, TokenKind, printable

DROPPED = "\x00"  # stands for a token that the output does not have
INNER = "\x06"
COMMENTED = "\x07"  # the rest of the line is a comment
_UNCHECKED, _CHECKED = "\x0e", "\x0f"

WIDTH = 120  # of the lines of guards and options
_MOST_UNPACKED = 8

_SPLICE_IN_DELIMITER = re.compile(r"(?<=[/*])(?:\\\n)++(?=[/*])")
_WOULD_CLOSE = re.compile(r"\*(?=(?:(?:\\|\?\?/) *\n)+/)")  # once odd spaces are plain ones
_TRIVIUM = re.compile(r"(/\*.*?\*/)|(//(?:\\\n|[^\n])*+)|\\\n", re.DOTALL)
_OWN_LINE = re.compile("#|//")
_CONTINUES = re.compile(r"(?:\\|\?\?/)\s*$")
_JOINED = re.compile(r"([-+<>&|#/.?])\1|[-+*/%&|^<>=!]=|->|/\*|<[:%]|[:%]>|%:")


def trivia(leading: str) -> str:
    """What stood before a token, in a form that cannot swallow what the output puts after it."""
    if not leading.strip(" \t\n"):
        return leading
    return _TRIVIUM.sub(_trivium, _SPLICE_IN_DELIMITER.sub("", printable(leading)))


def _trivium(match: re.Match[str]) -> str:
    if match[1]:
        return _WOULD_CLOSE.sub(r"\g<0> ", match[1]).replace("\n", INNER)
    if not match[2]:
        return "\n"
    first, *continued = match[2].split("\\\n")
    return INNER.join(map(_closed, [first, *(f"//{line}" for line in continued)]))


def _closed(line: str) -> str:
    return f"{line} //" if _CONTINUES.search(line) else line


def commented(text: str) -> str:
    """Any text as `//` lines."""
    lines = (line.removesuffix("\\").rstrip() for line in text.replace(COMMENTED, "").split(INNER))
    return INNER.join(_closed(f"// {line}".rstrip()) for line in lines) + COMMENTED


def continued(text: str) -> str:
    """Text as part of one directive."""
    return text.replace("\n", "\\" + INNER)


@lru_cache(maxsize=4096)
def must_part(left: str, right: str) -> bool:
    """Whether C++ would read two tokens as something else, with nothing between them."""
    last, first = left[-1:], right[:1]
    if (last.isalnum() or last in ("_", "$", '"', "'")) and (first.isalnum() or first in "_$\"'"):
        return True
    if left[:1].isdigit() or (left[:1] == "." and left != "."):
        return first == "." or (first in "+-" and last in "eEpP")
    return bool(_JOINED.match(last + first)) or (left == "." and first.isdigit())


def as_written(tokens: Iterable[Token], renamed: Mapping[str, str] | None = None) -> str:
    """Tokens with what stands between them. An unclosed quote becomes a comment."""
    parts, previous = [], ""
    for token in tokens:
        text = (renamed and renamed.get(token.text)) or printable(token.text)
        if token.kind is TokenKind.OTHER and text.lstrip("L")[0] in "\"'\\":
            text = " " + commented(text)
        if previous:
            parts.append(trivia(token.leading) or (" " if must_part(previous, text) else ""))
        parts.append(previous := text)
    return "".join(parts)


def without_dropped(gap: str) -> str:
    """Closes up what the dropped tokens leave, and removes the lines that had nothing else."""
    *lines, last = gap.split("\n")
    kept: list[str] = []
    removed = False
    for line in lines:
        if DROPPED in line:
            line = _close_up(line).rstrip()
            if kept and not line:
                removed = True
                continue
        elif removed and len(kept) > 1 and not (line.strip() or kept[-1].strip()):
            continue
        kept.append(line)
        removed = False
    return "\n".join([*kept, _close_up(last)])


def _close_up(line: str) -> str:
    return re.sub(rf"{DROPPED}[ \t]*", "", line)


def finished(text: str) -> str:
    """The text as it is written out. A block comment cannot start in a `//` and outlast it."""
    text = re.sub(rf"{COMMENTED}(?=[^\n{INNER}]*(?<!\\){INNER})(?!{INNER})", "\n", text)
    return re.sub(f"[{COMMENTED}{_UNCHECKED}{_CHECKED}]", "", text).replace(INNER, "\n")


def unchecked(text: str) -> str:
    """Marks lines that the plain printing has no counterpart of."""
    return f"{_UNCHECKED}{text}{_CHECKED}"


def checked_part(text: str) -> str:
    return re.sub(rf"{_UNCHECKED}[^{_CHECKED}]*{_CHECKED}", "", text)


def packed(statements: Sequence[str]) -> list[str]:
    """Lines of statements: one each if they are few, and else as many as fit."""
    lines: list[str] = []
    for text in statements:
        fits = (
            bool(lines)
            and len(lines[-1]) + len(text) < WIDTH
            and not _OWN_LINE.search(lines[-1] + text)
        )
        if fits and len(statements) > _MOST_UNPACKED:
            lines[-1] += f" {text}"
        else:
            lines.append(text)
    return lines
