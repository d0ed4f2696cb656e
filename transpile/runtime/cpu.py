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
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import LaunchError
from ..launch.arguments import Argument
from ..launch.plan import Entry
from ..launch.signature import Signature
from ..launch.sizes import Extent, Grouping
from ..toolchain.cc import CCompiler, Library, processor
from .device import ArrayArgument, Code, Device, Launcher, LoadedModule, NativeArrays, Submit
from .memory import aligned_bytes, aligned_copy

LOCAL_MEMORY = 16 << 20

_GEOMETRY = struct.Struct("=10Q")
_RUN = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
_FAILURES = {
    1: "out of memory for its local and private variables; use smaller work-groups, or fewer "
    "threads (OMP_NUM_THREADS)",
    2: "its code does not take these sizes",
    4: "a pointer is misaligned",
    3: "its recursion is too deep for a thread's stack",
    5: "it was stopped by a second Ctrl-C, and its results are incomplete",
}

# NumPy's ABI puts an array's address straight after the object header, where `PyArray_DATA` reads
# it. `a.ctypes.data` takes several times as long, which is most of the cost of a small launch.
_ADDRESS = f"word_at(id({{a}}) + {object.__basicsize__}).value"


class CpuDevice(Device):
    def __init__(self, command: tuple[str, ...]) -> None:
        compiler = CCompiler(command)
        self._runtime = _runtime(compiler)
        threads = self._runtime.threads
        super().__init__(
            id="cpu",
            name=processor().get("model name", platform.machine()),
            compute_units=threads,
            global_memory_size=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
            local_memory_size=LOCAL_MEMORY,
            toolchain=compiler,
            gpu=None,
            grouping=Grouping.of_cpu(threads),
            native=NativeArrays(np.ndarray, "{a}.flags.c_contiguous", "{a}.flags.carray", _ADDRESS),
        )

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
        with suppress(ValueError):  # a file that was edited may run its groups in its own way
            ctypes.c_void_p.in_dll(library.symbols, "cl2cuda_runtime").value = self._runtime.calls
        return partial(CpuCode, library, self._runtime)

    def using(self, arrays: Sequence[ArrayArgument]) -> AbstractContextManager[None]:
        return nullcontext()

    def allocate(self, nbytes: int) -> tuple[int, object]:
        scratch = aligned_bytes(nbytes, 1)
        return scratch.ctypes.data, scratch

    def copy(self, to: int, source: int, nbytes: int) -> None:
        ctypes.memmove(to, source, nbytes)


class _Runtime:
    """`templates/runtime/interrupts.c`. One copy serves every compiler's kernels."""

    def __init__(self, support: ctypes.CDLL) -> None:
        self._connect = support.cl_connect
        self._connect.restype, self._connect.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        self.calls: int = self._connect(threading.main_thread().ident)
        self.threads: int = support.cl_threads()
        self.handler: object = default_int_handler  # of SIGINT, at the last launch
        self._patience = ctypes.c_int.in_dll(support, "cl_patience")
        os.register_at_fork(after_in_child=lambda: self._connect(threading.get_ident()))

    def note_handler(self) -> None:
        self.handler = getsignal(SIGINT)
        self._patience.value = self.handler is not default_int_handler


_connected: list[_Runtime] = []


def _runtime(compiler: CCompiler) -> _Runtime:
    if not _connected:
        _connected.append(_Runtime(compiler.support.symbols))
    return _connected[0]


class CpuCode(Code):
    def __init__(
        self, library: Library, runtime: _Runtime, kernel: Signature, entry: Entry
    ) -> None:
        super().__init__(kernel, entry, Grouping.of_cpu(1).largest_group, kernel.local_bytes)
        self._library, self._runtime = library, runtime
        self._run = _RUN((f"cl_run_{entry.symbol}", library.symbols))
        self._run.libraries = [library]  # type: ignore[attr-defined]  # keeps them loaded

    def hand_over(self, successor: CpuCode) -> None:
        """Lets code for the same facts run the groups that are left, and all later launches."""
        self._run.libraries.append(successor._library)  # type: ignore[attr-defined]
        self._first_word().value = ctypes.addressof(successor._first_word())

    def _first_word(self) -> ctypes.c_void_p:
        """Of its `cl_code`: the successor."""
        return ctypes.c_void_p.in_dll(self._library.symbols, f"cl_code_{self.entry.symbol}")

    def launcher(self, arguments: Sequence[Argument]) -> Launcher:
        run, runtime = self._run, self._runtime

        def submit(geometry: bytes, block: bytes) -> None:
            if getsignal(SIGINT) is not runtime.handler:
                runtime.note_handler()
            if status := run(geometry + block):
                raise LaunchError(_FAILURES.get(status, f"its code returned the status {status}"))

        return Launcher(_geometry, partial(_printing, submit) if self.kernel.prints else submit)


def _geometry(extent: Extent) -> bytes:
    (x, y, z), (a, b, c), (i, j, k) = extent.size, extent.local, extent.offset
    return _GEOMETRY.pack(extent.dimensions, x, y, z, a, b, c, i, j, k)


def _printing(submit: Submit, geometry: bytes, block: bytes) -> None:
    if sys.stdout:
        sys.stdout.flush()  # Python and C buffer apart
    try:
        submit(geometry, block)
    finally:
        ctypes.CDLL(None).fflush(None)
