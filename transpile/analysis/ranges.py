"""Takes a program, and gives an interval that holds every value of any of its integer expressions.

    for (int i = 0; i < 8; i++) out[i] = i * 8 + (x & 3);       i * 8 + (x & 3) is in [0, 59]

A variable holds all that it is given anywhere, less what a comparison around the use rules out.
Intervals of `unsigned long long` are those of its bits read as signed, so that a negative number
stays small when it is converted to that type. The constants that an answer rests on are folded,
which records them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..language import tree
from ..language.builtins import LIMITING, Operation
from ..language.folding import convert, fold
from ..language.types import (
    BOOL,
    LONG,
    LONGLONG,
    ULONG,
    Scalar,
    Space,
    Type,
    innermost,
    is_integer,
    is_wide,
)
from ..language.walk import children, walk, without_parens
from .flow import ValueFlow
from .variables import address_of, is_private, root_variable

_Holder = tree.Variable | tree.Function
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Interval(NamedTuple):
    least: int
    greatest: int

    def fits(self, type_: Scalar) -> bool:
        return type_.least <= self.least and self.greatest <= type_.greatest


class _Limit(NamedTuple):
    """`variable op bound` holds, compared in the type of the bound."""

    op: str
    bound: tree.Expr


class Ranges:
    def __init__(self, program: tree.Program) -> None:
        self.flow = ValueFlow(program.kernels, program.functions)
        self._exposed = {parameter for kernel in program.kernels for parameter in kernel.parameters}
        # Outputs of assembly, and parameters of functions that nothing calls: 64 bits at most.
        self._set_elsewhere: set[tree.Variable] = set()
        uncalled = set(program.functions)
        self._limits: defaultdict[tree.Node, list[_Limit]] = defaultdict(list)  # of a `Name`
        outside = (walk(item) for item in program.items if isinstance(item, tree.Declaration))
        for nodes in (*self.flow.nodes.values(), *outside):
            for node in nodes:
                self._note(node)
                if isinstance(node, tree.Call):
                    uncalled.discard(node.function)
        self._set_elsewhere.update(p for function in uncalled for p in function.parameters)
        self._held: dict[_Holder, Interval] = {}
        self._known: dict[tree.Expr, Interval] = {}
        self._reader: _Holder | None = None  # whose definitions are being evaluated
        self._readers: defaultdict[_Holder, dict[_Holder, None]] = defaultdict(dict)
        self._stale: list[_Holder] = []
        self._widened: set[_Holder] = set()

    def is_tracked(self, variable: tree.Variable) -> bool:
        """Whether only its name leads to it, so that all its reads and writes are known."""
        constant = variable.type.const or variable.type.space == Space.CONSTANT
        own = is_private(variable) or (constant and variable.initializer is not None)
        return own and not variable.type.volatile and variable not in self._exposed

    def of(self, expr: tree.Expr) -> Interval:
        if expr in self._known:
            return self._known[expr]
        found = _wrapped(self._evaluate(expr), expr.type)
        if self._reader is None:
            self._known[expr] = found
        return found

    def _evaluate(self, expr: tree.Expr) -> Interval:
        match expr:
            case tree.Literal() | tree.Measure() | tree.Name(tree.Enumerator()):
                value = fold(expr)
                assert isinstance(value, int)
                return Interval(value, value)
            case tree.Name() | tree.Index() if variable := root_variable(expr):
                # Of the arrays, only those of 128-bit elements are worth the search.
                simple = isinstance(expr, tree.Name) or is_wide(innermost(variable.type))
                if simple and self.is_tracked(variable):
                    return self._limited(expr, self._value(variable))
            case tree.Call(function) if function.body:
                return self._value(function)
            case tree.Paren(one) | tree.Comma(_, one) | tree.Assign("", _, one):
                return self.of(one)
            case tree.Cast(operand) if is_integer(operand.type):
                return self.of(operand)
            case tree.Conditional(_, then, otherwise) if then:
                return _hull(self.of(then), self.of(otherwise))
            case tree.Unary("!") | tree.Binary("&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="):
                return Interval(0, 1)
            case tree.Unary(op, operand):
                low, high = own = self.of(operand)
                return {"+": own, "-": Interval(-high, -low), "~": Interval(~high, ~low)}[op]
            case tree.Binary(op, left, right) if is_integer(left.type):
                return _operation(op, self.of(left), self.of(right), expr.type)
            case tree.Assign(op, target, value, operation) if operation and is_integer(operation):
                before = _wrapped(self.of(target), operation)
                return _wrapped(_operation(op, before, self.of(value), operation), operation)
            case tree.Step(op, operand):
                low, high = self.of(operand)
                return Interval(low - (op == "--"), high + (op == "++"))
            case tree.BuiltinCall(overload, arguments) if overload.row.operation in LIMITING:
                lows, highs = zip(*map(self.of, arguments), strict=True)
                if overload.row.operation == Operation.CLAMP:
                    return Interval(min(lows[1:]), max(highs[1:]))
                pick = min if overload.row.operation == Operation.MIN else max
                return Interval(pick(lows), pick(highs))
        return _all_of(expr.type)

    def _value(self, holder: _Holder) -> Interval:
        """Follows the definitions depth first. Where they form a cycle, `_settle` corrects that."""
        if holder not in self._held:
            self._held[holder] = Interval(0, 0)
            self._held[holder] = self._defined(holder)
            self._stale += self._readers.pop(holder, ())
        if self._reader:
            self._readers[holder][self._reader] = None
        else:
            self._settle()
        return self._held[holder]

    def _settle(self) -> None:
        while self._stale:
            holder = self._stale.pop()
            grown = _hull(self._held[holder], self._defined(holder))
            if grown == self._held[holder]:
                continue
            self._held[holder] = _widened(grown, _type_of(holder))
            if holder not in self._widened:  # a mask or a loop's test may limit it all the same
                self._widened.add(holder)
                self._held[holder] = _hull(grown, self._defined(holder))
            self._stale += [holder, *self._readers.pop(holder, ())]

    def _defined(self, holder: _Holder) -> Interval:
        values = [*self.flow.given(holder)]
        if isinstance(holder, tree.Variable) and holder.static and holder.initializer:
            values.append(holder.initializer)
        outer, self._reader = self._reader, holder
        found = [interval for value in values for interval in self._elements(value)]
        self._reader = outer
        if not found or holder in self._set_elsewhere:
            found.append(_all_of(narrow_type(_type_of(holder))))
        return _hull(*found)

    def _elements(self, value: tree.Expr) -> Iterator[Interval]:
        if isinstance(value, tree.InitList):
            yield Interval(0, 0)
            for item in value.items:
                yield from self._elements(item)
        else:
            yield self.of(value)

    def _limited(self, name: tree.Expr, own: Interval) -> Interval:
        low, high = own
        for op, bound in self._limits.get(name, ()):
            assert isinstance(bound.type, Scalar)
            other = self.of(bound)
            if own.fits(bound.type) and other.fits(bound.type):
                if op[0] == "<":
                    high = min(high, other.greatest - (op == "<"))
                else:
                    low = max(low, other.least + (op == ">"))
        return Interval(low, high) if low <= high else own

    def _note(self, node: tree.Node) -> None:
        match node:
            case tree.If(test, region) | tree.Conditional(test, region) | tree.While(test, region):
                self._guard(test, region, None)
            case tree.For(_, test, step, region) if test:
                self._guard(test, region, step)
            case tree.Asm(outputs=outputs):
                self._set_elsewhere.update(filter(None, map(_written, outputs)))
            case _ if (place := address_of(node)) and (variable := root_variable(place)):
                self._exposed.add(variable)

    def _guard(self, test: tree.Expr, region: tree.Node | None, step: tree.Expr | None) -> None:
        """Notes what the test says of the variables that nothing changes before the region ends."""
        if not (region and (limits := list(_comparisons(test)))):
            return
        inside = list(walk(region))
        if any(isinstance(node, tree.Labelled | tree.Case) for node in inside):
            return  # it has another way in
        changed = {_written(node) for node in (*inside, *walk(test))}
        if step and _written(step) and not any(map(_written, list(walk(step))[1:])):
            inside += children(step)
        for variable, limit in limits:
            for node in inside if variable not in changed else ():
                if isinstance(node, tree.Name) and node.symbol is variable:
                    self._limits[node].append(limit)


def narrow_type(type_: Type) -> Scalar:
    """For a 128-bit integer, the 64-bit type that is signed if it is. Others stay as they are."""
    assert isinstance(type_, Scalar)
    return (LONG if type_.signed else ULONG) if is_wide(type_) else type_


def _type_of(holder: _Holder) -> Type:
    return holder.result if isinstance(holder, tree.Function) else innermost(holder.type)


def _written(node: tree.Node) -> tree.Variable | None:
    match node:
        case tree.Assign(_, target) | tree.Step(_, target) | tree.AsmOperand(_, target):
            return root_variable(target)
    return None


def _comparisons(test: tree.Expr) -> Iterator[tuple[tree.Variable, _Limit]]:
    """What a test that is true says of the order of integer variables."""
    match without_parens(test):
        case tree.Binary("&&", left, right):
            yield from (*_comparisons(left), *_comparisons(right))
        case tree.Binary(op, left, right) if op in _MIRRORED and is_integer(left.type):
            for side, limit in (left, _Limit(op, right)), (right, _Limit(_MIRRORED[op], left)):
                match without_parens(side.operand if isinstance(side, tree.Cast) else side):
                    case tree.Name(tree.Variable() as variable):
                        yield variable, limit


def _all_of(type_: Type) -> Interval:
    assert isinstance(type_, Scalar)
    type_ = LONGLONG if is_wide(type_) else type_
    return Interval(type_.least, type_.greatest)


def _hull(*intervals: Interval) -> Interval:
    return Interval(min(i.least for i in intervals), max(i.greatest for i in intervals))


def _wrapped(exact: Interval, type_: Type) -> Interval:
    """What is left of some numbers in a type."""
    assert isinstance(type_, Scalar)
    type_ = LONGLONG if is_wide(type_) else type_
    if exact.fits(type_):
        return exact
    if exact.least == exact.greatest and type_.unqualified() != BOOL:
        value = int(convert(exact.least, type_))
        return Interval(value, value)
    return _all_of(type_)


def _widened(grown: Interval, type_: Type) -> Interval:
    """The first of a few intervals that holds it, so that a cycle is not followed step by step."""
    everything = _all_of(type_)
    steps = Interval(0, LONG.greatest), _all_of(ULONG), _all_of(LONG), everything
    low, high = next(step for step in steps if _hull(step, grown) == step)
    return Interval(max(low, everything.least), min(high, everything.greatest))


def _operation(op: str, a: Interval, b: Interval, type_: Type) -> Interval:
    """Holds the results of an operator, before they wrap."""
    assert isinstance(type_, Scalar)
    if op in ("/", "%", ">>") and not type_.signed:
        unsigned = Interval(0, type_.greatest)
        a, b = (side if side.least >= 0 else unsigned for side in (a, b))
    if op in ("<<", ">>") and not 0 <= b.least <= b.greatest < type_.bits:
        b = Interval(0, type_.bits - 1)
    size = max(-a.least, a.greatest)
    match op:
        case "+":
            return Interval(a.least + b.least, a.greatest + b.greatest)
        case "-":
            return Interval(a.least - b.greatest, a.greatest - b.least)
        case "*" | "<<" | ">>":
            ends = [
                x * y if op == "*" else x << y if op == "<<" else x >> y for x, y in product(a, b)
            ]
            return Interval(min(ends), max(ends))
        case "/":
            size //= max(b.least, -b.greatest, 1)
            return Interval(0 if min(a.least, b.least) >= 0 else -size, size)
        case "%":
            size = min(size, max(-b.least, b.greatest, 1) - 1)
            return Interval(0 if a.least >= 0 else -size, size)
        case "&" if masks := [side.greatest for side in (a, b) if side.least >= 0]:
            return Interval(0, min(masks))
    bits = max((~end if end < 0 else end).bit_length() for end in (*a, *b))
    return Interval(0 if min(a.least, b.least) >= 0 else -(1 << bits), (1 << bits) - 1)
