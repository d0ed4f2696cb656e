"""A report as JSON, and as one HTML page that needs no other file.

The page sets each source beside its translation, with the lines that they share lined up, so the
eye goes to what changed.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from pathlib import Path

from ..language.errors import Error
from ..language.source import printable
from ..language.version import VERSION
from ..outputs.files import read_text
from .findings import FileFindings, Report

FORMAT_VERSION = 1

_FOLDED_LINES = 12  # so many added lines in a row are folded away
_MOST_PAIRS = 10_000  # of lines, for a comparison of each with each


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
    for i, end_i, j, end_j in _pieces(old, new):
        # A long run of new lines, such as the helpers, comes before the lines that were changed.
        if (added := (end_j - j) - (end_i - i)) >= _FOLDED_LINES:
            yield Stretch(False, [(None, line) for line in right[j : j + added]])
            j += added
        for same, rows in groupby(zip_longest(left[i:end_i], right[j:end_j]), _are_same):
            yield Stretch(same, list(rows))


def _pieces(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Pairs of ranges that go side by side. Only short ones are compared, as that takes long."""
    i = j = 0
    for end_i, end_j in [*_anchors(old, new), (len(old), len(new))]:
        if (end_i - i) * (end_j - j) > _MOST_PAIRS:
            yield i, end_i, j, end_j
        else:
            # Blank lines and lone braces extend a match, but are too common to start one.
            matcher = SequenceMatcher(lambda key: len(key) < 3, old[i:end_i], new[j:end_j], False)
            for _, a, end_a, b, end_b in matcher.get_opcodes():
                yield i + a, i + end_a, j + b, j + end_b
        if end_i < len(old):
            yield end_i, end_i + 1, end_j, end_j + 1
        i, j = end_i + 1, end_j + 1


def _anchors(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Where the lines stand that each side has once. A translation keeps their order."""
    counts = Counter(old), Counter(new)
    places = {key: j for j, key in enumerate(new)}
    last = -1
    for i, key in enumerate(old):
        if len(key) >= 3 and counts[0][key] == counts[1][key] == 1 and places[key] > last:
            last = places[key]
            yield i, last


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
