"""Takes a printer and its code, and gives a whole file: opening comment, helpers and program."""

from __future__ import annotations

import shlex

from .. import layout
from ..emit.code import Code
from ..emit.helper_header import listed
from ..emit.printer import Printer
from ..emit.style import Style
from ..language.diagnostics import Reporter
from ..language.folding import size_of
from ..language.option_parser import as_flags
from ..language.source import printable
from ..language.version import VERSION
from ..launch.signature import Generated
from .draft import Draft
from .indentation import shown_path

_WIDTH = 100


def assemble(
    printer: Printer, codes: list[Code], style: Style, compiler: str, flags: tuple[str, ...]
) -> Generated:
    """All but the kernels' signatures. `compiler` is a command that compiles it, given `flags`."""
    program, library = printer.program, printer.library
    items = printer.finish(codes)
    if printer.variant or not library.dialect.overloads:
        body = layout.Restored(layout.plain(items, program, line_directives=style.line_directives))
    else:
        for kernel in program.kernels if style.launchers else ():
            for parameter in kernel.parameters:  # the host's types have their lengths as numbers
                size_of(getattr(parameter.type, "target", parameter.type))
        body = layout.restore(items, program, style, library.names())
        library.helpers += body.helpers
    if printer.variant:
        return Generated(f"{library.code()}\n\n{body.code}".lstrip("\n"), {}, flags)
    source = " + ".join(shown_path(main.name) for main in program.source.mains)
    options = shlex.join(as_flags(program.options, include_dirs=False))
    heading = [
        f"Translated from {source} by cl2cuda {VERSION}.",
        f"Options: {options}" if options else "",
        f"Compile with: {' '.join([compiler, *flags])}",
    ]
    parts = ["\n".join(map(comment, filter(None, heading)))]
    if style.helpers:
        parts.append(f'#include "{style.helpers}"')
    elif helpers := library.code():
        parts += [banner("Helpers"), helpers, banner(source)]
    code = "\n\n".join([*parts, body.code.lstrip("\n")])
    reporter = Reporter(program.options)
    if body.lost:
        reporter.warning("lost-layout", program.tokens[0], body.lost)
        reporter.raise_errors()
    warnings = tuple(reporter.diagnostics)
    return Draft(
        code,
        {},
        flags,
        listed(library),
        body.includes,
        diagnostics=warnings,
        options=program.options,
    )


def before_program(code: str, text: str, style: Style) -> str:
    """A file of `assemble` with more text after its helpers."""
    last = f'#include "{style.helpers}"' if style.helpers else "\n// ---- "
    place = code.find(last, 0 if style.helpers else code.find(last) + 1)
    end = code.index("\n\n", max(place, 0)) + 2
    return f"{code[:end]}{text}\n{code[end:]}" if text else code


def comment(text: str) -> str:
    """A comment of one line, whatever the text holds."""
    return "// " + printable(text).replace("\n", " ").rstrip("\\ \t").replace("??/", "?? /")


def banner(title: str) -> str:
    return comment(f"---- {title} ----".ljust(_WIDTH - 3, "-"))
