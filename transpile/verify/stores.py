"""From a program and its launches to what their kernels store in each buffer.

A captured buffer is only bytes, and its parameter's type may say little:

    kernel void k(global uchar *dst) { *(global float *)(dst + 4) = ...; }   ->   dst holds floats
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..frontend import Source, deep_recursion
from ..language import tree
from ..language.builtins import Operation
from ..language.types import Array, Numeric, Scalar, Struct, Type, Vector
from ..translation import link
from .contents import stored_as
from .launch_file import LaunchFile
from .workload import View, make_workload


@dataclass(slots=True)
class Stores:
    scalars: set[Scalar] = field(default_factory=set)
    rounded: bool = False  # the kernel turns floats into integers
    any_order: bool = False  # it uses the result of an atomic, as in appending to a list


def find_stores(file: LaunchFile) -> dict[str, Stores]:
    units = [Source(unit.sources, unit.options) for unit in file.units]
    info = link(units, on_demand=True)
    kernels = {kernel.name: kernel for kernel in info.program.kernels}
    found: dict[str, Stores] = defaultdict(Stores)
    with deep_recursion():
        for step in make_workload(file, info.signatures).steps:
            accesses = info.accesses(kernels[step.kernel])
            nodes = (node for nodes in accesses.flow.nodes.values() for node in nodes)
            rounded = any(map(_rounds, nodes))
            any_order = any(access.used for access in accesses.all)
            for parameter, argument in zip(accesses.kernel.parameters, step.arguments, strict=True):
                if isinstance(argument, View):
                    own = found[argument.data.name]
                    written = [access for access in accesses.of(parameter) if access.writes]
                    own.scalars.update(s for access in written for s in _scalars(access.type))
                    own.rounded |= rounded and bool(written)
                    own.any_order |= any_order and bool(written)
    return found


def _scalars(type_: Type) -> Iterator[Scalar]:
    match stored_as(type_):
        case Struct(record):
            for member in record.fields or ():
                yield from _scalars(member.type)
        case Array(element):
            yield from _scalars(element)
        case Scalar() | Vector() as number:
            yield number.element.unqualified()


def _rounds(node: tree.Node) -> bool:
    match node:
        case tree.Cast(operand):
            given = operand.type
        case tree.BuiltinCall() if node.overload.row.operation == Operation.CONVERT:
            given = node.arguments[0].type
        case _:
            return False
    if isinstance(given, Numeric) and isinstance(node.type, Numeric):
        return given.element.floating and not node.type.element.floating
    return False
