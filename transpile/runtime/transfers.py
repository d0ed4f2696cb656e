"""Large copies between a NumPy array and a GPU.

The GPU reads and writes only pinned memory, so the driver moves an ordinary array through a pinned
buffer, at the speed of one thread's `memcpy`. Here several threads each do that for every n-th
piece, on streams of their own, so that one's `memcpy` overlaps another's transfer.
"""

from __future__ import annotations

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

PIECE = 4 << 20
LEAST_BYTES = 12 * PIECE  # below this, starting threads costs more than they save
MOST_THREADS = 8

_PAGEABLE, _DEVICE = 0, 2  # cudaMemoryTypeUnregistered, cudaMemoryTypeDevice


def copy(cuda: Any, to: int, source: int, nbytes: int) -> None:
    """Copies after the work of the current stream, and before any that is added to it later."""
    runtime, stream = cuda.runtime, cuda.get_current_stream()
    threads = min(MOST_THREADS, os.cpu_count() or 1, nbytes // PIECE)
    if nbytes >= LEAST_BYTES and threads > 1:
        kinds = {runtime.pointerGetAttributes(address).type: address for address in (to, source)}
        if kinds.keys() == {_PAGEABLE, _DEVICE}:
            stream.synchronize()
            _in_pieces(cuda, to, source, nbytes, threads, upload=kinds[_DEVICE] == to)
            return
    if nbytes:
        runtime.memcpyAsync(to, source, nbytes, runtime.memcpyDefault, stream.ptr)


def _in_pieces(cuda: Any, to: int, source: int, nbytes: int, threads: int, *, upload: bool) -> None:
    runtime, gpu = cuda.runtime, cuda.runtime.getDevice()

    def move(first: int) -> None:
        runtime.setDevice(gpu)
        pinned, stream = cuda.alloc_pinned_memory(PIECE), cuda.Stream(non_blocking=True)
        for start in range(first * PIECE, nbytes, threads * PIECE):
            size = min(PIECE, nbytes - start)
            if upload:
                ctypes.memmove(pinned.ptr, source + start, size)
            ends = (to + start, pinned.ptr) if upload else (pinned.ptr, source + start)
            runtime.memcpyAsync(*ends, size, runtime.memcpyDefault, stream.ptr)
            stream.synchronize()
            if not upload:
                ctypes.memmove(to + start, pinned.ptr, size)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(move, range(threads)))
