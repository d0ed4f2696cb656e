"""Takes flat code, and gives the registers live at each statement, or one for each web."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...analysis.variables import root_variable
from ...language import classes, tree
from ..lower import nodes
from ..lower.components import zero
from ..lower.nodes import Body, Branch, Jump, Repeat, Scope, Set
from ..lower.places import is_place

Live = frozenset[tree.Variable]


def acts(statement: Set) -> bool:
    """Whether an assignment matters even if its result does not."""
    return nodes.acts(statement.value) or (
        statement.value.type.volatile and is_place(statement.value)
    )


class Liveness:
    """A register is live if its value may reach an effect. Jumps out of the body end all lives."""

    def __init__(
        self, body: Body, registers: Collection[tree.Variable], at_end: Live = frozenset()
    ) -> None:
        self.registers = registers
        self.before: dict[tree.Stmt, Live] = {}
        self.after: dict[tree.Stmt, Live] = {}
        self._labels: dict[tree.Label, Live] = {}
        self._reads: dict[tree.Node, Live] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            self.at_start = self._through(body, at_end)

    def target(self, statement: tree.Stmt) -> tree.Variable | None:
        """The register that a statement assigns."""
        if not (isinstance(statement, Set) and isinstance(name := statement.target, tree.Name)):
            return None
        return name.symbol if name.symbol in self.registers else None  # type: ignore[return-value]

    def reads(self, node: tree.Node) -> Live:
        if node not in self._reads:
            self._reads[node] = frozenset(v for v in nodes.mentioned(node) if v in self.registers)
        return self._reads[node]

    def is_dead(self, statement: tree.Stmt) -> bool:
        target = self.target(statement)
        if target is None or target in self.after[statement]:
            return False
        assert isinstance(statement, Set)
        return not acts(statement)

    def pruned(self, body: Body) -> Body:
        """The body without what has no effect."""
        out: Body = []
        for statement in body:
            if not self.is_dead(statement):
                statement = nodes.with_bodies(statement, self.pruned)
                if not isinstance(statement, Branch | Scope) or any(nodes.bodies(statement)):
                    out.append(statement)
            if isinstance(statement, Jump):
                break
        return out

    def _through(self, body: Body, live: Live) -> Live:
        for statement in reversed(body):
            self.after[statement] = live
            match statement:
                case Set(_, value) if target := self.target(statement):
                    if not self.is_dead(statement):
                        live = live - {target} | self.reads(value)
                case Branch(condition, then, otherwise):
                    live = self._through(then, live) | self._through(otherwise, live)
                    live |= self.reads(condition)
                case Scope(label, inner):
                    self._labels[label] = live
                    live = self._through(inner, live)
                case Repeat(inner):
                    known = self.before.get(statement, frozenset())
                    live = self._through(inner, known)
                    self._changed |= live != known
                case Jump(label):
                    live = self._labels.get(label, frozenset())
                case _:
                    live |= self.reads(statement)
            self.before[statement] = live
        return live


def definitions(body: Body, registers: Collection[tree.Variable]) -> dict[tree.Variable, tree.Expr]:
    """The value of each register that is assigned once, and from other variables alone."""
    found: dict[tree.Variable, tree.Expr | None] = {}
    for statement in nodes.statements(body):
        if isinstance(statement, Set) and (target := nodes.named(statement.target)) in registers:
            assert target
            value = statement.value
            computed = not nodes.acts(value) and (
                nodes.named(value) in registers or not is_load(value)
            )
            found[target] = value if computed and target not in found else None
    return {target: value for target, value in found.items() if value}


def is_load(value: tree.Expr) -> bool:
    """Once private memory has been placed, every load goes through a pointer or names a static."""
    if not is_place(value):
        return False
    root = root_variable(value)
    whole = isinstance(value, tree.Name)
    return root is None or root.static or not (whole or _has_constant_path(value))


def _has_constant_path(place: tree.Expr) -> bool:
    while isinstance(place, tree.Index | tree.Member | tree.Swizzle):
        if isinstance(place, tree.Index) and not isinstance(place.index, tree.Literal):
            return False
        place = place.base
    return True


@classes.node
class _Web:
    """Assignments that reach a common use, as a union-find set."""

    of: tree.Variable
    parent: _Web | None = None

    def root(self) -> _Web:
        web = self
        while web.parent:
            web = web.parent
        if web is not self:
            self.parent = web
        return web


_Reaching = dict[tree.Variable, _Web]


class Renamer:
    """Gives the unrelated uses of one register a register each, and drops dead code."""

    def __init__(self, body: Body, registers: Collection[tree.Variable]) -> None:
        first = Liveness(body, registers)
        unset = [
            v for v in nodes.mentioned(*body) if v in first.at_start
        ]  # a jump skips their start
        body = [*(nodes.assign(v, zero(v.type)) for v in unset), *first.pruned(body)]
        self._live = Liveness(body, registers)
        self._read: dict[tree.Stmt, _Reaching] = {}
        self._written: dict[tree.Stmt, _Web] = {}
        self._arriving: dict[tree.Label, list[_Reaching]] = {}
        self._names: dict[_Web, tree.Variable] = {}
        self._follow(body, {})
        self.body = self._renamed(body)
        self.registers = set(self._names.values())

    def _follow(self, body: Body, reaching: _Reaching | None) -> _Reaching | None:
        live = self._live
        for statement in body:
            if reaching is None:
                break
            self._read[statement] = {}
            match statement:
                case Branch(condition, then, otherwise):
                    self._read[statement] = {v: reaching[v] for v in live.reads(condition)}
                    ends = [self._follow(arm, dict(reaching)) for arm in (then, otherwise)]
                    reaching = _join(ends, live.after[statement])
                case Scope(label, inner):
                    end = self._follow(inner, reaching)
                    reaching = _join([end, *self._arriving.pop(label, ())], live.after[statement])
                case Repeat(inner):
                    _join([reaching, self._follow(inner, dict(reaching))], live.before[statement])
                    reaching = None
                case Jump(label):
                    self._arriving.setdefault(label, []).append(reaching)
                    reaching = None
                case Set(_, value) if target := live.target(statement):
                    if live.is_dead(statement):
                        del self._read[statement]
                        continue
                    self._read[statement] = {v: reaching[v] for v in live.reads(value)}
                    reaching[target] = self._written[statement] = _Web(target)
                case _:
                    self._read[statement] = {v: reaching[v] for v in live.reads(statement)}
        return reaching

    def _name(self, web: _Web) -> tree.Expr:
        root = web.root()
        if root not in self._names:
            self._names[root] = replace(root.of)
        return nodes.read(self._names[root])

    def _renamed(self, body: Body) -> Body:
        out: Body = []
        for statement in filter(self._read.__contains__, body):
            names = {v: self._name(web) for v, web in self._read[statement].items()}
            if isinstance(statement, Set) and statement in self._written:
                target = self._name(self._written[statement])
                statement = Set(target, nodes.substituted(statement.value, names))
            elif isinstance(statement, Branch):
                statement = replace(
                    statement, condition=nodes.substituted(statement.condition, names)
                )
            elif names:
                statement = nodes.substituted(statement, names)
            out.append(nodes.with_bodies(statement, self._renamed))
        return out


def _join(ends: list[_Reaching | None], live: Live) -> _Reaching | None:
    arrived = [end for end in ends if end is not None]
    if not arrived:
        return None
    joined = {variable: arrived[0][variable].root() for variable in live}
    for other in arrived[1:]:
        for variable, web in joined.items():
            if (theirs := other[variable].root()) is not web.root():
                theirs.parent = web.root()
    return joined
