"""The list of commands, and the help that stands above them."""

from __future__ import annotations

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import typer

from ..icd.install import HEADERS
from ..language.version import VERSION
from . import launching, machine, platform, porting, translating
from .arguments import UsageError

_HELP = """Translate OpenCL C to CUDA or to C with OpenMP, and run it.

\b
Examples:
  cl2cuda exec -- ./app args         run an OpenCL program on CUDA, unchanged
  cl2cuda kernel.cl -o kernel.cu     translate to CUDA; kernel.c gives C
  cl2cuda kernel.cl -D N=4 -I inc    with build options, to standard output
  cl2cuda check kernel.cl            show errors and findings, write nothing
  cl2cuda port src -o cuda           translate a whole tree, with a report
  cl2cuda exec --use cuda -- ./app   run the program on that tree, edited or not
  cl2cuda init kernel.cl             draft the launch file kernel.toml
  cl2cuda run kernel.cl              launch it, on the GPU if there is one
  cl2cuda verify kernel.cl           compare its results with OpenCL's

\b
With no command, cl2cuda translates. 'cl2cuda translate --help' explains --also,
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
  --exact-filtering        filter images to float accuracy, not by texture units
  --options TEXT           several at once, as clBuildProgram takes them
"""


def _printing(name: str, answer: Callable[[], object], help: str) -> Any:
    """An option that prints its answer, and ends the command."""

    def callback(asked: bool) -> None:
        if asked:
            print(answer())
            raise typer.Exit

    return typer.Option(False, name, callback=callback, help=help)


def _top(
    version: bool = _printing("--version", lambda: f"cl2cuda {VERSION}", "Show the version."),
    cmake_dir: bool = _printing(
        "--cmake-dir",
        lambda: files("cl2cuda.templates") / "cmake",
        "Show the CMake module's folder.",
    ),
    include_dir: bool = _printing(
        "--include-dir", lambda: HEADERS, "Show the folder of cl2cuda_interop.h."
    ),
) -> None:
    """Holds the options that need no command."""


def _exec() -> None:
    """Run an OpenCL program, unchanged, on cl2cuda.

    \b
    Example:
      cl2cuda exec --device cuda -- ./app args
    """
    raise UsageError("'exec' must be the first word, as in 'cl2cuda exec -- ./app'")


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
    app.command("exec")(_exec)
    app.command()(platform.platform)
    app.command()(machine.devices)
    app.command()(machine.cache)
    return typer.main.get_command(app)
