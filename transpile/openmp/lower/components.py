"""Takes an operation on vectors and one component of each operand, and gives that of the result."""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.builtins import Operation, exact_overload
from ...language.folding import fold
from ...language.types import (
    FLOAT,
    HALF,
    INT,
    UINT,
    USHORT,
    Pointer,
    Scalar,
    Type,
    Vector,
    integer_like,
)
from ...lower.rewrites import converted
from . import nodes

TESTS = frozenset({"<", "<=", ">", ">=", "==", "!="})


def zero(type_: Type) -> tree.Expr:
    floating = isinstance(type_, Scalar) and type_.floating
    return tree.Literal(0.0 if floating else 0, type=type_.unqualified())


def is_truth(value: tree.Expr) -> bool:
    """Whether it is sure to be 1 or 0."""
    if isinstance(value, tree.Binary):
        return value.op in TESTS or (
            value.op in "&|" and is_truth(value.left) and is_truth(value.right)
        )
    return isinstance(value, tree.Unary) and value.op == "!"


def truth(value: tree.Expr) -> tree.Expr:
    """1 or 0, as an `int`."""
    if is_truth(value):
        return value
    if value.type.unqualified() == HALF:
        value = converted(value, FLOAT)
    value = value if isinstance(value.type, Pointer) else _promoted(value)
    return tree.Binary("!=", value, zero(value.type), type=INT)


def logical(op: str, left: tree.Expr, right: tree.Expr) -> tree.Expr:
    """`&&` or `||` with no branch, for operands that are safe to compute."""
    return nodes.binary(truth(left), op[0], truth(right))


def binary(node: tree.Binary, left: tree.Expr, right: tree.Expr) -> tree.Expr:
    assert isinstance(node.type, Vector)
    op, element = node.op, node.type.element
    if op in ("&&", "||"):
        return _all_bits(logical(op, left, right), element)
    left, right = _promoted(left), _promoted(right)
    if op in TESTS:
        return _all_bits(tree.Binary(op, left, right, type=INT), element)
    if op == "*" and element == USHORT:  # which may overflow an `int`
        left, right = converted(left, UINT), converted(right, UINT)
    if op in ("<<", ">>"):
        right = nodes.binary(right, "&", element.bits - 1)
    return converted(tree.Binary(op, left, right, node.mode, type=left.type.unqualified()), element)


def unary(node: tree.Unary, operand: tree.Expr) -> tree.Expr:
    assert isinstance(node.type, Vector)
    if node.op == "!":
        return _all_bits(nodes.negation(operand), node.type.element)
    operand = _promoted(operand)
    result = tree.Unary(node.op, operand, type=operand.type.unqualified())
    return converted(result, node.type.element)


def selection(mask: tree.Expr, then: tree.Expr, otherwise: tree.Expr) -> tree.Expr:
    assert isinstance(mask.type, Scalar)
    signed = _promoted(converted(mask, integer_like(mask.type, signed=True)))
    return nodes.choice(nodes.binary(signed, "<", 0), then, otherwise)


def chosen(index: tree.Expr, options: list[tree.Expr]) -> tree.Expr:
    """The option that the low bits of an index pick. There is a power of two of them."""
    if isinstance(known := fold(index), int):
        return options[known % len(options)]
    if (half := len(options) // 2) == 0:
        return options[0]
    high = nodes.binary(nodes.binary(_promoted(index), "&", half), "!=", 0)
    return nodes.choice(high, chosen(index, options[half:]), chosen(index, options[:half]))


def call(node: tree.BuiltinCall, arguments: list[tree.Expr]) -> tree.Expr:
    """A lanewise built-in."""
    overload = node.overload
    assert isinstance(overload.result, Vector)
    element, name = overload.result.element, overload.name
    if overload.row.operation in (Operation.CONVERT, Operation.REINTERPRET):
        name = name.replace(overload.result.name, element.name)
    scalar = exact_overload(name, *(argument.type.unqualified() for argument in arguments))
    result = replace(node, overload=scalar, arguments=arguments, type=scalar.result)
    tests = overload.row.operation in (Operation.TEST, Operation.CLASSIFY)
    return _all_bits(result, element) if tests else result


def _all_bits(holds: tree.Expr, element: Scalar) -> tree.Expr:
    return converted(tree.Unary("-", holds, type=INT), element)


def _promoted(value: tree.Expr) -> tree.Expr:
    narrow = isinstance(value.type, Scalar) and not value.type.floating and value.type.bits < 32
    return converted(value, INT) if narrow else value
