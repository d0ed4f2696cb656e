"""The printer of a CUDA file: its parts, and its functions."""

from __future__ import annotations

from dataclasses import replace

from ...analysis.info import Info
from ...emit import printed
from ...emit.dialect import CUDA
from ...emit.marks import spanned
from ...emit.printed import Printed
from ...emit.printer import Printer
from ...emit.style import Style
from ...language import tree
from ...language.builtins import Trait
from ...language.types import SAMPLER, VOID, ImageType
from ...launch.facts import Facts
from ...launch.schedule import Schedule, Specialization
from ...lower import passes
from ..legalize.jumps import bypassed
from ..legalize.products import in_wide_sums
from ..legalize.symbols import Symbols
from ..module import Module
from ..nodes import Choice, Exact, Helper, Intrinsic
from ..optimize.bundles import Turn
from ..optimize.plan import Plan
from ..optimize.turns import Turns
from ..pipeline import PASSES
from .arithmetic import CudaArithmetic
from .atomics import print_atomic
from .cooperation import Cooperation
from .declarations import CudaDeclarations
from .entries import Entries
from .expressions import CudaExpressions
from .geometry import Geometry
from .initializers import CudaInitializers
from .statements import CudaStatements, Verbatim

_INLINING = {"always_inline": "__forceinline__", "noinline": "__noinline__"}


class CudaPrinter(Printer):
    expressions_class = CudaExpressions
    arithmetic_class = CudaArithmetic
    initializers_class = CudaInitializers
    declarations_class = CudaDeclarations
    statements_class = CudaStatements

    expressions: CudaExpressions
    arithmetic: CudaArithmetic
    declarations: CudaDeclarations
    statements: CudaStatements

    def __init__(self, program: tree.Program, variant: Specialization | None, style: Style) -> None:
        self.plan = plan = Plan(program, variant, style)
        facts = plan.variant.facts if plan.variant else Facts()
        kernels = {function: kernel.signature for function, kernel in plan.kernels.items()}
        self.module = Module(
            Info(program), style, bool(variant), facts, Schedule(), plan.items, kernels
        )
        passes.run("cuda", PASSES, self.module, lambda module: module.items)
        super().__init__(program, CUDA, self.plan.variant, style)
        self.symbols = Symbols(self.plan.items)
        self.namer.distinct |= self.symbols.shadowing
        self.hidden = in_wide_sums(
            item for item in self.plan.items if isinstance(item, tree.FunctionDefinition)
        )
        self.geometry = Geometry(self)
        self.cooperation = Cooperation(self)
        self.entries = Entries(self, style)
        self._shares_headers = bool(style.shared_headers)
        self.turns = Turns(self)
        self.function: tree.Function | None = None  # the one being printed
        self._made_up: dict[tuple[tree.Function | None, str], tree.Variable] = {}

    def items(self) -> list[str]:
        found = []
        for item in self.plan.items:
            if isinstance(item, tree.FunctionDefinition):
                texts = self._definition(item)
            elif _is_prototype(item):
                texts = [spanned(text, item.span)] if (text := self.prototype(item)) else []
            else:
                text = self.declarations.declaration(item, outermost=True)
                texts = [spanned(text, item.span)] if text else []
            found += [*self.declarations.hoisted, *texts]
            self.declarations.hoisted.clear()
        return found

    def prototype(self, node: tree.Declaration) -> str:
        """Nothing, for a function that the file does not define or that only the host calls."""
        function = node.declarators[0].symbol
        assert isinstance(function, tree.Function)
        if function not in self.plan.functions or (
            function.kernel and function not in self.plan.called
        ):
            return ""
        outer, self.function = self.function, function
        text = self._device_head(node)
        self.function = outer
        return f"{text};"

    def made_up(self, name: str, function: tree.Function | None = None) -> tree.Variable:
        """A symbol of our own for a function, by default the one being printed."""
        key = (function or self.function, name)
        if key not in self._made_up:
            self._made_up[key] = tree.Variable(name, VOID, synthetic=True)
        return self._made_up[key]

    @property
    def range(self) -> str:
        """The name of the current function's `cl_range`."""
        return self.namer.of(self.made_up("range"))

    @property
    def place(self) -> str:
        """The name of the current work-item's `cl_place`."""
        return self.namer.of(self.made_up("place"))

    # The hooks

    def target_builtin(self, call: tree.BuiltinCall) -> Printed | None:
        if call.overload.row.family == "work_item":
            return self.geometry.call(call)
        if call.overload.row.traits & Trait.ATOMIC:
            return print_atomic(call, self)
        return self.cooperation.call(call)

    def target_expression(self, node: tree.Expr) -> Printed:
        match node:
            case Exact(value):
                return self.expressions.exact(value)
            case Intrinsic(callee, arguments):
                if isinstance(callee, Helper):
                    callee = self.library.use(callee.entry, *callee.parameters, name=callee.name)
                elif isinstance(callee, Choice):
                    file, _, macro = callee.entry.partition(".")
                    callee = self.library.render(file, macro, *callee.parameters) or ""
                return printed.call(callee, map(self.expressions.assigned, arguments))
        return self.turns.expression(node)

    def target_statement(self, node: tree.Stmt) -> str:
        if isinstance(node, Turn):
            return self.turns.statement(node)
        if isinstance(node, Verbatim):
            return node.text
        assert isinstance(node, tree.Asm)
        return self.statements.assembly(node)

    def extra_parameters(self, function: tree.Function) -> list[str]:
        extra = []
        if self.plan.takes_range(function):
            extra.append(f"const {self.library.use('types.range')} &{self.range}")
        if self.plan.takes_place(function):
            extra.append(f"{self.library.use('work_item.place')} {self.place}")
        return extra

    def extra_arguments(self, function: tree.Function) -> list[str]:
        extra = []
        if self.plan.takes_range(function):
            has_one = self.function is not None and self.plan.takes_range(self.function)
            extra.append(self.range if has_one else self.entries.range_of_grid())
        if self.plan.takes_place(function):
            extra.append(self.place)
        return extra

    def callee(self, function: tree.Function) -> str:
        if not function.kernel:
            return self.namer.of(function)
        body = self.made_up(f"{function.name}_body", function)
        self.namer.file_scope.add(body)
        return self.namer.of(body)

    # Functions

    def _definition(self, item: tree.FunctionDefinition) -> list[str]:
        self.function = function = item.function
        self.declarations.bypassed |= bypassed(item.body)
        kernel, body = self.plan.kernels.get(function), item.body
        if kernel:
            self.entries.check_parameters(item)
        if kernel and not kernel.split:
            head, prologue = self.entries.own_head(kernel, item.head)
            body = replace(body, statements=[*map(Verbatim, prologue), *body.statements])
        else:
            head = spanned(self._device_head(item.head), item.head.span)
        texts, shape = [], kernel.shape if kernel else None
        if not shape or shape.merged:  # the last groups may be too few to merge
            texts.append(spanned(f"{head}\n{self.body(body)}", item.span))
        if shape:
            head = self._device_head(item.head, self.turns.name(function))
            texts.append(f"{head}\n{self.turns.body(function, shape)}")
        if kernel and kernel.split:
            texts += self.entries.callers(kernel)
        self.function = None
        return texts

    def _device_head(self, node: tree.Declaration, name: str = "") -> str:
        (declarator,) = node.declarators
        function = declarator.symbol
        assert isinstance(function, tree.Function)
        parameters = [self.declarations.parameter(p) for p in declarator.parameters]
        parameters += self.extra_parameters(function)
        head = self.declarations.function_head(node, name or self.callee(function), parameters)
        file = self.program.tokens[node.span[0]].site.file if node.span else None
        shared = self._shares_headers and file and file.included_from  # others may not call it
        unused = shared or not (function.kernel or function in self.plan.called)
        words = ["[[maybe_unused]]" * bool(unused), "static __device__"]
        return " ".join(filter(None, [*words, self._inlining(function, node), head]))

    def _inlining(self, function: tree.Function, node: tree.Declaration) -> str:
        if function.inlining:
            return _INLINING[function.inlining]
        variant = self.plan.variant
        carries_format = bool(variant and variant.facts.formats) and any(
            isinstance(parameter.type, ImageType) or parameter.type.unqualified() == SAMPLER
            for parameter in function.parameters
        )
        if function.kernel or carries_format:
            return "__forceinline__"
        return "inline" if "inline" in node.storage else ""


def _is_prototype(node: tree.Declaration) -> bool:
    lone = len(node.declarators) == 1 and not node.definition
    return lone and isinstance(node.declarators[0].symbol, tree.Function)
