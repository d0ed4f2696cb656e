"""Takes a piece of code, and says whether evaluating it matters, and which values nothing uses."""

from __future__ import annotations

from ..language import tree
from ..language.builtins import Trait
from ..language.types import Pointer
from ..language.walk import walk


def has_effects(expr: tree.Node) -> bool:
    """False only if evaluating it twice, or not at all, cannot be told from evaluating it once."""
    for node in walk(expr):
        match node:
            case tree.Assign() | tree.Step() | tree.Call() | tree.StatementExpr():
                return True
            case tree.BuiltinCall(overload):
                stores = any(
                    isinstance(parameter, Pointer) and not parameter.target.const
                    for parameter in overload.parameters
                )
                if stores or overload.row.traits & ~Trait.GEOMETRY:
                    return True
            case tree.Expr() if node.type.volatile:
                return True
    return False


def discarded(root: tree.Node) -> set[tree.Expr]:
    """The expressions below `root` whose value nothing uses."""
    found: set[tree.Expr] = set()
    results: set[tree.Stmt] = set()
    for node in walk(root):
        match node:
            case tree.StatementExpr(body) if body.statements and node not in found:
                results.add(body.statements[-1])
            case tree.ExprStmt(expr) if expr and node not in results:
                found.add(expr)
            case tree.For(step=step) if step:
                found.add(step)
            case tree.Comma(left, right):
                found.update([left, right] if node in found else [left])
            case tree.Paren(inner) | tree.Cast(inner) if node in found:
                found.add(inner)
    return found
