"""From a program's source to its launch plan: the outline at once, and each module on demand.

Both come from the cache where they can, and only a miss loads the translator. Kernels are compiled
long after the program was checked, perhaps on another machine, so a recipe keeps the bytes of every
file that was read.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from ..language import tree
from ..language.types import Struct, Type
from ..launch import encoding
from ..launch.facts import Facts
from ..launch.plan import Entry, Module, Outline, planned
from ..launch.schedule import Specialization
from ..launch.signature import Generated
from ..launch.wire import Writer
from . import cache
from .compiler import Compiler

if TYPE_CHECKING:
    from ..analysis.info import Info

MOST_BUNDLE_REGISTERS = 96  # with more, a GPU holds too few threads that run several work-items


@dataclass(frozen=True, slots=True)
class Recipe:
    source: str | Path | Sequence[Path]
    options: str | Sequence[str]
    filename: str | None
    files: dict[str, bytes | None] = field(default_factory=dict)
    """What each path was found to be: None for one that an `#include` tried in vain."""

    @property
    def key(self) -> str:
        """Where its outline is cached. That holds only while the files are as the outline says."""
        given = self.source, self.options, self.filename or ""
        kinds = "".join("t" if isinstance(part, str) else "r" for part in given)
        return cache.key(kinds, *(part if isinstance(part, str) else repr(part) for part in given))


class Builder:
    """Raises `CompileError` for a program that is not valid. Completes the recipe's `files`."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        found = cache.fetch(recipe.key)
        outline = encoding.decode_outline(found) if found else None
        if outline is None or not self._has_the_files_of(outline):
            outline = self._check()
            cache.store(recipe.key, encoding.encode_outline(outline))
        self.outline = outline

    @cached_property
    def info(self) -> Info:
        from .. import translation
        from ..analysis.info import Info

        given = self.recipe
        program = translation.analyse(
            given.source, given.options, given.filename, files=given.files
        )
        return Info(program)

    def module(self, compiler: Compiler, variant: Specialization) -> Module:
        asked = Writer()
        asked.strings(variant.kernel or "")
        asked.flags(variant.check)
        encoding.write_facts(asked, variant.facts)
        name = cache.key(self.outline.key, compiler.identity, bytes(asked.message))
        if found := cache.fetch(name):
            return encoding.decode_module(found)
        module = self._compile(compiler, variant)
        cache.store(name, encoding.encode_module(module))
        return module

    def _compile(self, compiler: Compiler, variant: Specialization) -> Module:
        from .. import translation

        generated = translation.generate(self.info, compiler.target, variant)
        binary = compiler.compile(generated.code, generated.flags)
        if (
            any(k.threads for k in generated.kernels.values())
            and binary.registers > MOST_BUNDLE_REGISTERS
        ):
            plain = replace(variant, facts=replace(variant.facts, waves=0))
            generated = translation.generate(self.info, compiler.target, plain)
            binary = compiler.compile(generated.code, generated.flags)
        return Module(binary.code, _entries(generated, variant.facts))

    def _check(self) -> Outline:
        from ..frontend import deep_recursion

        info = self.info
        options = info.program.options
        digests = {path: _digest(data) for path, data in self.recipe.files.items()}
        with deep_recursion():
            return Outline(
                cache.key(self.recipe.key, *(part for file in digests.items() for part in file)),
                digests,
                {k: planned(own, options, editable=False) for k, own in info.signatures.items()},
                info.program.diagnostics,
                dict(_named_types(info.program.items)),
                specialized=options.optimize and not info.has_state,
                has_state=info.has_state,
            )

    def _has_the_files_of(self, outline: Outline) -> bool:
        known = self.recipe.files
        files = {path: known[path] if path in known else _read(path) for path in outline.files}
        if any(_digest(files[path]) != digest for path, digest in outline.files.items()):
            return False
        known.update(files)
        return True


def _entries(generated: Generated, facts: Facts) -> dict[str, Entry]:
    return {
        name: Entry(
            name,
            own.symbol,
            facts,
            own.takes_range,
            own.dynamic_local_bytes,
            own.threads,
            own.groups_per_block,
            tuple(sorted(generated.schedule.bins or facts.small_buffers)) if own.resident else (),
        )
        for name, own in generated.kernels.items()
    }


def _read(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes() if os.path.isfile(path) else None
    except OSError:
        return None


def _digest(data: bytes | None) -> bytes:
    return b"" if data is None else sha256(data).digest()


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
