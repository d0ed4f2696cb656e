"""Takes a program, and gives it with the checks of `check=True`: calls of templates/c/checked.j2.

    p[i] = v;    ->    check_access(item, site, WRITE, origins, &p[i], ...), p[i] = v;

The result is a tree like any other, to be run with no optimisation. Each kernel gains a last
parameter, the block in which a fault is reported. An access is held to the objects that its pointer
may have come from, so running off one buffer into another is caught too: see checked_origins.py.
"""

from __future__ import annotations

from dataclasses import replace
from math import gcd
from typing import Any

from ..analysis.access import Accesses, pointed_to
from ..analysis.info import Info
from ..analysis.variables import address_of
from ..language import tree
from ..language.builtins import ADDRESS_ONLY, VECTOR_DATA, Operation, Trait
from ..language.builtins.notation import Spelling, expand, family
from ..language.constants import FAULT_FIELDS, USES
from ..language.types import UCHAR, ULONG, VOID, Array, Pointer, Space, Type, Vector, Void
from ..language.walk import map_children, walk, without_parens
from ..lower.rewrites import Temporaries, converted, flattened
from .checked_origins import Objects, Origins, is_tracked, mask_of
from .lower import nodes
from .lower.nodes import address, binary, number, read

_START = "int check_start(void *report, uint objects, uint grain, uint locks)"
_PROTOTYPES = """
void check_object(uint id, long name, const volatile void *start, ulong size, uint is_local)
void check_access(uint item, uint site, uint use, ulong origins, const volatile void *base, \
ulong offset, ulong size, uint alignment, const volatile void *value)
void check_barrier(uint item, uint site)
void check_sub_group_barrier|check_return(uint item)
"""
_HOOKS = {
    row.pattern: next(expand(row, Spelling(row.pattern)))
    for row in [
        *family("checked", _START, traits=Trait.OUTPUT | Trait.GEOMETRY),
        *family("checked", _PROTOTYPES, traits=Trait.OUTPUT),
    ]
}
_ATOMIC_USES = {"init": "write", "load": "atomic_load", "cmpxchg": "swap"}


def instrument(info: Info, program: tree.Program, kernel: str | None) -> tree.Program:
    """The program with checks in one kernel, or in all of them."""
    calls = info.calls
    kernels = [k for k in program.kernels if kernel in (None, k.name)]
    functions = {f: None for k in kernels for f in calls.of(k).functions}
    module = _Module(Objects(program, functions))
    rewriters = [_Function(module, function) for function in functions]
    for rewriter in rewriters:
        rewriter.add_body()
    entries = {k: _entry(module, info.accesses(k)) for k in kernels}
    items = [
        replace(item, function=entries[item.function])
        if isinstance(item, tree.FunctionDefinition) and item.function in entries
        else item
        for item in program.items
    ]
    return replace(program, items=items, options=replace(program.options, optimize=False))


class _Module:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.functions: dict[tree.Function, tree.Function] = {}
        self.grain = 0  # divides the size and the address of every access to local memory


def _entry(module: _Module, accesses: Accesses) -> tree.Function:
    """A kernel that names its arguments to the checker, and then calls the checked function."""
    kernel, objects = accesses.kernel, module.objects
    own = [replace(parameter) for parameter in kernel.parameters]
    report = nodes.variable("report", Pointer(ULONG.qualified(space=Space.GLOBAL)))
    named: list[tree.Stmt] = []
    arguments: list[tree.Expr] = [read(parameter) for parameter in own]
    for position, parameter in enumerate(own):
        if isinstance(parameter.type, Pointer) and is_tracked(parameter.type):
            id_, is_local = objects.count + position, parameter.type.target.space == Space.LOCAL
            size = nodes.element(read(report), number(len(FAULT_FIELDS) + position))
            naming = _hook("object", id_, ~position, read(parameter), size, is_local)
            named.append(tree.ExprStmt(naming))
            arguments.append(number(mask_of(id_), ULONG))
    fences = bool(accesses.reach.traits & Trait.FENCE)
    locks = fences or accesses.waits or any(access.ordered for access in accesses.all)
    start = _hook("start", read(report), objects.count + len(own), module.grain or 1, locks)
    run = tree.Call(module.functions[kernel], arguments, type=VOID)
    statements = [tree.ExprStmt(run), tree.ExprStmt(_hook("return", _item()))]
    body = tree.Block([tree.If(start, tree.Block(named)), *statements])
    return replace(kernel, parameters=[*own, report], body=body)


class _Function:
    """After its own parameters, a checked function takes the origins of each pointer among them."""

    def __init__(self, module: _Module, function: tree.Function) -> None:
        self._module, self._function = module, function
        self._origins = Origins(function, module.objects)
        name = f"{function.name}_checked" if function.kernel else function.name
        parameters = [*function.parameters, *self._origins.parameters.values()]
        module.functions[function] = replace(
            function, name=name, kernel=False, parameters=parameters
        )

    def add_body(self) -> None:
        """Once every function that it may call has been declared."""
        self._module.functions[self._function].body = self._visit(self._function.body)

    def _visit(self, node: Any) -> Any:
        match node:
            case tree.Declarator(tree.Variable(static=True)):
                return node
            case tree.Case(body=body):
                return replace(node, body=self._visit(body))
            case tree.Assign(op, target, value) if _is_checked(target):
                steps = Temporaries()
                place = steps.reusable_place(self._place(target))
                value = steps.hold("value", self._visit(value))
                self._check(steps, target, place, *(("update", None) if op else ("write", value)))
                return steps.then(replace(node, target=place, value=value))
            case tree.Step(_, operand) if _is_checked(operand):
                steps = Temporaries()
                place = steps.reusable_place(self._place(operand))
                self._check(steps, operand, place, "update")
                return steps.then(replace(node, operand=place))
            case tree.AddressOf(operand) | tree.Cast(operand) if address_of(node):
                return self._pointer(node, operand)
            case tree.Call(function, arguments):
                origins = [
                    self._origins.of_pointer(argument)
                    for parameter, argument in zip(function.parameters, arguments, strict=True)
                    if is_tracked(parameter.type)
                ]
                given = [*map(self._visit, arguments), *origins]
                return replace(node, function=self._module.functions[function], arguments=given)
            case tree.BuiltinCall():
                return self._builtin(node)
            case tree.Expr() if _is_checked(node) and not isinstance(node.type, Array):
                steps = Temporaries()
                place = steps.reusable_place(self._place(node))
                self._check(steps, node, place, "read")
                return steps.then(place)
        return map_children(node, self._visit)

    def _place(self, place: tree.Expr) -> tree.Expr:
        """An lvalue with checks in what finds it, but none of its own."""
        match place:
            case tree.Paren(inner):
                return self._place(inner)
            case tree.Name():
                return place
            case tree.Index(base) | tree.Member(base) | tree.Swizzle(base):
                base = self._visit(base) if isinstance(base.type, Pointer) else self._place(base)
                if isinstance(place, tree.Index):
                    return replace(place, base=base, index=self._visit(place.index))
                return replace(place, base=base)
            case tree.Deref():
                return map_children(place, self._visit)
        other: tree.Expr = self._visit(place)
        return other

    def _pointer(self, node: tree.AddressOf | tree.Cast, place: tree.Expr) -> tree.Expr:
        pointer = replace(node, operand=self._place(place))
        name = _root(place)
        if name is None or name.type.space == Space.PRIVATE:
            return pointer
        return tree.Comma(self._naming(name), pointer, type=pointer.type)

    def _naming(self, name: tree.Name) -> tree.Expr:
        """A variable becomes known to the checker wherever the code names it."""
        id_, is_local = self._module.objects.id_of(name), name.type.space == Space.LOCAL
        return _hook("object", id_, self._site(name), address(name), name.type.size, is_local)

    def _check(
        self,
        steps: Temporaries,
        written: tree.Expr,
        place: tree.Expr,
        use: str,
        value: tree.Expr | None = None,
    ) -> None:
        """Checks an lvalue. `place` is what has become of it, and has no effects."""
        if name := _root(written):
            steps.run(self._naming(name))
            origins = number(mask_of(self._module.objects.id_of(name)), ULONG)
        else:
            origins = self._origins.of_place(_whole(written)[0])
        whole, lanes = _whole(place)
        type_, size = whole.type, whole.type.size
        if isinstance(type_, Vector):  # the padding of three lanes is not accessed
            size = type_.element.size * (1 if lanes else type_.width)
        for position, lane in enumerate(lanes or [number(0)]):
            stored = number(0)
            if value and (position + 1) * size <= value.type.size:
                stored = binary(converted(address(value), Pointer(UCHAR)), "+", position * size)
            offset = binary(converted(lane, ULONG), "*", size)
            span = address(whole), offset, number(size), _alignment(whole), size
            steps.run(self._access(written, use, origins, type_, *span, value=stored))

    def _access(
        self,
        node: tree.Node,
        use: str,
        origins: tree.Expr,
        type_: Type,
        base: tree.Expr,
        offset: tree.Expr,
        size: tree.Expr,
        alignment: int,
        unit: int,
        value: tree.Expr | int = 0,
    ) -> tree.Expr:
        """`unit` divides `offset` and `size`."""
        if type_.space in (Space.LOCAL, Space.GENERIC):
            self._module.grain = gcd(self._module.grain, alignment, unit)
        origins = self._module.objects.within(type_.space, origins)
        where = _item(), self._site(node), USES.index(use)
        return _hook("access", *where, origins, base, offset, size, alignment, value)

    def _builtin(self, call: tree.BuiltinCall) -> tree.Expr:
        overload = call.overload
        traits, steps = overload.row.traits, Temporaries()
        pointers = [
            position
            for position, parameter in enumerate(overload.parameters)
            if isinstance(parameter, Pointer)
            and pointed_to(call.arguments[position]).space != Space.PRIVATE
        ]
        if overload.row.operation in ADDRESS_ONLY:
            pointers = []
        collective = overload.row.collective
        meets = traits & Trait.BARRIER or (collective and collective.kind == "barrier")
        arguments = [self._visit(argument) for argument in call.arguments]
        if not (pointers or meets):
            return replace(call, arguments=arguments)

        arguments = [steps.reusable("argument", argument) for argument in arguments]
        for position in pointers:
            for check in self._pointer_argument(call, position, arguments):
                steps.run(check)
        if traits & Trait.BARRIER:
            steps.run(_hook("barrier", _item(), self._site(call)))
        elif meets:
            steps.run(_hook("sub_group_barrier", _item()))
        return steps.then(replace(call, arguments=arguments))

    def _pointer_argument(
        self, call: tree.BuiltinCall, position: int, arguments: list[tree.Expr]
    ) -> list[tree.Expr]:
        overload, parameter = call.overload, call.overload.parameters[position]
        assert isinstance(parameter, Pointer)
        row, named, target = (
            overload.row,
            overload.named(arguments),
            pointed_to(call.arguments[position]),
        )
        unit = alignment = parameter.target.size
        use = "read" if parameter.target.const else "write"
        starts, count, width = [number(0, ULONG)], number(1, ULONG), overload.gentype.width
        if row.atomic:
            use = "read" if position else _ATOMIC_USES.get(row.atomic.name, "atomic")
        elif row.operation == Operation.ASYNC_COPY:
            use, count = "copy_from" if position else "copy_to", named["n"]
            if "stride" in named and target.space != Space.LOCAL:
                spread = binary(binary(binary(count, "-", 1), "*", named["stride"]), "+", 1)
                count = nodes.choice(count, spread, count)
        elif row.operation in VECTOR_DATA:
            step = 4 if row.aligned and width == 3 else width
            alignment *= step if row.aligned else 1
            starts, count = [binary(named["offset"], "*", step)], number(width, ULONG)
        elif row.operation in (Operation.BLOCK_READ, Operation.BLOCK_WRITE):
            lane, size = map(nodes.builtin, ("get_sub_group_local_id", "get_max_sub_group_size"))
            starts = [
                binary(converted(lane, ULONG), "+", binary(size, "*", k)) for k in range(width)
            ]
        origins, base = self._origins.of_pointer(call.arguments[position]), arguments[position]
        span = binary(count, "*", unit), alignment, unit
        return [
            self._access(call, use, origins, target, base, binary(s, "*", unit), *span)
            for s in starts
        ]

    def _site(self, node: tree.Node) -> int:
        span = next((inner.span for inner in walk(node) if inner.span), self._function.span)
        return span[0] if span else 0


def _is_checked(expr: tree.Expr) -> bool:
    """Whether it is an lvalue that can be out of bounds, or take part in a race."""
    path = _path(expr)
    if not path:
        return False
    type_ = _whole(expr)[0].type
    if type_.space is None or isinstance(type_, Void):
        return False
    if isinstance(path[-1], tree.Name):
        return type_.space == Space.LOCAL or any(isinstance(step, tree.Index) for step in path)
    return type_.space != Space.PRIVATE


def _path(place: tree.Expr) -> list[tree.Expr]:
    """An lvalue, the object that it is part of, and so on, as far as a name or a pointer."""
    path: list[tree.Expr] = []
    while True:
        place = without_parens(place)
        if isinstance(place, tree.Name | tree.Deref):
            return [*path, place]
        if not isinstance(place, tree.Index | tree.Member | tree.Swizzle):
            return path
        path.append(place)
        if isinstance(place.base.type, Pointer):
            return path
        place = place.base


def _root(place: tree.Expr) -> tree.Name | None:
    return next((step for step in _path(place) if isinstance(step, tree.Name)), None)


def _whole(place: tree.Expr) -> tuple[tree.Expr, list[tree.Expr]]:
    """The vector that an lvalue is some lanes of, and those lanes; or itself, and none."""
    match place := without_parens(place):
        case tree.Swizzle():
            base, numbers = flattened(place)
            lanes = [number(lane) for lane in numbers]
        case tree.Index(base, index) if isinstance(base.type, Vector):
            lanes = [index]
        case _:
            return place, []
    whole, inner = _whole(base)
    return whole, inner or lanes


def _alignment(place: tree.Expr) -> int:
    """What the compiler may assume. A packed struct's members have less than their types."""
    path = _path(place)
    alignment = min((step.type.alignment for step in path), default=1)
    for step in path:
        if isinstance(step, tree.Member):
            owner = step.base.type.target if isinstance(step.base.type, Pointer) else step.base.type
            alignment = gcd(alignment, owner.alignment, step.field.offset)
        elif isinstance(step, tree.Index):
            alignment = gcd(alignment, step.type.size)
    return alignment


def _hook(name: str, *arguments: tree.Expr | int) -> tree.Expr:
    overload = _HOOKS[f"check_{name}"]
    given = [
        converted(argument, type_) if isinstance(argument, tree.Expr) else number(+argument, type_)
        for argument, type_ in zip(arguments, overload.parameters, strict=True)
    ]
    return tree.BuiltinCall(overload, given, type=overload.result)


def _item() -> tree.Expr:
    return nodes.builtin("get_local_linear_id")
