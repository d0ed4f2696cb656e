"""Temporary folders for the C compiler, which outlast no process for long, however it ends.

Whoever works in one holds a lock on it. The next build removes any that has files and no lock.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ..language.errors import Unavailable

_PREFIX = "cl2cuda-build-"


@contextmanager
def scratch_folder() -> Iterator[tuple[Path, int]]:
    """The folder, and the descriptor that holds its lock."""
    with _explained():
        _remove_abandoned(tempfile.gettempdir())
        folder = tempfile.mkdtemp(prefix=_PREFIX)
        try:
            with _locked(folder, fcntl.LOCK_EX) as lock:
                yield Path(folder), lock
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_file(library: bytes) -> Iterator[str]:
    """Its path, for the moment that loading takes. A folder would cost as much again."""
    with _explained():
        descriptor, path = tempfile.mkstemp(".so", "cl2cuda-")
        try:
            with open(descriptor, "wb") as file:
                file.write(library)
            yield path
        finally:
            os.unlink(path)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"cannot build and load code in the temporary folder: {error}",
            "Set TMPDIR to a folder that has room and is not mounted noexec.",
        ) from None


@contextmanager
def _locked(folder: str | Path, how: int) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, how)
        yield descriptor
    finally:
        os.close(descriptor)


@cache
def _remove_abandoned(parent: str) -> None:
    for folder in Path(parent).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as lock:
            if os.fstat(lock).st_uid == os.geteuid() and os.listdir(lock):  # if empty, it is new
                shutil.rmtree(folder)
