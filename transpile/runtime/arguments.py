"""Checks the arguments of a launch against the kernel's signature. Each error names a parameter."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from ..language.errors import LaunchError
from ..language.types import Handle, ImageType, Pointer, Vector, round_up
from ..launch.arguments import Argument, LocalMemory
from ..launch.signature import Parameter, Signature
from ..launch.textures import mark_textures
from .device import ArrayArgument, Device
from .dtypes import DType, element_dtype, fits
from .image import Image, Sampler
from .memory import Memory, memory_of
from .values import describe, encode

NULL = bytes(8)


class Binder:
    def __init__(self, signature: Signature, device: Device) -> None:
        self._signature, self._device = signature, device
        self._dtypes: dict[int, DType | None] = {}
        self._filters = any(parameter.filter for parameter in signature.parameters)

    def bind(self, values: Sequence[Any]) -> list[Argument]:
        parameters = self._signature.parameters
        if len(values) != len(parameters):
            names = [parameter.name for parameter in parameters]
            left = ", ".join(names[len(values) :])
            missing = f"; missing: {left}" if left else ""
            raise LaunchError(
                f"takes {len(names)} argument(s) after the two sizes ({', '.join(names)}), "
                f"but got {len(values)}{missing}"
            )
        arguments = []
        local_bytes, limit = self._signature.local_bytes, self._device.local_memory_size
        if local_bytes > limit:
            raise LaunchError(self._too_much(local_bytes))
        for position, (parameter, value) in enumerate(zip(parameters, values, strict=True)):
            try:
                argument = self._argument(position, parameter, value)
                if isinstance(argument, LocalMemory):
                    local_bytes = round_up(local_bytes, parameter.alignment) + argument.nbytes
                    if local_bytes > limit:
                        raise LaunchError(self._too_much(local_bytes))
            except LaunchError as error:
                where = f"argument {position + 1}, '{parameter.name}' ({parameter.type})"
                raise LaunchError(f"{where}: {error}") from error.__cause__
            arguments.append(argument)
        if self._device.gpu is not None and self._filters:
            mark_textures(self._signature, arguments)
        return arguments

    def _argument(self, position: int, parameter: Parameter, value: Any) -> Argument:
        match parameter.type:
            case Pointer() if parameter.address_space == "local":
                _require(value, LocalMemory)
                local: LocalMemory = value
                return local
            case Pointer() as pointer:
                if value is None:
                    return NULL
                if position not in self._dtypes:
                    self._dtypes[position] = element_dtype(pointer)
                memory = self._memory(parameter, value)
                _check_elements(memory, pointer, self._dtypes[position])
                return ArrayArgument(
                    parameter,
                    memory.address,
                    memory.nbytes,
                    memory=memory,
                    alignment=parameter.alignment,
                )
            case ImageType(kind):
                _require(value, Image)
                if value.kind != kind:
                    raise LaunchError(f"got a {value.kind} image; make it with kind={kind!r}")
                value.move_to(self._device)
                memory = self._memory(parameter, value.pixels)
                return ArrayArgument(
                    parameter,
                    memory.address,
                    memory.nbytes,
                    value.format,
                    value.layout,
                    memory=memory,
                    alignment=value.pixel_bytes,
                )
            case Handle():
                _require(value, Sampler)
                return struct.pack("=I", value.bits)
        return encode(value, parameter.type)

    def _memory(self, parameter: Parameter, array: Any) -> Memory:
        memory = memory_of(array)
        if memory.nbytes and memory.gpu not in (None, self._device.gpu):
            raise LaunchError(
                f"the array is on cuda:{memory.gpu}, but the program was built for {self._device}"
            )
        if parameter.writes and not memory.writable:
            raise LaunchError("the array is read-only, and the kernel writes to it")
        return memory

    def _too_much(self, nbytes: int) -> str:
        limit = self._device.local_memory_size
        return f"needs {nbytes:,} bytes of local memory, and {self._device} has {limit:,}"


def holds_triples(pointer: Pointer) -> bool:
    return isinstance(pointer.target, Vector) and pointer.target.width == 3


def _check_elements(memory: Memory, pointer: Pointer, wanted: DType | None) -> None:
    if not fits(memory.dtype, wanted):
        if wanted is None:
            advice = "it holds Python objects"
        elif wanted.base.names is None:
            advice = f"use {wanted.base}, or .view('uint8') for raw bytes"
        else:
            advice = f"program.dtype() gives its layout, of {wanted.itemsize} bytes"
        raise LaunchError(f"an array of {memory.dtype} does not fit; {advice}")
    if holds_triples(pointer) and wanted and memory.dtype == wanted.base:
        rows = len(memory.shape) > 1 and memory.shape[-1] == 3
        if rows or memory.nbytes % wanted.itemsize:
            raise LaunchError(
                f"a vector of 3 takes the room of 4, so an array of shape {memory.shape} does not "
                "fit; give it a last axis of 4"
            )


def _require(value: object, wanted: type) -> None:
    if not isinstance(value, wanted):
        raise LaunchError(f"expected a cl2cuda.{wanted.__name__}, got {describe(value)}")
