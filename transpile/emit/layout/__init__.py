"""The last stage: marked text becomes the lines of a file."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ...language.source import Span
from ...language.tree import Program
from ..style import Style
from .indentation import plain

__all__ = ["Restored", "plain", "restore"]


class Restored(NamedTuple):
    code: str
    includes: tuple[tuple[str, str], ...] = ()


def restore(
    items: list[str],
    program: Program,
    style: Style,
    *,
    relied_on: Collection[Span],
    taken: Collection[str],
) -> Restored:
    return Restored(plain(items, program, line_directives=style.line_directives))
