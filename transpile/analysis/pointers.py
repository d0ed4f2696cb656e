"""Which buffers and variables each pointer of a kernel may point into.

A root is a kernel's pointer or image parameter, standing for its buffer, or a variable outside
private memory. The analysis ignores the order of statements and merges all calls of a function. A
pointer that is stored in memory or turned into a number escapes, and one that comes out of memory
or out of a number may point into any root that escaped.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..language import tree
from ..language.types import BOOL, Array, ImageType, Pointer, Space, Type, Void
from ..language.walk import walk, without_parens

Roots = frozenset[tree.Variable]
_Holder = tree.Variable | tree.Function | None  # a function holds its result, and None all escapes
_NOTHING: Roots = frozenset()


def is_reference(type_: Type) -> bool:
    return isinstance(type_, Pointer | ImageType)


class Pointers:
    def __init__(
        self, kernel: tree.Function, functions: Iterable[tree.Function], outside: Roots = _NOTHING
    ) -> None:
        """`outside` is what code other than `functions` may return, or have left in memory."""
        self._outside = outside
        self._held: dict[_Holder, Roots] = {
            parameter: frozenset([parameter])
            for parameter in kernel.parameters
            if is_reference(parameter.type)
        }
        self._held[None] = outside
        self._flows: list[tuple[_Holder, tree.Expr]] = []
        self._in_memory: set[tree.Variable] = set()
        for function in functions:
            for node in walk(function.body) if function.body else ():
                self._note(node, function)
        self._solve()

    @property
    def escaped(self) -> Roots:
        return self._held.get(None, _NOTHING)

    def targets(self, pointer: tree.Expr) -> Roots:
        """The roots that the value of a pointer or an image may refer to."""
        match pointer:
            case tree.Name(tree.Variable() as variable) if is_reference(variable.type) and not (
                variable.static or variable in self._in_memory
            ):
                return self._held.get(variable, _NOTHING)
            case tree.Cast(operand) if isinstance(operand.type, Array):
                return self.owners(operand)
            case tree.AddressOf(operand):
                return self.owners(operand)
            case tree.Paren(inner) | tree.Cast(inner) | tree.Step(_, inner) | tree.Comma(_, inner):
                return self.targets(inner)
            case tree.Binary(_, left, right) if isinstance(pointer.type, Pointer):
                return self.targets(left if isinstance(left.type, Pointer) else right)
            case tree.Assign(op, target, value) if is_reference(pointer.type):
                return self.targets(target if op else value)
            case tree.Conditional(condition, then, otherwise):
                return self.targets(then or condition) | self.targets(otherwise)
            case tree.Call(function) if isinstance(pointer.type, Pointer):
                return self._held.get(function, self._outside)
            case tree.BuiltinCall(_, arguments) if isinstance(pointer.type, Pointer):
                return self.targets(arguments[0])
            case tree.Literal():
                return _NOTHING
        return self._held.get(None, _NOTHING)

    def owners(self, place: tree.Expr) -> Roots:
        """The roots that an lvalue may be part of."""
        match place:
            case tree.Name(tree.Variable() as variable) if variable.type.space != Space.PRIVATE:
                return frozenset([variable])
            case tree.Paren(inner):
                return self.owners(inner)
            case tree.Deref(base) | tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
                return self.targets(base) if isinstance(base.type, Pointer) else self.owners(base)
        return _NOTHING

    def _note(self, node: tree.Node, function: tree.Function) -> None:
        match node:
            case tree.Declarator(tree.Variable() as variable, value) if value:
                self._flow(variable, value)
            case tree.Assign("", target, value):
                target = without_parens(target)
                symbol = target.symbol if isinstance(target, tree.Name) else None
                self._flow(symbol if isinstance(symbol, tree.Variable) else None, value)
            case tree.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    self._flow(parameter, argument)
            case tree.Return(value) if value:
                self._flow(function, value)
            case tree.InitList(_, items):
                for item in items:
                    self._flow(None, item)
            case tree.Cast(operand) if not isinstance(node.type, Pointer | Void):
                if node.type != BOOL:
                    self._flow(None, operand)
            case tree.CompoundLiteral(value) | tree.AsmOperand(_, value):
                self._flow(None, value)
            case tree.StatementExpr(tree.Block([*_, tree.ExprStmt(tree.Expr() as value)])):
                self._flow(None, value)
            case tree.AddressOf(operand):
                name = without_parens(operand)
                if isinstance(name, tree.Name) and isinstance(name.symbol, tree.Variable):
                    self._in_memory.add(name.symbol)
                    self._flow(None, name)
                    if name.symbol in self._held:
                        self._hold(None, self._held[name.symbol])

    def _flow(self, holder: _Holder, value: tree.Expr) -> None:
        if is_reference(value.type):
            self._flows.append((holder, value))

    def _hold(self, holder: _Holder, roots: Roots) -> bool:
        if isinstance(holder, tree.Variable) and (holder.static or holder in self._in_memory):
            holder = None
        before = self._held.get(holder, _NOTHING)
        self._held[holder] = before | roots
        return not roots <= before

    def _solve(self) -> None:
        changed = True
        while changed:
            changed = False
            for holder, value in self._flows:
                changed |= self._hold(holder, self.targets(value))
