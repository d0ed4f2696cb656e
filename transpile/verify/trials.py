"""Takes guesses at a launch, tries them in the CPU's checked mode, and gives the first that runs.

A buffer that proves too short grows. Trials run in a forked process, which a crash or an endless
loop ends, and which has the program checked already.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from ..language.errors import DeviceError, Error
from ..language.types import Pointer
from ..launch.signature import Kind
from ..runtime.faults import KernelFault
from ..runtime.image import Image
from ..runtime.modules import Modules
from ..runtime.program import Program
from ..toolchain.recipe import Recipe
from .guesses import Guess
from .launch_file import read_launch_file
from .workload import Data, View, element_of, make_workload

_SECONDS = 2  # of processor time for a launch; a thousand work-items rarely need more
_MOST_BYTES = {Kind.BUFFER: 16 << 20, Kind.LOCAL: 16 << 10}

Writer = Callable[[Sequence[Guess]], str]
"""Gives the launch file for some launches."""


def checked(sources: Sequence[Path], options: Sequence[str]) -> Program | None:
    """None where nothing can be tried."""
    if not hasattr(os, "fork"):
        return None
    try:
        modules = Modules(Recipe(tuple(sources), tuple(options), None), "cpu", check=True)
    except DeviceError:
        return None
    modules.builder.info  # noqa: B018 - once here, and not again in each process
    return Program(modules)


def first_that_runs(program: Program, guesses: Iterable[Guess], write: Writer) -> Guess:
    """If none does, the first that only races, or else the first of all, with its fault."""
    tried = []
    for guess in guesses:
        if guess.kernel.assembly:  # only a GPU runs it
            return guess
        [guess] = trial(program, [guess], write)
        if not guess.fault:
            return guess
        tried.append(guess)
    return next((guess for guess in tried if guess.harmless), tried[0])


def trial(program: Program, launches: list[Guess], write: Writer) -> list[Guess]:
    """The launches, run in order, with their buffers grown or with a fault."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=_serve, args=(program, launches, write, sender))
    with sender:
        worker.start()
    try:
        with receiver:
            launches = receiver.recv()
    except EOFError:
        launches[0].fault = "it crashes or does not end"
    finally:
        worker.kill()
        worker.join()
    return launches


def _serve(program: Program, launches: list[Guess], write: Writer, sender: Connection) -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with suppress(KeyboardInterrupt):
        first = launches[0]
        while True:
            try:
                _run(program, write(launches))
            except KernelFault as fault:
                if len(launches) == 1 and _grow(first, fault):
                    continue
                first.fault, first.harmless = fault.summary, fault.kind == "race"
            except Error as error:
                first.fault = str(error).splitlines()[0]
            break
        sender.send(launches)


def _grow(guess: Guess, fault: KernelFault) -> bool:
    if fault.overrun is None:
        return False
    position, needed = fault.overrun
    parameter = guess.kernel.parameters[position]
    assert isinstance(parameter.type, Pointer)
    size = element_of(parameter.type).size or 1
    while guess.elements(position) * size < needed:
        guess.counts[position] = 2 * guess.elements(position)
    return guess.elements(position) * size <= _MOST_BYTES[parameter.kind]


def _run(program: Program, text: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "draft.toml")).write_text(text, "utf-8")
        file = read_launch_file(path)
    workload = make_workload(file, {name: k.signature for name, k in program.kernels.items()})
    held = {data: _argument(data) for data in workload.data.values()}
    for step in workload.steps:
        launch, kernel = step.launch, program.kernels[step.kernel]
        arguments = [held[item.data] if isinstance(item, View) else item for item in step.arguments]
        call: tuple[Any, ...] = (launch.global_size, launch.local_size, *arguments)
        kernel.prepare(*call, global_offset=launch.offset)
        signal.setitimer(signal.ITIMER_PROF, _SECONDS)
        kernel(*call, global_offset=launch.offset)
        signal.setitimer(signal.ITIMER_PROF, 0)


def _argument(data: Data) -> object:
    if data.image:
        return Image(data.pixels, data.image.kind, data.image.order, data.image.dtype)
    return data.array.reshape(-1).view(np.uint8)
