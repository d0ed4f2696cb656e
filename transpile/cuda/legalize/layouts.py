"""Spells alignment and packing so that MSVC takes them too.

    float a[4] __attribute__((aligned(16)));        __align__(16) float a[4];
    struct __attribute__((packed)) s { ... };       CL_PRAGMA(pack(push, 1)) struct s { ... };
                                                    CL_PRAGMA(pack(pop))

MSVC cannot lower the alignment of a typedef or a vector, nor pack one member of a struct alone.
Those keep GNU's attribute, which it refuses, and so it never lays anything out differently.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from ...emit.declarations import attributes
from ...language import tree
from ...language.types import Field, Record, Struct, Type, Vector, innermost
from ...language.walk import walk
from ...lower.expressions import is_half
from .. import nodes
from ..module import Module

_LARGEST_PACKING = 16  # that the pragma takes


def spell_for_every_compiler(module: Module) -> None:
    nested = {inner for node in module.find(tree.RecordDefinition) for inner in walk(node)}
    parameters = {p for node in module.find(tree.Declarator) for p in node.parameters}
    limits: dict[Record, int] = {}
    for node in module.find(tree.Declaration):
        if isinstance(found := node.definition, tree.RecordDefinition) and node not in nested:
            is_flat = sum(isinstance(inner, tree.RecordDefinition) for inner in walk(found)) == 1
            if is_flat and (limit := _packing(module, found.record)):
                limits[found.record] = limit
                module.placed.update([found.record, *(found.record.fields or ())])

    def needs_change(node: tree.Declaration) -> bool:
        is_packed = getattr(node.definition, "record", None) in limits
        is_aligned = any(_raised(module, declarator.symbol) for declarator in node.declarators)
        return (is_packed or is_aligned) and node not in parameters

    def change(node: tree.Declaration) -> tree.Stmt:
        alike = groupby(node.declarators, lambda declarator: _raised(module, declarator.symbol))
        runs = [list(run) for _, run in alike]
        parts = [replace(node, declarators=run, definition=None, span=None) for run in runs or [[]]]
        parts[0].definition = node.definition
        for part in parts:
            if part.declarators and (alignment := _raised(module, part.declarators[0].symbol)):
                part.storage += (f"__align__({alignment})",)
                module.placed.update(declarator.symbol for declarator in part.declarators)
        result: tree.Stmt = parts[0] if len(parts) == 1 else nodes.Sequence([*parts])
        if isinstance(found := node.definition, tree.RecordDefinition) and found.record in limits:
            result = nodes.Template("types.packed", [result], values=(limits[found.record],))
        return replace(result, span=node.span)

    module.rewrite(tree.Declaration, change, needs_change)


def gnu_attributes(module: Module, symbol: tree.Variable | tree.Typedef | Field | Record) -> str:
    """What the pass found no other spelling for."""
    if symbol in module.placed:
        return ""
    if isinstance(symbol, Record):
        return attributes(packed=symbol.packed)
    packed = isinstance(symbol, Field) and symbol.packed
    return attributes(packed=packed, aligned=module.alignments.get(symbol, symbol.aligned))


def _raised(module: Module, symbol: tree.Symbol) -> int | None:
    """The alignment that it asks for, unless that is less than its type has."""
    if not isinstance(symbol, tree.Variable | tree.Typedef | Field):
        return None
    if isinstance(symbol, Field) and (symbol.packed or symbol in module.placed):
        return None
    asked = module.alignments.get(symbol, symbol.aligned)
    return asked if asked and asked >= symbol.type.alignment else None


def _packing(module: Module, record: Record) -> int | None:
    """The `#pragma pack` that puts each member of a packed struct in its place, if there is one."""
    fields = record.fields or []
    if not (record.packed or any(field.packed for field in fields)):
        return None
    alignments = {
        field: max(
            1 if record.packed or field.packed else field.type.alignment,
            module.alignments.get(field, field.aligned) or 1,
        )
        for field in fields
    }
    limit = max(alignments.values(), default=1)
    fits = all(own == min(limit, field.type.alignment) for field, own in alignments.items())
    is_plain = all(_insisted_on(field.type) <= limit for field in fields)
    return limit if fits and is_plain and limit <= _LARGEST_PACKING else None


def _insisted_on(type_: Type) -> int:
    """The alignment that comes from an `__align__`, which MSVC's pragma does not lower."""
    element = innermost(type_)
    if isinstance(element, Struct) and element.alignment == element.natural_alignment:
        record = element.record
        inner = (max(f.aligned or 1, _insisted_on(f.type)) for f in record.fields or ())
        return max([record.aligned or 1, *inner])
    is_declared = isinstance(element, Vector) or is_half(element)
    return type_.alignment if is_declared or type_.alignment != type_.natural_alignment else 1
