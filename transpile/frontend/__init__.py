"""The front end: text and build options go in, and the typed tree comes out.

`preprocess/` makes tokens, `parse/` makes syntax of them, and `check/` makes the tree.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .recursion import deep_recursion

if TYPE_CHECKING:
    from ..language.tree import Program

__all__ = ["Source", "check_source", "deep_recursion", "link_sources"]


class Source(NamedTuple):
    """One translation unit. Several paths are read one after another, as one text."""

    source: str | Path | Sequence[Path]
    options: str | Sequence[str] = ""
    filename: str | None = None
    files: dict[str, bytes | None] | None = None
    """What each path was found to be. The disk is asked only about others, and they are added."""


def check_source(
    source: str | Path | Sequence[Path],
    options: str | Sequence[str] = "",
    filename: str | None = None,
    *,
    files: dict[str, bytes | None] | None = None,
    partial: bool = False,
    on_demand: bool = False,
) -> Program:
    """`link_sources` for a program of one unit."""
    unit = Source(source, options, filename, files)
    return link_sources([unit], partial=partial, on_demand=on_demand)


def link_sources(
    sources: Sequence[Source], *, partial: bool = False, on_demand: bool = False
) -> Program:
    """The checked program, with its warnings. Raises `CompileError`.

    With `partial`, definitions may be missing, and the result only shows that there is no other
    fault. With `on_demand`, a large program loses unchecked what no kernel reaches. After that, or
    with several units, the result serves for variants and not for a file.
    """
    # Imported here, so that a build that hits the cache never loads the parser.
    from ..language.diagnostics import Reporter
    from ..language.option_parser import parse_options
    from .check import check_program
    from .preprocess.preprocessor import preprocess
    from .pruning import pruned

    units, reporters = [], []
    with deep_recursion():
        for source, written, filename, files in sources:
            options, warnings = parse_options(written)
            reporter = Reporter(options)
            reporter.diagnostics += warnings
            units.append(preprocess(source, filename, options, reporter, files=files))
            reporters.append(reporter)
        if on_demand:
            units = pruned(units)
        return check_program(units, reporters, partial=partial)
