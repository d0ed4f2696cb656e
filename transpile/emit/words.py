"""Takes the printer's code, and gives its words, each with the source token that it stands for.

    local uint n;           `__shared__` replaces `local`; `uint`, `n` and `;` are their tokens

A node's own words, those outside its children, are compared with its own source tokens, one stretch
between two children at a time. The stretches are short, so the time is linear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..frontend.preprocess.lexer import CHARACTER, IDENTIFIER, NUMBER, PUNCTUATOR, STRING
from ..language.classes import node
from ..language.source import Expansion, Span, Token, TokenKind
from ..language.types import NAMED
from .code import Named
from .dialect import CUDA

BETWEEN_ITEMS = -1
CLOSERS = frozenset(";,)]}")
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
C_TYPE_WORDS = frozenset({"unsigned", "signed", "char", "short", "int", "long"})
QUALIFIERS = frozenset(
    prefix + word
    for word in ("global", "private", "generic", "read_only", "write_only", "read_write")
    for prefix in ("", "__")
)
"""They have no counterpart in CUDA."""

_WORD = re.compile(
    rf"(\s*+)((?:\#|//).*|/\*.*?\*/|{IDENTIFIER}|{NUMBER}|{PUNCTUATOR}|{STRING}|{CHARACTER}|\S|$)",
    re.VERBOSE,
)
_TYPES = frozenset({*NAMED, *(f"cl_{name}" for name in NAMED), *CUDA.vectors.values(), "__half"})
_MOST_PAIRS = 40_000  # compared in one stretch; a larger one is matched only at its ends


@node
class Word:
    """A token of the output, or a whole comment or directive of the translator's."""

    text: str
    space: str = ""  # what the printer put before it: nothing, a space or a newline
    depth: int = 0  # how many nodes hold both it and the word before
    token: Token | None = None  # what it is, or replaces; None if it is an addition
    exact: bool = False  # it is spelt as that token is
    anchor: Token | None = None  # the token whose white space and comments go before it
    gap: str | None = None  # what stood before it in the body of a macro that stays expanded

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("//", "/*"))

    @property
    def ends_line(self) -> bool:
        return self.text.startswith(("//", "#")) and self.text not in ("#", "##")


@node
class _Child:
    start: int
    end: int
    first: Word


def trail(token: Token) -> Iterator[Expansion]:
    """The macro uses that a token passed through, the last one first."""
    while token.expansion:
        yield token.expansion
        token = token.argument or token.expansion.use


def words_of(items: Sequence[Named], tokens: list[Token]) -> list[Word]:
    words: list[Word] = []
    nodes: list[tuple[Span, list[Word | _Child]]] = [((0, len(tokens) - 1), [])]
    for item in items:
        space, depth = "\n", BETWEEN_ITEMS
        for piece in item:
            if isinstance(piece, str):
                for gap, text in _words_in(piece):
                    if gap and space != "\n":
                        space = gap
                    if text:
                        words.append(word := Word(text, space, depth))
                        nodes[-1][1].append(word)
                        space, depth = "", len(nodes)
            elif piece:
                nodes.append((piece, []))
            else:
                span, parts = nodes.pop()
                depth = min(depth, len(nodes))
                if parts:
                    _align(span, parts, tokens)
                    nodes[-1][1].append(_Child(*span, _first(parts)))
    _align(*nodes[0], tokens)
    return words


@lru_cache(maxsize=4096)
def _words_in(spelling: str) -> list[tuple[str, str]]:
    """The words of a spelling such as `if (`, each after a space, a newline or nothing."""
    found = [("\n" if "\n" in gap else gap[:1], text) for gap, text in _WORD.findall(spelling)]
    return [word for word in found if any(word)]


def _first(parts: list[Word | _Child]) -> Word:
    return parts[0] if isinstance(parts[0], Word) else parts[0].first


def _pair_up(parts: Sequence[Word | _Child], tokens: list[Token], span: Span | None = None) -> bool:
    """Gives the words their tokens if, as in most nodes, the parts follow them one for one."""
    cursor, end = span or (0, len(tokens))
    pairs = []
    for part in parts:
        if isinstance(part, _Child):
            if part.start != cursor:
                return False
            cursor = part.end
        elif cursor < end and part.text == tokens[cursor].text:
            pairs.append((part, tokens[cursor]))
            cursor += 1
        else:
            return False
    for word, token in pairs if cursor == end else ():
        word.token, word.anchor, word.exact = token, token, True
    return cursor == end


def _align(span: Span, parts: list[Word | _Child], tokens: list[Token]) -> None:
    if _pair_up(parts, tokens, span):
        return
    cursor, end = span
    stretches: list[tuple[list[Word], int, int]] = []
    moved: set[int] = set()  # the tokens of children that are printed out of order
    own: list[Word] = []
    for part in parts:
        if isinstance(part, Word):
            own.append(part)
        elif cursor <= part.start and part.end <= end:
            stretches.append((own, cursor, part.start))
            own, cursor = [], part.end
        else:
            moved.update(range(max(part.start, span[0]), min(part.end, end)))
    is_leaf = not stretches
    stretches.append((own, cursor, end))
    for words, start, stop in stretches:
        if not words or start == stop:
            continue
        source = tokens[start:stop]
        if moved:
            source = [token for index, token in enumerate(source, start) if index not in moved]
        if not _pair_up(words, source):
            words = [word for word in words if not word.is_comment]
            source = [t for t in source if t.kind is not TokenKind.PRAGMA or "unroll" in t.text]
            if is_leaf and _is_another_call(words, source):
                _replace(words, source)
            else:
                _compare(words, source)
    if moved and _first(parts).space != "\n":  # the source's spacing is for another order
        for part in parts:
            (part if isinstance(part, Word) else part.first).anchor = None
        _first(parts).anchor = tokens[span[0]]


def _is_another_call(words: list[Word], source: list[Token]) -> bool:
    """In what `get_global_id(0)` becomes, a parenthesis is not one of the author's."""
    is_call = len(source) > 2 and source[1].text == "(" and source[-1].text == ")"
    return is_call and bool(words) and words[0].text != source[0].text


def _replace(words: list[Word], source: list[Token]) -> None:
    """The words stand for the token that is least deep in macros."""
    source = [token for token in source if token.kind is not TokenKind.PRAGMA] or source
    source = [token for token in source if token.text not in QUALIFIERS] or source
    if words and source:
        token = min(source, key=lambda t: (sum(1 for _ in trail(t)), t.argument is not None))
        for word in words:
            word.token = token
        words[0].anchor = token


def _compare(words: list[Word], source: list[Token]) -> None:
    ours, our_starts = _units(["#" if word.ends_line else word.text for word in words])
    theirs, starts = _units(["#" if t.kind is TokenKind.PRAGMA else t.text for t in source])
    i = j = 0
    for a, b, size in _common(ours, theirs):
        _replace(words[our_starts[i] : our_starts[a]], source[starts[j] : starts[b]])
        for k in range(size):
            unit = words[our_starts[a + k] : our_starts[a + k + 1]]
            written = source[starts[b + k] : starts[b + k + 1]]
            if not _pair_up(unit, written):
                _replace(unit, written)
        i, j = a + size, b + size


def _units(texts: list[str]) -> tuple[list[str], list[int]]:
    """What is compared, and where each starts. Any type is like any other, and is one unit."""
    keys: list[str] = []
    starts: list[int] = []
    for index, text in enumerate(texts):
        if not (index and text in C_TYPE_WORDS and texts[index - 1] in C_TYPE_WORDS):
            keys.append("int" if text in C_TYPE_WORDS or text in _TYPES else text)
            starts.append(index)
    return keys, [*starts, len(texts)]


def _common(ours: list[str], theirs: list[str]) -> list[tuple[int, int, int]]:
    """Runs that both have, as two starts and a length. The last reaches both ends."""
    most = min(len(ours), len(theirs))
    tail = next((k for k in range(most) if ours[-1 - k] != theirs[-1 - k]), most)
    head = next((k for k in range(most - tail) if ours[k] != theirs[k]), most - tail)
    a, b = ours[head : len(ours) - tail], theirs[head : len(theirs) - tail]
    middle = []
    if len(a) * len(b) <= _MOST_PAIRS and not set(a).isdisjoint(b):
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
        middle = [(head + i, head + j, size) for i, j, size in blocks[:-1]]
    return [(0, 0, head), *middle, (len(ours) - tail, len(theirs) - tail, tail)]
