"""What a compiler may read for a file of C or CUDA: a path goes in, and files' bytes come out.

Conditions are ignored, so this finds too much and never too little.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..language.errors import Error

_INCLUDE = re.compile(rb'(?:#|%:)\s*include\s*["<]([^">\n]+)[">]')
_ANY_READ = re.compile(rb"(?:#|%:)(?:\s|/\*.*?\*/)*(?:include|import|embed)|__has_include|\.incbin")
_MARKER = re.compile(rb"(<{7}|>{7})(?: |$)")


class Closure(NamedTuple):
    files: dict[Path, bytes]  # the file and the headers that it may include, but the toolchain's
    complete: bool  # False if it reads a file in a way that is not followed, as `#include MACRO`


def closure(first: Path, folder: Path) -> Closure:
    """Headers are looked for beside their includer, and in the folder."""
    files, complete, paths = {}, True, [first]
    for path in paths:
        try:
            files[path] = path.read_bytes()
        except OSError as error:
            raise Error(f"cannot read {path}: {error.strerror}") from None
        text = re.sub(rb"\\\r?\n", b"", files[path])
        names = [os.fsdecode(name) for name in _INCLUDE.findall(text)]
        complete &= len(names) == len(_ANY_READ.findall(text))
        for tried in (start / name for name in names for start in (path.parent, folder)):
            if os.path.isfile(tried) and (header := _plain(tried)) not in paths:
                paths.append(header)
    return Closure(files, complete)


def _plain(path: Path) -> Path:
    """A link to a file stays, as its own includes are looked for beside the link."""
    return path.parent.resolve() / path.name


def conflict_lines(content: bytes) -> list[int]:
    """Where each conflict of a merge starts, or where it ends if only that marker is left."""
    lines = enumerate(content.splitlines(), 1)
    markers = {number: found[1] for number, line in lines if (found := _MARKER.match(line))}
    return [number for number in markers if markers[number].startswith(b"<")] or list(markers)
