"""What only the whole program shows: recursion, and names that are used and never defined."""

from __future__ import annotations

from ...language import tree
from .context import Context

_SHOWN_CALLS = 6


def check(cx: Context) -> None:
    for variable, used in cx.undefined.items():
        if used is not None and variable.name not in cx.doubtful:
            cx.error(used, f"'{variable.name}' is declared but never defined")
    for callees in cx.calls.values():
        for callee, at in callees.items():
            if callee.body is None and callee.name not in cx.doubtful:
                cx.error(at, f"'{callee.name}' is declared but never defined")
    finished: set[tree.Function] = set()
    for function in cx.calls:
        if function and function not in finished:
            _find_cycles(cx, function, {}, finished)


def _find_cycles(
    cx: Context,
    function: tree.Function,
    path: dict[tree.Function, None],
    finished: set[tree.Function],
) -> None:
    path[function] = None
    cx.descend(function.span[0] if function.span else 0)
    for callee, at in cx.calls.get(function, {}).items():
        if callee in path:
            cycle = [*path][[*path].index(callee) :]
            names = [f"'{member.name}'" for member in cycle[:_SHOWN_CALLS]]
            names += ["..."] * (len(cycle) > _SHOWN_CALLS) + names[:1]
            chain = f"{names[0]} calls itself" if len(cycle) == 1 else " calls ".join(names)
            cx.error(at, f"OpenCL C has no recursion, and {chain}")
        elif callee not in finished:
            _find_cycles(cx, callee, path, finished)
    cx.depth -= 1
    del path[function]
    finished.add(function)
