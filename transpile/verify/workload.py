"""A launch file joined to a program's signatures: the data, and the launches that use it.

A buffer takes its type from the first parameter that it is passed to, unless it states one. Values
become bytes here, so cl2cuda and an OpenCL implementation are given exactly the same arguments.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..language import constants, types
from ..language.errors import Error
from ..language.types import ImageType, Pointer, Scalar, Struct, Type, Vector
from ..launch.arguments import LocalMemory
from ..launch.signature import Kind, Parameter, Signature
from ..outputs.tables import Table, suggestion
from ..runtime.dtypes import dtype_of
from ..runtime.image import AXES, CHANNELS, STORAGE, Sampler
from . import contents
from .contents import Values
from .launch_file import BUFFER_KEYS, IMAGE_KEYS, NULL, Launch, LaunchFile, as_contents, check_keys
from .pictures import read_picture

_SCALAR_OF = {dtype_of(scalar).name: scalar for scalar in (*types.INTEGERS, *types.FLOATS)}


@dataclass(frozen=True, slots=True)
class ImageFormat:
    kind: str
    order: str
    dtype: str


@dataclass(eq=False, slots=True)
class Data:
    """A buffer or an image. `type` is that of an element or of a pixel."""

    name: str
    type: Type
    array: Values
    table: Table
    image: ImageFormat | None = None
    written: bool = False  # by some kernel that it is passed to

    @property
    def shape(self) -> tuple[int, ...]:
        """In elements: without the lanes of a vector, or the halves of a `long long`."""
        return self.array.shape[: -1 if dtype_of(self.type).shape else None]

    @property
    def pixels(self) -> Values:
        """An image's array with an axis of channels, even if there is one channel."""
        return self.array.reshape(*self.shape, -1)

    @property
    def raw(self) -> Values:
        return self.array.reshape(-1).view(np.uint8)

    @property
    def is_captured(self) -> bool:
        """Whether it is a buffer that is known only as bytes."""
        return "bytes" in self.table and "type" not in self.table


@dataclass(frozen=True, slots=True)
class View:
    """What a pointer or an image parameter receives: some data, or a range of its bytes."""

    data: Data
    start: int
    end: int

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == self.data.array.nbytes


Argument = View | bytes | LocalMemory | Sampler | None


@dataclass(frozen=True, slots=True)
class Step:
    launch: Launch
    kernel: str
    arguments: list[Argument]


@dataclass(slots=True)
class Workload:
    data: dict[str, Data] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def named(self, name: str, option: str) -> Data:
        if name not in self.data:
            hint = suggestion(name, self.data, "buffers")
            raise Error(f"{option}: there is no buffer '{name}'{hint}")
        return self.data[name]


def make_workload(file: LaunchFile, kernels: Mapping[str, Signature]) -> Workload:
    workload = Workload()
    for launch in file.launches:
        signature = _signature(launch, kernels)
        names = [parameter.name for parameter in signature.parameters]
        for name in launch.arguments.entries:
            if name not in names:
                hint = suggestion(name, names, "parameters")
                raise launch.arguments.error(f"'{signature.name}' has no parameter '{name}'{hint}")
        arguments = [_argument(workload, file, launch, p) for p in signature.parameters]
        workload.steps.append(Step(launch, signature.name, arguments))
    return workload


def element_of(pointer: Pointer) -> Type:
    """What a buffer for this pointer is an array of."""
    element = contents.stored_as(types.innermost(pointer.target))
    return types.UCHAR if isinstance(element, types.Void) else element.unqualified()


def _signature(launch: Launch, kernels: Mapping[str, Signature]) -> Signature:
    if launch.kernel is None:
        if len(kernels) == 1:
            return next(iter(kernels.values()))
        problem = f"say which kernel to launch: {', '.join(kernels)}"
        raise launch.table.error(problem if kernels else "the program has no kernel")
    if launch.kernel not in kernels:
        hint = suggestion(launch.kernel, kernels, "kernels")
        raise launch.table.error(f"the program has no kernel '{launch.kernel}'{hint}")
    return kernels[launch.kernel]


def _argument(
    workload: Workload, file: LaunchFile, launch: Launch, parameter: Parameter
) -> Argument:
    name, type_, given = parameter.name, parameter.type, launch.arguments
    in_memory = parameter.kind in (Kind.BUFFER, Kind.IMAGE)
    if name not in given and not (in_memory and name in {**file.buffers, **file.images}):
        hint = "" if given.file else f"; add --arg {name}={_example(parameter)}"
        raise launch.table.error(f"nothing is given for '{name}' ({type_}){hint}")
    if in_memory:
        if given.entries.get(name) == NULL and isinstance(type_, Pointer):
            return None
        view = _view(workload, file, given, parameter)
        view.data.written |= parameter.writes or parameter.atomic
        return view
    if isinstance(type_, Pointer):
        return _local_memory(type_, given, name)
    if parameter.kind is Kind.SAMPLER:
        return _sampler(given.table(name))
    return contents.value_bytes(type_, given, name)


def _example(parameter: Parameter) -> str:
    """The form that the command line has for a parameter's value."""
    if isinstance(parameter.type, Scalar | Vector):
        return "NUMBER"
    forms = {Kind.LOCAL: "local:BYTES", Kind.BUFFER: "zeros:COUNT", Kind.IMAGE: "FILE.npy"}
    return forms.get(parameter.kind, "'{...}'")


def _local_memory(pointer: Pointer, given: Table, name: str) -> LocalMemory:
    value = given.entries[name]
    if not isinstance(value, dict) or len(value) != 1:
        forms = "{ count = N } or { bytes = N }" if given.file else "local:BYTES"
        raise given.error(f"a __local pointer takes a size: {forms}", name)
    table = given.table(name)
    table.allow("count", "bytes")
    count = table.whole("count", 1) or 0
    return LocalMemory(table.whole("bytes", 1) or count * pointer.target.size)


def _sampler(table: Table) -> Sampler:
    table.allow("normalized", "addressing", "filter")
    return Sampler(
        normalized=table.get("normalized", bool) or False,
        addressing=table.choice("addressing", constants.ADDRESSING) or "CLAMP_TO_EDGE",
        filter=table.choice("filter", constants.FILTERS) or "NEAREST",
    )


def _view(workload: Workload, file: LaunchFile, given: Table, parameter: Parameter) -> View:
    value = given.entries.get(parameter.name)
    if not (isinstance(value, dict) and "buffer" in value and parameter.kind is Kind.BUFFER):
        data = _data(workload, file, given, parameter)
        return View(data, 0, data.array.nbytes)
    part = given.table(parameter.name)
    part.allow("buffer", "offset", "bytes")
    named = Table({parameter.name: part.need("buffer", str)}, given.file, given.place)
    data, start = _data(workload, file, named, parameter), part.whole("offset", 0) or 0
    end = start + size if (size := part.whole("bytes", 1)) else data.array.nbytes
    if not start < end <= data.array.nbytes:
        raise part.error(f"this is outside the {data.array.nbytes:,} bytes of '{data.name}'")
    if data.is_captured and start % data.type.size:
        data.type, data.array = types.UCHAR, data.raw
    return View(data, start, end)


def _data(workload: Workload, file: LaunchFile, given: Table, parameter: Parameter) -> Data:
    type_ = parameter.type
    noun, declared = ("buffer", file.buffers)
    if isinstance(type_, ImageType):
        noun, declared = ("image", file.images)
    value = as_contents(given.entries.get(parameter.name, parameter.name))
    if isinstance(value, dict):  # described on the spot, for this launch alone
        table = Table({parameter.name: value}, given.file, given.place).table(parameter.name)
        name, copies = parameter.name, 1
        while name in workload.data or name in file.buffers or name in file.images:
            copies += 1
            name = f"{parameter.name}.{copies}"
    elif isinstance(value, str) and value in declared:
        name, table = value, declared[value]
    elif isinstance(value, str) and given.file:
        hint = suggestion(value, declared, f"{noun}s")
        raise given.error(f"there is no {noun} '{value}'{hint}", parameter.name)
    else:
        forms = f"the name of one of [{noun}s]" if given.file else "zeros:COUNT or a .npy file"
        raise given.error(f"{type_} takes data, such as {forms}, not {value!r}", parameter.name)

    data = workload.data.get(name)
    if isinstance(type_, ImageType):
        data = data or _image(name, type_.kind, table)
    elif isinstance(type_, Pointer):
        data = data or _buffer(name, element_of(type_), table)
        if data.is_captured and not _fits(data.type, type_):
            data.type, data.array = types.UCHAR, data.raw
        elif "type" not in table and not _fits(data.type, type_):
            clash = f"'{name}' holds {data.type}, but this parameter is {type_}"
            raise given.error(
                f"{clash}; if that is meant, give the buffer a 'type'", parameter.name
            )
    assert data
    workload.data[name] = data
    return data


def _fits(held: Type, pointer: Pointer) -> bool:
    wanted = element_of(pointer)
    if isinstance(held, Scalar | Vector) and isinstance(wanted, Scalar | Vector):
        return held.element == wanted.element or isinstance(pointer.target, types.Void)
    return held == wanted or isinstance(pointer.target, types.Void)


def _buffer(name: str, element: Type, table: Table) -> Data:
    check_keys(table, BUFFER_KEYS)
    if stated := table.choice(
        "type", [*(s for s in types.SCALARS if s in types.NAMED), *types.VECTORS]
    ):
        element = types.NAMED[stated]
    if size := table.whole("bytes", 1):
        return _of_bytes(name, element if element.size else types.UCHAR, size, table)
    if isinstance(element, Struct) and not element.size:
        raise table.error(f"{element} has no size, so give the buffer a 'type'")
    if "count" in table and "shape" in table:
        raise table.error("'count' and 'shape' both give the size; keep one")
    count = table.whole("count", 1)
    shape = (count,) if count else table.sizes("shape", most=8)
    if shape is None:
        if contents.source_of(table) == "file":
            return Data(name, element, contents.from_file(element, table), table)
        if not (count := contents.implied_count(element, table)):
            raise table.error("'count', the number of elements, is missing")
        shape = (count,)
    return Data(name, element, _filled(name, element, shape, table), table)


def _of_bytes(name: str, element: Type, size: int, table: Table) -> Data:
    """Zeros complete its last element."""
    if other := [key for key in ("count", "shape") if key in table]:
        raise table.error(f"'bytes' and '{other[0]}' both give the size; keep one")
    data = Data(name, element, contents.zeros(element, (-(-size // element.size),), table), table)
    contents.fill(types.UCHAR, data.raw[:size], table, name)
    return data


def _filled(name: str, element: Type, shape: tuple[int, ...], table: Table) -> Values:
    array = contents.zeros(element, (math.prod(shape),), table)
    contents.fill(element, array, table, name)
    return array.reshape(*shape, *array.shape[1:])


def _image(name: str, kind: str, table: Table) -> Data:
    check_keys(table, IMAGE_KEYS)
    axes = AXES[kind]
    size = table.sizes("size")
    order, dtype = table.choice("order", CHANNELS), table.choice("dtype", STORAGE)
    if contents.source_of(table) != "file":
        if size is None or len(size) != len(axes):
            raise table.error(f"an image{kind}_t needs size = [{', '.join(axes[::-1])}]")
        order, dtype = order or "RGBA", dtype or "FLOAT"
        pixel = types.vector_of(_SCALAR_OF[STORAGE[dtype]], CHANNELS[order])
        array = _filled(name, pixel, size[::-1], table)
        return Data(name, pixel, array, table, ImageFormat(kind, order, dtype))

    path = table.path("file")
    array = contents.read_npy(path) if path.suffix.lower() == ".npy" else read_picture(path)
    if path.suffix.lower() != ".npy" and order not in (None, "RGBA") and array.shape[-1] == 4:
        raise table.error(f"the pixels of {path} are RGBA, not {order}")
    shape, channels = array.shape[: len(axes)], math.prod(array.shape[len(axes) :])
    orders = [key for key, count in CHANNELS.items() if count == channels]
    dtypes = [key for key, storage in STORAGE.items() if array.dtype == storage]
    order, dtype = order or next(iter(orders), ""), dtype or next(iter(dtypes), "")
    fits = array.size and array.ndim - len(axes) in (0, 1) and size in (None, shape[::-1])
    if not (fits and order in orders and dtype in dtypes):
        found = f"{path} holds {array.dtype} of shape {array.shape}"
        wanted = f"({', '.join(axes)}, channels)"
        raise table.error(f"{found}, which is not this image{kind}_t's format and {wanted}")
    pixel = types.vector_of(_SCALAR_OF[STORAGE[dtype]], channels)
    array = array.reshape((*shape, channels) if channels > 1 else shape).copy()
    return Data(name, pixel, array, table, ImageFormat(kind, order, dtype))
