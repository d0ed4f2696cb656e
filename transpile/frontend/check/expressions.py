"""Turns a parsed expression into a typed one.

A span is put together from the operands' spans, because pycparser knows only where a node starts.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pycparser import c_ast

from ...language import tree
from ...language.classes import node
from ...language.source import Span
from ...language.types import INT, SIZE_T, Array, ImageType, Numeric, Space, Type, Vector, Void
from ...language.walk import without_parens
from ..parse import syntax
from . import (
    calls,
    constants,
    conversions,
    initializers,
    intrinsics,
    literals,
    members,
    names,
    operators,
    overloads,
    specifiers,
    statements,
)
from .context import Context, end, start


@node
class Checked:
    """Stands in the syntax for what is already an expression."""

    expr: tree.Expr
    coord: Span


def check(cx: Context, node: syntax.Node) -> tree.Expr:
    """The expression as it stands: perhaps an lvalue or an array."""
    cx.descend(node.coord[0])
    expr = _RULES[type(node)](cx, node)
    cx.depth -= 1
    return expr


def is_expression(node: syntax.Node) -> bool:
    return type(node) in _RULES


def value(cx: Context, node: syntax.Node) -> tree.Expr:
    return conversions.value(cx, check(cx, node))


def unevaluated(cx: Context, node: syntax.Node) -> tree.Expr:
    cx.unevaluated += 1
    expr = check(cx, node)
    cx.unevaluated -= 1
    return expr


def settled_integer(cx: Context, node: syntax.Node, what: str) -> int:
    """A constant of which the tree keeps only the value."""
    return constants.integer(cx, check(cx, node), what)


def _constant(cx: Context, node: Any) -> tree.Expr:
    rule = literals.character if node.type == "CHAR_CONST" else literals.number
    return rule(cx, node.value, node.coord)


def _paren(cx: Context, node: syntax.Paren) -> tree.Expr:
    inner = check(cx, node.inner)
    return tree.Paren(inner, type=inner.type, span=node.coord)


def _unary(cx: Context, node: Any) -> tree.Expr:
    operand = check(cx, node.expr)
    if node.op[0] == "p":
        span = start(operand), cx.next_token(end(operand)) + 1
        return operators.step(cx, node.op[1:], operand, span, postfix=True)
    if node.op in ("++", "--"):
        return operators.step(cx, node.op, operand, node.coord, postfix=False)
    return operators.unary(cx, node.op, operand, node.coord)


def _binary(cx: Context, node: Any) -> tree.Expr:
    return operators.binary(cx, node.op, check(cx, node.left), check(cx, node.right))


def _assignment(cx: Context, node: Any) -> tree.Expr:
    return operators.assign(cx, node.op[:-1], check(cx, node.lvalue), check(cx, node.rvalue))


def _conditional(cx: Context, node: Any) -> tree.Expr:
    condition = check(cx, node.cond)
    then = None if node.iftrue is None else check(cx, node.iftrue)
    return operators.conditional(cx, condition, then, check(cx, node.iffalse))


def _comma(cx: Context, node: Any) -> tree.Expr:
    depth, left = cx.depth, value(cx, node.exprs[0])
    for item in node.exprs[1:]:
        cx.descend(item.coord[0])
        right = value(cx, item)
        span = start(left), end(right)
        left = tree.Comma(left, right, type=right.type.unqualified(), span=span)
    cx.depth = depth
    return left


def _index(cx: Context, node: Any) -> tree.Expr:
    return members.index(cx, check(cx, node.name), check(cx, node.subscript))


def _member(cx: Context, node: Any) -> tree.Expr:
    base, name = check(cx, node.name), node.field
    return members.select(cx, base, name.name, name.coord[0], arrow=node.type == "->")


def _cast(cx: Context, node: Any) -> tree.Expr:
    at = node.coord[0]
    type_ = specifiers.type_name(cx, node.to_type).unqualified()
    conversions.check_half(cx, type_, at)
    if isinstance(type_, Vector) and (literal := _vector_literal(cx, type_, node)):
        return literal
    operand = check(cx, node.expr)
    if _reinterprets(operand.type, type_):
        return intrinsics.reinterpreted(cx, operand, type_, node.coord)
    operand = conversions.cast_operand(cx, operand, type_, at)
    return tree.Cast(operand, False, cx.pragmas.mode(at), type=type_, span=node.coord)


def _reinterprets(source: Type, target: Type) -> bool:
    """A cast from or to a `vector_size` type keeps the bits, where OpenCL's would convert."""
    has_gnu = any(isinstance(type_, Vector) and type_.gnu for type_ in (source, target))
    numbers = isinstance(source, Numeric) and isinstance(target, Numeric)
    return has_gnu and numbers and source.size == target.size and source.unqualified() != target


def _vector_literal(cx: Context, vector: Vector, cast: Any) -> tree.Expr | None:
    """In `(int4)(a, b, c, d).x` the literal binds first, where C's grammar has the cast last."""
    holder, slot = cast, "expr"
    while True:
        inner = getattr(holder, slot)
        if isinstance(inner, c_ast.StructRef | c_ast.ArrayRef):
            holder, slot = inner, "name"
        elif isinstance(inner, syntax.Paren):
            break
        else:
            return None
    items = inner.inner.exprs if isinstance(inner.inner, c_ast.ExprList) else [inner.inner]
    span = cast.coord[0], inner.coord[1]
    values = [check(cx, item) for item in items]
    if len(values) == 1 and _reinterprets(values[0].type, vector):
        literal = intrinsics.reinterpreted(cx, values[0], vector, span)
    else:
        literal = members.vector_literal(cx, vector, values, span)
    setattr(holder, slot, Checked(literal, span))
    return check(cx, cast.expr)


def _compound_literal(cx: Context, node: Any) -> tree.Expr:
    at = node.coord[0]
    type_ = specifiers.type_name(cx, node.type)
    if not cx.body:
        writable = cx.generic and type_.space is not Space.CONSTANT
        type_ = type_.qualified(space=Space.GLOBAL if writable else Space.CONSTANT)
    elif type_.space not in (None, Space.PRIVATE):
        cx.fail(at, f"a compound literal in a function cannot be in __{type_.space} memory")
    else:
        type_ = type_.qualified(space=Space.PRIVATE)
    specifiers.check_object(cx, type_, at, "a compound literal", unsized=True)
    initializer, type_ = initializers.check(cx, node.init, type_, static=not cx.body)
    return tree.CompoundLiteral(initializer, type=type_, span=(at, node.init.coord[1]))


def _measure(cx: Context, node: syntax.Measure) -> tree.Expr:
    written = None
    if isinstance(node.operand, syntax.Declaration):
        type_ = specifiers.type_name(cx, node.operand)
    else:
        written = unevaluated(cx, node.operand)
        type_ = written.type
    if isinstance(type_, ImageType) and node.op != "vec_step":
        type_, written = SIZE_T, None  # to the drivers, an image is an address
    sized = conversions.is_complete(type_) or isinstance(type_, Void)
    if node.op == "vec_step" and isinstance(type_, Numeric):
        lanes = 4 if type_.width == 3 else type_.width
        return tree.Measure(node.op, type_, lanes, written, type=INT, span=node.coord)
    if node.op == "vec_step" or not sized:
        cx.fail(node.coord[0], f"cannot apply '{node.op}' to '{type_.unqualified()}'")
    amount = type_.size if node.op == "sizeof" else _alignment(type_, written)
    return tree.Measure(node.op, type_, amount, written, type=SIZE_T, span=node.coord)


def _alignment(type_: Type, written: tree.Expr | None) -> int:
    match written and without_parens(written):
        case tree.Name(tree.Variable(aligned=int(aligned))):
            return aligned
        case tree.Member(field=field):
            return max(1 if field.packed else type_.alignment, field.aligned or 1)
    return type_.alignment


def _offsetof(cx: Context, node: Any) -> tree.Expr:
    written, designator = node.args.exprs
    steps = []
    while not isinstance(designator, c_ast.ID):
        is_member = isinstance(designator, c_ast.StructRef)
        steps.append((is_member, designator.field if is_member else designator.subscript))
        designator = designator.name
    whole = type_ = specifiers.type_name(cx, written)
    offset = 0
    for is_member, step in [(True, designator), *reversed(steps)]:
        if is_member:
            path = members.field_path(cx, type_, step.name, step.coord[0])
            offset, type_ = offset + sum(field.offset for field in path), path[-1].type
        elif isinstance(type_, Array):
            type_ = type_.element
            offset += settled_integer(cx, step, "a subscript in 'offsetof'") * type_.size
        else:
            cx.fail(step.coord[0], f"cannot subscript '{type_}'")
    return tree.Measure("offsetof", whole, offset % (1 << 64), type=SIZE_T, span=node.coord)


def _call(cx: Context, node: Any) -> tree.Expr:
    if isinstance(node.name, c_ast.ID) and node.name.name == "__builtin_offsetof":
        return _offsetof(cx, node)
    return calls.call(cx, node)


def _generic(cx: Context, node: Any) -> tree.Expr:
    """`_Generic` leaves only the expression that it chooses."""
    control = conversions.value(cx, unevaluated(cx, node.expr))
    type_ = overloads.type_of(control)
    matches = [
        option
        for option in node.associations
        if option.type and overloads.interchangeable(specifiers.type_name(cx, option.type), type_)
    ] or [option for option in node.associations if option.type is None]
    if len(matches) != 1:
        how_many = "more than one" if matches else "no"
        cx.fail(control, f"'_Generic' has {how_many} choice for '{type_}'")
    chosen = check(cx, matches[0].expr)
    return tree.Paren(chosen, type=chosen.type, span=node.coord)


_RULES: dict[type, Callable[[Context, Any], tree.Expr]] = {
    c_ast.ID: lambda cx, node: names.name(cx, node.name, node.coord),
    c_ast.Constant: _constant,
    c_ast.UnaryOp: _unary,
    c_ast.BinaryOp: _binary,
    c_ast.Assignment: _assignment,
    c_ast.TernaryOp: _conditional,
    c_ast.ExprList: _comma,
    c_ast.ArrayRef: _index,
    c_ast.StructRef: _member,
    c_ast.Cast: _cast,
    c_ast.CompoundLiteral: _compound_literal,
    c_ast.FuncCall: _call,
    c_ast.GenericSelection: _generic,
    syntax.Paren: _paren,
    syntax.Strings: literals.string,
    syntax.Measure: _measure,
    syntax.TypeCall: lambda cx, node: intrinsics.type_call(cx, node),
    syntax.StatementExpr: lambda cx, node: statements.statement_expression(cx, node),
    Checked: lambda cx, node: node.expr,
}
