"""Takes jobs, translates them side by side, and gives a report with their code. It writes nothing.

The drafts of all the programs are merged at once, so that a header which they share has one text.
A .cl file turns out to be a header if it has no kernel under any options, or if it is included and
does not stand alone.
"""

from __future__ import annotations

import os
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path

from ..language.errors import Error
from ..layout.draft import Merged
from ..outputs.launchers import SHARED_HEADER, shared_header
from ..toolchain.manifest import PortedConfiguration, PortedKernel
from ..translation import merge
from .findings import Clash, FileFindings, Report, Status
from .program_drafts import Drafted, Settings, draft_job, failure
from .project import Job

Progress = Callable[[int, int], None]
"""Told how many translations are done, and of how many."""

_MOST_PROCESSES = 61  # Windows can wait for no more


@dataclass(slots=True)
class Survey:
    report: Report
    programs: list[Merged]
    ported: list[PortedConfiguration]
    inputs: list[str]  # every file that was read


def survey(jobs: Sequence[Job], settings: Settings, progress: Progress | None = None) -> Survey:
    joined = Counter(path for job in jobs for path in set(map(os.path.realpath, job.sources[:-1])))
    settings = replace(settings, parts=frozenset(path for path in joined if joined[path] > 1))
    results = _draft_all(jobs, settings, progress)
    _mark_headers(results)
    programs = [result for result in results if result.drafts]
    merged = merge([program.drafts for program in programs])

    split_out = {path for file in merged for path, _ in file.includes}
    files = [
        result.findings
        for result in results
        if result.drafts or os.path.realpath(result.job.sources[-1]) not in split_out
    ]
    files += _header_findings(merged, settings)
    ported: list[PortedConfiguration] = []
    for program, file in zip(programs, merged, strict=True):
        _complete(program, file, settings)
        ported += _ported(program, file, settings)
        if file.header:
            note = f"declares the launchers of {settings.output_of(program.job)}"
            files.append(our_header(f"{program.job.stem}.cl.h", note, file.header))
    if any(file.header for file in merged):
        note = "what the launchers share"
        files.append(our_header(SHARED_HEADER, note, shared_header()))
    report = Report(settings.target, files, _clashes(programs, settings))
    inputs = [name for r in results for name in (*map(str, r.job.sources), *r.included)]
    return Survey(report, merged, ported, inputs)


def _draft_all(jobs: Sequence[Job], settings: Settings, progress: Progress | None) -> list[Drafted]:
    results: dict[Job, Drafted] = {}

    def done(result: Drafted) -> None:
        results[result.job] = result
        if progress:
            progress(len(results), len(jobs))

    processes = min(settings.processes or os.cpu_count() or 1, len(jobs), _MOST_PROCESSES)
    if processes <= 1:
        for job in jobs:
            done(draft_job(job, settings))
        return list(results.values())
    # Ctrl-C ends a worker with no traceback, unless it is ignored, as in a background job.
    ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    quiet = signal.SIGINT, signal.SIG_IGN if ignored else signal.SIG_DFL
    pool = ProcessPoolExecutor(processes, initializer=signal.signal, initargs=quiet)
    try:
        waiting = {pool.submit(draft_job, job, settings): job for job in jobs}
        if progress:
            progress(0, len(jobs))
        for future in as_completed(waiting):
            try:
                done(future.result())
            except BrokenProcessPool:
                done(failure(waiting[future], Error("a worker was killed; try fewer --jobs")))
    finally:
        pool.shutdown(cancel_futures=True)
    return [results[job] for job in jobs]


def _mark_headers(results: Sequence[Drafted]) -> None:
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
        if result.findings.status == Status.HEADER:
            result.drafts = []


def _complete(program: Drafted, file: Merged, settings: Settings) -> None:
    """Adds to a program's findings what only the merged file shows."""
    findings = program.findings
    findings.code = file.code
    findings.output = str(settings.output_of(program.job)) if settings.root else None
    findings.diagnostics = list(dict.fromkeys([*findings.diagnostics, *file.diagnostics]))
    if findings.diagnostics and findings.status == Status.TRANSLATED:
        findings.status = Status.REVIEW


def _ported(program: Drafted, file: Merged, settings: Settings) -> Iterator[PortedConfiguration]:
    follows_macros = settings.target == "cuda" and len(program.job.configurations[0]) == 1
    for identity, build in zip(program.identities, file.builds, strict=True):
        if not build:
            continue
        yield PortedConfiguration(
            settings.output_of(program.job).as_posix(),
            identity,
            list(build.options),
            list(build.defines),
            list(build.flags),
            list(file.defaults) if follows_macros else None,
            {
                name: PortedKernel(kernel.symbol, kernel.takes_range, kernel.dynamic_local_bytes)
                for name, kernel in build.kernels.items()
            },
        )


def our_header(name: str, note: str, code: str) -> FileFindings:
    return FileFindings([], Status.HEADER, name, notes=[note], code=code)


def _header_findings(files: Sequence[Merged], settings: Settings) -> Iterator[FileFindings]:
    for (path, text), users in sorted(Counter(h for file in files for h in file.includes).items()):
        assert settings.root
        name = settings.root / Path(path).relative_to(settings.root.resolve())
        note = f"shared by {users} programs" if users > 1 else "included by one program"
        output = str(settings.header_output(path))
        yield FileFindings([str(name)], Status.HEADER, output, notes=[note], code=text)


def _clashes(programs: Sequence[Drafted], settings: Settings) -> list[Clash]:
    owners: dict[str, list[str]] = {}
    for result in programs:
        name = str(settings.output_of(result.job)) if result.job.stem else result.findings.name
        for kernel in result.findings.kernels:
            owners.setdefault(kernel.symbol, []).append(name)
    return [Clash(symbol, names) for symbol, names in owners.items() if len(names) > 1]
