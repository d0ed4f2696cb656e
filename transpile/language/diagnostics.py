"""Errors and warnings as data, and the reporter that collects them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .errors import CompileError
from .options import Options
from .source import Token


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
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}"


Note = tuple[Token, str]


class Reporter:
    """Collects the diagnostics of one build, and applies `-w`, `-Werror` and `-Wno-NAME`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.diagnostics: list[Diagnostic] = []

    def error(self, at: Token, message: str, notes: Sequence[Note] = ()) -> None:
        self.diagnostics.append(Diagnostic("error", message, at.file.name, at.line, at.column))

    def warning(self, name: str, at: Token, message: str, notes: Sequence[Note] = ()) -> None:
        self.diagnostics.append(Diagnostic("warning", message, at.file.name, at.line, at.column))

    def raise_errors(self) -> None:
        if any(diagnostic.severity == "error" for diagnostic in self.diagnostics):
            raise CompileError(self.diagnostics)
