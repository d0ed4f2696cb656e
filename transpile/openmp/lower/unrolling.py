"""Takes a `for` loop, and gives the values of its counter if it is better written out.

    for (int k = 0; k < 4; k++) sums[k] += x;    ->    k is 0, 1, 2, 3

That pays where the counter indexes a small private array, whose elements then become registers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

from ...analysis.variables import address_of, is_private, root_variable
from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Pointer, Scalar, is_integer
from ...language.walk import walk, without_casts, without_parens
from . import nodes, places

Resolve = Callable[[tree.Expr], tree.Expr]  # puts in the names whose values are known

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def turns(
    loop: tree.For, resolve: Resolve, most: int
) -> tuple[tree.Variable, list[tree.Expr]] | None:
    """The counter and its values, with the one that ends the loop last. The body leaves it alone,
    but the caller must see that no pointer to it exists."""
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
    while _TESTS[test.op](values[-1], bound) and len(values) <= most:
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
