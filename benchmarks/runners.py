"""Ways to run one OpenCL C file: from Python, through its .cu file's launchers, and on OpenCL.

A launch returns at once where the device allows it, and `wait` returns when all have finished.
"""

from __future__ import annotations

import ctypes
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cl2cuda
from cl2cuda.runtime.memory import aligned_copy

Array = NDArray[Any]
Call = Callable[[], object]
Sizes = tuple[int, int]  # the global and the local size


class FromPython:
    name = "Python"

    def __init__(self, device: str) -> None:
        self.device = cl2cuda.get_device(device)
        self.build = cache(self._build)

    def _build(self, source: Path, options: str) -> Any:
        return cl2cuda.build(source, options, self.device)

    def upload(self, array: Array) -> Any:
        return self.device.upload(array)

    def download(self, memory: Any, like: Array) -> Array:
        return self.device.download(memory)

    def copy(self, to: Any, source: Any) -> None:
        to[...] = source

    def bind(self, program: Any, kernel: str, sizes: Sizes, arguments: Sequence[Any]) -> Call:
        return partial(program.kernels[kernel], *sizes, *arguments)

    def wait(self) -> None:
        self.device.synchronize()


class FromLauncher(FromPython):
    """The .cu file, compiled as its opening comment says."""

    name = ".cu"

    def upload(self, array: Array) -> Any:
        """With `cudaMalloc`, as in a C host. A launcher cannot tell a pool's buffers apart."""
        import cupy

        with cupy.cuda.using_allocator(None):
            return cupy.asarray(array)

    def _build(self, source: Path, options: str) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            run = partial(subprocess.run, check=True, cwd=folder)
            outputs = "-o", "k.cu", "--header", "k.h"
            run([sys.executable, "-m", "cl2cuda", str(source), *options.split(), *outputs])
            code = Path(folder, "k.cu").read_text("utf-8")
            flags = re.findall(r"Compile with: nvcc -c(.*)", code)[0].split()
            flags += ["-arch=native", "-shared", "-Xcompiler=-fPIC"]
            run(["nvcc", *flags, "k.cu", "-o", "k.so"])
            return ctypes.CDLL(str(Path(folder, "k.so")))

    def bind(self, program: Any, kernel: str, sizes: Sizes, arguments: Sequence[Any]) -> Call:
        passed = [
            ctypes.c_uint32(int(own))
            if isinstance(own, np.uint32)
            else ctypes.c_void_p(own.data.ptr)
            for own in arguments
        ]
        extents = [ctypes.byref(ctypes.c_size_t(size)) for size in sizes]
        return partial(getattr(program, f"{kernel}_launch"), 1, *extents, None, *passed, None)


class Peer:
    """A real OpenCL implementation. Arguments are set once, so that only enqueuing is timed."""

    def __init__(self, device: Any) -> None:
        import pyopencl

        self._cl: Any = pyopencl
        self.name = device.platform.name.replace("Portable", "PoCL").replace("(R)", "").split()[0]
        self.name += f" {device.driver_version}"
        self._on_gpu = bool(device.type & pyopencl.device_type.GPU)
        self._context = self._cl.Context([device])
        self.queue = self._cl.CommandQueue(self._context)
        self.build = cache(self._build)

    def _build(self, source: Path, options: str) -> Any:
        return self._cl.Program(self._context, source.read_bytes()).build(options)

    def upload(self, array: Array) -> Any:
        """On the CPU the allocator is the one that cl2cuda has, huge pages and all."""
        flags = self._cl.mem_flags
        if self._on_gpu:
            return self._cl.Buffer(self._context, flags.COPY_HOST_PTR, hostbuf=array)
        return self._cl.Buffer(self._context, flags.USE_HOST_PTR, hostbuf=aligned_copy(array))

    def download(self, memory: Any, like: Array) -> Array:
        self._cl.enqueue_copy(self.queue, result := np.empty_like(like), memory)
        return result

    def copy(self, to: Any, source: Any) -> None:
        self._cl.enqueue_copy(self.queue, to, source)

    def bind(self, program: Any, kernel: str, sizes: Sizes, arguments: Sequence[Any]) -> Call:
        bound = self._cl.Kernel(program, kernel)
        for index, argument in enumerate(arguments):
            bound.set_arg(index, argument)
        return partial(self._cl.enqueue_nd_range_kernel, self.queue, bound, sizes[:1], sizes[1:])

    def wait(self) -> None:
        self.queue.finish()


Runner = FromPython | Peer


def peers(device: str) -> list[Peer]:
    """A device of the same type from each platform that pyopencl finds."""
    if not find_spec("pyopencl"):
        return []
    import pyopencl as cl

    wanted, found = cl.device_type.CPU if device == "cpu" else cl.device_type.GPU, []
    with suppress(cl.Error):  # the loader's way to say that there is no platform
        for platform in cl.get_platforms():
            found += [own for own in platform.get_devices() if own.type & wanted][:1]
    return [Peer(own) for own in dict.fromkeys(found)]  # a loader may list a platform twice
