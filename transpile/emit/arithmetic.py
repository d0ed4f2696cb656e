"""Prints operators as C, with OpenCL's meaning. The CUDA target overrides what C++ can say better.

The target's own operator serves for most scalars. A helper serves for vectors and `half`, for a
directed rounding mode, and for a division that could trap. Shift counts are masked.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..language import tree
from ..language.folding import peek
from ..language.types import Numeric, Pointer, Scalar, Type, Vector, is_integer
from ..language.walk import without_parens
from ..lower import rewrites
from ..lower.expressions import is_floating as is_floating
from ..lower.expressions import needs_mask
from . import printed
from .expressions import is_half
from .library import lane_name, suffix
from .printed import POSTFIX, Printed

if TYPE_CHECKING:
    from .printer import Printer

WORDS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder",
    "&": "and", "|": "or", "^": "xor", "<<": "shift_left", ">>": "shift_right",
    "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal",
    ">": "greater", ">=": "greater_equal", "&&": "both", "||": "either",
}  # fmt: skip
_UNARY_WORDS = {"-": "negate", "~": "complement", "!": "not"}


class Arithmetic:
    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.library = printer.library
        self.expressions = printer.expressions

    def binary(self, node: tree.Binary) -> Printed:
        op, left, right = node.op, node.left, node.right
        type_, expressions = left.type.unqualified(), self.expressions
        if op in ("&&", "||") and not isinstance(type_, Vector):
            return printed.infix(expressions.condition(left), op, expressions.condition(right))
        if contracted := self.contracted(node):
            return contracted
        if self.needs_helper(op, type_, right, node.mode):
            return self.by_helper(node)
        return printed.infix(expressions.operand(left), op, self.right_operand(op, type_, right))

    def assign(self, node: tree.Assign) -> Printed:
        expressions, target = self.expressions, without_parens(node.target)
        several_lanes = isinstance(target, tree.Swizzle) and len(target.lanes) > 1
        if not node.op:
            if isinstance(target, tree.Swizzle) and several_lanes:
                return self.assign_lanes(node, target)
            return self.store(node)
        assert node.operation
        if several_lanes or self.needs_plain_assignment(node):
            plain = rewrites.as_plain_assignment(node)
            if node in self.printer.discarded:
                self.printer.discarded.add(plain)
            return expressions.value(plain)
        value = self.right_operand(node.op, node.operation, node.value)
        return printed.assignment(expressions.address_operand(node.target), node.op, value)

    def step(self, node: tree.Step) -> Printed:
        type_ = node.operand.type
        directed = is_floating(type_) and node.mode.rounding != "rte"
        boolean = isinstance(type_, Scalar) and type_.name == "bool"
        if isinstance(type_, Vector) or is_half(type_) or directed or boolean:
            used = node not in self.printer.discarded
            return self.expressions.value(rewrites.as_compound_assignment(node, used=used))
        operand = self.expressions.address_operand(node.operand)
        if node.postfix:
            return Printed(operand.at(POSTFIX) + node.op)
        return printed.prefix(node.op, operand)

    def unary(self, node: tree.Unary) -> Printed:
        op, type_, expressions = node.op, node.operand.type.unqualified(), self.expressions
        if op == "!" and not isinstance(type_, Vector):
            return printed.prefix(op, expressions.condition(node.operand))
        if not (isinstance(type_, Vector) or is_half(type_)):
            return printed.prefix(op, expressions.operand(node.operand))
        operand = expressions.value(node.operand)
        return operand if op == "+" else self.unary_helper(node, operand)

    def swizzle_helper(self, kind: str, vector: Vector, lanes: tuple[int, ...]) -> str:
        """The helper that reads ("swizzle") or writes ("set") several lanes."""
        letters = "".join(lane_name(vector, lane)[-1] for lane in lanes)
        name = f"cl_{kind}_{'s' * (vector.width > 4)}{letters}"
        if not self.library.dialect.overloads:
            name += suffix((vector,))
        return self.library.use(f"operators.{kind}", vector, lanes, name=name)

    def needs_helper(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> bool:
        if isinstance(type_, Vector) or is_half(type_):
            return True
        if is_floating(type_):
            return bool(self.manner(op, type_, right, mode))
        return op in ("/", "%") and self.may_trap(right)

    def manner(self, op: str, type_: Type, right: tree.Expr, mode: tree.FloatMode) -> str:
        """How a floating-point operation must be rounded, where the target's way will not do."""
        directed = is_floating(type_) and op in ("+", "-", "*", "/") and mode.rounding != "rte"
        return mode.rounding if directed else ""

    # What C++ does differently

    def may_trap(self, divisor: tree.Expr) -> bool:
        return peek(divisor) in (None, 0, -1)

    def needs_plain_assignment(self, node: tree.Assign) -> bool:
        assert node.operation
        if is_floating(node.operation) and node.op in "+-" and _product(node.value):
            return True  # so that it can be contracted
        return self.changes_meaning(node)

    def changes_meaning(self, node: tree.Assign) -> bool:
        """Whether the target's own compound assignment would do something else."""
        assert node.operation
        rounds = is_floating(node.target.type) and node.mode.rounding != "rte"
        helped = self.needs_helper(node.op, node.operation, node.value, node.mode)
        return helped or rounds or is_half(node.target.type) or is_half(node.operation)

    def by_helper(self, node: tree.Binary) -> Printed:
        type_ = node.left.type.unqualified()
        manner = self.manner(node.op, type_, node.right, node.mode)
        name = f"cl_{WORDS[node.op]}{suffix((type_, manner))}"
        result = node.type.unqualified()
        if manner and isinstance(type_, Scalar):
            self.library.use(f"rounding.{WORDS[node.op]}", type_, manner)
        else:
            self.library.use("operators.binary", node.op, type_, type_, result, manner, name=name)
        return printed.call(name, map(self.expressions.assigned, (node.left, node.right)))

    def unary_helper(self, node: tree.Unary, operand: Printed) -> Printed:
        type_ = node.operand.type.unqualified()
        name = f"cl_{_UNARY_WORDS[node.op]}{suffix((type_,))}"
        helper = self.library.use("operators.unary", node.op, type_, node.type, name=name)
        return printed.call(helper, [operand])

    def contracted(self, node: tree.Binary) -> Printed | None:
        """`a * b + c` within one expression, which OpenCL allows to round once.

        The C compiler's own contraction is off, since gcc's also reaches across statements.
        """
        type_, mode = node.type.unqualified(), node.mode
        if node.op not in ("+", "-") or mode.contract == "off" or mode.rounding != "rte":
            return None
        if not (isinstance(type_, Numeric) and type_.element.floating and type_.element.bits > 16):
            return None
        if product := _product(node.left):
            addend, form = node.right, "multiply_add" if node.op == "+" else "multiply_subtract"
        elif product := _product(node.right):
            addend, form = node.left, "multiply_add" if node.op == "+" else "subtract_product"
        else:
            return None
        name = f"cl_{form}{suffix((type_,))}"
        helper = self.library.use("operators.contracted", form, type_, name=name)
        operands = (product.left, product.right, addend)
        return printed.call(helper, map(self.expressions.assigned, operands))

    def store(self, node: tree.Assign) -> Printed:
        target = self.expressions.address_operand(node.target)
        return printed.assignment(target, "", self.expressions.assigned(node.value))

    def assign_lanes(self, node: tree.Assign, target: tree.Swizzle) -> Printed:
        used = node not in self.printer.discarded
        return self.expressions.value(rewrites.as_lane_assignments(target, node.value, used=used))

    def right_operand(self, op: str, type_: Type, right: tree.Expr) -> Printed:
        """The right operand of one of the target's own operators, on a left one of `type_`."""
        if isinstance(type_, Pointer) and is_integer(right.type):
            return self.expressions.subscript(right)
        if op not in ("<<", ">>") or not isinstance(type_, Scalar):
            return self.expressions.operand(right)
        if not needs_mask(right, type_):
            return self.expressions.operand(right)
        mask = printed.infix(self.expressions.operand(right), "&", Printed(str(type_.bits - 1)))
        return Printed(f"({mask.text})")


def _product(expr: tree.Expr) -> tree.Binary | None:
    expr = without_parens(expr)
    return expr if isinstance(expr, tree.Binary) and expr.op == "*" else None
