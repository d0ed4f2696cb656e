"""Warnings about valid programs that may behave differently once they leave their old device."""

from __future__ import annotations

from functools import cache

from ..language import tree
from ..language.builtins import Trait
from ..language.diagnostics import Reporter
from ..language.types import Space
from ..language.walk import children, walk
from .access import Accesses
from .calls import Calls


def warn_of_hazards(program: tree.Program) -> None:
    """Adds to the program's diagnostics. Raises `CompileError` under `-Werror`."""
    if not any(token.text == "volatile" for token in program.tokens):
        return
    reporter, calls = Reporter(program.options), Calls()
    for kernel in program.kernels:
        accesses = Accesses(kernel, calls)
        for function in accesses.reach.functions:
            _warn_of_lock_step(program, function, accesses, calls, reporter)
    program.diagnostics += reporter.diagnostics
    reporter.raise_errors()


def _warn_of_lock_step(
    program: tree.Program,
    function: tree.Function,
    accesses: Accesses,
    calls: Calls,
    reporter: Reporter,
) -> None:
    """Finds `volatile __local` memory that is written, then read elsewhere with no barrier."""
    exchanges = {
        access.node: access
        for access in accesses.all
        if access.type.volatile and access.type.space == Space.LOCAL and not access.atomic
    }
    if not exchanges or not function.body:
        return

    def spelling(node: tree.Node) -> list[str]:
        return [token.text for token in program.tokens[slice(*node.span or (0, 0))]]

    hazards: list[int] = []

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
        if calls.within(node).traits & (Trait.BARRIER | Trait.SUB_GROUP):
            return frozenset()
        here = [exchanges[inner] for inner in walk(node) if inner in exchanges]
        for access in here:
            if (
                access.reads
                and access.node.span
                and any(
                    exchanges[store].roots & access.roots
                    and spelling(store) != spelling(access.node)
                    for store in written
                )
            ):
                hazards.append(access.node.span[0])
        return written.union(access.node for access in here if access.writes and not hazards)

    after(function.body, frozenset())
    if hazards:
        reporter.warning(
            "lock-step",
            program.tokens[hazards[0]],
            "'volatile __local' memory is written and then read with no barrier between; that "
            "relies on work-items running in lock step, which neither current GPUs nor the CPU "
            "promise",
        )
