"""Chooses how a variant's work-items are laid over threads and blocks."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from ...analysis.access import Accesses
from ...analysis.calls import Calls
from ...analysis.strides import Strides
from ...analysis.uniformity import is_private
from ...language import tree
from ...language.builtins import Trait
from ...language.types import DOUBLE, Array, Space
from ...language.walk import walk
from ...launch.facts import (
    FILLING_WAVES,
    MANY_WAVES,
)
from ...launch.schedule import Specialization
from ...launch.signature import Signature
from ..print import geometry
from . import bundles

_LEAST_THREADS = 64  # of a block; a multiprocessor cannot hold enough smaller ones
_WIDEST_STRIDE = 16  # bytes between the accesses of neighbours
_MOST_NODES = 1500  # of a kernel and its functions; a larger one has work enough for a thread
_BUNDLE_BYTES = 1024  # of the variables of a bundle, which must fit in registers
_LOCAL_BYTES_EACH = 32  # for a work-item; with more, shared memory limits the number of blocks
_LEAST_ITEMS = 256  # of a block; with fewer, starting blocks takes longer than a light kernel does
_MOST_IN_TURN = 8


@dataclass(frozen=True, slots=True)
class Shape:
    """Each thread runs `count` work-items, which lie a block's width apart along `axis`."""

    body: tree.Block
    count: int
    axis: int
    threads: tuple[int, int, int]
    groups: tuple[int, int, int]  # that one block runs
    merged: bool  # the bundles span those groups; otherwise the block runs one after another


def is_independent(accesses: Accesses) -> bool:
    """Whether nothing but a barrier makes one work-item wait for another."""
    reach = accesses.reach
    return not (reach.traits & Trait.SUB_GROUP or reach.assembly or accesses.waits)


def choose(
    accesses: Accesses, kernel: Signature, variant: Specialization, calls: Calls
) -> Shape | None:
    size, many = variant.facts.local_size, variant.facts.waves >= MANY_WAVES
    if not (size and variant.facts.waves >= FILLING_WAVES and _may_bundle(accesses, kernel)):
        return None
    nodes = [node for f in accesses.reach.functions if f.body for node in walk(f.body)]
    count, axis = _count(nodes, kernel.local_bytes / prod(size)), int(size[1] > 1)
    if not (count and _is_coalesced(accesses)):
        return None
    looping = any(map(bundles.is_real_loop, nodes))
    merged = many and not kernel.cooperative
    threads, groups = list(size), [1, 1, 1]
    if merged:
        groups[axis] = count
    else:
        while count > 1 and (size[axis] % count or prod(size) % (count * _LEAST_THREADS)):
            count //= 2
        threads[axis] //= count
        if many:
            least = _LEAST_ITEMS * (1 if looping else 2)
            groups[0] = min(max(least // prod(size), 1), _MOST_IN_TURN)
    if count == 1 and (looping or prod(groups) == 1):
        return None
    try:
        body = bundles.bundled(accesses.kernel, count, calls)
    except bundles.UnsuitableError:
        return None
    (x, y, z), (i, j, k) = threads, groups
    return Shape(body, count, axis, (x, y, z), (i, j, k), merged)


def _count(nodes: list[tree.Node], local_bytes_each: float) -> int:
    """How many work-items a thread has registers for, and a multiprocessor shared memory."""
    private = [
        node.symbol.type
        for node in nodes
        if isinstance(node, tree.Declarator)
        and isinstance(node.symbol, tree.Variable)
        and is_private(node.symbol)
    ]
    needed = sum(type_.size for type_ in private)
    arrays = any(isinstance(type_, Array) for type_ in private)
    if arrays or len(nodes) > _MOST_NODES or needed > _BUNDLE_BYTES // 2:
        return 0
    long_calls = any(
        node.overload.row.images or node.overload.gentype.element == DOUBLE
        for node in nodes
        if isinstance(node, tree.BuiltinCall)
    )
    crowded = needed > _BUNDLE_BYTES // 4 or local_bytes_each > _LOCAL_BYTES_EACH
    return 1 if local_bytes_each > 4 * _LOCAL_BYTES_EACH else 2 if long_calls or crowded else 4


def _is_coalesced(accesses: Accesses) -> bool:
    """If not, it lives on what the L1 cache keeps, and a bundle needs several times as much."""
    strides = Strides(accesses.reach.functions)
    return all(
        strides.of_access(access.node) <= _WIDEST_STRIDE
        for access in accesses.all
        if access.type.space != Space.LOCAL
    )


def _may_bundle(accesses: Accesses, kernel: Signature) -> bool:
    """`volatile` marks code that may count on how warps run."""
    places = (o.name for o in accesses.reach.builtins.values() if o.row.traits & Trait.GEOMETRY)
    return (
        is_independent(accesses)
        and not kernel.prints
        and not any(function.inlining == "noinline" for function in accesses.reach.functions)
        and geometry.FROM_PLACE.issuperset(places)
        and not any(access.type.volatile and not access.atomic for access in accesses.all)
    )
