"""Takes the pages of several configurations, and gives the lines of one text that serves them all.

    #ifdef FAST            #ifdef FAST            #ifdef FAST
    a(x);                  #error ...             a(x);
    #else           and    #else          give    #else
    #error ...             b(x);                  b(x);
    #endif                 #endif                 #endif

Items are aligned by their keys. A branch comes from the configurations that take it. Lines that
differ are each kept, under a generated `#if` (selection.py).
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..emit.words import C_TYPE_WORDS
from .headers import banners
from .indentation import Place
from .page import Choice, Include, Item, Line, Statement
from .placement import longest_rise
from .selection import Configuration, State, condition, directive
from .spacing import packed, unchecked

_IN_CONSTANTS = {*C_TYPE_WORDS, "float", "double", "sizeof"}

MAYBE_UNUSED = "[[maybe_unused]] "  # harmless where a configuration does use the name

FORK: Place = ("", 0)
"""The place of a directive after which a `#line` above it may or may not have been obeyed."""


class Output(NamedTuple):
    text: str
    place: Place | None = None


class Part(NamedTuple):
    """What one configuration has in a stretch of the text."""

    state: State  # at its start
    items: list[Item]


class Merger:
    def __init__(self, names: Sequence[str], output: str = "") -> None:
        """Conditions may ask about `names`. `output` is the file, as `Style.output` has it."""
        self._names, self._output = names, output
        self._forks = 0  # the open conditionals that configurations do not pass in the same way

    def merged(self, parts: Sequence[Part]) -> list[Output]:
        """Each part is a whole list of items, with its last line."""
        lines: list[Output] = []
        waiting: list[Part] = []  # what differs, since the last line that does not
        for cell in _cells(parts):
            if len(_grouped(cell)) == 1:
                lines += self._difference(waiting) if waiting else ()
                lines += self._common(cell)
                waiting = []
            elif not waiting:
                waiting = cell
            else:
                joined = [
                    Part(a.state, a.items + b.items) for a, b in zip(waiting, cell, strict=True)
                ]
                if _length(joined) > _length(waiting) + _length(cell):
                    lines += self._difference(waiting)
                    joined = cell
                waiting = joined
        return lines + (self._difference(waiting) if waiting else [])

    def chosen(self, cases: Sequence[tuple[list[State], list[Output]]]) -> list[Output]:
        """An `#if` with a branch for each case that has lines. The first may be its `#else`."""
        if len(cases) == 1:
            return cases[0][1]
        written = [case for case in (*cases[1:], cases[0]) if case[1]]
        others = [state for states, lines in cases if not lines for state in states]
        near = {word for _, lines in written for line in lines for word in _words(line.text)}
        names = sorted(self._names, key=lambda name: name not in near)
        found: list[Output] = []
        for index, (states, lines) in enumerate(written):
            later = [*others, *(state for case in written[index + 1 :] for state in case[0])]
            text = directive(condition(states, later, names), is_first=not index)
            found += [Output(text if later or not index else "#else", FORK), *lines]
        return [*found, Output("#endif", FORK)] if found else []

    def statements(
        self,
        states: Sequence[State],
        lists: Sequence[Sequence[Statement]],
        *,
        are_definitions: bool = False,
    ) -> tuple[list[str], list[Output]]:
        """The statements of each state, in any order: those for all, and `#if`s for the others."""
        owners: dict[Statement, list[State]] = defaultdict(list)
        for state, statements in zip(states, lists, strict=True):
            for statement in dict.fromkeys(each for each in statements if each.text):
                owners[statement].append(state)
        groups: dict[tuple[State, ...], list[str]] = {tuple(states): []}
        for statement, own in owners.items():
            if len(own) < len(states):
                holds = _defines_nothing_else if are_definitions else _means_the_same
                own = [s for s in states if s in own or holds(statement, own, s)]
            if len(own) == len(states) or not statement.is_minor:
                groups.setdefault(tuple(own), []).append(statement.text)
        common = groups.pop(tuple(states))
        chains: list[list[tuple[list[State], list[Output]]]] = []
        for group, lines in groups.items():
            free = (c for c in chains if all(set(group).isdisjoint(case[0]) for case in c))
            if (chain := next(free, None)) is None:
                chains.append(chain := [])
            chain.append((list(group), [*map(Output, packed(lines))]))
        for chain in chains:
            if rest := [state for state in states if all(state not in case[0] for case in chain)]:
                chain.insert(0, (rest, []))
        return common, [line for chain in chains for line in self.chosen(chain)]

    def _difference(self, parts: list[Part]) -> list[Output]:
        groups = _grouped(parts)
        items = [item for group in groups for item in group[0].items]
        if all(isinstance(item, Line) and not item.text.strip() for item in items):
            return self._common(groups[0])
        self._forks += 1
        cases = [([part.state for part in group], self._common(group)) for group in groups]
        self._forks -= 1
        return self.chosen(cases)

    def _common(self, parts: list[Part]) -> list[Output]:
        """Of parts that have the same lines, and the same places for their other items."""
        lines = []
        for index, item in enumerate(parts[0].items):
            if isinstance(item, Line):
                if item.key is not None:
                    alike = (part.items[index] for part in parts)
                    text = max((line.text for line in alike if isinstance(line, Line)), key=len)
                    lines.append(Output(text, item.place))
                if item.defines and self._forks:
                    lines += _guards_beside(parts, index)
            elif isinstance(item, Include):
                lines += self._include(parts[0].state.of, item)
            else:
                choices = [(part.state.of, part.items[index]) for part in parts]
                lines += self._choice([(of, c) for of, c in choices if isinstance(c, Choice)])
        return lines

    def _include(self, configuration: Configuration, include: Include) -> list[Output]:
        if not configuration.is_apart:
            header = configuration.draft.style.shared_headers[include.path]
            name = posixpath.relpath(f"/{header}", posixpath.dirname(f"/{self._output}"))
            return [Output(f'#include "{name}"{include.rest}')]
        opening, closing = banners(include.path)
        if include.body is None:
            return [Output(include.rest)] if include.rest else []
        body = self._common([Part(State(configuration, include.time), include.body)])
        return [Output(opening), *body, Output(closing + include.rest)]

    def _choice(self, choices: list[tuple[Configuration, Choice]]) -> list[Output]:
        first = choices[0][1]
        is_varied = is_fork = len({choice.taken for _, choice in choices}) > 1
        self._forks += is_fork
        outcomes = 0  # that compile
        lines = []
        for index, branch in enumerate(first.branches):
            asking = [(of, choice) for of, choice in choices if choice.taken >= index]
            taking = [Part(State(of, c.time), c.body) for of, c in asking if c.taken == index]
            texts = dict.fromkeys(choice.branches[index].directive for _, choice in asking)
            text = next(iter(texts), branch.directive)
            if len(texts) > 1:
                others = [State(of, choice.time) for of, choice in asking if choice.taken > index]
                test = condition([part.state for part in taking], others, self._names)
                text, is_varied = f"#{'elif' if index else 'if'} {test} {branch.original}", True
            own = [Output(branch.indent + text + branch.rest, FORK if is_varied else None)]
            skipping = max((c.branches[index] for _, c in choices), key=lambda b: b.is_stopped)
            outcomes += bool(taking) or not skipping.is_stopped
            if branch is first.branches[-1]:
                lines += [Output(branch.indent + line) for line in skipping.skipped if not taking]
                lines += own
            else:
                lines += own + (self.merged(taking) if taking else [*map(Output, skipping.skipped)])
        self._forks -= is_fork
        for of, choice in choices if outcomes > 1 and not first.is_default else ():
            of.is_varied |= is_varied
            of.tested |= choice.tested
            of.compared |= choice.compared
            names = choice.tested | choice.compared
            if choice.answers:
                of.answers.setdefault(min(names), {}).update(choice.answers)
            else:
                of.entangled |= names
            of.missing.update(
                name for name in names if State(of, choice.time).body_of(name) is None
            )
        return lines


def _guards_beside(parts: Sequence[Part], index: int) -> list[Output]:
    """For a `#define` that only some configurations have: here its guard needs no `#if`."""
    found = {}
    for state, items in parts:
        line = items[index]
        assert isinstance(line, Line) and line.defines
        name, guard = line.defines.name, line.defines.guard
        of, default = state.of, state.of.page.defaults.get(name)
        if guard is not None and (not default or default.is_fixed):
            of.guarded.add(name)
            if line.defines.is_default:  # an option would skip the guard too, so a row must see it
                of.is_varied = True
                (of.compared if default else of.missing).add(name)
            indent = line.text[: len(line.text) - len(line.text.lstrip())]
            found[guard] = Output(indent + unchecked(guard))
    return [line for guard, line in found.items() if guard]


def _defines_nothing_else(statement: Statement, owners: list[State], state: State) -> bool:
    """Whether a definition that a state does not need is harmless there."""
    return bool(statement.macro) and statement.macro not in state.of.page.history


def _means_the_same(guard: Statement, owners: list[State], state: State) -> bool:
    """Whether a guard that a state does not need holds there, as it does for one that needs it."""
    name = guard.macro
    if name in state.of.page.given or name in state.of.page.defaults:
        if guard.form == "type":  # of any two plain numbers that look alike
            shapes = [
                re.sub(r"\b\d{1,9}", "0", s.merged_body_of(name) or "") for s in (state, *owners)
            ]
            return shapes[0] in shapes[1:] and bool(re.fullmatch(r"[-0.f]+", shapes[0]))
        return False
    if guard.form == "text":
        return bool(name) and state.merged_body_of(name) == owners[0].merged_body_of(name)
    waiting = name.split(" or ")
    for word in waiting:  # which grows
        body = state.merged_body_of(word)
        if body != owners[0].merged_body_of(word) or (body is None and word not in _IN_CONSTANTS):
            return False
        waiting += [inner for inner in _words(body or "") if inner not in waiting]
    return True


def _cells(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Cuts all parts alike: into items with the same key in each, and what is between those."""
    if len(parts) == 1:
        yield list(parts)
        return
    starts = [0] * len(parts)
    for indexes in _aligned([[item.key for item in part.items] for part in parts]):
        for begins, ends in (starts, indexes), (indexes, starts := [k + 1 for k in indexes]):
            if begins != ends:
                yield _without_idle(
                    [
                        Part(state._replace(time=items[a].time), items[a:b])
                        for (state, items), a, b in zip(parts, begins, ends, strict=True)
                    ]
                )


def _aligned(keys: list[list[Hashable]]) -> list[list[int]]:
    """For each key that all have in the same order, its index in each."""
    found = [[index] for index in range(len(keys[0]))]
    for others in keys[1:]:
        indexes = {key: index for index, key in enumerate(others)}
        places = [indexes.get(keys[0][row[0]], -1) for row in found]
        found = [[*found[k], places[k]] for k in longest_rise(places)]
    return found


def _without_idle(cell: list[Part]) -> list[Part]:
    """A configuration that does not use a macro takes another's `#define` of it."""
    lines = [item for _, items in cell if len(items) == 1 if isinstance(item := items[0], Line)]
    if len(lines) < len(cell) or any(line.key != lines[0].key for line in lines):
        return cell
    changes = [line.defines for line in lines if line.defines]
    if len(changes) < len(lines):
        return cell
    best = min(range(len(lines)), key=lambda k: (changes[k].is_idle, changes[k].body is None))
    found = []
    for part, line, change in zip(cell, lines, changes, strict=True):
        if change.is_idle:
            part.state.of.borrowed[line.time + 1] = changes[best]
            part = Part(part.state, [replace(line, text=lines[best].text)])
        found.append(part)
    return found


def _grouped(parts: Sequence[Part]) -> list[list[Part]]:
    if len(parts) == 1:
        return [list(parts)]
    groups: dict[Hashable, list[Part]] = defaultdict(list)
    for part in parts:
        groups[tuple(map(_identity, part.items))].append(part)
    return list(groups.values())


def _identity(item: Item) -> Hashable:
    if isinstance(item, Line):
        return item.text if item.defines else item.text.replace(MAYBE_UNUSED, "")
    return item.key, item.path if isinstance(item, Include) else len(item.branches)


def _length(parts: Sequence[Part]) -> int:
    """How many lines an `#if` among these takes."""
    return 1 + sum(1 + len(group[0].items) for group in _grouped(parts) if group[0].items)


def _words(text: str) -> list[str]:
    return re.findall(r"(?<![\w.])[A-Za-z_]\w*", text)
