"""The code of one built program that is loaded on its device, made when it is first needed."""

from __future__ import annotations

import os
import threading
from typing import Any

from ..language.errors import DeviceError
from ..launch.choice import FIRST, UNTUNED, choice_of_environment
from ..launch.facts import Facts
from ..launch.plan import Entry
from ..launch.schedule import Specialization
from ..launch.variants import within_limits
from ..toolchain.builder import Builder
from ..toolchain.recipe import Recipe
from .device import Code, Device, LoadedModule
from .discovery import get_device


class Modules:
    def __init__(self, recipe: Recipe, device: str | Device, check: bool) -> None:
        self.builder = Builder(recipe)
        self.outline = self.builder.outline
        self.device = get_device("cpu" if check and device == "auto" else device)
        if check and self.device.gpu is not None:
            raise DeviceError("check=True works on the CPU only; build with device='cpu'")
        self.check = check
        self.choice = choice_of_environment()
        if self.choice == FIRST:
            self.choice = UNTUNED
        self._wants_cpu = str(device) == "cpu"
        self._loaded: dict[Specialization, tuple[LoadedModule, dict[str, Entry]]] = {}
        self._variants: dict[str, dict[Facts, Code]] = {name: {} for name in self.outline.kernels}
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Modules, (self.builder.recipe, "cpu" if self._wants_cpu else "auto", self.check)

    def code(self, kernel: str, facts: Facts, group_size: int = 1, worthwhile: bool = True) -> Code:
        """A variant of the kernel that relies on those facts, or on fewer."""
        if self.check or not self.outline.specialized:
            facts = Facts()
        if found := self._variants[kernel].get(facts):
            return found
        # A lock that another thread held at a fork is never released in the child.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            wanted = within_limits(facts, self._variants[kernel]) if worthwhile else Facts()
            code = self._variant(kernel, wanted)
            if code.max_group_size < group_size:  # told the size, the compiler spares registers
                code = self._variant(kernel, facts)
            return code

    def _variant(self, kernel: str, facts: Facts) -> Code:
        variants = self._variants[kernel]
        if facts not in variants:
            unit = Specialization(
                None if self.outline.has_state else kernel, facts, check=self.check
            )
            if unit not in self._loaded:
                module = self.builder.module(self.device.toolchain, unit, self.choice)
                self._loaded[unit] = self.device.load(module.binary), module.entries
            loaded, entries = self._loaded[unit]
            variants[facts] = loaded(self.outline.kernels[kernel], entries[kernel])
        return variants[facts]
