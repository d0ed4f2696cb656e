"""Takes a region, and gives it for many work-items at once: control flow outside, lanes inside.

    if (a[x] > 0) b[x] = 1;    ->    for (lane ...) mask[lane] = a[start + lane] > 0;
                                     for (lane ...) if (mask[lane]) b[start + lane] = 1;

What is the same for all lanes stays scalar code. Where control flow diverges, both ways are taken,
and a mask says which lanes are active. A value with a stride also has an *origin*, its value in
the first lane, from which addresses are found. The C compiler then vectorises each loop over the
lanes; fusion.py decides where those loops begin and end.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate

from ...analysis.variables import root_variable
from ...language import tree
from ...language.types import INT, ULONG, VOID
from ...lower.rewrites import converted
from ..lower import atomics, nodes
from ..lower.components import truth
from ..lower.nodes import Body, Branch, Jump, Mark, Repeat, Scope, Set, assign, binary, number, read
from . import costs, liveness
from .fusion import LoopBuilder
from .liveness import Live
from .memory import Memory
from .records import Record, record_at
from .strides import Strides

_WORTH_SKIPPING = 2.0  # a cost in lanes, above that of asking whether any lane is active


@dataclass(slots=True)
class _Frame:
    """Code that runs under one mask."""

    mask: tree.Variable | None  # None if every lane is active
    end: tree.Label
    label: tree.Label | None = None  # of the scope that it is
    waiting: Live = frozenset()  # what the lanes outside the mask still need
    active: bool = True  # some lane is known to be
    losses: int = 0  # how often lanes have left it
    skipped: bool = False  # something jumps to `end`
    depth: int = 0  # of uniform control flow inside it


class Lanes:
    def __init__(
        self, strides: Strides, estimate: costs.Estimate, builder: LoopBuilder, memory: Memory
    ) -> None:
        self._strides, self._estimate = strides, estimate
        self._builder, self._memory = builder, memory
        self._frames = [_Frame(None, nodes.label("end"))]
        self._ends: dict[tree.Label, tree.Label] = {}

    def body(self, body: Body) -> None:
        done = 0
        while done < len(body):
            losses = self._frame.losses
            record = record_at(body[done : done + costs.WORDS], self._strides.live.registers)
            if record and self._memory.suits(record, self._frame.mask):
                self._record(record)
                done += len(record.statements)
                continue
            self._statement(body[done])
            done += 1
            if self._frame.losses != losses:
                self._skip_if_idle(body[done:])

    @property
    def _frame(self) -> _Frame:
        return self._frames[-1]

    @property
    def _mask(self) -> tree.Expr | None:
        return read(self._frame.mask) if self._frame.mask else None

    def _statement(self, statement: tree.Stmt) -> None:
        strides, builder = self._strides, self._builder
        target = strides.live.target(statement)
        match statement:
            case _ if statement in strides.serial:
                self._alone(statement)
            case Branch() if statement in strides.diverging:
                self._diverging_branch(statement)
            case Branch(condition, then, otherwise):
                builder.flush()
                first, second = self._uniform(then, otherwise)
                builder.control(Branch(condition, first, second))
            case Scope(label, body) if label in strides.diverging:
                mask = builder.varying("active", self._mask or number(1))
                active = self._frame.active
                with self._under(mask, strides.waiting(statement), label):
                    self._frame.active = active
                    self._ends[label] = self._frame.end
                    self.body(body)
            case Scope(label, body):
                self._ends[label] = nodes.label(label.name)
                (inner,) = self._uniform(body)
                builder.control(Scope(self._ends[label], inner))
            case Repeat(body):
                self._require_active()
                jumping, self._memory.jumping = self._memory.jumping, True
                builder.control(Repeat(*self._uniform(body, repeats=True)))
                self._memory.jumping = jumping
            case Jump():
                self._jump(statement)
            case nodes.Clear(needed=False):
                pass
            case _ if update := costs.combinable(statement, strides):
                self._combined(statement, update)
            case nodes.Do(nodes.Update(manner="binned" | "load_first") as update):
                self._sorted(update)
            case Set() if target and strides.of(statement.target) == 0:
                if liveness.is_load(statement.value):
                    self._require_active()
                    self._memory.before_load(statement.value)
                builder.scalar(statement)
            case Set(_, value) if target and strides.known[target]:
                if not builder.is_implied(target):
                    builder.add(statement)
                builder.scalar(assign(builder.origin_of(target), self._memory.origin(value)))
            case Set() if not costs.runs_alone(statement):
                self._assignment(statement)
            case _:
                self._memory.prefetch(statement)
                self._alone(statement)

    # Control flow

    def _uniform(self, *arms: Body, repeats: bool = False) -> list[Body]:
        """The code of each way that all the active lanes take together."""
        frame, results = self._frame, []
        active, losses = frame.active, frame.losses
        frame.depth += 1
        for arm in arms:
            frame.active = active
            with self._builder.apart() as out:
                self.body(arm)
                if repeats:
                    self._require_active()
            results.append(out)
        frame.depth -= 1
        frame.active = active and frame.losses == losses
        return results

    @contextmanager
    def _under(
        self, mask: tree.Variable, waiting: Live, label: tree.Label | None = None
    ) -> Iterator[None]:
        frame = _Frame(
            mask, nodes.label("idle"), label, self._frame.waiting | waiting, active=False
        )
        self._frames.append(frame)
        yield
        self._frames.pop()
        if frame.skipped:
            self._builder.control(Mark(frame.end))

    def _diverging_branch(self, branch: Branch) -> None:
        builder, outer = self._builder, self._mask
        holds = read(builder.varying("holds", truth(branch.condition)))
        tests = holds, binary(holds, "^", 1)
        masks = [builder.varying("mask", binary(outer, "&", t) if outer else t) for t in tests]
        for arm, mask in zip((branch.then, branch.otherwise), masks, strict=True):
            with self._under(mask, self._strides.waiting(branch, arm)):
                self._skip_if_idle(arm)
                self.body(arm)

    def _jump(self, jump: Jump) -> None:
        frame, builder = self._frame, self._builder
        if jump not in self._strides.diverging:
            frame.skipped |= frame.label is jump.label
            builder.control(Jump(self._ends[jump.label]))
            return
        assert frame.mask
        staying = tree.Unary("~", read(frame.mask), type=INT)
        for outer in reversed(self._frames[:-1]):
            assert outer.mask
            builder.add(assign(outer.mask, binary(read(outer.mask), "&", staying)))
            outer.active = False
            outer.losses += 1
            if outer.label is jump.label:
                break
        if frame.depth:
            frame.skipped = True
            builder.control(Jump(frame.end))

    def _require_active(self) -> None:
        """Scalar code that loads, stores or loops must not run for no lane at all."""
        frame = self._frame
        if frame.mask and not frame.active:
            idle = nodes.negation(self._builder.any(frame.mask))
            self._builder.control(Branch(idle, [Jump(frame.end)]))
            frame.active = frame.skipped = True

    def _skip_if_idle(self, rest: Body) -> None:
        totals = accumulate(self._estimate.of([statement]).in_lanes for statement in rest)
        if any(total > _WORTH_SKIPPING for total in totals):
            self._require_active()

    # Simple statements

    def _alone(self, statement: tree.Stmt) -> None:
        self._builder.one_by_one(statement, self._frame.mask)
        self._memory.after(statement)

    def _assignment(self, statement: Set) -> None:
        target, value = self._strides.live.target(statement), statement.value
        if target is None:
            self._store(statement)
            return
        if liveness.is_load(value) and root_variable(value) not in self._strides.live.registers:
            if self._strides.of_place(value) == 0:
                self._require_active()
            value = self._memory.load(value, self._frame.mask)
        self._assign(target, value)

    def _assign(self, target: tree.Variable, value: tree.Expr) -> None:
        if self._mask and target in self._frame.waiting:
            value = nodes.choice(self._mask, value, read(target))
        self._builder.add(assign(target, self._builder.vectorisable(value)))

    def _record(self, record: Record) -> None:
        builder, statements = self._builder, record.statements
        if record.stores:
            words = [builder.varying("stored", statement.value) for statement in statements]
        else:
            words = [builder.fresh("loaded", record.first.type) for _ in range(costs.WORDS)]
        self._memory.move(record, words, self._frame.mask)
        for statement, word in zip(statements, words, strict=False):
            if target := self._strides.live.target(statement):
                self._assign(target, read(word))

    def _store(self, statement: Set) -> None:
        if self._strides.of_place(statement.target) != 0:
            value = self._builder.vectorisable(statement.value)
            self._memory.store(statement.target, value, self._frame.mask)
            return
        self._require_active()
        if self._strides.of(statement.value) == 0:
            self._builder.control(statement)
        else:
            self._alone(statement)

    def _sorted(self, update: nodes.Update) -> None:
        """Atomics on many addresses, which nothing can tell the order of."""
        builder, mask = self._builder, self._frame.mask
        pointer, amount, *bins = update.arguments
        type_ = update.overload.gentype.element
        address = tree.Cast(pointer, implicit=False, type=ULONG)
        own = [
            builder.varying("address", address),
            builder.varying("amount", converted(amount, type_)),
        ]
        lanes = map(builder.pointer, [*own, mask] if mask else own)
        of = update.operation, type_, bool(bins), bool(mask)
        builder.control(
            nodes.Do(
                nodes.helper("lanes.updates", VOID, *lanes, number(builder.width), *bins, of=of)
            )
        )

    def _combined(self, statement: tree.Stmt, update: nodes.Update) -> None:
        """One atomic for all lanes: as if they had made theirs one straight after another."""
        builder, mask = self._builder, self._mask
        pointer, amount, *rest = update.arguments
        operation = update.operation
        identity = number(atomics.identity(operation, update.overload.gentype.element), amount.type)
        own = builder.varying("amount", nodes.choice(mask, amount, identity) if mask else amount)
        self._require_active()
        whole = replace(update, arguments=[pointer, builder.folded(update.operation, own), *rest])
        if not isinstance(statement, Set):
            builder.control(nodes.Do(whole))
            return
        running = read(builder.shared("running", amount.type))
        builder.control(Set(running, whole))
        of = operation, own.type.unqualified()
        after = nodes.helper("lanes.apply", running.type, running, read(own), of=of)
        for step in (Set(statement.target, running), Set(running, after)):
            builder.one_by_one(step, self._frame.mask)
        builder.flush()
