"""Which values the compiler may come to know in some variant of a kernel, and how to hide one."""

from __future__ import annotations

from ...analysis.flow import Holder, ValueFlow
from ...language import tree
from ...language.builtins import Cost, Operation
from ...language.folding import folds
from ...language.types import FLOAT, Numeric, Type, is_integer
from ...language.walk import without_parens
from ...lower.expressions import is_floating
from ..legalize.overloads import exact
from ..module import Module
from ..nodes import Helper, Intrinsic


def constants(module: Module) -> Constants:
    return module.info.remember((Constants, *module.kernels), lambda: Constants(module))


def hidden(value: tree.Expr) -> tree.Expr:
    type_ = value.type.unqualified()
    return Intrinsic(Helper("unknown.unknown"), [exact(value)], type=type_)


def is_single(type_: Type | None) -> bool:
    return isinstance(type_, Numeric) and type_.element == FLOAT


def approximated(node: tree.Expr) -> list[tree.Expr]:
    """The operands of an operation that the hardware does not round correctly."""
    match node:
        case tree.Binary("/", left, right) if is_single(node.type):  # others are rounded correctly
            return [left, right]
        case tree.BuiltinCall(overload, arguments) if overload.row.cost is not Cost.CHEAP:
            row = overload.row
            if is_floating(node.type) and not row.images and row.operation is not Operation.SHUFFLE:
                return arguments
    return []


class Constants:
    """Which values the compiler may come to know. It errs only by saying that it may."""

    def __init__(self, module: Module) -> None:
        self._flow: ValueFlow = module.flow()
        self._arguments = {p for kernel in module.kernels for p in kernel.parameters}
        self._known: dict[Holder, bool] = {}
        self._settled = 0  # how many of those there were when none last changed

    def may_be(self, expr: tree.Expr) -> bool:
        """A variable is taken to vary until it is seen to be given what may be a constant."""
        while not self._value(expr):
            seen, changed = len(self._known), False
            if seen == self._settled:
                return False
            for holder in [holder for holder, known in self._known.items() if not known]:
                if any(map(self._value, self._flow.given(holder))):
                    self._known[holder] = changed = True
            if not changed:
                self._settled = seen
        return True

    def _value(self, expr: tree.Expr) -> bool:
        """One operand that varies is enough for a float; an integer may be multiplied by zero."""
        match expr := without_parens(expr):
            case tree.Name(tree.Enumerator()):
                return True
            case tree.Name() | tree.Deref() | tree.Index() | tree.Member() | tree.Swizzle():
                return any(map(self._holder, self._flow.copied(expr)))
            case tree.Call(function):
                return self._holder(function)
            case tree.Cast(operand) | tree.Unary(_, operand) | tree.Step(_, operand):
                return self._value(operand)
            case tree.Assign("", _, value):
                return self._value(value)
            case tree.Binary(op, left, right) | tree.Assign(op, left, right):
                either = not (is_floating(expr.type) or op in ("+", "-"))
                return either or (self._value(left) and self._value(right))
            case tree.Conditional(condition, then, otherwise):
                return self._value(then or condition) or self._value(otherwise)
            case tree.VectorLiteral(parts):
                return any(map(self._value, parts))
            case tree.BuiltinCall(overload, arguments) if is_floating(expr.type):
                return self._result(expr, overload.row.operation, arguments)
        return True

    def _result(self, call: tree.BuiltinCall, kind: Operation, arguments: list[tree.Expr]) -> bool:
        if approximated(call) or call.overload.row.images:
            return all(map(folds, arguments))
        if kind is Operation.LOAD:
            return any(map(self._holder, self._flow.copied(call)))
        combine = any if kind in (Operation.SELECT, Operation.SHUFFLE) else all
        return combine(self._value(a) for a in arguments if isinstance(a.type, Numeric))

    def _holder(self, holder: Holder) -> bool:
        if isinstance(holder, tree.Expr):
            return self._value(holder)
        if isinstance(holder, tree.Variable):
            built_in = holder in self._arguments and is_integer(holder.type)
            if built_in or holder.static or holder.synthetic:
                return True
        return holder is None or self._known.setdefault(holder, False)
