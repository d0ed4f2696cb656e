"""Makes all the variants of a kernel round alike, so that choosing among them changes no bit.

Variants are compiled with `--fmad=false`, and get their fused operations from lower/contraction.py.
That leaves division and the math functions, which the hardware approximates but the compiler
computes exactly where it knows the operands. An argument that is built in, or the counter of a loop
that is unrolled, is known in one variant and not in the next. So it is hidden in all:

    sum / (float)n + sqrt(in[i]) * exp(1.0f)       sum / cl_unknown((float)n) + ...

An integer divisor is hidden only if it is zero: the compiler deletes the code that follows that.
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.folding import folds
from ...language.types import Numeric, is_wide
from ...lower import rewrites
from ...lower.contraction import contract
from ...lower.expressions import is_floating
from ..legalize.overloads import exact
from ..module import Module
from ..nodes import Helper, Intrinsic
from .known import approximated, constants, hidden, is_single


def fuse_products(module: Module) -> None:
    if module.is_variant and module.program.options.optimize:
        module.items = [
            contract(item) if isinstance(item, tree.FunctionDefinition) else item
            for item in module.items
        ]


def hide_constant_operands(module: Module) -> None:
    if not (module.is_variant and module.program.options.optimize):
        return
    module.rewrite(tree.Assign, _plain, lambda node: node.op == "/" and is_single(node.operation))
    chosen: dict[tree.Expr, list[bool]] = {}
    fixed = module.static_nodes()

    def may_be_known(operand: tree.Expr) -> bool:
        varies = isinstance(operand.type, Numeric) and not folds(operand)
        return varies and constants(module).may_be(operand)

    def choose(node: tree.Expr) -> bool:
        if node in fixed or not (module.function and (operands := approximated(node))):
            return False
        chosen[module.origin(node)] = list(map(may_be_known, operands))
        return any(chosen[module.origin(node)])

    def change(node: tree.Binary | tree.BuiltinCall) -> tree.Expr:
        pairs = zip(approximated(node), chosen[module.origin(node)], strict=True)
        operands = [hidden(operand) if hides else operand for operand, hides in pairs]
        if isinstance(node, tree.Binary):
            return replace(node, left=operands[0], right=operands[1])
        return replace(node, arguments=operands)

    module.rewrite(tree.Binary, change, choose)
    module.rewrite(tree.BuiltinCall, change, choose)


def hide_zero_divisors(module: Module) -> None:
    if not (module.schedule.constants or module.schedule.unroll > 1):
        return
    fixed = module.static_nodes()

    def divides(node: tree.Binary | tree.Assign) -> bool:
        divisor = node.right if isinstance(node, tree.Binary) else node.value
        if node.op not in ("/", "%") or node in fixed or not module.function:
            return False
        return not (is_floating(divisor.type) or is_wide(divisor.type) or folds(divisor))

    def guarded(divisor: tree.Expr) -> tree.Expr:
        type_ = divisor.type.unqualified()
        assert isinstance(type_, Numeric)
        return Intrinsic(Helper("unknown.divisor", (type_.element,)), [exact(divisor)], type=type_)

    module.rewrite(tree.Binary, lambda node: replace(node, right=guarded(node.right)), divides)
    module.rewrite(tree.Assign, lambda node: replace(node, value=guarded(node.value)), divides)


def _plain(node: tree.Assign) -> tree.Expr:
    return replace(rewrites.as_plain_assignment(node), span=node.span)
