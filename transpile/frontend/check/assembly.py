"""Takes a parsed `asm` statement, and gives a `tree.Asm` with checked operands.

Its text is left to the assembler.
"""

from __future__ import annotations

from ...language import tree
from ...language.types import Pointer, Scalar
from ..parse import syntax
from . import conversions, expressions, literals, operators
from .context import Context, start


def check(cx: Context, node: syntax.Asm) -> tree.Stmt:
    outputs, inputs, clobbers = [*node.sections, [], [], []][:3]
    return tree.Asm(
        literals.string(cx, node.template),
        [_operand(cx, operand, output=True) for operand in outputs],
        [_operand(cx, operand, output=False) for operand in inputs],
        [_as_written(clobber) for clobber in clobbers],
        node.volatile,
        extended=bool(node.sections),
        span=node.coord,
    )


def _operand(cx: Context, node: syntax.AsmOperand, *, output: bool) -> tree.AsmOperand:
    constraint = literals.string(cx, node.constraint)
    if constraint.value.startswith((b"=", b"+")) != output:
        rule = "an output's constraint starts" if output else "only an output's constraint starts"
        cx.fail(constraint, f"{rule} with '=' or '+'")
    value = expressions.check(cx, node.value)
    if output:
        operators.check_modifiable(cx, value, start(value))
    else:
        value = conversions.within_64_bits(conversions.value(cx, value))
    if not isinstance(value.type, Scalar | Pointer):
        cx.fail(value, f"an operand of 'asm' must be a scalar, not '{value.type.unqualified()}'")
    return tree.AsmOperand(_as_written(node.constraint), value, node.name, span=node.coord)


def _as_written(strings: syntax.Strings) -> str:
    return " ".join(piece.value for piece in strings.pieces)
