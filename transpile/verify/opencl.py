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
from functools import partial
from importlib.util import find_spec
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
from .launch_file import LaunchFile
from .running import Outcome, isolated
from .workload import Argument, Data, Workload, make_workload

NAME = "OpenCL"

_IMAGE_TYPES = {
    "1d": "IMAGE1D",
    "1d_buffer": "IMAGE1D_BUFFER",
    "1d_array": "IMAGE1D_ARRAY",
    "2d": "IMAGE2D",
    "2d_array": "IMAGE2D_ARRAY",
    "3d": "IMAGE3D",
}
_LOG_LINES = 12
_BUILD_HEADING = re.compile(r"clBuildProgram failed|Build on <")  # pyopencl's, above the log


def run_reference(file: LaunchFile, kernels: Mapping[str, Signature], choice: str) -> list[Outcome]:
    """Two runs on the device that `choice` picks: "gpu", "cpu", a part of a name, or "" for any.

    Raises `DeviceError` if there is none, and `LaunchError` if it cannot run the program.
    """
    if not find_spec("pyopencl"):
        raise DeviceError("pyopencl is not installed (pip install pyopencl)")
    work = partial(_run, file, kernels, choice)
    return isolated(work, "the OpenCL implementation crashed", mute=True)


def reference_program(file: LaunchFile) -> tuple[str, list[str]]:
    """The source, and its options without cl2cuda's own.

    Implementations differ in how they split and unquote options. So macros go in the source, and
    include folders get plain names.
    """
    options, _ = parse_options(file.options)
    lines = []
    for name, body in options.macros:
        lines.append(f"#undef {name.partition('(')[0]}")
        lines += [] if body is None else [f"#define {name} {body}".replace("\n", " "), ""]
    for path in file.sources:
        lines += [
            f"#line 1 {json.dumps(printable(path.name), ensure_ascii=False)}",
            read_text(path),
        ]
    plain = replace(
        options, macros=(), silenced=frozenset(), warnings_as_errors=False, max_registers=None
    )
    flags = [flag for flag in as_flags(plain, include_dirs=False) if not flag.startswith("--")]
    folders = [*(str(source.parent) for source in file.sources), *options.include_dirs]
    for folder in dict.fromkeys(map(os.path.abspath, folders)):
        flags += ["-I", _plain_name(folder)]
    # pyopencl takes only UTF-8. Other bytes are in comments or strings, where an escape is as good.
    text = "\n".join([*lines, ""])
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:o}", text), flags


def _plain_name(folder: str) -> str:
    """Linux names each open folder, for as long as the process lives. Elsewhere it takes quotes."""
    if re.fullmatch(r"[\w/:.+-]+", name := Path(folder).as_posix(), re.ASCII):
        return name
    if sys.platform == "linux" and os.path.isdir(folder):
        return f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"
    return f'"{name}"'


def _run(file: LaunchFile, kernels: Mapping[str, Signature], choice: str) -> list[Outcome]:
    # These caches do not notice every change to an included file.
    os.environ |= {"PYOPENCL_NO_CACHE": "1", "CUDA_CACHE_DISABLE": "1"}
    warnings.simplefilter("ignore")
    try:
        import pyopencl as cl
    except ImportError as error:
        raise DeviceError(f"pyopencl cannot be loaded: {error}") from None

    device = _choose(cl, choice)
    source, flags = reference_program(file)
    try:
        context = cl.Context([device])
        started = time.perf_counter()
        program = cl.Program(context, source).build(flags)
        build_seconds = time.perf_counter() - started
        workloads = [make_workload(file, kernels) for _ in range(2)]
        runs = [(workload, _launch(cl, context, program, workload)) for workload in workloads]
    except (cl.Error, TypeError, ValueError) as error:
        log = [line for line in str(error).splitlines() if line.strip()]
        log = [line for line in log if not _BUILD_HEADING.match(line)][:_LOG_LINES] or log
        refusal = f"{_describe(device)} cannot run the program:"
        raise LaunchError("\n    ".join([refusal, *log])) from None
    return [Outcome(NAME, _describe(device), *run, build_seconds, kernels, []) for run in runs]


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
    held = {data: _memory(cl, context, data) for data in workload.data.values()}

    def passed(argument: Argument) -> Any:
        match argument:
            case Data():
                return held[argument]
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
    host, size = data.array.reshape(-1).view(np.uint8), data.shape[::-1]
    if not data.image:
        cl.enqueue_copy(queue, host, memory)
    elif not data.image.kind.startswith("1d"):
        cl.enqueue_copy(queue, host, memory, origin=(0,) * len(size), region=size)
    else:  # pyopencl does not copy these
        for layer, row in enumerate(host.reshape(*size[1:] or [1], -1)):
            place = (0, layer), (size[0], 1), row.shape, row.dtype
            row[:] = cl.enqueue_map_image(queue, memory, cl.map_flags.READ, *place)[0]


def _memory(cl: Any, context: Any, data: Data) -> Any:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    host = data.array.reshape(-1).view(np.uint8)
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
