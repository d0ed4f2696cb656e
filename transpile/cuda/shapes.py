"""Chooses how a variant's work-items are laid over threads and blocks."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from ..analysis.access import Accesses
from ..analysis.calls import Calls
from ..analysis.uniformity import is_private
from ..language import tree
from ..language.builtins import Trait
from ..language.signature import Signature
from ..language.types import Array
from ..language.variant import Load, Variant
from ..language.walk import walk
from . import bundles, geometry

_WARP = 32
_MOST_NODES = 1500  # of a kernel and its functions; a larger one has work enough for a thread
_MOST_BYTES = 1024  # of the variables of a bundle, which must fit in registers


@dataclass(frozen=True, slots=True)
class Shape:
    """Each thread runs `count` work-items, which lie `stride` apart along `axis`."""

    body: tree.Block
    count: int
    axis: int
    stride: int
    threads: tuple[int, int, int]
    groups: tuple[int, int, int]  # that one block runs
    merged: bool  # the bundles span those groups; otherwise the block runs one after another


def is_independent(accesses: Accesses) -> bool:
    """Whether nothing but a barrier makes one work-item wait for another."""
    reach = accesses.reach
    return not (reach.traits & Trait.SUB_GROUP or reach.assembly or accesses.waits)


def choose(accesses: Accesses, kernel: Signature, variant: Variant, calls: Calls) -> Shape | None:
    if not (variant.local_size and variant.load and _may_bundle(accesses, kernel)):
        return None
    nodes = [node for f in accesses.reach.functions if f.body for node in walk(f.body)]
    private = [
        node.symbol.type
        for node in nodes
        if isinstance(node, tree.Declarator)
        and isinstance(node.symbol, tree.Variable)
        and is_private(node.symbol)
    ]
    if len(nodes) > _MOST_NODES or any(isinstance(type_, Array) for type_ in private):
        return None
    looping = any(map(bundles.is_real_loop, nodes))
    count, in_turn, merged, adjacent = policy(kernel, variant, looping)
    size = variant.local_size
    axis = int(size[1] > 1)
    while count > 1 and count * sum(type_.size for type_ in private) > _MOST_BYTES:
        count //= 2
    while count > 1 and not merged and (size[axis] % count or prod(size) % (count * _WARP)):
        count //= 2
    if count == 1 and (merged or in_turn == 1):
        return None
    try:
        body = bundles.bundled(accesses.kernel, count, calls)
    except bundles.UnsuitableError:
        return None
    threads, groups = list(size), [1, 1, 1]
    if merged:
        groups[axis] = count
    else:
        threads[axis] //= count
        groups[0] = in_turn
    stride = 1 if axis and adjacent else threads[axis]
    (x, y, z), (i, j, k) = threads, groups
    return Shape(body, count, axis, stride, (x, y, z), (i, j, k), merged)


def policy(kernel: Signature, variant: Variant, looping: bool) -> tuple[int, int, bool, bool]:
    many = variant.load == Load.MANY_WAVES
    return 4, 4 if many else 1, many and not kernel.cooperative, True


def _may_bundle(accesses: Accesses, kernel: Signature) -> bool:
    """`volatile` marks code that may count on how warps run."""
    places = (o.name for o in accesses.reach.builtins.values() if o.row.traits & Trait.GEOMETRY)
    return (
        is_independent(accesses)
        and not kernel.prints
        and geometry.FROM_PLACE.issuperset(places)
        and not any(access.type.volatile and not access.atomic for access in accesses.all)
    )
