"""From OpenCL C text to a CUDA or C file."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from . import frontend
from .analysis.hazards import warn_of_hazards
from .analysis.info import Info
from .emit.style import Style
from .language.diagnostics import Diagnostic
from .language.errors import CompileError, Error
from .language.option_parser import as_flags, parse_options
from .language.tree import Function, Program
from .launch.facts import Facts
from .launch.schedule import Schedule, Specialization
from .launch.signature import Generated, Signature

if TYPE_CHECKING:
    from .layout.draft import Draft, Merged

TARGETS = ("cuda", "c")

Launchers = Callable[
    [Mapping[Program, Generated], str, Style],
    Sequence[tuple[str, str, str, tuple[tuple[str, str], ...]]],
]
"""Given a target too, it gives for each configuration what goes before the program, what goes after
it, a header, and more helpers."""


class Target(Protocol):
    """What the packages `cuda` and `openmp` have."""

    def candidates(self, info: Info, kernel: Function, facts: Facts, /) -> list[Schedule]: ...

    def generate(
        self, info: Info, variant: Specialization | None, style: Style, /
    ) -> Generated: ...


@dataclass(frozen=True, slots=True)
class Unit:
    """A translated program."""

    code: str
    kernels: Mapping[str, Signature]
    diagnostics: list[Diagnostic]


def translate(
    source: str | Path,
    target: str = "cuda",
    options: str | Sequence[str] = "",
    filename: str | None = None,
    *,
    line_directives: bool = False,
    also: Sequence[str | Sequence[str]] = (),
) -> Unit:
    """Translates OpenCL C to one self-contained CUDA or C file.

    `options` is what `clBuildProgram` takes. `filename` names the text in messages, and
    `#include "x"` is looked up beside it first. Each of `also` has the `-D` and `-U` options of one
    more configuration that the file must serve.
    """
    files: dict[str, bytes | None] = {}

    def analysed(options: str | Sequence[str]) -> Program:
        return analyse(source, options, filename, files=files)

    programs = configured(analysed, options, also)
    style = Style(line_directives=line_directives)
    (merged,) = merge([drafts(programs, target, style, None, analysed)])
    found = [*(d for program in programs for d in program.diagnostics), *merged.diagnostics]
    return Unit(merged.code, merged.kernels, list(dict.fromkeys(found)))


def configured(
    analysed: Callable[[str | Sequence[str]], Program],
    options: str | Sequence[str],
    also: Sequence[str | Sequence[str]],
) -> list[Program]:
    """A source in each of its named configurations. The others inherit all but `-D` and `-U`."""
    if isinstance(also, str):
        raise Error("`also` must be a list, with the options of each further configuration")
    programs = [analysed(options)]
    inherited = replace(programs[0].options, macros=())
    for own in also:
        parsed = parse_options(own)[0]
        try:
            programs.append(analysed([*as_flags(inherited), *as_flags(parsed)]))
        except CompileError as error:
            flags = shlex.join(as_flags(parsed))
            text = f"in the configuration '{flags}', which has no other -D option"
            note = Diagnostic("note", text, error.diagnostics[0].file, 0, 0)
            raise CompileError([*error.diagnostics, note]) from None
    return list({program.options: program for program in programs}.values())


def analyse(
    source: str | Path | Sequence[Path],
    options: str | Sequence[str] = "",
    filename: str | None = None,
    *,
    files: dict[str, bytes | None] | None = None,
) -> Program:
    """The checked program, with every warning. Raises `CompileError`.

    Several paths are one program. `files` holds what was read, by path; what it lacks is added.
    """
    return link([frontend.Source(source, options, filename, files)]).program


def link(
    sources: Sequence[frontend.Source], *, partial: bool = False, on_demand: bool = False
) -> Info:
    """`analyse` for several translation units. `frontend.link_sources` explains the two flags."""
    with frontend.deep_recursion():
        info = Info(frontend.link_sources(sources, partial=partial, on_demand=on_demand))
        if not partial:
            warn_of_hazards(info)
    return info


def candidates(info: Info, target: str, kernel: str, facts: Facts) -> list[Schedule]:
    """The legal schedules of a kernel under some facts, the most promising first."""
    function = next(found for found in info.program.kernels if found.name == kernel)
    with frontend.deep_recursion():
        return _target(target).candidates(info, function, facts)


def generate(
    program: Program | Info,
    target: str,
    variant: Specialization | None = None,
    style: Style | None = None,
) -> Generated:
    """A file of one configuration or, given a variant, code for the runtime to launch."""
    style = style or Style(line_directives=variant is not None)
    if variant is None:
        return merge([[_draft(program, target, style)]])[0]
    return _generated(program, target, variant, style)


def drafts(
    programs: Sequence[Program],
    target: str,
    style: Style,
    launchers: Launchers | None = None,
    analysed: Callable[[list[str]], Program] | None = None,
) -> list[Draft]:
    """The translation of each configuration of one source, for `merge`.

    `analysed` reads that source with other options. Given it, more drafts follow those of
    `programs`, for the branches that none of these reaches.
    """
    from .layout.discovery import discover

    found = discover(programs, analysed) if analysed and target == "cuda" else []
    if target == "cuda" and len(programs) + len(found) > 1:
        from .cuda import common_spelling

        with frontend.deep_recursion():
            style = replace(style, common=common_spelling([*programs, *found]))
    made = {program: _draft(program, target, style) for program in programs}
    for program in found:
        with suppress(Exception):  # as in `discover`
            if not (draft := _draft(program, target, style)).diagnostics:
                made[program] = replace(draft, is_named=False)
    provided = frozenset(name for draft in made.values() for name in draft.provided)
    for program, draft in made.items():
        if target == "cuda" and not provided.isdisjoint(draft.declared):
            again = _draft(program, target, replace(style, taken=provided))
            made[program] = replace(again, is_named=draft.is_named)
    texts = launchers(made, target, style) if launchers else ()
    for (program, draft), (opening, closing, header, more) in zip(
        made.items(), texts, strict=False
    ):
        helpers = (*draft.helpers, *more)
        made[program] = replace(
            draft, opening=opening, closing=closing, header=header, helpers=helpers
        )
    return list(made.values())


def _draft(program: Program | Info, target: str, style: Style) -> Draft:
    from .layout.draft import Draft

    made = _generated(program, target, None, style)
    assert isinstance(made, Draft)
    return made


def _generated(
    program: Program | Info, target: str, variant: Specialization | None, style: Style
) -> Generated:
    info = program if isinstance(program, Info) else Info(program)
    with frontend.deep_recursion():
        return _target(target).generate(info, variant, style)


def merge(programs: Sequence[Sequence[Draft]]) -> list[Merged]:
    """One file for the drafts of each program. A header that they share has one text."""
    from .layout import configurations

    with frontend.deep_recursion():
        return configurations.merge(programs) if programs else []


def _target(name: str) -> Target:
    if name == "cuda":
        from . import cuda

        return cuda
    if name == "c":
        from . import openmp

        return openmp
    raise Error(f"unknown target {name!r}; there are {' and '.join(TARGETS)}")
