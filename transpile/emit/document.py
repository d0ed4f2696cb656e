"""A whole generated file: the opening comment, the helpers, and then the program."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..language.option_parser import as_flags
from ..language.source import printable
from ..language.version import VERSION
from . import layout
from .helper_header import code_or_include, listed
from .layout.indentation import shown_path
from .printer import Printer
from .style import Style

_WIDTH = 100


def assemble(
    printer: Printer, items: list[str], style: Style, command: Sequence[str]
) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The code, and `Generated.helpers`. `command` is what compiles the file."""
    program, library = printer.program, printer.library
    items = printer.finish(items)
    if printer.variant:
        body = layout.plain(items, program, line_directives=style.line_directives)
        return f"{library.code()}\n\n{body}".lstrip("\n"), ()
    body = layout.restore(
        items,
        program,
        relied_on=printer.relied_on,
        taken=library.names(),
        line_directives=style.line_directives,
    )
    source = shown_path(program.source.main.name)
    flags = shlex.join(as_flags(program.options, include_dirs=False))
    heading = [
        f"Translated from {source} by cl2cuda {VERSION}.",
        *[f"Options: {flags}"] * bool(flags),
        f"Compile with: {shlex.join(command)}",
    ]
    parts = ["\n".join(map(comment, heading))]
    if helpers := code_or_include(library, style):
        banners = [_banner("Helpers"), helpers, _banner(source)]
        parts += [helpers] if style.helpers else banners
    return "\n\n".join([*parts, body.lstrip("\n")]), listed(library)


def comment(text: str) -> str:
    """A comment of one line, whatever the text holds."""
    return "// " + printable(text).replace("\n", " ").rstrip("\\ \t").replace("??/", "?? /")


def _banner(title: str) -> str:
    return comment(f"---- {title} ----".ljust(_WIDTH - 3, "-"))
