"""A static struct whose flexible array member has an initialiser gets a type with room for it.

constant list l = {2, {4, 5}};    ->    constant struct { int n, at[2]; } l = {2, {4, 5}};
l.at[1]                           ->    (*(constant list *)&l).at[1]
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.limits import MAX_INITIALIZER_ITEMS
from ...language.types import Array, Record, Struct, Type, named_part
from ..parse import syntax
from . import initializers
from .context import Context


def applies(type_: Type, given: syntax.Node) -> bool:
    fields = type_.record.fields if isinstance(type_, Struct) else None
    if not fields or not initializers.is_list(given) or not all(field.name for field in fields):
        return False
    return isinstance(last := fields[-1].type, Array) and last.length is None


def initialize(cx: Context, variable: tree.Variable, given: syntax.Node) -> tree.Expr:
    """The initialiser. Changes the variable's type if that gives the last member any elements."""
    declared = variable.type
    assert isinstance(declared, Struct) and declared.record.fields
    fields = [replace(field) for field in declared.record.fields]
    last, old = fields[-1], declared.record
    assert isinstance(last.type, Array)
    last.type = replace(last.type, length=MAX_INITIALIZER_ITEMS, alias=None)
    roomy = replace(declared, record=Record("struct", "", fields, old.packed), alias=None)
    value, _ = initializers.check(cx, given, roomy, static=True)
    assert isinstance(value, tree.InitList)
    if len(fields) - 1 not in value.positions:
        return replace(value, type=declared.unqualified())
    elements = value.items[-1]
    elements.type = last.type = replace(last.type, length=max(initializers.length_of(elements), 1))
    roomy.record.aligned = declared.alignment
    roomy.record.define(fields)
    variable.type, cx.declared_types[variable] = roomy, declared
    return value


def split(cx: Context, declaration: tree.Declaration) -> list[tree.Declaration]:
    """A declaration for each name, since those with room have types of their own."""
    found = [tree.Declaration(declaration.base, [], (), declaration.definition)]
    for declarator in declaration.declarators:
        own = tree.Declaration(declaration.base, [declarator], declaration.storage)
        symbol = declarator.symbol
        if isinstance(symbol, tree.Variable) and symbol in cx.declared_types:
            assert isinstance(symbol.type, Struct)
            record = symbol.type.record
            members = [
                tree.Declaration(named_part(field.type), [tree.Declarator(field)])
                for field in record.fields or ()
            ]
            own.base, own.definition = symbol.type, tree.RecordDefinition(record, members)
        found.append(own)
    return found if declaration.definition else found[1:]
