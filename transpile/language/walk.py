"""Generic traversal and rewriting of the tree, for any dataclass that derives from `Node`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from operator import is_not
from typing import Any, TypeVar

from .tree import Cast, Expr, Node, Paren

N = TypeVar("N", bound=Node)

_NEVER_CHILDREN = frozenset({"written"})  # the operand of `sizeof`, which is not evaluated
_NO_NODES = re.compile(
    r"(\W|list|tuple|None|bool|bytes|float|int|str|Span|Type|FloatMode|Overload"
    r"|Variable|Enumerator|Enumeration|Function|Typedef|Field|Record|Label)+"
)


class _Slots(dict[type, tuple[str, ...]]):
    """For each class of node, the fields that may hold nodes, by their annotations."""

    def __missing__(self, class_: type) -> tuple[str, ...]:
        may_hold = [f.name for f in fields(class_) if not _NO_NODES.fullmatch(str(f.type))]
        found = self[class_] = tuple(name for name in may_hold if name not in _NEVER_CHILDREN)
        return found


_SLOTS = _Slots()


def children(node: Node) -> list[Node]:
    """The nodes directly below, in the order of their fields."""
    found: list[Node] = []
    for slot in _SLOTS[type(node)]:
        value = getattr(node, slot)
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is list:
            found += [item for item in value if isinstance(item, Node)]
    return found


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, each parent before its children."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        for slot in _SLOTS[type(node)][::-1]:  # `children`, without a call and a list for each node
            value = getattr(node, slot)
            if isinstance(value, Node):
                pending.append(value)
            elif type(value) is list:
                pending += [item for item in value[::-1] if isinstance(item, Node)]


def map_children(node: N, change: Callable[[Any], Node]) -> N:
    """The node with `change` applied to each child; the very same node if none changed."""
    changed: dict[str, Any] = {}
    for slot in _SLOTS[type(node)]:
        value = getattr(node, slot)
        if isinstance(value, Node):
            if (new := change(value)) is not value:
                changed[slot] = new
        elif type(value) is list:
            items = [change(item) if isinstance(item, Node) else item for item in value]
            if any(map(is_not, items, value)):
                changed[slot] = items
    return replace(node, **changed) if changed else node


def without_parens(expr: Expr) -> Expr:
    while isinstance(expr, Paren):
        expr = expr.inner
    return expr


def without_casts(expr: Expr) -> Expr:
    """What is left under any parentheses and conversions, written or implied."""
    while isinstance(expr, Paren | Cast):
        expr = expr.inner if isinstance(expr, Paren) else expr.operand
    return expr


def unconverted(expr: Expr) -> Expr:
    """Without the conversion that its context implies, if there is one."""
    return expr.operand if isinstance(expr, Cast) and expr.implicit else expr


def without_spans(node: N) -> N:
    """A copy that belongs to no place in the source, for printing somewhere else."""
    copy: N = map_children(node, without_spans)
    return replace(copy, span=None)
