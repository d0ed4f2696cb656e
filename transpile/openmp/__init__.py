"""The C target: takes a checked program, and gives C in which OpenMP spreads groups over threads.

kernels.py chooses how each kernel runs, passes.py lists what is done to it, and printer.py and
entries.py spell the result.
"""

from __future__ import annotations

from dataclasses import replace

from ..analysis.info import Info
from ..emit.code import Code
from ..emit.style import Style
from ..language import tree
from ..language.refusal import refuse
from ..launch.facts import Facts
from ..launch.schedule import Schedule, Specialization
from ..launch.signature import Generated
from ..layout.document import assemble
from ..lower.long_long import narrow_long_long
from ..lower.passes import run
from .checked import instrument
from .entries import print_kernel
from .flags import compiler_flags
from .kernels import Kernel
from .lower import nodes
from .lower.storage import Frames
from .passes import PASSES, Module
from .printer import CPrinter

_COMMAND = "cc -O3 -fopenmp -c"
_NO_ASSEMBLY = "inline assembly is for NVIDIA GPUs; kernel '{}' cannot run on the CPU"


def candidates(info: Info, kernel: tree.Function, facts: Facts) -> list[Schedule]:
    """The legal ones, best first; but a quick one leads if the best is slow to compile."""
    (narrow,) = (k for k in narrow_long_long(info).kernels if k.name == kernel.name)
    own = _kernel(info, narrow)
    ranked = [Schedule()] if own.fault() else list(own.schedules(facts))
    if ranked[0].lanes == 1 or own.waits_for_groups:
        return ranked
    quick = replace(ranked[0], lanes=1, quick=True)
    return [*ranked, quick] if own.is_small else [quick, *ranked]


def generate(info: Info, variant: Specialization | None, style: Style) -> Generated:
    program, request = narrow_long_long(info), variant or Specialization()
    if request.check:
        program = instrument(info, program, request.kernel)
        info = Info(program)
    module = Module(info, variant, [], Frames(info.calls))
    printer = CPrinter(program, module, style)
    items: list[Code] = []
    if not variant:
        printer.library.use("launch.settings")
    printer.library.use("launch.scalar_popcount")  # gcc also makes one of arithmetic

    wanted = [kernel for kernel in program.kernels if request.kernel in (None, kernel.name)]
    schedule = Schedule()
    for function in wanted:
        if assembly := info.calls.of(function).assembly:
            if all(info.calls.of(kernel).assembly for kernel in wanted):
                refuse(program, assembly[0], _NO_ASSEMBLY.format(function.name))
            items.append(printer.template("launch", "omitted", function.name))
            continue
        kernel = _kernel(info, function)
        if fault := kernel.fault():
            refuse(program, tree.Node(span=fault[0].span), fault[1])
        schedule = request.schedule or next(kernel.schedules(request.facts))
        if not variant:  # a file is portable, and leaves vectorising to the compiler
            schedule = replace(schedule, lanes=1)
        module.groups.append(kernel.group(request.facts, schedule))
    try:
        run("c", PASSES, module)
    finally:
        nodes.forget()

    items = [
        *printer.functions(),
        *([] if variant else [printer.template("entry", "usage")]),
        *items,
    ]
    for group in module.groups:
        items += print_kernel(printer, group, style.launchers)
    flags = compiler_flags(module.groups, program.options) if variant else ()
    generated = assemble(printer, items, style, _COMMAND, flags)
    signatures = {
        kernel.function.name: replace(kernel.signature, symbol=printer.namer.name(kernel.function))
        for kernel in (group.kernel for group in module.groups)
    }
    return replace(generated, kernels=signatures, schedule=schedule)


def _kernel(info: Info, function: tree.Function) -> Kernel:
    return info.remember((Kernel, function), lambda: Kernel(info, function))
