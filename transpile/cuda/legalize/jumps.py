"""Rewrites the jumps that GNU C allows and C++ does not.

NVRTC has no case ranges, and no statement expressions. The printer spells one as a lambda, which no
jump can leave, so where it is all that a statement assigns, it becomes a block:

    case 1 ... 2:                       case 1: case 2:
    x = ({ if (a) break; b; });         { if (a) break; x = b; }
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.effects import discarded
from ...language import tree
from ...language.folding import fold
from ...language.types import VOID
from ...language.walk import children, unconverted, walk, without_parens, without_spans
from ...lower.rewrites import converted
from .. import nodes
from ..module import Module

_MOST_LABELS = 64  # for one case range; a wider one is mapped to its first value


def expand_case_ranges(module: Module) -> None:
    def values(case: tree.Case) -> range:
        assert case.value and case.last
        low, high = (fold(end, through_variables=True) for end in (case.value, case.last))
        assert isinstance(low, int) and isinstance(high, int)
        return range(low, min(high, low + _MOST_LABELS) + 1)

    def mapped(node: tree.Switch) -> tree.Switch:
        value, helper = node.value, nodes.Helper("operators.first_of_range", (node.value.type,))
        for case in cases(node.body):
            if case.value and case.last and len(values(case)) > _MOST_LABELS:
                ends = map(without_spans, (case.value, case.last))
                value = nodes.Intrinsic(helper, [value, *ends], type=value.type)
        return replace(node, value=value)

    def labels(case: tree.Case) -> tree.Stmt:
        assert case.value
        if len(every := values(case)) > _MOST_LABELS:
            return replace(case, last=None)
        body = case.body
        for value in reversed(every):
            body = tree.Case(tree.Literal(value, type=case.value.type), None, body)
        return replace(body, span=case.span) if every else body

    if any(case.last for case in module.find(tree.Case)):
        module.rewrite(tree.Switch, mapped)
        module.rewrite(tree.Case, labels, lambda case: case.last)


def unwrap_statement_expressions(module: Module) -> None:
    if not any(module.find(tree.StatementExpr)):
        return
    unused = {expr for item in module.items for expr in discarded(item)}
    used = (n for n in module.find(tree.StatementExpr) if n not in unused and n.type != VOID)
    results = {node.body.statements[-1] for node in used}
    module.rewrite(tree.ExprStmt, _unwrapped, lambda node: node not in results)
    for node in module.find(tree.StatementExpr):
        for jump in exits(node.body):
            module.refuse(
                jump, "CUDA cannot jump out of a statement expression whose value is used here"
            )


def _unwrapped(node: tree.ExprStmt) -> tree.Stmt:
    expr = without_parens(node.expr) if node.expr else None
    if isinstance(expr, tree.StatementExpr):
        return expr.body
    if isinstance(expr, tree.Assign) and (inner := jumping(expr.value)):
        *earlier, last = inner.body.statements
        assert isinstance(last, tree.ExprStmt) and last.expr
        value = converted(last.expr, expr.value.type)
        store = replace(expr, target=without_spans(expr.target), value=value, span=None)
        return tree.Block([*earlier, _unwrapped(tree.ExprStmt(store))], span=node.span)
    return node


def jumping(value: tree.Expr) -> tree.StatementExpr | None:
    """The statement expression that a value is, if a statement jumps out of it."""
    inner = without_parens(unconverted(value))
    return inner if isinstance(inner, tree.StatementExpr) and exits(inner.body) else None


def bypassed(module: Module) -> set[tree.Declarator]:
    """The declarators that a `goto` or a `switch` may jump past, into their scope."""
    items = (
        i
        for i in module.items
        if any(module.find(tree.Goto, i)) or any(module.find(tree.Switch, i))
    )
    return {d for item in items for node in _bypassed(list(walk(item))) for d in node.declarators}


def _bypassed(every: list[tree.Node]) -> set[tree.Declaration]:
    position = {node: index for index, node in enumerate(every)}
    ends: dict[tree.Node, int] = {}  # the position after all that a node holds
    for node in reversed(every):
        below = children(node)
        ends[node] = ends[below[-1]] if below else position[node] + 1
    labels = {node.label: position[node] for node in every if isinstance(node, tree.Labelled)}
    jumps = [
        (position[node], labels[node.label])
        for node in every
        if isinstance(node, tree.Goto) and node.label in labels
    ]
    for node in every:
        if isinstance(node, tree.Switch):
            jumps += [(position[node], position[case]) for case in cases(node.body)]
    found = set()
    for scope in every:
        if isinstance(scope, tree.Block | tree.For):
            pending = children(scope)
            while pending:
                if isinstance(node := pending.pop(), tree.Case | tree.Labelled | nodes.Sequence):
                    pending += children(node)
                elif isinstance(node, tree.Declaration):
                    inside = range(position[node] + 1, ends[scope])
                    if any(to in inside and source not in inside for source, to in jumps):
                        found.add(node)
    return found


def exits(statement: tree.Stmt) -> list[tree.Stmt]:
    """The statements in it that jump out of it."""
    labels = {node.label for node in walk(statement) if isinstance(node, tree.Labelled)}
    pending: list[tuple[tree.Node, bool, bool]] = [(statement, False, False)]
    found: list[tree.Stmt] = []
    while pending:
        node, may_break, may_continue = pending.pop()
        match node:
            case tree.Return():
                found.append(node)
            case tree.Break() if not may_break:
                found.append(node)
            case tree.Continue() if not may_continue:
                found.append(node)
            case tree.Goto(label) if label not in labels:
                found.append(node)
        loop = isinstance(node, tree.Loop)
        may_break = may_break or loop or isinstance(node, tree.Switch)
        pending += [(child, may_break, may_continue or loop) for child in children(node)]
    return found


def cases(body: tree.Node) -> list[tree.Case]:
    """The labels of the `switch` that has this body."""
    found, pending = [], [body]
    while pending:
        node = pending.pop()
        if isinstance(node, tree.Case):
            found.append(node)
        if not isinstance(node, tree.Switch):
            pending += children(node)
    return found
