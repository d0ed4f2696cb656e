"""Porting a whole tree, and checking one: a project in, a report out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..emit import helper_header
from ..language.errors import Error
from ..layout.draft import Merged
from ..outputs.files import Output
from ..toolchain.manifest import NAMES, Manifest
from .findings import FileFindings, Report
from .host_calls import add_host_code
from .output_folder import OutputFolder
from .program_drafts import Settings
from .project import Choices, Job, Project, Unit, read_project
from .report import as_html, as_json
from .survey import Progress, Survey, our_header, survey

JSON_REPORT = "report.json"
HTML_REPORT = "report.html"
HELPERS = {"cuda": "cl2cuda_helpers.cuh", "c": "cl2cuda_helpers.h"}

_OWN_SUFFIXES = {"cuda": (".cu", ".cuh", ".cl.h"), "c": (".c", ".cl.h")}


def check(
    paths: Sequence[Path],
    options: Choices,
    settings: Settings,
    *,
    joined: bool = False,
    project_file: Path | None = None,
) -> Report:
    """The findings for files and folders. With `joined`, the files are one program."""
    files = [path for path in paths if not path.is_dir()]
    groups = [tuple(files)] if joined and files else [(path,) for path in files]
    jobs = [Job(tuple((Unit(g, own),) for own in options), "", stated=True) for g in groups]
    projects = [read_project(p, options, file=project_file) for p in paths if p.is_dir()]
    jobs += [job for project in projects for job in project.jobs]
    found = survey(list(dict.fromkeys(jobs)), settings)
    _add_host_code(found, (path for project in projects for path in project.others), paths)
    return found.report


def port(
    project: Project, out: Path, settings: Settings, *, force: bool, progress: Progress | None
) -> Report:
    """Translates the tree into `out`, and writes the reports there."""
    folder = OutputFolder(out, force=force)
    found = survey(project.jobs, replace(settings, root=project.root), progress)
    report, earlier = found.report, set(folder.record.checksums)
    ours = {(out / name).resolve() for name in earlier}
    others = [path for path in project.others if path.resolve() not in ours]
    _add_host_code(found, others, [project.root])

    made = {Path(file.output).as_posix() for file in report.files if file.output}
    helpers = settings.helpers.as_posix() if settings.helpers and found.programs else ""
    left_over = [
        name
        for name in sorted(earlier - {*made, helpers})
        if name.endswith(_OWN_SUFFIXES[settings.target]) and (out / name).is_file()
    ]
    report.left_over = [str(out / name) for name in left_over]
    report.left_over_edits = [str(out / name) for name in left_over if folder.is_edited(name)]
    if helpers:  # files that are not written anew may need the helpers that they had
        keeps = report.left_over or any(map(folder.is_edited, [*made, helpers]))
        base = folder.base_of(helpers).decode(errors="surrogateescape") if keeps else ""
        report.files.append(_helpers(helpers, base, found.programs, settings.target))

    inputs = {os.path.realpath(path) for path in (*found.inputs, *others, project.file or "")}
    for file in report.files:
        if file.output:
            name, file.output = Path(file.output).as_posix(), str(out / file.output)
            folder.update(name, file, inputs)
    manifest = Manifest(found.ported, folder.unmerged)
    folder.write(
        {JSON_REPORT: as_json(report), HTML_REPORT: as_html(report, project.root)},
        Output(out / NAMES[settings.target], manifest.text(), ours=True),
        found.inputs,
    )
    return report


def _helpers(name: str, base: str, programs: Sequence[Merged], target: str) -> FileFindings:
    """The header grows from its base, unless one of the helpers has changed."""
    needed = tuple(dict.fromkeys(helper for program in programs for helper in program.helpers))
    together = replace(programs[0], helpers=needed)
    try:
        code = helper_header.merge(base, together, target)
    except Error:
        code = helper_header.merge("", together, target)
    return our_header(name, "cl2cuda's helpers, which the programs share", code)


def _add_host_code(found: Survey, paths: Iterable[Path], roots: Sequence[Path]) -> None:
    """Raises `Error` if the tree then turns out to have nothing to do with OpenCL."""
    kernels, report = set(map(os.path.realpath, found.inputs)), found.report
    add_host_code(report, (path for path in paths if os.path.realpath(path) not in kernels))
    if not (report.files or report.capture_advice):
        raise Error(f"there is no .cl file under {', '.join(map(str, roots))}")
