"""A program's source, and the outline of it that launches need.

Kernels are compiled long after `build` returns, perhaps on another machine, so a recipe keeps the
bytes of every file that was read. The outline is cached on disk with them; while those files are
unchanged, a build parses nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..language import tree
from ..language.types import Struct, Type
from ..launch.signature import Signature
from . import cache

if TYPE_CHECKING:
    from ..language.diagnostics import Diagnostic

Files = dict[str, bytes | None]  # None for a path that an `#include` tried in vain


@dataclass(frozen=True, slots=True)
class Recipe:
    source: str | Path | Sequence[Path]
    options: str | Sequence[str]
    filename: str | None
    files: Files = field(default_factory=dict)

    def analyse(self) -> tree.Program:
        """Reads what `files` lacks from the disk, and adds it."""
        from ..translation import analyse

        return analyse(self.source, self.options, self.filename, files=self.files)


@dataclass(frozen=True, slots=True)
class Outline:
    kernels: dict[str, Signature]
    diagnostics: list[Diagnostic]
    types: dict[str, Type]  # declared at file scope: "name" for a typedef, or "struct tag"
    uniform_groups: bool  # the local size must divide the global size
    optimize: bool
    has_state: bool  # its kernels share program-scope variables


def outline(recipe: Recipe) -> tuple[Outline, tree.Program | None]:
    """The outline, and the tree if it had to be parsed. Completes the recipe's `files`."""
    name = cache.key("outline", recipe)
    if found := cast("tuple[Files, Outline] | None", cache.fetch(name)):
        files, cached = found
        if recipe.files or all(_unchanged(path, known) for path, known in files.items()):
            recipe.files.update(files)
            return cached, None

    from ..analysis.access import has_state, signatures
    from ..frontend import deep_recursion

    program = recipe.analyse()
    with deep_recursion():
        made = Outline(
            signatures(program),
            program.diagnostics,
            dict(_named_types(program.items)),
            program.options.uniform_work_group_size,
            program.options.optimize,
            has_state(program),
        )
    cache.store(name, (recipe.files, made))
    return made, program


def _unchanged(path: str, known: bytes | None) -> bool:
    if not os.path.isfile(path):
        return known is None
    try:
        return os.path.getsize(path) == len(known or b"") and Path(path).read_bytes() == known
    except OSError:
        return False


def _named_types(items: Sequence[tree.Node]) -> Iterator[tuple[str, Type]]:
    for item in items:
        if not isinstance(item, tree.Declaration):
            continue
        if isinstance(item.definition, tree.RecordDefinition):
            record = item.definition.record
            if record.name:
                yield f"{record.keyword} {record.name}", Struct(record)
            yield from _named_types(item.definition.members)
        for declarator in item.declarators:
            if isinstance(declarator.symbol, tree.Typedef):
                yield declarator.symbol.name, declarator.symbol.type
