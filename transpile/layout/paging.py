"""Takes the writer's marked text and what was decided for the macros, and gives a `Page`."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import accumulate

from ..frontend.preprocess.lexer import spell
from ..frontend.preprocess.macros import MacroTable
from ..language.diagnostics import Reporter
from ..language.options import Options
from ..language.preprocessed import PassageKind, Preprocessed
from ..language.source import Macro, printable
from .branches import Branches
from .guards import Guards, body_text, text_guard
from .macros import Definition, Kept, Macros
from .outline import Outliner
from .page import (
    FIRST,
    START,
    Choice,
    Define,
    Option,
    Page,
    Statement,
    descendants,
)
from .selection import WAS
from .spacing import INNER, commented
from .writer import Writer, define

_IN_QUOTES = re.compile(r".+[;()]")


class Pager:
    def __init__(self, source: Preprocessed, macros: Macros, kept: Kept) -> None:
        self._source, self._macros, self._kept = source, macros, kept
        self._read = {use.macro for use in source.expansions}
        self._read.update(m for p in source.passages for m in p.consulted.values() if m)

    def definitions(self) -> str:
        """What the text needs before it, to be preprocessed by itself."""
        given = set(self._source.given)
        found = self._kept.definitions.items()
        return "".join(f"{define(m, d)}\n" for m, d in found if d.early or m in given)

    def page(
        self, text: str, writer: Writer, branches: Branches, guards: Guards, digest: bytes
    ) -> Page:
        defines = self._defines(guards)
        passages = self._source.passages
        body = Outliner(passages, branches, defines, self._macros.renamed).items(text, writer)
        page = Page(body, digest, guards=guards.last)
        for macro in self._source.given:
            definition = self._kept.definitions.get(macro)
            if macro in self._macros.passed:
                page.given[macro.name.text] = self._option(macro, guards)
            elif definition:
                page.private.append(Statement(define(macro, definition)))
            else:
                written = f"OpenCL: #define {printable(macro.name.file.text)}"
                page.private.append(Statement(commented(written)))
        for conditional in branches.kept:
            first = passages[conditional.indexes[0] + 1].macro
            if first and conditional.is_default(passages) and self._is_replaceable(first):
                page.defaults[first.name.text] = self._option(first, guards)
        for macro, definition in self._kept.definitions.items():
            if definition.early:
                line = define(macro, definition)
                if definition.standard:
                    line = f"#ifndef {definition.name}{INNER}{line}{INNER}#endif"
                page.constants.append(Statement(line, definition.name))
        page.constants = sorted(set(page.constants), key=lambda statement: statement.macro)
        choices = [item for item in descendants(page.body) if isinstance(item, Choice)]
        page.compared = {name for choice in choices for name in choice.compared}
        asked = (name for choice in choices for name in choice.tested)
        page.words = {*filter(str.isidentifier, self._macros.texts), *page.compared, *asked}
        page.words.update(self._macros.by_name)
        page.history = self._history(page, defines)
        own = [found.name for found in self._kept.definitions.values() if not found.standard]
        names = (n for n in dict.fromkeys(own) if n not in page.given or page.history[n][1:])
        page.defined = [name for name in names if page.history[name][-1][1].body is not None]
        return page

    def _is_replaceable(self, macro: Macro) -> bool:
        """Whether a `-D` with the body of this default would mean what the default does."""
        is_first = self._macros.by_name[macro.name.text][0] is macro
        is_idle = macro not in self._read
        is_verbatim = self._macros.is_verbatim(macro, self._kept)
        return (
            is_first
            and macro.parameters is None
            and _is_comparable(macro)
            and (is_idle or is_verbatim)
        )

    def _option(self, macro: Macro, guards: Guards) -> Option:
        name, found = macro.name.text, self._kept.definitions.get(macro)
        adapted = ""
        if found and not self._macros.is_verbatim(macro, self._kept):
            adapted = f"#undef {name}{INNER}{define(macro, found)}"
        elif not found and (name in self._macros.texts or macro in self._macros.ends):
            adapted = f"#undef {name}"
        verbatim = self._macros.verbatim(macro)
        parameters = verbatim.signature(macro).removeprefix(name)
        table = MacroTable({name: f"{parameters} {spell(macro.body)}"}, Reporter(Options()))
        body = spell(macro.body)
        return Option(
            body,
            macro in guards.fixed or (macro in self._read and bool(adapted)),
            macro in self._read,
            parameters,
            _is_comparable(macro),
            adapted,
            text_guard(macro, verbatim, table),
            f"{WAS}{name}_{body}" if adapted and body.isidentifier() else "",
        )

    def _is_idle(self, macro: Macro | None) -> bool:
        return not macro or not (macro in self._read or macro.name.text in self._macros.texts)

    def _defines(self, guards: Guards) -> dict[int, Define]:
        """What each `#define` and `#undef` does, by its time."""
        ended = {passage: macro for macro, passage in self._macros.ends.items()}
        found = {}
        for time, passage in enumerate(self._source.passages, FIRST):
            if passage.kind in (PassageKind.DEFINE, PassageKind.UNDEF):
                name = self._macros.renamed.get(passage.tokens[2].text) or passage.tokens[2].text
                found[time] = Define(name, None)
                if macro := passage.macro:
                    placed = self._kept.in_place(macro)
                    is_idle = self._is_idle(macro) and self._is_idle(ended.get(passage))
                    body = _body(macro, placed) if placed else None
                    previous = self._source.passages[time - FIRST - 1]
                    is_default = previous.consulted == {macro.name.text: None}
                    found[time] = Define(name, body, is_idle, is_default, guards.beside.get(macro))
        return found

    def _history(
        self, page: Page, defines: dict[int, Define]
    ) -> dict[str, list[tuple[int, Define]]]:
        history: dict[str, list[tuple[int, Define]]] = defaultdict(list)
        for name, option in page.given.items():
            history[name].append((START, Define(name, option.parameters + option.body)))
            if option.adapted:
                history[name].append((FIRST, Define(name, None)))
            if option.witness:
                history[option.witness].append((FIRST, Define(option.witness, "")))
        given = set(self._source.given)
        for macro, found in self._kept.definitions.items():
            is_passed = macro in self._macros.passed
            is_verbatim = is_passed and not page.given[macro.name.text].adapted
            if found.early or (macro in given and not is_verbatim):
                # The others are merged in no set order, so no condition may rely on them.
                change = Define(found.name, _body(macro, found), is_idle=not is_passed)
                history[found.name].append((FIRST, change))
        for time, change in defines.items():
            history[change.name].append((time + 1, change))
        return dict(history)


def _body(macro: Macro, definition: Definition) -> str:
    return definition.signature(macro).removeprefix(definition.name) + body_text(definition)


def _is_comparable(macro: Macro) -> bool:
    """Whether its body can stand in a row of CL_CHECKED."""
    texts = [token.text for token in macro.body]
    levels = list(accumulate(((text == "(") - (text == ")") for text in texts), initial=0))
    is_balanced = min(levels) == levels[-1] == 0
    is_odd = any(text in ("#", "##", macro.name.text) or _IN_QUOTES.match(text) for text in texts)
    return is_balanced and not (is_odd or macro.variadic)
