"""Leaves only the operators that C has: takes code, flat or not, and gives it ready to spell.

Set(v.xy, w)    ->    v.x = w.x; v.y = w.y;
n /= d          ->    n = n / d             so that a helper can keep it from trapping
"""

from __future__ import annotations

from typing import Any

from ...language import tree
from ...language.folding import fold
from ...language.types import Array
from ...language.walk import map_children
from ...lower.expressions import Update, has_operator, is_floating, lower_expressions
from . import nodes


def with_c_operators(body: tree.Block) -> tree.Block:
    lowered: tree.Block = lower_expressions(_as_expressions(body), _is_native)
    return lowered


def _as_expressions(node: Any) -> Any:
    match node := map_children(node, _as_expressions):
        case nodes.Set(target, value) if not isinstance(target.type, Array):
            store = tree.Assign("", target, value, type=target.type.unqualified())
            return tree.ExprStmt(store, span=node.span)
        case nodes.Do(call):
            return tree.ExprStmt(call, span=node.span)
    return node


def _is_native(node: Update) -> bool:
    match node:
        case tree.Assign("/" | "%", _, divisor) if not is_floating(divisor.type):
            return has_operator(node) and fold(divisor) not in (None, 0, -1)
    return has_operator(node)
