"""Runs a group with barriers anywhere, by resuming each work-item as a state machine.

Every private variable has an element for each work-item. A work-item runs until it meets the others
or returns, and notes where. When all have stopped, those at the earliest meeting of a sub-group go
on; if there is none, all go on that have not returned.
"""

from __future__ import annotations

from collections.abc import Collection

from ...language import tree
from ...language.builtins import Trait
from ...language.types import INT, VOID, Pointer, Space
from . import nodes
from .flatten import Flat
from .geometry import Geometry
from .nodes import Body, Branch, Jump, Mark, Meet, Set, binary, number, read
from .storage import Storage


def collective(meet: Meet, active: tree.Expr | None) -> Body:
    """What computes the results of a meeting, for the work-items that are `active`, or for all."""
    if not meet.columns:
        return []
    arguments = [active or number(0, Pointer(INT)), *map(read, meet.columns)]
    call = nodes.Helper(
        "groups.collective", (meet.overload,), arguments, takes_item=True, type=VOID
    )
    return [nodes.Do(call)]


def resumable(
    flat: Flat, geometry: Geometry, storage: Storage, shared: Collection[tree.Variable]
) -> Body:
    """`shared` are the variables that no work-item changes."""
    index = geometry.index()
    places = {
        variable: storage.each(variable, index)
        for variable in nodes.mentioned(*flat.body)
        if variable not in shared and variable not in storage
    }
    body = [nodes.substituted(statement, places) for statement in flat.body]
    meetings = [statement for statement in nodes.statements(body) if isinstance(statement, Meet)]
    meetings.sort(key=lambda meet: meet.overload.row.traits != Trait.SUB_GROUP)
    points = {meet: (k, nodes.label("resume")) for k, meet in enumerate(meetings, start=1)}
    of_sub_groups = sum(meet.overload.row.traits == Trait.SUB_GROUP for meet in meetings)
    returned = len(points) + 1

    states = read(storage.column("states", INT.qualified(space=Space.PRIVATE)))
    active = read(storage.column("active", INT.qualified(space=Space.PRIVATE)))
    state, is_active = nodes.element(states, index), nodes.element(active, index)
    stopped, done, point = nodes.label("stopped"), nodes.label("done"), nodes.variable("point", INT)

    def yielding(statements: Body) -> Body:
        out: Body = []
        for statement in statements:
            if isinstance(statement, Meet):
                k, resume = points[statement]
                out += [Set(state, number(k), span=statement.span), Jump(stopped), Mark(resume)]
            elif isinstance(statement, nodes.Scope):  # a jump into it must see its label
                out += [*yielding(statement.body), Mark(statement.label)]
            else:
                out.append(nodes.with_bodies(statement, yielding))
        return out

    turn: Body = [
        *(Branch(binary(state, "==", k), [Jump(resume)]) for k, resume in points.values()),
        *yielding(body),
        Mark(flat.finish),
        Set(state, number(returned)),
        Mark(stopped),
    ]
    arguments = [states, active, geometry.count(), number(of_sub_groups), number(returned)]
    round_: Body = [
        *geometry.items([Branch(is_active, turn)]),
        nodes.assign(point, nodes.Helper("groups.next_meeting", (), arguments, type=INT)),
        Branch(binary(read(point), "==", returned), [Jump(done)]),
    ]
    for meet, (k, _) in points.items():
        if meet.columns:
            round_.append(Branch(binary(read(point), "==", k), collective(meet, active)))
    return [
        *geometry.items([Set(state, number(0)), Set(is_active, number(1))]),
        nodes.Declare((point,), [nodes.Scope(done, [nodes.Repeat(round_)])]),
    ]
