"""Running the launches of a launch file on one of cl2cuda's devices.

The data stays on the device from the first launch to the last, and each kernel is compiled before
the clock starts, so a time is the kernel's alone. The run has a process of its own: a kernel that
writes outside its buffers ends that process, and the user gets a message.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numpy as np

from ..language.diagnostics import Diagnostic
from ..language.errors import LaunchError
from ..launch.signature import Signature
from ..runtime.discovery import synchronize
from ..runtime.image import Image
from ..runtime.program import BuildWarning, build
from .launch_file import LaunchFile
from .workload import Data, Workload, make_workload

T = TypeVar("T")

_KILLED = "the run was killed, perhaps as its buffers do not fit in memory"


@dataclass(frozen=True, slots=True)
class Outcome:
    device: str  # a short name, such as "cuda:0"
    description: str
    workload: Workload  # with its data as the last launch left it
    seconds: list[float]  # of each step, with all its repeats
    build_seconds: float
    kernels: Mapping[str, Signature]
    diagnostics: list[Diagnostic]


def run(file: LaunchFile, device: str, *, check: bool = False, mute: bool = False) -> Outcome:
    """With `check`, faults in the kernels are looked for. `mute` drops what they print."""
    hint = "`cl2cuda run --check` finds the line of an access outside a buffer"
    work = partial(run_here, file, device, check=check)
    return isolated(work, f"the kernel crashed; {hint}", mute=mute)


def isolated(work: Callable[[], T], on_crash: str, *, mute: bool) -> T:
    """The result of work done in a fresh process, which inherits no threads and no GPU context."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=_serve, args=(work, sender, mute))
    with sender:
        worker.start()
    try:
        with receiver:
            result: T | Exception = receiver.recv()
        worker.join()  # what kernels printed comes before what the caller prints
    except (EOFError, OSError):
        worker.join()
        killed = sys.platform != "win32" and worker.exitcode == -signal.SIGKILL
        raise LaunchError(_KILLED if killed else on_crash) from None
    finally:
        worker.kill()
    if isinstance(result, Exception):
        raise result
    return result


def _serve(work: Callable[[], object], sender: Connection, mute: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent kills us if it is interrupted
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("ignore", BuildWarning)  # the outcome has them, as diagnostics
    warnings.formatwarning = lambda message, *_, **__: f"cl2cuda: warning: {message}\n"
    if mute:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        sender.send(work())
    except Exception as error:
        error.add_note(traceback.format_exc())
        sender.send(error)


def _end_with_parent() -> None:
    """A kernel that never ends must not outlive a command that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_here(file: LaunchFile, device_name: str, *, check: bool = False) -> Outcome:
    """Runs in this process."""
    started = time.perf_counter()
    program = build(file.sources, file.options, device_name, check=check)
    build_seconds = time.perf_counter() - started
    device = program.device
    kernels = {name: kernel.signature for name, kernel in program.kernels.items()}
    workload = make_workload(file, kernels)

    held: dict[Data, Any] = {}
    for data in workload.data.values():
        if image := data.image:
            held[data] = Image(data.pixels, kind=image.kind, order=image.order, dtype=image.dtype)
        else:
            held[data] = device.upload(data.array.reshape(-1).view(np.uint8))

    seconds = []
    for step in workload.steps:
        launch, kernel = step.launch, program.kernels[step.kernel]
        arguments = [held[item] if isinstance(item, Data) else item for item in step.arguments]
        call: tuple[Any, ...] = (launch.global_size, launch.local_size, *arguments)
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
    return Outcome(
        device.id, device.name, workload, seconds, build_seconds, kernels, list(program.diagnostics)
    )
