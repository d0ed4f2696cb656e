"""Takes a launch's arguments, and says which images a GPU's texture units filter, and how.

Such an image's `cl_image` has the sampler's bits in the high half of `order`, where the guard on
its format sees them, and the texture object in `texture`. `templates/executor/textures.h` has the
same rules in C.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ..language.constants import CHANNEL_TYPES, FILTERS
from .arguments import Argument, Buffer
from .signature import Kind, Signature

SAMPLER_SHIFT = 16  # in a `cl_image`'s order
MOST_SAMPLERS = 24  # parameters, which have a bit each in a filter

# What every CUDA GPU asks of pixels that it is to filter where they are.
_BASE_ALIGNMENT = 512
PITCH_ALIGNMENT = 32
_MOST_PITCH = (1 << 21) - PITCH_ALIGNMENT
_MOST_COPY = 2 << 30  # bytes; a second copy of a larger image may not fit

FORMATS = {
    CHANNEL_TYPES[name]: format_
    for name, format_ in {
        "UNORM_INT8": (0x01, 1),
        "UNORM_INT16": (0x02, 2),
        "SNORM_INT8": (0x08, 1),
        "SNORM_INT16": (0x09, 2),
        "HALF_FLOAT": (0x10, 2),
        "FLOAT": (0x20, 4),
    }.items()
}
"""The channel types that can be filtered, each with its `CUarray_format` and its bytes."""


class Filter(IntEnum):
    """The fields of `Parameter.filter`, which is 0 for an image that no read can filter."""

    SAMPLER = 0x3F  # the bits of a constant sampler, if there is one
    LAYERED = 0x40
    VOLUME = 0x80
    FIRST_ARGUMENT = 0x100  # from here on, a bit for each of the kernel's sampler parameters

    @staticmethod
    def packed(kind: str, constant: int, arguments: Iterable[int]) -> int:
        shape = Filter.VOLUME if kind == "3d" else Filter.LAYERED if "array" in kind else 0
        return (
            constant & Filter.SAMPLER | shape | sum(Filter.FIRST_ARGUMENT << k for k in arguments)
        )


_SHAPE = Filter.LAYERED | Filter.VOLUME
_MOST_SIDES: dict[int, tuple[int, int, int]] = {
    0: (65000, 65000, 1),
    Filter.LAYERED: (32768, 32768, 2048),
    Filter.VOLUME: (16384, 16384, 16384),
}

IMAGE = struct.Struct("=3Q5iI")


class Pixels(NamedTuple):
    """A `cl_image`."""

    data: int
    row_pitch: int
    slice_pitch: int
    width: int
    height: int
    depth: int
    order: int
    type: int
    texture: int

    def needs_copy(self, filter_: int) -> bool:
        """Whether texture units can read it only from a CUDA array."""
        row = self.row_pitch if self.height > 1 else 0
        misaligned = self.data % _BASE_ALIGNMENT or row % PITCH_ALIGNMENT
        return bool(filter_ & _SHAPE or misaligned or row > _MOST_PITCH)


@lru_cache
def fits_a_texture(layout: bytes, filter_: int) -> bool:
    pixels = Pixels(*IMAGE.unpack(bytes(8) + layout))
    sides = pixels.width, pixels.height, pixels.depth
    return all(map(int.__le__, sides, _MOST_SIDES[filter_ & _SHAPE]))


def mark_textures(kernel: Signature, arguments: Sequence[Argument]) -> None:
    """Puts the sampler into the `format` of each image that is to have a texture."""
    own = list(zip(kernel.parameters, arguments, strict=True))
    samplers = [bits[0] for p, bits in own if p.kind is Kind.SAMPLER and isinstance(bits, bytes)]
    for parameter, image in own:
        if not (parameter.filter and isinstance(image, Buffer)):
            continue
        given = (s for k, s in enumerate(samplers) if parameter.filter & Filter.FIRST_ARGUMENT << k)
        linear = [s for s in (parameter.filter & Filter.SAMPLER, *given) if s & FILTERS["LINEAR"]]
        pixels = Pixels(*IMAGE.unpack(bytes(8) + image.layout))._replace(data=image.address)
        if image.nbytes > _MOST_COPY and pixels.needs_copy(parameter.filter):
            continue
        if linear and fits_a_texture(image.layout, parameter.filter) and pixels.type in FORMATS:
            image.format = pixels.order | linear[0] << SAMPLER_SHIFT, pixels.type
