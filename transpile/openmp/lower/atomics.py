"""Takes a call of a commutative atomic, and gives an `Update` that says how it is made.

| Manner | When | What happens |
| --- | --- | --- |
| `local` | the memory is `__local` | a plain update, since one thread runs the group |
| `binned` | the kernel only ever updates the buffer | a plain update of the thread's own bins |
| `load_first` | `min`, `max`, `and`, `or`; result unused | it is skipped if it changes nothing |
| `atomic` | otherwise | one transaction |

A thread's bins stand for the start of a buffer, and are merged into it when the thread has no more
groups to run. In lanes, updates of one address are also combined into one: see lanes.py.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache

from ...analysis.access import Access, Accesses, Roots
from ...language import tree
from ...language.classes import frozen
from ...language.types import SIZE_T, VOID, Pointer, Scalar, Space
from . import nodes, places
from .geometry import Geometry


@frozen
class Bins:
    position: int  # of the kernel's parameter
    operation: str
    type: Scalar

    @property
    def identity(self) -> int:
        return identity(self.operation, self.type)


def identity(operation: str, type_: Scalar) -> int:
    """The amount that changes nothing."""
    ones = -1 if type_.signed else type_.greatest
    return {"min": type_.greatest, "max": type_.least, "and": ones}.get(operation, 0)


def binnable(
    accesses: Accesses, inlined: Collection[tree.Function], *, disjoint: bool
) -> dict[tree.Node, Bins]:
    """The atomics that may go to bins: nothing else sees their memory, and whatever else updates
    it commutes with them."""
    kernel, tunable = accesses.kernel, _tunable(accesses, inlined)
    assert kernel.body
    written = nodes.written(kernel.body) if tunable else set()

    @cache
    def extent(node: tree.Node) -> range | None:
        """The bytes of its buffer that an atomic updates, if they are constant."""
        if not (isinstance(node, tree.BuiltinCall) and node.overload.row.atomic):
            return None
        address = places.pointing(node.arguments[0])
        base = nodes.named(address.base)
        if address.terms or base not in kernel.parameters or base in written:
            return None
        return range(address.offset, address.offset + node.overload.gentype.size)

    def are_apart(one: Access, other: Access) -> bool:
        a, b = extent(one.node), extent(other.node)
        return bool(
            a and b and one.roots == other.roots and min(a.stop, b.stop) <= max(a.start, b.start)
        )

    @cache
    def unlike(roots: Roots, kind: _Kind) -> list[Access]:
        rivals = accesses.rivals(
            next(a for a in tunable.values() if a.roots == roots), disjoint=disjoint
        )
        return [r for r in rivals if r.node not in tunable or _kind(r.node) != kind]

    found: dict[tree.Node, Bins] = {}
    for node, access in tunable.items():
        root, *others = access.roots or [None]
        if others or root not in kernel.parameters or access.type.space != Space.GLOBAL:
            continue
        assert root and isinstance(node, tree.BuiltinCall)
        if all(are_apart(access, rival) for rival in unlike(access.roots, _kind(node))):
            position = kernel.parameters.index(root)
            found[node] = Bins(position, _operation(node), node.overload.gentype.element)
    return found


def _tunable(accesses: Accesses, inlined: Collection[tree.Function]) -> dict[tree.Node, Access]:
    return {access.node: access for access in accesses.tunable() if access.function in inlined}


_Kind = tuple[str, int, bool]


def _kind(call: tree.Node) -> _Kind:
    """Atomics of one kind commute. Only an order depends on the sign."""
    assert isinstance(call, tree.BuiltinCall)
    operation, type_ = _operation(call), call.overload.gentype.element
    return operation, type_.size, type_.signed and operation in ("min", "max")


class Tuner:
    def __init__(
        self,
        accesses: Accesses,
        inlined: Collection[tree.Function],
        binned: Mapping[tree.Node, Bins],
        geometry: Geometry,
        parameters: list[tree.Variable],
    ) -> None:
        """`parameters` stand for the kernel's in the flat form."""
        self._binned, self._geometry, self._parameters = binned, geometry, parameters
        self._by_node = {access.node: access for access in accesses.all if access.atomic}
        self._tunable = _tunable(accesses, inlined)
        self.bins: list[Bins] = []

    def tuned(self, written: tree.BuiltinCall, call: tree.BuiltinCall) -> tree.Expr:
        """`call` is what was `written`, with its arguments flat."""
        access, type_ = self._by_node.get(written), call.overload.gentype.element
        atomic = call.overload.row.atomic
        if not (access and atomic and atomic.commutative) or access.ordered or type_.floating:
            return call
        amount = call.overload.named(call.arguments).get("v") or nodes.number(1, type_)
        if atomic.name in ("sub", "dec"):
            amount = tree.Unary("-", amount, type=type_)
        arguments, operation = [call.arguments[0], amount], _operation(call)
        manner = "load_first" if written in self._tunable and atomic.idempotent else "atomic"
        if access.type.space == Space.LOCAL:
            manner = "local"
        elif bins := self._binned.get(written):
            manner, arguments = "binned", [*arguments, *self._finding(bins)]
        return nodes.Update(
            call.overload, arguments, call.mode, operation, manner, type=call.type, span=call.span
        )

    def _finding(self, bins: Bins) -> list[tree.Expr]:
        """The buffer, the bins, and how many bytes they stand for."""
        if bins not in self.bins:
            self.bins.append(bins)
        index = self.bins.index(bins)
        own = nodes.helper("bins.bins", Pointer(VOID), nodes.number(index), item=True)
        size = nodes.helper("bins.bin_bytes", SIZE_T, item=True)
        buffer, fact = nodes.read(self._parameters[bins.position]), self._geometry.fact
        return [buffer, fact("bins", index, own), fact("binned", 0, size)]


def _operation(call: tree.BuiltinCall) -> str:
    """Every way of counting up or down is an addition."""
    atomic = call.overload.row.atomic
    assert atomic
    return "add" if atomic.sums else atomic.name
