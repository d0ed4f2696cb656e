"""Takes lowered operators, and gives them as C. CUDA overrides what C++ can say better.

The target's own operator serves for most scalars. A helper serves for vectors and `half`, for a
directed rounding mode, and for a division that could trap.
"""

from __future__ import annotations

from ..language import tree
from ..language.folding import peek
from ..language.types import Pointer, Scalar, Type, Vector, is_integer
from ..lower.expressions import is_floating
from . import printed
from .context import Context, Operation
from .expressions import Expressions, is_half
from .library import suffix
from .printed import Printed

WORDS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder",
    "&": "and", "|": "or", "^": "xor", "<<": "shift_left", ">>": "shift_right",
    "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal",
    ">": "greater", ">=": "greater_equal", "&&": "both", "||": "either",
}  # fmt: skip
_UNARY_WORDS = {"-": "negate", "~": "complement", "!": "not"}


class Arithmetic:
    def __init__(self, printer: Context, expressions: Expressions) -> None:
        self.printer = printer
        self.library = printer.library
        self.expressions = expressions

    def operation(self, node: Operation) -> Printed:
        match node:
            case tree.Binary():
                return self.binary(node)
            case tree.Assign():
                return self.assign(node)
            case tree.Unary():
                return self.unary(node)
        operand = self.expressions.address_operand(node.operand)
        if node.postfix:
            return printed.postfix(operand, node.op)
        return printed.prefix(node.op, operand)

    def binary(self, node: tree.Binary) -> Printed:
        op, left, right = node.op, node.left, node.right
        type_, expressions = left.type.unqualified(), self.expressions
        if op in ("&&", "||") and not isinstance(type_, Vector):
            return printed.infix(expressions.condition(left), op, expressions.condition(right))
        if contracted := self.contracted(node):
            return contracted
        if self.needs_helper(op, type_, right, node.mode):
            return self.by_helper(node)
        return printed.infix(expressions.operand(left), op, self.right_operand(type_, right))

    def assign(self, node: tree.Assign) -> Printed:
        target = self.expressions.address_operand(node.target)
        if node.op and node.operation:
            value = self.right_operand(node.operation, node.value)
            return printed.assignment(target, node.op, value)
        return printed.assignment(target, "", self.expressions.assigned(node.value))

    def unary(self, node: tree.Unary) -> Printed:
        op, type_, expressions = node.op, node.operand.type.unqualified(), self.expressions
        if op == "!" and not isinstance(type_, Vector):
            return printed.prefix(op, expressions.condition(node.operand))
        if not (isinstance(type_, Vector) or is_half(type_)):
            return printed.prefix(op, expressions.operand(node.operand))
        operand = expressions.value(node.operand)
        return operand if op == "+" else self.unary_helper(node, operand)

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
        return None

    def right_operand(self, type_: Type, right: tree.Expr) -> Printed:
        """The right operand of one of the target's own operators, on a left one of `type_`."""
        if isinstance(type_, Pointer) and is_integer(right.type):
            return self.expressions.subscript(right)
        return self.expressions.operand(right)
