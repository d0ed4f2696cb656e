"""`@node`: a dataclass that has slots and compares by identity, as tokens and tree nodes do."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    """Spares `dataclass` its slowest steps: compiling a `__repr__`, and working out a docstring.

    Every start of the program makes about a hundred of these classes.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    cls.__repr__ = _shown  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False, slots=True)(cls)


def _shown(value: Any) -> str:
    parts = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__name__}({', '.join(parts)})"
