"""Works out which lanes reach each sub-group function: takes a body, and gives a `MaskPlan`.

The answer follows from the control flow alone. Lanes that go different ways at a branch, a loop
or a call are together again after it, and at the end of each iteration. A mask may also name lanes
that have left the kernel, since CUDA waits for none of those.

Where lanes part only at a condition, one vote there gives the mask of each side:

    if (i & 1) x = sub_group_reduce_add(x);
    if (cl_branch(lanes = cl_warp_mask(), i & 1)) x = sub_group_reduce_add(x, lanes);

That cannot follow a `goto`, a `switch` on a varying value, or a jump out of two varying conditions.
In such a function each statement that needs a mask is a numbered meeting point instead. There the
lanes compare numbers, and those at the lowest go on while the others wait:

    case 1: lanes = cl_meet(cl_warp_mask(), 1), x = sub_group_reduce_add(x, lanes);
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field
from itertools import count

from ...analysis.divergence import Divergence
from ...language import tree
from ...language.builtins import Trait
from ...language.classes import frozen
from ...language.types import UINT, Vector
from ...language.walk import children, walk
from ..nodes import temporary
from .jumps import cases, exits

Mask = tree.Variable | None  # None is the whole sub-group
LAST = UINT.greatest  # the meeting point at the end of a function, which comes after all others


@frozen
class Copy:
    """`target = source`."""

    target: tree.Variable
    source: Mask


@frozen
class Meeting:
    """Lanes wait here for their turn. The target gets those that go on together."""

    target: tree.Variable | None
    among: Mask
    point: int


@frozen
class MaskPlan:
    variables: list[tree.Variable] = field(default_factory=list)
    calls: dict[tree.Node, Mask] = field(default_factory=dict)
    votes: dict[tree.Node, Copy] = field(default_factory=dict)
    """By condition. The target gets those lanes of the source that go the same way."""
    before: dict[tree.Node, list[Copy | Meeting]] = field(default_factory=dict)
    after: dict[tree.Node, Meeting] = field(default_factory=dict)


class _Unstructured(Exception):
    """Votes at conditions cannot follow this function's jumps."""


class MaskPlanner:
    def __init__(
        self,
        function: tree.Function,
        traits: Callable[[tree.Node], Trait],
        divergence: Divergence,
        *,
        ends_thread: bool,
    ) -> None:
        """`traits` are those of a call. With `ends_thread`, a `return` leaves the kernel."""
        assert function.body
        self._function, self._body, self._divergence = function, function.body, divergence
        self._traits, self._ends_thread = traits, ends_thread
        self._nodes = list(walk(function.body))
        self._parents = {child: node for node in self._nodes for child in children(node)}
        self._calls = [node for node in self._nodes if traits(node) & Trait.SUB_GROUP]
        self._marked: set[tree.Node] = set()  # the nodes that matter, and all that holds them
        self._jumps: set[tree.Node] = set()  # those that can skip a call or a vote
        self._left: dict[tuple[tree.Node, type], Mask] = {}  # the mask that a kind of jump leaves
        self._plan = MaskPlan()
        self._points = count(1)
        self._scheduling = False

    def plan(self, entry: Mask) -> MaskPlan:
        """`entry` has the lanes that call the function together."""
        reached = self._divergence.is_reached_by_all
        if all(isinstance(c, tree.Expr) and reached(c, self._function) for c in self._calls):
            return MaskPlan(calls=dict.fromkeys(self._calls, entry))
        try:
            self._mark_jumps()
            self._follow(self._body, self._enter(self._body, tree.Return, entry))
        except _Unstructured:
            self._plan, self._marked, self._jumps = MaskPlan(), set(), set()
            self._scheduling = True
            for node in self._nodes:  # no lane may wait at a barrier while another waits for it
                if self._traits(node) & (Trait.SUB_GROUP | Trait.BARRIER):
                    self._mark(node)
            self._schedule(self._body, entry, self._variable())
            if not (self._ends_thread or isinstance(_last(self._body), tree.Return)):
                self._plan.after[self._body] = Meeting(None, entry, LAST)
        return self._plan

    def _variable(self) -> tree.Variable:
        self._plan.variables.append(variable := temporary("lanes", UINT))
        return variable

    def _ancestors(self, node: tree.Node) -> Iterator[tree.Node]:
        while node in self._parents:
            yield (node := self._parents[node])

    def _mark(self, node: tree.Node) -> None:
        self._marked.update([node, *self._ancestors(node)])

    # Votes at conditions

    def _mark_jumps(self) -> None:
        """Marks the calls, and the jumps that can skip a call or a vote."""
        if self._all(tree.Goto):
            raise _Unstructured
        for call in self._calls:
            self._mark(call)
        returns = [] if self._ends_thread else self._all(tree.Return)
        earlier = set(self._nodes[: self._nodes.index(self._calls[-1])])
        earlier -= set(self._ancestors(self._calls[-1]))
        loops = {node for node in self._marked if isinstance(node, tree.Loop)}
        for jump in [*returns, *self._all(tree.Continue), *self._all(tree.Break)]:
            if isinstance(jump, tree.Return):
                skips = jump in earlier or not loops.isdisjoint(self._ancestors(jump))
            else:
                skips = self._target(jump) in self._marked
            if skips:
                self._jumps.add(jump)
                self._mark(jump)

    def _all(self, kind: type) -> list[tree.Node]:
        return [node for node in self._nodes if isinstance(node, kind)]

    def _target(self, jump: tree.Node) -> tree.Node:
        """The statement that a `break`, a `continue` or a `return` belongs to."""
        if isinstance(jump, tree.Return):
            return self._body
        kinds = tree.Loop | tree.Switch if isinstance(jump, tree.Break) else tree.Loop
        return next(node for node in self._ancestors(jump) if isinstance(node, kinds))

    def _varies(self, node: tree.Node) -> bool:
        """Whether it is a branch or a loop at whose condition lanes may part."""
        condition = _condition(node)
        return bool(condition and not self._divergence.is_uniform(condition, self._function))

    def _has_divergent(self, target: tree.Node, kind: type) -> bool:
        """Whether some lanes may take a jump of this kind to the target, and others not."""
        for jump in self._jumps:
            if isinstance(jump, kind) and self._target(jump) is target:
                around = list(self._ancestors(jump))
                if any(map(self._varies, around[: around.index(target)])):
                    return True
        return False

    def _enter(self, target: tree.Node, kind: type, mask: Mask) -> Mask:
        """The mask inside a statement: one of its own, if lanes may leave it one by one."""
        start = target
        if kind is tree.Continue:
            assert isinstance(target, tree.While | tree.DoWhile | tree.For)
            start = target.body
        if self._has_divergent(target, kind) or (kind is tree.Break and self._varies(target)):
            copy = Copy(self._variable(), mask)
            self._plan.before.setdefault(start, []).append(copy)
            mask = copy.target
        self._left[target, kind] = mask
        return mask

    def _follow(self, node: tree.Node | None, mask: Mask) -> None:
        if node is None or node not in self._marked:
            return
        match node:
            case tree.While() | tree.DoWhile() | tree.For():
                self._follow_loop(node, mask)
                return
            case tree.Switch(value, body):
                self._follow(value, mask)
                if body in self._marked:
                    holders = {self._holder(case) for case in cases(body)}
                    if self._varies(node) or not holders <= {node, body}:
                        raise _Unstructured
                    self._follow(body, self._enter(node, tree.Break, mask))
                return
            case _ if node in self._jumps:  # it updates one mask, so it must not leave another
                if mask is not self._left[self._target(node), type(node)]:
                    raise _Unstructured
            case tree.StatementExpr(body) if self._scheduling and not exits(body):
                self._schedule(body, mask, self._variable())
                self._plan.after[node] = Meeting(None, mask, LAST)
                return
        if self._traits(node) & Trait.SUB_GROUP:
            self._plan.calls[node] = mask
        inside = children(node)
        if (condition := _condition(node)) and not self._marked.isdisjoint(inside[1:]):
            self._follow(inside.pop(0), mask)
            if self._varies(node):
                # If one side always jumps, the other is what is left of the mask afterwards.
                narrows = mask and any(_last(side) in self._jumps for side in inside)
                vote = Copy(mask if mask and narrows else self._variable(), mask)
                self._plan.votes[condition], mask = vote, vote.target
        for child in inside:
            self._follow(child, mask)

    def _follow_loop(self, loop: tree.While | tree.DoWhile | tree.For, mask: Mask) -> None:
        step = None
        if isinstance(loop, tree.For):
            self._follow(loop.start, mask)
            step = loop.step
        mask = self._enter(loop, tree.Break, mask)
        if loop.condition and mask and self._varies(loop):
            self._plan.votes[loop.condition] = Copy(mask, mask)
        self._follow(loop.condition, mask)
        self._follow(step, mask)
        self._follow(loop.body, self._enter(loop, tree.Continue, mask))

    def _holder(self, case: tree.Case) -> tree.Node:
        labels = tree.Case | tree.Labelled
        return next(node for node in self._ancestors(case) if not isinstance(node, labels))

    # Meeting points

    def _schedule(self, node: tree.Node, among: Mask, lanes: tree.Variable) -> None:
        """Numbers the meeting points below a node, in the order in which they can be reached."""
        plan, inside = self._plan, children(node)
        if isinstance(node, tree.Expr) and not (
            isinstance(node, tree.InitList) or exits(tree.ExprStmt(node))
        ):
            if node in self._marked:
                plan.before[node] = [Meeting(lanes, among, next(self._points))]
                self._follow(node, lanes)
            return
        if isinstance(node, tree.While | tree.For):
            inside = [node.start] if isinstance(node, tree.For) else []
            inside += filter(None, [node.body, getattr(node, "step", None), node.condition])
        for child in inside:
            self._schedule(child, among, lanes)
        match node:
            case tree.While() | tree.DoWhile() | tree.For() if node in self._marked:
                # Its number follows the whole loop, so that no lane starts an iteration early.
                iteration = Meeting(None, among, next(self._points))
                plan.before.setdefault(node.body, []).insert(0, iteration)
            case tree.Goto(label) if self._is_backward(node, label):
                plan.before[node] = [Meeting(None, among, next(self._points))]
            case tree.Return(value) if not self._ends_thread:
                if value and value in self._marked:
                    plan.after[value] = Meeting(None, among, LAST)
                else:
                    plan.before[node] = [Meeting(None, among, LAST)]

    def _is_backward(self, goto: tree.Goto, label: tree.Label) -> bool:
        earlier = self._nodes[: self._nodes.index(goto)]
        return any(isinstance(node, tree.Labelled) and node.label is label for node in earlier)


def _last(node: tree.Node) -> tree.Node:
    """The statement that a block ends with."""
    while isinstance(node, tree.Block | tree.Labelled) and (inside := children(node)):
        node = inside[-1]
    return node


def _condition(node: tree.Node) -> tree.Expr | None:
    """What decides which of the node's other children run. On vectors, all of them do."""
    match node:
        case tree.If() | tree.Conditional() | tree.While() | tree.DoWhile() | tree.For():
            condition = node.condition
        case tree.Switch(condition) | tree.Binary("&&" | "||", condition):
            pass
        case _:
            return None
    vector = isinstance(node, tree.Binary) and isinstance(node.type, Vector)
    return None if vector or (condition and isinstance(condition.type, Vector)) else condition
