"""Asks nvcc to unroll the loops that load, if all the loops inside them are short and constant.

    for (y = 0; y < h; y++)            #pragma unroll 16
        sum += in[y * w + x];          for (y = 0; y < h; y++) ...

The loads of several turns are then in flight together, which is all that a launch with few threads
has to hide their latency with.
"""

from __future__ import annotations

from dataclasses import replace
from math import inf

from ...analysis.info import Info
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import peek
from ...language.types import Numeric, Space
from ...language.walk import children, walk, without_parens
from ...lower.expressions import is_floating
from ..module import Module
from .interleaving import is_real_loop, may_load

_MOST_WORK = 6000  # operations of a loop that is unrolled whole; more overflow the cache of code
_MOST_WORK_OF_PART = 1500  # of one that is unrolled in part, which nvcc follows with a remainder
_SHORT_LOOP = 64  # the largest constant bound of a loop that is unrolled whole
_WHOLE = 0
_SYNCHRONISING = Trait.BARRIER | Trait.SUB_GROUP | Trait.ATOMIC


def unroll_loops(module: Module) -> None:
    info, most = module.info, module.schedule.unroll
    if most > 1:
        hints = {module.origin(loop): hint_for(info, loop, most) for loop in module.find(tree.Loop)}
        module.rewrite(
            tree.Loop,
            lambda loop: replace(loop, unroll=hints[module.origin(loop)]),
            lambda loop: hints[module.origin(loop)] is not None,
        )


def hint_for(info: Info, loop: tree.Node, most: int) -> int | None:
    """None leaves a loop as it is. A hint of the author's stands."""
    if not (isinstance(loop, tree.For | tree.While) and loop.unroll is None):
        return None
    reach = info.calls.within(loop)
    if reach.traits & _SYNCHRONISING or reach.recursive:
        return None
    inside = [*walk(loop.body), *(n for f in reach.functions for n in info.calls.nodes(f))]
    if not any(map(_loads, inside)):
        return None
    if _work(info, loop) <= _MOST_WORK:
        return _WHOLE
    each = _work(info, loop.body)
    while most > 1 and most * each > _MOST_WORK_OF_PART:
        most //= 2
    return most if most > 1 else None


def _loads(node: tree.Node) -> bool:
    local = isinstance(node, tree.Expr) and node.type.space == Space.LOCAL
    return local or (may_load(node) and not isinstance(node, tree.Call))


def _work(info: Info, node: tree.Node) -> float:
    """Its loads and floating-point operations, with all loops unrolled. Indexes mostly fold."""
    own = float(_loads(node))
    match node:
        case tree.Call(tree.Function(body=tree.Block() as body)):
            own += info.remember((_work, body), lambda: _work(info, body))
        case tree.Binary() | tree.BuiltinCall() if isinstance(node.type, Numeric):
            own += node.type.width if is_floating(node.type) else 1 / 4
    own += sum(_work(info, child) for child in children(node))
    return (own + 1) * _bound(node) if is_real_loop(node) else own


def _bound(loop: tree.Node) -> float:
    """Of its turns, if it counts up to a small constant."""
    if not (isinstance(loop, tree.For) and loop.condition):
        return inf
    test = without_parens(loop.condition)
    if isinstance(test, tree.Binary) and test.op in ("<", "<="):
        bound = peek(test.right, through_variables=True)
        if isinstance(bound, int) and 0 <= (turns := bound + _below_zero(loop)) <= _SHORT_LOOP:
            return turns + 1 if test.op == "<=" else max(turns, 1)
    return inf


def _below_zero(loop: tree.For) -> float:
    """How far it may start there. A start with no minus in it is taken not to."""
    for node in walk(loop.start):
        if isinstance(node, tree.Unary | tree.Binary) and node.op == "-":
            start = peek(node, through_variables=True)
            return max(-start, 0) if isinstance(start, int) else inf
    return 0
