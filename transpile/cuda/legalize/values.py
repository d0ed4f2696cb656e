"""Takes an integer expression, and gives the values that it can have once nvcc has inlined every
call and unrolled every counted loop.

    uint field(uint x, uint k) { return x >> 8 * k; }
    ... field(x, 3); for (int i = 0; i < 2; i++) field(x, i);        `8 * k` is 0, 8 or 24
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any

from ...analysis.flow import ValueFlow
from ...analysis.variables import addressed, is_private, root_variable
from ...language import tree
from ...language.folding import fold
from ...language.types import Scalar
from ...language.walk import walk, without_parens
from ...lower import rewrites
from ..nodes import substituted

MOST_VALUES = 256  # a byte's, such as the table of a `lop3`

_Numbers = list[int | float]
_UNKNOWN = (None,)


class PossibleValues:
    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        nodes = [node for nodes in flow.nodes.values() for node in nodes]
        self._unknown = {
            *(parameter for f in flow.nodes if f.kernel for parameter in f.parameters),
            *map(addressed, nodes),
            *(root_variable(o.value) for n in nodes if isinstance(n, tree.Asm) for o in n.outputs),
        }
        self._known: dict[tree.Variable, _Numbers | None] = {}
        self._loops = {
            without_parens(n.step): n for n in nodes if isinstance(n, tree.For) and n.step
        }

    def of(self, expr: tree.Expr) -> _Numbers | None:
        """Of all its lanes. None if it depends on the launch, or has too many."""
        if (value := fold(expr, through_variables=True)) is not None:
            return _distinct([value])
        variables = {n.symbol: None for n in walk(expr) if isinstance(n, tree.Name)}
        choices = {v: self._held(v) or [] for v in variables if isinstance(v, tree.Variable)}
        if not 0 < prod(map(len, choices.values())) <= MOST_VALUES:
            return None
        cases = (dict(zip(choices, case, strict=True)) for case in product(*choices.values()))
        return _distinct([_evaluate(expr, case) for case in cases])

    def _held(self, variable: tree.Variable) -> _Numbers | None:
        if variable in self._known:
            return self._known[variable]
        self._known[variable] = None  # while it is being worked out, and so if it feeds itself
        given, type_ = self._flow.given(variable), variable.type
        if variable in self._unknown or not isinstance(type_, Scalar) or not is_private(variable):
            return None
        loops = [self._loops[value] for value in given if value in self._loops]
        values: list[Any] = []
        for value in given:
            values += [] if value in self._loops else self.of(value) or _UNKNOWN
        if len(loops) == 1 and len(values) == 1:
            values = self._counted(variable, values[0], loops[0])
        elif loops:
            return None
        self._known[variable] = _distinct(values)
        return self._known[variable]

    def _counted(self, counter: tree.Variable, value: Any, loop: tree.For) -> list[Any]:
        """The values of a variable that only a loop's step changes, the one that ends it too."""
        step = without_parens(loop.step) if loop.step else None
        if isinstance(step, tree.Step):
            step = rewrites.as_compound_assignment(step, used=False)
        if isinstance(step, tree.Assign) and step.op:
            step = rewrites.as_plain_assignment(step)
        values = [value]
        while isinstance(step, tree.Assign) and loop.condition and len(values) <= MOST_VALUES:
            goes_on = None if value is None else _evaluate(loop.condition, {counter: value})
            if not goes_on:
                return values if goes_on == 0 else []
            values.append(value := _evaluate(step.value, {counter: value}))
        return []


def _evaluate(expr: tree.Expr, values: Mapping[tree.Variable, int | float]) -> Any:
    numbers = {v: tree.Literal(value, type=v.type) for v, value in values.items()}
    return fold(substituted(expr, numbers), through_variables=True)


def _distinct(values: list[Any]) -> _Numbers | None:
    lanes = {x for value in values for x in (value if isinstance(value, tuple) else [value])}
    return sorted(lanes) if lanes and None not in lanes else None
