"""Takes functions that call one another, and says what is uniform in each.

A parameter varies if any call gives it a varying value, and a function is reached by all the
work-items of a group only if each of its calls is. uniformity.py has the rules within one function.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..language import tree
from ..language.folding import peek
from ..language.walk import children, walk, without_casts
from .uniformity import Scope, Uniformity


class Divergence:
    def __init__(self, functions: Iterable[tree.Function], scope: Scope = "work_group") -> None:
        """With callees before their callers, only a recursive function is analysed twice."""
        self._uniformity: dict[tree.Function, Uniformity] = {}
        self._apart: set[tree.Function] = set()  # some call of them is made by part of a group
        self._guarded: dict[tree.Function, set[tree.Node]] = {}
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
        """Whether it stands under a test such as `get_local_id(0) == 0`. This is a forecast."""
        if function not in self._guarded:
            assert function.body
            found = self._guarded.setdefault(function, set())
            pending: list[tree.Node] = [function.body]
            while pending:
                inner = pending.pop()
                if isinstance(inner, tree.If) and self._picks_one(inner.condition, function):
                    found.update(walk(inner.then))
                    pending += filter(None, [inner.otherwise])
                else:
                    pending += children(inner)
        return node in self._guarded[function]

    def _picks_one(self, condition: tree.Expr, function: tree.Function) -> bool:
        match without_casts(condition):
            case tree.Binary("&&", left, right):
                return self._picks_one(left, function) or self._picks_one(right, function)
            case tree.Binary("==", left, right):
                return (is_id(left) and self.is_uniform(right, function)) or (
                    is_id(right) and self.is_uniform(left, function)
                )
            case tree.Unary("!", operand):
                return is_id(operand)
        return False


def is_id(expr: tree.Expr) -> bool:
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
