"""Tells each sub-group function which lanes take part in it, and how wide its sub-group is.

Built-ins, and the functions that call them, get the trailing arguments `lanes` and `width` where
those are not the whole warp and 32. lane_masks.py chooses the masks; this pass writes them in.

    int total(int x) { return sub_group_reduce_add(x); }
    ... if (odd) x = total(x);

    int total(int x, unsigned int lanes) { return sub_group_reduce_add(x, lanes); }
    ... if (cl_branch(lanes = cl_warp_mask(), odd)) x = total(x, lanes);
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.builtins import Query, Trait, exact_overload
from ...language.constants import SUB_GROUP_SIZE
from ...language.types import UINT, VOID, Void
from ...lower.rewrites import Temporaries
from .. import nodes
from ..module import Module
from ..nodes import Helper, Intrinsic
from .lane_masks import LAST, Copy, Mask, MaskPlan, MaskPlanner, Meeting

Width = int | tree.Variable  # a parameter, in a function that kernels of several sizes share


def mask_sub_groups(module: Module) -> None:
    calls = module.info.calls
    users = {  # callees first
        function: None
        for root in module.functions
        for function in calls.of(root).functions
        if any(overload.row.uses_sub_groups for overload in calls.of(function).builtins.values())
    }
    if users:
        _Rewriter(module, list(users)).run()


class _Rewriter:
    def __init__(self, module: Module, users: list[tree.Function]) -> None:
        self._module, self._calls = module, module.info.calls
        self._widths = {function: self._width_of(function) for function in users}
        self._lanes: dict[tree.Function, tree.Variable] = {}  # the parameters that give a mask
        self._plans: dict[tree.Function, MaskPlan] = {}
        called = {callee for function in users for callee in self._calls.callees(function)}
        divergence = module.info.divergence(*users, scope="sub_group")
        for function in reversed(users):
            if not self._calls.of(function).traits & Trait.SUB_GROUP:
                self._plans[function] = MaskPlan()
                continue
            if self._calls.is_recursive(function):  # some of its callers are yet to be planned
                self._lanes.setdefault(function, nodes.temporary("lanes", UINT))
            ends_thread = function.kernel and function not in called
            planner = MaskPlanner(function, self._traits, divergence, ends_thread=ends_thread)
            plan = self._plans[function] = planner.plan(self._lanes.get(function))
            for call, mask in plan.calls.items():
                if mask and isinstance(call, tree.Call):
                    self._lanes.setdefault(call.function, nodes.temporary("lanes", UINT))

    def run(self) -> None:
        module = self._module
        module.rewrite(tree.Node, self._changed, where=lambda _: module.function in self._plans)
        module.rewrite(tree.Declarator, self._head, where=lambda d: d.symbol in self._plans)
        for kernel in module.kernels.keys() & self._plans.keys():
            width = kernel.sub_group_size or SUB_GROUP_SIZE
            module.entry_arguments[kernel] = self._hidden_arguments(kernel, None, width)

    def _traits(self, node: tree.Node) -> Trait:
        if isinstance(node, tree.Call):
            return self._calls.of(node.function).traits
        return node.overload.row.traits if isinstance(node, tree.BuiltinCall) else Trait.NONE

    def _width_of(self, function: tree.Function) -> Width:
        sizes = {
            kernel.sub_group_size or SUB_GROUP_SIZE
            for kernel in self._module.kernels
            if function in self._calls.of(kernel).functions
        }
        if len(sizes) > 1:
            return nodes.temporary("width", UINT)
        return sizes.pop() if sizes else SUB_GROUP_SIZE

    def _head(self, node: tree.Declarator) -> tree.Declarator:
        assert isinstance(node.symbol, tree.Function)
        hidden = self._lanes.get(node.symbol), self._widths[node.symbol]
        added = [nodes.declare(each) for each in hidden if isinstance(each, tree.Variable)]
        return replace(node, parameters=[*node.parameters, *added])

    def _hidden_arguments(self, callee: tree.Function, mask: Mask, width: Width) -> list[tree.Expr]:
        found = [_mask(mask, width)] if callee in self._lanes else []
        if isinstance(self._widths[callee], tree.Variable):
            found.append(_number(width))
        return found

    def _changed(self, node: tree.Node) -> tree.Node:
        function, origin = self._module.function, self._module.origin(node)
        assert function
        plan, width = self._plans[function], self._widths[function]
        match node:
            case tree.BuiltinCall(overload) if overload.row.uses_sub_groups:
                node = _builtin_call(node, plan.calls.get(origin), width)
            case tree.Call(callee, arguments) if callee in self._plans:
                hidden = self._hidden_arguments(callee, plan.calls.get(origin), width)
                node = replace(node, arguments=[*arguments, *hidden])
        first = [_step(step, width) for step in plan.before.get(origin, ())]
        last = [_step(plan.after[origin], width)] if origin in plan.after else []
        if isinstance(node, tree.Expr):
            if origin in plan.votes:
                node = _vote(plan.votes[origin], node, width)
            return _between(first, node, last)
        added: list[tree.Stmt] = [*map(tree.ExprStmt, first)]
        if origin is function.body and plan.variables:
            added.insert(0, tree.Declaration(UINT, [*map(tree.Declarator, plan.variables)]))
        if isinstance(node, tree.Block) and (added or last):
            return replace(node, statements=[*added, *node.statements, *map(tree.ExprStmt, last)])
        return nodes.Sequence([*added, node]) if added and isinstance(node, tree.Stmt) else node


def _builtin_call(call: tree.BuiltinCall, mask: Mask, width: Width) -> tree.Expr:
    overload, narrow = call.overload, width != SUB_GROUP_SIZE
    if query := overload.row.query:
        return _query(call, query, width)
    added = {}
    if overload.row.collective and (mask or narrow):
        added["lanes"] = _mask(mask, width)
    if narrow:
        added["width"] = _number(width)
    overload = replace(
        overload,
        parameters=(*overload.parameters, *(UINT for _ in added)),
        parameter_names=(*overload.parameter_names, *added),
    )
    return replace(call, overload=overload, arguments=[*call.arguments, *added.values()])


def _query(call: tree.BuiltinCall, query: Query, width: Width) -> tree.Expr:
    arguments = [] if width == SUB_GROUP_SIZE else [_number(width)]
    if query == Query.ENQUEUED_NUM_SUB_GROUPS:
        size = exact_overload("get_enqueued_local_size", UINT)
        arguments[:0] = (tree.BuiltinCall(size, [_number(k)], type=size.result) for k in range(3))
    return Intrinsic(Helper(f"sub_group_ids.{query.value}"), arguments, type=UINT, span=call.span)


def _number(value: int | tree.Variable) -> tree.Expr:
    return tree.Literal(value, type=UINT) if isinstance(value, int) else nodes.name(value)


def _mask(mask: Mask, width: Width) -> tree.Expr:
    if mask:
        return _number(mask)
    if width == SUB_GROUP_SIZE:
        return Intrinsic(Helper("sub_group_ids.warp_mask"), [], type=UINT)
    return Intrinsic(Helper("sub_group.sub_group_mask"), [_number(width)], type=UINT)


def _vote(vote: Copy, condition: tree.Expr, width: Width) -> tree.Expr:
    lanes = _number(vote.target) if vote.target is vote.source else _step(vote, width)
    return Intrinsic(
        Helper("sub_group.branch"), [lanes, condition], type=condition.type.unqualified()
    )


def _step(step: Copy | Meeting, width: Width) -> tree.Expr:
    if isinstance(step, Copy):
        value = _mask(step.source, width)
    else:
        point = [] if step.point == LAST else [_number(step.point)]
        arguments = [_mask(step.among, width), *point]
        value = Intrinsic(Helper("sub_group.meet"), arguments, type=UINT)
    return tree.Assign("", _number(step.target), value, type=UINT) if step.target else value


def _between(first: list[tree.Expr], expr: tree.Expr, last: list[tree.Expr]) -> tree.Expr:
    """The value of `expr`, computed after `first` and before `last`."""
    for step in reversed(first):
        expr = tree.Comma(step, expr, type=expr.type.unqualified())
    for step in last:
        if isinstance(expr.type, Void):
            expr = tree.Comma(expr, nodes.cast(step, VOID), type=VOID)
        else:
            steps = Temporaries()
            result = steps.hold("result", expr)
            steps.run(step)
            expr = steps.then(result)
    return expr
