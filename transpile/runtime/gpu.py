"""An NVIDIA GPU. NVRTC compiles; CuPy loads, allocates, and launches on its current stream.

A launch goes straight to CuPy's binding of `cuLaunchKernel`, with a table of pointers into one
block of argument bytes, so that structs, vectors and images need no conversion.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import struct
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import BackendError, LaunchError, Unavailable
from ..launch.arguments import Argument, Buffer, packed
from ..launch.grids import RANGE_BYTES, Grid, grids, shared_memory
from ..launch.plan import Entry
from ..launch.signature import Signature
from ..launch.sizes import Grouping
from ..toolchain.nvrtc import INSTALL, Nvrtc
from . import tensors, transfers
from .device import (
    ArrayArgument,
    Code,
    Device,
    Launcher,
    LoadedModule,
    NativeArrays,
    Reading,
    Starters,
    Submit,
)
from .memory import UNKNOWN_STREAM, memory_of, raw_bytes
from .textures import Textures

_FORKED = "CUDA was started before this process was forked, and does not survive a fork"
_SPAWN = "Start workers with multiprocessing.get_context('spawn')."

_STACK_BYTES = 64 << 10  # for each thread of a recursive kernel
_STACK_SHARE = 16  # all those stacks take at most one part in so many of the GPU's memory
_UNSIGNED = struct.Struct("=I")

# The runtime's and the driver's codes agree on these.
_OUT_OF_MEMORY = 2
_NOT_INITIALISED = 3
_FAULTS = (700, 702, 710, 714, 715, 716, 717, 718, 719)
_BAD_CODE = (200, 209, 218, 222)


def count_gpus() -> int:
    cupy = _cupy()
    try:
        return int(cupy.cuda.runtime.getDeviceCount())
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status == _NOT_INITIALISED:
            raise Unavailable(f"{error}; perhaps {_FORKED}", _SPAWN) from None
        raise Unavailable(
            f"CUDA finds no usable GPU: {error}",
            "Install an NVIDIA driver for CuPy's CUDA version; check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES.",
        ) from None


def current_gpu() -> int:
    count_gpus()
    runtime = _cupy().cuda.runtime
    try:
        return int(runtime.getDevice())
    except runtime.CUDARuntimeError as error:
        raise _cannot_start(error) from None


class GpuDevice(Device):
    def __init__(self, index: int) -> None:
        if index >= (count := count_gpus()):
            raise Unavailable(
                f"there is no cuda:{index}; CUDA finds {count} GPU(s)",
                "`cl2cuda devices` lists them.",
            )
        self.cupy = _cupy()
        self._runtime = self.cupy.cuda.runtime
        self._process = os.getpid()
        try:
            card = self._runtime.getDeviceProperties(index)
            with self.cupy.cuda.Device(index):
                self._runtime.memGetInfo()  # fails now if no context can be made
        except self._runtime.CUDARuntimeError as error:
            raise _cannot_start(error) from None
        units = card["multiProcessorCount"]
        architecture = card["major"] * 10 + card["minor"]
        self.captured: defaultdict[int, set[object]] = defaultdict(set)
        """What a CUDA graph needs to stay alive, by the stream that captured it."""
        self.textures = Textures(self.cupy, index, self.current, self.captured)
        super().__init__(
            id=f"cuda:{index}",
            name=card["name"].decode(errors="replace"),
            compute_units=units,
            global_memory_size=card["totalGlobalMem"],
            local_memory_size=max(card["sharedMemPerBlock"], card["sharedMemPerBlockOptin"]),
            toolchain=Nvrtc(architecture),
            architecture=architecture,
            gpu=index,
            grouping=Grouping.of_gpu(units, card["maxThreadsPerMultiProcessor"]),
            native=NativeArrays(
                self.cupy.ndarray,
                f"{{a}}._c_contiguous and (data := {{a}}.data).device_id == {index}",
                "",
                "data.ptr",
                unchanging=True,
            ),
        )

    def upload(self, array: NDArray[Any]) -> Any:
        source = raw_bytes(array)
        with self.current():
            self.textures.limit()  # copies of images that are gone may take its room
            pointer = self.cupy.cuda.alloc(source.nbytes)
            self.copy(pointer.ptr, source.ctypes.data, source.nbytes)
            self.stream().synchronize()
            return self.cupy.ndarray(array.shape, array.dtype, pointer)

    def download(self, array: Any) -> NDArray[Any]:
        memory = memory_of(array)
        result = np.empty(memory.shape, memory.dtype)
        with self.current():
            self._runtime.deviceSynchronize()
            self.copy(result.ctypes.data, memory.address, memory.nbytes)
            self.stream().synchronize()
        return result

    def time(self, work: Callable[[], object], repeats: int = 1) -> list[float]:
        with self.current():
            stream = self.stream()
            events = [self.cupy.cuda.Event() for _ in range(repeats + 1)]
            events[0].record(stream)
            for event in events[1:]:
                work()
                event.record(stream)
            events[-1].synchronize()
            return [self.cupy.cuda.get_elapsed_time(*pair) / 1e3 for pair in pairwise(events)]

    def synchronize(self) -> None:
        if sys.stdout:
            sys.stdout.flush()  # Python and C buffer apart
        with self.current():
            self._runtime.deviceSynchronize()
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)

    def flush_at_exit(self) -> None:
        """CUDA drops what kernels have printed since the last wait, if the process just ends."""
        atexit.unregister(self._flush)
        atexit.register(self._flush)

    def deepen_stack(self) -> None:
        """For recursion. A stack that is raised stays so, for every thread that the GPU holds."""
        each = self.global_memory_size // _STACK_SHARE // self.grouping.resident_items
        wanted = min(_STACK_BYTES, each - each % 16)
        limit = self._runtime.cudaLimitStackSize
        while self._runtime.deviceGetLimit(limit) < wanted:
            try:
                self._runtime.deviceSetLimit(limit, wanted)
                break
            except self._runtime.CUDARuntimeError:  # a shallow recursion must run on a full GPU too
                wanted //= 2

    def load(self, binary: bytes) -> LoadedModule:
        with self.current(), self.textures.relaxed():
            module = self.cupy.cuda.Module()
            module.load(binary)
        return partial(GpuCode, self, module)

    @contextmanager
    def using(self, arrays: Sequence[ArrayArgument]) -> Iterator[int | None]:
        streams = {array.memory.stream for array in arrays}
        with self.current(), self._ordered_with(streams - {UNKNOWN_STREAM}) as capturing:
            yield capturing
            # Nothing can be put in order with a stream that is not known, so the launch must end.
            waits = UNKNOWN_STREAM in streams or any(array.memory.gpu is None for array in arrays)
            if waits and capturing is None:
                self.stream().synchronize()

    def timed(self, start: Callable[[], object]) -> Reading:
        cuda, stream = self.cupy.cuda, self.stream()
        before, after = cuda.Event(), cuda.Event()
        before.record(stream)
        start()
        after.record(stream)

        def read() -> float | None:
            with self.textures.relaxed():
                return cuda.get_elapsed_time(before, after) / 1e3 if after.done else None

        return read

    def is_capturing(self) -> bool:
        stream = self.stream().ptr
        return bool(stream > self._runtime.streamLegacy and self._runtime.streamIsCapturing(stream))

    def capture(self, starters: Starters) -> Callable[[], object]:
        stream = self.cupy.cuda.Stream(non_blocking=True)
        earlier = self.captured.pop(stream.ptr, set())  # of a stream that had this address
        self.captured[0] |= earlier
        starts = starters(stream.ptr)
        stream.begin_capture(self._runtime.streamCaptureModeRelaxed)
        try:
            for start in starts:
                start()
        finally:
            graph = stream.end_capture()
            kept = self.captured.pop(stream.ptr, None)
        return lambda: (graph.launch(self.stream()), kept)

    def among_tensors(self, submit: Submit) -> Submit:
        index, get_stream = self.gpu, self.cupy.cuda.get_current_stream
        assert index is not None

        def submit_in_order(placed: object, block: bytes) -> None:
            theirs = tensors.current_stream(index)
            if theirs == get_stream(index).ptr:
                submit(placed, block)
                return
            with self.current(), self._ordered_with({theirs}) as capturing:
                submit(placed, block, capturing)

        return submit_in_order

    @contextmanager
    def _ordered_with(self, streams: set[int | None]) -> Iterator[int | None]:
        """What is put on our stream meanwhile runs between their earlier and their later work.

        If one of them is capturing a graph, this gives it, for the launch to be part of that.
        """
        legacy = self._runtime.streamLegacy
        ours = self.stream().ptr or legacy
        theirs = {stream or legacy for stream in streams if stream is not None} - {ours}
        for other in theirs:
            if other != legacy and self._runtime.streamIsCapturing(other):
                yield other
                return
        for other in theirs:
            self._order(other, ours)
        yield None
        for other in theirs:  # so that the array's library sees the result, and frees it late
            self._order(ours, other)

    def allocate(self, nbytes: int) -> tuple[int, object]:
        pointer = self.cupy.cuda.alloc(nbytes)
        return pointer.ptr, pointer

    def copy(self, to: int, source: int, nbytes: int) -> None:
        transfers.copy(self.cupy.cuda, to, source, nbytes)

    def stream(self) -> Any:
        return self.cupy.cuda.get_current_stream(self.gpu)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Makes this the calling thread's GPU, and turns CuPy's errors into ours."""
        if os.getpid() != self._process:
            raise LaunchError(f"{_FORKED}. {_SPAWN}")
        cuda, runtime = self.cupy.cuda, self._runtime
        try:
            previous = runtime.getDevice()
            runtime.setDevice(self.gpu)  # this also gives a new thread its context
            try:
                yield
            finally:
                if previous != self.gpu:
                    runtime.setDevice(previous)
        except (runtime.CUDARuntimeError, cuda.driver.CUDADriverError) as error:
            raise _explain(error.status, str(error)) from error
        except cuda.memory.OutOfMemoryError as error:
            raise _explain(_OUT_OF_MEMORY, str(error)) from error

    def _flush(self) -> None:
        with suppress(LaunchError):  # a fault has been reported, or this is a forked child
            self.synchronize()

    def _order(self, earlier: int | None, later: int | None) -> None:
        event = self.cupy.cuda.Event(disable_timing=True)
        self._runtime.eventRecord(event.ptr, earlier)
        self._runtime.streamWaitEvent(later, event.ptr)


class GpuCode(Code):
    def __init__(self, device: GpuDevice, module: Any, kernel: Signature, entry: Entry) -> None:
        self._device, self._driver = device, device.cupy.cuda.driver
        self._blocks_each: dict[tuple[int, int], int] = {}  # by their threads and shared memory
        if kernel.prints:
            device.flush_at_exit()
        with device.current():
            if kernel.recursive:
                device.deepen_stack()
            self._function = module.get_function(entry.symbol)  # keeps the module loaded
            self._static_bytes = self._attribute("SHARED_SIZE_BYTES")
            self._dynamic_limit = self._attribute("MAX_DYNAMIC_SHARED_SIZE_BYTES")
            threads = self._attribute("MAX_THREADS_PER_BLOCK")
            super().__init__(
                kernel,
                entry,
                max_group_size=device.max_work_group_size if entry.threads else threads,
                local_bytes=self._static_bytes + entry.shared_bytes,
                registers=self._attribute("NUM_REGS"),
                private_bytes=self._attribute("LOCAL_SIZE_BYTES"),
            )

    def launcher(self, arguments: Sequence[Argument]) -> Launcher:
        device, index, function, entry = self._device, self._device.gpu, self._function, self.entry
        shared, starts = shared_memory(self.kernel, entry, arguments)
        self._allow(shared)
        bins = [
            given.nbytes
            for k, given in enumerate(arguments)
            if k in entry.bins and isinstance(given, Buffer)
        ]
        new_frame = partial(_Frame, [len(packed(given)) for given in arguments], starts, bins)
        idle: list[_Frame] = []  # the driver reads a frame while other threads run
        cuda = device.cupy.cuda
        launch, refused = self._driver.launchKernel, self._driver.CUDADriverError
        get_device, get_stream, code = cuda.runtime.getDevice, cuda.get_current_stream, function.ptr

        place = partial(grids, entry, partial(self._resident_blocks, shared))

        def submit(placed: list[Grid], block: bytes, capturing: int | None = None) -> None:
            try:
                frame = idle.pop()
            except IndexError:
                frame = new_frame()
            frame.given[:] = block
            if capturing:
                device.captured[capturing].add(function)
            for (x, y, z), (a, b, c), where in placed:
                if where:
                    frame.range[:] = where
                try:
                    if get_device() == index:
                        stream = capturing or get_stream(index).ptr
                        launch(code, x, y, z, a, b, c, shared, stream, frame.table, 0)
                        continue
                except (refused, cuda.runtime.CUDARuntimeError):
                    pass  # nothing ran; a new thread has no context yet
                with device.current():
                    stream = capturing or get_stream(index).ptr
                    launch(code, x, y, z, a, b, c, shared, stream, frame.table, 0)
            idle.append(frame)

        return Launcher(place, device.textures.around(submit, arguments))

    def _resident_blocks(self, shared: int, threads: int) -> int:
        block = threads, shared
        if block not in self._blocks_each:
            with self._device.current():
                occupancy = self._driver.occupancyMaxActiveBlocksPerMultiprocessor
                self._blocks_each[block] = max(1, occupancy(self._function.ptr, *block))
        return self._blocks_each[block] * self._device.compute_units

    def _allow(self, dynamic_bytes: int) -> None:
        """Lifts the limit of 48 KB on shared memory, if a launch needs more."""
        if dynamic_bytes <= self._dynamic_limit:
            return
        device = self._device
        most = device.local_memory_size - self._static_bytes
        if dynamic_bytes > most:
            raise LaunchError(
                f"needs {self._static_bytes + dynamic_bytes:,} bytes of local memory, and "
                f"{device} has {device.local_memory_size:,}"
            )
        with device.current():
            attribute = self._driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self._driver.funcSetAttribute(self._function.ptr, attribute, most)
        self._dynamic_limit = most

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._driver, f"CU_FUNC_ATTRIBUTE_{name}")
        return int(self._driver.funcGetAttribute(attribute, self._function.ptr))


class _Frame:
    """Room for a block of arguments and a `cl_range`, and the table of what the kernel takes.

    For a `__local` argument that is where it `starts`. The sizes of the `bins` come last.
    """

    def __init__(self, sizes: list[int], starts: dict[int, int], bins: list[int]) -> None:
        words = [_UNSIGNED.pack(word) for word in (*starts.values(), *bins)]
        room = bytearray(sum(sizes) + RANGE_BYTES) + b"".join(words)
        self.given = memoryview(room)[: sum(sizes)]  # a bytearray with a view cannot move
        self.range = memoryview(room)[sum(sizes) :][:RANGE_BYTES]
        start = ctypes.addressof(ctypes.c_char.from_buffer(room))
        addresses = list(accumulate([*sizes, RANGE_BYTES, *map(len, words)], initial=start))
        for position in starts:
            addresses[position] = addresses.pop(len(sizes) + 1)
        self._pointers = (ctypes.c_void_p * len(addresses))(*addresses)
        self.table = ctypes.addressof(self._pointers)


def _cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        if error.name == "cupy":
            raise Unavailable("CuPy is not installed", INSTALL) from None
        raise Unavailable(f"CuPy cannot be imported: {str(error).strip()}", INSTALL) from None
    return cupy


def _cannot_start(error: Any) -> Unavailable:
    if error.status == _NOT_INITIALISED:
        return Unavailable(f"{error}; perhaps {_FORKED}", _SPAWN)
    return Unavailable(f"CUDA cannot start: {error}", "See in nvidia-smi whether the GPU is free.")


def _explain(status: int, text: str) -> LaunchError | BackendError:
    if status == _OUT_OF_MEMORY:
        return LaunchError(
            f"the GPU is out of memory ({text}). Drop device arrays that are no longer needed, "
            "or launch on smaller parts of the data."
        )
    if status in _FAULTS:
        return LaunchError(
            f"a kernel faulted on the GPU, in this launch or an earlier one ({text}). CUDA is "
            "unusable until the process restarts. To find the line, build with device='cpu' and "
            "check=True, or run under compute-sanitizer."
        )
    if status in _BAD_CODE:
        return BackendError(f"the driver refused the code ({text}); it may be older than NVRTC")
    return LaunchError(f"CUDA reports {text}")
