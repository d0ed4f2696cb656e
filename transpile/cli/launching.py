"""`cl2cuda init`, `run` and `verify`: the commands that use a launch file."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..language.errors import Error
from .arguments import UsageError, as_usage
from .direct import STANDARD
from .terminal import duration, say, show_diagnostics, table
from .translating import Force

if TYPE_CHECKING:
    from ..verify.launch_file import LaunchFile
    from ..verify.workload import Step

_SECONDS_FOR_EACH = 600  # a kernel that never ends must not hold up the other files for ever
_MOST_SECONDS = 2**31 // 1000  # that the system can wait

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE", readable=False, help="The program's .cl files, a launch file, or both."
    ),
]
KernelName = Annotated[
    str | None, typer.Option("-k", "--kernel", metavar="NAME", help="Launch only this kernel.")
]
GlobalSize = Annotated[
    str | None,
    typer.Option(
        "--global", metavar="SIZE", help="Work-items, such as 640,480. No launch file is then read."
    ),
]
LocalSize = Annotated[
    str | None, typer.Option("--local", metavar="SIZE", help="Work-items in a group.")
]
Offset = Annotated[str | None, typer.Option(metavar="SIZE", help="The first global id.")]
Repeat = Annotated[int | None, typer.Option(min=1, metavar="N", help="Launch N times in a row.")]
Use = Annotated[
    Path | None,
    typer.Option(metavar="OUT", help="Take kernels from what 'port' wrote in OUT, as it stands."),
]
Arguments = Annotated[
    list[str] | None,
    typer.Option(
        "-a",
        "--arg",
        metavar="NAME=VALUE",
        help="A number, [1,2], FILE.npy, zeros:COUNT, fill:COUNT:VALUE, range:[START:]STOP, "
        "random:COUNT[:LOW:HIGH], local:BYTES, NULL, or a {table} as in a launch file.",
    ),
]


def init(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="The program's files.")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Else NAME.toml. - prints it."),
    ] = None,
    force: Force = False,
) -> None:
    """Draft a launch file from the kernels' signatures.

    \b
    Example:
      cl2cuda init kernel.cl -D TILE=16
    """
    from ..outputs.checksums import with_checksum
    from ..outputs.files import Output, write_all
    from ..outputs.program_files import included_files
    from ..translation import analyse
    from ..verify.drafting import draft

    program = analyse(files, context.obj)
    show_diagnostics(program.diagnostics)
    path = output if output and output != STANDARD else files[-1].with_suffix(".toml")
    text = with_checksum(draft(program, files, path), "#")
    if output == STANDARD:
        print(text, end="")
        return
    write_all([Output(path, text)], [*files, *included_files(program)], force=force)
    say(f"Wrote {path}. Check its guesses, and then: cl2cuda run {shlex.quote(str(path))}")


def run(
    context: typer.Context,
    files: Files,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="auto, cuda, cuda:N or cpu.")
    ] = "auto",
    kernel: KernelName = None,
    global_size: GlobalSize = None,
    local_size: LocalSize = None,
    offset: Offset = None,
    repeat: Repeat = None,
    arguments: Arguments = None,
    save: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DIR|NAME=FILE", help="Save each output as DIR/NAME.npy, or one to a file."
        ),
    ] = None,
    show: Annotated[
        list[str] | None, typer.Option("--print", metavar="NAME", help="Print all of a buffer.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="On the CPU, find bad accesses, barriers and races.")
    ] = False,
    use: Use = None,
    force: Force = False,
) -> None:
    """Build a program, launch its kernels, and show the results.

    The sizes and arguments come from the launch file beside the program, or from flags.

    \b
    Examples:
      cl2cuda run kernel.cl --save results
      cl2cuda run kernel.cl --check
      cl2cuda run saxpy.cl --global 1024 -a a=2 -a x=range:1024 -a y=zeros:1024
    """
    from ..verify import results, running
    from ..verify.processes import Process

    flags = _launch_flags(global_size, local_size, offset, repeat)
    file = _launch_file(files, context.obj, kernel, flags, arguments or [])
    if check and use:
        raise UsageError("--check looks at the OpenCL source, so it cannot take --use")
    if device == "auto" and (check or use):
        device = "cpu" if check else _devices_for(use)[-1]
    with _using(use) as show_uses:
        process = Process()
        outcome = running.run(file, device, process, check=check)
        process.stop(wait=True)
        show_uses()
    show_diagnostics(outcome.diagnostics)
    workload = outcome.workload
    checked = ", checked" if check else ""
    say(
        f"{outcome.device} ({outcome.description}), built in {outcome.build_seconds:.2f} s{checked}"
    )
    steps = zip(workload.steps, outcome.seconds, strict=True)
    table([(step.kernel, _sizes(step), duration(seconds)) for step, seconds in steps], "  ")

    shown = [workload.named(name, "--print") for name in show or ()]
    rows = []
    for data in workload.data.values():
        if (whole := data in shown) or data.written:
            for summary in results.summarise(data, whole=whole):
                rows.append((summary.name, summary.type, summary.values))
                rows += [("", "", summary.statistics)] if summary.statistics else []
    if rows:
        say("outputs")
        table(rows, "  ")
    for path in results.save(file, workload, save or (), force):
        say(f"saved {path}")


def verify(
    context: typer.Context,
    files: Files,
    device: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="cuda, cuda:N or cpu. Else all.")
    ] = None,
    reference: Annotated[
        str,
        typer.Option(
            metavar="gpu|cpu|NAME", help="The OpenCL device, by type or by a part of its name."
        ),
    ] = "",
    rtol: Annotated[
        float | None, typer.Option(min=0, help="Relative tolerance of floats. 0 asks for equality.")
    ] = None,
    atol: Annotated[float | None, typer.Option(min=0, help="Absolute tolerance of floats.")] = None,
    kernel: KernelName = None,
    global_size: GlobalSize = None,
    local_size: LocalSize = None,
    offset: Offset = None,
    repeat: Repeat = None,
    arguments: Arguments = None,
    use: Use = None,
    timeout: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MOST_SECONDS,
            metavar="SECONDS",
            help=f"Stop a build and its run after so long. {_SECONDS_FOR_EACH} for a folder.",
        ),
    ] = None,
) -> None:
    """Compare the results with those of a real OpenCL implementation.

    FILE may be a folder, such as a capture: every launch file under it is verified.

    \b
    Examples:
      cl2cuda verify seen --use cuda
      cl2cuda verify kernel.cl
      cl2cuda verify kernel.cl --reference pocl --device cuda --rtol 1e-4
    """
    from ..verify.comparison import Tolerance
    from ..verify.verification import Verifier
    from . import verdicts

    flags = _launch_flags(global_size, local_size, offset, repeat)
    make_verifier = partial(Verifier, device or _devices_for(use), reference, Tolerance(rtol, atol))
    with _using(use, must_find=True) as show_uses:
        if any(path.is_dir() for path in files) or sum(map(_is_toml, files)) > 1:
            if flags or arguments or not all(path.is_dir() or _is_toml(path) for path in files):
                raise UsageError("a folder, or several launch files, take no source, size or --arg")
            make_verifier = partial(make_verifier, timeout or _SECONDS_FOR_EACH)
            results = verdicts.verify_each(files, context.obj, kernel, make_verifier)
            show_uses()
            passed = verdicts.show_results(results)
        else:
            file = _launch_file(files, context.obj, kernel, flags, arguments or [])
            with closing(make_verifier(timeout)) as verifier:
                verdict = verifier.verify(file)
            show_uses()
            passed = verdicts.show(verdict)
    if not passed:
        raise typer.Exit(1)


def _devices_for(use: Path | None) -> list[str]:
    """Those that run what a folder holds, the CPU first."""
    from ..toolchain import ported

    return [
        "cpu" if target == "c" else target for target in sorted((use and ported.targets(use)) or ())
    ]


@contextmanager
def _using(folder: Path | None, *, must_find: bool = False) -> Iterator[Callable[[], None]]:
    """The function prints which programs have been found in the folder, and which have not."""
    from ..toolchain import ported

    def show() -> None:
        found = uses()
        for line in sorted(dict.fromkeys(map(str, found))):
            say(line)
        if must_find and found and not any(use.file for use in found):
            raise Error(f"nothing in {folder} was verified: it holds none of these programs")

    with ported.using(folder) if folder else nullcontext(list) as uses:
        yield show


def _is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _sizes(step: "Step") -> str:
    launch = step.launch
    text = " x ".join(f"{n:,}" for n in launch.global_size)
    if launch.local_size:
        text += " in groups of " + " x ".join(map(str, launch.local_size))
    return f"{text}, {launch.repeat:,} times" if launch.repeat > 1 else text


def _launch_flags(
    global_size: str | None, local_size: str | None, offset: str | None, repeat: int | None
) -> dict[str, Any]:
    """The flags as the keys of a [[launch]] section."""
    flags: dict[str, Any] = {"repeat": repeat} if repeat else {}
    for key, text in ("global", global_size), ("local", local_size), ("offset", offset):
        if text is not None:
            if not re.fullmatch(r"(0|[1-9]\d{0,19})([,x] ?(0|[1-9]\d{0,19})){0,2}", text):
                raise UsageError(
                    f"--{key} takes 1 to 3 sizes, such as 1024 or 640,480, not '{text}'"
                )
            flags[key] = [int(number) for number in re.findall(r"\d+", text)]
    if flags and global_size is None:
        raise UsageError(f"--{next(iter(flags))} describes a launch, so it needs --global too")
    return flags


def _launch_file(
    files: Sequence[Path],
    options: Sequence[str],
    kernel: str | None,
    flags: dict[str, Any],
    arguments: Sequence[str],
) -> "LaunchFile":
    from ..outputs.files import read_text
    from ..verify import launch_file

    given = [path for path in files if _is_toml(path)]
    sources = [path for path in files if path not in given]
    if len(given) > 1 or (given and flags):
        raise UsageError("give one launch file, or --global and the arguments, but not more")
    with as_usage():
        values = dict(map(launch_file.parse_argument, arguments))
        if flags:
            named = {"kernel": kernel} if kernel else {}
            file = launch_file.single_launch(sources, {**flags, **named, "args": values})
            return replace(file, options=tuple(options))

    for source in sources:
        read_text(source)  # a misspelt program is not a missing launch file
    path = given[0] if given else sources[-1].with_suffix(".toml")
    if not given and not path.exists():
        command = shlex.join(["cl2cuda", "init", *map(str, sources)])
        ways = f"draft one with `{command}`, or give --global and each --arg"
        raise Error(f"there is no launch file {path}; {ways}")
    file = launch_file.read_launch_file(path, sources)
    if kernel:
        file = launch_file.only_kernel(file, kernel)
    for name, value in values.items():
        file = launch_file.with_argument(file, name, value)
    return replace(file, options=(*file.options, *options))
