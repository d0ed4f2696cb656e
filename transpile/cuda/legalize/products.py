"""Keeps nvcc 13 from a wrong optimisation.

It turns a sum of products of 8-bit and 16-bit values into `dp2a` or `dp4a`, whose accumulator has
32 bits, even where the sum has 64 and its other terms need them. It does not if it cannot see that
a term is such a product:

    sum += bytes[i] * 3UL;        sum += cl_opaque(bytes[i] * 3ULL);

The compiler sees through variables, calls, vectors and any memory that a work-item reads back, and
so does the value-flow graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ...language import tree
from ...language.builtins import COPYING, LIMITING, Operation
from ...language.folding import peek
from ...language.types import Numeric, Pointer, Type, Vector
from ...language.walk import without_casts
from ..module import Module
from ..nodes import Helper, Intrinsic
from .values import PossibleValues

_NARROW_BITS = 16


def hide_narrow_products(module: Module) -> None:
    sums: list[tree.Binary | tree.Assign] = [*module.find(tree.Binary), *module.find(tree.Assign)]
    terms = [term for node in sums for term in _wide_terms(module.origin(node))]
    if not terms:
        return
    flow = module.info.flow(*(module.kernels if module.is_variant else module.functions))
    values = cache(lambda: PossibleValues(flow))

    def starts_narrow(expr: tree.Expr) -> bool:
        """nvcc also loads only the top bytes of a word, if a shift or a division drops the rest."""
        bits, (op, operands) = _bits(expr.type), _operation(expr)
        if op not in (">>", "/") or bits <= _NARROW_BITS:
            return 0 < bits <= _NARROW_BITS
        amount = max(values().of(operands[1]) or [0])
        return bits - (amount % bits if op == ">>" else int(amount).bit_length()) <= _NARROW_BITS

    is_narrow = flow.search(starts_narrow, lambda expr: [*_copied(expr), *_kept_narrow(expr)])
    is_product = flow.search(
        lambda expr: any(map(is_narrow, _factors(expr))),
        lambda expr: [*_copied(expr), *_short_terms(expr)],
    )
    found = map(without_casts, filter(is_product, terms))
    hidden = {term for term in found if 0 < _bits(term.type) <= 64 and _varies(term)}
    if hidden:
        module.rewrite(tree.Expr, _opaque, lambda node: module.origin(node) in hidden)


def _opaque(term: tree.Expr) -> tree.Expr:
    helper = Helper(f"operators.{'opaque_lanes' if isinstance(term.type, Vector) else 'opaque'}")
    return Intrinsic(helper, [term], type=replace(term.type.unqualified(), alias=None))


def _wide_terms(node: tree.Binary | tree.Assign) -> Sequence[tree.Expr]:
    """Those of a 64-bit sum. An address is one too, where its offsets are not scaled."""
    if node.op not in ("+", "-"):
        return []
    operands = [node.left, node.right] if isinstance(node, tree.Binary) else [node.value]
    type_ = node.type if isinstance(node, tree.Binary) else node.operation
    if _bits(type_) == 64 or (isinstance(type_, Pointer) and type_.target.size == 1):
        return [operand for operand in operands if _bits(operand.type)]
    return []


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
        case tree.Unary("+" | "-", operand):
            return [operand]
        case tree.BuiltinCall(overload, arguments) if overload.row.operation in COPYING:
            return arguments
    return []


def _factors(expr: tree.Expr) -> Sequence[tree.Expr]:
    """nvcc makes a product of a shift that is added to its own operand."""
    op, operands = _operation(expr)
    if op == "<<" and _bits(expr.type) == 64:
        return operands[:1]
    return [*filter(_varies, operands[:2])] if op in ("*", Operation.MULTIPLY_24) else []


def _short_terms(expr: tree.Expr) -> Sequence[tree.Expr]:
    """Those of a sum of fewer than 64 bits, which the compiler may merge into a wide one."""
    op, operands = _operation(expr)
    return operands if op in ("+", "-", Operation.MULTIPLY_24) and _bits(expr.type) < 64 else []


def _kept_narrow(expr: tree.Expr) -> Sequence[tree.Expr]:
    """The operands that, if they are narrow, let the compiler work out the result narrow."""
    op, operands = _operation(expr)
    if op in (">>", "/", "%"):
        return operands[:1]
    if op in ("+", "-") and not all(map(_varies, operands)):  # it multiplies the constant out
        return operands
    return operands if op in ("&", "|", "^", Operation.ABS, *LIMITING) else []


def _varies(expr: tree.Expr) -> bool:
    return peek(expr, through_variables=True) is None


def _bits(type_: Type | None) -> int:
    """Of an integer, or of each in a vector; 0 for any other type."""
    return type_.element.bits if isinstance(type_, Numeric) and not type_.element.floating else 0
