"""Every exception that the product raises, and the diagnostics that a `CompileError` holds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import combining, east_asian_width

from .source import printable

_SHOWN_COLUMNS = 160  # of a long source line, around the caret


@dataclass(frozen=True, slots=True)
class Diagnostic:
    severity: str  # "error", "warning" or "note"
    message: str
    file: str
    line: int
    column: int
    source_line: str = ""
    name: str = ""  # a warning's stable name, for -Wno-NAME
    notes: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        name = f" [-W{self.name}]" if self.name else ""
        heading = printable(f"{place}: {self.severity}: {self.message}{name}")
        return "\n".join([heading, *self._excerpt(), *map(str, self.notes)])

    def _excerpt(self) -> list[str]:
        if not self.source_line.strip():
            return []
        before, after = self.source_line[: self.column - 1], self.source_line[self.column - 1 :]
        if len(self.source_line) > _SHOWN_COLUMNS:
            half = _SHOWN_COLUMNS // 2
            before = "..." + before[-half:] if len(before) > half else before
            after = after[:half] + "..." if len(after) > half else after
        return [before + after, "".join(map(_blank, before)) + "^"]


def _blank(character: str) -> str:
    """White space that takes as much room on a terminal as the character."""
    if character == "\t":
        return character
    return "" if combining(character) else "  " if east_asian_width(character) in "WF" else " "


class Error(Exception):
    """The base of all of cl2cuda's errors."""


class CompileError(Error):
    """The OpenCL C or its options are wrong, or use something unsupported."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class LaunchError(Error):
    """Bad arguments or sizes, or a fault while running."""


class DeviceError(Error):
    """The device or its compiler is missing."""


class Unavailable(DeviceError):
    """A device cannot be used, and this is what would make it usable."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy

    def __str__(self) -> str:
        return f"{self.reason}\n{self.remedy}"


class BackendError(Error):
    """NVRTC or the C compiler refused the generated code."""
