"""The value-flow graph: takes some functions, and says where each value in them may come from.

    int f(int *p) { return *p; }        x       is given   a * b
    ...                                 p       is given   &x, so it points into x
    int x = a * b, y = f(&x);           f       is given   *p, which is a copy of x
                                        y       is given   f(&x), which is a copy of f

The graph ignores the order of statements, merges all calls of a function, and takes all the parts
of an object as one. A pointer that is stored in memory or turned into a number *escapes*, and one
that comes out of memory or out of a number may point into any object that escaped.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from ..language import classes, tree
from ..language.types import BOOL, ImageType, Pointer, Struct, Type, Void, innermost
from ..language.walk import walk, without_parens
from .calls import Calls
from .variables import address_of, base_of


@classes.frozen
class Buffer:
    """What the caller's argument for a pointer or image parameter refers to."""

    parameter: tree.Variable


Object = tree.Variable | Buffer | tree.Expr | None
"""An expression is one without a name, such as a compound literal. None is all unknown memory."""
Holder = Object | tree.Function  # a function holds its result


class ValueFlow:
    def __init__(
        self,
        entries: Iterable[tree.Function],
        functions: Iterable[tree.Function],
        calls: Calls | None = None,
    ) -> None:
        """Code outside the `functions` calls the `entries`, which are among them."""
        calls = calls or Calls()
        self.nodes = {f: calls.nodes(f) for f in functions if f.body}
        self.initializers: list[tree.Node] = []
        """The nodes that give the static variables which the functions name their pointers."""
        self._inputs = {p for entry in entries for p in entry.parameters if is_reference(p.type)}
        self._given: defaultdict[Holder, list[tree.Expr]] = defaultdict(list)
        self._stores: list[tuple[tree.Expr, tree.Expr]] = []  # a pointer, and what goes through it
        self._escaping: list[tree.Expr | tree.Variable] = []
        self._in_memory: set[tree.Variable] = set()
        self._pointees: dict[Holder, frozenset[Object]] = {}
        for function, nodes in self.nodes.items():
            for node in nodes:
                self._note(node, function)

    def store(self, target: tree.Expr, value: tree.Expr) -> None:
        """Records an assignment. A target's own nodes are recorded so, before any question."""
        base = base_of(target)
        if isinstance(base, tree.Deref):
            self._stores.append((base.operand, value))
        else:
            self._given[base].append(value)
        if not isinstance(without_parens(target), tree.Name):
            self._escape(value)

    def given(self, holder: Holder) -> Sequence[tree.Expr]:
        """All that is stored in it. For `x += y` and `x++`, that is the whole operation."""
        return [*self._given.get(holder, ()), *self._stored_through_pointers.get(holder, ())]

    def pointees(self, pointer: tree.Expr) -> frozenset[Object]:
        """The objects that the value of a pointer or an image may refer to."""
        objects, holders = self._origins([pointer])
        return objects.union(*map(self._pointees_of, holders))

    def objects(self, place: tree.Expr) -> frozenset[Object]:
        """The objects that an lvalue may be part of."""
        base = base_of(place)
        return self.pointees(base.operand) if isinstance(base, tree.Deref) else frozenset([base])

    @property
    def escaped(self) -> frozenset[Object]:
        return self._pointees_of(None)

    def copied(self, expr: tree.Expr) -> Iterable[Holder]:
        """What an expression takes its value from, as it is or converted to another type."""
        match expr:
            case tree.Name() | tree.Deref() | tree.Index() | tree.Member() | tree.Swizzle():
                return self.objects(expr) or [None]
            case tree.Call(function):
                return [function]
            case tree.BuiltinCall(_, arguments):
                pointers = (a for a in arguments if isinstance(a.type, Pointer))
                return [found for pointer in pointers for found in self.pointees(pointer)]
            case tree.VectorLiteral(parts) | tree.InitList(_, parts):
                return parts
            case tree.CompoundLiteral(initializer):
                return [initializer]
        return _passed_on(expr)

    def search(
        self,
        wanted: Callable[[tree.Expr], bool],
        through: Callable[[tree.Expr], Iterable[tree.Expr]] = lambda expr: (),
    ) -> Callable[[Holder], bool]:
        """A test of whether a wanted value may reach an expression, a variable or a result.

        Values travel as copies, and from the operands that `through` names to their operation.
        All the uses of one test together visit each edge of the graph once.
        """
        users: defaultdict[Holder, list[Holder]] = defaultdict(list)
        explored: set[Holder] = set()
        reached: set[Holder] = set()

        def test(start: Holder) -> bool:
            pending, hits = [start], []
            while pending:
                if (holder := pending.pop()) in explored:
                    if holder in reached:
                        hits.append(holder)
                    continue
                explored.add(holder)
                sources: list[Holder] = [*self.given(holder)]
                if isinstance(holder, tree.Expr):
                    if wanted(holder):
                        hits.append(holder)
                        continue
                    sources += [*self.copied(holder), *through(holder)]
                for source in sources:
                    users[source].append(holder)
                pending += sources
            while hits:
                reached.add(hit := hits.pop())
                hits += users.pop(hit, ())
            return start in reached

        return test

    def _note(self, node: tree.Node, function: tree.Function | None) -> None:
        match node:
            case tree.Name(tree.Variable(static=True) as variable) if holds_pointers(variable.type):
                self._note_static(variable)
            case tree.Declarator(tree.Variable() as variable, value) if value:
                self._given[variable].append(value)
            case tree.Assign("", target, value):
                self.store(target, value)
            case tree.Assign(_, target) | tree.Step(_, target):
                self.store(target, node)
            case tree.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=False):
                    self._given[parameter].append(argument)
            case tree.Return(value) if value:
                self._given[function].append(value)
            case tree.BuiltinCall():
                self._stores += _stores_of(node)
            case tree.InitList(_, items):
                for item in items:
                    self._escape(item)
            case tree.Cast(operand) if not isinstance(node.type, Pointer | Void):
                if node.type != BOOL:
                    self._escape(operand)
            case tree.CompoundLiteral(value):
                self._escape(value)
            case tree.AddressOf(operand) | tree.AsmOperand(_, operand):
                if isinstance(base := base_of(operand), tree.Variable):
                    self._keep_in_memory(base)
                if isinstance(node, tree.AsmOperand):
                    self._escape(operand)

    def _note_static(self, variable: tree.Variable) -> None:
        if variable in self._in_memory:
            return
        self._in_memory.add(variable)
        self._escaping.append(variable)
        if variable.initializer:
            self._given[variable].append(variable.initializer)
            for node in walk(variable.initializer):
                self.initializers.append(node)
                self._note(node, None)

    def _keep_in_memory(self, variable: tree.Variable) -> None:
        if is_reference(variable.type) and not variable.static and variable not in self._in_memory:
            self._in_memory.add(variable)
            self._escaping.append(variable)

    def _escape(self, value: tree.Expr) -> None:
        if is_reference(value.type):
            self._escaping.append(value)

    @cached_property
    def _stored_through_pointers(self) -> dict[Holder, list[tree.Expr]]:
        stored: dict[Holder, list[tree.Expr]] = {}
        for pointer, value in self._stores:
            for found in self.pointees(pointer) or [None]:
                stored.setdefault(found, []).append(value)
        return stored

    def _pointees_of(self, start: Holder) -> frozenset[Object]:
        """Of the pointers in a variable or a result. None holds all those that escaped."""
        known = self._pointees
        users: defaultdict[Holder, list[Holder]] = defaultdict(list)
        pending, changed = [start], []
        while pending:
            changed.append(holder := pending.pop())
            if holder not in known:
                values = self._escaping if holder is None else self._given.get(holder, [])
                known[holder], sources = self._origins(values)
                if holder is None:
                    known[holder] |= {None}
                elif isinstance(holder, tree.Variable) and holder in self._inputs:
                    known[holder] |= {Buffer(holder)}
                for source in sources:
                    users[source].append(holder)
                pending += sources
        while changed:
            for user in users.get(source := changed.pop(), ()):
                if not known[source] <= known[user]:
                    known[user] |= known[source]
                    changed.append(user)
        return known[start]

    def _origins(self, pointers: Iterable[Holder]) -> tuple[frozenset[Object], set[Holder]]:
        """The objects whose address they are made from, and the holders that they read."""
        objects: set[Object] = set()
        holders: set[Holder] = set()
        pending = list(pointers)
        while pending:
            if not isinstance(source := pending.pop(), tree.Expr):
                holders.add(source)
            elif not (place := address_of(source)):
                pending += self._pointer_sources(source)
            elif isinstance(base := base_of(place), tree.Deref):
                pending.append(base.operand)
            else:
                objects.add(base)
        return frozenset(objects), holders

    def _pointer_sources(self, pointer: tree.Expr) -> Sequence[Holder]:
        match pointer:
            case tree.Name(tree.Variable() as variable) if is_reference(variable.type):
                return [None if variable in self._in_memory else variable]
            case tree.Call(function) if is_reference(pointer.type) and function in self.nodes:
                return [function]
            case tree.Binary(_, left, right) if isinstance(pointer.type, Pointer):
                return [left if isinstance(left.type, Pointer) else right]
            case tree.Step(_, target) | tree.Assign("+" | "-", target):
                return [target]
            case tree.BuiltinCall(_, [argument, *_]) if isinstance(pointer.type, Pointer):
                return [argument]
            case tree.Literal() | tree.InitList():  # the items of a list have escaped
                return []
        return _passed_on(pointer) or [None]


def is_reference(type_: Type) -> bool:
    return isinstance(type_, Pointer | ImageType)


def holds_pointers(type_: Type) -> bool:
    type_ = innermost(type_)
    if isinstance(type_, Struct):
        return any(holds_pointers(field.type) for field in type_.record.fields or ())
    return isinstance(type_, Pointer)


def _passed_on(expr: tree.Expr) -> Sequence[tree.Expr]:
    """The operands that the expression only chooses between, or converts."""
    match expr:
        case tree.Paren(one) | tree.Cast(one) | tree.Comma(_, one) | tree.Assign("", _, one):
            return [one]
        case tree.Conditional(condition, then, otherwise):
            return [then or condition, otherwise]
        case tree.StatementExpr(tree.Block([*_, tree.ExprStmt(tree.Expr() as last)])):
            return [last]
    return []


def _stores_of(call: tree.BuiltinCall) -> Iterator[tuple[tree.Expr, tree.Expr]]:
    """Each pointer that a built-in writes through, with each operand of the type that it writes."""
    overload = call.overload
    for parameter, pointer in zip(overload.parameters, call.arguments, strict=False):
        if isinstance(parameter, Pointer) and not parameter.target.const:
            values = (a for a in call.arguments if a.type.unqualified() == overload.gentype)
            yield from ((pointer, value) for value in values)
