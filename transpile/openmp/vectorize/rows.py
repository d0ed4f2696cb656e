"""Takes a region, and gives its loops over a group: in lanes where that pays, else one by one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from ...language import tree
from ...language.builtins import Trait
from ...language.types import INT, Pointer, round_up
from ...language.walk import walk
from ..lower import nodes, private
from ..lower.geometry import Geometry
from ..lower.nodes import Body, Branch, Count, Jump, Repeat, Scope, assign, binary, number, read
from ..lower.storage import Storage
from . import costs
from .fusion import LoopBuilder, TooManyLoopsError
from .lanes import Lanes
from .liveness import Liveness
from .loop_bounds import Guard, Guards, busy, is_only_for_one, known_run
from .memory import Memory, Roots
from .strides import LikelyStrides, Stride, Strides

_NARROWEST = 4  # lanes
_WORTH_A_REST = 8  # lanes: rather than have fewer, what is left of a row runs one by one
_LONG_ROW = 64  # work-items: both parts of such a row, once it is cut, may fill their lanes
# Loops over lanes. gcc's time grows with the square of their number: 400 in one region take 5 s.
_MOST_LOOPS_IN_REGION, _MOST_LOOPS = 128, 512
_MOST_PRIVATE_BYTES = 256 << 10  # of all lanes together


@dataclass(slots=True)
class Loops:
    """What holds for all the regions of a kernel, and what became of them."""

    geometry: Geometry
    storage: Storage
    lanes: int  # the most that a region may have
    waits: bool  # see `Accesses.waits`
    separate: Mapping[tree.Variable, Hashable]  # see `Roots`
    columns: dict[tree.Variable, Stride] = field(default_factory=dict)  # see `LikelyStrides`
    budget: int = _MOST_LOOPS
    width: int = 1  # the most lanes that any region has
    scattered: bool = False  # see `Memory.scattered`


class Rows:
    def __init__(
        self,
        loops: Loops,
        body: Body,
        registers: Collection[tree.Variable],
        memory: Collection[tree.Variable],
    ) -> None:
        """`memory` are the private variables that are no registers, and live only in this body."""
        self._loops, self._body, self._registers, self._memory = loops, body, registers, memory
        self._x, self._lane = loops.geometry.ids[0], nodes.variable("lane", INT)
        self._start, self._stop = nodes.variable("start", INT), nodes.variable("stop", INT)
        self._given: dict[tree.Variable, Stride] = {self._x: 1, self._lane: 1}
        self._run: range | None = None  # the part of a row that has work, if that is known
        self._usable: list[Guard] = []  # may cut it further
        self._settled: dict[Guard, bool] = {}  # the outcomes for all of it

    def code(self, prologue: Sequence[tree.Stmt] = ()) -> Body:
        """`prologue` runs at the start of each row."""
        strides = self._strides(self._body, memory=True)
        guards = Guards(self._body, strides)
        needed = self._busy(guards.applied(guards.all))
        side = self._loops.geometry.local_size[0]
        self._run = range(side) if side else None
        self._usable = list(guards.all)
        for guard in guards.all:
            if side and (known := known_run(needed, guard, self._x, side)):
                self._narrow(guard, *known)
                break
        row = self._row(strides, guards, needed) if self._run != range(0) else []
        flags = (guard.flag for guard in guards.all)
        first = [assign(g.flag, number(int(holds))) for g, holds in self._settled.items()]
        declared = nodes.Declare((self._start, self._stop, *flags), [*prologue, *first, *row])
        return self._loops.geometry.rows([declared])

    def _narrow(self, guard: Guard, run: range, holds: bool) -> None:
        """Leaves out the work-items that have nothing to do, or whole vectors of them."""
        assert self._run
        self._usable.remove(guard)
        width = costs.ONE_VECTOR
        if len(run) < width or self._loops.lanes == 1 or not len(run) % width:
            self._run, self._settled = run, {guard: holds}
        else:  # a mask costs less than running the odd ones one by one
            self._run = range(
                run.start // width * width, min(round_up(run.stop, width), self._run.stop)
            )

    def _row(self, strides: Strides, guards: Guards, needed: tree.Expr) -> Body:
        start, stop, run = self._start, self._stop, self._run
        deciding = nodes.mentioned(needed)
        chosen = [g for g in self._usable if self._cuts_rarely(g, g.flag in deciding)]
        width = 1
        few = bool(self._settled and run and len(run) < costs.ONE_VECTOR)
        alone = few or any(is_only_for_one(needed, guard) for guard in guards.all)
        if self._loops.lanes > 1 and not (alone or self._may_wait()):
            width = self._width(strides, local_guards=not all(map(self._is_global, chosen)))
        body = guards.applied([*chosen, *self._settled])
        wide = self._in_lanes(body, start, width) if width > 1 else None
        if not wide:
            chosen = [guard for guard in self._usable if guard.flag in deciding]
            body = guards.applied([*chosen, *self._settled])

        work: Body = []
        if wide:
            self._loops.width = max(self._loops.width, width)
            done = nodes.label("rest")
            short = Branch(binary(binary(read(stop), "-", read(start)), "<", width), [Jump(done)])
            work.append(
                Scope(done, [Repeat([short, wide, assign(start, binary(read(start), "+", width))])])
            )
        if chosen or not wide or not run or len(run) % width:
            work.append(self._one_by_one(body, read(start), read(stop)))
        return self._runs(
            guards, chosen, [Branch(self._busy(body), work)] if wide or chosen else work
        )

    def _runs(self, guards: Guards, chosen: list[Guard], run: Body) -> Body:
        start, stop = self._start, self._stop
        begin, side = number(0), self._loops.geometry.size(0)
        if self._run:
            begin, side = number(self._run.start), number(self._run.stop)
        first = {self._x: read(start)}
        if not chosen:
            return [assign(start, begin), assign(stop, side), *run]
        count = nodes.variable("count", INT)
        cuts: Body = [assign(count, binary(side, "-", read(start)))]
        for guard in chosen:
            cuts.append(assign(guard.flag, nodes.substituted(guard.test, first)))
            limits = guards.limits(guard, read(count))
            cuts += (assign(count, nodes.substituted(limit, first)) for limit in limits)
        done = nodes.label("row")
        turn: Body = [
            nodes.Declare((count,), [*cuts, assign(stop, binary(read(start), "+", read(count)))]),
            *run,
            Branch(binary(read(stop), "==", side), [Jump(done)]),
            assign(start, read(stop)),
        ]
        return [assign(start, begin), Scope(done, [Repeat(turn)])]

    def _strides(
        self, body: Body, *, memory: bool = False, serial: Collection[tree.Stmt] = ()
    ) -> Strides:
        """With `memory`, the private memory has not been placed yet."""
        given = {**self._given, **dict.fromkeys(self._memory if memory else ())}
        launch = self._loops.geometry.launch
        short = launch.short_buffers and launch.small_ids
        return Strides(
            body, Liveness(body, self._registers), given, short_buffers=short, serial=serial
        )

    def _busy(self, body: Body) -> tree.Expr:
        return busy(body, self._registers, {self._x, *self._memory})

    def _is_global(self, guard: Guard) -> bool:
        return not self._loops.geometry.positions.isdisjoint(nodes.mentioned(guard.test))

    def _cuts_rarely(self, guard: Guard, deciding: bool) -> bool:
        """A test of the local id cuts every row, and what is left over runs without lanes."""
        long_rows = (self._loops.geometry.local_size[0] or _LONG_ROW) >= _LONG_ROW
        return self._is_global(guard) or (deciding and (long_rows or guard.test.op in ("==", "!=")))

    def _may_wait(self) -> bool:
        """Lanes that wait for one another in step would wait for ever."""
        if not self._loops.waits:
            return False
        loops = [s for s in nodes.statements(self._body) if isinstance(s, Repeat)]
        calls = any(isinstance(node, tree.Call) for node in walk(nodes.Sequence(self._body)))
        return calls or any(_may_poll(node) for loop in loops for node in walk(loop))

    def _width(self, strides: Strides, *, local_guards: bool) -> int:
        geometry, side = self._loops.geometry, len(self._run or ())
        likely = LikelyStrides(self._body, strides.live, self._given, self._loops.columns)
        width = min(self._loops.lanes, costs.best_width(self._body, strides, likely))
        if local_guards or not (side or geometry.regrouped):
            width = min(width, costs.ONE_VECTOR)
        while (
            side
            and width > _NARROWEST
            and (width > side or (side % width and width > _WORTH_A_REST))
        ):
            width //= 2
        private_bytes = sum(v.type.size for v in nodes.mentioned(*self._body) if v in self._memory)
        while width > 1 and width * private_bytes > _MOST_PRIVATE_BYTES:
            width //= 2
        return width if width >= _NARROWEST else 1

    def _one_by_one(self, body: Body, start: tree.Expr, stop: tree.Expr) -> tree.Stmt:
        body, own = private.for_one(body, self._memory, self._loops.storage)
        registers = [v for v in nodes.mentioned(*body) if v in self._registers]
        return Count(self._x, start, stop, body, (*registers, *own))

    def _in_lanes(self, body: Body, start: tree.Variable, width: int) -> tree.Stmt | None:
        loops = self._loops
        body = private.for_lanes(body, self._memory, loops.storage, read(self._lane), width)
        strides = self._strides(body)
        likely = LikelyStrides(body, strides.live, self._given, loops.columns)
        estimate = costs.Estimate(strides, likely)
        cost = estimate.of(body)
        if cost.in_lanes >= cost.alone:
            return None
        if estimate.serial:
            strides = self._strides(body, serial=estimate.serial)
        allowed = min(loops.budget, _MOST_LOOPS_IN_REGION)
        builder = LoopBuilder(strides, self._lane, width, allowed)
        builder.origins[self._x] = read(start)
        separate = {
            **loops.separate,
            **{v: v for v in nodes.mentioned(*body) if v in loops.storage},
        }
        large = not loops.geometry.launch.small_buffers
        hoped = likely
        if likely.has_unknown_factor:
            hoped = LikelyStrides(body, strides.live, self._given, loops.columns, hopeful=True)
        roots = Roots(body, separate)
        tiled = not loops.geometry.regrouped and loops.geometry.local_size[1] != 1
        pausing = any(costs.is_scattered_update(s, strides) for s in nodes.statements(body))
        memory = Memory(
            strides, hoped, builder, roots, large_targets=large, short_rows=tiled, pausing=pausing
        )
        try:
            with builder.apart() as out:
                Lanes(strides, costs.Estimate(strides, likely), builder, memory).body(body)
        except TooManyLoopsError:
            return None
        loops.budget -= allowed - builder.loops_left
        loops.scattered |= memory.scattered
        return builder.finish(out)


def _may_poll(node: tree.Node) -> bool:
    if isinstance(node, tree.BuiltinCall) and node.overload.row.traits & Trait.ATOMIC:
        return True
    type_ = node.type if isinstance(node, tree.Expr) else INT
    return type_.volatile or (isinstance(type_, Pointer) and type_.target.volatile)
