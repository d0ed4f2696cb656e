"""The rules of tuning: when rivals of a kernel's code are worth compiling, and which of them wins.

In a heat, the code in use (runner 0) and its rivals take turns at the user's own launches, in laps.
Each lap starts with the next runner, so that a pattern in the launches favours none. The first lap
does not count, since it loads code. With three runners, the launches go to

    0 1 2 | 1 2 0 | 2 0 1 | 0 1 2 | ...

`templates/executor/tuning.h` has the same rules in C.
"""

from __future__ import annotations

from collections.abc import Sequence

from .signature import Signature
from .sizes import Grouping

RIVALS = 3  # on 43 real kernels, timing more gained under 2%
MOST_CONTESTS = 6  # of one kernel in one process; each compiles all its rivals
MOST_WINNERS = 3  # for one set of facts; those of the last contest build in no values
PATIENCE = 16  # unlike launches in a row, after which a heat takes any

SHORT_LAPS = 3  # enough for launches that are alike, if the result is clear
LONG_LAPS = 12
CLEAR_WINS = 10  # of the long laps; equal runners do that by chance once in 50 times
MARGIN = 0.97  # a win takes less than this share of the other's time

SHORTEST_SECONDS = 20e-6  # of a launch; a shorter one is mostly overhead
EAGER_ITEMS = 1024  # of a first launch, for idle cores to compile its rivals at once
QUICK_SECONDS = 5e-3  # of a first launch, before quick code is worth a successor
HASTY_SECONDS = 0.02  # that quick code runs in all, before launches wait for that successor
BURST_SECONDS = 0.25  # from the first launch, in which none waits: that would outlast the burst
GPU_SECONDS = 1e-3  # that a kernel has run in all, before idle cores compile for it
CPU_SECONDS = 2.0  # there a compiler takes a core from the kernel
COSTLY_SECONDS = 20.0  # about what the rivals of a costly kernel take to compile


def is_worth_rivals(kernel: Signature, device: Grouping, launches: int, seconds: float) -> bool:
    """After so many launches, of which a recent one took so long."""
    usual = GPU_SECONDS if device.resident_items else CPU_SECONDS
    total = COSTLY_SECONDS if kernel.costly else usual
    return seconds >= SHORTEST_SECONDS and launches * seconds >= total


def awaits_successor(kernel: Signature, launches: int, seconds: float, age: float) -> bool:
    """Quick code gains little while it takes cores from the compiler. And a program that ended
    before the compiler did would run that code every time."""
    return not kernel.costly and (launches - 1) * seconds >= HASTY_SECONDS and age >= BURST_SECONDS


def runner_of(launch: int, runners: int) -> int:
    return (launch + launch // runners) % runners


def heat_length(timed: int, runners: int, alike: bool) -> int:
    """The launches that the next verdict needs, when so many have been timed without one."""
    short = (1 + SHORT_LAPS) * runners
    return short if alike and timed < short else (1 + LONG_LAPS) * runners


def verdict(times: Sequence[float], runners: int) -> int | None:
    """The winner of a heat of `heat_length`, from each launch's time for a work-item.

    None if a short heat is not clear.
    """
    laps: list[list[float]] = [[] for _ in range(runners)]
    for launch in range(runners, len(times)):
        laps[runner_of(launch, runners)].append(times[launch])
    if len(laps[0]) == SHORT_LAPS:
        best, to_beat = min(range(runners), key=lambda k: min(laps[k])), MARGIN * min(laps[0])
        if min(laps[best]) >= to_beat:
            return 0
        return best if max(laps[best]) < to_beat else None
    wins = [
        sum(own < MARGIN * other for own, other in zip(lap, laps[0], strict=True)) for lap in laps
    ]
    clear = [runner for runner in range(runners) if wins[runner] >= CLEAR_WINS]
    return min(clear, key=lambda runner: sorted(laps[runner])[LONG_LAPS // 2], default=0)
