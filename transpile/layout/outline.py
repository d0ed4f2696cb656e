"""Takes the writer's marked text, and gives it as a tree of lines, conditionals and includes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Mapping

from ..frontend.preprocess.lexer import spell
from ..language.preprocessed import Passage, PassageKind
from .branches import Branches, Conditional, is_settable, original
from .indentation import place_of
from .page import FIRST, Branch, Choice, Define, Include, Item, Line
from .spacing import INNER
from .writer import DIRECTIVE_MARK, LINE_MARK, MARKS, Writer


class Outliner:
    def __init__(
        self,
        passages: list[Passage],
        branches: Branches,
        defines: Mapping[int, Define],
        renamed: Mapping[str, str],
    ) -> None:
        """`defines` says what each `#define` and `#undef` does, by its time."""
        self._passages, self._branches = passages, branches
        self._defines, self._renamed = defines, renamed
        self._owners = {p: found for found in branches.kept for p in found.directives}
        self._bodies: list[list[Item]] = [[]]  # that are open
        self._choices: list[Choice] = []
        self._includes: list[Include] = []
        self._skipped: list[str] | None = None  # takes the lines, within a branch that is not taken
        self._counts = Counter[Hashable]()
        self._time, self._mark = FIRST, ("", 0)  # of the last line that has a place in the source

    def items(self, text: str, writer: Writer) -> list[Item]:
        for line in text.split("\n") if text else ():
            plain = MARKS.sub("", line)
            if found := DIRECTIVE_MARK.search(line):
                indent, rest = (MARKS.sub("", part) for part in line.split(found[0]))
                self._directive(int(found[1]), indent, found[2], rest)
            elif self._skipped is not None:
                self._skipped.append(plain)
            elif found := LINE_MARK.search(line):
                place = place_of(writer.tokens[int(found[1])], line.count(INNER, 0, found.start()))
                self._mark = os.path.basename(place[0]), place[1]
                self._bodies[-1].append(Line(self._key(), self._time, plain, place))
            else:
                self._bodies[-1].append(Line(self._key(plain), self._time, plain))
        return self._close()

    def _key(self, text: str | None = None) -> Hashable:
        """A line with no place of its own is known by its text, and the last place before it."""
        place = self._mark, text
        self._counts[place] += 1
        return place, self._counts[place]

    def _close(self) -> list[Item]:
        self._bodies[-1].append(Line(None, self._time, ""))
        return self._bodies.pop()

    def _directive(self, index: int, indent: str, text: str, rest: str) -> None:
        passage, body = self._passages[index], self._bodies[-1]
        start = passage.tokens[0]
        self._time, self._mark = FIRST + index, (os.path.basename(start.file.name), -start.offset)
        if conditional := self._owners.get(passage):
            self._branch(conditional, Branch(indent, text, original(passage), rest), passage)
        elif passage.kind is PassageKind.END_OF_FILE:
            include = self._includes.pop()
            include.body, include.rest = self._close(), rest
        elif passage.path:
            body.append(include := Include(self._key(), self._time, passage.path, rest, None))
            if passage.kind is PassageKind.INCLUDE:
                self._includes.append(include)
                self._bodies.append([])
        else:
            line = indent + text + rest
            body.append(Line(self._key(), self._time, line, None, self._defines[self._time]))
        self._time += 1

    def _branch(self, conditional: Conditional, branch: Branch, passage: Passage) -> None:
        if passage is conditional.directives[0]:
            self._choices.append(self._choice(conditional))
            self._bodies[-1].append(self._choices[-1])
        choice, self._skipped = self._choices[-1], None
        index = len(choice.branches)
        choice.branches.append(branch)
        if index == choice.taken + 1:
            choice.body = self._close()
        if passage is conditional.directives[-1]:
            error = self._branches.missing.get(conditional)
            branch.skipped = ["#else", error] if error else []
            branch.is_stopped = bool(error) or conditional.has_else
            self._choices.pop()
        elif index == choice.taken:
            self._bodies.append([])
        else:
            is_refused = conditional.is_refused(index, self._passages)
            branch.is_stopped = is_refused or passage in conditional.refusals
            self._skipped = branch.skipped

    def _choice(self, conditional: Conditional) -> Choice:
        from .hints import tested_and_compared

        directives, renamed = conditional.directives, self._renamed
        names = {
            name
            for passage in directives
            for name, macro in passage.consulted.items()
            if (renamed.get(name) if macro else is_settable(name))
        }
        consulted = {renamed.get(name, name) for p in directives for name in p.consulted}
        tested, compared = tested_and_compared(directives)
        indirect = names - tested - compared  # in the body of a macro, where they may be either
        return Choice(
            self._key(),
            self._time,
            [],
            conditional.taken,
            [],
            frozenset(renamed.get(name) or name for name in names & tested | indirect),
            frozenset(renamed.get(name) or name for name in names & compared | indirect),
            _answers(conditional) if names == consulted and len(names) == 1 else {},
            not conditional.is_choice(self._passages),
        )


def _answers(conditional: Conditional) -> dict[str, bool]:
    found = {}
    for passage in conditional.directives[: conditional.taken + 1]:
        word, rest = passage.tokens[1].text, passage.tokens[2:]
        if word in ("ifdef", "ifndef"):
            found[f"defined {rest[0].text}"] = passage.taken == (word == "ifdef")
        elif word in ("if", "elif"):
            found[spell(rest)] = passage.taken
    return found
