"""The CUDA target's passes, in order. CL2CUDA_DUMP=folder writes the tree after each."""

from __future__ import annotations

from collections.abc import Callable

from .module import Module

PASSES: list[Callable[[Module], None]] = [
    # While built-ins are still calls that the analyses understand.
    # From here on, built-ins become CUDA's own functions and our helpers.
]
