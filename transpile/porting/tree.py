"""Porting a whole tree, and checking one: a project in, a report out.

A file of the output folder that is neither empty nor as it was written is the user's work. It stays
unless it is forced out, and the report says whether its translation has changed meanwhile.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..outputs.checksums import checksum, is_replaceable, with_checksum
from ..outputs.files import present_bytes, write_all
from ..outputs.record import Record
from .findings import FileFindings, Report, Status
from .host_calls import find_host_calls
from .project import Job, Project, Unit, read_project
from .report import as_html, as_json
from .survey import Progress, Settings, Survey, survey

JSON_REPORT = "report.json"
HTML_REPORT = "report.html"


def check(
    paths: Sequence[Path],
    options: Sequence[str],
    settings: Settings,
    *,
    joined: bool = False,
    project_file: Path | None = None,
) -> Report:
    """The findings for files and folders. With `joined`, the files are one program."""
    files = [path for path in paths if not path.is_dir()]
    groups = [tuple(files)] if joined and files else [(path,) for path in files]
    jobs = [Job(((Unit(group, tuple(options)),),), "", stated=True) for group in groups]
    projects = [read_project(p, options, file=project_file) for p in paths if p.is_dir()]
    jobs += [job for project in projects for job in project.jobs]
    found = survey(list(dict.fromkeys(jobs)), settings)
    _add_host_calls(found, [path for project in projects for path in project.others])
    return found.report


def port(
    project: Project, out: Path, settings: Settings, *, force: bool, progress: Progress | None
) -> Report:
    """Translates the tree into `out`, and writes the reports there."""
    record = Record(out)
    found = survey(project.jobs, replace(settings, root=project.root), progress)
    report = found.report
    ours = {(out / name).resolve() for name in record.checksums}
    others = [path for path in project.others if path.resolve() not in ours]
    _add_host_calls(found, others)

    for result in found.programs:
        result.findings.output = str(settings.output_of(result.job))

    inputs = {os.path.realpath(path) for path in (*found.inputs, *others, project.file or "")}
    outputs = []
    for file in report.files:
        if file.output:
            name, path = Path(file.output).as_posix(), out / file.output
            file.output, present = str(path), present_bytes(path)
            if checksum(present) == checksum(file.code):
                record.add(name, present)  # its time stays, so that no build compiles it again
            elif _may_replace(file, present, record.checksums.get(name), inputs, force=force):
                outputs.append(record.add(name, with_checksum(file.code)))
    outputs.append(record.add(JSON_REPORT, as_json(report)))
    outputs.append(record.add(HTML_REPORT, as_html(report, project.root)))
    write_all([*outputs, record.output()], found.inputs, force=force, make_folders=True)
    return report


def _may_replace(
    file: FileFindings, present: bytes, recorded: str | None, inputs: set[str], *, force: bool
) -> bool:
    """Whether an output may take the place of what is present. If not, the findings say why."""
    path = str(file.output)
    if is_replaceable(present, recorded):
        return True
    if os.path.realpath(path) in inputs:
        file.status = Status.FAILED
        file.notes.append(f"{path} is a file of the source tree; choose another output folder")
    elif force:
        return True
    elif checksum(file.code) == recorded:
        file.status = Status.EDITED
        file.notes.append(f"kept your edits to {path}; the translation has not changed")
    else:
        file.status = Status.CONFLICT
        file.notes.append(f"kept your edits to {path}, which is out of date; --force replaces it")
    return False


def _add_host_calls(found: Survey, paths: Sequence[Path]) -> None:
    kernels = set(map(os.path.realpath, found.inputs))
    report = found.report
    report.host_calls, report.unread = find_host_calls(
        path for path in paths if os.path.realpath(path) not in kernels
    )
