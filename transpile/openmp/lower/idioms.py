"""Takes an operation, and gives another form of it that is as accurate and vectorises better."""

from __future__ import annotations

from ...language import tree
from ...language.builtins import Cost, Operation
from ...language.folding import fold
from ...language.types import DOUBLE, FLOAT, UINT, ULONG, Pointer, Scalar, Type, Vector, is_integer
from ...lower.rewrites import converted, is_packed
from . import nodes
from .nodes import binary, builtin, number

_NEAR = 1e5  # radians, up to which a short reduction is accurate

Shortcut = tuple[tree.Expr, tree.Expr]  # a condition that nearly always holds, and the value then


def is_serial(node: tree.Node) -> bool:
    """Whether an operation that only computes would stop a loop from being vectorised."""
    match node:
        case tree.Binary("/" | "%", _, right) if is_integer(node.type) and node.type.size >= 8:
            divisor = fold(right)
            return not (isinstance(divisor, int) and divisor > 0 and divisor.bit_count() == 1)
        case nodes.Gather():
            return False
    return isinstance(node, tree.BuiltinCall) and node.overload.cost == Cost.SERIAL


def has_shortcut(expr: tree.Expr) -> bool:
    if isinstance(expr, tree.BuiltinCall):
        return expr.overload.row.operation == Operation.TRIGONOMETRIC and expr.type in (
            FLOAT,
            DOUBLE,
        )
    return isinstance(expr, tree.Binary) and is_serial(expr) and expr.type.size == ULONG.size


def shortcut(expr: tree.Expr) -> Shortcut:
    """The operands are cheap to repeat."""
    if isinstance(expr, tree.BuiltinCall):
        type_ = expr.overload.result
        small = binary(builtin("fabs", *expr.arguments), "<=", tree.Literal(_NEAR, type=type_))
        parameters = (expr.overload.name, type_)
        return small, nodes.Helper("math_trig.near", parameters, expr.arguments, type=type_)
    assert isinstance(expr, tree.Binary)  # a 64-bit division, mostly of an id by a size
    both = binary(converted(expr.left, ULONG), "|", expr.right)
    narrow = binary(converted(expr.left, UINT), expr.op, expr.right)
    return binary(binary(both, ">>", 31), "==", 0), converted(narrow, expr.type)


def is_narrow(type_: Type) -> bool:
    """Narrow values would make the compiler pack and unpack its vectors of 32-bit lanes."""
    return is_integer(type_) and type_.size < 4


def as_words(place: tree.Expr) -> list[tree.Expr] | None:
    """The 32-bit words of a vector of narrow integers in memory."""
    type_ = place.type
    if not (isinstance(type_, Vector) and is_narrow(type_.element) and type_.size >= 4):
        return None
    if type_.volatile or is_packed(place):
        return None
    word = UINT.qualified(const=type_.const, space=type_.space)
    first = tree.Cast(nodes.address(place), implicit=False, type=Pointer(word))
    return [nodes.element(first, number(k)) for k in range(type_.size // 4)]


def unpacked(words: list[tree.Expr], element: Scalar) -> list[tree.Expr]:
    shifts = range(0, 32, element.bits)
    return [converted(binary(word, ">>", shift), element) for word in words for shift in shifts]


def packed(lanes: list[tree.Expr], element: Scalar) -> list[tree.Expr]:
    count, words = 4 // element.size, []
    for first in range(0, len(lanes), count):
        word = number(0, UINT)
        for k, lane in enumerate(lanes[first : first + count]):
            bits = binary(converted(lane, UINT), "&", (1 << element.bits) - 1)
            word = binary(word, "|", binary(bits, "<<", k * element.bits))
        words.append(word)
    return words
