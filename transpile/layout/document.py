"""Takes a printer and its code, and gives the text of a variant, or the draft of a file."""

from __future__ import annotations

from ..emit.code import Code
from ..emit.helper_header import listed
from ..emit.printer import Printer
from ..emit.style import Style
from ..language.diagnostics import Reporter
from ..language.folding import size_of
from ..language.source import printable
from ..launch.signature import Generated
from .indentation import plain, shown_path

_BANNER_WIDTH = 100


def assemble(
    printer: Printer, codes: list[Code], style: Style, compiler: str, flags: tuple[str, ...]
) -> Generated:
    """All but the kernels' signatures. `compiler` is a command that compiles it, given `flags`."""
    program, library = printer.program, printer.library
    printer.namer.taken |= style.taken
    items = printer.finish(codes)
    if printer.variant:
        code = plain(items, program, line_directives=style.line_directives)
        return Generated(f"{library.code()}\n\n{code}".lstrip("\n"), {}, flags)
    from . import restoring  # slow to import, and the runtime has no use for it
    from .draft import Draft

    if not library.dialect.overloads or program.source.first:
        body = restoring.unrestored(items, program, style)
    else:
        for kernel in program.kernels if style.launchers else ():
            for parameter in kernel.parameters:  # the host's types have their lengths as numbers
                size_of(getattr(parameter.type, "target", parameter.type))
        body = restoring.restore(items, program, style, library.names() | style.taken)
    reporter = Reporter(program.options)
    if body.lost:
        reporter.warning("lost-layout", program.tokens[0], body.lost)
        reporter.raise_errors()
    return Draft(
        "",
        {},
        flags,
        listed(library),
        diagnostics=tuple(reporter.diagnostics),
        page=body.page,
        options=program.options,
        style=style,
        source=" + ".join(shown_path(main.name) for main in program.source.mains),
        compiler=compiler,
        is_cuda=library.dialect.overloads,
        declared=frozenset(printer.namer.names_at_file_scope()),
        provided=frozenset(library.names()),
    )


def comment(text: str) -> str:
    """A comment of one line, whatever the text holds."""
    return "// " + printable(text).replace("\n", " ").rstrip("\\ \t").replace("??/", "?? /")


def banner(title: str) -> str:
    return comment(f"---- {title} ----".ljust(_BANNER_WIDTH - 3, "-"))
