"""Reads source files, and finds the ones that `#include` names."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from ...language.limits import MAX_SOURCE_BYTES

_RAW_STRING = r'R"([^\s()\\]{0,16})\(((?s:.*?))\)\1"'
_BETWEEN_STRINGS = r"\s++|//.*+|/\*(?s:.*?)\*/"


class UnreadableError(Exception):
    """A file is not source text. The message is the cause, for the caller to place."""


def read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read(MAX_SOURCE_BYTES + 1)
    except IsADirectoryError:
        raise UnreadableError("it is a folder, not a file") from None
    except OSError as error:
        raise UnreadableError((error.strerror or str(error)).lower()) from None
    except ValueError as error:
        raise UnreadableError(str(error)) from None


def as_text(content: str | bytes) -> str:
    """The text with plain newlines, and nothing between a continuing backslash and its newline."""
    if len(content) > MAX_SOURCE_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    if isinstance(content, str):
        try:
            content = content.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            raise UnreadableError("it holds half of a surrogate pair, which is not text") from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise UnreadableError("it is UTF-16 or UTF-32 text; save it as UTF-8")
    text = content.decode("utf-8", "surrogateescape").rstrip("\0\x1a")
    if "\0" in text:
        raise UnreadableError(
            "it holds NUL bytes, so it is a binary file or UTF-16, not UTF-8 text"
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")  # files may have been joined
    text = _unwrapped(text) if 'R"' in text else text
    return re.sub(r"(?:\\[ \t\f\v]++|\?\?/[ \t\f\v]*+)\n", "\\\\\n", text)


def _unwrapped(text: str) -> str:
    """A file of nothing but C++ raw strings, which a host includes, without their quotes."""
    if not re.fullmatch(rf"(?:{_BETWEEN_STRINGS}|{_RAW_STRING})*+;?(?:{_BETWEEN_STRINGS})*+", text):
        return text

    def unquoted(match: re.Match[str]) -> str:
        if match[2] is None:
            return match[0].removeprefix(";")
        margin = "" if match[2].startswith("\n") else " " * len(f'R"{match[1]}(')
        return margin + match[2]

    return re.sub(rf"{_RAW_STRING}|{_BETWEEN_STRINGS}|;", unquoted, text)


class Files:
    """Every file that a program reads, or looks for and does not find.

    What is already in `contents` is not read again, so a program can be rebuilt from it alone.
    """

    def __init__(self, contents: dict[str, bytes | None], folders: Sequence[str]) -> None:
        self.contents = contents
        self.folders = folders
        self.tried: dict[str, str | None] = {}  # for `Preprocessed.dependencies`

    def read(self, path: str) -> str:
        content = self.contents.get(path)
        if content is None:
            content = self.contents[path] = read_bytes(path)
        return as_text(content)

    def search_path(self, beside: str | None) -> list[str]:
        """Like OpenCL's drivers, this ends with the current folder."""
        return list(dict.fromkeys([*([] if beside is None else [beside]), *self.folders, ""]))

    def find(self, name: str, folders: Sequence[str]) -> str | None:
        """The path of a header. Raises `UnreadableError`."""
        for folder in folders:
            path = os.path.join(folder, name)
            if path not in self.contents and not os.path.isdir(os.path.dirname(path) or "."):
                plain = os.path.normpath(path)  # a header that is only in memory has no links
                path = plain if self.contents.get(plain) is not None else path
            if path not in self.contents:
                self.contents[path] = read_bytes(path) if os.path.isfile(path) else None
            content = self.contents[path]
            if (absolute := absolute_path(path)) not in self.tried:
                self.tried[absolute] = None if content is None else sha256(content).hexdigest()
            if content is not None:
                return path
        return None


def absolute_path(path: str) -> str:
    return str(Path(path).absolute())  # `..` stays: before it there may be a link
