"""Takes a kernel, and guesses the formats of the images that it reads, for a faster entry.

    k(image2d_t a, image2d_t b, image2d_t c, write_only image2d_t out)        "FfT."
        read_imagef(a, xy) + read_imagef(b, xy).x + read_imagef(c, LINEAR, xy)

templates/launchers/faster.j2 explains the letters. The launcher checks the guess.
"""

from __future__ import annotations

from ...analysis.info import Info
from ...language import tree
from ...language.walk import without_parens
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
    letters, count = ["."] * len(parameters), 0
    for k, parameter in enumerate(parameters):
        nodes = (access.node for access in accesses.of(kernel.parameters[k]) if access.reads)
        reads = [
            n for n in nodes if isinstance(n, tree.BuiltinCall) and n.overload.gentype.width > 1
        ]
        if parameter.kind != Kind.IMAGE or not reads:
            continue
        element = reads[0].overload.gentype.element
        if parameter.filter & Filter.SAMPLER:
            letters[k] = "T"
        elif parameter.filter and len(samplers) == 1:
            letters[k], letters[samplers[0]] = "T", "s"
        elif element.floating or not element.signed:
            letters[k] = "F" if element.floating else "U"
        if only_red.issuperset(reads):
            letters[k] = letters[k].lower()
        count += len(reads) * element.floating
    repeated = count > _FEW_READS or (count and any(isinstance(n, tree.Loop) for n in body))
    return "".join(letters) + ("+" if repeated else "")
