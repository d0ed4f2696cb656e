"""Chooses how each commutative atomic is made.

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

from collections.abc import Collection
from dataclasses import dataclass

from ...analysis.access import COMMUTATIVE, Access, Accesses
from ...language import tree
from ...language.types import SIZE_T, VOID, Pointer, Scalar, Space
from . import nodes, places
from .geometry import Geometry

_IDEMPOTENT = frozenset({"min", "max", "and", "or"})


@dataclass(frozen=True, slots=True)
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


class Tuner:
    def __init__(
        self,
        accesses: Accesses,
        inlined: Collection[tree.Function],
        geometry: Geometry,
        parameters: list[tree.Variable],
    ) -> None:
        """`parameters` stand for the kernel's in the flat form."""
        self._accesses, self._geometry, self._parameters = accesses, geometry, parameters
        self._by_node = {access.node: access for access in accesses.all if access.atomic}
        self._tunable = {access.node for access in accesses.tunable() if access.function in inlined}
        self.bins: list[Bins] = []

    def tuned(self, written: tree.BuiltinCall, call: tree.BuiltinCall) -> tree.Expr:
        """`call` is what was `written`, with its arguments flat."""
        access, type_ = self._by_node.get(written), call.overload.gentype.element
        if not access or access.atomic not in COMMUTATIVE or access.ordered or type_.floating:
            return call
        amount = nodes.number(1, type_) if access.atomic in ("inc", "dec") else call.arguments[1]
        if access.atomic in ("sub", "dec"):
            amount = tree.Unary("-", amount, type=type_)
        arguments, operation = [call.arguments[0], amount], _operation(access)
        manner = "load_first" if written in self._tunable and operation in _IDEMPOTENT else "atomic"
        if access.type.space == Space.LOCAL:
            manner = "local"
        elif bins := self._bins_of(access, type_):
            manner, arguments = "binned", [*arguments, *self._finding(bins)]
        return nodes.Update(
            call.overload,
            arguments,
            operation=operation,
            manner=manner,
            type=call.type,
            span=call.span,
        )

    def _bins_of(self, access: Access, type_: Scalar) -> Bins | None:
        """Nothing else may see the memory, and whatever else updates it must commute with this."""
        parameters, (root, *others) = self._accesses.kernel.parameters, access.roots or [None]
        if others or root not in parameters or access.type.space != Space.GLOBAL:
            return None
        for rival in self._accesses.rivals(access, disjoint=self._geometry.variant.facts.disjoint):
            alike = _operation(rival) == _operation(access) and rival.type.size == type_.size
            if isinstance(rival.node, tree.BuiltinCall) and access.atomic in ("min", "max"):
                alike = alike and rival.node.overload.gentype == type_
            if not (alike and rival.node in self._tunable) and not self._are_apart(access, rival):
                return None
        assert root
        return Bins(parameters.index(root), _operation(access), type_)

    def _are_apart(self, one: Access, other: Access) -> bool:
        """Whether two atomics are at constant places in one buffer, which do not overlap."""
        kernel, spans = self._accesses.kernel, []
        assert kernel.body
        for access in (one, other):
            if not (access.atomic and isinstance(access.node, tree.BuiltinCall)):
                return False
            address = places.pointing(access.node.arguments[0], wraps=False)
            base = nodes.named(address.base)
            if address.terms or base not in kernel.parameters or base in nodes.written(kernel.body):
                return False
            spans.append((address.offset, address.offset + access.type.size))
        return one.roots == other.roots and min(spans)[1] <= max(spans)[0]

    def _finding(self, bins: Bins) -> list[tree.Expr]:
        """The buffer, the bins, and how many bytes they stand for."""
        if bins not in self.bins:
            self.bins.append(bins)
        index = self.bins.index(bins)
        own = nodes.Helper(
            "bins.bins", (), [nodes.number(index)], takes_item=True, type=Pointer(VOID)
        )
        size = nodes.Helper("bins.bin_bytes", (), [], takes_item=True, type=SIZE_T)
        buffer, fact = nodes.read(self._parameters[bins.position]), self._geometry.fact
        return [buffer, fact("bins", index, own), fact("binned", 0, size)]


def _operation(access: Access) -> str:
    """Every way of counting up or down is an addition."""
    return "add" if access.atomic in ("inc", "dec", "sub") else access.atomic
