"""Takes one expression that a target lacks, and gives a tree of those that it has.

    p[i++] += x     ({ int index = i++; p[index] = p[index] + x; })
    v.xy = w        ({ float2 lanes = w; v.x = lanes.x; v.y = lanes.y; })
    f() ?: b        ({ int value = f(); value ? value : b; })

Each operand's side effects still happen once.
"""

from __future__ import annotations

from dataclasses import replace

from ..analysis.effects import has_effects
from ..language import tree
from ..language.builtins import VECTOR_DATA
from ..language.types import INT, Array, Pointer, Scalar, Space, Struct, Type, Vector, named_part
from ..language.walk import walk, without_casts, without_parens


class Temporaries:
    """Builds an expression that first puts some values in variables."""

    def __init__(self, *, stores_between_uses: bool = False) -> None:
        """With `stores_between_uses`, memory may change before a value is used again."""
        self._statements: list[tree.Stmt] = []
        self._stores_between_uses = stores_between_uses

    def hold(self, name: str, value: tree.Expr) -> tree.Expr:
        """A new variable that has the value."""
        type_ = value.type.unqualified()
        if isinstance(type_, Pointer) and isinstance(without_casts(value), tree.String):
            return value  # it cannot change, and `printf` needs its format in place
        variable = tree.Variable(name, type_.qualified(space=Space.PRIVATE), synthetic=True)
        declarators = [tree.Declarator(variable, value)]
        self._statements.append(tree.Declaration(named_part(type_), declarators))
        return tree.Name(variable, type=variable.type)

    def reusable(self, name: str, value: tree.Expr) -> tree.Expr:
        """The value, in a form that may be evaluated twice."""
        changes = self._stores_between_uses and _reads_memory(value)
        return self.hold(name, value) if changes or has_effects(value) else value

    def reusable_place(self, place: tree.Expr) -> tree.Expr:
        """The same lvalue, with the side effects of finding it done once."""
        match place:
            case tree.Paren(inner):
                return self.reusable_place(inner)
            case tree.Deref(pointer):
                return replace(place, operand=self.reusable("pointer", pointer))
            case tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
                pointer_based = isinstance(base.type, Pointer)
                base = (
                    self.reusable("pointer", base) if pointer_based else self.reusable_place(base)
                )
                if isinstance(place, tree.Index):
                    return replace(place, base=base, index=self.reusable("index", place.index))
                return replace(place, base=base)
            case tree.CompoundLiteral():
                return self.hold("literal", place)
        return place

    def run(self, expr: tree.Expr) -> None:
        self._statements.append(tree.ExprStmt(expr))

    def then(self, result: tree.Expr) -> tree.Expr:
        if not self._statements:
            return result
        body = tree.Block([*self._statements, tree.ExprStmt(result)])
        return tree.StatementExpr(body, type=result.type.unqualified())


def converted(expr: tree.Expr, type_: Type, mode: tree.FloatMode = tree.DEFAULT_MODE) -> tree.Expr:
    type_ = type_.unqualified()
    if expr.type.unqualified() == type_:
        return expr
    if isinstance(type_, Vector) and isinstance(expr.type, Scalar):
        expr = converted(expr, type_.element, mode)
    return tree.Cast(expr, mode=mode, type=type_)


def as_plain_assignment(node: tree.Assign) -> tree.Expr:
    """`a += b` as `a = a + b`."""
    assert node.operation
    temporaries = Temporaries()
    target, value = temporaries.reusable_place(node.target), node.value
    if _may_change(value, target):  # the read of the target comes after a call in the value
        value = temporaries.hold("value", value)
    left = converted(target, node.operation, node.mode)
    result = tree.Binary(node.op, left, value, node.mode, type=node.operation)
    stored = converted(result, target.type, node.mode)
    return temporaries.then(tree.Assign("", target, stored, type=target.type.unqualified()))


def as_compound_assignment(node: tree.Step, *, used: bool) -> tree.Expr:
    """`a++` as `a += 1`."""
    type_ = node.operand.type.unqualified()
    promoted = isinstance(type_, Scalar) and not type_.floating and type_.bits < INT.bits
    operation = INT if promoted else type_
    one: tree.Expr = tree.Literal(1, type=INT)
    if not isinstance(operation, Pointer):
        one = converted(one, operation)
    if not (node.postfix and used):
        return tree.Assign(node.op[0], node.operand, one, operation, node.mode, type=type_)
    temporaries = Temporaries()
    target = temporaries.reusable_place(node.operand)
    before = temporaries.hold("before", target)
    temporaries.run(tree.Assign(node.op[0], target, one, operation, node.mode, type=type_))
    return temporaries.then(before)


def as_lane_assignments(target: tree.Swizzle, value: tree.Expr, *, used: bool) -> tree.Expr:
    """`v.xy = w` as an assignment to each lane, which leaves the other lanes untouched."""
    temporaries = Temporaries(stores_between_uses=True)  # as in `a[a[0].x].xy = w`
    source = temporaries.hold("lanes", value)
    base, lanes = flattened(target)
    base = temporaries.reusable_place(base)
    assert isinstance(value.type, Vector)
    element = value.type.element
    stored = element.qualified(volatile=base.type.volatile, space=base.type.space)
    stores = [
        tree.Assign(
            "",
            tree.Swizzle(base, (lane,), type=stored),
            tree.Swizzle(source, (position,), type=element),
            type=element,
        )
        for position, lane in enumerate(lanes)
    ]
    last = source if used else stores.pop()
    for store in stores:
        temporaries.run(store)
    return temporaries.then(last)


def with_explicit_condition(node: tree.Conditional) -> tree.Expr:
    """`a ?: b` as `a ? a : b`."""
    temporaries = Temporaries()
    condition = temporaries.reusable("value", node.condition)
    then = converted(condition, node.type)
    return temporaries.then(tree.Conditional(condition, then, node.otherwise, type=node.type))


def flattened(node: tree.Swizzle) -> tuple[tree.Expr, tuple[int, ...]]:
    """The vector under a swizzle of swizzles, and the lanes of it that are meant."""
    base, lanes = node.base, node.lanes
    if node.arrow:
        assert isinstance(base.type, Pointer)
        return tree.Deref(base, type=base.type.target), lanes
    inner = without_parens(base)
    if isinstance(inner, tree.Swizzle) and max(lanes) < len(inner.lanes):
        base, outer = flattened(inner)
        return base, tuple(outer[lane] for lane in lanes)
    return base, lanes


def is_place(expr: tree.Expr) -> bool:
    """Whether the target's form of the expression has an address."""
    match without_parens(expr):
        case tree.Name(symbol):
            return isinstance(symbol, tree.Variable)
        case tree.Deref():
            return True
        case tree.Index(base) | tree.Member(base):
            return isinstance(base.type, Pointer) or is_place(base)
        case tree.Swizzle() as swizzle:
            base, lanes = flattened(swizzle)
            return len(lanes) == 1 and is_place(base)
    return False


def is_packed(place: tree.Expr) -> bool:
    """Whether an lvalue may be less aligned than its type, so that no pointer may refer to it."""
    place = without_parens(place)
    if place.type.alignment < place.type.natural_alignment:
        return True
    match place:
        case tree.Member(base, field, arrow):
            owner = base.type.target if isinstance(base.type, Pointer) else base.type
            assert isinstance(owner, Struct)
            return field.packed or owner.record.packed or (not arrow and is_packed(base))
        case tree.Index(base) if isinstance(base.type, Array):
            return is_packed(base)
    return False


def _reads_memory(value: tree.Expr) -> bool:
    """Whether it may read more than scalar variables."""
    return any(
        isinstance(node, tree.Index | tree.Deref | tree.Member | tree.Swizzle | tree.Call)
        or (isinstance(node, tree.Name) and isinstance(node.type, Vector))
        or (isinstance(node, tree.BuiltinCall) and node.overload.row.operation in VECTOR_DATA)
        for node in walk(value)
    )


def _may_change(value: tree.Expr, target: tree.Expr) -> bool:
    """Whether a call in the value may store to the target."""
    return any(
        isinstance(node, tree.Call)
        and (
            target.type.space != Space.PRIVATE
            or any(isinstance(argument.type, Pointer | Struct) for argument in node.arguments)
        )
        for node in walk(value)
    )
