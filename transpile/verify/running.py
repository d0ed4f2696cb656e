"""Running the launches of a launch file on one of cl2cuda's devices.

The data stays on the device from the first launch to the last, and each kernel is compiled before
the clock starts, so a time is the kernel's alone.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from ..language.diagnostics import Diagnostic
from ..language.errors import LaunchError
from ..launch.signature import Signature
from ..runtime.discovery import synchronize
from ..runtime.image import Image
from ..runtime.modules import Modules
from ..runtime.program import Program
from ..toolchain.recipe import Recipe
from .launch_file import LaunchFile, Unit
from .processes import Process
from .workload import Argument, Data, View, Workload, make_workload

_PROGRAMS_KEPT = 2  # one for each kind of device: the launches of a program come one after another


@dataclass(frozen=True, slots=True)
class Outcome:
    device: str  # a short name, such as "cuda:0"
    description: str
    workload: Workload  # with its data as the last launch left it
    seconds: list[float]  # of each step, with all its repeats
    build_seconds: float
    kernels: Mapping[str, Signature]
    diagnostics: list[Diagnostic]
    on_gpu: bool = False
    has_state: bool = False  # the program has variables that its launches change


def run(file: LaunchFile, device: str, process: Process, *, check: bool = False) -> Outcome:
    """With `check`, faults in the kernels are looked for."""
    hint = "`cl2cuda run --check` finds the line of an access outside a buffer"
    return process.call(partial(run_here, file, device, check=check), f"the kernel crashed; {hint}")


@lru_cache(maxsize=_PROGRAMS_KEPT)
def _built(units: tuple[Unit, ...], device: str, check: bool) -> tuple[Program, bool]:
    recipes = tuple(Recipe(unit.sources, unit.options, None) for unit in units)
    recipe = Recipe("", "", None, units=recipes) if units[1:] else recipes[0]
    modules = Modules(recipe, device, check)
    return Program(modules), modules.outline.state_bytes > 0


def run_here(file: LaunchFile, device_name: str, *, check: bool = False) -> Outcome:
    """Runs in this process, which does not read a program again if it has just run it."""
    started = time.perf_counter()
    program, has_state = _built(file.units, device_name, check)
    if has_state:  # the next run starts from the variables' first values
        _built.cache_clear()
    build_seconds = time.perf_counter() - started
    device = program.device
    kernels = {name: kernel.signature for name, kernel in program.kernels.items()}
    workload = make_workload(file, kernels)

    held: dict[Data, Any] = {}
    for data in workload.data.values():
        if image := data.image:
            held[data] = Image(data.pixels, kind=image.kind, order=image.order, dtype=image.dtype)
        else:
            held[data] = device.upload(data.raw)

    def passed(argument: Argument) -> Any:
        if not isinstance(argument, View):
            return argument
        memory = held[argument.data]
        return memory if argument.is_whole else memory[argument.start : argument.end]

    seconds = []
    for step in workload.steps:
        launch, kernel = step.launch, program.kernels[step.kernel]
        call: tuple[Any, ...] = (
            launch.global_size,
            launch.local_size,
            *map(passed, step.arguments),
        )
        try:
            started = time.perf_counter()
            kernel.prepare(*call, global_offset=launch.offset)
            build_seconds += time.perf_counter() - started
            times = device.time(partial(kernel, *call, global_offset=launch.offset), launch.repeat)
            synchronize()
        except LaunchError as error:
            raise LaunchError(str(launch.table.error(str(error)))) from None
        seconds.append(sum(times))

    for data, memory in held.items():
        result = memory.read() if data.image else device.download(memory).view(data.array.dtype)
        data.array = result.reshape(data.array.shape)
    built = build_seconds, kernels, list(program.diagnostics), device.gpu is not None, has_state
    return Outcome(device.id, device.name, workload, seconds, *built)
