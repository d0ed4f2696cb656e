"""Prints statements as C, one a line. The CUDA target overrides what C++ does differently."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..language import tree
from .marks import spanned

if TYPE_CHECKING:
    from .printer import Printer

_MOST_UNROLLED = 64  # beyond this, gcc's compile time grows and nothing else does


class Statements:
    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.expressions = printer.expressions

    def statement(self, node: tree.Stmt) -> str:
        text = self._print(node)
        if isinstance(node, tree.For):
            return text
        return self._hinted(node, spanned(text, node.span)) if text else ""

    def block(self, statements: list[tree.Stmt]) -> str:
        lines = [text for statement in statements if (text := self.statement(statement))]
        return "\n".join(["{", *lines, "}"])

    def body(self, node: tree.Stmt) -> str:
        """What follows the head of a loop or a branch, with the space before it."""
        return " " + self.statement(node if isinstance(node, tree.Block) else tree.Block([node]))

    def loop_hint(self, loop: tree.Loop) -> str:
        endless = isinstance(loop, tree.For) and loop.condition is None
        if loop.unroll and not endless:
            return f"#pragma GCC unroll {min(loop.unroll, _MOST_UNROLLED)}"
        return ""

    def switch(self, node: tree.Switch) -> str:
        return f"switch ({self.expressions.assigned(node.value).text}){self.body(node.body)}"

    def case(self, first: tree.Expr, last: tree.Expr | None) -> str:
        values = [self.expressions.constant(value).text for value in (first, last) if value]
        return f"case {' ... '.join(values)}:"

    def return_(self, node: tree.Return) -> str:
        return f"return {self.expressions.assigned(node.value).text};" if node.value else "return;"

    def _print(self, node: tree.Stmt) -> str:
        expressions, namer = self.expressions, self.printer.namer
        match node:
            case tree.ExprStmt(expr):
                return f"{expressions.value(expr).text};" if expr else ";"
            case tree.Declaration():
                return self.printer.declarations.declaration(node)
            case tree.Block(statements):
                return self.block(statements)
            case tree.If(condition, then, otherwise):
                text = f"if ({expressions.condition(condition).text}){self.body(then)}"
                if isinstance(otherwise, tree.If):
                    return f"{text} else {self.statement(otherwise)}"
                return f"{text} else{self.body(otherwise)}" if otherwise else text
            case tree.For():
                return self._for(node)
            case tree.While(condition, body):
                return f"while ({expressions.condition(condition).text}){self.body(body)}"
            case tree.DoWhile(body, condition):
                return f"do{self.body(body)} while ({expressions.condition(condition).text});"
            case tree.Return():
                return self.return_(node)
            case tree.Break():
                return "break;"
            case tree.Continue():
                return "continue;"
            case tree.Switch():
                return self.switch(node)
            case tree.Case(first, last, body):
                return self._labelled(self.case(first, last) if first else "default:", body)
            case tree.Labelled(label, body):
                return self._labelled(f"{namer.of(label)}:", body)
            case tree.Goto(label):
                return f"goto {namer.of(label)};"
        return self.printer.target_statement(node)

    def _labelled(self, label: str, body: tree.Stmt) -> str:
        return f"{label}{';' * isinstance(body, tree.Declaration)}\n{self.statement(body)}"

    def _for(self, node: tree.For) -> str:
        start = self.statement(node.start)
        condition = f" {self.expressions.condition(node.condition).text}" if node.condition else ""
        step = f" {self.expressions.value(node.step).text}" if node.step else ""
        if ";" in start and "\n" not in start:
            loop = f"for ({start}{condition};{step}){self.body(node.body)}"
            return self._hinted(node, spanned(loop, node.span))
        loop = self._hinted(node, f"for (;{condition};{step}){self.body(node.body)}")
        return spanned(f"{{\n{start}\n{loop}\n}}", node.span)

    def _hinted(self, node: tree.Stmt, text: str) -> str:
        hint = self.loop_hint(node) if isinstance(node, tree.Loop) else ""
        return f"{hint}\n{text}" if hint else text
