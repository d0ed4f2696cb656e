"""What the CPU and a GPU have in common: what users ask of a device, and what a launch does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NoReturn

from numpy.typing import NDArray

from ..language.errors import DeviceError
from ..language.extensions import EXTENSIONS
from ..launch.signature import Generated, Parameter, Signature
from ..launch.sizes import Extent, Grouping, Triple
from .memory import Memory
from .values import LocalMemory


@dataclass(slots=True)
class Buffer:
    """An argument that points to memory: an array, or the pixels of an image."""

    parameter: Parameter
    memory: Memory
    address: int  # where the kernel finds it; staging moves this
    alignment: int
    layout: bytes = b""  # of an image: what follows the address in its `cl_image`

    @property
    def end(self) -> int:
        return self.address + self.memory.nbytes


Argument = bytes | Buffer | LocalMemory


@dataclass(frozen=True, slots=True)
class Launcher:
    """Runs one compiled kernel over one extent."""

    submit: Callable[[bytes], object]  # takes the bytes of all the arguments, with no padding
    local_arguments: dict[int, bytes]  # the bytes for each `__local` pointer, by position


@dataclass(eq=False)
class Entry(ABC):
    """A variant of a kernel, loaded on a device."""

    signature: Signature
    max_group_size: int
    local_bytes: int
    registers: int | None = None
    private_bytes: int | None = None

    @abstractmethod
    def launcher(
        self, extent: Extent, arguments: Sequence[Argument], small_buffers: frozenset[int]
    ) -> Launcher: ...


Module = Callable[[Signature], Entry]
"""Loaded code. It is unloaded when it and its entries are dropped."""


@dataclass(frozen=True, slots=True)
class NativeArrays:
    """The arrays that a device uses in place, as Python expressions in `{a}` for `shortcut.py`."""

    type: type
    usable: str
    writable: str
    address: str
    unchanging: bool = False  # an array keeps its memory, dtype and flags for as long as it lives


@dataclass(eq=False, repr=False, kw_only=True)
class Device(ABC):
    """Somewhere that kernels run. `cl2cuda.get_device` and `program.device` give one."""

    id: str  # "cpu" or "cuda:0"
    name: str
    compiler: str
    compute_units: int
    global_memory_size: int
    local_memory_size: int
    max_work_group_size: int
    max_work_item_sizes: Triple

    target: str  # of the translation
    identity: str  # all that compiled code depends on, besides the program
    gpu: int | None  # as in `Memory`
    grouping: Grouping
    native: NativeArrays

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"<cl2cuda.Device {self.id}: {self.name}>"

    def __reduce__(self) -> NoReturn:
        raise DeviceError("a device does not pickle; send its id, or the program")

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
    def compile(self, generated: Generated) -> bytes: ...

    @abstractmethod
    def load(self, binary: bytes) -> Module: ...

    @abstractmethod
    def using(self, buffers: Sequence[Buffer]) -> AbstractContextManager[object]:
        """Surrounds the copies and the launch. Host memory is up to date when it is left."""

    @abstractmethod
    def allocate(self, nbytes: int) -> tuple[int, object]:
        """The address of scratch memory, and what keeps it."""

    @abstractmethod
    def copy(self, to: int, source: int, nbytes: int) -> None: ...
