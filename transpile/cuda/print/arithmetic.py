"""Operators in CUDA C++. Vectors get overloaded operators, so their expressions stay as written."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...emit import printed
from ...emit.arithmetic import Arithmetic, is_floating
from ...emit.expressions import is_half
from ...emit.printed import Printed
from ...language import tree
from ...language.folding import fold
from ...language.types import Pointer, Scalar, Type, Vector, Void, is_integer
from ...language.walk import without_parens
from ...lower import rewrites
from .expressions import is_volatile_object
from .geometry import fits_32_bits

if TYPE_CHECKING:
    from ...emit.printer import Printer
    from .printer import CudaPrinter

_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


class CudaArithmetic(Arithmetic):
    printer: CudaPrinter

    def __init__(self, printer: Printer) -> None:
        super().__init__(printer)
        # The right operands of the products that may fuse with a sum, or that can reach none.
        self._fusable: set[tree.Expr] = set()

    def binary(self, node: tree.Binary) -> Printed:
        if node.op in ("+", "-") and any(map(_is_void_pointer, (node.left, node.right))):
            operands = [
                printed.cast("char *", self.expressions.value(side))
                if _is_void_pointer(side)
                else self.expressions.value(side)
                for side in (node.left, node.right)
            ]
            return self.expressions.cast(
                node.type, printed.infix(operands[0], node.op, operands[1])
            )
        if node.op in _COMPARISONS and _compares_in_32_bits(node):
            left, right = map(self.printer.expressions.assigned, (node.left, node.right))
            return printed.infix(left, node.op, right)
        return super().binary(node)

    def step(self, node: tree.Step) -> Printed:
        if _is_void_pointer(node.operand):
            used = node not in self.printer.discarded
            return self.expressions.value(rewrites.as_compound_assignment(node, used=used))
        return super().step(node)

    def assign(self, node: tree.Assign) -> Printed:
        target = node.target.type.unqualified()
        if node.op in ("+", "-"):
            self._leave_plain(node.mode, node.value)
            self.printer.geometry.narrow(node.value, target)
        if node.op and isinstance(target, Vector) and self._has_compound_operator(node):
            value = self._unwidened(node.value)
            right = value.type.unqualified()
            self._operator(tree.Binary(node.op, node.target, value, type=target), target, right)
            self.library.use(
                "operators.compound", node.op, target, right, name=f"operator{node.op}="
            )
            place = self.expressions.address_operand(node.target)
            return printed.assignment(place, node.op, self.expressions.assigned(value))
        return super().assign(node)

    def may_trap(self, divisor: tree.Expr) -> bool:
        """A GPU never traps, but its compiler deletes code that divides by a constant zero."""
        return fold(divisor, through_variables=True) == 0

    def contracted(self, node: tree.Binary) -> Printed | None:
        self._leave_plain(node.mode, node.left, node.right)
        return None

    def _leave_plain(self, mode: tree.FloatMode, *operands: tree.Expr) -> None:
        for side in map(without_parens, operands if mode.contract == "on" else ()):
            if isinstance(side, tree.Binary) and side.op == "*":
                self._fusable.add(side.right)

    def manner(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> str:
        """nvcc fuses any product with any sum, unless one of them is an `_rn` intrinsic."""
        if directed := super().manner(op, type_, right, mode):
            return directed
        if mode.contract == "off":
            alone = op in ("+", "-", "*")
        else:
            alone = mode.contract == "on" and op == "*" and right not in self._fusable
            alone &= not self.printer.program.options.unsafe_math
        return "alone" if alone and is_floating(type_) else ""

    def needs_helper(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> bool:
        if is_half(type_) and op != "/":  # `__half` has the other operators, correctly rounded
            return bool(self.manner(op, type_, right, mode))
        return super().needs_helper(op, type_, right, mode)

    def needs_plain_assignment(self, node: tree.Assign) -> bool:
        return self.changes_meaning(node) or _is_void_pointer(node.target)

    def by_helper(self, node: tree.Binary) -> Printed:
        type_, expressions = node.left.type.unqualified(), self.expressions
        manner = self.manner(node.op, type_, node.right, node.mode)
        if isinstance(type_, Scalar) and manner == "alone":
            intrinsic = f"__{type_.name[0]}{ {'+': 'add', '-': 'sub', '*': 'mul'}[node.op] }_rn"
            return printed.call(intrinsic, map(expressions.assigned, (node.left, node.right)))
        if manner or not isinstance(type_, Vector):
            return super().by_helper(node)
        left = self._unwidened(node.left)
        right = self._unwidened(node.right) if left is node.left else node.right
        self._operator(node, left.type.unqualified(), right.type.unqualified())
        return printed.infix(expressions.assigned(left), node.op, expressions.assigned(right))

    def unary_helper(self, node: tree.Unary, operand: Printed) -> Printed:
        type_ = node.operand.type.unqualified()
        if isinstance(type_, Vector):
            name = f"operator{node.op}"
            self.library.use("operators.unary", node.op, type_, node.type.unqualified(), name=name)
        return printed.prefix(node.op, operand)

    def store(self, node: tree.Assign) -> Printed:
        if not is_volatile_object(node.target):
            return super().store(node)
        operands = (self.expressions.place(node.target), self.expressions.value(node.value))
        return printed.call(self.library.use("operators.write_volatile"), operands)

    def assign_lanes(self, node: tree.Assign, target: tree.Swizzle) -> Printed:
        base, lanes = rewrites.flattened(target)
        if base.type.volatile or rewrites.is_packed(base) or not rewrites.is_place(base):
            return super().assign_lanes(node, target)
        assert isinstance(base.type, Vector)
        helper = self.swizzle_helper("set", base.type.unqualified(), lanes)
        expressions = self.expressions
        return printed.call(helper, [expressions.place(base), expressions.value(node.value)])

    def _has_compound_operator(self, node: tree.Assign) -> bool:
        target = node.target
        return not (
            target.type.volatile
            or rewrites.is_packed(target)
            or not rewrites.is_place(target)
            or self.manner(node.op, target.type, node.value, node.mode)
        )

    def _operator(self, node: tree.Binary, left: Type, right: Type) -> None:
        result, name = node.type.unqualified(), f"operator{node.op}"
        self.library.use("operators.binary", node.op, left, right, result, "", name=name)

    @staticmethod
    def _unwidened(expr: tree.Expr) -> tree.Expr:
        """The scalar that the checker widened to a vector; the operator takes it as it is."""
        if isinstance(expr, tree.Cast) and expr.implicit and isinstance(expr.operand.type, Scalar):
            assert isinstance(expr.type, Vector)
            return rewrites.converted(expr.operand, expr.type.element, expr.mode)
        return expr


def _compares_in_32_bits(node: tree.Binary) -> bool:
    """`threadIdx.x < n` needs no cast: a negative `int` is above every id at either width."""
    sides = (node.left, node.right)
    return any(map(fits_32_bits, sides)) and all(
        fits_32_bits(side)
        or (
            isinstance(side, tree.Cast)
            and side.implicit
            and is_integer(side.operand.type)
            and side.operand.type.size <= 4
        )
        for side in sides
    )


def _is_void_pointer(expr: tree.Expr) -> bool:
    return isinstance(expr.type, Pointer) and isinstance(expr.type.target, Void)
