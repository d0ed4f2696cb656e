"""The format strings of OpenCL's `printf`: C99's, with a vector width and no `*` or `%n`."""

from __future__ import annotations

import re

from .classes import frozen
from .errors import Error
from .types import WIDTHS

_CONVERSION = re.compile(
    rb"%([-+ #0]*)(\d{1,9})?(?:\.(\d{0,9}))?(?:v(\d\d?))?(hh|hl|h|ll|l|z|t|j)?(.?)", re.DOTALL
)


class FormatError(Error):
    """A format that `printf` does not take. The checker reports it, with a position."""


@frozen
class Conversion:
    flags: str
    width: int | None
    precision: int | None
    vector_width: int  # 1 for a scalar
    length: str  # "", "hh", "h", "hl" or "l", which also stands for C's "ll", "z", "t" and "j"
    letter: str

    @property
    def floating(self) -> bool:
        return self.letter in "aAeEfFgG"


def parse(format: bytes) -> list[bytes | Conversion]:
    """The conversions, and the text between them as it is printed: `%%` is one `%`."""
    format = format.partition(b"\0")[0]
    pieces: list[bytes | Conversion] = []
    text, position = b"", 0
    for match in _CONVERSION.finditer(format):
        text += format[position : match.start()]
        position = match.end()
        if match[6] == b"%":
            text += b"%"
        else:
            pieces += [text, _conversion(match)]
            text = b""
    return [piece for piece in [*pieces, text + format[position:]] if piece]


def _conversion(match: re.Match[bytes]) -> Conversion:
    flags, width, precision, lanes, length, letter = (
        group if group is None else group.decode("latin-1") for group in match.groups()
    )
    written = ascii(match[0].decode("latin-1"))
    if letter == "*":
        raise FormatError(f"OpenCL's printf takes no '*' for a width or precision, in {written}")
    if not letter or letter not in "diouxXaAeEfFgGcsp":
        raise FormatError(f"invalid conversion {written} in the format")
    if lanes and (int(lanes) not in WIDTHS or letter in "csp"):
        raise FormatError(f"invalid vector conversion {written} in the format")
    return Conversion(
        flags or "",
        int(width) if width else None,
        None if precision is None else int(precision or 0),
        int(lanes or 1),
        "l" if length in ("ll", "z", "t", "j") else length or "",
        letter,
    )
