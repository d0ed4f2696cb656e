"""A blur that samples the nearest pixel, and a resize that filters."""

from __future__ import annotations

from functools import partial
from math import isqrt

import numpy as np

from ..workload import KERNELS, Array, Case, Launch, Picture, Scale, Workload, sampled
from .data import TILE, floats, words

_ROWS = 32  # that are checked


def picture(side: int, dtype: str) -> Picture:
    count = 4 * side * side
    data = floats(count).array if dtype == "FLOAT" else words(count // 8).array.view(np.uint8)
    return Picture(data.reshape(side, side, 4), dtype=dtype)


def blank(like: Picture, side: int) -> Picture:
    return Picture(np.zeros((side, side, 4), like.array.dtype), "out", dtype=like.dtype)


def window_sum(pixels: Array, rows: Array, weights: Array) -> Array:
    """Some rows of a separable filter, for which the border pixels go on for ever."""
    last, columns = len(pixels) - 1, np.arange(len(pixels))
    taps = list(enumerate(weights, -(len(weights) // 2)))
    down = np.sum([w * pixels[np.clip(rows + d, 0, last)] for d, w in taps], axis=0)
    return np.asarray(sum(w * down[:, np.clip(columns + d, 0, last)] for d, w in taps))


def blur(dtype: str, scale: Scale) -> Workload:
    side = isqrt(scale.items) // 2
    source = picture(side, dtype)
    result = blank(source, side)
    reference = partial(window_sum, source.array, weights=np.full(5, 0.2))
    check = sampled(result, reference, 1e-5 if dtype == "FLOAT" else 1, most=_ROWS)
    launch = Launch("blur", (side, side), TILE, [source, result])
    return Workload(KERNELS / "images.cl", launch, [check])


def resize(dtype: str, scale: Scale) -> Workload:
    side = isqrt(scale.items) // 2
    source, larger = picture(side, dtype), side * 5 // 4
    result = blank(source, larger)

    def along_rows(pixels: Array, at: Array) -> Array:
        place = (at + 0.5) * side / larger - 0.5
        below = np.floor(place).astype(int)
        weight = (place - below)[:, None, None]
        first, second = (pixels[np.clip(below + d, 0, side - 1)] for d in (0, 1))
        return np.asarray((1 - weight) * first + weight * second)

    def reference(rows: Array) -> Array:
        columns = along_rows(source.array, rows).swapaxes(0, 1)
        return along_rows(columns, np.arange(larger)).swapaxes(0, 1)

    # Texture units have weights of 8 bits.
    check = sampled(result, reference, 0.02 if dtype == "FLOAT" else 3, most=_ROWS)
    launch = Launch("resize", (larger, larger), TILE, [source, result])
    return Workload(KERNELS / "images.cl", launch, [check])


CASES = [
    Case("images", f"{make.__name__}-{name}", partial(make, dtype))
    for make in (blur, resize)
    for name, dtype in (("float", "FLOAT"), ("8-bit", "UNORM_INT8"))
]
