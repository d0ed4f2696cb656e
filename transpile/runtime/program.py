"""A built program: its kernels, its warnings and its types."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..language.diagnostics import Diagnostic
from ..language.errors import Error
from ..language.types import NAMED, NAMED_SINCE_2_0, Type
from ..launch.choice import UNTUNED
from ..launch.facts import Facts
from ..toolchain.recipe import Recipe
from .device import Device
from .dtypes import DType, dtype_of
from .kernel import Kernel
from .modules import Modules


class BuildWarning(UserWarning):
    """A warning about a program's source. `-w` and `-Wno-NAME` switch these off."""

    @property
    def diagnostic(self) -> Diagnostic:
        found: Diagnostic = self.args[0]
        return found


class UnknownName(Error, KeyError, AttributeError):
    """A program has no kernel or type of this name."""

    def __init__(self, what: str, name: object, known: Iterable[str]) -> None:
        super().__init__(what, name, list(known))

    def __str__(self) -> str:
        what, name, known = self.args
        return f"the program has no {what} {name!r}; it has {', '.join(known) or 'none'}"


class _Kernels(dict[str, Kernel]):
    def __missing__(self, name: str) -> Kernel:
        raise UnknownName("kernel", name, self)


class Program:
    """What `build` returns. Its kernels are also attributes, unless the name is taken."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self.device: Device = modules.device
        self.diagnostics: list[Diagnostic] = modules.outline.diagnostics
        self.kernels: Mapping[str, Kernel] = _Kernels(
            (name, Kernel(modules, name)) for name in modules.outline.kernels
        )
        for name, kernel in self.kernels.items():
            if not hasattr(Program, name):
                vars(self).setdefault(name, kernel)

    def __getattr__(self, name: str) -> Kernel:
        raise UnknownName("kernel", name, vars(self).get("kernels", ()))

    def __repr__(self) -> str:
        return f"<cl2cuda.Program on {self.device}: {', '.join(self.kernels)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._modules,)

    def dtype(self, name: str | Type) -> DType:
        """The NumPy dtype, with exact padding, of a typedef, a struct or a type like `float3`."""
        if isinstance(name, Type):
            return dtype_of(name)
        declared = self._modules.outline.types
        known = NAMED | NAMED_SINCE_2_0 | declared
        for spelling in (name, f"struct {name}", f"union {name}"):
            if spelling in known:
                return dtype_of(known[spelling])
        raise UnknownName("type", name, declared)


def build(
    source: str | Path | Sequence[Path],
    options: str | Sequence[str] = "",
    device: str | Device = "auto",
    filename: str | None = None,
    *,
    check: bool = False,
) -> Program:
    """Checks OpenCL C for a device. Each kernel is compiled when it is first launched.

    `options` is what `clBuildProgram` takes. `device` is "auto", "cpu", "cuda" or "cuda:N".
    `filename` names the text in messages, and `#include "x"` is looked up beside it first.
    `check` makes launches on the CPU report bad accesses, divergent barriers and races.
    """
    recipe = Recipe(
        tuple(source) if isinstance(source, list) else source,
        tuple(options) if isinstance(options, list) else options,
        filename and os.fspath(filename),
    )
    modules = Modules(recipe, device, check)
    for diagnostic in modules.outline.diagnostics:
        warnings.warn(BuildWarning(diagnostic), stacklevel=2)
    if modules.device.gpu is not None:
        for name, signature in modules.outline.kernels.items():
            if signature.assembly:  # only the assembler can tell whether it is right
                modules.load(name, modules.module(name, Facts(), UNTUNED))
    return Program(modules)
