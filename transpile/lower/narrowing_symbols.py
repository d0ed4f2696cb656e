"""Takes a program, and chooses which of its `long long` symbols shrink to 64 bits.

The choice starts with every variable, result and typedef that might, and narrowing.py takes back
those that it finds it needs whole. Symbols never change: one that shrinks is replaced.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..analysis.ranges import Ranges, narrow_type
from ..language import tree
from ..language.types import Array, Type, innermost, is_wide, layers, named_part
from ..language.walk import walk


class Shrinking:
    def __init__(self, program: tree.Program, ranges: Ranges) -> None:
        self._beside: dict[object, list[Any]] = {}  # those that share a declaration share its type
        self._renewed: dict[Any, Any] = {}
        staying: list[object] = []
        for node in (node for item in program.items for node in walk(item)):
            if isinstance(node, tree.Declaration) and is_wide(node.base):
                symbols = [declarator.symbol for declarator in node.declarators]
                for symbol in symbols:
                    self._beside.setdefault(symbol, []).extend(symbols)
                staying += [symbol for symbol in symbols if not _may_shrink(symbol, ranges)]
            for type_ in _types_of(node):  # an array's length is not rewritten
                staying += _named_in_lengths(type_)
        self._symbols = set(self._beside)
        for kept in staying:
            self.keep(kept)

    def __contains__(self, symbol: object) -> bool:
        return symbol in self._symbols

    def keep(self, symbol: object) -> list[Any]:
        """Leaves it its 128 bits. Returns all the symbols that this takes back."""
        found, pending = [], [symbol]
        while pending:
            if (symbol := pending.pop()) in self._symbols:
                self._symbols.remove(symbol)
                found.append(symbol)
                pending += self._beside[symbol]
        return found

    def start_again(self) -> None:
        self._renewed.clear()

    def symbol(self, old: Any) -> Any:
        """What stands for it in the new program. Every function is new, since its body is."""
        if old in self._renewed or not (old in self or isinstance(old, tree.Function)):
            return self._renewed.get(old, old)
        new = self._renewed[old] = replace(old)
        if isinstance(old, tree.Function):
            new.parameters = [self.symbol(parameter) for parameter in old.parameters]
            new.result = self.type(old.result) if old in self else old.result
        else:
            new.type = self.type(old.type)
        return new

    def type(self, wide: Type) -> Type:
        """The 64-bit form of a 128-bit integer type, or of an array of them."""
        if isinstance(wide, Array):
            return replace(wide, element=self.type(wide.element), alias=None)
        alias = self.symbol(wide.alias) if wide.alias in self else None
        narrow = replace(narrow_type(wide), alias=alias)
        return narrow.qualified(const=wide.const, volatile=wide.volatile, space=wide.space)


def wide_typedefs(items: Iterable[tree.Node]) -> set[tree.Typedef]:
    """Those by which some code names a type of 128 bits."""
    types = (named_part(t) for item in items for node in walk(item) for t in _types_of(node))
    return {type_.alias for type_ in types if type_.alias and is_wide(type_)}


def _may_shrink(symbol: object, ranges: Ranges) -> bool:
    match symbol:
        case tree.Variable():
            return is_wide(innermost(symbol.type)) and ranges.is_tracked(symbol)
        case tree.Function():
            return is_wide(symbol.result) and symbol.body is not None
    return isinstance(symbol, tree.Typedef) and is_wide(symbol.type)


def _types_of(node: tree.Node) -> list[Type]:
    match node:
        case tree.Declaration(type_) | tree.Measure(_, type_) | tree.Expr(type=type_):
            return [type_]
        case tree.Declarator(symbol) if not isinstance(symbol, tree.Function):
            return [symbol.type]
    return []


def _named_in_lengths(type_: Type) -> Iterator[tree.Symbol]:
    for layer in layers(type_):
        if isinstance(layer, Array) and layer.written:
            yield from (node.symbol for node in walk(layer.written) if isinstance(node, tree.Name))
