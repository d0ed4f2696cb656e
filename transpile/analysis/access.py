"""Takes a kernel, and lists what it reads, writes and updates outside private memory."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from ..language import classes, tree
from ..language.builtins import ADDRESS_ONLY, AtomicOperation, Trait
from ..language.constants import MEMORY_ORDERS
from ..language.folding import fold
from ..language.types import Array, ImageType, Pointer, Space, Type, target_of
from ..language.walk import children
from .alignment import alignments
from .calls import Calls
from .effects import discarded
from .flow import Buffer, Object, ValueFlow

Roots = frozenset[tree.Variable]
"""Variables outside private memory, and a kernel's parameters, which stand for their buffers."""


@classes.frozen
class Access:
    node: tree.Node  # an lvalue, a built-in's call, or inline assembly
    function: tree.Function
    roots: Roots  # what it may touch; empty if that is unknown
    type: Type  # with its address space
    reads: bool
    writes: bool
    atomic: str = ""  # the operation: "min" for `atom_min` and `atomic_fetch_min`
    ordered: bool = False  # an atomic that is not relaxed
    used: bool = False  # an atomic whose result is used


class Accesses:
    """The accesses of one kernel and of all that it calls."""

    def __init__(self, kernel: tree.Function, calls: Calls) -> None:
        self.kernel = kernel
        self.reach = calls.of(kernel)
        self.flow = ValueFlow([kernel], self.reach.functions, calls)
        self.all: list[Access] = []
        self._discarded: dict[tree.Function, set[tree.Expr]] = {}
        for function, nodes in self.flow.nodes.items():
            self._function = function
            self._collect(nodes)

    @cached_property
    def alignments(self) -> dict[Object, int]:
        return alignments(self.flow)

    def of(self, root: tree.Variable) -> list[Access]:
        return [access for access in self.all if root in access.roots]

    @property
    def escaped(self) -> Roots:
        """Those whose address is stored in memory, or turned into a number."""
        return _roots(self.flow.escaped)

    @cached_property
    def waits(self) -> bool:
        """Whether a loop, or a recursion, may be waiting for another work-item: it uses an atomic's
        result, or reads `volatile` memory."""
        polling: set[tree.Node | tree.Function] = {
            a.node for a in self.all if a.used or (a.type.volatile and a.reads and not a.atomic)
        }
        if not polling:
            return False
        for function, nodes in self.flow.nodes.items():  # callees first
            for node in reversed(nodes):  # children first
                called = isinstance(node, tree.Call) and node.function in polling
                if called or not polling.isdisjoint(children(node)):
                    polling.add(node)
            if nodes[0] in polling:
                polling.add(function)
                if function in self.reach.recursive or any(isinstance(n, tree.Goto) for n in nodes):
                    return True
        return any(isinstance(node, tree.Loop) for node in polling)

    def tunable(self) -> list[Access]:
        """The atomics that may be combined with one another, or skipped if they change nothing.

        Those are the relaxed, commutative integer updates whose result is unused, in a kernel
        where nothing orders them for another work-item: no fence, ordered atomic or wait.
        """
        ordered = any(access.ordered for access in self.all)
        if ordered or self.waits or self.reach.traits & Trait.FENCE or self.reach.assembly:
            return []
        return [
            access
            for access in self.all
            if isinstance(access.node, tree.BuiltinCall)
            and access.atomic
            and AtomicOperation(access.atomic).commutative
            and not access.used
            and not access.node.overload.gentype.element.floating
        ]

    def rivals(self, access: Access, *, disjoint: bool) -> list[Access]:
        """The accesses, this one included, that may touch the same memory.

        Unless the launch promises that they are `disjoint`, any two global buffers may overlap.
        """
        if not access.roots:
            return list(self.all)
        open_ended = not disjoint and self._reaches_buffer(access)
        return [
            other
            for other in self.all
            if other.roots & access.roots
            or not other.roots
            or (open_ended and self._reaches_buffer(other))
        ]

    def _reaches_buffer(self, access: Access) -> bool:
        return access.type.space != Space.LOCAL and any(
            root in self.kernel.parameters for root in access.roots
        )

    def _collect(self, nodes: list[tree.Node]) -> None:
        """Parents come first, and say whether an lvalue below them is read and written."""
        uses: dict[tree.Node, tuple[bool, bool]] = {}
        for node in nodes:
            reads, writes = uses.pop(node, (True, False))
            match node:
                case tree.Name() | tree.Deref() | tree.Index() | tree.Member() | tree.Swizzle():
                    shared = node.type.space not in (None, Space.PRIVATE)
                    if shared and (reads or writes) and not isinstance(node.type, Array):
                        self._add(node, self.flow.objects(node), node.type, reads, writes)
                    if not isinstance(node, tree.Name | tree.Deref):
                        uses[node.base] = isinstance(node.base.type, Pointer), False
                case tree.Paren(inner):
                    uses[inner] = reads, writes
                case tree.Assign(op, target):
                    uses[target] = bool(op), True
                case tree.Step(_, operand):
                    uses[operand] = True, True
                case tree.AddressOf(operand):
                    uses[operand] = False, False
                case tree.BuiltinCall():
                    self._call(node)
                case tree.AsmOperand(constraint, value):
                    uses[value] = True, "=" in constraint or "+" in constraint
                    self._add(node, self.flow.pointees(value), value.type, True, True)

    def _call(self, call: tree.BuiltinCall) -> None:
        row = call.overload.row
        if row.operation in ADDRESS_ONLY:
            return
        for position, (wanted, given) in enumerate(
            zip(call.overload.parameters, call.arguments, strict=True)
        ):
            if isinstance(wanted, ImageType):
                writes = bool(row.traits & Trait.OUTPUT)
                pixels = wanted.qualified(space=Space.GLOBAL)
                self._add(call, self.flow.pointees(given), pixels, not writes, writes)
            elif isinstance(wanted, Pointer):
                target, objects = pointed_to(given), self.flow.pointees(given)
                if row.atomic and position == 0:
                    self._atomic(call, row.atomic, _roots(objects), target)
                elif target.space != Space.PRIVATE:
                    self._add(call, objects, target, True, not wanted.target.const)

    def _atomic(
        self, call: tree.BuiltinCall, operation: AtomicOperation, roots: Roots, target: Type
    ) -> None:
        function, order = self._function, call.overload.named(call.arguments).get("order")
        ordered = operation.ordered and not (order and fold(order) == MEMORY_ORDERS["relaxed"])
        if function not in self._discarded:
            self._discarded[function] = discarded(self.flow.nodes[function][0])
        used, writes = call not in self._discarded[function], operation.name != "load"
        self.all.append(
            Access(call, function, roots, target, True, writes, operation.name, ordered, used)
        )

    def _add(
        self, node: tree.Node, objects: frozenset[Object], type_: Type, reads: bool, writes: bool
    ) -> None:
        unknown = type_.space == Space.GENERIC and objects == {None}
        if (roots := _roots(objects)) or unknown or type_.space in (Space.GLOBAL, Space.LOCAL):
            self.all.append(Access(node, self._function, roots, type_, reads, writes))


def _roots(objects: Iterable[Object]) -> Roots:
    return frozenset(
        found.parameter if isinstance(found, Buffer) else found
        for found in objects
        if isinstance(found, Buffer)
        or (isinstance(found, tree.Variable) and found.type.space != Space.PRIVATE)
    )


def pointed_to(pointer: tree.Expr) -> Type:
    """What a built-in's pointer argument points to, before it was fitted to the parameter."""
    while isinstance(pointer, tree.Cast) and pointer.implicit:
        if not isinstance(pointer.operand.type, Pointer | Array):
            break
        pointer = pointer.operand
    return target_of(pointer.type)
