"""This target's part of the C printer: the flat form, and built-ins that need a group."""

from __future__ import annotations

from ..analysis.access import pointed_to
from ..analysis.calls import Calls
from ..emit import printed
from ..emit.declarations import attributes
from ..emit.dialect import Dialect
from ..emit.expressions import Expressions
from ..emit.printed import Printed
from ..emit.printer import Printer
from ..emit.style import Style
from ..language import tree
from ..language.builtins import Overload, Trait
from ..language.folding import fold
from ..language.types import LONG, ULONG, VOID, Array, Pointer, Space
from ..launch.schedule import Specialization
from .lower import nodes
from .lower.ordering import Order
from .lower.storage import Frames
from .truths import Truths


class CExpressions(Expressions):
    printer: CPrinter

    def subscript(self, index: tree.Expr) -> Printed:
        """See truths.py. Lanes take care of their own."""
        printer = self.printer
        if not printer.in_simd and fold(index) is None and printer.truths.may_be(index):
            return printed.call(self.library.use("lanes.opaque", LONG), [self.value(index)])
        return self.value(index)


class CPrinter(Printer):
    """Functions that ask for their place, or use scratch memory, get a `cl_item *` last."""

    expressions_class = CExpressions

    def __init__(
        self, program: tree.Program, dialect: Dialect, variant: Specialization | None, style: Style
    ) -> None:
        super().__init__(program, dialect, variant, style)
        self.calls = Calls()
        self.frames = Frames(self.calls)
        self.truths = Truths()
        self.in_simd = False
        self._order = Order()
        self._item = tree.Variable("item", Pointer(VOID), synthetic=True)
        self._as_functions: dict[tree.Function, tree.Function] = {}
        self.namer.file_scope.add(self._item)  # every function names it alike

    @property
    def item(self) -> str:
        return self.namer.of(self._item)

    def item_parameter(self) -> str:
        return f"{self.library.use('work_item.item')} *{self.item}"

    def extra_parameters(self, function: tree.Function) -> list[str]:
        return [self.item_parameter()] if self._takes_item(function) else []

    def extra_arguments(self, function: tree.Function) -> list[str]:
        return [self.item] if self._takes_item(function) else []

    def callee(self, function: tree.Function) -> str:
        if function.kernel:  # its own name is its entry's
            stand_in = tree.Function(f"{function.name}_item", function.result, [])
            function = self._as_functions.setdefault(function, stand_in)
        return self.namer.of(function)

    def function(self, function: tree.Function) -> str:
        """The definition of a function that is called."""
        manner = "__attribute__((noinline))" if function.inlining == "noinline" else "inline"
        body = self._order.sequenced(self.frames.body(function))
        return f"static {manner} {self.head(function)}\n{self.body(body)}"

    def target_builtin(self, call: tree.BuiltinCall) -> Printed | None:
        overload, use = call.overload, self.library.use
        family = overload.row.family
        if overload.row.traits & Trait.GEOMETRY or family == "address_spaces":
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
        if family != "atomics":
            return None
        manner = "local" if pointed_to(call.arguments[0]).space == Space.LOCAL else "atomic"
        op, given = overload.entry, [self.expressions.assigned(a) for a in call.arguments]
        if op in ("inc", "dec"):
            op, given = "add" if op == "inc" else "sub", [*given, Printed("1")]
        return printed.call(use(f"atomics.{manner}", op, overload.gentype), given)

    def target_expression(self, node: tree.Expr) -> Printed:
        if isinstance(node, nodes.Located):
            move = nodes.Helper("work_item.move", (), node.ids, takes_item=True, type=node.type)
            call = self.expressions.value(node.call)
            return Printed(f"({self.target_expression(move).text}, {call.text})")
        assert isinstance(node, nodes.Helper)
        overloads = [p for p in node.parameters if isinstance(p, Overload)]
        name = _helper_name(overloads[0]) if overloads else ""
        callee = self.library.use(node.entry, *node.parameters, name=name)
        given = [self.expressions.value(argument) for argument in node.arguments]
        return printed.call(callee, [Printed(self.item)] * node.takes_item + given)

    def target_statement(self, node: tree.Stmt) -> str:
        expressions, block = self.expressions, self.statements.block
        match node:
            case nodes.Set(target, value) if isinstance(target.type, Array):
                to, source = (expressions.place(array).text for array in (target, value))
                return f"__builtin_memcpy((void *){to}, {source}, {target.type.size});"
            case nodes.Set(target, value):
                return self._effect(tree.Assign("", target, value, type=target.type.unqualified()))
            case nodes.Do(call):
                return self._effect(call)
            case nodes.Clear(needed=False):
                return ""
            case nodes.Clear(target):
                place = expressions.value(nodes.address(target)).text
                return f"__builtin_memset((void *){place}, 0, {target.type.size});"
            case nodes.Branch(condition, then, otherwise):
                text = f"if ({expressions.condition(condition).text}) {block(then)}"
                return f"{text} else {block(otherwise)}" if otherwise else text
            case nodes.Repeat(body):
                return f"for (;;) {block(body)}"
            case nodes.Scope(label, body):
                name = self.namer.of(label)
                return f"{{\n__label__ {name};\n{self._lines(body)}\n{name}:;\n}}"
            case nodes.Mark(label):
                return f"{self.namer.of(label)}:;"
            case nodes.Jump(label):
                return f"goto {self.namer.of(label)};"
            case nodes.Count():
                return self._count(node)
            case nodes.Declare(variables, body):
                return self._declaring(variables, body)
            case nodes.Sequence(parts):
                return self._lines(parts)
        raise NotImplementedError(type(node).__name__)

    def declared(self, variable: tree.Variable) -> str:
        text = self.declarations.declare(variable.type, self.namer.of(variable))
        return text + attributes(aligned=variable.aligned)

    def asks_spaces(self, function: tree.Function) -> bool:
        """Whether it calls `to_global` or its like."""
        used = self.calls.of(function).builtins.values()
        return any(overload.row.family == "address_spaces" for overload in used)

    def _takes_item(self, function: tree.Function) -> bool:
        asks = self.calls.of(function).traits & Trait.GEOMETRY or self.asks_spaces(function)
        return bool(asks or self.frames.end([function]))

    def _effect(self, expr: tree.Expr) -> str:
        self.discarded.add(expr)
        return f"{self.expressions.value(expr).text};"

    def _lines(self, body: nodes.Body) -> str:
        return "\n".join(filter(None, map(self.statements.statement, body)))

    def _declaring(self, variables: tuple[tree.Variable, ...], body: nodes.Body) -> str:
        lines = [f"{self.declared(variable)};" for variable in variables]
        return "\n".join(filter(None, ["{", *lines, self._lines(body), "}"]))

    def _count(self, loop: nodes.Count) -> str:
        counter = self.namer.of(loop.counter)
        if loop.only:
            bits, chosen = (
                self.namer.of(nodes.variable("bits", ULONG)),
                self.expressions.value(loop.only),
            )
            head = f"for (unsigned long long {bits} = {chosen.text}; {bits}; {bits} &= {bits} - 1)"
            lowest = f"{self.declared(loop.counter)} = __builtin_ctzll({bits});"
            return f"{head} {{\n{lowest}\n{self._declaring(loop.variables, loop.body)}\n}}"
        start, stop = (self.expressions.value(bound) for bound in (loop.start, loop.stop))
        test = printed.infix(Printed(counter), "<", stop).text
        head = f"for ({self.declared(loop.counter)} = {start.text}; {test}; {counter}++)"
        pragma = "#pragma omp simd\n" * loop.simd
        self.in_simd = loop.simd
        body = self._declaring(loop.variables, loop.body)
        self.in_simd = False
        return f"{pragma}{head} {body}"


def _helper_name(overload: Overload) -> str:
    if overload.row.family in ("work_item", "ballot_bits", "address_spaces"):
        return f"cl_{overload.name}"
    first, count = overload.parameters[0], len(overload.parameters)
    detail = (
        f"_to_{first.target.space}" if isinstance(first, Pointer) else f"_{count}" * (count > 2)
    )
    return f"cl_{overload.name}_{overload.gentype.name}{detail}"
