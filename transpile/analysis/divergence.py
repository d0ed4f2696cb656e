"""Takes functions that call one another, and says what is uniform in each.

A parameter varies if any call gives it a varying value, and a function is reached by all the
work-items of a group only if each of its calls is. uniformity.py has the rules within one function.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from ..language import tree
from ..language.folding import peek
from ..language.walk import children, walk, without_casts
from .uniformity import Scope, Uniformity


class Divergence:
    def __init__(self, functions: Iterable[tree.Function], scope: Scope = "work_group") -> None:
        """With callees before their callers, only a recursive function is analysed twice."""
        self._uniformity: dict[tree.Function, Uniformity] = {}
        self._apart: set[tree.Function] = set()  # some call of them is made by part of a group
        self._admitted: dict[tree.Node, float] = {}
        varying: set[tree.Variable] = set()
        blind: dict[tree.Function, bool] = {}
        pending = dict.fromkeys(functions)
        while pending:
            function, _ = pending.popitem()
            if not function.body:
                continue
            own = Uniformity(function.body, varying.intersection(function.parameters), blind, scope)
            self._uniformity[function] = own
            for call in own.calls:
                callee, before = call.function, (len(varying), len(self._apart))
                given = zip(callee.parameters, call.arguments, strict=True)
                varying.update(p for p, argument in given if not own.is_uniform(argument))
                if not self.is_reached_by_all(call, function):
                    self._apart.add(callee)
                if before != (len(varying), len(self._apart)):
                    pending.setdefault(callee)

    def is_uniform(self, expr: tree.Expr, function: tree.Function) -> bool:
        return self._uniformity[function].is_uniform(expr)

    def is_reached_by_all(self, expr: tree.Expr, function: tree.Function) -> bool:
        return function not in self._apart and self._uniformity[function].is_reached_by_all(expr)

    def is_for_one(self, node: tree.Node, function: tree.Function) -> bool:
        return self.most_items(node, function) == 1

    def most_items(self, node: tree.Node, function: tree.Function) -> float:
        """A forecast of how many work-items get past the tests around it: 1 under `if (id == 0)`,
        64 under `if (id < 64)`, and infinity under no such test."""
        if function.body and function.body not in self._admitted:
            self._admitted[function.body] = inf
            for outer in walk(function.body):
                self._admitted |= dict.fromkeys(children(outer), self._admitted[outer])
                if isinstance(outer, tree.If):
                    passing = self._passing(outer.condition, function)
                    self._admitted[outer.then] = min(self._admitted[outer], passing)
        return self._admitted.get(node, inf)

    def _passing(self, test: tree.Expr, function: tree.Function) -> float:
        match without_casts(test):
            case tree.Binary("&&", left, right):
                return min(self._passing(left, function), self._passing(right, function))
            case tree.Binary("==", a, b):
                if any(_is_id(x) and self.is_uniform(y, function) for x, y in ((a, b), (b, a))):
                    return 1
            case tree.Unary("!", operand) if _is_id(operand):
                return 1
            case tree.Binary("<" | "<=" as op, left, right) if _is_id(left):
                if isinstance(bound := peek(right), int):
                    return bound + (op == "<=")
        return inf


def _is_id(expr: tree.Expr) -> bool:
    """Whether it is the work-item's number along a row, or a variable that starts as that."""
    seen = set()
    while isinstance(expr := without_casts(expr), tree.Name) and expr.symbol not in seen:
        seen.add(expr.symbol)
        if not (isinstance(expr.symbol, tree.Variable) and expr.symbol.initializer):
            return False
        expr = expr.symbol.initializer
    if not (isinstance(expr, tree.BuiltinCall) and (query := expr.overload.row.query)):
        return False
    return query.numbers_items and all(peek(argument) == 0 for argument in expr.arguments)
