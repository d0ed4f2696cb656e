"""Room for passes that build a large tree and recurse as deep as it is."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..language.limits import MAX_DEPTH

_FRAMES_PER_LEVEL = 25
_ALLOCATIONS_PER_COLLECTION = 1_000_000  # nearly all that a pass allocates stays alive

_lock = threading.Lock()
_saved: list[tuple[int, int]] = []  # one for each user; the first has the program's own settings


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raises the recursion limit and spaces garbage collections out.

    All threads share those settings, so they are restored when the last user is done.
    """
    with _lock:
        limit, threshold = sys.getrecursionlimit(), gc.get_threshold()[0]
        _saved.append((limit, threshold))
        sys.setrecursionlimit(max(limit, MAX_DEPTH * _FRAMES_PER_LEVEL))
        gc.set_threshold(threshold and max(threshold, _ALLOCATIONS_PER_COLLECTION))
    try:
        yield
    finally:
        with _lock:
            limit, threshold = _saved.pop()
            sys.setrecursionlimit(limit)
            gc.set_threshold(threshold)
