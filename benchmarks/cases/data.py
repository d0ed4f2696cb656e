"""Inputs that several cases share, so that each is made once and uploaded once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..workload import Array, Buffer

GROUP = (256,)
TILE = (16, 16)

_PIECE = 1 << 18
_made: dict[tuple[Any, ...], Buffer] = {}
_locks: dict[tuple[Any, ...], threading.Lock] = {}


def _once(key: tuple[Any, ...], make: Callable[[], Array]) -> Buffer:
    with _locks.setdefault(key, threading.Lock()):
        if key not in _made:
            _made[key] = Buffer(make())
        return _made[key]


def words(count: int, dtype: Any = np.uint64) -> Buffer:
    """Random bits."""

    def make() -> Array:
        bits = np.random.SFC64(1).random_raw(count * np.dtype(dtype).itemsize // 8)
        return np.asarray(bits.view(dtype))

    return _once(("words", count, dtype), make)


def falling(count: int, dtype: Any = np.uint64) -> Buffer:
    """Each value is a new minimum."""
    return _once(("falling", count, dtype), lambda: np.arange(count, 0, -1, dtype=dtype))


def floats(count: int, seed: int = 0, dtype: Any = np.float32) -> Buffer:
    """Uniform from 0 to 1."""
    generator = np.random.Generator(np.random.SFC64(seed))
    return _once(("floats", count, seed, dtype), lambda: generator.random(count, dtype))


def pieces(array: Array) -> Iterator[tuple[int, Array]]:
    """Parts of an array and where they start, so that a reference's temporaries stay in cache."""
    for start in range(0, len(array), _PIECE):
        yield start, array[start : start + _PIECE]
