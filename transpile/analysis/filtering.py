"""Takes a kernel, and says which samplers may filter each of its images linearly.

    kernel void k(image2d_t a, image2d_t b, sampler_t s) {        a: the constant, and `s`
        read_imagef(a, SMOOTH, xy) + read_imagef(a, s, xy)        b: none
            + read_imagef(b, SMOOTH, (int2)0);

The answer only says which texture is worth making. A read that it misses is computed instead.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..language import tree
from ..language.constants import FILTERS
from ..language.folding import peek
from ..language.types import SAMPLER, ImageType, Numeric
from ..launch.textures import MOST_SAMPLERS, Filter
from .access import Accesses
from .flow import Holder, ValueFlow


def filters(accesses: Accesses) -> dict[tree.Variable, int]:
    """By image parameter, the `packed` form of its `Filter`. Of constants, the first counts."""
    parameters = accesses.kernel.parameters
    samplers = [p for p in parameters if p.type.unqualified() == SAMPLER][:MOST_SAMPLERS]
    found = {}
    for image in parameters:
        if not isinstance(image.type, ImageType):
            continue
        reads = (access.node for access in accesses.of(image))
        sources = [s for read in reads for s in _samplers(read, accesses.flow)]
        constants = [s for s in sources if isinstance(s, int) and s & FILTERS["LINEAR"]]
        arguments = [k for k, sampler in enumerate(samplers) if sampler in sources]
        if constants or arguments:
            found[image] = Filter.packed(image.type.kind, next(iter(constants), 0), arguments)
    return found


def _samplers(read: tree.Node, flow: ValueFlow) -> Iterator[int | tree.Variable]:
    """The constants and variables that the sampler of a read that can filter may come from."""
    if not isinstance(read, tree.BuiltinCall) or not read.overload.gentype.element.floating:
        return
    given = read.overload.named(read.arguments)
    coordinates = read.overload.parameters[-1]
    if not (
        "sampler" in given and isinstance(coordinates, Numeric) and coordinates.element.floating
    ):
        return
    holders: list[Holder] = [given["sampler"]]
    for holder in holders:
        if isinstance(holder, tree.Expr):
            if isinstance(bits := peek(holder, through_variables=True), int):
                yield bits
                continue
            holders += [source for source in flow.copied(holder) if source not in holders]
        elif isinstance(holder, tree.Variable):
            yield holder
        holders += [source for source in flow.given(holder) if source not in holders]
