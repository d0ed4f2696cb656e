"""What the CUDA passes work on: the items of one generated file, and what they decided about it.

A pass replaces items, and leaves every `Function` and `Variable` as the checker made it. So
`module.info` always describes the checker's tree. To ask it about a node that a pass may have
rebuilt, use `module.origin(node)`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from ..analysis.info import Info
from ..emit.style import Style
from ..language import tree
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.types import Type
from ..language.walk import map_children, walk
from ..launch.facts import Facts
from ..launch.schedule import Schedule
from ..launch.signature import Signature

Item = tree.Declaration | tree.FunctionDefinition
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
    types: dict[tree.Symbol, Type] = field(default_factory=dict)  # declared with another type
    fixed_width: set[tree.Symbol] = field(default_factory=set)  # `size_t` may not be spelt so
    distinct: set[tree.Symbol] = field(default_factory=set)  # may hide no other name
    ranged_entries: dict[tree.Function, tree.Function] = field(default_factory=dict)  # by kernel

    def __post_init__(self) -> None:
        self.program = self.info.program
        self.function: tree.Function | None = None  # the one that is being visited
        self._origins: dict[Any, Any] = {}
        self._nodes: dict[Item, dict[type, list[Any]]] = {}

    @property
    def functions(self) -> dict[tree.Function, None]:
        return {i.function: None for i in self.items if isinstance(i, tree.FunctionDefinition)}

    def origin(self, node: N) -> N:
        """The node as it was before `rewrite` replaced anything below it."""
        found: N = self._origins.get(node, node)
        return found

    def find(self, kind: type[N], item: Item | None = None) -> Iterator[N]:
        """The nodes of a class in one item or in all, each class in the order of the source."""
        for within in [item] if item else self.items:
            self.function = within.function if isinstance(within, tree.FunctionDefinition) else None
            if within not in self._nodes:
                self._nodes[within] = defaultdict(list)
                for node in walk(within):
                    self._nodes[within][type(node)].append(node)
            for class_, nodes in self._nodes[within].items():
                yield from nodes if issubclass(class_, kind) else ()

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
            new = map_children(node, visit)
            if new is not node:
                self._origins[new] = self.origin(node)
            return change(new) if node in chosen else new

        for position, item in enumerate(self.items):
            if chosen := set(filter(where, self.find(kind, item))):
                self.items[position] = visit(item)

    def refuse(self, node: tree.Node, message: str) -> NoReturn:
        """Raises a `CompileError` at a node that cannot be translated faithfully."""
        span = next((inner.span for inner in walk(node) if inner.span), (0, 0))
        reporter = Reporter(self.program.options)
        reporter.error(self.program.tokens[span[0]], message)
        raise CompileError(reporter.diagnostics)
