"""From the text that an application built to the parts that it was made of, and the host's macros.

    #define PRECISION 32
    (common.cl)             ->  parts: common.cl, level1/axpy.cl
    #define WGS 64              macros: PRECISION=32, WGS=64
    (level1/axpy.cl)

A file of the user's is found by its tokens, so also where the build stripped its comments. The
caller checks that the parts and the macros give the same program as the text.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from ..frontend.preprocess.files import UnreadableError, as_text, read_bytes
from ..porting.project import PROGRAM_SUFFIXES
from ..toolchain.manifest import RANDOM_LINE
from .capture_folder import is_capture

# The search is bounded, since the current folder may be a home folder, or the root.
MOST_ENTRIES = 100_000
MOST_CANDIDATE_BYTES = 32 << 20
LEAST_TOKENS = 6  # a shorter file matches by chance

_HEADER_SUFFIXES = (".clh", ".cli", ".h", ".inc")
_COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?\*/"
_TOKEN = re.compile(rf"""{_COMMENT}|\\\n|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)""", re.S)
_RAW_STRING_MARK = re.compile(r'^[ \t]*(?:R"\w*\(|\)\w*"[;,]?)', re.M)
_DEFINE = re.compile(r"[ \t]*#[ \t]*define[ \t]+(\w+(?:\(.*?\))?)(?!\S)((?:(?!//|/\*|\\).)*)\n")
_DEFINES = re.compile(rf"^(?:{_DEFINE.pattern}(?:[ \t]*\n)*)+", re.M)
_PRAGMA = re.compile(r"^[ \t]*#[ \t]*pragma\b.*", re.M)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif)", re.M)

Macro = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    path: Path | None = None  # of the user's file


@dataclass(frozen=True, slots=True)
class _Candidate:
    part: Part
    tokens: str  # as `_joined` gives them
    opening: str  # its comments before the first token
    closing: str  # and after the last


def program_text(source: str) -> str:
    """The text without the random line that pyopencl adds, which would make each run's new."""
    return RANDOM_LINE.sub("\n", as_text(source)).rstrip("\n") + "\n"


def search_folders(command: Sequence[str]) -> list[Path]:
    """Where the user's files may be: here, where the command points, and in this git work tree."""
    here = Path.cwd()
    named = [Path(os.path.abspath(word)) for word in command if os.path.isfile(word)]
    work_trees = [folder for folder in here.parents if os.path.exists(folder / ".git")]
    others = [path.parent for path in named if not path.is_relative_to(here)]
    return [here, *others, *work_trees[:1]]


def split(text: str, folders: Iterable[Path]) -> tuple[list[Part], list[Macro]]:
    """The user's files are looked for under the folders."""
    parts: list[Part] = []
    macros: list[Macro] = []
    done, closing = 0, ""
    candidates = [found for folder in dict.fromkeys(folders) for found in _candidates(folder)]
    for start, end, found in [*_matches(text, candidates), (len(text), len(text), None)]:
        gap = text[done:start].removeprefix(closing).removesuffix(found.opening if found else "")
        parts += _without_macros(gap, text[:done], text[start:], macros)
        if found:
            parts.append(found.part)
            done, closing = end, found.closing
    return parts, macros


def _without_macros(gap: str, before: str, after: str, macros: list[Macro]) -> Iterator[Part]:
    """The parts of text that is in no file. The host's #defines among them go to `macros`.

    They are the host's if they open the text, or if the text goes on to give a default for one.
    In front of a file, comments and pragmas may come before them.
    """
    pieces, done = [], 0
    for run in _DEFINES.finditer(gap):
        defined = [(name, body.strip()) for name, body in _DEFINE.findall(run[0])]
        names = "|".join(name.partition("(")[0] for name, _ in defined)
        earlier, later = before + gap[: run.start()], gap[run.end() :] + after
        directives = _CONDITIONAL.findall(earlier)
        movable = directives.count("if") == directives.count("endif") and not re.search(
            rf"\b({names})\b", _joined(_tokens(earlier))
        )
        lead = gap[: run.start()]
        opens = not (_tokens(_PRAGMA.sub("", lead)) if after else lead.strip())
        if movable and (opens or re.search(rf"#\s*ifndef\s+({names})\s*#\s*define", later)):
            pieces.append(gap[done : run.start()])
            macros += defined
            done = run.end()
    for piece in [*pieces, gap[done:]]:
        if _tokens(piece):
            yield Part(piece.lstrip("\n").rstrip() + "\n")


def _matches(text: str, candidates: Sequence[_Candidate]) -> list[tuple[int, int, _Candidate]]:
    """Where each file's tokens stand in the text, in order. Longer files win, then exact copies."""
    tokens = _tokens(text)
    unclaimed, found = _joined(tokens), []
    possible = [each for each in candidates if each.tokens in unclaimed]
    for each in sorted(possible, key=lambda each: (-len(each.tokens), each.part.text not in text)):
        while (at := unclaimed.find(each.tokens)) >= 0:
            first, count = unclaimed.count("\0", 0, at), each.tokens.count("\0") - 1
            found.append((tokens[first].start(), tokens[first + count - 1].end(), each))
            unclaimed = unclaimed.replace(each.tokens, "\0" * (count + 1), 1)
    return sorted(found, key=lambda match: match[0])


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if token[1]]


def _joined(tokens: Sequence[re.Match[str]]) -> str:
    """With a NUL, which no source holds, on both sides of each."""
    return "\0".join(["", *(token[1] for token in tokens), ""])


@cache
def _candidates(folder: Path) -> list[_Candidate]:
    paths = list(islice(_files(folder), MOST_ENTRIES))
    found, room = [], MOST_CANDIDATE_BYTES
    for suffixes in PROGRAM_SUFFIXES, _HEADER_SUFFIXES:
        for path in paths:
            if room > 0 and path.lower().endswith(suffixes) and os.path.isfile(path):
                with suppress(UnreadableError):
                    text = _RAW_STRING_MARK.sub("", as_text(read_bytes(path)))
                    room -= len(text)
                    if len(tokens := _tokens(text)) >= LEAST_TOKENS:
                        ends = text[: tokens[0].start()].lstrip(), text[tokens[-1].end() :].rstrip()
                        found.append(_Candidate(Part(text, Path(path)), _joined(tokens), *ends))
    return found


def _files(root: Path) -> Iterator[str]:
    """The nearest first, without hidden folders or captures."""
    folders = [root]
    for folder in folders:
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False) and not is_capture(Path(entry)):
                    folders.append(Path(entry))
                yield entry.path
