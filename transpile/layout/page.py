"""The laid-out text of one configuration, in the form that merging takes.

A page is a tree of lines, conditionals and shared headers. It is plain data, with no token in it.
Each item has a `key`, which is its place in the source and so the same in every configuration, and
a `time`, at which `Page.history` gives the macros that are in force there.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import field
from operator import itemgetter

from ..language.classes import frozen, node
from .indentation import Place

START = 0  # the time when only the options are defined, as OpenCL had them
FIRST = 1  # the time of the program's first line: the options have their meanings in CUDA
END = 1 << 60


@frozen
class Define:
    """What a `#define` or `#undef` does."""

    name: str
    body: str | None  # after any parameters; None if the output leaves the name undefined
    is_idle: bool = False  # this configuration never uses the macro, so another's line will do
    is_default: bool = False  # it follows an `#ifndef` of its name
    guard: str | None = None  # that can follow the line, in place of one at the end of the file


@node
class Line:
    """One line of the output. It holds several only within a comment or a directive.

    Every list of items ends with a line that has no key, and stands for nothing.
    """

    key: Hashable
    time: int
    text: str
    place: Place | None = None
    defines: Define | None = None


@node
class Branch:
    indent: str
    directive: str
    original: str  # the source's directive, as a comment
    rest: str  # of the directive's line
    skipped: list[str] = field(default_factory=list)  # the lines of a branch that is not taken
    is_stopped: bool = False  # they start with an `#error`


@node
class Choice:
    """A conditional. Its last branch is the `#endif`, which stands for taking none."""

    key: Hashable
    time: int
    branches: list[Branch]
    taken: int
    body: list[Item]  # of the branch that is taken
    tested: frozenset[str]  # the names that it asks to be defined
    compared: frozenset[str]  # those whose values it reads
    answers: dict[str, bool]  # to each condition that was asked, if all read one and the same macro
    is_default: bool  # an include guard, or `#ifndef N` around a `#define N` alone


@node
class Include:
    """The `#include` of a shared header."""

    key: Hashable
    time: int
    path: str  # the real path of its source
    rest: str  # of the line
    body: list[Item] | None  # None if it has been read before


Item = Line | Choice | Include


@frozen
class Option:
    """A macro that may be given to the compiler: by `-D`, or in place of the source's default."""

    body: str  # as OpenCL had it
    is_fixed: bool  # the translation depends on that body
    is_read: bool = True  # by code or by a directive
    parameters: str = ""  # with their parentheses
    is_comparable: bool = True  # CL_CHECKED can test it
    adapted: str = ""  # the lines that give it its meaning in CUDA, if that takes any
    guard: str = ""  # that it is unchanged
    witness: str = ""  # a macro that can tell an `#if` which body it had before it was adapted


@frozen
class Statement:
    """A guard, or a `#define` that stands before the program."""

    text: str
    macro: str = ""  # that it is about; for several, "A or B"
    form: str = ""  # a guard's entry in templates/layout/guards.j2
    is_minor: bool = False  # not worth an `#if` of its own


@node
class Page:
    body: list[Item]
    digest: bytes = b""  # of the preprocessed text; empty if the page has no layout
    given: dict[str, Option] = field(default_factory=dict)  # by `-D`
    defaults: dict[str, Option] = field(default_factory=dict)  # by the source, unless given
    private: list[Statement] = field(default_factory=list)  # options that CUDA has the names of
    constants: list[Statement] = field(default_factory=list)  # OpenCL's
    guards: list[Statement] = field(default_factory=list)  # for the end of the file
    words: set[str] = field(default_factory=set)  # that another file's macro would disturb
    compared: set[str] = field(default_factory=set)  # by any of its conditionals
    defined: list[str] = field(default_factory=list)  # by itself, and to the end
    history: dict[str, list[tuple[int, Define]]] = field(default_factory=dict)
    """For each macro of the output, what happens to it, and from when on that holds."""

    def last_change(self, name: str, time: int) -> tuple[int, Define] | None:
        events = self.history.get(name, ())
        index = bisect_right(events, time, key=itemgetter(0))
        return events[index - 1] if index else None


def descendants(items: Sequence[Item]) -> Iterator[Choice | Include]:
    """All but the lines, in order."""
    for item in items:
        if not isinstance(item, Line):
            yield item
            yield from descendants(item.body or ())


def unarranged(code: str) -> Page:
    """The page of code that has no layout, and so shares no line with another."""
    return Page([Line("", START, code.removesuffix("\n"))] if code else [])
