"""Takes a program with 128-bit `long long`, and gives one with 64 bits wherever that is the same.

    ulong s = x * 6364136223846793005ULL + 1;       only the low half is used: 64 bits
    if (x % 10ULL < y) ...                          every value fits: 64 bits
    uint h = (x * 0x9E3779B97F4A7C15ULL) >> 32;     bits 32 to 63 are used: 64 bits
    ulong h = (x * 0x9E3779B97F4A7C15ULL) >> 32;    stays as it is
    ulong bit = 1ULL << n;                          ulong bit = n & 64 ? 0 : 1UL << n;

Each consumer demands a number of low bits of an expression, or its exact value. A variable, a
parameter or a function's result shrinks if its values fit, or if no read demands its high half.
What lies in buffers and structs, or has its address taken, keeps its 16 bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..analysis.effects import has_effects
from ..analysis.ranges import Ranges, narrow_type
from ..analysis.variables import root_variable
from ..language import tree
from ..language.folding import convert, fold, holds
from ..language.types import (
    BOOL,
    INT,
    LONG,
    ULONG,
    Array,
    Pointer,
    Scalar,
    innermost,
    is_integer,
    is_wide,
)
from ..language.walk import map_children, walk, without_parens, without_spans
from .narrowing_symbols import Shrinking, wide_typedefs
from .rewrites import as_plain_assignment, converted

_HALF = 64  # bits
_COUNT_BITS = 7  # of a shift count, which is taken modulo 128
_LOW_FROM_LOW = ("+", "-", "*", "&", "|", "^", "<<")  # no bit depends on a higher one
_SHIFTS = ("<<", ">>")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_Holder = tree.Variable | tree.Function


def narrowed(program: tree.Program) -> tree.Program:
    ranges = Ranges(program)
    shrinking = Shrinking(program, ranges)
    while True:
        shrinking.start_again()
        narrower = _Narrower(ranges, shrinking)
        items = [narrower.visit(item) for item in program.items]
        if not narrower.take_back(wide_typedefs(items)):
            return replace(program, items=items)


class _Narrower:
    """One attempt, which fails if it finds that something which shrank must not."""

    def __init__(self, ranges: Ranges, shrinking: Shrinking) -> None:
        self._ranges, self._shrinking = ranges, shrinking
        self._demanded: list[object] = []  # what shrank, but is needed whole
        self._truncated: dict[tree.Expr, tree.Expr] = {}  # from a cast to what stayed wide in it
        self._function: tree.Function | None = None
        self._switch: Scalar | None = None  # the narrow type of the innermost `switch`

    def take_back(self, typedefs: Iterable[tree.Typedef]) -> bool:
        """Keeps what is needed whole, and all that flows into it. False if that was nothing."""
        self._demanded += typedefs
        failed = False
        while self._demanded:
            for holder in self._shrinking.keep(self._demanded.pop()):
                failed = True
                for value in self._ranges.flow.given(holder):
                    self.visit(value)
        return failed

    # Declarations

    def _shrunk(self, expr: tree.Expr) -> _Holder | None:
        """The variable or the result that it reads, if that shrinks."""
        holder = expr.function if isinstance(expr, tree.Call) else root_variable(expr)
        return holder if holder in self._shrinking else None

    def _declaration(self, node: tree.Declaration, like: tree.Variable | None = None) -> Any:
        """A prototype's parameter is `like` that of the definition."""
        new: tree.Declaration = map_children(node, self.visit)
        symbols = [like] if like else [declarator.symbol for declarator in node.declarators]
        if symbols and symbols[0] in self._shrinking:
            return replace(new, base=self._shrinking.type(node.base))
        return node if like else new

    def _declarator(self, node: tree.Declarator) -> tree.Declarator:
        symbol = self._shrinking.symbol(node.symbol)
        if isinstance(node.symbol, tree.Function):
            pairs = zip(node.parameters, node.symbol.parameters, strict=False)
            own = [self._declaration(written, like) for written, like in pairs]
            return replace(node, symbol=symbol, parameters=own or node.parameters)
        value = node.initializer and self._stored(node.initializer, node.symbol)
        if value and symbol is not node.symbol:
            symbol.initializer = value
        return replace(node, symbol=symbol, initializer=value)

    # Consumers

    def visit(self, node: Any) -> Any:
        """The node with the same type and value, and narrow arithmetic inside it."""
        if not _is_wide(node) or isinstance(node, tree.Paren):
            return self._rebuilt(node)
        if not (fitting := self._fitting(node)):
            return self._wide(node)
        low = self._low(node)
        if self._truncated.get(low) is node:  # nothing was gained
            return self._untruncated(low)
        wide = replace(node.type.unqualified(), alias=None)
        if _is_implicit(node) and _is_implicit(low) and isinstance(low, tree.Cast):
            return replace(low, type=wide)
        return tree.Cast(_as(low, fitting, node), _is_implicit(node), type=wide)

    def _wide(self, node: tree.Expr) -> Any:
        """A 128-bit operation that stays one."""
        match node:
            case tree.Assign(_, target) | tree.Step(_, target):
                holder = self._shrunk(target)
            case _:
                holder = self._shrunk(node)
        if holder:
            self._demanded.append(holder)
        return self._rebuilt(node)

    def _rebuilt(self, node: Any) -> Any:
        """Asks of each child no more than the node needs of it."""
        match node:
            case tree.FunctionDefinition(function, head, body):
                self._function, new = function, self._shrinking.symbol(function)
                new.body = self.visit(body)
                return replace(node, function=new, head=self.visit(head), body=new.body)
            case tree.Declaration():
                return self._declaration(node)
            case tree.Declarator():
                return self._declarator(node)
            case tree.Return(value) if value:
                return replace(node, value=self._stored(value, self._function))
            case tree.ExprStmt(expr) if expr:
                return replace(node, expr=self._discarded(expr))
            case tree.Comma(left, right):
                return replace(node, left=self._discarded(left), right=self.visit(right))
            case tree.StatementExpr() if is_wide(node.type):
                return self._ending(node, self.visit)
            case tree.For(step=step) if step:
                loop = self._rebuilt(replace(node, step=None))
                return replace(loop, step=self._discarded(step))
            case tree.Conditional(condition, then, otherwise) if then:
                arms = {"then": self.visit(then), "otherwise": self.visit(otherwise)}
                return replace(node, condition=self._tested(condition), **arms)
            case tree.If() | tree.Loop() | tree.Unary("!") | tree.Binary("&&" | "||"):
                return map_children(node, self._tested)
            case tree.Switch(value, body):
                return self._switched(node, value, body)
            case tree.Case() if self._switch:
                return map_children(node, partial(self._fitted, narrow=self._switch))
            case tree.Binary(op, left, right) if op in _COMPARISONS and is_wide(left.type):
                if narrow := self._fitting(left, right):
                    # Negative numbers are in the same order as `ulong` as they are with 128 bits.
                    narrow = narrow if narrow_type(left.type).signed else ULONG
                    return map_children(node, partial(self._fitted, narrow=narrow))
            case tree.Binary("<<" | ">>", left, right):
                return replace(node, left=self.visit(left), right=self._cut(right, _COUNT_BITS))
            case tree.Name() | tree.Index() | tree.Binary(type=Pointer()):
                return self._place(node)
            case tree.AddressOf() | tree.Step() | tree.AsmOperand() if _names_a_place(node):
                return map_children(node, self._place)
            case tree.Assign():
                return self._assignment(node)
            case tree.Call(function, arguments):
                given = list(map(self._stored, arguments, function.parameters))
                function = self._shrinking.symbol(function)
                type_ = function.result.unqualified() if self._shrunk(node) else node.type
                return replace(node, function=function, arguments=given, type=type_)
            case tree.Cast(operand) if is_wide(operand.type) and not is_wide(node.type):
                return self._conversion(node)
            case tree.EnumeratorDefinition(_, value) if value and is_wide(value.type):
                return replace(node, value=self._numeric(value))
            case tree.Measure(written=written) if written and any(map(_is_renewed, walk(written))):
                return replace(node, written=None)
        return map_children(node, self.visit)

    def _place(self, node: tree.Expr) -> Any:
        """An lvalue or an address, for which offsets count modulo 2 ** 64."""
        type_ = self._shrinking.type(node.type) if self._shrunk(node) else node.type
        match node:
            case tree.Name(symbol):
                return replace(node, symbol=self._shrinking.symbol(symbol), type=type_)
            case tree.Paren(inner):
                return replace(node, inner=self._place(inner), type=type_)
            case tree.Index(base, index):
                base = self._place(base) if isinstance(base.type, Array) else self.visit(base)
                return replace(node, base=base, index=self._cut(index), type=type_)
            case tree.Binary():
                return map_children(node, self._cut)
        return self._rebuilt(node)

    def _stored(self, value: tree.Expr, holder: Any) -> Any:
        if holder not in self._shrinking:
            return self.visit(value)
        if isinstance(value, tree.InitList):
            items = [self._stored(item, holder) for item in value.items]
            return replace(value, items=items, type=self._shrinking.type(value.type))
        return converted(self._low(value), narrow_type(value.type))

    def _assignment(self, node: tree.Assign) -> tree.Expr:
        holder, place = self._shrunk(node.target), self._place(node.target)
        new = replace(node, target=place, type=place.type.unqualified())
        if not node.operation:
            return replace(new, value=self._stored(node.value, holder))
        if is_wide(node.operation) and (narrowed := self._compound(node, new)):
            return narrowed
        if holder and isinstance(plain := as_plain_assignment(node), tree.Assign):
            return self._assignment(replace(plain, span=node.span))
        self._demanded.append(holder)
        is_offset = node.op in _SHIFTS or isinstance(node.operation, Pointer)
        return replace(new, value=self._cut(node.value) if is_offset else self.visit(node.value))

    def _compound(self, old: tree.Assign, new: tree.Assign) -> tree.Assign | None:
        """`a op= b` in 64 bits, if C's own rules can be made to choose the right type."""
        assert old.operation
        if not is_integer(new.type) or is_wide(new.type) or new.type == BOOL:
            return None
        left = converted(old.target, old.operation)
        binary = tree.Binary(old.op, left, old.value, type=old.operation)
        narrow = self._operation_type(binary, new.type.size * 8)
        if narrow and new.type == ULONG and old.op in _LOW_FROM_LOW:
            narrow = ULONG
        if not narrow or (narrow != new.type and (old.op in _SHIFTS or new.type == ULONG)):
            return None
        value = self._right_operand(binary, narrow)
        if narrow != new.type and _is_implicit(value):
            value = replace(value, implicit=False)
        return replace(new, value=value, operation=narrow)

    def _conversion(self, node: tree.Cast) -> tree.Expr:
        type_ = node.type.unqualified()
        if type_ == BOOL:
            operand = self._tested(node.operand)
        elif isinstance(type_, Scalar) and type_.floating:
            operand = self._numeric(node.operand)
        else:
            operand = self._untruncated(self._low(node.operand, type_.size * 8))
        same = node.implicit and operand.type.unqualified() == type_
        return operand if same else replace(node, operand=operand)

    def _switched(self, node: tree.Switch, value: tree.Expr, body: tree.Stmt) -> tree.Switch:
        outer, self._switch = self._switch, None
        if is_wide(value.type):
            cases = [inner for inner in walk(body) if isinstance(inner, tree.Case)]
            labels = [label for case in cases for label in (case.value, case.last) if label]
            self._switch = self._value_type(value, *labels)
        value = self._fitted(value, self._switch) if self._switch else self.visit(value)
        new = replace(node, value=value, body=self.visit(body))
        self._switch = outer
        return new

    def _ending(self, node: tree.StatementExpr, result: Callable[[Any], Any]) -> tree.Expr:
        *first, last = node.body.statements
        statements = [*map(self.visit, first), map_children(last, result)]
        return replace(node, body=replace(node.body, statements=statements))

    def _discarded(self, expr: tree.Expr) -> Any:
        if isinstance(expr, tree.Paren | tree.Comma) and is_wide(expr.type):
            new = map_children(expr, self._discarded)
            return replace(new, type=(new.inner if isinstance(new, tree.Paren) else new.right).type)
        if isinstance(expr, tree.Step) and is_wide(expr.type):
            expr = replace(expr, postfix=expr.postfix and not self._may_overflow(expr))
        return self._untruncated(self._cut(expr, 0))

    def _untruncated(self, low: tree.Expr) -> tree.Expr:
        return low.operand if isinstance(low, tree.Cast) and low in self._truncated else low

    def _tested(self, node: Any) -> Any:
        """For comparing with zero."""
        return self._low(node) if _is_wide(node) and self._fitting(node) else self.visit(node)

    def _numeric(self, expr: tree.Expr) -> Any:
        """The same number, in any type."""
        narrow = self._value_type(expr)
        return self._fitted(expr, narrow) if narrow else self.visit(expr)

    def _cut(self, node: Any, bits: int = _HALF) -> Any:
        return self._low(node, bits) if _is_wide(node) else self.visit(node)

    def _fitted(self, node: Any, narrow: Scalar, bits: int = _HALF) -> Any:
        return _as(self._low(node, bits), narrow, node) if _is_wide(node) else self.visit(node)

    # Producers

    def _low(self, expr: tree.Expr, bits: int = _HALF) -> tree.Expr:
        """A `long` or a `ulong` that has the same low `bits` as a 128-bit expression."""
        narrow = narrow_type(expr.type)
        match expr:
            case tree.Literal(value) if value > ULONG.greatest or value < LONG.least:
                return replace(expr, value=convert(value, ULONG), text="", type=ULONG)
            case tree.Literal(value):
                type_ = ULONG if value > LONG.greatest else LONG if value < 0 else narrow
                return replace(expr, type=type_)
            case tree.Paren(inner):
                inner = self._low(inner, bits)
                return replace(expr, inner=inner, type=inner.type)
            case tree.Comma(left, right):
                right = self._low(right, bits)
                return replace(expr, left=self._discarded(left), right=right, type=right.type)
            case tree.Cast(operand) if not getattr(operand.type, "floating", False):
                operand = self._cut(operand, bits)
                if expr.implicit:
                    return operand if operand.type.size * 8 == _HALF else converted(operand, narrow)
                return replace(expr, operand=operand, type=self._shrinking.type(expr.type))
            case tree.Conditional(condition, then, otherwise) if then:
                arms = [self._fitted(arm, narrow, bits) for arm in (then, otherwise)]
                return tree.Conditional(self._tested(condition), *arms, type=narrow, span=expr.span)
            case tree.StatementExpr():
                return self._ending(
                    replace(expr, type=narrow), partial(self._fitted, narrow=narrow)
                )
            case tree.Unary(_, operand):
                narrow = self._wrapping_type(expr, operand)
                operand = self._fitted(operand, narrow, _HALF if narrow.signed else bits)
                return replace(expr, operand=operand, type=narrow)
            case tree.Binary() if low := self._binary(expr, bits):
                return low
            case tree.Step(op, operand) if self._shrunk(operand):
                place = self._place(operand)
                if not self._may_overflow(expr):
                    return replace(expr, operand=place, type=narrow)
                if not expr.postfix:
                    one = tree.Literal(1, type=ULONG)
                    return tree.Assign(op[0], place, one, ULONG, type=narrow, span=expr.span)
            case tree.Assign(_, target) if self._shrunk(target):
                return self._assignment(expr)
            case _ if self._shrunk(expr):
                read: tree.Expr = self._rebuilt(expr)
                return read
        cast = tree.Cast(self._wide(expr), implicit=False, type=narrow)
        self._truncated[cast] = expr
        return cast

    def _binary(self, expr: tree.Binary, bits: int) -> tree.Expr | None:
        op, left, right = expr.op, expr.left, expr.right
        if narrow := self._operation_type(expr, bits):
            both = needed = bits if op in _LOW_FROM_LOW and not narrow.signed else _HALF
            if op == ">>" and not self._value_type(left):
                needed = bits + self._ranges.of(right).greatest
            elif op == "&" and _is_right_shift(left) and isinstance(mask := fold(right), int):
                needed = min(bits, mask.bit_length()) if mask >= 0 else needed
            right = self._right_operand(expr, narrow, both)
            return replace(expr, left=self._fitted(left, narrow, needed), right=right, type=narrow)
        if op not in _SHIFTS or has_effects(left) or has_effects(right):
            return None
        if op == ">>" and not self._ranges.of(left).fits(ULONG):
            return None
        count = self._cut(right, _COUNT_BITS)
        shift = replace(expr, left=self._fitted(left, ULONG), right=count, type=ULONG)
        half = converted(tree.Literal(_HALF, type=INT), count.type)
        beyond = tree.Binary("&", without_spans(count), half, type=count.type.unqualified())
        zero = converted(tree.Literal(0, type=INT), ULONG)
        return tree.Conditional(beyond, zero, replace(shift, span=None), type=ULONG, span=expr.span)

    def _right_operand(self, expr: tree.Binary, narrow: Scalar, bits: int = _HALF) -> Any:
        if expr.op in _SHIFTS:
            return self._cut(expr.right)
        return self._fitted(expr.right, narrow, bits)

    def _operation_type(self, expr: tree.Binary, bits: int) -> Scalar | None:
        """The 64-bit type, if there is one, in which the operator gives the same low `bits`."""
        op, left, right = expr.op, expr.left, expr.right
        if op in ("/", "%"):
            narrow = self._value_type(left, right)
            if narrow == LONG and self._ranges.of(left).least == LONG.least:
                low, high = self._ranges.of(right)
                return None if low <= -1 <= high else narrow
            return narrow
        if op not in _SHIFTS:
            return self._wrapping_type(expr, left, right)
        if not (holds(right, "<", _HALF) and holds(right, ">=", 0)):
            low, high = self._ranges.of(right)
            if not 0 <= low <= high < _HALF:
                return None
        if op == "<<":
            return self._wrapping_type(expr, left)
        if narrow := self._value_type(left):
            return narrow
        return ULONG if bits + self._ranges.of(right).greatest <= _HALF else None

    def _wrapping_type(self, *values: tree.Expr) -> Scalar:
        """`long` only if nothing overflows it, since that is undefined on a GPU."""
        fits = narrow_type(values[0].type).signed and self._fitting(*values) == LONG
        return LONG if fits else ULONG

    def _may_overflow(self, step: tree.Step) -> bool:
        shrunk_and_signed = self._shrunk(step.operand) and narrow_type(step.type).signed
        return bool(shrunk_and_signed) and not self._ranges.of(step).fits(LONG)

    def _fitting(self, *values: tree.Expr) -> Scalar | None:
        """A 64-bit type whose extension to 128 bits gives the bits of all the values."""
        choices = (LONG, ULONG) if narrow_type(values[0].type).signed else (ULONG, LONG)
        return next((t for t in choices if all(self._ranges.of(v).fits(t) for v in values)), None)

    def _value_type(self, *values: tree.Expr) -> Scalar | None:
        """A 64-bit type that holds all the values."""
        fitting = self._fitting(*values)
        return None if fitting == LONG and not narrow_type(values[0].type).signed else fitting


def _is_wide(node: tree.Node) -> bool:
    return isinstance(node, tree.Expr) and is_wide(node.type)


def _is_implicit(expr: tree.Expr) -> bool:
    return isinstance(expr, tree.Cast) and expr.implicit


def _as(low: tree.Expr, narrow: Scalar, old: tree.Expr) -> tree.Expr:
    """The 64-bit form of an operand, as a `long` or a `ulong`.

    A conversion is implicit only where C would make it unasked, since printers leave those out.
    """
    if isinstance(low, tree.Cast) and (low.implicit or is_wide(low.operand.type)):
        low = low.operand
    if (source := low.type.unqualified()) == narrow:
        return low
    unasked = _is_implicit(old) and source != ULONG and not is_wide(source)
    return tree.Cast(low, unasked, type=narrow)


def _is_right_shift(expr: tree.Expr) -> bool:
    return isinstance(inner := without_parens(expr), tree.Binary) and inner.op == ">>"


def _names_a_place(node: tree.Node) -> bool:
    return not isinstance(node, tree.AsmOperand) or "=" in node.constraint or "+" in node.constraint


def _is_renewed(node: tree.Node) -> bool:
    """Whether it may name a symbol that this pass replaces."""
    return isinstance(node, tree.Call) or (
        isinstance(node, tree.Expr) and is_wide(innermost(node.type))
    )
