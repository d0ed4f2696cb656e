"""The work-item functions. One block runs one work-group.

Where one grid is the whole range, they are CUDA's own `threadIdx` and `blockIdx`. An offset, or a
range cut into several grids, needs a `cl_range`; a thread that runs several work-items has
a `cl_place` for each.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...emit import printed
from ...emit.printed import UNARY, Printed
from ...language import tree
from ...language.folding import fold
from ...language.types import Scalar, Type, is_integer
from ...language.walk import without_parens

if TYPE_CHECKING:
    from .printer import CudaPrinter

NEED_A_RANGE = frozenset({"get_work_dim", "get_global_offset"})
FROM_RANGE = NEED_A_RANGE | {
    "get_global_id",
    "get_global_size",
    "get_global_linear_id",
    "get_group_id",
    "get_num_groups",
    "get_enqueued_local_size",
    "get_enqueued_num_sub_groups",
}
_WORDS = frozenset({"get_local_id", "get_local_size", "get_group_id", "get_num_groups"})
_BY_DIMENSION = _WORDS | {
    "get_global_id",
    "get_global_size",
    "get_global_offset",
    "get_enqueued_local_size",
}
FROM_PLACE = _BY_DIMENSION | {"get_global_linear_id", "get_work_dim"}
_RANGE_FIELDS = {
    "get_global_size": "global_size",
    "get_global_offset": "global_offset",
    "get_num_groups": "num_groups",
    "get_enqueued_local_size": "local_size",
}


def fits_32_bits(expr: tree.Expr) -> bool:
    """Whether it is a `size_t` that CUDA has as an `unsigned int`."""
    return isinstance(expr, tree.BuiltinCall) and expr.overload.name in _WORDS


def can_narrow(cast: tree.Cast) -> bool:
    """Whether only the low 32 bits of an id or a size are wanted."""
    call, type_ = cast.operand, cast.type
    return _is_id_or_size(call) and _is_word(type_)


def _is_id_or_size(expr: tree.Expr) -> bool:
    return isinstance(expr, tree.BuiltinCall) and expr.overload.name in _BY_DIMENSION


def _is_word(type_: Type) -> bool:
    return isinstance(type_, Scalar) and is_integer(type_) and 8 < type_.bits <= 32


class Geometry:
    def __init__(self, printer: CudaPrinter) -> None:
        self.printer = printer
        self.library = printer.library
        variant = printer.plan.variant
        self._sizes = variant.facts.local_size if variant else None
        self._small = bool(variant and variant.facts.small_ids)
        self._narrowed: set[tree.Expr] = set()

    def narrow(self, expr: tree.Expr, to: Type) -> None:
        """Notes a conversion. The low 32 bits of a sum or a product need only its operands'."""
        waiting = [expr] if _is_word(to) else []
        while waiting:
            expr = without_parens(waiting.pop())
            if _is_id_or_size(expr):
                self._narrowed.add(expr)
            elif isinstance(expr, tree.Binary) and expr.op in ("+", "-", "*", "&", "|", "^"):
                sides = (expr.left, expr.right)
                # A `long` operand would make it signed, and its overflow undefined.
                if not any(isinstance(s, tree.Cast) and s.operand.type.size == 8 for s in sides):
                    waiting += sides if expr.type.size == 8 and is_integer(expr.type) else ()

    def call(self, call: tree.BuiltinCall, *, narrow: bool = False) -> Printed:
        """With `narrow`, an `unsigned int` will do for a `size_t`."""
        name = call.overload.name
        if name in _BY_DIMENSION:
            narrow |= call in self._narrowed
            value = self._by_dimension(name, call.arguments[0], narrow=narrow)
            return (
                Printed(f"({value.text})")
                if value.precedence < UNARY and self._is_a_macro(call)
                else value
            )
        if name == "get_work_dim":
            return Printed(f"{self.printer.range}.work_dim")
        if name == "get_global_linear_id":
            return self._global_linear_id()
        if name == "get_enqueued_num_sub_groups":
            sizes = [self._axis("get_enqueued_local_size", axis, narrow=True) for axis in range(3)]
            return printed.call(self.library.use("work_item.count_warps"), sizes)
        helper = self.library.use(f"work_item.{name.removeprefix('get_')}")
        value = printed.call(helper, [])
        return _wide(value) if name == "get_local_linear_id" else value

    def _is_a_macro(self, call: tree.BuiltinCall) -> bool:
        """Whether the call is the whole body of a `#define`, which then needs parentheses."""
        if not call.span or self.printer.plan.variant:
            return False
        first, last = (self.printer.program.tokens[k] for k in (call.span[0], call.span[1] - 1))
        while first.argument and last.argument:
            first, last = first.argument, last.argument
        use = first.expansion
        return bool(use and (first.slot, last.slot) == (0, len(use.macro.body) - 1))

    def _by_dimension(self, name: str, dimension: tree.Expr, *, narrow: bool) -> Printed:
        beyond = Printed("1" if name.endswith(("size", "groups")) else "0")
        axis = fold(dimension)
        if isinstance(axis, int):
            self.printer.rely_on(dimension)
            return self._axis(name, axis, narrow=narrow) if axis < 3 else _wide(beyond)
        choices = [self._axis(name, axis, narrow=name in _WORDS) for axis in range(3)]
        which = self.printer.expressions.assigned(dimension)
        return printed.call(self.library.use("work_item.by_dimension"), [which, *choices, beyond])

    def _axis(self, name: str, axis: int, *, narrow: bool) -> Printed:
        printer = self.printer
        if printer.function in printer.plan.ranged and name in FROM_RANGE:
            if name in _RANGE_FIELDS:
                value = Printed(f"{printer.range}.{_RANGE_FIELDS[name]}[{axis}]")
                return _wide(value) if name == "get_enqueued_local_size" and not narrow else value
            helper = self.library.use(f"work_item.{name.removeprefix('get_')}")
            return printed.call(helper, [Printed(printer.range), Printed(str(axis))])
        letter, names = "xyz"[axis], ("threadIdx", "blockIdx", "gridDim")
        thread, group, groups = (
            f"{printer.place}.{n}" if printer.plan.placed else n for n in names
        )
        size = Printed(f"{self._sizes[axis]}u" if self._sizes else f"blockDim.{letter}")
        item = Printed(
            "0u" if size.text == "1u" and not printer.plan.placed else f"{thread}.{letter}"
        )
        if name in ("get_local_id", "get_local_size", "get_enqueued_local_size"):
            value = item if name == "get_local_id" else size
        elif name == "get_global_offset":
            value = Printed("0u")
        else:
            value = Printed(f"{group if name.endswith('_id') else groups}.{letter}")
        if name in ("get_global_id", "get_global_size"):
            if not (narrow or self._small):
                value, narrow = _wide(value), True
            value = printed.infix(value, "*", size)
            value = printed.infix(value, "+", item) if name == "get_global_id" else value
        return value if narrow else _wide(value)

    def _global_linear_id(self) -> Printed:
        def position(axis: int) -> Printed:
            value = self._axis("get_global_id", axis, narrow=False)
            if self.printer.function not in self.printer.plan.ranged:
                return value
            return printed.infix(value, "-", self._axis("get_global_offset", axis, narrow=False))

        value = position(2)
        for axis in (1, 0):
            size = self._axis("get_global_size", axis, narrow=False)
            value = printed.infix(printed.infix(value, "*", size), "+", position(axis))
        return value


def _wide(value: Printed) -> Printed:
    return printed.cast("size_t", value)
