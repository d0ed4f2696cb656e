"""Hides the subscripts that may come down to a truth value: takes code, and gives the same code.

    table[x >= limit]    ->    table[cl_opaque_long(x >= limit)]

When gcc 12 vectorises such a load, it takes the comparison's mask of -1 for the index. Loops over
lanes take care of their own, in vectorize/memory.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...analysis.flow import ValueFlow
from ...analysis.variables import root_variable
from ...language import tree
from ...language.builtins import Operation
from ...language.folding import fold
from ...language.types import BOOL, LONG, Pointer, Vector, is_integer
from ...language.walk import children, map_children
from . import nodes
from .components import TESTS

_TRUTHS = (Operation.TEST, Operation.CLASSIFY, Operation.SELECT, Operation.STEP)


def with_opaque_subscripts(
    functions: Mapping[tree.Function, tree.Block], groups: list[tree.Function]
) -> Callable[[tree.Block], tree.Block]:
    """The rewrite for any of these bodies."""
    stand_ins = {function: replace(function, body=body) for function, body in functions.items()}
    flow, chosen = ValueFlow(groups, [*stand_ins.values(), *groups]), set[tree.Expr]()
    for body, *inside in flow.nodes.values():
        chosen.update(_chosen(body, branched=False))
        for node in inside:
            if isinstance(node, nodes.Set) and root_variable(node.target):
                flow.store(node.target, node.value)

    def through(expr: tree.Expr) -> list[Any]:
        if isinstance(expr, tree.Call):
            return [stand_ins[expr.function]]
        return [] if isinstance(expr, tree.Index | tree.Member | tree.Deref) else children(expr)

    may_be_truth = flow.search(lambda expr: expr in chosen or _is_test(expr), through)

    def hidden(index: tree.Expr) -> tree.Expr:
        if is_integer(index.type) and may_be_truth(index) and fold(index) is None:
            return nodes.helper("lanes.opaque", LONG, change(index), of=(LONG,))
        return change(index)  # type: ignore[no-any-return]

    def change(node: Any) -> Any:
        match node:
            case nodes.Count(simd=True):
                return node
            case tree.Index(base, index) if not isinstance(base.type, Vector):
                return replace(node, base=change(base), index=hidden(index))
            case tree.Binary(_, left, right) if isinstance(left.type, Pointer):
                return replace(node, left=change(left), right=hidden(right))
            case tree.Assign(op, target, value) if op and isinstance(target.type, Pointer):
                return replace(node, target=change(target), value=hidden(value))
        return map_children(node, change)

    return change


def _is_test(expr: tree.Expr) -> bool:
    match expr:
        case tree.Binary(op) if op in TESTS or op in ("&&", "||"):
            return True
        case tree.Unary("!") | tree.Conditional() | tree.StatementExpr():
            return not isinstance(expr.type, Pointer)
        case tree.BuiltinCall(overload) if overload.row.operation in _TRUTHS:
            return True
    return expr.type.unqualified() == BOOL


def _chosen(node: tree.Node, *, branched: bool) -> Iterator[tree.Expr]:
    """The constants and steps that a branch assigns, which a compiler may turn into a truth."""
    match node:
        case tree.Step() if branched:
            yield node
        case tree.Assign(value=value) | nodes.Set(value=value) | tree.Return(value) if branched:
            steps = isinstance(value, tree.Binary) and fold(value.right) is not None
            if value and (steps or fold(value) is not None):
                yield node if isinstance(node, tree.Assign) and node.op else value
        case tree.If() | tree.Switch() | tree.Conditional() | nodes.Branch():
            branched = True
        case tree.Loop() | nodes.Repeat() | nodes.Count():
            branched = False
    for child in children(node):
        yield from _chosen(child, branched=branched)
