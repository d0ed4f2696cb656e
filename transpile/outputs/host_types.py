"""The types that kernels take, as a host's C or C++ compiler must see them to lay them out alike.

Scalars are those of <stdint.h>, with `half` as its bits; typedefs and enums are resolved away.
Structs keep their names. A pointer inside a struct is `void *`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import indent
from zlib import crc32

from ..emit.declarations import attributes, is_read_only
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
class HostVector:
    name: str
    element: str
    lanes: int  # with the padding of a vector of three
    size: int


@dataclass(frozen=True, slots=True)
class HostRecord:
    name: str
    spelling: str
    definition: str
    size: int
    members: list[tuple[str, int, int]] | None  # name, offset and size; None if it is incomplete
    digest: int  # tells it from another program's type of the same name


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
        self._vectors: dict[str, HostVector] = {}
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

    @property
    def vectors(self) -> list[HostVector]:
        return list(self._vectors.values())

    def declare(self, type_: Type, name: str) -> str:
        """The declaration of a parameter."""
        if not isinstance(type_, Pointer):
            return f"{self._base(type_)} {name}"
        target = type_.target
        element, declarator = _peeled(
            target, f"(*{name})" if isinstance(target, Array) else f"*{name}"
        )
        nameless = isinstance(element, Struct) and not self._name_of(element.record)
        const = "const " if is_read_only(element) else ""
        if nameless or isinstance(element, Pointer):
            return f"{const}void *{name}"
        return f"{const}{self._base(element)} {declarator}"

    def _base(self, type_: Type) -> str:
        match type_:
            case Scalar(name, bits=128):  # `long long`: its low half, then its high half
                self._vectors[name] = HostVector(name, "uint64_t", 2, type_.size)
                return f"cl2cuda_{name}"
            case Scalar(name, bits, signed=signed):
                self.needs_bool |= name == "bool"
                return _SCALARS.get(name) or f"{'' if signed else 'u'}int{bits}_t"
            case Atomic(value):
                return self._base(value)
            case Vector(element, name=name, size=size):
                lanes = size // element.size
                self._vectors[name] = HostVector(name, self._base(element), lanes, size)
                return f"cl2cuda_{name}"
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
        if typedef:
            definition = f"typedef {self._body(record, '', members)} {name}"
        else:
            definition = self._body(record, f" {name}", members)
        known = None if record.fields is None else members
        digest = crc32(definition.encode())
        self.records.append(HostRecord(name, spelling, definition, record.size, known, digest))
        return spelling

    def _body(
        self, record: Record, tag: str, members: list[tuple[str, int, int]], start: int = 0
    ) -> str:
        """Adds to `members` those that the outermost struct can name, which begins at `-start`."""
        lines = indent("".join(self._members(record, members, start)), "    ")
        extras = attributes(packed=record.packed, aligned=record.aligned)
        return f"{record.keyword}{extras}{tag} {{\n{lines}}}"

    def _members(
        self, record: Record, members: list[tuple[str, int, int]], start: int
    ) -> Iterator[str]:
        if record.fields == []:
            yield "__extension__ char empty[0];  // so that C++ gives it no size either\n"
        for field in record.fields or ():
            element, offset = innermost(field.type), start + field.offset
            if isinstance(element, Struct) and not field.name:
                body = self._body(element.record, "", members, offset)
                yield f"__extension__ {body}{_attributes(record, field)};\n"
                continue
            if isinstance(element, Struct) and not self._name_of(element.record):
                base = self._body(element.record, "", [])
            else:
                base = self._base(element)
            # C++ does not let a member take the name of a type that the struct uses.
            name = unused_name(field.name, {*self.names, *(known for known, _, _ in members)})
            members.append((name, offset, field.type.size))
            _, declarator = _peeled(field.type, "*" * isinstance(element, Pointer) + name)
            yield f"{base} {declarator}{_attributes(record, field)};\n"


def _peeled(type_: Type, declarator: str) -> tuple[Type, str]:
    while isinstance(type_, Array):
        declarator += f"[{'' if type_.length is None else type_.length}]"
        type_ = type_.element
    return type_, declarator


def _attributes(record: Record, field: Field) -> str:
    """Its own, and what makes up for the alignment of the typedefs that were resolved away."""
    if record.packed or field.packed:
        return attributes(packed=field.packed, aligned=field.aligned)
    natural = innermost(field.type).natural_alignment
    wanted = max(field.type.alignment, field.aligned or 1)
    return attributes(packed=wanted < natural, aligned=None if wanted == natural else wanted)
