"""From OpenCL C text to a CUDA or C file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import frontend
from .analysis.info import Info
from .emit.style import Style
from .language.diagnostics import Diagnostic
from .language.errors import Error
from .language.tree import Program
from .launch.schedule import Specialization
from .launch.signature import Generated, Signature

TARGETS = ("cuda", "c")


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
    from .analysis.hazards import warn_of_hazards

    with frontend.deep_recursion():
        program = frontend.check_source(source, options, filename, files=files)
        warn_of_hazards(program)
    return program


def generate(
    program: Program | Info,
    target: str,
    variant: Specialization | None = None,
    style: Style | None = None,
) -> Generated:
    """A file for people or, given a variant, code for the runtime to compile and launch."""
    style = style or Style(line_directives=variant is not None)
    program = program.program if isinstance(program, Info) else program
    with frontend.deep_recursion():
        if target == "cuda":
            from . import cuda

            return cuda.generate(program, variant, style)
        if target == "c":
            from . import openmp

            return openmp.generate(program, variant, style)
    raise Error(f"unknown target {target!r}; there are {' and '.join(TARGETS)}")
