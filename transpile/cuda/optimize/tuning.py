"""Chooses a faster form for each atomic whose result nobody sees.

- *Combine*: the lanes of a warp that update one address reduce their values, and one of them
  makes the update. The addresses are compared at run time, so uniformity is only a forecast.
- *Load first*: `min`, `max`, `and` and `or` are skipped when a load shows that they would change
  nothing. That pays where few addresses take many updates, and costs elsewhere.
- *Bins*: a block keeps a small buffer in shared memory while it runs many groups, then merges it.
- *Halves*: shared memory has only 32-bit atomics, and emulates the others with a loop. A bitwise
  operation or a sum can be made on each half instead.

`Accesses.tunable` says when any of this is legal.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...analysis.access import Access, Accesses
from ...analysis.divergence import Divergence
from ...language import tree
from ...language.options import Options
from ...language.types import Scalar, Space
from ...launch.schedule import Specialization

_IDEMPOTENT = ("min", "max", "and", "or")
_SUMS = ("add", "sub", "inc", "dec")


@dataclass(frozen=True, slots=True)
class Tuning:
    combine: bool = False
    load: str = ""
    """How to load first: from "shared" memory; from "global" memory; from global memory where a
    "stale" value will do, as all writes move it one way; or from a "generic" address."""
    halves: bool = False

    def __bool__(self) -> bool:
        return self.combine or bool(self.load) or self.halves

    def __and__(self, other: Tuning) -> Tuning:
        """What suits a function in both of the kernels that call it."""
        loads = {self.load, other.load}
        load = "" if "" in loads else self.load if len(loads) == 1 else "generic"
        return Tuning(self.combine and other.combine, load, self.halves and other.halves)


@dataclass(frozen=True, slots=True)
class Bins:
    op: str
    type: Scalar


def operation(op: str) -> str:
    """Subtracting and counting are additions."""
    return "add" if op in _SUMS else op


def bins(accesses: Accesses, variant: Specialization) -> dict[tree.Variable, Bins]:
    """The small buffers that the kernel only ever updates with one tunable operation."""
    tunable = {access.node for access in accesses.tunable()}
    if not (variant.facts.disjoint and all(access.roots for access in accesses.all)):
        return {}
    found = {}
    for position in sorted(variant.facts.small_buffers):
        parameter = accesses.kernel.parameters[position]
        own = accesses.of(parameter)
        alone = all(access.node in tunable and len(access.roots) == 1 for access in own)
        if alone and parameter not in accesses.pointers.escaped:
            kinds = {_kind(access) for access in own}
            if len(kinds) == 1:
                found[parameter] = kinds.pop()
    return found


def choose(
    kernels: Sequence[tuple[Accesses, Mapping[tree.Variable, Bins]]],
    options: Options,
    variant: Specialization | None,
) -> dict[tree.Node, Tuning]:
    chosen: dict[tree.Node, Tuning] = {}
    for accesses, binned in kernels if options.tune_atomics else ():
        tunable = {access.node for access in accesses.tunable()}
        tuner = _Tuner(accesses, binned, options, variant) if tunable else None
        for access in accesses.all:
            if access.atomic:
                own = tuner.tune(access) if tuner and access.node in tunable else Tuning()
                chosen[access.node] = chosen.get(access.node, own) & own
    return chosen


class _Tuner:
    def __init__(
        self,
        accesses: Accesses,
        binned: Mapping[tree.Variable, Bins],
        options: Options,
        variant: Specialization | None,
    ) -> None:
        self._accesses, self._binned, self._options = accesses, binned.keys(), options
        self._disjoint = bool(variant and variant.facts.disjoint)
        parameters = accesses.kernel.parameters
        self._small = {parameters[k] for k in variant.facts.small_buffers} if variant else set()
        self._divergence = Divergence(accesses.reach.functions)

    def tune(self, access: Access) -> Tuning:
        call, kind, roots = access.node, _kind(access), access.roots
        assert isinstance(call, tree.BuiltinCall)
        if self._divergence.is_for_one(call, access.function) and not self._options.load_first:
            return Tuning()
        uniform = self._divergence.is_uniform(call.arguments[0], access.function)
        binned = bool(roots) and roots <= self._binned
        shared = binned or access.type.space == Space.LOCAL
        rivals = self._accesses.rivals(access, disjoint=self._disjoint)
        small = bool(roots) and roots <= self._small
        load = ""
        if kind.op in _IDEMPOTENT and (uniform or shared or small or self._options.load_first):
            if shared:
                load = "shared"
            elif access.type.space != Space.GLOBAL:
                load = "generic"
            else:
                alike = all(r.atomic and _kind(r) == kind for r in rivals if r.writes)
                load = "stale" if alike else "global"
        unobserved = all(not r.used and _kind(r) == kind for r in rivals if r.atomic)
        divisible = kind.op in ("and", "or", "xor") or (kind.op == "add" and binned)
        nvcc_combines = kind.op == "add" and kind.type.bits == 32
        # With CUDA 13, a lane that runs our compare-and-swap loop between two `__syncwarp(lanes)`
        # can be left waiting at the second for ever.
        may_hang = self._options.atomics == "cas"
        return Tuning(
            combine=uniform and not (nvcc_combines or may_hang),
            load=load,
            halves=shared and kind.type.bits == 64 and divisible and unobserved,
        )


def _kind(access: Access) -> Bins:
    assert isinstance(access.node, tree.BuiltinCall)
    return Bins(operation(access.atomic), access.node.overload.gentype.element)
