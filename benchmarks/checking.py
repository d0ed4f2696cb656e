"""Times `check=True` beside Oclgrind on the general kernels and the samples, and checks results.

Oclgrind runs twice: as it is by default, finding bad accesses and divergent barriers, and with
`--data-races`. Each has a process of its own, in which it is the only OpenCL platform.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import cl2cuda

from .cases import CASES
from .implementations import Implementation, OpenCL, Product
from .overheads import with_children
from .results import Figure
from .tables import number, table
from .timing import CLOCKS, Run
from .workers import attempt, supervised
from .workload import Case, Scale, Workload

SCALE = Scale(1 << 16, 1 << 20)  # Oclgrind takes seconds over this
PATIENCE = 900  # seconds
_DEBIAN_ICD = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")


class Checked(Product):
    def _build(self, workload: Workload) -> Any:
        return cl2cuda.build(workload.source, workload.options, self.device, check=True)


def _figures(ours: bool, clock: str, steps: Sequence[tuple[Case, bool]]) -> Iterator[Figure]:
    """For a case's first step, its build and one launch; for its second, a launch."""
    implementation = Checked("cpu") if ours else OpenCL(gpu=False, number=0)
    for case, builds in steps:
        yield attempt(partial(_figure, implementation, case, with_children(clock), builds))


def _figure(
    implementation: Implementation, case: Case, clock: Callable[[], float], builds: bool
) -> Figure:
    workload = case.make(SCALE)
    start = clock()
    run = Run(implementation, workload)
    run.reset()
    implementation.wait()
    start = start if builds else clock()
    run.launch()
    implementation.wait()
    seconds = clock() - start
    run.verify()
    return Figure(seconds)


def _report(cases: Sequence[Case], columns: Sequence[Sequence[Figure]]) -> str:
    heads = ["Kernel", "cl2cuda", "Oclgrind", "Ratio", "With races", "Ratio"]
    parts = []
    for step, title in ((1, "A launch"), (0, "The build, from an empty cache, and a launch")):
        lines, ratios = [heads], []
        for k, case in enumerate(cases):
            ours, plain, racing = (column[2 * k + step].seconds for column in columns)
            first, second = (ours and theirs and theirs / ours for theirs in (plain, racing))
            if first and second:
                ratios.append((first, second))
            ours, plain, racing = (each and each * 1e3 for each in (ours, plain, racing))
            lines.append([case.name, *map(number, (ours, plain, first, racing, second))])
        if ratios:
            first, second = map(statistics.geometric_mean, zip(*ratios, strict=True))
            lines.append(["Geometric mean", "", "", number(first), "", number(second)])
        parts.append(f"{title}, in ms:\n\n{table(lines, 1)}")
    return "\n\n".join(parts)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.checking", description=__doc__)
    add = parser.add_argument
    add("-k", "--cases", default="*", metavar="NAMES", help="patterns, with commas between them")
    add("--clock", choices=CLOCKS, default="wall", help="cpu: CPU time, for a busy machine")
    add("--icd", type=Path, default=_DEBIAN_ICD, help="Oclgrind's library for the OpenCL loader")
    options = parser.parse_args(arguments)
    if not options.icd.is_file():
        parser.error(f"there is no {options.icd}; install Oclgrind (apt install oclgrind)")
    cases = [
        case
        for case in CASES
        if case.group in ("general", "samples")
        and any(fnmatch(case.name, pattern) for pattern in options.cases.split(","))
    ]
    if not cases:
        parser.error("no case matches")

    steps, columns = [(case, builds) for case in cases for builds in (True, False)], []
    with tempfile.TemporaryDirectory() as cache:
        oclgrind = {"OCL_ICD_VENDORS": str(options.icd), "PYOPENCL_NO_CACHE": "1"}
        for name, environment in (
            ("cl2cuda", {"CL2CUDA_CACHE_DIR": cache, "OMP_WAIT_POLICY": "passive"}),
            ("Oclgrind", oclgrind),
            ("Oclgrind with races", oclgrind | {"OCLGRIND_DATA_RACES": "1"}),
        ):
            work = partial(_figures, name == "cl2cuda", options.clock)
            columns.append(list(supervised(work, steps, PATIENCE, environment)))
            for (case, _), figure in zip(steps, columns[-1], strict=True):
                if figure.error:
                    print(f"{case.name} on {name}: {figure.error}", file=sys.stderr)
    print(_report(cases, columns))
    return int(any(figure.error for figure in columns[0]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
