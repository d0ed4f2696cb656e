"""Picture files as arrays of 8-bit pixels, shaped (height, width, channels).

Binary PPM and PGM need nothing else. Other formats go through Pillow, if it is installed.
"""

from __future__ import annotations

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..language.errors import Error
from ..outputs.files import explained
from .contents import Values

_NETPBM = (".ppm", ".pgm")
_HEADER = re.compile(rb"P([56])" + rb"(?:\s|#[^\n]*\n)+(\d{1,9})" * 3 + rb"\s")


def read_picture(path: Path) -> Values:
    """The pixels, with one channel if they are grey and else four."""
    with explained("read", path):
        data = path.read_bytes()
    if header := _HEADER.match(data):
        magic, width, height, white = map(int, header.groups())
        shape = height, width, 3 if magic == 6 else 1
        pixels = np.frombuffer(data, np.uint8, offset=header.end())
        if white != 255 or not 0 < pixels.size == height * width * shape[2]:
            raise Error(f"{path} is not one whole picture with levels from 0 to 255")
        alpha = (0, 1 if magic == 6 else 0)
        return np.pad(pixels.reshape(shape), [(0, 0), (0, 0), alpha], constant_values=255)
    pillow = _pillow(path)
    try:
        picture = pillow.open(io.BytesIO(data))
        if picture.mode.startswith(("I", "F")):
            raise Error(f"{path} has more than 8 bits a channel; give its pixels as a .npy file")
        return np.atleast_3d(np.array(picture.convert("L" if picture.mode == "L" else "RGBA")))
    except (OSError, ValueError, pillow.DecompressionBombError):
        raise Error(f"{path} is neither a .npy file nor a picture that Pillow can read") from None


def picture_bytes(pixels: Values, path: Path) -> bytes:
    """The contents of a picture file of the format that the path's suffix names."""
    pixels = np.atleast_3d(pixels)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        found = f"{pixels.dtype} of shape {pixels.shape}"
        raise Error(f"{path}: a picture needs 1, 3 or 4 channels of uint8, not {found}; use .npy")
    height, width, channels = pixels.shape
    suffix = path.suffix.lower()
    if suffix in _NETPBM:
        header = f"P{5 if channels == 1 else 6}\n{width} {height}\n255\n"
        return header.encode() + pixels[..., :3].tobytes()
    pillow = _pillow(path)
    kind = pillow.registered_extensions().get(suffix)
    if kind not in pillow.SAVE:
        raise Error(f"{path}: the name must end in .npy, or in a picture's suffix such as .png")
    stream = io.BytesIO()
    kept = pixels[..., 0] if channels == 1 else pixels[..., : 3 if kind == "JPEG" else 4]
    with explained("write", path):
        pillow.fromarray(kept).save(stream, kind)
    return stream.getvalue()


def _pillow(path: Path) -> Any:
    try:
        from PIL import Image
    except ImportError:
        formats = "a file other than .npy, .ppm or .pgm"
        raise Error(f"{path}: {formats} needs Pillow: pip install pillow") from None
    return Image
