"""The flat form of a kernel, on which the passes of this target work.

Statements hold lists of statements and never declarations. Expressions have no effects, except that
the whole value of a `Set`, or the expression of a `Do`, may be a call that has.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace
from enum import IntEnum
from functools import cache
from typing import TypeVar

from ...analysis.variables import addressed, is_private, root_variable
from ...emit.declarations import without_const
from ...language import classes, tree
from ...language.builtins import Overload, Trait, exact_overload
from ...language.types import INT, Array, ImageType, Pointer, Space, Type
from ...language.walk import children, map_children, walk
from ...lower.rewrites import converted

Body = list[tree.Stmt]
N = TypeVar("N", bound=tree.Node)


@classes.node
class Set(tree.Stmt):
    target: tree.Expr
    value: tree.Expr  # of the target's type, which may be an array


@classes.node
class Do(tree.Stmt):
    call: tree.Expr


@classes.node
class Clear(tree.Stmt):
    """Fills an object with zeros. If not `needed`, it only marks where a variable's life starts."""

    target: tree.Expr
    needed: bool = True


@classes.node
class Branch(tree.Stmt):
    condition: tree.Expr
    then: Body
    otherwise: Body = field(default_factory=list)
    rare: bool = False  # it hardly ever goes the other way


@classes.node
class Repeat(tree.Stmt):
    """A loop that only a jump ends."""

    body: Body


@classes.node
class Scope(tree.Stmt):
    """Statements with a label at their end, to which only they jump."""

    label: tree.Label
    body: Body


@classes.node
class Mark(tree.Stmt):
    """A label that no `Scope` can stand for."""

    label: tree.Label


@classes.node
class Jump(tree.Stmt):
    label: tree.Label


@classes.node
class Meet(tree.Stmt):
    """The work-items of a group or sub-group wait for one another here.

    For a function such as `work_group_reduce_add`, `columns` point to the results and then to each
    argument, with one element for each work-item.
    """

    overload: Overload
    columns: tuple[tree.Variable, ...] = ()


class Pause(IntEnum):
    STEP = 0  # to keep in lock step with its warp
    SPIN = 1  # it has polled memory, and may be waiting for any other work-item
    MEETING = 2  # for all of its sub-group that may still come here


@classes.node
class Yield(tree.Stmt):
    """The work-item lets others of its group run. See resumable.py."""

    pause: Pause


@classes.node
class Count(tree.Stmt):
    """A loop that declares its counter and some variables. With `simd`, turns are independent."""

    counter: tree.Variable
    start: tree.Expr
    stop: tree.Expr
    body: Body
    variables: tuple[tree.Variable, ...] = ()
    simd: bool = False
    only: tree.Expr | None = None  # a bit for each turn to take, from 0; None for all


@classes.node
class Declare(tree.Stmt):
    variables: tuple[tree.Variable, ...]
    body: Body


@classes.node
class Sequence(tree.Stmt):
    """Statements that stand in the place of one, with no scope of their own."""

    parts: Body


@classes.node
class Helper(tree.Expr):
    """A call of a template's entry. One that `takes_item` gets the `cl_item` first."""

    entry: str
    parameters: tuple[object, ...]
    arguments: list[tree.Expr]
    takes_item: bool = False


@classes.node
class Located(tree.Expr):
    """A call that asks which work-item makes it."""

    call: tree.Expr
    ids: list[tree.Expr]


@classes.node
class Update(tree.BuiltinCall):
    """A commutative atomic, and how to make it: see atomics.py.

    The arguments are the pointer, the amount, and whatever else its manner needs.
    """

    operation: str = ""  # "add", "min", "max", "and", "or" or "xor"
    manner: str = ""


@classes.node
class Gather(tree.BuiltinCall):
    """A read of an image that may run in lanes: see images.py."""


class Builder:
    """A pass that appends statements to `_out`."""

    _out: Body

    @contextmanager
    def _apart(self) -> Iterator[Body]:
        """Collects what is appended meanwhile in a body of its own."""
        outer, self._out = self._out, []
        yield self._out
        self._out = outer


def variable(name: str, type_: Type, aligned: int | None = None) -> tree.Variable:
    own = without_const(type_).qualified(space=Space.PRIVATE)
    return tree.Variable(name, own, aligned, synthetic=True)


def label(name: str) -> tree.Label:
    return tree.Label(name, synthetic=True)


def read(symbol: tree.Variable) -> tree.Name:
    return tree.Name(symbol, type=symbol.type)


def assign(symbol: tree.Variable, value: tree.Expr) -> Set:
    return Set(read(symbol), value)


def number(value: int, type_: Type = INT) -> tree.Expr:
    return tree.Literal(value, type=type_.unqualified())


def binary(left: tree.Expr, op: str, right: tree.Expr | int) -> tree.Expr:
    """Computes in the type of `left`."""
    type_ = left.type.unqualified()
    if isinstance(right, int):
        right = number(right, INT if isinstance(type_, Pointer) else type_)
    elif not isinstance(type_, Pointer):
        right = converted(right, type_)
    tests = op in ("<", "<=", ">", ">=", "==", "!=")
    return tree.Binary(op, left, right, type=INT if tests else type_)


def negation(condition: tree.Expr) -> tree.Expr:
    return tree.Unary("!", condition, type=INT)


def choice(condition: tree.Expr, then: tree.Expr, otherwise: tree.Expr) -> tree.Expr:
    return tree.Conditional(condition, then, otherwise, type=then.type.unqualified())


def element(base: tree.Expr, index: tree.Expr) -> tree.Index:
    type_ = base.type
    assert isinstance(type_, Pointer | Array)
    return tree.Index(
        base, index, type=type_.target if isinstance(type_, Pointer) else type_.element
    )


def address(place: tree.Expr) -> tree.Expr:
    return tree.AddressOf(place, type=Pointer(place.type))


def builtin(name: str, *arguments: tree.Expr) -> tree.BuiltinCall:
    overload = exact_overload(name, *(argument.type.unqualified() for argument in arguments))
    return tree.BuiltinCall(overload, list(arguments), type=overload.result)


def helper(
    entry: str, type_: Type, *arguments: tree.Expr, of: tuple[object, ...] = (), item: bool = False
) -> Helper:
    return Helper(entry, of, list(arguments), item, type=type_)


def named(expr: tree.Node) -> tree.Variable | None:
    """The private variable that an expression is the name of."""
    symbol = expr.symbol if isinstance(expr, tree.Name) else None
    return symbol if isinstance(symbol, tree.Variable) and is_private(symbol) else None


def size(node: tree.Node) -> int:
    return sum(1 for _ in walk(node))


def inlined_size(code: tree.Node, inlined: Collection[tree.Function]) -> int:
    @cache
    def of(root: tree.Node) -> int:
        inside = list(walk(root))
        callees = (node.function for node in inside if isinstance(node, tree.Call))
        return len(inside) + sum(of(f.body) for f in callees if f.body and f in inlined)

    return of(code)


def mentioned(*roots: tree.Node) -> dict[tree.Variable, None]:
    """The private variables that some code names, in order."""
    found: dict[tree.Variable, None] = {}
    for root in roots:
        if isinstance(root, tree.Expr | Set):
            found |= _mentioned_in(root)
        else:
            found |= mentioned(*children(root))
    return found


@cache
def _mentioned_in(root: tree.Node) -> dict[tree.Variable, None]:
    return {
        symbol: None for node in walk(root) if type(node) is tree.Name and (symbol := named(node))
    }


forget = _mentioned_in.cache_clear  # the passes ask of each statement many times, and then never


def written(body: tree.Node) -> set[tree.Variable]:
    """The variables that may change after they are initialised."""
    found: set[tree.Variable | None] = set()
    for node in walk(body):
        if isinstance(node, tree.Assign | tree.Step):
            found.add(root_variable(node.target if isinstance(node, tree.Assign) else node.operand))
        found.add(addressed(node))
    return {variable for variable in found if variable}


def call_of(statement: tree.Stmt) -> tree.Expr | None:
    """The part of a statement that may be a call with effects."""
    if isinstance(statement, Set):
        return statement.value
    return statement.call if isinstance(statement, Do) else None


def acts(expr: tree.Expr) -> bool:
    """Whether an expression is a call that does more than compute a value from values."""
    if isinstance(expr, tree.BuiltinCall):
        return bool(expr.overload.row.traits & ~Trait.GEOMETRY) or any(
            isinstance(p, Pointer) or (isinstance(p, ImageType) and p.access == "read_write")
            for p in expr.overload.parameters
        )
    return isinstance(expr, tree.Call | Located)


def bodies(statement: tree.Stmt) -> tuple[Body, ...]:
    if isinstance(statement, Branch):
        return statement.then, statement.otherwise
    return (statement.body,) if isinstance(statement, Repeat | Scope | Count | Declare) else ()


def with_bodies(statement: tree.Stmt, change: Callable[[Body], Body]) -> tree.Stmt:
    if isinstance(statement, Branch):
        return replace(
            statement, then=change(statement.then), otherwise=change(statement.otherwise)
        )
    if isinstance(statement, Repeat | Scope | Count | Declare):
        return replace(statement, body=change(statement.body))
    return statement


def statements(body: Iterable[tree.Stmt]) -> Iterator[tree.Stmt]:
    """Every statement at any depth, each before those inside it."""
    pending = list(body)[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(bodies(statement)):
            pending += reversed(inner)


def exits(statement: tree.Stmt) -> set[tree.Label]:
    """The labels outside a statement that it jumps to."""
    inside = list(statements([statement]))
    own = {s.label for s in inside if isinstance(s, Scope)}
    return {s.label for s in inside if isinstance(s, Jump)} - own


def rewritten(body: Body, change: Callable[[tree.Stmt], Body | None]) -> Body:
    """The body with what `change` gives for each statement. None keeps it, and goes inside it."""
    out: Body = []
    for statement in body:
        new = change(statement)
        out += [with_bodies(statement, lambda b: rewritten(b, change))] if new is None else new
    return out


def redirected(body: Body, label: tree.Label, instead: Body) -> Body:
    """The body with other statements in place of each jump to a label."""

    def change(statement: tree.Stmt) -> Body | None:
        jumps = isinstance(statement, Jump) and statement.label is label
        return list(map(replace, instead)) if jumps else None

    return rewritten(body, change)


def yields(body: Body) -> bool:
    return any(isinstance(statement, Yield) for statement in statements(body))


def substituted(node: N, values: Mapping[tree.Variable, tree.Expr]) -> N:
    """The node with expressions in place of the names of some variables."""

    def change(inner: tree.Node) -> tree.Node:
        if isinstance(inner, tree.Name) and isinstance(inner.symbol, tree.Variable):
            return values.get(inner.symbol, inner)
        return map_children(inner, change)

    return change(node)  # type: ignore[return-value]
