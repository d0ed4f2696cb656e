"""The code of one built program on its device: from the cache or a compiler, and then loaded."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..language.errors import DeviceError
from ..launch import encoding
from ..launch.choice import FIRST, UNTUNED, choice_of_environment
from ..launch.facts import Facts
from ..launch.plan import Module
from ..launch.schedule import Specialization
from ..toolchain import background, cache
from ..toolchain.background import Job
from ..toolchain.builder import Builder
from ..toolchain.recipe import Recipe
from .device import Code, Device, LoadedModule
from .discovery import get_device


class Modules:
    def __init__(self, recipe: Recipe, device: str | Device, check: bool) -> None:
        background.check_early(recipe)
        self.builder = Builder(recipe)
        self.outline = self.builder.outline
        self.device = get_device("cpu" if check and device == "auto" else device)
        if check and self.device.gpu is not None:
            raise DeviceError("check=True works on the CPU only; build with device='cpu'")
        self.check = check
        self.specialized = self.outline.specialized and not check
        self.choice = choice_of_environment() if self.specialized else UNTUNED
        self.contests: Counter[str] = Counter()  # that each kernel has had
        self._wants_cpu = str(device) == "cpu"
        self._shared: tuple[Module, LoadedModule] | None = None  # if its kernels share variables
        self._locks: dict[int, threading.RLock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Modules, (self.builder.recipe, "cpu" if self._wants_cpu else "auto", self.check)

    @property
    def lock(self) -> threading.RLock:
        """For compiling. One that another thread held at a fork is never released in the child."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def module(self, kernel: str, facts: Facts, choice: int) -> Module:
        if self._shared:
            return self._shared[0]
        with self.lock:
            return self.builder.module(self.device.toolchain, self._variant(kernel, facts), choice)

    def cached(self, kernel: str, facts: Facts, choice: int) -> Module | None:
        return _fetch(self._name(kernel, facts, choice))

    def module_later(
        self, kernel: str, facts: Facts, choice: int, on_end: Callable[[Job], None], start: float
    ) -> Job:
        name = self._name(kernel, facts, choice)
        request = self.builder.recipe, self._variant(kernel, facts), choice, name
        job = Job(self.device.architecture, request, on_end, start, name)
        background.submit(job)
        return job

    def winner(self, kernel: str, facts: Facts, place: int) -> Module | None:
        """The code that won a contest on this model of device, perhaps in another process."""
        return _fetch(self._winners_name(kernel, facts, place))

    def keep_winner(self, kernel: str, facts: Facts, place: int, module: Module) -> None:
        cache.store(self._winners_name(kernel, facts, place), encoding.encode_module(module))

    def load(self, kernel: str, module: Module) -> Code:
        if self.outline.has_state:
            with self.lock:
                self._shared = self._shared or (module, self.device.load(module.binary))
        loaded = self._shared[1] if self._shared else self.device.load(module.binary)
        return loaded(self.outline.kernels[kernel], module.entries[kernel])

    def _variant(self, kernel: str, facts: Facts) -> Specialization:
        return Specialization(None if self.outline.has_state else kernel, facts, check=self.check)

    def _name(self, kernel: str, facts: Facts, choice: int) -> str:
        return self.builder.name(self.device.toolchain, self._variant(kernel, facts), choice)

    def _winners_name(self, kernel: str, facts: Facts, place: int) -> str:
        return cache.key(self._name(kernel, facts, FIRST), self.device.name, str(place))


def _fetch(name: str) -> Module | None:
    found = cache.fetch(name)
    return encoding.decode_module(found) if found else None
