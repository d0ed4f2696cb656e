"""A kernel, and the steps of a launch.

The sizes and arguments are checked (`geometry.py`, `arguments.py`). What is true of them selects
the code (`variants.py`, `modules.py`). Arrays that the device cannot use in place are copied
(`staging.py`), and the device runs it. When the same sizes come again, `shortcut.py` folds all of
that into one function.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import prod
from typing import Any

from ..language.errors import LaunchError
from ..launch.schedule import Specialization
from ..launch.signature import Signature
from ..launch.sizes import Extent, Size, extent_of
from .arguments import Binder
from .device import Argument, Buffer, Device, Entry, Launcher
from .fast_path import Shortcut, make_shortcut
from .modules import Modules
from .staging import in_place, staged
from .variants import MOST_CONSTANTS, promises, wastes_warps

MOST_SHORTCUTS = 64

_ADDRESS = struct.Struct("=Q")


class Kernel:
    """A kernel of a built program. Call it as `kernel(global_size, local_size, *arguments)`."""

    def __init__(self, modules: Modules, name: str) -> None:
        self.name = name
        self.signature: Signature = modules.outline.kernels[name]
        self.device: Device = modules.device
        self._modules = modules
        self._binder = Binder(self.signature, self.device)
        self._shortcuts: dict[Hashable, Shortcut | None] = {}  # None for sizes seen once
        self._constants: set[Hashable] = set()  # that launches have offered

    def __repr__(self) -> str:
        parameters = ", ".join(parameter.name for parameter in self.signature.parameters)
        return f"<cl2cuda.Kernel {self.name}({parameters}) on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._modules, self.name)

    def __call__(
        self,
        global_size: Size,
        local_size: Size | None,
        *arguments: Any,
        global_offset: Size | None = None,
    ) -> None:
        """Launches the kernel. Sizes count work-items; with `local_size=None`, one is chosen."""
        sizes: Any = global_size, local_size, global_offset
        try:
            shortcut = self._shortcuts.get(sizes)
        except TypeError:  # a list or an array
            sizes = _hashable(sizes)
            shortcut = self._shortcuts.get(sizes)
        try:
            if shortcut is None or not shortcut(arguments):
                self._launch(global_size, local_size, global_offset, arguments, sizes)
        except LaunchError as error:
            raise self._named(error) from error.__cause__

    def prepare(
        self,
        global_size: Size,
        local_size: Size | None,
        *arguments: Any,
        global_offset: Size | None = None,
    ) -> None:
        """Checks a launch and compiles its code, but does not run it."""
        try:
            self._plan(global_size, local_size, global_offset, arguments)
        except LaunchError as error:
            raise self._named(error) from error.__cause__

    @property
    def max_work_group_size(self) -> int:
        """The most work-items in a group with which any launch is sure to start."""
        required = self.signature.required_size
        return prod(required) if required else self._general.max_group_size

    @property
    def preferred_work_group_size(self) -> int:
        if self.signature.required_size:
            return self.max_work_group_size
        return min(self.device.grouping.group, self.max_work_group_size)

    @property
    def preferred_work_group_size_multiple(self) -> int:
        return self.device.grouping.lanes

    @property
    def local_memory_size(self) -> int:
        """The bytes of local memory that a group uses, besides those of `__local` arguments."""
        return self._general.local_bytes

    @property
    def registers(self) -> int | None:
        """Per work-item. None on the CPU."""
        return self._general.registers

    @property
    def private_memory_size(self) -> int | None:
        """The bytes per work-item that do not fit in registers. None on the CPU."""
        return self._general.private_bytes

    @property
    def _general(self) -> Entry:
        return self._modules.entry(Specialization(self.name))

    def _launch(
        self,
        global_size: Size,
        local_size: Size | None,
        global_offset: Size | None,
        values: Sequence[Any],
        sizes: Hashable,
    ) -> None:
        arguments, launcher, constants = self._plan(global_size, local_size, global_offset, values)
        if launcher is None:
            return
        buffers = [argument for argument in arguments if isinstance(argument, Buffer)]
        with staged(buffers, self.device):
            launcher.submit(_pack(arguments, launcher))

        if sizes is None or self._modules.check:
            return
        if sizes not in self._shortcuts:
            if len(self._shortcuts) >= MOST_SHORTCUTS:
                self._shortcuts.clear()
            self._shortcuts[sizes] = None
        elif all(in_place(buffer, self.device) for buffer in buffers):
            native = self.device.native
            shortcut = make_shortcut(self.signature, values, arguments, launcher, native, constants)
            self._shortcuts[sizes] = shortcut

    def _plan(
        self,
        global_size: Size,
        local_size: Size | None,
        global_offset: Size | None,
        values: Sequence[Any],
    ) -> tuple[list[Argument], Launcher | None, dict[int, int]]:
        """With the values that the code has built in. An empty range has no launcher."""
        signature, grouping = self.signature, self.device.grouping
        extent = extent_of(signature, global_size, local_size, global_offset, grouping)
        chosen = local_size is None and signature.required_size is None
        if not chosen:
            self._check_groups(extent)
        if self._modules.outline.optimize and wastes_warps(signature, extent, grouping):
            extent = extent_of(signature, global_size, None, global_offset, grouping)
        arguments = self._binder.bind(values)
        if not all(extent.size):
            return arguments, None, {}
        variant = promises(signature, extent, values, arguments, grouping, chosen=chosen)
        if variant.facts.constants and len(self._constants) <= MOST_CONSTANTS:
            self._constants.add(variant.facts.constants)
        if len(self._constants) > MOST_CONSTANTS:
            variant = replace(variant, facts=replace(variant.facts, constants=()))
        entry = self._modules.entry(variant, prod(extent.local))
        if prod(extent.local) > entry.max_group_size:
            raise LaunchError(
                f"local_size is {prod(extent.local)} work-items, but with its {entry.registers} "
                f"registers each, a group holds at most {entry.max_group_size}"
            )
        launcher = entry.launcher(extent, arguments, variant.facts.small_buffers)
        if self._modules.check:
            from .faults import reporting

            launcher = reporting(launcher, signature, extent, arguments, self._modules)
        return arguments, launcher, dict(variant.facts.constants)

    def _check_groups(self, extent: Extent) -> None:
        device = self.device
        size, local = extent.size[: extent.dimensions], extent.local[: extent.dimensions]
        if self._modules.outline.uniform_groups and not extent.uniform:
            raise LaunchError(
                f"local_size {local} does not divide global_size {size}; round the global size "
                "up, or build with -cl-std=CL2.0 for smaller groups at the edges"
            )
        most, sides = device.max_work_group_size, device.max_work_item_sizes
        if prod(local) > most or any(map(int.__gt__, local, sides)):
            raise LaunchError(
                f"local_size {local} is too large; a group on {device} has at most {most} "
                f"work-items, within {sides}"
            )

    def _named(self, error: LaunchError) -> LaunchError:
        error.args = (f"kernel '{self.name}': {error}",)
        return error


def _hashable(sizes: tuple[Any, ...]) -> Hashable:
    """The sizes with tuples for lists, or None if that does not make them a key."""
    key = tuple(tuple(size) if isinstance(size, list) else size for size in sizes)
    try:
        hash(key)
    except TypeError:
        return None
    return key


def _pack(arguments: Sequence[Argument], launcher: Launcher) -> bytes:
    pieces = []
    for position, argument in enumerate(arguments):
        if isinstance(argument, Buffer):
            pieces.append(_ADDRESS.pack(argument.address) + argument.layout)
        elif isinstance(argument, bytes):
            pieces.append(argument)
        else:
            pieces.append(launcher.local_arguments[position])
    return b"".join(pieces)
