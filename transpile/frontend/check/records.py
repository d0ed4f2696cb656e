"""Takes a parsed struct, union or enum, and gives its type and, if it has a body, its definition.

`#pragma pack` becomes `packed` and `aligned` on the members.
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.types import (
    INT,
    INTEGERS,
    Array,
    Field,
    Handle,
    Record,
    Scalar,
    Space,
    Struct,
    Type,
    innermost,
    named_part,
)
from ..parse import syntax
from . import attributes, constants, declarations, expressions, members, specifiers
from .context import Context, RejectedError


def tagged(
    cx: Context, tag: syntax.Tag, *, alone: bool
) -> tuple[Type, tree.RecordDefinition | tree.EnumDefinition | None]:
    """`alone` is for `struct s;`, which declares a new type even if an outer scope has one."""
    name, at = (tag.name.value, tag.name.index) if tag.name else ("", tag.coord[0])
    here = tag.members is not None or (alone and tag.keyword != "enum")
    scopes = cx.scopes[-1:] if here else reversed(cx.scopes)
    known = next((scope.tags[name] for scope in scopes if name in scope.tags), None)
    if known:
        keyword = known.record.keyword if isinstance(known, Struct) else "enum"
        if keyword != tag.keyword:
            cx.fail(at, f"'{name}' is the tag of {'an' if keyword == 'enum' else 'a'} {keyword}")
        if tag.members is None:
            return known, None
        is_open = isinstance(known, Struct) and known.record in cx.open_records
        if not isinstance(known, Struct) or known.record.fields is not None or is_open:
            cx.fail(at, f"'{keyword} {name}' is already defined")
    if tag.keyword == "enum":
        if tag.members is None:
            if name in cx.doubtful:
                raise RejectedError
            cx.fail(at, f"'enum {name}' is not defined")
        return _enumeration(cx, tag, name)
    type_ = known or Struct(Record(tag.keyword, name))
    if name:
        cx.scopes[-1].tags[name] = type_
    assert isinstance(type_, Struct)
    return type_, None if tag.members is None else _record(cx, tag, type_.record)


def _record(cx: Context, tag: syntax.Tag, record: Record) -> tree.RecordDefinition:
    cx.open_records.add(record)
    declared, fields, taken = [], [], set[str]()
    for node in tag.members or ():
        if not isinstance(node, syntax.Declaration):
            declarations.declaration(cx, node)
            continue
        member = None
        with cx.recovering():
            member = _member(cx, node, taken)
        if member is None:
            cx.doubtful.update(d.name.value for d in node.declarators if d.name)
            continue
        declared.append(member)
        fields += [d.symbol for d in member.declarators if isinstance(d.symbol, Field)]
    cx.open_records.remove(record)
    for field in fields:
        open_ended = isinstance(field.type, Array) and field.type.length is None
        if open_ended and (
            field is not fields[-1] or len(fields) == 1 or record.keyword == "union"
        ):
            message = f"'{field.name}' needs a length: it does not end a struct with other members"
            cx.error(tag.coord[0], message)
        inner = innermost(field.type)
        if inner.const or (isinstance(inner, Struct) and inner.record in cx.const_records):
            cx.const_records.add(record)
    requests = attributes.read(cx, tag.attributes, "struct")
    record.packed, record.aligned = requests.packed, requests.aligned
    if limit := cx.pragmas.pack(tag.coord[0]):
        _pack(cx, record, fields, limit, tag.coord[0])
    record.define(fields)
    specifiers.check_size(cx, record.size, tag.coord[0])
    return tree.RecordDefinition(record, declared, span=tag.coord)


def _pack(cx: Context, record: Record, fields: list[Field], limit: int, at: int) -> None:
    """Turns `#pragma pack` into the attributes that give each member the same place."""
    for field in fields:
        own = 1 if record.packed or field.packed else field.type.alignment
        if max(own, field.aligned or 1) > limit:
            if not field.name:
                cx.error(at, "'#pragma pack' cannot move an anonymous member; give it a name")
            field.packed, field.aligned = True, limit if limit > 1 else None


def _member(cx: Context, node: syntax.Declaration, taken: set[str]) -> tree.Declaration:
    written = node.specifiers
    specifiers.no_storage(cx, written, "a member")
    base, definition = specifiers.base_type(cx, node)
    declarators = []
    nested = definition.record if isinstance(definition, tree.RecordDefinition) else None
    if nested and not nested.name and not node.declarators:
        _claim(cx, list(members.field_names(nested)), taken, written.at)
        declarators.append(tree.Declarator(Field("", base)))
    for declarator in node.declarators:
        if declarator.bit_field or not declarator.name:
            cx.fail(declarator.at, "OpenCL C has no bit-fields")
        name, at = declarator.name.value, declarator.at
        type_ = specifiers.derive(cx, base, declarator.derivations)
        specifiers.check_object(cx, type_, at, f"the member '{name}'", unsized=True)
        if type_.space not in (None, Space.PRIVATE):
            cx.fail(at, f"the member '{name}' cannot have an address space of its own")
        if isinstance(inner := innermost(type_), Handle):
            cx.fail(at, f"the member '{name}' cannot have the type '{inner.name}'")
        _claim(cx, [name], taken, at)
        requests = attributes.read(cx, [*written.attributes, *declarator.attributes], "member")
        field = Field(name, type_, aligned=requests.aligned, packed=requests.packed)
        declarators.append(tree.Declarator(field, span=declarator.coord))
    base = named_part(base)
    return tree.Declaration(base, declarators, (), definition, span=node.coord)


def _claim(cx: Context, names: list[str], taken: set[str], at: int) -> None:
    for name in names:
        if name in taken:
            cx.fail(at, f"there is already a member '{name}'")
        taken.add(name)


def _enumeration(cx: Context, tag: syntax.Tag, name: str) -> tuple[Type, tree.EnumDefinition]:
    enumeration, items, value = tree.Enumeration(name), [], -1
    for node in tag.members or ():
        written, value = None, value + 1
        if node.value is not None:
            with cx.recovering():
                written = expressions.check(cx, node.value)
                value = constants.integer(cx, written, "the value of an enumerator")
        type_ = _holding(cx, [value], node.name.index, signed=True)
        enumerator = tree.Enumerator(
            node.name.value, value, replace(type_, enumeration=enumeration)
        )
        with cx.recovering():
            cx.declare(enumerator.name, enumerator, node.name.index)
        enumeration.enumerators.append(enumerator)
        items.append(tree.EnumeratorDefinition(enumerator, written, span=node.coord))
    values, at = [enumerator.value for enumerator in enumeration.enumerators], tag.coord[0]
    shared = replace(_holding(cx, values, at, signed=True), enumeration=enumeration)
    for enumerator in enumeration.enumerators:
        if not INT.least <= enumerator.value <= INT.greatest:
            enumerator.type = shared
    least_bits = 8 if attributes.read(cx, tag.attributes, "enum").packed else INT.bits
    # As in clang, the enum's own type is unsigned unless it has a negative value.
    own = _holding(cx, values, at, signed=min(values) < 0, least_bits=least_bits)
    type_ = replace(own, enumeration=enumeration)
    if name:
        cx.scopes[-1].tags[name] = type_
    return type_, tree.EnumDefinition(enumeration, items, span=tag.coord)


def _holding(
    cx: Context, values: list[int], at: int, *, signed: bool, least_bits: int = INT.bits
) -> Scalar:
    """The first integer type that holds the values. `signed` allows signed ones."""
    low, high = min(values), max(values)
    for type_ in INTEGERS:
        allowed = type_.bits >= least_bits and (signed or not type_.signed)
        if allowed and type_.least <= low and high <= type_.greatest:
            return type_
    cx.fail(at, "no integer type holds all the values of this enum")
