"""A kernel as users call it. A launch takes a `fast_path.py` if it can, and else `launching.py`."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from threading import get_ident
from typing import Any

from ..language.errors import LaunchError
from ..launch.signature import Signature
from ..launch.sizes import CHOSEN_GROUP, Size
from .device import Code, Device
from .fast_path import FastPath, make_fast_path
from .graph import recordings
from .launching import Planner, Sizes
from .modules import Modules
from .routes import Routes

MOST_FAST_PATHS = 8  # of one kernel, each for arguments of some classes


class Kernel:
    """A kernel of a built program. Call it as `kernel(global_size, local_size, *arguments)`."""

    def __init__(self, modules: Modules, name: str) -> None:
        self.name = name
        self.signature: Signature = modules.outline.kernels[name]
        self.device: Device = modules.device
        self._modules = modules
        self._planner = Planner(modules, name)
        self._fast_paths: dict[FastPath, Routes] = {}  # replaced whole, since other threads read it
        self._has_run = False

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
        try:
            if recordings and (graph := recordings.get(get_ident())) is not None:
                if launch := self._planner.plan(
                    (global_size, local_size, global_offset), arguments
                ):
                    graph.add(launch, arguments)
                return
            for fast_path in self._fast_paths:
                if done := fast_path(global_size, local_size, global_offset, arguments):
                    return
                if done is not None:
                    break
            else:
                done = None
            self._launch((global_size, local_size, global_offset), arguments, done is None)
        except LaunchError as error:
            raise self._named(error) from error.__cause__

    def prepare(
        self,
        global_size: Size,
        local_size: Size | None,
        *arguments: Any,
        global_offset: Size | None = None,
    ) -> None:
        """Checks a launch and compiles its optimised code, but does not run it."""
        try:
            self._planner.plan((global_size, local_size, global_offset), arguments, hurry=False)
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
        return self._planner.general

    def _launch(self, sizes: Sizes, values: Sequence[Any], has_no_fast_path: bool) -> None:
        if not (launch := self._planner.plan(sizes, values)):
            return
        launch.run()
        for routes in self._fast_paths.values():
            routes.refresh()
        wanted = has_no_fast_path and self._has_run and not self._modules.check
        if wanted and (made := make_fast_path(self._planner, values, launch.arguments)):
            self._fast_paths = dict([made, *self._fast_paths.items()][:MOST_FAST_PATHS])
        self._has_run = True

    def _named(self, error: LaunchError) -> LaunchError:
        error.args = (f"kernel '{self.name}': {error}",)
        return error
