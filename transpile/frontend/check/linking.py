"""What only the whole program shows: recursion, and names that are used and never defined.

As in the drivers, a missing definition is an error only if a kernel reaches its use. A call under
a constant false condition is not reached, and is taken out:

    if (0) x = missing();    ->    if (0) x = 0;
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...language import tree
from ...language.folding import fold
from ...language.limits import MAX_CHAIN
from ...language.types import INT, Array, Scalar, Struct
from ...language.walk import map_children, walk
from .context import Context
from .conversions import is_complete

_SHOWN_CALLS = 6

_Linked = tree.Function | tree.Variable


def check(cx: Context, *, partial: bool) -> None:
    """With `partial`, other units may yet bring the missing definitions."""
    definitions = [item for item in cx.items if isinstance(item, tree.FunctionDefinition)]
    kernels = [item.function for item in definitions if item.function.kernel]
    if any(_missing(cx, kernels)) and not cx.reporter.errors:
        for definition in definitions:
            _remove_dead_calls(cx, definition)
    for symbol, at in () if partial else _missing(cx, kernels):
        cx.error(at, f"'{symbol.name}' is declared but never defined")
    for variable in cx.undefined:
        if isinstance(variable.type, Array) and variable.type.length is None:
            variable.type = replace(variable.type, length=1)  # as C completes it
    _remove_sizeless(cx)
    heights: dict[tree.Function, int] = {}
    for definition in definitions:
        _height(cx, definition.function, {}, heights)


def _remove_sizeless(cx: Context) -> None:
    """Drops each unused `extern` variable of a struct with no definition, which CUDA refuses."""
    unused = cx.undefined.difference(*cx.uses.values())
    if sizeless := {variable for variable in unused if not is_complete(variable.type)}:
        for node in (node for item in cx.items for node in walk(item)):
            if isinstance(node, tree.Declaration) and node.declarators:
                node.declarators = [d for d in node.declarators if d.symbol not in sizeless]
                node.storage = node.storage if node.declarators else ()


def _missing(cx: Context, roots: Iterable[tree.Function]) -> Iterator[tuple[_Linked, int]]:
    """What these functions and the file scope reach that has no definition, and where."""
    reached = [None, *roots]
    seen = set(reached)
    for user in reached:
        for symbol, at in cx.uses.get(user, {}).items():
            if isinstance(symbol, tree.Function) and symbol.body:
                if symbol not in seen:
                    seen.add(symbol)
                    reached.append(symbol)
            elif isinstance(symbol, tree.Variable) and symbol not in cx.undefined:
                continue
            elif symbol.name not in cx.doubtful:
                yield symbol, at


def _remove_dead_calls(cx: Context, definition: tree.FunctionDefinition) -> None:
    def visit(node: tree.Node, is_dead: bool) -> tree.Node:
        if is_dead and isinstance(node, tree.Call):
            callee = node.function
            if callee.body is None or any(_missing(cx, [callee])):
                return _zero(node)
        dead = _dead_branch(node)
        return map_children(node, lambda child: visit(child, is_dead or child is dead))

    function, body = definition.function, visit(definition.body, False)
    if body is not definition.body and isinstance(body, tree.Block):
        definition.body = function.body = body
        left = {node.function for node in walk(body) if isinstance(node, tree.Call)}
        uses = cx.uses[function].items()
        cx.uses[function] = {s: at for s, at in uses if s in left or isinstance(s, tree.Variable)}


def _dead_branch(node: tree.Node) -> tree.Node | None:
    """The child that a constant condition keeps from running."""
    branches: tuple[tree.Node | None, tree.Node | None]
    match node:
        case tree.If(test) | tree.Conditional(test):
            branches = node.then, node.otherwise
        case tree.While(test, body) | tree.For(_, tree.Expr() as test, _, body):
            branches = body, None
        case tree.Binary("&&" | "||" as op, test, right):
            branches = (right, None) if op == "&&" else (None, right)
        case _:
            return None
    holds = fold(test, through_variables=True) if isinstance(test.type, Scalar) else None
    dead = None if holds is None else branches[1 if holds else 0]
    if dead and any(isinstance(part, tree.Labelled | tree.Case) for part in walk(dead)):
        return None
    return dead


def _zero(call: tree.Call) -> tree.Expr:
    type_ = call.type
    if isinstance(type_, Struct):
        return tree.CompoundLiteral(tree.InitList([], [], type=type_), type=type_, span=call.span)
    zero: tree.Expr = tree.Literal(0, type=INT)
    if element := getattr(type_, "element", None):
        zero = tree.Cast(zero, type=element)
    return tree.Cast(zero, False, type=type_, span=call.span)


def _height(
    cx: Context,
    function: tree.Function,
    path: dict[tree.Function, None],
    heights: dict[tree.Function, int],
) -> int:
    """The longest chain of calls that starts in the function. Reports each that comes back."""
    if function not in heights:
        path[function], height = None, 0
        for callee, at in cx.uses.get(function, {}).items():
            if not isinstance(callee, tree.Function):
                continue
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
    if len(cycle) > _SHOWN_CALLS:
        names.append("...")
    chain = f"{names[0]} calls itself" if len(cycle) == 1 else " calls ".join([*names, names[0]])
    cx.tolerate(at, f"OpenCL C has no recursion, and {chain}")
