"""Reading inputs, and writing outputs so that a failure loses nothing.

Every output of a command is first written in full beside its place, and only then are they all
renamed into place. A reader sees the old file or the new one, never a part of either.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..frontend.preprocess.files import UnreadableError, as_text, read_bytes
from ..language.errors import Error

Output = tuple[Path, str | bytes]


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


def encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode("utf-8", "surrogateescape")


def make_folder(path: Path) -> None:
    with explained("make the folder", path):
        path.mkdir(parents=True, exist_ok=True)


def write_all(outputs: Sequence[Output], inputs: Iterable[Path | str] = ()) -> None:
    """Writes all of the outputs or none, and refuses to write over any of the inputs."""
    _refuse_overlaps([path for path, _ in outputs], inputs)
    staged: list[tuple[Path, Path]] = []
    try:
        for path, content in outputs:
            with explained("write", path):
                if path.exists() and not path.is_file():  # /dev/null, a pipe; a folder raises
                    path.write_bytes(encoded(content))
                    continue
                place = Path(os.path.realpath(path))  # a symbolic link stays one
                draft = place.with_name(f".cl2cuda-{os.urandom(6).hex()}")
                with draft.open("xb") as stream:
                    staged.append((draft, place))
                    stream.write(encoded(content))
                if place.exists():
                    draft.chmod(stat.S_IMODE(place.stat().st_mode))
        for draft, place in staged:
            with explained("write", place):
                draft.replace(place)
    finally:
        for draft, _ in staged:
            draft.unlink(missing_ok=True)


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
