"""Tells our own unedited output from the user's work: a file's bytes in, yes or no out.

Generated text ends in a comment with the checksum of all above it, so the proof travels with the
file. A format that has no comments, such as JSON or .npy, has its checksum in the folder's
`Record`. Line ends and a byte order mark do not count, since git and editors change them.
"""

from __future__ import annotations

import codecs
import re
from hashlib import sha256

DIGITS = 16  # of the checksum in a comment: it guards against accidents, not forgery
_COMMENT = "Checksum {}: cl2cuda replaces this file only while it is unedited."
_LINE = re.compile(rf"^(?://|#) {_COMMENT.format('([0-9a-f]+)')}$\n?".encode(), re.MULTILINE)
_LAST_LINE = re.compile(_LINE.pattern + rb"\Z", re.MULTILINE)


def encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode("utf-8", "surrogateescape")


def normalised(content: str | bytes) -> bytes:
    """The content with plain line ends, and without a byte order mark or a checksum."""
    return _LAST_LINE.sub(b"", _plain(content))


def without_checksums(content: bytes) -> bytes:
    """`normalised`, for a file in which the user may have added lines below the checksum."""
    return _LINE.sub(b"", _plain(content))


def stated_checksum(content: bytes) -> str:
    """That of the text which the file once was, if it says so."""
    return b"".join(_LINE.findall(_plain(content))[-1:]).decode()


def checksum(content: str | bytes) -> str:
    return sha256(normalised(content)).hexdigest()


def checksum_line(text: str, comment: str = "//") -> str:
    return f"{comment} {_COMMENT.format(checksum(text)[:DIGITS])}\n"


def with_checksum(text: str, comment: str = "//") -> str:
    text = text if text.endswith("\n") else text + "\n"
    return text + checksum_line(text, comment)


def is_replaceable(content: bytes, recorded: str | None = None) -> bool:
    """Whether replacing it loses nothing: it is empty, or has its stated or recorded checksum."""
    actual, stated = checksum(content), _LAST_LINE.search(_plain(content))
    as_stated = stated is not None and stated[1].decode() == actual[:DIGITS]
    return as_stated or actual == recorded or not _plain(content).strip()


def _plain(content: str | bytes) -> bytes:
    return encoded(content).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
