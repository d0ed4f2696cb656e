"""Jumps that C allows and C++ does not: past an initialiser, and out of a lambda."""

from __future__ import annotations

from ...language import tree
from ...language.walk import children, walk


def bypassed(body: tree.Node) -> set[tree.Declaration]:
    """The declarations that a `goto` or a `switch` may jump past, into their scope."""
    nodes = list(walk(body))
    if not any(isinstance(node, tree.Goto | tree.Switch) for node in nodes):
        return set()
    position = {node: index for index, node in enumerate(nodes)}
    ends: dict[tree.Node, int] = {}  # the position after all that a node holds
    for node in reversed(nodes):
        below = children(node)
        ends[node] = ends[below[-1]] if below else position[node] + 1
    labels = {node.label: position[node] for node in nodes if isinstance(node, tree.Labelled)}
    jumps = [
        (position[node], labels[node.label])
        for node in nodes
        if isinstance(node, tree.Goto) and node.label in labels
    ]
    for node in nodes:
        if isinstance(node, tree.Switch):
            jumps += [(position[node], position[case]) for case in cases(node.body)]
    found = set()
    for scope in nodes:
        if isinstance(scope, tree.Block | tree.For):
            for node in children(scope):
                while isinstance(node, tree.Case | tree.Labelled):
                    node = node.body
                if isinstance(node, tree.Declaration):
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
