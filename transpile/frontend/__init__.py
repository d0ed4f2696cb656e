"""The front end: from text to the typed tree, through lexer, preprocessor, parser and checker."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .recursion import deep_recursion

if TYPE_CHECKING:
    from ..language.tree import Program

__all__ = ["check_source", "deep_recursion"]


def check_source(
    source: str | Path | Sequence[Path],
    options: str | Sequence[str] = "",
    filename: str | None = None,
    *,
    files: dict[str, bytes | None] | None = None,
) -> Program:
    """The checked program, with its warnings. Raises `CompileError`.

    Several paths are one program. `files` holds what each path was found to be; the disk is asked
    only about those that it lacks, and they are added.
    """
    # Imported here, so that a build that hits the cache never loads the parser.
    from ..language.diagnostics import Reporter
    from ..language.option_parser import parse_options
    from .check import check_program
    from .preprocess.preprocessor import preprocess

    parsed_options, warnings = parse_options(options)
    reporter = Reporter(parsed_options)
    reporter.diagnostics += warnings
    with deep_recursion():
        preprocessed = preprocess(source, filename, parsed_options, reporter, files=files)
        return check_program(preprocessed, reporter)
