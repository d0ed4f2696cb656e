"""Statements in CUDA C++, with the author's braces, or lack of them."""

from __future__ import annotations

from ...emit.code import Code, joined, spanned
from ...emit.printer import Printer
from ...emit.statements import Statements
from ...language import tree
from ..nodes import Sequence


class CudaStatements(Statements):
    printer: Printer

    def body(self, node: tree.Stmt) -> Code:
        code = self.statement(node)
        if isinstance(node, tree.Declaration | Sequence):
            return " {\n", code, "\n}"
        hinted = isinstance(node, tree.Loop) and node.unroll is not None
        return "\n" if hinted else " ", code

    def fits_in_a_for(self, start: tree.Stmt) -> bool:
        return isinstance(start, tree.ExprStmt | tree.Declaration)

    def loop_hint(self, loop: tree.Loop) -> str:
        if loop.unroll is None:
            return ""
        return f"#pragma unroll {loop.unroll}" if loop.unroll else "#pragma unroll"

    def switch(self, node: tree.Switch) -> Code:
        return "switch (", self.expressions.operand(node.value).code, ")", self.body(node.body)

    def assembly(self, node: tree.Asm) -> Code:
        def operand(given: tree.AsmOperand) -> Code:
            value = self.expressions.value(given.value).code
            return spanned((given.constraint, "(", value, ")"), given.span)

        template = spanned(self.expressions.string(node.template), node.template.span)
        sections: list[Code] = []
        if node.extended:
            sections += [joined(", ", map(operand, given)) for given in (node.outputs, node.inputs)]
            sections.append(", ".join(node.clobbers))
            while len(sections) > 1 and not sections[-1]:
                sections.pop()
        keyword = "asm volatile(" if node.volatile else "asm("
        return keyword, template, [(" : ", section) for section in sections], ");"

    def _labelled(self, label: Code, body: tree.Stmt) -> Code:
        return super()._labelled((label, ";") if isinstance(body, Sequence) else label, body)
