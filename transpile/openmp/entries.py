"""Takes a finished `Group`, and gives the C that runs one group, and that launches them all."""

from __future__ import annotations

from ..emit.code import Code
from ..language import tree
from ..language.classes import frozen
from ..language.folding import fold
from ..language.types import SIZE_T, VOID, Record
from ..launch.plan import c_demands, planned
from .kernels import Group
from .lower import nodes
from .printer import CPrinter


@frozen
class _Argument:
    """A parameter of an entry, as the template needs it."""

    name: str
    declared: str
    local: bool  # it is a size in bytes
    own: str  # its name in the group's function
    own_declared: str
    format: tuple[int, ...] = ()  # of an image
    sampler: int | None = None


def print_kernel(printer: CPrinter, group: Group, launchers: bool) -> list[Code]:
    kernel, signature = group.kernel.function, group.kernel.signature
    frames, hole, variant = printer.frames, printer.hole, printer.variant

    def name(symbol: tree.Symbol) -> str:
        return hole(printer.namer.of(symbol))

    def declared(variable: tree.Variable) -> str:
        return hole(printer.declarations.declared(variable))

    start = frames.end(list(group.callees))
    strictest = max([frames.alignment, *(p.alignment for p in signature.parameters)])
    items = fold(group.geometry.count())
    layout = group.storage.layout(start, strictest, items if isinstance(items, int) else None)
    names = {
        part: name(tree.Function(f"{kernel.name}_{part}", VOID, []))
        for part in ("group", "checked", "clear", "merge", "code")
    }
    code = f"cl_code_{name(kernel)}" if variant else names["code"]
    tag = name(Record("struct", f"{kernel.name}_arguments"))
    launch = group.geometry.launch
    formats = {position: tuple(rest) for position, *rest in launch.formats}
    samplers = dict(launch.samplers)

    arguments = []
    for position, (own, parameter) in enumerate(
        zip(group.parameters, signature.parameters, strict=True)
    ):
        local = parameter.address_space == "local"
        outer = nodes.variable(
            f"{own.name}_bytes" if local else own.name, SIZE_T if local else own.type
        )
        known = formats.get(position, ()), samplers.get(position)
        inner = name(own), declared(own)
        arguments.append(_Argument(name(outer), declared(outer), local, *inner, *known))

    body = hole(printer.statement(nodes.Sequence(group.body)))
    facts = [
        f"{declared(variable)} = {hole(printer.expressions.value(value).code)};"
        for variable, value in [*group.geometry.facts.items(), *layout.pointers]
    ]
    render, item = printer.template, hole(printer.item)
    codes = [
        render(
            "launch", "group", names["group"], tag, item, arguments, facts, body, group.in_lanes
        ),
        render("launch", "code", code, tag, names, arguments, layout, group, variant),
    ]
    if variant:
        if signature.prints:
            printer.library.use("entry.held_printf")
        return [*codes, render("entry", "loaded", name(kernel), code)]
    demands = c_demands(planned(signature, printer.program.options))
    codes.append(
        render("entry", "function", name(kernel), tag, code, arguments, signature, demands)
    )
    return [*codes, render("entry", "unpacking", name(kernel), tag, arguments, launchers)]
