"""Takes a finished `Group`, and gives the C that runs one group, one thread and a whole range."""

from __future__ import annotations

from ..emit.code import Code
from ..language import tree
from ..language.classes import frozen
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
    local: bool  # it is a size in bytes, and `start` is where its memory lies in the scratch block
    start: str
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
    layout = group.storage.layout(start, strictest)
    runner, worker, ranger = (
        name(tree.Function(f"{kernel.name}_{part}", VOID, []))
        for part in ("group", "thread", "range")
    )
    tag = name(Record("struct", f"{kernel.name}_arguments"))
    launch = group.geometry.launch
    formats = {position: tuple(rest) for position, *rest in launch.formats}
    samplers = dict(launch.samplers)

    arguments, inner = [], []
    for position, (own, parameter) in enumerate(
        zip(group.parameters, signature.parameters, strict=True)
    ):
        local = parameter.address_space == "local"
        outer = nodes.variable(
            f"{own.name}_bytes" if local else own.name, SIZE_T if local else own.type
        )
        offset = name(nodes.variable(f"{own.name}_start", SIZE_T))
        known = formats.get(position, ()), samplers.get(position)
        arguments.append(_Argument(name(outer), declared(outer), local, offset))
        inner.append(_Argument(name(own), declared(own), local, "", *known))

    body = hole(printer.statement(nodes.Sequence(group.body)))
    facts = [
        f"{declared(variable)} = {hole(printer.expressions.value(value).code)};"
        for variable, value in [*group.geometry.facts.items(), *layout.pointers]
    ]
    render, item, spaces = printer.template, hole(printer.item), printer.asks_spaces(kernel)
    codes = [
        render("launch", "group", runner, item, inner, facts, body, group.in_lanes),
        render("launch", "thread", worker, tag, runner, arguments, layout, group, variant, spaces),
        render("launch", "entry", ranger, tag, worker, arguments, layout, group, variant, spaces),
    ]
    if not variant:
        demands = c_demands(planned(signature, printer.program.options))
        codes.append(
            render("entry", "function", name(kernel), ranger, arguments, signature, demands)
        )
    elif signature.prints:
        printer.library.use("entry.held_printf")
    if variant or launchers:
        codes.append(render("entry", "unpacking", name(kernel), ranger, arguments))
    return codes
