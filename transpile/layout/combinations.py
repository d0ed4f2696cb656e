"""Takes the merged configurations of one program, and gives guards that admit no other.

    CL_CHECKED(FAST,                         FAST must be undefined in a row that lacks it.
        CL_ROW(T=float; N=4),
        CL_BUT(FAST; T=long));

A row holds only what its translation depends on; templates/layout/guards.j2 explains the entries.
A macro that was checked with every combination of the others stands apart, and often needs no
guard. If only conditions read its value, any value will do that they answer as a checked one.
Flags that only choose among the branches of one conditional need none either.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from .guards import render
from .merging import Merger, Output
from .page import END, START, Choice, Include, Statement, descendants
from .selection import NUMBER, UNKNOWN, Configuration, State, alike
from .spacing import INNER, WIDTH, packed, unchecked

_ADVICE = (
    "// For another combination, translate again with --also; or check the code, and add a row."
)
_MOST_ALONE = 6  # options with one value each. More are shorter as one row than as a guard each.
_MOST_CONDITIONS = 10  # whose answers are tried in all combinations
_ANY, _DEFINED, _UNDEFINED = "?", "", None  # what follows a name in a row
_UNASKED = " "  # as _ANY or as _UNDEFINED, whichever a row need not say

_Row = tuple[str | None, ...]


class Combinations:
    def __init__(self, configurations: Sequence[Configuration], names: Sequence[str]) -> None:
        """Conditions may ask about `names`."""
        self._all, self._names = configurations, names

    def last_guards(self) -> list[list[Statement]]:
        """Of each configuration. Where no `#if` can choose a guard, options keep their values."""
        found = {each: [g for g in each.page.guards if _is_needed(g, each)] for each in self._all}
        for group in alike([State(each, END) for each in self._all], self._names):
            common = [g for g in found[group[0]] if all(g in found[each] for each in group[1:])]
            options = [each.page.defaults | each.page.given for each in group]
            bodies = {(name, option.body) for own in options for name, option in own.items()}
            counts = Counter(name for name, _ in bodies)
            names = {name for name, count in counts.items() if count > 1}
            for each in group:
                if len(found[each]) > len(common):
                    each.is_varied = True
                    each.compared |= names
                    each.entangled |= names
                    found[each] = common
        pins = self._pins()
        return [guards + pins for guards in found.values()]

    def _pins(self) -> list[Statement]:
        """Guards for the source's own constants on which a choice among branches depends."""
        names = {name for each in self._all if each.is_varied for name in each.compared}
        found = []
        for name in sorted(names):
            bodies = {State(each, END).merged_body_of(name) for each in self._all}
            is_option = any(name in e.page.given or name in e.page.defaults for e in self._all)
            body = next(iter(bodies))
            if (
                len(bodies) == 1
                and body
                and re.fullmatch(r"\w+", body)
                and not (is_option or any(name in e.guarded for e in self._all))
            ):
                found.append(Statement(render("text", name, body), name, "text"))
        return found

    def guards(self, *, with_number: bool) -> tuple[list[Output], list[str]]:
        """Those that must stand before the program, and those that can follow it."""
        given = [each.page.given for each in self._all]
        apart = {name for own in given for name, option in own.items() if not option.is_comparable}
        forms = {(name, o.parameters) for own in given for name, o in own.items()}
        apart |= {name for name, count in Counter(name for name, _ in forms).items() if count > 1}
        wanted = [
            [Statement(o.guard) for name, o in own.items() if name in apart and o.is_fixed]
            for own in given
        ]
        states = [State(each, START) for each in self._all]
        common, chosen = Merger(self._names).statements(states, wanted)
        names = dict.fromkeys(name for each in self._all for name in _settable(each))
        columns = [name for name in names if name not in apart]
        columns += [NUMBER] if with_number else []
        rows = dict.fromkeys(zip(*(self._column(name) for name in columns), strict=True))
        tables: dict[bool, list[str]] = {False: common, True: []}
        constant: dict[bool, dict[str, str | None]] = {False: {}, True: {}}
        for table, its_rows in _factors(columns, list(rows)):
            is_late = all(map(self._is_stable, table))
            if len(table) == 1 and self._is_free(table[0], {row[0] for row in its_rows}):
                continue
            if its_rows[1:] and self._only_choose_a_branch(table):
                continue
            if len(table) == 1 and is_late and self._can_vary(table[0]):
                tables[True] += self._like_a_checked_value(table[0])
            elif len(its_rows) == 1:
                constant[is_late][self._label(table[0])] = its_rows[0][0]
            else:
                text = _table([*map(self._label, table)], its_rows)
                tables[is_late].append(f"{_ADVICE}{INNER}{text}")
        for is_late, entries in constant.items():
            bodies = {name: e[1:] for name, e in entries.items() if e and e.startswith("=")}
            if len(bodies) == len(entries) <= _MOST_ALONE:
                tables[is_late] += [render("text", name, body) for name, body in bodies.items()]
            else:
                tables[is_late].append(_table(list(entries), [tuple(entries.values())]))
        early = [*map(Output, packed(tables[False])), *chosen]
        return [line._replace(text=unchecked(line.text)) for line in early], tables[True]

    def _only_choose_a_branch(self, names: list[str]) -> bool:
        """Whether they decide one conditional and no more, so that any values take a checked path.

        Two conditionals would not do, even of plain statements: a `return` in one changes the
        masks that a sub-group function needs in the other.
        """
        pages = [each.page for each in self._all]
        options = (p.given.get(name) or p.defaults.get(name) for p in pages for name in names)
        asked = (each.asked | (each.compared & each.entangled) for each in self._all)
        if (
            NUMBER in names
            or any(o and o.is_fixed for o in options)
            or set().union(*asked) & {*names}
        ):
            return False
        readers: dict[Hashable, list[Choice]] = {}
        for page in pages:
            headers = (item for item in descendants(page.body) if isinstance(item, Include))
            shared = {inner for header in headers for inner in descendants(header.body or ())}
            for item in descendants(page.body):
                if isinstance(item, Choice) and (item.tested | item.compared) & {*names}:
                    if item in shared:  # another program's branch has no `#error`
                        return False
                    readers.setdefault(item.key, []).append(item)
        forks = 0
        for choices in readers.values():
            taken = {choice.taken for choice in choices}
            stopped = {
                k for c in choices for k, branch in enumerate(c.branches) if branch.is_stopped
            }
            others = {name for c in choices for name in c.tested | c.compared} - {*names}
            is_covered = len(taken | stopped) == len(choices[0].branches)
            if not is_covered or any(name in page.history for page in pages for name in others):
                return False
            forks += len(taken) > 1
        return forks == 1

    def _can_vary(self, name: str) -> bool:
        """Whether nothing depends on its value but conditions that read no other macro."""
        options = (e.page.given.get(name) or e.page.defaults.get(name) for e in self._all)
        if any(option and option.is_fixed for option in options):
            return False
        is_read = any(name in each.compared for each in self._all)
        return is_read and not any(name in each.entangled | each.asked for each in self._all)

    def _like_a_checked_value(self, name: str) -> list[str]:
        answers: dict[str | None, dict[str, bool]] = {}  # for each value
        for each, entry in zip(self._all, self._column(name), strict=True):
            answers.setdefault(entry, {}).update(each.answers.get(name, {}))
        tests = list(dict.fromkeys(test for own in answers.values() for test in own))
        if len(tests) <= _MOST_CONDITIONS:
            truths = product((False, True), repeat=len(tests))
            every = (dict(zip(tests, row, strict=True)).items() for row in truths)
            if all(any(own.items() <= row for own in answers.values()) for row in every):
                return []
        terms = dict.fromkeys(
            " && ".join(f"{'' if truth else '!'}({test})" for test, truth in own.items())
            for own in answers.values()
        )
        return [render("unlike", name, *terms).replace("\n", INNER)]

    def _label(self, name: str) -> str:
        """How a row names a macro. Parentheses hide a semicolon of its body from the row."""
        options = [
            o for e in self._all if (o := e.page.given.get(name) or e.page.defaults.get(name))
        ]
        label = name + "".join(option.parameters for option in options[:1])
        named = (word for option in options for word in re.findall(r"\w+|;", option.body))
        is_wrapped = any(word == ";" or self._has_semicolon(word) for word in named)
        return f"({label})" if is_wrapped else label

    def _has_semicolon(self, name: str) -> bool:
        return any(";" in e.page.given[name].body for e in self._all if name in e.page.given)

    def _column(self, name: str) -> list[str | None]:
        entries = [_entry(each, name) for each in self._all]
        if self._label(name).startswith("("):
            entries = [e and re.sub(r"=(.*)", r"=(\1)", e, count=1) for e in entries]
        unsaid = _UNDEFINED if _UNDEFINED in entries else _ANY
        return [unsaid if entry == _UNASKED else entry for entry in entries]

    def _is_free(self, name: str, entries: set[str | None]) -> bool:
        """Whether a name that has these entries, whatever the others are, needs no guard."""
        if entries == {_DEFINED}:  # code that uses it does not compile without it
            return not any(name in e.tested | e.asked for e in self._all if e.is_varied)
        return _ANY in entries or {_DEFINED, _UNDEFINED} <= entries

    def _is_stable(self, name: str) -> bool:
        """Whether the end of the file still shows how a name was set. An edit shows there too."""
        for each in self._all:
            page = each.page
            events = [event for event in page.history.get(name, ()) if event[0] != START]
            is_default = name in page.defaults and name not in each.missing and len(events) == 1
            body = State(each, END).body_of(name) or ""
            words = [
                w for w in re.findall(r"\w+", body) if w in page.history and w not in page.given
            ]
            if (events and not is_default) or words or body == UNKNOWN:
                return False
        return True


def _is_needed(guard: Statement, configuration: Configuration) -> bool:
    """Not if a row holds its option to one value, or the like of it follows the `#define`."""
    name = guard.macro
    is_held = name in configuration.compared & configuration.entangled and configuration.is_varied
    if is_held and name in configuration.page.given:
        return False
    return name not in configuration.guarded or guard.form == "condition"


def _settable(configuration: Configuration) -> Iterator[str]:
    """The names whose state at the start decides what the text means to it."""
    yield from configuration.page.given
    if configuration.is_varied:
        yield from sorted(configuration.missing)
        yield from sorted(configuration.compared & configuration.page.defaults.keys())


def _table(names: list[str], rows: list[_Row]) -> str:
    """A row that is much like an earlier one follows it, and says only what it has instead."""
    optional = [k for k in range(len(names)) if any(row[k] is _UNDEFINED for row in rows)]
    order = [*optional, *(k for k in range(len(names)) if k not in optional)]

    def whole(row: _Row) -> list[str]:
        said = (k for k in order if row[k] is not _UNDEFINED and (k in optional or row[k] != _ANY))
        return [f"{names[k]}{row[k]}" for k in said]

    def instead(row: _Row, base: _Row) -> list[str]:
        changed = (k for k in order if row[k] != base[k])
        return [f"!{names[k]}" if row[k] is _UNDEFINED else f"{names[k]}{row[k]}" for k in changed]

    families: dict[_Row, list[list[str]]] = {}
    for row in rows:
        base = min(families, key=lambda base: len(instead(row, base)), default=None)
        if base and len(instead(row, base)) + 1 < len(whole(row)):
            families[base].append(instead(row, base))
        else:
            families[row] = []
    groups = [_listed("CL_CHECKED(", [names[k] for k in optional], ",")]
    for base, others in families.items():
        groups.append(_listed("CL_ROW(", whole(base), "),"))
        groups += [_listed("CL_BUT(", entries, "),") for entries in others]
    groups[-1][-1] = groups[-1][-1].removesuffix(",") + ");"
    lines = [""]
    for pieces in groups:  # each starts a line, unless all of it fits on the last
        if lines[-1] not in ("", " CL_CHECKED(,") and len(" ".join([lines[-1], *pieces])) > WIDTH:
            lines.append("   ")
        for piece in pieces:
            if lines[-1].strip() and len(lines[-1]) + len(piece) >= WIDTH:
                lines.append("       ")
            lines[-1] += f" {piece}"
    return INNER.join(lines).lstrip()


def _listed(opening: str, entries: list[str], closing: str) -> list[str]:
    """The pieces between which a line may break."""
    pieces = [*(f"{entry};" for entry in entries[:-1]), "".join(entries[-1:]) + closing]
    return [opening + pieces[0], *pieces[1:]]


def _entry(configuration: Configuration, name: str) -> str | None:
    if name == NUMBER:
        return f"={configuration.number}" if configuration.is_numbered else _UNDEFINED
    page = configuration.page
    is_compared = configuration.is_varied and name in configuration.compared
    if option := page.given.get(name):
        if option.is_fixed or is_compared:
            return f"={option.body}"
        return _DEFINED if option.is_read or name in configuration.asked else _ANY
    if (option := page.defaults.get(name)) and name not in configuration.missing:
        return f"?={option.body}" if option.is_fixed or is_compared else _ANY
    is_tested = name in configuration.tested | configuration.asked or name in page.history
    if name not in configuration.missing and name not in page.history:
        return _UNASKED
    return "?=0" if is_compared and not is_tested else _UNDEFINED


def _factors(names: list[str], rows: list[_Row]) -> Iterator[tuple[list[str], list[_Row]]]:
    """Splits off each name that was checked with every combination of the others."""
    index = 0
    while index < len(names):
        entries = list(dict.fromkeys(row[index : index + 1] for row in rows))
        rest = list(dict.fromkeys(row[:index] + row[index + 1 :] for row in rows))
        if len(entries) * len(rest) == len(rows):
            yield [names[index]], entries
            names, rows = names[:index] + names[index + 1 :], rest
        else:
            index += 1
    if names:
        yield names, rows
