"""What a kernel reads, writes and updates outside private memory, and so its signature."""

from __future__ import annotations

from dataclasses import dataclass

from ..language import tree
from ..language.builtins import Trait
from ..language.constants import MEMORY_ORDERS
from ..language.folding import fold
from ..language.types import (
    HALF,
    Array,
    ImageType,
    Pointer,
    Space,
    Type,
    is_integer,
    round_up,
    vector_of,
)
from ..language.walk import children, walk
from ..launch.signature import Parameter, Signature
from .calls import Calls, discarded
from .pointers import Pointers, Roots

COMMUTATIVE = frozenset({"min", "max", "and", "or", "xor", "add", "sub", "inc", "dec"})
_GROUP_BLIND = frozenset(
    {
        "get_work_dim",
        "get_global_id",
        "get_global_size",
        "get_global_offset",
        "get_global_linear_id",
    }
)


@dataclass(frozen=True, slots=True)
class Access:
    node: tree.Node  # an lvalue, a built-in's call, or inline assembly
    function: tree.Function
    roots: Roots  # see analysis/pointers.py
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
        self.pointers = Pointers(kernel, self.reach.functions)
        self.all: list[Access] = []
        self._alignments: dict[tree.Variable, int] = {}
        for function in self.reach.functions:
            if function.body:
                self._function, self._discarded = function, discarded(function.body)
                self._visit(function.body)
        self.waits = self._may_wait()
        """A loop may be waiting for another work-item: it uses an atomic's result, or reads
        `volatile` memory."""

    def of(self, root: tree.Variable) -> list[Access]:
        return [access for access in self.all if root in access.roots]

    def alignment(self, root: tree.Variable) -> int:
        """The strictest alignment of the types that a pointer parameter is used as."""
        own = root.type.target.alignment if isinstance(root.type, Pointer) else 1
        return max(own, self._alignments.get(root, 1))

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
            if access.atomic in COMMUTATIVE
            and not access.used
            and isinstance(access.node, tree.BuiltinCall)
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

    def _visit(self, node: tree.Node, *, reads: bool = True, writes: bool = False) -> None:
        """`reads` and `writes` say what happens to the node, if it is an lvalue."""
        match node:
            case tree.Paren(inner):
                self._visit(inner, reads=reads, writes=writes)
            case tree.Assign(op, target, value):
                self._visit(target, reads=bool(op), writes=True)
                self._visit(value)
            case tree.Step(_, operand):
                self._visit(operand, writes=True)
            case tree.AddressOf(operand):
                self._visit(operand, reads=False)
            case tree.Name() | tree.Deref() | tree.Index() | tree.Member() | tree.Swizzle():
                shared = node.type.space not in (None, Space.PRIVATE)
                if shared and (reads or writes) and not isinstance(node.type, Array):
                    self._add(node, self.pointers.owners(node), node.type, reads, writes)
                if not isinstance(node, tree.Name):
                    base = node.operand if isinstance(node, tree.Deref) else node.base
                    self._visit(base, reads=isinstance(base.type, Pointer))
                if isinstance(node, tree.Index):
                    self._visit(node.index)
            case tree.AsmOperand(constraint, value):
                self._visit(value, writes="=" in constraint or "+" in constraint)
                self._add(node, self.pointers.targets(value), value.type, True, True)
            case _:
                if isinstance(node, tree.BuiltinCall):
                    self._call(node)
                elif isinstance(node, tree.Cast) and isinstance(node.type, Pointer):
                    self._align(self.pointers.targets(node), node.type.target.alignment)
                for child in children(node):
                    self._visit(child)

    def _call(self, call: tree.BuiltinCall) -> None:
        overload = call.overload
        if overload.row.family in ("printf", "address_spaces") or overload.name == "prefetch":
            return
        for position, (wanted, given) in enumerate(
            zip(overload.parameters, call.arguments, strict=True)
        ):
            if isinstance(wanted, ImageType):
                writes = bool(overload.row.traits & Trait.OUTPUT)
                pixels = wanted.qualified(space=Space.GLOBAL)
                self._add(call, self.pointers.targets(given), pixels, not writes, writes)
            elif isinstance(wanted, Pointer):
                target, roots = pointed_to(given), self.pointers.targets(given)
                if overload.entry in ("vloada_half", "vstorea_half"):
                    self._align(roots, vector_of(HALF, overload.gentype.width).alignment)
                if overload.row.traits & Trait.ATOMIC and position == 0:
                    self._atomic(call, roots, target)
                elif target.space != Space.PRIVATE:
                    self._add(call, roots, target, True, not wanted.target.const)

    def _align(self, roots: Roots, needed: int) -> None:
        for root in roots:
            self._alignments[root] = max(needed, self._alignments.get(root, 1))

    def _atomic(self, call: tree.BuiltinCall, roots: Roots, target: Type) -> None:
        overload = call.overload
        op = overload.entry.removeprefix("fetch_")
        arguments = dict(zip(overload.parameter_names, call.arguments, strict=True))
        order = fold(arguments["order"]) if "order" in arguments else None
        relaxed = overload.row.family == "atomics" or op == "init"
        ordered = not (relaxed or order == MEMORY_ORDERS["relaxed"])
        used = call not in self._discarded
        self.all.append(
            Access(call, self._function, roots, target, True, op != "load", op, ordered, used)
        )

    def _add(self, node: tree.Node, roots: Roots, type_: Type, reads: bool, writes: bool) -> None:
        if roots or type_.space in (Space.GLOBAL, Space.LOCAL):
            self.all.append(Access(node, self._function, roots, type_, reads, writes))

    def _may_wait(self) -> bool:
        polls: set[tree.Node | tree.Function] = set()
        for access in self.all:
            if access.used or (access.type.volatile and access.reads and not access.atomic):
                polls |= {access.node, access.function}
        if not polls:
            return False
        for function in self.reach.functions:  # callees first
            nodes = list(walk(function.body)) if function.body else []
            polls.update(n for n in nodes if isinstance(n, tree.Call) and n.function in polls)
            if polls.isdisjoint(nodes):
                continue
            polls.add(function)
            for node in nodes:
                if isinstance(node, tree.Goto):
                    return True
                if isinstance(node, tree.Loop) and not polls.isdisjoint(walk(node)):
                    return True
        return False


def pointed_to(pointer: tree.Expr) -> Type:
    """What a built-in's pointer argument points to, before it was fitted to the parameter."""
    while isinstance(pointer, tree.Cast) and pointer.implicit:
        if not isinstance(pointer.operand.type, Pointer | Array):
            break
        pointer = pointer.operand
    type_ = pointer.type
    assert isinstance(type_, Pointer | Array)
    return type_.target if isinstance(type_, Pointer) else type_.element


def local_layout(variables: dict[tree.Variable, None]) -> tuple[dict[tree.Variable, int], int]:
    """An offset for each `__local` variable in one block of memory, and the size of the block."""
    offsets, end = {}, 0
    for variable in variables:
        offsets[variable] = round_up(end, max(variable.type.alignment, variable.aligned or 1))
        end = offsets[variable] + variable.type.size
    return offsets, end


def signature(accesses: Accesses) -> Signature:
    """The part of a signature that no target changes. The symbol is the kernel's name."""
    kernel, reach = accesses.kernel, accesses.reach
    bounds = _loop_bounds(accesses)
    parameters = tuple(_parameter(p, accesses, p in bounds) for p in kernel.parameters)
    local_bytes = local_layout(reach.local_variables)[1]
    grouped = Trait.GEOMETRY | Trait.BARRIER | Trait.SUB_GROUP
    return Signature(
        name=kernel.name,
        symbol=kernel.name,
        parameters=parameters,
        required_size=kernel.required_size,
        size_hint=kernel.size_hint,
        local_bytes=local_bytes,
        cooperative=bool(reach.local_variables or reach.assembly)
        or any(parameter.address_space == "local" for parameter in parameters)
        or any(
            overload.row.traits & grouped and name not in _GROUP_BLIND
            for name, overload in reach.builtins.items()
        ),
        prints="printf" in reach.builtins,
        assembly=bool(reach.assembly),
    )


def signatures(program: tree.Program) -> dict[str, Signature]:
    calls = Calls()
    return {kernel.name: signature(Accesses(kernel, calls)) for kernel in program.kernels}


def has_state(program: tree.Program) -> bool:
    """Whether the program has variables that keep a changed value from one launch to the next."""
    return program.options.version >= 200 and any(
        isinstance(node, tree.Declarator)
        and isinstance(node.symbol, tree.Variable)
        and node.symbol.type.space == Space.GLOBAL
        and not node.symbol.type.const
        for item in program.items
        for node in walk(item)
    )


def _loop_bounds(accesses: Accesses) -> set[tree.Variable]:
    """The integer variables that the tests of `for` loops are computed from."""
    pending: list[tree.Node] = []
    given: dict[tree.Variable, list[tree.Expr]] = {}
    for function in accesses.reach.functions:
        for node in walk(function.body) if function.body else ():
            if isinstance(node, tree.For) and node.condition:
                pending.append(node.condition)
            elif isinstance(node, tree.Call):
                for parameter, value in zip(node.function.parameters, node.arguments, strict=True):
                    given.setdefault(parameter, []).append(value)
    found: set[tree.Variable] = set()
    while pending:
        node = pending.pop()
        if isinstance(node, tree.Name) and isinstance(variable := node.symbol, tree.Variable):
            if is_integer(variable.type) and variable not in found:
                found.add(variable)
                pending += [*given.get(variable, ()), *filter(None, [variable.initializer])]
        elif not isinstance(node, tree.Index | tree.Deref):
            pending += children(node)
    return found


def _parameter(variable: tree.Variable, accesses: Accesses, bounds_loop: bool) -> Parameter:
    type_ = variable.type.unqualified()
    space = Space.GLOBAL if isinstance(type_, ImageType) else Space.PRIVATE
    if isinstance(type_, Pointer) and type_.target.space:
        space = type_.target.space
    own = accesses.of(variable)
    return Parameter(
        variable.name,
        type_,
        space.value,
        reads=any(access.reads for access in own),
        writes=any(access.writes for access in own),
        atomic=any(access.atomic for access in own),
        alignment=accesses.alignment(variable),
        bounds_loop=bounds_loop,
    )
