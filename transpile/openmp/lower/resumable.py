"""Runs work-items as coroutines: takes flat code with meetings and yields anywhere, and gives a
loop that resumes each work-item where it stopped.

    a();                    for (;;) {
    barrier();       ->         if (next_turn(states, active) == RETURNED) break;
    b();                        for each active work-item i:
                                    if (states[i] == 4) goto resume;
                                    a(); states[i] = 4; goto stopped;
                                    resume: b(); states[i] = RETURNED;
                                    stopped:;
                            }

States rise in program order, and the work-items of a warp with the lowest state go first. With a
yield at the end of each turn of a loop, those that have diverged therefore meet again where a GPU's
would. templates/c/scheduler.j2 chooses the turns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from ...language import tree
from ...language.builtins import Trait
from ...language.constants import SUB_GROUP_SIZE
from ...language.types import INT, VOID, Pointer, Space
from . import nodes
from .geometry import Geometry
from .nodes import Body, Branch, Jump, Mark, Meet, Pause, Set, Yield, assign, binary, number, read
from .storage import Storage

_AT_BARRIER = 1 << 28  # above the states at which a warp goes on by itself
_RETURNED = 1 << 29


def collective(
    meet: Meet, active: tree.Expr | None, range_: list[tree.Expr], geometry: Geometry
) -> Body:
    """What computes the results of a meeting, for those in a range that are `active`, or all."""
    if not meet.columns:
        return []
    arguments = [active or number(0, Pointer(INT)), *range_, *map(read, meet.columns)]
    parameters = meet.overload, geometry.sub_group_size
    return [nodes.Do(nodes.Helper("groups.collective", parameters, arguments, True, type=VOID))]


def reconverging(body: Body) -> Body:
    """The body, with a yield at the end of every loop in which a warp stops."""
    out: Body = []
    marks: dict[tree.Label, int] = {}
    later = Counter(s.label for s in nodes.statements(body) if isinstance(s, Jump))
    latches: dict[tree.Label, tree.Label] = {}
    for statement in body:
        statement = nodes.with_bodies(statement, reconverging)
        if isinstance(statement, nodes.Repeat):
            statement = replace(statement, body=[*statement.body, *_end_of_turn(statement.body)])
        elif isinstance(statement, Mark):
            marks[statement.label] = len(out)
        jumps = Counter(s.label for s in nodes.statements([statement]) if isinstance(s, Jump))
        later.subtract(jumps)
        parts = [statement]
        for label in (label for label in jumps if label in marks):  # a loop made of `goto`
            latch = latches.setdefault(label, nodes.label("again"))
            parts = nodes.redirected(parts, label, [Jump(latch)])
            if not later[label]:
                done, end = nodes.label("done"), _end_of_turn([*out[marks[label] :], *parts])
                parts += [Jump(done), Mark(latch), *end, Jump(label), Mark(done)]
        out += parts
    return out


def _end_of_turn(body: Body) -> Body:
    pauses = {_pause(statement) for statement in nodes.statements(body)}
    if Pause.MEETING in pauses:
        return [Yield(Pause.MEETING)]
    return [Yield(Pause.STEP)] if Pause.STEP in pauses else []


def _pause(statement: tree.Stmt) -> Pause | None:
    """Why a work-item stops for the others of its warp here, if it does."""
    if isinstance(statement, Meet) and statement.overload.row.traits & Trait.SUB_GROUP:
        return Pause.MEETING
    return statement.pause if isinstance(statement, Yield) else None


def _stops(body: Body) -> Iterator[tree.Stmt]:
    """In program order, but an arm that spins comes after the one that it may be waiting for."""
    for statement in body:
        if isinstance(statement, Meet | Yield):
            yield statement
        arms = [list(_stops(arm)) for arm in nodes.bodies(statement)]
        for arm in sorted(arms, key=lambda stops: Pause.SPIN in map(_pause, stops)):
            yield from arm


class Coroutines:
    def __init__(
        self, body: Body, lasting: Collection[tree.Variable], geometry: Geometry, storage: Storage
    ) -> None:
        """`body` is `reconverging`. Its `lasting` variables keep their values across a stop."""
        self._body, self._geometry = body, geometry
        self.index = nodes.variable("i", INT)
        kept = (v for v in nodes.mentioned(*body) if v in lasting)
        self.places = storage.frames(kept, read(self.index))
        self._numbers: dict[tree.Stmt, int] = {}
        for k, statement in enumerate(_stops(body), start=1):
            pause = _pause(statement)
            self._numbers[statement] = _AT_BARRIER + k if pause is None else k * len(Pause) + pause
        column = INT.qualified(space=Space.PRIVATE)
        self._states, self._active = (read(storage.column(n, column)) for n in ("states", "active"))
        self._state = nodes.element(self._states, read(self.index))

    def start(self, *, returned: bool = False) -> tree.Stmt:
        """Puts every work-item at the start of the body, or past its end."""
        state = Set(self._state, number(_RETURNED if returned else 0))
        return nodes.Count(self.index, number(0), self._geometry.count(), [state], simd=True)

    def until_stop(self, registers: Collection[tree.Variable], stopped: tree.Variable) -> Body:
        """The structured body, as plain code for the usual loop over work-items.

        One that stops stores its `registers`, sets `stopped`, and is left for `resumed` to finish.
        """
        stop, end = nodes.label("stop"), nodes.label("end")

        def leaving(statement: tree.Stmt) -> Body | None:
            k = self._numbers.get(statement)
            return [Set(self._state, number(k)), Jump(stop)] if k else None

        memory = {v: place for v, place in self.places.items() if v not in registers}
        stores = (Set(place, read(v)) for v, place in self.places.items() if v in registers)
        running = nodes.Scope(stop, [*nodes.rewritten(self._body, leaving), Jump(end)])
        whole = nodes.Scope(end, [running, *stores, assign(stopped, number(1))])
        placed = nodes.substituted(whole, memory)
        return [nodes.substituted(placed, {self.index: self._geometry.index()})]

    def resumed(self, registers: Collection[tree.Variable] = ()) -> tree.Stmt:
        """Runs every work-item from its state to its end."""
        geometry, numbers = self._geometry, self._numbers
        point, first, stop = choice = [nodes.variable(n, INT) for n in ("point", "first", "stop")]
        pauses, done = set(map(_pause, numbers)), nodes.label("done")
        warp = SUB_GROUP_SIZE if Pause.STEP in pauses else geometry.sub_group_size
        sizes = geometry.count(), geometry.count() if pauses == {None} else number(warp)
        arguments = self._states, self._active, *sizes, *(nodes.address(read(v)) for v in choice)
        codes = len(Pause), _AT_BARRIER, _RETURNED
        more = nodes.helper("scheduler.next_turn", INT, *arguments, of=codes, item=True)
        round_: Body = [Branch(nodes.negation(more), [Jump(done)])]

        calls: dict[tuple[tree.Variable, ...], tuple[tree.Label, Body]] = {}
        for meet, k in numbers.items():
            if isinstance(meet, Meet) and meet.columns:
                call = collective(meet, self._active, [read(first), read(stop)], geometry)
                label, _ = calls.setdefault(meet.columns, (nodes.label("meet"), call))
                round_.append(Branch(binary(read(point), "==", k), [Jump(label)]))
        met = nodes.label("met")
        for label, call in calls.values():
            round_ += [Jump(met), Mark(label), *call]

        passing = (v for v in nodes.mentioned(*self._body) if v in registers)
        own = (*geometry.ids, *(v for v in passing if v not in self.places))
        turn = Branch(nodes.element(self._active, read(self.index)), self._turn())
        round_ += [Mark(met), nodes.Count(self.index, read(first), read(stop), [turn], own)]
        start = (assign(v, number(0)) for v in choice)
        return nodes.Declare(tuple(choice), [*start, nodes.Scope(done, [nodes.Repeat(round_)])])

    def _turn(self) -> Body:
        """Runs one work-item to its next stop."""
        resumes = {statement: nodes.label("resume") for statement in self._numbers}
        state, stopped = nodes.variable("state", INT), nodes.label("stopped")

        def stopping(statement: tree.Stmt) -> Body | None:
            if k := self._numbers.get(statement):
                return [assign(state, number(k)), Jump(stopped), Mark(resumes[statement])]
            if isinstance(statement, nodes.Scope):  # a jump into it must see its label
                return [*nodes.rewritten(statement.body, stopping), Mark(statement.label)]
            return None

        tests = ((binary(read(state), "==", k), resumes[s]) for s, k in self._numbers.items())
        turn: Body = [
            assign(state, self._state),
            *self._geometry.moving_to(read(self.index)),
            *(Branch(test, [Jump(resume)]) for test, resume in tests),
            *(nodes.substituted(s, self.places) for s in nodes.rewritten(self._body, stopping)),
            assign(state, number(_RETURNED)),
            Mark(stopped),
            Set(self._state, read(state)),
        ]
        return [nodes.Declare((state,), turn)]
