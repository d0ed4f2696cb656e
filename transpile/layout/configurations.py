"""Takes the drafts of several programs, and gives a file for each, and for each shared header.

Each merged file is preprocessed with the options of each of its configurations, and must give the
tokens of that configuration's own page. If it does not, a discovered configuration is left out, a
named one gets a copy of the program to itself, and all is merged again.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from ..language.diagnostics import Diagnostic
from .document import comment
from .draft import Draft, Merged
from .guards import render
from .headers import base_name
from .merging import Merger, Output, Part
from .page import Choice, Include, descendants
from .restoring import digest, preprocessed
from .selection import IN_PROGRAM, Configuration, State
from .spacing import checked_part, finished
from .whole_file import WholeFile, names_in, rendered

_NOWHERE = "/<merged>/"  # a folder that no disk has, for the headers while they are checked
_APART = "the CUDA is right, but configuration {} has a whole copy of the program to itself"
_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_WORD = re.compile(r"\w+")


def merge(programs: Sequence[Sequence[Draft]]) -> list[Merged]:
    failed: set[int] = set()  # drafts, by their ids
    while True:
        tree = _Tree(programs, failed)
        if not (more := {id(each.draft) for each in tree.failures()}):
            return tree.files()
        failed |= more


class _Tree:
    def __init__(self, programs: Sequence[Sequence[Draft]], failed: set[int]) -> None:
        self._drafts = programs
        self._programs: list[list[Configuration]] = []
        stems = Counter[str]()
        for drafts in programs:
            stem = re.sub(r"\W", "_", posixpath.splitext(drafts[0].style.output)[0], flags=re.ASCII)
            stems[stem] += 1
            mark = IN_PROGRAM + stem + (f"_{stems[stem]}" if stems[stem] > 1 else "")
            kept = [draft for draft in drafts if draft.is_named or id(draft) not in failed]
            self._programs.append(
                [
                    Configuration(draft, n, mark, id(draft) in failed or not draft.page.digest)
                    for n, draft in enumerate(kept, 1)
                ]
            )
        self._files = [WholeFile(own, _names(own)) for own in self._programs]
        self._readers: dict[str, list[Part]] = defaultdict(list)  # of each header, by its real path
        for each in (each for own in self._programs for each in own if not each.is_apart):
            for item in descendants(each.page.body):
                if isinstance(item, Include) and item.body is not None:
                    self._readers[item.path].append(Part(State(each, item.time), item.body))
        self._headers = {
            path: Merger(_names([p.state.of for p in parts]), self._output(path)).merged(parts)
            for path, parts in self._readers.items()
        }
        rivalries = _rivalries([own[0] for own in self._programs], self._in_headers)
        self._texts = [
            file.write(self._must_end(own), self._in_headers, rivalry)
            for own, file, rivalry in zip(self._programs, self._files, rivalries, strict=True)
        ]

    def failures(self) -> Iterator[Configuration]:
        if len(self._programs) == len(self._programs[0]) == 1:
            return
        headers: dict[str, bytes | None] = {
            _NOWHERE + self._output(path): _as_checked(lines)
            for path, lines in self._headers.items()
        }
        sharing = {p.state.of for parts in self._readers.values() if parts[1:] for p in parts}
        for own, file, text in zip(self._programs, self._files, self._texts, strict=True):
            name = _NOWHERE + (own[0].draft.style.output or "-")
            for each in own:
                if not each.is_apart and (own[1:] or each in sharing):
                    tokens = preprocessed(text, file.macros_of(each), name, dict(headers))
                    if not tokens or digest(tokens) != each.page.digest:
                        yield each

    def files(self) -> list[Merged]:
        @cache
        def helper_words() -> set[str]:
            codes = {code for file in self._files for _, code in file.helpers()}
            return names_in("\n".join(codes))

        headers = {path: self._header(path) for path in self._headers}
        files = []
        for drafts, own, file in zip(self._drafts, self._programs, self._files, strict=True):
            merged = file.merged(helper_words)
            read = [
                p for p, parts in self._readers.items() if any(r.state.of in own for r in parts)
            ]
            files.append(
                replace(
                    merged,
                    includes=tuple((path, headers[path]) for path in read),
                    builds=tuple(map(file.build, drafts)),
                    diagnostics=(*merged.diagnostics, *_warnings(own)),
                )
            )
        return files

    def _must_end(self, own: list[Configuration]) -> Callable[[str], bool] | None:
        """In a tree, the macros that another program names. A shared header is read only once, so
        those that it names stay."""
        if not self._programs[1:]:
            return (
                (lambda name: name not in self._in_headers)
                if own[0].draft.style.launchers
                else None
            )
        words = {word for each in own for word in each.page.words}
        return lambda name: self._users[name] > (name in words) and name not in self._in_headers

    @cached_property
    def _users(self) -> Counter[str]:
        """How many programs have each word."""
        words = ({word for each in own for word in each.page.words} for own in self._programs)
        return Counter(word for own in words for word in own)

    @cached_property
    def _in_headers(self) -> set[str]:
        texts = (line.text for lines in self._headers.values() for line in lines)
        return set(_WORD.findall(_COMMENT.sub("", "\n".join(texts))))

    def _output(self, path: str) -> str:
        return self._readers[path][0].state.of.draft.style.shared_headers[path]

    def _header(self, path: str) -> str:
        lines = self._headers[path]
        written = [index for index, line in enumerate(lines) if line.text] or [0]
        note = comment(f"Translated from {base_name(path)}, for the files translated with it.")
        sections = [[Output(note), Output("#pragma once")], lines[written[0] : written[-1] + 1]]
        style = self._readers[path][0].state.of.draft.style
        return rendered(sections, line_directives=style.line_directives)


def _rivalries(programs: Sequence[Configuration], in_headers: set[str]) -> list[str]:
    """For each program, any guard against a translation unit in which it would be wrong.

    A shared header is read once there, with the first file's macros. So programs that disagree
    about a macro of such a header get different numbers, and a unit can have only one number.
    """
    names = sorted({name for each in programs for name in in_headers & each.page.history.keys()})
    meanings = [{n: _meaning(each, n) for n in names if n in each.page.words} for each in programs]
    groups: list[dict[str, set[tuple[str, str]]]] = []
    guards = []
    for own in meanings:
        if disputed := next((name for other in meanings for name in _differing(own, other)), ""):
            number = next((k for k, g in enumerate(groups) if not _differing(own, g)), len(groups))
            groups += [{}] if number == len(groups) else []
            groups[number] |= own
        guards.append(render("rivalry", disputed, str(number + 1)) if disputed else "")
    return guards


def _differing(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    return [name for name, meaning in one.items() if other.get(name, meaning) != meaning]


def _meaning(configuration: Configuration, macro: str) -> set[tuple[str, str]]:
    """Each body that it ever has, and each body of the macros that those name."""
    found, names = set(), [macro]
    for name in names:  # which grows
        for time, _ in configuration.page.history.get(name, ()):
            if (body := State(configuration, time).merged_body_of(name)) is not None:
                found.add((name, body.strip()))
                names += set(_WORD.findall(body)).difference(names)
    return found


def _as_checked(lines: list[Output]) -> bytes:
    text = "\n".join(["#pragma once", *(line.text for line in lines), ""])
    return finished(checked_part(text)).encode(errors="surrogateescape")


def _names(configurations: Sequence[Configuration]) -> list[str]:
    """The macros that may tell these apart: first the options, then what the source asks about."""
    if len(configurations) == 1:
        return []
    pages = [each.page for each in configurations]
    names = dict.fromkeys(name for page in pages for name in (*page.given, *page.defaults))
    names |= dict.fromkeys(o.witness for page in pages for o in page.given.values() if o.witness)
    items = (item for page in pages for item in descendants(page.body))
    for choice in (item for item in items if isinstance(item, Choice) and not item.is_default):
        names |= dict.fromkeys(sorted(choice.tested | choice.compared))
    return list(names)


def _warnings(configurations: Sequence[Configuration]) -> Iterator[Diagnostic]:
    for each in configurations:
        if each.is_apart and each.page.digest and each.draft.options.severity_of("lost-layout"):
            message = _APART.format(each.number)
            yield Diagnostic("warning", message, each.draft.source, 0, 0, "", "lost-layout")
