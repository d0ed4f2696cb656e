"""Takes lowered expressions, and gives them as C. CUDA overrides what C++ does differently.

An implicit conversion is written out unless the caller knows that its context converts in the same
way, and says so by calling `assigned` or `operand` in place of `value`.
"""

from __future__ import annotations

import math
import re

from ..language import tree
from ..language.folding import fold
from ..language.types import (
    FLOAT,
    LONG,
    ULONG,
    ULONGLONG,
    Array,
    Pointer,
    Scalar,
    Struct,
    Type,
    Vector,
    Void,
    is_integer,
    is_wide,
    target_of,
)
from ..language.walk import without_casts, without_parens
from ..lower.constants import Address, Lanes
from ..lower.expressions import is_half
from ..lower.helpers import Intrinsic
from ..lower.printf import NativePrintf
from . import literals, printed
from .code import joined, lines, spanned
from .context import Context
from .declarations import Declarations
from .library import lane_name
from .printed import ASSIGNMENT, COMMA, CONDITIONAL, POSTFIX, UNARY, Printed

_LEAST_NORMAL = {32: 2.0**-126, 64: 2.0**-1022}  # by bits; compilers warn of smaller literals
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|\d+)([uUlL]*)")


def converts_by_itself(cast: tree.Cast) -> bool:
    """Whether C makes this conversion unasked, and with no warning."""
    source, result = cast.operand.type, cast.type
    if isinstance(result, Pointer) and isinstance(source, Pointer | Array):
        return _only_adds_qualifiers(target_of(source), result.target)
    if isinstance(source, Scalar) and isinstance(result, Scalar):
        rounds = result.floating and cast.mode.rounding != "rte"
        return not (rounds or is_half(source) or is_half(result))
    return False


class Expressions:
    def __init__(self, printer: Context, declarations: Declarations) -> None:
        self.printer = printer
        self.declarations = declarations
        self.library = printer.library

    # The ways to ask for an expression

    def value(self, expr: tree.Expr) -> Printed:
        """The expression, with its own type."""
        return self._print(expr).spanned(expr.span)

    def assigned(self, expr: tree.Expr) -> Printed:
        """For a context that converts as assignment does."""
        if isinstance(expr, tree.Cast) and expr.implicit and self.converts_by_itself(expr):
            return self.value(expr.operand)
        return self.value(expr)

    def operand(self, expr: tree.Expr) -> Printed:
        """For the operand of one of the target's own operators."""
        return self.value(expr)

    def number(self, value: int | float, type_: Scalar) -> Printed:
        if is_wide(type_):
            return self._wide_number(int(value), type_)
        text = self.library.literal(value, type_)
        return Printed(text, UNARY if text.startswith("-") else POSTFIX)

    def _wide_number(self, value: int, type_: Scalar) -> Printed:
        if LONG.least <= value <= ULONG.greatest:
            return self.cast(type_, self.number(value, LONG if value < 0 else ULONG))
        halves = divmod(value % (1 << 128), 1 << 64)
        high, low = (self._wide_number(half, ULONGLONG) for half in halves)
        return self.cast(type_, printed.infix(printed.infix(high, "<<", Printed("64")), "|", low))

    def cast(self, type_: Type, operand: Printed) -> Printed:
        return printed.cast(self.declarations.type_name(type_.unqualified()), operand)

    def converts_by_itself(self, cast: tree.Cast) -> bool:
        return converts_by_itself(cast)

    def _print(self, expr: tree.Expr) -> Printed:
        match expr:
            case tree.Name():
                return self.name(expr)
            case tree.Literal():
                return self.literal(expr)
            case tree.Binary(op, left, right):
                if op in ("&&", "||") and not isinstance(expr.type, Vector):
                    return printed.infix(self.value(left), op, self.value(right))
                return printed.infix(self.operand(left), op, self._right(left.type, right))
            case tree.Assign():
                return self._assign(expr)
            case tree.Unary(op, operand):
                return printed.prefix(op, self.operand(operand))
            case tree.Step(op, operand, postfix):
                place = self.value(operand)
                return printed.postfix(place, op) if postfix else printed.prefix(op, place)
            case tree.Cast():
                return self.conversion(expr)
            case tree.Paren(inner):
                return Printed(("(", self.value(inner).code, ")"))
            case tree.Index():
                return self._index(expr)
            case NativePrintf():
                self.library.use("types.printf")
                return printed.call("printf", map(self._printed_value, expr.arguments))
            case tree.BuiltinCall():
                return self.builtin(expr)
            case Intrinsic(callee, arguments):
                return printed.call(self.library.named(callee), map(self.assigned, arguments))
            case tree.Swizzle():
                return self._swizzle(expr)
            case tree.Member():
                return self._member(expr)
            case tree.Call(function, arguments):
                given = [self.assigned(argument) for argument in arguments]
                extra = map(Printed, self.printer.extra_arguments(function))
                return printed.call(self.printer.callee(function), [*given, *extra])
            case tree.Deref(operand):
                return printed.prefix("*", self.assigned(operand))
            case tree.AddressOf(operand):
                if isinstance(without_parens(operand), tree.String):
                    return self.cast(expr.type, self.value(operand))
                return printed.prefix("&", self.value(operand))
            case tree.Conditional():
                return self._conditional(expr)
            case tree.Comma(left, right):
                return Printed(
                    (self.value(left).code, ", ", self.value(right).at(ASSIGNMENT)), COMMA
                )
            case tree.VectorLiteral(parts):
                assert isinstance(expr.type, Vector)
                return self._construct(expr.type, parts)
            case tree.String():
                assert isinstance(expr.type, Array)
                return self.cast(Pointer(expr.type.element), Printed(self.string(expr)))
            case tree.Measure():
                return self.measure(expr)
            case tree.CompoundLiteral(initializer):
                return self.compound_literal(expr.type, initializer)
            case tree.InitList():
                return self.compound_literal(expr.type, expr)
            case tree.StatementExpr():
                return self.statement_expression(expr)
            case Address(value):
                return self.value(value)
            case Lanes(parts):
                lanes = (self.assigned(part).at(ASSIGNMENT) for part in parts)
                return Printed(("{", joined(", ", lanes), "}"))
        return self.printer.target_expression(expr)

    # What C++ does differently

    def name(self, node: tree.Name) -> Printed:
        symbol = node.symbol
        if isinstance(symbol, tree.Enumerator):
            assert isinstance(symbol.type, Scalar)
            return self.number(symbol.value, symbol.type)
        return Printed(self.declarations.variable(symbol))

    def measure(self, node: tree.Measure) -> Printed:
        value = fold(node)
        assert isinstance(node.type, Scalar) and isinstance(value, int)
        return self.number(value, node.type)

    def compound_literal(self, type_: Type, value: tree.Expr) -> Printed:
        code, type_name = self.printer.initializer(value), self.declarations.type_name
        if isinstance(value, tree.InitList):
            return Printed(("(", type_name(type_), ")", code))
        if isinstance(type_, Vector) or is_half(type_):  # braces would enter its struct
            return Printed(("(", type_name(Array(type_, 1)), "){", code, "}[0]"))
        return Printed(("(", type_name(type_), "){", code, "}"))

    def statement_expression(self, node: tree.StatementExpr) -> Printed:
        statements = map(self.printer.statement, node.body.statements)
        no_value = ";" if isinstance(node.type, Void) else ""
        return Printed(("(", spanned(lines("{", *statements, no_value, "}"), node.body.span), ")"))

    def half_constant(self, bits: int) -> str:
        return f"{{{bits:#06x}}}"

    def builtin(self, call: tree.BuiltinCall) -> Printed:
        """A cast in place of a function converts nothing for us."""
        if own := self.printer.target_builtin(call):
            return own
        callee = self.library.function(call.overload)
        convert = self.assigned if callee.startswith("cl_") else self.value
        return printed.call(callee, map(convert, call.arguments))

    # What the targets do alike

    def literal(self, node: tree.Literal) -> Printed:
        type_, text = node.type, node.text
        if not isinstance(type_, Scalar):
            return self.cast(type_, Printed(str(node.value)))
        if is_half(type_):  # only as a constant
            return Printed(self.half_constant(literals.half_bits(node.value)))
        if type_.floating:
            tiny = abs(node.value) < _LEAST_NORMAL[type_.bits]
            exact = math.isfinite(node.value) and not (tiny and re.match(r"[0.xX]*[1-9]", text))
            if exact and text[:1] in tuple("0123456789.") and text[-1] not in "lL":
                return Printed(f"{text}f" if type_ == FLOAT and text[-1] not in "fF" else text)
        elif match := _INTEGER.fullmatch(text):
            digits, ending = match.groups()
            if "ll" not in ending.lower():
                ending = re.sub("[lL]", r"\g<0>\g<0>", ending)
            if is_wide(type_):
                if node.value > LONG.greatest and "u" not in ending.lower():
                    ending += "u"
                return self.cast(type_, Printed(digits + ending))
            if type_.signed or digits[0] == "0" or "u" in ending.lower():
                return Printed(digits + ending)
        elif re.fullmatch(r"'(?:[ -\[\]-~]|\\[0abfnrtv'\"\\]|\\x[0-7]?[0-9a-fA-F])'", text):
            return Printed(text)
        return self.number(node.value, type_)

    def string(self, node: tree.String) -> str:
        plain = all(re.fullmatch(r'"(?:[ -\[\]-~]|\\[0nt"\\](?!\d))*"', p) for p in node.pieces)
        written = " ".join(node.pieces)
        return written if plain and written and "??" not in written else literals.string(node.value)

    def conversion(self, node: tree.Cast) -> Printed:
        operand, result = node.operand, node.type.unqualified()
        if isinstance(result, Struct | Vector) or is_half(result):  # C casts no struct
            return self.value(operand)
        if isinstance(operand.type, Array) and node.implicit and self.converts_by_itself(node):
            return self.value(operand)
        return self.cast(result, self.value(operand))

    def _assign(self, node: tree.Assign) -> Printed:
        target = self.value(node.target)
        if node.op and node.operation and not is_half(node.type):
            return printed.assignment(target, node.op, self._right(node.operation, node.value))
        return printed.assignment(target, node.op, self.assigned(node.value))

    def _right(self, left: Type, right: tree.Expr) -> Printed:
        """The right operand of one of the target's own operators."""
        is_offset = isinstance(left, Pointer) and is_integer(right.type)
        return self.subscript(right) if is_offset else self.operand(right)

    def _printed_value(self, value: tree.Expr) -> Printed:
        """`printf` takes text as plain `char`, which no type of ours is."""
        if not isinstance(value.type, Pointer | Array) or _points_to_void(value):
            return self.value(value)
        if isinstance(literal := without_casts(value), tree.String):
            return Printed(spanned(self.string(literal), literal.span))
        return printed.cast("const char *", self.value(value))

    def _construct(self, type_: Vector, parts: list[tree.Expr]) -> Printed:
        if len(parts) == 1 and isinstance(parts[0].type, Vector):
            return Printed(("(", self.value(parts[0]).code, ")"))
        maker = self.library.make(type_, *(part.type for part in parts))
        return printed.call(maker, map(self.assigned, parts))

    def _conditional(self, node: tree.Conditional) -> Printed:
        assert node.then
        condition = self.value(node.condition).at(CONDITIONAL + 1)
        then, otherwise = self.operand(node.then), self.operand(node.otherwise)
        return Printed((condition, " ? ", then.code, " : ", otherwise.at(CONDITIONAL)), CONDITIONAL)

    def _member(self, node: tree.Member) -> Printed:
        field = self.printer.namer.of(node.field)
        base, arrow = node.base, node.arrow
        if self.library.dialect.overloads:  # in C a nameless member gets a name, for designators
            while isinstance(base, tree.Member) and not base.field.name:
                arrow, base = base.arrow, base.base
        return printed.postfix(self._owner(base), "->" if arrow else ".", field)

    def _swizzle(self, node: tree.Swizzle) -> Printed:
        base, (lane,) = node.base, node.lanes
        selector = f"{'->' if node.arrow else '.'}{lane_name(target_of(base.type), lane)}"
        return printed.postfix(self._owner(base), selector)

    def _index(self, node: tree.Index) -> Printed:
        return printed.postfix(self._owner(node.base), "[", self.subscript(node.index).code, "]")

    def _owner(self, base: tree.Expr) -> Printed:
        return self.assigned(base) if isinstance(base.type, Pointer) else self.value(base)

    def subscript(self, index: tree.Expr) -> Printed:
        return self.value(index)


def _points_to_void(value: tree.Expr) -> bool:
    return isinstance(value.type, Pointer) and isinstance(value.type.target, Void)


def _only_adds_qualifiers(old: Type, new: Type) -> bool:
    keeps_const = new.const or new.space == "constant" or not (old.const or old.space == "constant")
    if not keeps_const or (old.volatile and not new.volatile):
        return False
    if isinstance(new, Array) and isinstance(old, Array):
        return (new.const, new.volatile, new.length) == (old.const, old.volatile, old.length) and (
            _only_adds_qualifiers(old.element, new.element)
        )
    return isinstance(new, Void) or old.unqualified() == new.unqualified()
