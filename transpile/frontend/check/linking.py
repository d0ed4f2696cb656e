"""What only the whole program shows: recursion, and names that are used and never defined."""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.limits import MAX_CHAIN
from ...language.types import Array
from .context import Context

_SHOWN_CALLS = 6


def check(cx: Context) -> None:
    for variable, used in cx.undefined.items():
        if used is not None and variable.name not in cx.doubtful:
            cx.error(used, f"'{variable.name}' is declared but never defined")
        elif isinstance(variable.type, Array) and variable.type.length is None:
            variable.type = replace(variable.type, length=1)  # as C completes it
    for callees in cx.calls.values():
        for callee, at in callees.items():
            if callee.body is None and callee.name not in cx.doubtful:
                cx.error(at, f"'{callee.name}' is declared but never defined")
    heights: dict[tree.Function, int] = {}
    for function in cx.calls:
        if function:
            _height(cx, function, {}, heights)


def _height(
    cx: Context,
    function: tree.Function,
    path: dict[tree.Function, None],
    heights: dict[tree.Function, int],
) -> int:
    """The longest chain of calls that starts in the function. Reports each that comes back."""
    if function not in heights:
        path[function], height = None, 0
        for callee, at in cx.calls.get(function, {}).items():
            if callee in path:
                _report_cycle(cx, [*path][[*path].index(callee) :], at)
            elif (
                len(path) > MAX_CHAIN or (below := _height(cx, callee, path, heights)) >= MAX_CHAIN
            ):
                cx.reporter.fatal(cx.token(at), f"calls are chained more than {MAX_CHAIN:,} deep")
            else:
                height = max(height, below + 1)
        del path[function]
        heights[function] = height
    return heights[function]


def _report_cycle(cx: Context, cycle: list[tree.Function], at: int) -> None:
    names = [f"'{member.name}'" for member in cycle[:_SHOWN_CALLS]]
    names += ["..."] * (len(cycle) > _SHOWN_CALLS) + names[:1]
    chain = f"{names[0]} calls itself" if len(cycle) == 1 else " calls ".join(names)
    cx.error(at, f"OpenCL C has no recursion, and {chain}")
