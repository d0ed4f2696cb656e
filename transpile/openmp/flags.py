"""Takes the groups of a variant, and gives the flags with which to compile it."""

from __future__ import annotations

import sys

from ..language.options import Options
from .kernels import Group
from .lower import nodes

# With ivopts, gcc 12 may take the address of a masked access from a register that it has reused.
_ALWAYS = ("-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno",
           "-fno-trapping-math", "-fno-ivopts", "-w")  # fmt: skip
# The loops to vectorise are marked, and then unrolled. Threading jumps leaves tests that are the
# same in all lanes, such as those of a clamp, which gcc 12 cannot vectorise.
_IN_LANES = ("-O2", "-fpeel-loops", "-fno-thread-jumps")
# Reading the C library is half the time of a link, and whoever loads a variant has it already.
_QUICK = ("-O1", *(("-nostdlib", "-lgcc") if sys.platform == "linux" else ()))
_MANY = 300  # branches, or places to resume at: gcc takes time with the square of either


def compiler_flags(groups: list[Group], options: Options) -> tuple[str, ...]:
    if any(group.stops > _MANY for group in groups):
        return *_ALWAYS, "-Og"
    if any(group.in_lanes for group in groups):
        return *_ALWAYS, *_IN_LANES
    if any(group.quick for group in groups):
        return *_ALWAYS, *_QUICK
    if not options.optimize:
        return *_ALWAYS, "-O1"
    every = nodes.statements(statement for group in groups for statement in group.body)
    branches = sum(isinstance(statement, nodes.Branch) for statement in every)
    return (*_ALWAYS, "-fno-gcse") if branches > _MANY else _ALWAYS
