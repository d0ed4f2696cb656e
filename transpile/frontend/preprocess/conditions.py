"""Evaluates the integer expression of an `#if`, once its macros are expanded.

Precedence climbing over 64-bit values, each signed or unsigned as C99 6.10.1 says. An operand that
is not evaluated is still parsed, but cannot divide by zero.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ...language import clang
from ...language.limits import MAX_NESTING
from ...language.source import Token, TokenKind

QUERIES = ("__has_include", "__has_attribute", "__has_builtin", "__has_feature", "__has_extension")

_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
_Operations = dict[str, Callable[[int, int], int]]
_COMPARISONS: _Operations = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: _Operations = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_INTEGER = re.compile(
    r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]{0,30})(u?l{0,2}|l{1,2}u)", re.IGNORECASE
)
_CHARACTER = re.compile(r"\\x([0-9a-fA-F]+)|\\([0-7]{1,3})|\\(.)|(.)")
_ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))


class ConditionError(Exception):
    def __init__(self, at: Token, message: str) -> None:
        self.at = at
        self.message = message


class _Value(NamedTuple):
    number: int
    unsigned: bool = False


def _wrapped(number: int, unsigned: bool) -> _Value:
    bias = 0 if unsigned else 1 << 63
    return _Value((number + bias) % (1 << 64) - bias, unsigned)


def answer_queries(
    tokens: list[Token],
    is_defined: Callable[[str], bool],
    has_include: Callable[[Token, list[Token]], bool],
) -> list[Token]:
    """Replaces `defined X`, `__has_include(...)` and the like by 0 or 1."""
    result: list[Token] = []
    waiting = tokens[::-1]
    while waiting:
        token = waiting.pop()
        if token.text != "defined" and token.text not in QUERIES:
            result.append(token)
            continue
        operand = _operand(token, waiting)
        if token.text == "__has_include":
            answer = has_include(token, operand)
        elif len(operand) != 1 or operand[0].kind is not TokenKind.IDENTIFIER:
            raise ConditionError(token, f"'{token.text}' needs one name")
        elif token.text == "defined":
            answer = is_defined(operand[0].text)
        else:
            answer = clang.has(token.text, operand[0].text)
        result.append(replace(token, kind=TokenKind.NUMBER, text=str(int(answer))))
    return result


def _operand(query: Token, waiting: list[Token]) -> list[Token]:
    """Takes the next token, or what the next parentheses hold."""
    if not waiting or waiting[-1].text != "(":
        return [waiting.pop()] if waiting else []
    taken = []
    while waiting and waiting[-1].text != ")":
        taken.append(waiting.pop())
    if not waiting:
        raise ConditionError(query, f"expected ')' after the operand of '{query.text}'")
    waiting.pop()
    return taken[1:]


def evaluate(tokens: list[Token], after: Token) -> int:
    """The value of the tokens that follow `after`. Raises `ConditionError`."""
    parser = _Parser(tokens, after)
    value = parser.expression(0, live=True, depth=0)
    if parser.waiting:
        extra = parser.waiting[-1]
        raise ConditionError(extra, f"expected an operator before '{extra.text}'")
    return value.number


class _Parser:
    def __init__(self, tokens: list[Token], after: Token) -> None:
        self.waiting = tokens[::-1]
        self.last = after

    def take(self, what: str, exactly: str = "") -> Token:
        if not self.waiting or (exactly and self.waiting[-1].text != exactly):
            raise ConditionError(self.last, f"expected {what} after '{self.last.text}'")
        self.last = self.waiting.pop()
        return self.last

    def expression(self, lowest: int, live: bool, depth: int) -> _Value:
        left = self.operand(live, depth)
        while self.waiting and (level := _PRECEDENCE.get(self.waiting[-1].text, -1)) >= lowest:
            op = self.take("an operator")
            truth = bool(left.number)
            if op.text == "?":
                then = self.expression(0, live and truth, depth + 1)
                self.take("':'", ":")
                otherwise = self.expression(level, live and not truth, depth + 1)
                chosen = then if truth else otherwise
                left = _wrapped(chosen.number, then.unsigned or otherwise.unsigned)
            elif op.text in ("&&", "||"):
                decided = truth == (op.text == "||")
                right = self.expression(level + 1, live and not decided, depth + 1)
                left = _Value(int(truth if decided else bool(right.number)))
            else:
                left = _apply(op, left, self.expression(level + 1, live, depth + 1), live)
        return left

    def operand(self, live: bool, depth: int) -> _Value:
        token = self.take("a value")
        if depth > MAX_NESTING:
            raise ConditionError(token, f"nested deeper than the limit of {MAX_NESTING}")
        if token.text == "(":
            value = self.expression(0, live, depth + 1)
            self.take("')'", ")")
            return value
        if token.text in ("+", "-", "~", "!"):
            number, unsigned = self.operand(live, depth + 1)
            if token.text == "!":
                return _Value(int(not number))
            return _wrapped({"+": number, "-": -number, "~": ~number}[token.text], unsigned)
        match token.kind:
            case TokenKind.NUMBER:
                return _integer(token)
            case TokenKind.CHARACTER:
                return _character(token)
            case TokenKind.IDENTIFIER if self.waiting and self.waiting[-1].text == "(":
                raise ConditionError(token, f"'{token.text}' is not a function-like macro")
            case TokenKind.IDENTIFIER:
                return _Value(int(token.text == "true"))
        raise ConditionError(token, f"expected a value, not '{token.text}'")


def _apply(op: Token, left: _Value, right: _Value, live: bool) -> _Value:
    if op.text == ",":
        return right
    if op.text in ("<<", ">>"):
        count = min(abs(right.number), 64)
        leftwards = (op.text == "<<") == (right.number >= 0)
        return _wrapped(left.number << count if leftwards else left.number >> count, left.unsigned)
    unsigned = left.unsigned or right.unsigned
    a, b = _wrapped(left.number, unsigned).number, _wrapped(right.number, unsigned).number
    if op.text in _COMPARISONS:
        return _Value(int(_COMPARISONS[op.text](a, b)))
    if op.text in _ARITHMETIC:
        return _wrapped(_ARITHMETIC[op.text](a, b), unsigned)
    if not b:
        if live:
            raise ConditionError(op, "division by zero")
        return _Value(0, unsigned)
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return _wrapped(quotient if op.text == "/" else a - quotient * b, unsigned)


def _integer(token: Token) -> _Value:
    parts = _INTEGER.fullmatch(token.text)
    if not parts:
        raise ConditionError(token, f"'{token.text}' is not an integer constant")
    digits = parts[1]
    number = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    if number >> 64:
        raise ConditionError(token, f"'{token.text}' does not fit in 64 bits")
    return _Value(number, "u" in parts[2].lower() or bool(number >> 63))


def _character(token: Token) -> _Value:
    codes = [
        int(hexadecimal or octal, 16 if hexadecimal else 8)
        if hexadecimal or octal
        else ord(plain or _ESCAPES.get(escaped, escaped))
        for hexadecimal, octal, escaped, plain in _CHARACTER.findall(token.text.lstrip("L")[1:-1])
    ]
    if not codes:
        raise ConditionError(token, "the character constant is empty")
    if token.text[0] == "L":
        return _wrapped(codes[-1], False)
    return _Value(int.from_bytes(bytes(code & 255 for code in codes[-4:]), "big", signed=True))
