"""The built-in table: every family's rows, and look-up by name."""

from __future__ import annotations

from collections.abc import KeysView
from functools import cache

from ..types import Pointer, Type
from . import arithmetic, bits, cooperation, memory
from .notation import Builtin, Overload, Spelling, expand, spellings


def rows() -> list[Builtin]:
    return [*arithmetic.ROWS, *bits.ROWS, *memory.ROWS, *cooperation.ROWS]


@cache
def _index() -> dict[str, list[tuple[Builtin, Spelling]]]:
    index: dict[str, list[tuple[Builtin, Spelling]]] = {}
    for row in rows():
        for spelling in spellings(row):
            index.setdefault(spelling.name, []).append((row, spelling))
    return index


def names() -> KeysView[str]:
    return _index().keys()


@cache
def overloads(name: str) -> tuple[Overload, ...]:
    """All overloads of a name, in every version. Where rows give the same one, the first holds."""
    found = (o for row, spelling in _index().get(name, ()) for o in expand(row, spelling))
    return tuple(dict.fromkeys(found))


@cache
def exact_overload(name: str, *parameters: Type) -> Overload:
    """The overload with these parameter types, whatever their qualifiers and address spaces."""
    wanted = tuple(map(_bare, parameters))
    for overload in overloads(name):
        if tuple(map(_bare, overload.parameters)) == wanted:
            return overload
    raise LookupError(f"no built-in {name}({', '.join(map(str, parameters))})")


def _bare(type_: Type) -> Type:
    return (
        Pointer(type_.target.unqualified()) if isinstance(type_, Pointer) else type_.unqualified()
    )
