"""Operators in CUDA C++. Vectors get overloaded operators, so their expressions stay as written."""

from __future__ import annotations

from ...emit import printed
from ...emit.arithmetic import Arithmetic
from ...emit.expressions import is_half
from ...emit.printed import Printed
from ...language import tree
from ...language.types import Scalar, Type, Vector
from ...language.walk import without_parens
from ...lower import rewrites
from ..legalize.arithmetic import may_be_constant_zero, rounding_of
from .expressions import is_volatile_object

_UNFUSED = {"+": "add", "-": "sub", "*": "mul"}


class CudaArithmetic(Arithmetic):
    def assign(self, node: tree.Assign) -> Printed:
        expressions, target = self.expressions, without_parens(node.target)
        type_ = target.type.unqualified()
        if isinstance(target, tree.Swizzle) and len(target.lanes) > 1:
            base, lanes = rewrites.flattened(target)
            assert isinstance(base.type, Vector)
            helper = expressions.swizzle_helper("set", base.type.unqualified(), lanes)
            return printed.call(helper, [expressions.place(base), expressions.value(node.value)])
        if is_volatile_object(node.target):
            operands = (expressions.place(node.target), expressions.value(node.value))
            return printed.call(self.library.use("operators.write_volatile"), operands)
        if node.op and isinstance(type_, Vector):
            operand = _unwidened(node.value)
            right, name = operand.type.unqualified(), f"operator{node.op}="
            self._operator(node, type_, right)
            self.library.use("operators.compound", node.op, type_, right, name=name)
            value = expressions.assigned(operand)
        elif node.op and node.operation and not is_half(type_):
            value = self.right_operand(node.operation, node.value)
        else:
            value = expressions.assigned(node.value)
        return printed.assignment(expressions.place(node.target), node.op, value)

    def may_trap(self, divisor: tree.Expr) -> bool:
        return may_be_constant_zero(divisor)

    def contracted(self, node: tree.Binary) -> Printed | None:
        return None

    def manner(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> str:
        return rounding_of(op, type_, mode)

    def needs_helper(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> bool:
        if is_half(type_) and op != "/":  # `__half` has the other operators, correctly rounded
            return bool(rounding_of(op, type_, mode))
        return super().needs_helper(op, type_, right, mode)

    def by_helper(self, node: tree.Binary) -> Printed:
        type_, expressions = node.left.type.unqualified(), self.expressions
        manner = rounding_of(node.op, type_, node.mode)
        if isinstance(type_, Scalar) and manner == "alone":
            intrinsic = f"__{type_.name[0]}{_UNFUSED[node.op]}_rn"
            return printed.call(intrinsic, map(expressions.assigned, (node.left, node.right)))
        if manner or not isinstance(type_, Vector):
            return super().by_helper(node)
        left = _unwidened(node.left)
        right = _unwidened(node.right) if left is node.left else node.right
        self._operator(node, left.type.unqualified(), right.type.unqualified())
        return printed.infix(expressions.assigned(left), node.op, expressions.assigned(right))

    def unary_helper(self, node: tree.Unary, operand: Printed) -> Printed:
        type_ = node.operand.type.unqualified()
        if isinstance(type_, Vector):
            name = f"operator{node.op}"
            self.library.use("operators.unary", node.op, type_, node.type.unqualified(), name=name)
        return printed.prefix(node.op, operand)

    def _operator(self, node: tree.Binary | tree.Assign, left: Type, right: Type) -> None:
        result, name = node.type.unqualified(), f"operator{node.op}"
        self.library.use("operators.binary", node.op, left, right, result, "", name=name)


def _unwidened(expr: tree.Expr) -> tree.Expr:
    """The scalar that the checker widened to a vector; the operator takes it as it is."""
    if isinstance(expr, tree.Cast) and expr.implicit and isinstance(expr.operand.type, Scalar):
        return expr.operand
    return expr
