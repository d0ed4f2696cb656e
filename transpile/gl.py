"""OpenGL sharing: moderngl's buffers and textures as kernel arguments.

On a GPU, CUDA's graphics interop maps a buffer, and kernels use it where it is. On the CPU it is
copied out and back. An image is linear memory and a texture is not, so OpenGL itself copies a
texture to a buffer and back, and that buffer is shared like any other.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .language.errors import DeviceError, LaunchError
from .runtime.device import Device
from .runtime.discovery import get_device
from .runtime.gpu import GpuDevice
from .runtime.image import STORAGE, Image
from .runtime.memory import ALIGNMENT, Borrowed, aligned_bytes
from .runtime.values import describe

__all__ = ["Shared", "acquire"]

_CHANNEL_TYPES = {  # by moderngl's dtype
    "f1": "UNORM_INT8",
    "f2": "HALF_FLOAT",
    "f4": "FLOAT",
    "u1": "UNSIGNED_INT8",
    "u2": "UNSIGNED_INT16",
    "u4": "UNSIGNED_INT32",
    "i1": "SIGNED_INT8",
    "i2": "SIGNED_INT16",
    "i4": "SIGNED_INT32",
    "nu1": "UNORM_INT8",
    "nu2": "UNORM_INT16",
    "ni1": "SNORM_INT8",
    "ni2": "SNORM_INT16",
}


@contextmanager
def acquire(
    resource: Any,
    device: str | Device = "auto",
    *,
    dtype: DTypeLike = np.uint8,
    read_only: bool = False,
) -> Iterator[Any]:
    """Takes a buffer or a texture from OpenGL for one `with` block. See `Shared`."""
    shared = Shared(resource, device, dtype=dtype, read_only=read_only)
    with closing(shared), shared as argument:
        yield argument


class Shared:
    """A moderngl buffer or texture that kernels may use inside each `with` block on it.

    A buffer gives an argument for a pointer, whose `array` is a CuPy or NumPy array of `dtype`. A
    texture gives an `Image`. With `read_only`, nothing is copied back and kernels may not write.
    The OpenGL context must be current, and must not use the resource during a block.
    """

    def __init__(
        self,
        resource: Any,
        device: str | Device = "auto",
        *,
        dtype: DTypeLike = np.uint8,
        read_only: bool = False,
    ) -> None:
        self._kind = _kind_of(resource)
        self._resource, self._dtype, self._read_only = resource, np.dtype(dtype), read_only
        self._device = get_device(device)
        self._link: _Mapped | _Copied | None = None
        self._block: ExitStack | None = None

    def __enter__(self) -> Any:
        if self._block:
            raise LaunchError("this OpenGL object is already acquired")
        _kind_of(self._resource)  # it may have been released since
        with ExitStack() as block:
            argument = self._texture(block) if self._kind else self._buffer(block)
            self._block = block.pop_all()
        return argument

    def __exit__(self, *_: object) -> None:
        block, self._block = self._block, None
        if block:
            block.close()

    def close(self) -> None:
        """Ends the registration with CUDA. Call it before the resource or its context goes."""
        self.__exit__()
        link, self._link = self._link, None
        if link:
            link.close()
            if self._kind:
                link.buffer.release()

    def _buffer(self, block: ExitStack) -> Borrowed:
        buffer, dtype = self._resource, self._dtype
        if dtype.hasobject or not dtype.itemsize or buffer.size % dtype.itemsize:
            raise LaunchError(f"a buffer of {buffer.size:,} bytes is not an array of {dtype}")
        if self._link and self._link.nbytes != buffer.size:  # `orphan` has resized it
            self.close()
        self._link = self._link or self._connect(buffer)
        return self._lend(block, (buffer.size // dtype.itemsize, *dtype.shape), dtype.base)

    def _texture(self, block: ExitStack) -> Image:
        texture = self._resource
        channel_type = _CHANNEL_TYPES[texture.dtype]
        shape, dtype = (*texture.size[::-1], texture.components), np.dtype(STORAGE[channel_type])
        if not self._link:
            self._link = self._connect(texture.ctx.buffer(reserve=prod(shape) * dtype.itemsize))
        texture.read_into(self._link.buffer)
        if not self._read_only:
            block.callback(texture.write, self._link.buffer)
        return Image(self._lend(block, shape, dtype), self._kind, dtype=channel_type)

    def _connect(self, buffer: Any) -> _Mapped | _Copied:
        if isinstance(self._device, GpuDevice):
            return _Mapped(buffer, self._device)
        return _Copied(buffer, write_back=not self._read_only)

    def _lend(self, block: ExitStack, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Borrowed:
        assert self._link
        array = block.enter_context(self._link.array(shape, dtype))
        borrowed = Borrowed(array, writable=not self._read_only)
        block.callback(borrowed.give_back)
        return borrowed


class _Copied:
    def __init__(self, buffer: Any, *, write_back: bool) -> None:
        self.buffer, self.nbytes, self._write_back = buffer, buffer.size, write_back

    @contextmanager
    def array(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Iterator[Any]:
        raw = aligned_bytes(self.nbytes, ALIGNMENT)
        self.buffer.read_into(raw)
        raw.flags.writeable = self._write_back
        yield np.ndarray(shape, dtype, raw)
        if self._write_back:
            self.buffer.write(raw)

    def close(self) -> None:
        pass


class _Mapped:
    """Mapping and unmapping order the current stream's work with OpenGL's, and wait for neither."""

    def __init__(self, buffer: Any, device: GpuDevice) -> None:
        from cuda.bindings import driver

        self.buffer, self.nbytes, self._device, self._driver = buffer, buffer.size, device, driver
        with device.current():
            status, self._handle = driver.cuGraphicsGLRegisterBuffer(buffer.glo, 0)
        if status:
            raise DeviceError(
                f"{device} cannot share with the OpenGL context on "
                f"{buffer.ctx.info['GL_RENDERER']} ({status.name}). Make the context current and "
                "on the same GPU, or acquire with device='cpu' to copy through the host."
            )

    @contextmanager
    def array(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Iterator[Any]:
        device, cupy = self._device, self._device.cupy
        self._call("cuGraphicsMapResources", 1, self._handle, device.stream().ptr)
        try:
            address, nbytes = self._call("cuGraphicsResourceGetMappedPointer", self._handle)
            memory = cupy.cuda.UnownedMemory(int(address), nbytes, self, device.gpu)
            yield cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0))
        finally:
            self._call("cuGraphicsUnmapResources", 1, self._handle, device.stream().ptr)

    def close(self) -> None:
        self._call("cuGraphicsUnregisterResource", self._handle)

    def _call(self, name: str, *arguments: object) -> list[Any]:
        with self._device.current():
            status, *results = getattr(self._driver, name)(*arguments)
            self._device.cupy.cuda.driver.check_status(int(status))
        return list(results)


def _kind_of(resource: Any) -> str:
    """The kind of image that a texture is, or "" for a buffer."""
    try:
        import moderngl
    except ImportError:
        raise DeviceError("OpenGL sharing needs moderngl: pip install 'cl2cuda[gl]'") from None
    kinds = {
        moderngl.Buffer: "",
        moderngl.Texture: "2d",
        moderngl.TextureArray: "2d_array",
        moderngl.Texture3D: "3d",
    }
    kind = kinds.get(type(resource))
    if kind is None:
        raise LaunchError(f"expected a moderngl buffer or texture, got {describe(resource)}")
    if isinstance(resource.mglo, moderngl.InvalidObject):
        raise LaunchError(f"this moderngl {type(resource).__name__} has been released")
    if kind and resource.components == 3:
        raise LaunchError("an image has 1, 2 or 4 channels; make the texture with 4 components")
    if kind == "2d" and resource.samples:
        raise LaunchError("a multisample texture cannot be shared; resolve it to a plain one")
    return kind
