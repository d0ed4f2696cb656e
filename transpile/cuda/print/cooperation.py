"""Prints the built-ins that a template alone cannot: those that lose arguments to CUDA, or whose
form depends on where they stand."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ...analysis.calls import has_effects
from ...analysis.divergence import Divergence
from ...emit import printed
from ...emit.printed import COMMA, Printed
from ...language import tree
from ...language.constants import FENCES, MEMORY_SCOPES
from ...language.folding import fold
from ...language.types import Pointer, Space

if TYPE_CHECKING:
    from .printer import CudaPrinter

_SHUFFLES = {
    "sub_group_broadcast": "shfl",
    "sub_group_non_uniform_broadcast": "shfl",
    "sub_group_shuffle": "shfl",
    "sub_group_shuffle_xor": "shfl_xor",
    "sub_group_shuffle_up": "shfl_up",
    "sub_group_shuffle_down": "shfl_down",
}
_WITHIN_A_GROUP = {MEMORY_SCOPES[scope] for scope in ("work_item", "sub_group", "work_group")}


class Cooperation:
    def __init__(self, printer: CudaPrinter) -> None:
        self.printer = printer
        self.library = printer.library

    def call(self, call: tree.BuiltinCall) -> Printed | None:
        overload, expressions = call.overload, self.printer.expressions
        if overload.entry in ("barrier", "wait_group_events", "sub_group_barrier"):
            return self._barrier(call)
        if overload.entry == "fence":
            local = fold(call.arguments[0]) == FENCES["LOCAL"]
            if local:
                self.printer.rely_on(call.arguments[0])
            return self._after(call, "__threadfence_block()" if local else "__threadfence()")
        if overload.row.family == "async_copies":
            return self._copy(call)
        if overload.row.family == "sub_group":
            return self._exchange(call)
        if overload.row.family == "address_spaces" and isinstance(call.type, Pointer):
            return expressions.cast(call.type, expressions.invoke(overload, call.arguments))
        return None

    def _barrier(self, call: tree.BuiltinCall) -> Printed | None:
        overload = call.overload
        if overload.parameter_names[-1] == "scope":
            if fold(call.arguments[-1]) not in _WITHIN_A_GROUP:
                return None
            self.printer.rely_on(call.arguments[-1])
        if overload.entry == "sub_group_barrier":
            return self._after(call, f"__syncwarp({self.library.use('work_item.warp_mask')}())")
        return self._after(call, "__syncthreads()")

    def _after(self, call: tree.BuiltinCall, text: str) -> Printed:
        """`text` in place of a call, after whatever its arguments do."""
        value = self.printer.expressions.value
        effects = [printed.cast("void", value(a)).text for a in call.arguments if has_effects(a)]
        return Printed(", ".join([*effects, text]), COMMA) if effects else Printed(text)

    def _copy(self, call: tree.BuiltinCall) -> Printed:
        overload, kind = call.overload, "copy"
        if "stride" in overload.parameter_names:
            destination = overload.parameters[0]
            assert isinstance(destination, Pointer)
            kind = "gather" if destination.target.space == Space.LOCAL else "scatter"
        name = f"cl_group_{kind}"
        helper = self.library.use("async_copies.copy", kind, overload.gentype, name=name)
        return printed.call(helper, map(self.printer.expressions.assigned, call.arguments))

    def _exchange(self, call: tree.BuiltinCall) -> Printed | None:
        """Shuffles and ballots are among the work-items that reach them."""
        overload, expressions = call.overload, self.printer.expressions
        if overload.name in _SHUFFLES:
            callee = self.library.render(
                "sub_group", "shuffler", _SHUFFLES[overload.name], overload.gentype
            )
            value, lane = call.arguments
            arguments = [expressions.exact(value), expressions.assigned(lane)]
        elif overload.name == "sub_group_broadcast_first":
            callee = self.library.use("sub_group.first", overload.gentype, name="cl_first_lane")
            arguments = [expressions.exact(call.arguments[0])]
        elif overload.name == "sub_group_ballot":
            callee = self.library.use("sub_group.ballot")
            arguments = [expressions.assigned(call.arguments[0])]
        else:
            return None
        assert callee and self.printer.function
        whole = overload.name == "sub_group_broadcast" or self._divergence.is_reached_by_all(
            call, self.printer.function
        )
        mask = f"{self.library.use('work_item.warp_mask')}()" if whole else "__activemask()"
        return printed.call(callee, [Printed(mask), *arguments])

    @cached_property
    def _divergence(self) -> Divergence:
        plan = self.printer.plan
        ordered = (callee for f in plan.functions for callee in plan.calls.of(f).functions)
        return Divergence(dict.fromkeys(ordered))
