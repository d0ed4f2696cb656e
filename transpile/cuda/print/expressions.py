"""Expressions in CUDA C++: as the author wrote them wherever C++ gives them the same meaning.

NVRTC has none of the GNU extensions, so a statement expression becomes a lambda.
"""

from __future__ import annotations

from ...emit import printed
from ...emit.code import Code, lines, spanned
from ...emit.expressions import Expressions
from ...emit.printed import UNARY, Printed
from ...emit.printer import Printer
from ...language import tree
from ...language.types import (
    LONG,
    UINT,
    Numeric,
    Pointer,
    Struct,
    Type,
    Void,
    is_integer,
)
from ...language.walk import walk, without_casts
from ...lower import rewrites
from ..legalize.arithmetic import is_void_pointer
from ..legalize.overloads import converts_half, converts_in_cpp
from .declarations import CudaDeclarations


class CudaExpressions(Expressions):
    printer: Printer
    declarations: CudaDeclarations

    def operand(self, expr: tree.Expr) -> Printed:
        """`__half` has no operator with another type."""
        is_mixed = isinstance(expr, tree.Cast) and converts_half(expr)
        return self.value(expr) if is_mixed else self.assigned(expr)

    def subscript(self, index: tree.Expr) -> Printed:
        return self.assigned(index) if _is_promotion(index) else self.value(index)

    def converts_by_itself(self, cast: tree.Cast) -> bool:
        return converts_in_cpp(cast)

    def conversion(self, node: tree.Cast) -> Printed:
        inner = without_casts(node)
        null = isinstance(inner, tree.Literal) and inner.value == 0 and is_integer(inner.type)
        if null and node.implicit and isinstance(node.type, Pointer) and inner is not node.operand:
            return Printed(spanned("nullptr", node.operand.span))
        if isinstance(node.type, Pointer) and node.span and self._is_written(node):
            name = self.declarations.written_type(node.type.unqualified(), node.span[0] + 1)
            return printed.cast(name, self.value(node.operand))
        if isinstance(node.type, Numeric) and (converts_half(node) or not node.implicit):
            return self.cast(node.type, self.value(node.operand))
        return super().conversion(node)

    def _is_written(self, cast: tree.Cast) -> bool:
        """Whether the author wrote it. One that a pass made may have the tokens of a call."""
        span, tokens = cast.span, self.printer.program.tokens
        return bool(span and not cast.implicit and tokens[span[0]].text == "(")

    def literal(self, node: tree.Literal) -> Printed:
        if node.text.isdigit() and node.type == LONG and node.value <= UINT.greatest:
            return Printed(f"{node.text}LL")  # MSVC would make it unsigned
        return Printed(node.text) if node.text in ("true", "false") else super().literal(node)

    def name(self, node: tree.Name) -> Printed:
        return Printed(self.printer.namer.of(node.symbol))

    def measure(self, node: tree.Measure) -> Printed:
        written = node.written
        if node.op == "sizeof" and node.value and not isinstance(node.measured, Void):
            if written is None:
                return Printed(("sizeof(", self.declarations.type_name(node.measured), ")"))
            if rewrites.is_place(written) and not any(map(_is_lowered, walk(written))):
                gap = "" if isinstance(written, tree.Paren) else " "
                return Printed(("sizeof", gap, self.value(written).at(UNARY)), UNARY)
        return super().measure(node)

    def compound_literal(self, type_: Type, value: tree.Expr) -> Printed:
        type_ = type_.unqualified()
        if not isinstance(value, tree.InitList):
            return self.cast(type_, self.value(value))
        if isinstance(type_, Struct) and not type_.alias:  # with no `struct` before it
            name = self.printer.namer.of(type_.record)
        else:
            name = self.declarations.type_name(type_)
        return Printed(("(", name, self.printer.initializer(value), ")"))

    def statement_expression(self, node: tree.StatementExpr) -> Printed:
        each: list[Code] = []
        result: Code = ""
        for statement in node.body.statements:
            if statement is node.body.statements[-1] and not isinstance(node.type, Void):
                assert isinstance(statement, tree.ExprStmt) and statement.expr
                value = self.assigned(statement.expr).code
                each.append(spanned(("return ", value, ";"), statement.span))
            else:
                each.append(self.printer.statement(statement))
        if not isinstance(node.type, Void | Struct):
            result = "() -> ", self.declarations.type_name(node.type.unqualified())
        body = spanned(lines("{", *each, "}"), node.body.span)
        return Printed(("([&]", result, " ", body, "())"))

    def half_constant(self, bits: int) -> str:
        return f"{self.library.use('types.half_bits')}{{{bits:#06x}}}"

    def builtin(self, call: tree.BuiltinCall) -> Printed:
        callee = self.library.overloaded(call.overload)
        return printed.call(callee, map(self.assigned, call.arguments))


def _is_promotion(expr: tree.Expr) -> bool:
    return (
        isinstance(expr, tree.Cast)
        and is_integer(expr.operand.type)
        and expr.operand.type.size < expr.type.size
    )


def _is_lowered(node: tree.Node) -> bool:
    """It needs the passes, which do not enter a `sizeof`."""
    if isinstance(node, tree.Member):
        return not node.type.size
    if isinstance(node, tree.Binary):
        return is_void_pointer(node.left.type) or is_void_pointer(node.right.type)
    acts = tree.Assign | tree.Step | tree.Call | tree.BuiltinCall
    return isinstance(node, acts | tree.StatementExpr | tree.CompoundLiteral)
