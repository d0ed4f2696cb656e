"""Runs a target's list of passes: takes the passes and a first state, and gives the last state.

A pass is a function from one state to the next, and goes by its own name. If the environment
variable CL2CUDA_DUMP names a folder, the state is written there before the first pass and after
each, as `cuda.00.start.txt`, `cuda.01.hoist_jumps.txt` and so on, for `diff` to compare.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

S = TypeVar("S")


def run(
    label: str,
    passes: Iterable[Callable[[S], S | None]],
    state: S,
    shown: Callable[[S], object] = lambda state: state,
) -> S:
    """A pass that updates the state in place returns None.

    `label` starts the names of the dumps, and `shown` picks the part of the state that they show.
    """
    folder = os.environ.get("CL2CUDA_DUMP")

    def write(number: int, name: str) -> None:
        if folder:
            from .dump import dump

            Path(folder).mkdir(parents=True, exist_ok=True)
            Path(folder, f"{label}.{number:02}.{name}.txt").write_text(dump(shown(state)), "utf-8")

    write(0, "start")
    for number, step in enumerate(passes, start=1):
        if (result := step(state)) is not None:
            state = result
        write(number, step.__name__.lstrip("_"))
    return state
