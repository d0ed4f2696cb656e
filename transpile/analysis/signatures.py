"""Takes a kernel's accesses, and gives the part of its `Signature` that no target changes."""

from __future__ import annotations

from ..language import tree
from ..language.builtins import Operation, Trait
from ..language.options import Options
from ..language.types import ImageType, Pointer, Space, Type, is_integer
from ..language.walk import children
from ..launch.signature import Parameter, Signature
from .access import Access, Accesses
from .alignment import local_layout
from .filtering import filters
from .flow import Buffer, ValueFlow


def signature(accesses: Accesses, options: Options) -> Signature:
    """Its symbol is the kernel's name."""
    kernel, reach = accesses.kernel, accesses.reach
    bounds, needed = _loop_bounds(accesses.flow), accesses.alignments
    filtered = {} if options.exact_filtering else filters(accesses)
    parameters = tuple(
        _parameter(p, accesses.of(p), needed.get(Buffer(p), 1), p in bounds, filtered.get(p, 0))
        for p in kernel.parameters
    )
    local_bytes = local_layout(reach.local_variables, needed)[1]
    rows = [overload.row for overload in reach.builtins.values()]
    grouped = Trait.GEOMETRY | Trait.BARRIER | Trait.SUB_GROUP
    return Signature(
        name=kernel.name,
        symbol=kernel.name,
        parameters=parameters,
        required_size=kernel.required_size,
        size_hint=kernel.size_hint,
        local_bytes=local_bytes,
        cooperative=bool(reach.local_variables or reach.assembly)
        or any(parameter.address_space == "local" for parameter in parameters)
        or any(r.traits & grouped and not (r.query and r.query.ignores_groups) for r in rows),
        prints=any(row.operation == Operation.PRINTF for row in rows),
        assembly=bool(reach.assembly),
        recursive=bool(reach.recursive),
    )


def _loop_bounds(flow: ValueFlow) -> set[tree.Variable]:
    """The integer variables that the tests of `for` loops are computed from, but for steps."""
    loops = (node for nodes in flow.nodes.values() for node in nodes if isinstance(node, tree.For))
    pending: list[tree.Node] = [loop.condition for loop in loops if loop.condition]
    found: set[tree.Variable] = set()
    while pending:
        match node := pending.pop():
            case tree.Name(tree.Variable() as variable):
                if is_integer(variable.type) and variable not in found:
                    found.add(variable)
                    pending += flow.given(variable)
            case tree.Index() | tree.Deref() | tree.Assign(operation=Type()):
                pass
            case _:
                pending += children(node)
    return found


def _parameter(
    variable: tree.Variable, own: list[Access], alignment: int, bounds_loop: bool, filter_: int
) -> Parameter:
    type_ = variable.type.unqualified()
    space = Space.GLOBAL if isinstance(type_, ImageType) else Space.PRIVATE
    if isinstance(type_, Pointer):
        space, alignment = type_.target.space or space, max(alignment, type_.target.alignment)
    return Parameter(
        variable.name,
        type_,
        space.value,
        reads=any(access.reads for access in own),
        writes=any(access.writes for access in own),
        atomic=any(access.atomic for access in own),
        alignment=alignment,
        bounds_loop=bounds_loop,
        filter=filter_,
    )
