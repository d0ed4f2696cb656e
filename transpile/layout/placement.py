"""Takes words and the source's white space, and gives one text.

    int i=get_global_id(0); // x        int i=blockIdx.x * blockDim.x + threadIdx.x; // x

The source is a row of places, each a token or a directive with what stands before it. The longest
series of words that are in the source's order take their places' white space, along with that of
the places that no word took. So every comment is written once, in order. The other words are
spaced as the printer left them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence

from ..emit.words import BETWEEN_ITEMS, CLOSERS, NESTING, Word
from ..language.source import Token, TokenKind
from .indentation import DEEPEST, INDENT
from .spacing import DROPPED, INNER, must_part, trivia, without_dropped


def place_words(
    words: Sequence[Word],
    places: Sequence[int],
    leadings: Sequence[str],
    fillers: Mapping[int, str],
    line_mark: Callable[[Token], str] | None = None,
) -> str:
    """`places` has each word's place, or -1. The last of `leadings` stands before the end.

    `fillers` has the text of the places that are written though no word takes them.
    """
    words, places = [*words, Word("", "\n", BETWEEN_ITEMS)], [*places, len(leadings) - 1]
    lines = _Lines(line_mark)
    cursor = done = 0
    is_intact = True  # the last word with a token had its place, and has its spelling
    for index in longest_rise(places):
        word, place = words[index], places[index]
        if is_intact and word.exact and (index, place) == (done, cursor):  # as most words are
            lines.add(word, trivia(leadings[place]))
            cursor, done = place + 1, index + 1
            continue
        first = index
        while first > done and not words[first - 1].token:
            first -= 1
        gap = trivia(leadings[place])
        if cursor < place:
            passed = "".join(
                trivia(leadings[k]) + fillers.get(k, DROPPED) for k in range(cursor, place)
            )
            is_interior = word.text in CLOSERS or first > done or not is_intact
            if not is_interior or passed.strip(" \t\n" + DROPPED):
                gap = without_dropped(passed + gap)
        at = _best_break(words, first, index) if first < index else index
        for k in range(done, at):
            if words[k].space == "\n" and k >= first and "\n" in gap:
                tail, gap = gap[: gap.index("\n")], gap[gap.index("\n") :]
                lines.parts.append(tail)  # a comment at the end of a line stays there
                if k == done and lines.last == "{" and gap.rpartition("\n")[2].isspace():
                    lines.indent_as(gap)
            follows = k and 0 <= places[k - 1] == places[k] - 1
            plain = follows and not leadings[places[k]].strip(" ")
            lines.add(words[k], leadings[places[k]] if plain else None)
        is_printed = not gap.strip(" \t") and (
            _is_new_sign(word)
            or (index > 0 and _is_new_sign(words[index - 1]))
            or (words[at].space == "\n" and (at > done or not is_intact) and word.text != ";")
        )
        lines.add(words[at], None if is_printed else gap)
        for k in range(at + 1, index + 1):
            lines.add(words[k], None)
        cursor, done, is_intact = place + 1, index + 1, word.exact
    return "".join(lines.parts)


def _is_new_sign(word: Word) -> bool:
    """An operator for a comma, say: the source's spacing is not meant for it."""
    token = word.token
    replaces_sign = token is not None and not word.exact and token.kind is TokenKind.PUNCTUATOR
    return replaces_sign and word.text != "(" and not word.text.isidentifier()


def longest_rise(places: Sequence[int]) -> list[int]:
    """The indexes of a longest series of places that rises, by patience sorting."""
    tops: list[int] = []
    ends: list[int] = []
    before: dict[int, int] = {}
    for index, place in enumerate(places):
        if place < 0:
            continue
        pile = len(tops) if not tops or place > tops[-1] else bisect_left(tops, place)
        if pile == len(tops):
            tops.append(place)
            ends.append(index)
        elif tops[pile] == place:
            continue
        tops[pile], ends[pile] = place, index
        before[index] = ends[pile - 1] if pile else -1
    series = ends[-1:]
    while series and before[series[-1]] >= 0:
        series.append(before[series[-1]])
    return series[::-1]


def _best_break(words: Sequence[Word], first: int, last: int) -> int:
    """Which of some additions, or the word after them, takes that word's white space."""
    level, levels = 0, {}
    for index in range(first, last + 1):
        levels[index] = level
        level += NESTING.get(words[index].text, 0)
    breaks = [
        k for k in levels if words[k].space == "\n" and not (k > first and words[k - 1].ends_line)
    ]
    if breaks and (words[last].text not in CLOSERS or last in breaks):
        return min(reversed(breaks), key=lambda k: (words[k].depth, levels[k]))
    if words[last].text in CLOSERS:
        return last
    return min(levels, key=lambda k: (levels[k], words[k].depth, not words[k].space))


class _Lines:
    def __init__(self, line_mark: Callable[[Token], str] | None) -> None:
        self.parts: list[str] = []
        self.last = ""
        self._line_mark = line_mark
        self._is_marked = False
        self._is_ended = False  # by a directive or a `//` comment
        self._indent = ""  # of the last line that the source began
        self._level = 0  # braces opened since

    def indent_as(self, gap: str) -> None:
        line = gap.rpartition("\n")[2]
        self._indent, self._level = line[: len(line) - len(line.lstrip(" \t"))], 0

    def add(self, word: Word, gap: str | None) -> None:
        """With no gap, the word is spaced as it was printed."""
        text = word.text
        if text == "}" and self._level:
            self._level -= 1
        if gap is None and word.gap is not None:
            gap = word.gap.replace("\n", "\n" + self._indent)
        elif gap is None:
            gap = self._new_line(word) if word.space == "\n" else word.space
        elif "\n" in gap:
            self.indent_as(gap)
        if self._is_ended and ("\n" not in gap or INNER in gap[: gap.index("\n")]):
            gap = self._new_line(word) + gap.lstrip(" \t")
        if text[:1] == "#" and word.ends_line and "\n" not in gap:
            gap = gap.rstrip(" \t") + self._new_line(word)
        if (gap or text) and must_part(self.last, gap or text):
            gap = " " + gap
        self.parts.append(gap)
        if self._line_mark:
            self._is_marked &= "\n" not in gap
            if word.token and not self._is_marked:
                self.parts.append(self._line_mark(word.token))
                self._is_marked = True
        self.parts.append(text)
        self._level += text == "{"
        self.last, self._is_ended = text, text[:1] in "#/" and word.ends_line

    def _new_line(self, word: Word) -> str:
        if word.depth == BETWEEN_ITEMS:
            self._indent, self._level = "", 0
            if not self.last:
                return ""
            return "\n\n" if word.text else "\n"
        return "\n" + self._indent + INDENT * min(self._level, DEEPEST)
