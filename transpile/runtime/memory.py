"""Arrays of any library, described in one way: where their bytes are and what they hold.

A device array is read through its `__cuda_array_interface__`, which also tells whether it is
read-only and which stream made it. DLPack serves the rest, and names no stream.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.errors import DeviceError, LaunchError
from . import dlpack, tensors
from .dtypes import DType
from .values import describe

ALIGNMENT = 128  # of `double16`, the strictest of OpenCL's types

_DLPACK_HOSTS = (1, 3)  # kDLCPU, kDLCUDAHost
UNKNOWN_STREAM = -1


@dataclass(slots=True)
class Memory:
    address: int
    nbytes: int
    shape: tuple[int, ...]
    dtype: DType
    writable: bool
    gpu: int | None  # the index of the GPU that holds it; None on the host
    owner: Any  # keeps the bytes alive
    stream: int | None = None  # the stream that uses it, unless that is CuPy's current one


class Borrowed:
    """An array that is valid only until it is given back, as a mapped OpenGL buffer is."""

    def __init__(self, array: Any, *, writable: bool) -> None:
        self._array, self.writable = array, writable

    @property
    def array(self) -> Any:
        if self._array is None:
            raise LaunchError("it was released at the end of its `with` block; acquire it again")
        return self._array

    def give_back(self) -> None:
        self._array = None


def memory_of(array: Any) -> Memory:
    """Raises `LaunchError` for anything but a C-contiguous array."""
    if isinstance(array, np.ndarray):
        flags = array.flags
        _require_contiguous(flags.c_contiguous)
        address = array.ctypes.data
        return Memory(address, array.nbytes, array.shape, array.dtype, flags.writeable, None, array)
    if isinstance(array, Borrowed):
        memory = memory_of(array.array)
        memory.writable &= array.writable
        return memory
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(array, cupy.ndarray):
        _require_contiguous(array.flags.c_contiguous)
        data = array.data
        return Memory(data.ptr, array.nbytes, array.shape, array.dtype, True, data.device_id, array)
    try:
        if tensors.is_tensor(array):
            return _from_tensor(array)
        if interface := getattr(array, "__cuda_array_interface__", None):
            return _from_interface(interface, array)
        if hasattr(array, "__dlpack__"):
            library = np if array.__dlpack_device__()[0] in _DLPACK_HOSTS else _cupy()
            memory = memory_of(library.from_dlpack(array))
            memory.writable = dlpack.is_writable(array)
            memory.stream = None if library is np else UNKNOWN_STREAM
            return memory
    except (BufferError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise LaunchError(f"cannot use this {type(array).__name__}: {error}") from error
    raise LaunchError(f"expected an array, got {describe(array)}")


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A C-contiguous copy that any OpenCL type can point into."""
    copy = aligned_bytes(array.nbytes, ALIGNMENT)
    shaped = np.ndarray(array.shape, array.dtype, copy)
    copy[:] = raw_bytes(array)
    return shaped


def aligned_bytes(nbytes: int, alignment: int) -> NDArray[np.uint8]:
    try:
        spare = np.empty(nbytes + alignment, np.uint8)
    except MemoryError:
        raise LaunchError(f"out of memory for {nbytes:,} bytes; use smaller arrays") from None
    start = -spare.ctypes.data % alignment
    return spare[start : start + nbytes]


def raw_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes of an array in C order. Unlike a copy of its fields, they include the padding."""
    if not isinstance(array, np.ndarray) or array.dtype.hasobject:
        raise LaunchError(f"expected a NumPy array of numbers, got {describe(array)}")
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _from_tensor(tensor: Any) -> Memory:
    tensors.check(tensor)
    _require_contiguous(tensor.is_contiguous())
    gpu = tensor.get_device() if tensor.is_cuda else None
    stream = None if gpu is None else tensors.current_stream(gpu)
    shape, dtype = tuple(tensor.shape), tensors.dtype_of(tensor)
    nbytes = tensor.numel() * dtype.itemsize
    return Memory(tensor.data_ptr(), nbytes, shape, dtype, True, gpu, tensor, stream)


def _from_interface(interface: dict[str, Any], owner: object) -> Memory:
    if interface.get("mask") is not None:
        raise LaunchError("a masked array cannot be passed")
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    if dtype.kind == "V" and interface.get("descr"):
        dtype = np.lib.format.descr_to_dtype(interface["descr"])
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes and (strides := interface.get("strides")):
        dense = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        _require_contiguous(
            all(n == 1 or a == b for n, a, b in zip(shape, strides, dense, strict=True))
        )
    address, read_only = interface["data"]
    runtime = _cupy().cuda.runtime
    gpu = runtime.pointerGetAttributes(address).device if nbytes else runtime.getDevice()
    if gpu < 0:
        raise LaunchError("its address is not memory of any GPU")
    stream = interface.get("stream") or UNKNOWN_STREAM
    return Memory(address or 0, nbytes, shape, dtype, not read_only, gpu, owner, stream)


def _require_contiguous(contiguous: bool) -> None:
    if not contiguous:
        raise LaunchError("the array is not C-contiguous; pass a contiguous copy")


def _cupy() -> Any:
    try:
        import cupy
    except ImportError:
        raise DeviceError(
            "an array on a GPU needs CuPy; `cl2cuda devices` says what to install"
        ) from None
    return cupy
