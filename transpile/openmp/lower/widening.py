"""Takes flat code of scalars, and gives it with `char` and `short` values kept in 32 bits.

    uchar c = a + b;    ->    int c = (a + b) & 255;

A compiler vectorises a loop by its narrowest type, and then spends most of the loop packing and
unpacking. So narrow registers become `int`, and a conversion to a narrow type becomes arithmetic.
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tree
from ...language.builtins import LIMITING, Operation
from ...language.types import BOOL, FLOAT, INT, UINT, Scalar
from ...language.walk import map_children
from ...lower.rewrites import converted
from . import nodes
from .components import truth
from .idioms import is_narrow
from .nodes import Body, Branch, Set, binary, builtin, number, read
from .places import is_place

_SATURATING = {Operation.ADD_SAT: "+", Operation.SUB_SAT: "-"}


class Widener:
    def __init__(self, body: Body, registers: set[tree.Variable]) -> None:
        self._wide = {v: nodes.variable(v.name, INT) for v in registers if is_narrow(v.type)}
        self.registers = {self._wide.get(v, v) for v in registers}
        self.body = self._body(body)

    def _body(self, body: Body) -> Body:
        out: Body = []
        for statement in body:
            if isinstance(statement, Branch):
                statement = replace(statement, condition=self._changed(statement.condition))
            if nodes.bodies(statement):
                out.append(nodes.with_bodies(statement, self._body))
            elif (
                isinstance(statement, Set)
                and (target := nodes.named(statement.target)) in self._wide
            ):
                assert target
                value = statement.value
                if nodes.acts(value) or (is_place(value) and nodes.named(value) not in self._wide):
                    # A load or a call stands alone.
                    narrow = nodes.variable(target.name, target.type)
                    self.registers.add(narrow)
                    out.append(nodes.assign(narrow, self._changed(value)))
                    value = read(narrow)
                out.append(nodes.assign(self._wide[target], self._as_int(value)))
            else:
                out.append(map_children(statement, self._changed))
        return out

    def _changed(self, node: tree.Expr) -> tree.Expr:
        """The expression, with its own type."""
        operand = _converted_operand(node)
        if operand and is_narrow(operand.type) and not is_narrow(node.type):
            return converted(self._as_int(operand), node.type)
        if nodes.named(node) in self._wide:
            return converted(self._as_int(node), node.type)
        return map_children(node, self._changed)

    def _as_int(self, expr: tree.Expr) -> tree.Expr:
        """The value of an integer expression of at most 32 bits."""
        type_ = expr.type.unqualified()
        if (variable := nodes.named(expr)) and variable in self._wide:
            return read(self._wide[variable])
        if not is_narrow(type_):
            return converted(self._changed(expr), INT)
        assert isinstance(type_, Scalar)
        match expr:
            case tree.Cast(operand) if type_ == BOOL:
                return truth(self._changed(operand))
            case tree.Cast(operand) if isinstance(operand.type, Scalar):
                return _wrapped(self._as_int(operand), type_)
            case tree.Conditional(condition, then, otherwise) if then:
                return nodes.choice(
                    self._changed(condition), self._as_int(then), self._as_int(otherwise)
                )
            case tree.BuiltinCall() if found := self._call(expr, type_):
                return found
        return converted(map_children(expr, self._changed), INT)

    def _call(self, call: tree.BuiltinCall, type_: Scalar) -> tree.Expr | None:
        overload, arguments = call.overload, call.arguments
        least, greatest = number(type_.least), number(type_.greatest)
        if overload.row.operation in LIMITING:
            return builtin(overload.name, *map(self._as_int, arguments))
        if op := _SATURATING.get(overload.row.operation):
            left, right = map(self._as_int, arguments)
            return builtin("clamp", binary(left, op, right), least, greatest)
        if overload.row.operation != Operation.CONVERT:
            return None
        source = overload.gentype.element
        if source == FLOAT:  # which saturates with or without `_sat`
            name = f"convert_int_sat_{overload.rounding}".rstrip("_")
            return builtin("clamp", builtin(name, self._changed(arguments[0])), least, greatest)
        if source == INT or is_narrow(source):
            value = self._as_int(arguments[0])
            return (
                builtin("clamp", value, least, greatest)
                if overload.saturate
                else _wrapped(value, type_)
            )
        return None


def _converted_operand(expr: tree.Expr) -> tree.Expr | None:
    """What is converted to `int` or `float`, or to any scalar by a cast, with no rounding."""
    if isinstance(expr, tree.BuiltinCall) and expr.overload.row.operation == Operation.CONVERT:
        return expr.arguments[0] if expr.type.unqualified() in (INT, FLOAT) else None
    exact = isinstance(expr.type, Scalar) and expr.type.name != "half"
    return expr.operand if isinstance(expr, tree.Cast) and exact else None


def _wrapped(value: tree.Expr, type_: Scalar) -> tree.Expr:
    spare = 32 - type_.bits
    if type_.signed:
        high = binary(converted(value, UINT), "<<", spare)
        return binary(converted(high, INT), ">>", spare)
    return binary(value, "&", type_.greatest)
