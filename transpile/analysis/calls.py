"""The call graph: takes a function or any piece of code, and gives all that it reaches.

Functions may be recursive, and one that no kernel reaches may call a function that has no body.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from functools import cache

from ..language import classes, tree
from ..language.builtins import Overload, Trait
from ..language.types import Space
from ..language.walk import walk


@classes.node
class Reach:
    """What a piece of code uses, itself or in the functions that it calls."""

    functions: dict[tree.Function, None] = field(default_factory=dict)
    """Those with a body. Each comes after those that it calls, unless they call it in turn."""
    recursive: set[tree.Function] = field(default_factory=set)  # those that can call themselves
    undefined: dict[tree.Function, None] = field(default_factory=dict)  # called, with no body
    builtins: dict[str, Overload] = field(default_factory=dict)  # one overload of each name
    traits: Trait = Trait.NONE
    assembly: list[tree.Asm] = field(default_factory=list)
    local_variables: dict[tree.Variable, None] = field(default_factory=dict)  # `__local` ones


class Calls:
    """Answers for any functions, the checker's or a pass's, and remembers the answers."""

    def __init__(self) -> None:
        self.of = cache(self._of)
        self.is_recursive = cache(self._is_recursive)
        self.nodes = cache(_nodes)
        self._uses = cache(lambda function: _direct_uses(self.nodes(function)))

    def within(self, root: tree.Node) -> Reach:
        return self._closure(_direct_uses(walk(root)))

    def callees(self, function: tree.Function) -> list[tree.Function]:
        """The functions with a body that its own body calls."""
        return list(self._uses(function).functions)

    def _of(self, function: tree.Function) -> Reach:
        """What a function reaches. If it has a body, `functions` ends with the function itself."""
        start = Reach({function: None}) if function.body else Reach(undefined={function: None})
        return self._closure(start)

    def _is_recursive(self, function: tree.Function) -> bool:
        """Whether it can call itself, directly or through others."""
        seen: set[tree.Function] = set()
        pending = self.callees(function)
        while pending and function not in seen:
            if (callee := pending.pop()) not in seen:
                seen.add(callee)
                pending += self.callees(callee)
        return function in seen

    def _closure(self, start: Reach) -> Reach:
        reach = Reach()
        entered: set[tree.Function] = set()
        has_cycle = False

        def include(uses: Reach) -> None:
            nonlocal has_cycle
            reach.undefined |= uses.undefined
            reach.builtins |= uses.builtins
            reach.traits |= uses.traits
            reach.assembly += uses.assembly
            reach.local_variables |= uses.local_variables
            for callee in uses.functions:
                if callee not in entered:
                    entered.add(callee)
                    include(self._uses(callee))
                    reach.functions[callee] = None
                elif callee not in reach.functions:
                    has_cycle = True

        include(start)
        if has_cycle:
            reach.recursive = set(filter(self.is_recursive, reach.functions))
        return reach


def _nodes(function: tree.Function) -> list[tree.Node]:
    """The `walk` of its body, which all analyses share."""
    return list(walk(function.body)) if function.body else []


def _direct_uses(nodes: Iterable[tree.Node]) -> Reach:
    """What the code uses itself, without following its calls."""
    uses = Reach()
    for node in nodes:
        match node:
            case tree.Call(function):
                (uses.functions if function.body else uses.undefined)[function] = None
            case tree.BuiltinCall(overload):
                uses.builtins[overload.name] = overload
                uses.traits |= overload.row.traits
            case tree.Asm():
                uses.assembly.append(node)
            case tree.Declarator(tree.Variable() as variable) if variable.type.space == Space.LOCAL:
                uses.local_variables[variable] = None
    return uses
