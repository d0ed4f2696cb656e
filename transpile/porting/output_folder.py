"""The folder that `port` writes: translations go in, and the user's edits to earlier ones stay.

A file that is neither empty nor as it was written is the user's work. Its last line has the
checksum of its base, the translation that it was edited from, and `.cl2cuda-base/` keeps each base
under that checksum. So a file and the name of its base change in one step, and a run that is killed
between two files leaves each ready for the next merge.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..language.errors import Error
from ..outputs.checksums import (
    DIGITS,
    checksum,
    is_replaceable,
    normalised,
    stated_checksum,
    with_checksum,
)
from ..outputs.files import Kept, Output, present_bytes, write_all
from ..outputs.merging import merged
from ..outputs.record import Record
from ..toolchain.includes import conflict_lines
from .findings import FileFindings, Status

BASES = ".cl2cuda-base"


class OutputFolder:
    def __init__(self, path: Path, *, force: bool) -> None:
        self.path, self.force, self.record = path, force, Record(path)
        self.unmerged: list[str] = []  # edited files that stay out of date
        self._bases: dict[Path, Output] = {}
        self._outputs: list[Output] = []
        self._replaced: dict[Path, bytes] = {}  # what was found in the place of each

    def is_edited(self, name: str) -> bool:
        return not is_replaceable(present_bytes(self.path / name), self.record.checksums.get(name))

    def base_of(self, name: str) -> bytes:
        """The translation that a file was edited from. Empty if that is lost or damaged."""
        digits = self._base_name(name)
        base = normalised(present_bytes(self.path / BASES / digits)) if digits else b""
        return base if checksum(base)[:DIGITS] == digits else b""

    def update(self, name: str, file: FileFindings, inputs: Collection[str]) -> None:
        """Plans to bring one file up to date. The findings are told what becomes of its edits."""
        path = self.path / name
        present, new = present_bytes(path), checksum(file.code)
        content: str | bytes | None = with_checksum(file.code)
        if checksum(present) == new:
            content = None  # its time stays, so that no build compiles it again
        elif not self.is_edited(name):
            pass
        elif os.path.realpath(path) in inputs:
            _note(
                file, Status.FAILED, f"{path} is a file of the source tree; choose another folder"
            )
            self.unmerged.append(name)
            return
        elif not self.force:
            try:
                content = self._with_edits(name, file, present)
            except Error as error:
                _note(file, Status.CONFLICT, f"kept your edits to {path}, {error}")
                self.unmerged.append(name)
                return
        self.record.checksums[name] = new
        if content is not None:
            self._outputs.append(Output(path, content, ours=True))
            self._replaced[path] = present
        base = self.path / BASES / new[:DIGITS]
        if checksum(present_bytes(base)) != new:
            self._bases[base] = Output(base, normalised(file.code), ours=True)

    def write(self, summaries: dict[str, str], manifest: Output, inputs: Iterable[str]) -> None:
        """What describes the files is away while they change, so it never describes others."""
        last = [*(self.record.add(name, text) for name, text in summaries.items()), manifest]
        outputs = [*self._bases.values(), *self._outputs, self.record.output(), *last]
        away = [output.path for output in last] if self._outputs else []
        for path, seen in self._replaced.items():
            if present_bytes(path) != seen:
                raise Error(f"{path} was saved while it was being ported; port again")
        try:
            write_all(outputs, inputs, force=self.force, make_folders=True, removed_first=away)
        except Kept as error:
            raise Error(f"{error}, which also drops your edits to the translations") from None
        with suppress(OSError, Error):
            needed = set(map(self._base_name, self.record.checksums))
            for base in (self.path / BASES).iterdir():
                if re.fullmatch(f"[0-9a-f]{{{DIGITS}}}", base.name) and base.name not in needed:
                    base.unlink()

    def _base_name(self, name: str) -> str:
        """The record knows it, if the user has removed the line or an older release wrote none."""
        stated = stated_checksum(present_bytes(self.path / name))
        return stated or str(self.record.checksums.get(name, ""))[:DIGITS]

    def _with_edits(self, name: str, file: FileFindings, present: bytes) -> bytes | None:
        """None if the file needs no change. Raises `Error` if it must stay out of date."""
        path, content = self.path / name, None
        if self._base_name(name) == checksum(file.code)[:DIGITS]:
            status, note = Status.EDITED, f"kept your edits to {path}; the translation is as it was"
        elif lines := conflict_lines(present):
            raise Error(f"which is out of date: resolve the conflict at line {lines[0]} first")
        else:
            status, note = Status.MERGED, f"merged the new translation with your edits to {path}"
            try:
                content = merged(present, self._needed_base(name), file.code)
            except Error as error:
                remedy = "Move it away, port again and carry them over; --force replaces it"
                raise Error(f"which is out of date: {error}. {remedy}") from None
        if lines := conflict_lines(content or present):
            status = Status.CONFLICT
            places = ", ".join(f"{path}:{line}" for line in lines)
            note = f"your edits conflict with the new translation at {places}; resolve each"
            note += " there, or drop all your edits with --force"
        _note(file, status, note)
        return content

    def _needed_base(self, name: str) -> bytes:
        if base := self.base_of(name):
            return base
        raise Error(f"{self.path / BASES} lacks the translation that you edited")


def _note(file: FileFindings, status: Status, note: str) -> None:
    file.status = file.status if file.status == Status.FAILED else status
    file.notes.append(note)
