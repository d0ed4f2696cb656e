"""Runs one work-item of a scalar kernel from its tree, so that a rewrite can be checked by itself.

It knows what `differential.generate_long_long` writes. A pointer is a list and a position in it.
"""

import struct
from dataclasses import replace

from cl2cuda.language import tree
from cl2cuda.language.folding import convert, peek
from cl2cuda.language.types import Array, Pointer, is_integer
from cl2cuda.language.walk import without_parens

_BUILTINS = {
    "get_global_id": lambda dimension: 0,
    "upsample": lambda high, low: high << 32 | low,
    "as_ulong": lambda x: int.from_bytes(struct.pack("<d", x), "little"),
}


class Interpreter:
    def __init__(self, observe=lambda expr, value: None):
        self._observe = observe  # is given each integer that is computed
        self._cells = {}
        self.overflows = 0  # of `long`

    def call(self, function, arguments):
        self._cells |= {p: [value] for p, value in zip(function.parameters, arguments, strict=True)}
        return self._run(function.body)

    def _run(self, node):
        """Returns what a `return` gives."""
        match node:
            case tree.Block(statements):
                return next((r for r in map(self._run, statements) if r is not None), None)
            case tree.Return(value):
                return self._value(value)
            case tree.ExprStmt(expr):
                self._value(expr)
            case tree.Declaration(_, declarators):
                for declarator in declarators:
                    value = self._value(declarator.initializer)
                    self._cells[declarator.symbol] = value if isinstance(value, list) else [value]
            case tree.If(condition, then):
                return self._run(then) if self._value(condition) else None
            case tree.For(start, condition, step, body):
                self._run(start)
                while self._value(condition):
                    self._run(body)
                    self._value(step)
            case tree.Switch(value, body):
                chosen, running = self._value(value), False
                for statement in body.statements:
                    if isinstance(statement, tree.Case):
                        running |= not statement.value or self._value(statement.value) == chosen
                        statement = statement.body
                    if running and isinstance(statement, tree.Break):
                        break
                    if running:
                        self._run(statement)
        return None

    def _address(self, place):
        match without_parens(place):
            case tree.Name(variable):
                return self._cells[variable], 0
            case tree.Index(base, index):
                cells, at = (self._value if isinstance(base.type, Pointer) else self._address)(base)
                return cells, at + self._value(index)

    def _value(self, expr):
        value = self._compute(expr)
        if is_integer(expr.type):
            assert expr.type.least <= value <= expr.type.greatest
            self._observe(expr, value)
        return value

    def _compute(self, expr):
        match expr:
            case tree.Literal(value) | tree.Measure(value=value):
                return value
            case tree.Name() | tree.Index():
                cells, at = self._address(expr)
                return cells[at]
            case tree.AddressOf(place):
                return self._address(place)
            case tree.Paren(inner):
                return self._value(inner)
            case tree.Cast(operand):
                return convert(self._value(operand), expr.type)
            case tree.InitList(_, items, type=Array(length=length)):
                return [*map(self._value, items), *[0] * (length - len(items))]
            case tree.Conditional(condition, then, otherwise):
                return self._value(then if self._value(condition) else otherwise)
            case tree.Call(function, arguments):
                return self.call(function, [*map(self._value, arguments)])
            case tree.BuiltinCall(overload, arguments):
                return _BUILTINS[overload.name](*map(self._value, arguments))
            case tree.Unary(_, operand):
                return peek(replace(expr, operand=self._literal(operand)))
            case tree.Binary(op, left, right):
                return self._operate(op, self._literal(left), self._literal(right), expr.type)
            case tree.Assign(op, target, value, operation):
                (cells, at), right = self._address(target), self._literal(value)
                if op:
                    left = tree.Literal(convert(cells[at], operation), type=operation)
                    right.value = self._operate(op, left, right, operation)
                cells[at] = convert(right.value, target.type)
                return cells[at]
            case tree.Step(op, target, postfix):
                (cells, at), before = self._address(target), self._literal(target)
                cells[at] = self._operate(op[0], before, replace(before, value=1), expr.type)
                return before.value if postfix else cells[at]
        raise NotImplementedError(expr)

    def _literal(self, expr):
        return tree.Literal(self._value(expr), type=expr.type.unqualified())

    def _operate(self, op, left, right, type_):
        a, b = left.value, right.value
        result = peek(tree.Binary(op, left, right, type=type_))
        if type_.name == "long" and op in "+-*":
            self.overflows += result != {"+": a + b, "-": a - b, "*": a * b}[op]
        return result
