"""Takes a region, and gives the tests of the id, such as `i < n`, that can bound its loop.

A row of work-items is cut into runs in which no such test changes its outcome. Within a run the
test is one flag for all lanes, and needs no mask.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from operator import eq, ge, gt, le, lt, ne

from ...language import tree
from ...language.classes import frozen
from ...language.folding import fold
from ...language.types import INT, Scalar
from ...language.walk import children, map_children, walk, without_casts
from ...lower.rewrites import converted
from ..lower import nodes, places
from ..lower.components import TESTS
from ..lower.nodes import Body, Branch, Jump, Scope, Set, number, read
from . import liveness
from .strides import Strides, is_word

_MOST_GUARDS = 12  # each is worked out again for every run
_LARGEST = 80  # nodes in a test, with its variables spelt out
_DEEPEST = 8  # halved at each branch that `busy` follows, since both arms are
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_TESTS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
_EDGES = {"<": "below", ">=": "below", "<=": "up_to", ">": "up_to", "==": "at", "!=": "at"}


@frozen
class Guard:
    flag: tree.Variable
    test: tree.Binary  # its left side steps with the id; it names no register
    stride: int


class Guards:
    def __init__(self, body: Body, strides: Strides) -> None:
        self._body, self._strides = body, strides
        self._definitions = liveness.definitions(body, strides.live.registers)
        self._spelt: dict[tree.Variable, tree.Expr | None] = {}
        self._by_node: dict[tree.Node, Guard] = {}
        self._found: dict[Hashable, Guard] = {}
        for node in (node for statement in body for node in walk(statement)):
            if isinstance(node, tree.Binary) and node.op in TESTS and is_word(node.left.type):
                self._consider(node)
        self.all = list(self._found.values())

    def applied(self, chosen: Collection[Guard]) -> Body:
        """The body with flags in place of these guards' tests."""
        if not chosen:
            return self._body

        def change(node: tree.Node) -> tree.Node:
            guard = self._by_node.get(node)
            return read(guard.flag) if guard and guard in chosen else map_children(node, change)

        return [map_children(statement, change) for statement in self._body]

    def limits(self, guard: Guard, count: tree.Expr) -> list[tree.Expr]:
        """Each gives how many of the next `count` work-items are sure to agree with the first."""
        test = guard.test
        found = [_run(_EDGES[test.op], test.left, guard.stride, test.right, count)]
        for node in walk(test.left):  # a narrower value must not wrap either
            if isinstance(node, tree.Cast) and node.operand.type.size < node.type.size:
                inner, stride = node.operand, self._strides.of(node.operand)
                if stride and not isinstance(inner, tree.Name):
                    assert isinstance(inner.type, Scalar)
                    found.append(_run("", inner, stride, number(0, inner.type), count))
        return found

    def _consider(self, node: tree.Binary) -> None:
        strides = self._strides.of(node.left), self._strides.of(node.right)
        if None in strides or strides.count(0) != 1:
            return
        test = _spelt_out(node, self._definitions, self._strides.live.registers, self._spelt)
        if not isinstance(test, tree.Binary):
            return
        if strides[1]:
            test = replace(test, op=_MIRRORED[test.op], left=test.right, right=test.left)
        key = places.key(test)
        if key not in self._found and len(self._found) < _MOST_GUARDS and self._is_plain(test.left):
            flag = nodes.variable("guard", INT)
            self._found[key] = Guard(flag, test, strides[0] or strides[1] or 0)
        if key in self._found:
            self._by_node[node] = self._found[key]

    def _is_plain(self, expr: tree.Node) -> bool:
        """Whether the value itself steps evenly, if nothing narrower wraps."""
        assert isinstance(expr, tree.Expr)
        if self._strides.of(expr) == 0 or isinstance(expr, tree.Name):
            return True
        return not isinstance(expr, tree.Conditional) and all(map(self._is_plain, children(expr)))


def _run(edge: str, value: tree.Expr, stride: int, bound: tree.Expr, count: tree.Expr) -> tree.Expr:
    type_ = value.type.unqualified()
    assert isinstance(type_, Scalar)
    arguments = [value, converted(bound, type_), number(abs(stride)), count]
    parameters = (edge or "wraps", "rising" if stride > 0 else "falling", type_.element)
    return nodes.Helper("lanes.run", parameters, arguments, type=INT)


def _spelt_out(
    expr: tree.Expr,
    definitions: dict[tree.Variable, tree.Expr],
    registers: Collection[tree.Variable],
    known: dict[tree.Variable, tree.Expr | None],
) -> tree.Expr | None:
    """The expression in terms of what is known before the body runs, if it can be."""
    values = {}
    for variable in nodes.mentioned(expr):
        if variable in registers:
            if variable not in known:
                known[variable] = None
                if variable in definitions:
                    known[variable] = _spelt_out(
                        definitions[variable], definitions, registers, known
                    )
            if (value := known[variable]) is None:
                return None
            values[variable] = value
    whole = nodes.substituted(expr, values)
    return whole if nodes.size(whole) <= _LARGEST else None


def busy(
    body: Body, registers: Collection[tree.Variable], varying: Collection[tree.Variable]
) -> tree.Expr:
    """A condition, known before the body runs, without which it does nothing.

    Of the variables that are no registers, only those in `varying` differ along a row.
    """
    definitions = liveness.definitions(body, registers)
    known: dict[tree.Variable, tree.Expr | None] = {}
    yes, no = number(1), number(0)

    def follow(rest: Body, ends: dict[tree.Label, Body], depth: int) -> tree.Expr:
        for k, statement in enumerate(rest):
            match statement:
                case Set(target) if nodes.named(target) in registers and not liveness.acts(
                    statement
                ):
                    continue
                case Jump(label):
                    return follow(ends[label], ends, depth)
                case Scope(label, inner):
                    return follow([*inner, *rest[k + 1 :]], {**ends, label: rest[k + 1 :]}, depth)
                case Branch(condition, then, otherwise) if depth:
                    test = _spelt_out(condition, definitions, registers, known)
                    if test and not any(v in varying for v in nodes.mentioned(test)):
                        arms = [
                            follow([*arm, *rest[k + 1 :]], ends, depth // 2)
                            for arm in (then, otherwise)
                        ]
                        return arms[0] if arms[0] is arms[1] else nodes.choice(test, *arms)
            return yes
        return no

    return follow(body, {}, _DEEPEST)


def _outcomes(needed: tree.Expr, guard: Guard) -> list[bool]:
    """Those of a guard's test under which a condition from `busy` may hold."""
    if not (isinstance(needed, tree.Conditional) and nodes.named(needed.condition) is guard.flag):
        return [False, True]
    arms = {False: needed.otherwise, True: needed.then}
    return [holds for holds, arm in arms.items() if not isinstance(arm, tree.Literal) or arm.value]


def is_only_for_one(needed: tree.Expr, guard: Guard) -> bool:
    """Whether a condition from `busy` holds for at most one work-item of a row."""
    return guard.test.op in ("==", "!=") and _outcomes(needed, guard) == [guard.test.op == "=="]


def known_run(
    needed: tree.Expr, guard: Guard, x: tree.Variable, side: int
) -> tuple[range, bool] | None:
    """The only work-items of a row that have work, and the outcome of the test for them, where the
    guard compares the local id itself with a constant."""
    test, outcomes = guard.test, _outcomes(needed, guard)
    bound, wide = (
        fold(test.right),
        all(is_word(n.type) for n in walk(test.left) if isinstance(n, tree.Expr)),
    )
    if not (nodes.named(without_casts(test.left)) is x and wide and isinstance(bound, int)):
        return None
    busy_ids = [k for k in range(side) if [_TESTS[test.op](k, bound)] == outcomes]
    run = range(busy_ids[0], busy_ids[-1] + 1) if busy_ids else range(0)
    return (run, outcomes[0]) if len(outcomes) == 1 and len(run) == len(busy_ids) else None
