"""Images and samplers. An image is an array in linear memory, with a format."""

from __future__ import annotations

import struct
import weakref
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..language.constants import ADDRESSING, CHANNEL_ORDERS, CHANNEL_TYPES, FILTERS
from ..language.errors import LaunchError
from ..launch.textures import PITCH_ALIGNMENT
from .device import Device
from .discovery import get_device
from .memory import aligned_copy, memory_of
from .tensors import is_tensor
from .textures import versions

AXES = {
    "1d": ("width",),
    "1d_buffer": ("width",),
    "1d_array": ("layers", "width"),
    "2d": ("height", "width"),
    "2d_array": ("layers", "height", "width"),
    "3d": ("depth", "height", "width"),
}
CHANNELS = {
    "R": 1,
    "A": 1,
    "INTENSITY": 1,
    "LUMINANCE": 1,
    "RG": 2,
    "RA": 2,
    "RGBA": 4,
    "BGRA": 4,
    "ARGB": 4,
    "ABGR": 4,
    "sRGBA": 4,
    "sBGRA": 4,
    "RGB": 1,  # packed into one number
}
"""The length of an array's last axis, for each order."""

STORAGE = {  # where several share a dtype, the first is its default
    "UNORM_INT8": "uint8",
    "UNORM_INT16": "uint16",
    "SIGNED_INT8": "int8",
    "SIGNED_INT16": "int16",
    "SIGNED_INT32": "int32",
    "UNSIGNED_INT32": "uint32",
    "HALF_FLOAT": "float16",
    "FLOAT": "float32",
    "UNSIGNED_INT8": "uint8",
    "UNSIGNED_INT16": "uint16",
    "SNORM_INT8": "int8",
    "SNORM_INT16": "int16",
    "UNORM_SHORT_565": "uint16",
    "UNORM_SHORT_555": "uint16",
    "UNORM_INT_101010": "uint32",
}
"""The dtype of an array, for each channel type."""

_PACKED = ("UNORM_SHORT_565", "UNORM_SHORT_555", "UNORM_INT_101010")
_LAYOUT = struct.Struct("=2Q5i4x")  # `cl_image` after its pointer


@dataclass(frozen=True, slots=True)
class Sampler:
    """The argument for a `sampler_t`. The names are `CL_ADDRESS_*` and `CL_FILTER_*`."""

    normalized: bool = False
    addressing: str = "CLAMP_TO_EDGE"
    filter: str = "NEAREST"

    def __post_init__(self) -> None:
        _require_one_of("a sampler's addressing", self.addressing, ADDRESSING)
        _require_one_of("a sampler's filter", self.filter, FILTERS)

    @property
    def bits(self) -> int:
        return bool(self.normalized) | ADDRESSING[self.addressing] | FILTERS[self.filter]


class Image:
    """The argument for an image parameter.

    The array's shape is `([layers or depth,] [height,] width, channels)`; a last axis of 1 may be
    left out. A NumPy array is copied, and the copy stays on the device that last used it. A device
    array is used in place.
    """

    def __init__(
        self, array: Any, kind: str = "2d", order: str | None = None, dtype: str | None = None
    ) -> None:
        _require_one_of("an image's kind", kind, AXES)
        self._owned = isinstance(array, np.ndarray)
        self.pixels = aligned_copy(array) if self._owned else array
        memory = memory_of(self.pixels)
        self._gpu = memory.gpu

        axes, shape = AXES[kind], memory.shape
        if len(shape) - len(axes) not in (0, 1) or not all(0 < n < 2**31 for n in shape):
            wanted = ", ".join(axes)
            raise LaunchError(f"a {kind} image has the shape ({wanted}, channels), not {shape}")
        channels = shape[-1] if len(shape) > len(axes) else 1
        self.kind, self.shape = kind, shape
        self.dtype = _channel_type(dtype, memory.dtype)
        self.order = _channel_order(order, channels, self.dtype)
        self.pixel_bytes = channels * memory.dtype.itemsize

        sizes = dict(zip(axes, shape, strict=False))
        width, height = sizes["width"], sizes.get("height", 1)
        depth = sizes.get("depth", sizes.get("layers", 1))
        row = width * self.pixel_bytes
        if row >> 32 and height > 1:
            raise LaunchError(f"an image's rows must be below 4 GiB, not {row:,} bytes")
        self.format = CHANNEL_ORDERS[self.order], CHANNEL_TYPES[self.dtype]
        self.layout = _LAYOUT.pack(row, row * height, width, height, depth, *self.format)

    def __repr__(self) -> str:
        return f"<cl2cuda.Image {self.kind} {self.order} {self.dtype} {self.shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Image, (self.read(), self.kind, self.order, self.dtype)

    def read(self) -> NDArray[Any]:
        """A copy of the pixels, with the shape and dtype of the array that made the image."""
        if self._gpu is None:
            owner = memory_of(self.pixels).owner
            return aligned_copy(owner.detach().numpy() if is_tensor(owner) else owner)
        return get_device(f"cuda:{self._gpu}").download(self.pixels)

    def move_to(self, device: Device) -> None:
        """A launch does this itself. The pixels of a wrapped device array stay where they are."""
        if self._owned and self._gpu != device.gpu:
            on_host = self.pixels if self._gpu is None else self.read()
            self.pixels, self._gpu = device.upload(on_host), device.gpu
            row = self.shape[len(AXES[self.kind]) - 1] * self.pixel_bytes
            if device.gpu is not None and (self.kind not in ("1d", "2d") or row % PITCH_ALIGNMENT):
                address = memory_of(self.pixels).address
                versions[address] = object()
                weakref.finalize(self.pixels, versions.pop, address, None)


def _channel_type(name: str | None, held: np.dtype[Any]) -> str:
    if name is None:
        name = next((name for name, storage in STORAGE.items() if held == storage), None)
        if name is None:
            raise LaunchError(f"an image cannot hold {held}; use float32, float16 or an integer")
    _require_one_of("an image's dtype", name, STORAGE)
    if held not in (np.dtype(STORAGE[name]), np.dtype(f"u{np.dtype(STORAGE[name]).itemsize}")):
        raise LaunchError(f"an image of {name} needs an array of {STORAGE[name]}, not {held}")
    return name


def _channel_order(name: str | None, channels: int, channel_type: str) -> str:
    packed = channel_type in _PACKED
    if name is None:
        name = "RGB" if packed else {1: "R", 2: "RG", 4: "RGBA"}.get(channels)
        if name is None:
            raise LaunchError(f"an image has 1, 2 or 4 channels, not {channels}; pad it to RGBA")
    _require_one_of("an image's order", name, CHANNELS)
    if packed != (name == "RGB"):
        raise LaunchError(f"the order RGB goes with {', '.join(_PACKED)}, and only with those")
    if name.startswith("s") and channel_type != "UNORM_INT8":
        raise LaunchError(f"the order {name} goes only with UNORM_INT8")
    if CHANNELS[name] != channels:
        raise LaunchError(f"the order {name} needs a last axis of {CHANNELS[name]}, not {channels}")
    return name


def _require_one_of(what: str, given: object, names: Collection[str]) -> None:
    if not isinstance(given, str) or given not in names:
        raise LaunchError(f"{what} is {given!r}; it must be one of {', '.join(names)}")
