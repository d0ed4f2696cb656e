"""Keeps nvcc 13 from a wrong optimisation.

It turns a sum of products of 8-bit and 16-bit values into `dp2a` or `dp4a`, whose accumulator has
32 bits, even where the sum has 64 and its other terms need them. It does not if it cannot see that
a term is such a product.

The compiler sees through variables, calls and vectors, so this follows values too: in no order,
and with all the parts of a variable, and what a pointer points to, taken as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...language import tree
from ...language.folding import fold
from ...language.types import Numeric, Pointer, Space, Type
from ...language.walk import walk, without_casts

_Source = tree.Expr | tree.Variable | tree.Function

_COPYING = ("convert", "as_", "select", "shuffle", "vload")  # how those built-ins' names start


def in_wide_sums(functions: Iterable[tree.FunctionDefinition]) -> set[tree.Expr]:
    """The terms of 64-bit sums that may be products of narrow integers."""
    flow, terms = _Flow(), []
    for item in functions:
        for node in walk(item.body):
            flow.learn(item.function, node)
            match node:
                case tree.Binary("+" | "-", left, right) if _bits(node.type) == 64:
                    terms += [left, right]
                case tree.Assign("+" | "-", _, value, operation) if _bits(operation) == 64:
                    terms.append(value)
    is_narrow = flow.search(lambda expr: 0 < _bits(expr.type) <= 16, _kept_narrow)
    is_product = flow.search(lambda expr: any(map(is_narrow, _factors(expr))), _short_terms)
    found = map(without_casts, filter(is_product, terms))
    return {term for term in found if _bits(term.type) and _varies(term)}


class _Flow:
    """What each value may be a copy of, at the same or another width."""

    def __init__(self) -> None:
        self._given: defaultdict[_Source, list[_Source]] = defaultdict(list)

    def learn(self, function: tree.Function, node: tree.Node) -> None:
        match node:
            case tree.Declarator(tree.Variable() as variable, tree.Expr() as value):
                self._give(variable, value)
            case tree.Assign(_, target) if holder := _holder(target):
                self._give(holder, node)
            case tree.Return(tree.Expr() as value):
                self._given[function].append(value)
            case tree.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=False):
                    self._give(parameter, argument)

    def search(
        self,
        wanted: Callable[[tree.Expr], bool],
        through: Callable[[tree.Expr], Sequence[tree.Expr]],
    ) -> Callable[[tree.Expr], bool]:
        """A test of whether a wanted value reaches an expression, as a copy or `through` these."""
        barren: set[_Source] = set()

        def finds(expr: tree.Expr) -> bool:
            seen: set[_Source] = set()
            pending: list[_Source] = [expr]
            while pending:
                source = pending.pop()
                if source in seen or source in barren:
                    continue
                seen.add(source)
                if not isinstance(source, tree.Expr):
                    pending += self._given[source]
                elif wanted(source):
                    return True
                else:
                    pending += [*_copied(source), *through(source)]
            barren.update(seen)
            return False

        return finds

    def _give(self, variable: tree.Variable, value: tree.Expr) -> None:
        self._given[variable].append(value)
        if isinstance(value.type, Pointer) and (pointed := _holder(value)):
            self._given[pointed].append(variable)


def _copied(expr: tree.Expr) -> Sequence[_Source]:
    match expr:
        case tree.Name(tree.Variable() as source) | tree.Call(source):
            return [source]
        case tree.Cast(one) | tree.Paren(one) | tree.Unary("+" | "-", one) | tree.Comma(_, one):
            return [one]
        case tree.Assign("", _, one) | tree.CompoundLiteral(one) | tree.AddressOf(one):
            return [one]
        case tree.Index(one) | tree.Member(one) | tree.Swizzle(one) | tree.Deref(one):
            return [one]
        case tree.Binary(_, left, right) if isinstance(expr.type, Pointer):
            return [left if isinstance(left.type, Pointer) else right]
        case tree.Conditional(condition, then, otherwise):
            return [then or condition, otherwise]
        case tree.VectorLiteral(parts) | tree.InitList(_, parts):
            return parts
        case tree.BuiltinCall(overload, arguments) if overload.name.startswith(_COPYING):
            return arguments
        case tree.StatementExpr(tree.Block([*_, tree.ExprStmt(tree.Expr() as last)])):
            return [last]
    return []


def _holder(expr: tree.Expr) -> tree.Variable | None:
    """The variable that a place is in or a pointer leads to, unless that is in global memory."""
    source: _Source = expr
    while isinstance(source, tree.Expr):
        if source.type.space is Space.GLOBAL or not (inner := _copied(source)):
            return None
        source = inner[0]
    return source if isinstance(source, tree.Variable) else None


def _operation(expr: tree.Expr) -> tuple[str, Sequence[tree.Expr]]:
    """The operator or built-in that gives an integer, and its operands."""
    match expr:
        case tree.Binary(op, left, right) | tree.Assign(op, left, right) if _bits(expr.type):
            return op, [left, right]
        case tree.BuiltinCall(overload, arguments) if _bits(expr.type):
            return overload.name, arguments
    return "", []


def _factors(expr: tree.Expr) -> Sequence[tree.Expr]:
    name, operands = _operation(expr)
    return [*filter(_varies, operands[:2])] if name in ("*", "mul24", "mad24") else []


def _short_terms(expr: tree.Expr) -> Sequence[tree.Expr]:
    """Those of a sum of fewer than 64 bits, which the compiler may merge into a wide one."""
    name, operands = _operation(expr)
    return operands if name in ("+", "-", "mad24") and _bits(expr.type) < 64 else []


def _kept_narrow(expr: tree.Expr) -> Sequence[tree.Expr]:
    """The operands that, if they are narrow, let the compiler work out the result narrow."""
    name, operands = _operation(expr)
    if name in (">>", "/", "%"):
        return operands[:1]
    return operands if name in ("&", "|", "^", "min", "max", "clamp", "abs") else []


def _varies(expr: tree.Expr) -> bool:
    return fold(expr, through_variables=True) is None


def _bits(type_: Type | None) -> int:
    """Of an integer, or of each in a vector; 0 for any other type."""
    return type_.element.bits if isinstance(type_, Numeric) and not type_.element.floating else 0
