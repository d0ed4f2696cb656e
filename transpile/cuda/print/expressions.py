"""Expressions in CUDA C++: as the author wrote them wherever C++ gives them the same meaning.

NVRTC has none of the GNU extensions, so a statement expression becomes a lambda.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

from ...emit import printed
from ...emit.arithmetic import is_floating
from ...emit.declarations import without_const
from ...emit.expressions import Expressions, is_half
from ...emit.marks import spanned
from ...emit.printed import UNARY, Printed
from ...language import builtins, tree
from ...language.builtins import Overload
from ...language.folding import fold
from ...language.tree import DEFAULT_MODE
from ...language.types import (
    INT,
    SAMPLER,
    Array,
    Pointer,
    Scalar,
    Space,
    Struct,
    Vector,
    Void,
    is_integer,
)
from ...language.walk import children, walk, without_casts, without_parens
from ...lower import rewrites
from ..legalize import addresses, enumerators
from ..legalize.jumps import exits
from ..legalize.unions import needs_assignments
from . import geometry

if TYPE_CHECKING:
    from .printer import CudaPrinter

_TRUTH = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"})


class CudaExpressions(Expressions):
    printer: CudaPrinter

    def value(self, expr: tree.Expr) -> Printed:
        """C++ cannot copy a `volatile` struct, and vectors and `half` are structs."""
        if is_volatile_object(expr) and rewrites.is_place(expr):
            return printed.call(self.library.use("operators.read_volatile"), [self.place(expr)])
        if expr in self.printer.hidden:
            helper = "opaque_lanes" if isinstance(expr.type, Vector) else "opaque"
            return printed.call(self.library.use(f"operators.{helper}"), [self.place(expr)])
        return self.place(expr)

    def assigned(self, expr: tree.Expr) -> Printed:
        if isinstance(expr, tree.Cast) and expr.implicit and geometry.can_narrow(expr):
            return self.subscript(expr.operand, wraps=True)
        if isinstance(expr, tree.Cast):
            self.printer.geometry.narrow(expr.operand, expr.type)
        if geometry.fits_32_bits(expr):
            return self.subscript(expr)
        return super().assigned(expr)

    def operand(self, expr: tree.Expr) -> Printed:
        return Expressions.assigned(self, expr)

    def subscript(self, index: tree.Expr, *, wraps: bool = False) -> Printed:
        """Where only the value counts, `threadIdx.x` needs no cast to `size_t`."""
        if isinstance(index, tree.BuiltinCall) and (wraps or geometry.fits_32_bits(index)):
            text, precedence = self.printer.geometry.call(index, narrow=True)
            return Printed(spanned(text, index.span), precedence)
        return Expressions.assigned(self, index) if _is_promotion(index) else self.value(index)

    def constant(self, expr: tree.Expr) -> Printed:
        inner = without_parens(expr)
        if isinstance(expr.type, Pointer) and not addresses.is_constant(expr):
            self.printer.refuse(
                expr,
                "CUDA cannot initialise a variable with an address that leaves its array, or is "
                "moved after a cast; compute it in the function that uses it",
            )
        if isinstance(vector := expr.type, Vector):
            parts = inner.parts if isinstance(inner, tree.VectorLiteral) else []
            if len(parts) == vector.width:
                initializers = self.printer.initializers
                lanes = [initializers.item(part, static=True, nested=True) for part in parts]
                return Printed(spanned(f"{{{', '.join(lanes)}}}", expr.span))
        elif is_constant_in_cuda(expr) and not _overflows(expr):
            return self.assigned(expr)
        return super().constant(expr)

    def converts_by_itself(self, cast: tree.Cast) -> bool:
        if isinstance(cast.type, Scalar) and isinstance(cast.operand.type, Pointer):
            return cast.type.name == "bool"
        if isinstance(cast.type, Pointer) and isinstance(literal := cast.operand, tree.Literal):
            return literal.text == "0"
        if cast.type.unqualified() == SAMPLER and is_integer(cast.operand.type):
            return True
        return super().converts_by_itself(cast)

    def conversion(self, node: tree.Cast) -> Printed:
        inner = without_casts(node)
        null = isinstance(inner, tree.Literal) and inner.value == 0 and is_integer(inner.type)
        if null and node.implicit and isinstance(node.type, Pointer) and inner is not node.operand:
            return Printed(spanned("nullptr", node.operand.span))
        if geometry.can_narrow(node):
            return self.cast(node.type, self.subscript(node.operand, wraps=True))
        self.printer.geometry.narrow(node.operand, node.type)
        return super().conversion(node)

    def literal(self, node: tree.Literal) -> Printed:
        return Printed(node.text) if node.text in ("true", "false") else super().literal(node)

    def name(self, node: tree.Name) -> Printed:
        if not isinstance(symbol := node.symbol, tree.Enumerator):
            return super().name(node)
        name = Printed(self.printer.namer.of(symbol))
        if enumerators.is_widened(symbol):
            if node not in self._harmless_uses:
                return self.cast(INT, name)
            self.printer.rely_on(self._harmless_uses[node])
        return name

    @cached_property
    def _harmless_uses(self) -> enumerators.Uses:
        return enumerators.harmless_uses(self.printer.plan.items)

    def measure(self, node: tree.Measure) -> Printed:
        written = node.written
        if node.op == "sizeof" and node.value and not isinstance(node.measured, Void):
            if written is None:
                return Printed(f"sizeof({self.printer.declarations.type_name(node.measured)})")
            if rewrites.is_place(written) and not any(map(_is_lowered, walk(written))):
                gap = "" if isinstance(written, tree.Paren) else " "
                return Printed(f"sizeof{gap}{self.place(written).at(UNARY)}", UNARY)
        self.printer.rely_on(node)
        return super().measure(node)

    def address_operand(self, operand: tree.Expr) -> Printed:
        literal = without_parens(operand)
        if isinstance(literal, tree.CompoundLiteral) and literal.type.space == Space.PRIVATE:
            return self._boxed(literal)
        return self.place(operand)

    def compound_literal(self, node: tree.CompoundLiteral) -> Printed:
        type_, value = node.type, node.initializer
        if type_.space not in (None, Space.PRIVATE):
            return super().compound_literal(node)
        if isinstance(type_, Array):
            return self._boxed(node)
        if not isinstance(value, tree.InitList):
            return self.cast(type_, self.value(value))
        if needs_assignments(value):
            temporaries = rewrites.Temporaries()
            return self.value(temporaries.then(temporaries.hold("literal", value)))
        name = self.printer.declarations.type_name(type_.unqualified()).split()[-1]
        return Printed(f"({name}{self.printer.initializers.braced(value)})")

    def statement_expression(self, node: tree.StatementExpr) -> Printed:
        statements = list(node.body.statements)
        for jump in exits(node.body):
            self.printer.refuse(
                jump, "CUDA cannot jump out of a statement expression whose value is used here"
            )
        result = ""
        if not isinstance(node.type, Void):
            last = statements.pop()
            assert isinstance(last, tree.ExprStmt)
            self.printer.rely_on_types(*filter(None, [last.expr]))
            statements.append(tree.Return(last.expr, span=last.span))
            if not isinstance(node.type, Struct):
                result = f"() -> {self.printer.declarations.type_name(node.type.unqualified())}"
        body = self.printer.body(tree.Block(statements, span=node.body.span))
        return Printed(f"([&]{result} {body}())")

    def half_constant(self, bits: int) -> str:
        self.library.include("cuda_fp16.h")
        return f"__half_raw{{{bits:#06x}}}"

    def arguments(self, callee: str, overload: Overload, given: list[tree.Expr]) -> list[Printed]:
        """Casts just those arguments that could make C++ choose another overload."""
        name = callee.rpartition(")")[2].lstrip("-")
        if name and name.removeprefix("cl_") not in builtins.names() and name not in _OVERLOADED:
            return [self.assigned(argument) for argument in given]
        ours = name.removeprefix("cl_") == overload.name and any(
            isinstance(parameter, Vector | Pointer) for parameter in overload.parameters
        )
        return [
            self.assigned(argument)
            if ours and position not in builtins.deciding(overload)
            else self.exact(argument)
            for position, argument in enumerate(given)
        ]

    def exact(self, expr: tree.Expr) -> Printed:
        """The value, with the very C++ type that stands for its OpenCL type."""
        if isinstance(expr, tree.Cast) and expr.implicit and self.converts_by_itself(expr):
            if not isinstance(expr.type, Scalar):
                return self.assigned(expr)
            if literal := self._retyped(expr):
                return literal
            self.printer.geometry.narrow(expr.operand, expr.type)
            return self.cast(expr.type.element, self.operand(expr))
        if isinstance(expr.type, Scalar) and not _keeps_its_type(expr):
            return self.cast(expr.type.element, self.value(expr))
        return self.value(expr)

    def _retyped(self, cast: tree.Cast) -> Printed | None:
        """`0.0f` for a `0` that the author wrote where a `float` is wanted."""
        literal, type_ = cast.operand, cast.type
        assert isinstance(type_, Scalar)
        if not (isinstance(literal, tree.Literal) and literal.span and type_.bits >= 32):
            return None
        value = fold(cast)
        if self.printer.program.tokens[literal.span[0]].expansion or value != literal.value:
            return None
        assert isinstance(value, int | float)
        return Printed(spanned(self.number(value, type_).text, literal.span))

    def _boxed(self, node: tree.CompoundLiteral) -> Printed:
        """A compound literal lives to the end of its block, where a C++ temporary would not."""
        printer = self.printer
        name = printer.namer.of(tree.Variable("literal", node.type, synthetic=True))
        held = printer.declarations.type_name(without_const(node.type))
        printer.statements.before(f"{self.library.use('types.box')}<{held}> {name};")
        if needs_assignments(node.initializer) and isinstance(node.type, Array):
            printer.refuse(node, "CUDA cannot initialise these unions in an array literal")
        if needs_assignments(node.initializer):
            value = self.compound_literal(node).text
        else:
            value = printer.initializers.initializer(node.initializer, nested=True)
        return Printed(f"({name} = {{{value}}}).value")


_OVERLOADED = frozenset({"rcbrt", "scalbn", "nearbyint", "abs"})  # CUDA's, beyond OpenCL's names


def is_volatile_object(expr: tree.Expr) -> bool:
    return expr.type.volatile and (isinstance(expr.type, Struct | Vector) or is_half(expr.type))


def is_constant_in_cuda(expr: tree.Expr) -> bool:
    """Whether a constant, printed as it stands, is still a constant expression."""
    if isinstance(expr.type, Vector) or is_half(expr.type):
        return False
    match expr:
        case tree.Name(tree.Variable() as variable):
            value = variable.initializer
            plain = is_integer(variable.type) and (variable.type.const or variable.static)
            return bool(plain and value and is_constant_in_cuda(value))
        case tree.Binary() | tree.Cast() if is_floating(expr.type) and expr.mode.rounding != "rte":
            return False
        case tree.Binary("+" | "-" | "*") if is_floating(expr.type) and expr.mode != DEFAULT_MODE:
            return False
        case tree.Binary("/" | "%", _, divisor) if fold(divisor, through_variables=True) == 0:
            return False
        case tree.Binary(_, left, right) if _is_not_finite(left) or _is_not_finite(right):
            return False
        case tree.Cast(operand) if is_integer(expr.type) and is_floating(operand.type):
            given, cut = (fold(part, through_variables=True) for part in (operand, expr))
            fits = isinstance(given, float) and isinstance(cut, int) and abs(given - cut) < 1
            return fits and is_constant_in_cuda(operand)
        case tree.Cast() if isinstance(expr.type, Pointer):
            return isinstance(without_casts(expr), tree.Literal)
        case tree.Conditional(then=None):
            return False
        case tree.Literal() | tree.Name() | tree.Measure():
            return True
        case tree.Paren() | tree.Unary() | tree.Binary() | tree.Cast() | tree.Conditional():
            return all(isinstance(c, tree.Expr) and is_constant_in_cuda(c) for c in children(expr))
    return False


def _is_not_finite(expr: tree.Expr) -> bool:
    literal = without_casts(expr)
    return isinstance(literal, tree.Literal) and not math.isfinite(literal.value)


def _overflows(expr: tree.Expr) -> bool:
    value = fold(expr, through_variables=True) if is_floating(expr.type) else 0
    computed = any(isinstance(node, tree.Binary) for node in walk(expr)) if value else False
    return computed and isinstance(value, float) and not math.isfinite(value)


def _is_promotion(expr: tree.Expr) -> bool:
    return (
        isinstance(expr, tree.Cast)
        and is_integer(expr.operand.type)
        and expr.operand.type.size < expr.type.size
    )


def _is_lowered(node: tree.Node) -> bool:
    """It may be printed as a lambda, which cannot stand in a `sizeof`."""
    return isinstance(node, tree.Assign | tree.Step | tree.StatementExpr | tree.CompoundLiteral)


def _keeps_its_type(expr: tree.Expr) -> bool:
    """Whether C++ gives a scalar expression the type that OpenCL C does."""
    type_ = expr.type
    assert isinstance(type_, Scalar)
    if type_.floating:
        return True
    if type_.bits == 64:  # `size_t` and a large constant are `long`, not `long long`, on Linux
        return not any(
            isinstance(node, tree.Measure)
            or (isinstance(node, tree.Binary) and isinstance(node.right.type, Pointer))
            or (isinstance(node, tree.Literal | tree.Name) and _is_plain_long(node))
            or getattr(getattr(node, "type", None), "spelling", "").endswith("_t")
            for node in walk(expr)
        )
    match expr:
        case tree.Paren(inner) | tree.Comma(_, inner):
            return _keeps_its_type(inner)
        case tree.Binary(op) | tree.Unary(op):
            return op not in _TRUTH
        case tree.BuiltinCall(overload):  # these give a `bool`
            return overload.name not in ("isnan", "isinf", "isfinite")
        case tree.Literal(_, text):
            return type_.bits == 32 and text[:1] not in ("'", "t", "f")
        case tree.Name(symbol):
            return not isinstance(symbol, tree.Enumerator) or enumerators.is_widened(symbol)
        case tree.Conditional(_, then, otherwise):
            arms = [arm for arm in (then, otherwise) if arm and not isinstance(arm, tree.Cast)]
            return any(map(_keeps_its_type, arms))
    return True


def _is_plain_long(node: tree.Literal | tree.Name) -> bool:
    if node.type.size != 8:
        return False
    if isinstance(node, tree.Name):
        return isinstance(node.symbol, tree.Enumerator)
    return "l" not in node.text.lower()
