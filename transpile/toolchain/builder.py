"""From a program's source to its launch plan: the outline at once, and each module on demand.

Both come from the cache where they can, and only a miss loads the translator.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from ..language import tree
from ..language.diagnostics import Diagnostic
from ..language.errors import BackendError, CompileError
from ..language.types import Struct, Type
from ..launch import encoding
from ..launch.choice import FIRST, FORCED, UNTUNED, is_forced, is_rival
from ..launch.facts import Facts
from ..launch.plan import Entry, Module, Outline, planned
from ..launch.schedule import Schedule, Specialization
from ..launch.signature import Generated, Signature
from ..launch.wire import Writer
from . import cache
from .compiler import Compiler
from .recipe import Recipe

if TYPE_CHECKING:
    from ..analysis.info import Info

COSTLY_NODES = 20_000  # of a kernel and its functions; NVRTC takes seconds over more
COSTLY_SOURCE_BYTES = 1 << 20  # of the files that are included; so does reading more again


class Builder:
    """Raises `CompileError` for a program that is not valid. Completes the recipe's `files`.

    With `partial`, definitions may be missing; the outline then says that it is not complete.
    """

    def __init__(self, recipe: Recipe, *, partial: bool = False) -> None:
        self.recipe = recipe
        found = cache.fetch(recipe.key)
        outline = encoding.decode_outline(found) if found else None
        if not (outline and (outline.complete or partial) and self._has_the_files_of(outline)):
            outline = self._check(partial)
            cache.store(recipe.key, encoding.encode_outline(outline))
        self.ported = None
        if os.environ.get("CL2CUDA_USE"):
            from .ported import find_ported

            self.ported = find_ported(recipe, outline)
        self.outline: Outline = self.ported.outline if self.ported else outline

    @cached_property
    def info(self) -> Info:
        return self._link(partial=False)

    def name(self, compiler: Compiler, variant: Specialization, choice: int) -> str:
        """Where a module is cached."""
        asked = Writer()
        asked.strings(variant.kernel or "")
        asked.flags(variant.check)
        asked.words(choice)
        encoding.write_facts(asked, variant.facts)
        return cache.key(self.outline.key, compiler.identity, bytes(asked.message))

    def module(self, compiler: Compiler, variant: Specialization, choice: int = UNTUNED) -> Module:
        """It has no entry if `choice` asks for a rival that there is not, or that fails."""
        if self.ported and (module := self.ported.module(compiler)):
            return module
        name = self.name(compiler, variant, choice)
        if found := cache.fetch(name):
            return encoding.decode_module(found)
        module = self._compile(compiler, variant, choice)
        cache.store(name, encoding.encode_module(module))
        return module

    def _compile(self, compiler: Compiler, variant: Specialization, choice: int) -> Module:
        from .. import translation

        def attempt(schedule: Schedule | None) -> Module:
            facts = _used(variant.facts, schedule or Schedule())
            generated = translation.generate(
                self.info, compiler.target, replace(variant, facts=facts, schedule=schedule)
            )
            binary = compiler.compile(generated.code, generated.flags)
            return Module(binary, _entries(generated, facts))

        # CUDA finds its first schedule much sooner than all of them.
        if not variant.kernel or variant.check or (choice == FIRST and compiler.target == "cuda"):
            with suppress(BackendError):
                return attempt(None)
            return attempt(Schedule())
        ranked = translation.candidates(self.info, compiler.target, variant.kernel, variant.facts)
        if is_forced(choice):
            return attempt(ranked[(choice - FORCED) % len(ranked)])
        usable = [schedule for schedule in ranked if choice == FIRST or not schedule.quick]
        for schedule in usable[choice : choice + 1] if is_rival(choice) else usable:
            with suppress(BackendError):  # gcc 12 has internal errors on some loops in lanes
                return attempt(schedule)
        return Module(b"", {}) if is_rival(choice) else attempt(Schedule())

    def _link(self, *, partial: bool) -> Info:
        from .. import translation
        from ..frontend import Source

        units = self.recipe.units or (self.recipe,)
        sources = [Source(unit.source, unit.options, unit.filename, unit.files) for unit in units]
        return translation.link(sources, partial=partial, on_demand=not partial)

    def _check(self, partial: bool) -> Outline:
        from ..frontend import deep_recursion

        try:
            info = self.info
        except CompileError:
            if not partial:
                raise
            return self._outline(self._link(partial=True).program.diagnostics)
        program, units = info.program, self.recipe.units or (self.recipe,)
        size = sum(len(data or b"") for unit in units for data in unit.files.values())
        with deep_recursion():
            return replace(
                self._outline(program.diagnostics),
                kernels={kernel.name: _described(kernel, info, size) for kernel in program.kernels},
                types=dict(_named_types(program.items)),
                complete=True,
                specialized=program.options.optimize and not info.has_state,
                has_state=info.has_state,
                state_bytes=sum(variable.type.size for variable in info.global_variables),
            )

    def _outline(self, diagnostics: list[Diagnostic]) -> Outline:
        digests = {path: _digest(data) for path, data in self.recipe.files.items()}
        key = cache.key(self.recipe.key, *(part for file in digests.items() for part in file))
        return Outline(key, digests, diagnostics)

    def _has_the_files_of(self, outline: Outline) -> bool:
        known = self.recipe.files
        files = {path: known[path] if path in known else _read(path) for path in outline.files}
        if any(_digest(files[path]) != digest for path, digest in outline.files.items()):
            return False
        known.update(files)
        return True


def _used(facts: Facts, schedule: Schedule) -> Facts:
    """Without the values that the schedule does not build in."""
    return replace(
        facts,
        constants=tuple(known for known in facts.constants if known[0] in schedule.constants),
        aligned=facts.aligned and schedule.aligned,
    )


def _described(kernel: tree.Function, info: Info, source_bytes: int) -> Signature:
    own = planned(info.signature(kernel), info.program.options, editable=False)
    nodes = sum(len(info.calls.nodes(reached)) for reached in info.calls.of(kernel).functions)
    return replace(
        own,
        sub_group_size=kernel.sub_group_size or 0,
        type_hint=str(kernel.type_hint or ""),
        costly=nodes > COSTLY_NODES or source_bytes > COSTLY_SOURCE_BYTES,
    )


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
            tuple(sorted(generated.schedule.bins)) if own.resident else (),
            generated.schedule.quick,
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
