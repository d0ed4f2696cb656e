"""`cl2cuda exec --capture`: starts the recorder, and prints its summary on standard error."""

from __future__ import annotations

import sys
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path

from ..icd import recorder
from ..icd.recorder import SeenKernel, Summary
from .terminal import counted, duration, say, table

_SHOWN_KERNELS = 12
_SHOWN_NAMES = 6


def start_capture(folder: str, megabytes: int, command: list[str]) -> dict[str, str]:
    """Gives what to add to the application's environment."""
    show = partial(_show, folder, megabytes)
    return {recorder.VARIABLE: recorder.start(Path(folder), megabytes << 20, command, show)}


def _show(folder: str, megabytes: int, summary: Summary) -> None:
    with suppress(OSError), redirect_stdout(sys.stderr):
        outputs = {program.output for program in summary.programs}
        kept = sum(len(kernel.forms) for kernel in summary.kernels)
        made = sum(kernel.launches for kernel in summary.kernels)
        configurations = counted(len(summary.programs), "configuration")
        built = f"{counted(len(outputs), 'program')} in {configurations}"
        say(f"cl2cuda: captured {built}, and {kept:,} of {made:,} launches, in {folder}")
        _show_times([kernel for kernel in summary.kernels if kernel.launches])

        left_out: dict[str, list[str]] = defaultdict(list)
        for name, reason in summary.lost_programs.items():
            left_out[f"the program of {{}}: {reason}"].append(name)
        for kernel in summary.kernels:
            if reason := kernel.left_out:
                if reason == recorder.TOO_LARGE:
                    reason += f" of {megabytes:,} MB; raise it with --capture-limit MB"
                which = "some" if kernel.forms else "all"
                left_out[f"{which} launches of {{}}: {reason}"].append(kernel.signature.name)
        for message, names in left_out.items():
            names = list(dict.fromkeys(names))
            rest = f" and {len(names) - _SHOWN_NAMES} more" if names[_SHOWN_NAMES:] else ""
            listed = ", ".join(names[:_SHOWN_NAMES]) + rest
            say(f"cl2cuda: left out {message.replace('{}', listed, 1)}", "doubt")
        sys.stderr.flush()


def _show_times(kernels: list[SeenKernel]) -> None:
    """The configurations of a kernel have one row, since they are ported together."""
    groups: dict[tuple[str, str], list[SeenKernel]] = defaultdict(list)
    for kernel in kernels:
        groups[kernel.signature.name, kernel.program.output].append(kernel)
    ranked = sorted(groups, key=lambda key: -sum(kernel.seconds for kernel in groups[key]))
    shown = [(key, groups[key]) for key in ranked[:_SHOWN_KERNELS]]
    if rest := ranked[_SHOWN_KERNELS:]:
        shown.append(((f"{len(rest)} more", ""), [each for key in rest for each in groups[key]]))
    total = sum(kernel.seconds for kernel in kernels) or 1
    rows = [("share", "time", "launches", "kernel", "program")]
    for names, group in shown:
        seconds, launches = sum(k.seconds for k in group), sum(k.launches for k in group)
        rows.append((f"{seconds / total:5.1%}", duration(seconds), f"{launches:,}", *names))
    if shown:
        table(rows, "  ")
