"""Rewrites the structs and unions that C++ would read differently, or refuse.

It nests the name of a type that is defined inside another, and NVRTC has no members of size zero,
such as a flexible array:

    struct a { struct b { int n; } x; };        struct b { int n; }; struct a { struct b x; };
    struct list { int n; int items[]; };        struct list { int n; };
    l->items[i]                                 ((int *)((unsigned char *)l + 4))[i]
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.folding import size_of
from ...language.types import INT, UCHAR, Array, Field, Pointer, Struct, Type
from ...language.walk import without_parens, without_spans
from .. import nodes
from ..module import Module


def unnest_definitions(module: Module) -> None:
    members = {member for node in module.find(tree.RecordDefinition) for member in node.members}

    def change(node: tree.Declaration) -> tree.Stmt:
        before: list[tree.Stmt] = []
        outer = replace(_unnested(node, before), span=None)
        return nodes.Sequence([*before, outer], span=node.span) if before else node

    if any(member.definition for member in members):
        module.rewrite(tree.Declaration, change, lambda n: n.definition and n not in members)


def _unnested(node: tree.Declaration, before: list[tree.Stmt]) -> tree.Declaration:
    if not isinstance(node.definition, tree.RecordDefinition):
        return node
    members = []
    for member in (_unnested(member, before) for member in node.definition.members):
        inner = member.definition
        unnamed = isinstance(inner, tree.RecordDefinition) and not inner.record.name
        fields = (d.symbol for d in member.declarators if isinstance(d.symbol, Field))
        if inner and not (unnamed and all(field.type.size for field in fields)):
            before.append(tree.Declaration(member.base, [], definition=without_spans(inner)))
            member = replace(member, definition=None)
        members.append(member)
    return replace(node, definition=replace(node.definition, members=members))


def drop_empty_members(module: Module) -> None:
    """What comes after one, and its struct, keep the alignment that it gave them."""
    empty: set[tree.Symbol] = set()
    for record in (node.record for node in module.find(tree.RecordDefinition)):
        alignment = 1
        for field in record.fields or ():
            if not field.type.size:
                size_of(Struct(record))
                empty.add(field)
                alignment = max(
                    alignment, field.aligned or 1, 1 if record.packed else field.type.alignment
                )
                module.alignments[record] = record.alignment
            elif alignment > 1 and record.keyword == "struct":
                module.alignments[field], alignment = max(alignment, field.aligned or 1), 1
    if not empty:
        return
    for node in module.find(tree.InitList):
        fields = node.type.record.fields or [] if isinstance(node.type, Struct) else []
        for position, item in zip(node.positions, node.items, strict=True) if fields else ():
            if fields[position] in empty and getattr(item, "items", True):
                module.refuse(item, "CUDA cannot initialise a member of size zero")

    def address_of(node: tree.AddressOf) -> tree.Expr:
        member = without_parens(node.operand)
        assert isinstance(member, tree.Member)
        return replace(_address(member, node.type), span=node.span)

    def value_of(node: tree.Member) -> tree.Expr:
        if isinstance(node.type, Array):
            return replace(_address(node, Pointer(node.type.element)), span=node.span)
        return tree.Deref(_address(node, Pointer(node.type)), type=node.type, span=node.span)

    def is_empty(node: tree.Expr) -> bool:
        return isinstance(member := without_parens(node), tree.Member) and member.field in empty

    module.rewrite(tree.AddressOf, address_of, lambda node: is_empty(node.operand))
    module.rewrite(tree.Member, value_of, is_empty)
    module.replace_declarators(empty, lambda declarator: [])


def _address(member: tree.Member, type_: Type) -> tree.Expr:
    owner = (
        member.base if member.arrow else tree.AddressOf(member.base, type=Pointer(member.base.type))
    )
    start = nodes.cast(owner, Pointer(UCHAR))
    offset = tree.Literal(member.field.offset, type=INT)
    return nodes.cast(tree.Binary("+", start, offset, type=start.type), type_)
