"""Takes a module that the passes have finished, and gives the code of its items."""

from __future__ import annotations

import textwrap

from ...emit import printed
from ...emit.code import Code, lines, spanned
from ...emit.dialect import CUDA
from ...emit.printed import Printed
from ...emit.printer import Printer
from ...language import tree
from ...language.types import Numeric
from ...launch.schedule import Specialization
from .. import nodes
from ..legalize.generic import Made
from ..module import Item, Module
from .declarations import CudaDeclarations
from .expressions import CudaExpressions
from .initializers import CudaInitializers
from .statements import CudaStatements

_COMMENT_WIDTH = 96


class CudaPrinter(Printer):
    expressions_class = CudaExpressions
    initializers_class = CudaInitializers
    declarations_class = CudaDeclarations
    statements_class = CudaStatements

    expressions: CudaExpressions
    declarations: CudaDeclarations
    statements: CudaStatements

    def __init__(self, module: Module) -> None:
        variant = Specialization(facts=module.facts) if module.is_variant else None
        super().__init__(module.program, CUDA, variant, module.style)
        self.module = self.declarations.module = module
        self.namer.distinct |= module.distinct
        self.namer.file_scope.update(s for item in module.items for s in nodes.declared(item))

    def items(self) -> list[Code]:
        for operator in self.module.operators:
            self.library.named(operator)
        return list(map(self._item, self.module.items))

    def target_expression(self, node: tree.Expr) -> Printed:
        expressions = self.expressions
        match node:
            case nodes.Path(base, text):
                owner = base and expressions.value(base)
                name = self.library.named(text)
                return printed.postfix(owner, f".{name}") if owner else Printed(name)
            case nodes.Boxed(box, initializer):
                value = self.initializers.initializer(initializer)
                return Printed(("(", self.namer.of(box), " = {", value, "}).value"))
        assert isinstance(node, Made) and isinstance(node.type, Numeric)
        maker = self.library.make_named(node.type, *(part.type for part in node.parts))
        instance = maker, "<", self.declarations.type_name(node.type.unqualified()), ">"
        return printed.call(instance, map(expressions.assigned, node.parts))

    def target_statement(self, node: tree.Stmt) -> Code:
        statement = self.statements.statement
        match node:
            case nodes.Sequence(statements):
                return lines(*map(statement, statements))
            case nodes.Lambda(body):
                return "[&] ", statement(body), "();"
            case nodes.Template(entry, statements, names, values):
                calls = [self.hole(statement(each)) for each in statements]
                named = [self.hole(self.namer.of(name)) for name in names]
                file, _, macro = entry.partition(".")
                return self.template(file, macro, calls, named, *values)
        assert isinstance(node, tree.Asm)
        return self.statements.assembly(node)

    def _item(self, item: Item) -> Code:
        if isinstance(item, tree.Stmt):
            return self.statements.statement(item)
        bounds, comment = (item.bounds, item.comment) if isinstance(item, nodes.Entry) else ((), "")
        head = spanned(self.declarations.function_head(item.head, bounds), item.head.span)
        above = (f"// {line}" for line in textwrap.wrap(comment, _COMMENT_WIDTH))
        return spanned(lines(*above, head, self.statements.statement(item.body)), item.span)
