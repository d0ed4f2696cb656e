"""Spells what the C printer does not know: takes the flat form and group built-ins, and gives C."""

from __future__ import annotations

from ..analysis.access import pointed_to
from ..emit import printed
from ..emit.code import Code, lines
from ..emit.dialect import C
from ..emit.library import suffix
from ..emit.printed import Printed
from ..emit.printer import Printer
from ..emit.style import Style
from ..language import tree
from ..language.builtins import Operation, Overload, Trait, overloads
from ..language.types import ULONG, VOID, ImageType, Pointer, Space
from .lower import nodes
from .passes import Module


class CPrinter(Printer):
    """Functions that ask for their place, or use scratch memory, get a `cl_item *` last."""

    def __init__(self, program: tree.Program, module: Module, style: Style) -> None:
        super().__init__(program, C, module.variant, style)
        self.module, self.calls, self.frames = module, module.info.calls, module.frames
        self._item = tree.Variable("item", Pointer(VOID), synthetic=True)
        self._as_functions: dict[tree.Function, tree.Function] = {}
        self._bits = tree.Variable("bits", ULONG, synthetic=True)
        self.namer.file_scope |= {self._item, self._bits}  # every function names them alike

    @property
    def item(self) -> Code:
        return self.namer.of(self._item)

    def item_parameter(self) -> Code:
        return self.library.use("work_item.item"), " *", self.item

    def extra_arguments(self, function: tree.Function) -> list[Code]:
        return [self.item] if self._takes_item(function) else []

    def callee(self, function: tree.Function) -> Code:
        if function.kernel:  # its own name is its entry's
            stand_in = tree.Function(f"{function.name}_item", function.result, [])
            function = self._as_functions.setdefault(function, stand_in)
        return self.namer.of(function)

    def functions(self) -> list[Code]:
        """The definitions of the functions that are called, after prototypes for recursion."""
        heads = {}
        for function in self.module.functions:
            manner = "__attribute__((noinline))" if function.inlining == "noinline" else "inline"
            extra = [self.item_parameter()] if self._takes_item(function) else []
            heads[function] = f"static {manner} ", self.head(function, extra)
        return [
            *((heads[function], ";") for function in filter(self.calls.is_recursive, heads)),
            *(lines(heads[f], self.statement(body)) for f, body in self.module.functions.items()),
        ]

    def target_builtin(self, call: tree.BuiltinCall) -> Printed | None:
        overload, use = call.overload, self.library.use
        row = overload.row
        if row.traits & Trait.GEOMETRY or row.operation == Operation.ADDRESS_SPACE:
            name = _helper_name(overload)
            callee = use("work_item.builtin", overload, name=name)
            given = [Printed(self.item), *map(self.expressions.assigned, call.arguments)]
            result = printed.call(callee, given)
            return (
                self.expressions.cast(call.type, result)
                if isinstance(call.type, Pointer)
                else result
            )
        if isinstance(call, nodes.Update):
            helper = use(f"atomics.{call.manner}", call.operation, overload.gentype)
            return printed.call(helper, map(self.expressions.assigned, call.arguments))
        if not row.atomic or row.version >= 200:
            return None
        manner = "local" if pointed_to(call.arguments[0]).space == Space.LOCAL else "atomic"
        op, given = row.atomic.name, [self.expressions.assigned(a) for a in call.arguments]
        if op in ("inc", "dec"):
            op, given = "add" if op == "inc" else "sub", [*given, Printed("1")]
        return printed.call(use(f"atomics.{manner}", op, overload.gentype), given)

    def target_expression(self, node: tree.Expr) -> Printed:
        if isinstance(node, nodes.Located):
            ids = map(self.expressions.value, node.ids)
            move = printed.call(self.library.use("work_item.move"), [Printed(self.item), *ids])
            call = self.expressions.value(node.call)
            return Printed(("(", move.code, ", ", call.code, ")"))
        assert isinstance(node, nodes.Helper)
        rows = [p for p in node.parameters if isinstance(p, Overload)]
        name = _helper_name(rows[0]) + suffix(node.parameters[1:]) if rows else ""
        callee = self.library.use(node.entry, *node.parameters, name=name)
        given = [self.expressions.value(argument) for argument in node.arguments]
        return printed.call(callee, [Printed(self.item), *given] if node.takes_item else given)

    def target_statement(self, node: tree.Stmt) -> Code:
        expressions, block = self.expressions, self.statements.block
        match node:
            case nodes.Set(target, value):  # of an array
                to, source = (expressions.value(array).code for array in (target, value))
                return "__builtin_memcpy((void *)", to, ", ", source, f", {target.type.size});"
            case nodes.Clear(needed=False):
                return ""
            case nodes.Clear(target):
                place = expressions.value(nodes.address(target)).code
                return "__builtin_memset((void *)", place, f", 0, {target.type.size});"
            case nodes.Branch(condition, then, otherwise):
                code = "if (", expressions.value(condition).code, ") ", block(then)
                return (code, " else ", block(otherwise)) if otherwise else code
            case nodes.Repeat(body):
                return "for (;;) ", block(body)
            case nodes.Scope(label, body):
                name = self.namer.of(label)
                return "{\n__label__ ", name, ";\n", self._lines(body), "\n", name, ":;\n}"
            case nodes.Mark(label):
                return self.namer.of(label), ":;"
            case nodes.Jump(label):
                return "goto ", self.namer.of(label), ";"
            case nodes.Count():
                return self._count(node)
            case nodes.Declare(variables, body):
                return self._declaring(variables, body)
            case nodes.Sequence(parts):
                return self._lines(parts)
        raise NotImplementedError(type(node).__name__)

    def asks_spaces(self, function: tree.Function) -> bool:
        """Whether it calls `to_global` or its like."""
        used = self.calls.of(function).builtins.values()
        return any(overload.row.operation == Operation.ADDRESS_SPACE for overload in used)

    def _takes_item(self, function: tree.Function) -> bool:
        asks = self.calls.of(function).traits & Trait.GEOMETRY or self.asks_spaces(function)
        return bool(asks or self.calls.of(function).recursive or self.frames.end([function]))

    def _lines(self, body: nodes.Body) -> Code:
        return lines(*map(self.statement, body))

    def _declaring(self, variables: tuple[tree.Variable, ...], body: nodes.Body) -> Code:
        declared = [(self.declarations.declared(variable), ";") for variable in variables]
        return lines("{", *declared, self._lines(body), "}")

    def _count(self, loop: nodes.Count) -> Code:
        counter = self.namer.of(loop.counter)
        if loop.only:
            bits, chosen = self.namer.of(self._bits), self.expressions.value(loop.only).code
            head = "for (unsigned long long ", bits, " = ", chosen, "; ", bits, "; "
            lowest = self.declarations.declared(loop.counter), " = __builtin_ctzll(", bits, ");"
            body = self._declaring(loop.variables, loop.body)
            return lines((head, bits, " &= ", bits, " - 1) {"), lowest, body, "}")
        start, stop = (self.expressions.value(bound) for bound in (loop.start, loop.stop))
        first = self.declarations.declared(loop.counter), " = ", start.code
        test = printed.infix(Printed(counter), "<", stop).code
        pragma = "#pragma omp simd\n" if loop.simd else ""
        body = self._declaring(loop.variables, loop.body)
        return pragma, "for (", first, "; ", test, "; ", counter, "++) ", body


def _helper_name(overload: Overload) -> str:
    """Only what has overloads is named after its parameters."""
    if len(overloads(overload.name)) <= 1 or overload.row.operation == Operation.ADDRESS_SPACE:
        return f"cl_{overload.name}"
    first, count = overload.parameters[0], len(overload.parameters)
    detail = f"_{count}" if count > 2 else ""
    if isinstance(first, Pointer):
        detail = f"_to_{first.target.space}"
    elif isinstance(first, ImageType):
        detail = f"_{first.access}"
    return f"cl_{overload.name}_{overload.gentype.name}{detail}"
