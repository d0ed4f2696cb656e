"""Takes jobs, translates them side by side, and gives a report with their code. It writes nothing.

Each program is first translated with every header of the tree split out. A header is then shared by
the programs that agree on its text; any other program is translated again with that header left in
its own file. The same goes for the header of helpers, as some of them depend on the options.

A .cl file turns out to be a header if it has no kernel under any options, or if it is included and
does not stand alone.
"""

from __future__ import annotations

import os
import signal
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..emit.helper_header import merge
from ..emit.style import Style
from ..frontend import Source, deep_recursion
from ..language.diagnostics import Diagnostic
from ..language.errors import CompileError, Error
from ..language.option_parser import as_flags
from ..language.tree import Program
from ..launch.signature import Generated
from ..outputs.launchers import with_launchers
from ..outputs.program_files import SUFFIXES, include_name, included_files
from ..translation import generate, link
from .findings import Clash, FileFindings, Report, Status, kernel_findings
from .hidden_kernels import hidden_kernels
from .project import Configuration, Job

Progress = Callable[[int, int], None]
"""Told how many translations are done, and of how many."""

_MOST_PROCESSES = 61  # Windows can wait for no more
_HELPERS = "<helpers>"  # among the real paths of headers, stands for the header of helpers


@dataclass(frozen=True, slots=True)
class Settings:
    target: str = "cuda"
    line_directives: bool = False
    root: Path | None = None  # the headers under it are split out; None leaves all in place
    helpers: Path | None = None  # under the output folder
    launchers: bool = False
    processes: int = 0  # 0: one for each core
    text: str | None = None  # stands for a source called "-"

    def output_of(self, job: Job) -> Path:
        return Path(job.stem + SUFFIXES[self.target])


@dataclass(slots=True)
class Result:
    job: Job
    findings: FileFindings
    generated: Generated | None = None
    included: list[str] = field(default_factory=list)  # real paths
    headers: dict[str, str] = field(default_factory=dict)  # the text of each that is split out
    inline: frozenset[str] = frozenset()  # the headers that it may not share
    launchers: str = ""  # the text of the header that declares them


@dataclass(slots=True)
class Survey:
    report: Report
    programs: list[Result]  # those that were translated
    inputs: list[str]  # every file that was read


def survey(jobs: Sequence[Job], settings: Settings, progress: Progress | None = None) -> Survey:
    results = _translate_all({job: frozenset() for job in jobs}, settings, progress)
    _mark_headers(list(results.values()))
    while True:
        programs = [r for r in results.values() if r.generated]
        helpers, refused = _shared_helpers(programs, settings)
        if not (again := refused or _in_minority(programs, settings)):
            break
        results |= _translate_all(again, settings, progress)

    headers = _header_findings(programs, settings)
    files = [
        result.findings
        for result in results.values()
        if result.generated or os.path.realpath(result.job.sources[-1]) not in headers
    ]
    files += headers.values()
    for result in programs:
        if result.launchers:
            notes = [f"declares the launchers of {settings.output_of(result.job)}"]
            name, code = f"{result.job.stem}.cl.h", result.launchers
            files.append(FileFindings([], Status.HEADER, name, notes=notes, code=code))
    if helpers:
        notes = ["cl2cuda's helpers, which the programs share"]
        output = str(settings.helpers)
        files.append(FileFindings([], Status.HEADER, output, notes=notes, code=helpers))
    report = Report(settings.target, files, _clashes(programs, settings))
    inputs = [name for r in results.values() for name in (*map(str, r.job.sources), *r.included)]
    return Survey(report, programs, inputs)


def header_output(path: str, settings: Settings) -> Path | None:
    """Where a header's translation goes under the output folder, if it is in the tree."""
    if settings.root is None or not Path(path).is_relative_to(root := settings.root.resolve()):
        return None
    return Path(path).relative_to(root).with_suffix(".cuh")


def _translate_all(
    jobs: Mapping[Job, frozenset[str]], settings: Settings, progress: Progress | None
) -> dict[Job, Result]:
    results: dict[Job, Result] = {}

    def done(result: Result) -> None:
        results[result.job] = result
        if progress:
            progress(len(results), len(jobs))

    processes = min(settings.processes or os.cpu_count() or 1, len(jobs), _MOST_PROCESSES)
    if processes == 1:
        for job, inline in jobs.items():
            done(_translate(job, inline, settings))
        return results
    # Ctrl-C ends a worker with no traceback, unless it is ignored, as in a background job.
    ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    quiet = signal.SIGINT, signal.SIG_IGN if ignored else signal.SIG_DFL
    pool = ProcessPoolExecutor(processes, initializer=signal.signal, initargs=quiet)
    try:
        waiting = {pool.submit(_translate, job, jobs[job], settings): job for job in jobs}
        if progress:
            progress(0, len(jobs))
        for future in as_completed(waiting):
            try:
                done(future.result())
            except BrokenProcessPool:
                done(_failure(waiting[future], "a worker was killed; try fewer --jobs"))
    finally:
        pool.shutdown(cancel_futures=True)
    return {job: results[job] for job in jobs}


def _failure(job: Job, faults: str | list[Diagnostic]) -> Result:
    if isinstance(faults, str):
        faults = [Diagnostic("error", faults, str(job.sources[-1]), 0, 0)]
    return Result(job, FileFindings([*map(str, job.sources)], Status.FAILED, diagnostics=faults))


def _translate(job: Job, inline: frozenset[str], settings: Settings) -> Result:
    """Never raises: one file's fault, even a fault of the translator, must not stop the others."""
    try:
        return _translated(job, inline, settings)
    except CompileError as error:
        return _failure(job, error.diagnostics)
    except Error as error:
        return _failure(job, str(error))
    except Exception as error:
        return _failure(job, f"internal error, which is a bug in cl2cuda: {error!r}")


def _analysed(configuration: Configuration, settings: Settings) -> Program:
    return link(
        [
            Source(settings.text, options, "<stdin>")
            if settings.text is not None and sources == (Path("-"),)
            else Source(sources, options)
            for sources, options in configuration
        ]
    )


def _translated(job: Job, inline: frozenset[str], settings: Settings) -> Result:
    program = _analysed(job.configurations[0], settings)
    included = [os.path.realpath(path) for path in included_files(program)]
    if hidden := hidden_kernels(program, "error"):
        return replace(_failure(job, [hidden]), included=included)
    output = settings.output_of(job)
    shared = {
        path: include_name(place, None)
        for path in included
        if path not in inline and (place := header_output(path, settings))
    }
    helpers = None if _HELPERS in inline else settings.helpers
    style = Style(
        line_directives=settings.line_directives,
        prefix=job.prefix,
        helpers=include_name(helpers, output) if helpers else "",
        output=output.as_posix(),
        shared_headers=shared,
        launchers=settings.launchers,
    )
    generated = generate(program, settings.target, style=style)
    code, launchers = generated.code, ""
    if settings.launchers and generated.kernels:
        code, launchers = with_launchers(program, generated, settings.target, style)
    with deep_recursion():
        kernels = kernel_findings(program, generated.kernels, settings.target, style)
    diagnostics = [*program.diagnostics, *generated.diagnostics]
    review = diagnostics or any(kernel.attention for kernel in kernels)
    findings = FileFindings(
        [*map(str, job.sources)],
        Status.REVIEW if review else Status.TRANSLATED,
        options=as_flags(program.options, include_dirs=False),
        compiler_flags=list(generated.flags),
        extensions=sorted(program.extensions),
        kernels=kernels,
        diagnostics=diagnostics,
        code=code,
    )
    if names := ", ".join(sorted(map(os.path.basename, inline - {_HELPERS}))):
        findings.notes.append(f"has its own copy of {names}, which translates differently here")
    if _HELPERS in inline:
        findings.notes.append("has its own helpers, which its options make different")
    return Result(job, findings, generated, included, dict(generated.includes), inline, launchers)


def _mark_headers(results: Sequence[Result]) -> None:
    included = {path for result in results for path in result.included}
    for result in results:
        findings = result.findings
        if result.job.stated or findings.kernels:
            continue
        if os.path.realpath(result.job.sources[-1]) in included:
            result.findings = FileFindings(findings.sources, Status.HEADER)
        elif findings.status != Status.FAILED:
            note = "has no kernel with these options, and no program includes it"
            result.findings = FileFindings(findings.sources, Status.HEADER, notes=[note])
        result.generated = None


def _shared_helpers(
    programs: Sequence[Result], settings: Settings
) -> tuple[str, dict[Job, frozenset[str]]]:
    """The header's text, and the programs that cannot use it. The commonest options decide."""
    text, refused = "", {}
    uses = Counter(tuple(result.findings.options) for result in programs)
    for result in sorted(programs, key=lambda result: -uses[tuple(result.findings.options)]):
        if settings.helpers and result.generated and _HELPERS not in result.inline:
            try:
                text = merge(text, result.generated, settings.target)
            except Error:
                refused[result.job] = result.inline | {_HELPERS}
    return text, refused


def _in_minority(programs: Sequence[Result], settings: Settings) -> dict[Job, frozenset[str]]:
    """The programs whose text of some header is not the most common one for that header's file."""
    votes: dict[Path | None, Counter[tuple[str, str]]] = {}
    for result in programs:
        for path, text in result.headers.items():
            votes.setdefault(header_output(path, settings), Counter())[path, text] += 1
    agreed = {count.most_common(1)[0][0] for count in votes.values()}
    return {
        result.job: result.inline | own
        for result in programs
        if (own := {path for path, text in result.headers.items() if (path, text) not in agreed})
    }


def _header_findings(programs: Sequence[Result], settings: Settings) -> dict[str, FileFindings]:
    texts = {path: text for result in programs for path, text in result.headers.items()}
    found = {}
    for path in sorted(texts):
        assert settings.root
        users = sum(path in result.headers for result in programs)
        name = settings.root / Path(path).relative_to(settings.root.resolve())
        note = f"shared by {users} programs" if users > 1 else "included by one program"
        output = str(header_output(path, settings))
        found[path] = FileFindings(
            [str(name)], Status.HEADER, output, notes=[note], code=texts[path]
        )
    return found


def _clashes(programs: Sequence[Result], settings: Settings) -> list[Clash]:
    owners: dict[str, list[str]] = {}
    for result in programs:
        name = str(settings.output_of(result.job)) if result.job.stem else result.findings.name
        for kernel in result.findings.kernels:
            owners.setdefault(kernel.symbol, []).append(name)
    return [Clash(symbol, names) for symbol, names in owners.items() if len(names) > 1]
