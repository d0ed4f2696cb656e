"""Chooses among overloads by clang's rules, which are C++'s.

Each argument gets a cost for each candidate. The winner is no worse than any other on every
argument. A candidate that needs a pointer to change its type loses to all that do not.

Here `signed char` and each enum are types of their own, although they equal others elsewhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum, auto

from ...language import tree
from ...language.types import DOUBLE, FLOAT, INT, Array, Pointer, Scalar, Space, Type, Vector, Void
from ...language.walk import without_parens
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
    OTHER_SPELLING = auto()  # `signed char *` for `char *`
    DROPS_QUALIFIER = auto()
    OTHER_POINTER = auto()


def distinction(type_: Type) -> tree.Enumeration | str | None:
    """What tells the type from those that it equals."""
    while isinstance(type_, Pointer | Array):
        type_ = type_.target if isinstance(type_, Pointer) else type_.element
    if not isinstance(type_, Scalar):
        return None
    is_signed_char = type_.name == "char" and "signed" in type_.spelling
    return type_.enumeration or ("signed char" if is_signed_char else None)


def type_of(expr: tree.Expr) -> Type:
    """The unqualified type as C has it, where an enumerator and `-e` are plain integers."""
    type_ = expr.type.unqualified()
    if isinstance(type_, Scalar) and type_.enumeration:
        match without_parens(expr):
            case tree.Name(tree.Enumerator()) | tree.Unary():
                return type_.element
    return type_


def interchangeable(a: Type, b: Type) -> bool:
    """Whether C calls two types compatible, as an enum is with its integer type."""
    marks = {distinction(a), distinction(b)}
    enum_and_integer = None in marks and "signed char" not in marks
    same_qualifiers = (a.const, a.volatile, a.space) == (b.const, b.volatile, b.space)
    return (
        same_qualifiers and conversions.compatible(a, b) and (len(marks) == 1 or enum_and_integer)
    )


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
    source, target = type_of(argument), parameter.unqualified()
    if isinstance(target, Vector):
        if isinstance(source, Vector):
            return Cost.EXACT if source.name == target.name else None
        return Cost.WIDENING if isinstance(source, Scalar) else None
    if source == target and distinction(source) == distinction(target):
        return Cost.EXACT
    if isinstance(target, Scalar):
        if isinstance(source, Scalar):
            widens = (source, target) == (FLOAT, DOUBLE)
            grows = source.bits < INT.bits or source.enumeration
            promotes = grows and target == conversions.promoted(source) and not target.enumeration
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
    if distinction(old) != distinction(new):
        return Cost.OTHER_SPELLING
    return Cost.QUALIFIED if old.space is new.space else Cost.GENERIC


def reads_anywhere(target: Type) -> bool:
    """Whether a built-in's pointer to this also takes `__constant` memory."""
    return target.space is Space.GENERIC and target.const and not isinstance(target, Void)
