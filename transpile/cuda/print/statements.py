"""Statements in CUDA C++, with the author's braces, or lack of them."""

from __future__ import annotations

from ...emit.marks import spanned
from ...emit.statements import Statements
from ...language import tree
from ..nodes import Sequence


class CudaStatements(Statements):
    def body(self, node: tree.Stmt) -> str:
        text = self.statement(node)
        if isinstance(node, tree.Declaration | Sequence):
            return f" {{\n{text}\n}}"
        hinted = isinstance(node, tree.Loop) and node.unroll is not None
        return f"\n{text}" if hinted else f" {text}"

    def loop_hint(self, loop: tree.Loop) -> str:
        if loop.unroll is None:
            return ""
        return f"#pragma unroll {loop.unroll}" if loop.unroll else "#pragma unroll"

    def switch(self, node: tree.Switch) -> str:
        return f"switch ({self.expressions.operand(node.value).text}){self.body(node.body)}"

    def case(self, first: tree.Expr, last: tree.Expr | None) -> str:
        return f"case {self.printer.initializers.item(first, static=True, nested=True)}:"

    def assembly(self, node: tree.Asm) -> str:
        def operands(given: list[tree.AsmOperand]) -> str:
            place = self.expressions.place
            return ", ".join(
                spanned(f"{o.constraint}({place(o.value).text})", o.span) for o in given
            )

        sections = [spanned(self.expressions.string(node.template), node.template.span)]
        if node.extended:
            sections += [operands(node.outputs), operands(node.inputs), ", ".join(node.clobbers)]
            while len(sections) > 2 and not sections[-1]:
                sections.pop()
        return f"{'asm volatile' if node.volatile else 'asm'}({' : '.join(sections)});"

    def _labelled(self, label: str, body: tree.Stmt) -> str:
        return super()._labelled(f"{label};" if isinstance(body, Sequence) else label, body)
