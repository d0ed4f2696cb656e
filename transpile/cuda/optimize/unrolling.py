"""Asks nvcc to unroll the innermost loops that load from global memory.

    for (y = 0; y < h; y++)            #pragma unroll 8
        sum += in[y * w + x];          for (y = 0; y < h; y++) ...

The loads of several turns are then in flight together, which is all that a launch with few threads
has to hide their latency with.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.info import Info
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import peek
from ...language.walk import walk, without_parens
from ..module import Module
from .interleaving import is_real_loop, may_load

_MOST_NODES = 250  # of a loop and its functions; copies of more overflow the instruction cache
_SHORT_LOOP = 64  # the largest constant bound of a loop that nvcc may unroll whole by itself


def unroll_loops(module: Module) -> None:
    if (count := module.schedule.unroll) > 1:
        module.rewrite(
            tree.Loop,
            lambda loop: replace(loop, unroll=count),
            lambda loop: can_unroll(module.info, loop),
        )


def can_unroll(info: Info, loop: tree.Node) -> bool:
    """A hint of the author's stands. A count would stop nvcc from unrolling a short loop whole."""
    if not (isinstance(loop, tree.For | tree.While) and loop.unroll is None and loop.condition):
        return False
    if isinstance(test := without_parens(loop.condition), tree.Binary):
        bounds = (peek(side, through_variables=True) for side in (test.left, test.right))
        if any(isinstance(bound, int) and 0 < bound <= _SHORT_LOOP for bound in bounds):
            return False
    reach = info.calls.within(loop)
    inside = [*walk(loop.body), *(n for f in reach.functions for n in info.calls.nodes(f))]
    return (
        len(inside) <= _MOST_NODES
        and not reach.traits & (Trait.BARRIER | Trait.SUB_GROUP | Trait.ATOMIC)
        and not any(map(is_real_loop, inside))
        and any(may_load(node) and not isinstance(node, tree.Call) for node in inside)
    )
