"""What a list of `__attribute__`s asks for. An unknown one is ignored, with a warning."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...language.diagnostics import did_you_mean
from ...language.limits import MAX_ALIGNMENT
from ..parse import syntax
from . import expressions, specifiers
from .context import Context

_DEFAULT_ALIGNMENT = 16  # of `aligned` with no argument, as clang has it
_SIZES = ("reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size")
_SUB_GROUP_SIZES = (1, 2, 4, 8, 16, 32)  # those that divide a warp
_APPLIES_TO = {
    "aligned": ("variable", "typedef", "member", "struct"),
    "packed": ("member", "struct", "enum"),
    "ext_vector_type": ("typedef",),
    "opencl_unroll_hint": ("loop",),
    **dict.fromkeys(("overloadable", "always_inline", "noinline", *_SIZES), ("function",)),
}
_HARMLESS = """
    annotate artificial cold const convergent deprecated endian fallthrough flatten format
    gnu_inline hot internal_linkage malloc may_alias maybe_unused nodebug noduplicate nonnull
    noreturn nosvm nothrow optnone pure unused used vec_type_hint visibility warn_unused_result weak
"""
_CHANGE_MEANING = ("address_space", "alias", "cleanup", "mode", "transparent_union", "vector_size")


@dataclass(slots=True)
class Requests:
    aligned: int | None = None
    packed: bool = False
    overloadable: bool = False
    inlining: str = ""
    required_size: tuple[int, int, int] | None = None
    size_hint: tuple[int, int, int] | None = None
    sub_group_size: int | None = None
    unroll: int | None = None


def read(cx: Context, attributes: Iterable[syntax.Attribute], subject: str) -> Requests:
    """`subject` is what they stand on, in the words of `_APPLIES_TO`."""
    found = Requests()
    for attribute in attributes:
        name, at = attribute.name, attribute.at
        if name in _CHANGE_MEANING:
            cx.error(at, f"the attribute '{name}' is not supported")
        elif subject in _APPLIES_TO.get(name, ()):
            with cx.recovering():
                _apply(cx, attribute, found)
        elif name in _APPLIES_TO:
            cx.warn("ignored-attribute", at, f"'{name}' has no effect on a {subject}")
        elif name not in _HARMLESS.split():
            hint = did_you_mean(name, [*_APPLIES_TO, *_HARMLESS.split()])
            cx.warn("unknown-attribute", at, f"unknown attribute '{name}' is ignored{hint}")
    return found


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
        case "intel_reqd_sub_group_size", _:
            (found.sub_group_size,) = numbers(cx, attribute, 1)
            if found.sub_group_size not in _SUB_GROUP_SIZES:
                cx.fail(attribute.at, "a sub-group's size is a power of two up to 32")
        case "opencl_unroll_hint", arguments:
            found.unroll = numbers(cx, attribute, 1)[0] if arguments else 0


def numbers(cx: Context, attribute: syntax.Attribute, count: int) -> list[int]:
    """The arguments, which must be this many positive integers."""
    arguments, name = attribute.arguments, attribute.name
    usage = f"'{name}' takes {count} positive integer{'s' * (count > 1)}"
    if len(arguments) != count or any(isinstance(a, syntax.Declaration) for a in arguments):
        cx.fail(attribute.at, usage)
    values = [expressions.settled_integer(cx, a, f"an argument of '{name}'") for a in arguments]
    if not all(0 < value < 1 << 31 for value in values):
        cx.fail(attribute.at, usage)
    return values
