"""Running the launches of a launch file on a real OpenCL implementation, through pyopencl.

The implementation is given the author's own files and options, and nothing that cl2cuda made of
them. It is loaded only in a process of its own, so its crash is a message too.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..language.errors import DeviceError, LaunchError
from ..language.option_parser import as_flags, parse_options
from ..language.source import printable
from ..launch.arguments import LocalMemory
from ..launch.signature import Signature
from ..outputs.files import read_text
from ..runtime.image import Sampler
from .launch_file import LaunchFile, Unit
from .processes import Process
from .running import Outcome
from .workload import Argument, Data, View, Workload, make_workload

NAME = "OpenCL"

_IMAGE_TYPES = {
    "1d": "IMAGE1D",
    "1d_buffer": "IMAGE1D_BUFFER",
    "1d_array": "IMAGE1D_ARRAY",
    "2d": "IMAGE2D",
    "2d_array": "IMAGE2D_ARRAY",
    "3d": "IMAGE3D",
}
_RUNS = count()
_LOG_LINES = 12
# pyopencl's heading of the log, and NVIDIA's remark on each kernel, would hide the errors.
_NOISE = re.compile(r"clBuildProgram failed|Build on <|\(\): Warning: ")


class Unbuildable(LaunchError):
    """The implementation refuses the program, whatever its launches."""


def run_reference(file: LaunchFile, ours: Outcome, choice: str, process: Process) -> list[Outcome]:
    """Two runs on the device that `choice` picks: "gpu", "cpu", a part of a name, or "" for any.

    Raises `DeviceError` if there is none, and `LaunchError` if it cannot run the program.
    """
    if not find_spec("pyopencl"):
        raise DeviceError("pyopencl is not installed (pip install pyopencl)")
    work = partial(_run, file, ours.kernels, ours.has_state, choice)
    return process.call(work, "the OpenCL implementation crashed")


def reference_program(unit: Unit) -> tuple[str, list[str]]:
    """The source, and its options without cl2cuda's own.

    Implementations differ in how they split and unquote options. So macros go in the source, and
    include folders get plain names.
    """
    options, _ = parse_options(unit.options)
    lines = []
    for name, body in options.macros:
        lines.append(f"#undef {name.partition('(')[0]}")
        lines += [] if body is None else [f"#define {name} {body}".replace("\n", " "), ""]
    for path in unit.sources:
        lines += [
            f"#line 1 {json.dumps(printable(path.name), ensure_ascii=False)}",
            read_text(path),
        ]
    plain = replace(
        options, macros=(), silenced=frozenset(), warnings_as_errors=False, max_registers=None
    )
    flags = [flag for flag in as_flags(plain, include_dirs=False) if not flag.startswith("--")]
    folders = [*(str(source.parent) for source in unit.sources), *options.include_dirs]
    for folder in dict.fromkeys(map(os.path.abspath, folders)):
        flags += ["-I", _plain_name(folder)]
    # pyopencl takes only UTF-8. Other bytes are in comments or strings, where an escape is as good.
    text = "\n".join([*lines, ""])
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:o}", text), flags


@cache
def _plain_name(folder: str) -> str:
    """Linux names each open folder, for as long as the process lives. Elsewhere it takes quotes."""
    if re.fullmatch(r"[\w/:.+-]+", name := Path(folder).as_posix(), re.ASCII):
        return name
    if sys.platform == "linux" and os.path.isdir(folder):
        return f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"
    return f'"{name}"'


def _run(
    file: LaunchFile, kernels: Mapping[str, Signature], has_state: bool, choice: str
) -> list[Outcome]:
    # These caches do not notice every change to an included file.
    os.environ |= {"PYOPENCL_NO_CACHE": "1", "CUDA_CACHE_DISABLE": "1"}
    warnings.simplefilter("ignore")
    try:
        import pyopencl as cl
    except ImportError as error:
        raise DeviceError(f"pyopencl cannot be loaded: {error}") from None

    context, outcomes = _context(cl, choice), []
    device, program = context.devices[0], None
    on_gpu = bool(device.type & cl.device_type.GPU)
    try:
        for _ in range(2):
            # Each run needs fresh variables, and PoCL shares them between equal programs.
            ending = f"typedef int cl2cuda_run_{next(_RUNS)};\n" if has_state else ""
            started = time.perf_counter()
            program = _program(cl, context, file.units, ending)
            build_seconds = time.perf_counter() - started
            workload = make_workload(file, kernels)
            run = workload, _launch(cl, context, program, workload), build_seconds
            outcomes.append(Outcome(NAME, _describe(device), *run, kernels, [], on_gpu))
    except (cl.Error, TypeError, ValueError) as error:
        log = [line for line in str(error).splitlines() if line.strip()]
        log = [line for line in log if not _NOISE.match(line)][:_LOG_LINES] or log
        refusal = f"{_describe(device)} cannot run the program:"
        raise (Unbuildable if program is None else LaunchError)(
            "\n    ".join([refusal, *log])
        ) from None
    return outcomes


@cache
def _context(cl: Any, choice: str) -> Any:
    return cl.Context([_choose(cl, choice)])


@lru_cache(maxsize=1)  # the launches of a program come one after another
def _program(cl: Any, context: Any, units: tuple[Unit, ...], ending: str) -> Any:
    texts = [(text + ending, flags) for text, flags in map(reference_program, units)]
    if not units[1:]:
        return cl.Program(context, texts[0][0]).build(texts[0][1])
    return cl.link_program(context, [cl.Program(context, text).compile(f) for text, f in texts])


def _describe(device: Any) -> str:
    return f"{device.name.strip()} ({device.platform.name})"


def _choose(cl: Any, choice: str) -> Any:
    devices = []
    try:
        for platform in cl.get_platforms():
            devices += platform.get_devices()
    except cl.Error:  # the loader's way to say that there are no more
        pass
    if not devices:
        raise DeviceError("no OpenCL implementation is installed")
    kinds = {"gpu": cl.device_type.GPU, "cpu": cl.device_type.CPU}
    wanted = choice.lower()
    for device in sorted(devices, key=lambda device: not device.type & kinds["gpu"]):
        names = f"{_describe(device)} {device.platform.version}".lower()
        if device.type & kinds[wanted] if wanted in kinds else wanted in names:
            return device
    found = "; ".join(map(_describe, devices))
    raise DeviceError(f"no OpenCL device matches '{choice}'; there are: {found}")


def _launch(cl: Any, context: Any, program: Any, workload: Workload) -> list[float]:
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    # A sub-buffer must start at a multiple of this. A pointer into shared virtual memory need not.
    alignment = context.devices[0].mem_base_addr_align // 8
    views = [each for step in workload.steps for each in step.arguments if isinstance(each, View)]
    shared = {view.data for view in views if view.start % alignment}
    held = {
        data: _shared_memory(cl, queue, data) if data in shared else _memory(cl, context, data)
        for data in workload.data.values()
    }

    def passed(argument: Argument) -> Any:
        match argument:
            case View(data, start, end) if data in shared:
                return cl.SVM(held[data].mem[start:end])
            case View(data, start, end):
                return held[data] if argument.is_whole else held[data][start:end]
            case LocalMemory():
                return cl.LocalMemory(argument.nbytes)
            case Sampler():
                addressing = getattr(cl.addressing_mode, argument.addressing)
                filter_ = getattr(cl.filter_mode, argument.filter)
                return cl.Sampler(context, argument.normalized, addressing, filter_)
        return argument

    seconds = []
    for step in workload.steps:
        launch, kernel = step.launch, cl.Kernel(program, step.kernel)
        arguments = [passed(argument) for argument in step.arguments]  # they outlive the launch
        kernel.set_args(*arguments)
        sizes = launch.global_size, launch.local_size, launch.offset
        events = [cl.enqueue_nd_range_kernel(queue, kernel, *sizes) for _ in range(launch.repeat)]
        queue.finish()
        seconds.append(sum(event.profile.end - event.profile.start for event in events) * 1e-9)

    for data, memory in held.items():
        _read_back(cl, queue, memory, data)
    return seconds


def _read_back(cl: Any, queue: Any, memory: Any, data: Data) -> None:
    host, size = data.raw, data.shape[::-1]
    if not data.image:
        cl.enqueue_copy(queue, host, memory)
    elif not data.image.kind.startswith("1d"):
        cl.enqueue_copy(queue, host, memory, origin=(0,) * len(size), region=size)
    else:  # pyopencl does not copy these
        for layer, row in enumerate(host.reshape(*size[1:] or [1], -1)):
            place = (0, layer), (size[0], 1), row.shape, row.dtype
            row[:] = cl.enqueue_map_image(queue, memory, cl.map_flags.READ, *place)[0]


def _shared_memory(cl: Any, queue: Any, data: Data) -> Any:
    memory = cl.SVM(cl.csvm_empty(queue.context, data.raw.shape, np.uint8))
    cl.enqueue_copy(queue, memory, data.raw)
    return memory


def _memory(cl: Any, context: Any, data: Data) -> Any:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    host = data.raw
    if not data.image:
        return cl.Buffer(context, flags, hostbuf=host)
    layout = cl.ImageFormat(
        getattr(cl.channel_order, data.image.order), getattr(cl.channel_type, data.image.dtype)
    )
    kind, size = data.image.kind, data.shape[::-1]
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, _IMAGE_TYPES[kind])
    description.shape = size[:-1] if kind.endswith("array") else size
    description.array_size = size[-1] if kind.endswith("array") else 0
    description.pitches = (0, 0)
    description.num_mip_levels = description.num_samples = 0
    if kind == "1d_buffer":
        buffer = cl.Buffer(context, flags, hostbuf=host)  # the description does not keep it
        description.buffer = buffer
        return cl.Image(context, cl.mem_flags.READ_WRITE, layout, desc=description)
    description.buffer = None
    return cl.Image(context, flags, layout, desc=description, hostbuf=host)
