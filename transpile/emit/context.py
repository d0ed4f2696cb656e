"""What each part of a printer knows of the whole. No part imports the printer.

A part is given the parts that it builds on: expressions build on declarations, and initialisers
and statements on expressions. Where the grammar leads back up, as from an expression to the
statements inside it, a part calls one of the abstract methods here.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from ..language import tree
from .code import Code
from .library import Library
from .namer import Namer
from .printed import Printed


class Context(ABC):
    library: Library
    namer: Namer

    @abstractmethod
    def initializer(self, expr: tree.Expr) -> Code:
        """What follows `=` in a declaration, or stands between its braces."""

    @abstractmethod
    def statement(self, node: tree.Stmt) -> Code: ...

    # For a target to fill in

    def target_builtin(self, call: tree.BuiltinCall) -> Printed | None:
        """A built-in's call, or None to leave it to its family's template."""
        return None

    def target_expression(self, node: tree.Expr) -> Printed:
        """An expression of a class of the target's own."""
        raise NotImplementedError(type(node).__name__)

    def target_statement(self, node: tree.Stmt) -> Code:
        """Inline assembly, or a statement of a class of the target's own."""
        raise NotImplementedError(type(node).__name__)

    def callee(self, function: tree.Function) -> Code:
        return self.namer.of(function)

    def extra_arguments(self, function: tree.Function) -> list[Code]:
        """What a function takes after its own parameters."""
        return []
