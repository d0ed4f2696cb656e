"""Takes two sets of configurations, and gives an `#if` condition that holds in just the first.

    -DT=float -Dcn=1, -DT=float -Dcn=3   against   -DT=int -Dcn=1          CL_IS(T, float)

It is a sum of products, chosen greedily. Each configuration is told which macros were asked about,
so that its guard (prologue.py) refuses a value for which the answer would mean nothing. Where the
source's macros cannot tell two configurations apart, a macro of ours does: the configuration's
number or, in a shared header, the program's name.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from functools import reduce
from operator import and_
from typing import NamedTuple

from ..emit.reserved import is_taken_everywhere
from ..language.classes import node
from .draft import Draft
from .page import Define, Page
from .spacing import INNER, WIDTH

NUMBER = "CL_CONFIGURATION"
WAS = "CL_WAS_"  # and the name of an option that gets another body, and its first
IN_PROGRAM = "CL_IN_"  # and the name of its file

UNKNOWN = "?"  # the body of a macro that no generated condition may ask about

_INTEGER = re.compile(r"(-?[1-9][0-9]{0,17}|0x[0-9a-f]{1,15}|0)(u?l{0,2})", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@node
class Configuration:
    """A draft that is being merged, and what the merged text has come to ask of it."""

    draft: Draft
    number: int  # among those of its program, from 1
    program: str  # a macro that only its program's file defines
    is_apart: bool = False  # it shares no line with another
    is_numbered: bool = False  # a condition asks for its number
    is_marked: bool = False  # one asks for its program
    is_varied: bool = False  # some of the text that it reaches is for other configurations
    tested: set[str] = field(default_factory=set)  # by the source's conditionals
    compared: set[str] = field(default_factory=set)
    answers: dict[str, dict[str, bool]] = field(default_factory=dict)  # of those on one name alone
    entangled: set[str] = field(default_factory=set)  # the names that the others read
    asked: set[str] = field(default_factory=set)  # by generated ones
    missing: set[str] = field(default_factory=set)  # any of those, where it was not defined
    words: set[str] = field(default_factory=set)  # that CL_IS compares with
    borrowed: dict[int, Define] = field(default_factory=dict)  # for its idle macros, by time
    guarded: set[str] = field(default_factory=set)  # the macros that need no guard at the end

    @property
    def page(self) -> Page:
        return self.draft.page


class State(NamedTuple):
    """The macros at one point of one configuration."""

    of: Configuration
    time: int
    without: tuple[str, ...] = ()  # options that are left to their defaults, and so not yet defined

    def body_of(self, name: str) -> str | None:
        """None if it is not defined. That of an idle macro depends on the rest of the merging."""
        change = None if name in self.without else self.of.page.last_change(name, self.time)
        return change and (UNKNOWN if change[1].is_idle else change[1].body)

    def merged_body_of(self, name: str) -> str | None:
        """The same for any macro, once the text has been merged."""
        change = self.of.page.last_change(name, self.time)
        return change and self.of.borrowed.get(*change).body


class _Test(NamedTuple):
    text: str
    negation: str
    holds: int  # a bit for each state
    name: str
    value: str | None = None  # None if it asks whether the name is defined

    def negated(self) -> _Test:
        return self._replace(text=self.negation, negation=self.text, holds=~self.holds)


def condition(
    yes: Sequence[State], no: Sequence[State], names: Sequence[str], *, ours: bool = True
) -> str:
    """`names` are the macros that it may ask about, the best first.

    Without `ours` it asks about no other, and is empty if those are not enough.
    """
    if not (yes and no):
        return "1" if yes else "0"
    states = [*yes, *no]
    wanted, every = (1 << len(yes)) - 1, (1 << len(states)) - 1
    tests = [test for name in names for test in _tests(name, states)]
    costly = [test for test in tests if _would_fix(test, states)]
    tiers = [[t for t in tests if t not in costly], costly, [*_our_tests(states)] if ours else []]
    terms = _cover(wanted, every & ~wanted, tiers)
    if terms is None:
        return ""
    opposite = _cover(every & ~wanted, wanted, tiers) or terms
    if sum(map(len, opposite)) < sum(map(len, terms)):
        terms = opposite
        clauses = [" || ".join(test.negation for test in term) for term in terms]
        text = _joined(" && ", clauses, terms)
    else:
        text = _joined(" || ", [" && ".join(test.text for test in term) for term in terms], terms)
    for test in (test for term in terms for test in term):
        for state in states:
            _record(test, state)
    return text


def _record(test: _Test, state: State) -> None:
    configuration, name = state.of, test.name
    configuration.is_varied = True
    if name == NUMBER:
        configuration.is_numbered |= test.value == str(configuration.number)
        return
    if name.startswith(IN_PROGRAM):
        configuration.is_marked |= name == configuration.program
        return
    configuration.asked.add(name)
    if name.startswith(WAS):
        return
    if state._replace(without=()).body_of(name) is None:
        configuration.missing.add(name)
    if test.value is not None:
        configuration.compared.add(name)
        if test.value.isidentifier():
            configuration.words.add(test.value)


def alike(states: Sequence[State], names: Sequence[str]) -> list[list[Configuration]]:
    """The configurations in groups, within which no condition on these names tells two apart."""
    tests = [test for name in names for test in _tests(name, states)]
    groups: dict[tuple[int, ...], list[Configuration]] = {}
    for index, state in enumerate(states):
        groups.setdefault(tuple(test.holds >> index & 1 for test in tests), []).append(state.of)
    return list(groups.values())


def directive(text: str, *, is_first: bool) -> str:
    """The `#if` or `#elif` of a condition."""
    if is_first and (simple := re.fullmatch(r"(!?)defined\((\w+)\)", text)):
        return f"#{'ifndef' if simple[1] else 'ifdef'} {simple[2]}"
    line = f"#{'if' if is_first else 'elif'} {text}"
    return f" \\{INNER}    ".join(textwrap.wrap(line, WIDTH, break_long_words=False))


def _joined(operator: str, texts: list[str], terms: list[list[_Test]]) -> str:
    pairs = zip(texts, terms, strict=True)
    return operator.join(f"({text})" if terms[1:] and term[1:] else text for text, term in pairs)


def _tests(name: str, states: Sequence[State]) -> Iterator[_Test]:
    bodies = [state.body_of(name) for state in states]
    if len(distinct := dict.fromkeys(bodies)) == 1 or UNKNOWN in distinct:
        return
    if None in distinct:
        holds = _bits(body is not None for body in bodies)
        yield _Test(f"defined({name})", f"!defined({name})", holds, name)
    if not all(map(_is_atom, bodies, states)):
        return
    numbers = [int(found[1], 0) if (found := _INTEGER.fullmatch(b or "")) else 0 for b in bodies]
    is_signed = min(numbers) < 0  # no word can be pasted to a minus
    for body, number in dict.fromkeys(zip(bodies, numbers, strict=True)):
        if body and not body.isidentifier():  # any word is 0 in a condition
            holds = _bits(other == number for other in numbers)
            yield _Test(f"{name} == {number}", f"{name} != {number}", holds, name, body)
        elif body and not is_signed:
            text = f"CL_IS({name}, {body})"
            yield _Test(text, f"!{text}", _bits(other == body for other in bodies), name, body)


def _would_fix(test: _Test, states: Sequence[State]) -> bool:
    """Whether asking it would take from an option the freedom to have any other value."""
    for state in states if test.value is not None else ():
        option = state.of.page.given.get(test.name) or state.of.page.defaults.get(test.name)
        if option and not option.is_fixed and test.name not in state.of.page.compared:
            return True
    return False


def _is_atom(body: str | None, state: State) -> bool:
    """Whether a body is one token that expands no further."""
    if body is None or _INTEGER.fullmatch(body):
        return True
    may_be_macro = is_taken_everywhere(body) and not body.islower()
    is_word = bool(_WORD.fullmatch(body)) and body not in ("true", "false")
    return is_word and not may_be_macro and state.body_of(body) is None


def _our_tests(states: Sequence[State]) -> Iterator[_Test]:
    for program in dict.fromkeys(state.of.program for state in states):
        holds = _bits(state.of.program == program for state in states)
        yield _Test(f"defined({program})", f"!defined({program})", holds, program)
    for number in sorted({state.of.number for state in states} - {1}):
        holds = _bits(state.of.number == number for state in states)
        yield _Test(f"{NUMBER} == {number}", f"{NUMBER} != {number}", holds, NUMBER, str(number))


def _bits(truths: Iterator[bool]) -> int:
    return sum(truth << index for index, truth in enumerate(truths))


def _cover(yes: int, no: int, tiers: list[list[_Test]]) -> list[list[_Test]] | None:
    """Products of tests, of which one holds in each state of `yes`, and none in a state of `no`."""
    terms = []
    while yes:
        seed, kept, left, term = yes & -yes, yes, no, []
        while left:
            best = next(filter(None, (_best(tests, seed, kept, left) for tests in tiers)), None)
            if not best:
                return None
            term.append(best)
            kept, left = kept & best.holds, left & best.holds
        for test in list(term):
            if not no & _all_hold(other for other in term if other is not test):
                term.remove(test)
        terms.append(term)
        yes &= ~_all_hold(term)
    return terms


def _all_hold(tests: Iterable[_Test]) -> int:
    return reduce(and_, (test.holds for test in tests), -1)


def _best(tests: list[_Test], seed: int, kept: int, left: int) -> _Test | None:
    """Of those that can be made to hold in `seed`, the one that parts the most pairs of states."""
    best, most = None, 0
    for test in tests:
        holds = test.holds if test.holds & seed else ~test.holds
        if (parted := (kept & holds).bit_count() * (left & ~holds).bit_count()) > most:
            best, most = test, parted
    return best and (best if best.holds & seed else best.negated())
