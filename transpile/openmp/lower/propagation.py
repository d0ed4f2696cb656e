"""Takes flat code of scalars, and gives it with constants, copies and addresses put where they go.

    a = b; n = 4; p = q + i; *p = a * (n - 1);    ->    ...; *(q + i) = b * 3;

Inlining leaves chains of copies, which every later pass and the C compiler would pay for. A load
that repeats another, with no store between them, becomes a copy too. The assignments stay, for
liveness.py to drop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

from ...analysis.variables import root_variable
from ...language import tree
from ...language.folding import folds, peek
from ...language.types import Handle, Pointer, Scalar, is_integer
from ...language.walk import children, map_children
from . import nodes
from .nodes import Body, Branch, Repeat, Set
from .places import is_aggregate, is_place, key

_LONGEST_ADDRESS = 12  # nodes that are repeated at each use
_OPERATIONS = (tree.Binary, tree.Unary, tree.Cast, tree.Measure)


class Propagator:
    def __init__(
        self, registers: Collection[tree.Variable], fixed: Collection[tree.Variable]
    ) -> None:
        self._registers, self._fixed = registers, fixed
        self._known: dict[Hashable, tree.Expr] = {}  # by the variable, or the key of a load
        self._users: dict[tree.Variable, list[Hashable]] = defaultdict(list)
        self._epoch = 0  # counts all that may change memory

    def body(self, body: Body) -> Body:
        """Control enters it at the start only."""
        out: Body = []
        for statement in body:
            match statement:
                case Set(tree.Name(tree.Variable() as target), value) if target in self._registers:
                    value = self._assign(target, self._changed(value))
                    out.append(Set(statement.target, value, span=statement.span))
                case Branch(condition, then, otherwise):
                    condition = self._changed(condition)
                    if isinstance(condition, tree.Literal):
                        out += self.body(then if condition.value else otherwise)
                    else:
                        out.append(self._compound(replace(statement, condition=condition)))
                case _ if nodes.bodies(statement):
                    out.append(self._compound(statement))
                case _:
                    out.append(map_children(statement, self._changed))
                    self._epoch += 1
        return out

    def _compound(self, statement: tree.Stmt) -> tree.Stmt:
        """What it assigns is unknown after it, and all through it if it repeats."""
        sets = (s for s in nodes.statements([statement]) if isinstance(s, Set))
        assigned = {target for s in sets if (target := nodes.named(s.target))}
        if isinstance(statement, Repeat):
            self._forget(assigned)
            self._epoch += 1
        before = self._known

        def inside(body: Body) -> Body:
            self._known = dict(before)
            return self.body(body)

        statement = nodes.with_bodies(statement, inside)
        self._known = before
        self._forget(assigned)
        return statement

    def _forget(self, variables: Collection[tree.Variable]) -> None:
        for variable in variables:
            for stale in (variable, *self._users.get(variable, ())):
                self._known.pop(stale, None)

    def _assign(self, target: tree.Variable, value: tree.Expr) -> tree.Expr:
        """Returns the value to assign."""
        self._epoch += nodes.acts(value) or value.type.volatile
        plain = not (is_aggregate(value.type) or value.type.volatile)
        plain &= value.type.unqualified() == target.type.unqualified()
        loads = plain and is_place(value) and root_variable(value) is None
        load = (self._epoch, key(value)) if loads else None
        earlier = self._known.get(load)
        value = earlier or value
        self._forget([target])
        needs = nodes.mentioned(value)
        if plain and target not in needs:
            if load and not earlier:
                self._note(load, nodes.read(target), [target, *needs])
            elif self._is_cheap(value):
                self._note(target, value, needs)
        return value

    def _note(self, name: Hashable, value: tree.Expr, needs: Collection[tree.Variable]) -> None:
        self._known[name] = value
        for variable in needs:
            self._users[variable].append(name)

    def _is_cheap(self, value: tree.Expr) -> bool:
        if variable := nodes.named(value):
            return variable in self._registers or variable in self._fixed
        if isinstance(value.type, Scalar):
            return isinstance(value, tree.Literal)
        if isinstance(value.type, Handle):
            return folds(value)
        computed = isinstance(value, tree.Binary | tree.Cast | tree.AddressOf)
        return (
            computed
            and isinstance(value.type, Pointer)
            and not is_place(value)
            and nodes.size(value) <= _LONGEST_ADDRESS
        )

    def _changed(self, node: Any) -> Any:
        if isinstance(node, tree.Name):
            return self._known.get(node.symbol, node)
        node = map_children(node, self._changed)
        if isinstance(node, tree.Conditional) and isinstance(node.condition, tree.Literal):
            return node.then if node.condition.value else node.otherwise
        if isinstance(node, _OPERATIONS) and is_integer(node.type) and node.type.size in (4, 8):
            constant = all(_is_whole_number(child) for child in children(node))
            if constant and isinstance(value := peek(node), int):
                return nodes.number(value, node.type)
        return node


def _is_whole_number(node: tree.Node) -> bool:
    return isinstance(node, tree.Literal) and is_integer(node.type)
