"""The record of an output folder: the checksum of each file as it was written, by its name."""

from __future__ import annotations

import json
from pathlib import Path

from .checksums import checksum, is_replaceable
from .files import Output, present_bytes

_NAME = ".cl2cuda-written.json"


class Record:
    """One that is missing or damaged is empty, and so vouches for no file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.checksums: dict[str, str] = {**json.loads(present_bytes(folder / _NAME))}
        except (ValueError, TypeError):
            self.checksums = {}
        self._intact = bool(self.checksums)

    def add(self, name: str, content: str | bytes) -> Output:
        """Notes a file that is about to be written."""
        path = self.folder / name
        ours = is_replaceable(present_bytes(path), self.checksums.get(name))
        self.checksums[name] = checksum(content)
        return Output(path, content, ours)

    def output(self) -> Output:
        """The record itself."""
        text = json.dumps(self.checksums, indent=1, sort_keys=True) + "\n"
        return Output(self.folder / _NAME, text, self._intact)
