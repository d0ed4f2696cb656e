"""The `__global__` functions: what a kernel takes from the host, and how it is to be launched.

docs/architecture.md describes the parameters.
"""

from __future__ import annotations

import textwrap
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING

from ...emit.declarations import without_const
from ...emit.marks import spanned
from ...emit.style import Style
from ...language import tree
from ...language.types import Pointer, Space, round_up
from ...launch.signature import Signature

if TYPE_CHECKING:
    from ..optimize.plan import KernelPlan
    from .printer import CudaPrinter

_MOST_THREADS = 1024
_MOST_PARAMETER_BYTES = 32_000  # CUDA has 32,764, and a variant adds a few of its own
_DEFAULT_SHARED = 48 * 1024
_EXPORTED = 'extern "C" __global__'


def is_local_pointer(parameter: tree.Variable) -> bool:
    return isinstance(parameter.type, Pointer) and parameter.type.target.space == Space.LOCAL


def launch_advice(kernel: Signature) -> list[str]:
    """What a launch needs beyond `<<<grid, block>>>`, in sentences."""
    advice = []
    if kernel.required_size:
        advice.append("The block must be {} x {} x {}.".format(*kernel.required_size))
    reserved = kernel.dynamic_local_bytes
    if reserved:
        advice.append(
            f"Its own variables take the first {reserved} bytes of dynamic shared memory."
        )
    local = [p for p in kernel.parameters if p.address_space == "local"]
    if local:
        places = ", ".join(f"{p.name} (a multiple of {p.alignment})" for p in local)
        advice.append(
            f"For each __local argument, pass its byte offset in dynamic shared memory: {places}."
        )
    if local or reserved:
        advice.append("Give the total size as the third value of <<<grid, block, bytes>>>.")
    if reserved and kernel.local_bytes > _DEFAULT_SHARED:
        advice.append("Allow that much first, with cudaFuncAttributeMaxDynamicSharedMemorySize.")
    if kernel.takes_range:
        advice.append("Pass a filled-in cl_range last; first_group is zero for a single grid.")
    return advice


class Entries:
    def __init__(self, printer: CudaPrinter, style: Style) -> None:
        self.printer = printer
        self.library = printer.library
        self.namer = printer.namer
        self._launchers = style.launchers
        self._ranged: dict[tree.Function, tree.Symbol] = {}

    def signature(self, kernel: KernelPlan) -> Signature:
        """With its symbols, once the namer has chosen them."""
        ranged = self._ranged.get(kernel.function)
        return replace(
            kernel.signature,
            symbol=self.namer.name(kernel.function),
            ranged_symbol=self.namer.name(ranged) if ranged else "",
        )

    def check_parameters(self, kernel: tree.FunctionDefinition) -> None:
        size = 0
        for parameter in kernel.function.parameters:
            size = round_up(size, parameter.type.alignment) + parameter.type.size
        if size > _MOST_PARAMETER_BYTES:
            self.printer.refuse(
                kernel.head,
                f"this kernel's parameters take {size:,} bytes, and on CUDA the limit is "
                f"{_MOST_PARAMETER_BYTES:,}; pass the large ones in a buffer",
            )

    def range_of_grid(self) -> str:
        return f"{self.library.use('work_item.range_of_grid')}()"

    def own_head(self, kernel: KernelPlan, node: tree.Declaration) -> tuple[str, list[str]]:
        """The head of a kernel that keeps its body, and the statements that must open the body."""
        declarations, function = self.printer.declarations, kernel.function
        parameters, prologue = [], []
        for written, variable in zip(
            node.declarators[0].parameters, function.parameters, strict=True
        ):
            if is_local_pointer(variable):
                parameters.append(spanned(f"unsigned int {self._offset(variable)}", written.span))
                pointer = declarations.declare(variable.type, self.namer.of(variable))
                prologue.append(f"{pointer} = {self._local_pointer(variable)};")
            else:
                parameters.append(declarations.parameter(written))
        if kernel.signature.takes_range:
            parameters.append(f"const {self.library.use('types.range')} {self.printer.range}")
        name = self._bounds(kernel) + self.namer.of(function)
        head = f"{_EXPORTED} {declarations.function_head(node, name, parameters)}"
        return self._comment(kernel) + spanned(head, node.span), prologue

    def callers(self, kernel: KernelPlan) -> list[str]:
        """The `__global__` functions that call a kernel's body."""
        function, ranged = kernel.function, kernel.signature.takes_range
        found = [self._comment(kernel) + self._caller(kernel, _EXPORTED, function, ranged=ranged)]
        if self._launchers and ranged:
            self._ranged[function] = function
        elif self._launchers:
            self._ranged[function] = symbol = self.printer.made_up(f"{function.name}_ranged")
            self.namer.file_scope.add(symbol)
            found.append(self._caller(kernel, "static __global__", symbol, ranged=True))
        return found

    def _caller(self, kernel: KernelPlan, linkage: str, name: tree.Symbol, *, ranged: bool) -> str:
        printer, function, variant = self.printer, kernel.function, self.printer.plan.variant
        parameters, arguments = [], []
        for variable in function.parameters:
            if is_local_pointer(variable):
                parameters.append(f"unsigned int {self._offset(variable)}")
                arguments.append(self._local_pointer(variable))
            else:
                own, restrict = self.namer.of(variable), variable in printer.plan.restricted
                type_ = without_const(variable.type)
                parameters.append(printer.declarations.declare(type_, own, restrict=restrict))
                arguments.append(own)
        if ranged:
            parameters.append(f"const {self.library.use('types.range')} {printer.range}")
        formats = [(arguments[k], *rest) for k, *rest in variant.facts.formats] if variant else []
        known = (*variant.facts.samplers, *variant.facts.constants) if variant else ()
        values = [(arguments[k], value) for k, value in known]
        bins = []
        for position in sorted(variant.facts.small_buffers) if variant and kernel.bins else ():
            variable = function.parameters[position]
            size = self.namer.of(printer.made_up(f"{variable.name}_bytes"))
            parameters.append(f"unsigned int {size}")
            if kind := kernel.bins.get(variable):
                copy = self.namer.of(printer.made_up(f"{variable.name}_copy"))
                bins.append((kind.op, kind.type, arguments[position], copy, size))
                type_name = printer.declarations.type_name(variable.type.unqualified())
                arguments[position] = f"({type_name}){copy}"
        if printer.plan.takes_range(function):
            arguments.append(printer.range if ranged else self.range_of_grid())
        if printer.plan.takes_place(function):
            arguments.append(printer.place)
        bundle = printer.turns.name(function) if kernel.shape else ""
        head = f"{linkage} void {self._bounds(kernel)}{self.namer.of(name)}"
        text = self.library.render(
            "entries",
            "entry",
            f"{head}({', '.join(parameters)})",
            [f"{callee}({', '.join(arguments)});" for callee in (printer.callee(function), bundle)],
            kernel,
            (printer.range, printer.place),
            formats,
            values,
            bins,
        )
        assert text
        return "\n".join(line.strip() for line in text.split("\n"))

    def _offset(self, variable: tree.Variable) -> str:
        position = self.printer.function.parameters.index(variable) if self.printer.function else 0
        return self.namer.of(self.printer.made_up(f"{variable.name or f'local{position}'}_offset"))

    def _local_pointer(self, variable: tree.Variable) -> str:
        type_name = self.printer.declarations.type_name(variable.type.unqualified())
        return f"({type_name})({self.library.use('types.local_memory')} + {self._offset(variable)})"

    def _bounds(self, kernel: KernelPlan) -> str:
        variant = self.printer.plan.variant
        size = kernel.signature.threads or (variant and variant.facts.local_size)
        size = size or kernel.function.required_size
        return f"__launch_bounds__({prod(size)}) " if size and prod(size) <= _MOST_THREADS else ""

    def _comment(self, kernel: KernelPlan) -> str:
        advice = "" if self.printer.plan.variant else " ".join(launch_advice(kernel.signature))
        return "".join(f"// {line}\n" for line in textwrap.wrap(advice, 96))
