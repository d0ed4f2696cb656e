"""Porting a whole tree, and checking one.

The output folder has a record of the digest of each file as it was written. A file that no longer
has that digest, or that was never written, is the user's work, and stays unless it is forced out.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ..language.errors import Error
from ..outputs.files import Output, encoded, explained, make_folder, write_all
from .findings import FileFindings, Report, Status
from .host_calls import find_host_calls
from .project import Job, Project, read_project
from .report import as_html, as_json
from .survey import Progress, Settings, Survey, survey

RECORD = ".cl2cuda-written.json"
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
    jobs = [Job(group, tuple(options), "", stated=True) for group in groups]
    projects = [read_project(p, options, file=project_file) for p in paths if p.is_dir()]
    jobs += [job for project in projects for job in project.jobs]
    found = survey(list(dict.fromkeys(jobs)), settings)
    _add_host_calls(found, [path for project in projects for path in project.others])
    return found.report


def port(
    project: Project, out: Path, settings: Settings, *, force: bool, progress: Progress | None
) -> Report:
    """Translates the tree into `out`, and writes the reports there."""
    make_folder(out)
    record = _read_record(out / RECORD)
    found = survey(project.jobs, replace(settings, root=project.root), progress)
    report = found.report
    ours = {(out / name).resolve() for name in record}
    others = [path for path in project.others if path.resolve() not in ours]
    _add_host_calls(found, others)

    for result in found.programs:
        result.findings.output = str(settings.output_of(result.job))

    inputs = {os.path.realpath(path) for path in (*found.inputs, *others, project.file or "")}
    outputs: list[Output] = []
    for file in report.files:
        if file.output:
            name, path = Path(file.output).as_posix(), out / file.output
            file.output = str(path)
            if _may_write(file, path, record.get(name), inputs, force=force):
                outputs.append((path, file.code))
            if file.status not in (Status.EDITED, Status.CONFLICT, Status.FAILED):
                record[name] = _digest(file.code)
    for name, text in (JSON_REPORT, as_json(report)), (HTML_REPORT, as_html(report, project.root)):
        if (out / name).exists() and name not in record and not force:
            raise Error(f"{out / name} is not from cl2cuda; move it away, or use --force")
        record[name] = _digest(text)
        outputs.append((out / name, text))
    outputs.append((out / RECORD, json.dumps(record, indent=1, sort_keys=True) + "\n"))
    for folder in {path.parent for path, _ in outputs}:
        make_folder(folder)
    write_all(outputs, found.inputs)
    return report


def _may_write(
    file: FileFindings, path: Path, recorded: str | None, inputs: set[str], *, force: bool
) -> bool:
    """Whether an output needs writing and may be written. If it may not, the findings say why."""
    if not path.exists():
        return True
    with explained("read", path):
        present, wanted = _digest(path.read_bytes()), _digest(file.code)
    if present == wanted:
        return False  # its time stays, so that a build does not compile it again
    if present == recorded:
        return True
    if os.path.realpath(path) in inputs:
        file.status = Status.FAILED
        file.notes.append(f"{path} is a file of the source tree; choose another output folder")
    elif force:
        return True
    elif wanted == recorded:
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


def _digest(content: str | bytes) -> str:
    return sha256(encoded(content).replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends


def _read_record(path: Path) -> dict[str, str]:
    """A record that is missing or damaged is empty, so every file counts as the user's."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}
