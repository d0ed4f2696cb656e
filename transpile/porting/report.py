"""A report as JSON, and as one HTML page that needs no other file.

The page sets each source beside its translation, with the lines that they share lined up, so the
eye goes to what changed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from pathlib import Path

from ..language.errors import Error
from ..language.source import printable
from ..language.version import VERSION
from .files import read_text
from .findings import FileFindings, Report

FORMAT_VERSION = 1

_FOLDED_LINES = 12  # so many added lines in a row are folded away


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    text: str
    file: str = ""


@dataclass(frozen=True, slots=True)
class Stretch:
    """Rows that are all the same on both sides, or all different."""

    same: bool
    rows: list[tuple[Line | None, Line | None]]

    @property
    def folded(self) -> bool:
        return len(self.rows) >= _FOLDED_LINES and not any(left for left, _ in self.rows)


def as_json(report: Report) -> str:
    whole = {"version": FORMAT_VERSION, "cl2cuda": VERSION, **asdict(report)}
    for file, entry in zip(report.files, whole["files"], strict=True):
        del entry["code"]
        for kernel, kernel_entry in zip(file.kernels, entry["kernels"], strict=True):
            kernel_entry["status"] = kernel.status
    return json.dumps(whole, indent=2) + "\n"


def as_html(report: Report, root: Path) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cl2cuda.templates", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["short"] = lambda name: str(name).replace(f"{root}/", "")
    page = environment.get_template("page.html.j2").render(
        report=report, title=root.resolve().name, version=VERSION, side_by_side=side_by_side
    )
    return printable(page)


def side_by_side(file: FileFindings) -> Iterator[Stretch]:
    left = [line for name in file.sources for line in _lines(_text(name), name)]
    right = _lines(file.code)
    old, new = ([re.sub(r"\s+", "", line.text) for line in side] for side in (left, right))
    # Blank lines and lone braces extend a match, but are too common to start one.
    matcher = SequenceMatcher(lambda key: len(key) < 3, old, new, autojunk=len(right) > 5000)
    for tag, i, end_i, j, end_j in matcher.get_opcodes():
        # A long run of new lines, such as the helpers, comes before the lines that were changed.
        if tag == "replace" and (added := (end_j - j) - (end_i - i)) >= _FOLDED_LINES:
            yield Stretch(False, [(None, line) for line in right[j : j + added]])
            j += added
        for same, rows in groupby(zip_longest(left[i:end_i], right[j:end_j]), _are_same):
            yield Stretch(same, list(rows))


def _are_same(row: tuple[Line | None, Line | None]) -> bool:
    left, right = row
    return bool(left and right and left.text.split() == right.text.split())


def _text(name: str) -> str:
    try:
        return read_text(Path(name))
    except Error:
        return ""  # the file's diagnostics say why


def _lines(text: str, file: str = "") -> list[Line]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return [Line(number, line, file) for number, line in enumerate(lines, 1)]
