"""What the CUDA passes work on: the items of one generated file, and what they decided about it.

A pass replaces items, and leaves every `Function` and `Variable` as the checker made it. So
`module.info` always describes the checker's tree. To ask it about a node that a pass may have
rebuilt, use `module.origin(node)`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NoReturn, TypeVar

from ..analysis.flow import ValueFlow
from ..analysis.info import Info
from ..emit.style import Style
from ..language import tree
from ..language.refusal import refuse
from ..language.types import Type
from ..language.walk import children, map_children, walk
from ..launch.facts import Facts
from ..launch.schedule import Schedule
from ..launch.signature import Signature
from .nodes import Helper, split

Item = tree.Stmt | tree.FunctionDefinition
N = TypeVar("N", bound=tree.Node)


@dataclass(eq=False)
class Module:
    info: Info
    style: Style
    is_variant: bool  # for the runtime to launch; otherwise a file for people
    facts: Facts
    schedule: Schedule
    items: list[Item]
    kernels: dict[tree.Function, Signature]  # those that the host can launch

    # Attributes of symbols, which passes set and the printer spells.
    restricted: set[tree.Symbol] = field(default_factory=set)  # `__restrict__`
    alignments: dict[tree.Symbol, int] = field(default_factory=dict)  # stricter than in the source
    placed: set[tree.Symbol] = field(default_factory=set)  # needs no `packed` or `aligned`
    types: dict[tree.Symbol, Type] = field(default_factory=dict)  # declared with another type
    fixed_width: set[tree.Symbol] = field(default_factory=set)  # `size_t` may not be spelt so
    distinct: set[tree.Symbol] = field(default_factory=set)  # may hide no other name
    lengths: dict[object, tree.Expr] = field(default_factory=dict)  # by declarator span and length
    operators: dict[Helper, None] = field(default_factory=dict)  # the overloads to define, in order

    entry_arguments: dict[tree.Function, list[tree.Expr]] = field(default_factory=dict)
    """By kernel, what its `__global__` function gives for hidden parameters, before any others."""

    def __post_init__(self) -> None:
        self.program = self.info.program
        # A port keeps what it can of OpenCL's vocabulary, so that it merges with later sources.
        self.keeps_words = self.style.any_range or self.style.launchers
        self.function: tree.Function | None = None  # the one that is being visited
        self.hoisted: list[Item] = []  # what a change wants before the item that it is made in
        self._walks: dict[tree.Node, list[tree.Node]] = {}
        self._origins: dict[Any, Any] = {}
        self._nodes: dict[Item, dict[type, list[Any]]] = {}
        self.functions = {
            item.function: None for item in self.items if isinstance(item, tree.FunctionDefinition)
        }
        self.called = {callee for f in self.functions for callee in self.info.calls.callees(f)}

    def flow(self) -> ValueFlow:
        """The value-flow graph of all its functions."""
        return self.info.flow(*(self.kernels if self.is_variant else self.functions))

    def origin(self, node: N) -> N:
        """The node as it was before `rewrite` replaced it by one of its class."""
        found: N = self._origins.get(node, node)
        return found

    def find(self, kind: type[N], item: Item | None = None) -> Iterator[N]:
        """The nodes of a class in one item or in all, each class in the order of the source."""
        for within in [item] if item else self.items:
            self.function = within.function if isinstance(within, tree.FunctionDefinition) else None
            if within not in self._nodes:
                self._nodes[within] = defaultdict(list)
                for node in self._walk(within):
                    self._nodes[within][type(node)].append(node)
            for class_, nodes in self._nodes[within].items():
                yield from nodes if issubclass(class_, kind) else ()

    def static_nodes(self) -> set[tree.Node]:
        """All those in the declarators of static variables."""
        statics = (d for d in self.find(tree.Declarator) if getattr(d.symbol, "static", False))
        return {node for declarator in statics for node in walk(declarator)}

    def rewrite(
        self,
        kind: type[N],
        change: Callable[[N], tree.Node],
        where: Callable[[N], object] = lambda node: True,
    ) -> None:
        """Replaces the nodes of a class, children first.

        `where` picks among them, and sees each before anything has changed. `change` sees it with
        its new children. During both, `function` is the function that holds the node, if any.
        """

        def visit(node: Any) -> Any:
            if node in self._walks and chosen.isdisjoint(self._walks[node]):
                return node
            new: Any = map_children(node, visit)
            if new is not node:
                self._origins[new] = self.origin(node)
            if node in chosen and type(new := change(new)) is type(node):
                self._origins.setdefault(new, self.origin(node))
            return new

        items = []
        for item in self.items:
            chosen = set(filter(where, self.find(kind, item)))
            changed = visit(item) if chosen else item
            items += [*self.hoisted, changed]
            self.hoisted.clear()
        self.items = items

    def replace_declarators(
        self, symbols: Container[tree.Symbol], apart: Callable[[Any], list[tree.Stmt] | None]
    ) -> None:
        """Puts the statements that `apart` gives in place of each declarator of some symbols."""
        self.rewrite(
            tree.Declaration,
            lambda node: split(node, lambda d: apart(d) if d.symbol in symbols else None),
            lambda node: any(declarator.symbol in symbols for declarator in node.declarators),
        )

    def refuse(self, node: tree.Node, message: str) -> NoReturn:
        refuse(self.program, node, message)

    def _walk(self, node: tree.Node) -> list[tree.Node]:
        """A statement's nodes are kept, so that a change costs only the statement that it is in."""
        if isinstance(node, tree.FunctionDefinition | tree.Block | tree.Loop):
            return [node, *chain.from_iterable(map(self._walk, children(node)))]
        if node not in self._walks:
            self._walks[node] = list(walk(node))
        return self._walks[node]
