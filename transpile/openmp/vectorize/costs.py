"""Estimates of what code costs each work-item, run by itself and as one lane of many.

The unit is one simple scalar instruction. The figures only have to tell a clear gain from a loss.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...analysis.uniformity import root_variable
from ...language import tree
from ...language.folding import fold
from ...language.types import Scalar, is_integer
from ...language.walk import walk
from ..lower import nodes
from ..lower.nodes import Body, Branch, Repeat, Scope, Set
from ..lower.places import is_aggregate, is_place

if TYPE_CHECKING:
    from .strides import Shapes

LANES = 8  # that one vector instruction serves, on a cautious average
INTERLEAVED = (2, 3, 4, 8)  # the sizes of record that compilers load and store whole
ONE_VECTOR = 16  # lanes of 32 bits
_FEW_CARRIED = 32  # bytes that each lane keeps from one turn of a loop to the next
_SHORT = 150  # statements: the compiler makes four copies of each for a vector of bytes
TURNS = 8  # of a loop
_CALL, _MATH, _DIVISION, _GATHER, _STRIDED, _HANDOVER = 20, 25, 8, 3.0, 1.0, 2.0
_COLD_ACCESS = 4  # in a loop, to memory that only neighbouring work-items share a cache line of
_IDLING = 1.5  # lanes wait for the slowest in a loop that diverges
_CHEAP_MATH = frozenset(
    {"fabs", "fmin", "fmax", "fma", "mad", "floor", "ceil", "trunc", "rint", "copysign"}
)
_SERIAL_MATH = frozenset({"frexp", "ilogb", "lgamma", "logb", "nextafter", "remainder", "tgamma"})


def size(node: tree.Node) -> int:
    return sum(1 for _ in walk(node))


def is_serial(node: tree.Node) -> bool:
    """Whether an operation that only computes would stop a loop from being vectorised."""
    match node:
        case tree.Binary("/" | "%", _, right) if is_integer(node.type) and node.type.size == 8:
            divisor = fold(right)
            return not (isinstance(divisor, int) and divisor > 0 and divisor.bit_count() == 1)
        case tree.BuiltinCall(overload):
            element, name = overload.gentype.element, overload.name
            wide = element.bits == 64 and name in ("mul_hi", "mad_hi", "mad_sat", "fmod", "ldexp")
            reads = overload.row.family == "images" and name.startswith("read")
            return wide or reads or name in _SERIAL_MATH or overload.row.family == "shuffle"
    return False


def runs_alone(statement: tree.Stmt) -> bool:
    """Whether a simple statement must be run for one work-item after another."""
    if not isinstance(statement, Set):
        return True
    target, value = statement.target, statement.value
    if is_aggregate(target.type) and not isinstance(value, tree.BuiltinCall):
        return True
    volatile = any(side.type.volatile and is_place(side) for side in (target, value))
    return volatile or nodes.acts(value) or any(map(is_serial, walk(value)))


def work(root: tree.Node) -> int:
    total = 0
    for node in walk(root):
        match node:
            case tree.BuiltinCall(overload):
                heavy = overload.row.family in ("math", "fast_math", "geometric", "images")
                total += _MATH if heavy and overload.name not in _CHEAP_MATH else 2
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


@dataclass(frozen=True, slots=True)
class Cost:
    alone: float = 0
    in_lanes: float = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.alone + other.alone, self.in_lanes + other.in_lanes)


class Estimate:
    """Also finds the loops that are better run for one work-item at a time."""

    def __init__(self, shapes: Shapes, likely: Shapes) -> None:
        self._shapes, self._likely = shapes, likely
        self.serial: set[tree.Stmt] = set()

    def of(self, body: Body, *, looping: bool = False) -> Cost:
        return sum((self._statement(statement, looping) for statement in body), Cost())

    def _statement(self, statement: tree.Stmt, looping: bool) -> Cost:
        diverging = self._shapes.diverging
        match statement:
            case Branch(condition, then, otherwise):
                test = Cost(work(condition) + 1, (work(condition) + 1) / LANES)
                arms = self.of(then if statement.rare else [*then, *otherwise], looping=looping)
                return test + Cost(
                    arms.alone * 0.7, arms.in_lanes * (1 if statement in diverging else 0.7)
                )
            case Repeat(body):
                turn = self.of(body, looping=True)
                idling = 1 if diverging.isdisjoint(nodes.exits(statement)) else _IDLING
                return Cost(turn.alone * TURNS, turn.in_lanes * TURNS * idling)
            case Scope(_, body):
                cost = self.of(body, looping=looping)
                loops = any(isinstance(inner, Repeat) for inner in body)
                if loops and cost.in_lanes > cost.alone and not nodes.exits(statement):
                    self.serial.add(statement)
                    return Cost(cost.alone, cost.alone + _HANDOVER)
                return cost
            case nodes.Jump() | nodes.Clear(needed=False):
                return Cost()
        return self._simple(statement, looping)

    def _simple(self, statement: tree.Stmt, looping: bool) -> Cost:
        own = work(statement)
        if combinable(statement, self._shapes):
            return Cost(own + _CALL, 1 + own / LANES)
        if runs_alone(statement):
            return Cost(own, own + _HANDOVER)
        assert isinstance(statement, Set)
        for side in (statement.target, statement.value):
            if is_place(side) and root_variable(side) not in self._shapes.live.registers:
                stride = self._likely.of_place(side)
                if stride is None:
                    return Cost(own, own / LANES + _GATHER)
                fields = abs(stride) // side.type.size
                spread = 0 if fields < 2 else _STRIDED if fields in INTERLEAVED else _GATHER
                cold = _COLD_ACCESS if looping and stride and side.type.space == "global" else 0
                return Cost(own + cold, own / LANES + spread)
        return Cost(own, own / LANES)


def best_width(body: Body, shapes: Shapes, likely: Shapes) -> int:
    """Lanes enough for several vectors, so that their instructions overlap, if registers allow."""
    loops = [s for s in nodes.statements(body) if isinstance(s, Repeat)]
    if not loops:
        short = sum(1 for _ in nodes.statements(body)) <= _SHORT
        bytewise = short and any(v.type.size == 1 for v in nodes.mentioned(*body))
        combines = any(combinable(s, shapes) for s in nodes.statements(body))
        return ONE_VECTOR * (4 if bytewise or combines else 2)
    loads = [s.value for s in nodes.statements(loops) if isinstance(s, Set) and is_place(s.value)]
    if any(load.type.space == "global" and likely.of_place(load) is None for load in loads):
        return ONE_VECTOR  # each lane keeps a cache line of its own
    carried = max(
        sum(v.type.size for v in shapes.live.before[loop] if shapes.strides.get(v) is None)
        for loop in loops
    )
    uneven = any(not shapes.diverging.isdisjoint(nodes.exits(loop)) for loop in loops)
    return ONE_VECTOR * (2 if uneven or carried > _FEW_CARRIED else 4)


def combinable(statement: tree.Stmt, shapes: Shapes) -> nodes.Update | None:
    """The atomic of a statement, if one transaction can stand for those of all the lanes."""
    call = nodes.call_of(statement)
    return call if isinstance(call, nodes.Update) and shapes.of(call.arguments[0]) == 0 else None
