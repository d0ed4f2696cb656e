"""Takes a tree, or any dataclass, list or dict that holds trees, and gives text for debugging.

A statement takes a line, with those that it holds indented below it. An expression is a list in
parentheses, which ends with its type. Fields that have their default value are left out.

    if (i < 4) p[i] = 0;        If (Binary '<' i 4:int):int
                                  then: ExprStmt (Assign '' (Index p i):__global int 0:int):int

It reads the fields of dataclasses, so it also shows the nodes that a target defines for itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from ..language import tree
from ..language.builtins import Overload
from ..language.types import Type

_NOT_SHOWN = frozenset({"span", "type", "text", "pieces", "written", "head"})
_STARTS_A_LINE = (tree.Stmt, tree.FunctionDefinition, tree.Program)


def dump(value: object) -> str:
    return "".join(f"{line}\n" for line in _Dumper().lines(value))


class _Dumper:
    def __init__(self) -> None:
        self._names: dict[object, str] = {}
        self._uses: Counter[str] = Counter()

    def lines(self, value: object, label: str = "") -> Iterator[str]:
        if isinstance(value, tree.Function) and value.body:
            value = {value: value.body}
        if not _holds_statements(value):
            yield label + self._inline(value)
            return
        if isinstance(value, tree.Program):
            value = value.items
        head, below = "", []
        for name, part in _parts(value):
            if _holds_statements(part) or isinstance(value, dict):
                below.append((f"{self._inline(name, quoted=False)}: " if name else "", part))
            else:
                head += f" {self._field(name, part)}"
        if is_dataclass(value):
            head = type(value).__name__ + head
        if label or head:
            yield (label + head).strip()
        for name, part in below:
            for line in self.lines(part, name if len(below) > 1 or isinstance(value, dict) else ""):
                yield f"  {line}" if label or head else line

    def _field(self, name: object, value: object) -> str:
        text = self._inline(value)
        return f"{name}={text}" if name and isinstance(value, int | None) else text

    def _inline(self, value: object, *, quoted: bool = True) -> str:
        match value:
            case tree.Name(symbol):
                return self._inline(symbol)
            case tree.Literal(number):
                return f"{number}:{value.type}"
            case tree.Declarator(tree.Variable() as variable, initializer):
                given = f" = {self._inline(initializer)}" if initializer else ""
                return f"{self._inline(variable)}:{variable.type}{given}"
            case Overload():
                return value.name
            case Type():
                return str(value)
            case str():
                return repr(value) if quoted else value
            case int() | float() | bytes() | None:
                return repr(value)
            case _ if isinstance(value, tree.Symbol):
                return self._name(value)
        parts = " ".join(self._field(name, part) for name, part in _parts(value))
        if isinstance(value, list | tuple | set | frozenset | dict):
            return f"[{parts}]"
        text = f"({type(value).__name__} {parts})" if parts else type(value).__name__
        return f"{text}:{value.type}" if isinstance(value, tree.Expr) else text

    def _name(self, symbol: tree.Symbol) -> str:
        """The second symbol of one name is `name.2`."""
        if symbol not in self._names:
            self._uses[symbol.name] += 1
            count = self._uses[symbol.name]
            self._names[symbol] = symbol.name if count == 1 else f"{symbol.name}.{count}"
        return self._names[symbol]


def _parts(value: Any) -> list[tuple[object, object]]:
    """The name, if it has one, and the value of each part that is worth showing."""
    if isinstance(value, dict):
        return [("", key) if part is None else (key, part) for key, part in value.items()]
    if isinstance(value, list | tuple | set | frozenset):
        return [("", part) for part in value]
    if not is_dataclass(value):
        return []
    return [
        (field.name, part)
        for field in fields(value)
        if field.repr and field.name not in _NOT_SHOWN
        if (part := getattr(value, field.name)) != []
        if field.default is MISSING or part != field.default
    ]


def _holds_statements(value: object) -> bool:
    if isinstance(value, _STARTS_A_LINE):
        return True
    if isinstance(value, tree.Node | Type | Overload | tree.Symbol):
        return False
    return any(_holds_statements(part) for _, part in _parts(value))
