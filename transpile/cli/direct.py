"""Translating one program, with no use of Typer.

Typer takes longer to start than a small kernel takes to translate. So a command line that has only
.cl files, build options, `-o` and `--force` is read here; the `translate` command ends here too.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..emit.style import Style
from ..language.errors import Error
from ..language.limits import MAX_SOURCE_BYTES
from ..language.option_parser import TAKES_NEXT_WORD
from .arguments import UsageError, checked_options
from .terminal import show_diagnostics

if TYPE_CHECKING:
    from ..language.tree import Program
    from ..outputs.program_files import Destinations

STANDARD = Path("-")

_TARGETS = {".cu": "cuda", ".cuh": "cuda", ".c": "c"}


def translate_if_simple(arguments: Sequence[str]) -> bool:
    """Does what a simple command line asks. For any other it does nothing, and returns False."""
    files, options, output, force = [], [], None, False
    remaining = list(reversed(arguments))
    while remaining:
        word = remaining.pop()
        if word == "-o" and remaining and remaining[-1] not in ("", "-"):
            output = Path(remaining.pop())
        elif word == "--force":
            force = True
        elif word in TAKES_NEXT_WORD and remaining:
            options += [word, remaining.pop()]
        elif word.startswith(("-D", "-U", "-I", "-W", "-w", "-cl-")):
            options.append(word)
        elif word.endswith(".cl") and not word.startswith("-"):
            files.append(Path(word))
        else:
            return False
    if files:
        from ..outputs.program_files import Destinations

        to = Destinations(output, force=force)
        translate_files(files, checked_options(options), target_of(output), Style(), to)
    return bool(files)


def translate_files(
    files: Sequence[Path],
    options: Sequence[str],
    target: str,
    style: Style,
    to: Destinations,
    also: Sequence[Sequence[str]] = (),
) -> None:
    """Code that has no destination is printed."""
    from ..outputs.checksums import encoded
    from ..outputs.program_files import write_translation
    from ..translation import analyse, configured

    if STANDARD in files and len(files) > 1:
        raise UsageError("standard input cannot be joined with other files")
    source, name = (standard_input(), "<stdin>") if STANDARD in files else (files, None)
    read: dict[str, bytes | None] = {}

    def analysed(options: str | Sequence[str]) -> Program:
        return analyse(source, options, name, files=read)

    programs = configured(analysed, options, also)
    show_diagnostics(dict.fromkeys(found for each in programs for found in each.diagnostics))
    if not (any(each.kernels for each in programs) or programs[0].options.no_warnings):
        from ..porting.hidden_kernels import hidden_kernels

        show_diagnostics(filter(None, [hidden_kernels(programs[0], "warning")]))
    generated = write_translation(programs, analysed, [] if name else files, target, style, to)
    show_diagnostics(generated.diagnostics)
    if to.code is None:
        sys.stdout.buffer.write(encoded(generated.code))


def standard_input() -> str:
    if sys.stdin is None:
        raise Error("standard input is closed")
    return sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1).decode("utf-8", "surrogateescape")


def target_of(output: Path | None) -> str:
    if output is None or (output.exists() and not output.is_file()):
        return "cuda"
    if target := _TARGETS.get(output.suffix.lower()):
        return target
    raise UsageError(f"{output} does not end in .cu or .c; rename it, or give --target cuda|c")
