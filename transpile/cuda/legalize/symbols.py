"""Facts about a whole program's declarations that decide how C++ can spell each one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...language import tree
from ...language.types import Array, Field, Pointer, Space, Struct, innermost
from ...language.walk import walk, without_parens, without_spans


class Symbols:
    def __init__(self, items: list[tree.Declaration | tree.FunctionDefinition]) -> None:
        self.forward: set[tree.Variable] = set()  # static variables declared before their value
        self.early: dict[tree.Declarator, tree.Declarator] = {}  # with the value that came later
        self.redundant: set[tree.Declarator] = set()  # redeclarations that C++ would refuse
        self.shadowing: set[tree.Symbol] = set()  # may not share the name of a loop's variable
        self._parameters: set[tree.Variable] = set()
        self._exact: set[tree.Symbol] = set()  # their C++ type must match another's
        statics: dict[tree.Variable, list[tree.Declarator]] = defaultdict(list)
        order: dict[tree.Symbol, int] = {}
        for item in items:
            head = item.head.declarators[0] if isinstance(item, tree.FunctionDefinition) else None
            for node in walk(item):
                if isinstance(node, tree.Declarator):
                    order.setdefault(node.symbol, len(order))
                elif isinstance(node, tree.EnumeratorDefinition):
                    order[node.enumerator] = len(order)
                match node:
                    case tree.Declarator(tree.Function() as function, _, parameters):
                        declared = [d.symbol for p in parameters for d in p.declarators]
                        self._parameters.update(s for s in declared if isinstance(s, tree.Variable))
                        if node is not head:
                            self._exact.update([function, *declared, *function.parameters])
                    case tree.Declarator(tree.Variable(static=True) as variable):
                        statics[variable].append(node)
                    case tree.AddressOf(operand):
                        if isinstance(name := without_parens(operand), tree.Name):
                            self._exact.add(name.symbol)
                    case tree.For(tree.Declaration() as start, body=tree.Block(statements)):
                        names = {declarator.symbol.name for declarator in start.declarators}
                        for statement in statements:
                            if isinstance(statement, tree.Declaration):
                                symbols = (d.symbol for d in statement.declarators)
                                self.shadowing.update(s for s in symbols if s.name in names)
        for variable, declarators in statics.items():
            defining = next((d for d in declarators if d.initializer), declarators[0])
            self.redundant.update(declarators[1:])
            value = defining.initializer
            if defining is declarators[0] or not value:
                continue
            if all(order.get(needed, -1) <= order[variable] for needed in _needs(value)):
                self.early[declarators[0]] = tree.Declarator(variable, without_spans(value))
            else:
                self.redundant.remove(defining)
                self.forward.add(variable)

    def is_never_set(self, variable: tree.Variable) -> bool:
        automatic = variable.type.space in (Space.PRIVATE, Space.LOCAL) and not variable.synthetic
        return automatic and not variable.initializer and variable not in self._parameters

    def may_be_size_t(self, symbol: tree.Symbol) -> bool:
        """`size_t` is not `unsigned long long` in C++, so nothing may point to one."""
        if isinstance(symbol, tree.Typedef | Field) or symbol in self._exact:
            return False
        type_ = (
            symbol.result if isinstance(symbol, tree.Function) else getattr(symbol, "type", None)
        )
        return not isinstance(type_, Pointer | Array)


def _needs(value: tree.Expr) -> Iterator[tree.Symbol]:
    """What must be declared before an initialiser."""
    for node in walk(value):
        if isinstance(node, tree.Name):
            yield node.symbol
        elif isinstance(node, tree.Expr):
            type_ = innermost(node.measured if isinstance(node, tree.Measure) else node.type)
            yield from filter(None, [type_.alias])
            yield from type_.record.fields or () if isinstance(type_, Struct) else ()
            if isinstance(node, tree.Measure) and node.written:
                yield from _needs(node.written)
