"""Takes a flat kernel of scalars, and gives a loop over the work-items between any two barriers.

    a(); barrier(); b();    ->    for (x ...) a();  for (x ...) b();

The control flow around barriers is run once for the group, and so are statements that do the same
for every work-item. Of the registers that live from one region to another, one that is the same for
all stays a scalar, one that is cheap to compute is computed again, and the rest get columns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import TypeGuard

from ..analysis.variables import addressed, root_variable
from ..language import tree
from ..language.types import INT, Pointer, Space, is_integer
from ..language.walk import walk
from .lower import nodes, private
from .lower.nodes import Body, Branch, Jump, Meet, Repeat, Scope, Set, assign, number, read
from .lower.resumable import Coroutines, collective, reconverging
from .vectorize import costs, liveness
from .vectorize.liveness import Liveness, Renamer
from .vectorize.rows import Loops, Rows
from .vectorize.strides import LikelyStrides, Stride, Strides

_CHEAP = 12  # work, to compute a value again


class DivergentError(Exception):
    """Jumps are unstructured, or all work-items may not reach a barrier together."""


class Regions:
    def __init__(
        self,
        loops: Loops,
        kernel: Scope,
        registers: Collection[tree.Variable],
        memory: Collection[tree.Variable],
    ) -> None:
        self._loops, self._finish, self._memory = loops, kernel.label, memory
        renamed = Renamer([_with_own_tail(kernel, top=True)[0]], registers)
        self._whole, self._registers = renamed.body, renamed.registers
        self._live = Liveness(self._whole, self._registers)
        self._strides = Strides(
            self._whole, self._live, dict.fromkeys([*loops.geometry.ids, *memory])
        )
        self._assigned = Counter(map(self._live.target, nodes.statements(self._whole)))
        self._hoisted: set[tree.Variable] = set()
        self._regions: set[tree.Label] = set()
        self._columns: dict[tree.Variable, tree.Expr] = {}
        self._shared: dict[tree.Variable, None] = {}
        self._alive: tree.Index | None = None
        self._returns = False  # some work-items may have returned by now
        self._likely: LikelyStrides | None = None
        self._steps: dict[tree.Variable, Stride] = {}  # along a row, if no work-item drops out

    def code(self) -> Body:
        """Raises `DivergentError`."""
        loops, geometry = self._loops, self._loops.geometry
        body = self._cut(self._whole)
        if len(self._regions) > 1:
            body = self._recomputing(body)
        body = self._with_lasting_memory(body)
        self._live = Liveness(body, self._registers)
        if len(self._regions) > 1 and loops.lanes > 1:
            self._likely = LikelyStrides(body, self._live, {geometry.ids[0]: 1}, {})
        start: Body = []
        if any(
            self._finish in nodes.exits(s) for s in nodes.statements(body) if self._is_region(s)
        ):
            column = loops.storage.column("alive", INT.qualified(space=Space.PRIVATE))
            self._alive = nodes.element(read(column), geometry.index())
            start = geometry.items([Set(self._alive, number(1))])
        elif self._likely and not nodes.yields(body):
            given = {**dict.fromkeys(self._memory), geometry.ids[0]: 1}
            self._steps = Strides(body, self._live, given).known
        code = self._group_code(body)
        return [nodes.Declare(tuple(self._shared), [*start, *code])]

    def _is_region(self, statement: tree.Stmt) -> TypeGuard[Scope]:
        return isinstance(statement, Scope) and statement.label in self._regions

    def _is_uniform(self, variable: tree.Variable) -> bool:
        return self._strides.known.get(variable, 0) == 0

    # Finding the regions

    def _cut(self, body: Body) -> Body:
        out: Body = []
        run: Body = []
        for statement in body:
            if self._belongs_to_group(statement):
                out += [*self._region(run), nodes.with_bodies(statement, self._cut)]
                run = []
            else:
                run.append(statement)
        return out + self._region(run)

    def _belongs_to_group(self, statement: tree.Stmt) -> bool:
        inside, diverging = list(nodes.statements([statement])), self._strides.diverging
        exits = nodes.exits(statement)
        jumps = [s for s in inside if isinstance(s, Jump) and s.label in exits]
        if any(jump in diverging and jump.label is not self._finish for jump in jumps):
            raise DivergentError
        together = any(isinstance(s, Meet) for s in inside) or not diverging.issuperset(jumps)
        if together and isinstance(statement, Branch) and statement in diverging:
            raise DivergentError
        return together or (isinstance(statement, Scope) and statement.label is self._finish)

    def _region(self, run: Body) -> Body:
        """First the assignments that can be made once, before the loop."""
        once: Body = []
        rest: Body = []
        touched: set[tree.Variable] = set()
        written: set[tree.Variable | None] = set()
        quiet = True  # nothing so far has an effect
        for statement in run:
            target = self._live.target(statement)
            if isinstance(statement, Set) and target and self._is_uniform(target):
                free = target not in touched and written.isdisjoint(
                    self._live.reads(statement.value)
                )
                if free and (quiet or not liveness.is_load(statement.value)):
                    once.append(statement)
                    self._hoisted.add(target)
                    continue
            rest.append(statement)
            touched.update(self._live.reads(statement))
            written.update(map(self._live.target, nodes.statements([statement])))
            quiet &= isinstance(statement, Set) and bool(target) and not liveness.acts(statement)
        if not rest:
            return once
        label = nodes.label("next")
        self._regions.add(label)
        return [*once, Scope(label, rest)]

    # What crosses from one region to another

    def _recomputing(self, body: Body) -> Body:
        """A register that is assigned once has the value of its definition wherever it is live."""
        definitions = liveness.definitions(body, self._registers)
        live = Liveness(body, self._registers)
        order = {variable: k for k, variable in enumerate(definitions)}
        settled = {v for v in self._hoisted if self._assigned[v] == 1}
        recipes: dict[tree.Variable, set[tree.Variable]] = {}
        for variable, value in definitions.items():
            needs = live.reads(value) - settled
            simple = is_integer(variable.type) or isinstance(variable.type, Pointer)
            loads = root_variable(value) in self._memory
            if simple and not (loads or self._is_uniform(variable)) and needs <= recipes.keys():
                recipe = {variable}.union(*(recipes[v] for v in needs))
                if sum(costs.work(definitions[v]) for v in recipe) <= _CHEAP:
                    recipes[variable] = recipe

        def change(region: tree.Stmt) -> Body | None:
            if not self._is_region(region):
                return None
            wanted = live.before[region] & live.reads(region)
            steps = sorted(
                set().union(*(recipes.get(v, ()) for v in wanted)), key=order.__getitem__
            )
            return [
                replace(region, body=[*(assign(v, definitions[v]) for v in steps), *region.body])
            ]

        body = nodes.rewritten(body, change)
        return Liveness(body, self._registers).pruned(body)

    def _with_lasting_memory(self, body: Body) -> Body:
        regions = [s for s in nodes.statements(body) if self._is_region(s)]
        users = Counter(v for region in regions for v in nodes.mentioned(region))
        lasting = {v for v in self._memory if users[v] > 1}
        if len(regions) > 1:
            taken = {addressed(node) for region in regions for node in walk(region)}
            lasting.update(v for v in self._memory if v in taken)
        self._memory = set(self._memory) - lasting
        geometry = self._loops.geometry
        return private.for_group(
            body, lasting, self._loops.storage, geometry.index(), geometry.count()
        )

    def _column(self, variable: tree.Variable) -> tree.Expr:
        if variable not in self._columns:
            column = self._loops.storage.column(variable.name, variable.type)
            self._loops.columns[column] = self._likely.known.get(variable) if self._likely else None
            self._columns[variable] = nodes.element(read(column), self._loops.geometry.index())
        return self._columns[variable]

    def _kept(self, variable: tree.Variable, prologue: Body) -> tree.Expr:
        """Its value from an earlier region. One that steps evenly follows from the row's first."""
        column, step, x = (
            self._column(variable),
            self._steps.get(variable),
            self._loops.geometry.ids[0],
        )
        if step is None or (step and not (is_integer(variable.type) and variable.type.size == 4)):
            return column
        first = replace(variable)
        self._shared[first] = None
        prologue.append(assign(first, nodes.substituted(column, {x: number(0)})))
        onward = nodes.binary(read(x), "*", step)
        return nodes.binary(read(first), "+", onward) if step else read(first)

    # The code

    def _group_code(self, body: Body) -> Body:
        out: Body = []
        for statement in body:
            if self._is_region(statement):
                out += self._region_code(statement)
            elif isinstance(statement, Meet):
                out += self._meeting(statement)
            else:
                if isinstance(statement, Repeat) and self._alive:
                    self._returns |= self._finish in nodes.exits(statement)
                if isinstance(statement, Set | Branch):
                    own = statement.condition if isinstance(statement, Branch) else statement
                    self._shared |= {v: None for v in nodes.mentioned(own) if v in self._registers}
                out.append(nodes.with_bodies(statement, self._group_code))
        return out

    def _meeting(self, meet: Meet) -> Body:
        geometry = self._loops.geometry
        alive = self._alive.base if self._returns and self._alive else None
        return collective(meet, alive, [number(0), geometry.count()], geometry)

    def _region_code(self, region: Scope) -> Body:
        before, after = self._live.before[region], self._live.after[region]
        written = set(map(self._live.target, nodes.statements(region.body)))
        registers = {v for v in nodes.mentioned(region) if v in self._registers}
        first: Body = []
        last: Body = []
        then: Body = []
        prologue: Body = []
        names: dict[tree.Variable, tree.Expr] = {}
        for v in (v for v in nodes.mentioned(region) if v in self._registers):
            kept = v in written and v in after
            if not self._is_uniform(v):
                first += [assign(v, self._kept(v, prologue))] if v in before else []
                last += [Set(self._column(v), read(v))] if kept else []
            elif v in before or kept:
                self._shared[v] = None
                registers.remove(v)
                if v in written:  # each work-item changes a copy, and any one is the result
                    own, result = replace(v), replace(v)
                    names[v], self._shared[result] = read(own), None
                    registers.add(own)
                    first += [assign(own, read(v))] if v in before else []
                    last += [assign(result, read(own))] if kept else []
                    then += [assign(v, read(result))] if kept else []
        inner = nodes.substituted(region, names).body if names else region.body
        body, opening = [*first, *inner, *last], []
        if self._alive and self._finish in nodes.exits(region):
            survivors = nodes.variable("survivors", INT)
            self._shared[survivors] = None
            leaving = [Set(self._alive, number(0)), Jump(region.label)]
            body = [*nodes.redirected(body, self._finish, leaving), assign(survivors, number(1))]
            opening = [assign(survivors, number(0))]
            then.insert(0, Branch(nodes.negation(read(survivors)), [Jump(self._finish)]))
        if self._alive and self._returns:
            alive = nodes.variable("alive", INT)
            registers.add(alive)
            skipping = Branch(nodes.negation(read(alive)), [Jump(region.label)])
            body = [assign(alive, self._alive), skipping, *body]
        self._returns |= bool(opening)
        return [*opening, *self._for_all(_enclosed(region.label, body), registers, prologue), *then]

    def _for_all(self, body: Body, registers: set[tree.Variable], prologue: Body) -> Body:
        """Runs a region for every work-item."""
        loops = self._loops
        if not nodes.yields(body):
            return Rows(loops, body, registers, self._memory).code(prologue)
        body = reconverging(Liveness(body, registers).pruned(body))
        live = Liveness(body, registers)
        stops = (s for s in nodes.statements(body) if isinstance(s, nodes.Yield))
        lasting = set(self._memory).union(*(live.after[stop] for stop in stops))
        coroutines = Coroutines(body, lasting, loops.geometry, loops.storage)
        stopped = nodes.variable("stopped", INT)
        plain = coroutines.until_stop(registers, stopped)
        plain = Liveness(plain, registers).pruned(plain)
        first = Rows(replace(loops, lanes=1), plain, registers, ())
        code: Body = [assign(stopped, number(0)), coroutines.start(returned=True), *first.code()]
        rest = Branch(read(stopped), [coroutines.resumed(registers)])
        return [nodes.Declare((stopped,), [*code, rest])]


def _enclosed(label: tree.Label, body: Body) -> Body:
    """The body, with a scope from the first statement that jumps to the label."""
    first = next((k for k, statement in enumerate(body) if label in nodes.exits(statement)), None)
    return body if first is None else [*body[:first], Scope(label, body[first:])]


def _with_own_tail(statement: tree.Stmt, *, top: bool = False) -> tuple[tree.Stmt, bool]:
    """Gives what follows the last barrier of a scope a scope of its own to jump out of.

    Also says whether the statement holds a barrier.
    """
    meets: list[bool] = []

    def change(body: Body) -> Body:
        results = list(map(_with_own_tail, body))
        meets.extend(holds for _, holds in results)
        return [changed for changed, _ in results]

    statement = nodes.with_bodies(statement, change)
    if isinstance(statement, Scope) and (top or any(meets)):
        cut = max((k + 1 for k, holds in enumerate(meets) if holds), default=0)
        inner, own = statement.body, nodes.label(statement.label.name)
        tail = _enclosed(own, nodes.redirected(inner[cut:], statement.label, [Jump(own)]))
        statement = replace(statement, body=[*inner[:cut], *tail])
    return statement, isinstance(statement, Meet) or any(meets)
