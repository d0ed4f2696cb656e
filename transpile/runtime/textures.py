"""Takes a launch's images, and gives them texture objects (see `launch/textures.py`).

A texture object only describes memory, so one that reads pixels where they are cannot go stale,
and serves whatever image comes to lie there. Any other reads a CUDA array, which each launch fills
first, unless the pixels are known to be as they were. Textures are kept until there are too many,
and destroyed once the GPU is idle and no recorded graph holds them.

CuPy's own textures keep their arrays alive, and cannot be made while a graph is captured, so these
come from the driver.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from ctypes import byref, c_int, c_uint64, c_void_p
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from ..language.constants import ADDRESSING, CHANNEL_ORDERS
from ..language.types import round_up
from ..launch.arguments import Argument, Buffer, packed
from ..launch.textures import FORMATS, IMAGE, PITCH_ALIGNMENT, SAMPLER_SHIFT, Filter, Pixels
from .device import Submit

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"

versions: dict[int, object] = {}
"""By address on a GPU, pixels that only our launches can change, and that texture units read from
a copy. Each has an object that such a launch replaces, to tell whether the copy is still good."""

# Of the textures that are kept only in case their pixels come again.
_MOST_TEXTURES = 256
_MOST_COPIED = 256 << 20  # bytes; to copy as many takes longer than to make their arrays again

_SRGB_ORDERS = CHANNEL_ORDERS["sRGBA"], CHANNEL_ORDERS["sBGRA"]
_ADDRESS_BITS = 14  # of a sampler

# CUDA's numbers and structs.
_ADDRESS_MODES = {ADDRESSING["REPEAT"]: 0, ADDRESSING["MIRRORED_REPEAT"]: 2, ADDRESSING["CLAMP"]: 3}
_CLAMP_TO_EDGE, _LINEAR, _NORMALIZED, _SRGB = 1, 1, 0x02, 0x10
_IN_ARRAY, _PITCHED = 0, 3
_ANY_DIRECTION = 4
_RELAXED = 2  # a thread in this mode may allocate while a graph is captured
_OUT_OF_MEMORY = 2
_ARRAY_RESOURCE = struct.Struct("=I4xQ128x")  # CUDA_RESOURCE_DESC
_PITCHED_RESOURCE = struct.Struct("=I4xQ2I3Q96x")
_SAMPLING = struct.Struct("=5I84x")  # CUDA_TEXTURE_DESC
_ARRAY = struct.Struct("=3Q3I4x")  # CUDA_ARRAY3D_DESCRIPTOR
_COPY = struct.Struct("=32x4QQ56x3QI4x")  # cudaMemcpy3DParms: from, to, size, direction

_Key = tuple[bytes, int, int]  # a `cl_image` as it was packed, its marked order, and its filter


@dataclass(eq=False)
class _Texture:
    handle: c_uint64 = field(default_factory=c_uint64)
    array: c_void_p = field(default_factory=c_void_p)
    argument: bytes = b""  # the `cl_image` that has it
    address: int = 0
    copy: Any = None  # what fills the array
    nbytes: int = 0
    version: object = None  # of the pixels in the array
    stream: int = 0  # that copied them

    @property
    def is_current(self) -> bool:
        return self.version is not None and self.version is versions.get(self.address)


class Textures:
    """Those of one GPU. `captured` has what each capturing stream's graph keeps alive."""

    def __init__(
        self,
        cupy: Any,
        index: int,
        current: Callable[[], AbstractContextManager[None]],
        captured: dict[int, set[object]],
    ) -> None:
        self._cupy, self._cuda, self._index = cupy, cupy.cuda, index
        self._current, self._captured = current, captured
        self._kept: dict[_Key, _Texture] = {}
        self._dropped: list[tuple[c_uint64, c_void_p]] = []  # launches may still be using them

    def around(self, submit: Submit, arguments: Sequence[Argument]) -> Submit:
        """A `submit` that first puts textures into the block, and notes which images change."""
        starts = accumulate((len(packed(given)) for given in arguments), initial=0)
        filtered, written = [], []
        for start, given in zip(starts, arguments, strict=False):
            if isinstance(given, Buffer) and given.format:
                where = slice(start, start + IMAGE.size)
                if given.format[0] >> SAMPLER_SHIFT:
                    filtered.append((where, given.format[0], given.parameter.filter))
                elif given.parameter.writes:
                    written.append(slice(start, start + ctypes.sizeof(c_void_p)))
        if not (filtered or written):
            return submit
        runtime, get_stream, index = self._cuda.runtime, self._cuda.get_current_stream, self._index

        def submit_with_textures(placed: object, block: bytes, given: int | None = None) -> None:
            addresses = [int.from_bytes(block[where], "little") for where in written]
            changed = [address for address in addresses if address in versions]
            if filtered or changed:
                stream = given or get_stream(index).ptr
                capturing = stream > runtime.streamLegacy and runtime.streamIsCapturing(stream)
                keys = [(block[where], order, filter_) for where, order, filter_ in filtered]
                textures = self._find(keys, capturing)  # these live until the launch is made
                for (where, _, _), texture in zip(filtered, textures, strict=True):
                    block = block[: where.start] + texture.argument + block[where.stop :]
                    if texture.copy:
                        self._fill(texture, stream, capturing)
                if capturing:
                    self._captured[stream].update(textures)
            submit(placed, block, given)
            for address in changed:
                if capturing:  # its replays will change the pixels unseen
                    versions.pop(address, None)
                elif address in versions:
                    versions[address] = object()

        return submit_with_textures

    def limit(self) -> None:
        """Destroys the spare textures if there are too many. No graph may be being captured."""
        spare = {key: own.nbytes for key, own in [*self._kept.items()] if not own.is_current}
        if len(spare) >= _MOST_TEXTURES or sum(spare.values()) >= _MOST_COPIED:
            self._destroy([*spare])

    def _find(self, keys: list[_Key], capturing: bool) -> list[_Texture]:
        with suppress(KeyError):
            return [self._kept[key] for key in keys]
        with self._current(), self.relaxed():
            if not capturing:
                self.limit()
            try:
                return [self._kept.get(key) or self._make(key) for key in keys]
            except self._cuda.driver.CUDADriverError as error:
                if capturing or error.status != _OUT_OF_MEMORY:
                    raise
            self._destroy([*self._kept])
            self._cupy.get_default_memory_pool().free_all_blocks()
            return [self._make(key) for key in keys]

    def _fill(self, texture: _Texture, stream: int, capturing: bool) -> None:
        if capturing or not (texture.is_current and texture.stream == stream):
            version = None if capturing else versions.get(texture.address)
            with self._current():
                self._cuda.runtime.memcpy3DAsync(ctypes.addressof(texture.copy), stream)
            texture.version, texture.stream = version, stream

    def _make(self, key: _Key) -> _Texture:
        image, order, filter_ = key
        pixels, texture = Pixels(*IMAGE.unpack(image)), _Texture()
        finalizer = weakref.finalize(texture, self._dropped.append, (texture.handle, texture.array))
        finalizer.atexit = False
        width, height, (format_, size) = pixels.width, pixels.height, FORMATS[pixels.type]
        channels = pixels.row_pitch // width // size  # an `Image` has no gaps
        if pixels.needs_copy(filter_):
            layered = bool(filter_ & Filter.LAYERED)
            depth = pixels.depth if layered or filter_ & Filter.VOLUME else 0
            shape = _ARRAY.pack(width, height, depth, format_, channels, layered)
            self._call("cuArray3DCreate_v2", byref(texture.array), shape)
            resource = _ARRAY_RESOURCE.pack(_IN_ARRAY, texture.array.value)
            source = pixels.data, pixels.row_pitch, width, height
            sides = width, height, pixels.depth
            copy = _COPY.pack(*source, texture.array.value, *sides, _ANY_DIRECTION)
            texture.copy = ctypes.create_string_buffer(copy)
            texture.address, texture.nbytes = pixels.data, pixels.slice_pitch * pixels.depth
        else:
            rows = width, height, round_up(pixels.row_pitch, PITCH_ALIGNMENT)
            resource = _PITCHED_RESOURCE.pack(_PITCHED, pixels.data, format_, channels, *rows)
        sampler = order >> SAMPLER_SHIFT
        mode = _ADDRESS_MODES.get(sampler & _ADDRESS_BITS, _CLAMP_TO_EDGE)
        flags = (_NORMALIZED if sampler & 1 else 0) | (_SRGB if pixels.order in _SRGB_ORDERS else 0)
        sampling = _SAMPLING.pack(mode, mode, mode, _LINEAR, flags)
        self._call("cuTexObjectCreate", byref(texture.handle), resource, sampling, None)
        texture.argument = IMAGE.pack(*pixels._replace(order=order, texture=texture.handle.value))
        self._kept[key] = texture
        return texture

    def _destroy(self, keys: list[_Key]) -> None:
        """Those that a graph or another thread's launch still holds wait for a later time."""
        for key in keys:
            self._kept.pop(key, None)
        dropped = []
        with suppress(IndexError):
            while True:
                dropped.append(self._dropped.pop())
        self._cuda.runtime.deviceSynchronize()
        for handle, array in dropped:
            if handle:
                self._call("cuTexObjectDestroy", handle)
            if array:
                self._call("cuArrayDestroy", array)

    @contextmanager
    def relaxed(self) -> Iterator[None]:
        """Without this, a call that CUDA deems unsafe ends the capture of any thread's graph."""
        mode = c_int(_RELAXED)
        self._call("cuThreadExchangeStreamCaptureMode", byref(mode))
        try:
            yield
        finally:
            self._call("cuThreadExchangeStreamCaptureMode", byref(mode))

    @cached_property
    def _driver(self) -> ctypes.CDLL:
        return ctypes.CDLL(LIBRARY)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise self._cuda.driver.CUDADriverError(status)
