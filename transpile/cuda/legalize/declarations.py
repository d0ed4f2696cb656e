"""Rewrites declarations as C++ and CUDA want them.

    extern constant int n;                   static __device__ const int n = 3;
    constant int n = 3;
    local float a[4];                        __shared__ float a[4];
    const int unset, set = 1;                int unset; const int set = 1;

C++ declares a variable once, cannot leave a `const` without a value, and cannot assign a struct
with a `const` member.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ...emit.declarations import is_read_only, without_const
from ...language import tree
from ...language.types import Array, Field, Space, Struct, Type, innermost, target_of
from ...language.walk import walk, without_parens, without_spans
from .. import nodes
from ..module import Module

_FORWARD = ("extern", "__device__")


def merge_redeclarations(module: Module) -> None:
    """A value moves up to the first declaration, unless it needs something that lies between."""
    statics: dict[tree.Variable, list[tree.Declarator]] = defaultdict(list)
    for node in module.find(tree.Declarator):
        is_own = module.function and node.initializer  # each copy of its block needs one
        if isinstance(node.symbol, tree.Variable) and node.symbol.static and not is_own:
            statics[node.symbol].append(node)
    repeated = {v: found for v, found in statics.items() if len(found) > 1 or not v.type.size}
    if not repeated:
        return
    order: dict[tree.Symbol | tree.Node, int] = {}
    first_uses: dict[tree.Symbol, tree.Name] = {}
    for position, part in enumerate(part for item in module.items for part in walk(item)):
        order[part] = position
        match part:
            case tree.Declarator(declared) | tree.EnumeratorDefinition(declared):
                order.setdefault(declared, position)
            case tree.Declaration(definition=tree.RecordDefinition(record)):
                order[record] = position
            case tree.Name(symbol):
                first_uses.setdefault(symbol, part)
    replacements: dict[tree.Declarator, list[tree.Stmt]] = {}
    for variable, (first, *later) in repeated.items():
        if isinstance(held := innermost(variable.type), Struct):  # nvcc takes no incomplete one
            while order[first] < order.get(held.record, math.inf):
                use = first_uses.get(variable)
                if not later or (use and order[use] < order[later[0]]):
                    module.refuse(use or first, "CUDA needs this variable's type to be complete")
                replacements[first], (first, *later) = [], later
        replacements |= {declarator: [] for declarator in later}
        defining = next((declarator for declarator in later if declarator.initializer), None)
        if not (defining and (value := defining.initializer)):
            continue
        if all(order.get(needed, -1) <= order[first] for needed in _needs(value)):
            replacements[first] = [nodes.declare(variable, without_spans(value))]
        else:
            extern, zero, defined = (
                replace(nodes.declare(variable, given), storage=words)
                for given, words in (
                    (None, _FORWARD),
                    (_zero(variable.type), ("__device__",)),
                    (value, ("__device__",)),
                )
            )
            replacements[first] = [nodes.Template("types.declared_early", [extern, zero])]
            replacements[defining] = [nodes.Template("types.defined_later", [defined])]
    module.replace_declarators(repeated, replacements.get)


def add_specifiers(module: Module) -> None:
    """Each declaration gets CUDA's words for its storage, and is split where its names differ."""
    parameters = set()
    for node in module.find(tree.Declarator):
        declared = [d.symbol for parameter in node.parameters for d in parameter.declarators]
        parameters.update(declared)
        if isinstance(node.symbol, tree.Function) and not module.function:
            module.fixed_width.update([node.symbol, *declared, *node.symbol.parameters])
    _find_exact_and_distinct(module)

    def completed(declarator: tree.Declarator) -> tree.Declarator:
        """Notes the type that it is declared with."""
        symbol = declarator.symbol
        if isinstance(symbol, tree.Function | tree.Typedef) or declarator.initializer:
            return declarator
        if isinstance(symbol, tree.Variable) and symbol.static:
            if isinstance(symbol.type, Array) and symbol.type.length is None:  # never defined
                module.types[symbol] = replace(symbol.type, length=1)
            unset = is_read_only(symbol.type)
            return replace(declarator, initializer=_zero(symbol.type)) if unset else declarator
        if symbol.type.const and symbol not in parameters:
            module.types.setdefault(symbol, without_const(symbol.type))
        return declarator

    def change(node: tree.Declaration) -> tree.Stmt:
        is_forward = node.storage == _FORWARD
        declarators = [d if is_forward else completed(d) for d in node.declarators]
        runs = groupby(declarators, lambda d: (_storage(module, d, node), _base(module, d, node)))
        parts = [tree.Declaration(base, list(run), storage) for (storage, base), run in runs]
        definition = node.definition
        if isinstance(definition, tree.EnumDefinition):  # the names are declared apart, as `int`s
            parts.insert(0, tree.Declaration(node.base, []))
            if any(d.symbol.name == definition.enumeration.name for d in declarators):
                definition = replace(definition, enumeration=tree.Enumeration(""))
        parts[0].definition = definition
        return replace(parts[0] if len(parts) == 1 else nodes.Sequence([*parts]), span=node.span)

    def needs_change(node: tree.Declaration) -> bool:
        if not node.declarators or isinstance(node.declarators[0].symbol, tree.Function):
            return False
        return bool(node.storage or node.definition) or any(
            isinstance(d.symbol, tree.Variable | Field)
            and (
                d.symbol.type.space not in (None, Space.PRIVATE)
                or (d.symbol.type.const and not d.initializer and d.symbol not in parameters)
                or _base(module, d, node) is not node.base
            )
            for d in node.declarators
        )

    module.rewrite(tree.Declaration, change, needs_change)


def _find_exact_and_distinct(module: Module) -> None:
    """`size_t` is not `unsigned long long` in C++, so nothing may point to one. And C++ lets no
    name in a loop's body repeat its counter's, nor a member the name of a member's type."""
    for address in module.find(tree.AddressOf):
        if isinstance(name := without_parens(address.operand), tree.Name):
            module.fixed_width.add(name.symbol)
    for loop in module.find(tree.For):
        if isinstance(loop.body, tree.Block):
            names = {symbol.name for symbol in nodes.declared(loop.start)}
            inner = (symbol for node in loop.body.statements for symbol in nodes.declared(node))
            module.distinct.update(symbol for symbol in inner if symbol.name in names)
    for record in module.find(tree.RecordDefinition):
        members = (n for m in record.members for n in walk(m) if isinstance(n, tree.Declaration))
        aliases = {member.base.alias.name for member in members if member.base.alias}
        module.distinct.update(f for f in record.record.fields or () if f.name in aliases)


def _storage(
    module: Module, declarator: tree.Declarator, node: tree.Declaration
) -> tuple[str, ...]:
    symbol = declarator.symbol
    if isinstance(symbol, tree.Typedef):
        return ("typedef",)
    if "__device__" in node.storage:
        return node.storage
    is_reference = isinstance(module.types.get(symbol), nodes.Reference)
    if is_reference or not isinstance(symbol, tree.Variable):
        return ()
    if symbol.static:
        return ("static",) if module.function else ("static", "__device__")
    return ("__shared__",) if symbol.type.space == Space.LOCAL else ()


def _base(module: Module, declarator: tree.Declarator, node: tree.Declaration) -> Type:
    """The specifiers' type, without a `const` that the name loses. A typedef's array is spelt out
    where its elements must lose theirs."""
    symbol, base = declarator.symbol, node.base
    assert not isinstance(symbol, tree.Function)
    own = module.types.get(symbol, symbol.type)
    if symbol.type.const and not (own.const or isinstance(own, nodes.Reference)):
        base = innermost(base)
        if nodes.depth(innermost(own)) == nodes.depth(base):
            base = without_const(base)
    while nodes.depth(own) > nodes.depth(base):
        own = target_of(own)
    is_constant = own.space == Space.CONSTANT and base.space != Space.CONSTANT
    return base.qualified(space=own.space) if is_constant else base


def _zero(type_: Type) -> tree.Expr:
    return tree.InitList([], [], type=type_)


def _needs(value: tree.Expr) -> Iterator[tree.Symbol]:
    """What must be declared before an initialiser."""
    for node in walk(value):
        if isinstance(node, tree.Name):
            yield node.symbol
        elif isinstance(node, tree.Expr):
            type_ = innermost(node.measured if isinstance(node, tree.Measure) else node.type)
            yield from filter(None, [type_.alias])
            yield from type_.record.fields or () if isinstance(type_, Struct) else ()
            if isinstance(node, tree.Measure) and node.written:
                yield from _needs(node.written)
