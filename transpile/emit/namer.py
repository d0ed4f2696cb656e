"""Gives every symbol a name that the target can use, the author's own wherever it can.

Symbols are printed as placeholders. Once the whole file is printed, the words that are left bare
are just those that the generated code needs (`threadIdx`, `sqrtf`, a helper), so a symbol is
renamed only if it would hide one of them, or if the target has taken its name.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection

from ..language import tree
from ..language.types import Field, Record, Struct
from .library import suffix
from .marks import SYMBOL, SYMBOL_END, SYMBOL_MARK
from .reserved import is_taken_at_file_scope, is_taken_everywhere

_OF_THE_EXECUTOR = ("cl2cuda_", "CL2CUDA_")  # see `templates/executor/`
_WORD = re.compile(
    r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//.*|(?:\.|->|\d)[\w.]*)|([A-Za-z_]\w*)"""
)


class Namer:
    def __init__(self, prefix: str = "", *, flat: bool) -> None:
        """With `flat`, scopes are not relied on: no two symbols of a function share a name."""
        self.file_scope: set[tree.Symbol] = set()
        self.distinct: set[tree.Symbol] = set()  # must not share a name with any in its function
        self.standing_for: dict[tree.Symbol, tree.Symbol] = {}  # while one tree is printed again
        self._prefix, self._flat = prefix, flat
        self._numbers: dict[tree.Symbol, int] = {}
        self._mentioned: set[tree.Symbol] = set()
        self._names: dict[tree.Symbol, str] = {}
        self._written: set[str] = set()  # every name in the source: no new name takes one

    def of(self, symbol: tree.Symbol) -> str:
        symbol = self.standing_for.get(symbol, symbol)
        self._mentioned.add(symbol)
        return self.optional(symbol)

    def optional(self, symbol: tree.Symbol) -> str:
        """For a definition: nothing, if the symbol has no name and nothing refers to it."""
        return f"{SYMBOL}{self._numbers.setdefault(symbol, len(self._numbers))}{SYMBOL_END}"

    def name(self, symbol: tree.Symbol) -> str:
        """The name that `resolve` chose."""
        return self._names[symbol]

    def resolve(self, items: list[str], helpers: Collection[str]) -> list[str]:
        """Replaces the placeholders in the top-level items of a file."""
        symbols = list(self._numbers)
        bare = [set(_WORD.findall(item)) for item in items]
        places: dict[tree.Symbol, list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            for number in set(SYMBOL_MARK.findall(item)):
                places[symbols[int(number)]].append(index)
        self._written = {symbol.name for symbol in symbols if not _is_synthetic(symbol)}
        self._name_file_scope(symbols, set(helpers).union(*bare))
        in_use = [set[str]() for _ in items]
        for symbol, name in self._names.items():
            for index in places[symbol]:
                in_use[index].add(name)
        for symbol in sorted(symbols, key=lambda s: s in self.distinct or _is_synthetic(s)):
            if symbol not in self._names:
                self._name_inner(symbol, [(bare[i], in_use[i]) for i in places[symbol]])
        names = [self._names[symbol] for symbol in symbols]
        return [SYMBOL_MARK.sub(lambda mark: names[int(mark[1])], item) for item in items]

    def _name_file_scope(self, symbols: list[tree.Symbol], taken: set[str]) -> None:
        ordinary: dict[str, list[tree.Symbol]] = defaultdict(list)
        for symbol in symbols:
            if not isinstance(symbol, Record | tree.Enumeration | Field | tree.Label):
                ordinary[symbol.name].append(symbol)
        tags = [s for s in symbols if isinstance(s, Record | tree.Enumeration)]
        outer = [
            s
            for named in ordinary.values()
            for s in named
            if isinstance(s, tree.Function) or s in self.file_scope
        ]
        given: set[str] = set()

        def give(symbol: tree.Symbol, avoid: Collection[str]) -> None:
            def clashes(name: str) -> bool:
                ours = name in taken or name in given or name in avoid
                return ours or is_taken_at_file_scope(name)

            given.add(self._choose(symbol, clashes))

        for symbol in sorted(outer, key=lambda s: not (isinstance(s, tree.Function) and s.kernel)):
            give(symbol, self._written if _is_synthetic(symbol) else ())
        # C keeps tags apart from other names, and C++ does not. No two tags share a name either.
        given.clear()
        for tag in tags:
            rivals = [s for s in ordinary.get(tag.name, ()) if not _is_typedef_of(s, tag)]
            give(tag, [tag.name] if rivals and not self._flat else ())

    def _name_inner(self, symbol: tree.Symbol, items: list[tuple[set[str], set[str]]]) -> None:
        if isinstance(symbol, Field) and symbol.name:
            own = symbol.name if symbol in self.distinct else None
            self._choose(symbol, lambda name: name == own or is_taken_everywhere(name))
            return
        alone = self._flat or symbol in self.distinct or _is_synthetic(symbol)

        def clashes(name: str) -> bool:
            return is_taken_everywhere(name) or any(
                name in bare or (name in used and (alone or name != symbol.name))
                for bare, used in items
            )

        name = self._choose(symbol, clashes)
        for _, used in items:
            used.add(name)

    def _choose(self, symbol: tree.Symbol, clashes: Callable[[str], bool]) -> str:
        stem = symbol.name
        if isinstance(symbol, tree.Function):
            if symbol.kernel:
                stem = self._prefix + stem
            elif symbol.overloadable:
                stem += suffix(tuple(parameter.type for parameter in symbol.parameters))
        if not stem and symbol not in self._mentioned:
            name = ""
        else:
            stem = _in_ascii(stem.replace("$", "_")) or "unnamed"
            name = stem = f"my_{stem}" if stem.startswith(_OF_THE_EXECUTOR) else stem
            attempt = 0
            while clashes(name) or (name != symbol.name and name in self._written):
                attempt += 1
                name = f"{stem}_{attempt if attempt > 1 or stem.endswith('_') else ''}"
        self._names[symbol] = name
        return name


def _in_ascii(name: str) -> str:
    """NVRTC takes no other letters."""
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in name)


def _is_synthetic(symbol: tree.Symbol) -> bool:
    return isinstance(symbol, tree.Variable | tree.Label) and symbol.synthetic


def _is_typedef_of(symbol: tree.Symbol, tag: Record | tree.Enumeration) -> bool:
    return (
        isinstance(symbol, tree.Typedef)
        and isinstance(tag, Record)
        and symbol.type == Struct(tag)
        and not symbol.aligned
    )
