"""Takes a kernel's body, and gives one that runs several work-items side by side.

Between barriers, work-items are independent, so their statements may be interleaved. Where they
take the same way, each statement is written once for each of them, inside one copy of the loops
and barriers. Then their loads are in flight together, and nvcc shares what they have in common.
Where their ways may part, each runs that stretch alone, one after the other.

    for (k = 0; k < n; k++)            for (...; item 0: k < n; item 0: k++, item 1: k++) {
        sum += a[k] * b[i];                item 0: sum += a[k] * b[i];
                                           item 1: sum += a[k] * b[i]; }

bundles.py then gives each work-item its own variables.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.calls import Calls
from ...analysis.effects import has_effects
from ...analysis.info import Info
from ...analysis.uniformity import Uniformity
from ...analysis.variables import is_private
from ...emit.declarations import is_read_only
from ...language import classes, tree
from ...language.builtins import VECTOR_DATA, Overload, Trait
from ...language.folding import fold
from ...language.types import INT, Handle, Numeric, Space, innermost
from ...language.walk import children, walk, without_casts, without_parens
from ...lower import rewrites
from .. import nodes
from ..legalize.jumps import exits

_Tail = type[tree.Stmt] | None  # the jump that means the same as reaching the end of a list
_WARP = 32


@classes.node
class ItemStatements(tree.Stmt):
    """One work-item's statements. With `ends`, a `return` or a `continue` ends only them."""

    item: int
    statements: list[tree.Stmt]
    ends: _Tail = None


@classes.node
class ItemValue(tree.Paren):
    """One work-item's value of an expression."""

    item: int


@classes.node
class AllLanes(tree.Expr):
    """Whether the conditions all hold in every lane, so that a warp takes only one of two ways."""

    conditions: list[tree.Expr]


@classes.frozen
class Interleaved:
    body: tree.Block
    votes_in_loop: bool  # which keeps nvcc from unrolling that loop
    is_slow: bool  # its loops are left with fewer threads, and share nothing in return


class _UnsuitableError(Exception):
    pass


def interleave(info: Info, body: tree.Block, count: int) -> Interleaved | None:
    """The body for `count` work-items, or None if they cannot share its barriers and jumps."""
    return info.remember((Interleaved, body, count), lambda: _interleave(body, count, info.calls))


def _interleave(body: tree.Block, count: int, calls: Calls) -> Interleaved | None:
    if not all(map(_may_be_copied, walk(body))):
        return None
    interleaver = _Interleaver(body, count, calls)
    try:
        body = tree.Block(interleaver.all(body.statements, tree.Return))
    except _UnsuitableError:
        return None
    loops = [n for n in walk(body) if isinstance(n, tree.Loop) and _votes(n)]
    strided = any(isinstance(getattr(loop, "condition", None), AllLanes) for loop in loops)
    is_slow = interleaver.has_serial_loop or (strided and not _shares_a_loop(body))
    return Interleaved(body, bool(loops), is_slow)


def _may_be_copied(node: tree.Node) -> bool:
    """Of static variables only a table of numbers may, since its copies cannot be told apart."""
    match node:
        case tree.Declarator(tree.Variable(static=True, type=type_), value):
            plain = isinstance(innermost(type_), Numeric | Handle)
            return bool(value) and plain and is_read_only(type_)
        case tree.Declarator(tree.Function()) | tree.Labelled():
            return False
    return True


def _votes(node: tree.Node) -> bool:
    return any(isinstance(inner, AllLanes) for inner in walk(node))


def _shares_a_loop(node: tree.Node) -> bool:
    if is_real_loop(node) and not _votes(node):
        return True
    return not isinstance(node, ItemStatements) and any(map(_shares_a_loop, children(node)))


class _Interleaver:
    def __init__(self, body: tree.Block, count: int, calls: Calls) -> None:
        self._items, self._calls = range(count), calls
        self._uniformity = Uniformity(body)
        self.has_serial_loop = False

    def all(self, statements: list[tree.Stmt], tail: _Tail) -> list[tree.Stmt]:
        found: list[tree.Stmt] = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if not self._parts_ways(statement):
                found += self._one(statement, None if rest else tail)
            elif (guard := _guard(statement, tail)) and self._is_worth_a_vote(rest):
                stays = tree.Unary("!", tree.Paren(guard, type=guard.type), type=INT)
                return [*found, self._vote(stays, rest, [statement, *rest], tail)]
            elif not rest and isinstance(statement, tree.If | tree.Block):
                return found + self._one(statement, tail)
            else:
                return found + self._serial([statement, *rest], tail)
        return found

    def _one(self, node: tree.Stmt, tail: _Tail) -> list[tree.Stmt]:
        match node:
            case tree.Block(statements):
                return [tree.Block(self.all(statements, tail))]
            case tree.Declaration():
                return self._declaration(node)
            case tree.ExprStmt(tree.BuiltinCall(overload, flags)) if _is_barrier(overload):
                if not any(map(has_effects, flags)):
                    return [node]
            case tree.ExprStmt(tree.Assign() as store) if early := _value_first(store):
                return [own for step in early for own in self._serial([step], None)]
            case tree.Break() | tree.Continue() | tree.Return(None):
                return [node]
            case tree.If(condition, then, otherwise) if self._is_shared(condition):
                other = self._block(otherwise, tail) if otherwise else None
                return [tree.If(self._common(condition), self._block(then, tail), other)]
            case tree.If(condition, then) if self._is_worth_a_vote([then]):
                if not has_effects(condition):
                    return [self._vote(condition, [then], [node], tail)]
            case tree.For() | tree.While() | tree.DoWhile():
                return self._loop(node, tail)
        return self._serial([node], tail)

    def _block(self, node: tree.Stmt, tail: _Tail) -> tree.Block:
        return tree.Block(
            self.all(node.statements if isinstance(node, tree.Block) else [node], tail)
        )

    def _declaration(self, node: tree.Declaration) -> list[tree.Stmt]:
        own = [
            isinstance(d.symbol, tree.Variable) and is_private(d.symbol) for d in node.declarators
        ]
        if not any(own):
            return [node]
        if node.definition or not all(own):
            raise _UnsuitableError
        return self._serial([node], None)

    def _loop(self, node: tree.For | tree.While | tree.DoWhile, tail: _Tail) -> list[tree.Stmt]:
        jumps, condition = exits(node.body), node.condition
        if any(self._uniformity.diverges(j) for j in jumps if not isinstance(j, tree.Continue)):
            return self._serial([node], tail)
        shared = condition is None or self._is_shared(condition)
        if not (shared or (isinstance(node, tree.For) and self._strides(node) and not jumps)):
            return self._serial([node], tail)
        body = self._block(node.body, tree.Continue)
        if not isinstance(node, tree.For):
            return [replace(node, condition=self._common(node.condition), body=body, span=None)]
        step = self._each(node.step) if node.step else None
        loop = replace(node, start=tree.ExprStmt(None), step=step, body=body, span=None)
        start = self._one(node.start, None)
        if condition is None or shared:
            loop.condition = self._common(condition) if condition else None
            return [tree.Block([*start, loop])]
        loop.condition = AllLanes(self._values(condition), type=INT)
        remainder = replace(node, start=tree.ExprStmt(None), unroll=1, span=None)
        return [tree.Block([*start, loop, *self._serial([remainder], None, rare=True)])]

    def _strides(self, loop: tree.For) -> bool:
        """Whether the work-items share out a range, so that their counts differ by one at most."""
        step = without_parens(loop.step) if loop.step else None
        if not (isinstance(step, tree.Assign) and step.op == "+" and loop.condition):
            return False
        stride = fold(step.value)
        wide = not isinstance(stride, int) or stride >= _WARP
        return wide and self._is_shared(step.value) and not has_effects(loop.condition)

    def _vote(
        self, condition: tree.Expr, then: list[tree.Stmt], alone: list[tree.Stmt], tail: _Tail
    ) -> tree.Stmt:
        otherwise = tree.Block(self._serial(alone, tail, rare=True))
        together = tree.Block(self.all(then, tail))
        return tree.If(AllLanes(self._values(condition), type=INT), together, otherwise)

    def _serial(
        self, statements: list[tree.Stmt], tail: _Tail, *, rare: bool = False
    ) -> list[tree.Stmt]:
        """Each work-item alone. That is `rare` where it follows a vote that failed."""
        whole = tree.Block(statements)
        reach, jumps = self._calls.within(whole), exits(whole)
        if reach.traits & Trait.BARRIER or reach.local_variables:
            raise _UnsuitableError
        if any(type(jump) is not tail for jump in jumps):
            raise _UnsuitableError
        self.has_serial_loop |= not rare and self._loops(whole)
        if len(statements) > 1 and not jumps:
            statements = [whole]
        return [ItemStatements(item, statements, tail if jumps else None) for item in self._items]

    def _parts_ways(self, node: tree.Stmt) -> bool:
        return any(map(self._uniformity.diverges, exits(node)))

    def _is_shared(self, condition: tree.Expr) -> bool:
        return self._uniformity.is_uniform(condition)

    def _is_worth_a_vote(self, statements: list[tree.Stmt]) -> bool:
        whole = tree.Block(statements)
        stores = {without_parens(n.target) for n in walk(whole) if isinstance(n, tree.Assign)}
        return self._loops(whole) or any(may_load(n) and n not in stores for n in walk(whole))

    def _loops(self, node: tree.Stmt) -> bool:
        bodies = [node, *filter(None, (f.body for f in self._calls.within(node).functions))]
        return any(map(is_real_loop, (inner for body in bodies for inner in walk(body))))

    def _common(self, condition: tree.Expr) -> tree.Expr:
        """A uniform condition. Each work-item evaluates it if that does anything."""
        if self._calls.within(condition).traits & Trait.BARRIER:
            raise _UnsuitableError
        return (
            self._each(condition)
            if has_effects(condition)
            else ItemValue(condition, 0, type=condition.type)
        )

    def _each(self, expr: tree.Expr) -> tree.Expr:
        if self._calls.within(expr).traits & Trait.BARRIER:
            raise _UnsuitableError
        result, *others = self._values(expr)
        for other in others:
            result = tree.Comma(result, other, type=expr.type)
        return result

    def _values(self, expr: tree.Expr) -> list[tree.Expr]:
        return [ItemValue(expr, item, type=expr.type.unqualified()) for item in self._items]


def is_real_loop(node: tree.Node) -> bool:
    """The `do { ... } while (0)` of a macro is not."""
    if isinstance(node, tree.DoWhile):
        return fold(node.condition) != 0
    return isinstance(node, tree.Loop | tree.Goto)


def _is_barrier(overload: Overload) -> bool:
    collective = overload.row.collective
    return bool(collective and collective.kind == "barrier" and "flags" in overload.parameter_names)


def may_load(node: tree.Node) -> bool:
    """From global memory, where it pays to have several loads in flight."""
    if isinstance(node, tree.BuiltinCall):
        row = node.overload.row
        return bool(row.images or row.operation in VECTOR_DATA) and not row.traits & Trait.OUTPUT
    return isinstance(node, tree.Call) or (
        isinstance(node, tree.Expr) and node.type.space == Space.GLOBAL
    )


def _guard(node: tree.Stmt, tail: _Tail) -> tree.Expr | None:
    """The condition of `if (condition) return;`, or of the `continue` that ends a loop's body."""
    if not isinstance(node, tree.If) or node.otherwise or has_effects(node.condition):
        return None
    then = node.then
    last = then.statements[-1] if isinstance(then, tree.Block) and then.statements else then
    return node.condition if type(last) is tail else None


def _value_first(store: tree.Assign) -> list[tree.Stmt] | None:
    """A store to memory as two statements, so that no loads wait for another's store."""
    type_ = store.target.type
    if type_.space == Space.PRIVATE or not isinstance(type_, Numeric) or has_effects(store.target):
        return None
    plain = rewrites.as_plain_assignment(store) if store.op else store
    if not isinstance(plain, tree.Assign) or isinstance(without_casts(plain.value), tree.Name):
        return None
    variable = nodes.temporary("value", type_.unqualified())
    return [nodes.declare(variable, plain.value), nodes.assign(plain.target, nodes.name(variable))]
