"""From types to JSON and back, with what a caller needs of them: names, qualifiers and layouts.

A type is `[class, const, volatile, space, typedef, ...its own fields]`. Structs may point to each
other, so they stand in a table and a type gives an index into it.
"""

from __future__ import annotations

from typing import Any

from ..language import types
from ..language.tree import Typedef
from ..language.types import Field, Record, Space, Type

Json = list[Any]

_FIELDS: dict[str, tuple[str, ...]] = {
    "Void": (),
    "Scalar": ("name", "bits", "floating", "signed", "spelling"),
    "Vector": ("element", "width"),
    "Pointer": ("target", "restrict"),
    "Array": ("element", "length"),
    "Struct": ("record",),
    "Atomic": ("value",),
    "ImageType": ("kind", "access"),
    "Handle": ("name",),
}


class TypeWriter:
    def __init__(self) -> None:
        self._indices: dict[Record, int] = {}
        self._records: list[Record] = []

    def write(self, type_: Type) -> Json:
        kind, alias = type(type_).__name__, type_.alias
        typedef = alias and [alias.name, type_.alignment]
        own = [self._field(getattr(type_, name)) for name in _FIELDS[kind]]
        return [kind, type_.const, type_.volatile, type_.space, typedef, *own]

    def records(self) -> list[Json]:
        """The table, once every type has been written. Writing a record may add others."""
        return [
            [
                record.keyword,
                record.name,
                record.size,
                record.alignment,
                record.fields and [[f.name, self.write(f.type), f.offset] for f in record.fields],
            ]
            for record in self._records
        ]

    def _field(self, value: object) -> object:
        if not isinstance(value, Record):
            return self.write(value) if isinstance(value, Type) else value
        if value not in self._indices:
            self._indices[value] = len(self._records)
            self._records.append(value)
        return self._indices[value]


class TypeReader:
    def __init__(self, table: list[Json]) -> None:
        self._records = [
            Record(keyword, name, size=size, alignment=alignment)
            for keyword, name, size, alignment, _ in table
        ]
        for record, (*_, fields) in zip(self._records, table, strict=True):
            record.fields = fields and [Field(name, self.read(t), at) for name, t, at in fields]

    def read(self, written: Json) -> Type:
        kind, const, volatile, space, typedef, *own = written
        if kind == "Struct":
            own = [self._records[own[0]]]
        own = [self.read(value) if isinstance(value, list) else value for value in own]
        fields = dict(zip(_FIELDS[kind], own, strict=True))
        make = getattr(types, kind)
        alias = typedef and Typedef(typedef[0], make(**fields), typedef[1])
        made: Type = make(
            **fields, const=const, volatile=volatile, space=space and Space(space), alias=alias
        )
        return made
