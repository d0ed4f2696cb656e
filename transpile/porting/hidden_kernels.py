"""Tells a header from a program whose options select none of its kernels.

A checked program goes in, and a diagnostic at the `#if` that hides a kernel comes out. The branches
that were not taken have no tree, so their words are searched, with those of the files that they
include, for `kernel` or a macro that any of its definitions turns into it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from ..frontend.preprocess.files import Files, UnreadableError
from ..frontend.preprocess.lexer import lex
from ..language.diagnostics import Diagnostic, Reporter
from ..language.errors import CompileError
from ..language.options import Options
from ..language.preprocessed import Passage, PassageKind
from ..language.source import SourceFile, Token
from ..language.tree import Program

_KEYWORDS = frozenset({"kernel", "__kernel", "kernel_exec", "__kernel_exec"})


def hidden_kernels(program: Program, severity: str) -> Diagnostic | None:
    """The diagnostic, if the program has no kernel but could have one with other options."""
    if program.kernels:
        return None
    taken: list[list[str]] = []
    skipped: list[tuple[Passage, list[str]]] = []  # each with the condition above it
    files, seen = Files({}, program.options.include_dirs), set[str]()
    for passage in program.source.passages:
        if passage.kind is PassageKind.CONDITION:
            condition = passage
        elif passage.kind is PassageKind.SKIPPED:
            skipped += [(condition, words) for words in _with_includes(passage.tokens, files, seen)]
        else:
            taken.append([token.text for token in passage.tokens])

    every = [*taken, *(words for _, words in skipped)]
    markers = _markers(every)
    switched_off = markers - _markers(taken)
    in_use = switched_off & {word for words in taken if words[:1] != ["#"] for word in words}
    from_options = _undefined_qualifiers(every)
    for condition, words in skipped:
        if words[0] == "#":
            hides = words[1:2] == ["define"] and in_use and markers.intersection(words[3:])
        else:
            hides = (markers | from_options).intersection(words)
        if hides:
            reporter = Reporter(Options())
            reporter.error(
                condition.tokens[0],
                "every kernel is in a branch that these options do not select; "
                "give the -D options that the application builds it with",
            )
            return replace(reporter.diagnostics[0], severity=severity)
    return None


def _with_includes(tokens: list[Token], files: Files, seen: set[str]) -> Iterator[list[str]]:
    """The words of a passage, and of each passage of the file that it would include."""
    yield (words := [token.text for token in tokens])
    if words[:2] == ["#", "include"]:
        folders = files.search_path(os.path.dirname(tokens[0].file.name))
        with suppress(UnreadableError, CompileError):
            path = files.find("".join(words[2:])[1:-1], folders)
            if path and os.path.realpath(path) not in seen:
                seen.add(os.path.realpath(path))
                for inner in lex(SourceFile(path, files.read(path)), Reporter(Options())):
                    yield from _with_includes(inner, files, seen)


def _markers(passages: list[list[str]]) -> set[str]:
    """The keywords of a kernel, and the macros that these passages define in terms of them."""
    definitions = [words[2:] for words in passages if words[:2] == ["#", "define"] and words[2:]]
    found = set(_KEYWORDS)
    while more := {name for name, *body in definitions if not found.isdisjoint(body)} - found:
        found |= more
    return found


def _undefined_qualifiers(passages: list[list[str]]) -> set[str]:
    """The `KERNEL` of `KERNEL void f(...)`, where it is left to the options to define."""
    defined = {words[2] for words in passages if words[:2] == ["#", "define"] and words[2:]}
    pairs = (pair for words in passages if words[:1] != ["#"] for pair in pairwise(words))
    return {word for word, after in pairs if after == "void" and "kernel" in word.lower()} - defined
