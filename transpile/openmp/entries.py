"""Prints a kernel: the function that runs one group, and the entry that runs them all."""

from __future__ import annotations

from dataclasses import dataclass

from ..language import tree
from ..language.types import SIZE_T, VOID, Record, Type
from ..launch.plan import c_demands, planned
from .kernels import Group
from .lower import nodes
from .printer import CPrinter


@dataclass(frozen=True, slots=True)
class _Argument:
    """A parameter of an entry, as the template needs it."""

    name: str
    declared: str
    type: Type
    local: bool  # it is a size in bytes, and `start` is where its memory lies in the scratch block
    start: str
    format: tuple[int, ...] = ()  # of an image
    sampler: int | None = None


def print_kernel(printer: CPrinter, group: Group, launchers: bool) -> list[str]:
    kernel, signature = group.kernel.function, group.kernel.signature
    frames, namer, variant = printer.frames, printer.namer, printer.variant
    start = frames.end(list(group.callees))
    strictest = max([frames.alignment, *(p.alignment for p in signature.parameters)])
    layout = group.storage.layout(start, strictest)
    runner, worker, ranger = (
        namer.of(tree.Function(f"{kernel.name}_{part}", VOID, []))
        for part in ("group", "thread", "range")
    )
    tag = namer.of(Record("struct", f"{kernel.name}_arguments"))
    formats = (
        {position: tuple(rest) for position, *rest in variant.facts.formats} if variant else {}
    )
    samplers = dict(variant.facts.samplers) if variant else {}

    arguments, inner = [], []
    for position, (own, parameter) in enumerate(
        zip(group.parameters, signature.parameters, strict=True)
    ):
        local = parameter.address_space == "local"
        outer = nodes.variable(
            f"{own.name}_bytes" if local else own.name, SIZE_T if local else own.type
        )
        offset = namer.of(nodes.variable(f"{own.name}_start", SIZE_T))
        known = formats.get(position, ()), samplers.get(position)
        arguments.append(
            _Argument(namer.of(outer), printer.declared(outer), own.type, local, offset)
        )
        inner.append(_Argument(namer.of(own), printer.declared(own), own.type, local, "", *known))

    body = printer.body(nodes.Sequence(group.body))
    facts = [
        f"{printer.declared(variable)} = {printer.expressions.value(value).text};"
        for variable, value in [*group.geometry.facts.items(), *layout.pointers]
    ]
    render, item, spaces = printer.library.render, printer.item, printer.asks_spaces(kernel)
    texts = [
        render("launch", "group", runner, item, inner, facts, body, group.in_lanes),
        render("launch", "thread", worker, tag, runner, arguments, layout, group, variant, spaces),
        render("launch", "entry", ranger, tag, worker, arguments, layout, group, variant, spaces),
    ]
    if not variant:
        demands = c_demands(planned(signature, printer.program.options))
        texts.append(
            render("entry", "function", namer.of(kernel), ranger, arguments, signature, demands)
        )
    elif signature.prints:
        printer.library.use("entry.held_printf")
    if variant or launchers:
        texts.append(render("entry", "unpacking", namer.of(kernel), ranger, arguments))
    return [text or "" for text in texts]
