"""Takes the words of one macro use, and matches them as a body and its arguments.

    #define ROOT(x) native_sqrt(x)      `sqrtf(a + 1)` is the body `sqrtf(x)`, with `a + 1` for `x`

What came from a parameter is an argument, and the rest is the body, as the translation left it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from ..emit.printed import BINARY
from ..emit.words import NESTING, Word
from ..frontend.preprocess.expander import quote
from ..language.classes import frozen, node
from ..language.source import Expansion, Macro, TokenKind

_NO_OPERATORS = re.compile(r"(?<=\bcl_make) <[\w ]*>|\"(?:[^\"\\]|\\.)*\"")


@frozen
class Body:
    """What a `#define` of the output says."""

    parameters: tuple[str, ...]
    texts: tuple[str, ...]


@node
class Match:
    body: Body
    words: list[Word]  # the body's
    slots: list[int]  # for each, where it is in the source's body, or -1
    arguments: dict[str, list[Word]]  # of the parameters that are neither pasted nor unused
    pasted: set[str]


def balanced(words: list[Word], start: int, end: int) -> tuple[int, int]:
    """A stretch, with the additions on either side that open or close its brackets."""
    level = lowest = 0
    for word in words[start:end]:
        level += NESTING.get(word.text, 0)
        lowest = min(lowest, level)
    unclosed, index = level - lowest, start
    while lowest and index and not words[index - 1].token:
        index -= 1
        if not (lowest := lowest + NESTING.get(words[index].text, 0)):
            before = words[index - 1] if index else Word("")
            is_called = not before.token and before.text.isidentifier() and not words[index].space
            start = index - is_called
    index = end
    while unclosed and index < len(words) and not words[index].token:
        index += 1
        if not (unclosed := unclosed + NESTING.get(words[index - 1].text, 0)):
            end = index
    return start, end


def match_use(expansion: Expansion, run: list[Word]) -> Match | None:
    """An added cast goes into its argument, where it concerns one use alone, if it can."""
    return _read(expansion, run, greedy=True) or _read(expansion, run, greedy=False)


def _read(expansion: Expansion, run: list[Word], *, greedy: bool) -> Match | None:
    macro = expansion.macro
    words: list[Word] = []
    slots: list[int] = []
    arguments: dict[str, list[Word]] = {}
    pasted: set[str] = set()
    holes: set[Word] = set()  # the parameters among the words

    def add(word: Word, like: Word) -> None:
        anchor = like.anchor
        words.append(word)
        slots.append(anchor.slot if anchor and anchor.expansion is expansion else -1)

    def add_written(slot: int, at: int, space: str) -> None:
        word = Word(macro.body[slot].text, space, token=macro.body[slot], exact=True)
        words.insert(at, word)
        slots.insert(at, slot)
        if word.text in (macro.parameters or ()):
            holes.add(word)

    done = 0
    for start, end, slot in [*_stretches(macro, run, greedy), (len(run), len(run), -1)]:
        for word in run[done:start]:
            if word.text.startswith("#pragma "):
                add(Word("_Pragma", word.space, token=word.token), word)
                for text in ("(", quote(word.text.removeprefix("#pragma ")), ")"):
                    add(Word(text), Word(""))
            else:
                add(word, word)
        done, stretch = end, run[start:end]
        if chain := _chains(macro).get(slot):
            if not all(word.exact for word in stretch):
                return None
            for each in chain:
                add_written(each, len(words), stretch[0].space if each == chain[0] else " ")
                pasted.add(macro.body[each].text)
        elif stretch:
            name, first = macro.body[slot].text, next(word for word in stretch if word.token)
            earlier = arguments.setdefault(name, stretch)
            if _texts(earlier) != _texts(stretch) or not _is_one_argument(macro, name, stretch):
                return None
            hole = Word(name, stretch[0].space, token=first.token, exact=True)
            holes.add(hole)
            add(hole, first)

    given = dict(zip(macro.parameters or (), expansion.arguments, strict=False))
    for slot, token in enumerate(macro.body if macro.parameters else ()):
        if token.text in (macro.parameters or ()) and slot not in _chains(macro):
            if not given.get(token.text):
                add_written(
                    slot, next((k for k, s in enumerate(slots) if s > slot), len(slots)), ""
                )
            elif token.text not in arguments:
                return None
    if any(not word.exact for name in pasted for word in arguments.get(name, ())):
        return None  # `long` cannot be both pasted and `long long`
    parameters = _uncaptured(macro, words, holes)
    return Match(Body(parameters, _texts(words)), words, slots, arguments, pasted)


def _stretches(macro: Macro, run: list[Word], greedy: bool) -> list[tuple[int, int, int]]:
    """Where in the run each parameter or pasted token is, and its slot."""
    chains = _chains(macro)
    found: list[tuple[int, int, int]] = []
    is_open = False
    for index, word in enumerate(run):
        if token := word.token:
            slot = chains[token.slot][0] if token.slot in chains else token.slot
            if not token.argument and slot not in chains:
                is_open = False
            elif is_open and found[-1][2] == slot:
                found[-1] = (found[-1][0], index + 1, slot)
            else:
                found.append((index, index + 1, slot))
                is_open = True
    done = 0
    for k, (start, end, slot) in enumerate(found):
        if slot not in chains:
            start, end = _with_additions(run, start, end) if greedy else balanced(run, start, end)
            found[k] = (max(start, done), end, slot)
        done = end
    return found


def _with_additions(run: list[Word], start: int, end: int) -> tuple[int, int]:
    """The stretch with the cast or call that was added around it. A mask belongs in the body."""
    start, end = balanced(run, start, end)
    first = start
    while first and not run[first - 1].token:
        first -= 1
    opens = run[first].text == "(" or (first + 1 < len(run) and run[first + 1].text == "(")
    first, last = balanced(run, first, end)
    return (first, last) if opens and set(_texts(run[end:last])) <= {")"} else (start, end)


@lru_cache(maxsize=64)
def _chains(macro: Macro) -> dict[int, range]:
    """For each slot that `#` or `##` works on, all the slots that are joined with it."""
    chains: dict[int, range] = {}
    texts = [token.text for token in macro.body]
    start = 0
    for slot, text in enumerate(texts):
        stringifies = text == "#" and macro.parameters is not None
        if not (stringifies or "##" in texts[slot : slot + 2]):
            if slot > start:
                chains |= dict.fromkeys(range(start, slot + 1), range(start, slot + 1))
            start = slot + 1
    return chains


def _texts(words: list[Word]) -> tuple[str, ...]:
    return tuple(word.text for word in words)


def _is_one_argument(macro: Macro, name: str, words: list[Word]) -> bool:
    takes_commas = macro.variadic and name == (macro.parameters or ())[-1]
    level = 0
    for word in words:
        level += (word.text == "(") - (word.text == ")")
        if level < 0 or word.ends_line or (word.text == "," and not level and not takes_commas):
            return False
    return not level


def _uncaptured(macro: Macro, words: list[Word], holes: set[Word]) -> tuple[str, ...]:
    """Renames a parameter that would replace a word of the translation, as in `threadIdx.x`."""
    others = {word.text for word in words if word not in holes}
    names = {name: name for name in macro.parameters or ()}
    for name in names:
        while names[name] in others or (names[name] != name and names[name] in names):
            names[name] += "_"
        others.add(names[name])
    for hole in holes:
        hole.text = names[hole.text]
    return tuple(names.values())


def is_faithful(macro: Macro, match: Match) -> bool:
    """Whether a body that the translation changed still means what the author's did.

    A constant may only gain a suffix. What bound as tightly as a call must still do so, or the
    next use that someone writes would be wrong.
    """
    texts, written = match.body.texts, [token.text for token in macro.body]
    if not any(token.kind is TokenKind.IDENTIFIER for token in macro.body):
        return [text.rstrip("fFlLuU") for text in texts] == [t.rstrip("fFlLuU") for t in written]
    if any(word.ends_line or word.is_comment for word in match.words):
        return False
    (level, operators), (was, earlier) = _outline(texts), _outline(written)
    return level == was and operators <= earlier


def _outline(texts: Iterable[str]) -> tuple[int, Counter[str]]:
    """How many brackets are left open, and the operators that are outside all brackets."""
    level, operators = 0, Counter[str]()
    for text in _NO_OPERATORS.sub("", " ".join(texts)).split():
        if not level and (text in BINARY or text in ("?", ",", "=")):
            operators[text] += 1
        level += NESTING.get(text, 0)
    return level, operators
