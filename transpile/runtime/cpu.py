"""The CPU: generated C in a shared library, called through ctypes with one block of bytes."""

from __future__ import annotations

import ctypes
import os
import platform
import struct
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import LaunchError
from ..launch.signature import Generated, Signature
from ..launch.sizes import Extent, Grouping
from ..toolchain.cc import Compiler, Library, libc, processor
from .device import Argument, Buffer, Device, Entry, Launcher, Module, NativeArrays
from .memory import aligned_bytes, aligned_copy
from .values import LocalMemory

MAX_GROUP_SIZE = 8192
LOCAL_MEMORY = 16 << 20

_GEOMETRY = struct.Struct("=10Q")
_RUN = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
_PAUSE_SOFT = 1

# NumPy's ABI puts an array's address straight after the object header, where `PyArray_DATA` reads
# it. `a.ctypes.data` takes several times as long, which is most of the cost of a small launch.
_ADDRESS = f"word_at(id({{a}}) + {object.__basicsize__}).value"


class CpuDevice(Device):
    def __init__(self, command: tuple[str, ...]) -> None:
        self._cc = Compiler(command)
        openmp = self._cc.probe.symbols
        threads = openmp.cl_threads()
        super().__init__(
            id="cpu",
            name=processor().get("model name", platform.machine()),
            compiler=self._cc.description,
            compute_units=threads,
            global_memory_size=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
            local_memory_size=LOCAL_MEMORY,
            max_work_group_size=MAX_GROUP_SIZE,
            max_work_item_sizes=(MAX_GROUP_SIZE,) * 3,
            target="c",
            identity=self._cc.identity,
            gpu=None,
            grouping=Grouping(
                group=1024, row=256, lanes=16, least_groups=4 * threads, most_groups=(2**63,) * 3
            ),
            native=NativeArrays(
                np.ndarray, "{a}.flags.c_contiguous", "{a}.flags.writeable", _ADDRESS
            ),
        )
        # A forked child has no worker threads, and GNU OpenMP would wait for them for ever.
        if hasattr(openmp, "omp_pause_resource_all"):
            os.register_at_fork(before=self._stop_threads)
        else:
            os.register_at_fork(after_in_child=self._use_one_thread)

    def upload(self, array: NDArray[Any]) -> NDArray[Any]:
        return aligned_copy(array)

    def download(self, array: Any) -> NDArray[Any]:
        return aligned_copy(array)

    def time(self, work: Callable[[], object], repeats: int = 1) -> list[float]:
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        return seconds

    def synchronize(self) -> None:
        pass  # a launch returns when it has finished and flushed

    def compile(self, generated: Generated) -> bytes:
        return self._cc.compile(generated.code, generated.flags)

    def load(self, binary: bytes) -> Module:
        return partial(CpuEntry, Library(binary))

    def using(self, buffers: Sequence[Buffer]) -> AbstractContextManager[object]:
        return nullcontext()

    def allocate(self, nbytes: int) -> tuple[int, object]:
        scratch = aligned_bytes(nbytes, 1)
        return scratch.ctypes.data, scratch

    def copy(self, to: int, source: int, nbytes: int) -> None:
        ctypes.memmove(to, source, nbytes)

    def _stop_threads(self) -> None:
        self._cc.probe.symbols.omp_pause_resource_all(_PAUSE_SOFT)

    def _use_one_thread(self) -> None:
        self._cc.probe.symbols.omp_set_num_threads(1)


class CpuEntry(Entry):
    def __init__(self, library: Library, signature: Signature) -> None:
        super().__init__(signature, MAX_GROUP_SIZE, signature.local_bytes)
        self._library = library  # `_run` is valid while this lives
        self._run = _RUN((f"cl_run_{signature.symbol}", library.symbols))

    def launcher(
        self, extent: Extent, arguments: Sequence[Argument], small_buffers: frozenset[int]
    ) -> Launcher:
        geometry = _GEOMETRY.pack(extent.dimensions, *extent.size, *extent.local, *extent.offset)
        sizes = {
            position: struct.pack("=Q", argument.nbytes)
            for position, argument in enumerate(arguments)
            if isinstance(argument, LocalMemory)
        }
        submit = self._submit_printing if self.signature.prints else self._submit
        return Launcher(partial(submit, geometry), sizes)

    def _submit(self, geometry: bytes, block: bytes) -> None:
        if self._run(geometry + block):
            raise LaunchError(
                "out of memory for its local and private variables; use smaller work-groups, or "
                "fewer threads (OMP_NUM_THREADS)"
            )

    def _submit_printing(self, geometry: bytes, block: bytes) -> None:
        if sys.stdout:
            sys.stdout.flush()  # Python and C buffer apart
        try:
            self._submit(geometry, block)
        finally:
            libc.fflush(None)
