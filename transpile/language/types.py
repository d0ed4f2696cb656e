"""The types of OpenCL C, with their sizes and alignments on a 64-bit device.

Types are immutable, and equal when OpenCL C holds them to be the same, qualifiers included. How
the author wrote one (a typedef's name, `unsigned int`, the expression of an array's length) rides
along in fields that take no part in comparison. An array's qualifiers are its element's.

`signed char` equals `char`, and an enum its integer type: only the checker tells them apart, to
choose an overload. So two overloads may have equal parameters, and need different names.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, field, replace
from enum import StrEnum
from typing import Any, Self

from .classes import frozen, node
from .source import Span

WIDTHS = (2, 3, 4, 8, 16)


class Space(StrEnum):
    PRIVATE = "private"
    GLOBAL = "global"
    LOCAL = "local"
    CONSTANT = "constant"
    GENERIC = "generic"


# The parts of the tree that types mention


@node
class Node:
    span: Span | None = field(default=None, kw_only=True)


@node
class Expr(Node):
    type: Type = field(kw_only=True)


@node
class Typedef:
    name: str
    type: Type
    aligned: int | None = None
    named_type: Type = field(init=False, repr=False)  # `type`, written as this name

    def __post_init__(self) -> None:
        self.named_type = replace(self.type, alias=self)


@node
class Enumeration:
    name: str  # the tag, or empty
    enumerators: list[Enumerator] = field(default_factory=list, repr=False)


@node
class Enumerator:
    name: str
    value: int
    type: Type  # `int` if it fits, else what holds all values of its enum; `enumeration` is set


# Types


@frozen
class Type:
    _: KW_ONLY
    const: bool = False
    volatile: bool = False
    space: Space | None = None  # never None for what a pointer points to, or for a variable
    alias: Typedef | None = field(default=None, compare=False)
    # What `qualified` and `unqualified` have given: every use of a variable asks again.
    _derived: dict[object, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def size(self) -> int:
        raise NotImplementedError

    @property
    def natural_alignment(self) -> int:
        return self.size

    @property
    def alignment(self) -> int:
        """In bytes. An `aligned` attribute on a typedef overrides the type's own."""
        named = self.alias
        if named is None:
            return self.natural_alignment
        return named.aligned or named.type.alignment

    def qualified(
        self, *, const: bool = False, volatile: bool = False, space: Space | None = None
    ) -> Self:
        """This type with more qualifiers."""
        key = self.const or const, self.volatile or volatile, space or self.space
        found: Self | None = self._derived.get(key)
        if found is None:
            found = self._derived[key] = replace(self, const=key[0], volatile=key[1], space=key[2])
        return found

    def unqualified(self) -> Self:
        """The type of the value that an object of this type holds."""
        if not (self.const or self.volatile or self.space):
            return self
        found: Self | None = self._derived.get(None)
        if found is None:
            named = self.alias
            if named and (named.type.const or named.type.volatile):
                named = None
            found = replace(self, const=False, volatile=False, space=None, alias=named)
            self._derived[None] = found
        return found

    def __str__(self) -> str:
        return _describe(self, "")

    def __repr__(self) -> str:
        return f"<{self}>"


@frozen
class Void(Type):
    @property
    def size(self) -> int:
        return 1  # arithmetic on `void *` counts bytes, as in GNU C


@frozen
class Scalar(Type):
    """An integer, `bool` or floating-point type. An enum is its integer type."""

    name: str
    bits: int
    floating: bool = False
    signed: bool = True
    spelling: str = field(default="", compare=False)  # `unsigned int`, `size_t`
    enumeration: Enumeration | None = field(default=None, compare=False)

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def element(self) -> Scalar:
        """With `width`, lets code treat a scalar as a vector of one."""
        return SCALARS[self.name]

    @property
    def width(self) -> int:
        return 1

    @property
    def least(self) -> int:
        """The smallest value of an integer type."""
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def greatest(self) -> int:
        """The largest value of an integer type."""
        return 1 if self.name == "bool" else (1 << self.bits - self.signed) - 1


@frozen
class Vector(Type):
    element: Scalar
    width: int
    gnu: bool = field(default=False, compare=False)  # from `vector_size`

    @property
    def name(self) -> str:
        return f"{self.element.name}{self.width}"

    @property
    def size(self) -> int:
        return self.element.size * (4 if self.width == 3 else self.width)


@frozen
class Pointer(Type):
    target: Type
    restrict: bool = field(default=False, compare=False)

    @property
    def size(self) -> int:
        return 8


@frozen
class Array(Type):
    element: Type
    length: int | None
    written: Expr | None = field(default=None, compare=False)  # between the brackets

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)

    @property
    def natural_alignment(self) -> int:
        return self.element.alignment

    def qualified(
        self, *, const: bool = False, volatile: bool = False, space: Space | None = None
    ) -> Self:
        element = self.element.qualified(const=const, volatile=volatile, space=space)
        return replace(
            self,
            element=element,
            const=element.const,
            volatile=element.volatile,
            space=element.space,
        )


@node
class Field:
    name: str  # empty for an anonymous struct or union
    type: Type
    offset: int = 0
    aligned: int | None = None
    packed: bool = False


@node
class Record:
    """The definition of a struct or union, which every mention of it shares."""

    keyword: str  # "struct" or "union"
    name: str  # the tag, or empty
    fields: list[Field] | None = field(default=None, repr=False)  # None while incomplete
    packed: bool = False
    aligned: int | None = None
    size: int = 0
    alignment: int = 1

    def define(self, fields: list[Field]) -> None:
        """Completes the record and lays its fields out. Set `packed` and `aligned` first."""
        self.fields = fields
        end = 0
        for member in fields:
            own = 1 if self.packed or member.packed else member.type.alignment
            alignment = max(own, member.aligned or 1)
            member.offset = 0 if self.keyword == "union" else round_up(end, alignment)
            end = max(end, member.offset + member.type.size)
            self.alignment = max(self.alignment, alignment)
        self.alignment = max(self.alignment, self.aligned or 1)
        self.size = round_up(end, self.alignment)


@frozen
class Struct(Type):
    """A struct or a union."""

    record: Record

    @property
    def size(self) -> int:
        return self.record.size

    @property
    def natural_alignment(self) -> int:
        return self.record.alignment


@frozen
class Atomic(Type):
    """`atomic_int` and its like, stored as `value` is. `atomic_flag` is `atomic_int`."""

    value: Scalar

    @property
    def size(self) -> int:
        return self.value.size


@frozen
class ImageType(Type):
    kind: str  # one of IMAGE_KINDS
    access: str = "read_only"  # or "write_only", "read_write"

    @property
    def size(self) -> int:
        return 48  # struct cl_image

    @property
    def natural_alignment(self) -> int:
        return 8


@frozen
class Handle(Type):
    """`sampler_t` or `event_t`. Both targets hold one in an `unsigned int`."""

    name: str

    @property
    def size(self) -> int:
        return 4


VOID = Void()
BOOL = Scalar("bool", 8, signed=False)
CHAR = Scalar("char", 8)
UCHAR = Scalar("uchar", 8, signed=False)
SHORT = Scalar("short", 16)
USHORT = Scalar("ushort", 16, signed=False)
INT = Scalar("int", 32)
UINT = Scalar("uint", 32, signed=False)
LONG = Scalar("long", 64)
ULONG = Scalar("ulong", 64, signed=False)
# 128 bits, as in the drivers. There are no vectors of these, and no built-in takes one.
LONGLONG = Scalar("longlong", 128, spelling="long long")
ULONGLONG = Scalar("ulonglong", 128, signed=False, spelling="unsigned long long")
HALF = Scalar("half", 16, floating=True)
FLOAT = Scalar("float", 32, floating=True)
DOUBLE = Scalar("double", 64, floating=True)
SIZE_T = replace(ULONG, spelling="size_t")
PTRDIFF_T = replace(LONG, spelling="ptrdiff_t")
SAMPLER = Handle("sampler_t")
EVENT = Handle("event_t")

INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
FLOATS = (FLOAT, DOUBLE, HALF)
SCALARS = {scalar.name: scalar for scalar in (BOOL, *INTEGERS, LONGLONG, ULONGLONG, *FLOATS)}
IMAGE_KINDS = ("1d", "1d_buffer", "1d_array", "2d", "2d_array", "3d")
VECTORS = {f"{t.name}{n}": Vector(t, n) for t in (*INTEGERS, *FLOATS) for n in WIDTHS}

Numeric = Scalar | Vector

NAMED: dict[str, Type] = {
    "void": VOID,
    **{scalar.name: scalar for scalar in (BOOL, *INTEGERS, *FLOATS)},
    **VECTORS,
    "size_t": SIZE_T,
    "ptrdiff_t": PTRDIFF_T,
    "intptr_t": replace(LONG, spelling="intptr_t"),
    "uintptr_t": replace(ULONG, spelling="uintptr_t"),
    "cl_mem_fence_flags": replace(UINT, spelling="cl_mem_fence_flags"),
    "sampler_t": SAMPLER,
    "event_t": EVENT,
    **{f"image{kind}_t": ImageType(kind) for kind in IMAGE_KINDS},
}
"""The types that one word names in every version of the language."""

NAMED_SINCE_2_0: dict[str, Type] = {
    **{f"atomic_{t.name}": Atomic(t) for t in (INT, UINT, LONG, ULONG, FLOAT, DOUBLE)},
    **{f"atomic_{name}": Atomic(LONG) for name in ("intptr_t", "ptrdiff_t")},
    **{f"atomic_{name}": Atomic(ULONG) for name in ("uintptr_t", "size_t")},
    "atomic_flag": Atomic(INT),
    "memory_order": replace(INT, spelling="memory_order"),
    "memory_scope": replace(INT, spelling="memory_scope"),
}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def vector_of(element: Scalar, width: int) -> Numeric:
    """The vector of `width` elements, or the scalar itself for a width of 1."""
    return SCALARS[element.name] if width == 1 else VECTORS[f"{element.name}{width}"]


def integer_like(like: Numeric, *, signed: bool) -> Numeric:
    """The integer type with the same number and size of elements."""
    integers = (*INTEGERS, LONGLONG, ULONGLONG)
    element = next(t for t in integers if t.bits == like.element.bits and t.signed == signed)
    return vector_of(element, like.width)


def is_integer(type_: Type) -> bool:
    return isinstance(type_, Scalar) and not type_.floating


def is_wide(type_: Type | None) -> bool:
    """Whether it is an integer of 128 bits."""
    return isinstance(type_, Scalar) and type_.bits == LONGLONG.bits


def target_of(type_: Type) -> Type:
    """What a pointer points to, an array's element, or else the type itself."""
    if isinstance(type_, Array):
        return type_.element
    return type_.target if isinstance(type_, Pointer) else type_


def layers(type_: Type) -> list[Type]:
    """The type, and all that lie under its pointers and arrays."""
    return [type_, *layers(target_of(type_))] if isinstance(type_, Pointer | Array) else [type_]


def innermost(type_: Type) -> Type:
    """The element of an array of any rank, or the type itself."""
    while isinstance(type_, Array):
        type_ = type_.element
    return type_


def named_part(type_: Type) -> Type:
    """What is left under the pointers and arrays that no typedef names: a declaration's base."""
    while isinstance(type_, Pointer | Array) and not type_.alias:
        type_ = target_of(type_)
    return type_


def _describe(type_: Type, declarator: str) -> str:
    """The type as OpenCL C spells it, for messages and signatures."""
    words = [f"__{type_.space}"] if type_.space not in (None, Space.PRIVATE, Space.GENERIC) else []
    words += [word for word in ("const", "volatile") if getattr(type_, word)]
    match type_:
        case Pointer(target):
            inner = "*" + " ".join([*words, declarator]).strip()
            return _describe(target, f"({inner})" if isinstance(target, Array) else inner)
        case Array(element, length):
            return _describe(element, f"{declarator}[{'' if length is None else length}]")
        case Scalar():
            name = type_.spelling or type_.name
        case Vector() | Handle():
            name = type_.name
        case Struct(record):
            name = f"{record.keyword} {record.name or '(unnamed)'}"
            name = type_.alias.name if type_.alias else name
        case Atomic(value):
            name = f"atomic_{value.name}"
        case ImageType(kind, access):
            name = f"{access} image{kind}_t"
        case _:
            name = "void"
    gap = " " if declarator[:1] in ("*", "(") else ""
    return " ".join([*words, name]) + gap + declarator
