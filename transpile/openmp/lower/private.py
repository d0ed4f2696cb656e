"""Takes flat code, and gives it with places in memory for the private variables that need one.

Where it can, an array is laid out across the work-items: element k of each lies beside element k of
the next, so that lanes with the same index make one load.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ...analysis.alignment import declared_alignment
from ...analysis.variables import addressed, root_variable
from ...language import tree
from ...language.types import INT, UCHAR, Array, Numeric, Pointer, Type, innermost, round_up
from ...language.walk import map_children, walk
from ...lower.rewrites import converted
from . import nodes, places
from .nodes import Body, Clear, binary, element, number, read
from .storage import Storage, is_large


def for_one(
    body: Body, memory: Collection[tree.Variable], storage: Storage
) -> tuple[Body, list[tree.Variable]]:
    """For one work-item at a time. Also returns the variables that stay on the stack."""
    used = [v for v in nodes.mentioned(*body) if v in memory]
    moved = {v: storage.single(v) for v in used if is_large(v)}
    return _placed(body, moved, {}), [v for v in used if v not in moved]


def for_lanes(
    body: Body, memory: Collection[tree.Variable], storage: Storage, lane: tree.Expr, width: int
) -> Body:
    across, whole, spread = _spreadable(body, memory), {}, {}
    for v in (v for v in nodes.mentioned(*body) if v in memory):
        if v in across:
            leaf = across[v]
            lanes = nodes.variable(v.name, Array(leaf, v.type.size // leaf.size * width))
            spread[v] = storage.single(lanes), number(width), lane
        else:
            slot = Array(UCHAR, round_up(v.type.size, declared_alignment(v)))
            slots = storage.single(
                nodes.variable(v.name, Array(slot, width), declared_alignment(v))
            )
            own = tree.Cast(
                nodes.address(element(slots, lane)), implicit=False, type=Pointer(v.type)
            )
            whole[v] = tree.Deref(own, type=v.type)
    return _placed(body, whole, spread)


def for_group(
    body: Body,
    memory: Collection[tree.Variable],
    storage: Storage,
    index: tree.Expr,
    count: tree.Expr,
) -> Body:
    """For variables that live across barriers."""
    across, whole, spread = _spreadable(body, memory), dict[tree.Variable, tree.Expr](), {}
    for v in (v for v in nodes.mentioned(*body) if v in memory):
        if v in across and not is_large(v):
            leaf = across[v].qualified(space=v.type.space)
            spread[v] = read(storage.column(v.name, leaf, v.type.size // leaf.size)), count, index
        else:
            whole |= storage.frames([v], index)
    return _placed(body, whole, spread)


def _spreadable(body: Body, memory: Collection[tree.Variable]) -> dict[tree.Variable, Type]:
    """The arrays and vectors that are only ever used one scalar at a time, and that scalar."""
    found: dict[tree.Variable | None, Type] = {}
    for v in memory:
        if isinstance(leaf := innermost(v.type), Numeric) and not v.type.volatile:
            found[v] = leaf.element
    for node in (node for statement in body for node in walk(statement)):
        found.pop(addressed(node), None)
        fills = isinstance(node, nodes.Set) or (isinstance(node, Clear) and node.needed)
        if isinstance(node, nodes.Set | Clear) and fills and places.is_aggregate(node.target.type):
            found.pop(root_variable(node.target), None)
        if isinstance(node, nodes.Set) and places.is_aggregate(node.value.type):
            found.pop(root_variable(node.value), None)
    return {v: leaf for v, leaf in found.items() if v}


def _placed(
    body: Body,
    whole: Mapping[tree.Variable, tree.Expr],
    spread: Mapping[tree.Variable, tuple[tree.Expr, tree.Expr, tree.Expr]],
) -> Body:
    """`spread` has the array, the distance between elements, and the work-item's own position."""

    def change(node: Any) -> Any:
        if isinstance(node, Clear) and not node.needed:
            return Clear(number(0), needed=False)
        root = root_variable(node) if isinstance(node, tree.Expr) else None
        if isinstance(node, tree.Expr) and root and root in spread:
            array, distance, own = spread[root]
            address, size = places.address_of(node), node.type.size
            position = number(address.offset // size)
            for index, scale in address.terms:
                term = converted(change(index), INT)
                position = binary(position, "+", binary(term, "*", scale // size))
            return element(array, binary(binary(position, "*", distance), "+", own))
        if isinstance(node, tree.Name) and root and root in whole:
            return whole[root]
        return map_children(node, change)

    return list(map(change, body)) if whole or spread else body
