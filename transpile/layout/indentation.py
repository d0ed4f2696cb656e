"""The plain layout: takes printed items, and gives one statement a line, indented by its braces."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..emit.code import Named
from ..language.source import Span, Token, printable
from ..language.tree import Program

INDENT = "    "
DEEPEST = 24  # levels; past it the text would grow with the square of the nesting
Place = tuple[str, int]
"""A source file's name, and a line of it."""

_NOT_CODE = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|//.*|/\*.*?\*/""")


def plain(items: list[Named], program: Program, *, line_directives: bool) -> str:
    lines: list[str] = []
    directives = LineDirectives() if line_directives else None
    depth = 0
    was_long = False
    for item in items:
        own = list(_lines(item))
        is_long = len(own) > 1
        if lines and (was_long or is_long):
            own.insert(0, ("", None))
        was_long, place = is_long, None
        for line, span in own:
            if directives:
                place = place_of(program.tokens[span[0]]) if span else place
                lines += directives.before(place if line.strip("{}") else None)
            level = depth
            if ("{" in line or "}" in line) and line[0] != "#":
                code = _NOT_CODE.sub("", line)
                level -= code.startswith("}")
                depth += code.count("{") - code.count("}")
            lines.append(INDENT * min(level, DEEPEST) + line if line else "")
    return "\n".join(lines) + "\n" if lines else ""


def _lines(item: Named) -> Iterator[tuple[str, Span | None]]:
    """Each line, with the first node that starts in it."""
    line, span = "", None
    for piece in item:
        if not isinstance(piece, str):
            span = span or piece
        elif "\n" in piece:
            *ended, line = (line + piece).split("\n")
            for text in ended:
                yield text.strip(), span
                span = None
        else:
            line += piece
    yield line.strip(), span


def place_of(token: Token, above: int = 0) -> Place:
    """The place of a line that stands that many lines above a token."""
    site = token.site
    return site.file.name, site.line - above


class LineDirectives:
    """Gives a `#line` only where counting on from the last one would be wrong."""

    def __init__(self) -> None:
        self._file: str | None = None
        self._line = 0

    def before(self, place: Place | None) -> list[str]:
        """Called for every line of output, with the source line that it stands for, if any."""
        self._line += 1
        if place is None or place == (self._file, self._line):
            return []
        file, line = place
        name = "" if file == self._file else f' "{line_name(shown_path(file))}"'
        self._file, self._line = file, max(line, 1)
        return [f"#line {self._line}{name}"]


def back_to_output(code: str, name: str) -> str:
    """Whole lines of code, and a `#line` that gives what follows its place in the named file."""
    following = code.count("\n") + 2
    return f'{code}#line {following} "{line_name(shown_path(name))}"\n'


def shown_path(name: str) -> str:
    """A file's name for the output: on one line, and never absolute."""
    if os.path.isabs(name):
        relative = os.path.relpath(name)
        name = os.path.basename(name) if relative.startswith(os.pardir) else relative
    return printable(name).replace("\n", " ")


def line_name(path: str) -> str:
    """For the string of a `#line`. With line information, ptxas fails on a quote in a name."""
    return re.sub(r"[\\?]", r"\\\g<0>", printable(path)).replace("\n", " ").replace('"', "'")
