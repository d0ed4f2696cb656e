"""Printing: results go to standard output, and faults and warnings to standard error."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

from ..language.source import printable

if TYPE_CHECKING:
    from ..language.diagnostics import Diagnostic

_COLOURS = {"error": 31, "warning": 35, "note": 36, "good": 32, "doubt": 33, "bad": 31}


def coloured(text: str, meaning: str, stream: TextIO | None = None) -> str:
    if not (stream or sys.stdout).isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[1;{_COLOURS[meaning]}m{text}\x1b[0m"


def say(text: str = "", meaning: str = "") -> None:
    print(coloured(printable(text), meaning) if meaning else printable(text))


def complain(message: str) -> None:
    print(
        f"cl2cuda: {coloured('error', 'error', sys.stderr)}: {printable(message)}", file=sys.stderr
    )


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    def paint(found: re.Match[str]) -> str:
        return coloured(found[0], found[0], sys.stderr)

    for diagnostic in dict.fromkeys(diagnostics):
        text = re.sub(r"(?<=\d: )(error|warning|note)(?=: )", paint, str(diagnostic))
        print(text, file=sys.stderr)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Prints rows in columns. A last cell is not padded, and widens no column."""
    widths = [
        max((len(row[column]) for row in rows if any(row[column + 1 :])), default=0)
        for column in range(max(map(len, rows), default=0))
    ]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        say((indent + "  ".join(cells)).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3f} ms"


def size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
