"""What is decided about a program before any of it is printed: which functions are needed, what
each takes besides its own parameters, and how each kernel is entered."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...analysis.access import Accesses, local_layout, signature
from ...analysis.calls import Calls
from ...emit.style import Style
from ...language import tree
from ...language.builtins import Trait
from ...language.types import Pointer, Space
from ...launch.facts import (
    RESIDENT_WAVES,
    Facts,
)
from ...launch.schedule import Specialization
from ...launch.signature import Signature
from ..print import geometry
from . import shapes, tuning

_STATIC_SHARED = 48 * 1024  # all that CUDA lets a kernel declare
_COLLECTIVE_SCRATCH = 8 * 1024  # what the work-group functions may declare, at most
_SYNCHRONISING = Trait.BARRIER | Trait.SUB_GROUP | Trait.FENCE | Trait.ATOMIC


@dataclass(slots=True)
class KernelPlan:
    function: tree.Function
    accesses: Accesses
    signature: Signature  # without its symbols
    split: bool  # its body is a device function, and the `__global__` one only calls that
    bins: dict[tree.Variable, tuning.Bins] = field(default_factory=dict)
    shape: shapes.Shape | None = None


class Plan:
    def __init__(self, program: tree.Program, variant: Specialization | None, style: Style) -> None:
        if variant and not (program.options.optimize and variant.kernel):
            variant = Specialization(variant.kernel, Facts(ranged=variant.facts.ranged))
        self.variant = variant
        self.calls = Calls()
        self.restricted: set[tree.Variable] = set()
        self.dynamic_offsets: dict[tree.Variable, int] = {}  # `__local` variables that are large
        self.ranged: set[tree.Function] = set()  # their work-items' places follow from a `cl_range`
        self._options, self._launchers = program.options, style.launchers
        chosen = [k for k in program.kernels if not variant or variant.kernel in (None, k.name)]
        self.functions = dict.fromkeys(
            [function for kernel in chosen for function in self.calls.of(kernel).functions]
            if variant
            else program.functions
        )
        self.items = [
            item
            for item in program.items
            if isinstance(item, tree.Declaration) or item.function in self.functions
        ]
        self.called = {
            callee
            for function in self.functions
            for callee in self.calls.of(function).functions
            if callee is not function
        }
        self.kernels = {kernel: self._kernel(kernel) for kernel in chosen}
        self.placed = any(kernel.bins or kernel.shape for kernel in self.kernels.values())
        """A thread runs several work-items, so functions are told which is theirs."""
        if not variant:
            self.ranged.update(f for f in self.functions if self._uses(f, geometry.NEED_A_RANGE))
        if program.options.optimize and (not variant or variant.facts.disjoint):
            self._restrict()
        self.tunings = tuning.choose(
            [(kernel.accesses, kernel.bins) for kernel in self.kernels.values()],
            program.options,
            variant,
        )

    def takes_range(self, function: tree.Function) -> bool:
        needed = geometry.FROM_RANGE if function in self.ranged else {"get_work_dim"}
        return self._uses(function, needed)

    def takes_place(self, function: tree.Function) -> bool:
        return self.placed and (
            function in self.kernels or self._uses(function, geometry.FROM_PLACE)
        )

    def _uses(self, function: tree.Function, names: set[str] | frozenset[str]) -> bool:
        return not names.isdisjoint(self.calls.of(function).builtins)

    def _kernel(self, kernel: tree.Function) -> KernelPlan:
        variant, accesses = self.variant, Accesses(kernel, self.calls)
        ranged = variant.facts.ranged if variant else self._uses(kernel, geometry.NEED_A_RANGE)
        if ranged or self._launchers:
            self.ranged.update(accesses.reach.functions)
        plan = KernelPlan(
            kernel,
            accesses,
            replace(
                signature(accesses),
                takes_range=ranged or self._uses(kernel, {"get_work_dim"}),
                dynamic_local_bytes=self._place_local_variables(accesses),
            ),
            split=bool(variant) or self._launchers or kernel in self.called,
        )
        if not variant or ranged:
            return plan
        if (
            variant.facts.waves >= RESIDENT_WAVES
            and self._options.tune_atomics
            and _is_solitary(plan)
        ):
            plan.bins = tuning.bins(accesses, variant)
        if plan.bins:
            plan.signature = replace(plan.signature, takes_range=True, resident=True)
        elif shape := shapes.choose(accesses, plan.signature, variant, self.calls):
            plan.shape = shape
            plan.signature = replace(
                plan.signature,
                takes_range=True,
                threads=shape.threads,
                groups_per_block=shape.groups,
            )
        return plan

    def _place_local_variables(self, accesses: Accesses) -> int:
        """Moves a kernel's own to dynamic shared memory if need be, and returns how much."""
        kernel, reach = accesses.kernel, accesses.reach
        collective = any(o.row.family == "work_group" for o in reach.builtins.values())
        room = _STATIC_SHARED - _COLLECTIVE_SCRATCH * collective
        if local_layout(reach.local_variables)[1] <= room or kernel in self.called:
            return 0
        own = dict(reach.local_variables)
        for callee in reach.functions:
            for variable in self.calls.of(callee).local_variables if callee is not kernel else ():
                own.pop(variable, None)
        offsets, size = local_layout(own)
        self.dynamic_offsets |= offsets
        return size

    def _restrict(self) -> None:
        """`__restrict__` lets nvcc carry a value across a barrier, and miss another work-item's
        store. So it goes only where nothing writes, or where nothing synchronises."""
        synchronised: set[tree.Function] = set()
        for kernel in self.kernels.values():
            accesses, reach = kernel.accesses, kernel.accesses.reach
            volatile = any(access.type.volatile for access in accesses.all)
            if volatile or reach.traits & _SYNCHRONISING or reach.assembly:
                synchronised.update(reach.functions)
        for kernel in self.kernels.values():
            function, accesses = kernel.function, kernel.accesses
            if function in self.called or not all(access.roots for access in accesses.all):
                continue
            for parameter, use in zip(
                function.parameters, kernel.signature.parameters, strict=True
            ):
                type_ = parameter.type
                if isinstance(type_, Pointer) and type_.target.space != Space.LOCAL:
                    safe = not (use.writes and function in synchronised)
                    if safe and (self.variant or type_.restrict):
                        self.restricted.add(parameter)
        for function in self.functions.keys() - synchronised:
            if function in self.called:
                self.restricted.update(
                    parameter
                    for parameter in function.parameters
                    if isinstance(parameter.type, Pointer) and parameter.type.restrict
                )


def _is_solitary(kernel: KernelPlan) -> bool:
    """Whether a work-item can run to its end without the others of its group."""
    reach = kernel.accesses.reach
    return shapes.is_independent(kernel.accesses) and not (
        reach.traits & Trait.BARRIER
        or reach.local_variables
        or any(parameter.address_space == "local" for parameter in kernel.signature.parameters)
    )
