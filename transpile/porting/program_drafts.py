"""Translates one job: its configurations go in, and a draft of each comes out, with the findings.

A configuration that fails is reported, and the others go on. The result holds no tree, so that a
worker process can send it.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..emit.style import Style
from ..frontend import Source, deep_recursion
from ..language.diagnostics import Diagnostic
from ..language.errors import CompileError, Error
from ..language.option_parser import as_flags, parse_options
from ..language.tree import Program
from ..layout.draft import Draft
from ..outputs.launchers import SHARED_HEADER, launchers
from ..outputs.program_files import SUFFIXES, can_be_included, include_name, included_files
from ..toolchain.manifest import Identity, identify
from ..translation import drafts, link
from .findings import ConfigurationFindings, FileFindings, Status, kernel_findings
from .hidden_kernels import hidden_kernels
from .project import PROGRAM_SUFFIXES, Configuration, Job

# Of headers with one stem, the first in this order becomes STEM.cuh; the others keep their suffix.
_HEADER_SUFFIXES = (".h", ".hpp", ".clh", ".inc", *PROGRAM_SUFFIXES)


@dataclass(frozen=True, slots=True)
class Settings:
    target: str = "cuda"
    line_directives: bool = False
    root: Path | None = None  # the headers under it are split out; None leaves all in place
    parts: frozenset[str] = frozenset()  # real paths of the sources that several programs join
    helpers: Path | None = None  # under the output folder
    launchers: bool = False
    processes: int = 0  # 0: one for each core
    text: str | None = None  # stands for a source called "-"

    def output_of(self, job: Job) -> Path:
        return Path(job.stem + SUFFIXES[self.target])

    def header_output(self, path: str) -> Path | None:
        """Where a header's translation goes under the output folder, if it can be shared."""
        header = Path(path)
        if self.root is None or not header.is_relative_to(root := self.root.resolve()):
            return None
        twins = (suffix for suffix in _HEADER_SUFFIXES if header.with_suffix(suffix).is_file())
        stem = header.stem if next(twins, header.suffix) == header.suffix else header.name
        place = header.relative_to(root).with_name(f"{stem}.cuh")
        return place if can_be_included(place.as_posix()) else None


@dataclass(slots=True)
class Drafted:
    job: Job
    findings: FileFindings
    included: list[str] = field(default_factory=list)  # real paths
    drafts: list[Draft] = field(default_factory=list)  # those that were discovered come last
    identities: list[Identity] = field(default_factory=list)  # of each draft


def failure(job: Job, error: Exception) -> Drafted:
    sources = [*map(str, job.sources)]
    return Drafted(job, FileFindings(sources, Status.FAILED, diagnostics=_faults(job, error)))


def draft_job(job: Job, settings: Settings) -> Drafted:
    """Never raises: one file's fault, even a fault of the translator, must not stop the others."""
    try:
        return _Drafter(job, settings).run()
    except Exception as error:
        return failure(job, error)


class _Drafter:
    def __init__(self, job: Job, settings: Settings) -> None:
        self.job, self.settings = job, settings
        self.programs: dict[Configuration, Program] = {}
        self.faults: dict[Configuration, list[Diagnostic]] = {}
        self.identities: dict[object, Identity] = {}  # by the options of each program analysed
        self.included: dict[str, None] = {}
        self.shared_headers: dict[str, str] = {}  # grows as more branches are discovered
        output, helpers = settings.output_of(job), settings.helpers
        self.style = Style(
            line_directives=settings.line_directives,
            prefix=job.prefix,
            helpers=include_name(helpers, output) if helpers else "",
            output=output.as_posix(),
            shared_headers=self.shared_headers,
            launchers=settings.launchers,
            any_range=True,
        )

    def run(self) -> Drafted:
        for configuration in self.job.configurations:
            try:
                self.programs[configuration] = self._analysed(configuration)
            except Exception as error:
                self.faults[configuration] = _faults(self.job, error)
        if not any(program.kernels for program in self.programs.values()):
            for configuration, program in self.programs.items():
                if hidden := hidden_kernels(program, "error"):
                    self.faults[configuration] = [hidden]  # it stays, to discover the others from
        try:
            made = self._drafts(list(self.programs.values()), discover=True)
        except Exception:
            for configuration, program in list(self.programs.items()):
                try:
                    self._drafts([program], discover=False)
                except Exception as error:
                    self._drop(configuration, _faults(self.job, error))
            made = self._drafts(list(self.programs.values()), discover=True)
        if self.faults and not any(draft.kernels for draft in made):
            made, self.programs = [], {}
        identities = [self.identities[draft.options] for draft in made]
        return Drafted(self.job, self._findings(made), list(self.included), made, identities)

    def _drop(self, configuration: Configuration, faults: list[Diagnostic]) -> None:
        del self.programs[configuration]
        self.faults[configuration] = faults

    def _analysed(self, configuration: Configuration) -> Program:
        text = self.settings.text
        program = link(
            [
                Source(text, options, "<stdin>")
                if text is not None and sources == (Path("-"),)
                else Source(sources, options)
                for sources, options in configuration
            ]
        ).program
        self.identities[program.options] = identify([program.source])
        headers = [os.path.realpath(path) for path in included_files(program)]
        self.included |= dict.fromkeys(headers)
        parts = self.settings.parts.intersection(map(os.path.realpath, self.job.sources))
        for path in (*headers, *parts):
            if place := self.settings.header_output(path):
                self.shared_headers[path] = include_name(place, None)
        return program

    def _drafts(self, programs: Sequence[Program], *, discover: bool) -> list[Draft]:
        if not programs:
            return []
        first, *linked = self.job.configurations[0]

        def analysed(options: list[str]) -> Program:
            return self._analysed((first._replace(options=tuple(options)),))

        settings = self.settings
        wanted = settings.launchers and any(program.kernels for program in programs)
        shared = include_name(Path(SHARED_HEADER), settings.output_of(self.job))
        around = partial(launchers, shared=shared) if wanted else None
        discover = discover and bool(settings.root) and not linked
        return drafts(programs, settings.target, self.style, around, analysed if discover else None)

    def _findings(self, made: Sequence[Draft]) -> FileFindings:
        file = FileFindings([*map(str, self.job.sources)], Status.TRANSLATED)
        for program, draft in zip(self.programs.values(), made, strict=False):
            known = {kernel.name for kernel in file.kernels}
            if not known.issuperset(kernel.name for kernel in program.kernels):
                with deep_recursion():
                    own = kernel_findings(program, draft.kernels, self.settings.target, self.style)
                file.kernels += [kernel for kernel in own if kernel.name not in known]
            file.extensions = sorted({*file.extensions, *program.extensions})
            file.diagnostics += [*program.diagnostics, *draft.diagnostics]
        if made:
            file.options = as_flags(made[0].options, include_dirs=False)
            file.compiler_flags = list(made[0].flags)
        several = len(self.job.configurations) > 1
        for configuration in self.job.configurations:
            faults, flags = self.faults.get(configuration, []), _flags(configuration)
            status = Status.FAILED if faults else Status.TRANSLATED
            file.configurations.append(ConfigurationFindings(flags, status, faults))
            file.diagnostics += faults
            if faults and several:
                first = next((d for d in faults if d.severity == "error"), faults[0])
                file.notes.append(f"fails with '{shlex.join(flags)}': {first.message}")
        if several and self.programs:
            served = len(self.programs.keys() - self.faults.keys())
            named = len(self.job.configurations)
            file.notes.append(f"serves {served} of the {named} configurations that were named")
        file.diagnostics = list(dict.fromkeys(file.diagnostics))
        if self.faults:
            file.status = Status.FAILED
        elif file.diagnostics or any(kernel.attention for kernel in file.kernels):
            file.status = Status.REVIEW
        return file


def _flags(configuration: Configuration) -> list[str]:
    options = (parse_options(unit.options)[0] for unit in configuration)
    return [flag for own in options for flag in as_flags(own, include_dirs=False)]


def _faults(job: Job, error: Exception) -> list[Diagnostic]:
    if isinstance(error, CompileError):
        return error.diagnostics
    bug = f"internal error, which is a bug in cl2cuda: {error!r}"
    text = str(error) if isinstance(error, Error) else bug
    return [Diagnostic("error", text, str(job.sources[-1]), 0, 0)]
