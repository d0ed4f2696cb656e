"""The code of an expression, with how tightly it binds, so that no parenthesis is needless."""

from __future__ import annotations

from collections.abc import Iterable

from ..language.source import Span
from .code import Code, first_spelling, joined, spanned

COMMA, ASSIGNMENT, CONDITIONAL, UNARY, POSTFIX = 0, 1, 2, 13, 14
BINARY = {
    op: level
    for level, ops in enumerate(
        ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"], start=3
    )
    for op in ops.split()
}


class Printed:
    __slots__ = ("code", "precedence")

    def __init__(self, code: Code, precedence: int = POSTFIX) -> None:
        self.code, self.precedence = code, precedence

    def at(self, precedence: int) -> Code:
        """The code, in parentheses if it binds less tightly than this."""
        return self.code if self.precedence >= precedence else ("(", self.code, ")")

    def spanned(self, span: Span | None) -> Printed:
        return Printed(spanned(self.code, span), self.precedence) if span else self


def call(callee: Code, arguments: Iterable[Printed]) -> Printed:
    """`callee` may be a cast, as some built-ins are."""
    given = joined(", ", [argument.at(ASSIGNMENT) for argument in arguments])
    is_prefix = isinstance(callee, str) and callee[:1] in "(-~!"
    return Printed((callee, "(", given, ")"), UNARY if is_prefix else POSTFIX)


def infix(left: Printed, op: str, right: Printed) -> Printed:
    level = BINARY[op]
    return Printed((left.at(level), f" {op} ", right.at(level + 1)), level)


def prefix(op: str, operand: Printed) -> Printed:
    code = operand.at(UNARY)
    pastes = op[-1] in "+-&" and first_spelling(code).startswith(op[-1])
    return Printed((f"{op} " if pastes else op, code), UNARY)


def postfix(operand: Printed, *parts: Code) -> Printed:
    return Printed((operand.at(POSTFIX), *parts))


def cast(type_name: Code, operand: Printed) -> Printed:
    return Printed(("(", type_name, ")", operand.at(UNARY)), UNARY)


def assignment(target: Printed, op: str, value: Printed) -> Printed:
    return Printed((target.at(UNARY), f" {op}= ", value.at(ASSIGNMENT)), ASSIGNMENT)
