"""The list of commands, and the help that stands above them."""

from __future__ import annotations

from importlib.resources import files
from typing import Annotated, Any

import typer

from ..language.version import VERSION
from . import launching, machine, porting, translating

_HELP = """Translate OpenCL C to CUDA or to C with OpenMP, and run it.

\b
Examples:
  cl2cuda kernel.cl -o kernel.cu     translate to CUDA; kernel.c gives C
  cl2cuda kernel.cl -D N=4 -I inc    with build options, to standard output
  cl2cuda check kernel.cl            show errors and findings, write nothing
  cl2cuda port src -o cuda           translate a whole tree, with a report
  cl2cuda init kernel.cl             draft the launch file kernel.toml
  cl2cuda run kernel.cl              launch it, on the GPU if there is one
  cl2cuda verify kernel.cl           compare its results with OpenCL's

\b
With no command, cl2cuda translates. 'cl2cuda translate --help' explains
--target, --header, --helpers, --prefix, --line-directives, --force, -MD and -MF.
"""

_BUILD_OPTIONS = """\b
Build options, in any position:
  -D NAME[=VALUE], -U NAME, -I DIR
  -cl-std=CL2.0, -cl-fast-relaxed-math, and the rest of clBuildProgram's
  -w, -Werror, -Wno-NAME   drop warnings, fail on them, or drop one
  --strict                 hold to the letter of the specification
  --plain                  map atomics one to one, with no tuning
  --atomics native|cas     cas makes each a compare-and-swap loop
  --load-first             skip an atomic that would change nothing
  --options TEXT           several at once, as clBuildProgram takes them
"""


def _version(asked: bool) -> None:
    if asked:
        print(f"cl2cuda {VERSION}")
        raise typer.Exit


def _cmake_dir(asked: bool) -> None:
    if asked:
        print(files("cl2cuda.templates") / "cmake")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
    cmake_dir: Annotated[
        bool,
        typer.Option("--cmake-dir", callback=_cmake_dir, help="Show where the CMake module is."),
    ] = False,
) -> None:
    """Holds the options that need no command."""


def command() -> Any:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(help=_HELP, epilog=_BUILD_OPTIONS)(_top)
    building = (porting.check, porting.port, launching.init, launching.run, launching.verify)
    for function in (translating.translate, *building):
        app.command(epilog=_BUILD_OPTIONS)(function)
    app.command()(machine.devices)
    app.command()(machine.cache)
    return typer.main.get_command(app)
