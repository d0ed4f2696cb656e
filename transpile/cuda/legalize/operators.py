"""Gives vectors overloaded operators, so that their expressions stay as written, and calls a helper
for what no operator can do.

    v * 2.0f        as it is, with `operator*(float4, float)` defined
    v.xy = w        cl_set_xy(v, w)
    m ? v : w       cl_choose(m, v, w)
    *shared = v     cl_write_volatile(*shared, v)        C++ cannot copy a `volatile` struct
"""

from __future__ import annotations

from dataclasses import replace
from typing import TypeGuard

from ...emit.library import overloaded_name
from ...language import builtins, tree
from ...language.types import Pointer, Scalar, Struct, Type, Vector, is_wide
from ...language.walk import children, map_children, without_parens
from ...lower import rewrites
from ...lower.expressions import is_floating, is_half
from ...lower.helpers import Helper, HelperCalls, Intrinsic
from ..module import Module
from ..nodes import Path
from .arithmetic import may_be_constant_zero, rounding_of
from .overloads import converts_half

_UNFUSED = {"+": "add", "-": "sub", "*": "mul"}


def call_helpers(module: Module) -> None:
    module.items = list(map(_CudaHelperCalls(module).lower, module.items))


class _CudaHelperCalls(HelperCalls):
    def __init__(self, module: Module) -> None:
        self._operators = module.operators

    def expression(self, node: tree.Expr) -> tree.Expr:
        match node:
            case tree.Assign():
                return self._assign(node)
            case tree.BuiltinCall():
                return _with_scalars(node)
        return super().expression(node)

    def binary(self, node: tree.Binary) -> tree.Expr:
        op, type_, manner = node.op, node.left.type, self.manner(node)
        if isinstance(type_, Scalar) and manner == "alone":
            intrinsic = f"__{type_.name[0]}{_UNFUSED[op]}_rn"
            return Intrinsic(intrinsic, [node.left, node.right], type=node.type)
        if not isinstance(type_, Vector):
            return super().binary(node)
        left = _unwidened(node.left)
        right = _unwidened(node.right) if left is node.left else node.right
        types = (left.type.unqualified(), right.type.unqualified(), node.type.unqualified())
        if manner:
            name = f"cl_{_UNFUSED.get(op, 'div')}_{'rn' if manner == 'alone' else manner}"
            helper = Helper("operators.binary", (op, *types, manner), name)
            return Intrinsic(helper, [left, right], type=node.type)
        self._define("binary", op, *types, "")
        return replace(node, left=left, right=right)

    def manner(self, node: tree.Binary) -> str:
        return rounding_of(node.op, node.left.type, node.mode)

    def lacks(self, node: tree.Binary) -> bool:
        if is_floating(node.left.type):  # `__half` has the other operators, correctly rounded
            return is_half(node.left.type) and node.op == "/"
        return node.op in ("/", "%") and may_be_constant_zero(node.right)

    def unary(self, node: tree.Unary) -> tree.Expr:
        if isinstance(type_ := node.operand.type.unqualified(), Vector):
            self._define("unary", node.op, type_, node.type.unqualified())
        return node

    def truth(self, condition: tree.Expr) -> tree.Expr:
        return condition

    def selection(self, node: tree.Conditional) -> tree.Expr:
        assert node.then
        types = (node.type.unqualified(), node.condition.type.unqualified())
        arguments = [node.condition, node.then, node.otherwise]
        return Intrinsic(Helper("operators.choose", types, "cl_choose"), arguments, type=node.type)

    def for_type(self, name: str, vector: Vector) -> str:
        return name

    def conversion(self, node: tree.Cast) -> tree.Expr:
        return node if converts_half(node) else super().conversion(node)

    def _assign(self, node: tree.Assign) -> tree.Expr:
        target = without_parens(node.target)
        if isinstance(target, tree.Swizzle) and len(target.lanes) > 1:
            base, lanes = rewrites.flattened(target)
            helper = self.swizzle("set", base.type, lanes)
            return Intrinsic(helper, [base, node.value], type=node.type)
        if not (node.op and isinstance(type_ := target.type.unqualified(), Vector)):
            return node
        value = _unwidened(node.value)
        self._define("binary", node.op, type_, value.type.unqualified(), type_, "")
        self._define("compound", node.op, type_, value.type.unqualified())
        return replace(node, value=value)

    def _define(self, kind: str, op: str, *parameters: Type | str) -> None:
        name = f"operator{op}{'=' if kind == 'compound' else ''}"
        self._operators[Helper(f"operators.{kind}", (op, *parameters), name)] = None


def _unwidened(expr: tree.Expr) -> tree.Expr:
    """The scalar that the checker widened to a vector; our overload takes it as it is."""
    if isinstance(expr, tree.Cast) and expr.implicit and isinstance(expr.operand.type, Scalar):
        return expr.operand if isinstance(expr.type, Vector) else expr
    return expr


def _with_scalars(call: tree.BuiltinCall) -> tree.Expr:
    """`pow(v, 2.0f)` gets an overload of its own, if its other arguments tell it from the rest."""
    overload, given = call.overload, list(map(_unwidened, call.arguments))
    widened = {old.type for old, new in zip(call.arguments, given, strict=True) if old is not new}
    types = tuple(argument.type.unqualified() for argument in given)
    if not (widened and overload.row.lanewise and widened <= set(types)):
        return call
    shapes = (list(map(type, other.parameters)) for other in builtins.overloads(overload.name))
    if (shape := list(map(type, types))) in shapes or Pointer in shape:
        return call
    helper = Helper("operators.widening", (overload, types), overloaded_name(overload))
    return Intrinsic(helper, given, type=call.type)


def copy_volatile_objects(module: Module) -> None:
    """Vectors and `half` are structs too. Their helpers copy them a word at a time."""

    def change(node: tree.Node) -> tree.Node:
        def read(child: tree.Node) -> tree.Node:
            if _is_volatile_object(child) and child is not place and rewrites.is_place(child):
                helper = Helper("operators.read_volatile")
                return Intrinsic(helper, [child], type=child.type.unqualified())
            return child

        place = _place_in(node)
        node = map_children(node, read)
        if isinstance(node, tree.Assign) and _is_volatile_object(node.target):
            helper, operands = Helper("operators.write_volatile"), [node.target, node.value]
            return Intrinsic(helper, operands, type=node.type, span=node.span)
        return node

    if any(map(_is_volatile_object, module.find(tree.Expr))):
        module.rewrite(tree.Node, change, lambda n: any(map(_is_volatile_object, children(n))))


def _is_volatile_object(node: tree.Node) -> TypeGuard[tree.Expr]:
    if not (isinstance(node, tree.Expr) and node.type.volatile):
        return False
    return isinstance(node.type, Struct | Vector) or is_half(node.type) or is_wide(node.type)


def _place_in(node: tree.Node) -> tree.Expr | None:
    """The child that is not read."""
    match node:
        case tree.Member(base) | tree.Swizzle(base) | Path(base) | tree.Paren(base):
            return base
        case tree.AddressOf(place) | tree.Assign(_, place) | tree.AsmOperand(_, place):
            return place
    return None
