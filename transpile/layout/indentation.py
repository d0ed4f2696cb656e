"""The plain layout: one statement a line, indented by its braces."""

from __future__ import annotations

import os
import re

from ..emit.marks import OPEN, unmarked
from ..language.source import Token, printable
from ..language.tree import Program

INDENT = "    "
DEEPEST = 24  # levels; past it the text would grow with the square of the nesting
_FIRST_MARK = re.compile(rf"{OPEN}(\d+)")
_NOT_CODE = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|//.*|/\*.*?\*/""")


def plain(items: list[str], program: Program, *, line_directives: bool) -> str:
    """Marked text as code, with nothing of the author's layout."""
    lines: list[str] = []
    directives = LineDirectives() if line_directives else None
    depth = 0
    was_long = False
    for item in filter(None, items):
        marked_lines = item.strip("\n").split("\n")
        if lines and (was_long or len(marked_lines) > 1):
            marked_lines.insert(0, "")
        was_long = "\n" in item.strip("\n")
        place = None
        for marked in marked_lines:
            line = unmarked(marked).strip()
            if directives:
                if mark := _FIRST_MARK.search(marked):
                    place = program.tokens[int(mark[1])]
                lines += directives.before(place if line.strip("{}") else None)
            level = depth
            if ("{" in line or "}" in line) and line[0] != "#":
                code = _NOT_CODE.sub("", line)
                level -= code.startswith("}")
                depth += code.count("{") - code.count("}")
            lines.append(INDENT * min(level, DEEPEST) + line if line else "")
    return "\n".join(lines) + "\n" if lines else ""


class LineDirectives:
    """Gives a `#line` only where counting on from the last one would be wrong."""

    def __init__(self) -> None:
        self._file: str | None = None
        self._line = 0

    def before(self, token: Token | None, above: int = 0) -> list[str]:
        """Called for every line of output, with the source token that it stands for, if any.

        `above` is how many lines it stands above that token.
        """
        self._line += 1
        if token is None:
            return []
        site = token.site
        if (site.file.name, site.line - above) == (self._file, self._line):
            return []
        name = "" if site.file.name == self._file else f' "{_escaped(site.file.name)}"'
        self._file, self._line = site.file.name, max(site.line - above, 1)
        return [f"#line {self._line}{name}"]


def back_to_output(code: str, name: str) -> str:
    """Whole lines of code, and a `#line` that gives what follows its place in the named file."""
    following = code.count("\n") + 2
    return f'{code}#line {following} "{_escaped(name)}"\n'


def shown_path(name: str) -> str:
    """A file's name for the output: on one line, and never absolute."""
    if os.path.isabs(name):
        relative = os.path.relpath(name)
        name = os.path.basename(name) if relative.startswith(os.pardir) else relative
    return printable(name).replace("\n", " ")


def _escaped(name: str) -> str:
    return re.sub(r'[\\"?]', r"\\\g<0>", shown_path(name))
