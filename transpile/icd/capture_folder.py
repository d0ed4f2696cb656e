"""The folder of a capture: files go in, each once, and nothing that is there is changed.

    cl2cuda.toml                a [[program]] for each configuration; it is only added to
    blur.cl, include/...        sources and headers
    launches/blur/rows-1.toml   a launch file for each launch that was kept
    launches/data/HASH.npy      the bytes of buffers and images

Each addition is written whole or not at all, under a lock, and what is referred to comes first. So
the folder is a valid capture at every moment, also between runs that share it.
"""

from __future__ import annotations

import fcntl
import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from ..frontend.preprocess.files import as_text
from ..language.errors import Error
from ..outputs.files import Output, explained, write_all
from ..outputs.tables import Table, read_table
from ..porting.project import PROJECT_FILE

LAUNCHES = "launches"
DATA = f"{LAUNCHES}/data"

_OPENING = """\
# The programs that `cl2cuda exec --capture` saw, with an entry for each configuration.
# You may edit this file: a later run only adds to its end.
only_stated = true  # the other files are headers
"""


def is_capture(folder: Path) -> bool:
    return os.path.isdir(folder / LAUNCHES) and os.path.isfile(folder / PROJECT_FILE)


class CaptureFolder:
    def __init__(self, root: Path) -> None:
        """Starts a capture, or checks that the one that is there can be added to."""
        self.root, self.project_file = root, root / PROJECT_FILE
        if os.path.lexists(self.project_file) and not is_capture(root):
            raise Error(f"{root} has a project file but is no capture; name another folder")
        with explained("make the folder", root):
            (root / LAUNCHES).mkdir(parents=True, exist_ok=True)
        with self.locked():
            if not self.project_file.exists():
                self.add({PROJECT_FILE: _OPENING.encode()})
            self.entries()

    @contextmanager
    def locked(self) -> Iterator[None]:
        with explained("write", self.root):
            descriptor = os.open(self.root, os.O_RDONLY)
            try:
                with suppress(OSError):  # NFS locks no folder
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield
            finally:
                os.close(descriptor)

    def entries(self) -> list[Table]:
        return read_table(self.project_file).tables("program")

    def holds(self, name: str, content: bytes) -> bool:
        path = self.root / name
        return (
            path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
        )

    def has_room_for(self, name: str, content: bytes) -> bool:
        return not os.path.lexists(self.root / name) or self.holds(name, content)

    def data_bytes(self) -> int:
        return sum(path.stat().st_size for path in (self.root / DATA).glob("*.npy"))

    def add(self, files: Mapping[str, bytes], entry: str = "") -> None:
        """Writes those of the files that are not there, and then adds to the project file."""
        outputs = [
            Output(self.root / name, content)
            for name, content in files.items()
            if not os.path.lexists(self.root / name)
        ]
        if entry:
            project = self.project_file.read_bytes() + entry.encode(errors="surrogateescape")
            try:
                tomllib.loads(as_text(project))
            except ValueError as error:
                raise Error(f"{self.project_file} takes no further [[program]]: {error}") from None
            outputs.append(Output(self.project_file, project, ours=True))
        write_all(outputs, make_folders=True)


def numbered(stem: str) -> Iterator[str]:
    """The stem, and then STEM-2, STEM-3 and so on."""
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def toml(value: object) -> str:
    """A value on one line. Keys that are not bare are quoted."""
    match value:
        case dict():
            pairs = (f"{toml_key(key)} = {toml(item)}" for key, item in value.items())
            return f"{{ {', '.join(pairs)} }}" if value else "{}"
        case list() | tuple():
            return f"[{', '.join(map(toml, value))}]"
        case str() | bool():
            return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return repr(value)


def toml_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else toml(key)


def toml_lines(entries: Mapping[str, object], lead: str = "") -> str:
    return "".join(f"{lead}{toml_key(key)} = {toml(value)}\n" for key, value in entries.items())
