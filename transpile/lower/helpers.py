"""The last pass of both targets: takes any node, and gives it with a call for each operation that
the target's own operators and casts cannot do. CUDA overrides what C++ can say better.

    v + w       cl_add_float4(v, w)         n / d        cl_divide_int(n, d), which never traps
    v.zx        cl_swizzle_zx_float4(v)     (float)h     convert_float(h)
    m ? v : w   select(w, v, m)             if (h)       if (convert_float(h) != 0)

It leaves alone what must be a constant, since constants.py may replace that by its value.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ..language import classes, tree
from ..language.builtins import exact_overload
from ..language.folding import peek
from ..language.types import BOOL, FLOAT, HALF, INT, Numeric, Pointer, Scalar, Type, Vector
from ..language.walk import map_children
from .expressions import is_floating, is_half

_WORDS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder",
    "&": "and", "|": "or", "^": "xor", "<<": "shift_left", ">>": "shift_right",
    "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal",
    ">": "greater", ">=": "greater_equal", "&&": "both", "||": "either",
}  # fmt: skip
_UNARY_WORDS = {"-": "negate", "~": "complement", "!": "not"}


@classes.frozen
class Helper:
    """A definition from templates/, as `Library.use` takes it."""

    entry: str
    parameters: tuple[Hashable, ...] = ()
    name: str = ""


@classes.frozen
class Choice:
    """An entry of templates/ whose text is what to call, such as `atomics.plain`."""

    entry: str
    parameters: tuple[Hashable, ...] = ()


@classes.node
class Intrinsic(tree.Expr):
    """A call of a helper, or of the target's own function. Arguments convert as by assignment."""

    callee: str | Helper | Choice
    arguments: list[tree.Expr]


class HelperCalls:
    """Each method takes one node, before its children have changed."""

    def lower(self, node: Any) -> Any:
        match node:
            case tree.Name() | tree.Declarator(tree.Variable(static=True)) | tree.EnumDefinition():
                return node
            case tree.Case():
                return replace(node, body=self.lower(node.body))
        if (condition := getattr(node, "condition", None)) and is_half(condition.type):
            node = replace(node, condition=self.truth(condition))
        if isinstance(node, tree.Expr) and (new := self.expression(node)) is not node:
            node = replace(new, span=node.span)
        return map_children(node, self.lower)

    def expression(self, node: tree.Expr) -> tree.Expr:
        match node:
            case tree.Binary():
                return self.binary(node)
            case tree.Cast():
                return self.conversion(node)
            case tree.Unary():
                return self.unary(node)
            case tree.Literal(value) if is_half(node.type):
                return self.conversion(_cast(tree.Literal(value, type=FLOAT), HALF))
            case tree.Conditional(condition) if isinstance(condition.type, Vector):
                return self.selection(node)
            case tree.Swizzle(base, lanes) if len(lanes) > 1:
                return Intrinsic(self.swizzle("swizzle", base.type, lanes), [base], type=node.type)
            case tree.Index(base, index) if isinstance(base.type, Vector):  # it has no address
                helper = Helper("operators.lane", (base.type.unqualified(),))
                return Intrinsic(helper, [base, index], type=node.type)
            case tree.Measure(written=tree.Expr() as written):
                return replace(node, written=self.lower(written))
        return node

    def binary(self, node: tree.Binary) -> tree.Expr:
        op, left, right, type_ = node.op, node.left, node.right, node.left.type.unqualified()
        if op in ("&&", "||") and not isinstance(type_, Vector):
            return replace(node, left=self.truth(left), right=self.truth(right))
        manner = self.manner(node)
        if not (isinstance(type_, Numeric) and (manner or self.lacks(node))):
            return node
        name = "_".join(filter(None, ["cl", _WORDS[op], type_.name, manner]))
        parameters = (op, type_, type_, node.type.unqualified(), manner)
        helper = Helper("operators.binary", parameters, name)
        if manner and isinstance(type_, Scalar):
            helper = Helper(f"rounding.{_WORDS[op]}", (type_, manner))
        return Intrinsic(helper, [left, right], type=node.type)

    def manner(self, node: tree.Binary) -> str:
        """How a floating-point operation must be rounded, where the target's way will not do."""
        rounds = is_floating(node.left.type) and node.op in ("+", "-", "*", "/")
        return node.mode.rounding if rounds and node.mode.rounding != "rte" else ""

    def lacks(self, node: tree.Binary) -> bool:
        """Whether the target has no such operator, or one that could trap."""
        if isinstance(node.left.type, Vector) or is_half(node.left.type):
            return True
        divides = node.op in ("/", "%") and not is_floating(node.type)
        return divides and peek(node.right) in (None, 0, -1)

    def unary(self, node: tree.Unary) -> tree.Expr:
        op, operand, type_ = node.op, node.operand, node.operand.type.unqualified()
        if not (isinstance(type_, Vector) or is_half(type_)):
            return node
        if op == "+":
            return tree.Paren(operand, type=node.type)
        assert isinstance(type_, Numeric)
        if op == "!" and is_half(type_):
            return replace(node, operand=self.truth(operand))
        name = f"cl_{_UNARY_WORDS[op]}_{type_.name}"
        helper = Helper("operators.unary", (op, type_, node.type.unqualified()), name)
        return Intrinsic(helper, [operand], type=node.type)

    def truth(self, condition: tree.Expr) -> tree.Expr:
        if not is_half(condition.type):
            return condition
        zero = tree.Literal(0, type=INT)
        return tree.Binary("!=", _builtin("convert_float", condition), zero, type=INT)

    def selection(self, node: tree.Conditional) -> tree.Expr:
        assert node.then
        return _builtin("select", node.otherwise, node.then, node.condition)

    def swizzle(self, kind: str, vector: Type, lanes: tuple[int, ...]) -> Helper:
        """The helper that reads ("swizzle") or writes ("set") several lanes."""
        vector = (vector.target if isinstance(vector, Pointer) else vector).unqualified()
        assert isinstance(vector, Vector)
        prefix, letters = ("s", "0123456789abcdef") if vector.width > 4 else ("", "xyzw")
        name = f"cl_{kind}_{prefix}{''.join(letters[lane] for lane in lanes)}"
        return Helper(f"operators.{kind}", (vector, lanes), self.for_type(name, vector))

    def for_type(self, name: str, vector: Vector) -> str:
        """C has no overloads."""
        return f"{name}_{vector.name}"

    def conversion(self, node: tree.Cast) -> tree.Expr:
        operand, source, result = node.operand, node.operand.type.unqualified(), node.type
        result = result.unqualified()
        if not (isinstance(source, Numeric) and isinstance(result, Numeric)) or source == result:
            return node
        if isinstance(result, Vector) and isinstance(source, Scalar):
            return tree.VectorLiteral([operand], type=result)
        rounding = node.mode.rounding if is_floating(result) and node.mode.rounding != "rte" else ""
        if not (rounding or isinstance(result, Vector) or is_half(source) or is_half(result)):
            return node
        # No built-in has a `bool` or 128 bits. A `float` holds every value of a `half`.
        if result == BOOL:
            return _cast(self.truth(operand), result)
        if result.element.bits == 128:
            return _cast(_builtin("convert_float", operand), result)
        if source.element.bits == 128 and rounding:
            wide = FLOAT if is_half(result) else result
            helper = Helper("wide_rounding.round", (source, wide, rounding))
            operand = Intrinsic(helper, [operand], type=wide)
            if wide == result:
                return operand
        elif source == BOOL or source.element.bits == 128:
            operand = _cast(operand, FLOAT)
        return _builtin("_".join(filter(None, ["convert", result.name, rounding])), operand)


def _builtin(name: str, *arguments: tree.Expr) -> tree.Expr:
    overload = exact_overload(name, *(argument.type.unqualified() for argument in arguments))
    return tree.BuiltinCall(overload, list(arguments), type=overload.result)


def _cast(operand: tree.Expr, type_: Type) -> tree.Cast:
    return tree.Cast(operand, implicit=False, type=type_)
