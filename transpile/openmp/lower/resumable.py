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


def collective(meet: Meet, active: tree.Expr | None, range_: list[tree.Expr], team: int) -> Body:
    """What computes the results of a meeting, for those in a range that are `active`, or all."""
    if not meet.columns:
        return []
    arguments = [active or number(0, Pointer(INT)), *range_, *map(read, meet.columns)]
    parameters = meet.overload, team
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


def resumable(
    body: Body,
    lasting: Collection[tree.Variable],
    passing: Collection[tree.Variable],
    geometry: Geometry,
    storage: Storage,
) -> Body:
    """`body` is `reconverging`. Of its private variables, the `lasting` ones keep their values
    while a work-item is stopped, and the `passing` ones need not."""
    first, stop, point, i = (nodes.variable(name, INT) for name in ("first", "stop", "point", "i"))
    mentioned = nodes.mentioned(*body)
    places = {v: storage.each(v, read(i)) for v in mentioned if v in lasting}
    body = [nodes.substituted(statement, places) for statement in body]
    numbers: dict[tree.Stmt, int] = {}
    for k, statement in enumerate(_stops(body), start=1):
        pause = _pause(statement)
        numbers[statement] = _AT_BARRIER + k if pause is None else k * len(Pause) + pause
    resumes = {statement: nodes.label("resume") for statement in numbers}

    column = INT.qualified(space=Space.PRIVATE)
    states, active = (read(storage.column(name, column)) for name in ("states", "active"))
    state, stopped, done = (
        nodes.element(states, read(i)),
        nodes.label("stopped"),
        nodes.label("done"),
    )

    def stopping(statements: Body) -> Body:
        out: Body = []
        for statement in statements:
            if statement in numbers:
                noting = Set(state, number(numbers[statement]), span=statement.span)
                out += [noting, Jump(stopped), Mark(resumes[statement])]
            elif isinstance(statement, nodes.Scope):  # a jump into it must see its label
                out += [*stopping(statement.body), Mark(statement.label)]
            else:
                out.append(nodes.with_bodies(statement, stopping))
        return out

    turn: Body = [
        *geometry.moving_to(read(i)),
        *(Branch(binary(state, "==", k), [Jump(resumes[s])]) for s, k in numbers.items()),
        *stopping(body),
        Set(state, number(_RETURNED)),
        Mark(stopped),
    ]
    own = (*geometry.ids, *(v for v in mentioned if v in passing))
    pauses = set(map(_pause, numbers))
    warp = SUB_GROUP_SIZE if Pause.STEP in pauses else geometry.sub_group_size
    choice = nodes.Helper(
        "scheduler.next_turn",
        (len(Pause), _AT_BARRIER, _RETURNED),
        [
            states,
            active,
            geometry.count(),
            geometry.count() if pauses == {None} else number(warp),
            *(nodes.address(read(v)) for v in (point, first, stop)),
        ],
        takes_item=True,
        type=INT,
    )
    round_: Body = [Branch(nodes.negation(choice), [Jump(done)])]
    for meet, k in numbers.items():
        if isinstance(meet, Meet) and meet.columns:
            results = collective(meet, active, [read(first), read(stop)], geometry.sub_group_size)
            round_.append(Branch(binary(read(point), "==", k), results))
    chosen = Branch(nodes.element(active, read(i)), turn)
    round_.append(nodes.Count(i, read(first), read(stop), [chosen], own))
    start: Body = [
        nodes.Count(i, number(0), geometry.count(), [Set(state, number(0))]),
        *(assign(v, number(0)) for v in (point, first, stop)),
    ]
    return [
        nodes.Declare((point, first, stop), [*start, nodes.Scope(done, [nodes.Repeat(round_)])])
    ]
