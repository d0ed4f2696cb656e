"""From a launch that the application is about to make to a launch file, and the files of its data.

Arguments come as the bytes that the kernel receives, so their addresses show what they share:

    a: 0x1000, 512 bytes      [buffers]
    b: 0x1100, 256 bytes  ->  a = { bytes = 512, file = "../data/3f....npy" }
                              args.b = { buffer = "a", offset = 256, bytes = 256 }
"""

from __future__ import annotations

import io
import posixpath
import re
import struct
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from typing import Any

import numpy as np

from ..language.constants import ADDRESSING, CHANNEL_ORDERS, CHANNEL_TYPES, FILTERS
from ..language.errors import Error
from ..language.types import ImageType, Pointer
from ..launch.signature import Kind, Parameter, Signature
from ..launch.wire import Reader
from ..outputs.checksums import encoded
from ..runtime.image import AXES, CHANNELS, STORAGE
from ..verify.contents import Values, holds_pointers, value_of
from ..verify.launch_file import NULL
from .capture_folder import DATA, LAUNCHES, CaptureFolder, toml_lines
from .captured_program import CapturedProgram

_PIXELS = struct.Struct("=3Q5i")  # cl2cuda_pixels, of templates/executor/images.h
_DIGITS = 20  # of a hash, in the name of a data file
_LONGEST_NAME = 200  # of a kernel in a file's name; a name may have 255 bytes

Fetch = Callable[[int, int], bytearray]  # the device's memory, by its address and size


class TooLarge(Error):
    """The launch's data would pass the capture's limit."""


@dataclass(frozen=True, slots=True)
class _Argument:
    parameter: Parameter
    value: bytes
    start: int  # with `size`, the memory that the kernel may reach through it
    size: int

    @property
    def address(self) -> int:
        return int.from_bytes(self.value[:8], "little")


@dataclass(slots=True)
class _Region:
    """Memory that overlaps no other of the launch."""

    name: str
    start: int
    end: int
    users: list[_Argument]


class OfferedLaunch:
    def __init__(self, kernel: Signature, message: Reader) -> None:
        self.kernel = kernel
        chosen = message.word()
        size, local, offset = zip(*message.each(lambda: message.words(3)), strict=True)
        self.keys: dict[str, object] = {"kernel": kernel.name, "global": size}
        if not chosen:
            self.keys["local"] = local
        if any(offset):
            self.keys["offset"] = offset
        self.arguments = [
            _Argument(p, message.data(), *message.words(2)) for p in kernel.parameters
        ]
        self.regions = _regions(self.arguments)
        self.passed = {each.parameter.name: self._passed(each) for each in self.arguments}

    @property
    def form(self) -> Hashable:
        """All but the values and the data. Launches of one form are likely to take one path."""
        names = [p.name for p in self.kernel.parameters if p.kind is not Kind.VALUE]
        images = [a.value[8:] for a in self.arguments if a.parameter.kind is Kind.IMAGE]
        return repr((self.keys, [self.passed[name] for name in names], images))

    @property
    def size(self) -> int:
        return sum(region.end - region.start for region in self.regions)

    def keep(
        self, capture: CaptureFolder, program: CapturedProgram, fetch: Fetch, limit: int
    ) -> None:
        """Raises `TooLarge` if the capture's data would then have more than `limit` bytes."""
        home = f"{LAUNCHES}/{program.output}"
        files: dict[str, bytes] = {}
        sections: dict[str, dict[str, object]] = {"buffers": {}, "images": {}}
        for region in self.regions:
            first, memory = region.users[0], fetch(region.start, region.end - region.start)
            array, keys = np.frombuffer(memory, np.uint8), dict[str, object](bytes=len(memory))
            if is_image := first.parameter.kind is Kind.IMAGE:
                array, keys = _image(first, memory)
            if array.view(np.uint8).any():  # zeros need no file
                np.save(stream := io.BytesIO(), array)
                name = f"{DATA}/{sha256(stream.getbuffer()).hexdigest()[:_DIGITS]}.npy"
                files[name], keys["file"] = stream.getvalue(), posixpath.relpath(name, home)
            sections["images" if is_image else "buffers"][region.name] = keys
        text = toml_lines(program.keys(posixpath.relpath(".", home) + "/"))
        text += "".join(f"\n[{key}]\n{toml_lines(own)}" for key, own in sections.items() if own)
        text += f"\n[[launch]]\n{toml_lines(self.keys)}{toml_lines(self.passed, 'args.')}"

        stem = f"{home}/{self.kernel.name[:_LONGEST_NAME]}"
        with capture.locked():
            added = [
                len(data) for name, data in files.items() if not (capture.root / name).exists()
            ]
            if added and capture.data_bytes() + sum(added) > limit:
                raise TooLarge
            names = (f"{stem}-{number}.toml" for number in count(1))
            name = next(name for name in names if capture.has_room_for(name, encoded(text)))
            capture.add({**files, name: encoded(text)})

    def _passed(self, argument: _Argument) -> object:
        """What stands for the argument under `args`."""
        parameter, address = argument.parameter, argument.address
        type_ = parameter.type
        if parameter.kind is Kind.LOCAL:
            return {"bytes": address}
        if parameter.kind is Kind.SAMPLER:
            return {
                "normalized": bool(address & 1),
                "addressing": _name_of(ADDRESSING, address & 0xE),
                "filter": _name_of(FILTERS, address & 0x30),
            }
        if holds_pointers(type_.target if isinstance(type_, Pointer) else type_):
            raise Error("their data holds pointers, which would be wrong in another process")
        if parameter.kind is Kind.VALUE:
            return value_of(type_, argument.value)
        if not address:
            return NULL
        if not argument.size:
            raise Error("a pointer is to memory that OpenCL did not allocate")
        region = next(region for region in self.regions if argument in region.users)
        if parameter.kind is Kind.IMAGE or region.users[0].parameter.kind is Kind.IMAGE:
            if any(other.value != argument.value for other in region.users):
                raise Error("an image shares its memory with another argument")
            return region.name
        end = argument.start + argument.size
        if (address, end) == (region.start, region.end):
            return region.name
        return {"buffer": region.name, "offset": address - region.start, "bytes": end - address}


def _regions(arguments: list[_Argument]) -> list[_Region]:
    """In the order of the parameters, each named after its first."""
    regions: list[_Region] = []
    for argument in sorted(arguments, key=lambda argument: argument.start):
        if not argument.size:
            continue
        if not regions or argument.start >= regions[-1].end:
            regions.append(_Region("", argument.start, argument.start, []))
        regions[-1].end = max(regions[-1].end, argument.start + argument.size)
        regions[-1].users.append(argument)
    for region in regions:
        region.users.sort(key=arguments.index)
        name = re.sub(r"\W", "-", region.users[0].parameter.name)
        region.name = name if re.match(r"\w", name) and name != NULL else f"_{name}"
    return sorted(regions, key=lambda region: arguments.index(region.users[0]))


def _image(argument: _Argument, memory: bytearray) -> tuple[Values, dict[str, Any]]:
    """Its pixels without the gaps between rows, and its keys under [images]."""
    _, row, slice_, width, height, depth, order, dtype = _PIXELS.unpack_from(argument.value)
    order, dtype = _name_of(CHANNEL_ORDERS, order), _name_of(CHANNEL_TYPES, dtype)
    number, channels = np.dtype(STORAGE[dtype]), CHANNELS[order]
    strides = slice_, row, channels * number.itemsize, number.itemsize
    pixels: Values = np.ndarray((depth, height, width, channels), number, memory, 0, strides)
    assert isinstance(argument.parameter.type, ImageType)
    sides = {"width": width, "height": height, "depth": depth, "layers": depth}
    shape = [sides[axis] for axis in AXES[argument.parameter.type.kind]]
    keys = {"size": shape[::-1], "order": order, "dtype": dtype}
    return np.ascontiguousarray(pixels).reshape(*shape, channels), keys


def _name_of(table: dict[str, int], number: int) -> str:
    return next(name for name, value in table.items() if value == number)
