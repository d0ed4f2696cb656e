"""Takes a value-flow graph, and gives the strictest alignment that each object is accessed with.

    kernel void k(global float *p) { local uchar b[64]; ((local uint *)b)[0] = *(global long *)p; }

needs 4 of `b` and 8 of the buffer of `p`. A cast counts as an access, wherever its result goes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ..language import tree
from ..language.types import HALF, Pointer, Struct, round_up, target_of, vector_of
from .flow import Object, ValueFlow, holds_pointers

# The lanes and the bits of what a PTX instruction moves, as in `ld.global.v4.f32`.
_PTX_ACCESS = rb"\b(?:ldu?|st|atom|red)\.[\w.:]*?(?:v(\d)\.)?[bfsu](\d+)\b"


def alignments(flow: ValueFlow) -> dict[Object, int]:
    nodes = [*chain.from_iterable(flow.nodes.values()), *flow.initializers]
    # A pointer that is read from memory may point into all that escaped, whatever their types. But
    # it has the type that it was stored with, unless the memory is read as something else.
    punned = len(flow.escaped) > 1 and any(map(_reinterprets_pointers, nodes))
    needed: dict[Object, int] = {}
    for node in nodes:
        for pointer, alignment in _uses(node):
            objects = flow.pointees(pointer)
            own_type = isinstance(node, tree.Deref | tree.Index | tree.Member | tree.Swizzle)
            if punned or not (own_type and None in objects):
                for found in objects:
                    needed[found] = max(alignment, needed.get(found, 1))
    return needed


def declared_alignment(variable: tree.Variable) -> int:
    return max(variable.type.alignment, variable.aligned or 1)


def local_layout(
    variables: Iterable[tree.Variable], needed: Mapping[Object, int]
) -> tuple[dict[tree.Variable, int], int]:
    """An offset for each `__local` variable in one block of memory, and the size of the block.

    `needed` has the alignments of their accesses.
    """
    offsets, end = {}, 0
    for variable in variables:
        offsets[variable] = round_up(
            end, max(declared_alignment(variable), needed.get(variable, 1))
        )
        end = offsets[variable] + variable.type.size
    return offsets, end


def _uses(node: tree.Node) -> Iterator[tuple[tree.Expr, int]]:
    """Each pointer that the node needs aligned, and to what."""
    match node:
        case tree.Cast(type=Pointer(target)):
            yield node, target.alignment
        case tree.Deref(base) | tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
            if isinstance(base.type, Pointer):
                yield base, base.type.target.alignment
        case tree.BuiltinCall(overload, arguments) if overload.row.aligned:
            yield overload.named(arguments)["p"], vector_of(HALF, overload.gentype.width).alignment
        case tree.Asm(template, _, inputs):
            for lanes, bits in re.findall(_PTX_ACCESS, template.value):
                yield from ((operand.value, int(lanes or 1) * int(bits) // 8) for operand in inputs)


def _reinterprets_pointers(node: tree.Node) -> bool:
    match node:
        case tree.Cast(tree.Expr(type=Pointer(old)), type=Pointer(new)):
            differ = old.unqualified() != new.unqualified()
            return differ and (holds_pointers(old) or holds_pointers(new))
        case tree.Member(base, field) if holds_pointers(field.type):
            owner = target_of(base.type)
            return isinstance(owner, Struct) and owner.record.keyword == "union"
    return False
