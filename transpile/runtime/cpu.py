"""The CPU: generated C in a shared library, called through ctypes with one block of bytes."""

from __future__ import annotations

import ctypes
import os
import platform
import struct
import sys
import threading
import time

# The wrapper in `signal` tries to make an enum of the handler, which is half a small launch.
from _signal import SIGINT, default_int_handler, getsignal  # type: ignore[import-not-found]
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import LaunchError
from ..launch.arguments import Argument, LocalMemory
from ..launch.plan import Entry
from ..launch.signature import Signature
from ..launch.sizes import Extent, Grouping
from ..toolchain.cc import CCompiler, Library, processor
from .device import ArrayArgument, Code, Device, Launcher, LoadedModule, NativeArrays, Submit
from .memory import aligned_bytes, aligned_copy

LOCAL_MEMORY = 16 << 20

_GEOMETRY = struct.Struct("=10Q")
_RUN = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
_PAUSE_SOFT = 1  # omp_pause_soft
_FAILURES = {
    1: "out of memory for its local and private variables; use smaller work-groups, or fewer "
    "threads (OMP_NUM_THREADS)",
    3: "its recursion is too deep for a thread's stack",
    5: "it was stopped by a second Ctrl-C, and its results are incomplete",
}

# NumPy's ABI puts an array's address straight after the object header, where `PyArray_DATA` reads
# it. `a.ctypes.data` takes several times as long, which is most of the cost of a small launch.
_ADDRESS = f"word_at(id({{a}}) + {object.__basicsize__}).value"


class CpuDevice(Device):
    def __init__(self, command: tuple[str, ...]) -> None:
        compiler = CCompiler(command)
        self._openmp = openmp = compiler.support.symbols
        threads = openmp.cl_threads()
        super().__init__(
            id="cpu",
            name=processor().get("model name", platform.machine()),
            compute_units=threads,
            global_memory_size=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
            local_memory_size=LOCAL_MEMORY,
            toolchain=compiler,
            gpu=None,
            grouping=Grouping.of_cpu(threads),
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

    def load(self, binary: bytes) -> LoadedModule:
        library = Library(binary)
        hooks = ctypes.c_void_p.in_dll(library.symbols, "cl2cuda_interrupted_by")
        hooks.value = _interrupts(self._openmp).calls
        return partial(CpuCode, library, _interrupts(self._openmp).patience)

    def using(self, arrays: Sequence[ArrayArgument]) -> AbstractContextManager[None]:
        return nullcontext()

    def allocate(self, nbytes: int) -> tuple[int, object]:
        scratch = aligned_bytes(nbytes, 1)
        return scratch.ctypes.data, scratch

    def copy(self, to: int, source: int, nbytes: int) -> None:
        ctypes.memmove(to, source, nbytes)

    def _stop_threads(self) -> None:
        self._openmp.omp_pause_resource_all(_PAUSE_SOFT)

    def _use_one_thread(self) -> None:
        self._openmp.omp_set_num_threads(1)


class _Interrupts:
    """The calls of `templates/runtime/interrupts.c`. One copy serves every compiler's kernels."""

    def __init__(self, support: ctypes.CDLL) -> None:
        self._connect = support.cl_interrupts
        self._connect.restype, self._connect.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        self.calls: int = self._connect(threading.main_thread().ident)
        self.patience = ctypes.c_int.in_dll(support, "cl_patience")
        os.register_at_fork(after_in_child=lambda: self._connect(threading.get_ident()))


_connected: list[_Interrupts] = []


def _interrupts(support: ctypes.CDLL) -> _Interrupts:
    if not _connected:
        _connected.append(_Interrupts(support))
    return _connected[0]


class CpuCode(Code):
    def __init__(
        self, library: Library, patience: ctypes.c_int, kernel: Signature, entry: Entry
    ) -> None:
        super().__init__(kernel, entry, Grouping.of_cpu(1).largest_group, kernel.local_bytes)
        self._run, self._patience = _RUN((f"cl_run_{entry.symbol}", library.symbols)), patience
        self._run.library = library  # type: ignore[attr-defined]  # keeps it loaded

    def launcher(self, extent: Extent, arguments: Sequence[Argument]) -> Launcher:
        geometry = _GEOMETRY.pack(extent.dimensions, *extent.size, *extent.local, *extent.offset)
        sizes = {
            position: struct.pack("=Q", argument.nbytes)
            for position, argument in enumerate(arguments)
            if isinstance(argument, LocalMemory)
        }
        run, patience = self._run, self._patience

        def submit(block: bytes) -> None:
            patience.value = getsignal(SIGINT) is not default_int_handler
            if status := run(geometry + block):
                raise LaunchError(_FAILURES[status])

        return Launcher(partial(_printing, submit) if self.kernel.prints else submit, sizes)


def _printing(submit: Submit, block: bytes) -> None:
    if sys.stdout:
        sys.stdout.flush()  # Python and C buffer apart
    try:
        submit(block)
    finally:
        ctypes.CDLL(None).fflush(None)
