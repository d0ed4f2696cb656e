"""Makes all the variants of a kernel round alike, so that choosing among them changes no bit.

Variants are compiled with `--fmad=false`, and get their fused operations from lower/contraction.py.
That leaves division and the math functions, which the hardware approximates but the compiler
computes exactly where it knows the operands. An argument that is built in, or the counter of a loop
that is unrolled, is known in one variant and not in the next. So it is hidden in all:

    sum / (float)n + sqrt(in[i]) * exp(1.0f)       sum / cl_unknown((float)n) + ...

So are the operands of `fmin` and its like, where both may be known and one may be -0: of two zeros
the compiler gives the first, and the hardware takes -0 as the smaller.

An integer divisor is hidden only if it is zero: the compiler deletes the code that follows that.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.flow import Holder, ValueFlow
from ...language import tree
from ...language.builtins import LIMITING, Cost, Operation
from ...language.folding import folds, holds
from ...language.types import FLOAT, Numeric, Type, is_integer, is_wide
from ...language.walk import without_parens
from ...lower import rewrites
from ...lower.contraction import contract
from ...lower.expressions import is_floating
from ..legalize.overloads import exact
from ..module import Module
from ..nodes import Helper, Intrinsic


def fuse_products(module: Module) -> None:
    if module.is_variant and module.program.options.optimize:
        module.items = [
            contract(item) if isinstance(item, tree.FunctionDefinition) else item
            for item in module.items
        ]


def hide_constant_operands(module: Module) -> None:
    if not (module.is_variant and module.program.options.optimize):
        return
    module.rewrite(tree.Assign, _plain, lambda node: node.op == "/" and _is_single(node.operation))
    chosen: dict[tree.Expr, list[bool]] = {}
    fixed = module.static_nodes()

    def known() -> _Constants:
        return module.info.remember((_Constants, *module.kernels), lambda: _Constants(module))

    def may_be_known(operand: tree.Expr) -> bool:
        return isinstance(operand.type, Numeric) and not folds(operand) and known().may_be(operand)

    def choose(node: tree.Expr) -> bool:
        operands = _approximated(node) or _compared(node)
        if node in fixed or not (module.function and operands):
            return False
        if _compared(node) and not known().may_tie(operands):
            return False
        chosen[module.origin(node)] = list(map(may_be_known, operands))
        return any(chosen[module.origin(node)])

    def change(node: tree.Binary | tree.BuiltinCall) -> tree.Expr:
        pairs = zip(
            _approximated(node) or _compared(node), chosen[module.origin(node)], strict=True
        )
        operands = [hidden(operand) if hides else operand for operand, hides in pairs]
        if isinstance(node, tree.Binary):
            return replace(node, left=operands[0], right=operands[1])
        return replace(node, arguments=operands)

    module.rewrite(tree.Binary, change, choose)
    module.rewrite(tree.BuiltinCall, change, choose)


def hide_zero_divisors(module: Module) -> None:
    if not (module.schedule.constants or module.schedule.unroll > 1):
        return
    fixed = module.static_nodes()

    def divides(node: tree.Binary | tree.Assign) -> bool:
        divisor = node.right if isinstance(node, tree.Binary) else node.value
        if node.op not in ("/", "%") or node in fixed or not module.function:
            return False
        return not (is_floating(divisor.type) or is_wide(divisor.type) or folds(divisor))

    def guarded(divisor: tree.Expr) -> tree.Expr:
        type_ = divisor.type.unqualified()
        assert isinstance(type_, Numeric)
        return Intrinsic(Helper("unknown.divisor", (type_.element,)), [exact(divisor)], type=type_)

    module.rewrite(tree.Binary, lambda node: replace(node, right=guarded(node.right)), divides)
    module.rewrite(tree.Assign, lambda node: replace(node, value=guarded(node.value)), divides)


def _is_single(type_: Type | None) -> bool:
    """Division of `half` and `double` is correctly rounded."""
    return isinstance(type_, Numeric) and type_.element == FLOAT


def _plain(node: tree.Assign) -> tree.Expr:
    return replace(rewrites.as_plain_assignment(node), span=node.span)


def hidden(value: tree.Expr) -> tree.Expr:
    type_ = value.type.unqualified()
    return Intrinsic(Helper("unknown.unknown"), [exact(value)], type=type_)


def _approximated(node: tree.Expr) -> list[tree.Expr]:
    match node:
        case tree.Binary("/", left, right) if _is_single(node.type):
            return [left, right]
        case tree.BuiltinCall(overload, arguments) if overload.row.cost is not Cost.CHEAP:
            row = overload.row
            if is_floating(node.type) and not row.images and row.operation is not Operation.SHUFFLE:
                return arguments
    return []


def _compared(node: tree.Expr) -> list[tree.Expr]:
    match node:
        case tree.BuiltinCall(overload, arguments) if overload.row.operation in LIMITING:
            return arguments if is_floating(node.type) else []
    return []


def _keeps_zeros(expr: tree.Expr) -> list[tree.Expr]:
    """The operands without which the result is not -0."""
    match expr:
        case tree.Binary("+" | "-", left) | tree.Assign("+" | "-", left) | tree.Unary("+", left):
            return [left]
    return _compared(expr)


class _Constants:
    """Which values the compiler may come to know. It errs only by saying that it may."""

    def __init__(self, module: Module) -> None:
        self._flow: ValueFlow = module.flow()
        self._arguments = {p for kernel in module.kernels for p in kernel.parameters}
        self._known: dict[Holder, bool] = {}
        self._may_be_negative_zero = self._flow.search(self._makes_negative_zero, _keeps_zeros)

    def may_tie(self, operands: list[tree.Expr]) -> bool:
        """Whether `fmin`, `fmax` or `clamp` may be folded on a zero of each sign."""
        return all(map(self.may_be, operands[:2])) and any(
            map(self._may_be_negative_zero, operands)
        )

    def _makes_negative_zero(self, expr: tree.Expr) -> bool:
        if not is_floating(expr.type) or _keeps_zeros(expr):
            return False
        match expr:
            case tree.Unary() | tree.Binary() | tree.Assign("*" | "/") | tree.BuiltinCall():
                return not holds(expr, "!=", 0) and self.may_be(expr)
            case tree.Name(tree.Variable(static=True)):
                return True
        return False

    def may_be(self, expr: tree.Expr) -> bool:
        """A variable is taken to vary until it is seen to be given what may be a constant."""
        while True:
            found, changed = self._value(expr), False
            seen = len(self._known)
            for holder in [holder for holder, known in self._known.items() if not known]:
                if any(map(self._value, self._flow.given(holder))):
                    self._known[holder] = changed = True
            if found or not (changed or len(self._known) > seen):
                return found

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
        if _approximated(call) or call.overload.row.images:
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
