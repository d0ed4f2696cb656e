"""The arguments of a launch as the executor sees them, whatever kind of array they came from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from ..language.errors import LaunchError
from .signature import Parameter


@dataclass(frozen=True, slots=True)
class LocalMemory:
    """The argument for a `__local` pointer: how many bytes each work-group gets."""

    nbytes: int

    def __post_init__(self) -> None:
        if not isinstance(self.nbytes, Integral) or self.nbytes < 0:
            raise LaunchError(f"LocalMemory takes a number of bytes, not {self.nbytes!r}")
        object.__setattr__(self, "nbytes", int(self.nbytes))


@dataclass(slots=True)
class Buffer:
    """An argument that points to memory: an array, or the pixels of an image."""

    parameter: Parameter
    address: int
    nbytes: int
    format: tuple[int, int] | None = None  # of an image: its CLK_ order and type
    layout: bytes = b""  # of an image: what follows the address in its `cl_image`

    @property
    def end(self) -> int:
        return self.address + self.nbytes


Argument = bytes | Buffer | LocalMemory
"""A value, a sampler and a null pointer are the bytes that the kernel receives."""


def packed(argument: Argument) -> bytes:
    """Its part of the block of a launch's arguments. A `__local` pointer is its size there."""
    if isinstance(argument, Buffer):
        return argument.address.to_bytes(8, "little") + argument.layout
    return argument if isinstance(argument, bytes) else argument.nbytes.to_bytes(8, "little")


def disjoint(arguments: Iterable[Argument]) -> bool:
    """Whether no buffer that the kernel writes shares a byte with another."""
    buffers = [argument for argument in arguments if isinstance(argument, Buffer)]
    return not any(
        a is not b and a.address < b.end and b.address < a.end
        for a in buffers
        if a.parameter.writes
        for b in buffers
    )
