"""The bytes in which plans are stored and sent, which `templates/executor/wire.h` reads in C.

A message is a row of 64-bit little-endian words, and starts with `MAGIC` and `VERSION`. A string is
its length in bytes, those bytes, and one to eight zeros that end it on a word. A list is its length
and its items. Text is UTF-8, in which any other byte of a path or a source stays as it is.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

T = TypeVar("T")

MAGIC = int.from_bytes(b"cl2cuda\0", "little")
VERSION = 1
WORD = 8
HEADER_BYTES = 2 * WORD


class Writer:
    def __init__(self) -> None:
        self.message = bytearray()
        self.words(MAGIC, VERSION)

    def words(self, *numbers: int) -> None:
        self.message += struct.pack(f"<{len(numbers)}Q", *numbers)

    def flags(self, *flags: bool) -> None:
        """One word, with the first flag as its lowest bit."""
        self.words(sum(flag << bit for bit, flag in enumerate(flags)))

    def strings(self, *strings: str | bytes) -> None:
        for string in strings:
            data = string.encode(errors="surrogateescape") if isinstance(string, str) else string
            self.words(len(data))
            self.message += data + bytes(WORD - len(data) % WORD)

    def each(self, items: Collection[T]) -> Iterable[T]:
        """Starts a list. The caller writes the items."""
        self.words(len(items))
        return items


class Reader:
    """Raises `ValueError` for bytes that are cut short, or are no message of this version."""

    def __init__(self, message: bytes) -> None:
        self._message, self._at = message, 0
        if self.words(2) != (MAGIC, VERSION):
            raise ValueError(f"not a cl2cuda message of version {VERSION}")

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self._take(count * WORD))

    def word(self) -> int:
        return int.from_bytes(self._take(WORD), "little")

    def flags(self, count: int) -> list[bool]:
        bits = self.word()
        return [bool(bits >> bit & 1) for bit in range(count)]

    def data(self) -> bytes:
        length = self.word()
        return self._take(length + WORD - length % WORD)[:length]

    def text(self) -> str:
        return self.data().decode(errors="surrogateescape")

    def each(self, read: Callable[[], T]) -> list[T]:
        return [read() for _ in range(self.word())]

    def _take(self, length: int) -> bytes:
        start, self._at = self._at, self._at + length
        if self._at > len(self._message):
            raise ValueError("the message is cut short")
        return self._message[start : self._at]
