"""From a program that the application built to files of a capture, and a [[program]] entry.

Files of the user's tree keep their paths in it. Other headers go under include/, and other sources
are named after their kernels. Options are rewritten to match, so that the capture can be moved:

    -I /opt/app/cl -I /unused -D N=4   ->   options = ["-DN=4", "-Iinclude"]
"""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from ..frontend import deep_recursion
from ..frontend.preprocess.preprocessor import preprocess
from ..language.diagnostics import Reporter
from ..language.errors import CompileError, Error
from ..language.option_parser import as_flags, parse_options
from ..language.options import Options
from ..outputs.checksums import encoded
from ..toolchain.recipe import Files, Recipe
from .capture_folder import CaptureFolder, numbered, toml_lines
from .source_parts import Macro, Part, program_text, split

_OUTSIDE = "include"
_VERSION = "__OPENCL_VERSION__"  # the platform defines it for any source that has an #include
_LEAST_PREFIX = 3  # letters that kernels must share, for their source to be named after them
_LONGEST_NAME = 80


@dataclass(slots=True)
class Unit:
    """A translation unit, with paths that start from the capture's folder."""

    parts: list[Part]
    options: Options
    headers: dict[str, bytes]
    sources: list[str] = field(default_factory=list)  # a name for each part, once it is placed

    def keys(self, up: str = "") -> dict[str, object]:
        """As a project or launch file states it. `up` leads from that file to the capture."""
        folders = tuple(posixpath.normpath(up + folder) for folder in self.options.include_dirs)
        options = as_flags(replace(self.options, include_dirs=folders))
        sources = [up + name for name in self.sources]
        return {"sources": sources, "options": options} if options else {"sources": sources}


@dataclass(frozen=True, slots=True)
class CapturedProgram:
    units: list[Unit]
    output: str

    def keys(self, up: str = "") -> dict[str, object]:
        units = [unit.keys(up) for unit in self.units]
        return {"link": units} if units[1:] else units[0]


def keep_program(
    capture: CaptureFolder,
    recipe: Recipe,
    kernels: Sequence[str],
    folder: Path,
    trees: Sequence[Path],
) -> CapturedProgram:
    """`folder` is where the application was when it built the program.

    The user's files are looked for in `trees`, and those in the first keep their paths.
    """
    units = [_unit(unit, folder, trees) for unit in recipe.units or [recipe]]
    with capture.locked():
        entries = capture.entries()
        stated = [table for entry in entries for table in entry.tables("link") or [entry]]
        known = list(dict.fromkeys(name for table in stated for name in table.strings("sources")))
        files: dict[str, bytes] = {}
        for unit in units:
            _place(unit, capture, files, known, kernels)
        sources = [name for unit in units for name in unit.sources]
        taken = set()
        for entry in entries:
            own = [n for table in entry.tables("link") or [entry] for n in table.strings("sources")]
            if own and own != sources:
                taken.add(entry.get("output", str) or _stem(own[-1]))
        main = next((name for name in sources if _kernels_in(files[name], kernels)), sources[-1])
        program = CapturedProgram(units, next(n for n in numbered(_stem(main)) if n not in taken))

        # The mark lets the user edit an entry, without a later run adding the original again.
        keys = program.keys()
        mark = sha256(encoded(toml_lines(keys))).hexdigest()[:12]
        is_known = mark.encode() in capture.project_file.read_bytes() or any(
            all(entry.entries.get(key) == keys.get(key) for key in ("sources", "options", "link"))
            for entry in entries
        )
        if "link" in keys or program.output != _stem(sources[-1]):
            keys["output"] = program.output
        capture.add(files, "" if is_known else f"\n[[program]]  # {mark}\n{toml_lines(keys)}")
        for unit in units:  # `#include "../x.h"` may start from a folder that holds nothing
            for name in unit.options.include_dirs:
                (capture.root / name).mkdir(parents=True, exist_ok=True)
    return program


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]


def _unit(recipe: Recipe, folder: Path, trees: Sequence[Path]) -> Unit:
    """If an `#include "../x.h"` leaves the first tree, paths start where they all fit."""
    read = (folder / path for path, data in recipe.files.items() if data is not None)
    common = Path(os.path.commonpath([trees[0], folder, *map(os.path.normpath, read)]))
    for tree in trees[0], common:
        if unit := _unit_under(tree, recipe, folder, trees):
            return unit
    raise Error("its #include lines would find other files in the capture")


def _unit_under(tree: Path, recipe: Recipe, folder: Path, trees: Sequence[Path]) -> Unit | None:
    """In parts, if they give the same tokens as the application's text. Otherwise in one."""
    assert isinstance(recipe.source, str)
    text, (options, _) = program_text(recipe.source), parse_options(recipe.options)
    read = {path: data for path, data in recipe.files.items() if data is not None}
    searched = [
        name
        for name in (*options.include_dirs, "")
        if any(path.startswith(os.path.join(name, "")) for path in read if name or path[0] != "/")
    ]

    def absolute(path: str) -> Path:
        return Path(os.path.normpath(folder / path))

    def named(path: Path) -> str:
        if _is_in(tree, path):
            return path.relative_to(tree).as_posix()
        start = tree.parent if _is_in(tree.parent, path) else outside  # the first never varies
        return posixpath.normpath(f"{_OUTSIDE}/{os.path.relpath(path, start)}")

    homes = [*map(absolute, searched), *(absolute(path).parent for path in read)]
    far = [home for home in homes if not _is_in(tree, home)]
    outside = os.path.commonpath([home for home in far if not _is_in(tree.parent, home)] or [tree])

    def relocated(spelt: str) -> str:
        """An #include may name a header in full, also through a macro."""
        for home in sorted(
            {os.path.dirname(p) for p in read if p[0] == "/"}, key=len, reverse=True
        ):
            whole_word = rf"(?<![\w/.]){re.escape(home)}(?![\w.-])"
            spelt, changed = re.subn(whole_word, named(absolute(home)).replace("\\", r"\\"), spelt)
            folders.extend(["."] * changed)
        return spelt

    def laid_out(parts: Sequence[Part], macros: Sequence[Macro]) -> Unit:
        headers = {
            named(absolute(path)): encoded(relocated(data.decode(errors="surrogateescape")))
            for path, data in read.items()
        }
        parts = [Part(relocated(part.text), part.path and renamed(part.path)) for part in parts]
        asks = any(_VERSION.encode() in data for data in [encoded(text), *read.values()])
        defined = [
            (name, body and relocated(body))
            for name, body in (*options.macros, *macros)
            if asks or name != _VERSION
        ]
        own = replace(options, macros=tuple(defined), include_dirs=tuple(dict.fromkeys(folders)))
        return Unit(parts, own, headers)

    def renamed(path: Path) -> Path:
        return path.relative_to(tree) if _is_in(tree, path) else Path(path.name)

    folders = [named(absolute(name)) for name in searched]
    parts, macros = split(text, [*trees, folder, *far])
    whole = laid_out([Part(text)], [])
    if not read and not macros and len(parts) == 1 and parts[0].text.strip() == text.strip():
        return laid_out(parts, macros)
    built = _tokens(text, options, dict(recipe.files))
    if parts and _tokens_of(unit := laid_out(parts, macros)) == built:
        return unit
    return whole if _tokens_of(whole) == built else None


def _is_in(tree: Path, path: Path) -> bool:
    """An installed package is no part of a tree, and a copy under its path would escape git."""
    is_under = path.is_relative_to(tree) and tree != tree.parent
    return is_under and "site-packages" not in path.relative_to(tree).parts


def _tokens(source: str | list[Path], options: Options, files: Files) -> list[str] | None:
    reporter = Reporter(options)
    try:
        with deep_recursion():
            tokens = preprocess(source, None, options, reporter, files=files).tokens
    except CompileError:
        return None
    if any(found.severity == "error" for found in reporter.diagnostics):
        return None
    return [
        "" if token.expansion and token.expansion.use.text == "__FILE__" else token.text
        for token in tokens
    ]


def _tokens_of(unit: Unit) -> list[str] | None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        sources = [root / (part.path or f"<{k}>") for k, part in enumerate(unit.parts)]
        folders = [root / name for name in unit.options.include_dirs]
        files = {root / name: data for name, data in unit.headers.items()}
        files |= {path: encoded(part.text) for path, part in zip(sources, unit.parts, strict=True)}
        for each in [*folders, *(path.parent for path in files)]:
            each.mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            path.write_bytes(data)
        return _tokens(sources, replace(unit.options, include_dirs=tuple(map(str, folders))), {})


def _place(
    unit: Unit,
    capture: CaptureFolder,
    files: dict[str, bytes],
    known: Sequence[str],
    kernels: Sequence[str],
) -> None:
    """Names the unit's files, and adds them to `files`. `known` are the capture's sources."""

    def is_free(name: str, content: bytes) -> bool:
        return files.get(name, content) == content and capture.has_room_for(name, content)

    # Headers find each other by name. So if one of them has changed, they all go in a new folder.
    homes = {posixpath.dirname(part.path or "") for part in unit.parts}
    beside = [
        (posixpath.join(home, posixpath.basename(name)), data)
        for name, data in unit.headers.items()
        for home in homes
        if posixpath.join(home, posixpath.basename(name)) not in unit.headers
    ]
    for version in numbered("version"):
        base = "" if version == "version" else f"{version}/"
        if all(is_free(base + name, data) for name, data in [*unit.headers.items(), *beside]):
            break
    files |= {base + name: data for name, data in unit.headers.items()}
    folders = tuple(posixpath.normpath(base + name) for name in unit.options.include_dirs)
    unit.options = replace(unit.options, include_dirs=folders)

    for part in unit.parts:
        content = encoded(part.text)
        wanted = base + (part.path.as_posix() if part.path else f"{_name(content, kernels)}.cl")
        stem, suffix = posixpath.splitext(wanted)
        home = posixpath.dirname(wanted)
        usable = [name for name in known if not unit.headers or posixpath.dirname(name) == home]
        name = next((name for name in usable if capture.holds(name, content)), None) or next(
            name + suffix for name in numbered(stem) if is_free(name + suffix, content)
        )
        files[name] = content
        unit.sources.append(name)


def _kernels_in(content: bytes, kernels: Sequence[str]) -> list[str]:
    words = set(re.findall(r"\w+", content.decode(errors="replace")))
    return [name for name in kernels if name in words]


def _name(content: bytes, kernels: Sequence[str]) -> str:
    """What its kernels' names start with, or the first of them."""
    named = _kernels_in(content, kernels)
    if not named and not re.search(rb"\b(__)?kernel\s+(void|__attribute__)", content):
        return "common"
    named = named or list(kernels) or ["program"]
    shared = os.path.commonprefix(named).strip("_")  # noqa: RUF071
    return (shared if len(shared) >= _LEAST_PREFIX else named[0])[:_LONGEST_NAME]
