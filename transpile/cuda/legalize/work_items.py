"""Turns the work-item functions into CUDA's variables. One block runs one work-group.

    get_global_id(0)        (size_t)blockIdx.x * blockDim.x + threadIdx.x

That holds where one grid is the whole range. An offset, several grids, or a group deeper than a
block may be, need a `cl_range`. A thread that runs several work-items has a `cl_place` for each.
The functions that need those get them as hidden parameters.

With `Style.any_range` the calls stay as they are written. They are then macros that read the
`cl_range` named `cl_here`, which ../ranges.py gives to the kernel.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.info import Info
from ...language import builtins, tree
from ...language.builtins import Query
from ...language.folding import fold
from ...language.types import INT, SIZE_T, UINT, Type
from ...lower import rewrites
from .. import nodes
from ..module import Module
from ..nodes import PLACE, RANGE, Helper, Intrinsic, Path

DEEPEST_BLOCK = 64  # a deeper group runs as a block of x by y * z by 1

_HERE = "cl_here"
_SIZES = (Query.GLOBAL_SIZE, Query.LOCAL_SIZE, Query.ENQUEUED_LOCAL_SIZE, Query.NUM_GROUPS)
_RANGE_FIELDS = (Query.GLOBAL_SIZE, Query.GLOBAL_OFFSET, Query.NUM_GROUPS)


def is_deep(size: tuple[int, int, int] | None) -> bool:
    return bool(size and size[2] > DEEPEST_BLOCK)


def is_for_any_range(module: Module) -> bool:
    return module.style.any_range or module.style.launchers


def takes_range_in_file(info: Info, kernel: tree.Function) -> bool:
    return _asks_for_range(info, kernel) or is_deep(kernel.required_size)


def _asks_for_range(info: Info, function: tree.Function) -> bool:
    """Whether it needs more than a grid and a block can tell, however it is launched."""
    return not _queries(info, function).isdisjoint([Query.WORK_DIM, Query.GLOBAL_OFFSET])


def range_variable(module: Module, type_: Type) -> tree.Variable:
    return nodes.temporary(_HERE if is_for_any_range(module) else "range", type_)


def implied_range(module: Module) -> tree.Expr:
    """The range of a kernel that has no parameter for it."""
    if is_for_any_range(module):
        return Path(None, _here(module), type=RANGE)
    return Intrinsic(Helper("work_item.range_of_grid"), [], type=RANGE)


def _here(module: Module) -> Helper:
    return Helper("work_item.here", (module.style.launchers,), _HERE)


def _queries(info: Info, function: tree.Function) -> set[Query | None]:
    return {overload.row.query for overload in info.calls.of(function).builtins.values()}


def lower_work_item_functions(module: Module) -> None:
    lowering = _Lowering(module)
    module.rewrite(tree.BuiltinCall, lowering.linear_broadcast, lowering.is_deep_broadcast)
    module.rewrite(tree.BuiltinCall, lowering.call, lambda call: call.overload.row.query)
    lowering.pass_hidden_parameters()


class _Lowering:
    def __init__(self, module: Module) -> None:
        self._module, self._facts, schedule = module, module.facts, module.schedule
        self._placed = bool(schedule.bins) or schedule.bundle * schedule.groups_per_block > 1
        self._may_be_deep = is_deep(self._facts.local_size) or not self._facts.local_size
        self._hidden: dict[tuple[tree.Function | None, Type], tree.Variable] = {}
        self._ranged: set[tree.Function | None] = set()  # their places follow from a `cl_range`
        if not module.is_variant:
            self._ranged.update(f for f in module.functions if _asks_for_range(module.info, f))
        for kernel, signature in module.kernels.items():
            ranged = self._facts.ranged if module.is_variant else kernel in self._ranged
            ranged = ranged or is_deep(self._facts.local_size or kernel.required_size)
            if ranged:
                self._ranged.update(module.info.calls.of(kernel).functions)
            takes_range = ranged or self._placed or self._asks_for_dimensions(kernel)
            module.kernels[kernel] = replace(signature, takes_range=takes_range)
        if is_for_any_range(module):
            self._ranged.update(module.functions)

    def call(self, call: tree.BuiltinCall) -> tree.Expr:
        query = call.overload.row.query
        assert query
        if is_for_any_range(self._module):
            return replace(self._as_written(query, call.arguments, call.type), span=call.span)
        if call.arguments:
            value = self._by_dimension(query, call.arguments[0])
        elif query is Query.WORK_DIM:
            value = Path(self._name(RANGE), "work_dim", type=UINT)
        elif query is Query.GLOBAL_LINEAR_ID:
            ids = [self._along(Query.GLOBAL_ID, axis) for axis in range(3)]
            if self._module.function in self._ranged:
                offsets = (self._along(Query.GLOBAL_OFFSET, axis) for axis in range(3))
                ids = [_binary(i, "-", offset) for i, offset in zip(ids, offsets, strict=True)]
            value = self._linear(ids, Query.GLOBAL_SIZE)
        else:
            value = _widened(Intrinsic(Helper("work_item.local_linear_id"), [], type=UINT))
        if isinstance(value, tree.Binary) and self._is_a_macro(call):
            value = tree.Paren(value, type=value.type)
        return replace(value, span=call.span)

    def is_deep_broadcast(self, call: tree.BuiltinCall) -> bool:
        collective = call.overload.row.collective
        by_ids = bool(collective and "id1" in call.overload.parameter_names)
        return by_ids and self._may_be_deep and self._module.function in self._ranged

    def linear_broadcast(self, call: tree.BuiltinCall) -> tree.Expr:
        value, *ids = call.arguments
        overload = builtins.exact_overload(call.overload.name, call.overload.gentype, SIZE_T)
        linear = self._linear(ids, Query.LOCAL_SIZE)
        return replace(call, overload=overload, arguments=[value, linear])

    def pass_hidden_parameters(self) -> None:
        module, taken = self._module, {}
        users = set(self._hidden)
        for function in module.functions if users else ():
            reached = module.info.calls.of(function).functions
            types = [t for t in (RANGE, PLACE) if any((f, t) in users for f in reached)]
            if function not in self._ranged and not self._asks_for_dimensions(function):
                types = [type_ for type_ in types if type_ is not RANGE]
            if types and not self._is_given_its_range(function):
                taken[function] = types

        def declare(node: tree.Declarator) -> tree.Declarator:
            assert isinstance(node.symbol, tree.Function)
            hidden = (self._variable(node.symbol, type_) for type_ in taken[node.symbol])
            return replace(node, parameters=[*node.parameters, *map(nodes.declare, hidden)])

        def give(call: tree.Call) -> tree.Call:
            own = taken.get(module.function, []) if module.function else []
            wanted = taken[call.function]
            hidden = (self._name(t) if t in own else implied_range(module) for t in wanted)
            return replace(call, arguments=[*call.arguments, *hidden])

        module.rewrite(tree.Declarator, declare, lambda node: node.symbol in taken)
        module.rewrite(tree.Call, give, lambda call: call.function in taken)

    def _asks_for_dimensions(self, function: tree.Function) -> bool:
        return Query.WORK_DIM in _queries(self._module.info, function)

    def _is_given_its_range(self, function: tree.Function) -> bool:
        module = self._module
        alone = function in module.kernels and function not in module.called
        return is_for_any_range(module) and alone and not module.kernels[function].takes_range

    def _as_written(self, query: Query, arguments: list[tree.Expr], type_: Type) -> tree.Expr:
        if query is not Query.LOCAL_LINEAR_ID:
            self._variable(self._module.function, RANGE)
        known = (query.value, self._module.style.launchers)
        macro = Helper("work_item.as_written", known, f"get_{query.value}")
        return Intrinsic(macro, arguments, type=type_)

    def _variable(self, function: tree.Function | None, type_: Type) -> tree.Variable:
        if (function, type_) not in self._hidden:
            self._hidden[function, type_] = (
                range_variable(self._module, nodes.Reference(RANGE.qualified(const=True)))
                if type_ is RANGE
                else nodes.temporary("place", PLACE)
            )
        return self._hidden[function, type_]

    def _name(self, type_: Type) -> tree.Expr:
        return nodes.name(self._variable(self._module.function, type_))

    def _is_a_macro(self, call: tree.BuiltinCall) -> bool:
        """Whether the call is the whole body of a `#define`, which then needs parentheses."""
        if not call.span or self._module.is_variant:
            return False
        first, last = (self._module.program.tokens[k] for k in (call.span[0], call.span[1] - 1))
        while first.argument and last.argument:
            first, last = first.argument, last.argument
        use = first.expansion
        return bool(use and (first.slot, last.slot) == (0, len(use.macro.body) - 1))

    def _by_dimension(self, query: Query, dimension: tree.Expr) -> tree.Expr:
        axis, beyond = fold(dimension), int(query in _SIZES)
        if isinstance(axis, int):
            return (
                self._along(query, axis) if axis < 3 else _widened(tree.Literal(beyond, type=UINT))
            )
        choices = [self._along(query, axis) for axis in range(3)]
        arguments = [dimension, *choices, tree.Literal(beyond, type=INT)]
        return Intrinsic(Helper("work_item.by_dimension"), arguments, type=SIZE_T)

    def _along(self, query: Query, axis: int) -> tree.Expr:
        if is_for_any_range(self._module):
            return self._as_written(query, [tree.Literal(axis, type=INT)], SIZE_T)
        if self._module.function in self._ranged and (value := self._in_range(query, axis)):
            return value
        sizes, letter = self._facts.local_size, "xyz"[axis]

        def built_in(name: str) -> tree.Expr:
            return Path(self._name(PLACE) if self._placed else None, f"{name}.{letter}", type=UINT)

        size: tree.Expr = Path(None, f"blockDim.{letter}", type=UINT)
        size = tree.Literal(sizes[axis], type=UINT) if sizes else size
        zero = tree.Literal(0, type=UINT)
        match query:
            case Query.LOCAL_SIZE | Query.ENQUEUED_LOCAL_SIZE:
                return _widened(size)
            case Query.GLOBAL_OFFSET:
                return _widened(zero)
            case Query.GROUP_ID | Query.NUM_GROUPS:
                return _widened(built_in("blockIdx" if query is Query.GROUP_ID else "gridDim"))
        alone = sizes and sizes[axis] == 1 and not self._placed
        if query is Query.LOCAL_ID:
            return _widened(zero if alone else built_in("threadIdx"))
        groups = built_in("blockIdx" if query is Query.GLOBAL_ID else "gridDim")
        value = _binary(groups if self._facts.small_ids else _widened(groups), "*", size)
        if query is Query.GLOBAL_ID:
            value = _binary(value, "+", zero if alone else built_in("threadIdx"))
        return _widened(value) if self._facts.small_ids else value

    def _in_range(self, query: Query, axis: int) -> tree.Expr | None:
        if query in _RANGE_FIELDS:
            return Path(self._name(RANGE), f"{query.value}[{axis}]", type=SIZE_T)
        if query is Query.ENQUEUED_LOCAL_SIZE:
            return _widened(Path(self._name(RANGE), f"local_size[{axis}]", type=UINT))
        local = query in (Query.LOCAL_ID, Query.LOCAL_SIZE)
        if local and not (axis and self._may_be_deep):
            return None
        arguments = [self._name(RANGE), tree.Literal(axis, type=INT)]
        value = Intrinsic(
            Helper(f"work_item.{query.value}"), arguments, type=UINT if local else SIZE_T
        )
        return _widened(value) if local else value

    def _linear(self, ids: list[tree.Expr], sizes: Query) -> tree.Expr:
        value = ids[-1]
        for axis in reversed(range(len(ids) - 1)):
            value = _binary(_binary(value, "*", self._along(sizes, axis)), "+", ids[axis])
        return value


def _widened(value: tree.Expr) -> tree.Expr:
    return nodes.Widened(value, implicit=False, type=SIZE_T)


def _binary(left: tree.Expr, op: str, right: tree.Expr) -> tree.Expr:
    return tree.Binary(op, left, rewrites.converted(right, left.type), type=left.type)
