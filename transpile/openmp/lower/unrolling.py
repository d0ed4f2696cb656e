"""Takes a `for` loop, and gives the values of its counter if it is better written out.

    for (int k = 0; k < 4; k++) sums[k] += x;    ->    k is 0, 1, 2, 3

That pays where the counter indexes a small private array, whose elements then become registers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from ...analysis.calls import Calls
from ...analysis.variables import address_of, addressed, is_private, root_variable
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import fold
from ...language.types import Array, Pointer, Scalar, is_integer
from ...language.walk import walk, without_casts, without_parens
from . import nodes, places

Resolve = Callable[[tree.Expr], tree.Expr]  # puts in the names whose values are known
Turns = tuple[tree.Variable, list[tree.Expr]]  # the counter; its values, and the one at the end

_MOST_IN_NEST, _MOST_IN_KERNEL = 4000, 6000  # nodes; more costs compile time, and then the lanes
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Unroller:
    """Keeps the growth of one kernel within bounds."""

    def __init__(self, calls: Calls, inlined: Collection[tree.Function]) -> None:
        self._calls, self._inlined = calls, inlined
        self._room = _MOST_IN_NEST  # nodes that the loop at hand may grow to
        self._spare = _MOST_IN_KERNEL
        self._depth = 0

    def turns(
        self,
        loop: tree.For,
        function: tree.Function | None,
        names: Mapping[tree.Variable, tree.Expr],
    ) -> Turns | None:
        """`names` has what stands for the function's variables."""
        if not (function and (self._spare > 0 or self._depth)):
            return None
        found = _turns(loop, lambda expr: nodes.substituted(expr, names))
        if not found or self._calls.within(loop).traits & (Trait.BARRIER | Trait.SUB_GROUP):
            return None
        counter, values = found
        fits = nodes.inlined_size(loop.body, self._inlined) * (len(values) - 1) <= self._room
        return (
            found if fits and counter not in map(addressed, self._calls.nodes(function)) else None
        )

    @contextmanager
    def copying(self, loop: tree.For, count: int) -> Iterator[None]:
        room = self._room
        self._spare -= nodes.inlined_size(loop.body, self._inlined) * (count - 1)
        self._room, self._depth = room // max(1, count), self._depth + 1
        yield
        self._room, self._depth = room, self._depth - 1


def _turns(loop: tree.For, resolve: Resolve) -> Turns | None:
    start, test = _start(loop.start), loop.condition and without_parens(loop.condition)
    if not (start and isinstance(test, tree.Binary) and test.op in _TESTS and loop.step):
        return None
    counter, type_ = start[0], start[0].type.unqualified()
    if not (isinstance(type_, Scalar) and is_integer(type_)) or counter.type.volatile:
        return None
    if _named(test.left) is not counter or not _indexes_array(loop.body, counter, resolve):
        return None
    value, bound = fold(resolve(start[1])), fold(resolve(test.right))
    step = _step(without_parens(loop.step), counter, resolve)
    if not (isinstance(value, int) and isinstance(bound, int) and step):
        return None
    if counter in nodes.written(loop.body) or any(
        isinstance(node, tree.Labelled | tree.Case) for node in walk(loop.body)
    ):
        return None
    values = [value]
    while _TESTS[test.op](values[-1], bound) and len(values) <= places.MOST_LEAVES:
        values.append(values[-1] + step)
    exact = all(_holds(test.left, n) for n in (values[0], values[-1]))
    if _TESTS[test.op](values[-1], bound) or not exact:
        return None
    return counter, [nodes.number(n, type_) for n in values]


def _holds(expr: tree.Expr, value: int) -> bool:
    """Whether a counter, and each conversion of it, can have this value."""
    types = [node.type for node in walk(expr) if isinstance(node, tree.Expr)]
    return all(
        isinstance(t, Scalar) and is_integer(t) and t.least <= value <= t.greatest for t in types
    )


def _named(expr: tree.Expr) -> tree.Variable | None:
    return nodes.named(without_casts(expr))


def _start(start: tree.Stmt) -> tuple[tree.Variable, tree.Expr] | None:
    match start:
        case tree.Declaration(
            _, [tree.Declarator(symbol=tree.Variable() as own, initializer=first)]
        ):
            return (own, first) if first else None
        case tree.ExprStmt(tree.Assign("", target, value)) if counter := nodes.named(target):
            return counter, value
    return None


def _step(step: tree.Expr, counter: tree.Variable, resolve: Resolve) -> int:
    """0 if it is not constant."""
    match step:
        case tree.Step(op, operand) if nodes.named(operand) is counter:
            return 1 if op == "++" else -1
        case tree.Assign("+" | "-" as op, target, value) if nodes.named(target) is counter:
            if isinstance(amount := fold(resolve(value)), int):
                return amount if op == "+" else -amount
    return 0


def _indexes_array(body: tree.Stmt, counter: tree.Variable, resolve: Resolve) -> bool:
    following = {counter}  # the variables whose values follow from it
    for node in walk(body):
        match node:
            case tree.Declarator(symbol=tree.Variable() as own, initializer=value) if value:
                if not following.isdisjoint(nodes.mentioned(value)):
                    following.add(own)
            case tree.Index(base, index) if not following.isdisjoint(nodes.mentioned(index)):
                if _is_small_array(resolve(base)):
                    return True
    return False


def _is_small_array(base: tree.Expr) -> bool:
    while isinstance(base.type, Pointer) and isinstance(base, tree.Cast | tree.Paren):
        base = address_of(base) or (base.inner if isinstance(base, tree.Paren) else base.operand)
    root = root_variable(base) if isinstance(base.type, Array) else None
    return bool(root and is_private(root) and places.is_splittable(root.type))
