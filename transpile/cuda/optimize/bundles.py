"""Runs a bundle of work-items side by side in each thread.

Between barriers, work-items are independent, so their statements may be interleaved. Where they
take the same way, each statement is written once for each of them, inside one copy of the loops
and barriers. Then their loads are in flight together, and nvcc shares what they have in common.
Where their ways may part, each runs that stretch alone, one after the other.

Every work-item of the bundle has its own copy of every variable. A `Turn` marks whose a statement
is, and the printer names the variables accordingly.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...analysis.calls import Calls, has_effects
from ...analysis.uniformity import Uniformity, addressed, is_private, root_variable
from ...language import tree
from ...language.builtins import Trait
from ...language.folding import fold
from ...language.types import INT, Numeric, Space
from ...language.walk import children, walk, without_casts, without_parens
from ...lower import rewrites
from ..legalize.jumps import exits

_Tail = type[tree.Stmt] | None  # the jump that means the same as reaching the end of a list
_WARP = 32
_PAYS_FOR_VOTES = 4  # work-items


@dataclass(eq=False, slots=True)
class Turn(tree.Stmt):
    """One work-item's statements. With `ends`, a `return` or a `continue` ends only them."""

    item: int
    statements: list[tree.Stmt]
    ends: _Tail = None


@dataclass(eq=False, slots=True)
class Own(tree.Expr):
    """One work-item's value of an expression."""

    item: int
    value: tree.Expr


@dataclass(eq=False, slots=True)
class Unanimous(tree.Expr):
    """Whether the conditions all hold in every lane, so that a warp takes only one of two ways."""

    conditions: list[tree.Expr]


class UnsuitableError(Exception):
    """The kernel cannot be bundled, or would be slower for it."""


def own_variables(kernel: tree.Function, body: tree.Block) -> list[tree.Variable]:
    """The variables of which each work-item needs a copy. Parameters come first."""
    declared, changed = {}, set()
    for node in walk(body):
        if isinstance(node, tree.Declarator) and isinstance(node.symbol, tree.Variable):
            declared[node.symbol] = is_private(node.symbol)
        elif isinstance(node, tree.Assign | tree.Step):
            changed.add(
                root_variable(node.target if isinstance(node, tree.Assign) else node.operand)
            )
        changed.add(addressed(node))
    parameters = [parameter for parameter in kernel.parameters if parameter in changed]
    return parameters + [variable for variable, private in declared.items() if private]


def bundled(kernel: tree.Function, count: int, calls: Calls) -> tree.Block:
    """The kernel's body for `count` work-items. Raises `UnsuitableError`."""
    assert kernel.body
    if any(isinstance(node, tree.Labelled) for node in walk(kernel.body)):
        raise UnsuitableError
    body = tree.Block(_Bundler(kernel.body, count, calls).all(kernel.body.statements, tree.Return))
    # A vote keeps a loop from being unrolled, so something else must pay for it.
    loops = [n for n in walk(body) if isinstance(n, tree.Loop) and _votes(n)]
    strided = [loop for loop in loops if isinstance(getattr(loop, "condition", None), Unanimous)]
    if (loops and count < _PAYS_FOR_VOTES) or (strided and not _shares_a_loop(body)):
        raise UnsuitableError
    return body


def _votes(node: tree.Node) -> bool:
    return any(isinstance(inner, Unanimous) for inner in walk(node))


def _shares_a_loop(node: tree.Node) -> bool:
    if is_real_loop(node) and not _votes(node):
        return True
    return not isinstance(node, Turn) and any(map(_shares_a_loop, children(node)))


class _Bundler:
    def __init__(self, body: tree.Block, count: int, calls: Calls) -> None:
        self._items, self._calls = range(count), calls
        self._uniformity = Uniformity(body)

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
                return found + self._in_turn([statement, *rest], tail)
        return found

    def _one(self, node: tree.Stmt, tail: _Tail) -> list[tree.Stmt]:
        match node:
            case tree.Block(statements):
                return [tree.Block(self.all(statements, tail))]
            case tree.Declaration():
                return self._declaration(node)
            case tree.ExprStmt(tree.BuiltinCall(overload, flags)) if overload.entry == "barrier":
                if not any(map(has_effects, flags)):
                    return [node]
            case tree.ExprStmt(tree.Assign() as store) if early := _value_first(store):
                return [turn for step in early for turn in self._in_turn([step], None)]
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
        return self._in_turn([node], tail)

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
            raise UnsuitableError
        return self._in_turn([node], None)

    def _loop(self, node: tree.For | tree.While | tree.DoWhile, tail: _Tail) -> list[tree.Stmt]:
        jumps, condition = exits(node.body), node.condition
        if any(self._uniformity.diverges(j) for j in jumps if not isinstance(j, tree.Continue)):
            return self._in_turn([node], tail)
        shared = condition is None or self._is_shared(condition)
        if not (shared or (isinstance(node, tree.For) and self._strides(node) and not jumps)):
            return self._in_turn([node], tail)
        body = self._block(node.body, tree.Continue)
        if not isinstance(node, tree.For):
            return [replace(node, condition=self._common(node.condition), body=body, span=None)]
        step = self._each(node.step) if node.step else None
        loop = replace(node, start=tree.ExprStmt(None), step=step, body=body, span=None)
        start = self._one(node.start, None)
        if condition is None or shared:
            loop.condition = self._common(condition) if condition else None
            return [tree.Block([*start, loop])]
        loop.condition = Unanimous(self._owns(condition), type=INT)
        remainder = replace(node, start=tree.ExprStmt(None), unroll=1, span=None)
        return [tree.Block([*start, loop, *self._in_turn([remainder], None, rare=True)])]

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
        otherwise = tree.Block(self._in_turn(alone, tail, rare=True))
        together = tree.Block(self.all(then, tail))
        return tree.If(Unanimous(self._owns(condition), type=INT), together, otherwise)

    def _in_turn(
        self, statements: list[tree.Stmt], tail: _Tail, *, rare: bool = False
    ) -> list[tree.Stmt]:
        """Each work-item alone. A loop that ran so would leave the GPU with too few threads."""
        whole = tree.Block(statements)
        reach, jumps = self._calls.within(whole), exits(whole)
        if reach.traits & Trait.BARRIER or reach.local_variables:
            raise UnsuitableError
        if any(type(jump) is not tail for jump in jumps) or (self._loops(whole) and not rare):
            raise UnsuitableError
        if len(statements) > 1 and not jumps:
            statements = [whole]
        return [Turn(item, statements, tail if jumps else None) for item in self._items]

    def _parts_ways(self, node: tree.Stmt) -> bool:
        return any(map(self._uniformity.diverges, exits(node)))

    def _is_shared(self, condition: tree.Expr) -> bool:
        return self._uniformity.is_uniform(condition)

    def _is_worth_a_vote(self, statements: list[tree.Stmt]) -> bool:
        whole = tree.Block(statements)
        stores = {without_parens(n.target) for n in walk(whole) if isinstance(n, tree.Assign)}
        return self._loops(whole) or any(_may_load(n) and n not in stores for n in walk(whole))

    def _loops(self, node: tree.Stmt) -> bool:
        bodies = [node, *filter(None, (f.body for f in self._calls.within(node).functions))]
        return any(map(is_real_loop, (inner for body in bodies for inner in walk(body))))

    def _common(self, condition: tree.Expr) -> tree.Expr:
        """A uniform condition. Each work-item evaluates it if that does anything."""
        if self._calls.within(condition).traits & Trait.BARRIER:
            raise UnsuitableError
        return (
            self._each(condition)
            if has_effects(condition)
            else Own(0, condition, type=condition.type)
        )

    def _each(self, expr: tree.Expr) -> tree.Expr:
        if self._calls.within(expr).traits & Trait.BARRIER:
            raise UnsuitableError
        result, *others = self._owns(expr)
        for other in others:
            result = tree.Comma(result, other, type=expr.type)
        return result

    def _owns(self, expr: tree.Expr) -> list[tree.Expr]:
        return [Own(item, expr, type=expr.type.unqualified()) for item in self._items]


def is_real_loop(node: tree.Node) -> bool:
    """The `do { ... } while (0)` of a macro is not."""
    if isinstance(node, tree.DoWhile):
        return fold(node.condition) != 0
    return isinstance(node, tree.Loop | tree.Goto)


def _may_load(node: tree.Node) -> bool:
    """From global memory, where it pays to have several loads in flight."""
    if isinstance(node, tree.BuiltinCall):
        row = node.overload.row
        return row.family in ("images", "vector_data") and not row.traits & Trait.OUTPUT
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
    held = type_.unqualified()
    variable = tree.Variable("value", held.qualified(space=Space.PRIVATE), synthetic=True)
    name = tree.Name(variable, type=variable.type)
    return [
        tree.Declaration(held, [tree.Declarator(variable, plain.value)]),
        tree.ExprStmt(replace(plain, value=name, span=None)),
    ]
