"""Takes flat code with marks, and gives it with a scope for each mark that is only jumped down to.

if (c) goto m; f(); m: g();    ->    Scope(m) { if (c) goto m; f(); } g();
"""

from __future__ import annotations

from collections import Counter

from ...language import tree
from ...language.walk import children
from . import nodes
from .nodes import Body, Jump, Mark


def scoped(body: Body) -> Body:
    return _enclosed(body, Counter(s.label for s in nodes.statements(body) if isinstance(s, Jump)))


def _enclosed(body: Body, jumps: Counter[tree.Label]) -> Body:
    out: Body = []
    first: dict[tree.Label, int] = {}  # the first statement that jumps to each label
    seen: Counter[tree.Label] = Counter()
    for statement in body:
        if not isinstance(statement, Mark):
            statement = nodes.with_bodies(statement, lambda inner: _enclosed(inner, jumps))
            for jump in nodes.statements([statement]):
                if isinstance(jump, Jump):
                    first.setdefault(jump.label, len(out))
                    seen[jump.label] += 1
            out.append(statement)
        elif seen[statement.label] < jumps[statement.label]:
            out.append(statement)
        elif statement.label in first:
            start = first[statement.label]
            inside = out[start:]
            if isinstance(inside[-1], Jump) and inside[-1].label is statement.label:
                inside.pop()
            out[start:] = [nodes.Scope(statement.label, inside)] if inside else []
            first = {label: min(position, start) for label, position in first.items()}
    return out


def cases(node: tree.Node) -> list[tree.Case]:
    """Those of one switch, in order."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        if isinstance(node, tree.Case):
            found.append(node)
        if isinstance(node, tree.Stmt) and not isinstance(node, tree.Switch):
            pending += reversed(children(node))
    return found
