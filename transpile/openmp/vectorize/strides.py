"""Takes flat code, and gives how each value changes among neighbours that compute it together.

A stride of 0 says that it is the same for all. Another says by how much the low 32 bits of an
integer, or the bytes of an address, go up. None says nothing. Low bits are enough to find an
element in less than 2**30 bytes, and they are right whatever wraps or is converted on the way.

A branch or a scope *diverges* if some work-items may wait at its end while others run inside. What
is assigned there varies if the waiting ones still need its old value. The analysis starts by
hoping that nothing varies, and repeats until nothing changes.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...analysis.variables import address_of
from ...language import tree
from ...language.builtins import LIMITING, Operation
from ...language.folding import fold
from ...language.types import Pointer, Space, Type, is_integer
from ...language.walk import children
from ..lower import nodes, places
from ..lower.nodes import Body, Branch, Jump, Repeat, Scope, Set
from .liveness import Live, Liveness

Stride = int | None
_WIDEST = 1 << 16  # times the number of lanes, this cannot overflow
_LONG_RUN = 32  # work-items


def is_word(type_: Type) -> bool:
    return is_integer(type_) and type_.size in (4, 8)


class Strides:
    def __init__(
        self,
        body: Body,
        live: Liveness,
        given: Mapping[tree.Variable, Stride],
        *,
        short_buffers: bool = False,
        serial: Collection[tree.Stmt] = (),
    ) -> None:
        """What is neither a register nor `given` is the same for all. Every `serial` statement is
        run for one work-item at a time, and has no exits."""
        self.live, self.serial = live, serial
        self.known = dict(given)
        self.diverging: set[tree.Stmt | tree.Label] = set()  # branches, jumps and scopes' labels
        self._short = short_buffers
        self._changed = True
        while self._changed:
            self._changed = False
            self._visit(body, [], frozenset())

    def is_short(self, type_: Type) -> bool:
        """Whether an object of this type lies in memory that 32 bits can index."""
        return self._short or type_.space in (Space.LOCAL, Space.PRIVATE)

    def waiting(self, statement: tree.Stmt, arm: Body | None = None) -> Live:
        """What the work-items need that wait for a scope, or for an arm of a branch."""
        after = self.live.after[statement]
        if isinstance(statement, Branch) and arm is statement.then and statement.otherwise:
            return after | self.live.before[statement.otherwise[0]]
        return after

    def of(self, expr: tree.Expr) -> Stride:
        if isinstance(expr, tree.Name) and not expr.type.volatile:
            return self.known.get(expr.symbol, 0)  # type: ignore[arg-type]
        if isinstance(expr, tree.Literal):
            return 0
        if not isinstance(expr, tree.Binary):
            if place := address_of(expr):
                return self.of_place(place)
            if places.is_place(expr):
                return self.loaded(expr)
            if nodes.acts(expr):
                return None
        strides = []
        for operand in _operands(expr):
            if (stride := self.of(operand)) is None:
                return None
            strides.append(stride)
        return self.combined(expr, strides) if any(strides) else 0

    def of_place(self, place: tree.Expr) -> Stride:
        """The stride of an lvalue's address."""
        match place:
            case tree.Deref(pointer):
                return self.of(pointer)
            case tree.Index(base, index):
                start = self.of(base) if isinstance(base.type, Pointer) else self.of_place(base)
                return self._advanced(start, self.of(index), place.type)
            case tree.Member(base) | tree.Swizzle(base):
                return self.of_place(base)
            case tree.Name(tree.Variable() as variable) if self.known.get(variable, 0) != 0:
                return None
        return 0

    def loaded(self, place: tree.Expr) -> Stride:
        return 0 if self.of_place(place) == 0 and not place.type.volatile else None

    def combined(self, expr: tree.Expr, strides: list[int]) -> Stride:
        """The stride of an operation on operands that have these, not all 0."""
        type_, found = expr.type, None
        match expr:
            case tree.Binary("+" | "-" as op, left) if isinstance(type_, Pointer):
                start, index = strides if isinstance(left.type, Pointer) else strides[::-1]
                return self._advanced(start, index if op == "+" else -index, type_.target)
            case tree.Cast(operand) if isinstance(type_, Pointer):
                return strides[0] if isinstance(operand.type, Pointer) else None
            case tree.Conditional() if not strides[0] and strides[1] == strides[2]:
                return strides[1]
            case _ if not is_word(type_) or any(
                isinstance(c.type, Pointer) for c in _operands(expr)
            ):
                return None
            case tree.Cast() | tree.Unary("+"):
                found = strides[0]
            case tree.Unary("-" | "~"):
                found = -strides[0]
            case tree.Binary("+" | "-" as op):
                found = strides[0] + (strides[1] if op == "+" else -strides[1])
            case tree.Binary("<<", _, count) if isinstance(shift := fold(count), int):
                found = strides[0] << shift if 0 <= shift < 32 else None
            case tree.Binary("*", left, right):
                found = _product(left, right, strides)
            case tree.BuiltinCall(overload, [left, right, *_]) if (
                overload.row.operation == Operation.MULTIPLY_24
            ):
                found = _product(left, right, strides[:2])
                found = found if found is None else found + sum(strides[2:])
        return found if found and abs(found) <= _WIDEST else None

    def joined(self, old: Stride, new: Stride) -> Stride:
        return old if old == new else None

    def blended(self, stride: Stride) -> Stride:
        """The stride of a register that only some work-items assign."""
        return None

    def counts(self, branch: Branch, arm: Body) -> bool:
        return True

    def _advanced(self, start: Stride, index: Stride, element: Type) -> Stride:
        if start is None or index is None or (index and not self.is_short(element)):
            return None
        if not index:
            return start
        stride = start + index * element.size
        return stride if stride and abs(stride) <= _WIDEST else None

    def _note(self, variable: tree.Variable, stride: Stride) -> None:
        """Nothing reads a register before the first assignment, so that asks for no repeat."""
        old = self.known.setdefault(variable, stride)
        if old != stride and (stride := self.joined(old, stride)) != old:
            self.known[variable] = stride
            self._changed = True

    def _diverges(self, what: tree.Stmt | tree.Label) -> None:
        self._changed |= what not in self.diverging
        self.diverging.add(what)

    def _visit(self, body: Body, around: list[tree.Stmt | tree.Label], waiting: Live) -> None:
        for statement in body:
            match statement:
                case _ if statement in self.serial:
                    for inner in nodes.statements([statement]):
                        if target := self.live.target(inner):
                            self._note(target, None)
                case Set(_, value) if target := self.live.target(statement):
                    stride = self.of(value)
                    self._note(target, self.blended(stride) if target in waiting else stride)
                case Branch(condition, then, otherwise):
                    if self.of(condition) != 0:
                        self.diverging.add(statement)
                    for arm in (a for a in (then, otherwise) if self.counts(statement, a)):
                        held = self.waiting(statement, arm) if statement in self.diverging else ()
                        self._visit(arm, [*around, statement], waiting.union(held))
                case Scope(label, inner):
                    held = self.waiting(statement) if label in self.diverging else ()
                    self._visit(inner, [*around, label], waiting.union(held))
                case Repeat(inner):
                    self._visit(inner, around, waiting)
                case Jump(label):
                    between = around[around.index(label) + 1 :] if label in around else around
                    if not self.diverging.isdisjoint(between):
                        self._diverges(statement)
                        self._diverges(label)


class LikelyStrides(Strides):
    """Strides that values probably have: `clamp(x + k, 0, n)` steps by one nearly everywhere.

    They are never relied on. Code that uses one first checks that the lanes at hand do have it.
    """

    def __init__(
        self,
        body: Body,
        live: Liveness,
        given: Mapping[tree.Variable, Stride],
        columns: Mapping[tree.Variable, Stride],
        *,
        hopeful: bool = False,
    ) -> None:
        """`columns` has the likely stride of what is kept across barriers, by its pointer.

        With `hopeful`, an unknown factor is taken for 1, as the step of a vector mostly is. That
        is worth a check, but not safe to plan for.
        """
        self._columns, self._hopeful = columns, hopeful
        self.has_unknown_factor = False
        super().__init__(body, live, given)

    def is_short(self, type_: Type) -> bool:
        return True

    def loaded(self, place: tree.Expr) -> Stride:
        column = nodes.named(place.base) if isinstance(place, tree.Index) else None
        if column and column in self._columns:
            return self._columns[column]
        return super().loaded(place)

    def combined(self, expr: tree.Expr, strides: list[int]) -> Stride:
        match expr:
            case tree.Binary("<" | "<=" | ">" | ">=" | "==" | "!=") | tree.Unary("!"):
                return 0
            case _ if not is_word(expr.type):
                pass
            case tree.Conditional():
                return self.joined(strides[1], strides[2])
            case tree.BuiltinCall(overload) if overload.row.operation in (*LIMITING, Operation.ABS):
                return next(filter(None, strides))
            case tree.Binary("%" | "&") if not strides[1]:
                return strides[0] if _is_wide(expr.right) else None
            case tree.Binary("/" | ">>") if not strides[1]:
                return 0 if _is_wide(expr.right, shift=expr.op == ">>") else None
            case tree.Binary("*", left, right) if strides.count(0) == 1:
                if fold(right if strides[0] else left) is None:
                    self.has_unknown_factor = True
                    return (strides[0] or strides[1]) if self._hopeful else None
        return super().combined(expr, strides)

    def joined(self, old: Stride, new: Stride) -> Stride:
        """Of two steps the first counts: the second is mostly a correction at an edge."""
        return None if old is None or new is None else old or new

    def counts(self, branch: Branch, arm: Body) -> bool:
        return not (branch.rare and arm is branch.otherwise)

    def blended(self, stride: Stride) -> Stride:
        return stride


def _is_wide(divisor: tree.Expr, *, shift: bool = False) -> bool:
    """Whether many work-items in a row may get the same quotient."""
    value = fold(divisor)
    return not isinstance(value, int) or (1 << value % 64 if shift else value + 1) >= _LONG_RUN


def _operands(expr: tree.Expr) -> list[tree.Expr]:
    return [child for child in children(expr) if isinstance(child, tree.Expr)]


def _product(left: tree.Expr, right: tree.Expr, strides: list[int]) -> Stride:
    if not any(strides):
        return 0
    factor = fold(right if strides[0] else left)
    return factor * (strides[0] or strides[1]) if isinstance(factor, int) else None
