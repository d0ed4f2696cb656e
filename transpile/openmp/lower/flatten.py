"""Turns a kernel into its flat form (nodes.py): calls are inlined and effects become statements.

    while (a[i++]) f(x);    ->    for (;;) { before = i; i = i + 1; if (!a[before]) goto done; ... }

Every way of leaving or entering a statement becomes a jump to a mark: then see scopes.py.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import cast

from ...analysis.calls import Calls
from ...language import tree
from ...language.builtins import Operation, Overload, Trait
from ...language.folding import fold
from ...language.types import INT, UINT, VOID, Array, Numeric, Pointer, Space, Vector, Void
from ...language.walk import map_children, walk, without_casts, without_parens
from ...lower import rewrites
from . import initial, nodes, places
from .atomics import Tuner
from .contraction import contracted
from .geometry import Geometry
from .nodes import Body, Branch, Jump, Mark, Pause, Set, Yield, assign, read
from .ordering import Order, operands_of, with_operands
from .scopes import cases, scoped
from .spin_waits import SpinWaits, polls_global_memory
from .storage import Storage
from .unrolling import Unroller

MEETING = Trait.BARRIER | Trait.SUB_GROUP
_FEW_TURNS = 16  # of a loop that polls: most that do not wait, such as probes, end by then


@dataclass(slots=True)
class Cooperation:
    """Where the work-items of a kernel depend on one another, other than at its built-ins."""

    spins: SpinWaits
    lock_step: Collection[tree.Node]


@dataclass(slots=True)
class _Activation:
    """One inlined call."""

    end: tree.Label
    result: tree.Variable | None
    written: set[tree.Variable]
    function: tree.Function | None = None
    names: dict[tree.Variable, tree.Expr] = field(default_factory=dict)
    labels: dict[tree.Label | tree.Case, tree.Label] = field(default_factory=dict)
    breaks: list[tree.Label] = field(default_factory=list)
    continues: list[tree.Label] = field(default_factory=list)
    turns: tree.Variable | None = None  # counts the jumps back that spin


class Flattener(nodes.Builder):
    def __init__(
        self,
        calls: Calls,
        geometry: Geometry,
        storage: Storage,
        inlined: Collection[tree.Function],
        cooperation: Cooperation,
        tuner: Tuner | None,
        unroller: Unroller | None,
    ) -> None:
        self._calls, self._geometry, self._storage = calls, geometry, storage
        self._inlined, self._tuner, self._unroller = inlined, tuner, unroller
        self._spins, self._lock_step = cooperation.spins, cooperation.lock_step
        self._order = Order()
        self._out: Body = []
        self._locals: dict[tree.Variable, tree.Expr] = {}
        self._columns: dict[Overload, tuple[tree.Variable, ...]] = {}  # each call reuses them
        self._call = _Activation(nodes.label("finish"), None, set())

    def kernel(self, kernel: tree.Function, arguments: list[tree.Expr]) -> nodes.Scope:
        """A return jumps to the end of the scope."""
        finish = self._call.end
        self._enter(kernel, arguments, finish, None)
        return nodes.Scope(finish, scoped(self._out))

    def _enter(
        self,
        function: tree.Function,
        arguments: list[tree.Expr],
        end: tree.Label,
        result: tree.Variable | None,
    ) -> None:
        assert function.body
        written = nodes.written(function.body)
        caller, self._call = self._call, _Activation(end, result, written, function)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if parameter not in self._call.written and (
                end is caller.end or places.is_fixed(argument)
            ):
                self._call.names[parameter] = argument
            else:
                self._out.append(Set(self._declare(parameter), argument))
        if any(isinstance(n, tree.Goto) and n in self._spins for n in walk(function.body)):
            self._call.turns = self._counter()
        self._statement(function.body)
        self._call = caller

    def _declare(self, symbol: tree.Variable) -> tree.Expr:
        own = nodes.variable(symbol.name, symbol.type, symbol.aligned)
        place = self._call.names[symbol] = read(own)
        return place

    def _hold(self, value: tree.Expr, name: str = "value") -> tree.Expr:
        held = nodes.variable(name, value.type.unqualified())
        self._out.append(assign(held, value))
        return read(held)

    def _label(self, key: tree.Label | tree.Case) -> tree.Label:
        name = key.name if isinstance(key, tree.Label) else "choice"
        return self._call.labels.setdefault(key, nodes.label(name))

    def _counter(self) -> tree.Variable:
        turns = nodes.variable("turns", UINT)
        self._out.append(assign(turns, nodes.number(0, UINT)))
        return turns

    def _spin(self, wait: tree.Node, turns: tree.Variable) -> None:
        far = nodes.number(int(polls_global_memory(self._spins[wait])))
        spun = nodes.helper("scheduler.spun", VOID, read(turns), far, item=True)
        step = assign(turns, nodes.binary(read(turns), "+", 1))
        long = nodes.binary(read(turns), ">", _FEW_TURNS)
        pause: Body = [] if self._calls.within(wait).traits & Trait.BARRIER else [Yield(Pause.SPIN)]
        self._out += [step, Branch(long, [nodes.Do(spun), *pause])]

    # Statements

    def _statement(self, node: tree.Stmt) -> None:
        call = self._call
        match node:
            case tree.Block(statements):
                for statement in statements:
                    self._statement(statement)
            case tree.ExprStmt(expr) if expr:
                self._value(expr, used=False)
            case tree.Declaration(_, declarators):
                for declarator in declarators:
                    self._declarator(declarator)
            case tree.If(condition, then, otherwise):
                test = self._value(condition)
                known = fold(test)
                if known is None or any(
                    isinstance(n, tree.Case | tree.Labelled) for n in walk(node)
                ):
                    first, second = (self._body(arm) if arm else [] for arm in (then, otherwise))
                    self._out.append(Branch(test, first, second, span=node.span))
                elif taken := then if known else otherwise:
                    self._statement(taken)
            case tree.For() if self._unroller and self._unrolled(node, self._unroller):
                pass
            case tree.While() | tree.DoWhile() | tree.For():
                self._loop(node)
            case tree.Switch():
                self._switch(node)
            case tree.Case(body=body) | tree.Labelled(body=body):
                key = node.label if isinstance(node, tree.Labelled) else node
                self._out.append(Mark(self._label(key)))
                self._statement(body)
            case tree.Goto(label):
                if call.turns and node in self._spins:
                    self._spin(node, call.turns)
                self._out.append(Jump(self._label(label)))
            case tree.Break():
                self._out.append(Jump(call.breaks[-1]))
            case tree.Continue():
                self._out.append(Jump(call.continues[-1]))
            case tree.Return(value):
                if value and call.result:
                    returned = self._value(value)
                    self._out.append(assign(call.result, returned))
                elif value:
                    self._value(value, used=False)
                self._out.append(Jump(call.end))

    def _body(self, node: tree.Stmt) -> Body:
        with self._apart() as body:
            self._statement(node)
        return body

    def _declarator(self, declarator: tree.Declarator) -> None:
        symbol, value = declarator.symbol, declarator.initializer
        if not isinstance(symbol, tree.Variable) or symbol.static:
            return
        if symbol.type.space == Space.LOCAL:
            if symbol not in self._locals:
                self._locals[symbol] = self._storage.single(symbol)
            self._call.names[symbol] = self._locals[symbol]
            return
        unchanging = symbol.type.const or symbol not in self._call.written
        tabular = isinstance(symbol.type, Array) and not symbol.aligned
        if value and tabular and unchanging and initial.is_constant(value):
            self._call.names[symbol] = initial.table(symbol.name, symbol.type, value)
            return
        place = self._declare(symbol)
        if not value or any(nodes.named(node) is symbol for node in walk(value)):
            self._out.append(nodes.Clear(place, needed=False))
        if not value:
            return
        if isinstance(value, tree.InitList) or not isinstance(symbol.type, Numeric):
            self._initialise(place, value)
            return
        value = self._value(value)
        steady = symbol not in self._call.written and not symbol.type.volatile
        if steady and (literal := initial.as_literal(value)):
            self._call.names[symbol] = literal
        else:
            self._out.append(Set(place, value, span=declarator.span))

    def _initialise(self, place: tree.Expr, value: tree.Expr) -> None:
        for step in initial.initialisation(place, value):
            if isinstance(step, Set):
                step = Set(step.target, self._value(step.value), span=value.span)
            self._out.append(step)

    def _loop(self, node: tree.While | tree.DoWhile | tree.For) -> None:
        done, again = nodes.label("done"), nodes.label("again")
        if isinstance(node, tree.For):
            self._statement(node.start)
        turns = self._counter() if node in self._spins else None

        def test() -> None:
            if node.condition:
                condition = self._value(node.condition)
                self._out.append(Branch(nodes.negation(condition), [Jump(done)]))

        with self._apart() as body:
            if not isinstance(node, tree.DoWhile):
                test()
            self._turn(node.body, done, again)
            if isinstance(node, tree.For) and node.step:
                self._value(node.step, used=False)
            if isinstance(node, tree.DoWhile):
                test()
            if turns:
                self._spin(node, turns)
        self._out += [nodes.Repeat(body, span=node.span), Mark(done)]

    def _unrolled(self, loop: tree.For, unroller: Unroller) -> bool:
        """Appends a copy of the body for each turn, if that pays."""
        names = self._call.names
        found = unroller.turns(loop, self._call.function, names)
        if not found or loop in self._spins:
            return False
        counter, values = found
        self._statement(loop.start)
        place, done = names[counter], nodes.label("done")
        with unroller.copying(loop, len(values) - 1):
            for value, following in pairwise(values):
                names[counter] = value
                self._turn(loop.body, done, nodes.label("again"))
                self._out.append(Set(place, following))
        names[counter] = place
        self._out.append(Mark(done))
        return True

    def _turn(self, body: tree.Stmt, done: tree.Label, again: tree.Label) -> None:
        self._call.breaks.append(done)
        self._call.continues.append(again)
        self._statement(body)
        self._call.breaks.pop()
        self._call.continues.pop()
        self._out.append(Mark(again))

    def _switch(self, node: tree.Switch) -> None:
        value = self._hold(self._value(node.value))
        done = default = nodes.label("done")
        for case in cases(node.body):
            if case.value is None:
                default = self._label(case)
                continue
            test = nodes.binary(value, ">=" if case.last else "==", self._value(case.value))
            if case.last:
                test = nodes.binary(test, "&", nodes.binary(value, "<=", self._value(case.last)))
            self._out.append(Branch(test, [Jump(self._label(case))]))
        self._out.append(Jump(default))
        self._call.breaks.append(done)
        self._statement(node.body)
        self._call.breaks.pop()
        self._out.append(Mark(done))

    # Expressions

    def _value(self, expr: tree.Expr, *, used: bool = True) -> tree.Expr:
        """Appends the effects of an expression, and returns what is left to compute."""
        if expr in self._lock_step and not isinstance(expr, tree.BuiltinCall):
            return self._in_step(self._place(expr))
        return self._place(expr, used)

    def _in_step(self, place: tree.Expr) -> tree.Expr:
        """The value of a place, read when the whole warp has made its earlier stores."""
        self._out.append(Yield(Pause.STEP))
        return self._hold(replace(place, type=place.type.qualified(volatile=True)))

    def _place(self, expr: tree.Expr, used: bool = True) -> tree.Expr:
        """As `_value`, but an lvalue is not read."""
        match expr := contracted(expr, self._order):
            case tree.AddressOf(operand) if without_parens(operand) in self._lock_step:
                return replace(expr, operand=self._place(without_parens(operand)))
            case tree.Assign(target=target) | tree.Step(operand=target) if (
                without_parens(target) in self._lock_step
            ):
                return self._store_in_step(expr, without_parens(target))
            case tree.Name(tree.Variable() as symbol) if symbol in self._call.names:
                found = self._call.names[symbol]
                return replace(found, span=expr.span)
            case tree.Paren(inner):
                return self._value(inner, used=used)
            case tree.Cast(operand) if isinstance(expr.type, Void):
                return self._value(operand, used=False)
            case tree.Comma(left, right):
                self._value(left, used=False)
                return self._value(right, used=used)
            case tree.Assign():
                value, target = self._values([expr.value, expr.target])
                return self._assign(expr, target, value, used)
            case tree.Step(_, operand, postfix):
                target = self._value(operand)
                before = self._hold(target, "before") if postfix and used else None
                step = _as_assignment(expr)
                after = self._assign(step, target, step.value, used and not postfix)
                return before or after
            case tree.Conditional(condition) if not isinstance(condition.type, Vector):
                return self._conditional(expr, used)
            case tree.Binary("&&" | "||", left) if not isinstance(left.type, Vector):
                return self._logical(expr)
            case tree.StatementExpr(tree.Block(statements)):
                for statement in statements[:-1]:
                    self._statement(statement)
                return self._result(statements[-1:], used and not isinstance(expr.type, Void))
            case tree.CompoundLiteral(value) if expr.type.space in (None, Space.PRIVATE):
                place = read(nodes.variable("literal", expr.type))
                self._initialise(place, value)
                return place
            case tree.CompoundLiteral():
                return expr
            case tree.InitList():
                return self._value(tree.CompoundLiteral(expr, type=expr.type.unqualified()))
            case tree.Call():
                return self._function_call(expr, used)
            case tree.BuiltinCall():
                return self._builtin_call(expr, used)
        if operands := operands_of(expr):
            return with_operands(expr, self._values(operands))
        return places.direct(map_children(expr, self._value))

    def _values(self, operands: list[tree.Expr]) -> list[tree.Expr]:
        values = []
        for operand, early in zip(operands, self._order.early(operands), strict=True):
            value = self._value(operand)
            fixed = places.is_fixed(value) or isinstance(without_casts(value), tree.String)
            values.append(self._hold(value) if early and not fixed else value)
        return values

    def _result(self, last: Body, used: bool) -> tree.Expr:
        for statement in last:
            while isinstance(statement, tree.Labelled):
                self._out.append(Mark(self._label(statement.label)))
                statement = statement.body
            if used and isinstance(statement, tree.ExprStmt) and statement.expr:
                return self._hold(self._value(statement.expr))
            self._statement(statement)
        return nodes.number(0)

    def _assign(
        self, node: tree.Assign, target: tree.Expr, value: tree.Expr, used: bool
    ) -> tree.Expr:
        value = _updated(node, target, value) if node.op else value
        value = self._hold(value) if used else value
        self._out.append(Set(target, value, span=node.span))
        return value

    def _store_in_step(self, node: tree.Assign | tree.Step, written: tree.Expr) -> tree.Expr:
        """The whole warp loads, and then the whole warp stores."""
        postfix = isinstance(node, tree.Step) and node.postfix
        step = _as_assignment(node) if isinstance(node, tree.Step) else node
        value = before = self._hold(self._value(step.value))
        target = self._place(written)
        if step.op:
            before = self._in_step(target)
            value = self._hold(_updated(step, before, value))
        self._out += [Yield(Pause.STEP), Set(target, value, span=node.span)]
        return before if postfix else value

    def _conditional(self, node: tree.Conditional, used: bool) -> tree.Expr:
        condition = self._value(node.condition)
        used = used and not isinstance(node.type, Void)
        if node.then is None:
            condition = self._hold(condition)
        elif (known := fold(condition)) is not None:
            return self._value(node.then if known else node.otherwise, used=used)
        with self._apart() as first:
            then = self._value(node.then, used=used) if node.then else condition
        with self._apart() as second:
            otherwise = self._value(node.otherwise, used=used)
        if not used:
            self._out.append(Branch(condition, first, second))
            return condition
        then = then if node.then else rewrites.converted(then, node.type)
        if not (first or second):
            return replace(node, condition=condition, then=then, otherwise=otherwise)
        result = nodes.variable("chosen", node.type)
        arms = [*first, assign(result, then)], [*second, assign(result, otherwise)]
        self._out.append(Branch(condition, *arms))
        return read(result)

    def _logical(self, node: tree.Binary) -> tree.Expr:
        left = self._value(node.left)
        with self._apart() as effects:
            right = self._value(node.right)
        if not effects:
            return replace(node, left=left, right=right)
        result = nodes.variable("holds", INT)
        effects.append(assign(result, nodes.negation(nodes.negation(right))))
        settled: Body = [assign(result, nodes.number(int(node.op == "||")))]
        self._out.append(
            Branch(left, *((effects, settled) if node.op == "&&" else (settled, effects)))
        )
        return read(result)

    def _function_call(self, node: tree.Call, used: bool) -> tree.Expr:
        function, arguments = node.function, self._values(node.arguments)
        if function not in self._inlined:
            call: tree.Expr = replace(node, arguments=arguments)
            asks = self._calls.of(function).traits & Trait.GEOMETRY
            return self._act(self._geometry.located(call) if asks else call, used)
        end = nodes.label("returned")
        result = None
        if not isinstance(function.result, Void):
            result = nodes.variable("result", function.result)
            self._out.append(nodes.Clear(read(result), needed=False))
        self._enter(function, arguments, end, result)
        self._out.append(Mark(end))
        return read(result) if result else nodes.number(0)

    def _builtin_call(self, node: tree.BuiltinCall, used: bool) -> tree.Expr:
        row, arguments = node.overload.row, self._values(node.arguments)
        call: tree.Expr = replace(node, arguments=arguments)
        assert isinstance(call, tree.BuiltinCall)
        if row.traits & MEETING:
            return self._meet(call)
        if node in self._lock_step:
            self._out.append(Yield(Pause.STEP))
        if row.operation == Operation.SINCOS:  # so that the cosine's variable needs no address
            angle = self._hold(arguments[0])
            pointer = arguments[1]
            assert isinstance(pointer.type, Pointer)
            cosine = places.direct(tree.Deref(pointer, type=pointer.type.target))
            self._out.append(Set(cosine, nodes.builtin("cos", angle)))
            return nodes.builtin("sin", angle)
        if row.query:
            call = self._geometry.answer(call, row.query)
        elif row.traits & Trait.GEOMETRY:
            call = self._geometry.located(call)
        elif self._tuner:
            call = self._tuner.tuned(node, call)
        return self._act(call, used) if nodes.acts(call) else call

    def _act(self, call: tree.Expr, used: bool) -> tree.Expr:
        if used and not isinstance(call.type, Void):
            return self._hold(call)
        self._out.append(nodes.Do(call, span=call.span))
        return nodes.number(0)

    def _meet(self, call: tree.BuiltinCall) -> tree.Expr:
        overload, index = call.overload, self._geometry.index()
        if isinstance(overload.result, Void):
            self._out.append(nodes.Meet(overload, span=call.span))
            return nodes.number(0)
        names, types = ("results", *overload.parameter_names), (call.type, *overload.parameters)
        columns = self._columns[overload] = self._columns.get(overload) or tuple(
            self._storage.column(name, type_.qualified(space=Space.PRIVATE))
            for name, type_ in zip(names, types, strict=True)
        )
        for column, argument in zip(columns[1:], call.arguments, strict=True):
            self._out.append(Set(nodes.element(read(column), index), argument))
        self._out.append(nodes.Meet(overload, columns, span=call.span))
        collective = overload.row.collective
        shared = collective and collective.scope == "work_group" and collective.one_result
        return self._hold(nodes.element(read(columns[0]), nodes.number(0) if shared else index))


def _as_assignment(step: tree.Step) -> tree.Assign:
    return cast(tree.Assign, rewrites.as_compound_assignment(step, used=False))


def _updated(node: tree.Assign, old: tree.Expr, value: tree.Expr) -> tree.Expr:
    """What a compound assignment stores."""
    assert node.operation
    left = rewrites.converted(old, node.operation, node.mode)
    result = tree.Binary(node.op, left, value, node.mode, type=node.operation)
    return rewrites.converted(result, old.type, node.mode)
