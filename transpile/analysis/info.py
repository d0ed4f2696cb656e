"""`Info`: takes a checked program, and answers every question about it, each at most once.

Answers are remembered by the identity of a `Function`, and name the nodes of its body. So:

- They stay true for as long as that `Function` keeps that body. Never assign to the `body` of a
  function that `Info` has been asked about: make a new `Function`.
- A new `Function` is analysed afresh when it is asked about, so one `Info` serves the program after
  any pass. `program`, `signatures` and `has_state` always describe the program that it was made of.
- Rebuilding a node makes a new node, and new parents; what is below it and beside it stays the
  same. An answer that names nodes (`Access.node`, `is_reached_by_all`) knows only the old ones. So
  ask about the old node while building the new, or ask again about the new function.
- What names only symbols or values (`Reach.traits`, `Signature`) holds of any rewritten function
  that still does the same.

The answers are shared between targets and variants, and must not be changed.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from ..language import tree
from ..language.types import Space
from ..launch.signature import Signature
from .access import Accesses
from .alignment import alignments
from .calls import Calls
from .divergence import Divergence
from .flow import Object, ValueFlow
from .signatures import signature
from .strides import Strides
from .uniformity import Scope

T = TypeVar("T")


class Info:
    def __init__(self, program: tree.Program) -> None:
        self.program = program
        self.calls = Calls()
        self._answers: dict[object, Any] = {}

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        """For a result that every variant would work out again. `key` names the question."""
        if key not in self._answers:
            self._answers[key] = compute()
        answer: T = self._answers[key]
        return answer

    def reached(self, *roots: tree.Function) -> dict[tree.Function, None]:
        """These functions and all that they call, in the order of `Reach.functions`."""
        return {function: None for root in roots for function in self.calls.of(root).functions}

    def accesses(self, kernel: tree.Function) -> Accesses:
        return self.remember((Accesses, kernel), lambda: Accesses(kernel, self.calls))

    def signature(self, kernel: tree.Function) -> Signature:
        """The part of it that no target changes."""
        options = self.program.options
        return self.remember((Signature, kernel), lambda: signature(self.accesses(kernel), options))

    def divergence(self, *roots: tree.Function, scope: Scope = "work_group") -> Divergence:
        """What is uniform in these functions and all that they call, given uniform arguments."""
        return self.remember((scope, roots), lambda: Divergence(self.reached(*roots), scope))

    def flow(self, *roots: tree.Function) -> ValueFlow:
        """The value-flow graph of these functions and all that they call."""
        if len(roots) == 1:
            return self.accesses(roots[0]).flow
        functions = self.reached(*roots)
        return self.remember((ValueFlow, roots), lambda: ValueFlow(roots, functions, self.calls))

    def alignments(self, *roots: tree.Function) -> dict[Object, int]:
        """The strictest alignment that those functions access each variable and buffer with."""
        if len(roots) == 1:
            return self.accesses(roots[0]).alignments
        return self.remember((alignments, roots), lambda: alignments(self.flow(*roots)))

    def strides(self, kernel: tree.Function) -> Strides:
        return self.remember((Strides, kernel), lambda: Strides(self.flow(kernel)))

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        return {kernel.name: self.signature(kernel) for kernel in self.program.kernels}

    @cached_property
    def global_variables(self) -> set[tree.Variable]:
        """Those in `__global` memory, at program scope or `static` in a function."""
        walks = (
            self.calls.nodes(item.function)
            if isinstance(item, tree.FunctionDefinition)
            else item.declarators
            for item in self.program.items
        )
        declared = [n.symbol for nodes in walks for n in nodes if type(n) is tree.Declarator]
        return {
            v for v in declared if isinstance(v, tree.Variable) and v.type.space == Space.GLOBAL
        }

    @cached_property
    def has_state(self) -> bool:
        """Whether a variable keeps a changed value from one launch to the next."""
        return any(not variable.type.const for variable in self.global_variables)
