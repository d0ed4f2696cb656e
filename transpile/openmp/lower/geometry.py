"""Takes a call of a work-item function, and gives its value from the counters of the group's loops.

get_global_id(0)    ->    first_id + x
"""

from __future__ import annotations

from ...language import tree
from ...language.builtins import Query
from ...language.folding import fold
from ...language.types import INT, SIZE_T
from ...launch.facts import Facts
from ...lower.rewrites import converted
from . import nodes
from .nodes import binary, number, read


class Geometry:
    def __init__(
        self,
        local_size: tuple[int | None, ...],
        launch: Facts,
        sub_group_size: int,
        *,
        regrouped: bool = False,
    ) -> None:
        """`local_size` has None for each side that only the launch knows."""
        self.local_size, self.launch, self.regrouped = local_size, launch, regrouped
        self.sub_group_size = sub_group_size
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
        side = nodes.helper("work_item.side", INT, number(dimension), item=True)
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

    def moving_to(self, index: tree.Expr) -> nodes.Body:
        """Sets the ids to those of the work-item with a local linear id."""
        if self.local_size[1:] == (1, 1):
            return [nodes.assign(self.ids[0], index)]
        row = binary(index, "/", self.size(0))
        values = (
            binary(index, "%", self.size(0)),
            binary(row, "%", self.size(1)),
            binary(row, "/", self.size(1)),
        )
        return list(map(nodes.assign, self.ids, values))

    def located(self, call: tree.Expr) -> tree.Expr:
        return nodes.Located(call, [self.id(d) for d in range(3)], type=call.type, span=call.span)

    def answer(self, call: tree.BuiltinCall, query: Query) -> tree.Expr:
        """What stands for a call of a work-item function."""
        dimension = fold(call.arguments[0]) if call.arguments else 0
        if not isinstance(dimension, int) or dimension > 2:
            return self.located(call)
        match query:
            case Query.LOCAL_LINEAR_ID:
                return converted(self.index(), call.type)
            case Query.SUB_GROUP_ID | Query.SUB_GROUP_LOCAL_ID:
                op = "/" if query == Query.SUB_GROUP_ID else "%"
                return binary(converted(self.index(), call.type), op, self.sub_group_size)
            case Query.MAX_SUB_GROUP_SIZE:
                return number(self.sub_group_size, call.type)
            case Query.LOCAL_ID:
                return converted(self.id(dimension), call.type)
            case Query.GLOBAL_ID:
                first = nodes.helper("work_item.first_id", SIZE_T, number(dimension), item=True)
                return binary(self.fact("first_id", dimension, first), "+", self.id(dimension))
            case Query.LOCAL_SIZE:
                return converted(self.size(dimension), call.type)
            case Query.GLOBAL_OFFSET if not self.launch.ranged:
                return number(0, call.type)
        return self.fact(query.value, dimension, call) if query.uniform else self.located(call)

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
