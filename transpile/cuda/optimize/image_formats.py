"""Takes a kernel, and guesses the formats of its images, for a faster entry.

    k(image2d_t a, image2d_t b, image2d_t c, write_only image2d_t out)        "FfT."
        read_imagef(a, xy) + read_imagef(b, xy).x + read_imagef(c, LINEAR, xy)

templates/launchers/faster.j2 explains the letters. The launcher checks the guess.
"""

from __future__ import annotations

from ...analysis.access import Accesses
from ...analysis.info import Info
from ...language import tree
from ...language.types import Scalar
from ...language.walk import without_casts, without_parens
from ...launch.signature import Kind
from ...launch.textures import Filter

_FEW_READS = 4  # so few wait for memory, and do not repay compiling the kernel for a second guess


def image_letters(info: Info, kernel: tree.Function) -> str:
    parameters, accesses = info.signature(kernel).parameters, info.accesses(kernel)
    body = [node for nodes in accesses.flow.nodes.values() for node in nodes]
    only_red = {
        without_parens(node.base)
        for node in body
        if isinstance(node, tree.Swizzle) and node.lanes == (0,)
    }
    samplers = [k for k, parameter in enumerate(parameters) if parameter.kind == Kind.SAMPLER]
    # A wrong guess at what is written would cost a texture its entry, which is worth far more.
    filters = any(parameter.filter for parameter in parameters)
    letters, count = ["."] * len(parameters), 0
    for k, parameter in enumerate(parameters):
        calls = _colour_calls(accesses, kernel.parameters[k])
        if parameter.kind != Kind.IMAGE or not calls:
            continue
        element = calls[0].overload.gentype.element
        if parameter.filter & Filter.SAMPLER:
            letters[k] = "T"
        elif parameter.filter and len(samplers) == 1:
            letters[k], letters[samplers[0]] = "T", "s"
        elif parameter.writes:
            letters[k] = "W" if element.floating and not filters else "."
        elif element.floating or not element.signed:
            letters[k] = "F" if element.floating else "U"
        if all(call in only_red or _writes_one_value(call) for call in calls):
            letters[k] = letters[k].lower()
        count += len(calls) * (element.floating and not parameter.writes)
    repeated = count > _FEW_READS or (count and any(isinstance(n, tree.Loop) for n in body))
    return "".join(letters) + ("+" if repeated else "")


def _colour_calls(accesses: Accesses, parameter: tree.Variable) -> list[tree.BuiltinCall]:
    """The reads and writes of an image, without the queries."""
    nodes = (access.node for access in accesses.of(parameter))
    return [n for n in nodes if isinstance(n, tree.BuiltinCall) and n.overload.gentype.width > 1]


def _writes_one_value(call: tree.BuiltinCall) -> bool:
    colour = call.overload.named(call.arguments).get("color")
    return colour is not None and isinstance(without_casts(colour).type, Scalar)
