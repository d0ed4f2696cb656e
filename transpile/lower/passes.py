"""Runs a target's list of passes: takes the passes and a first state, and gives the last state.

A pass is a function from one state to the next, and goes by its own name. If the environment
variable CL2CUDA_DUMP names a folder, the state is written there before the first pass and after
each, as `cuda.00.start.txt`, `cuda.01.hoist_jumps.txt` and so on, for `diff` to compare.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..language import tree
from ..language.walk import map_children
from .dump import dump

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
            Path(folder).mkdir(parents=True, exist_ok=True)
            Path(folder, f"{label}.{number:02}.{name}.txt").write_text(dump(shown(state)), "utf-8")

    write(0, "start")
    for number, step in enumerate(passes, start=1):
        if (result := step(state)) is not None:
            state = result
        write(number, step.__name__.lstrip("_"))
    return state


def rewrite(
    program: tree.Program, change: Callable[[tree.Function], tree.Block | None]
) -> tree.Program:
    """The program with the bodies that `change` gives; the very same program if none is new.

    Every function then is a new `Function`, in the order of the old ones, which calls and
    prototypes refer to. The old program, and what `Info` knows of it, stay as they were.
    """
    bodies = {function: change(function) or function.body for function in program.functions}
    if all(body is function.body for function, body in bodies.items()):
        return program
    renewed = {function: replace(function) for function in bodies}

    def rebind(node: Any) -> Any:
        if isinstance(node, tree.FunctionDefinition):
            function = renewed[node.function]
            function.body = body = rebind(bodies[node.function])
            return replace(node, function=function, head=rebind(node.head), body=body)
        node = map_children(node, rebind)
        match node:
            case tree.Call(function) if function in renewed:
                return replace(node, function=renewed[function])
            case tree.Declarator(tree.Function() as function) if function in renewed:
                return replace(node, symbol=renewed[function])
        return node

    return replace(program, items=[rebind(item) for item in program.items])
