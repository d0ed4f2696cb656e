"""What runs a workload: cl2cuda in process, its .cu file, or a real OpenCL implementation.

A launch returns at once where the device allows it; `wait` returns when all have finished.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import cl2cuda
from cl2cuda.language.types import round_up
from cl2cuda.launch.grids import grids
from cl2cuda.launch.plan import Entry
from cl2cuda.launch.sizes import extent_of
from cl2cuda.runtime.memory import aligned_copy, raw_bytes

from .results import FILE, PRODUCT
from .workload import Array, Buffer, Launch, Picture, Workload

Call = Callable[[], object]


@dataclass(frozen=True, slots=True)
class Contender:
    """An implementation that is not open yet. It can be sent to another process."""

    name: str
    description: str
    open: Callable[[], Implementation]


def contenders(device: cl2cuda.Device) -> list[Contender]:
    """Ours, and then each OpenCL platform that has a device of the same type."""
    found = [Contender(PRODUCT, device.compiler, partial(Product, device.id))]
    if device.gpu is not None:
        found.append(Contender(FILE, device.compiler, partial(CudaFile, device.id)))
    for number, peer in enumerate(opencl_devices(gpu=device.gpu is not None)):
        platform = peer.platform
        name = platform.name.replace("Portable Computing Language", "PoCL").replace("(R)", "")
        name = name.split()[0]
        if all(name != other.name for other in found):
            opener = partial(OpenCL, device.gpu is not None, number)
            found.append(Contender(name, f"version {peer.driver_version}", opener))
    return found


def opencl_devices(*, gpu: bool) -> list[Any]:
    if not find_spec("pyopencl"):
        return []
    import pyopencl as cl

    devices = []
    with suppress(cl.Error):  # the loader's way to say that there is no platform
        for platform in cl.get_platforms():
            wanted = cl.device_type.GPU if gpu else cl.device_type.CPU
            devices += [device for device in platform.get_devices() if device.type & wanted]
    return devices


class Implementation(ABC):
    def __init__(self) -> None:
        self._programs: dict[tuple[Path, str], Any] = {}
        self._uploaded: WeakKeyDictionary[Buffer, Any] = WeakKeyDictionary()

    def program(self, workload: Workload) -> Any:
        key = workload.source, workload.options
        if key not in self._programs:
            with chdir(workload.source.parent):
                self._programs[key] = self._build(workload)
        return self._programs[key]

    def memory(self, buffer: Buffer) -> Any:
        """The one copy that lasts as long as the buffer does."""
        if buffer not in self._uploaded:
            self._uploaded[buffer] = self._upload(buffer)
        return self._uploaded[buffer]

    @abstractmethod
    def _build(self, workload: Workload) -> Any: ...

    @abstractmethod
    def _upload(self, buffer: Buffer) -> Any: ...

    @abstractmethod
    def allocate(self, nbytes: int) -> Any: ...

    @abstractmethod
    def bind(self, program: Any, launch: Launch, arguments: Sequence[Any]) -> Call:
        """What launches the kernel. The arguments have memory in place of each `Buffer`."""

    @abstractmethod
    def copy(self, to: Any, source: Any) -> None: ...

    @abstractmethod
    def read(self, memory: Any, start: int, stop: int) -> Array:
        """Some bytes of a buffer, or of whole rows of a 2D image."""

    @abstractmethod
    def wait(self) -> None: ...


class Product(Implementation):
    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = cl2cuda.get_device(device)
        if self.device.gpu is not None:
            import cupy

            cupy.cuda.Device(self.device.gpu).use()

    def _build(self, workload: Workload) -> Any:
        return cl2cuda.build(workload.source, workload.options, self.device)

    def _upload(self, buffer: Buffer) -> Any:
        if not isinstance(buffer, Picture):
            return self.device.upload(raw_bytes(buffer.array))
        pixels = buffer.array if self.device.gpu is None else self.device.upload(buffer.array)
        return cl2cuda.Image(pixels, buffer.kind, buffer.order, buffer.dtype)

    def allocate(self, nbytes: int) -> Any:
        if self.device.gpu is None:
            return self.device.upload(np.zeros(nbytes, np.uint8))
        return self.device.native.type(nbytes, np.uint8)

    def bind(self, program: Any, launch: Launch, arguments: Sequence[Any]) -> Call:
        sizes = launch.global_size, launch.local_size
        kernel = program.kernels[launch.kernel]
        return partial(kernel, *sizes, *arguments, global_offset=launch.offset)

    def copy(self, to: Any, source: Any) -> None:
        self.device.copy(self._address(to), self._address(source), source.nbytes)

    def read(self, memory: Any, start: int, stop: int) -> Array:
        array = memory.pixels if isinstance(memory, cl2cuda.Image) else memory
        return self.device.download(array.reshape(-1).view(np.uint8)[start:stop])

    def wait(self) -> None:
        self.device.synchronize()

    def _address(self, array: Any) -> int:
        return int(array.ctypes.data if self.device.gpu is None else array.data.ptr)


class CudaFile(Product):
    """The .cu file as `cl2cuda k.cl -o k.cu` writes it, launched as `<<<grid, block>>>` would.

    With a global offset, the launch is the one that the file's launcher makes.
    """

    def _build(self, workload: Workload) -> Any:
        from cl2cuda.translation import analyse

        return analyse(workload.source, workload.options), {}

    def bind(self, program: Any, launch: Launch, arguments: Sequence[Any]) -> Call:
        tree, modules = program
        function, signature = self._function(tree, modules, launch)
        sizes = launch.global_size, launch.local_size, launch.offset
        extent = extent_of(signature, *sizes, self.device.grouping)
        shared, values = signature.dynamic_local_bytes, []
        for parameter, argument in zip(signature.parameters, arguments, strict=True):
            value = argument
            if isinstance(argument, cl2cuda.LocalMemory):
                shared = round_up(shared, parameter.alignment)
                value, shared = np.uint32(shared), shared + argument.nbytes
            elif isinstance(argument, cl2cuda.Image):
                value = np.uint64(self._address(argument.pixels)).tobytes() + argument.layout
            elif isinstance(argument, cl2cuda.Sampler):
                value = np.uint32(argument.bits)
            values.append(_by_value(value))

        ranged, launches = signature.takes_range or bool(launch.offset), []
        for blocks, threads, where in grids(Entry("", "", takes_range=ranged), int, extent):
            launches.append((blocks, threads, values + ([_by_value(where)] if where else [])))
        return lambda: [function(*one, shared_mem=shared) for one in launches]

    def _function(
        self, tree: Any, modules: dict[bool, Any], launch: Launch
    ) -> tuple[Any, cl2cuda.Signature]:
        import cupy

        from cl2cuda.cuda import ranges
        from cl2cuda.emit.style import Style
        from cl2cuda.translation import generate

        ranged = launch.offset is not None
        if ranged not in modules:
            generated = generate(tree, "cuda", style=Style(any_range=ranged))
            kernels = generated.kernels.values()
            code = ranges.wrapped(generated.code, kernels) if ranged else generated.code
            module = cupy.cuda.Module()
            module.load(self.device.toolchain.compile(code, generated.flags))
            modules[ranged] = module, generated.kernels
        module, signatures = modules[ranged]
        signature = signatures[launch.kernel]
        symbol = ranges.entry_symbol(signature) if ranged else signature.symbol
        return module.get_function(symbol), signature


def _by_value(value: Any) -> Any:
    """CuPy passes the bytes of a NumPy array of one element."""
    return np.frombuffer(value, f"V{len(value)}") if isinstance(value, bytes) else value


class OpenCL(Implementation):
    def __init__(self, gpu: bool, number: int) -> None:
        import pyopencl

        super().__init__()
        self._cl: Any = pyopencl
        self._gpu = gpu
        self._context = self._cl.Context([opencl_devices(gpu=gpu)[number]])
        self.queue = self._cl.CommandQueue(self._context)

    def _build(self, workload: Workload) -> Any:
        source = workload.source.read_bytes()
        return self._cl.Program(self._context, source).build(workload.options)

    def _upload(self, buffer: Buffer) -> Any:
        cl, flags, host = self._cl, self._cl.mem_flags, raw_bytes(buffer.array)
        if isinstance(buffer, Picture):
            order = getattr(cl.channel_order, buffer.order)
            layout = cl.ImageFormat(order, getattr(cl.channel_type, buffer.dtype))
            return cl.create_image(
                self._context,
                flags.READ_WRITE | flags.COPY_HOST_PTR,
                layout,
                shape=buffer.array.shape[-2::-1],
                hostbuf=host,
                is_array=buffer.kind.endswith("array"),
            )
        if self._gpu:
            memory = self.allocate(host.nbytes)
            cl.enqueue_copy(self.queue, memory, host)
            return memory
        # The allocator is then the one that cl2cuda has, huge pages and all.
        shared = flags.READ_WRITE | flags.USE_HOST_PTR
        return cl.Buffer(self._context, shared, hostbuf=aligned_copy(host))

    def allocate(self, nbytes: int) -> Any:
        if self._gpu:
            return self._cl.Buffer(self._context, self._cl.mem_flags.READ_WRITE, nbytes)
        return self._upload(Buffer(np.zeros(nbytes, np.uint8)))

    def bind(self, program: Any, launch: Launch, arguments: Sequence[Any]) -> Call:
        cl, values = self._cl, [self._converted(argument) for argument in arguments]
        kernel = cl.Kernel(program, launch.kernel)
        for index, value in enumerate(values):
            kernel.set_arg(index, value)
        sizes = launch.global_size, launch.local_size, launch.offset
        # A kernel does not keep its arguments alive.
        return lambda: (cl.enqueue_nd_range_kernel(self.queue, kernel, *sizes), values)

    def _converted(self, argument: Any) -> Any:
        cl = self._cl
        if isinstance(argument, cl2cuda.LocalMemory):
            return cl.LocalMemory(argument.nbytes)
        if isinstance(argument, cl2cuda.Sampler):
            addressing = getattr(cl.addressing_mode, argument.addressing)
            filter_ = getattr(cl.filter_mode, argument.filter)
            return cl.Sampler(self._context, argument.normalized, addressing, filter_)
        return argument

    def copy(self, to: Any, source: Any) -> None:
        self._cl.enqueue_copy(self.queue, to, source)

    def read(self, memory: Any, start: int, stop: int) -> Array:
        cl, result = self._cl, np.empty(stop - start, np.uint8)
        if isinstance(memory, cl.Image):
            row = memory.width * memory.format.itemsize
            region = memory.width, len(result) // row
            cl.enqueue_copy(self.queue, result, memory, origin=(0, start // row), region=region)
        else:
            cl.enqueue_copy(self.queue, result, memory, src_offset=start)
        return result

    def wait(self) -> None:
        self.queue.finish()
