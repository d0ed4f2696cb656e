"""`cl2cuda port` and `cl2cuda check`, and their report as the terminal shows it."""

import os
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..language.source import printable
from .arguments import UsageError, as_usage, configurations
from .direct import STANDARD, standard_input
from .terminal import counted, say, show_diagnostics, table
from .translating import Also, Force, LineDirectives, Target

if TYPE_CHECKING:
    from ..porting.findings import FileFindings, Report

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The project file. Else the folder's cl2cuda.toml."),
]
Jobs = Annotated[
    int, typer.Option("-j", "--jobs", min=0, metavar="N", help="Processes. 0 is one for each core.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print only errors and warnings.")]

_SHOWN_PLACES = 3  # of one call in host code; the report has them all
_MEANINGS = {"translated": "good", "failed": "bad", "conflict": "bad", "header": ""}


def check(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", readable=False, help="Programs, or folders of them."),
    ],
    target: Target = Target.CUDA,
    joined: Annotated[bool, typer.Option("--joined", help="The files are one program.")] = False,
    config: Config = None,
    also: Also = None,
    jobs: Jobs = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show errors, warnings and findings, and write nothing.

    \b
    Examples:
      cl2cuda check kernel.cl --strict
      cl2cuda check src --json > findings.json
    """
    from ..porting import tree
    from ..porting.program_drafts import Settings
    from ..porting.project import choices

    text = standard_input() if STANDARD in paths else None
    settings = Settings(str(target), processes=jobs, text=text)
    report = tree.check(
        paths,
        choices(context.obj, configurations(also)),
        settings,
        joined=joined,
        project_file=config,
    )
    _finish(report, json=json, quiet=quiet)


def port(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="SRC", help="The folder to translate.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="OUT", help="The new folder.")],
    target: Target = Target.CUDA,
    config: Config = None,
    also: Also = None,
    prefix: Annotated[
        str, typer.Option(help="Put this before each kernel's name. It can hold {name} or {path}.")
    ] = "",
    helpers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another name for the header of helpers.")
    ] = None,
    self_contained: Annotated[
        bool, typer.Option("--self-contained", help="Give each file its own helpers instead.")
    ] = False,
    headers: Annotated[
        bool, typer.Option("--headers", help="Add launchers, and declare them in NAME.cl.h.")
    ] = False,
    line_directives: LineDirectives = False,
    force: Force = False,
    jobs: Jobs = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Translate every program under a folder, and write a report.

    A second port merges what has changed into the files that you have edited.

    \b
    Examples:
      cl2cuda port src -o cuda
      cl2cuda port src -o cuda --prefix '{name}_' --headers
    """
    from ..porting import tree
    from ..porting.program_drafts import Settings
    from ..porting.project import check_pattern, choices, read_project

    with as_usage():
        check_pattern(prefix)
    if helpers and self_contained:
        raise UsageError("give --helpers or --self-contained, not both")
    if helpers:  # `cuda/helpers.cuh` and `helpers.cuh` both mean the file in `cuda`
        inside = helpers.is_absolute() or helpers.is_relative_to(output)
        helpers = Path(os.path.relpath(helpers if inside else output / helpers, output))
        if helpers.parts[:1] in ((), ("..",)):
            raise UsageError(f"--helpers must name a file under {output}")
    elif not self_contained:
        helpers = Path(tree.HELPERS[target])
    project = read_project(source, choices(context.obj, configurations(also)), prefix, config)
    settings = Settings(
        str(target), line_directives, helpers=helpers, launchers=headers, processes=jobs
    )
    with _progress_bar() as progress:
        report = tree.port(project, output, settings, force=force, progress=progress)
    ending = f"The report is {output / tree.HTML_REPORT}, and {tree.JSON_REPORT} beside it."
    _finish(report, json=json, quiet=quiet, ending=ending)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """It starts at the first call, so that no thread runs when the workers are forked."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "Translating",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("", total=None)

    def advance(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield advance
    finally:
        if not bar.disable:
            bar.stop()


def _finish(report: "Report", *, json: bool, quiet: bool, ending: str = "") -> None:
    from ..porting.report import as_json

    if json:
        print(as_json(report), end="")
    elif not quiet:
        for file in report.files:
            _show_file(file, brief=len(report.files) > 1)
        _show_tree(report)
    sys.stdout.flush()
    show_diagnostics(found for file in report.files for found in file.diagnostics)
    for file in report.files:
        if quiet and file.status in ("failed", "conflict"):
            for note in file.notes:
                print(printable(note), file=sys.stderr)
    for name in report.left_over_edits:
        warning = f"{name} is no longer made, so your edits to it have no effect; carry them over"
        print(printable(f"cl2cuda: warning: {warning}"), file=sys.stderr)
    if not (json or quiet) and (ending or len(report.files) > 1):
        kernels = counted(sum(len(file.kernels) for file in report.files), "kernel")
        totals = ", ".join(f"{count} {status}" for status, count in report.totals.items())
        say(f"\n{counted(len(report.files), 'file')}, {kernels}: {totals}. {ending}".rstrip())
    raise typer.Exit(0 if report.succeeded else 1)


def _show_file(file: "FileFindings", *, brief: bool) -> None:
    """With `brief`, the kernels of which there is nothing to say are only named."""
    names = " -> ".join(filter(None, [file.name, file.output]))
    say(f"{names}: {file.status}", _MEANINGS.get(file.status, "doubt"))
    for note in file.notes:
        say(f"  {note}")
    if file.extensions:
        say(f"  extensions: {', '.join(file.extensions)}")
    if plain := [kernel.name for kernel in file.kernels if brief and kernel.plain]:
        say(textwrap.fill(f"  plain launches: {', '.join(plain)}", 100, subsequent_indent=" " * 4))
    for kernel in file.kernels:
        if kernel.name in plain:
            continue
        say(f"  kernel {kernel.name}, line {kernel.line}")
        rows = [("launch", kernel.launch)] if kernel.launch else []
        rows += [("", sentence) for sentence in kernel.advice]
        rows += [("local", kernel.local_memory)] if kernel.local_memory else []
        rows += [("atomic", f"line {a.line}: {a.name} -> {a.mapping}") for a in kernel.atomics]
        table(rows + [("review", item) for item in kernel.attention], "    ")


def _show_tree(report: "Report") -> None:
    if report.clashes:
        say("\nKernels that clash when linked together; --prefix '{name}_' parts them:", "doubt")
        table([(clash.symbol, ", ".join(clash.programs)) for clash in report.clashes], "  ")
    if report.host_calls:
        say("\nOpenCL calls in host code, and their counterparts in CUDA:")
        places: dict[tuple[str, str], list[str]] = {}
        for call in report.host_calls:
            places.setdefault((call.name, call.counterpart), []).append(f"{call.file}:{call.line}")
        rows = []
        for (name, counterpart), every in sorted(places.items()):
            at = list(dict.fromkeys(every))
            more = f" and {len(at) - _SHOWN_PLACES} more" if len(at) > _SHOWN_PLACES else ""
            rows += [(name, counterpart), ("", f"at {', '.join(at[:_SHOWN_PLACES])}{more}")]
        table(rows, "  ")
    if report.kernel_strings:
        first, count = report.kernel_strings[0], counted(len(report.kernel_strings), "kernel")
        say(f"\n{count} in strings, the first at {first.file}:{first.line}.")
    if report.capture_advice:
        say(report.capture_advice, "doubt")
    if report.left_over:
        say("\nOutputs that are no longer made. They stay, and --use ignores them:", "doubt")
        table([[name] for name in report.left_over], "  ")
    for reason in report.unread:
        say(f"Not searched for OpenCL calls: {reason}", "doubt")
