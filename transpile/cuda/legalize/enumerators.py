"""Enumerators that are an `int` in OpenCL C and something else in C++.

C++ gives all the enumerators of an enum one type, which holds every value. So beside
`TOP = 0x80000000`, `LOW = 1` is unsigned, and `LOW - 2 < 0` is false. Such a name is cast to `int`,
except where the wider type changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...language import tree
from ...language.folding import fold
from ...language.types import INT, Scalar, Type, is_integer
from ...language.walk import walk
from .jumps import cases

Uses = dict[tree.Name, tree.Expr]  # each with the expression whose constants make it harmless

_BITWISE_OR_SUM = frozenset("&|^+-")


def is_widened(enumerator: tree.Enumerator) -> bool:
    """It is an `int`, but another value of its enum is not."""
    return enumerator.type.unqualified() == INT and not _holds(INT, enumerator.type)


def harmless_uses(items: Iterable[tree.Node]) -> Uses:
    """The uses of enumerators that mean the same without a cast."""
    found: Uses = {}
    for node in (node for item in items for node in walk(item)):
        for expr in _read_for_the_value(node):
            found.update(_keeping_the_value(expr))
        match node:
            case tree.Cast(operand, type=Scalar() as result):  # its operator converts the same way
                uses = _keeping_the_value(operand).items()
                found.update((name, at) for name, at in uses if _holds(result, name.symbol.type))
            case tree.EnumDefinition(enumeration):  # none is widened before the closing brace
                found.update(
                    (name, name)
                    for name in walk(node)
                    if isinstance(name, tree.Name) and name.symbol in enumeration.enumerators
                )
    return found


def depends_on_signs(value: tree.Expr) -> bool:
    """It names an enumerator and has a negative part, so unsigned operands would change it."""
    parts = [node for node in walk(value) if isinstance(node, tree.Expr)]
    return any(isinstance(part, tree.Name) for part in parts) and any(
        isinstance(number := fold(part), int) and number < 0 for part in parts
    )


def _read_for_the_value(node: tree.Node) -> Iterator[tree.Expr]:
    """The expressions directly below a node whose type decides nothing."""
    match node:
        case tree.Assign(op="") | tree.Return() | tree.Case() if node.value:
            yield _unconverted(node.value)
        case tree.Declarator(_, initializer) if initializer:
            yield _unconverted(initializer)
        case tree.Call(_, arguments):
            yield from map(_unconverted, arguments)
        case tree.InitList(items=items):  # only a constant may narrow inside braces
            yield from filter(_is_natural, map(_unconverted, items))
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


def _keeping_the_value(expr: tree.Expr) -> Uses:
    """The names whose widening leaves an `int` as it is; if there are any, it is not negative."""
    match expr:
        case tree.Name(tree.Enumerator(value=value)) if value >= 0:
            return {expr: expr}
        case tree.Paren(inner):
            return _keeping_the_value(inner)
        case tree.Binary("&", left, right):
            return _keeping_the_value(left) | _keeping_the_value(right)
        case tree.Binary(op, left, right) if op in _BITWISE_OR_SUM:
            uses = _among_naturals(expr, left, right)
            return uses if uses and _is_natural(expr) else {}
        case tree.Conditional(_, then, otherwise) if then:
            return _among_naturals(expr, then, otherwise)
    return {}


def _among_naturals(whole: tree.Expr, first: tree.Expr, second: tree.Expr) -> Uses:
    names = _keeping_the_value(first) | _keeping_the_value(second)
    is_safe = names and _is_natural(second) and _is_natural(first)
    return dict.fromkeys(names, whole) if is_safe else {}


def _unconverted(expr: tree.Expr) -> tree.Expr:
    return expr.operand if isinstance(expr, tree.Cast) and expr.implicit else expr


def _is_natural(expr: tree.Expr) -> bool:
    """It is a constant integer, and not negative."""
    return isinstance(value := fold(expr), int) and value >= 0


def _holds(type_: Scalar, member: Type) -> bool:
    """Whether a type holds every value of the enum that an enumerator of this type is in."""
    assert isinstance(member, Scalar) and member.enumeration
    values = (enumerator.value for enumerator in member.enumeration.enumerators)
    return not is_integer(type_) or all(type_.least <= v <= type_.greatest for v in values)
