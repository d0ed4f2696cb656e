"""Drops from a variant the declarations at file scope that its functions do not need.

Real programs include long headers of tables, enums and structs, of which one kernel uses few.
A declaration stays if any name that it declares is written in something that stays.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from ...language import tree
from ...language.types import Struct
from ...language.walk import walk
from .. import nodes
from ..module import Item, Module


def drop_unused_declarations(module: Module) -> None:
    if not module.is_variant:
        return
    declaring: defaultdict[str, list[Item]] = defaultdict(list)
    pending: list[Item] = []
    for item in module.items:
        if not item.span:
            return  # what it needs is not written anywhere
        if isinstance(item, tree.FunctionDefinition):
            pending.append(item)
        for name in module.info.remember((_names, item), partial(_names, item)):
            declaring[name].append(item)
    needed = set(pending)
    while pending:
        for token in module.program.tokens[slice(*pending.pop().span or ())]:
            if token.text in declaring:
                pending += (item for item in declaring[token.text] if item not in needed)
                needed.update(declaring.pop(token.text))
    module.items = [item for item in module.items if item in needed]


def _names(item: Item) -> set[str]:
    if not isinstance(item, tree.Declaration):
        return set()
    names = {symbol.name for symbol in nodes.declared(item)}
    if isinstance(item.base, Struct) and not item.declarators:
        names.add(item.base.record.name)
    return names | {n.record.name for n in walk(item) if isinstance(n, tree.RecordDefinition)}
