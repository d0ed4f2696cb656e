"""Which values are the same for all the work-items of a group that compute them together.

"Together" means in the same iteration of every enclosing loop: in `if (id < n) for (int k = 0; ...`
the counter is uniform, though some work-items never see it. Memory is taken to be free of races,
so a load from a uniform address is uniform unless it is `volatile`.

Nodes are numbered in source order, which makes control flow a set of *stretches*: ranges of
positions that a condition or a jump lets a work-item skip. A stretch diverges if its condition
varies, or if its jump leaves another stretch that diverges. A variable varies if it is given a
varying value, or is assigned in a diverging stretch and can be seen after it. Everything starts
uniform, and these rules are applied until nothing changes.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..language import tree as t
from ..language.builtins import Trait
from ..language.types import Array, Pointer, Space
from ..language.walk import children, walk

_SAME_IN_A_GROUP = frozenset(
    {
        "get_work_dim",
        "get_global_size",
        "get_global_offset",
        "get_local_size",
        "get_enqueued_local_size",
        "get_group_id",
        "get_num_groups",
        "get_max_sub_group_size",
        "get_num_sub_groups",
        "get_enqueued_num_sub_groups",
    }
)


def root_variable(place: t.Expr) -> t.Variable | None:
    """The variable that an lvalue is part of, or None if it is reached through a pointer."""
    while True:
        match place:
            case t.Name(t.Variable() as variable):
                return variable
            case t.Paren(inner) | t.Member(inner, arrow=False) | t.Swizzle(inner, arrow=False):
                place = inner
            case t.Index(base) if not isinstance(base.type, Pointer):
                place = base
            case _:
                return None


def is_private(variable: t.Variable) -> bool:
    """Whether each work-item has its own."""
    return not variable.static and variable.type.space in (None, Space.PRIVATE)


def addressed(node: t.Node) -> t.Variable | None:
    """The private variable whose address this node takes, if it does."""
    if isinstance(node, t.AddressOf) or (
        isinstance(node, t.Cast) and isinstance(node.operand.type, Array)
    ):
        variable = root_variable(node.operand)
        return variable if variable and is_private(variable) else None
    return None


def _acts(node: t.Node) -> bool:
    if isinstance(node, t.BuiltinCall):
        return bool(node.overload.row.traits & Trait.SUB_GROUP)
    return isinstance(node, t.Assign | t.Step | t.Call)


@dataclass(eq=False, slots=True)
class _Stretch:
    start: int
    end: int  # the first position after it
    condition: t.Expr | None = None
    jump: t.Stmt | None = None


class Uniformity:
    """The analysis of one body. Variables from outside it start uniform, unless in `varying`.

    A call is uniform if its arguments are and nothing in the function can tell work-items apart.
    """

    def __init__(self, body: t.Stmt, varying: Iterable[t.Variable] = ()) -> None:
        self.varying = set(varying)
        self._place: dict[t.Node, tuple[int, int]] = {}
        self._stretches: list[_Stretch] = []
        self._loops: list[tuple[int, int]] = []
        self._writes: list[tuple[t.Variable, t.Node, int]] = []
        self._declared: dict[t.Variable, int] = {}
        self._last_seen: dict[t.Variable, int] = {}
        self._labels: dict[t.Label, int] = {}
        self._gotos: list[t.Goto] = []
        self._diverging: list[_Stretch] = []
        self._blind: dict[t.Function, bool] = {}
        self._count = 0
        self._number(body)
        self._find_stretches(body, None, None)
        self._tangled = not all(map(self._add_goto, self._gotos))
        if self._tangled:
            self.varying.update(
                variable for variable, write, _ in self._writes if not self._is_fixed(write)
            )
        while self._spread():
            pass
        self._jumps = {stretch.jump for stretch in self._diverging}

    def is_uniform(self, expr: t.Node) -> bool:
        return not any(map(self._varies, walk(expr)))

    def diverges(self, jump: t.Stmt) -> bool:
        """Whether some work-items may take this jump while others reach what it skips."""
        return self._tangled or jump in self._jumps

    def is_reached_by_all(self, expr: t.Expr) -> bool:
        """Whether every work-item of the group evaluates it, whenever one does."""
        if self._tangled or expr not in self._place:
            return False
        at = self._place[expr][0]
        return not any(stretch.start <= at < stretch.end for stretch in self._diverging)

    def _varies(self, node: t.Node) -> bool:
        match node:
            case t.Name(symbol) if symbol in self.varying:
                return True
            case t.StatementExpr() | t.CompoundLiteral():
                return True
        return self._tells_apart(node)

    def _tells_apart(self, node: t.Node) -> bool:
        """Whether the node can give work-items different results from the same operands."""
        match node:
            case t.BuiltinCall(overload, arguments):
                if overload.row.traits == Trait.NONE:
                    pointers = (a.type for a in arguments if isinstance(a.type, Pointer))
                    return any(pointer.target.volatile for pointer in pointers)
                return overload.name not in _SAME_IN_A_GROUP
            case t.Call(function):
                if function not in self._blind:
                    inside = walk(function.body) if function.body else ()
                    self._blind[function] = not any(map(self._tells_apart, inside))
                return not self._blind[function]
            case t.Expr():
                return node.type.volatile
        return isinstance(node, t.Asm)

    def _is_fixed(self, write: t.Node) -> bool:
        """Whether it is an initialiser that gives the same value whenever it runs."""
        return isinstance(write, t.Declarator) and not any(
            isinstance(node, t.Name | t.Deref | t.Call) for node in walk(write)
        )

    def _number(self, node: t.Node) -> None:
        start = self._count
        self._count += 1
        match node:
            case t.Name(t.Variable() as variable):
                self._last_seen[variable] = start
            case t.Declarator(t.Variable() as variable, initializer) if is_private(variable):
                self._declared[variable] = start
                if initializer:
                    self._writes.append((variable, node, start))
            case t.Assign(target=target) | t.Step(operand=target):
                if (written := root_variable(target)) and is_private(written):
                    self._writes.append((written, node, start))
            case t.Asm(outputs=outputs):
                self.varying.update(filter(None, (root_variable(o.value) for o in outputs)))
            case t.Labelled(label):
                self._labels[label] = start
            case t.Goto():
                self._gotos.append(node)
        if escaped := addressed(node):
            self.varying.add(escaped)
        for child in children(node):
            self._number(child)
        if isinstance(node, t.Stmt | t.Expr):
            self._place[node] = (start, self._count)

    def _find_stretches(self, node: t.Node, loop: t.Stmt | None, exit_: t.Stmt | None) -> None:
        """`loop` is the body that `continue` ends, and `exit_` the statement that `break` does."""
        match node:
            case t.If(condition, then, otherwise) | t.Conditional(condition, then, otherwise):
                for arm in filter(None, (then, otherwise)):
                    self._add_condition(condition, arm)
            case t.Binary("&&" | "||", left, right):
                self._add_condition(left, right)
            case t.While() | t.DoWhile() | t.For():
                start, end = self._place[node]
                start = self._place[node.start][1] if isinstance(node, t.For) else start
                self._loops.append((start, end))
                self._stretches.append(_Stretch(start, end, node.condition))
                loop, exit_ = node.body, node
            case t.Switch(value, body):
                start, end = self._place[body]
                cases = [self._place[n][0] for n in walk(body) if isinstance(n, t.Case)]
                self._stretches += [_Stretch(start, stop, value) for stop in (*cases, end)]
                exit_ = node
            case t.Continue() if loop:
                self._add_jump(node, self._place[loop][1])
            case t.Break() if exit_:
                self._add_jump(node, self._place[exit_][1])
            case t.Return():
                self._add_jump(node, self._count)
        for child in children(node):
            self._find_stretches(child, loop, exit_)

    def _add_condition(self, condition: t.Expr, arm: t.Node) -> None:
        if isinstance(arm, t.Stmt) or any(map(_acts, walk(arm))):
            self._stretches.append(_Stretch(*self._place[arm], condition))

    def _add_jump(self, jump: t.Stmt, target: int) -> None:
        """A jump out of a loop also skips what stands before it there."""
        at = self._place[jump][0]
        left = [start for start, end in self._loops if start <= at < end <= target]
        if isinstance(jump, t.Continue):
            left = []
        self._stretches.append(_Stretch(min(left, default=at), target, jump=jump))

    def _add_goto(self, goto: t.Goto) -> bool:
        """False if it makes a loop or enters one, which stretches cannot describe."""
        at, target = self._place[goto][0], self._labels.get(goto.label, self._count)
        self._add_jump(goto, target)
        return at < target and not any(at < start <= target < end for start, end in self._loops)

    def _spread(self) -> bool:
        before = len(self.varying), len(self._diverging)
        steady: list[_Stretch] = []
        for stretch in self._stretches:
            (self._diverging if self._splits(stretch) else steady).append(stretch)
        self._stretches = steady
        for variable, write, at in self._writes:
            if variable not in self.varying and (
                not self.is_uniform(write)
                or any(
                    s.start <= at < s.end and self._outlives(variable, s) for s in self._diverging
                )
            ):
                self.varying.add(variable)
        return before != (len(self.varying), len(self._diverging))

    def _splits(self, stretch: _Stretch) -> bool:
        if stretch.jump is None:
            return stretch.condition is not None and not self.is_uniform(stretch.condition)
        at = self._place[stretch.jump][0]
        return any(
            other.start <= at < other.end
            and (other.jump is None or not other.start <= stretch.start < stretch.end <= other.end)
            and not (other.start < stretch.start and stretch.end <= other.end)
            for other in self._diverging
        )

    def _outlives(self, variable: t.Variable, stretch: _Stretch) -> bool:
        """Whether a work-item that skipped the stretch can go on to read the variable."""
        declared = self._declared.get(variable, -1)
        return self._last_seen.get(variable, -1) >= stretch.end or any(
            declared < start <= stretch.start
            and stretch.end <= end
            and (start, end) != (stretch.start, stretch.end)
            for start, end in self._loops
        )
