"""Casts the enumerators that are an `int` in OpenCL C and something else in C++.

    n < LOW        n < (int)LOW

C++ gives all the enumerators of an enum one type, which holds every value. So beside
`TOP = 0x80000000`, `LOW = 1` is unsigned, and `LOW - 2 < 0` is false. Such a name is cast to `int`,
except where the wider type changes nothing.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from ...language import tree
from ...language.folding import fold
from ...language.types import INT, LONG, UINT, ULONG, Scalar, Type, is_integer
from ...language.walk import unconverted, walk
from .. import nodes
from ..module import Module
from .jumps import cases

_BITWISE_OR_SUM = frozenset("&|^+-")


def cast_enumerators(module: Module) -> None:
    for node in module.find(tree.EnumDefinition):
        if type_ := _underlying_type(node, module.types):
            module.types.update(dict.fromkeys(node.enumeration.enumerators, type_))
    if not any(isinstance(symbol, tree.Enumerator) for symbol in module.types):
        return
    harmless = _harmless_uses(module.find(tree.Node))

    def needs_cast(name: tree.Name) -> bool:
        if not isinstance(name.symbol, tree.Enumerator):
            return False
        if module.types.get(name.symbol) in (None, name.type.unqualified()):
            return False
        if name in harmless:
            fold(name)  # it is harmless only while it is not negative
        return name not in harmless

    def with_own_type(name: tree.Name) -> tree.Expr:
        return replace(nodes.cast(replace(name, span=None), name.type), span=name.span)

    module.rewrite(tree.Name, with_own_type, needs_cast)


def _underlying_type(node: tree.EnumDefinition, typed: Container[tree.Symbol]) -> Scalar | None:
    """The type that an enum must state, if any.

    MSVC cuts values to `int`, unless it is told. And until the closing brace, C++ gives an
    enumerator the type of its initialiser, which matters if a later one names it.
    """
    own = node.enumeration.enumerators
    least, greatest = min(each.value for each in own), max(each.value for each in own)
    type_ = next(t for t in (INT, UINT, LONG, ULONG) if t.least <= least and greatest <= t.greatest)
    values = [item.value for item in node.enumerators if item.value]
    named = {n.symbol for value in values for n in walk(value) if isinstance(n, tree.Name)}
    is_mixed = any(v.type.unqualified() != INT for v in values) or any(s in typed for s in named)
    return type_ if type_ != INT or (is_mixed and not named.isdisjoint(own)) else None


def is_widened(symbol: tree.Symbol) -> bool:
    """It is an enumerator and an `int`, but another value of its enum is not."""
    if not isinstance(symbol, tree.Enumerator):
        return False
    return symbol.type.unqualified() == INT and not _holds(INT, symbol.type)


def _harmless_uses(every: Iterable[tree.Node]) -> set[tree.Name]:
    """The uses of enumerators that mean the same without a cast."""
    found: set[tree.Name] = set()
    for node in every:
        for expr in _read_for_the_value(node):
            found.update(_keeping_the_value(expr))
        if isinstance(node, tree.Cast) and isinstance(node.type, Scalar):
            uses = _keeping_the_value(node.operand)  # its operator converts in the same way
            found.update(name for name in uses if _holds(node.type, name.symbol.type))
    return found


def _read_for_the_value(node: tree.Node) -> Iterator[tree.Expr]:
    """The expressions directly below a node whose type decides nothing."""
    match node:
        case tree.Assign(op="") | tree.Return() | tree.Case() if node.value:
            yield unconverted(node.value)
        case tree.Declarator(_, given) | tree.EnumeratorDefinition(_, given) if given:
            yield unconverted(given)
        case tree.Call(_, arguments):
            yield from map(unconverted, arguments)
        case tree.InitList(items=items):  # only a constant may narrow inside braces
            yield from filter(_is_natural, map(unconverted, items))
        case tree.Assign(op=op) if op in _BITWISE_OR_SUM and node.operation == INT:
            yield node.value
        case tree.Cast(operand, implicit=False) | tree.Unary("!", operand):
            yield operand
        case tree.Index(_, amount) | tree.Binary("<<" | ">>", _, amount):
            yield amount
        case tree.Binary("==" | "!=" | "&&" | "||", left, right):
            yield from (left, right)
        case tree.If() | tree.While() | tree.DoWhile() | tree.For():
            yield from filter(None, [node.condition])
        case tree.Conditional(condition, then) if then:  # in `a ?: b`, `a` is a result too
            yield condition
        case tree.Switch(value, body):
            if all(_is_natural(case.value) for case in cases(body) if case.value):
                yield value


def _keeping_the_value(expr: tree.Expr) -> set[tree.Name]:
    """The names whose widening leaves an `int` as it is; if there are any, it is not negative."""
    match expr:
        case tree.Name(tree.Enumerator(value=value)) if 0 <= value <= INT.greatest:
            return {expr}
        case tree.Paren(inner):
            return _keeping_the_value(inner)
        case tree.Binary("&", left, right):
            return _keeping_the_value(left) | _keeping_the_value(right)
        case tree.Binary(op, left, right) if op in _BITWISE_OR_SUM:
            uses = _among_naturals(left, right)
            return uses if uses and _is_natural(expr) else set()
        case tree.Conditional(_, then, otherwise) if then:
            return _among_naturals(then, otherwise)
    return set()


def _among_naturals(first: tree.Expr, second: tree.Expr) -> set[tree.Name]:
    names = _keeping_the_value(first) | _keeping_the_value(second)
    return names if names and _is_natural(second) and _is_natural(first) else set()


def _is_natural(expr: tree.Expr) -> bool:
    """It is a constant integer, and not negative."""
    return isinstance(value := fold(expr), int) and value >= 0


def _holds(type_: Scalar, member: Type) -> bool:
    """Whether a type holds every value of the enum that an enumerator of this type is in."""
    assert isinstance(member, Scalar) and member.enumeration
    values = (enumerator.value for enumerator in member.enumeration.enumerators)
    return not is_integer(type_) or all(type_.least <= v <= type_.greatest for v in values)
