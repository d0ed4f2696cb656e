"""Takes a kernel and the facts of a launch, and gives its legal schedules, in the order to try.

The thresholds here only rank: timing decides, and no schedule changes a result.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from ...analysis.access import Accesses
from ...analysis.info import Info
from ...analysis.variables import is_private
from ...language import tree
from ...language.builtins import Query, Trait
from ...language.errors import Error
from ...language.types import DOUBLE, Array, Space, is_integer, round_up
from ...launch.facts import FILLING_WAVES, MANY_WAVES, RESIDENT_WAVES, Facts
from ...launch.schedule import Schedule
from ..legalize.memory import DEFAULT_SHARED
from ..legalize.work_items import is_deep
from .arguments import worth_aligning
from .atomics import BIN_ALIGNMENT, binnable
from .interleaving import Interleaved, interleave, is_real_loop
from .throttling import is_contended
from .unrolling import hint_for

_LEAST_THREADS = 64  # of a block; a multiprocessor cannot hold enough smaller ones
_WIDEST_STRIDE = 16  # bytes between the accesses of neighbours
_MOST_NODES = 1500  # of a kernel and its functions; a larger one has work enough for a thread
_MOST_COPIED_NODES = 4 * _MOST_NODES  # several copies of more would take seconds to compile
_BUNDLE_BYTES = 1024  # of the variables of a bundle, which must fit in registers
_LOCAL_BYTES_EACH = 32  # for a work-item; with more, shared memory limits the number of blocks
_LEAST_ITEMS = 256  # of a block; with fewer, starting blocks takes longer than a light kernel does
_MOST_SERIAL_GROUPS = 8
_BUNDLES = (4, 2)
_TURNS = 16  # of an unrolled loop; a loop with fewer is unrolled whole
_PAYS_FOR_VOTES = 4  # work-items; fewer do not make up for a loop that a vote keeps rolled

_FOLLOW_A_PLACE = {  # the others ask for a thread's own position
    *(query for query in Query if query.ignores_groups),
    *(Query.LOCAL_ID, Query.LOCAL_SIZE, Query.ENQUEUED_LOCAL_SIZE),
    *(Query.GROUP_ID, Query.NUM_GROUPS),
}


def ranked(info: Info, kernel: tree.Function, facts: Facts) -> Iterator[Schedule]:
    """One may come twice. The first is the safe one, and the next three are worth timing."""
    options = info.program.options
    if not options.optimize:
        yield Schedule()
        return
    size, one_grid = facts.local_size, _is_one_grid(kernel, facts)
    bins = possible_bins(info, kernel, facts) if one_grid and options.tune_atomics else frozenset()
    # A launch that does not fill the GPU gains nothing from ptxas's sparing of registers. But
    # groups that wait for each other may count on all fitting at once.
    waits = info.accesses(kernel).waits
    roomy = int(bool(size or kernel.required_size) and not waits)
    first = Schedule(
        bins=bins if facts.waves >= RESIDENT_WAVES else frozenset(),
        least_blocks=roomy if facts.waves < FILLING_WAVES else 0,
    )
    yield first

    known = _with_values(info, kernel, facts, first)
    loops = (node for nodes in info.flow(kernel).nodes.values() for node in nodes)
    unrolled = _with_values(info, kernel, facts, replace(first, unroll=_TURNS, least_blocks=roomy))
    hinted = not waits and any(hint_for(info, loop, _TURNS) is not None for loop in loops)
    unrolls = [unrolled] if hinted else []
    best = _best_bundle(info, kernel, facts, known) if one_grid and not first.bins else None
    if size and facts.waves >= FILLING_WAVES and is_contended(info, kernel):
        yield replace(first, throttled=True)
    yield from [known, best, *unrolls] if best else [*unrolls, known]
    if bins:
        yield _with_values(info, kernel, facts, replace(first, bins=bins - first.bins))
    yield replace(known, least_blocks=0 if first.least_blocks else roomy)
    if one_grid and size and _interleaved(info, kernel, best.bundle if best else 1):
        for count, axis in product(reversed(_BUNDLES), reversed(range(1 + (size[1] > 1)))):
            bundled = replace(known, bundle=count, axis=axis, bins=frozenset(), least_blocks=0)
            if not info.signature(kernel).cooperative:
                yield replace(bundled, groups_per_block=count, merged=True)
            if size[axis] % count == 0:
                yield bundled
    yield Schedule()


def _with_values(info: Info, kernel: tree.Function, facts: Facts, plain: Schedule) -> Schedule:
    """Not floats: nvcc reads an argument as fast as a constant, and they change most often."""
    types = [parameter.type for parameter in kernel.parameters]
    return replace(
        plain,
        constants=frozenset(k for k, _ in facts.constants if is_integer(types[k])),
        aligned=facts.aligned and bool(worth_aligning(info.signature(kernel), plain)),
    )


def check(info: Info, kernel: tree.Function, facts: Facts, schedule: Schedule) -> None:
    """Raises `Error` for a schedule that could change what the kernel computes."""
    size, one_grid = facts.local_size, _is_one_grid(kernel, facts)
    legal = not schedule.bins or (one_grid and schedule.bins <= possible_bins(info, kernel, facts))
    if schedule.bundle * schedule.groups_per_block > 1:
        if schedule.merged:
            fits = schedule.bundle == schedule.groups_per_block
            fits = fits and not info.signature(kernel).cooperative
        else:
            fits = bool(size and size[schedule.axis] % schedule.bundle == 0)
        legal = bool(one_grid and size and fits and not schedule.bins)
        legal = legal and bool(_interleaved(info, kernel, schedule.bundle))
    if not legal:
        raise Error(f"{schedule} is not a legal schedule of '{kernel.name}'")


def _is_one_grid(kernel: tree.Function, facts: Facts) -> bool:
    return not (facts.ranged or is_deep(facts.local_size or kernel.required_size))


def _is_independent(accesses: Accesses) -> bool:
    """Whether nothing but a barrier makes one work-item wait for another."""
    reach = accesses.reach
    sub_groups = any(overload.row.uses_sub_groups for overload in reach.builtins.values())
    return not (sub_groups or reach.assembly or accesses.waits)


def possible_bins(info: Info, kernel: tree.Function, facts: Facts) -> frozenset[int]:
    """As many as fit the shared memory that every card gives a block.

    A block runs many groups one after another, so no work-item may need the rest of its group.
    """
    accesses, signature = info.accesses(kernel), info.signature(kernel)
    shares = accesses.reach.local_variables or accesses.reach.traits & Trait.BARRIER
    if shares or any(parameter.address_space == "local" for parameter in signature.parameters):
        return frozenset()
    found = list(binnable(accesses, facts)) if _is_independent(accesses) else []
    return frozenset(found[: DEFAULT_SHARED // round_up(facts.small_bytes, BIN_ALIGNMENT)])


def _interleaved(info: Info, kernel: tree.Function, count: int) -> Interleaved | None:
    """None if the kernel cannot be bundled. `volatile` marks code that may count on warps."""
    accesses = info.accesses(kernel)
    reach = accesses.reach
    queries = {overload.row.query for overload in reach.builtins.values()} - {None}
    if (
        not (kernel.body and _is_independent(accesses) and queries <= _FOLLOW_A_PLACE)
        or info.signature(kernel).prints
        or reach.recursive
        or any(function.inlining == "noinline" for function in reach.functions)
        or any(access.type.volatile and not access.atomic for access in accesses.all)
        or sum(map(len, accesses.flow.nodes.values())) > _MOST_COPIED_NODES
    ):
        return None
    return interleave(info, kernel.body, count)


def _best_bundle(
    info: Info, kernel: tree.Function, facts: Facts, plain: Schedule
) -> Schedule | None:
    size, many, signature = facts.local_size, facts.waves >= MANY_WAVES, info.signature(kernel)
    if not (size and facts.waves >= FILLING_WAVES):
        return None
    nodes = [node for nodes in info.flow(kernel).nodes.values() for node in nodes]
    count, axis = _room_for(nodes, signature.local_bytes / prod(size)), int(size[1] > 1)
    if not (count and _is_coalesced(info, kernel)):
        return None
    looping, merged, groups = any(map(is_real_loop, nodes)), many and not signature.cooperative, 1
    if merged:
        groups = count
    else:
        while count > 1 and (size[axis] % count or prod(size) % (count * _LEAST_THREADS)):
            count //= 2
        if many:
            least = _LEAST_ITEMS * (1 if looping else 2)
            groups = min(max(least // prod(size), 1), _MOST_SERIAL_GROUPS)
    if count == 1 and (looping or groups == 1):
        return None
    trial = _interleaved(info, kernel, count)
    if not trial or trial.is_slow or (trial.votes_in_loop and count < _PAYS_FOR_VOTES):
        return None
    return replace(plain, bundle=count, axis=axis, groups_per_block=groups, merged=merged)


def _room_for(nodes: list[tree.Node], local_bytes_each: float) -> int:
    """How many work-items a thread has registers for, and a multiprocessor shared memory."""
    private = [
        node.symbol.type
        for node in nodes
        if isinstance(node, tree.Declarator)
        and isinstance(node.symbol, tree.Variable)
        and is_private(node.symbol)
    ]
    needed = sum(type_.size for type_ in private)
    arrays = any(isinstance(type_, Array) for type_ in private)
    if arrays or len(nodes) > _MOST_NODES or needed > _BUNDLE_BYTES // 2:
        return 0
    if local_bytes_each > 4 * _LOCAL_BYTES_EACH:
        return 1
    long_calls = any(
        node.overload.row.images or node.overload.gentype.element == DOUBLE
        for node in nodes
        if isinstance(node, tree.BuiltinCall)
    )
    crowded = needed > _BUNDLE_BYTES // 4 or local_bytes_each > _LOCAL_BYTES_EACH
    return min(_BUNDLES) if long_calls or crowded else max(_BUNDLES)


def _is_coalesced(info: Info, kernel: tree.Function) -> bool:
    """If not, it lives on what the L1 cache keeps, and a bundle needs several times as much."""
    return all(
        info.strides(kernel).of_access(access.node) <= _WIDEST_STRIDE
        for access in info.accesses(kernel).all
        if access.type.space != Space.LOCAL
    )
