"""The CUDA target: takes a checked program, and gives C++ that nvcc and NVRTC both compile, with no
flag and no include path.

It chooses a schedule (optimize/schedules.py), runs the passes (pipeline.py), and prints.
"""

from __future__ import annotations

from dataclasses import replace

from ..analysis.info import Info
from ..emit.dialect import CUDA
from ..emit.library import Library
from ..emit.style import Style
from ..language import folding, tree
from ..language.classes import frozen
from ..language.source import Token
from ..launch.facts import Facts
from ..launch.schedule import Schedule, Specialization
from ..launch.signature import Generated
from ..layout.document import assemble
from ..lower import passes
from ..lower.long_long import narrow_long_long
from .flags import compiler_flags
from .legalize.entries import launch_advice
from .legalize.generic import common_spelling as common_spelling
from .legalize.work_items import is_deep
from .module import Module
from .optimize import atomics, schedules
from .pipeline import PASSES
from .print.printer import CudaPrinter


@frozen
class AtomicNote:
    name: str
    token: Token
    mapping: str


@frozen
class KernelNotes:
    advice: list[str]  # what a launch needs beyond a grid and a block
    atomics: list[AtomicNote]


def candidates(info: Info, kernel: tree.Function, facts: Facts) -> list[Schedule]:
    """The legal schedules of a kernel, the most promising first. `Schedule()` is among them."""
    kernel = next(k for k in narrow_long_long(info).kernels if k.name == kernel.name)
    return list(dict.fromkeys(schedules.ranked(info, kernel, facts)))


def generate(info: Info, variant: Specialization | None, style: Style) -> Generated:
    flags = compiler_flags(info.program.options, is_variant=variant is not None)
    with folding.observing():
        module = _lowered(info, variant, style)
        printer = CudaPrinter(module)
        items = printer.items()
        if style.launchers:
            printer.library.use("ranges.kernel")
        generated = assemble(printer, items, style, "nvcc -c", flags)
    kernels = {
        kernel.name: replace(signature, symbol=printer.namer.name(kernel))
        for kernel, signature in module.kernels.items()
    }
    return replace(generated, kernels=kernels, schedule=module.schedule)


def describe(program: tree.Program, style: Style) -> dict[str, KernelNotes]:
    """How each kernel of the file is launched, and what became of its atomics."""
    info = Info(program)
    module, found = _lowered(info, None, style), {}
    library, forms = Library(CUDA, program.options), atomics.choose_forms(module)
    for kernel, signature in module.kernels.items():
        notes = [
            AtomicNote(
                call.overload.name,
                program.tokens[call.span[0]],
                atomics.describe(call, forms.get(call.span), library),
            )
            for access in info.accesses(kernel).all
            if access.atomic and isinstance(call := access.node, tree.BuiltinCall) and call.span
        ]
        found[kernel.name] = KernelNotes(launch_advice(signature), notes)
    return found


def _lowered(info: Info, variant: Specialization | None, style: Style) -> Module:
    """A variant holds only the functions that its kernels reach."""
    program, facts, schedule = narrow_long_long(info), Facts(), Schedule()
    kernels = [k for k in program.kernels if not variant or variant.kernel in (None, k.name)]
    if variant and variant.kernel and program.options.optimize:
        facts = variant.facts
        schedule = variant.schedule or next(schedules.ranked(info, kernels[0], facts))
        schedules.check(info, kernels[0], facts, schedule)
    elif variant:
        facts = Facts(ranged=variant.facts.ranged or is_deep(variant.facts.local_size))
    needed = info.reached(*kernels) if variant else set(program.functions)
    module = Module(
        info,
        style,
        bool(variant),
        facts,
        schedule,
        [i for i in program.items if isinstance(i, tree.Declaration) or i.function in needed],
        {kernel: info.signature(kernel) for kernel in kernels},
    )
    return passes.run("cuda", PASSES, module, lambda module: module.items)
