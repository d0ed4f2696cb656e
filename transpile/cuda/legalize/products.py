"""Keeps nvcc 13 from a wrong optimisation.

It turns a sum of products of 8-bit and 16-bit values into `dp2a` or `dp4a`, whose accumulator has
32 bits, even where the sum has 64 and its other terms need them. It does not if it cannot see that
a term is such a product:

    sum += bytes[i] * 3UL;        sum += cl_opaque(bytes[i] * 3ULL);

The compiler sees through variables, calls, vectors and any memory that a work-item reads back, and
so does the value-flow graph.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse

from ...analysis.variables import root_variable
from ...language import tree
from ...language.builtins import COPYING, LIMITING, Operation
from ...language.folding import folds, holds
from ...language.types import Numeric, Pointer, Type, Vector
from ...language.walk import children, walk, without_casts
from ..module import Module
from ..nodes import Helper, Intrinsic
from .values import PossibleValues

_NARROW_BITS = 16
_PRODUCTS = ("*", Operation.MULTIPLY_24)


def hide_narrow_products(module: Module) -> None:
    terms = [term for node in module.find(tree.Expr) for term in _wide_terms(module.origin(node))]
    if not terms:
        return
    flow, inputs = module.flow(), {p for kernel in module.kernels for p in kernel.parameters}
    values = cache(lambda: PossibleValues(flow))

    def starts_narrow(expr: tree.Expr) -> bool:
        """nvcc also loads only the top bytes of a word, if a shift or a division drops the rest."""
        bits, (op, operands) = _bits(expr.type), _operation(expr)
        if op not in (">>", "/") or bits <= _NARROW_BITS:
            return 0 < bits <= _NARROW_BITS
        amount, least = operands[1], bits - _NARROW_BITS if op == ">>" else 1 << bits - _NARROW_BITS
        if holds(amount, "<", least, through_variables=True):
            return False
        return max(values().of(amount) or [0]) >= least

    def is_input(expr: tree.Expr) -> bool:
        if isinstance(expr, tree.Name):
            return expr.symbol in inputs
        return isinstance(expr, tree.BuiltinCall) and bool(expr.overload.row.traits)

    def merged(expr: tree.Expr) -> Sequence[tree.Expr]:
        """The operands that may end up as terms of a wide sum around it: those of a shorter sum,
        and one that meets only constants, which nvcc folds into it or finds to change nothing."""
        op, operands = _operation(expr)
        if op in ("+", "-", Operation.MULTIPLY_24):
            return operands if _bits(expr.type) < 64 else []
        return varying if len(varying := [*filter(is_unknown, operands)]) == 1 else []

    def is_a_product(expr: tree.Expr) -> bool:
        """nvcc makes one of a shift, too, that is added to its own operand."""
        op, operands = _operation(expr)
        if op == "<<":
            value, count = operands
            return is_narrow(value) and not holds(count, ">=", _NARROW_BITS, through_variables=True)
        return op in _PRODUCTS and any(map(is_narrow, filterfalse(folds, operands[:2])))

    is_unknown = flow.search(
        is_input, lambda e: [c for c in children(e) if isinstance(c, tree.Expr)]
    )
    is_narrow = flow.search(starts_narrow, lambda expr: [*_copied(expr), *_kept_narrow(expr)])
    is_product = flow.search(is_a_product, lambda expr: [*_copied(expr), *merged(expr)])
    products = map(without_casts, filter(is_product, terms))
    hidden = {term for term in products if 0 < _bits(term.type) <= 64 and not folds(term)}
    if narrow := {term for term in terms if is_narrow(term) and not folds(term)}:
        hidden.update(t for nodes in flow.nodes.values() for t in _repeated(module, nodes, narrow))
    if hidden:
        module.rewrite(tree.Expr, opaque, lambda node: module.origin(node) in hidden)


def opaque(term: tree.Expr) -> tree.Expr:
    helper = Helper(f"operators.{'opaque_lanes' if isinstance(term.type, Vector) else 'opaque'}")
    if isinstance(term, tree.Cast):
        term = replace(term, implicit=False)
    return Intrinsic(helper, [term], type=replace(term.type.unqualified(), alias=None))


def _wide_terms(node: tree.Expr) -> Sequence[tree.Expr]:
    """Those of a 64-bit sum. An address is one too, where its offsets are not scaled."""
    if not (isinstance(node, tree.Binary | tree.Assign) and node.op in ("+", "-")):
        return []
    operands = [node.left, node.right] if isinstance(node, tree.Binary) else [node.value]
    type_ = node.type if isinstance(node, tree.Binary) else node.operation
    if _bits(type_) == 64 or (isinstance(type_, Pointer) and type_.target.size == 1):
        return [operand for operand in operands if _bits(operand.type)]
    return []


def _repeated(module: Module, nodes: list[tree.Node], terms: set[tree.Expr]) -> Iterator[tree.Expr]:
    """The terms that a function adds several times over, which makes products of them."""
    alike = defaultdict(list)
    for term in terms.intersection(nodes):
        if _bits(term.type) == 64 and (span := without_casts(term).span):
            alike[tuple(token.text for token in module.program.tokens[slice(*span)])].append(term)
    yield from (term for found in alike.values() if len(found) > 1 for term in found)
    for loop in (node for node in nodes if alike and isinstance(node, tree.For)):
        inside = list(walk(loop))
        changed = {
            *(root_variable(n.target) for n in inside if isinstance(n, tree.Assign)),
            *(root_variable(n.operand) for n in inside if isinstance(n, tree.Step)),
            *(n.symbol for n in inside if isinstance(n, tree.Declarator)),
        }
        for term in terms.intersection(inside):
            if not any(isinstance(n, tree.Name) and n.symbol in changed for n in walk(term)):
                yield term


def _operation(expr: tree.Expr) -> tuple[str | Operation, Sequence[tree.Expr]]:
    """The operator or built-in that gives an integer, and its operands."""
    match expr:
        case tree.Binary(op, left, right) | tree.Assign(op, left, right) if _bits(expr.type):
            return op, [left, right]
        case tree.BuiltinCall(overload, arguments) if _bits(expr.type):
            return overload.row.operation, arguments
    return "", []


def _copied(expr: tree.Expr) -> Sequence[tree.Expr]:
    """The operands that pass through it, besides those that the value-flow graph knows."""
    match expr:
        case tree.Unary("+" | "-" | "~", operand):
            return [operand]
        case tree.BuiltinCall(overload, arguments) if overload.row.operation in COPYING:
            return arguments
    return []


def _kept_narrow(expr: tree.Expr) -> Sequence[tree.Expr]:
    """The operands that, if they are narrow, let the compiler work out the result narrow."""
    op, operands = _operation(expr)
    if op in (">>", "/", "%"):
        return operands[:1]
    if op not in (*_PRODUCTS, "<<") and any(map(folds, operands)):  # it folds the constant
        return operands
    return operands if op in ("&", "|", "^", Operation.ABS, *LIMITING) else []


def _bits(type_: Type | None) -> int:
    """Of an integer, or of each in a vector; 0 for any other type."""
    return type_.element.bits if isinstance(type_, Numeric) and not type_.element.floating else 0
