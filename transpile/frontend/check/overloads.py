"""Chooses among overloads by clang's rules, which are C++'s.

Each argument gets a cost for each candidate. The winner is no worse than any other on every
argument. A candidate that needs a pointer to change its type loses to all that do not.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum, auto

from ...language import tree
from ...language.types import DOUBLE, FLOAT, INT, Pointer, Scalar, Space, Type, Vector, Void
from . import conversions
from .constants import is_null


class Cost(IntEnum):
    EXACT = auto()
    QUALIFIED = auto()
    GENERIC = auto()
    PROMOTION = auto()
    CONVERSION = auto()
    WIDENING = auto()
    FROM_VOID = auto()
    DROPS_QUALIFIER = auto()
    OTHER_POINTER = auto()


def best(
    candidates: Sequence[Sequence[Type]], arguments: Sequence[tree.Expr], *, builtin_from: int = 0
) -> list[int]:
    """The indexes of the candidates that no other beats. One alone is the answer."""
    viable: dict[int, list[Cost]] = {}
    for index, parameters in enumerate(candidates):
        if len(parameters) != len(arguments):
            continue
        costs = []
        for argument, parameter in zip(arguments, parameters, strict=True):
            if not (found := cost(argument, parameter, builtin=index >= builtin_from)):
                break
            costs.append(found)
        else:
            viable[index] = costs
    sound = {
        i: costs for i, costs in viable.items() if max(costs, default=0) < Cost.DROPS_QUALIFIER
    }
    viable = sound or viable
    front: list[int] = []
    for index in sorted(viable, key=lambda i: sum(viable[i])):
        if not any(_beats(viable[other], viable[index]) for other in front):
            front.append(index)
    return front


def _beats(a: list[Cost], b: list[Cost]) -> bool:
    return a != b and all(x <= y for x, y in zip(a, b, strict=True))


def cost(argument: tree.Expr, parameter: Type, *, builtin: bool) -> Cost | None:
    source, target = argument.type.unqualified(), parameter.unqualified()
    if isinstance(target, Vector):
        if isinstance(source, Vector):
            return Cost.EXACT if source.name == target.name else None
        return Cost.WIDENING if isinstance(source, Scalar) else None
    if source == target:
        return Cost.EXACT
    if isinstance(target, Scalar):
        if isinstance(source, Scalar):
            widens = (source, target) == (FLOAT, DOUBLE)
            promotes = target == INT and conversions.promoted(source) is INT
            return Cost.PROMOTION if widens or promotes else Cost.CONVERSION
        return Cost.CONVERSION if isinstance(source, Pointer) and target.name == "bool" else None
    if isinstance(target, Pointer):
        if is_null(argument):
            return Cost.CONVERSION
        if isinstance(source, Pointer):
            return _pointer_cost(source.target, target.target, builtin=builtin)
    return Cost.CONVERSION if conversions.makes_handle(argument, target) else None


def _pointer_cost(old: Type, new: Type, *, builtin: bool) -> Cost | None:
    if not (conversions.encloses(new.space, old.space) or (builtin and reads_anywhere(new))):
        return None
    if not conversions.compatible(old, new):
        if not (isinstance(old, Void) or isinstance(new, Void)):
            return Cost.OTHER_POINTER
        if not conversions.drops_qualifiers(old, new):
            return Cost.CONVERSION if isinstance(new, Void) else Cost.FROM_VOID
    if conversions.drops_qualifiers(old, new):
        return Cost.DROPS_QUALIFIER
    return Cost.QUALIFIED if old.space is new.space else Cost.GENERIC


def reads_anywhere(target: Type) -> bool:
    """Whether a built-in's pointer to this also takes `__constant` memory."""
    return target.space is Space.GENERIC and target.const and not isinstance(target, Void)
