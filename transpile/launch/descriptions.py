"""From a kernel's signature to what OpenCL's host API tells of it, with that API's numbers."""

from __future__ import annotations

from typing import NamedTuple

from ..language.types import (
    Array,
    Atomic,
    Handle,
    ImageType,
    Numeric,
    Pointer,
    Scalar,
    Struct,
    Type,
)
from .signature import Parameter, Signature

ADDRESS_SPACES = {"global": 0x119B, "local": 0x119C, "constant": 0x119D, "private": 0x119E}
_ACCESS = {"read_only": 0x11A0, "write_only": 0x11A1, "read_write": 0x11A2, None: 0x11A3}
_IMAGE_TYPES = {
    "2d": 0x10F1,
    "3d": 0x10F2,
    "2d_array": 0x10F3,
    "1d": 0x10F4,
    "1d_array": 0x10F5,
    "1d_buffer": 0x10F6,
}
_CONST, _RESTRICT, _VOLATILE = 1, 2, 4


class Description(NamedTuple):
    address_space: int
    access: int
    qualifiers: int  # of what it points to
    image_type: int  # 0 for any other parameter


def describe(parameter: Parameter) -> Description:
    type_, space = parameter.type, ADDRESS_SPACES[parameter.address_space]
    if isinstance(type_, ImageType):
        return Description(space, _ACCESS[type_.access], 0, _IMAGE_TYPES[type_.kind])
    qualifiers = 0
    if isinstance(type_, Pointer):
        qualifiers |= _CONST if type_.target.const or parameter.address_space == "constant" else 0
        qualifiers |= _RESTRICT if type_.restrict else 0
        qualifiers |= _VOLATILE if type_.target.volatile else 0
    return Description(space, _ACCESS[None], qualifiers, 0)


def type_name(type_: Type) -> str:
    """As it was declared, with no qualifiers or spaces, and `uint` for `unsigned int`."""
    if type_.alias:
        return type_.alias.name
    match type_:
        case Pointer(target):
            return f"{type_name(target)}*"
        case Array(element, length):
            return f"{type_name(element)}[{length}]"
        case Scalar(enumeration=enumeration) if enumeration and enumeration.name:
            return f"enum {enumeration.name}"
        case Struct(record):
            return f"{record.keyword} {record.name}"
        case ImageType(kind):
            return f"image{kind}_t"
        case Atomic(value):
            return f"atomic_{value.name}"
    return type_.name if isinstance(type_, Numeric | Handle) else "void"


def attributes(kernel: Signature) -> str:
    sizes = {"reqd_work_group_size": kernel.required_size, "work_group_size_hint": kernel.size_hint}
    written = [f"{name}({','.join(map(str, size))})" for name, size in sizes.items() if size]
    if kernel.type_hint:
        written.append(f"vec_type_hint({kernel.type_hint})")
    if kernel.sub_group_size:
        written.append(f"intel_reqd_sub_group_size({kernel.sub_group_size})")
    return " ".join(written)
