"""The values of constant expressions.

Folding follows the typed tree, where every conversion is a node, so each step computes in one
type: integers wrap, shift counts are masked, and a floating-point result is rounded once, in the
mode that holds where the operation stands. A vector is a tuple of lanes.

This is the one place that evaluates constants, so it also records which values were used. Code that
was chosen for a value is wrong once a macro in that value is edited; the layout guards such macros.

| To | Call | Recorded |
| --- | --- | --- |
| use a value | `fold(e)` | the expression |
| depend on a comparison only | `holds(e, "<", 32)` | the comparison, if it holds |
| use a size, a length or an offset | `size_of(type)` | the lengths of its arrays |
| report a fault, or choose what is right for any value | `peek(e)` | nothing |
"""

from __future__ import annotations

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import field
from typing import TYPE_CHECKING, Any

from . import tree
from .classes import node
from .types import INT, Array, Handle, Numeric, Scalar, Space, Struct, Type, Vector

if TYPE_CHECKING:
    from fractions import Fraction

Number = int | float
Value = Number | tuple[Number, ...]

# Bits of precision, and the exponents of the smallest and the largest normal number.
_FORMATS = {16: (11, -14, 15), 32: (24, -126, 127), 64: (53, -1022, 1023)}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_TESTS: dict[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}


@node
class Observed:
    """What has been taken for granted about constants."""

    values: list[tree.Expr] = field(default_factory=list)
    conditions: list[tuple[tree.Expr, str, int]] = field(default_factory=list)


_observed: ContextVar[Observed | None] = ContextVar("observed", default=None)


@contextmanager
def observing() -> Iterator[Observed]:
    """Records the constants that this thread uses inside the `with`."""
    record = Observed()
    outer = _observed.set(record)
    try:
        yield record
    finally:
        _observed.reset(outer)


def observed() -> Observed:
    """The record that is being made, or else an empty one."""
    return _observed.get() or Observed()


def fold(expr: tree.Expr, *, through_variables: bool = False) -> Value | None:
    """The value, or None if it is not constant or divides an integer by zero.

    `through_variables` also reads the initialisers of variables that cannot change.
    """
    value = peek(expr, through_variables=through_variables)
    if value is not None and (record := _observed.get()):
        record.values.append(expr)
    return value


def holds(expr: tree.Expr, op: str, bound: int, *, through_variables: bool = False) -> bool:
    """Whether it is a scalar constant for which `expr op bound` is true."""
    value = peek(expr, through_variables=through_variables)
    if not (isinstance(value, int | float) and _TESTS[op](value, bound)):
        return False
    observed().conditions.append((expr, op, bound))
    return True


def size_of(type_: Type) -> int:
    """The size in bytes, for code that will have it as a number."""
    pending, seen, record = [type_], set(), observed()
    while pending:
        match pending.pop():
            case Array(element, _, written):
                pending.append(element)
                if written:
                    record.values.append(written)
            case Struct(inner) if inner not in seen:
                seen.add(inner)
                pending += [member.type for member in inner.fields or ()]
    return type_.size


def peek(expr: tree.Expr, *, through_variables: bool = False) -> Value | None:
    """What `fold` gives, with no record."""
    try:
        lanes = _Folder(through_variables).lanes(expr)
    except _NotConstantError:
        return None
    return tuple(lanes) if isinstance(expr.type, Vector) else lanes[0]


def folds(expr: tree.Expr) -> bool:
    """Whether it has a constant value, also through variables. Nothing is recorded."""
    return peek(expr, through_variables=True) is not None


def initial_value(place: tree.Expr) -> tree.Expr | None:
    """What a variable that cannot change, or a part of one, was initialised with."""
    try:
        return _Folder(through_variables=True).initializer(place)
    except _NotConstantError:
        return None


def convert(value: Number, type_: Scalar, rounding: str = "rte") -> Number:
    """A number as a cast to `type_` leaves it. A float too large for an integer saturates."""
    if type_.floating:
        return round_float(value, type_, rounding)
    if type_.name == "bool":
        return int(value != 0)
    if isinstance(value, float):
        return 0 if math.isnan(value) else int(min(max(value, type_.least), type_.greatest))
    return (value - type_.least) % (1 << type_.bits) + type_.least


def round_float(value: Number | Fraction, type_: Scalar, rounding: str = "rte") -> float:
    """An exact number, rounded to `half`, `float` or `double`."""
    if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    precision, lowest, highest = _FORMATS[type_.bits]
    top, bottom = value.as_integer_ratio()
    top = abs(top)
    exponent = top.bit_length() - bottom.bit_length()
    exponent -= (top << max(-exponent, 0)) < (bottom << max(exponent, 0))
    unit = max(exponent, lowest) - precision + 1
    bottom <<= max(unit, 0)
    units, rest = divmod(top << max(-unit, 0), bottom)
    outward = rounding == ("rtp" if value > 0 else "rtn")
    if rounding == "rte":
        units += 2 * rest + units % 2 > bottom
    elif outward and rest:
        units += 1
    if units.bit_length() + unit <= highest + 1:
        size = math.ldexp(units, unit)
    elif outward or rounding == "rte":
        size = math.inf
    else:
        size = math.ldexp((1 << precision) - 1, highest - precision + 1)
    return size if value > 0 else -size


class _NotConstantError(Exception):
    pass


class _Folder:
    def __init__(self, through_variables: bool) -> None:
        self.through_variables = through_variables
        self.stored: dict[tree.Expr, list[Number] | None] = {}  # None while it is being folded

    def lanes(self, expr: tree.Expr) -> list[Number]:
        type_ = _numeric(expr.type)
        element, width = type_.element, type_.width
        match expr:
            case tree.Literal(value) | tree.Measure(value=value):
                return [value]
            case tree.Name(tree.Enumerator(value=value)):
                return [value]
            case tree.Paren(inner) | tree.CompoundLiteral(inner):
                return self.lanes(inner)
            case tree.Cast(operand, mode=mode):
                lanes = [convert(x, element, mode.rounding) for x in self.lanes(operand)]
                return lanes * (width // len(lanes))
            case tree.Unary(op, operand):
                return [_unary(op, x, type_) for x in self.lanes(operand)]
            case tree.Binary():
                return self._binary(expr, type_)
            case tree.Conditional():
                return self._conditional(expr, type_)
            case tree.VectorLiteral(parts):
                lanes = [x for part in parts for x in self.lanes(part)]
                return lanes * (width // len(lanes))
            case tree.InitList(positions, items):
                lanes = [convert(0, element)] * width
                for position, item in zip(positions, items, strict=True):
                    lanes[position] = self.lanes(item)[0]
                return lanes
            case tree.Swizzle(base, chosen, arrow=False):
                lanes = [*self.lanes(base), convert(0, element)]
                return [lanes[lane] for lane in chosen]
        initializer = self.initializer(expr)
        return [convert(0, element)] * width if initializer is None else self._once(initializer)

    def _binary(self, expr: tree.Binary, result: Numeric) -> list[Number]:
        op, left = expr.op, self.lanes(expr.left)
        if op in ("&&", "||") and result.width == 1 and bool(left[0]) == (op == "||"):
            return [int(op == "||")]
        pairs = zip(left, self.lanes(expr.right), strict=True)
        if test := _TESTS.get(op):
            return [_truth(test(a, b), result) for a, b in pairs]
        if result.element.floating:
            return [_floating(op, a, b, result.element, expr.mode.rounding) for a, b in pairs]
        return [_integer(op, int(a), int(b), result.element) for a, b in pairs]

    def _conditional(self, expr: tree.Conditional, result: Numeric) -> list[Number]:
        condition = self.lanes(expr.condition)
        if len(condition) == 1 and not condition[0]:
            return self.lanes(expr.otherwise)
        if expr.then:
            then = self.lanes(expr.then)
        else:
            then = [convert(x, result.element) for x in condition]
            then *= result.width // len(then)
        if len(condition) == 1:
            return then
        top = _numeric(expr.condition.type).element.bits - 1
        choices = zip(condition, then, self.lanes(expr.otherwise), strict=True)
        return [a if int(mask) >> top else b for mask, a, b in choices]

    def initializer(self, place: tree.Expr) -> tree.Expr | None:
        """What an unchanging object was given, or None if its initialiser left it zero."""
        match place:
            case tree.Name(tree.Variable(type=held, initializer=tree.Expr() as initializer)):
                fixed = (held.const or held.space is Space.CONSTANT) and not held.volatile
                if fixed and self.through_variables:
                    return initializer
            case tree.Paren(inner):
                return self.initializer(inner)
            case tree.Index(base, index):
                position = int(self.lanes(index)[0])
                if 0 <= position * place.type.size < base.type.size:
                    return _item(self.initializer(base), position)
            case tree.Member(base, member, arrow=False):
                record = getattr(base.type, "record", None)
                if record and record.keyword == "struct" and not member.type.volatile:
                    return _item(self.initializer(base), record.fields.index(member))
        raise _NotConstantError

    def _once(self, initializer: tree.Expr) -> list[Number]:
        if initializer not in self.stored:
            self.stored[initializer] = None
            self.stored[initializer] = self.lanes(initializer)
        if (lanes := self.stored[initializer]) is None:
            raise _NotConstantError
        return lanes


def _item(whole: tree.Expr | None, position: int) -> tree.Expr | None:
    if whole is None:
        return None
    if not isinstance(whole, tree.InitList):
        raise _NotConstantError
    found = bisect_left(whole.positions, position)
    return whole.items[found] if whole.positions[found : found + 1] == [position] else None


def _numeric(type_: Type) -> Numeric:
    if isinstance(type_, Numeric):
        return type_
    if isinstance(type_, Handle):
        return INT
    raise _NotConstantError


def _truth(holds: bool, result: Numeric) -> int:
    return int(holds) if result.width == 1 else -holds


def _unary(op: str, value: Number, result: Numeric) -> Number:
    if op == "!":
        return _truth(not value, result)
    return convert({"+": value, "-": -value}[op] if op != "~" else ~int(value), result.element)


def _integer(op: str, a: int, b: int, type_: Scalar) -> Number:
    if op in ("<<", ">>"):
        count = b % type_.bits
        return convert(a << count if op == "<<" else a >> count, type_)
    if op in ("/", "%"):
        if b == 0:
            raise _NotConstantError
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return convert(quotient if op == "/" else a - quotient * b, type_)
    return convert(_ARITHMETIC[op](a, b), type_)


def _floating(op: str, a: float, b: float, type_: Scalar, rounding: str) -> float:
    if op == "/" and b == 0:
        return a * math.copysign(math.inf, b)
    nearest: float = _ARITHMETIC[op](a, b)
    if not (math.isfinite(a) and math.isfinite(b)):
        return nearest
    from fractions import Fraction  # slow to import

    if exact := _ARITHMETIC[op](Fraction(a), Fraction(b)):
        return round_float(exact, type_, rounding)
    if rounding == "rtn" and op in "+-":  # an exact zero is negative, unless both terms are +0
        return -float(_ARITHMETIC[op](-a, -b))
    return nearest
