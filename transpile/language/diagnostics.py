"""Turns a token and a message into a `Diagnostic`, and collects those of one build.

A diagnostic stands where the user can act on it: a fault inside a macro is reported at the
outermost use, and notes lead from there into the definitions and out through the includes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NoReturn

from .errors import CompileError, Diagnostic
from .limits import MAX_ERRORS
from .options import Options
from .source import BUILT_IN, Token, printable

__all__ = ["Diagnostic", "Reporter", "counted", "did_you_mean"]

_TRAIL_NOTES = 8


Note = tuple[Token, str]


class Reporter:
    """Collects the diagnostics of one build, and applies `-w`, `-Werror` and `-Wno-NAME`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.diagnostics: list[Diagnostic] = []
        self._seen: set[tuple[str, int, int, str]] = set()
        self.errors = 0

    def copy(self) -> Reporter:
        """One that goes on from here by itself."""
        other = Reporter(self.options)
        other.diagnostics, other._seen = list(self.diagnostics), set(self._seen)
        other.errors = self.errors
        return other

    def error(self, at: Token, message: str, notes: Sequence[Note] = ()) -> None:
        """Records an error. Raises `CompileError` once there are too many to be of use."""
        self._add("error", "", at, message, notes)

    def fatal(self, at: Token, message: str) -> NoReturn:
        """Records an error after which nothing more can be learnt, and raises `CompileError`."""
        self.error(at, message)
        raise CompileError(self.diagnostics)

    def warning(self, name: str, at: Token, message: str, notes: Sequence[Note] = ()) -> None:
        if severity := self.options.severity_of(name):
            self._add(severity, name, at, message, notes)

    def raise_errors(self) -> None:
        if any(diagnostic.severity == "error" for diagnostic in self.diagnostics):
            raise CompileError(self.diagnostics)

    def _add(self, severity: str, name: str, at: Token, text: str, notes: Sequence[Note]) -> None:
        site = at.site
        key = (site.file.name, site.line, site.column, text)
        if key in self._seen:
            return
        self._seen.add(key)
        trail = [*_ends(_macro_trail(at)), *_ends(_include_trail(site))]
        trail += [(token.site, note) for token, note in notes]
        placed = tuple(_placed("note", token, note) for token, note in trail)
        self.diagnostics.append(_placed(severity, site, text, name, placed))
        self.errors += severity == "error"
        if self.errors >= MAX_ERRORS:
            stop = f"stopping after {MAX_ERRORS} errors"
            self.diagnostics.append(Diagnostic("note", stop, *key[:3]))
            raise CompileError(self.diagnostics)


def _placed(
    severity: str, at: Token, message: str, name: str = "", notes: tuple[Diagnostic, ...] = ()
) -> Diagnostic:
    text = at.file.text
    start, end = text.rfind("\n", 0, at.offset) + 1, text.find("\n", at.offset)
    line = printable(text[start : end if end >= 0 else len(text)])
    return Diagnostic(
        severity, printable(message), at.file.name, at.line, at.column, line, name, notes
    )


def _macro_trail(token: Token) -> list[Note]:
    trail = []
    while token.expansion:
        if not token.argument and token.file.name != BUILT_IN:
            trail.append((token, f"expanded from macro '{token.expansion.use.text}'"))
        token = token.argument or token.expansion.use
    return trail[::-1]


def _include_trail(token: Token) -> list[Note]:
    trail = []
    while token.file.included_from:
        token = token.file.included_from
        trail.append((token, "in the file included from here"))
    return trail


def _ends(trail: list[Note]) -> list[Note]:
    half = _TRAIL_NOTES // 2
    return trail if len(trail) <= _TRAIL_NOTES else trail[:half] + trail[-half:]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """The end of a message that offers the nearest candidate, or "" if none is near."""
    from difflib import get_close_matches

    by_folded = {other.lower(): other for other in sorted(candidates) if other != name}
    nearest = get_close_matches(name.lower()[:100], by_folded, n=1, cutoff=0.7)
    return f"; did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
