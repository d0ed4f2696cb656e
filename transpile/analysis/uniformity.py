"""Takes a function's body, and says which values are *uniform*: the same for all the work-items of
a group that compute them together.

"Together" means in the same iteration of every enclosing loop: in `if (id < n) for (int k = 0; ...`
the counter is uniform, though some work-items never see it. Memory is taken to be free of races,
so a load from a uniform address is uniform unless it is `volatile`.

Nodes are numbered in source order, which makes control flow a set of *regions*: ranges of
positions that a condition or a jump lets a work-item skip. A region diverges if its condition
varies, or if its jump leaves another region that diverges. A variable varies if it is given a
varying value, or is assigned in a diverging region and can be seen after it. Everything starts
uniform, and each node, region and variable changes to varying at most once.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal

from ..language import classes, tree
from ..language.builtins import Builtin, Trait
from ..language.types import Pointer
from ..language.walk import children, walk
from .variables import addressed, is_private, root_variable

Scope = Literal["work_group", "sub_group"]


def _acts(node: tree.Node) -> bool:
    if isinstance(node, tree.BuiltinCall):
        return bool(node.overload.row.traits & Trait.SUB_GROUP)
    return isinstance(node, tree.Assign | tree.Step | tree.Call)


@classes.node
class _Region:
    start: int
    end: int  # the first position after it
    is_jump: bool = False  # a jump skips it, not a condition

    def covers(self, positions: list[int]) -> list[int]:
        """Those of some rising positions that lie in it."""
        return positions[bisect_left(positions, self.start) : bisect_left(positions, self.end)]

    def is_left_by(self, jump: _Region) -> bool:
        """Whether a jump that stands in it skips code outside it too."""
        inside = self.start <= jump.start and jump.end <= self.end
        return not (inside and (self.is_jump or self.start < jump.start))


class Uniformity:
    """The analysis of one body. Variables from outside it start uniform, unless in `varying`.

    A call is uniform if its arguments are and nothing in the function can tell work-items apart.
    `blind` remembers that of each function, and may be shared between analyses of one `scope`.
    """

    def __init__(
        self,
        body: tree.Stmt,
        varying: Iterable[tree.Variable] = (),
        blind: dict[tree.Function, bool] | None = None,
        scope: Scope = "work_group",
    ) -> None:
        self._scope = scope
        self.varying = set(varying)
        self.calls: list[tree.Call] = []
        self._blind = {} if blind is None else blind
        self._nodes: list[tree.Node] = []  # by position, as are the parents and the flags below
        self._parents: list[int] = []
        self._place: dict[tree.Node, tuple[int, int]] = {}
        self._uses: defaultdict[tree.Variable, list[int]] = defaultdict(list)
        self._writes: dict[int, tree.Variable] = {}
        self._declared: dict[tree.Variable, int] = {}
        self._labels: dict[tree.Label, int] = {}
        self._loops: list[tuple[int, int]] = []
        self._governed: defaultdict[tree.Node | None, list[_Region]] = defaultdict(list)
        self._jumps: dict[int, _Region] = {}
        self._diverging: set[_Region] = set()
        self._number(body, 0)
        self._find_regions(body, None, None)
        gotos = [node for node in self._nodes if isinstance(node, tree.Goto)]
        self._irreducible = not all(map(self._add_goto, gotos))
        if self._irreducible:
            self.varying.update(v for at, v in self._writes.items() if not self._is_fixed(at))
        self._write_positions, self._jump_positions = sorted(self._writes), sorted(self._jumps)
        self._varies = [False] * len(self._nodes)
        self._propagate()
        steps = [0] * (len(self._nodes) + 1)
        for region in self._diverging:
            steps[region.start] += 1
            steps[max(region.start, region.end)] -= 1
        self._skipped = list(accumulate(steps))  # by how many diverging regions

    def is_uniform(self, expr: tree.Node) -> bool:
        if expr in self._place:
            return not self._varies[self._place[expr][0]]
        return not any(map(self._is_source, walk(expr)))

    def diverges(self, jump: tree.Stmt) -> bool:
        """Whether some work-items may take this jump while others reach what it skips."""
        region = self._jumps.get(self._place[jump][0]) if jump in self._place else None
        return self._irreducible or region in self._diverging

    def is_reached_by_all(self, node: tree.Node) -> bool:
        """Whether every work-item of the group evaluates it, whenever one does."""
        if self._irreducible or node not in self._place:
            return False
        return not self._skipped[self._place[node][0]]

    def _is_source(self, node: tree.Node) -> bool:
        """Whether the node varies even if all below it is uniform."""
        match node:
            case tree.Name(symbol) if symbol in self.varying:
                return True
            case tree.StatementExpr() | tree.CompoundLiteral():
                return True
        return self._tells_apart(node)

    def _tells_apart(self, node: tree.Node) -> bool:
        """Whether the node can give work-items different results from the same operands."""
        match node:
            case tree.BuiltinCall(overload, arguments):
                if overload.row.traits == Trait.NONE:
                    pointers = (a.type for a in arguments if isinstance(a.type, Pointer))
                    return any(pointer.target.volatile for pointer in pointers)
                return not self._gives_one_result(overload.row)
            case tree.Call(function):
                if function not in self._blind:
                    self._blind[function] = False  # what a recursive call takes it to be
                    inside = walk(function.body) if function.body else ()
                    self._blind[function] = not any(map(self._tells_apart, inside))
                return not self._blind[function]
            case tree.Expr():
                return node.type.volatile
        return isinstance(node, tree.Asm)

    def _gives_one_result(self, row: Builtin) -> bool:
        if self._scope == "work_group":
            return bool(row.query and row.query.uniform)
        if row.collective:
            return row.collective.one_result
        return bool(row.query and not row.query.numbers_items)

    def _is_combined(self, at: int) -> bool:
        """Whether it is the operand of a vote, reduction or broadcast with one result for all."""
        call = self._nodes[self._parents[at]]
        row = call.overload.row if isinstance(call, tree.BuiltinCall) else None
        first = at == self._parents[at] + 1
        return bool(first and row and row.collective and self._gives_one_result(row))

    def _is_fixed(self, write: int) -> bool:
        """Whether it is an initialiser that gives the same value whenever it runs."""
        return isinstance(self._nodes[write], tree.Declarator) and not any(
            isinstance(node, tree.Name | tree.Deref | tree.Call)
            for node in walk(self._nodes[write])
        )

    def _number(self, node: tree.Node, parent: int) -> None:
        at = len(self._nodes)
        self._nodes.append(node)
        self._parents.append(parent)
        match node:
            case tree.Name(tree.Variable() as variable):
                self._uses[variable].append(at)
            case tree.Declarator(tree.Variable() as variable, initializer) if is_private(variable):
                self._declared[variable] = at
                if initializer:
                    self._writes[at] = variable
            case tree.Assign(target=target) | tree.Step(operand=target):
                if (written := root_variable(target)) and is_private(written):
                    self._writes[at] = written
            case tree.Asm(outputs=outputs):
                self.varying.update(filter(None, (root_variable(o.value) for o in outputs)))
            case tree.Labelled(label):
                self._labels[label] = at
            case tree.Call():
                self.calls.append(node)
        if escaped := addressed(node):
            self.varying.add(escaped)
        for child in children(node):
            self._number(child, at)
        self._place[node] = (at, len(self._nodes))

    def _find_regions(
        self, node: tree.Node, loop: tree.Stmt | None, exit_: tree.Stmt | None
    ) -> None:
        """`loop` is the body that `continue` ends, and `exit_` the statement that `break` does."""
        match node:
            case tree.If(condition, then, otherwise) | tree.Conditional(condition, then, otherwise):
                for arm in filter(None, (then, otherwise)):
                    self._add_condition(condition, arm)
            case tree.Binary("&&" | "||", left, right):
                self._add_condition(left, right)
            case tree.While() | tree.DoWhile() | tree.For():
                start, end = self._place[node]
                start = self._place[node.start][1] if isinstance(node, tree.For) else start
                self._loops.append((start, end))
                self._governed[node.condition].append(_Region(start, end))
                loop, exit_ = node.body, node
            case tree.Switch(value, body):
                start, end = self._place[body]
                cases = [self._place[n][0] for n in walk(body) if isinstance(n, tree.Case)]
                self._governed[value] += [_Region(start, stop) for stop in (*cases, end)]
                exit_ = node
            case tree.Continue() if loop:
                self._add_jump(node, self._place[loop][1])
            case tree.Break() if exit_:
                self._add_jump(node, self._place[exit_][1])
            case tree.Return():
                self._add_jump(node, len(self._nodes))
        for child in children(node):
            self._find_regions(child, loop, exit_)

    def _add_condition(self, condition: tree.Expr, arm: tree.Node) -> None:
        if isinstance(arm, tree.Stmt) or any(map(_acts, walk(arm))):
            self._governed[condition].append(_Region(*self._place[arm]))

    def _add_jump(self, jump: tree.Stmt, target: int) -> None:
        """A jump out of a loop also skips what stands before it there."""
        at = self._place[jump][0]
        left = [start for start, end in self._loops if start <= at < end <= target]
        if isinstance(jump, tree.Continue):
            left = []
        self._jumps[at] = _Region(min(left, default=at), target, is_jump=True)

    def _add_goto(self, goto: tree.Goto) -> bool:
        """False if it makes a loop or enters one, which regions cannot describe."""
        at, target = self._place[goto][0], self._labels.get(goto.label, len(self._nodes))
        self._add_jump(goto, target)
        return at < target and not any(at < start <= target < end for start, end in self._loops)

    def _propagate(self) -> None:
        pending = [at for at, node in enumerate(self._nodes) if self._is_source(node)]
        while pending:
            if self._varies[at := pending.pop()]:
                continue
            self._varies[at] = True
            if not self._is_combined(at):
                pending.append(self._parents[at])
            written = [self._writes[at]] if at in self._writes else []
            for region in self._governed.get(self._nodes[at], ()):
                written += self._diverge(region)
            for variable in written:
                if variable not in self.varying:
                    self.varying.add(variable)
                    pending += self._uses[variable]

    def _diverge(self, region: _Region) -> list[tree.Variable]:
        """Marks it and the jumps out of it. Returns the variables that they make vary."""
        found: list[tree.Variable] = []
        self._diverging.add(region)
        pending = [region]
        while pending:
            region = pending.pop()
            found += self._seen_after(region)
            for at in region.covers(self._jump_positions):
                if (jump := self._jumps[at]) not in self._diverging and region.is_left_by(jump):
                    self._diverging.add(jump)
                    pending.append(jump)
        return found

    def _seen_after(self, region: _Region) -> list[tree.Variable]:
        """The variables that it writes, and that a work-item which skipped it can go on to read."""
        written = {self._writes[at] for at in region.covers(self._write_positions)} - self.varying
        if not written:
            return []
        own = region.start, region.end
        around = (loop for loop in self._loops if loop[0] <= own[0] and own[1] <= loop[1])
        repeats_from = max((loop[0] for loop in around if loop != own), default=-1)
        return [
            variable
            for variable in written
            if self._declared.get(variable, -1) < repeats_from
            or any(at >= region.end for at in self._uses[variable][-1:])
        ]
