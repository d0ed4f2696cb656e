"""What a caller must know about a kernel."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from ..language import classes
from ..language.diagnostics import Diagnostic
from ..language.types import Handle, ImageType, Pointer, Type
from .schedule import Schedule


class Kind(IntEnum):
    """What a caller passes for a parameter."""

    VALUE = 0
    BUFFER = 1
    LOCAL = 2
    IMAGE = 3
    SAMPLER = 4


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type  # `str()` gives its OpenCL spelling
    address_space: str  # of what it points to; "global" for an image, "private" for a value
    reads: bool = False  # the kernel may read through it
    writes: bool = False  # the kernel may write through it
    atomic: bool = False  # the kernel may update it with atomics
    alignment: int = 1  # the strictest of any access through it, casts included
    bounds_loop: bool = False  # an integer that says how often a loop runs
    filter: int = 0  # which samplers may filter an image linearly: see textures.py

    @property
    def kind(self) -> Kind:
        if isinstance(self.type, Pointer):
            return Kind.LOCAL if self.address_space == "local" else Kind.BUFFER
        if isinstance(self.type, ImageType):
            return Kind.IMAGE
        return Kind.SAMPLER if isinstance(self.type, Handle) else Kind.VALUE


@dataclass(frozen=True, slots=True)
class Signature:
    name: str  # in OpenCL C
    symbol: str  # in the generated code
    parameters: tuple[Parameter, ...]
    required_size: tuple[int, int, int] | None = None  # reqd_work_group_size
    size_hint: tuple[int, int, int] | None = None
    local_bytes: int = 0  # of the `__local` variables that it declares
    cooperative: bool = False  # its work-items can tell how they are grouped
    prints: bool = False
    assembly: bool = False  # it reaches inline PTX
    recursive: bool = False  # it reaches a function that calls itself, so it needs a deep stack
    sub_group_size: int = 0  # that it requires
    type_hint: str = ""  # vec_type_hint
    costly: bool = False  # each of its variants takes seconds to build
    uniform_groups: bool = False  # the local size must divide the global size
    regroupable: bool = False  # a launch may use groups of another size than it asks for

    # CUDA only.
    takes_range: bool = False  # a `cl_range` follows its own parameters
    dynamic_local_bytes: int = 0  # dynamic shared memory that it needs before `__local` arguments
    threads: tuple[int, int, int] | None = None  # of a block, where that is not the group's size
    groups_per_block: tuple[int, int, int] = (1, 1, 1)  # the grid is that much smaller, rounded up
    resident: bool = False
    """A block runs many groups in turn, with bins in shared memory. It takes a `cl_range`, then the
    size in bytes of each small buffer as an `unsigned int`, and any one-dimensional grid serves. It
    needs those sizes, each rounded up to 16, in dynamic shared memory."""


@classes.frozen
class Generated:
    """What a target makes of a program."""

    code: str
    kernels: dict[str, Signature]
    flags: tuple[str, ...] = ()  # for the target's compiler, to match the build options
    helpers: tuple[tuple[str, str], ...] = ()  # name and code of each include and helper, in order
    includes: tuple[tuple[str, str], ...] = ()  # real path and code of each shared header
    schedule: Schedule = field(default_factory=Schedule)  # the one that a variant follows
    diagnostics: tuple[Diagnostic, ...] = ()  # the warnings of generating it
