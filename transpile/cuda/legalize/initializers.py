"""Rewrites the initialisers of automatic variables and the compound literals that C++17 lacks.

It cannot initialise any member of a union but its first, nor jump past an initialiser. Its
temporaries die with their expression, where a compound literal lives to the end of its block.

    union u x = { .second = 1 };        union u x; cl_clear(x); x.second = 1;
    int *p = (int[]){ 1, 2 };           cl_box<int[2]> literal; int *p = (literal = {{1, 2}}).value;
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...emit.declarations import without_const
from ...language import tree
from ...language.types import INT, VOID, Array, Numeric, Space, Struct, Type, Vector
from ...language.walk import walk, without_parens, without_spans
from ...lower import rewrites
from .. import nodes
from ..module import Module
from .jumps import bypassed, jumping


def name_compound_literals(module: Module) -> None:
    """Those whose address is taken get a variable."""
    if not any(module.find(tree.CompoundLiteral)):
        return
    addressed = {without_parens(place) for n in module.find(tree.Expr) for place in _places(n)}
    undeclared: set[tree.Variable] = set()

    def change(node: tree.CompoundLiteral) -> tree.Expr:
        type_, value = node.type, node.initializer
        is_object = module.origin(node) in addressed
        if type_.space not in (None, Space.PRIVATE) and (is_object or not module.function):
            if not is_object:
                return node
            variable = tree.Variable("literal", type_, None, True, True, value)
            module.hoisted.append(nodes.declare(variable, without_spans(value)))
            return replace(nodes.name(variable), span=node.span)
        if sets_later_member(value):
            if isinstance(type_, Array):
                module.refuse(node, "CUDA cannot initialise these unions in an array literal")
            temporaries = rewrites.Temporaries()
            value = temporaries.then(temporaries.hold("literal", value))
            if not is_object:
                return replace(value, span=node.span)
        if not is_object:
            return node
        box = nodes.temporary(
            "literal", nodes.Native(nodes.Helper("types.box"), without_const(type_))
        )
        undeclared.add(box)
        return nodes.Boxed(box, value, type=type_, span=node.span)

    def declare_boxes(block: tree.Block) -> tree.Block:
        statements: list[tree.Stmt] = []
        for statement in block.statements:
            boxes = [n.box for n in walk(statement) if isinstance(n, nodes.Boxed)]
            statements += [*(nodes.declare(box) for box in boxes if box in undeclared), statement]
            undeclared.difference_update(boxes)
        return replace(block, statements=statements)

    module.rewrite(tree.CompoundLiteral, change)
    module.rewrite(tree.Block, declare_boxes, lambda block: undeclared)


def assign_initializers(module: Module) -> None:
    skipped = bypassed(module)

    def is_chosen(declarator: tree.Declarator) -> bool:
        variable, value = declarator.symbol, declarator.initializer
        if not (value and isinstance(variable, tree.Variable)) or variable.static:
            return False
        late = isinstance(value, tree.InitList) and sets_later_member(value)
        return declarator in skipped or late or bool(jumping(value))

    def assignments(declarator: tree.Declarator) -> list[tree.Stmt]:
        variable, value = declarator.symbol, declarator.initializer
        assert value and isinstance(variable, tree.Variable)
        module.types[variable] = without_const(variable.type)
        statements: list[tree.Stmt] = [nodes.declare(variable)]
        if isinstance(value, tree.InitList) or isinstance(variable.type, Array):
            clear = nodes.Intrinsic(
                nodes.Helper("operators.clear"), [nodes.name(variable)], type=VOID
            )
            statements.append(tree.ExprStmt(clear))
            value = without_spans(value)
        stores = (
            nodes.assign(place, part) for place, part, _ in parts(nodes.name(variable), value)
        )
        return [*statements, *stores]

    chosen = {declarator.symbol for declarator in filter(is_chosen, module.find(tree.Declarator))}
    module.replace_declarators(chosen, assignments)


def _places(node: tree.Expr) -> list[tree.Expr]:
    """The operand that the node needs as an object, not as a value."""
    match node:
        case tree.CompoundLiteral(type=Array()):
            return [node]
        case tree.AddressOf(place) | tree.Step(_, place) | tree.Assign(_, place):
            return [place]
        case tree.Member(place, arrow=False) | tree.Swizzle(place, [_], arrow=False):
            return [place]
    return []


def sets_later_member(initializer: tree.Expr) -> bool:
    """Whether it initialises a member of a union that is not the first."""
    return any(
        isinstance(node, tree.InitList)
        and isinstance(node.type, Struct)
        and node.type.record.keyword == "union"
        and any(node.positions)
        for node in walk(initializer)
    )


def parts(place: tree.Expr, initializer: tree.Expr) -> Iterator[tuple[tree.Expr, tree.Expr, int]]:
    """Each part of an object that an initialiser names, with its value and its byte offset."""
    type_, string = place.type, without_parens(initializer)
    if isinstance(string, tree.CompoundLiteral):
        initializer = string.initializer
    if isinstance(string, tree.String) and isinstance(type_, Array):
        codes = list(string.value[: type_.length])
        signed = isinstance(type_.element, Numeric) and type_.element.element.signed
        items: list[tree.Expr] = [
            tree.Literal(code - 256 * (signed and code > 127), type=INT) for code in codes
        ]
        items = [tree.Cast(item, type=type_.element.unqualified()) for item in items]
        initializer = tree.InitList(list(range(len(items))), items, type=type_)
    if not isinstance(initializer, tree.InitList):
        yield place, initializer, 0
        return
    for position, item in zip(initializer.positions, initializer.items, strict=True):
        part, offset = _part(place, type_, position)
        for inner, value, within in parts(part, item):
            yield inner, value, offset + within


def _part(place: tree.Expr, type_: Type, position: int) -> tuple[tree.Expr, int]:
    if isinstance(type_, Struct):
        assert type_.record.fields
        field = type_.record.fields[position]
        return tree.Member(place, field, type=field.type), field.offset
    assert isinstance(type_, Array | Vector)
    index = tree.Literal(position, type=INT)
    return tree.Index(place, index, type=type_.element), position * type_.element.size
