"""Takes the statements that run in every lane, and gives loops of them with scalar code between.

Scalar statements go before the open loop wherever they can, so that loops are few and long. A
value that passes from one loop to another does so in an array with an element for each lane.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from ...language import tree
from ...language.classes import frozen
from ...language.folding import fold
from ...language.types import INT, ULONG, Array, Pointer, Scalar, Type, is_integer
from ...language.walk import map_children
from ...lower.rewrites import converted
from ..lower import nodes
from ..lower.components import is_truth
from ..lower.nodes import Body, Count, Set, assign, binary, number, read
from ..lower.places import is_place
from .costs import INTERLEAVED
from .liveness import Liveness
from .strides import Strides


class TooManyLoopsError(Exception):
    """The code would take the C compiler too long."""


class Kind(Enum):
    VECTOR = auto()
    APART = auto()  # may not vectorise, so it gets a loop where that harms nothing else
    SERIAL = auto()


@frozen
class Member:
    """An access to one field of records that lie side by side, one for each lane."""

    record: Hashable
    position: int
    count: int
    stores: bool
    masked: bool


@dataclass(slots=True)
class _Entry:
    statement: tree.Stmt
    kind: Kind
    member: Member | None = None
    mask: tree.Variable | None = None


class LoopBuilder(nodes.Builder):
    def __init__(self, strides: Strides, lane: tree.Variable, width: int, most_loops: int) -> None:
        self.loops_left = most_loops
        self.strides, self.lane, self.width = strides, lane, width
        self.origins: dict[tree.Variable, tree.Expr] = {lane: number(0)}
        self.flushes = 0
        self._out: Body = []
        self._open: list[_Entry] = []
        self._open_reads: set[tree.Variable] = set()
        self._loops: list[Count] = []
        self._varying = {v for v in strides.live.registers if strides.known.get(v, 0) != 0}
        self._shared: list[tree.Variable] = []
        self._arrays: dict[tree.Variable, tree.Variable] = {}

    def shared(self, name: str, type_: Type) -> tree.Variable:
        """A new variable of which all the lanes have one."""
        self._shared.append(nodes.variable(name, type_.unqualified()))
        return self._shared[-1]

    def varying(self, name: str, value: tree.Expr) -> tree.Variable:
        """A new variable of which each lane has its own."""
        variable = self.fresh(name, value.type)
        self.add(assign(variable, self.vectorisable(value)))
        return variable

    def fresh(self, name: str, type_: Type) -> tree.Variable:
        variable = nodes.variable(name, type_.unqualified())
        self._varying.add(variable)
        return variable

    def origin_of(self, variable: tree.Variable) -> tree.Variable:
        if variable not in self.origins:
            self.origins[variable] = read(self.shared(f"{variable.name}_0", variable.type))
        origin = nodes.named(self.origins[variable])
        assert origin
        return origin

    def is_implied(self, variable: tree.Variable) -> bool:
        """Whether its value in every lane follows from its origin."""
        type_ = variable.type
        return bool(self.strides.known.get(variable)) and is_integer(type_) and type_.size == 4

    def array(self, variable: tree.Variable) -> tree.Expr:
        if variable not in self._arrays:
            lanes = Array(variable.type, self.width)
            self._arrays[variable] = nodes.variable(f"{variable.name}_lanes", lanes, aligned=64)
        return read(self._arrays[variable])

    def folded(self, op: str, variable: tree.Variable) -> tree.Expr:
        """The lanes of a variable, combined by an atomic's operation. It is scalar code."""
        type_ = variable.type.unqualified()
        return self._over_lanes("fold", type_, variable, op, type_)

    def any(self, variable: tree.Variable) -> tree.Expr:
        """Whether an `int` is not 0 in some lane. It is scalar code."""
        return self._over_lanes("any_lane", INT, variable)

    def pointer(self, variable: tree.Variable) -> tree.Expr:
        """To its lanes, for scalar code."""
        return tree.Cast(self.array(variable), type=Pointer(variable.type))

    def _over_lanes(self, entry: str, type_: Type, lanes: tree.Variable, *of: object) -> tree.Expr:
        return nodes.helper(f"lanes.{entry}", type_, self.pointer(lanes), number(self.width), of=of)

    def vectorisable(self, expr: tree.Expr, *, tested: bool = False) -> tree.Expr:
        """The expression with scalar code for its parts that are the same in all lanes, and with
        no division of integers, for which there is no instruction."""
        if not self._names_lanes(expr):
            return self._hoisted(expr, tested=tested)
        logic = isinstance(expr, tree.Binary) and expr.op in "&|^"
        condition = expr.condition if isinstance(expr, tree.Conditional) else None
        if is_place(expr) or isinstance(expr, tree.AddressOf):
            return expr
        expr = map_children(expr, lambda e: self.vectorisable(e, tested=logic or e is condition))
        shifts = isinstance(expr, tree.Binary) and expr.op in ("<<", ">>") and expr.type.size == 8
        if shifts and isinstance(expr, tree.Binary) and fold(expr.left) is not None:
            return replace(expr, left=self.opaque(expr.left))  # or gcc 12 does not vectorise it
        if not (isinstance(expr, tree.Binary) and expr.op in "/%" and is_integer(expr.type)):
            return expr
        if fold(expr.right) is not None or expr.type.size != 4:
            return expr
        parameters = ("quotient" if expr.op == "/" else "remainder", expr.type.unqualified())
        return nodes.Helper("lanes.wide", parameters, [expr.left, expr.right], type=expr.type)

    def opaque(self, value: tree.Expr) -> tree.Expr:
        """A value that is the same in all lanes, and that the compiler knows nothing of."""
        type_ = value.type.unqualified()
        held = self.shared("hidden", type_)
        self.scalar(assign(held, nodes.helper("lanes.opaque", type_, value, of=(type_,))))
        return read(held)

    def _names_lanes(self, expr: tree.Expr) -> bool:
        return any(
            v in self._varying or self.strides.known.get(v, 0) != 0 for v in nodes.mentioned(expr)
        )

    def _hoisted(self, expr: tree.Expr, *, tested: bool) -> tree.Expr:
        if not isinstance(expr.type, Scalar) or fold(expr) is not None:
            return expr
        if (tested or is_truth(expr)) and expr.type.unqualified() == INT:
            expr = nodes.Helper("lanes.opaque", (INT,), [expr], type=INT)
        elif isinstance(expr, tree.Name):
            return expr
        held = self.shared("same", expr.type)
        self.scalar(assign(held, expr))
        return read(held)

    def add(
        self, statement: tree.Stmt, kind: Kind = Kind.VECTOR, member: Member | None = None
    ) -> None:
        self._open.append(_Entry(statement, kind, member))
        self.depend_on(statement)

    def one_by_one(
        self, statement: tree.Stmt, mask: tree.Variable | None, member: Member | None = None
    ) -> None:
        """For each active lane in turn."""
        self._open.append(_Entry(statement, Kind.SERIAL, member, mask))
        self.depend_on(statement)

    def depend_on(self, node: tree.Node) -> None:
        """Notes that the open loop needs the values that these variables have now."""
        for variable in nodes.mentioned(node):
            self._open_reads.add(variable)
            if variable is not self.lane and self.is_implied(variable):
                self._open_reads.add(self.origin_of(variable))

    def scalar(self, statement: Set) -> None:
        """An assignment that may run before the open loop, unless that reads its target."""
        if nodes.named(statement.target) in self._open_reads:
            self.flush()
        self._out.append(statement)

    def hint(self, call: tree.Expr) -> None:
        """A call that changes nothing, and so may run before the open loop."""
        self._out.append(nodes.Do(call))

    def control(self, statement: tree.Stmt) -> None:
        """Scalar code that comes after all that was added so far."""
        self.flush()
        self._out.append(statement)

    @contextmanager
    def apart(self) -> Iterator[Body]:
        self.flush()
        with self._apart() as out:
            yield out
            self.flush()

    def flush(self) -> None:
        covered: dict[Hashable, set[int]] = {}
        for entry in self._open:
            if member := entry.member:
                covered.setdefault(member.record, set()).add(member.position)
        for entry in self._open:
            if member := entry.member:
                positions = covered[member.record]
                whole = len(positions) == member.count == max(positions) - min(positions) + 1
                entry.kind = _kind_of_record(member.count, whole=whole and not member.masked)
                entry.kind = Kind.SERIAL if entry.mask else entry.kind
        for (kind, mask), entries in groupby(_gathered(self._open), key=lambda e: (e.kind, e.mask)):
            body = [entry.statement for entry in entries]
            loop = Count(self.lane, number(0), number(self.width), body, simd=kind != Kind.SERIAL)
            loop.only = self._over_lanes("lane_bits", ULONG, mask) if mask else None
            self._loops.append(loop)
            self.loops_left -= 1
            if self.loops_left < 0:
                raise TooManyLoopsError
            self._out.append(loop)
        self._open.clear()
        self._open_reads.clear()
        self.flushes += 1

    def finish(self, body: Body) -> tree.Stmt:
        """Connects the loops through arrays, and declares all that the code needs."""
        strides = self.strides.known
        implied = {v for v in strides if v is not self.lane and self.is_implied(v)}
        own = self._varying | implied
        written = {
            loop: {nodes.named(s.target) for s in nodes.statements(loop.body) if isinstance(s, Set)}
            for loop in self._loops
        }
        needed, lives = set(self._arrays), {}
        while True:
            before = len(needed)
            for loop in reversed(self._loops):
                lives[loop] = Liveness(loop.body, own, frozenset(needed & written[loop]))
                needed |= lives[loop].at_start - implied
            if len(needed) == before:
                break
        lane = read(self.lane)
        for loop, live in lives.items():
            kept = live.pruned(loop.body)
            loop.variables = tuple(v for v in nodes.mentioned(*kept) if v in own)
            loads: Body = []
            for v in filter(live.at_start.__contains__, loop.variables):
                if v in implied:
                    stride = converted(number(strides[v] or 0), v.type)
                    step = binary(converted(lane, v.type), "*", stride)
                    loads.append(assign(v, binary(read(self.origin_of(v)), "+", step)))
                else:
                    loads.append(assign(v, nodes.element(self.array(v), lane)))
            outputs = [v for v in loop.variables if v in needed and v in written[loop]]
            stores = (Set(nodes.element(self.array(v), lane), read(v)) for v in outputs)
            loop.body = [*loads, *kept, *stores]
        uniform = [
            v for v in nodes.mentioned(*body) if v in self.strides.live.registers and v not in own
        ]
        busy = nodes.rewritten(body, lambda s: [] if isinstance(s, Count) and not s.body else None)
        return nodes.Declare((*uniform, *self._shared, *self._arrays.values()), busy)


def _gathered(entries: list[_Entry]) -> list[_Entry]:
    """Moves the strided accesses that need loops of their own together: loads up, stores down.

    No store in the open loop may touch what a later access does, so only masks stand in the way.
    """
    loads: list[_Entry] = []
    middle: list[_Entry] = []
    stores: list[_Entry] = []
    out: list[_Entry] = []
    for entry in entries:
        statement, member = entry.statement, entry.member
        written = nodes.named(statement.target) if isinstance(statement, Set) else None
        if entry.kind == Kind.VECTOR:
            blocked = written is not None and any(store.mask is written for store in stores)
        else:
            needs = nodes.mentioned(statement) if member and not member.stores else {}
            targets = (e.statement.target for e in middle if isinstance(e.statement, Set))
            blocked = not member or any(nodes.named(target) in needs for target in targets)
        if blocked:
            out += [*loads, *middle, *stores]
            loads, middle, stores = [], [], []
        if entry.kind == Kind.VECTOR:
            middle.append(entry)
        else:
            (out if not member else stores if member.stores else loads).append(entry)
    return [*out, *loads, *middle, *stores]


def _kind_of_record(count: int, *, whole: bool) -> Kind:
    if abs(count) > max(INTERLEAVED):  # a compiler would spend long on shuffles, for no gain
        return Kind.SERIAL
    return Kind.VECTOR if whole and count in INTERLEAVED else Kind.APART
