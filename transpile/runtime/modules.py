"""The compiled code of one built program, made when it is first needed.

Each variant comes from memory, from the cache on disk, or from the translator and the device's
compiler, in that order. Only the last needs the tree, so only that parses.
"""

from __future__ import annotations

import os
import threading
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from ..language.errors import DeviceError
from ..launch.schedule import Specialization
from ..launch.signature import Signature
from ..toolchain import cache
from ..toolchain.recipe import Recipe, outline
from .device import Entry, Module
from .discovery import get_device
from .variants import MOST_BUNDLE_REGISTERS, within_bounds

if TYPE_CHECKING:
    from ..language.tree import Program
    from .device import Device

Compiled = tuple[bytes, dict[str, Signature]]


class Modules:
    def __init__(self, recipe: Recipe, device: str | Device, check: bool) -> None:
        self.outline, self._tree = outline(recipe)
        self.device = get_device("cpu" if check and device == "auto" else device)
        if check and self.device.gpu is not None:
            raise DeviceError("check=True works on the CPU only; build with device='cpu'")
        self.check = check
        self._recipe, self._key = recipe, cache.key(recipe, self.device.identity)
        self._wants_cpu = str(device) == "cpu"
        self._loaded: dict[Specialization, tuple[Module, dict[str, Signature]]] = {}
        self._entries: dict[str, dict[Specialization, Entry]] = {
            name: {} for name in self.outline.kernels
        }
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Modules, (self._recipe, "cpu" if self._wants_cpu else "auto", self.check)

    def entry(self, wanted: Specialization, group_size: int = 1) -> Entry:
        """Code for the variant's kernel, which relies on those promises or on fewer."""
        name = wanted.kernel
        assert name is not None
        if self.check or self.outline.has_state or not self.outline.optimize:
            wanted = Specialization(name)
        entries = self._entries[name]
        if found := entries.get(wanted):
            return found
        # A lock that another thread held at a fork is never released in the child.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            entry = self._entry(name, within_bounds(wanted, entries))
            if entry.max_group_size < group_size:  # told the size, the compiler spares registers
                entry = self._entry(name, wanted)
            return entry

    def tree(self) -> Program:
        self._tree = self._tree or self._recipe.analyse()
        return self._tree

    def _entry(self, name: str, variant: Specialization) -> Entry:
        entries = self._entries[name]
        if variant not in entries:
            unit = replace(
                Specialization() if self.outline.has_state else variant, check=self.check
            )
            if unit not in self._loaded:
                binary, signatures = self._compile(unit)
                self._loaded[unit] = self.device.load(binary), signatures
            module, signatures = self._loaded[unit]
            entry = module(signatures[name])
            if entry.signature.threads and (entry.registers or 0) > MOST_BUNDLE_REGISTERS:
                entry = self._entry(name, replace(variant, facts=replace(variant.facts, waves=0)))
            entries[variant] = entry
        return entries[variant]

    def _compile(self, variant: Specialization) -> Compiled:
        name = cache.key(self._key, variant)
        if found := cache.fetch(name):
            return cast("Compiled", found)

        from ..translation import generate

        generated = generate(self.tree(), self.device.target, variant)
        compiled = self.device.compile(generated), generated.kernels
        cache.store(name, compiled)
        return compiled
