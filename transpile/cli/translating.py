"""`cl2cuda translate`, which is also what `cl2cuda FILE` does."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..language.errors import Error
from .arguments import UsageError, as_usage
from .terminal import show_diagnostics

STANDARD = Path("-")


class Target(StrEnum):
    CUDA = "cuda"
    C = "c"


LineDirectives = Annotated[
    bool, typer.Option("--line-directives", help="Point compilers and profilers at the .cl lines.")
]

_TARGETS = {".cu": Target.CUDA, ".cuh": Target.CUDA, ".c": Target.C}


def translate(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            readable=False,
            help="Several are joined into one program. - is standard input.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", readable=False, help="Else standard output."
        ),
    ] = None,
    target: Annotated[
        Target | None, typer.Option(help="Else it follows the output's suffix: .cu or .c.")
    ] = None,
    helpers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the helpers to this header, which files can share."),
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put this before the name of every kernel.")] = "",
    line_directives: LineDirectives = False,
    dependencies: Annotated[
        bool, typer.Option("-MD", help="Write a rule for make beside the output, as a .d file.")
    ] = False,
    dependency_file: Annotated[
        Path | None, typer.Option("-MF", metavar="FILE", help="Write that rule here.")
    ] = None,
    rule_target: Annotated[
        str | None, typer.Option("-MT", metavar="NAME", help="What that rule makes.")
    ] = None,
) -> None:
    """Translate one program. This is the default command.

    \b
    Examples:
      cl2cuda kernel.cl -o kernel.cu -D TILE=16 -cl-fast-relaxed-math
      cl2cuda common.cl kernel.cl -o kernel.c
      cl2cuda kernel.cl -o build/kernel.cu -MD --helpers build/helpers.cuh
    """
    from ..emit.style import Style
    from ..porting.files import encoded
    from ..porting.outputs import Destinations, check_prefix, write_translation
    from ..translation import analyse

    output = None if output == STANDARD else output
    target = target or _target_of(output)
    if (dependencies or dependency_file) and not (output or (rule_target and dependency_file)):
        raise UsageError("a dependency file needs the name of the output: give -o FILE")
    if output and dependencies and not dependency_file:
        dependency_file = output.parent / f"{output.stem}.d"
    with as_usage():
        style = Style(line_directives=line_directives, prefix=check_prefix(prefix))

    if STANDARD not in files:
        program = analyse(files, context.obj)
    elif len(files) == 1:
        program, files = analyse(standard_input(), context.obj, "<stdin>"), []
    else:
        raise UsageError("standard input cannot be joined with other files")
    show_diagnostics(program.diagnostics)
    destinations = Destinations(output, helpers, dependency_file, rule_target)
    code = write_translation(program, files, target, style, destinations)
    if output is None:
        sys.stdout.buffer.write(encoded(code))


def standard_input() -> str:
    from ..language.limits import MAX_SOURCE_BYTES

    if sys.stdin is None:
        raise Error("standard input is closed")
    return sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1).decode("utf-8", "surrogateescape")


def _target_of(output: Path | None) -> Target:
    if output is None or (output.exists() and not output.is_file()):
        return Target.CUDA
    if target := _TARGETS.get(output.suffix.lower()):
        return target
    raise UsageError(f"{output} does not end in .cu or .c; rename it, or give --target cuda|c")
