"""Takes an expression, and says which variable it is part of, or whose address it takes.

`s.a[i].x` is part of `s`, and `p[i]` of no variable. `&s.a` and an array that decays take
addresses.
"""

from __future__ import annotations

from ..language import tree
from ..language.types import Array, Pointer, Space


def base_of(place: tree.Expr) -> tree.Variable | tree.Expr:
    """What an lvalue is part of: a variable, `*pointer`, or an object without a name."""
    while True:
        match place:
            case tree.Name(tree.Variable() as variable):
                return variable
            case tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
                if isinstance(base.type, Pointer):
                    return tree.Deref(base, type=base.type.target)
                place = base
            case tree.Paren(inner):
                place = inner
            case _:
                return place


def root_variable(place: tree.Expr) -> tree.Variable | None:
    """The variable that an lvalue is part of, or None if it is reached through a pointer."""
    return base if isinstance(base := base_of(place), tree.Variable) else None


def is_private(variable: tree.Variable) -> bool:
    """Whether each work-item has its own."""
    return not variable.static and variable.type.space in (None, Space.PRIVATE)


def address_of(node: tree.Node) -> tree.Expr | None:
    """The lvalue whose address the node takes, with `&` or as an array that decays."""
    if isinstance(node, tree.Cast):
        return node.operand if isinstance(node.operand.type, Array) else None
    return node.operand if isinstance(node, tree.AddressOf) else None


def addressed(node: tree.Node) -> tree.Variable | None:
    """The private variable whose address this node takes, if it does."""
    variable = root_variable(place) if (place := address_of(node)) else None
    return variable if variable and is_private(variable) else None
