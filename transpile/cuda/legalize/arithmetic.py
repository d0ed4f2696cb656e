"""Rewrites the arithmetic that C++ or nvcc lacks, or would do differently.

p + 1                          (void *)((unsigned char *)p + 1)      for a `void *`
a * b    with FP_CONTRACT ON   __fmul_rn(a, b)                       if no sum stands around it
t[wide]                        t[(long long)wide]                    for 128 bits
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...language import tree
from ...language.folding import folds, holds
from ...language.types import (
    FLOAT,
    HALF,
    INT,
    LONG,
    UCHAR,
    ULONG,
    Pointer,
    Type,
    Vector,
    Void,
    is_integer,
    is_wide,
)
from ...language.walk import children, map_children, without_parens, without_spans
from ...lower import rewrites
from ...lower.expressions import has_operator, is_floating, lower_expressions
from .. import nodes
from ..module import Module
from .jumps import cases
from .wrapping import is_small_signed


def is_void_pointer(type_: Type) -> bool:
    return isinstance(type_, Pointer) and isinstance(type_.target, Void)


def rounding_of(op: str, type_: Type, mode: tree.FloatMode) -> str:
    """A directed mode, or "alone" for an operation that must not fuse; else nothing."""
    if not (is_floating(type_) and op in ("+", "-", "*", "/")):
        return ""
    if mode.rounding != "rte":
        return mode.rounding
    return "alone" if mode.contract == "off" and op != "/" else ""


def lower_operators(module: Module) -> None:
    """The pass that both targets share."""
    module.items = [lower_expressions(item, _is_native) for item in module.items]


def _is_native(node: tree.Assign | tree.Step) -> bool:
    """Whether C++, or an operator of ours, updates an object as OpenCL C does."""
    if isinstance(node, tree.Step):
        overflows = is_small_signed(node.type)  # nvcc takes it that `++` never wraps, unlike `+= 1`
        special = overflows or is_void_pointer(node.type) or is_wide(node.type)
        return has_operator(node) and not special
    target, operation = without_parens(node.target), node.operation or node.type
    if rounding_of(node.op, operation, node.mode):
        return False
    is_half = target.type.unqualified() == operation.unqualified() == HALF
    if isinstance(target.type, Vector) or (is_half and node.op != "/"):
        whole = rewrites.flattened(target)[0] if isinstance(target, tree.Swizzle) else target
        return rewrites.is_place(whole) and not (whole.type.volatile or rewrites.is_packed(whole))
    by_zero = node.op in ("/", "%") and is_integer(operation) and may_be_constant_zero(node.value)
    special = is_void_pointer(target.type) or is_wide(target.type) or is_wide(operation)
    return has_operator(node) and not (by_zero or special)


def may_be_constant_zero(divisor: tree.Expr) -> bool:
    """A GPU never traps, but its compiler deletes code that divides by a constant zero."""
    return folds(divisor) and not holds(divisor, "!=", 0, through_variables=True)


def lower_void_pointers(module: Module) -> None:
    def change(node: tree.Binary) -> tree.Expr:
        left, right = (
            nodes.cast(side, Pointer(UCHAR)) if is_void_pointer(side.type) else side
            for side in (node.left, node.right)
        )
        moved = replace(node, left=left, right=right, span=None)
        return replace(nodes.cast(moved, node.type), span=node.span)

    module.rewrite(
        tree.Binary,
        change,
        lambda n: (
            n.op in ("+", "-") and (is_void_pointer(n.left.type) or is_void_pointer(n.right.type))
        ),
    )


def lower_wide_integers(module: Module) -> None:
    """They may be a class (templates/cuda/int128.j2), which is no index,
    shift count, address or `switch` value."""

    def narrow(expr: tree.Expr, type_: Type = LONG) -> tree.Expr:
        return nodes.cast(expr, type_) if is_wide(expr.type) else expr

    def change(node: tree.Node) -> tree.Node:
        match node:
            case tree.Index(_, index):
                return replace(node, index=narrow(index))
            case tree.Binary("<<" | ">>", _, count):
                return replace(node, right=narrow(count, INT))
            case tree.Binary(_, left, right) if isinstance(node.type, Pointer):
                return replace(node, left=narrow(left), right=narrow(right))
            case tree.Assign(op, _, value) if op in ("<<", ">>") or isinstance(node.type, Pointer):
                return replace(node, value=narrow(value))
            case tree.Cast(operand) if isinstance(operand.type, Pointer):
                return replace(node, operand=nodes.cast(operand, ULONG))
            case tree.Cast(operand) if isinstance(node.type, Pointer):
                return replace(node, operand=narrow(operand))
            case tree.Cast(operand) if HALF in (operand.type.unqualified(), node.type):
                return replace(node, operand=nodes.cast(operand, FLOAT))
            case tree.Cast(mode=mode) if is_floating(node.type) and mode.rounding != "rte":
                module.refuse(node, "CUDA rounds a 128-bit integer only to nearest")
        return node

    def is_chosen(node: tree.Expr) -> bool:
        return is_wide(node.type) or any(is_wide(getattr(c, "type", None)) for c in children(node))

    if any(is_wide(node.type) for node in module.find(tree.Expr)):
        module.rewrite(tree.Expr, change, is_chosen)
        module.rewrite(tree.Switch, _by_number, lambda node: is_wide(node.value.type))


def _by_number(node: tree.Switch) -> tree.Switch:
    """Switches on the number of the label that matches, or on 0."""
    temporaries, labels = rewrites.Temporaries(), [c for c in cases(node.body) if c.value]
    value = temporaries.hold("value", node.value)
    number: tree.Expr = tree.Literal(0, type=INT)
    for position, case in enumerate(labels, 1):
        assert case.value
        first, last = without_spans(case.value), without_spans(case.last or case.value)
        above, below = (
            tree.Binary("<=", a, b, type=INT) for a, b in ((first, value), (value, last))
        )
        matches = tree.Binary("&&", above, below, type=INT)
        number = tree.Conditional(matches, tree.Literal(position, type=INT), number, type=INT)

    def renumbered(old: Any) -> Any:
        new = map_children(old, renumbered)
        if old in labels:
            return replace(new, value=tree.Literal(labels.index(old) + 1, type=INT), last=None)
        return new

    return replace(node, value=temporaries.then(number), body=renumbered(node.body))


def limit_contraction(module: Module) -> None:
    """nvcc fuses any product with any sum, where the pragma allows that within an expression."""
    if module.program.options.unsafe_math:
        return
    every: list[Any] = [*module.find(tree.Binary), *module.find(tree.Assign)]
    operations = [node for node in every if node.mode.contract == "on"]
    # The operand of a sum may fuse with it, and that of another operator can reach no sum.
    users = (n for n in operations if isinstance(n, tree.Binary) or n.op in ("+", "-"))
    terms = {without_parens(c) for n in users for c in children(n) if isinstance(c, tree.Expr)}

    def change(node: Any) -> Any:
        return replace(node, mode=replace(node.mode, contract="off"))

    if alone := {node for node in operations if node.op == "*" and node not in terms}:
        module.rewrite(tree.Expr, change, alone.__contains__)
