"""Shares memory between pyopencl, on cl2cuda's platform, and CuPy. Nothing is copied.

Work on CuPy's default stream is in order with every queue. For any other, use `stream(queue)`.
"""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from typing import Any

from .icd.install import LIBRARY
from .language.errors import Error

_DEVICE_POINTER = 0x7C20  # CL_MEM_DEVICE_POINTER_CL2CUDA
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "clGetStreamCL2CUDA": (c_int, c_void_p, POINTER(c_void_p)),
    "clGetDevicePointerCL2CUDA": (c_int, c_void_p, c_void_p, POINTER(c_void_p)),
    "clCreateBufferWithProperties": (
        c_void_p, c_void_p, c_uint64 * 3, c_uint64, c_size_t, c_void_p, POINTER(c_int)
    ),
    "clSetMemObjectDestructorCallback": (c_int, c_void_p, c_void_p, c_void_p),
}  # fmt: skip

# The allocations that buffers use, each with the flag that says when it no longer does.
_lent: dict[int, tuple[object, ctypes.c_int]] = {}


def to_cupy(array: Any) -> Any:
    """A CuPy array over the memory of a `pyopencl.array.Array`, which it keeps alive."""
    import cupy

    if not array.size:
        return cupy.empty(array.shape, array.dtype)
    array.finish()  # its events may belong to other queues
    buffer, address = array.base_data, c_void_p()
    _call(array.queue, "clGetDevicePointerCL2CUDA", buffer.int_ptr, ctypes.byref(address))
    memory = cupy.cuda.UnownedMemory(address.value, buffer.size, buffer)
    pointer = cupy.cuda.MemoryPointer(memory, array.offset)
    return cupy.ndarray(array.shape, array.dtype, pointer, array.strides)


def from_cupy(queue: Any, array: Any) -> Any:
    """A `pyopencl.array.Array` over the memory of a contiguous CuPy array, which it keeps alive."""
    import cupy
    import pyopencl
    import pyopencl.array

    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise Error("the array is not contiguous; pass a contiguous copy")
    if not array.size:
        return pyopencl.array.empty(queue, array.shape, array.dtype)
    _require_gpu(queue)
    cupy.cuda.get_current_stream().synchronize()
    allocation, code = array.data.mem, c_int()
    handle = _function("clCreateBufferWithProperties")(
        queue.context.int_ptr,
        (c_uint64 * 3)(_DEVICE_POINTER, array.data.ptr, 0),
        pyopencl.mem_flags.READ_WRITE,
        array.nbytes,
        None,
        ctypes.byref(code),
    )
    if not handle:
        raise Error(f"the array is on no GPU of the queue's context (OpenCL error {code.value})")
    _keep_until_destroyed(handle, allocation)
    buffer = pyopencl.Buffer.from_int_ptr(handle, retain=False)
    return pyopencl.array.Array(queue, array.shape, array.dtype, data=buffer, strides=array.strides)


def stream(queue: Any) -> Any:
    """The queue's stream, for a `with` block in which CuPy works in order with its commands."""
    import cupy

    handle = c_void_p()
    _call(queue, "clGetStreamCL2CUDA", ctypes.byref(handle))
    found = cupy.cuda.ExternalStream(handle.value)
    found.queue = queue  # which owns it
    return found


def _keep_until_destroyed(handle: int, allocation: object) -> None:
    """The buffer may die on any thread, also while Python ends, so its callback is no Python code.

    It is the library's `cl2cuda_note_end`, which sets a flag that the next call here looks at.
    """
    for key in [key for key, (_, ended) in _lent.items() if ended.value]:
        del _lent[key]
    ended = c_int()
    _lent[id(ended)] = allocation, ended
    note_end = ctypes.cast(_library().cl2cuda_note_end, c_void_p)
    _function("clSetMemObjectDestructorCallback")(handle, note_end, ctypes.byref(ended))


def _call(queue: Any, name: str, *arguments: object) -> None:
    _require_gpu(queue)
    if code := _function(name)(queue.int_ptr, *arguments):
        raise Error(f"{name} failed with OpenCL error {code}")


def _require_gpu(queue: Any) -> None:
    import pyopencl

    if queue is None or queue.device.platform.name != "cl2cuda":
        raise Error("this needs a queue of cl2cuda's platform; start with 'cl2cuda exec -- python'")
    if queue.device.type != pyopencl.device_type.GPU:
        raise Error("the queue's device is the CPU, and CuPy's arrays are on a GPU")


def _function(name: str) -> Any:
    return ctypes.CFUNCTYPE(*_FUNCTIONS[name])((name, _library()))


@cache
def _library() -> ctypes.CDLL:
    """The copy that the loader has opened, which it knows by its own name."""
    return ctypes.CDLL(LIBRARY, mode=os.RTLD_NOLOAD)
