"""Takes code, and gives it with temporaries that fix the order in which operands are evaluated.

    f(next(&s), next(&s))    ->    ({ int operand = next(&s); f(operand, next(&s)); })

C leaves it open, and gcc mostly goes from right to left. Every OpenCL compiler goes from left to
right, with the value of an assignment before its target, and real programs have come to rely on it.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.variables import is_private, root_variable
from ...language import tree
from ...language.folding import fold
from ...language.types import Array, Vector
from ...language.walk import children, map_children, walk
from ...lower.rewrites import Temporaries
from . import nodes


class Order:
    def __init__(self) -> None:
        self._known: dict[tree.Node | tree.Function, bool] = {}

    def changes(self, node: tree.Node) -> bool:
        """Whether it makes a call that may change what another operand reads."""
        if node not in self._known:
            own = isinstance(node, tree.BuiltinCall) and nodes.acts(node)
            own = own or (isinstance(node, tree.Call) and self._writes(node.function))
            self._known[node] = own or any(map(self.changes, children(node)))
        return self._known[node]

    def early(self, operands: list[tree.Expr]) -> list[bool]:
        """Which operands must be evaluated, and kept, before the next is begun."""
        changing = [k for k, operand in enumerate(operands) if self.changes(operand)]
        open_ = [k for k, operand in enumerate(operands) if _may_vary(operand)] if changing else []
        return [k in open_[:-1] and k <= changing[-1] for k in range(len(operands))]

    def sequenced(self, node: nodes.N) -> nodes.N:
        """The code, with temporaries wherever the order may matter."""
        if not self.changes(node):
            return node
        operands = operands_of(node)
        early = self.early(operands)
        new, temporaries = map_children(node, self.sequenced), Temporaries()
        if not any(early):
            return new
        assert isinstance(new, tree.Expr)
        held = [
            temporaries.hold("operand", operand) if needed else operand
            for operand, needed in zip(operands_of(new), early, strict=True)
        ]
        return temporaries.then(with_operands(new, held))  # type: ignore[return-value]

    def _writes(self, function: tree.Function) -> bool:
        if function not in self._known:
            assert function.body
            self._known[function] = True  # as seen from a call of itself
            stores = any(map(_stores_outside, walk(function.body)))
            self._known[function] = stores or self.changes(function.body)
        return self._known[function]


def operands_of(node: tree.Node) -> list[tree.Expr]:
    """Those whose order C leaves open, in OpenCL's order."""
    match node:
        case tree.Binary(op, left, right) if op not in ("&&", "||") or isinstance(
            left.type, Vector
        ):
            return [left, right]
        case tree.Assign(_, target, value) if not isinstance(target, tree.Name):
            return [value, target]
        case tree.Call(_, operands) | tree.BuiltinCall(_, operands) | tree.VectorLiteral(operands):
            return operands
    return []


def with_operands(node: tree.Expr, operands: list[tree.Expr]) -> tree.Expr:
    match node:
        case tree.Binary():
            return replace(node, left=operands[0], right=operands[1])
        case tree.Assign():
            return replace(node, value=operands[0], target=operands[1])
        case tree.VectorLiteral():
            return replace(node, parts=operands)
    assert isinstance(node, tree.Call | tree.BuiltinCall)
    return replace(node, arguments=operands)


def _may_vary(operand: tree.Expr) -> bool:
    decays = isinstance(operand, tree.Cast) and isinstance(operand.operand, tree.String)
    return not (decays or isinstance(operand.type, Array)) and fold(operand) is None


def _stores_outside(node: tree.Node) -> bool:
    if not isinstance(node, tree.Assign | tree.Step):
        return False
    root = root_variable(node.target if isinstance(node, tree.Assign) else node.operand)
    return root is None or not is_private(root)
