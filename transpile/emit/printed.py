"""The text of an expression, with how tightly it binds, so that no parenthesis is needless."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .marks import unmarked

COMMA, ASSIGNMENT, CONDITIONAL, UNARY, POSTFIX = 0, 1, 2, 13, 14
BINARY = {
    op: level
    for level, ops in enumerate(
        ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"], start=3
    )
    for op in ops.split()
}


class Printed(NamedTuple):
    text: str  # marked: see marks.py
    precedence: int = POSTFIX

    def at(self, precedence: int) -> str:
        """The text, in parentheses if it binds less tightly than this."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def call(callee: str, arguments: Iterable[Printed]) -> Printed:
    """`callee` may be a cast, as some built-ins are."""
    texts = [argument.at(ASSIGNMENT) for argument in arguments]
    return Printed(f"{callee}({', '.join(texts)})", UNARY if callee[:1] in "(-~!" else POSTFIX)


def infix(left: Printed, op: str, right: Printed) -> Printed:
    level = BINARY[op]
    return Printed(f"{left.at(level)} {op} {right.at(level + 1)}", level)


def prefix(op: str, operand: Printed) -> Printed:
    text = operand.at(UNARY)
    pastes = op[-1] in "+-&" and unmarked(text[:400]).startswith(op[-1])
    return Printed(f"{op}{' ' * pastes}{text}", UNARY)


def cast(type_name: str, operand: Printed) -> Printed:
    return Printed(f"({type_name}){operand.at(UNARY)}", UNARY)


def assignment(target: Printed, op: str, value: Printed) -> Printed:
    return Printed(f"{target.at(UNARY)} {op}= {value.at(ASSIGNMENT)}", ASSIGNMENT)
