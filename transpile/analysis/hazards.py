"""Takes a checked program, and warns where it counts on more lock step than a warp gives.

    if (t < 64) { v[t] += v[t + 64]; v[t] += v[t + 32]; }       // `v` is `volatile __local`

was right on GPUs that ran 64 work-items together. Both targets keep 32 in step, as NVIDIA's do.
"""

from __future__ import annotations

from functools import cache
from math import inf

from ..language import tree
from ..language.builtins import Trait
from ..language.diagnostics import Reporter
from ..language.types import Space
from ..language.walk import children, walk
from .access import Access
from .info import Info

_WARP = 32  # work-items


def warn_of_hazards(info: Info) -> None:
    """Adds to the program's diagnostics. Raises `CompileError` under `-Werror`."""
    program = info.program
    if not any(token.text == "volatile" for token in program.tokens):
        return
    reporter = Reporter(program.options)
    for kernel in program.kernels:
        exchanges = {
            access.node: access
            for access in info.accesses(kernel).all
            if access.type.volatile and access.type.space == Space.LOCAL and not access.atomic
        }
        for at in _unordered_reads(info, kernel, exchanges)[:1] if exchanges else ():
            reporter.warning(
                "lock-step",
                program.tokens[at],
                f"more than {_WARP} work-items write 'volatile __local' memory, which is then "
                f"read with no barrier between; only {_WARP} run in lock step",
            )
    program.diagnostics += reporter.diagnostics
    reporter.raise_errors()


def _unordered_reads(
    info: Info, kernel: tree.Function, exchanges: dict[tree.Node, Access]
) -> list[int]:
    """The first token of each read that follows a store of several warps to another element."""
    most_items = info.divergence(kernel).most_items
    by_warps = {n for n, a in exchanges.items() if _WARP < most_items(n, a.function) < inf}
    found: list[int] = []

    def spelling(node: tree.Node) -> list[str]:
        return [token.text for token in info.program.tokens[slice(*node.span or (0, 0))]]

    @cache
    def after(node: tree.Node | None, written: frozenset[tree.Node]) -> frozenset[tree.Node]:
        """The stores that no barrier has followed yet, given those before the node."""
        match node:
            case None:
                return written
            case tree.If(condition, then, otherwise):
                written = after(condition, written)
                return after(then, written) | after(otherwise, written)
            case tree.Block() | tree.Switch() | tree.Case() | tree.Labelled() | tree.Loop():
                for _ in range(2 if isinstance(node, tree.Loop) else 1):  # to follow the back edge
                    for child in children(node):
                        written = after(child, written)
                return written
        if info.calls.within(node).traits & (Trait.BARRIER | Trait.SUB_GROUP):
            return frozenset()
        here = [exchanges[inner] for inner in walk(node) if inner in exchanges]
        for read in (access for access in here if access.reads):
            stores = (store for store in written if exchanges[store].roots & read.roots)
            if read.node.span and any(spelling(s) != spelling(read.node) for s in stores):
                found.append(read.node.span[0])
        return written.union(a.node for a in here if a.writes and a.node in by_warps and not found)

    for function in info.reached(kernel):
        after(function.body, frozenset())
    return found
