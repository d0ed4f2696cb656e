"""Takes a branch that was not translated, and gives options that select it, by trying some."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

from ..frontend.preprocess.conditions import ConditionError, answer_queries, evaluate
from ..frontend.preprocess.expander import Expander
from ..frontend.preprocess.lexer import spell
from ..frontend.preprocess.macros import MacroTable
from ..frontend.preprocess.predefined import predefined
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.options import Options
from ..language.preprocessed import Passage
from ..language.source import BUILT_IN, COMMAND_LINE, Macro, Token, TokenKind

_MOST_TRIED = 150  # for one branch
_MOST_FAILURES = 10_000  # for a whole program
_MOST_FLAGS = 3
_MOST_EARLIER = 16  # of the conditions before a branch, which must all be false
_TESTED = re.compile(r"\b(?:ifn?def|defined)\b[ (]*(\w+)")
_VERSIONS = ("1.0", "1.1", "1.2", "2.0", "3.0")


class _Setting(NamedTuple):
    flag: str
    name: str
    body: str | None


class Hints:
    """Is shown the definitions in order, and asked about a conditional where that begins."""

    def __init__(self, options: Options) -> None:
        self._reporter = Reporter(Options(no_warnings=True))
        self.table = MacroTable(predefined(options), self._reporter)
        self.defaults: set[Macro] = set()  # the source defines them unless an option has
        self._failures = 0

    def flags(self, directives: Sequence[Passage], index: int, taken: int) -> str:
        """What selects the branch at `index` rather than that at `taken`; nothing if unknown."""
        earlier = [*directives[taken : taken + (taken < index)]]
        earlier += directives[max(0, index - _MOST_EARLIER) : index]
        own = directives[index]
        try:
            for settings in islice(self._candidates([own, *earlier[:2]]), _MOST_TRIED):
                if self._selects(own, earlier, settings):
                    return " ".join(setting.flag for setting in settings)
                self._failures += 1
                if self._failures > _MOST_FAILURES:
                    break
        except CompileError:
            self._reporter.diagnostics.clear()
        return ""

    def _candidates(self, directives: list[Passage]) -> Iterator[tuple[_Setting, ...]]:
        expander = self._expander()
        tokens = [t for d in directives for t in expander.expand(d.tokens[2:], [], condition=True)]
        tokens += [use.use for use in expander.expansions]
        names = dict.fromkeys(t.text for t in tokens if t.kind is TokenKind.IDENTIFIER)
        numbers = [int(t.text) for t in tokens if t.text.isdecimal() and len(t.text) < 10]
        values = [*numbers, *(n + step for n in numbers for step in (1, -1) if n + step > 0), 1, 0]
        lines = " ".join(spell(directive.tokens) for directive in directives)
        tested = set(_TESTED.findall(lines)) - set(re.findall(r"\w+", _TESTED.sub("", lines)))
        choices = [self._settings(name, [] if name in tested else values) for name in names]
        choices = [found for found in choices if found]
        for count in range(1, _MOST_FLAGS + 1):
            for chosen in combinations(choices, count):
                yield from product(*chosen)

    def _settings(self, name: str, values: list[int]) -> list[_Setting]:
        """There are no values for a name that is only tested for being defined."""
        macro = self.table.get(name)
        origin = macro.name.file.name if macro else ""
        if name in ("__OPENCL_C_VERSION__", "__OPENCL_VERSION__"):
            versions = _VERSIONS if "_C_" in name else _VERSIONS[2:]
            return [_Setting(f"-cl-std=CL{v}", name, f"{v[0]}{v[2]}0") for v in versions]
        if name == "__FAST_RELAXED_MATH__" and not macro:
            return [_Setting("-cl-fast-relaxed-math", name, "1")]
        removed = [_Setting(f"-U {name}", name, None)]
        if origin == BUILT_IN:
            return [] if values or name.startswith("CL_VERSION") else removed
        if name == "defined" or (macro and origin != COMMAND_LINE and macro not in self.defaults):
            return []
        if not values:
            return (
                removed * (origin == COMMAND_LINE) if macro else [_Setting(f"-D {name}", name, "1")]
            )
        given = [_Setting(f"-D {name}={n}", name, str(n)) for n in dict.fromkeys(values)]
        return given + removed * (origin == COMMAND_LINE)

    def _selects(self, own: Passage, earlier: list[Passage], settings: Sequence[_Setting]) -> bool:
        entries = self.table.entries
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
            return (rest[0].text in self.table.entries) == (word.text == "ifdef")
        rest = self._expander().expand(rest, [], condition=True)
        rest = answer_queries(rest, self.table.entries.__contains__, lambda *_: False)
        return bool(evaluate(rest, word))

    def _expander(self) -> Expander:
        return Expander(self.table, self._reporter, lambda _: "0")
