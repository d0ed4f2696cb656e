"""Takes a parsed call, chooses the function or built-in overload, and converts the arguments.

A function of the program that has a built-in's name joins its overloads, and wins a tie. It always
wins over the built-ins of extensions and later versions, for which programs bring stand-ins.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from pycparser import c_ast

from ...language import builtins, clang, tree
from ...language.builtins import Operation, Overload
from ...language.folding import folds, peek
from ...language.source import Span
from ...language.types import Numeric, Pointer, Scalar, Space, Type, Void, target_of
from ..parse import syntax
from . import conversions, expressions, intrinsics, names, overloads, printf
from .constants import is_null
from .context import Context, end

_SHOWN_CANDIDATES = 4


def call(cx: Context, node: Any) -> tree.Expr:
    callee = node.name
    while isinstance(callee, syntax.Paren):
        callee = callee.inner
    if not isinstance(callee, c_ast.ID):
        called = expressions.check(cx, callee)
        cx.fail(called, f"cannot call a value of type '{called.type.unqualified()}'")
    name, at = callee.name, callee.coord[0]
    entry = cx.find(name)
    if entry is not None and not isinstance(entry, list):
        hint = "; it hides the built-in function" if name in builtins.names() else ""
        cx.fail(at, f"'{name}' is not a function{hint}")
    if not entry and name not in builtins.names() and name not in clang.BUILTINS:
        names.undeclared(cx, name, at, "function")
    arguments = [expressions.value(cx, item) for item in (node.args.exprs if node.args else ())]
    last = end(arguments[-1]) if arguments else cx.next_token(node.name.coord[1]) + 1
    span = node.name.coord[0], cx.next_token(last) + 1
    if entry:
        chosen = _among_functions(cx, entry, arguments, at)
        if isinstance(chosen, Overload):
            return _builtin_call(cx, chosen, arguments, span)
        return function_call(cx, chosen, arguments, span)
    if name in ("printf", "__builtin_printf"):
        return printf.call(cx, arguments, span)
    if name in clang.BUILTINS:
        return intrinsics.call(cx, name, arguments, span)
    return builtin(cx, name, arguments, span)


def builtin(cx: Context, name: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    return _builtin_call(cx, _among_builtins(cx, name, arguments, span[0]), arguments, span)


def function_call(
    cx: Context, function: tree.Function, arguments: list[tree.Expr], span: Span
) -> tree.Expr:
    name, parameters = function.name, function.parameters
    if len(arguments) != len(parameters):
        notes = [(function.span[0], "it is declared here")] if function.span else []
        cx.fail(span[0], wrong_count(name, [len(parameters)], len(arguments)), notes)
    result = function.result.unqualified()
    if not (isinstance(result, Void) or conversions.is_complete(result)):
        cx.fail(span[0], f"'{name}' returns the incomplete type '{result}'")
    converted = [
        conversions.assigned(cx, argument, parameter.type, f"argument {number} of '{name}'")
        for number, (argument, parameter) in enumerate(zip(arguments, parameters, strict=True), 1)
    ]
    cx.note_use(function, span[0])
    return tree.Call(function, converted, type=result, span=span)


def _builtin_call(
    cx: Context, overload: Overload, arguments: list[tree.Expr], span: Span
) -> tree.Expr:
    name, row, at = overload.name, overload.row, span[0]
    if row.extension:
        on_type = f" on '{overload.gentype}'" if row.atomic else ""
        cx.pragmas.use(row.extension, at, f"'{name}'{on_type}")
    if row.nonstandard:
        proper = name.replace("atomic_", "atom_")
        cx.tolerate(at, f"'{name}' is for 32-bit integers; the 64-bit function is '{proper}'")
    result = overload.result
    conversions.check_half(cx, result, at)
    if isinstance(result, Numeric) and result.name.startswith("double"):
        cx.pragmas.use("cl_khr_fp64", at, f"'{name}' on '{result.name}'")
    converted = []
    for number, (argument, wanted) in enumerate(
        zip(arguments, overload.parameters, strict=True), 1
    ):
        if isinstance(wanted, Pointer) and overloads.reads_anywhere(wanted.target):
            own = argument.type.target.space if isinstance(argument.type, Pointer) else None
            if own is Space.CONSTANT:
                converted.append(conversions.cast(cx, argument, wanted))
                continue
        converted.append(
            conversions.assigned(cx, argument, wanted, f"argument {number} of '{name}'")
        )
    if isinstance(result, Pointer) and isinstance(given := arguments[0].type, Pointer):
        result = Pointer(given.target.qualified(space=result.target.space))
    return tree.BuiltinCall(overload, converted, cx.pragmas.mode(at), type=result, span=span)


def _among_functions(
    cx: Context, functions: list[tree.Function], arguments: list[tree.Expr], at: int
) -> tree.Function | Overload:
    name = functions[0].name
    known = [o for o in _available(name, cx.options.feature_version) if not o.variadic]
    others = [o for o in known if o.row.version <= cx.options.version and not o.row.extension]
    if len(functions) == 1 and not known:
        return functions[0]
    candidates: list[tree.Function | Overload] = [*functions, *others]
    signatures = [_parameters(candidate) for candidate in candidates]
    front = overloads.best(signatures, arguments, builtin_from=len(functions))
    own = [index for index in front if index < len(functions)]
    if len(own or front) == 1:
        return candidates[(own or front)[0]]
    if not own and (front or overloads.best([o.parameters for o in known], arguments)):
        return _among_builtins(cx, name, arguments, at)
    _refuse(cx, name, signatures, own, arguments, at)


def _among_builtins(cx: Context, name: str, arguments: list[tree.Expr], at: int) -> Overload:
    candidates = _available(name, cx.options.feature_version)
    if not candidates:
        cx.fail(at, f"'{name}' needs -cl-std=CL2.0 or later")
    if len(candidates) == 1 and len(candidates[0].parameters) == len(arguments):
        return candidates[0]
    types = [overloads.type_of(argument) for argument in arguments]
    # A number's value matters only where it might stand for a pointer, a sampler or an event.
    by_value = not _takes_only_numbers(name)
    constancy = [_constancy(argument) for argument in arguments if by_value]
    key = (name, *types, *map(overloads.distinction, types), *constancy)
    if (front := cx.resolved.get(key)) is None:
        front = cx.resolved[key] = _best_builtins(candidates, arguments)
    if len(front) == 1:
        return front[0]
    narrowed = _best_builtins(candidates, [conversions.within_64_bits(a) for a in arguments])
    if single := narrowed[0] if len(narrowed) == 1 else _as_without_double(narrowed, arguments):
        wanted = ", ".join(map(str, single.parameters))
        cx.tolerate(at, f"{_spelt(name, arguments)} is ambiguous; it is taken as {name}({wanted})")
        return single
    signatures = [candidate.parameters for candidate in candidates]
    _refuse(cx, name, signatures, [candidates.index(found) for found in front], arguments, at)


def _best_builtins(candidates: Sequence[Overload], arguments: list[tree.Expr]) -> list[Overload]:
    if candidates[0].row.operation is Operation.REINTERPRET and len(arguments) == 1:
        type_ = arguments[0].type.unqualified()  # it takes the bits as they are
        candidates = [found for found in candidates if found.parameters[0].size == type_.size]
        if exact := [found for found in candidates if found.parameters[0] == type_]:
            return exact
    indexes = overloads.best([candidate.parameters for candidate in candidates], arguments)
    return [candidates[index] for index in indexes]


def _as_without_double(front: list[Overload], arguments: list[tree.Expr]) -> Overload | None:
    """`sqrt(2)` and `fmax(x, 0.0)` are not ambiguous on a device that has only `float`."""
    for argument in arguments:
        type_ = target_of(argument.type)
        if isinstance(type_, Numeric) and type_.name.startswith(("double", "half")):
            constant = isinstance(type_, Scalar) and peek(argument) is not None
            if not constant:
                return None
    kept = [overload for overload in front if overload.gentype.element.name == "float"]
    return kept[0] if len(kept) == 1 and not isinstance(kept[0].parameters[0], Pointer) else None


def _constancy(argument: tree.Expr) -> tuple[bool, bool]:
    if not isinstance(argument.type, Scalar):
        return is_null(argument), False
    return peek(argument) == 0, folds(argument)


@cache
def _available(name: str, version: int) -> tuple[Overload, ...]:
    if name not in builtins.names():
        return ()
    return tuple(found for found in builtins.overloads(name) if found.row.version <= version)


@cache
def _takes_only_numbers(name: str) -> bool:
    return all(isinstance(p, Numeric) for o in builtins.overloads(name) for p in o.parameters)


def _parameters(candidate: tree.Function | Overload) -> Sequence[Type]:
    if isinstance(candidate, Overload):
        return candidate.parameters
    return [parameter.type.unqualified() for parameter in candidate.parameters]


def _refuse(
    cx: Context,
    name: str,
    signatures: Sequence[Sequence[Type]],
    front: list[int],
    arguments: list[tree.Expr],
    at: int,
) -> NoReturn:
    counts = sorted({len(parameters) for parameters in signatures})
    if len(arguments) not in counts:
        cx.fail(at, wrong_count(name, counts, len(arguments)))
    costs = {
        overloads.cost(argument, parameter, builtin=True)
        for index in front
        for argument, parameter in zip(arguments, signatures[index], strict=True)
    }
    if costs <= {overloads.Cost.WIDENING} or overloads.Cost.OTHER_POINTER in costs:
        cx.fail(at, f"there is no overload {_spelt(name, arguments)}")
    shown = [f"({', '.join(map(str, signatures[index]))})" for index in front[:_SHOWN_CANDIDATES]]
    choices = " or ".join(shown) + (", among others" if len(front) > len(shown) else "")
    cx.fail(at, f"{_spelt(name, arguments)} is ambiguous; cast the arguments to {choices}")


def _spelt(name: str, arguments: list[tree.Expr]) -> str:
    types = [argument.type.unqualified() for argument in arguments]
    plain = [type_.element if isinstance(type_, Scalar) else type_ for type_ in types]
    return f"{name}({', '.join(map(conversions.describe, plain))})"


def wrong_count(name: str, counts: list[int], given: int) -> str:
    plural = "" if counts == [1] else "s"
    return f"'{name}' takes {' or '.join(map(str, counts))} argument{plural}, not {given}"
