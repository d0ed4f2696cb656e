"""Copies the arrays that a kernel cannot use where they are: on the host, or badly aligned.

Arrays that overlap are moved as one block, so that they alias as they did. Only those that the
kernel may write are copied back.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..language.errors import LaunchError
from .device import ArrayArgument, Device
from .memory import ALIGNMENT


def in_place(buffer: ArrayArgument, device: Device) -> bool:
    return buffer.memory.gpu == device.gpu and buffer.memory.address % buffer.alignment == 0


@contextmanager
def staged(buffers: Sequence[ArrayArgument], device: Device) -> Iterator[int | None]:
    """Points each buffer at memory that the kernel can use, and gives what `using` does."""
    moved: list[ArrayArgument] = []
    scratch: list[object] = []
    with device.using(buffers) as stream:
        if not all(in_place(buffer, device) for buffer in buffers):
            if stream is not None:
                raise LaunchError(
                    "while a CUDA graph is captured, every array must be on the GPU and aligned"
                )
            for block in _blocks(buffers):
                if not all(in_place(buffer, device) for buffer in block):
                    scratch += _move(block, device)
                    moved += block
        yield stream
        for buffer in moved:
            if buffer.parameter.writes:
                device.copy(buffer.memory.address, buffer.address, buffer.memory.nbytes)


def _blocks(buffers: Sequence[ArrayArgument]) -> list[list[ArrayArgument]]:
    """The runs of overlapping buffers. The host and the GPUs share one space of addresses."""
    blocks: list[list[ArrayArgument]] = []
    end = 0
    for buffer in sorted(buffers, key=lambda buffer: buffer.address):
        if buffer.address >= end:
            blocks.append([])
        blocks[-1].append(buffer)
        end = max(end, buffer.end)
    return blocks


def _move(block: list[ArrayArgument], device: Device) -> list[object]:
    # A shift that suits the strictest alignment suits the others, if any does.
    strictest = max(block, key=lambda buffer: buffer.alignment)
    clash = next((b for b in block if (b.address - strictest.address) % b.alignment), None)
    if clash and any(buffer.parameter.writes for buffer in block):
        raise LaunchError(
            f"'{strictest.parameter.name}' and '{clash.parameter.name}' overlap at a distance "
            "that leaves one of them misaligned for its type; pass a copy of one"
        )
    if clash:
        return [owner for buffer in block for owner in _move([buffer], device)]

    start, end = block[0].address, max(buffer.end for buffer in block)
    alignment = max(ALIGNMENT, strictest.alignment)
    address, owner = device.allocate(end - start + alignment)
    address += (start - strictest.address - address) % alignment
    if any(buffer.parameter.reads or buffer.parameter.writes for buffer in block):
        device.copy(address, start, end - start)  # what the kernel leaves unwritten must survive
    for buffer in block:
        buffer.address += address - start
    return [owner]
