"""A kernel, and the steps of a launch.

This is the launch plan's executor for Python. The sizes and arguments are checked
(`launch/sizes.py`, `arguments.py`), and what is true of them selects the code
(`launch/variants.py`, `modules.py`). Arrays that the device cannot use in place are copied
(`staging.py`), and the device runs it. When the same sizes come again, `fast_path.py` folds all of
that into one function.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable, Sequence
from math import prod
from typing import Any

from ..language.errors import LaunchError
from ..launch.arguments import Argument, Buffer
from ..launch.choice import is_forced
from ..launch.facts import Facts
from ..launch.signature import Signature
from ..launch.sizes import CHOSEN_GROUP, Size, extent_of
from ..launch.variants import facts_of, is_worth_a_variant, with_values
from . import tensors
from .arguments import Binder
from .device import ArrayArgument, Code, Device, Launcher
from .fast_path import FastPath, make_fast_path
from .modules import Modules
from .staging import in_place, staged

MOST_FAST_PATHS = 64  # of one kernel, each for one set of sizes

_ADDRESS = struct.Struct("=Q")


class Kernel:
    """A kernel of a built program. Call it as `kernel(global_size, local_size, *arguments)`."""

    def __init__(self, modules: Modules, name: str) -> None:
        self.name = name
        self.signature: Signature = modules.outline.kernels[name]
        self.device: Device = modules.device
        self._modules = modules
        self._binder = Binder(self.signature, self.device)
        self._fast_paths: dict[Hashable, FastPath | None] = {}  # None for sizes seen once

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
            fast_path = self._fast_paths.get(sizes)
        except TypeError:  # a list or an array
            sizes = _hashable(sizes)
            fast_path = self._fast_paths.get(sizes)
        try:
            if fast_path is None or not fast_path(arguments):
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
        return min(CHOSEN_GROUP, self.max_work_group_size)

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
    def _general(self) -> Code:
        return self._modules.code(self.name, Facts())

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
        buffers = [argument for argument in arguments if isinstance(argument, ArrayArgument)]
        for buffer in buffers:
            if buffer.parameter.writes and tensors.is_tensor(buffer.memory.owner):
                tensors.mark_written(buffer.memory.owner)
        with staged(buffers, self.device) as stream:
            block = _pack(arguments, launcher)
            if stream is None:
                launcher.submit(block)
            else:
                launcher.submit(block, stream)

        if sizes is None or self._modules.check or is_forced(self._modules.choice):
            return
        if sizes not in self._fast_paths:
            if len(self._fast_paths) >= MOST_FAST_PATHS:
                self._fast_paths.clear()
            self._fast_paths[sizes] = None
        elif all(in_place(buffer, self.device) for buffer in buffers):
            self._fast_paths[sizes] = make_fast_path(
                self.signature, values, arguments, launcher, self.device, constants
            )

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
        arguments = self._binder.bind(values)
        if not all(extent.size):
            return arguments, None, {}
        facts, items = facts_of(signature, extent, arguments, grouping), prod(extent.local)
        if is_forced(self._modules.choice):
            facts = with_values(facts, signature, extent, arguments)
        code = self._modules.code(
            self.name, facts, items, is_worth_a_variant(signature, extent, grouping)
        )
        if items > code.max_group_size:
            raise LaunchError(
                f"local_size is {items} work-items, but with its {code.registers} registers each, "
                f"a group holds at most {code.max_group_size}"
            )
        launcher = code.launcher(extent, arguments)
        if self._modules.check:
            from .faults import reporting

            launcher = reporting(launcher, signature, extent, arguments, self._modules)
        return arguments, launcher, dict(code.entry.guards.constants)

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
