"""Takes a branch that was not translated, and gives options that select it, by trying some."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice, pairwise, product
from typing import NamedTuple

from ..frontend.preprocess.conditions import ConditionError, answer_queries, evaluate
from ..frontend.preprocess.expander import Expander
from ..frontend.preprocess.lexer import spell
from ..frontend.preprocess.macros import MacroTable
from ..frontend.preprocess.predefined import predefined
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.options import Options
from ..language.preprocessed import Passage, PassageKind, Preprocessed
from ..language.source import BUILT_IN, COMMAND_LINE, Macro, Token, TokenKind

_MOST_TRIED = 150  # for one branch
_MOST_FAILURES = 10_000  # for a whole program
_MOST_FLAGS = 3
_MOST_EARLIER = 16  # of the conditions before a branch, which must all be false
_TESTED = re.compile(r"\b(?:ifn?def|defined)\b[ (]*(\w+)")
_VERSIONS = ("1.0", "1.1", "1.2", "2.0", "3.0")


class Setting(NamedTuple):
    flag: str
    name: str
    body: str | None


def tested_and_compared(directives: Iterable[Passage]) -> tuple[set[str], set[str]]:
    """The names that some directives ask to be defined, and the other words in them."""
    lines = " ".join(spell(directive.tokens) for directive in directives)
    return set(_TESTED.findall(lines)), set(re.findall(r"\w+", _TESTED.sub("", lines)))


class Hints:
    """Follows the definitions of a program, and is asked about a conditional where that begins."""

    def __init__(self, options: Options, may_set: Callable[[str], bool] = bool) -> None:
        self._reporter = Reporter(Options(no_warnings=True))
        self._table = MacroTable(predefined(options), self._reporter)
        self._defaults: set[Macro] = set()  # the source defines them unless an option has
        self._may_set = may_set
        self._failures = 0
        for name, body in options.macros:
            if body is None:
                self._table.undefine(name)

    def following(self, source: Preprocessed) -> Iterator[Passage]:
        """Each passage, once the definitions before it are in force."""
        self._table.entries |= {macro.name.text: macro for macro in source.given}
        for previous, passage in pairwise([source.passages[-1], *source.passages]):
            yield passage
            if passage.kind is PassageKind.UNDEF:
                self._table.undefine(passage.tokens[2].text)
            elif macro := passage.macro:
                self._table.entries[macro.name.text] = macro
                if previous.consulted == {macro.name.text: None}:
                    self._defaults.add(macro)

    def settings(self, directives: Sequence[Passage], index: int, taken: int) -> Sequence[Setting]:
        """What selects the branch at `index` rather than that at `taken`; nothing if unknown."""
        earlier = [*directives[taken : taken + (taken < index)]]
        earlier += directives[max(0, index - _MOST_EARLIER) : index]
        own = directives[index]
        try:
            for settings in islice(self._candidates([own, *earlier[:2]]), _MOST_TRIED):
                if self._selects(own, earlier, settings):
                    return settings
                self._failures += 1
                if self._failures > _MOST_FAILURES:
                    break
        except CompileError:
            self._reporter.diagnostics.clear()
        return ()

    def _candidates(self, directives: list[Passage]) -> Iterator[tuple[Setting, ...]]:
        expander = self._expander()
        tokens = [t for d in directives for t in expander.expand(d.tokens[2:], [], condition=True)]
        tokens += [use.use for use in expander.expansions]
        names = dict.fromkeys(t.text for t in tokens if t.kind is TokenKind.IDENTIFIER)
        numbers = [int(t.text) for t in tokens if t.text.isdecimal() and len(t.text) < 10]
        values = [*numbers, *(n + step for n in numbers for step in (1, -1) if n + step > 0), 1, 0]
        tested, compared = tested_and_compared(directives)
        choices = [
            self._settings(name, [] if name in tested - compared else values)
            for name in filter(self._may_set, names)
        ]
        choices = [found for found in choices if found]
        for count in range(1, _MOST_FLAGS + 1):
            for chosen in combinations(choices, count):
                yield from product(*chosen)

    def _settings(self, name: str, values: list[int]) -> list[Setting]:
        """There are no values for a name that is only tested for being defined."""
        macro = self._table.get(name)
        origin = macro.name.file.name if macro else ""
        if name in ("__OPENCL_C_VERSION__", "__OPENCL_VERSION__"):
            versions = _VERSIONS if "_C_" in name else _VERSIONS[2:]
            return [Setting(f"-cl-std=CL{v}", name, f"{v[0]}{v[2]}0") for v in versions]
        if name == "__FAST_RELAXED_MATH__" and not macro:
            return [Setting("-cl-fast-relaxed-math", name, "1")]
        removed = [Setting(f"-U {name}", name, None)]
        if origin == BUILT_IN:
            return [] if values or name.startswith("CL_VERSION") else removed
        if name == "defined" or (macro and origin != COMMAND_LINE and macro not in self._defaults):
            return []
        if not values:
            return (
                removed * (origin == COMMAND_LINE) if macro else [Setting(f"-D {name}", name, "1")]
            )
        given = [Setting(f"-D {name}={n}", name, str(n)) for n in dict.fromkeys(values)]
        return given + removed * (origin == COMMAND_LINE)

    def _selects(self, own: Passage, earlier: list[Passage], settings: Sequence[Setting]) -> bool:
        entries = self._table.entries
        before = {s.name: entries.pop(s.name) for s in settings if s.name in entries}
        entries |= {s.name: f" {s.body}" for s in settings if s.body is not None}
        try:
            return self._holds(own.tokens) and not any(self._holds(d.tokens) for d in earlier)
        except ConditionError:
            return False
        finally:
            for setting in settings:
                entries.pop(setting.name, None)
            entries |= before

    def _holds(self, tokens: list[Token]) -> bool:
        _, word, *rest = tokens
        if word.text in ("else", "endif"):
            return True
        if word.text in ("ifdef", "ifndef"):
            return (rest[0].text in self._table.entries) == (word.text == "ifdef")
        rest = self._expander().expand(rest, [], condition=True)
        rest = answer_queries(rest, self._table.entries.__contains__, lambda *_: False)
        return bool(evaluate(rest, word))

    def _expander(self) -> Expander:
        return Expander(self._table, self._reporter, lambda _: "0")
