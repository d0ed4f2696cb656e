"""Joins separately checked units into one program, as `clLinkProgram` does.

Each unit keeps its own types and symbols, and the targets tell equal names apart. A function that
one unit declares and another defines gets a body that forwards to the definition, and an `extern`
variable is replaced by its definition. Where each unit has its own copy of a struct, they convert:

    int area(box b);    ->    int area(box b) { return area_of_other_unit(*(other_box *)&b); }
"""

from __future__ import annotations

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ...language import tree
from ...language.options import Options
from ...language.types import (
    SAMPLER,
    Array,
    Pointer,
    Record,
    Space,
    Struct,
    Type,
    Void,
    named_part,
)
from ...language.walk import map_children, walk
from . import conversions, overloads
from .context import Context

_Linked = tree.Function | tree.Variable
_Item = tree.Declaration | tree.FunctionDefinition

# The program gets these options only if every unit has them.
_PERMISSIONS = """
    denorms_are_zero mad_enable no_signed_zeros unsafe_math finite_math fast_relaxed_math
    uniform_work_group_size optimize
"""


def join(units: list[Context]) -> Context:
    """The last unit, whose tokens hold those of all, made into the whole program."""
    whole = units[-1]
    whole.reporter.diagnostics[:0] = [d for unit in units[:-1] for d in unit.reporter.diagnostics]
    exported = _exported(whole, units)
    forwarders: list[_Item] = []
    needs: dict[Context, set[Context]] = {unit: set() for unit in units}
    for unit in units:
        variables: dict[tree.Variable, tree.Variable] = {}
        for symbol in _imported(unit):
            owner, found = _definition(whole, unit, symbol, exported.get(symbol.name, []))
            if isinstance(symbol, tree.Function) and isinstance(found, tree.Function):
                forwarders.append(_forwarder(symbol, found))
                unit.uses[symbol] = {found: _place(unit, symbol)}
            elif isinstance(symbol, tree.Variable) and isinstance(found, tree.Variable):
                variables[symbol] = found
                unit.undefined.remove(symbol)
                if symbol in unit.uses.get(None, ()):
                    needs[unit].add(owner)
        if variables:
            unit.items = [_relinked(item, variables) for item in unit.items]
    try:
        ordered = [item for unit in TopologicalSorter(needs).static_order() for item in unit.items]
    except CycleError as cycle:
        at = min(cycle.args[1][0].uses[None].values())
        whole.reporter.fatal(whole.token(at), "the initialisers of two units need each other")
    whole.items = sorted(ordered, key=lambda item: isinstance(item, tree.FunctionDefinition))
    whole.items += forwarders
    for unit in units[:-1]:
        for user, used in unit.uses.items():
            whole.uses.setdefault(user, {}).update(used)
        whole.undefined |= unit.undefined
        whole.pragmas.extensions |= unit.pragmas.extensions
        whole.source.dependencies |= unit.source.dependencies
    whole.source.mains = [main for unit in units for main in unit.source.mains]
    whole.options = _common([unit.options for unit in units])
    return whole


def _common(options: list[Options]) -> Options:
    shared: dict[str, Any] = {
        name: all(getattr(each, name) for each in options) for name in _PERMISSIONS.split()
    }
    exact = any(each.correctly_rounded_divide_sqrt for each in options)
    newest = max(options, key=lambda each: each.version)
    return replace(newest, correctly_rounded_divide_sqrt=exact, **shared)


def _symbols(unit: Context) -> list[_Linked]:
    named = unit.linked.values()
    return [symbol for entry in named for symbol in (entry if isinstance(entry, list) else [entry])]


def _is_defined(unit: Context, symbol: _Linked) -> bool:
    return bool(symbol.body) if isinstance(symbol, tree.Function) else symbol not in unit.undefined


def _declared_as(unit: Context, storage: str) -> set[tree.Symbol]:
    heads = [
        item.head if isinstance(item, tree.FunctionDefinition) else item for item in unit.items
    ]
    return {each.symbol for head in heads if storage in head.storage for each in head.declarators}


def _imported(unit: Context) -> list[_Linked]:
    static = _declared_as(unit, "static")
    return [s for s in _symbols(unit) if not _is_defined(unit, s) and s not in static]


def _place(unit: Context, symbol: _Linked) -> int:
    if isinstance(symbol, tree.Function) and symbol.span:
        return symbol.span[0]
    return unit.link_places[symbol.name]


def _exported(whole: Context, units: list[Context]) -> dict[str, list[tuple[Context, _Linked]]]:
    """The definitions that other units see, by name. Any unit may repeat an `inline` one."""
    found: dict[str, list[tuple[Context, _Linked]]] = {}
    repeatable = []
    for unit in units:
        static, inline = _declared_as(unit, "static"), _declared_as(unit, "inline")
        for symbol in _symbols(unit):
            if symbol in static or not _is_defined(unit, symbol):
                continue
            if isinstance(symbol, tree.Function):
                may_repeat = symbol in inline and not symbol.kernel
            else:
                may_repeat = symbol.type.unqualified() == SAMPLER
            if may_repeat:
                repeatable.append((unit, symbol))
                continue
            for owner, other in found.setdefault(symbol.name, []):
                if owner is not unit and not _are_overloads(symbol, other):
                    note = _place(owner, other), "it is also defined here"
                    whole.error(_place(unit, symbol), f"'{symbol.name}' is defined twice", [note])
            found[symbol.name].append((unit, symbol))
    for unit, symbol in repeatable:
        found.setdefault(symbol.name, []).append((unit, symbol))
    return found


def _definition(
    whole: Context, unit: Context, symbol: _Linked, candidates: list[tuple[Context, _Linked]]
) -> tuple[Context, _Linked | None]:
    for owner, other in candidates:
        if _are_overloads(symbol, other):
            continue
        if _agree(symbol, other):
            return owner, other
        message = f"'{symbol.name}' is declared with another type than it is defined with"
        whole.error(_place(unit, symbol), message, [(_place(owner, other), "it is defined here")])
        whole.doubtful.add(symbol.name)
    return unit, None


def _are_overloads(a: _Linked, b: _Linked) -> bool:
    if not (isinstance(a, tree.Function) and isinstance(b, tree.Function)):
        return False
    marks = [[overloads.distinction(p.type) == "signed char" for p in f.parameters] for f in (a, b)]
    same = marks[0] == marks[1] and _all_alike(_types(a)[1:], _types(b)[1:], set())
    return (a.overloadable or b.overloadable) and not same


def _agree(a: _Linked, b: _Linked) -> bool:
    return type(a) is type(b) and _all_alike(_types(a), _types(b), set())


def _types(symbol: _Linked) -> list[Type]:
    if isinstance(symbol, tree.Variable):
        return [symbol.type]
    return [symbol.result.unqualified(), *(p.type.unqualified() for p in symbol.parameters)]


def _all_alike(a: list[Type], b: list[Type], assumed: set[tuple[Record, Record]]) -> bool:
    return len(a) == len(b) and all(_alike(x, y, assumed) for x, y in zip(a, b, strict=True))


def _alike(a: Type, b: Type, assumed: set[tuple[Record, Record]]) -> bool:
    """Whether types of two units are laid out alike. A unit that needs no generic pointers has
    private ones in their place, so those two spaces agree."""
    if a.space != b.space and {a.space, b.space} != {Space.PRIVATE, Space.GENERIC}:
        return False
    match a, b:
        case Pointer(x), Pointer(y):
            return _alike(x, y, assumed)
        case Array(x, m), Array(y, n):
            return (m == n or None in (m, n)) and _alike(x, y, assumed)
        case Struct(r), Struct(s) if r.fields and s.fields and (r, s) not in assumed:
            assumed.add((r, s))
            layouts = [[(f.name, f.offset) for f in fields] for fields in (r.fields, s.fields)]
            types = [f.type for f in r.fields], [f.type for f in s.fields]
            return r.size == s.size and layouts[0] == layouts[1] and _all_alike(*types, assumed)
        case Struct(r), Struct(s):
            return r.keyword == s.keyword
    return a.unqualified() == b.unqualified()


def _passed(variable: tree.Variable, type_: Type) -> tree.Expr:
    value, type_ = tree.Name(variable, type=variable.type), type_.unqualified()
    if isinstance(type_, Struct):
        return conversions.viewed_as(value, type_.qualified(space=Space.PRIVATE))
    return value if type_ == variable.type.unqualified() else tree.Cast(value, False, type=type_)


def _declaration(variable: tree.Variable) -> tree.Declaration:
    base = replace(named_part(variable.type), space=None)
    return tree.Declaration(base, [tree.Declarator(variable, variable.initializer)])


def _forwarder(declared: tree.Function, defined: tree.Function) -> tree.FunctionDefinition:
    own = [tree.Variable(p.name or "value", p.type, synthetic=True) for p in declared.parameters]
    arguments = [_passed(a, b.type) for a, b in zip(own, defined.parameters, strict=True)]
    call = tree.Call(defined, arguments, type=defined.result.unqualified())
    if isinstance(call.type, Void):
        body = tree.Block([tree.ExprStmt(call)])
    else:
        held = call.type.qualified(space=Space.PRIVATE)
        result = tree.Variable("result", held, synthetic=True, initializer=call)
        body = tree.Block([_declaration(result), tree.Return(_passed(result, declared.result))])
    declared.parameters, declared.body, declared.kernel = own, body, False
    declarator = tree.Declarator(declared, None, [_declaration(parameter) for parameter in own])
    head = tree.Declaration(named_part(declared.result), [declarator])
    return tree.FunctionDefinition(declared, head, body)


def _relinked(item: _Item, variables: dict[tree.Variable, tree.Variable]) -> _Item:
    """The item without these `extern` variables, and with their definitions where it used them."""

    def visit(node: Any) -> Any:
        match node:
            case tree.Name(tree.Variable() as symbol) if symbol in variables:
                found = variables[symbol]
                type_ = node.type
                if isinstance(type_, Array) and isinstance(found.type, Array):
                    type_ = replace(type_, length=found.type.length)
                return conversions.viewed_as(tree.Name(found, type=found.type), type_, node.span)
            case tree.Declaration(_, declarators):
                kept = [each for each in declarators if each.symbol not in variables]
                node = replace(node, declarators=kept, storage=node.storage if kept else ())
        return map_children(node, visit)

    new: _Item = visit(item)
    for node in walk(new):
        if isinstance(node, tree.Declarator) and isinstance(node.symbol, tree.Variable):
            node.symbol.initializer = node.initializer or node.symbol.initializer
    if isinstance(new, tree.FunctionDefinition):
        new.function.body = new.body
    return new
