"""Repeats a launch with new arguments, at little more than the cost of the driver's own call.

Once a launch has passed every check, this writes a Python function that accepts only arguments
of which the same checks and promises hold: arrays of the same dtypes that overlap in the same way,
numbers of the same classes. It has no loop and makes no object but the packed bytes. It never
reports anything: it returns False, and the full path in `kernel.py` finds out why.

For `saxpy(float a, global const float *x, global float *y)` on the CPU, it writes about this:

    a0, a1, a2, = values
    if not (type(a0) is float): return False
    if not (type(a1) is class1 and a1.dtype == dtype1 and ... and (p1 := its address) % 4 == 0):
        return False
    ...
    if not ((not -n1 < p1 - p2 < n2) is True): return False
    block = pack(a0, p1, p2)
"""

from __future__ import annotations

import ctypes
import struct
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from types import CodeType
from typing import Any

import numpy as np

from ..language.errors import LaunchError
from ..language.types import Pointer, Scalar
from ..launch.arguments import Argument, LocalMemory, disjoint
from ..launch.facts import SHORT_BUFFER
from ..launch.signature import Parameter, Signature
from . import tensors
from .arguments import holds_triples
from .device import ArrayArgument, Device, Launcher, NativeArrays, Submit
from .image import Image, Sampler
from .values import CODES, encode

FastPath = Callable[[Sequence[Any]], bool]

_FUNCTION = """
def fast_path(values):
    try:
        {body}
    except refusals:
        return False
    {last}
    return True
"""


def make_fast_path(
    signature: Signature,
    values: Sequence[Any],
    arguments: Sequence[Argument],
    launcher: Launcher,
    device: Device,
    constants: Mapping[int, int],
) -> FastPath | None:
    """None if an array is neither of the device's own kind nor a tensor."""
    writer = _Writer()
    writer.lines.append(f"[{', '.join(f'a{k}' for k in range(len(values)))}] = values")
    buffers: dict[int, ArrayArgument] = {}
    for k, (value, argument) in enumerate(zip(values, arguments, strict=True)):
        if isinstance(argument, ArrayArgument):
            array = value.pixels if isinstance(value, Image) else value
            if tensors.is_tensor(array):
                writer.buffer(k, value, argument, _tensors_like(array))
                writer.tensor(k, argument)
            elif type(array) is device.native.type:
                writer.buffer(k, value, argument, device.native)
            else:
                return None
            buffers[k] = argument
        else:
            packed = argument if isinstance(argument, bytes) else launcher.local_arguments[k]
            writer.value(k, value, signature.parameters[k], packed)
    for k, constant in constants.items():
        writer.lines.append(f"if not (a{k} == {constant}): return False")
    writer.overlaps(buffers)
    writer.arrays(buffers)
    submit = launcher.submit
    return writer.finish(device.among_tensors(submit) if writer.has_tensors else submit)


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
        self.names: dict[str, Any] = {}

    def buffer(self, k: int, value: Any, buffer: ArrayArgument, native: NativeArrays) -> None:
        a, parameter = f"a{k}", buffer.parameter
        self.unchanging &= native.unchanging
        if isinstance(value, Image):
            layout = self._name(f"layout{k}", buffer.layout)
            self._require(f"type({a}) is Image", f"{a}.layout == {layout}")
            self._require(f"{a}.kind == {value.kind!r}")
            self.lines.append(f"{a} = {a}.pixels")
        dtype = self._name(f"dtype{k}", buffer.memory.owner.dtype)
        kind = self._name(f"class{k}", native.type)
        conditions = [f"type({a}) is {kind}", f"{a}.dtype == {dtype}", native.usable.format(a=a)]
        if parameter.writes and native.writable:
            conditions.append(native.writable.format(a=a))
        nbytes = buffer.memory.nbytes
        if parameter.atomic:
            conditions.append(f"(n{k} := {a}.nbytes) == {nbytes}")
        else:
            side = "<=" if nbytes <= SHORT_BUFFER else ">"
            conditions.append(f"(n{k} := {a}.nbytes) {side} {SHORT_BUFFER}")
        if isinstance(parameter.type, Pointer) and holds_triples(parameter.type):
            conditions.append(f"{a}.shape == {buffer.memory.shape}")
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
        if value is None or isinstance(value, LocalMemory | Sampler):
            self._require(same_class)
            if isinstance(value, LocalMemory):
                self._require(f"{a}.nbytes == {value.nbytes}")
            elif isinstance(value, Sampler):
                self._require(f"{a}.bits == {value.bits}")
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
        self.lines.append(f"if {same}: {'; '.join(f'p{k} = address{k}' for k in buffers)}")
        self.lines += ["else:", *(f"    {line}" for line in self.array_lines)]

    def finish(self, submit: Submit) -> FastPath:
        self.lines.append(f"block = pack({', '.join(text for _, text in self.fields)})")
        names = self.names | {
            "Image": Image,
            "encode": encode,
            "pack": struct.Struct("=" + "".join(code for code, _ in self.fields)).pack,
            "refusals": (LaunchError, OverflowError, RuntimeError, ValueError, struct.error),
            "mark_written": tensors.mark_written,
            "submit": submit,
            "word_at": ctypes.c_size_t.from_address,
        }
        defined: dict[str, FastPath] = {}  # apart from `names`, or the two would form a cycle
        body, last = "\n        ".join(self.lines), "; ".join([*self.last_lines, "submit(block)"])
        exec(_compile(_FUNCTION.format(body=body, last=last)), names, defined)
        return defined["fast_path"]

    def _name(self, name: str, value: object) -> str:
        self.names[name] = value
        return name

    def _require(self, *conditions: str) -> None:
        self.lines.append(_requirement(conditions))


def _requirement(conditions: Sequence[str]) -> str:
    return f"if not ({' and '.join(conditions)}): return False"


def _packs_alike(value: object, type_: Scalar) -> bool:
    """Whether `struct` converts every number of this class as `encode` does."""
    if type_.name == "bool" or type_.name not in CODES:
        return False
    floats = (float, np.floating) if type_.floating else ()
    return isinstance(value, (int, np.integer, *floats))


@lru_cache(maxsize=256)
def _compile(text: str) -> CodeType:
    return compile(text, "<cl2cuda fast_path>", "exec")
