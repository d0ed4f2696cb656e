"""The C target: OpenMP spreads work-groups over threads, and work-items are turns of a loop.

docs/cpu.md describes the passes. kernels.py chooses among them.
"""

from __future__ import annotations

from dataclasses import replace

from ..analysis.access import Accesses, signature
from ..emit import layout
from ..emit.dialect import C
from ..emit.style import Style
from ..language import tree
from ..language.signature import Generated
from ..language.variant import Variant
from .entries import print_kernel
from .kernels import build_group
from .printer import CPrinter

_FLAGS = ("-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno",
          "-fno-trapping-math", "-w")  # fmt: skip
_NO_ASSEMBLY = "inline assembly is for NVIDIA GPUs; kernel '{}' cannot run on the CPU"


def generate(program: tree.Program, variant: Variant | None, style: Style) -> Generated:
    printer = CPrinter(program, C, variant, style)
    wanted = [k for k in program.kernels if not variant or variant.kernel in (None, k.name)]
    functions: dict[tree.Function, None] = {}
    signatures, items = {}, []
    for kernel in wanted:
        accesses = Accesses(kernel, printer.calls)
        if accesses.reach.assembly:
            if len(wanted) == 1 or all(printer.calls.of(k).assembly for k in wanted):
                printer.refuse(accesses.reach.assembly[0], _NO_ASSEMBLY.format(kernel.name))
            items.append(printer.library.render("launch", "omitted", kernel.name) or "")
            continue
        signatures[kernel] = signature(accesses)
        group = build_group(accesses, printer.calls, program.options, variant)
        for function in group.callees(printer.calls):
            if function not in functions:
                functions[function] = None
                items.append(printer.function(function))
        items += print_kernel(printer, kernel, signatures[kernel], group)

    library = printer.library
    code = layout.plain(printer.finish(items), program, line_directives=style.line_directives)
    opening = library.render("launch", "opening", bool(variant))
    helpers = f'#include "{style.helpers}"' if style.helpers else library.code()
    return Generated(
        "\n\n".join(filter(None, [opening, helpers, code])),
        {k.name: replace(own, symbol=printer.namer.name(k)) for k, own in signatures.items()},
        _FLAGS if variant else (),
        (
            *((header, f"#include <{header}>") for header in library.headers),
            *((helper.name, helper.code) for helper in library.helpers),
        ),
    )
