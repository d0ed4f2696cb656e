"""Keeps nvcc 13 from assuming that a `char` or `short` in an address has not wrapped around.

It takes `p[(char)(i + 16)]` to lie 16 elements after `p[(char)i]`. Unrolling and bundles make such
pairs out of a single access. It cannot if it does not see where the value comes from:

    table[128 + (char)(i * 7)]        table[128 + cl_opaque((signed char)(i * 7))]

Values that are all of one sign differ by what nvcc thinks, so they are left alone.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...analysis.flow import ValueFlow
from ...analysis.ranges import Ranges
from ...language import tree
from ...language.builtins import Operation
from ...language.folding import folds
from ...language.types import INT, Array, Numeric, Pointer, Scalar, Type, is_integer
from ...language.walk import unconverted, without_casts, without_parens
from ..module import Module
from .products import opaque

_LINEAR = ("+", "-", "*", "<<", "~")


def is_small_signed(type_: Type) -> bool:
    return (
        isinstance(type_, Scalar) and type_.signed and is_integer(type_) and type_.size < INT.size
    )


def hide_wrapped_indexes(module: Module) -> None:
    if not any(is_small_signed(node.type) for node in module.find(tree.Expr)):
        return
    flow, terms = module.flow(), set[tree.Expr]()
    inputs = {p for kernel in module.kernels for p in kernel.parameters if not flow.given(p)}

    def note_term(expr: tree.Expr) -> bool:
        if found := is_small_signed(expr.type):
            terms.add(expr)
        return found

    find_terms = flow.search(note_term, _linear_operands)
    for node in map(module.origin, module.find(tree.Expr)):
        for offset in () if _is_never_negative(node, inputs) else _offsets(node):
            find_terms(offset)
    if hidden := _of_either_sign(module, flow, terms):
        module.rewrite(tree.Expr, opaque, lambda node: module.origin(node) in hidden)


def _of_either_sign(module: Module, flow: ValueFlow, terms: set[tree.Expr]) -> set[tree.Expr]:
    """Those that may have wrapped, too."""
    if not (wrapped := list(filter(flow.search(_may_wrap), terms))):
        return set()
    ranges = module.info.remember(Ranges, lambda: Ranges(module.program))
    return {term for term in wrapped if ranges.of(term).least < 0 <= ranges.of(term).greatest}


def _offsets(node: tree.Expr) -> Sequence[tree.Expr]:
    """The integers that it adds to an address."""
    match node:
        case tree.Index(_, index):
            return [index]
        case tree.Binary(_, one, other) | tree.Assign("+" | "-", one, other):
            moves = isinstance(node.type, Pointer)
            return [side for side in (one, other) if moves and is_integer(side.type)]
        case tree.BuiltinCall(overload, arguments):
            named = overload.named(arguments)
            return [named["offset"]] if "offset" in named else []
    return []


def _is_never_negative(node: tree.Expr, buffers: set[tree.Variable]) -> bool:
    """Whether it indexes a whole array or buffer by a small integer alone."""
    if not isinstance(node, tree.Index):
        return False
    base, index = without_casts(node.base), unconverted(without_parens(node.index))
    is_whole = isinstance(base.type, Array) or getattr(base, "symbol", None) in buffers
    return is_whole and is_small_signed(index.type)


def _linear_operands(expr: tree.Expr) -> Sequence[tree.Expr]:
    match expr:
        case tree.Binary(op, left, right) if op in _LINEAR:
            return [left, right]
        case tree.Unary(op, operand) | tree.Assign(op, _, operand) if op in _LINEAR:
            return [operand]
        case tree.BuiltinCall(overload, arguments):
            copies = (Operation.MULTIPLY_24, Operation.CONVERT)
            return arguments if overload.row.operation in copies else []
    return []


def _may_wrap(expr: tree.Expr) -> bool:
    """Whether it computes a small integer from others. One that is only loaded has no relatives."""
    element = expr.type.element if isinstance(expr.type, Numeric) else expr.type
    if not is_small_signed(element) or folds(expr):
        return False
    match expr:
        case tree.Cast(operand) | tree.BuiltinCall(_, [operand]):
            source = without_casts(operand)
            is_loaded = (
                isinstance(source, tree.Index | tree.Deref) and source.type.space == "global"
            )
            return isinstance(source.type, Numeric) and not (
                source.type.element.floating or is_loaded
            )
    return isinstance(expr, tree.Step) or bool(_linear_operands(expr))
