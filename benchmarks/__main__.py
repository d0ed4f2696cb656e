"""Times the same OpenCL C on cl2cuda and on every OpenCL implementation for that type of device."""

from __future__ import annotations

import argparse
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import cl2cuda

from .chart import chart
from .implementations import contenders
from .results import GROUPS, KERNEL_GROUPS, Results, load
from .suite import Suite
from .tables import number, report, with_summary
from .timing import CLOCKS, Settings
from .workload import SCALES

DOCS = Path(__file__).parents[1] / "docs"

_EXAMPLES = f"""groups: {", ".join(GROUPS)}
On a GPU the default is those up to images, and launch; on the CPU, all.

examples:
  python -m benchmarks --save gpu.json
  python -m benchmarks general -k 'scan,mat*' --device cpu --scale quick --clock cpu
  python -m benchmarks --load gpu.json cpu.json --publish
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP")
    add("-k", "--cases", default="*", metavar="NAMES", help="patterns, with commas between them")
    add("--on", metavar="NAMES", help="only these implementations, such as cl2cuda,Intel")
    add("--device", default="auto", help="auto, cpu or cuda")
    add("--scale", choices=SCALES, help="the size of the data; by default that of the device")
    add("--clock", choices=CLOCKS, default="wall", help="cpu: CPU time, for a busy machine")
    add("--translate", action="append", default=[], metavar="'FILE OPTIONS'", help="time it too")
    add("--patience", type=float, metavar="SECONDS", help="give up on a figure after so long")
    add("--save", type=Path, metavar="JSON", help="write the figures here as they come")
    add("--load", type=Path, nargs="+", metavar="JSON", help="use these in place of a run")
    add("--publish", action="store_true", help="write a summary and the chart into docs/")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}; there are {', '.join(GROUPS)}")
    try:
        runs = load(options.load) if options.load else [_measure(options)]
        if not any(results.rows for results in runs):
            parser.error("no case matches")
        print("\n".join(map(report, runs)), end="")
        if options.publish:
            publish(runs, DOCS)
    except (cl2cuda.Error, OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    return int(any(f.error for run in runs for row in run.rows for f in row.figures.values()))


def publish(runs: Sequence[Results], docs: Path) -> None:
    path = docs / "performance.md"
    page = path.read_text(encoding="utf-8")
    for results in runs:
        page = with_summary(page, results)
    path.write_text(page, encoding="utf-8")
    (docs / "speed.svg").write_text(chart(runs), encoding="utf-8")


def _measure(options: argparse.Namespace) -> Results:
    started, device = time.monotonic(), cl2cuda.get_device(options.device)
    gpu, chosen = device.gpu is not None, contenders(device)
    if options.on:
        known, wanted = [one.name for one in chosen], options.on.lower().split(",")
        chosen = [one for one in chosen if one.name.lower() in wanted]
        if len(chosen) != len(wanted):
            raise ValueError(f"the implementations here are {', '.join(known)}")
    kind = "gpu" if gpu else "cpu"
    scale = options.scale or kind
    suite = Suite(
        groups=options.groups or ((*KERNEL_GROUPS, "launch") if gpu else GROUPS),
        patterns=options.cases.split(","),
        contenders=chosen,
        settings=Settings(SCALES[scale], options.clock, 1 if scale == "cpu" else 0.1),
        gpu=gpu,
        patience=options.patience or (30 if gpu else 600),
        sources=options.translate,
    )
    hardware = device.name if gpu else f"{device.name}, {device.compute_units} threads"
    software = {one.name: one.description for one in chosen}
    results = Results(kind, hardware, software, scale, options.clock, [_command(options)])
    if not results.peers and not options.on:
        print(f"pyopencl finds no OpenCL for a {kind.upper()} to compare with", file=sys.stderr)
    for group, name, column, figure in suite.run():
        results.row(group, name).figures[column] = figure
        outcome = figure.error or f"{number(figure.seconds * 1e3)} ms"
        elapsed = time.monotonic() - started
        print(f"{elapsed:5.0f} s  {group} {name} on {column}: {outcome}", file=sys.stderr)
        if options.save:
            results.save(options.save)
    return results


def _command(options: argparse.Namespace) -> str:
    """What repeats the run, without the paths of the machine that it ran on."""
    words = ["python", "-m", "benchmarks", *options.groups]
    for name in ("cases", "on", "device", "scale", "clock"):
        if (value := getattr(options, name)) != _parser().get_default(name):
            words += [f"--{name}", value]
    if options.translate:
        words += ["--translate", "FILE OPTIONS"]
    return shlex.join(words)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
