"""Stands in for `cupy.cuda`. Work is done when it is submitted, unless its stream is capturing."""

import ctypes
import threading
import time
from contextlib import contextmanager, nullcontext
from ctypes import c_bool, c_char_p, c_int, c_uint, c_uint64, c_void_p
from functools import partial
from types import SimpleNamespace

import numpy as np

from . import compiler
from .compiler import CARD

_machine = ctypes.CDLL(str(compiler.machine_library()))
for _name, (_result, *_parameters) in {
    "kernel": (c_void_p, c_void_p),
    "argument_bytes": (c_int, c_void_p, c_int),
    "attribute": (c_int, c_void_p, c_int),
    "allow_shared": (c_int, c_void_p, c_int),
    "launch": (c_int, c_void_p, c_uint * 6, c_uint64, c_void_p),
    "message": (c_char_p,),
    "allocate": (c_void_p, c_uint64),
    "free": (None, c_void_p),
    "owns": (c_bool, c_void_p),
}.items():
    _function = getattr(_machine, f"emulated_{_name}")
    _function.restype, _function.argtypes = _result, _parameters

_MEMORY = 16 << 30
_STATIC_SHARED_LIMIT = 48 << 10
_INVALID_PTX, _NOT_FOUND = 218, 500
_limits = {0: 1024}  # only remembered: each thread has a stack of 1 MB
_captures = {}  # the `Graph` that each stream is capturing
_current = threading.local()


@contextmanager
def only_the_ends(blocks):
    """For a grid too large to emulate: runs only so many blocks at each end of its rows."""
    setting = c_uint.in_dll(_machine, "emulated_ends")
    setting.value = blocks
    try:
        yield
    finally:
        setting.value = 0


class _Error(RuntimeError):
    def __init__(self, status, text=None):
        super().__init__(f"emulated error {status}: {text or _machine.emulated_message().decode()}")
        self.status = status

    @classmethod
    def check(cls, status):
        if status:
            raise cls(status)


class runtime:
    class CUDARuntimeError(_Error):
        pass

    streamLegacy, memcpyDefault, cudaLimitStackSize, streamCaptureModeRelaxed = 1, 4, 0, 2

    def getDeviceCount():
        return 1

    def getDevice():
        return 0

    def setDevice(index):
        assert index == 0

    def getDeviceProperties(index):
        return {
            "name": b"Emulated GPU",
            "major": CARD.architecture // 10,
            "minor": CARD.architecture % 10,
            "multiProcessorCount": CARD.units,
            "maxThreadsPerMultiProcessor": CARD.threads_per_unit,
            "maxThreadsPerBlock": 1024,
            "maxThreadsDim": (1024, 1024, 64),
            "totalGlobalMem": _MEMORY,
            "sharedMemPerBlock": _STATIC_SHARED_LIMIT,
            "sharedMemPerBlockOptin": CARD.shared_limit,
            "sharedMemPerMultiprocessor": CARD.shared_limit,
        }

    def deviceGetLimit(limit):
        return _limits[limit]

    def deviceSetLimit(limit, value):
        _limits[limit] = value

    def memGetInfo():
        return _MEMORY, _MEMORY

    def deviceSynchronize():
        runtime.CUDARuntimeError.check(_machine.emulated_synchronize())

    def pointerGetAttributes(address):
        owned = _machine.emulated_owns(address)
        return SimpleNamespace(type=2 if owned else 0, device=0 if owned else -2)

    def memcpyAsync(to, source, nbytes, kind, stream):
        ctypes.memmove(to, source, nbytes)

    def memcpy3DAsync(parameters, stream):
        work = partial(_machine.emulated_copy_to_array, ctypes.string_at(parameters, 160))
        if stream in _captures:
            _captures[stream].work.append(work)
        else:
            runtime.CUDARuntimeError.check(work())

    def eventRecord(event, stream):
        pass

    def streamWaitEvent(stream, event):
        pass

    def streamIsCapturing(stream):
        return stream in _captures


class driver:
    class CUDADriverError(_Error):
        pass

    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8

    def funcGetAttribute(attribute, function):
        return _machine.emulated_attribute(function, attribute)

    def funcSetAttribute(function, attribute, value):
        assert attribute == driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        driver.CUDADriverError.check(_machine.emulated_allow_shared(function, value))

    def occupancyMaxActiveBlocksPerMultiprocessor(function, threads, shared):
        fits = shared <= driver.funcGetAttribute(8, function)
        return max(1, CARD.threads_per_unit // threads) if fits else 0

    def launchKernel(function, *rest):
        *sizes, shared, stream, arguments, _extra = rest
        if stream in _captures:
            _captures[stream].add(function, (*sizes, shared), arguments)
            return
        status = _machine.emulated_launch(function, (c_uint * 6)(*sizes), shared, arguments)
        driver.CUDADriverError.check(status)


class Function:
    def __init__(self, ptr, module):
        self.ptr, self.module = ptr, module

    def __call__(self, grid, block, arguments, shared_mem=0):
        """An argument is an array on the device, or a value of NumPy's."""
        values = [
            np.array(value if isinstance(value, np.generic | np.ndarray) else value.data.ptr)
            for value in arguments
        ]
        table = (c_void_p * len(values))(*(value.ctypes.data for value in values))
        sizes = (*grid, 1, 1)[:3] + (*block, 1, 1)[:3]
        driver.launchKernel(self.ptr, *sizes, shared_mem, 0, table, 0)


class Module:
    def load(self, binary):
        self._library = compiler.load_module(binary)

    def get_function(self, name):
        address = ctypes.cast(getattr(self._library, name, None), c_void_p)
        if not (kernel := _machine.emulated_kernel(address)):
            raise driver.CUDADriverError(_NOT_FOUND, f"no kernel is called {name}")
        if driver.funcGetAttribute(1, kernel) > _STATIC_SHARED_LIMIT:
            raise driver.CUDADriverError(_INVALID_PTX, f"{name} uses too much shared data")
        return Function(kernel, self)


class memory:
    class OutOfMemoryError(MemoryError):
        pass


class _Allocation:
    device_id = 0

    def __init__(self, nbytes):
        self._free = _machine.emulated_free
        self.ptr = _machine.emulated_allocate(nbytes) if nbytes else 0
        if self.ptr is None:
            raise memory.OutOfMemoryError(f"{nbytes} bytes")

    def __del__(self):
        if self.ptr:
            self._free(self.ptr)


alloc = alloc_pinned_memory = _Allocation


class Graph:
    def __init__(self):
        self.work = []

    def add(self, function, sizes, table):
        """As the driver does, it copies the arguments."""
        copies = []
        while size := _machine.emulated_argument_bytes(function, len(copies)):
            address = c_void_p.from_address(table + 8 * len(copies)).value
            copies.append(ctypes.create_string_buffer(ctypes.string_at(address, size)))
        own = (c_void_p * len(copies))(*map(ctypes.addressof, copies))
        self.work.append(lambda: (driver.launchKernel(function, *sizes, 0, own, 0), copies))

    def launch(self, stream=None):
        for work in self.work:
            work()


class Stream:
    def __init__(self, null=False, **settings):
        self.ptr = 0 if null else id(self)

    def __enter__(self):
        vars(_current).setdefault("streams", []).append(self)
        return self

    def __exit__(self, *error):
        _current.streams.pop()

    def synchronize(self):
        assert not self.is_capturing()
        runtime.deviceSynchronize()

    def is_capturing(self):
        return self.ptr in _captures

    def begin_capture(self, mode=None):
        _captures[self.ptr] = Graph()

    def end_capture(self):
        return _captures.pop(self.ptr)


Stream.null = Stream(null=True)


class Event(Stream):
    done = True

    def record(self, stream=None):
        assert not (stream or get_current_stream()).is_capturing(), "it could never be timed"
        self.time = time.perf_counter()


class Device(nullcontext):
    def __init__(self, index=0):
        super().__init__(self)

    def synchronize(self):
        runtime.deviceSynchronize()

    def use(self):
        pass


def get_current_stream(index=0):
    return _current.streams[-1] if getattr(_current, "streams", None) else Stream.null


def get_elapsed_time(start, end):
    return (end.time - start.time) * 1e3
