"""Takes parsed `__attribute__`s, and gives what they ask for, or the type that they make.

One that changes a program's meaning is honoured or refused; `language/clang.py` lists both kinds.
Any other is ignored, with a warning unless it is well known.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...language import clang
from ...language.classes import node
from ...language.diagnostics import counted, did_you_mean
from ...language.limits import MAX_ALIGNMENT
from ...language.types import BOOL, SCALARS, VECTORS, Scalar, Type
from ..parse import syntax
from . import expressions, specifiers
from .context import Context

_DEFAULT_ALIGNMENT = 16  # of `aligned` with no argument, as clang has it
_SUB_GROUP_SIZES = (1, 2, 4, 8, 16, 32)  # those that divide a warp
_INTEGER_MODES = {"QI": 8, "HI": 16, "SI": 32, "DI": 64, "TI": 128}  # in bits
_INTEGER_MODES |= {"byte": 8, "word": 64, "pointer": 64}
_FLOATING_MODES = {"HF": 16, "SF": 32, "DF": 64}


@node
class Requests:
    aligned: int | None = None
    packed: bool = False
    overloadable: bool = False
    inlining: str = ""
    required_size: tuple[int, int, int] | None = None
    size_hint: tuple[int, int, int] | None = None
    type_hint: Type | None = None
    sub_group_size: int | None = None
    unroll: int | None = None


def read(cx: Context, attributes: Iterable[syntax.Attribute], subject: str) -> Requests:
    """`subject` is what they stand on, in the words of `clang.ATTRIBUTES`."""
    found = Requests()
    for attribute in attributes:
        name, at = attribute.name, attribute.at
        if subject in clang.ATTRIBUTES.get(name, ()):
            with cx.recovering():
                _apply(cx, attribute, found)
        elif name in clang.REFUSED_ATTRIBUTES:
            cx.error(at, f"the attribute '{name}' is not supported")
        elif name in clang.RETYPING_ATTRIBUTES or (name, subject) == ("aligned", "enum"):
            cx.error(at, f"the attribute '{name}' is not supported on this {subject}")
        elif name in clang.ATTRIBUTES:
            cx.warn("ignored-attribute", at, f"'{name}' has no effect on a {subject}")
        elif name not in clang.HARMLESS_ATTRIBUTES:
            hint = did_you_mean(name, [*clang.ATTRIBUTES, *clang.HARMLESS_ATTRIBUTES])
            cx.warn("unknown-attribute", at, f"unknown attribute '{name}' is ignored{hint}")
    return found


def retyped(cx: Context, base: Type, node: syntax.Declaration) -> Type:
    """The type of the specifiers, as `mode`, `vector_size` and `ext_vector_type` change it."""
    found: list[Type] = []
    for declarator in node.declarators:
        type_ = base
        for attribute in (*node.specifiers.attributes, *declarator.attributes):
            if attribute.name == "mode":
                if declarator.derivations:
                    cx.fail(attribute.at, "'mode' is for a number, not a pointer or an array")
                type_ = _in_mode(cx, type_, attribute)
            elif attribute.name in clang.RETYPING_ATTRIBUTES:
                type_ = _as_vector(cx, type_, attribute)
        if found and type_ != found[0]:
            cx.fail(declarator.at, "an attribute gives this name its own type; declare it apart")
        found.append(type_)
    if not found or found[0] is base:
        return base
    return found[0].qualified(const=base.const, volatile=base.volatile, space=base.space)


def _as_vector(cx: Context, element: Type, attribute: syntax.Attribute) -> Type:
    (amount,) = numbers(cx, attribute, 1)
    in_bytes = attribute.name == "vector_size"
    width = amount / max(element.size, 1) if in_bytes else amount
    vector = VECTORS.get(f"{element.name}{width:g}") if isinstance(element, Scalar) else None
    if vector is None:
        cx.fail(attribute.at, f"OpenCL C has no vector of {width:g} '{element}'")
    return replace(vector, gnu=in_bytes)


def _in_mode(cx: Context, type_: Type, attribute: syntax.Attribute) -> Type:
    mode = cx.tokens[attribute.arguments[0].coord[0]].text if attribute.arguments else ""
    if isinstance(type_, Scalar) and type_ != BOOL:
        bits = (_FLOATING_MODES if type_.floating else _INTEGER_MODES).get(mode.strip("_"))
        for other in SCALARS.values():
            same_kind = (other.floating, other.signed) == (type_.floating, type_.signed)
            if same_kind and other.bits == bits and other != BOOL:
                return other
    cx.fail(attribute.at, f"this 'mode' is not supported for '{type_}'")


def _apply(cx: Context, attribute: syntax.Attribute, found: Requests) -> None:
    match attribute.name, attribute.arguments:
        case "aligned", []:
            found.aligned = max(found.aligned or 1, _DEFAULT_ALIGNMENT)
        case "aligned", [syntax.Declaration() as written]:
            found.aligned = max(found.aligned or 1, specifiers.type_name(cx, written).alignment)
        case "aligned", _:
            (amount,) = numbers(cx, attribute, 1)
            if amount & amount - 1 or amount > MAX_ALIGNMENT:
                cx.fail(attribute.at, f"an alignment is a power of two up to {MAX_ALIGNMENT:,}")
            found.aligned = max(found.aligned or 1, amount)
        case "packed", _:
            found.packed = True
        case "overloadable", _:
            found.overloadable = True
        case (("always_inline" | "noinline"), _):
            found.inlining = attribute.name
        case "reqd_work_group_size", _:
            x, y, z = numbers(cx, attribute, 3)
            found.required_size = x, y, z
        case "work_group_size_hint", _:
            x, y, z = numbers(cx, attribute, 3)
            found.size_hint = x, y, z
        case "vec_type_hint", [syntax.Declaration() as written]:
            found.type_hint = specifiers.type_name(cx, written)
        case "intel_reqd_sub_group_size", _:
            (found.sub_group_size,) = numbers(cx, attribute, 1)
            if found.sub_group_size not in _SUB_GROUP_SIZES:
                cx.fail(attribute.at, "a sub-group's size is a power of two up to 32")
        case "opencl_unroll_hint", arguments:
            found.unroll = numbers(cx, attribute, 1)[0] if arguments else 0


def numbers(cx: Context, attribute: syntax.Attribute, count: int) -> list[int]:
    """The arguments, which must be this many positive integers."""
    arguments, name = attribute.arguments, attribute.name
    usage = f"'{name}' takes {counted(count, 'positive integer')}"
    if len(arguments) != count or any(isinstance(a, syntax.Declaration) for a in arguments):
        cx.fail(attribute.at, usage)
    values = [expressions.settled_integer(cx, a, f"an argument of '{name}'") for a in arguments]
    if not all(0 < value < 1 << 31 for value in values):
        cx.fail(attribute.at, usage)
    return values
