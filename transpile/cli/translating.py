"""`cl2cuda translate`, which is also what `cl2cuda FILE` does."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..emit.style import Style
from .arguments import UsageError, as_usage, configurations
from .direct import STANDARD, target_of, translate_files


class Target(StrEnum):
    CUDA = "cuda"
    C = "c"


LineDirectives = Annotated[
    bool, typer.Option("--line-directives", help="Point compilers and profilers at the .cl lines.")
]
Also = Annotated[
    list[str] | None,
    typer.Option(
        "--also", metavar="OPTIONS", help="Serve these -D options too, in place of the first ones."
    ),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file even if it is not our unedited output.")
]


def translate(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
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
    header: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="Add launchers, and declare them in this header."
        ),
    ] = None,
    helpers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the helpers to this header, which files can share."),
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put this before the name of every kernel.")] = "",
    also: Also = None,
    named_only: Annotated[
        bool,
        typer.Option("--named-only", help="Leave out the #if branches that no options select."),
    ] = False,
    line_directives: LineDirectives = False,
    dependencies: Annotated[
        bool,
        typer.Option("-MD", "-MMD", help="Write a rule for make beside the output, as a .d file."),
    ] = False,
    dependency_file: Annotated[
        Path | None, typer.Option("-MF", metavar="FILE", help="Write that rule here.")
    ] = None,
    rule_target: Annotated[
        str | None, typer.Option("-MT", metavar="NAME", help="What that rule makes.")
    ] = None,
    force: Force = False,
) -> None:
    """Translate one program. This is the default command.

    \b
    Examples:
      cl2cuda kernel.cl -o kernel.cu -D TILE=16 -cl-fast-relaxed-math
      cl2cuda kernel.cl -o kernel.cu --header kernel.h
      cl2cuda kernel.cl -o kernel.cu -D REAL=float --also "-D REAL=double -D N=8"
      cl2cuda common.cl kernel.cl -o kernel.c
      cl2cuda kernel.cl -o build/kernel.cu -MD --helpers build/helpers.cuh
    """
    from ..outputs.program_files import Destinations, check_prefix

    output = None if output == STANDARD else output
    language = str(target or target_of(output))
    if (dependencies or dependency_file) and not (output or (rule_target and dependency_file)):
        raise UsageError("a dependency file needs the name of the output: give -o FILE")
    if output and dependencies and not dependency_file:
        dependency_file = output.parent / f"{output.stem}.d"
    with as_usage():
        style = Style(line_directives=line_directives, prefix=check_prefix(prefix))

    destinations = Destinations(
        output, helpers, dependency_file, rule_target, header, force, named_only
    )
    translate_files(files, context.obj, language, style, destinations, configurations(also))
