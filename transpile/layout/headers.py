"""Takes a program's `#include`s, and gives each header in place or as a shared file."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter

from ..emit.style import Style
from ..language.preprocessed import Passage, PassageKind
from ..language.source import SourceFile, printable
from ..language.tree import Program
from .spacing import commented, unchecked

_BEGIN, _END = "\x10", "\x11"
CUT = re.compile(rf"{_BEGIN}(\d+){_BEGIN}|{_END}")


class Headers:
    def __init__(self, program: Program, style: Style) -> None:
        self.shared: set[SourceFile] = set()
        self.texts: dict[Passage, str] = {}  # of each `#include` and end of a file
        self.exits: set[Passage] = set()  # the ends of shared headers that the program includes
        self._cut: list[tuple[str, str]] = []  # a header's real path, and what includes it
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
        outputs = [style.output]
        for passage in passages:
            if passage.kind is PassageKind.END_OF_FILE and passage in self.texts:
                outputs.pop()
            elif passage.path in cut:
                output = style.shared_headers[passage.path]
                line = f'#include "{_relative(output, outputs[-1])}"'
                self.texts[passage] = unchecked(line)
                if end := ends.get(passage):
                    self.texts |= {passage: f"{_BEGIN}{len(self._cut)}{_BEGIN}\n", end: f"\n{_END}"}
                    self._cut.append((passage.path, line))
                    self.shared.add(end.tokens[0].file)
                    if outputs[-1] == style.output:
                        self.exits.add(end)
                    outputs.append(output)
            elif end := ends.get(passage):
                name = _base_name(passage.path)
                self.texts[passage] = commented(f"---- {name} ----") + "\n"
                closing = commented(f"---- end of {name} ----")
                self.texts[end] = f"\n{closing}" if end.tokens[0].column > 1 else closing
                outputs.append(outputs[-1])

    def cut_out(self, page: str) -> tuple[str, dict[str, str]]:
        """The page with an `#include` for each shared header, and those by their real paths."""
        files: list[tuple[str, list[str]]] = [("", [])]
        headers = {}
        done = 0
        for match in CUT.finditer(page):
            files[-1][1].append(page[done : match.start()])
            done = match.end()
            if match[1]:
                path, line = self._cut[int(match[1])]
                files[-1][1].append(line)
                files.append((path, []))
            else:
                path, parts = files.pop()
                note = f"Translated from {_base_name(path)}, for the files translated with it."
                text = "".join(parts).strip("\n")
                headers[path] = f"{commented(note)}\n#pragma once\n\n{text}"
        return "".join(files[0][1]) + page[done:], headers


def file_scope_boundaries(program: Program) -> set[int]:
    """The positions among the tokens that are inside no declaration."""
    outside = set(range(len(program.tokens)))
    for item in program.items:
        if item.span:
            outside.difference_update(range(item.span[0] + 1, item.span[1]))
    return outside


def _base_name(path: str) -> str:
    return printable(os.path.basename(path)).replace("\n", " ")


def _relative(header: str, includer: str) -> str:
    return posixpath.relpath(f"/{header}", posixpath.dirname(f"/{includer}"))
