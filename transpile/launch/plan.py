"""The launch plan: all that an executor needs to run a program's kernels, as data.

Checking a program gives an `Outline`. Compiling one of its kernels for some facts gives a `Module`,
with an `Entry` for that kernel. A launch takes an entry whose guards hold, and one with no guards
can always be made. `encoding.py` turns both into bytes, for the cache and for callers in C.
"""

from __future__ import annotations

from dataclasses import field, replace

from ..language import classes
from ..language.diagnostics import Diagnostic
from ..language.options import Options
from ..language.types import Type
from .facts import Facts
from .signature import Signature

# The flags of a `Signature` and of a `Parameter`, which C holds as one bit each, from the lowest.
KERNEL_TRAITS = (
    "cooperative",
    "uniform_groups",
    "regroupable",
    "recursive",
    "prints",
    "assembly",
    "costly",
)
PARAMETER_USES = ("reads", "writes", "atomic", "bounds_loop")


@classes.frozen
class Outline:
    """A checked program."""

    key: str  # the hash of all that it was made from
    files: dict[str, bytes]  # the SHA-256 of each file read; empty for a path tried in vain
    diagnostics: list[Diagnostic]
    complete: bool = False  # it has every definition that it needs; if not, it has nothing below
    kernels: dict[str, Signature] = field(default_factory=dict)
    types: dict[str, Type] = field(default_factory=dict)  # "name" for a typedef, or "struct tag"
    specialized: bool = False  # its kernels are compiled for the facts of their launches
    has_state: bool = False  # its kernels share variables, so they are all in one module
    state_bytes: int = 0  # of its `__global` variables


@classes.frozen
class Entry:
    """One way to run a kernel. The fields from `takes_range` to `bins` are for a GPU."""

    kernel: str
    symbol: str
    guards: Facts = field(default_factory=Facts)
    takes_range: bool = False  # a `cl_range` follows the kernel's own arguments
    shared_bytes: int = 0  # of dynamic shared memory, before those of `__local` arguments
    threads: tuple[int, int, int] | None = None  # of a block, where that is not the group's size
    groups_per_block: tuple[int, int, int] = (1, 1, 1)
    bins: tuple[int, ...] = ()
    """The buffers that have a copy in shared memory. Their sizes follow the `cl_range`, each as an
    `unsigned int`. A block then runs many groups in turn, and any grid of one dimension serves."""
    quick: bool = False  # compiled in a hurry, to run until the `UNTUNED` choice is there


@classes.frozen
class Module:
    binary: bytes  # a cubin, PTX, or a shared library
    entries: dict[str, Entry]  # by kernel


def planned(kernel: Signature, options: Options, *, editable: bool = True) -> Signature:
    """The kernel with the rules for its groups.

    Code in a file is `editable`, and may come to depend on its groups. A kernel with atomics may
    hold a lock, which other groups of ours could make a deadlock.
    """
    bound = kernel.cooperative or kernel.required_size or any(p.atomic for p in kernel.parameters)
    return replace(
        kernel,
        uniform_groups=options.uniform_work_group_size,
        regroupable=options.optimize and not (editable or bound),
    )


def c_flags(record: object, names: tuple[str, ...]) -> str:
    """Those of `KERNEL_TRAITS` or `PARAMETER_USES` that are set, as an expression of C."""
    return " | ".join(f"CL2CUDA_{name.upper()}" for name in names if getattr(record, name)) or "0"


def c_demands(kernel: Signature) -> str:
    """The initialiser of a `cl2cuda_demands`."""
    sizes = [size or (0, 0, 0) for size in (kernel.required_size, kernel.size_hint)]
    triples = ", ".join("{{{}, {}, {}}}".format(*size) for size in sizes)
    return f"{{{c_flags(kernel, KERNEL_TRAITS)}, {triples}}}"
