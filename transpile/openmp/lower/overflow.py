"""Makes signed overflow wrap with no flag: takes code, and gives it with unsigned arithmetic.

    y * width + x    ->    (int)((uint)y * width + x)
    sum += v         ->    sum += (uint)v

The other operand is left for C to convert. What cannot overflow stays as it is.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeGuard

from ...analysis.effects import discarded
from ...language import tree
from ...language.types import SCALARS, Scalar, Type, is_integer
from ...language.walk import map_children, without_parens
from ...lower import rewrites
from ...lower.rewrites import converted
from . import nodes

_OVERFLOWING = ("+", "-", "*", "<<")


def with_wrapping(body: tree.Block) -> tree.Block:
    unused = discarded(body)

    def change(node: Any) -> Any:
        match node:
            case tree.Declarator(tree.Variable(static=True)):
                return node
            case tree.Case():
                return replace(node, body=change(node.body))
            case tree.For(start, condition, step, inner) if step and _stays_in_range(node):
                parts = {"start": change(start), "condition": change(condition)}
                return replace(node, body=change(inner), **parts)
            case tree.Step(_, operand) if _is_signed(operand.type) and operand.type.size >= 4:
                postfix = node.postfix and node not in unused
                return _stepped(replace(node, operand=change(operand), postfix=postfix))
            case tree.Assign("<<", operation=operation) if operation and _is_signed(operation):
                return change(rewrites.as_plain_assignment(node))
            case tree.Assign(op, target, value, operation) if op in _OVERFLOWING and operation:
                if _is_signed(operation):
                    value = as_unsigned(value)
                    return replace(node, target=change(target), value=value, operation=value.type)
            case tree.Expr() if _may_overflow(node):
                return converted(as_unsigned(node), node.type)
        return map_children(node, change)

    def as_unsigned(expr: tree.Expr) -> tree.Expr:
        type_, expr = _unsigned(expr.type), without_parens(expr)
        if not _may_overflow(expr):
            return converted(change(expr), type_)
        if isinstance(expr, tree.Unary):
            return replace(expr, operand=as_unsigned(expr.operand), type=type_)
        assert isinstance(expr, tree.Binary)
        nested = expr.op != "<<" and _may_overflow(without_parens(expr.right))
        right = as_unsigned(expr.right) if nested else change(expr.right)
        return replace(expr, left=as_unsigned(expr.left), right=right, type=type_)

    changed: tree.Block = change(body)
    return changed


def _is_signed(type_: Type) -> TypeGuard[Scalar]:
    return isinstance(type_, Scalar) and is_integer(type_) and type_.signed


def _unsigned(type_: Type) -> Scalar:
    assert isinstance(type_, Scalar)
    return SCALARS[f"u{type_.name}"]


def _may_overflow(expr: tree.Expr) -> bool:
    if not (isinstance(expr, tree.Binary | tree.Unary) and expr.op in _OVERFLOWING):
        return False
    if not _is_signed(expr.type) or (isinstance(expr, tree.Unary) and expr.op == "+"):
        return False
    if isinstance(expr, tree.Binary) and not is_integer(expr.left.type):  # two pointers
        return False
    return expr.op == "<<" or _magnitude(expr) > expr.type.greatest


def _magnitude(expr: tree.Expr, depth: int = 4) -> int:
    """A bound on the absolute value of an integer, before any wrapping."""
    assert isinstance(expr.type, Scalar)
    most = expr.type.greatest + 1
    match without_parens(expr):
        case tree.Literal(int(value)):
            return abs(value)
        case _ if not expr.type.signed:
            return most
        case tree.Cast(operand) if is_integer(operand.type):
            return min(most, _magnitude(operand, depth))
        case tree.Unary("-", operand):
            return _magnitude(operand, depth)
        case tree.Binary("+" | "-" | "*" as op, left, right) if depth and is_integer(left.type):
            a, b = _magnitude(left, depth - 1), _magnitude(right, depth - 1)
            return a * b if op == "*" else a + b
    return most


def _stays_in_range(loop: tree.For) -> bool:
    """Whether it steps by one towards a bound of its own type, as in `i < n; i++`."""
    step, test = loop.step, loop.condition
    if not (isinstance(step, tree.Step) and isinstance(test, tree.Binary)):
        return False
    counter = nodes.named(step.operand)
    declared = isinstance(loop.start, tree.Declaration) and any(
        declarator.symbol is counter for declarator in loop.start.declarators
    )
    towards = test.op == {"++": "<", "--": ">"}[step.op] and nodes.named(test.left) is counter
    return declared and towards and counter not in nodes.written(loop.body) | nodes.written(test)


def _stepped(step: tree.Step) -> tree.Expr:
    """`x++` is `(int)((x += 1u) - 1u)`."""
    type_ = step.type.unqualified()
    one = nodes.number(1, _unsigned(type_))
    after = tree.Assign(step.op[0], step.operand, one, one.type, type=type_, span=step.span)
    if not step.postfix:
        return after
    back = "-" if step.op == "++" else "+"
    return converted(tree.Binary(back, after, one, type=one.type), type_)
