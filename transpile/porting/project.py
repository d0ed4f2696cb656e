"""Which programs a tree holds, and with what options each is translated.

Every .cl file under the folder is a candidate, with the options of each pattern that it matches in
the project file. That file can also state programs outright: several files that the application
joins or links. Programs with the same sources and the same output are configurations of one file.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..language.errors import Error
from ..language.option_parser import as_flags, parse_options
from ..outputs.program_files import check_prefix
from ..outputs.tables import Table, read_table

PROJECT_FILE = "cl2cuda.toml"
PROGRAM_SUFFIXES = (".cl", ".ocl", ".opencl")

_SETTINGS = ("options", "also", "prefix", "before")


class Unit(NamedTuple):
    """A translation unit."""

    sources: tuple[Path, ...]  # joined in this order
    options: tuple[str, ...] = ()


Configuration = tuple[Unit, ...]
"""One build of a program: a unit, or several that are linked."""

Choices = Sequence[tuple[str, ...]]
"""The options that a table or the command line gives, and those of its further configurations."""


@dataclass(frozen=True, slots=True)
class Job:
    """What becomes one file."""

    configurations: tuple[Configuration, ...]  # they differ only in their options
    stem: str  # the output's path under its folder, without a suffix
    prefix: str = ""
    stated: bool = False  # the user said that this is a program

    @property
    def sources(self) -> tuple[Path, ...]:
        return tuple(path for unit in self.configurations[0] for path in unit.sources)


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    jobs: list[Job]
    others: list[Path]  # every file of the tree that is not OpenCL C by its name
    file: Path | None = None


def read_project(
    root: Path, options: Choices = ((),), prefix: str = "", file: Path | None = None
) -> Project:
    """The command line's options come last, and its prefix holds where the file gives none."""
    if not root.is_dir():
        raise Error(f"{root} is not a folder" if root.exists() else f"there is no folder {root}")
    if file is None and (root / PROJECT_FILE).exists():
        file = root / PROJECT_FILE
    top = read_table(file) if file else Table({})
    top.allow("version", *_SETTINGS, "exclude", "only_stated", "files", "program")
    excluded = top.strings("exclude")
    paths = [path for path in _walk(root) if not any(_matches(root, path, p) for p in excluded)]
    candidates = [path for path in paths if path.suffix.lower() in PROGRAM_SUFFIXES]

    stated = [(table, _stated(root, table)) for table in top.tables("program")]
    patterns = top.table("files")
    every_table = [top, *map(patterns.table, patterns.entries), *top.tables("program")]
    named = [name for table in every_table for name in table.strings("before")]
    taken = {source.resolve() for _, job in stated for source in job.sources}
    taken |= {(root / name).resolve() for name in named}
    unnamed = [] if top.get("only_stated", bool) else candidates
    found = [Job(((Unit((p,)),),), _stem(root, p)) for p in unnamed if p.resolve() not in taken]
    for pattern in patterns.entries:
        patterns.table(pattern).allow(*_SETTINGS)
        sources = [*candidates, *(job.sources[-1] for _, job in stated)]
        if not any(_matches(root, path, pattern) for path in sources):
            raise patterns.error(f"'{pattern}' matches no program under {root}")

    jobs: dict[str, Job] = {}
    for own, bare in [*((Table({}), job) for job in found), *stated]:
        matching = [p for p in patterns.entries if _matches(root, bare.sources[-1], p)]
        job = _configured(root, bare, [top, *map(patterns.table, matching), own], options, prefix)
        first = jobs.get(job.stem, job)
        if (first.sources, first.prefix) != (job.sources, job.prefix):
            both = f"{first.sources[-1]} and {job.sources[-1]} would have one output"
            raise top.error(f"{both}; give one a [[program]] with an 'output' of its own")
        merged = dict.fromkeys([*first.configurations, *job.configurations])
        jobs[job.stem] = replace(job, configurations=tuple(merged))
    others = [path for path in paths if path.suffix.lower() not in PROGRAM_SUFFIXES]
    return Project(root, [jobs[stem] for stem in sorted(jobs)], others, file)


def _configured(root: Path, job: Job, tables: Sequence[Table], last: Choices, prefix: str) -> Job:
    """The job with the settings of the tables, from the most general one on."""
    levels = [*map(_choices, tables), last]
    before = dict.fromkeys(root / name for table in tables for name in table.strings("before"))
    prefixes = [prefix, *(_stated_prefix(table) for table in tables if "prefix" in table)]
    usual = [level[0] for level in levels]
    further = [
        [*usual[:k], words, *usual[k + 1 :]]
        for k, level in enumerate(levels)
        for words in level[1:]
    ]
    configurations = (
        tuple(
            Unit((*before, *sources), (*chain(*outer), *own, *command_line, "-I", str(root)))
            for sources, own in job.configurations[0]
        )
        for *outer, command_line in [usual, *further]
    )
    return replace(job, configurations=tuple(configurations), prefix=_prefix(prefixes[-1], job))


def choices(options: Sequence[str], also: Iterable[Sequence[str]]) -> Choices:
    """Each of `also` takes the place of the `-D` and `-U` among the options."""
    if not (further := list(also)):
        return [tuple(options)]
    rest = as_flags(replace(parse_options(options)[0], macros=()))
    return [tuple(options), *((*rest, *words) for words in further)]


def _choices(table: Table) -> Choices:
    items = table.get("also", list) or []
    also = (Table({"options": item}, table.file, table.place).options() for item in items)
    return choices(table.options(), also)


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _matches(root: Path, path: Path, pattern: str) -> bool:
    """Whether a pattern matches the path under the root, or a folder on the way to it."""
    name = Path(os.path.relpath(path, root)).as_posix()
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.rstrip("/") + "/*")


def _stem(root: Path, path: Path) -> str:
    return Path(os.path.relpath(path, root)).with_suffix("").as_posix()


def _stated(root: Path, table: Table) -> Job:
    linked = table.tables("link")
    table.allow("link" if linked else "sources", *_SETTINGS, "output")
    for unit in linked:
        unit.allow("sources", "options")
    units = [Unit(_sources(root, unit), unit.options()) for unit in linked]
    units = units or [Unit(_sources(root, table))]
    stem = _stem(root, units[-1].sources[-1])
    if "output" in table:
        table.need("output", str)
        stem = re.sub(r"\.cu?$", "", Path(os.path.normpath(table.strings("output")[0])).as_posix())
    if Path(stem).is_absolute() or Path(stem).parts[:1] in ((), ("..",)):
        raise table.error(f"'{stem}' is outside the output folder; give an 'output' inside it")
    return Job((tuple(units),), stem, stated=True)


def _sources(root: Path, table: Table) -> tuple[Path, ...]:
    sources = tuple(root / name for name in table.strings("sources"))
    if not sources or root in sources:
        raise table.error("'sources' must name the program's files")
    return sources


def check_pattern(prefix: str) -> str:
    """A prefix, once it is known to start a name whatever `{name}` and `{path}` stand for."""
    check_prefix(prefix.replace("{name}", "name").replace("{path}", "path"))
    return prefix


def _stated_prefix(table: Table) -> str:
    prefix = table.need("prefix", str)
    try:
        return check_pattern(prefix)
    except Error as error:
        raise table.error(str(error), "prefix") from None


def _prefix(pattern: str, job: Job) -> str:
    """`{name}` stands for the output's name, and `{path}` for that with its folders."""
    for key, text in ("{name}", Path(job.stem).name), ("{path}", job.stem):
        word = re.sub(r"[^A-Za-z0-9]+", "_", text)
        if pattern.startswith(key) and not word[0].isalpha():
            word = "k" + word
        pattern = pattern.replace(key, word)
    return pattern
