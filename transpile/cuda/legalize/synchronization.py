"""Replaces barriers, fences and asynchronous copies by CUDA's functions and our helpers.

    barrier(CLK_LOCAL_MEM_FENCE)             __syncthreads()
    mem_fence(CLK_LOCAL_MEM_FENCE)           __threadfence_block()
    async_work_group_copy(to, from, n, 0)    cl_group_copy(to, from, n, 0)

A barrier whose scope is wider than a group, or is not a constant, keeps its template. The result of
`to_global` and its like is cast here too, since C++ does not convert a `void *` by itself.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.effects import has_effects
from ...language import tree
from ...language.builtins import Operation, Trait
from ...language.constants import FENCES, MEMORY_SCOPES
from ...language.folding import fold
from ...language.types import UINT, VOID, Pointer, Space
from ..module import Module
from ..nodes import Helper, Intrinsic, cast

_WITHIN_A_GROUP = {MEMORY_SCOPES[scope] for scope in ("work_item", "sub_group", "work_group")}


def lower_synchronization(module: Module) -> None:
    module.rewrite(tree.BuiltinCall, _lowered, where=_is_lowered)


def _is_lowered(call: tree.BuiltinCall) -> bool:
    row, named = call.overload.row, call.overload.named(call.arguments)
    if row.collective and row.collective.kind == "barrier":
        return "scope" not in named or fold(named["scope"]) in _WITHIN_A_GROUP
    if row.operation == Operation.ADDRESS_SPACE:
        return isinstance(call.type, Pointer)
    return row.operation == Operation.ASYNC_COPY or (
        row.traits == Trait.FENCE and "order" not in named
    )


def _lowered(call: tree.BuiltinCall) -> tree.Expr:
    overload, named = call.overload, call.overload.named(call.arguments)
    if overload.row.operation == Operation.ADDRESS_SPACE:
        inner = replace(call, type=overload.result, span=None)
        return tree.Cast(inner, implicit=False, type=call.type, span=call.span)
    if overload.row.operation == Operation.ASYNC_COPY:
        return _copy(call)
    if overload.row.traits == Trait.FENCE:
        local = fold(named["flags"]) == FENCES["LOCAL"]
        return _instead(call, "__threadfence_block" if local else "__threadfence")
    if overload.row.traits == Trait.SUB_GROUP:
        whole = Intrinsic(Helper("sub_group_ids.warp_mask"), [], type=UINT)
        return _instead(call, "__syncwarp", named.get("lanes", whole))
    return _instead(call, "__syncthreads")


def _instead(call: tree.BuiltinCall, function: str, *arguments: tree.Expr) -> tree.Expr:
    """CUDA's function in place of a call, after whatever the arguments that it drops do."""
    result: tree.Expr = Intrinsic(function, list(arguments), type=VOID)
    for dropped in reversed(call.arguments):
        if dropped not in arguments and has_effects(dropped):
            result = tree.Comma(cast(dropped, VOID), result, type=VOID)
    return replace(result, span=call.span)


def _copy(call: tree.BuiltinCall) -> tree.Expr:
    overload, kind = call.overload, "copy"
    if "stride" in overload.parameter_names:
        destination = overload.parameters[0]
        assert isinstance(destination, Pointer)
        kind = "gather" if destination.target.space == Space.LOCAL else "scatter"
    helper = Helper("async_copies.copy", (kind, overload.gentype), f"cl_group_{kind}")
    return Intrinsic(helper, call.arguments, type=call.type, span=call.span)
