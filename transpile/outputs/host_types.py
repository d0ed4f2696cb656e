"""The types that kernels take, as a host's C or C++ compiler must see them to lay them out alike.

Scalars are those of <stdint.h>, with `half` as its bits; typedefs and enums are resolved away.
Structs keep their names. A pointer inside a struct is `void *`. No layout relies on GNU attributes:

    struct { char c; int i __attribute__((packed)); int j; }

    #pragma pack(push, 1)
    struct CL2CUDA_ALIGNED_AS(4) { int8_t c; int32_t i; uint8_t : 8, : 8, : 8; int32_t j; }
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import indent
from zlib import crc32

from ..emit.declarations import is_read_only
from ..emit.dialect import CUDA
from ..emit.reserved import is_taken_at_file_scope, is_taken_everywhere
from ..language import tree
from ..language.types import (
    Array,
    Atomic,
    Field,
    Handle,
    ImageType,
    Pointer,
    Record,
    Scalar,
    Struct,
    Type,
    Vector,
    innermost,
)
from ..launch.signature import Signature

_SCALARS = {"bool": "bool", "half": "uint16_t", "float": "float", "double": "double"}
_INTEGERS = {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}


@dataclass(frozen=True, slots=True)
class HostRecord:
    name: str
    spelling: str
    definition: str
    size: int
    members: list[tuple[str, int, int]] | None  # name, offset and size; None if it is incomplete
    digest: int  # tells it from another program's type of the same name
    packed: bool  # its definition needs `#pragma pack(1)`


def scalar_name(type_: Scalar) -> str:
    return _SCALARS.get(type_.name) or f"{'' if type_.signed else 'u'}int{type_.bits}_t"


def unused_name(wanted: str, taken: set[str], *, file_scope: bool = False) -> str:
    """A name that C and C++ can both use, which is then added to those taken."""
    reserved = is_taken_at_file_scope if file_scope else is_taken_everywhere
    name = wanted.replace("$", "_")
    while name in taken or name in _INTEGERS or name == "size_t" or reserved(name):
        name += "_"
    taken.add(name)
    return name


class HostTypes:
    def __init__(self, program: tree.Program, kernels: Iterable[Signature], prefix: str) -> None:
        self.names: set[str] = set()
        self.records: list[HostRecord] = []  # each after those that it holds
        self.needs_bool = self.needs_images = False
        self._prefix = prefix
        self._spellings: dict[Record, str] = {}
        self._typedefs: dict[Record, str] = {}
        for item in program.items:
            for declarator in item.declarators if isinstance(item, tree.Declaration) else ():
                symbol = declarator.symbol
                if isinstance(symbol, tree.Typedef) and isinstance(symbol.type, Struct):
                    self._typedefs.setdefault(symbol.type.record, symbol.name)
        for kernel in kernels:
            for parameter in kernel.parameters:
                if parameter.address_space != "local":
                    self.declare(parameter.type, "")

    def declare(self, type_: Type, name: str, *, cuda: bool = False) -> str:
        """The declaration of a parameter. With `cuda`, in CUDA's own types where it has them."""
        base = self._cuda_base if cuda else self._base
        if not isinstance(type_, Pointer):
            return f"{base(type_)} {name}"
        target = type_.target
        element, declarator = _peeled(
            target, f"(*{name})" if isinstance(target, Array) else f"*{name}"
        )
        nameless = isinstance(element, Struct) and not self._name_of(element.record)
        words = "const " if is_read_only(element) else ""
        if cuda and element.volatile:
            words += "volatile "
        if nameless or isinstance(element, Pointer):
            return f"{words}void *{name}"
        return f"{words}{base(element)} {declarator}"

    def _cuda_base(self, type_: Type) -> str:
        match type_:
            case Scalar("half"):
                return "struct __half"
            case Scalar(name, bits) if bits <= 64:
                return CUDA.scalars[name]
            case Vector(name=name) if name in CUDA.vectors:
                return CUDA.vectors[name]
            case Atomic(value):
                return self._cuda_base(value)
        return self._base(type_)

    def _base(self, type_: Type) -> str:
        match type_:
            case Scalar(name, bits=128) | Vector(name=name):
                return f"cl2cuda_{name}"
            case Scalar(name):
                self.needs_bool |= name == "bool"
                return scalar_name(type_)
            case Atomic(value):
                return self._base(value)
            case Struct(record):
                return self._spellings.get(record) or self._define(record)
            case ImageType():
                self.needs_images = True
                return "cl2cuda_image"
            case Handle():
                self.needs_images = True
                return "uint32_t"
        return "void"

    def _name_of(self, record: Record) -> str:
        return self._typedefs.get(record, record.name)

    def _define(self, record: Record) -> str:
        """Declares a struct that has a name, and returns how to refer to it."""
        name = unused_name(self._prefix + self._name_of(record), self.names, file_scope=True)
        typedef = record in self._typedefs and record.fields is not None
        spelling = self._spellings[record] = name if typedef else f"{record.keyword} {name}"
        members: list[tuple[str, int, int]] = []
        packed = not self._is_natural(record)
        tag = f" CL2CUDA_ALIGNED_AS({record.alignment})" if packed and record.alignment > 1 else ""
        body = self._body(record, tag if typedef else f"{tag} {name}", members, packed=packed)
        definition = f"typedef {body} {name}" if typedef else body
        known = None if record.fields is None else members
        digest = crc32(definition.encode())
        self.records.append(
            HostRecord(name, spelling, definition, record.size, known, digest, packed)
        )
        return spelling

    def _is_natural(self, record: Record) -> bool:
        """Whether plain declarations give its layout, and that of the structs written inside it."""
        for field in record.fields or ():
            element = innermost(field.type)
            inner = isinstance(element, Struct) and self._is_written_inside(field, element.record)
            if (
                field.packed
                or field.aligned
                or field.type.alignment != element.natural_alignment
                or _is_left_out(record, field)
                or (isinstance(element, Struct) and inner and not self._is_natural(element.record))
            ):
                return False
        return not (record.packed or record.aligned)

    def _is_written_inside(self, field: Field, record: Record) -> bool:
        return not (field.name and self._name_of(record))

    def _body(
        self,
        record: Record,
        tag: str,
        members: list[tuple[str, int, int]],
        start: int = 0,
        *,
        packed: bool,
    ) -> str:
        """Adds to `members` those that the outermost struct can name, which begins at `-start`."""
        lines, end = [], 0
        for field in record.fields or ():
            if not _is_left_out(record, field):
                lines += _padding(field.offset - end if packed else 0)
                lines.append(self._member(field, members, start + field.offset, packed=packed))
                end = max(end, field.offset + field.type.size)
        if packed and end < record.size and "ALIGNED_AS" not in tag:
            is_union = record.keyword == "union"
            lines += [f"char padding_[{record.size}];"] if is_union else _padding(record.size - end)
        text = indent("\n".join(lines or ["char unused;"]), "    ")
        return f"{record.keyword}{tag} {{\n{text}\n}}"

    def _member(
        self, field: Field, members: list[tuple[str, int, int]], offset: int, *, packed: bool
    ) -> str:
        element = innermost(field.type)
        if isinstance(element, Struct) and not field.name:
            body = self._body(element.record, "", members, offset, packed=packed)
            return f"{body};"
        if isinstance(element, Struct) and self._is_written_inside(field, element.record):
            base = self._body(element.record, "", [], packed=packed)
        else:
            base = self._base(element)
        # C++ does not let a member take the name of a type that the struct uses.
        name = unused_name(field.name, {*self.names, *(known for known, _, _ in members)})
        members.append((name, offset, field.type.size))
        _, declarator = _peeled(field.type, "*" * isinstance(element, Pointer) + name)
        return f"{base} {declarator};"


def _peeled(type_: Type, declarator: str) -> tuple[Type, str]:
    while isinstance(type_, Array):
        declarator += f"[{'' if type_.length is None else type_.length}]"
        type_ = type_.element
    return type_, declarator


def _is_left_out(record: Record, field: Field) -> bool:
    """C++ gives a size to every member but an array at the end."""
    is_last = bool(record.fields) and field is (record.fields or [])[-1]
    return not field.type.size and not (is_last and isinstance(field.type, Array))


def _padding(count: int) -> list[str]:
    """An initializer skips a bit-field that has no name."""
    return [f"uint8_t {', '.join([': 8'] * count)};"] if count > 0 else []
