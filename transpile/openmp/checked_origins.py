"""Takes a pointer in a function, and gives the objects that it may have come from, as a mask.

Each buffer and each variable outside private memory has a number, and a pointer's origins are a
mask of those. A function is analysed by itself, and its callers pass the origins of its pointer
parameters, so a helper that serves several buffers is held to the one that it was given. A pointer
that comes out of memory, an integer or a call may point into any object.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..analysis.flow import Buffer, Object, ValueFlow
from ..language import tree
from ..language.types import ULONG, Pointer, Space, Type
from ..language.walk import walk
from .lower import nodes

_SHARED_BITS = 62  # objects beyond that many share bits; templates/c/checked.j2 knows this too
_UNTRACKED = 1 << 63  # it may point to what has no number: private memory, or a literal
_ANY = (1 << 64) - 2


def mask_of(id_: int) -> int:
    """Object 0 is the private variable that an access has just named."""
    return 2 << (id_ - 1) % _SHARED_BITS if id_ else 1


def is_tracked(type_: Type) -> bool:
    return isinstance(type_, Pointer) and type_.target.space != Space.PRIVATE


class Objects:
    """Numbers the variables. A kernel's parameters follow them, from `count`."""

    def __init__(self, program: tree.Program, functions: Iterable[tree.Function]) -> None:
        self.ids: dict[tree.Variable, int] = {}
        self._with_unnamed: set[Space | None] = {Space.GENERIC}
        declarations = [item for item in program.items if isinstance(item, tree.Declaration)]
        for root in [*declarations, *(function.body for function in functions if function.body)]:
            for node in walk(root):
                self._note(node)
        self.count = len(self.ids) + 1

    def id_of(self, name: tree.Name) -> int:
        return self.ids.get(name.symbol, 0) if isinstance(name.symbol, tree.Variable) else 0

    def within(self, space: Space | None, origins: tree.Expr) -> tree.Expr:
        """What is left of some origins for an access to one address space."""
        if space in self._with_unnamed:
            return origins
        return nodes.binary(origins, "&", _UNTRACKED - 1)

    def _note(self, node: tree.Node) -> None:
        match node:
            case tree.String() | tree.CompoundLiteral():
                self._with_unnamed.add(node.type.space)
            case tree.Declarator(tree.Variable(static=True), value) if value:
                # A static pointer leads to a variable that running code need never name.
                names = (inner for inner in walk(value) if isinstance(inner, tree.Name))
                self._with_unnamed.update(name.type.space for name in names)
            case tree.Name(tree.Variable() as variable) if variable.type.space != Space.PRIVATE:
                self.ids.setdefault(variable, len(self.ids) + 1)


class Origins:
    """The origins of the pointers in one function, as expressions."""

    def __init__(self, function: tree.Function, objects: Objects) -> None:
        self._flow, self._ids = ValueFlow([function], [function]), objects.ids
        self.parameters = {
            parameter: nodes.variable(f"{parameter.name}_origins", ULONG)
            for parameter in function.parameters
            if is_tracked(parameter.type)
        }

    def of_pointer(self, pointer: tree.Expr) -> tree.Expr:
        return self._mask(self._flow.pointees(pointer))

    def of_place(self, place: tree.Expr) -> tree.Expr:
        return self._mask(self._flow.objects(place))

    def _mask(self, objects: frozenset[Object]) -> tree.Expr:
        known = 0
        for found in objects:
            if found is None:
                known |= _ANY
            elif isinstance(found, tree.Variable) and found in self._ids:
                known |= mask_of(self._ids[found])
            elif not (isinstance(found, Buffer) and found.parameter in self.parameters):
                known |= _UNTRACKED
        mask = nodes.number(known, ULONG)
        for parameter, origins in self.parameters.items():
            if Buffer(parameter) in objects:
                mask = nodes.binary(mask, "|", nodes.read(origins))
        return mask
