"""Takes flat code, and gives what it costs each work-item, run by itself and as one lane of many.

The unit is one simple scalar instruction. The figures only have to tell a clear gain from a loss.
"""

from __future__ import annotations

from ...analysis.variables import root_variable
from ...language import builtins, tree
from ...language.classes import frozen
from ...language.folding import fold
from ...language.types import Scalar, Vector
from ...language.walk import walk
from ..lower import nodes
from ..lower.idioms import is_serial
from ..lower.nodes import Body, Branch, Repeat, Scope, Set
from ..lower.places import is_aggregate, is_place
from .strides import Strides

LANES = 8  # that one vector instruction serves, on a cautious average
INTERLEAVED = (2, 3, 4, 8)  # the sizes of record that compilers load and store whole
WORDS, WORD_BYTES = 4, 4  # of a record
ONE_VECTOR = 16  # lanes of 32 bits
_FEW_CARRIED = 32  # bytes that each lane keeps from one turn of a loop to the next
_SHORT = 150  # statements: the compiler makes four copies of each for a vector of bytes
_FEW_MASKS = 8  # that a jump clears at no cost, since they stay in registers
TURNS = 8  # of a loop, as a guess
_CALL, _MATH, _DIVISION = 20, 25, 8  # instructions in a call, a polynomial and a division
_GATHER, _STRIDED = 3.0, 1.0  # more for each lane, where the addresses are not contiguous
_HANDOVER = 2.0  # for moving a lane's values out of their vectors and back
_TAKEN = 0.7  # the share of a branch's arms that one work-item runs
_COLD_ACCESS = 4  # in a loop, to memory that only neighbouring work-items share a cache line of
_IDLING = 1.5  # lanes wait for the slowest in a loop that diverges


def runs_alone(statement: tree.Stmt) -> bool:
    """Whether a simple statement must be run for one work-item after another."""
    if not isinstance(statement, Set):
        return True
    target, value = statement.target, statement.value
    if is_aggregate(target.type) and not isinstance(value, tree.BuiltinCall):
        return True
    volatile = any(side.type.volatile and is_place(side) for side in (target, value))
    return volatile or nodes.acts(value) or any(map(is_serial, walk(value)))


def is_in_record(place: tree.Expr) -> bool:
    """Whether it is a word of a vector that has a whole record of them: see records.py."""
    whole = place.base.type if isinstance(place, tree.Swizzle) else None
    return isinstance(whole, Vector) and place.type.size == WORD_BYTES <= whole.size // WORDS


def work(root: tree.Node) -> int:
    total = 0
    for node in walk(root):
        match node:
            case tree.BuiltinCall(overload):
                total += 2 if overload.cost == builtins.Cost.CHEAP else _MATH
            case nodes.Helper(entry) if entry.startswith("math"):
                total += _MATH
            case tree.Call():
                total += _CALL
            case tree.Binary("/" | "%", _, right) if fold(right) is None:
                total += _DIVISION
            case tree.Cast(operand):
                total += any(
                    isinstance(t, Scalar) and t.floating for t in (node.type, operand.type)
                )
            case tree.Binary() | tree.Unary() | tree.Conditional() | tree.Index() | tree.Deref():
                total += 1
    return total


@frozen
class Cost:
    alone: float = 0
    in_lanes: float = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.alone + other.alone, self.in_lanes + other.in_lanes)


class Estimate:
    """Also finds the loops that are better run for one work-item at a time."""

    def __init__(self, strides: Strides, likely: Strides) -> None:
        self._strides, self._likely = strides, likely
        self.serial: set[tree.Stmt] = set()
        self._depths: dict[tree.Label, int] = {}  # of the scopes around the statement at hand

    def of(self, body: Body, *, looping: bool = False) -> Cost:
        return sum((self._statement(statement, looping) for statement in body), Cost())

    def _statement(self, statement: tree.Stmt, looping: bool) -> Cost:
        diverging = self._strides.diverging
        match statement:
            case Branch(condition, then, otherwise):
                test = Cost(work(condition) + 1, (work(condition) + 1) / LANES)
                arms = self.of(then if statement.rare else [*then, *otherwise], looping=looping)
                return test + Cost(
                    arms.alone * _TAKEN, arms.in_lanes * (1 if statement in diverging else _TAKEN)
                )
            case Repeat(body):
                turn = self.of(body, looping=True)
                idling = 1 if diverging.isdisjoint(nodes.exits(statement)) else _IDLING
                return Cost(turn.alone * TURNS, turn.in_lanes * TURNS * idling)
            case Scope(label, body):
                self._depths[label] = len(self._depths)
                cost = self.of(body, looping=looping)
                del self._depths[label]
                loops = any(isinstance(inner, Repeat) for inner in body)
                if loops and cost.in_lanes > cost.alone and not nodes.exits(statement):
                    self.serial.add(statement)
                    return Cost(cost.alone, cost.alone + _HANDOVER)
                return cost
            case nodes.Jump(label) if label in self._depths and statement in diverging:
                masks = (
                    len(self._depths) - self._depths[label]
                )  # one for each later case of a switch
                return Cost(0, max(0, masks - _FEW_MASKS) / 2)
            case nodes.Jump() | nodes.Clear(needed=False):
                return Cost()
        return self._simple(statement, looping)

    def _simple(self, statement: tree.Stmt, looping: bool) -> Cost:
        own = work(statement)
        if combinable(statement, self._strides):
            return Cost(own + _CALL, 1 + own / LANES)
        if runs_alone(statement):
            return Cost(own, own + _HANDOVER)
        assert isinstance(statement, Set)
        for side in (statement.target, statement.value):
            if is_place(side) and root_variable(side) not in self._strides.live.registers:
                stride = self._likely.of_place(side)
                gather = _GATHER / (WORDS if is_in_record(side) else 1)
                if stride is None:
                    return Cost(own, own / LANES + gather)
                fields = abs(stride) // side.type.size
                spread = 0 if fields < 2 else _STRIDED if fields in INTERLEAVED else gather
                cold = _COLD_ACCESS if looping and stride and side.type.space == "global" else 0
                return Cost(own + cold, own / LANES + spread)
        return Cost(own, own / LANES)


def best_width(body: Body, strides: Strides, likely: Strides) -> int:
    """Lanes enough for several vectors, so that their instructions overlap, if registers allow."""
    loops = [s for s in nodes.statements(body) if isinstance(s, Repeat)]
    if not loops:
        short = sum(1 for _ in nodes.statements(body)) <= _SHORT
        bytewise = short and any(v.type.size == 1 for v in nodes.mentioned(*body))
        combines = any(isinstance(nodes.call_of(s), nodes.Update) for s in nodes.statements(body))
        return ONE_VECTOR * (4 if bytewise or combines else 2 if short else 1)
    loads = [s.value for s in nodes.statements(loops) if isinstance(s, Set) and is_place(s.value)]
    if any(load.type.space == "global" and likely.of_place(load) is None for load in loads):
        return ONE_VECTOR  # each lane keeps a cache line of its own
    carried = max(
        sum(v.type.size for v in strides.live.before[loop] if strides.known.get(v) is None)
        for loop in loops
    )
    uneven = any(not strides.diverging.isdisjoint(nodes.exits(loop)) for loop in loops)
    return ONE_VECTOR * (2 if uneven or carried > _FEW_CARRIED else 4)


def combinable(statement: tree.Stmt, strides: Strides) -> nodes.Update | None:
    """The atomic of a statement, if one transaction can stand for those of all the lanes."""
    call = nodes.call_of(statement)
    return call if isinstance(call, nodes.Update) and strides.of(call.arguments[0]) == 0 else None


def is_scattered_update(statement: tree.Stmt, strides: Strides) -> bool:
    """The lanes make such atomics one after another."""
    return isinstance(nodes.call_of(statement), nodes.Update) and not combinable(statement, strides)
