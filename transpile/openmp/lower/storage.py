"""Takes what does not belong on a thread's stack, and gives it a place in its scratch block.

The block starts with the large private variables of called functions. Then come the objects of
which a group has one, the columns with an element for each work-item, and the `__local` arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...analysis.alignment import declared_alignment
from ...analysis.calls import Calls
from ...analysis.variables import is_private
from ...emit.declarations import without_const
from ...language import tree
from ...language.classes import frozen
from ...language.types import (
    SIZE_T,
    VOID,
    Field,
    Pointer,
    Record,
    Space,
    Struct,
    Type,
    round_up,
)
from ...language.walk import map_children, walk
from . import nodes
from .initial import initialisation

MOST_STACK_BYTES = 4096  # of one variable
_LINE = 64  # bytes of a cache line


def is_large(variable: tree.Variable) -> bool:
    return is_private(variable) and variable.type.size > MOST_STACK_BYTES


def _scratch(type_: Type, offset: int, per_item: int = 0) -> tree.Expr:
    offsets = [nodes.number(n, SIZE_T) for n in (offset, per_item)]
    found = nodes.helper("launch.scratch", Pointer(VOID), *offsets, item=True)
    return tree.Cast(found, implicit=False, type=Pointer(type_))


class Frames:
    """Moves the large variables of functions that are called. A frame lies above its callees'.

    A recursive function keeps its variables on the stack.
    """

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._known: dict[tree.Function, tuple[tree.Block, int]] = {}
        self.alignment = 2 * _LINE  # the strictest, and at least that of any vector

    def body(self, function: tree.Function) -> tree.Block:
        return self._frame(function)[0]

    def end(self, functions: list[tree.Function]) -> int:
        return max((self._frame(function)[1] for function in functions), default=0)

    def _frame(self, function: tree.Function) -> tuple[tree.Block, int]:
        if function not in self._known:
            assert function.body
            reach = self._calls.of(function)
            end = self.end([f for f in list(reach.functions)[:-1] if f not in reach.recursive])
            places: dict[tree.Variable, tree.Expr] = {}
            for node in () if function in reach.recursive else walk(function.body):
                symbol = node.symbol if isinstance(node, tree.Declarator) else None
                if isinstance(symbol, tree.Variable) and is_large(symbol):
                    self.alignment = max(self.alignment, declared_alignment(symbol))
                    start = round_up(end, max(_LINE, declared_alignment(symbol)))
                    type_ = without_const(symbol.type)
                    places[symbol] = tree.Deref(_scratch(type_, start), type=type_)
                    end = start + type_.size
            body = _moved(function.body, places) if places else function.body
            assert isinstance(body, tree.Block)
            self._known[function] = nodes.substituted(body, places) if places else body, end
        return self._known[function]


def _moved(node: tree.Node, places: dict[tree.Variable, tree.Expr]) -> tree.Node:
    node = map_children(node, lambda child: _moved(child, places))
    if not isinstance(node, tree.Declaration):
        return node
    parts: nodes.Body = []
    for declarator in node.declarators:
        if not (isinstance(declarator.symbol, tree.Variable) and declarator.symbol in places):
            parts.append(replace(node, declarators=[declarator]))
        elif declarator.initializer:
            parts += initialisation(places[declarator.symbol], declarator.initializer)
    return nodes.Sequence(parts) if any(d.symbol in places for d in node.declarators) else node


@frozen
class Layout:
    pointers: list[tuple[tree.Variable, tree.Expr]]  # to declare, with their values
    locals: tuple[int, int]  # where the `__local` variables start and end
    fixed: int  # bytes
    per_item: int
    alignment: int


class Storage:
    """The objects and columns of one kernel. Each is reached through a pointer variable."""

    def __init__(self) -> None:
        self._objects: dict[tree.Variable, tuple[int, int]] = {}  # size and alignment
        self._columns: dict[tree.Variable, tuple[int, int]] = {}

    def __contains__(self, pointer: tree.Variable) -> bool:
        return pointer in self._objects or pointer in self._columns

    def __iter__(self) -> Iterator[tree.Variable]:
        return iter([*self._objects, *self._columns])

    def single(self, variable: tree.Variable) -> tree.Expr:
        """A place for a variable of which the group has one."""
        pointer = nodes.variable(variable.name, Pointer(variable.type))
        self._objects[pointer] = variable.type.size, declared_alignment(variable)
        return tree.Deref(nodes.read(pointer), type=variable.type)

    def column(self, name: str, type_: Type, count: int = 1) -> tree.Variable:
        """A pointer to `count` elements for each work-item."""
        pointer = nodes.variable(name, Pointer(type_))
        self._columns[pointer] = type_.size * count, type_.alignment
        return pointer

    def frames(
        self, variables: Iterable[tree.Variable], index: tree.Expr
    ) -> dict[tree.Variable, tree.Expr]:
        """Places in one record for each work-item, so that the compiler has one pointer to keep."""
        fields = {
            v: Field(f"{v.name}_{k}", v.type, aligned=v.aligned) for k, v in enumerate(variables)
        }
        if not fields:
            return {}
        record = Record("struct", "frame")
        record.define(list(fields.values()))
        column = self.column("frames", Struct(record).qualified(space=Space.PRIVATE))
        own = nodes.element(nodes.read(column), index)
        return {v: tree.Member(own, field, type=v.type) for v, field in fields.items()}

    def layout(self, start: int, least_alignment: int, items: int | None) -> Layout:
        """Columns are as long as `cl_item.column`: the `items` of a group, to a multiple of 16."""
        wanted = [*self._objects.values(), *self._columns.values()]
        strictest = max([least_alignment, *(aligned for _, aligned in wanted)])
        offsets: dict[tree.Variable, tuple[int, int]] = {}
        fixed, per_item = start, 0
        ends = []
        for local in (True, False):
            for pointer, (size, aligned) in self._objects.items():
                if (_target(pointer).space == Space.LOCAL) == local:
                    offsets[pointer] = round_up(fixed, max(aligned, _LINE)), 0
                    fixed = offsets[pointer][0] + size
            ends.append(fixed)
        fixed = round_up(fixed, strictest)
        for pointer, (size, aligned) in self._columns.items():
            offsets[pointer] = fixed, round_up(per_item, max(aligned, 4))
            per_item = offsets[pointer][1] + size
        if items:  # the compiler then has one pointer to keep, and not one for each column
            column = round_up(items, 16)
            offsets = {p: (offset + each * column, 0) for p, (offset, each) in offsets.items()}
        pointers = [(p, _scratch(_target(p), *offset)) for p, offset in offsets.items()]
        return Layout(pointers, (start, ends[0]), fixed, per_item, strictest)


def _target(pointer: tree.Variable) -> Type:
    assert isinstance(pointer.type, Pointer)
    return pointer.type.target
