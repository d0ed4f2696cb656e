"""The printer of one generated file: takes lowered trees, and gives their `Code`.

Its parts print C, and expect what `lower.expressions` and `lower.helpers` leave. A target
subclasses `Printer` for the hooks of `Context`, and may replace a part with a subclass of its own.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..language import builtins, tree
from ..launch.schedule import Specialization
from .code import Code, Holes, Named, joined
from .context import Context
from .declarations import Declarations
from .dialect import Dialect
from .expressions import Expressions
from .initializers import Initializers
from .library import Library
from .namer import Namer
from .statements import Statements
from .style import Style


class Printer(Context):
    declarations_class = Declarations
    expressions_class = Expressions
    initializers_class = Initializers
    statements_class = Statements

    def __init__(
        self, program: tree.Program, dialect: Dialect, variant: Specialization | None, style: Style
    ) -> None:
        self.program = program
        self.variant, self.style = variant, style
        self.library = Library(dialect, program.options, variant)
        self.namer = Namer(style.prefix, flat=not dialect.overloads)
        self.hole = Holes()
        self.declarations = self.declarations_class(self)
        self.expressions = self.expressions_class(self, self.declarations)
        self.initializers = self.initializers_class(self, self.expressions)
        self.statements = self.statements_class(self, self.expressions)

    def initializer(self, expr: tree.Expr) -> Code:
        return self.initializers.initializer(expr)

    def statement(self, node: tree.Stmt) -> Code:
        return self.statements.statement(node)

    def head(self, function: tree.Function, extra: Iterable[Code] = ()) -> Code:
        """`result name(parameters)`, for a prototype or a definition."""
        declare = self.declarations.declare
        own = [
            declare(parameter.type, self.namer.of(parameter)) for parameter in function.parameters
        ]
        parameters = joined(", ", [*own, *extra]) or "void"
        return declare(function.result.unqualified(), (self.callee(function), "(", parameters, ")"))

    def template(self, file: str, macro: str, *arguments: object) -> Code:
        """An entry of templates/. Code among its arguments has gone through `hole`."""
        return self.hole.filled(self.library.render(file, macro, *arguments))

    def finish(self, items: list[Code]) -> list[Named]:
        """The top-level items with their symbols named, after the definitions that they need.

        `library.code()` goes before them all.
        """
        items = [*self.declarations.file_scope(), *items]
        taken = self.library.names()
        if self.style.helpers:  # other files add theirs to the header
            taken |= builtins.names() - {kernel.name for kernel in self.program.kernels}
        return self.namer.resolve(items, taken)
