"""Takes statements, and gives them as C, one a line. CUDA overrides what C++ does differently."""

from __future__ import annotations

from ..language import tree
from .code import Code, joined, lines, spanned
from .context import Context
from .expressions import Expressions
from .printed import ASSIGNMENT

_MOST_UNROLLED = 64  # beyond this, gcc's compile time grows and nothing else does


class Statements:
    def __init__(self, printer: Context, expressions: Expressions) -> None:
        self.printer = printer
        self.expressions = expressions

    def statement(self, node: tree.Stmt) -> Code:
        if isinstance(node, tree.For) and not self.fits_in_a_for(node.start):
            start = self.statement(node.start)
            return spanned(
                lines("{", start, self.loop_hint(node), self._for(node, ";"), "}"), node.span
            )
        code = spanned(self._print(node), node.span)
        return lines(self.loop_hint(node), code) if isinstance(node, tree.Loop) else code

    def block(self, statements: list[tree.Stmt]) -> Code:
        return lines("{", *map(self.statement, statements), "}")

    def body(self, node: tree.Stmt) -> Code:
        """What follows the head of a loop or a branch, with the space before it."""
        return " ", self.statement(node) if isinstance(node, tree.Block) else self.block([node])

    def fits_in_a_for(self, start: tree.Stmt) -> bool:
        """Whether it is printed as exactly one statement."""
        if not isinstance(start, tree.Declaration):
            return isinstance(start, tree.ExprStmt)
        return len(self.expressions.declarations.automatic(start)) == 1

    def loop_hint(self, loop: tree.Loop) -> str:
        endless = isinstance(loop, tree.For) and loop.condition is None
        if loop.unroll and not endless:
            return f"#pragma GCC unroll {min(loop.unroll, _MOST_UNROLLED)}"
        return ""

    def switch(self, node: tree.Switch) -> Code:
        return "switch (", self.expressions.assigned(node.value).code, ")", self.body(node.body)

    def _print(self, node: tree.Stmt) -> Code:
        expressions, namer = self.expressions, self.printer.namer
        match node:
            case tree.ExprStmt(expr):
                return (expressions.value(expr).code, ";") if expr else ";"
            case tree.Declaration():
                return expressions.declarations.declaration(node)
            case tree.Block(statements):
                return self.block(statements)
            case tree.If(condition, then, otherwise):
                code = "if (", expressions.value(condition).code, ")", self.body(then)
                if isinstance(otherwise, tree.If):
                    return code, " else ", self.statement(otherwise)
                return (code, " else", self.body(otherwise)) if otherwise else code
            case tree.For(start):
                return self._for(node, self.statement(start) or ";")
            case tree.While(condition, body):
                return "while (", expressions.value(condition).code, ")", self.body(body)
            case tree.DoWhile(body, condition):
                inner = self.body(body)
                return "do", inner, " while (", expressions.value(condition).code, ");"
            case tree.Return(value):
                return ("return ", expressions.assigned(value).code, ";") if value else "return;"
            case tree.Break():
                return "break;"
            case tree.Continue():
                return "continue;"
            case tree.Switch():
                return self.switch(node)
            case tree.Case(first, last, body):
                ends = (expressions.assigned(end).at(ASSIGNMENT) for end in (first, last) if end)
                head = ("case ", joined(" ... ", ends), ":") if first else "default:"
                return self._labelled(head, body)
            case tree.Labelled(label, body):
                return self._labelled((namer.of(label), ":"), body)
            case tree.Goto(label):
                return "goto ", namer.of(label), ";"
        return self.printer.target_statement(node)

    def _labelled(self, label: Code, body: tree.Stmt) -> Code:
        return label, ";\n" if isinstance(body, tree.Declaration) else "\n", self.statement(body)

    def _for(self, node: tree.For, start: Code) -> Code:
        condition = (" ", self.expressions.value(node.condition).code) if node.condition else ""
        step = (" ", self.expressions.value(node.step).code) if node.step else ""
        return "for (", start, condition, ";", step, ")", self.body(node.body)
