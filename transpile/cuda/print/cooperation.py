"""Prints the built-ins that a template alone cannot: those that lose arguments to CUDA, or whose
form depends on where they stand."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...analysis.calls import has_effects
from ...emit import printed
from ...emit.printed import COMMA, Printed
from ...language import tree
from ...language.constants import FENCES, MEMORY_SCOPES
from ...language.folding import fold
from ...language.types import Pointer, Space

if TYPE_CHECKING:
    from .printer import CudaPrinter

_WITHIN_A_GROUP = {MEMORY_SCOPES[scope] for scope in ("work_item", "sub_group", "work_group")}


class Cooperation:
    def __init__(self, printer: CudaPrinter) -> None:
        self.printer = printer
        self.library = printer.library

    def call(self, call: tree.BuiltinCall) -> Printed | None:
        overload, expressions = call.overload, self.printer.expressions
        if overload.row.collective and overload.row.collective.kind == "barrier":
            return self._barrier(call)
        if overload.entry == "fence":
            local = fold(call.arguments[0]) == FENCES["LOCAL"]
            if local:
                self.printer.rely_on(call.arguments[0])
            return self._after(call, "__threadfence_block()" if local else "__threadfence()")
        if overload.row.family == "async_copies":
            return self._copy(call)
        if overload.row.family == "address_spaces" and isinstance(call.type, Pointer):
            return expressions.cast(call.type, expressions.invoke(overload, call.arguments))
        return None

    def _barrier(self, call: tree.BuiltinCall) -> Printed | None:
        overload = call.overload
        if overload.parameter_names[-1] == "scope":
            if fold(call.arguments[-1]) not in _WITHIN_A_GROUP:
                return None
            self.printer.rely_on(call.arguments[-1])
        if overload.row.family == "sub_group":
            return self._after(call, f"__syncwarp({self.library.use('sub_group_ids.warp_mask')}())")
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
