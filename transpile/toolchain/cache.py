"""The cache of built programs on disk.

An entry is one file, named by the hash of its key, that holds a checksum and some bytes. It is
written under another name and renamed, so readers need no lock. Whatever goes wrong, a failed read
is a miss and a failed write is forgotten. Entries hold code, so only those that no other user could
have written are believed. The least recently used go when the folder is over its limit.
"""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from ..language.errors import Error
from ..language.version import VERSION
from ..launch.wire import Writer

DEFAULT_MEGABYTES = 512
MOST_ENTRIES = 4096
TRIMS_PER_FILLING = 64  # so the folder is over its limit by about one part in so many

_OUR_FILE = re.compile(r"[0-9a-f]{64}\.(entry|\w+\.part)")
_CHECKSUM_BYTES = 32
_USUAL_ENTRY_BYTES = (DEFAULT_MEGABYTES << 20) // MOST_ENTRIES


@dataclass(frozen=True, slots=True)
class CacheUsage:
    folder: Path
    entries: int
    nbytes: int
    limit: int  # in bytes


def cache_usage() -> CacheUsage:
    """Where the cache of built programs is, and what it holds."""
    files = _files()
    return CacheUsage(folder(), len(files), sum(size for _, size, _ in files), _limit())


def clear_cache() -> CacheUsage:
    """Empties the cache, and returns what it held. Other files in its folder stay."""
    usage = cache_usage()
    for _, _, path in _files():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise Error(f"cannot clear the cache in {usage.folder}: {error.strerror}") from None
    return usage


def key(*parts: str | bytes) -> str:
    """The name for what this release makes of `parts`: the hash of them as a message."""
    out = Writer()
    out.strings(fingerprint(), *parts)
    return sha256(out.message).hexdigest()


def fetch(name: str) -> bytes | None:
    path = os.path.join(_folder_name(), f"{name}.entry")  # a `Path` costs more than the read
    try:
        with open(path, "rb") as file:
            if not is_private(os.fstat(file.fileno())):
                return None
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    if checksum != _checksum(name, payload):
        return None
    with suppress(OSError):
        os.utime(path)
    return payload


def store(name: str, payload: bytes) -> None:
    where, limit = folder(), _limit()
    with suppress(OSError):
        where.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(where / f"{name}.entry", _checksum(name, payload) + payload)
        # Listing a full folder takes longer than a build, so it is done for a share of the names.
        share = TRIMS_PER_FILLING * max(len(payload), _USUAL_ENTRY_BYTES) / max(limit, 1)
        if int(name[:4], 16) < share * 16**4:
            _trim(limit)


def write_whole(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, and only its owner may."""
    import tempfile  # `exec` seldom writes, and must start fast

    descriptor, draft = tempfile.mkstemp(".part", f"{path.stem}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def is_private(status: os.stat_result) -> bool:
    """Windows has no such owners and modes; the user's own folder is private there."""
    writable_by_others = stat.S_IWGRP | stat.S_IWOTH
    return not hasattr(os, "geteuid") or (
        status.st_uid == os.geteuid() and not status.st_mode & writable_by_others
    )


def _checksum(name: str, payload: bytes) -> bytes:
    return sha256(name.encode() + payload).digest()


def _trim(limit: int) -> None:
    total = 0
    for count, (_, size, path) in enumerate(sorted(_files(), reverse=True), 1):
        total += size
        if total > limit or count > MOST_ENTRIES:
            path.unlink(missing_ok=True)


def _files() -> list[tuple[int, int, Path]]:
    """The time of last use, size and path of each entry, and of what killed builds left."""
    found = []
    where = folder()
    with suppress(OSError):
        for name in filter(_OUR_FILE.fullmatch, os.listdir(where)):
            path = where / name
            with suppress(OSError):  # another process has just removed it
                status = path.stat()
                found.append((status.st_mtime_ns, status.st_size, path))
    return found


def folder() -> Path:
    return Path(_folder_name())


def _folder_name() -> str:
    if chosen := os.environ.get("CL2CUDA_CACHE_DIR"):
        return os.path.expanduser(chosen)
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(caches, "cl2cuda")


def _limit() -> int:
    text = os.environ.get("CL2CUDA_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise Error(f"CL2CUDA_CACHE_MB is {text!r}; it must be a whole number of megabytes")
    return int(text) << 20


@cache
def fingerprint() -> str:
    """Changes with the release, and with any edit to a checkout that is installed in place."""
    stamps, templates = [], import_module("..templates", __package__)
    for root in (os.path.dirname(os.path.dirname(__file__)), *templates.__path__):
        for parent, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for name in names:
                with suppress(OSError):
                    status = os.stat(os.path.join(parent, name))
                    stamps.append((name, status.st_size, status.st_mtime_ns))
    return sha256(repr((VERSION, sorted(stamps))).encode()).hexdigest()
