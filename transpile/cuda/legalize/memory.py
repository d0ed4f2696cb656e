"""Says where variables lie: how each is aligned, and which go to dynamic shared memory.

Drivers align a byte array well enough to read it as words, and nvcc packs it anywhere. CUDA also
lets a kernel declare only 48 KB of shared memory, and gives the rest at launch:

    local uchar bytes[64];        __shared__ uchar bytes[64] __attribute__((aligned(4)));
    local float tile[N];          float (&tile)[N] = cl_local_place<0, 60000>();

There the compiler checks that the array still fits its place, whatever becomes of `N`.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.alignment import declared_alignment, local_layout
from ...analysis.flow import Object
from ...language import tree
from ...language.folding import size_of
from ...language.types import INT, UCHAR, Pointer, Space, Type, round_up
from .. import nodes
from ..module import Module
from .jumps import bypassed

DEFAULT_SHARED = 48 * 1024  # all that a kernel may declare, or have without asking for more
_COLLECTIVE_SCRATCH = 8 * 1024  # what the work-group functions may declare, at most


def align_variables(module: Module) -> None:
    for kernel in module.kernels:
        for variable, needed in module.info.alignments(kernel).items():
            if isinstance(variable, tree.Variable) and needed > declared_alignment(variable):
                module.alignments[variable] = max(needed, module.alignments.get(variable, 1))

    def copies(item: tree.FunctionDefinition) -> dict[tree.Variable, tree.Variable]:
        """A parameter has its type's alignment, so it becomes a variable that starts as a copy."""
        aligned = (p for p in item.function.parameters if p in module.alignments)
        return {p: nodes.temporary(f"{p.name}_given", p.type) for p in aligned}

    def change(item: tree.FunctionDefinition) -> tree.FunctionDefinition:
        given = copies(item)
        return nodes.reshaped(item, (nodes.declare(p, nodes.name(given[p])) for p in given), given)

    module.rewrite(tree.FunctionDefinition, change, copies)


def place_local_variables(module: Module) -> None:
    offsets = _dynamic_offsets(module)
    for kernel, signature in module.kernels.items():
        reached = module.info.calls.of(kernel).local_variables
        size = max((offsets[v] + v.type.size for v in reached if v in offsets), default=0)
        module.kernels[kernel] = replace(signature, dynamic_local_bytes=size)
    if not offsets:
        return
    # No jump may pass a reference, so such a variable is reached through its address at each use.
    skipped = bypassed(module)
    uses: dict[tree.Variable, tree.Expr] = {}

    def as_reference(declarator: tree.Declarator) -> tree.Declarator | None:
        variable = declarator.symbol
        assert isinstance(variable, tree.Variable)
        if declarator in skipped:
            size_of(variable.type)
            offset = tree.Literal(offsets[variable], type=INT)
            uses[variable] = tree.Deref(
                local_address(offset, Pointer(variable.type)), type=variable.type
            )
            return None
        module.types[variable] = nodes.Reference(variable.type)
        place = nodes.Choice("types.dynamic_local", (offsets[variable], variable.type.size))
        return replace(declarator, initializer=nodes.Intrinsic(place, [], type=variable.type))

    def change(node: tree.Declaration) -> tree.Stmt:
        return replace(node, declarators=list(filter(None, map(as_reference, node.declarators))))

    module.rewrite(
        tree.Declaration, change, lambda n: any(d.symbol in offsets for d in n.declarators)
    )
    module.items = [nodes.substituted(item, uses) for item in module.items]


def is_local_pointer(type_: Type) -> bool:
    return isinstance(type_, Pointer) and type_.target.space == Space.LOCAL


def local_address(offset: tree.Expr, type_: Type) -> tree.Expr:
    """A pointer to a byte of dynamic shared memory."""
    start = nodes.Path(None, nodes.Helper("types.local_memory"), type=Pointer(UCHAR))
    return nodes.cast(tree.Binary("+", start, offset, type=start.type), type_)


def _dynamic_offsets(module: Module) -> dict[tree.Variable, int]:
    """If a kernel needs too much, all that it reaches moves, also out of the kernels it calls."""
    reaches = [module.info.calls.of(kernel) for kernel in module.kernels]
    alignments: dict[Object, int] = {
        v: module.alignments.get(v, 1) for reach in reaches for v in reach.local_variables
    }
    moved: dict[tree.Variable, None] = {}
    for reach in reaches:
        collectives = (overload.row.collective for overload in reach.builtins.values())
        scratch = any(c and c.scope == "work_group" and c.kind != "barrier" for c in collectives)
        room = DEFAULT_SHARED - (_COLLECTIVE_SCRATCH if scratch else 0)
        if local_layout(reach.local_variables, alignments)[1] > room:
            moved |= reach.local_variables
    offsets: dict[tree.Variable, int] = {}
    for variable in sorted(moved, key=lambda v: -sum(v in r.local_variables for r in reaches)):
        beside = (v for r in reaches if variable in r.local_variables for v in r.local_variables)
        end = max((offsets[v] + v.type.size for v in beside if v in offsets), default=0)
        offsets[variable] = round_up(end, max(alignments[variable], declared_alignment(variable)))
    return offsets
