"""What the preprocessor hands on: the tokens, and how they came from the files."""

from __future__ import annotations

from dataclasses import field
from enum import Enum, auto

from .classes import node
from .source import Expansion, Macro, SourceFile, Token


class PassageKind(Enum):
    TEXT = auto()  # lines of code
    SKIPPED = auto()  # code or a directive in a branch that was not taken
    DEFINE = auto()
    UNDEF = auto()
    CONDITION = auto()  # `#if` to `#endif`
    INCLUDE = auto()  # one that was followed: the header's passages come next
    END_OF_FILE = auto()
    PRAGMA = auto()
    SPENT = auto()  # any other directive, and an `#include` of what was already read


@node
class Passage:
    """A directive, or the lines between two, as written."""

    kind: PassageKind
    tokens: list[Token]
    position: int  # how many preprocessed tokens come before it; -1 among a macro's arguments
    path: str = ""  # the real path of the header that an `#include` found
    macro: Macro | None = None  # what a DEFINE defined
    taken: bool = False  # a CONDITION opened the branch that was translated
    consulted: dict[str, Macro | None] = field(default_factory=dict)
    """The names that a directive expanded or tested, and what they were defined as."""


@node
class Preprocessed:
    tokens: list[Token]  # with PRAGMA tokens where they stood, and an END token last
    mains: list[SourceFile]  # the files that were joined into the program; usually one
    dependencies: dict[str, str | None]
    """Each path that an `#include` tried, with the SHA-256 of its bytes, or None if absent."""
    passages: list[Passage] = field(default_factory=list)  # all that was read, in order
    expansions: list[Expansion] = field(default_factory=list)  # in code, each after its arguments'
    given: list[Macro] = field(default_factory=list)  # by -D
    first: int = 0  # the tokens before this one are of other units, which it is linked with
