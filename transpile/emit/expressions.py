"""Prints expressions as C. The CUDA target overrides what C++ does differently.

An implicit conversion is written out unless the caller knows that its context converts in the same
way, and says so by calling `assigned` or `operand` in place of `value`.
"""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..language import tree
from ..language.builtins import Overload, exact_overload
from ..language.folding import fold
from ..language.types import (
    BOOL,
    FLOAT,
    HALF,
    LONG,
    ULONG,
    ULONGLONG,
    Array,
    Numeric,
    Pointer,
    Scalar,
    Struct,
    Type,
    Vector,
    Void,
)
from ..language.walk import map_children, without_casts, without_parens
from ..lower import rewrites
from ..lower.printf import NativePrintf, lower_printf
from . import literals, printed
from .library import lane_name
from .marks import spanned
from .printed import ASSIGNMENT, COMMA, CONDITIONAL, POSTFIX, UNARY, Printed

if TYPE_CHECKING:
    from .printer import Printer

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|\d+)([uUlL]*)")


def is_half(type_: Type) -> bool:
    return isinstance(type_, Scalar) and type_.name == "half"


class Expressions:
    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.library = printer.library

    # The ways to ask for an expression

    def value(self, expr: tree.Expr) -> Printed:
        """The expression's value, with its own type."""
        return self.place(expr)

    def place(self, expr: tree.Expr) -> Printed:
        """The expression, which is not read if it is an lvalue."""
        text, precedence = self._print(expr)
        return Printed(spanned(text, expr.span), precedence)

    def assigned(self, expr: tree.Expr) -> Printed:
        """For a context that converts as assignment does."""
        if isinstance(expr, tree.Cast) and expr.implicit and self.converts_by_itself(expr):
            return self.value(expr.operand)
        return self.value(expr)

    def operand(self, expr: tree.Expr) -> Printed:
        """For the operand of one of the target's own operators."""
        return self.value(expr)

    def condition(self, expr: tree.Expr) -> Printed:
        if is_half(expr.type):
            return printed.infix(self.value(rewrites.converted(expr, FLOAT)), "!=", Printed("0"))
        return self.value(expr)

    def constant(self, expr: tree.Expr) -> Printed:
        """For where the target wants a constant: a case label, a length, a static initialiser."""
        value = fold(expr, through_variables=True)
        if value is None:  # an address
            return self.value(self._with_folded_parts(expr))
        if isinstance(value, tuple):
            assert isinstance(expr.type, Vector)
            element = expr.type.element
            text = "{" + ", ".join(self._constant(lane, element).text for lane in value) + "}"
            return Printed(spanned(text, expr.span))
        text, precedence = self._constant(value, expr.type)
        return Printed(spanned(text, expr.span), precedence)

    def number(self, value: int | float, type_: Scalar) -> Printed:
        if type_.bits == 128:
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
        return printed.cast(self.printer.declarations.type_name(type_.unqualified()), operand)

    def converts_by_itself(self, cast: tree.Cast) -> bool:
        """Whether the target makes this conversion unasked, and with no warning."""
        source, result = cast.operand.type, cast.type
        if isinstance(result, Pointer):
            if isinstance(source, Pointer | Array):
                old = source.target if isinstance(source, Pointer) else source.element
                return _only_adds_qualifiers(old, result.target)
            return False
        if isinstance(source, Scalar) and isinstance(result, Scalar):
            rounds = result.floating and cast.mode.rounding != "rte"
            return not (rounds or is_half(source) or is_half(result))
        return False

    def _print(self, expr: tree.Expr) -> Printed:
        arithmetic = self.printer.arithmetic
        match expr:
            case tree.Name():
                return self.name(expr)
            case tree.Literal():
                return self.literal(expr)
            case tree.Binary():
                return arithmetic.binary(expr)
            case tree.Cast():
                return self.conversion(expr)
            case tree.Paren(inner):
                return Printed(f"({self.place(inner).text})")
            case tree.Index():
                return self._index(expr)
            case tree.Assign():
                return arithmetic.assign(expr)
            case tree.BuiltinCall():
                return self._builtin(expr)
            case tree.Swizzle():
                return self._swizzle(expr)
            case tree.Member():
                return self._member(expr)
            case tree.Call(function, arguments):
                given = [self.assigned(argument) for argument in arguments]
                extra = map(Printed, self.printer.extra_arguments(function))
                return printed.call(self.printer.callee(function), [*given, *extra])
            case tree.Unary():
                return arithmetic.unary(expr)
            case tree.Step():
                return arithmetic.step(expr)
            case tree.Deref(operand):
                return printed.prefix("*", self.assigned(operand))
            case tree.AddressOf(operand):
                if isinstance(without_parens(operand), tree.String):
                    return self.cast(expr.type, self.value(operand))
                return printed.prefix("&", self.address_operand(operand))
            case tree.Conditional():
                return self._conditional(expr)
            case tree.Comma(left, right):
                return Printed(
                    f"{self.value(left).text}, {self.value(right).at(ASSIGNMENT)}", COMMA
                )
            case tree.VectorLiteral(parts):
                assert isinstance(expr.type, Vector)
                return self._construct(expr.type, parts)
            case tree.String():
                assert isinstance(expr.type, Array)
                return self.cast(Pointer(expr.type.element), Printed(self.string(expr)))
            case tree.Measure():
                return self.measure(expr)
            case tree.CompoundLiteral():
                return self.compound_literal(expr)
            case tree.InitList():
                return self.compound_literal(tree.CompoundLiteral(expr, type=expr.type))
            case tree.StatementExpr():
                return self.statement_expression(expr)
        return self.printer.target_expression(expr)

    # What C++ does differently

    def name(self, node: tree.Name) -> Printed:
        symbol = node.symbol
        if isinstance(symbol, tree.Enumerator):
            assert isinstance(symbol.type, Scalar)
            return self.number(symbol.value, symbol.type)
        return Printed(self.printer.declarations.variable(symbol))

    def address_operand(self, operand: tree.Expr) -> Printed:
        """An object whose address, or a part of which, is wanted."""
        return self.place(operand)

    def measure(self, node: tree.Measure) -> Printed:
        value = fold(node)
        assert isinstance(node.type, Scalar) and isinstance(value, int)
        return self.number(value, node.type)

    def compound_literal(self, node: tree.CompoundLiteral) -> Printed:
        if node.type.space in ("constant", "global"):
            variable = tree.Variable(
                "literal", node.type, static=True, synthetic=True, initializer=node.initializer
            )
            return Printed(self.printer.declarations.hoist(variable))
        held_in_struct = isinstance(node.type, Vector) or is_half(node.type)
        if held_in_struct and not isinstance(node.initializer, tree.InitList):
            array = self.printer.declarations.type_name(
                Array(node.type, 1)
            )  # braces would enter it
            return Printed(f"({array}){self.printer.initializers.braced(node.initializer)}[0]")
        name = self.printer.declarations.type_name(node.type)
        return Printed(f"({name}){self.printer.initializers.braced(node.initializer)}")

    def statement_expression(self, node: tree.StatementExpr) -> Printed:
        body = node.body
        if isinstance(node.type, Void):
            body = tree.Block([*body.statements, tree.ExprStmt(None)])
        return Printed(f"({self.printer.statements.statement(body)})")

    def half_constant(self, bits: int) -> str:
        return f"{{{bits:#06x}}}"

    def arguments(self, callee: str, overload: Overload, given: list[tree.Expr]) -> list[Printed]:
        """The arguments of a built-in. A cast in place of a function converts nothing for us."""
        convert = self.assigned if callee.startswith("cl_") else self.value
        return [convert(argument) for argument in given]

    # What the targets do alike

    def literal(self, node: tree.Literal) -> Printed:
        type_, text = node.type, node.text
        if not isinstance(type_, Scalar):
            return self.cast(type_, Printed(str(node.value)))
        if is_half(type_):
            return self.call("convert_half", (FLOAT,), [self.number(node.value, FLOAT)])
        if type_.floating:
            tiny = abs(node.value) < (2.0**-126 if type_ == FLOAT else 2.0**-1022)
            exact = math.isfinite(node.value) and not (tiny and re.match(r"[0.xX]*[1-9]", text))
            if exact and text[:1] in tuple("0123456789.") and text[-1] not in "lL":
                return Printed(text + "f" * (type_ == FLOAT and text[-1] not in "fF"))
        elif match := _INTEGER.fullmatch(text):
            digits, suffix = match.groups()
            if "ll" not in suffix.lower():
                suffix = re.sub("[lL]", r"\g<0>\g<0>", suffix)
            if type_.bits == 128:
                if node.value > LONG.greatest and "u" not in suffix.lower():
                    suffix += "u"
                return self.cast(type_, Printed(digits + suffix))
            if type_.signed or digits[0] == "0" or "u" in suffix.lower():
                return Printed(digits + suffix)
        elif re.fullmatch(r"'(?:[ -\[\]-~]|\\[0abfnrtv'\"\\]|\\x[0-7]?[0-9a-fA-F])'", text):
            return Printed(text)
        return self.number(node.value, type_)

    def string(self, node: tree.String) -> str:
        plain = all(re.fullmatch(r'"(?:[ -\[\]-~]|\\[0nt"\\](?!\d))*"', p) for p in node.pieces)
        written = " ".join(node.pieces)
        return written if plain and written and "??" not in written else literals.string(node.value)

    def conversion(self, node: tree.Cast) -> Printed:
        operand, result = node.operand, node.type.unqualified()
        source = operand.type.unqualified()
        rounding = node.mode.rounding
        if isinstance(result, Vector) and isinstance(source, Scalar):
            return self._construct(result, [rewrites.converted(operand, result.element, node.mode)])
        if isinstance(result, Struct | Vector) or is_half(result):
            if source == result:
                return self.value(operand)
        elif isinstance(source, Array):
            if node.implicit and self.converts_by_itself(node):
                return self.address_operand(operand)
            return self.cast(result, self.address_operand(operand))
        if isinstance(source, Numeric) and isinstance(result, Numeric) and source != result:
            directed = rounding != "rte" and result.element.floating
            if source == HALF and result == BOOL:
                return self.cast(result, self.condition(operand))
            if directed or isinstance(result, Vector) or is_half(source) or is_half(result):
                if source == BOOL:
                    operand = rewrites.converted(operand, FLOAT)
                name = f"convert_{result.name}{f'_{rounding}' if directed else ''}"
                return self.invoke(exact_overload(name, operand.type.unqualified()), [operand])
        return self.cast(result, self.value(operand))

    def call(self, name: str, types: tuple[Type, ...], arguments: list[Printed]) -> Printed:
        return printed.call(self.library.fn(name, *types), arguments)

    def invoke(self, overload: Overload, arguments: list[tree.Expr]) -> Printed:
        """A call of a built-in that the library's templates define."""
        callee = self.library.function(overload)
        return printed.call(callee, self.arguments(callee, overload, arguments))

    def _with_folded_parts(self, expr: tree.Expr, *, addressed: bool = False) -> tree.Expr:
        addressed = addressed and rewrites.is_place(expr)
        value = None if addressed else fold(expr, through_variables=True)
        if isinstance(value, int) and isinstance(expr.type, Scalar):
            return tree.Literal(value, type=expr.type.unqualified(), span=expr.span)
        if isinstance(expr, tree.CompoundLiteral):
            return expr
        addressed = isinstance(expr, tree.AddressOf) or (addressed and isinstance(expr, tree.Paren))
        return map_children(expr, partial(self._with_folded_parts, addressed=addressed))

    def _constant(self, value: int | float, type_: Type) -> Printed:
        if not isinstance(type_, Scalar):
            return self.cast(type_, Printed(str(value)))
        if is_half(type_):
            return Printed(self.half_constant(literals.half_bits(value)))
        return self.number(value, type_)

    def _builtin(self, node: tree.BuiltinCall) -> Printed:
        overload = node.overload
        if isinstance(node, NativePrintf):
            self.library.use("types.printf")
            return printed.call("printf", map(self._printed_value, node.arguments))
        if overload.variadic:
            return self.value(lower_printf(node, used=node not in self.printer.discarded))
        if own := self.printer.target_builtin(node):
            return own
        result = overload.result
        floating = isinstance(result, Numeric) and result.element.floating
        converts = floating and overload.entry == "convert"
        stores = overload.entry in ("vstore_half", "vstorea_half")
        if node.mode.rounding != "rte" and not overload.rounding and (converts or stores):
            overload = exact_overload(f"{overload.name}_{node.mode.rounding}", *overload.parameters)
        return self.invoke(overload, node.arguments)

    def _printed_value(self, value: tree.Expr) -> Printed:
        """`printf` takes text as plain `char`, which no type of ours is."""
        if not isinstance(value.type, Pointer | Array) or _points_to_void(value):
            return self.value(value)
        if isinstance(literal := without_casts(value), tree.String):
            return Printed(spanned(self.string(literal), literal.span))
        return printed.cast("const char *", self.value(value))

    def _construct(self, type_: Vector, parts: list[tree.Expr]) -> Printed:
        if len(parts) == 1 and isinstance(parts[0].type, Vector):
            return Printed(f"({self.value(parts[0]).text})")
        maker = self.library.make(type_, *(part.type for part in parts))
        return printed.call(maker, map(self.assigned, parts))

    def _conditional(self, node: tree.Conditional) -> Printed:
        if node.then is None:
            return self.value(rewrites.with_explicit_condition(node))
        if isinstance(mask := node.condition.type.unqualified(), Vector):
            result = node.type.unqualified()
            overload = exact_overload("select", result, result, mask)
            return self.invoke(overload, [node.otherwise, node.then, node.condition])
        condition = self.condition(node.condition).at(CONDITIONAL + 1)
        then, otherwise = self.operand(node.then), self.operand(node.otherwise)
        return Printed(f"{condition} ? {then.text} : {otherwise.at(CONDITIONAL)}", CONDITIONAL)

    def _member(self, node: tree.Member) -> Printed:
        field = self.printer.namer.of(node.field)
        base, arrow = node.base, node.arrow
        if self.library.dialect.overloads:  # in C a nameless member gets a name, for designators
            while isinstance(base, tree.Member) and not base.field.name:
                arrow, base = base.arrow, base.base
        owner = self.assigned(base) if arrow else self.address_operand(base)
        return Printed(f"{owner.at(POSTFIX)}{'->' if arrow else '.'}{field}")

    def _swizzle(self, node: tree.Swizzle) -> Printed:
        base, lanes = rewrites.flattened(node)
        vector = base.type.unqualified()
        assert isinstance(vector, Vector)
        if len(lanes) > 1:
            helper = self.printer.arithmetic.swizzle_helper("swizzle", vector, lanes)
            return printed.call(helper, [self.value(base)])
        member = lane_name(vector, lanes[0])
        if isinstance(base, tree.Deref) and not base.span:
            return Printed(f"{self.assigned(base.operand).at(POSTFIX)}->{member}")
        return Printed(f"{self.address_operand(base).at(POSTFIX)}.{member}")

    def _index(self, node: tree.Index) -> Printed:
        base = node.base
        if isinstance(base.type, Vector):
            return self._lane(node, base.type)
        array = self.address_operand(base) if isinstance(base.type, Array) else self.assigned(base)
        return Printed(f"{array.at(POSTFIX)}[{self.subscript(node.index).text}]")

    def subscript(self, index: tree.Expr) -> Printed:
        return self.value(index)

    def _lane(self, node: tree.Index, vector: Vector) -> Printed:
        base, lane = node.base, fold(node.index)
        if isinstance(lane, int) and 0 <= lane < vector.width:
            return self._swizzle(tree.Swizzle(base, (lane,), type=node.type))
        index = self.value(node.index)
        if isinstance(swizzle := without_parens(base), tree.Swizzle):
            base, lanes = rewrites.flattened(swizzle)
            index = Printed(f"{literals.string(bytes(lanes))}[{index.text}]")
        if not rewrites.is_place(base):
            helper = self.library.use("operators.lane", base.type.unqualified())
            return printed.call(helper, [self.value(base), index])
        element = replace(vector.element, const=base.type.const, volatile=base.type.volatile)
        pointer = Pointer(element.qualified(space=base.type.space))
        first = self.cast(pointer, printed.prefix("&", self.place(base)))
        return Printed(f"{first.at(POSTFIX)}[{index.text}]")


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
