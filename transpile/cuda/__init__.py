"""The CUDA target: C++ that nvcc and NVRTC both compile, with no flag and no include path."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..emit.style import Style
from ..language import folding, tree
from ..language.options import Options
from ..language.source import Token
from ..launch.schedule import Specialization
from ..launch.signature import Generated
from ..layout.document import assemble
from .optimize.tuning import Tuning
from .print.atomics import describe_atomic
from .print.entries import launch_advice
from .print.printer import CudaPrinter


@dataclass(frozen=True, slots=True)
class AtomicNote:
    name: str
    token: Token
    mapping: str


@dataclass(frozen=True, slots=True)
class KernelNotes:
    advice: list[str]  # what a launch needs beyond a grid and a block
    atomics: list[AtomicNote]


def generate(program: tree.Program, variant: Specialization | None, style: Style) -> Generated:
    flags = compiler_flags(program.options)
    with folding.observing():
        printer = CudaPrinter(program, variant, style)
        generated = assemble(printer, printer.items(), style, "nvcc -c", flags)
    signatures = map(printer.entries.signature, printer.plan.kernels.values())
    return replace(generated, kernels={kernel.name: kernel for kernel in signatures})


def compiler_flags(options: Options) -> tuple[str, ...]:
    """Never `--use_fast_math`: it would also change what the helpers call."""
    flags = []
    if options.optimize and not options.correctly_rounded_divide_sqrt:
        flags += ["--prec-div=false", "--prec-sqrt=false"]  # within OpenCL's 2.5 and 3 ulp
    if not options.optimize:
        flags.append("--fmad=false")
    if options.denorms_are_zero:
        flags.append("--ftz=true")
    if options.max_registers:
        flags.append(f"--maxrregcount={options.max_registers}")
    return tuple(flags)


def describe(program: tree.Program, style: Style) -> dict[str, KernelNotes]:
    """How each kernel of the file is launched, and what became of its atomics."""
    printer, found = CudaPrinter(program, None, style), {}
    for function, kernel in printer.plan.kernels.items():
        atomics = [
            AtomicNote(
                call.overload.name,
                program.tokens[call.span[0]],
                describe_atomic(call, printer.plan.tunings.get(call, Tuning()), printer.library),
            )
            for access in kernel.accesses.all
            if access.atomic and isinstance(call := access.node, tree.BuiltinCall) and call.span
        ]
        found[function.name] = KernelNotes(launch_advice(kernel.signature), atomics)
    return found
