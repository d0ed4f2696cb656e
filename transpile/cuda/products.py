"""Keeps nvcc 13 from a wrong optimisation.

It turns a sum of products of 8-bit and 16-bit values into `dp2a` or `dp4a`, whose accumulator has
32 bits, even where the sum has 64 and its other terms need them. It does not if it cannot see that
a term is such a product.
"""

from __future__ import annotations

from ..language import tree
from ..language.folding import fold
from ..language.types import is_integer
from ..language.walk import walk, without_casts


def in_wide_sums(body: tree.Node) -> set[tree.Expr]:
    """The products of narrow integers that are added up in 64 bits."""
    found: set[tree.Expr] = set()
    for node in walk(body):
        match node:
            case tree.Binary("+" | "-", left, right):
                type_, terms = node.type, [left, right]
            case tree.Assign("+" | "-", _, value, operation) if operation:
                type_, terms = operation, [value]
            case _:
                continue
        for term in map(_behind, terms) if is_integer(type_) and type_.size == 8 else ():
            if isinstance(term, tree.Binary) and term.op == "*" and is_integer(term.type):
                factors = [_behind(side) for side in (term.left, term.right) if fold(side) is None]
                if factors and all(factor.type.size <= 2 for factor in factors):
                    found.add(term)
    return found


def _behind(expr: tree.Expr) -> tree.Expr:
    """What a value is, through conversions and a wider variable that starts with it."""
    expr = without_casts(expr)
    if isinstance(expr, tree.Name) and isinstance(expr.symbol, tree.Variable):
        start = expr.symbol.initializer
        if start and expr.type.size > 2 and not expr.symbol.static:
            return without_casts(start)
    return expr
