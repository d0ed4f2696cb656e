"""Where the language asks for a constant: lengths, labels, null pointers and static initialisers.

Like real compilers, this takes whatever folds, including a `const` variable's value.
"""

from __future__ import annotations

from ...language import tree
from ...language.folding import fold, folds, peek
from ...language.types import Array, Pointer, Space, Struct, Vector, Void, is_integer
from ...language.walk import without_parens
from .context import Context


def integer(cx: Context, expr: tree.Expr, what: str, *, stays: bool = False) -> int:
    """`stays` says that the tree keeps the expression, and nothing else depends on its value."""
    if not is_integer(expr.type):
        cx.fail(expr, f"{what} must be an integer, not '{expr.type.unqualified()}'")
    value = (peek if stays else fold)(expr, through_variables=True)
    if not isinstance(value, int):
        cx.fail(expr, f"{what} must be a constant")
    return value


def is_null(expr: tree.Expr) -> bool:
    """Whether it is 0 or `(void *)0`, which convert to a pointer into any address space."""
    match without_parens(expr):
        case tree.Cast(operand, type=Pointer(Void(space=Space.PRIVATE | Space.GENERIC))):
            return is_null(operand)
    return is_integer(expr.type) and peek(expr) == 0 and fold(expr) == 0  # records only a zero


def first_varying(expr: tree.Expr) -> tree.Expr | None:
    """The first part of an initialiser that is not known before the program runs."""
    match without_parens(expr):
        case tree.Literal() | tree.String():
            return None
        case tree.InitList(items=parts):
            for part in parts:
                if found := first_varying(part):
                    return found
            return None
        case tree.CompoundLiteral(initializer):
            return first_varying(initializer)
        case tree.Name(tree.Variable(type=Struct() as held, initializer=tree.Expr() as copied)):
            fixed = held.const or held.space is Space.CONSTANT
            return expr if not fixed or first_varying(copied) else None
    known = _is_address(expr) if isinstance(expr.type, Pointer) else folds(expr)
    return None if known else expr


def _is_address(expr: tree.Expr) -> bool:
    match without_parens(expr):
        case tree.Cast(operand) if isinstance(operand.type, Array):
            return _is_static(operand)
        case tree.Cast(operand):
            is_pointer = isinstance(operand.type, Pointer)
            return _is_address(operand) if is_pointer else is_null(operand)
        case tree.AddressOf(operand):
            return _is_static(operand)
        case tree.Binary(_, left, right):
            pointer, offset = (left, right) if isinstance(left.type, Pointer) else (right, left)
            return _is_address(pointer) and folds(offset)
        case tree.Conditional(condition, tree.Expr() as then, otherwise):
            return folds(condition) and _is_address(then) and _is_address(otherwise)
    return False


def _is_static(place: tree.Expr) -> bool:
    match without_parens(place):
        case tree.Name(tree.Variable(static=static)):
            return static
        case tree.String():
            return True
        case tree.CompoundLiteral(type=type_):
            return type_.space is not Space.PRIVATE
        case tree.Member(base, arrow=False):
            return _is_static(base)
        case tree.Member(base) | tree.Deref(base):
            return _is_address(base)
        case tree.Index(base, index) if not isinstance(base.type, Vector):
            inside = _is_static if isinstance(base.type, Array) else _is_address
            return inside(base) and folds(index)
    return False
