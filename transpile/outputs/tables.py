"""Strict reading of the TOML files that people write: launch files and project files.

A `Table` knows where it stands in its file, so that every complaint names the file and the key.
Each reader states the keys that it knows, and any other is an error with a suggestion.
"""

from __future__ import annotations

import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..language.diagnostics import did_you_mean
from ..language.errors import CompileError, Error
from ..language.option_parser import parse_options, split_options
from .files import read_text

T = TypeVar("T")

FORMAT_VERSION = 1

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    str: "a string in quotes",
    list: "a list in brackets",
    dict: "a table",
}


def suggestion(word: str, known: Collection[str], plural: str) -> str:
    """The end of a message about a name that is not among the known ones."""
    if hint := did_you_mean(word, known):
        return hint
    return f"; the {plural} are {', '.join(known)}" if known else f"; there are no {plural}"


@dataclass(frozen=True, slots=True)
class Table:
    entries: Mapping[str, Any]
    file: str = ""  # empty for a table that was given on the command line
    place: str = ""  # the dotted keys that lead here

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    @property
    def folder(self) -> Path:
        """What the paths in the table are relative to."""
        return Path(self.file).parent

    def error(self, message: str, key: str = "") -> Error:
        return Error(": ".join(filter(None, [self.file, self._below(key), message])))

    def allow(self, *keys: str) -> None:
        for key in self.entries:
            if key not in keys:
                raise self.error(f"unknown key '{key}'{suggestion(key, keys, 'keys')}")

    def get(self, key: str, kind: type[T]) -> T | None:
        return self.need(key, kind) if key in self else None

    def need(self, key: str, kind: type[T]) -> T:
        if key not in self:
            raise self.error(f"'{key}' is missing")
        value = self.entries[key]
        if type(value) is not kind:
            raise self.error(f"expected {_KINDS[kind]}, not {value!r}", key)
        return value

    def whole(self, key: str, least: int) -> int | None:
        value = self.get(key, int)
        if value is not None and value < least:
            raise self.error(f"must be at least {least}, not {value}", key)
        return value

    def amount(self, key: str) -> float | None:
        if key not in self:
            return None
        value = self.entries[key]
        if type(value) not in (int, float) or not 0 <= value < 1e308:
            raise self.error(f"expected a number that is not negative, not {value!r}", key)
        return float(value)

    def sizes(self, key: str, least: int = 1, most: int = 3) -> tuple[int, ...] | None:
        """One whole number, or a list of up to `most`."""
        if key not in self:
            return None
        value = self.entries[key]
        sizes = value if isinstance(value, list) else [value]
        if not 1 <= len(sizes) <= most or any(type(n) is not int or n < least for n in sizes):
            wanted = f"1 to {most} whole numbers of at least {least}"
            raise self.error(f"expected {wanted}, not {value!r}", key)
        return tuple(sizes)

    def strings(self, key: str) -> list[str]:
        """One string, or a list of them."""
        value = self.entries.get(key, [])
        strings = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and "\0" not in item for item in strings):
            raise self.error(f"expected a string in quotes or a list of them, not {value!r}", key)
        return strings

    def path(self, key: str) -> Path:
        self.need(key, str)
        return self.folder / self.strings(key)[0]

    def choice(self, key: str, known: Collection[str]) -> str | None:
        value = self.get(key, str)
        if value is not None and value not in known:
            raise self.error(f"unknown value '{value}'{suggestion(value, known, 'values')}", key)
        return value

    def table(self, key: str) -> Table:
        """The table under a key; an empty one if the key is absent."""
        return Table(self.get(key, dict) or {}, self.file, self._below(key))

    def tables(self, key: str) -> list[Table]:
        """The `[[key]]` sections, numbered from 1."""
        value = self.entries.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
            raise self.error(f"start each one with [[{key}]], in double brackets", key)
        return [Table(item, self.file, f"{key}[{n}]") for n, item in enumerate(value, 1)]

    def options(self) -> tuple[str, ...]:
        """The build options under "options", with each `-I` made relative to the file."""
        words = self.strings("options")
        given = self.entries.get("options", "")
        try:
            parse_options(given)
        except CompileError as error:
            raise self.error(error.diagnostics[0].message, "options") from None
        return rebased(split_options(given) if isinstance(given, str) else words, self.folder)

    def _below(self, key: str) -> str:
        return ".".join(filter(None, [self.place, key]))


def rebased(options: Collection[str], folder: Path) -> tuple[str, ...]:
    """The options, with each include folder taken as relative to `folder`."""
    words: list[str] = []
    remaining = iter(options)
    for word in remaining:
        if word.startswith("-I"):
            words += ["-I", os.path.join(folder, word[2:].lstrip() or next(remaining, ""))]
        else:
            words.append(word)
    return tuple(words)


def read_table(path: Path) -> Table:
    """The top table of a file whose `version`, 1 if left out, this release can read."""
    try:
        table = Table(tomllib.loads(read_text(path)), str(path))
    except (ValueError, RecursionError) as error:
        raise Error(f"{path}: not valid TOML: {error}") from None
    if (version := table.whole("version", 1) or 1) > FORMAT_VERSION:
        known = f"this cl2cuda reads up to version {FORMAT_VERSION}, so upgrade it"
        raise table.error(f"the file has format version {version}; {known}")
    return table
