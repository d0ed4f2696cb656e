"""Two kinds of dataclass that are cheap to define, since importing is most of a small translation.

`dataclass` compiles each method that it adds, and works out a missing docstring. These leave it
only `__init__`, and share the other methods.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    """`@dataclass(eq=False, slots=True)`: it compares by identity, as tokens and tree nodes do."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    if cls.__repr__ is object.__repr__:
        cls.__repr__ = _shown  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False, slots=True)(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """`@dataclass(frozen=True, slots=True)`, where it is mypy that refuses an assignment."""
    made: Any = node(cls)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda a, b: a is b or (type(b) is made and key(a) == key(b))
    made.__hash__ = lambda value: hash(key(value))
    return cast(type[T], made)


def _shown(value: Any) -> str:
    parts = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__name__}({', '.join(parts)})"
