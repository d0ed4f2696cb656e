"""Gives every symbol a name that the target can use, the author's own wherever it can.

It takes the code of a whole file, and gives it with names in place of symbols. Its other words
are just those that the generated code needs (`threadIdx`, `sqrtf`, a helper), so a symbol is
renamed only if it would hide one of them, or if the target has taken its name.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache, partial
from itertools import count
from typing import Any

from ..language import tree
from ..language.types import Field, Record, Struct
from .code import Code, Named, Piece, flattened
from .library import suffix
from .reserved import is_taken_at_file_scope, is_taken_everywhere

_TAKEN_PREFIXES = ("cl2cuda_", "CL2CUDA_", "__builtin_")  # by templates/executor/, and compilers
_WORD = re.compile(
    r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//.*|(?:\.|->|\d)[\w.]*)|([A-Za-z_]\w*)"""
)


class Namer:
    def __init__(self, prefix: str = "", *, flat: bool) -> None:
        """With `flat`, scopes are not relied on: no two symbols of a function share a name."""
        self.file_scope: set[tree.Symbol] = set()
        self.distinct: set[tree.Symbol] = set()  # must not share a name with any in its function
        self.taken: set[str] = set()  # at file scope, beside the names of the file's own helpers
        self._prefix, self._flat = prefix, flat
        self._symbols: dict[tree.Symbol, bool] = {}  # in order, and whether anything refers to it
        self._attempts: dict[Hashable, int] = {}  # where the last search among like rivals ended
        self._names: dict[tree.Symbol, str] = {}
        self._tags: dict[str, tuple[tree.Symbol, set[int]]] = {}  # with the items that name it
        self._written: set[str] = set()  # every name in the source: no new name takes one

    def of(self, symbol: tree.Symbol) -> Code:
        self._symbols[symbol] = True
        return symbol

    def optional(self, symbol: tree.Symbol) -> Code:
        """For a definition: nothing, if the symbol has no name and nothing refers to it."""
        self._symbols.setdefault(symbol, False)
        return symbol

    def name(self, symbol: tree.Symbol) -> str:
        """The name that `resolve` chose."""
        return self._names[symbol]

    def names_at_file_scope(self) -> set[str]:
        outer = (tree.Function, Record, tree.Enumeration)
        return {n for s, n in self._names.items() if isinstance(s, outer) or s in self.file_scope}

    def resolve(self, codes: Iterable[Code], helpers: Collection[str]) -> list[Named]:
        """Names the symbols in the top-level items of a file."""
        symbols, items = list(self._symbols), [flattened(code) for code in codes if code]
        bare = [set[str]() for _ in items]
        places: dict[Piece, list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            for piece in set(item):
                if isinstance(piece, str):
                    bare[index].update(_names_in(piece))
                elif piece in self._symbols:
                    places[piece].append(index)
        self._written = {symbol.name for symbol in symbols if not _is_synthetic(symbol)}
        self._name_file_scope(symbols, self.taken.union(helpers, *bare))
        in_use = [set[str]() for _ in items]
        for symbol, name in self._names.items():
            for index in places[symbol]:
                in_use[index].add(name)
        for tag in () if self._flat else [s for s in self._names if _is_tag(s)]:
            self._tags[self._names[tag]] = tag, set(places[tag])
        for symbol in sorted(symbols, key=lambda s: s in self.distinct or _is_synthetic(s)):
            if symbol not in self._names:
                self._name_inner(symbol, places[symbol], bare, in_use)
        names: dict[Any, Any] = self._names
        return [[names.get(piece, piece) for piece in item] for item in items]

    def _name_file_scope(self, symbols: list[tree.Symbol], taken: set[str]) -> None:
        ordinary: dict[str, list[tree.Symbol]] = defaultdict(list)
        for symbol in symbols:
            if not isinstance(symbol, Record | tree.Enumeration | Field | tree.Label):
                ordinary[symbol.name].append(symbol)
        tags = list(filter(_is_tag, symbols))
        outer = [
            s
            for named in ordinary.values()
            for s in named
            if isinstance(s, tree.Function) or s in self.file_scope
        ]
        owners: dict[str, tree.Symbol] = {}
        tag_names: set[str] = set()

        def clashes(symbol: tree.Symbol, name: str) -> bool:
            is_written = _is_synthetic(symbol) and name in self._written
            return name in taken or name in owners or is_written or is_taken_at_file_scope(name)

        def tag_clashes(tag: tree.Symbol, name: str) -> bool:
            """C keeps tags apart from other names, and C++ does not. A local name gives way."""
            if not self._flat and name in owners and not _is_typedef_of(owners[name], tag):
                return True
            return name in taken or name in tag_names or is_taken_at_file_scope(name)

        for symbol in sorted(outer, key=lambda s: not (isinstance(s, tree.Function) and s.kernel)):
            owners[self._choose(symbol, partial(clashes, symbol))] = symbol
        for tag in tags:
            tag_names.add(self._choose(tag, partial(tag_clashes, tag)))

    def _name_inner(
        self, symbol: tree.Symbol, places: list[int], bare: list[set[str]], in_use: list[set[str]]
    ) -> None:
        """`bare` and `in_use` have the words and the names of each item."""
        if isinstance(symbol, Field) and symbol.name:
            own = symbol.name if symbol in self.distinct else None
            self._choose(symbol, lambda name: name == own or is_taken_everywhere(name))
            return
        is_label = isinstance(symbol, tree.Label)
        alone = self._flat or symbol in self.distinct or _is_synthetic(symbol)

        def clashes(name: str) -> bool:
            tag, items = self._tags.get(name, (symbol, set()))
            if not (items.isdisjoint(places) or _is_typedef_of(symbol, tag) or is_label):
                return True
            return is_taken_everywhere(name) or any(
                name in bare[i] or (name in in_use[i] and (alone or name != symbol.name))
                for i in places
            )

        name = self._choose(symbol, clashes, (symbol.name, alone, *places))
        for index in places:
            in_use[index].add(name)

    def _choose(
        self, symbol: tree.Symbol, clashes: Callable[[str], bool], rivals: Hashable = None
    ) -> str:
        """What clashed for one symbol clashes for the next that has the same `rivals`."""
        stem = symbol.name
        if isinstance(symbol, tree.Function):
            if symbol.kernel:
                stem = self._prefix + stem
            elif symbol.overloadable:
                stem += suffix(tuple(parameter.type for parameter in symbol.parameters))
        if not stem and not self._symbols[symbol]:
            name = ""
        else:
            stem = _in_ascii(stem.replace("$", "_")) or "unnamed"
            stem = f"my_{stem}" if stem.startswith(_TAKEN_PREFIXES) else stem
            for attempt in count(self._attempts.get(rivals, 0) if rivals else 0):
                name = _numbered(stem, attempt)
                if not (clashes(name) or (name != symbol.name and name in self._written)):
                    break
            self._attempts[rivals] = attempt
        self._names[symbol] = name
        return name


@lru_cache(maxsize=4096)
def _names_in(spelling: str) -> list[str]:
    """Those that a symbol could hide: no member, and nothing in a string or a comment."""
    return _WORD.findall(spelling)


def _numbered(stem: str, attempt: int) -> str:
    """`x`, `x_`, `x_2` and so on."""
    if attempt == 1 and not stem.endswith("_"):
        return f"{stem}_"
    return f"{stem}_{attempt}" if attempt else stem


def _in_ascii(name: str) -> str:
    """NVRTC takes no other letters."""
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in name)


def _is_tag(symbol: tree.Symbol) -> bool:
    return isinstance(symbol, Record | tree.Enumeration)


def _is_synthetic(symbol: tree.Symbol) -> bool:
    return isinstance(symbol, tree.Variable | tree.Label) and symbol.synthetic


def _is_typedef_of(symbol: tree.Symbol, tag: tree.Symbol) -> bool:
    return (
        isinstance(symbol, tree.Typedef)
        and isinstance(tag, Record)
        and symbol.type == Struct(tag)
        and not symbol.aligned
    )
