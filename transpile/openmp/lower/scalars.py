"""Takes flat code, and gives it with aggregates split into scalars and a statement for each load.

    v = p[i] * 2;    ->    t0 = p[i].x; t1 = p[i].y; v0 = t0 * 2; v1 = t1 * 2;

Afterwards a private variable is either a *register*, which is only ever named whole, or memory.
Memory is read by `register = place` and written by `place = value`. So every other expression can
be computed for any work-item, active or not.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from ...analysis.variables import address_of, addressed, is_private, root_variable
from ...emit.declarations import is_read_only
from ...language import tree
from ...language.builtins import Operation
from ...language.folding import fold
from ...language.types import INT, Array, Pointer, Space, Struct, Type, Vector
from ...language.walk import map_children, walk
from ...lower.rewrites import converted, flattened
from . import components, idioms, initial, nodes, places
from .components import truth, zero
from .nodes import Body, Branch, Clear, Do, Set, assign, read
from .places import is_aggregate, is_place, is_splittable

_MOST_CHOICES = 8  # components of a shuffle, among which each result is selected
_CHEAP_TO_REPEAT = 8  # nodes


def in_memory(body: Body) -> set[tree.Variable]:
    """The private variables that cannot be split into registers."""
    found: set[tree.Variable | None] = set()
    for node in (node for statement in body for node in walk(statement)):
        found.add(addressed(node))
        if isinstance(node, tree.Index) and places.constant_index(node) is None:
            found.add(root_variable(node))
        if isinstance(node, tree.Expr) and node.type.volatile:
            found.add(root_variable(node))
        if (symbol := nodes.named(node)) and not is_splittable(symbol.type):
            found.add(symbol)
    return {symbol for symbol in found if symbol and is_private(symbol)}


class Splitter(nodes.Builder):
    def __init__(self, body: Body, fixed: Collection[tree.Variable]) -> None:
        """Nothing in the body assigns to the variables that are `fixed`."""
        if not nodes.yields(body):
            body = [map_children(statement, _without_volatile) for statement in body]
        self.memory = in_memory(body).difference(fixed)
        self.registers: set[tree.Variable] = set()
        self._fixed = fixed
        self._leaves: dict[tree.Variable, list[tree.Expr]] = {}
        self._out: Body = []
        self.body = self._body(body)

    def _body(self, body: Body) -> Body:
        with self._apart() as out:
            for statement in body:
                self._statement(statement)
        return out

    def _statement(self, node: tree.Stmt) -> None:
        match node:
            case Set(target, value) if is_splittable(target.type):
                self._store(target, self._values(value))
            case Set(target, value):
                self._out.append(Set(self._place(target), self._whole(value, alone=True)))
            case Clear(target, needed):
                self._clear(target, needed)
            case Do(tree.BuiltinCall(overload, [data, offset, pointer])) if (
                overload.row.operation == Operation.STORE
            ):
                values = self._values(data)
                targets = self._elements(offset, pointer, overload.gentype.width)
                self._out += map(Set, targets, values)
            case Do(call):
                self._out.append(replace(node, call=self._call(call)))
            case Branch(condition, then, otherwise):
                test = truth(self._scalar(condition))
                self._out.append(Branch(test, self._body(then), self._body(otherwise)))
            case _:
                self._out.append(nodes.with_bodies(node, self._body))

    def _clear(self, target: tree.Expr, needed: bool) -> None:
        type_ = target.type
        if self._is_register(target) or (needed and is_splittable(type_)):
            self._out += (Set(leaf, zero(leaf.type)) for leaf in self._parts(target) if leaf)
        elif needed and isinstance(type_, Array) and places.leaf_count(type_):
            counter, done = self._hold(nodes.number(0)), nodes.label("cleared")
            whole = self._place(target)
            with self._apart() as turn:
                turn.append(
                    Branch(nodes.binary(counter, ">=", type_.length or 0), [nodes.Jump(done)])
                )
                self._clear(nodes.element(whole, counter), needed)
                turn.append(Set(counter, nodes.binary(counter, "+", 1)))
            self._out += [Clear(whole, needed=False), nodes.Scope(done, [nodes.Repeat(turn)])]
        else:
            self._out.append(Clear(self._place(target), needed))

    def _store(self, target: tree.Expr, values: list[tree.Expr]) -> None:
        if words := self._words(target):
            assert isinstance(target.type, Vector)
            self._out += map(Set, words, idioms.packed(values, target.type.element))
            return
        targets = self._parts(target)
        written: set[tree.Variable | None] = set()
        for k, leaf in enumerate(targets):
            if k and not written.isdisjoint(nodes.mentioned(values[k])):
                values[k] = self._hold(values[k])
            written.add(nodes.named(leaf) if leaf else None)
        self._out += (Set(leaf, value) for leaf, value in zip(targets, values, strict=True) if leaf)

    def _register(self, name: str, type_: Type) -> tree.Variable:
        own = nodes.variable(name, type_.unqualified())
        self.registers.add(own)
        return own

    def _hold(self, value: tree.Expr, name: str = "t") -> tree.Expr:
        held = self._register(name, value.type)
        self._out.append(assign(held, value))
        return read(held)

    def _atom(self, value: tree.Expr) -> tree.Expr:
        """The value, in a form that costs nothing to repeat."""
        return (
            value if isinstance(value, tree.Name) or fold(value) is not None else self._hold(value)
        )

    # Places

    def _is_register(self, place: tree.Expr) -> bool:
        root = root_variable(place)
        if root is None or not is_private(root):
            return False
        return not (root in self.memory or root in self._fixed or root in self.registers)

    def _place(self, place: tree.Expr, *, shared: bool = False) -> tree.Expr:
        """A place in memory. If its parts will be `shared`, its indexes are computed once."""

        def operand(expr: tree.Expr) -> tree.Expr:
            value = self._scalar(expr)
            return self._hold(value) if shared and nodes.size(value) > _CHEAP_TO_REPEAT else value

        match place:
            case tree.Deref(pointer):
                return replace(place, operand=operand(pointer))
            case tree.Index(tree.Swizzle() as swizzle, index) if is_place(swizzle):
                base, lanes = flattened(swizzle)
                position, lane = self._atom(self._scalar(index)), nodes.number(lanes[0])
                for k in range(1, len(lanes)):
                    lane = nodes.choice(
                        nodes.binary(position, "==", k), nodes.number(lanes[k]), lane
                    )
                return replace(place, base=self._place(base), index=lane)
            case tree.Index(base, index):
                pointer_based = isinstance(base.type, Pointer)
                base = operand(base) if pointer_based else self._place(base, shared=shared)
                return replace(place, base=base, index=operand(index))
            case tree.Member(base) | tree.Swizzle(base):
                return replace(place, base=self._place(base, shared=shared))
        if is_place(place):
            return place
        temporary = nodes.variable("temporary", place.type.unqualified())
        self.memory.add(temporary)
        self._statement(assign(temporary, place))
        return read(temporary)

    def _parts(self, place: tree.Expr) -> list[tree.Expr | None]:
        """The scalars of a place: registers or memory. None is padding that has no place."""
        if isinstance(place, tree.Swizzle):
            whole = self._parts(place.base)
            lanes = [whole[lane] for lane in place.lanes]
            return [*lanes, None] if len(lanes) == 3 else lanes
        if not self._is_register(place):
            return [*places.leaves(self._place(place, shared=is_aggregate(place.type)))]
        if symbol := nodes.named(place):
            if symbol not in self._leaves:
                own = [self._register(symbol.name, leaf.type) for leaf in places.leaves(place)]
                self._leaves[symbol] = [read(register) for register in own]
            return [*self._leaves[symbol]]
        assert isinstance(place, tree.Index | tree.Member)
        return self._parts(place.base)[_within(place)]

    def _has_words(self, expr: tree.Expr) -> bool:
        """Whether it is a vector of narrow integers in shared memory, best moved as words."""
        shared = is_place(expr) and root_variable(expr) is None and expr.type.space != Space.PRIVATE
        return shared and not isinstance(expr, tree.Swizzle) and bool(idioms.as_words(expr))

    def _words(self, expr: tree.Expr) -> list[tree.Expr] | None:
        return idioms.as_words(self._place(expr, shared=True)) if self._has_words(expr) else None

    def _is_settled(self, leaf: tree.Expr) -> bool:
        """Whether it is part of a variable that nothing changes, so that it needs no load."""
        root = root_variable(leaf)
        constant = root and root.static and is_read_only(root.type)
        if leaf.type.volatile or not (constant or root in self._fixed or root in self.registers):
            return False
        indexes = (node for node in walk(leaf) if isinstance(node, tree.Index))
        return all(places.constant_index(index) is not None for index in indexes)

    def _loaded(self, leaf: tree.Expr | None, like: Type) -> tree.Expr:
        if leaf is None:
            assert isinstance(like, Vector)
            return zero(like.element)
        return leaf if self._is_settled(leaf) else self._hold(leaf)

    def _elements(self, offset: tree.Expr, pointer: tree.Expr, width: int) -> list[tree.Expr]:
        """What `vloadn` reads and `vstoren` writes."""
        while isinstance(pointer, tree.Cast) and pointer.implicit and _only_qualifies(pointer):
            pointer = pointer.operand
        base = self._atom(self._scalar(pointer))
        first = self._hold(nodes.binary(self._scalar(offset), "*", width))
        return [nodes.element(base, nodes.binary(first, "+", k)) for k in range(width)]

    # Values

    def _scalar(self, expr: tree.Expr) -> tree.Expr:
        return self._values(expr)[0]

    def _whole(self, expr: tree.Expr, *, alone: bool = False) -> tree.Expr:
        """The value in one piece. If it stands `alone` in its statement, it may be a place."""
        if is_splittable(expr.type):
            return _joined(expr.type.unqualified(), iter(self._values(expr)))
        if isinstance(expr, tree.Conditional):
            assert expr.then
            result = nodes.variable("chosen", expr.type.unqualified())
            self.memory.add(result)
            then, otherwise = assign(result, expr.then), assign(result, expr.otherwise)
            self._statement(Branch(expr.condition, [then], [otherwise]))
            return read(result)
        if isinstance(expr, tree.Cast):
            return self._whole(expr.operand, alone=alone)
        return self._call(expr) if alone and nodes.acts(expr) else self._place(expr)

    def _call(self, call: tree.Expr) -> tree.Expr:
        if isinstance(call, nodes.Located):
            return replace(call, call=self._call(call.call))
        return map_children(call, self._whole)

    def _values(self, expr: tree.Expr) -> list[tree.Expr]:
        """One expression for each scalar of a value, after the statements that they need."""
        type_ = expr.type
        match expr:
            case tree.Literal() | tree.Measure() | tree.Name(tree.Enumerator()):
                return [expr]
            case _ if isinstance(type_, Vector) and (words := self._words(expr)):
                return idioms.unpacked([self._hold(word) for word in words], type_.element)
            case tree.Swizzle(base, lanes) if self._has_words(base):
                whole = self._values(base)
                return _padded([whole[lane] for lane in lanes])
            case _ if is_place(expr):
                return [self._loaded(leaf, type_) for leaf in self._parts(expr)]
            case tree.AddressOf(operand) | tree.Cast(operand) if address_of(expr):
                return [replace(expr, operand=self._place(operand))]
            case tree.Swizzle(base, lanes):
                whole = self._values(base)
                for lane in {lane for lane in lanes if lanes.count(lane) > 1}:
                    whole[lane] = self._atom(whole[lane])
                return _padded([whole[lane] for lane in lanes])
            case tree.Index(base) | tree.Member(base):
                fixed = isinstance(expr, tree.Member) or places.constant_index(expr) is not None
                if fixed and is_splittable(base.type):
                    return self._values(base)[_within(expr)]
                return self._values(replace(expr, base=self._place(base)))
            case tree.Conditional(condition) if not isinstance(condition.type, Vector):
                return self._conditional(expr)
            case tree.Binary("&&" | "||" as op, left, right) if not isinstance(type_, Vector):
                return [self._logical(op, left, right)]
            case tree.Cast(operand) if is_aggregate(type_) and is_aggregate(operand.type):
                if operand.type.unqualified() == type_.unqualified():
                    return self._values(operand)
        if isinstance(type_, Vector) and (lanewise := self._lanewise(expr, type_)):
            return _padded(lanewise)
        result = self._call(expr)
        if is_aggregate(type_):
            return [self._hold(leaf) for leaf in places.leaves(self._hold(result))]
        return [self._hold(result) if nodes.acts(result) else self._computed(result)]

    def _computed(self, expr: tree.Expr) -> tree.Expr:
        """What cannot be vectorised gets a statement of its own, and a way round if it has one."""
        if idioms.has_shortcut(expr):
            return self._with_shortcut(expr)
        return self._hold(expr) if idioms.is_serial(expr) else expr

    def _with_shortcut(self, expr: tree.Expr) -> tree.Expr:
        expr = map_children(expr, self._atom)
        usual, quick = idioms.shortcut(expr)
        result = self._register("result", expr.type)
        self._out.append(Branch(usual, [assign(result, quick)], [assign(result, expr)], rare=True))
        return read(result)

    def _lanes(self, expr: tree.Expr, width: int) -> list[tree.Expr]:
        if isinstance(expr.type, Vector):
            return self._values(expr)[: expr.type.width]
        return [self._atom(self._scalar(expr))] * width

    def _lanewise(self, expr: tree.Expr, type_: Vector) -> list[tree.Expr] | None:
        def columns(*operands: tree.Expr) -> Iterator[tuple[tree.Expr, ...]]:
            return zip(*[self._lanes(operand, type_.width) for operand in operands], strict=True)

        match expr:
            case tree.VectorLiteral(parts):
                return [
                    v
                    for part in parts
                    for v in self._lanes(part, type_.width if len(parts) == 1 else 1)
                ]
            case tree.Cast(operand, mode=mode) if not isinstance(operand.type, Vector):
                return self._lanes(converted(operand, type_.element, mode), type_.width)
            case tree.Binary(_, left, right):
                found = [components.binary(expr, *pair) for pair in columns(left, right)]
            case tree.Unary(_, operand):
                found = [components.unary(expr, value) for (value,) in columns(operand)]
            case tree.Conditional(mask, then, otherwise) if then:
                found = [components.selection(*three) for three in columns(mask, then, otherwise)]
            case tree.BuiltinCall(overload, [otherwise, then, mask]) if (
                overload.row.operation == Operation.SELECT
            ):
                found = [components.selection(*three) for three in columns(mask, then, otherwise)]
            case tree.BuiltinCall(overload, [offset, pointer]) if (
                overload.row.operation == Operation.LOAD
            ):
                return [self._hold(leaf) for leaf in self._elements(offset, pointer, type_.width)]
            case tree.BuiltinCall(overload, [*sources, mask]) if (
                overload.row.operation == Operation.SHUFFLE
            ):
                count = sum(places.leaf_count(source.type) or 0 for source in sources)
                if count > _MOST_CHOICES and fold(mask) is None:
                    return None
                options = [
                    self._atom(value) for source in sources for value in self._values(source)
                ]
                found = [components.chosen(self._atom(k), options) for k in self._values(mask)]
            case tree.BuiltinCall(overload, arguments) if not nodes.acts(expr):
                alike = (
                    overload.row.operation == Operation.REINTERPRET
                    and overload.gentype.width == type_.width
                )
                if not (overload.row.lanewise or alike):
                    return None
                found = [components.call(expr, list(given)) for given in columns(*arguments)]
            case _:
                return None
        return [self._computed(value) for value in found]

    def _conditional(self, node: tree.Conditional) -> list[tree.Expr]:
        assert node.then
        test = truth(self._scalar(node.condition))
        with self._apart() as first:
            then = self._values(node.then)
        with self._apart() as second:
            otherwise = self._values(node.otherwise)
        if not (first or second):
            test = self._atom(test) if len(then) > 1 else test
            return [nodes.choice(test, *pair) for pair in zip(then, otherwise, strict=True)]
        results = [self._register("chosen", value.type) for value in then]
        first += map(assign, results, then)
        second += map(assign, results, otherwise)
        self._out.append(Branch(test, first, second))
        return [read(result) for result in results]

    def _logical(self, op: str, left: tree.Expr, right: tree.Expr) -> tree.Expr:
        test = truth(self._scalar(left))
        with self._apart() as loads:
            value = self._scalar(right)
        if not loads:
            return components.logical(op, test, value)
        result = self._register("holds", INT)
        loads.append(assign(result, truth(value)))
        settled: Body = [assign(result, nodes.number(int(op == "||")))]
        self._out.append(Branch(test, *((loads, settled) if op == "&&" else (settled, loads))))
        return read(result)


def _without_volatile(node: tree.Node) -> tree.Node:
    """Nothing else changes private and local memory while a work-item that never yields runs."""
    node = map_children(node, _without_volatile)
    if (
        isinstance(node, tree.Expr)
        and node.type.volatile
        and node.type.space in (Space.PRIVATE, Space.LOCAL)
    ):
        return replace(node, type=_plain(node.type))
    return node


def _plain(type_: Type) -> Type:
    if isinstance(type_, Array):
        return replace(type_, element=_plain(type_.element), volatile=False, alias=None)
    return type_.unqualified().qualified(const=type_.const, space=type_.space)


def _only_qualifies(cast: tree.Cast) -> bool:
    old, new = cast.operand.type, cast.type
    if not (isinstance(old, Pointer) and isinstance(new, Pointer)):
        return False
    return old.target.unqualified() == new.target.unqualified()


def _padded(lanes: list[tree.Expr]) -> list[tree.Expr]:
    return [*lanes, zero(lanes[0].type)] if len(lanes) == 3 else lanes


def _within(part: tree.Index | tree.Member) -> slice:
    """Which of the scalars of a whole belong to a part of it."""
    own = places.leaf_count(part.type) or 0
    if isinstance(part, tree.Index):
        start = (places.constant_index(part) or 0) * own
    else:
        assert isinstance(part.base.type, Struct) and part.base.type.record.fields
        fields = part.base.type.record.fields
        start = sum(places.leaf_count(f.type) or 0 for f in fields[: fields.index(part.field)])
    return slice(start, start + own)


def _joined(type_: Type, values: Iterator[tree.Expr]) -> tree.Expr:
    """A value made of its scalars."""
    if isinstance(type_, Vector):
        lanes = [next(values) for _ in range(places.leaf_count(type_) or 0)]
        return tree.VectorLiteral(lanes[: type_.width], type=type_)
    if not is_aggregate(type_):
        return next(values)
    model = tree.Expr(type=type_)
    positions = list(range(initial.parts(model)))
    items = [_joined(initial.part(model, k).type, values) for k in positions]
    return tree.InitList(positions, items, type=type_)
