"""Finds the subscripts that may come down to a truth value, as in `table[x >= limit]`.

When gcc 12 vectorises such a load, it takes the comparison's mask of -1 for the index. The printer
hides these subscripts from it. The analysis ignores the order of statements.
"""

from __future__ import annotations

from ..analysis.uniformity import root_variable
from ..language import tree
from ..language.folding import fold
from ..language.types import BOOL, Pointer
from ..language.walk import children
from .lower import nodes
from .lower.components import TESTS

_Holder = tree.Variable | tree.Function | None


class Truths:
    def __init__(self) -> None:
        self._suspects: set[_Holder] = set()
        self._flows: list[tuple[_Holder, tree.Expr]] = []

    def learn(self, bodies: list[tuple[tree.Function | None, tree.Node]]) -> None:
        for function, body in bodies:
            self._visit(body, function, chosen=False)
        while found := {h for h, v in self._flows if h not in self._suspects and self.may_be(v)}:
            self._suspects |= found

    def may_be(self, expr: tree.Node) -> bool:
        match expr:
            case tree.Expr() if expr.type.unqualified() == BOOL:
                return True
            case tree.Name() | tree.Index() | tree.Member() | tree.Deref():
                return (root := root_variable(expr)) is not None and root in self._suspects
            case tree.Binary(op) if op in TESTS or op in ("&&", "||"):
                return True
            case tree.Unary("!") | tree.Conditional() | tree.StatementExpr():
                return True
            case tree.BuiltinCall(overload) if overload.row.family == "relational":
                return True
            case tree.BuiltinCall(overload) if overload.name in ("step", "sign"):
                return True
            case tree.Call(function):
                return function in self._suspects
        return any(map(self.may_be, children(expr)))

    def _visit(self, node: tree.Node, function: tree.Function | None, *, chosen: bool) -> None:
        """`chosen`: a branch decides whether it runs, so a constant there may become a truth."""
        flows: list[tuple[_Holder, tree.Expr]] = []
        match node:
            case tree.Declarator(tree.Variable() as variable, value) if value:
                self._flows.append((variable, value))
            case tree.Assign(_, target, value) | nodes.Set(target, value):
                flows.append((root_variable(target), value))
            case tree.Step(_, target):
                flows.append((root_variable(target), nodes.number(1)))
            case tree.Return(value) if value:
                flows.append((function, value))
            case tree.Call(callee, arguments):
                self._flows += zip(callee.parameters, arguments, strict=True)
        for holder, value in flows:
            if holder and not isinstance(value.type, Pointer):
                self._flows.append((holder, value))
                steps = isinstance(value, tree.Binary) and fold(value.right) is not None
                if chosen and (steps or fold(value) is not None):
                    self._suspects.add(holder)
        if isinstance(node, tree.If | tree.Switch | tree.Conditional | nodes.Branch):
            chosen = True
        elif isinstance(node, tree.Loop | nodes.Repeat | nodes.Count):
            chosen = False
        for child in children(node):
            self._visit(child, function, chosen=chosen)
