"""The last stage: marked text becomes the lines of a file."""

from __future__ import annotations

from collections.abc import Collection

from ...language.source import Span
from ...language.tree import Program
from .indentation import plain

__all__ = ["plain", "restore"]


def restore(
    items: list[str],
    program: Program,
    *,
    relied_on: Collection[Span],
    taken: Collection[str],
    line_directives: bool,
) -> str:
    return plain(items, program, line_directives=line_directives)
