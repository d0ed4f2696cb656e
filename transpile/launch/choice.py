"""Which of a kernel's candidate schedules is asked for, as one word of a request and a cache key.

`templates/executor/tuning.h` has the same numbers.
"""

from __future__ import annotations

import os

from ..language.errors import Error

FIRST = 0  # the safe one. Each word after it asks for that rival, if there is one
FORCED = 1 << 32  # plus k: candidate k, counting on from the first again after the last
UNTUNED = 1 << 33  # the first that is meant to stay


def choice_of_environment() -> int:
    """What `CL2CUDA_TUNING` asks for every launch. Only `FIRST` is then tuned."""
    text = os.environ.get("CL2CUDA_TUNING") or "on"
    if text.isascii() and text.isdecimal():
        return FORCED + int(text) % FORCED
    if text not in ("on", "off"):
        raise Error(f"CL2CUDA_TUNING is {text!r}; it must be on, off, or the number of a variant")
    return FIRST if text == "on" else UNTUNED


def is_forced(choice: int) -> bool:
    return FORCED <= choice < UNTUNED


def is_rival(choice: int) -> bool:
    return FIRST < choice < FORCED
