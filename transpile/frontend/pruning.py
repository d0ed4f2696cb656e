"""Drops from a large program, before it is parsed, the functions that no kernel can reach.

    int used(void) { return 1; }                       int used(void) { return 1; }
    int unused(void) { ... }                     ->
    kernel void k(global int *p) { *p = used(); }      kernel void k(global int *p) { *p = used(); }

Only brackets are matched. A function stays, with its prototypes, if its name is written in anything
that stays; and whatever is not plainly a function stays. What is left has no layout to restore.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ..language.preprocessed import Preprocessed
from ..language.source import Token, TokenKind
from .parse.vocabulary import is_reserved

LARGE = 100_000  # tokens. Checking all of a smaller program takes less than a second.

_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_NOT_A_PLAIN_FUNCTION = frozenset({"kernel", "__kernel", "typedef", "=", ",", "{"})
_OUTLIVE_A_FUNCTION = ("OPENCL EXTENSION", "pack")  # pragmas


def pruned(units: list[Preprocessed]) -> list[Preprocessed]:
    """The units of one program. A small one is left whole, so that all its faults are reported."""
    if sum(len(unit.tokens) for unit in units) < LARGE:
        return units
    divided = [list(_items(unit.tokens)) for unit in units]
    unreached: dict[str, list[list[Token]]] = defaultdict(list)
    for items in divided:
        for name, tokens in items:
            unreached[name].append(tokens)
    reached = unreached.pop("")
    for tokens in reached:
        for name in {token.text for token in tokens} & unreached.keys():
            reached += unreached.pop(name)
    kept = []
    for unit, items in zip(units, divided, strict=True):
        left: list[Token] = []
        for name, tokens in items:
            left += filter(_outlives_its_function, tokens) if name in unreached else tokens
        kept.append(replace(unit, tokens=left, passages=[], expansions=[]))
    return kept


def _outlives_its_function(token: Token) -> bool:
    return token.kind is TokenKind.PRAGMA and token.text.startswith(_OUTLIVE_A_FUNCTION)


def _items(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each declaration or definition, with the name of its function, or else an empty one."""
    start = depth = 0
    outer: list[str] = []  # its text outside all brackets, and the brackets that open there
    for index, token in enumerate(tokens):
        text = token.text
        if not depth and token.kind is not TokenKind.PRAGMA:
            outer.append(text)
        depth += _DEPTHS.get(text, 0)
        if depth:
            continue
        ends_body = text == "}" and outer[-2:] == ["(", "{"]
        if text == ";" or ends_body or not outer:
            yield _function_name(outer[:-1]), tokens[start : index + 1]
            start, outer = index + 1, []
    yield "", tokens[start:]


def _function_name(head: list[str]) -> str:
    called = [word for word, after in pairwise(head) if after == "("]
    names = [word for word in called if word.isidentifier() and not is_reserved(word)]
    return names[0] if len(names) == 1 and _NOT_A_PLAIN_FUNCTION.isdisjoint(head) else ""
