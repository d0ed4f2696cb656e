"""The first pass of both targets: takes a program, and gives one with as little 128-bit code as
keeps its results. narrowing.py does the work, for the few programs that need it."""

from __future__ import annotations

import re
from itertools import pairwise

from ..analysis.info import Info
from ..language import tree
from ..language.folding import Observed, observed, observing

# The tokens that may have 128 bits, or make a type that has. Code that is missed is only slower.
_WIDE_TOKEN = re.compile(
    r"\d\w*(ll|LL)[uU]?|(\d{19,}|0[xX][\da-fA-F]{17,})[uUlL]*"
    r"|__u?int128\w*|__TI__|__builtin_\w*ll\w*"
)


def narrow_long_long(info: Info) -> tree.Program:
    """`info.program` itself, if it has nothing of 128 bits."""
    program, record = info.remember(narrow_long_long, lambda: _narrowed(info.program))
    observed().values += record.values
    observed().conditions += record.conditions
    return program


def _narrowed(program: tree.Program) -> tuple[tree.Program, Observed]:
    texts = [token.text for token in program.tokens]
    if ("long", "long") not in pairwise(texts) and not any(map(_WIDE_TOKEN.fullmatch, set(texts))):
        return program, Observed()
    from .narrowing import narrowed

    with observing() as record:
        return narrowed(program), record
