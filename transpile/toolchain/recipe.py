"""All that a program is made from: its source, its options, and the bytes of every file it reads.

Kernels are compiled long after their program was checked, perhaps on another machine.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..launch.wire import HEADER_BYTES, Reader, Writer
from . import cache

Files = dict[str, bytes | None]  # None for a path that an `#include` tried in vain


@dataclass(frozen=True, slots=True)
class Recipe:
    source: str | Path | Sequence[Path]
    options: str | Sequence[str]
    filename: str | None
    files: Files = field(default_factory=dict)
    units: tuple[Recipe, ...] = ()
    """Those of a linked program, with their files. It then has nothing else."""

    @property
    def key(self) -> str:
        """Where its outline is cached. That holds only while the files are as the outline says."""
        if self.units:
            out = Writer()
            for unit in self.units:
                out.strings(*unit._texts)
                write_files(out, unit.files)
            return cache.key("link", bytes(out.message[HEADER_BYTES:]))
        kinds = "".join(
            "t" if isinstance(part, str) else "r" for part in (self.source, self.options)
        )
        return cache.key(kinds, *self._texts)

    @property
    def _texts(self) -> list[str]:
        given = self.source, self.options, self.filename or ""
        return [part if isinstance(part, str) else repr(part) for part in given]


def read_recipe(given: Reader) -> Recipe:
    """From a list of units: the source, the options, the file name and the files of each."""

    def unit() -> Recipe:
        source, options, filename = given.text(), given.text(), given.text()
        files = given.each(lambda: (given.text(), given.word(), given.data()))
        found = {path: data if exists else None for path, exists, data in reversed(files)}
        return Recipe(
            source, options, filename or None, {path: found[path] for path, _, _ in files}
        )

    units = given.each(unit)
    return units[0] if len(units) == 1 else Recipe("", "", None, units=tuple(units))


def write_files(out: Writer, files: Files) -> None:
    for path, data in out.each(files.items()):
        out.strings(path)
        out.words(data is not None)
        out.strings(data or b"")
