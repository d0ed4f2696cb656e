"""Warnings about valid programs that may behave differently once they leave their old device."""

from __future__ import annotations

from ..language import tree
from ..language.builtins import Trait
from ..language.diagnostics import Reporter
from ..language.types import Space
from ..language.walk import walk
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

    def in_order(root: tree.Node) -> list[tree.Node]:
        """Statements in the order that they run, with each loop twice to show its back edge."""
        if isinstance(root, tree.Block):
            return [node for statement in root.statements for node in in_order(statement)]
        if isinstance(root, tree.If):
            arms = [*in_order(root.then), *(in_order(root.otherwise) if root.otherwise else ())]
            return [root.condition, *arms]
        if isinstance(root, tree.For | tree.While | tree.DoWhile):
            once = in_order(root.body)
            return once + list(dict.fromkeys(once))
        return [root]

    written: list[tree.Node] = []
    for statement in in_order(function.body):
        if calls.within(statement).traits & (Trait.BARRIER | Trait.SUB_GROUP):
            written.clear()
            continue
        here = [exchanges[node] for node in walk(statement) if node in exchanges]
        for access in here:
            if access.reads and (span := access.node.span):
                for store in written:
                    overlaps = exchanges[store].roots & access.roots
                    if overlaps and spelling(store) != spelling(access.node):
                        reporter.warning(
                            "lock-step",
                            program.tokens[span[0]],
                            "'volatile __local' memory is written and then read with no barrier "
                            "between; that relies on work-items running in lock step, which "
                            "neither current GPUs nor the CPU promise",
                        )
                        return
        written += [access.node for access in here if access.writes]
