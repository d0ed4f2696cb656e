"""Makes a multiprocessor hold few blocks of a kernel, by reserving shared memory that is not used.

Of the threads that retry a compare-and-swap on one address, one succeeds in each round. So the work
grows with the number that run at once, and a fraction of them finishes sooner.
"""

from __future__ import annotations

from dataclasses import replace
from math import prod

from ...analysis.info import Info
from ...language import tree
from ...language.builtins import Trait
from ...language.types import Space
from ...launch.signature import Kind
from ..legalize.memory import DEFAULT_SHARED
from ..module import Module

_BYTES_EACH = 800  # for a thread; a multiprocessor with 200 KB then holds an eighth of its threads
_COLLECTIVE = Trait.BARRIER | Trait.SUB_GROUP  # their helpers may have shared memory


def is_contended(info: Info, kernel: tree.Function) -> bool:
    """Whether it retries in global memory, and needs no shared memory of its own."""
    accesses, signature = info.accesses(kernel), info.signature(kernel)
    swaps = (a for a in accesses.all if a.atomic == "cmpxchg" and a.type.space != Space.LOCAL)
    shares = signature.local_bytes or any(p.kind is Kind.LOCAL for p in signature.parameters)
    return accesses.waits and any(swaps) and not (shares or accesses.reach.traits & _COLLECTIVE)


def reserve_shared_memory(module: Module) -> None:
    if module.schedule.throttled and (size := module.facts.local_size):
        ((kernel, signature),) = module.kernels.items()
        reserved = min(prod(size) * _BYTES_EACH, DEFAULT_SHARED)
        module.kernels[kernel] = replace(signature, dynamic_local_bytes=reserved)
