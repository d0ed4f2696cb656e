"""A work-item's place in its group, as variables, and the loops that run a group's work-items."""

from __future__ import annotations

from ...language import tree
from ...language.constants import SUB_GROUP_SIZE
from ...language.folding import fold
from ...language.types import INT, SIZE_T
from ...launch.schedule import Specialization
from ...lower.rewrites import converted
from . import nodes
from .nodes import binary, number, read


class Geometry:
    def __init__(
        self,
        local_size: tuple[int | None, ...],
        variant: Specialization,
        *,
        regrouped: bool = False,
    ) -> None:
        """`local_size` has None for each side that only the launch knows."""
        self.local_size, self.variant, self.regrouped = local_size, variant, regrouped
        self.ids = [nodes.variable(name, INT) for name in "xyz"]
        self.facts: dict[tree.Variable, tree.Expr] = {}  # the same in a whole group; never assigned
        self._asked: dict[tuple[str, int], tree.Variable] = {}

    @property
    def positions(self) -> set[tree.Variable]:
        """The facts that say where along a row the group is."""
        return {
            fact for key, fact in self._asked.items() if key in (("first_id", 0), ("group_id", 0))
        }

    def size(self, dimension: int) -> tree.Expr:
        if known := self.local_size[dimension]:
            return number(known)
        side = nodes.Helper("work_item.side", (), [number(dimension)], takes_item=True, type=INT)
        return self.fact(("width", "height", "depth")[dimension], 0, side)

    def id(self, dimension: int) -> tree.Expr:
        return number(0) if self.local_size[dimension] == 1 else read(self.ids[dimension])

    def index(self) -> tree.Expr:
        """The local linear id."""
        if self.local_size[1:] == (1, 1):
            return self.id(0)
        row = binary(binary(self.id(2), "*", self.size(1)), "+", self.id(1))
        return binary(binary(row, "*", self.size(0)), "+", self.id(0))

    def count(self) -> tree.Expr:
        return binary(binary(self.size(0), "*", self.size(1)), "*", self.size(2))

    def located(self, call: tree.Expr) -> tree.Expr:
        return nodes.Located(call, [self.id(d) for d in range(3)], type=call.type, span=call.span)

    def answer(self, call: tree.BuiltinCall) -> tree.Expr:
        """What stands for a call of a work-item function."""
        name = call.overload.name
        dimension = fold(call.arguments[0]) if call.arguments else 0
        if not isinstance(dimension, int) or dimension > 2:
            return self.located(call)
        if name == "get_local_linear_id":
            return converted(self.index(), call.type)
        if name in ("get_sub_group_id", "get_sub_group_local_id"):
            op = "/" if name == "get_sub_group_id" else "%"
            return binary(converted(self.index(), call.type), op, SUB_GROUP_SIZE)
        if name == "get_local_id":
            return converted(self.id(dimension), call.type)
        if name == "get_global_id":
            first = nodes.Helper(
                "work_item.first_id", (), [number(dimension)], takes_item=True, type=SIZE_T
            )
            return binary(self.fact("first_id", dimension, first), "+", self.id(dimension))
        if name in ("get_global_linear_id", "get_sub_group_size"):
            return self.located(call)
        if name == "get_local_size":
            return converted(self.size(dimension), call.type)
        if name == "get_global_offset" and not self.variant.facts.ranged:
            return number(0, call.type)
        return self.fact(name.removeprefix("get_"), dimension, call)

    def rows(self, body: nodes.Body) -> nodes.Body:
        """Runs statements for each row of the group."""
        for dimension in (1, 2):
            if self.local_size[dimension] != 1:
                body = [nodes.Count(self.ids[dimension], number(0), self.size(dimension), body)]
        return body

    def items(self, body: nodes.Body, variables: tuple[tree.Variable, ...] = ()) -> nodes.Body:
        """Runs statements for one work-item after another."""
        return self.rows([nodes.Count(self.ids[0], number(0), self.size(0), body, variables)])

    def fact(self, name: str, dimension: int, value: tree.Expr) -> tree.Expr:
        """A variable that gets this value once for each group."""
        if (name, dimension) not in self._asked:
            fact = self._asked[name, dimension] = nodes.variable(name, value.type)
            self.facts[fact] = value
        return read(self._asked[name, dimension])
