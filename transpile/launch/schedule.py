"""What was chosen for a kernel, among the ways to run it that its facts allow.

A schedule never changes what a kernel computes. `translation.candidates` lists the legal ones.
"""

from __future__ import annotations

from dataclasses import field

from ..language import classes
from .facts import Facts


@classes.frozen
class Schedule:
    """The default is the plainest: one thread, or one turn of a loop, for each work-item."""

    constants: frozenset[int] = frozenset()  # the arguments of `Facts.constants` that are built in
    aligned: bool = False  # it relies on `Facts.aligned`
    bins: frozenset[int] = frozenset()  # the buffers whose atomics go to a private copy first

    # On a GPU
    bundle: int = 1  # the work-items that one thread runs side by side
    axis: int = 0  # the dimension along which those lie
    groups_per_block: int = 1  # the work-groups that one block runs
    merged: bool = False  # a bundle spans those groups; otherwise the block runs them in turn
    least_blocks: int = 0  # the second launch bound; 0 leaves it out
    throttled: bool = False  # a multiprocessor holds few blocks at once
    unroll: int = 1  # the turns of an innermost loop that run as one

    # On the CPU
    lanes: int = 1  # the most work-items that run as the lanes of vector instructions
    quick: bool = False  # compiled as fast as can be, to start with; it runs several times slower


@classes.frozen
class Specialization:
    """Asks a target for a variant: code for the runtime to launch, not a file for people."""

    kernel: str | None = None  # None for all the kernels, in one module
    facts: Facts = field(default_factory=Facts)
    schedule: Schedule | None = None  # None for the first of the candidates
    check: bool = False  # CPU: report bad accesses, divergent barriers and races
