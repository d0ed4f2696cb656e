"""Casts an argument of a built-in only where C++ could pick another overload than OpenCL C did.

    clamp(x, 0, 1)       clamp(x, 0.0f, 1.0f)      for a `float`: `clamp(int, int, int)` is as good
    fmax(x, 0)           fmax(x, 0.0f)             C++ would compute in `double`
    mad24(i, small, j)   as it is                  only `mad24(int, int, int)` can win

A file or a shared header defines any subset of a built-in's overloads, so a call must be right
against all of them. Where CUDA has the name too, it may have any other, and the types must match.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import cache
from itertools import product

from ...emit.expressions import converts_by_itself
from ...emit.library import overloaded_name, suffix
from ...emit.reserved import is_taken_at_file_scope
from ...language import builtins, tree
from ...language.builtins import Operation, Overload
from ...language.folding import peek
from ...language.types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    SAMPLER,
    UINT,
    Pointer,
    Scalar,
    Vector,
    is_integer,
    is_wide,
)
from ...language.walk import map_children, walk
from ...lower.expressions import is_half
from ..module import Module
from ..nodes import Boxed

_TRUTH = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"})
_EXTREMES = (Operation.MIN, Operation.MAX)  # CUDA's own promote a narrow integer
_FOREIGN = Scalar("foreign", 64)  # C++'s `long`, or a wide enum: no parameter has it


class _Rank(IntEnum):
    EXACT = auto()
    PROMOTION = auto()
    CONVERSION = auto()
    BY_CLASS = auto()  # to `__half`


def pin_overloads(module: Module) -> None:
    def pinned(argument: tree.Expr) -> tree.Expr:
        """A number that is written in the call gets a suffix in place of a cast."""
        cast, given = exact(argument), as_given(argument)
        if cast is argument or not (isinstance(given, tree.Literal) and given.span):
            return cast
        value, token = peek(argument), module.program.tokens[given.span[0]]
        if token.expansion or value != given.value or cast.type.size < INT.size:
            return cast
        assert isinstance(value, int | float)
        return tree.Literal(value, type=cast.type, span=given.span)

    module.rewrite(
        tree.BuiltinCall,
        lambda call: replace(call, arguments=list(map(pinned, call.arguments))),
        lambda call: not _is_certain(call),
    )


def cast_narrowings(module: Module) -> None:
    """C++ refuses to narrow inside braces, or in a `case`. A constant vector has braces too."""
    constants = module.static_nodes()

    def written_out(node: tree.Node) -> tree.Node:
        if not (isinstance(node, tree.Expr) and _narrows(node)):
            return node
        return tree.Cast(as_given(node), implicit=False, type=node.type.unqualified())

    def is_chosen(node: tree.Node) -> bool:
        return not isinstance(node, tree.VectorLiteral) or node in constants

    for kind in (tree.InitList, tree.Case, tree.VectorLiteral, Boxed):
        module.rewrite(kind, lambda node: map_children(node, written_out), is_chosen)


def _narrows(expr: tree.Expr) -> bool:
    given, result = as_given(expr), expr.type
    source = given.type
    if not (isinstance(source, Scalar) and isinstance(result, Scalar)):
        return False
    if source.size < INT.size and INT in types_in_cpp(given):
        source = INT
    if source.element == result.element or is_half(source) or is_half(result):
        return False
    constant = isinstance(value := peek(given), int | float)
    if source.floating:
        return not result.floating or (result.bits < source.bits and not constant)
    if constant:
        return peek(expr) != value
    return result.floating or source.least < result.least or source.greatest > result.greatest


def exact(expr: tree.Expr) -> tree.Expr:
    """The value, with the very C++ type that stands for its OpenCL type."""
    type_, given = expr.type, as_given(expr)
    if not isinstance(type_, Scalar) or types_in_cpp(given) == {type_.element}:
        return expr
    return tree.Cast(given, implicit=False, type=type_.element)


def as_given(expr: tree.Expr) -> tree.Expr:
    """Without a conversion that is left to C++."""
    if isinstance(expr, tree.Cast) and expr.implicit and converts_in_cpp(expr):
        return expr.operand
    return expr


def converts_in_cpp(cast: tree.Cast) -> bool:
    """Whether C++ makes this conversion unasked, and with no warning."""
    if is_wide(cast.type) or is_wide(cast.operand.type):
        return False
    if isinstance(cast.type, Scalar) and isinstance(cast.operand.type, Pointer):
        return cast.type.name == "bool"
    if isinstance(cast.type, Pointer) and isinstance(literal := cast.operand, tree.Literal):
        return literal.text == "0"
    if cast.type.unqualified() == SAMPLER and is_integer(cast.operand.type):
        return True
    return converts_by_itself(cast) or converts_half(cast)


def converts_half(cast: tree.Cast) -> bool:
    """Whether it is to or from `half`, and `__half` has just one way to do it."""
    source, result = cast.operand.type.unqualified(), cast.type.unqualified()
    if is_half(result):
        fits = is_integer(source) and source.size <= INT.size
        return cast.mode.rounding == "rte" and (fits or source in (FLOAT, DOUBLE))
    return is_half(source) and result in (FLOAT, DOUBLE, INT, UINT)


def types_in_cpp(expr: tree.Expr) -> frozenset[Scalar]:
    """The types that C++ may give a scalar, on some platform. `bool` is whatever becomes `int`."""
    if not isinstance(expr.type, Scalar):
        return frozenset({_FOREIGN})
    own = expr.type.element
    if own.floating:
        return frozenset({own})
    if own.bits == 64:  # `size_t` and a large constant are `long`, not `long long`, on Linux
        return frozenset({own, _FOREIGN} if any(map(_may_be_long, walk(expr))) else {own})
    match expr:
        case tree.Paren(inner) | tree.Comma(_, inner):
            return types_in_cpp(inner)
        case tree.Conditional(_, tree.Expr() as then, otherwise):
            one, other = (types_in_cpp(as_given(arm)) for arm in (then, otherwise))
            return one & other | {own}  # arms that are alike are not promoted
        case tree.Binary(op) | tree.Unary(op) if op in _TRUTH:
            own = BOOL
        case tree.BuiltinCall(overload) if overload.row.operation is Operation.CLASSIFY:
            return frozenset({own, BOOL})
        case tree.BuiltinCall(overload) if overload.row.operation in _EXTREMES:
            own = _promoted(own)
        case tree.Literal(_, text) if own.bits < 32 or text[:1] in ("'", "t", "f"):
            return frozenset({INT, BOOL})
        case tree.Name(tree.Enumerator()):
            own = BOOL if own == INT else _FOREIGN
    return frozenset({own})


def _is_certain(call: tree.BuiltinCall) -> bool:
    """Whether C++ picks the call's overload for the arguments as they are written."""
    overload = call.overload
    if overload.variadic:
        return True
    given = [types_in_cpp(as_given(a)) for a in call.arguments if isinstance(a.type, Scalar)]
    return all(_wins(overload, len(call.arguments), types) for types in product(*given))


@cache
def _wins(overload: Overload, count: int, given: tuple[Scalar, ...]) -> bool:
    """`given` has the C++ types of the scalar arguments."""
    wanted, operation = _scalars(overload), overload.row.operation
    if given == wanted:
        return True
    family = builtins.overloads(overload.name)
    if overload not in family or overload.row.collective or count != len(overload.parameters):
        return False  # a pass has added an argument, or changed the name
    if any(is_half(own) and own != other for own, other in zip(given, wanted, strict=True)):
        return False  # `__half` converts to many types
    has_vector = any(isinstance(parameter, Vector) for parameter in overload.parameters)
    if is_taken_at_file_scope(overloaded_name(overload)) and not has_vector:
        if operation in _EXTREMES and wanted[0] == INT:
            return all(_promoted(type_) == INT for type_ in given)
        if operation is not Operation.SELECT:  # the C library's has five parameters
            return False
    own = list(map(_rank, given, wanted))
    return all(
        _beats(own, list(map(_rank, given, _scalars(rival))))
        for rival in family
        if _shape(rival) == _shape(overload) and _scalars(rival) != wanted
    )


def _scalars(overload: Overload) -> tuple[Scalar, ...]:
    return tuple(type_.element for type_ in overload.parameters if isinstance(type_, Scalar))


def _shape(overload: Overload) -> list[str | None]:
    """The other parameters, as C++ sees them. No call fits two overloads that differ in these."""
    return [None if isinstance(p, Scalar) else suffix((p,)) for p in overload.parameters]


def _rank(given: Scalar, parameter: Scalar) -> _Rank:
    if given == parameter:
        return _Rank.EXACT
    if is_half(given) or is_half(parameter):
        return _Rank.BY_CLASS
    promotes = parameter == _promoted(given) or (given, parameter) == (FLOAT, DOUBLE)
    return _Rank.PROMOTION if promotes else _Rank.CONVERSION


def _beats(own: Sequence[_Rank], other: Sequence[_Rank]) -> bool:
    return own != other and all(a <= b for a, b in zip(own, other, strict=True))


def _promoted(type_: Scalar) -> Scalar:
    return INT if type_.bits < INT.bits and not type_.floating else type_


def _may_be_long(node: tree.Node) -> bool:
    match node:
        case tree.Measure() | tree.Binary(right=tree.Expr(type=Pointer())):
            return True
        case tree.Name(tree.Enumerator(), type=Scalar(bits=64)):
            return True
        case tree.Literal(_, text, type=Scalar(bits=64)) if text and "l" not in text.lower():
            return True
    return getattr(getattr(node, "type", None), "spelling", "").endswith("_t")
