"""The C target: OpenMP spreads work-groups over threads, and work-items are turns of a loop.

docs/cpu.md describes the passes. kernels.py chooses among them.
"""

from __future__ import annotations

from dataclasses import replace

from ..analysis.access import Accesses, signature
from ..emit.dialect import C
from ..emit.style import Style
from ..language import tree
from ..language.limits import MAX_INLINED_NODES
from ..launch.schedule import Specialization
from ..launch.signature import Generated
from ..layout.document import assemble
from .checked import instrument
from .entries import print_kernel
from .kernels import Builder, TooLargeError
from .lower import nodes
from .printer import CPrinter

_COMMAND = "cc -O3 -fopenmp -c"
# With ivopts, gcc 12 may take the address of a masked access from a register that it has reused.
_FLAGS = ("-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno",
          "-fno-trapping-math", "-fno-ivopts", "-w")  # fmt: skip
_IN_LANES = ("-O2", "-fpeel-loops")  # the loops to vectorise are marked, and then unrolled
_TOO_LARGE = (
    "kernel '{}' is too large for the CPU: with the functions that hold barriers inlined, it has "
    "more than {:,} operations"
)
_NO_ASSEMBLY = "inline assembly is for NVIDIA GPUs; kernel '{}' cannot run on the CPU"


def generate(program: tree.Program, variant: Specialization | None, style: Style) -> Generated:
    if variant and variant.check:
        program = instrument(program, variant.kernel)
    printer = CPrinter(program, C, variant, style)
    wanted = [k for k in program.kernels if not variant or variant.kernel in (None, k.name)]
    functions: dict[tree.Function, None] = {}
    signatures, items = {}, []
    flags: tuple[str, ...] = () if program.options.optimize else ("-O1",)
    if not variant:
        printer.library.use("launch.settings")
        items.append(printer.library.render("entry", "usage") or "")
    reached = {f: None for kernel in wanted for f in printer.calls.of(kernel).functions}
    printer.truths.learn([(function, function.body) for function in reached if function.body])
    for kernel in wanted:
        accesses = Accesses(kernel, printer.calls)
        if accesses.reach.assembly:
            if len(wanted) == 1 or all(printer.calls.of(k).assembly for k in wanted):
                printer.refuse(accesses.reach.assembly[0], _NO_ASSEMBLY.format(kernel.name))
            items.append(printer.library.render("launch", "omitted", kernel.name) or "")
            continue
        signatures[kernel] = signature(accesses)
        builder = Builder(accesses, signatures[kernel], printer.calls, program.options, variant)
        try:
            group = builder.group()
        except TooLargeError:
            assert kernel.body
            printer.refuse(kernel.body, _TOO_LARGE.format(kernel.name, MAX_INLINED_NODES))
        flags = _IN_LANES if group.in_lanes else flags
        printer.truths.learn([(None, nodes.Sequence(group.body))])
        for function in group.callees(printer.calls):
            if function not in functions:
                functions[function] = None
                items.append(printer.function(function))
        items += print_kernel(printer, kernel, signatures[kernel], group, style.launchers)

    generated = assemble(printer, items, style, _COMMAND, (*_FLAGS, *flags) if variant else ())
    named = {k.name: replace(own, symbol=printer.namer.name(k)) for k, own in signatures.items()}
    return replace(generated, kernels=named)
