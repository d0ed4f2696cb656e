"""Statements in CUDA C++, with the author's braces, or lack of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...analysis.calls import discarded
from ...emit.marks import spanned
from ...emit.statements import Statements
from ...language import tree
from ...language.folding import fold
from ...language.types import Pointer, Scalar, Space
from ...language.walk import without_parens, without_spans
from ...lower.rewrites import converted
from ..legalize.jumps import cases, exits

if TYPE_CHECKING:
    from ...emit.printer import Printer
    from .printer import CudaPrinter

_MOST_LABELS = 64  # for one case range; a wider one is mapped to its first value


@dataclass(eq=False, slots=True)
class Verbatim(tree.Stmt):
    text: str


class CudaStatements(Statements):
    printer: CudaPrinter

    def __init__(self, printer: Printer) -> None:
        super().__init__(printer)
        self._earlier: list[list[str]] = []  # for each open block

    def before(self, declaration: str) -> None:
        """Puts a declaration before the statement being printed, in the nearest block."""
        self._earlier[-1].append(declaration)

    def statement(self, node: tree.Stmt) -> str:
        return super().statement(self._unwrapped(node))

    def block(self, statements: list[tree.Stmt]) -> str:
        self._earlier.append(lines := [])
        for statement in statements:
            if text := self.statement(statement):
                lines.append(text)
        return "\n".join(["{", *self._earlier.pop(), "}"])

    def body(self, node: tree.Stmt) -> str:
        text = self.statement(node)
        if isinstance(node, tree.Declaration):
            return f" {{\n{text}\n}}"
        return f"\n{text}" if text.startswith("#") else f" {text}"

    def loop_hint(self, loop: tree.Loop) -> str:
        if loop.unroll is None:
            return ""
        return f"#pragma unroll {loop.unroll}" if loop.unroll else "#pragma unroll"

    def switch(self, node: tree.Switch) -> str:
        value = self.expressions.operand(node.value).text
        for case in cases(node.body):
            if case.value and case.last and len(self._range(case.value, case.last)) > _MOST_LABELS:
                helper = self.printer.library.use("operators.first_of_range", node.value.type)
                first, last = (
                    self.expressions.constant(end).text for end in (case.value, case.last)
                )
                value = f"{helper}({value}, {first}, {last})"
        return f"switch ({value}){self.body(node.body)}"

    def case(self, first: tree.Expr, last: tree.Expr | None) -> str:
        if last is None or len(values := self._range(first, last)) > _MOST_LABELS:
            return f"case {self.printer.initializers.item(first, static=True, nested=True)}:"
        assert isinstance(first.type, Scalar)
        return " ".join(f"case {self.expressions.number(v, first.type).text}:" for v in values)

    def assembly(self, node: tree.Asm) -> str:
        """NVIDIA's OpenCL gives PTX a `__local` pointer as an address in shared memory."""
        expressions = self.printer.expressions

        def operands(given: list[tree.AsmOperand]) -> str:
            texts = []
            for operand in given:
                value = operand.value
                if given is node.outputs:
                    text = expressions.place(value).text
                elif isinstance(value.type, Pointer) and value.type.target.space == Space.LOCAL:
                    narrow = "(unsigned int)" * ("r" in operand.constraint)
                    text = f"{narrow}__cvta_generic_to_shared({expressions.value(value).text})"
                else:
                    text = expressions.exact(value).text
                texts.append(spanned(f"{operand.constraint}({text})", operand.span))
            return ", ".join(texts)

        template = node.template
        named = [(i, o.name) for i, o in enumerate([*node.outputs, *node.inputs]) if o.name]
        for number, name in named:  # CUDA has numbered operands only
            text = template.value.replace(f"%[{name}]".encode(), f"%{number}".encode())
            template = replace(template, value=text, pieces=())
        sections = [spanned(expressions.string(template), template.span)]
        if node.extended:
            sections += [operands(node.outputs), operands(node.inputs), ", ".join(node.clobbers)]
            while len(sections) > 2 and not sections[-1]:
                sections.pop()
        return f"asm{' volatile' * node.volatile}({' : '.join(sections)});"

    def _range(self, first: tree.Expr, last: tree.Expr) -> range:
        low, high = (fold(end, through_variables=True) for end in (first, last))
        assert isinstance(low, int) and isinstance(high, int)
        self.printer.rely_on(first)
        self.printer.rely_on(last)
        return range(low, min(high, low + _MOST_LABELS) + 1)

    def _unwrapped(self, node: tree.Stmt) -> tree.Stmt:
        """A statement expression that is a whole statement, or all that one assigns, as a block.

        Unlike a lambda, a block can be left by `return`, `break` or `goto`.
        """
        if not (isinstance(node, tree.ExprStmt) and node.expr):
            return node
        expr = without_parens(node.expr)
        if isinstance(expr, tree.StatementExpr):
            self.printer.discarded |= discarded(expr.body)
            return expr.body
        if isinstance(expr, tree.Assign) and (inner := jumping(expr.value)):
            *earlier, last = inner.body.statements
            assert isinstance(last, tree.ExprStmt) and last.expr
            value = converted(last.expr, expr.value.type)
            store = replace(expr, target=without_spans(expr.target), value=value, span=None)
            return tree.Block([*earlier, tree.ExprStmt(store)], span=node.span)
        return node


def jumping(value: tree.Expr) -> tree.StatementExpr | None:
    """The statement expression that a value is, if a statement jumps out of it."""
    inner = without_parens(
        value.operand if isinstance(value, tree.Cast) and value.implicit else value
    )
    return inner if isinstance(inner, tree.StatementExpr) and exits(inner.body) else None
