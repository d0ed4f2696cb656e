"""Room for passes that recurse as deep as the tree is."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..language.limits import MAX_DEPTH

_FRAMES_PER_LEVEL = 25

_lock = threading.Lock()
_limits: list[int] = []  # one for each user; the first is the program's own


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raises the recursion limit, which all threads share, until the last of them is done."""
    with _lock:
        _limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_limits[-1], MAX_DEPTH * _FRAMES_PER_LEVEL))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_limits.pop())
