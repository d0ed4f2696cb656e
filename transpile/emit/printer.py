"""The printer of one generated file: its parts, and the hooks that a target fills in.

The parts print C. A target subclasses `Printer` for the built-ins that depend on how work-items are
run, and may replace a part with a subclass of its own. All text is marked (see marks.py) until
`finish` has named the symbols.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NoReturn

from ..analysis.calls import discarded
from ..language import tree
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.folding import fold
from ..language.walk import walk
from ..launch.schedule import Specialization
from .arithmetic import Arithmetic
from .declarations import Declarations
from .dialect import Dialect
from .expressions import Expressions
from .initializers import Initializers
from .library import Library
from .namer import Namer
from .printed import Printed
from .statements import Statements
from .style import Style


class Printer:
    expressions_class = Expressions
    arithmetic_class = Arithmetic
    initializers_class = Initializers
    declarations_class = Declarations
    statements_class = Statements

    def __init__(
        self, program: tree.Program, dialect: Dialect, variant: Specialization | None, style: Style
    ) -> None:
        self.program = program
        self.variant = variant
        self.library = Library(dialect, program.options, variant)
        self.namer = Namer(style.prefix, flat=not dialect.overloads)
        self.discarded: set[tree.Expr] = set()  # the expressions whose value is not used
        self.expressions = self.expressions_class(self)
        self.arithmetic = self.arithmetic_class(self)
        self.initializers = self.initializers_class(self)
        self.declarations = self.declarations_class(self)
        self.statements = self.statements_class(self)

    # For a target to fill in

    def target_builtin(self, call: tree.BuiltinCall) -> Printed | None:
        """A built-in's call, or None to leave it to its family's template."""
        return None

    def target_expression(self, node: tree.Expr) -> Printed:
        """An expression of a class of the target's own."""
        raise NotImplementedError(type(node).__name__)

    def target_statement(self, node: tree.Stmt) -> str:
        """Inline assembly, or a statement of a class of the target's own."""
        raise NotImplementedError(type(node).__name__)

    def extra_parameters(self, function: tree.Function) -> list[str]:
        """What a function takes after its own parameters."""
        return []

    def extra_arguments(self, function: tree.Function) -> list[str]:
        return []

    def callee(self, function: tree.Function) -> str:
        return self.namer.of(function)

    # For a target to call

    def head(self, function: tree.Function, restricted: Collection[tree.Variable] = ()) -> str:
        """`result name(parameters)`, for a prototype or a definition."""
        declare = self.declarations.declare
        own = [
            declare(parameter.type, self.namer.of(parameter), restrict=parameter in restricted)
            for parameter in function.parameters
        ]
        parameters = ", ".join([*own, *self.extra_parameters(function)]) or "void"
        return declare(function.result.unqualified(), f"{self.callee(function)}({parameters})")

    def body(self, node: tree.Stmt) -> str:
        """A function's body, or any other outermost statement."""
        self.discarded |= discarded(node)
        return self.statements.statement(node)

    def finish(self, items: list[str]) -> list[str]:
        """The top-level items with their symbols named, after the definitions that they need.

        `library.code()` goes before them all.
        """
        items = [*self.declarations.file_scope(), *items]
        return self.namer.resolve(items, self.library.names())

    def rely_on(self, expr: tree.Expr) -> None:
        fold(expr, through_variables=True)

    def rely_on_types(self, *operands: tree.Expr) -> None:
        pass

    def refuse(self, node: tree.Node, message: str) -> NoReturn:
        """Raises a `CompileError` at a node that the target cannot translate faithfully."""
        span = next((inner.span for inner in walk(node) if inner.span), (0, 0))
        reporter = Reporter(self.program.options)
        reporter.error(self.program.tokens[span[0]], message)
        raise CompileError(reporter.diagnostics)
