"""The steps of a launch: sizes and values go in, and a checked `Launch` comes out, ready to run.

This is the launch plan's executor for Python. The sizes and arguments are checked
(`launch/sizes.py`, `arguments.py`), and what is true of them selects a variant
(`launch/variants.py`) and its code (`tuner.py`). Arrays that the device cannot use in place are
copied (`staging.py`), and the device runs it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from ..language.errors import LaunchError
from ..launch.arguments import Argument, packed
from ..launch.choice import is_forced
from ..launch.facts import Facts
from ..launch.sizes import Extent, Size, extent_of
from ..launch.variants import facts_of, is_worth_a_variant, with_values, within_limits
from . import tensors
from .arguments import Binder
from .device import ArrayArgument, Code, Launcher
from .modules import Modules
from .staging import staged
from .tuner import Tuner

Sizes = tuple[Size, Size | None, Size | None]  # global, local, offset


class Planner:
    """Plans the launches of one kernel."""

    def __init__(self, modules: Modules, name: str) -> None:
        self.modules, self.signature = modules, modules.outline.kernels[name]
        self._binder = Binder(self.signature, modules.device)
        self._tuners: dict[Facts, Tuner] = {}

    @property
    def general(self) -> Code:
        """The code that serves any launch."""
        return self._tuner(Facts()).code(Facts())

    def plan(self, sizes: Sizes, values: Sequence[Any], *, hurry: bool = True) -> Launch | None:
        """Compiles what it needs. None for an empty range."""
        signature, grouping = self.signature, self.modules.device.grouping
        extent = extent_of(signature, *sizes, grouping)
        arguments = self._binder.bind(values)
        if not all(extent.size):
            return None
        wanted = facts_of(signature, extent, arguments, grouping)
        facts, items = with_values(wanted, signature, arguments), prod(extent.local)
        if not self.modules.specialized:
            wanted = Facts()
        elif is_forced(self.modules.choice):
            wanted = facts
        if not (tuner := self._tuners.get(wanted)):
            worthwhile = is_worth_a_variant(signature, extent, grouping)
            tuner = self._tuner(within_limits(wanted, [*self._tuners]) if worthwhile else Facts())
        if (code := tuner.code(facts, prod(extent.size), hurry=hurry)).max_group_size < items:
            tuner = self._tuner(wanted)  # told the size, the compiler spares registers
            code = tuner.code(facts, hurry=hurry)
        if code.max_group_size < items:
            raise LaunchError(
                f"local_size is {items} work-items, but with its {code.registers} registers each, "
                f"a group holds at most {code.max_group_size}"
            )
        return Launch(
            self.modules, extent, arguments, facts, tuner, {code: code.launcher(arguments)}
        )

    def _tuner(self, facts: Facts) -> Tuner:
        if facts not in self._tuners:
            with self.modules.lock:
                if facts not in self._tuners:
                    self._tuners[facts] = Tuner(self.modules, self.signature, facts)
        return self._tuners[facts]


@dataclass(eq=False, slots=True)
class Launch:
    modules: Modules
    extent: Extent
    arguments: list[Argument]
    facts: Facts  # with its values
    tuner: Tuner
    launchers: dict[Code, Launcher]

    @property
    def buffers(self) -> list[ArrayArgument]:
        return [argument for argument in self.arguments if isinstance(argument, ArrayArgument)]

    def run(self) -> None:
        buffers, device = self.buffers, self.modules.device
        for buffer in buffers:
            if buffer.parameter.writes and tensors.is_tensor(buffer.memory.owner):
                tensors.mark_written(buffer.memory.owner)
        with staged(buffers, device) as stream:
            if stream is not None or device.is_capturing():
                self.starter(self.tuner.code(self.facts), stream)()
            else:
                self.tuner.launch(self.facts, self.extent.size, self.starter)

    def starter(self, code: Code, stream: int | None = None) -> Callable[[], object]:
        launcher = self.launchers.get(code) or code.launcher(self.arguments)
        if self.modules.check:
            from .faults import reporting

            launcher = reporting(launcher, code.kernel, self.extent, self.arguments, self.modules)
        start = partial(
            launcher.submit, launcher.place(self.extent), b"".join(map(packed, self.arguments))
        )
        return start if stream is None else partial(start, stream)
