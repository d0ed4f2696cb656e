"""Takes a value-flow graph, and forecasts how far apart neighbouring work-items access memory.

With `float *p` and `i = get_global_id(0)`, the stride of `p[i]` is 4 bytes, of `p[3 * i + n]` 12,
of `p[n]` 0, and of `p[i * n]` infinite. Only choices of speed may rest on it.
"""

from __future__ import annotations

from math import inf

from ..language import tree
from ..language.builtins import Operation
from ..language.folding import peek
from ..language.types import Array, Pointer
from ..language.walk import children
from .flow import ValueFlow


class Strides:
    """Neighbours differ by one in dimension 0. A value that is loaded counts as no step."""

    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        self._known: dict[tree.Variable | tree.Function, float] = {}

    def of_access(self, node: tree.Node) -> float:
        """In bytes, for an lvalue or for a built-in such as `vload4`."""
        match node:
            case tree.Index(base, index):
                return self._address(base) + self._of(index) * node.type.size
            case tree.Deref(base) | tree.Member(base) | tree.Swizzle(base) | tree.Paren(base):
                return self._address(base)
            case tree.BuiltinCall(overload, arguments) if "offset" in overload.parameter_names:
                named = overload.named(arguments)
                return self._of(named["p"]) + self._of(named["offset"]) * overload.gentype.size
        return 0

    def _address(self, base: tree.Expr) -> float:
        return self._of(base) if isinstance(base.type, Pointer) else self.of_access(base)

    def _held(self, holder: tree.Variable | tree.Function) -> float:
        if holder not in self._known:
            self._known[holder] = 0  # a value that refers to itself adds nothing
            self._known[holder] = max(map(self._of, self._flow.given(holder)), default=0)
        return self._known[holder]

    def _of(self, expr: tree.Expr) -> float:
        match expr:
            case tree.Name(tree.Variable() as holder) | tree.Call(holder):
                return self._held(holder)
            case tree.Assign(op, target, value, operation) if operation:
                return self._of(tree.Binary(op, target, value, type=operation))
            case tree.BuiltinCall(overload, arguments) if query := overload.row.query:
                return query.numbers_items and all(peek(a) == 0 for a in arguments)
            case tree.BuiltinCall(overload, [left, right, *rest]) if (
                overload.row.operation == Operation.MULTIPLY_24
            ):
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
                count, step = peek(right), self._of(left)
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
                value = peek(factor, through_variables=True)
                return step * (abs(value) or 1 if isinstance(value, int | float) else inf)
        return 0
