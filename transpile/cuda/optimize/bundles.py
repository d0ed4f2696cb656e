"""Thread coarsening: makes each thread run a *bundle* of work-items, and each block several groups.

A bundle's work-items lie a block's width apart. The kernel gets a second body, interleaved for
them (interleaving.py), in which each has its own copy of every variable:

    int i = get_global_id(0);        int i = ... place.threadIdx.x, i_1 = ... place_1.threadIdx.x;
    out[i] = 2 * in[i];              float value = 2 * in[i], value_1 = 2 * in[i_1];
                                     out[i] = value; out[i_1] = value_1;
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from ...analysis.variables import addressed, is_private, root_variable
from ...language import tree
from ...language.types import BOOL, INT, UINT
from ...language.walk import map_children, walk
from .. import nodes
from ..module import Module
from .interleaving import AllLanes, ItemStatements, ItemValue, interleave

_Copies = Mapping[tree.Symbol, tree.Variable]


def interleave_work_items(module: Module) -> None:
    schedule, size = module.schedule, module.facts.local_size
    if schedule.bundle * schedule.groups_per_block == 1:
        return
    ((kernel, signature),) = module.kernels.items()
    item = next(i for i in module.find(tree.FunctionDefinition) if i.function is kernel)
    interleaved = interleave(module.info, item.body, schedule.bundle)
    assert interleaved and size
    threads, groups = list(size), [1, 1, 1]
    groups[_axis_of_groups(module)] = schedule.groups_per_block
    if not schedule.merged:
        threads[schedule.axis] //= schedule.bundle
    (x, y, z), (i, j, k) = threads, groups
    module.kernels[kernel] = replace(signature, threads=(x, y, z), groups_per_block=(i, j, k))
    bundled, at = nodes.Bundled(kernel, item.head, interleaved.body), module.items.index(item)
    # The last groups may be too few to merge, and then run the plain body.
    module.items[at : at + 1] = [item, bundled] if schedule.merged else [bundled]


def copy_variables(module: Module) -> None:
    """Gives the statements of each work-item its own variables."""

    def change(item: nodes.Bundled) -> nodes.Bundled:
        parameters, schedule = nodes.parameters_of(item), module.schedule
        threads = module.kernels[item.function].threads
        assert threads
        places = [p for p in parameters if p.type.unqualified() == nodes.PLACE]
        variables = [*places, *_own_variables(parameters, item.body)]
        copies: list[_Copies] = [{}]
        opening: list[tree.Stmt] = []
        for number in range(1, schedule.bundle):
            own: _Copies = {v: _copy(module, v, number) for v in variables}
            copies.append(own)
            opening += [nodes.declare(own[v], nodes.name(v)) for v in variables if v in parameters]
            distance = tree.Literal(number * threads[schedule.axis], type=INT)
            for place in places:
                path = f"threadIdx.{'xyz'[schedule.axis]}"
                index = nodes.Path(nodes.name(own[place]), path, type=UINT)
                opening.append(nodes.assign(index, distance, "+"))
        return nodes.reshaped(replace(item, body=_expanded(item.body, copies, {})), opening)

    module.rewrite(nodes.Bundled, change)


def loop_over_groups(module: Module) -> None:
    """Makes the entry call the bundled body, for each of its block's groups."""
    schedule = module.schedule

    def change(entry: nodes.Entry) -> nodes.Entry:
        signature = module.kernels[entry.function]
        local = signature.local_bytes or any(
            p.address_space == "local" for p in signature.parameters
        )
        values = (_axis_of_groups(module), schedule.groups_per_block, bool(local))
        form = "entries.merged_groups" if schedule.merged else "entries.serial_groups"
        loop = nodes.Template(form, entry.body.statements, (entry.range, entry.place), values)
        return replace(entry, body=tree.Block([loop]))

    module.rewrite(nodes.Entry, change, lambda entry: module.kernels[entry.function].threads)


def _axis_of_groups(module: Module) -> int:
    return module.schedule.axis if module.schedule.merged else 0


def _own_variables(parameters: list[tree.Variable], body: tree.Block) -> list[tree.Variable]:
    """The variables of which each work-item needs a copy. Parameters come first."""
    declared: dict[tree.Variable, None] = {}
    changed = set()
    for node in walk(body):
        match node:
            case tree.Declarator(tree.Variable() as variable) if is_private(variable):
                declared[variable] = None
            case tree.Assign(target=target) | tree.Step(operand=target):
                changed.add(root_variable(target))
        changed.add(addressed(node))
    return [*(parameter for parameter in parameters if parameter in changed), *declared]


def _copy(module: Module, variable: tree.Variable, number: int) -> tree.Variable:
    aligned = module.alignments.get(variable, variable.aligned)
    return replace(variable, name=f"{variable.name}_{number}", synthetic=True, aligned=aligned)


def _expanded(node: Any, copies: list[_Copies], own: _Copies) -> Any:
    """A copy that shares no node with another, and has the variables in `own`."""
    match node:
        case ItemValue(value, item):
            return _expanded(value, copies, copies[item])
        case ItemStatements(item, statements, ends):
            statements = [_expanded(statement, copies, copies[item]) for statement in statements]
            if ends is tree.Continue:
                return tree.DoWhile(tree.Block(statements), tree.Literal(0, type=INT))
            return nodes.Lambda(tree.Block(statements)) if ends else nodes.Sequence(statements)
        case AllLanes(conditions):
            tests = [_expanded(condition, copies, own) for condition in conditions]
            holds = nodes.cast(reduce(partial(tree.Binary, "&&", type=INT), tests), BOOL)
            lanes = nodes.Intrinsic("__activemask", [], type=UINT)
            return nodes.Intrinsic("__all_sync", [lanes, holds], type=INT)
        case tree.Name(symbol):
            return replace(node, symbol=own.get(symbol, symbol))
        case tree.Declarator(symbol) if own:  # with no span, its lengths name no other's variables
            node = replace(node, symbol=own.get(symbol, symbol), span=None)
        case tree.Measure(written=tree.Expr() as written):
            return replace(node, written=_expanded(written, copies, own))
    return replace(map_children(node, lambda child: _expanded(child, copies, own)))
