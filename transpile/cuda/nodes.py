"""The nodes that CUDA C++ has beyond OpenCL C. Passes make them, and print/ spells them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from ..language import tree


@dataclass(frozen=True, slots=True)
class Helper:
    """A definition from templates/, as `Library.use` takes it."""

    entry: str
    parameters: tuple[Hashable, ...] = ()
    name: str = ""


@dataclass(frozen=True, slots=True)
class Choice:
    """An entry of templates/ whose text is what to call, such as `atomics.plain`."""

    entry: str
    parameters: tuple[Hashable, ...] = ()


@dataclass(eq=False, slots=True)
class Intrinsic(tree.Expr):
    """A call of one of CUDA's functions, or of a helper. Arguments convert as by assignment."""

    callee: str | Helper | Choice
    arguments: list[tree.Expr]


@dataclass(eq=False, slots=True)
class Exact(tree.Expr):
    """A value that must have the very C++ type of its OpenCL type, since it picks an overload."""

    value: tree.Expr
