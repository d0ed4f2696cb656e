"""Reading inputs, and writing outputs so that nothing of the user's is lost.

A file is replaced only if it is empty or our own unedited output. Every output of a command is
first written in full beside its place, and only then are they all renamed into place. A reader
sees the old file or the new one, never a part of either.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..frontend.preprocess.files import UnreadableError, as_text, read_bytes
from ..language.errors import Error
from .checksums import encoded, is_replaceable, normalised

_DRAFT = ".cl2cuda-draft-"
_ABANDONED_SECONDS = 3600  # a draft lives for milliseconds, unless its process is killed


class Kept(Error):
    """Nothing was written, as that would have replaced a file that may be the user's."""


class Output(NamedTuple):
    path: Path
    content: str | bytes
    ours: bool = False  # the file that is there now needs no checksum: it is known to be unedited


@contextmanager
def explained(action: str, path: Path | str) -> Iterator[None]:
    """Turns the system's refusal into an `Error` such as "cannot write k.cu: ..."."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot {action} {path}: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    """A file's text, read as source files are."""
    try:
        return as_text(read_bytes(path))
    except UnreadableError as error:
        raise Error(f"cannot read {path}: {error}") from None


def present_bytes(path: Path) -> bytes:
    """What writing to a path would replace."""
    with explained("read", path):
        return path.read_bytes() if path.is_file() else b""


def write_all(
    outputs: Sequence[Output],
    inputs: Iterable[Path | str] = (),
    *,
    force: bool = False,
    make_folders: bool = False,
    removed_first: Iterable[Path] = (),
) -> None:
    """Writes all of the outputs or none. Not even `force` writes over one of the inputs.

    They take their places in order, and those in `removed_first` are absent until then.
    """
    _refuse_overlaps([output.path for output in outputs], inputs)
    if not force:
        _refuse_losses(outputs)
    for folder in sorted({output.path.parent for output in outputs}):
        if make_folders:
            with explained("make the folder", folder):
                folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(folder)
    staged: list[tuple[Path, Path]] = []
    try:
        for path, content, _ in outputs:
            with explained("write", path):
                if path.exists() and not path.is_file():  # /dev/null, a pipe; a folder raises
                    path.write_bytes(encoded(content))
                    continue
                place = Path(os.path.realpath(path))  # a symbolic link stays one
                draft = place.with_name(_DRAFT + os.urandom(6).hex())
                with draft.open("xb") as stream:
                    staged.append((draft, place))
                    stream.write(encoded(content))
                if place.exists():
                    draft.chmod(stat.S_IMODE(place.stat().st_mode))
        for path in filter(os.path.isfile, removed_first):
            with explained("replace", path):
                path.resolve().unlink()
        for draft, place in staged:
            with explained("write", place):
                draft.replace(place)
    finally:
        for draft, _ in staged:
            draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    with suppress(OSError):
        for draft in folder.glob(_DRAFT + "*"):
            if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                draft.unlink()


def _refuse_losses(outputs: Sequence[Output]) -> None:
    kept = []
    for path, content, ours in outputs:
        present = present_bytes(path)
        if not (ours or is_replaceable(present) or normalised(present) == normalised(content)):
            kept.append(str(path))
    if kept:
        raise Kept(
            f"will not write over {', '.join(kept)}, which may hold your work: only unedited "
            "output with cl2cuda's checksum is replaced. Move it away, or give --force"
        )


def _refuse_overlaps(outputs: Sequence[Path], inputs: Iterable[Path | str]) -> None:
    read = {_identity(path) for path in inputs}
    written = set()
    for path in outputs:
        identity = _identity(path)
        if os.path.exists(path) and not os.path.isfile(path):
            continue
        if identity in read:
            raise Error(f"will not write over {path}, which is an input")
        if identity in written:
            raise Error(f"two outputs would both be written to {path}")
        written.add(identity)


def _identity(path: Path | str) -> object:
    """What is equal for two names of one file, whether or not it exists yet."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
