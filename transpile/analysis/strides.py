"""How far apart in memory the accesses of neighbouring work-items lie. This is a forecast."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from math import inf

from ..language import tree
from ..language.folding import fold
from ..language.types import Array, Pointer
from ..language.walk import children, walk, without_parens

_NEIGHBOURING = frozenset({"get_global_id", "get_local_id"})


class Strides:
    """Neighbours differ by one in dimension 0. A value that is loaded counts as no step."""

    def __init__(self, functions: Iterable[tree.Function]) -> None:
        self._given: dict[tree.Symbol, list[tree.Expr]] = defaultdict(list)
        self._known: dict[tree.Symbol, float] = {}
        for function in functions:
            for node in walk(function.body) if function.body else ():
                self._note(node, function)

    def of_access(self, node: tree.Node) -> float:
        """In bytes, for an lvalue or for a built-in such as `vload4`."""
        match node:
            case tree.Index(base, index):
                return self._address(base) + self._of(index) * node.type.size
            case tree.Deref(base) | tree.Member(base) | tree.Swizzle(base) | tree.Paren(base):
                return self._address(base)
            case tree.BuiltinCall(overload, arguments) if "offset" in overload.parameter_names:
                offset = arguments[overload.parameter_names.index("offset")]
                return self._of(arguments[-1]) + self._of(offset) * overload.gentype.size
        return 0

    def _address(self, base: tree.Expr) -> float:
        return self._of(base) if isinstance(base.type, Pointer) else self.of_access(base)

    def _note(self, node: tree.Node, function: tree.Function) -> None:
        match node:
            case tree.Declarator(symbol, value) if value:
                self._given[symbol].append(value)
            case tree.Assign(op, target, value, operation):
                if isinstance(name := without_parens(target), tree.Name):
                    result = tree.Binary(op, name, value, type=operation) if operation else value
                    self._given[name.symbol].append(result)
            case tree.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    self._given[parameter].append(argument)
            case tree.Return(value) if value:
                self._given[function].append(value)

    def _held(self, symbol: tree.Symbol) -> float:
        if symbol not in self._known:
            self._known[symbol] = 0  # a value that refers to itself adds nothing
            self._known[symbol] = max(map(self._of, self._given[symbol]), default=0)
        return self._known[symbol]

    def _of(self, expr: tree.Expr) -> float:
        match expr:
            case tree.Name(symbol) | tree.Call(symbol):
                return self._held(symbol)
            case tree.BuiltinCall(overload, [dimension]) if overload.name in _NEIGHBOURING:
                return fold(dimension) == 0
            case tree.BuiltinCall(overload, [left, right, *rest]) if overload.name.endswith("24"):
                return self._product(left, right) + sum(map(self._of, rest))
            case tree.AddressOf(place):
                return self.of_access(place)
            case tree.Cast(place) if isinstance(place.type, Array):
                return self.of_access(place)
            case tree.Index() | tree.Deref():
                return 0
            case tree.Binary("*", left, right):
                return self._product(left, right)
            case tree.Binary("<<", left, right):
                count, step = fold(right), self._of(left)
                return step and step * (2 ** (count % 64) if isinstance(count, int) else inf)
            case tree.Binary("/" | ">>"):
                return 0
            case tree.Binary(_, left, right) if isinstance(expr.type, Pointer):
                size = expr.type.target.size or 1
                return sum(
                    self._of(side) * (1 if isinstance(side.type, Pointer) else size)
                    for side in (left, right)
                )
        parts = (child for child in children(expr) if isinstance(child, tree.Expr))
        return max(map(self._of, parts), default=0)

    def _product(self, left: tree.Expr, right: tree.Expr) -> float:
        for varying, factor in ((left, right), (right, left)):
            if step := self._of(varying):
                value = fold(factor, through_variables=True)
                return step * (abs(value) or 1 if isinstance(value, int | float) else inf)
        return 0
