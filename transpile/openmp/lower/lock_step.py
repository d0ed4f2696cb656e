"""Finds warp-synchronous code: takes a kernel, and gives the accesses that must be in lock step.

On a GPU, a warp makes each load or store for all its work-items before it begins the next. Code
that relies on this uses `volatile` or a fence where a barrier belongs:

    volatile local int *x = ...;
    x[t] += x[t + 2];
    x[t] += x[t + 1];

Two accesses conflict if one writes, no barrier lies between them, and another work-item may use
the same element. The flattener makes a work-item yield before each access that conflicts.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from ...analysis.access import Access
from ...analysis.info import Info
from ...analysis.variables import root_variable
from ...language import tree
from ...language.builtins import Trait
from ...language.classes import frozen
from ...language.folding import fold
from ...language.types import Pointer, Space, Void
from ...language.walk import children, walk, without_casts
from . import nodes, places
from .spin_waits import SpinWaits

_SWAPS = ("cmpxchg", "xchg", "exchange", "flag_test_and_set", "compare_exchange_strong",
          "compare_exchange_weak")  # fmt: skip


@frozen
class _Element:
    """`array[id + offset]`, where `array` and `offset` are the same for the whole group."""

    array: tree.Symbol
    id: Hashable
    offset: Hashable  # None for 0
    below: frozenset[Hashable]  # the offsets that `id` is known to be less than
    variables: frozenset[tree.Variable]  # that it depends on

    def is_apart(self, other: _Element) -> bool:
        """Whether no two work-items share it: as `x[t]` with `x[t + n]` under `if (t < n)`."""
        pairs = (self, other), (other, self)
        halves = any(low.offset is None and high.offset in low.below for low, high in pairs)
        alike = self.array is other.array and self.id == other.id
        return alike and (self.offset == other.offset or halves)


class _Pending(NamedTuple):
    """An access that no barrier has followed yet."""

    node: tree.Node
    element: _Element | None
    fenced: bool = False


_State = frozenset[_Pending]
_Bounds = frozenset[tuple[Hashable, Hashable]]  # ids, and what each is less than
_NOTHING: _State = frozenset()


def lock_step_accesses(info: Info, kernel: tree.Function, waits: SpinWaits) -> set[tree.Node]:
    accesses = info.accesses(kernel)
    shared = [access for access in accesses.all if not isinstance(access.type, Void)]
    written = [access for access in shared if access.writes]
    swaps = [poll for polls in waits.values() for poll in polls if _is_swap(poll)]
    locks = {
        root
        for swap in swaps
        for root in swap.roots
        if any(other is not swap and root in other.roots for other in written)
    }
    if locks:  # which are what its volatile buffers and its fences are for
        guarded = _critical_sections(info, kernel, [a for a in written if a.roots & locks], swaps)
        shared = [a for a in shared if a.type.space != Space.GLOBAL and a.node not in guarded]
    roots = {root for access in written for root in access.roots}
    if not accesses.reach.traits & Trait.FENCE:
        roots &= {root for access in shared if access.type.volatile for root in access.roots}
    candidates = {access.node: access for access in shared if access.roots & roots}
    return _Conflicts(info, kernel, candidates).found if candidates else set()


def _critical_sections(
    info: Info, kernel: tree.Function, writes: list[Access], swaps: list[Access]
) -> set[tree.Node]:
    """The nodes of the statements from one that takes a lock to the next that releases it."""
    releases = [write for write in writes if write not in swaps]

    def makes(accesses: list[Access], statement: tree.Stmt) -> bool:
        inside, called = set(walk(statement)), info.calls.within(statement).functions
        return any(access.node in inside or access.function in called for access in accesses)

    found: set[tree.Node] = set()
    for node in chain(*info.accesses(kernel).flow.nodes.values()):
        if isinstance(node, tree.If) and makes(swaps, tree.ExprStmt(node.condition)):
            found.update(walk(node.then) if makes(releases, node.then) else ())
        held: list[tree.Stmt] = []
        for statement in node.statements if isinstance(node, tree.Block) else ():
            if held and makes(releases, statement):
                found.update(walk(tree.Block([*held, statement])))
                held = []
            elif held or (makes(swaps, statement) and not makes(releases, statement)):
                held.append(statement)
    return found


def _is_swap(access: Access) -> bool:
    call = access.node
    atomic = call.overload.row.atomic if isinstance(call, tree.BuiltinCall) else None
    return bool(atomic and atomic.name in _SWAPS)


class _Conflicts:
    """A forward data-flow analysis, repeated until no loop, label or function gets more state."""

    def __init__(
        self, info: Info, kernel: tree.Function, candidates: dict[tree.Node, Access]
    ) -> None:
        self.found: set[tree.Node] = set()
        self._calls, self._candidates = info.calls, candidates
        self._divergence = info.divergence(kernel)
        self._counters = {root for a in candidates.values() if a.atomic for root in a.roots}
        self._users = {access.function for access in candidates.values()}
        self._written = cache(nodes.written)
        self._first_found: dict[Access, tree.Node] = {}
        self._joins: dict[Hashable, _State] = {}
        functions = {f: f.body for f in reversed(info.calls.of(kernel).functions) if f.body}
        self._one_row = all(_is_id(call) for call in _varying_queries(list(functions.values())))
        before = None
        while before != self._joins:
            before = dict(self._joins)
            for self._function, body in functions.items():
                end = self._after(body, self._joined(self._function, _NOTHING), body, frozenset())
                self._joined(body, end)

    def _joined(self, point: Hashable, state: _State) -> _State:
        joined = self._joins[point] = self._joins.get(point, _NOTHING) | state
        return joined

    def _after(self, node: tree.Node, state: _State, around: tree.Node, tests: _Bounds) -> _State:
        """`around` is the innermost loop or switch, and `tests` the `id < offset` that hold."""
        match node:
            case tree.If(condition, then, otherwise) | tree.Conditional(condition, then, otherwise):
                state = self._after(condition, state, around, tests)
                arms = (then, tests | self._bounds(condition, then)), (otherwise, tests)
                ends = [
                    self._after(arm, state, around, held) if arm else state for arm, held in arms
                ]
                return ends[0] | ends[1]
            case tree.Loop() | tree.Switch():
                parts = children(node)
                if isinstance(node, tree.For):
                    state = self._after(node.start, state, around, tests)
                    parts = list(filter(None, [node.condition, node.body, node.step]))
                state = self._joined(node, state)
                for part in parts:  # `break` and `continue` may lead to any of them
                    state = self._after(part, state | self._joined((node,), _NOTHING), node, tests)
                state |= self._joined((node,), _NOTHING)
                return state | self._joined(
                    node, state if isinstance(node, tree.Loop) else _NOTHING
                )
            case tree.Break() | tree.Continue():
                self._joined((around,), state)
            case tree.Case():
                state |= self._joined(around, _NOTHING)
            case tree.Goto(label) | tree.Labelled(label):
                state = self._joined(label, state)
        for child in children(node)[:: -1 if isinstance(node, tree.Assign) else 1]:
            state = self._after(child, state, around, tests)
        if node in self._candidates:
            state = self._accessed(self._candidates[node], state, tests)
        return self._effect(node, state)

    def _effect(self, node: tree.Node, state: _State) -> _State:
        match node:
            case tree.BuiltinCall(overload) if collective := overload.row.collective:
                return _NOTHING if collective.kind == "barrier" else state
            case tree.BuiltinCall(overload) if overload.row.traits & Trait.FENCE:
                return frozenset(pending._replace(fenced=True) for pending in state)
            case tree.Assign(target=target) | tree.Step(operand=target):
                return _forgetting(state, {root_variable(target)})
            case tree.Declarator(tree.Variable() as variable):
                return _forgetting(state, {variable})
            case tree.Return():
                self._joined(self._function.body, state)
            case tree.Call(function):
                reach = self._calls.of(function)
                orders = reach.traits & (Trait.BARRIER | Trait.SUB_GROUP | Trait.FENCE)
                if orders or not self._users.isdisjoint(reach.functions):
                    self._joined(function, _forgetting(state, set(function.parameters)))
                    return self._joined(function.body, _NOTHING)
        return state

    def _accessed(self, access: Access, state: _State, tests: _Bounds) -> _State:
        own = _Pending(access.node, self._element(access.node, tests))
        updates = access.reads and access.writes and isinstance(access.node, tree.Expr)
        for earlier in (state | {own}) if updates else state:
            apart = earlier.element and own.element and earlier.element.is_apart(own.element)
            if not apart and self._conflict(self._candidates[earlier.node], access, earlier.fenced):
                self.found |= {earlier.node, access.node}
        if access.node in self.found:  # one of its kind can stand for it, to keep the state small
            kind = replace(access, node=access.function.body or access.node)
            own = _Pending(self._first_found.setdefault(kind, access.node), None)
        return state | {own}

    def _conflict(self, earlier: Access, later: Access, fenced: bool) -> bool:
        marked = fenced or earlier.type.volatile or later.type.volatile
        if not (marked and earlier.roots & later.roots and (earlier.writes or later.writes)):
            return False
        if earlier.atomic or later.atomic:
            # Their prototypes ask for `volatile`. A load before one is a guess, which it corrects.
            mixed = bool(earlier.atomic) != bool(later.atomic) and not _is_swap(earlier)
            return mixed and earlier.writes and later.type.space != Space.GLOBAL
        return earlier.reads or later.reads or self._counters.isdisjoint(later.roots)

    def _element(self, place: tree.Node, tests: _Bounds) -> _Element | None:
        while isinstance(place, tree.Member | tree.Swizzle) and not place.arrow:
            place = place.base
        if not (self._one_row and isinstance(place, tree.Index)):
            return None
        array, index = without_casts(place.base), without_casts(place.index)
        if (
            not isinstance(array, tree.Name)
            or array.type.unqualified() != place.base.type.unqualified()
        ):
            return None
        if isinstance(array.type, Pointer) and not self._is_uniform(array):
            return None
        sums = isinstance(index, tree.Binary) and index.op == "+"
        terms = [index.left, index.right] if isinstance(index, tree.Binary) and sums else [index]
        terms.sort(key=self._is_uniform)
        id_, offset = self._id(terms[0]), _key(terms[1]) if sums else None
        if id_ is None or not all(map(self._is_uniform, terms[1:])):
            return None
        below = frozenset(bound for tested, bound in tests if tested == id_)
        return _Element(array.symbol, id_, offset, below, frozenset(nodes.mentioned(place)))

    def _bounds(self, condition: tree.Expr, arm: tree.Node | None) -> _Bounds:
        match without_casts(condition):
            case tree.Binary("&&", left, right):
                return self._bounds(left, arm) | self._bounds(right, arm)
            case tree.Binary("<", id_, bound) | tree.Binary(">", bound, id_) if arm:
                if self._written(arm).isdisjoint(nodes.mentioned(bound)):
                    return frozenset([(self._id(id_), _key(bound))])
        return frozenset()

    def _id(self, expr: tree.Expr) -> Hashable:
        """Which id it is, if it is one."""
        variable = nodes.named(expr := without_casts(expr))
        if variable and variable.initializer and variable not in self._written(self._function.body):
            expr = without_casts(variable.initializer)
        return expr.overload if isinstance(expr, tree.BuiltinCall) and _is_id(expr) else None

    def _is_uniform(self, expr: tree.Expr) -> bool:
        loads = any(isinstance(node, tree.Index | tree.Deref | tree.Call) for node in walk(expr))
        return not loads and self._divergence.is_uniform(expr, self._function)


def _key(expr: tree.Expr) -> Hashable:
    return places.key(without_casts(expr))


def _varying_queries(bodies: list[tree.Block]) -> list[tree.BuiltinCall]:
    calls = (node for body in bodies for node in walk(body) if isinstance(node, tree.BuiltinCall))
    return [call for call in calls if (query := call.overload.row.query) and not query.uniform]


def _is_id(call: tree.BuiltinCall) -> bool:
    """Whether it is the local or the global id along a row."""
    query = call.overload.row.query
    return bool(query and query.numbers_items) and list(map(fold, call.arguments)) == [0]


def _forgetting(state: _State, changed: set[tree.Variable | None]) -> _State:
    return frozenset(
        pending._replace(element=None)
        if pending.element and pending.element.variables & changed
        else pending
        for pending in state
    )
