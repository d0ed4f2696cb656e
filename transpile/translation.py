"""From OpenCL C text to a CUDA or C file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from . import frontend
from .analysis.hazards import warn_of_hazards
from .analysis.info import Info
from .emit.style import Style
from .language.diagnostics import Diagnostic
from .language.errors import Error
from .language.tree import Function, Program
from .launch.facts import Facts
from .launch.schedule import Schedule, Specialization
from .launch.signature import Generated, Signature

if TYPE_CHECKING:
    from .layout.draft import Draft, Merged

TARGETS = ("cuda", "c")

Launchers = Callable[[Program, Generated, str, Style], tuple[str, str, str]]
"""Given a target too, it gives what goes before the program, what goes after it, and a header."""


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
) -> Unit:
    """Translates OpenCL C to one self-contained CUDA or C file.

    `options` is what `clBuildProgram` takes. `filename` names the text in messages, and
    `#include "x"` is looked up beside it first.
    """
    program = analyse(source, options, filename)
    generated = generate(program, target, style=Style(line_directives=line_directives))
    return Unit(generated.code, generated.kernels, [*program.diagnostics, *generated.diagnostics])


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
    return link([frontend.Source(source, options, filename, files)])


def link(
    sources: Sequence[frontend.Source], *, partial: bool = False, on_demand: bool = False
) -> Program:
    """`analyse` for several translation units. `frontend.link_sources` explains the two flags."""
    with frontend.deep_recursion():
        program = frontend.link_sources(sources, partial=partial, on_demand=on_demand)
        if not partial:
            warn_of_hazards(program)
    return program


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
    """A file for people or, given a variant, code for the runtime to compile and launch."""
    style = style or Style(line_directives=variant is not None)
    info = program if isinstance(program, Info) else Info(program)
    with frontend.deep_recursion():
        return _target(target).generate(info, variant, style)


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
    return [_draft(program, target, style, launchers) for program in programs]


def _draft(program: Program, target: str, style: Style, launchers: Launchers | None) -> Draft:
    from .layout.document import before_program
    from .layout.draft import Draft

    made = generate(program, target, style=style)
    assert isinstance(made, Draft)
    if not launchers:
        return made
    plain = replace(style, line_directives=False)
    opening, closing, header = launchers(program, made, target, plain)
    code = before_program(made.code, opening, style)
    return replace(made, code=f"{code.rstrip()}\n\n", launchers=closing, header=header)


def merge(programs: Sequence[Sequence[Draft]]) -> list[Merged]:
    """One file for the drafts of each program. A header that they share has one text."""
    from .layout import merging

    return merging.merge(programs)


def _target(name: str) -> Target:
    if name == "cuda":
        from . import cuda

        return cuda
    if name == "c":
        from . import openmp

        return openmp
    raise Error(f"unknown target {name!r}; there are {' and '.join(TARGETS)}")
