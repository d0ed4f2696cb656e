"""Strides that values probably have: `clamp(x + k, 0, n)` steps by one nearly everywhere.

They are never relied on. Code that uses one first checks that the lanes at hand do have it.
"""

from __future__ import annotations

from collections.abc import Mapping

from ...language import tree
from ...language.folding import fold
from ...language.types import Type
from ..lower.nodes import Body, Branch, named
from .liveness import Liveness
from .strides import Shapes, Stride, is_word

_LIMITING = frozenset({"min", "max", "clamp", "abs"})


class Likely(Shapes):
    def __init__(
        self,
        body: Body,
        live: Liveness,
        given: Mapping[tree.Variable, Stride],
        columns: Mapping[tree.Variable, Stride],
    ) -> None:
        """`columns` has the likely stride of what is kept across barriers, by its pointer."""
        self._columns = columns
        super().__init__(body, live, given)

    def is_short(self, type_: Type) -> bool:
        return True

    def loaded(self, place: tree.Expr) -> Stride:
        column = named(place.base) if isinstance(place, tree.Index) else None
        if column and column in self._columns:
            return self._columns[column]
        return super().loaded(place)

    def combined(self, expr: tree.Expr, strides: list[int]) -> Stride:
        match expr:
            case tree.Binary("<" | "<=" | ">" | ">=" | "==" | "!=") | tree.Unary("!"):
                return 0
            case _ if not is_word(expr.type):
                pass
            case tree.Conditional():
                return self.joined(strides[1], strides[2])
            case tree.BuiltinCall(overload) if overload.name in _LIMITING:
                return next(filter(None, strides))
            case tree.Binary("%" | "&") if not strides[1]:
                return strides[0] if _is_wide(expr.right) else None
            case tree.Binary("/" | ">>") if not strides[1]:
                return 0 if _is_wide(expr.right, shift=expr.op == ">>") else None
        return super().combined(expr, strides)

    def joined(self, old: Stride, new: Stride) -> Stride:
        if old is None or new is None or (old and new and old != new):
            return None
        return old or new

    def counts(self, branch: Branch, arm: Body) -> bool:
        return not (branch.rare and arm is branch.otherwise)

    def blended(self, stride: Stride) -> Stride:
        return stride


def _is_wide(divisor: tree.Expr, *, shift: bool = False) -> bool:
    """Whether many work-items in a row may get the same quotient."""
    value = fold(divisor)
    return not isinstance(value, int) or value >= (5 if shift else 31)
