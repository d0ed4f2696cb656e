"""Launches with new sizes and arguments, at little more than the cost of the driver's own call.

Once a launch has passed every check, this writes a Python function that accepts only arguments
of which the same checks and promises hold: arrays of the same dtypes that overlap in the same way,
numbers of the same classes. For others it returns None, and the full path finds out why.
`routes.py` turns the sizes into code and a grid. It returns False if a tuner is due.

For `saxpy(float a, global const float *x, global float *y)` on the CPU, it writes about this:

    a0, a1, a2, = values
    if not (type(a0) is float): return None
    if not (type(a1) is class1 and a1.dtype == dtype1 and ... and (p1 := its address) % 4 == 0):
        return None
    ...
    if not ((not -n1 < p1 - p2 < n2) is True): return None
    block = pack(a0, p1, p2)
"""

from __future__ import annotations

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from types import CodeType
from typing import Any

import numpy as np

from ..language.errors import LaunchError
from ..language.types import Pointer, Scalar
from ..launch.arguments import Argument, LocalMemory, disjoint, packed
from ..launch.facts import SHORT_BUFFER, SMALL_BUFFER
from ..launch.signature import Parameter
from ..launch.textures import fits_a_texture
from . import tensors
from .arguments import holds_triples
from .device import ArrayArgument, NativeArrays
from .dtypes import element_dtype
from .image import Image, Sampler
from .launching import Planner
from .routes import Routes
from .staging import in_place
from .values import CODES, encode

FastPath = Callable[[Any, Any, Any, Sequence[Any]], bool | None]

_FUNCTION = """
def fast_path(size, local, offset, values):
    try:
        {body}
    except refusals:
        return None
    key = size, local, offset, {shared}
    try:
        steps = known(key)
    except TypeError:
        steps = None
    for mask, bits, tuner, submit, grid in steps or find(key, values):
        if not mask or from_bytes(block, "little") & mask == bits:
            if tuner:
                if tuner.rest <= 0:
                    break
                tuner.rest -= 1
            {last}
            return True
    return False
"""


def make_fast_path(
    planner: Planner, values: Sequence[Any], arguments: Sequence[Argument]
) -> tuple[FastPath, Routes] | None:
    """None if an array needs a copy, or is neither of the device's own kind nor a tensor."""
    writer, device = _Writer(), planner.modules.device
    buffers = {k: given for k, given in enumerate(arguments) if isinstance(given, ArrayArgument)}
    if not all(in_place(buffer, device) for buffer in buffers.values()):
        return None
    if any(given.parameter.filter and given.nbytes > SHORT_BUFFER for given in buffers.values()):
        return None  # whether it gets a texture depends on more than is checked here
    writer.lines.append(f"[{', '.join(f'a{k}' for k in range(len(values)))}] = values")
    for k, value in enumerate(values):
        array = value.pixels if isinstance(value, Image) else value
        if k not in buffers:
            writer.value(k, value, planner.signature.parameters[k], packed(arguments[k]))
        elif tensors.is_tensor(array):
            writer.buffer(k, value, buffers[k], _tensors_like(array))
            writer.tensor(k, buffers[k])
        elif type(array) is device.native.type:
            writer.buffer(k, value, buffers[k], device.native)
        else:
            return None
    writer.overlaps(buffers)
    writer.arrays(buffers)
    return writer.finish(Routes(planner, among_tensors=writer.has_tensors))


def _tensors_like(tensor: Any) -> NativeArrays:
    place = f"{{a}}.is_cuda and {{a}}.get_device() == {tensor.get_device()}"
    usable = (
        f"{place if tensor.is_cuda else '{a}.is_cpu'} and {{a}}.is_contiguous()"
        " and not ({a}.is_neg() or {a}.is_conj())"
    )
    return NativeArrays(type(tensor), usable, "", "{a}.data_ptr()")


class _Writer:
    def __init__(self) -> None:
        self.has_tensors, self.unchanging = False, True
        self.last_lines: list[str] = []  # once all is checked
        self.lines: list[str] = []
        self.array_lines: list[str] = []  # they check the arrays and find their addresses
        self.fields: list[tuple[str, str]] = []  # a `struct` code and an expression
        self.shared: list[str] = []  # the sizes that lay out shared memory
        self.names: dict[str, Any] = {}

    def buffer(self, k: int, value: Any, buffer: ArrayArgument, native: NativeArrays) -> None:
        a, parameter = f"a{k}", buffer.parameter
        self.unchanging &= native.unchanging
        if isinstance(value, Image):
            self._require(f"type({a}) is Image", f"{a}.format == {value.format}")
            self._require(f"{a}.kind == {value.kind!r}")
            self.lines.append(f"{a}, layout{k} = {a}.pixels, {a}.layout")
            if filter_ := parameter.filter:
                fits = fits_a_texture(value.layout, filter_)
                self._require(f"fits_a_texture(layout{k}, {filter_:d}) is {fits}")
        dtype = self._name(f"dtype{k}", buffer.memory.owner.dtype)
        kind = self._name(f"class{k}", native.type)
        usable = native.writable if parameter.writes and native.writable else native.usable
        same_dtype = f"({a}.dtype is {dtype} or {a}.dtype == {dtype})"
        conditions = [f"type({a}) is {kind}", same_dtype, usable.format(a=a)]
        side = "<=" if buffer.nbytes <= SHORT_BUFFER else ">"
        conditions.append(f"(n{k} := {a}.nbytes) {side} {SHORT_BUFFER}")
        if parameter.atomic:
            self.shared.append(f"n{k} if n{k} <= {SMALL_BUFFER} else 0")
        if isinstance(pointer := parameter.type, Pointer) and holds_triples(pointer):
            wanted = element_dtype(pointer)
            if wanted and buffer.memory.dtype == wanted.base:
                conditions.append(f"({a}.ndim < 2 or {a}.shape[-1] != 3)")
                conditions.append(f"n{k} % {wanted.itemsize} == 0")
        conditions.append(f"(p{k} := {native.address.format(a=a)}) % {buffer.alignment} == 0")
        self.array_lines.append(_requirement(conditions))
        self.fields.append(("Q", f"p{k}"))
        if buffer.layout:
            self.fields.append((f"{len(buffer.layout)}s", f"layout{k}"))

    def tensor(self, k: int, buffer: ArrayArgument) -> None:
        self.has_tensors = True
        if buffer.parameter.writes:
            self.last_lines.append(f"mark_written(a{k})")

    def value(self, k: int, value: Any, parameter: Parameter, packed: bytes) -> None:
        a, type_ = f"a{k}", parameter.type
        same_class = f"type({a}) is {self._name(f'class{k}', type(value))}"
        raw = f"{len(packed)}s"
        if isinstance(value, LocalMemory):
            self._require(same_class)
            self.fields.append(("Q", f"{a}.nbytes"))
            self.shared.append(f"{a}.nbytes")
        elif value is None or isinstance(value, Sampler):
            self._require(same_class, *([f"{a}.bits == {value.bits}"] if value else []))
            self.fields.append((raw, self._name(f"packed{k}", packed)))
        elif isinstance(type_, Scalar) and _packs_alike(value, type_):
            self._require(same_class)
            self.fields.append((CODES[type_.name], a))  # `pack` refuses what is out of range
        else:
            self.fields.append((raw, f"encode({a}, {self._name(f'type{k}', type_)})"))

    def overlaps(self, buffers: dict[int, ArrayArgument]) -> None:
        pairs = [
            (j, k)
            for j, k in combinations(buffers, 2)
            if buffers[j].parameter.writes or buffers[k].parameter.writes
        ]
        if pairs:
            apart = " and ".join(f"not -n{j} < p{j} - p{k} < n{k}" for j, k in pairs)
            self.array_lines.append(_requirement([f"({apart}) is {disjoint([*buffers.values()])}"]))

    def arrays(self, buffers: dict[int, ArrayArgument]) -> None:
        """If arrays cannot change, the very same ones need no second look."""
        if not (buffers and self.unchanging):
            self.lines += self.array_lines
            return
        for k, buffer in buffers.items():
            self._name(f"array{k}", weakref.ref(buffer.memory.owner))
            self._name(f"address{k}", buffer.address)
        same = " and ".join(f"array{k}() is a{k} is not None" for k in buffers)
        found = (f"p{k} = address{k}; n{k} = {buffer.nbytes}" for k, buffer in buffers.items())
        self.lines.append(f"if {same}: {'; '.join(found)}")
        self.lines += ["else:", *(f"    {line}" for line in self.array_lines)]

    def finish(self, routes: Routes) -> tuple[FastPath, Routes]:
        self.lines.append(f"block = pack({', '.join(text for _, text in self.fields)})")
        names = self.names | {
            "Image": Image,
            "fits_a_texture": fits_a_texture,
            "encode": encode,
            "pack": struct.Struct("=" + "".join(code for code, _ in self.fields)).pack,
            "refusals": (LaunchError, OverflowError, RuntimeError, ValueError, struct.error),
            "mark_written": tensors.mark_written,
            "known": routes.known.get,
            "find": routes.find,
            "from_bytes": int.from_bytes,
            "word_at": ctypes.c_size_t.from_address,
        }
        defined: dict[str, Any] = {}  # apart from `names`, or the two would form a cycle
        body, last = (
            "\n        ".join(self.lines),
            "; ".join([*self.last_lines, "submit(grid, block)"]),
        )
        text = _FUNCTION.format(body=body, shared=", ".join(self.shared), last=last)
        exec(_compile(text), names, defined)
        return defined["fast_path"], routes

    def _name(self, name: str, value: object) -> str:
        self.names[name] = value
        return name

    def _require(self, *conditions: str) -> None:
        self.lines.append(_requirement(conditions))


def _requirement(conditions: Sequence[str]) -> str:
    return f"if not ({' and '.join(conditions)}): return None"


def _packs_alike(value: object, type_: Scalar) -> bool:
    """Whether `struct` converts every number of this class as `encode` does."""
    if type_.name == "bool" or type_.name not in CODES:
        return False
    floats = (float, np.floating) if type_.floating else ()
    return isinstance(value, (int, np.integer, *floats))


@lru_cache(maxsize=256)
def _compile(text: str) -> CodeType:
    return compile(text, "<cl2cuda fast_path>", "exec")
