"""Takes a program's `#include`s, and gives each header in place or as a shared file."""

from __future__ import annotations

import os
from collections import Counter

from ..emit.style import Style
from ..language.preprocessed import Passage, PassageKind
from ..language.source import SourceFile, printable
from ..language.tree import Program
from .spacing import commented


class Headers:
    def __init__(self, program: Program, style: Style) -> None:
        self.shared: set[SourceFile] = set()
        self.texts: dict[Passage, str] = {}  # of each `#include` and end of a file in place
        self.cut: set[Passage] = set()  # the same for the shared headers
        self.exits: set[Passage] = set()  # the ends of shared headers that the program includes
        passages = program.source.passages
        ends: dict[Passage, Passage] = {}
        open_ones: list[Passage] = []
        for passage in passages:
            if passage.kind is PassageKind.INCLUDE:
                open_ones.append(passage)
            elif passage.kind is PassageKind.END_OF_FILE and open_ones:
                ends[open_ones.pop()] = passage
        matches = Counter(include.path for include in ends)
        boundaries = file_scope_boundaries(program) if style.shared_headers else set()
        cut = {
            include.path
            for include, end in ends.items()
            if include.path in style.shared_headers
            and matches[include.path] == 1
            and {include.position, end.position} <= boundaries
        }
        self.cut = {passage for passage in passages if passage.path in cut}
        order = {passage: index for index, passage in enumerate(passages)}
        covered = 0  # where the last shared header ends
        for include, end in sorted(ends.items(), key=lambda pair: order[pair[0]]):
            if include in self.cut:
                self.cut.add(end)
                self.shared.add(end.tokens[0].file)
                if order[include] >= covered:
                    self.exits.add(end)
                    covered = order[end]
            else:
                opening, closing = banners(include.path)
                self.texts[include] = f"{opening}\n"
                self.texts[end] = f"\n{closing}" if end.tokens[0].column > 1 else closing


def banners(path: str) -> tuple[str, str]:
    """The comments around a header that stays in place."""
    name = base_name(path)
    return commented(f"---- {name} ----"), commented(f"---- end of {name} ----")


def file_scope_boundaries(program: Program) -> set[int]:
    """The positions among the tokens that are inside no declaration."""
    outside = set(range(len(program.tokens)))
    for item in program.items:
        if item.span:
            outside.difference_update(range(item.span[0] + 1, item.span[1]))
    return outside


def base_name(path: str) -> str:
    return printable(os.path.basename(path)).replace("\n", " ")
