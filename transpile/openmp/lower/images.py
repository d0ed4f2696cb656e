"""Takes flat code, and gives it with the image reads that lanes can make together marked.

With its format and sampler known, a read has no branch, and stays inside the image whatever its
coordinates are. Where a pixel is one word, the C compiler then makes one gather of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...language import tree
from ...language.builtins import Cost
from ...language.constants import CHANNEL_ORDERS, CHANNEL_TYPES
from ...language.folding import folds
from ...language.types import Handle
from ...launch.facts import Facts
from . import nodes
from .nodes import Body, Set

_ONE_WORD = frozenset(
    (CHANNEL_ORDERS[order], CHANNEL_TYPES[type_])
    for orders, types in (
        ("R A INTENSITY LUMINANCE", "FLOAT SIGNED_INT32 UNSIGNED_INT32"),
        ("RGBA BGRA ARGB ABGR", "UNORM_INT8 SNORM_INT8 SIGNED_INT8 UNSIGNED_INT8"),
    )
    for order in orders.split()
    for type_ in types.split()
)


def with_gathers(body: Body, parameters: Sequence[tree.Variable], facts: Facts) -> Body:
    images = {parameters[k] for k, order, type_ in facts.formats if (order, type_) in _ONE_WORD}
    samplers = {parameters[position] for position, _ in facts.samplers}

    def is_known(sampler: tree.Expr) -> bool:
        return nodes.named(sampler) in samplers or folds(sampler)

    def change(statement: tree.Stmt) -> Body | None:
        if not (
            isinstance(statement, Set) and isinstance(call := statement.value, tree.BuiltinCall)
        ):
            return None
        reads = call.overload.cost == Cost.SERIAL and nodes.named(call.arguments[0]) in images
        if not (reads and all(is_known(a) for a in call.arguments if isinstance(a.type, Handle))):
            return None
        gather = nodes.Gather(call.overload, call.arguments, call.mode, type=call.type)
        return [replace(statement, value=gather)]

    return nodes.rewritten(body, change) if images else body
