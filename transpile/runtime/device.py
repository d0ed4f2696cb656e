"""What the CPU and a GPU have in common: what users ask of a device, and what a launch does."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from numpy.typing import NDArray

from ..language.errors import DeviceError
from ..language.extensions import EXTENSIONS
from ..launch.arguments import Argument, Buffer
from ..launch.plan import Entry
from ..launch.signature import Signature
from ..launch.sizes import Extent, Grouping, Triple
from ..toolchain.compiler import Compiler
from .memory import Memory

Place = Callable[[Extent], object]
"""Lays an extent out on the device."""

Submit = Callable[..., object]
"""Takes what `place` gave, the block of `packed` arguments, and on a GPU perhaps a stream."""

Reading = Callable[[], float | None]
"""The seconds that a launch took, or None until it has ended."""

Starters = Callable[[int | None], list[Callable[[], object]]]
"""Makes launches ready for a stream, and gives what starts each."""


@dataclass(slots=True, kw_only=True)
class ArrayArgument(Buffer):
    """A buffer and the array that it came from. Staging moves its `address` to a copy."""

    memory: Memory
    alignment: int


@dataclass(frozen=True, slots=True)
class Launcher:
    """Runs one compiled kernel on arguments that need the same shared memory."""

    place: Place
    submit: Submit


@dataclass(eq=False)
class Code(ABC):
    """An entry of the plan, loaded on a device."""

    kernel: Signature
    entry: Entry
    max_group_size: int
    local_bytes: int
    registers: int | None = None
    private_bytes: int | None = None

    @abstractmethod
    def launcher(self, arguments: Sequence[Argument]) -> Launcher: ...

    def hand_over(self, successor: Self) -> None:  # noqa: B027 - most code has no need
        """Lets better code run what is left of a launch."""


LoadedModule = Callable[[Signature, Entry], Code]
"""It is unloaded when it and its entries are dropped."""


@dataclass(frozen=True, slots=True)
class NativeArrays:
    """Arrays that a device uses in place, as Python expressions in `{a}` for `fast_path.py`."""

    type: type
    usable: str
    writable: str  # in the place of `usable`, if the kernel writes and that asks for more
    address: str
    unchanging: bool = False  # an array keeps its memory, dtype and flags for as long as it lives


@dataclass(eq=False, repr=False, kw_only=True)
class Device(ABC):
    """Somewhere that kernels run. `cl2cuda.get_device` and `program.device` give one."""

    id: str  # "cpu" or "cuda:0"
    name: str
    compute_units: int
    global_memory_size: int
    local_memory_size: int

    toolchain: Compiler
    gpu: int | None  # as in `Memory`
    grouping: Grouping
    native: NativeArrays
    architecture: int = 0  # 90 for sm_90; 0 for the CPU

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"<cl2cuda.Device {self.id}: {self.name}>"

    def __reduce__(self) -> NoReturn:
        raise DeviceError("a device does not pickle; send its id, or the program")

    @property
    def compiler(self) -> str:
        return self.toolchain.description

    @property
    def max_work_group_size(self) -> int:
        return self.grouping.largest_group

    @property
    def max_work_item_sizes(self) -> Triple:
        return (self.max_work_group_size,) * 3

    @property
    def extensions(self) -> tuple[str, ...]:
        return tuple(sorted(EXTENSIONS))

    @abstractmethod
    def upload(self, array: NDArray[Any]) -> Any:
        """A copy of a NumPy array that stays on this device, to pass to kernels."""

    @abstractmethod
    def download(self, array: Any) -> NDArray[Any]:
        """A NumPy copy of an array on this device, once all launches have finished."""

    @abstractmethod
    def time(self, work: Callable[[], object], repeats: int = 1) -> list[float]:
        """The seconds that this device takes over each of several calls of `work`."""

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for every launch on this device, and flushes `printf`."""

    @abstractmethod
    def load(self, binary: bytes) -> LoadedModule: ...

    @abstractmethod
    def using(self, arrays: Sequence[ArrayArgument]) -> AbstractContextManager[int | None]:
        """Surrounds the copies and the launch. Host memory is up to date when it is left.

        It gives the stream for the launch, where that is not the usual one.
        """

    def timed(self, start: Callable[[], object]) -> Reading:
        """Starts a launch, and waits no longer than that does. It is called inside `using`."""
        began = time.perf_counter()
        start()
        seconds = time.perf_counter() - began
        return lambda: seconds

    def is_capturing(self) -> bool:
        """Whether a launch would become part of a CUDA graph. It is called inside `using`."""
        return False

    def capture(self, starters: Starters) -> Callable[[], object]:
        """What runs several launches. Both are called inside `using`."""
        starts = starters(None)
        return lambda: [start() for start in starts]

    def among_tensors(self, submit: Submit) -> Submit:
        """What `using` and `submit` do together, for tensors that are used in place."""
        return submit

    @abstractmethod
    def allocate(self, nbytes: int) -> tuple[int, object]:
        """The address of scratch memory, and what keeps it."""

    @abstractmethod
    def copy(self, to: int, source: int, nbytes: int) -> None: ...
