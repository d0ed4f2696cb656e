"""A pass for both targets: takes any node, and gives it with only expressions that C can spell.

    x << n              x << (n & 31)
    a ?: b              a ? a : b
    v.yx[0]             v.y
    v[i]                ((float *)&v)[i]
    h *= 2              h = h * 2           where the target has no such `*=`
    v.xy = w            ({ float2 lanes = w; v.x = lanes.x; v.y = lanes.y; })

`printf` becomes the target's (printf.py), and a conversion under a rounding pragma names its mode.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ..analysis.effects import discarded
from ..language import tree
from ..language.builtins import Operation, exact_overload
from ..language.folding import fold, holds, peek
from ..language.types import BOOL, CHAR, HALF, INT, Array, Numeric, Pointer, Scalar, Type, Vector
from ..language.walk import map_children, without_parens
from . import rewrites
from .printf import NativePrintf, lower_printf

N = TypeVar("N", bound=tree.Node)
Update = tree.Assign | tree.Step

_UNBOUNDED = 128  # no integer has more bits, so every count from here on needs a mask


def has_operator(node: Update) -> bool:
    """Whether C's own `op=`, `++` or `--` does this. It never assigns several lanes."""
    if isinstance(node, tree.Step):
        types = [node.operand.type.unqualified()]
    else:
        types = [node.target.type.unqualified(), (node.operation or node.type).unqualified()]
    if any(isinstance(type_, Vector) or type_ == HALF for type_ in types):
        return False
    if isinstance(node, tree.Step) and types == [BOOL]:
        return False
    return node.mode.rounding == "rte" or not any(map(is_floating, types))


def is_floating(type_: Type) -> bool:
    return isinstance(type_, Numeric) and type_.element.floating


def is_half(type_: Type) -> bool:
    return isinstance(type_, Scalar) and type_.name == "half"


def lower_expressions(root: N, is_native: Callable[[Update], bool] = has_operator) -> N:
    """`is_native` says which steps, compound assignments and stores to several lanes may stay."""
    unused = discarded(root)

    def lower(node: Any) -> Any:
        while isinstance(node, tree.Expr):
            is_used = node not in unused
            if (new := _rewritten(node, is_native, is_used)) is node:
                break
            node = replace(new, span=node.span)
            unused.update(discarded(node if is_used else tree.ExprStmt(node)))
        if isinstance(node, tree.Measure) and node.written:
            return replace(node, written=lower(node.written))
        return map_children(node, lower)

    result: N = lower(root)
    return result


def _rewritten(node: tree.Expr, is_native: Callable[[Update], bool], used: bool) -> tree.Expr:
    """One step for the node itself; the very same node if it needs none."""
    match node:
        case tree.Binary("<<" | ">>", left, count) if needs_mask(count, left.type):
            return replace(node, right=_masked(count, left.type))
        case tree.Assign(op, target, value, operation):
            place = without_parens(target)
            if isinstance(place, tree.Swizzle) and len(place.lanes) > 1:
                if op:
                    return rewrites.as_plain_assignment(node)
                if not is_native(node):
                    return rewrites.as_lane_assignments(place, value, used=used)
            elif op and not is_native(node):
                return rewrites.as_plain_assignment(node)
            elif op in ("<<", ">>") and operation and needs_mask(value, operation):
                return replace(node, value=_masked(value, operation))
        case tree.Step() if not is_native(node):
            return rewrites.as_compound_assignment(node, used=used)
        case tree.Conditional(then=None):
            return rewrites.with_explicit_condition(node)
        case tree.Swizzle(tree.Deref(pointer, span=None), [lane], arrow=False):
            return tree.Swizzle(pointer, (lane,), True, type=node.type)
        case tree.Swizzle(base, lanes, arrow) if len(lanes) > 1 or not arrow:
            if (flat := rewrites.flattened(node))[0] is not base:
                return tree.Swizzle(*flat, type=node.type)
        case tree.Cast(operand, type=Vector(element)) if isinstance(operand.type, Scalar):
            if (scalar := rewrites.converted(operand, element, node.mode)) is not operand:
                return replace(node, operand=scalar)
        case tree.Index(tree.Expr(type=Vector() as vector)):
            return _lane(node, vector)
        case tree.BuiltinCall(overload) if not isinstance(node, NativePrintf):
            return lower_printf(node, used=used) if overload.variadic else _with_rounding(node)
    return node


def _with_rounding(call: tree.BuiltinCall) -> tree.Expr:
    overload, rounding = call.overload, call.mode.rounding
    if rounding == "rte" or overload.rounding:
        return call
    converts = overload.row.operation is Operation.CONVERT and is_floating(overload.result)
    if not (converts or overload.row.operation is Operation.STORE_HALF):
        return call
    named = exact_overload(f"{overload.name}_{rounding}", *overload.parameters)
    return replace(call, overload=named)


def _lane(node: tree.Index, vector: Vector) -> tree.Expr:
    """A lane of a value that has no address stays an `Index`."""
    base, index = node.base, node.index
    if isinstance(lane := fold(index), int) and 0 <= lane < vector.width:
        return tree.Swizzle(base, (lane,), type=node.type)
    if isinstance(swizzle := without_parens(base), tree.Swizzle):
        whole, lanes = rewrites.flattened(swizzle)
        table = tree.String(bytes(lanes), type=Array(CHAR, len(lanes) + 1))
        return tree.Index(whole, tree.Index(table, index, type=CHAR), type=node.type)
    if not rewrites.is_place(base):
        return node
    held = base.type
    element = vector.element.qualified(const=held.const, volatile=held.volatile, space=held.space)
    first = tree.Cast(tree.AddressOf(base, type=Pointer(held)), False, type=Pointer(element))
    return tree.Index(first, index, type=node.type)


def _masked(count: tree.Expr, shifted: Type) -> tree.Expr:
    assert isinstance(shifted, Scalar)
    type_ = count.type.unqualified()
    mask = tree.Literal(shifted.bits - 1, type=INT)
    return tree.Paren(tree.Binary("&", count, mask, type=type_), type=type_)


def needs_mask(count: tree.Expr, shifted: Type) -> bool:
    """It does not if it is a small constant or the author has masked it. A helper masks lanes."""
    if not isinstance(shifted, Scalar):
        return False
    if isinstance(peek(count), int):
        return not (holds(count, ">=", 0) and holds(count, "<", shifted.bits))
    most, constants = _greatest(count)
    if most >= shifted.bits:
        return True
    for constant in constants:
        fold(constant)
    return False


def _greatest(expr: tree.Expr) -> tuple[int, list[tree.Expr]]:
    """A bound on an integer that cannot be negative, and the constants that it rests on."""
    most, constants = _UNBOUNDED, []
    match without_parens(expr):
        case tree.Binary("&", left, right):
            return min(_greatest(left), _greatest(right), key=lambda bound: bound[0])
        case tree.Binary("+" | "*" | "<<" as op, left, right):
            (a, of_left), (b, of_right) = _greatest(left), _greatest(right)
            if max(a, b) < _UNBOUNDED:
                most, constants = {"+": a + b, "*": a * b, "<<": a << b}[op], of_left + of_right
        case other if isinstance(value := peek(other), int) and value >= 0:
            most, constants = value, [other]
    return min(most, _UNBOUNDED), constants
