"""C's and OpenCL's conversions, each made explicit as a `Cast`.

An expression is an lvalue exactly if its type has an address space.
"""

from __future__ import annotations

from ...language import tree
from ...language.folding import folds, peek
from ...language.source import Span
from ...language.types import (
    EVENT,
    INT,
    LONG,
    SAMPLER,
    SCALARS,
    ULONG,
    Array,
    Atomic,
    ImageType,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Struct,
    Type,
    Vector,
    Void,
    innermost,
    is_integer,
)
from .constants import is_null
from .context import Context, Place, start


def value(cx: Context, expr: tree.Expr) -> tree.Expr:
    """The expression where its value is wanted: an array decays, and an object is read."""
    type_ = expr.type
    if type_.space is None:
        return expr
    if isinstance(type_, Array):
        return tree.Cast(expr, type=Pointer(type_.element), span=expr.span)
    check_access(cx, type_, expr)
    return expr


def check_access(cx: Context, type_: Type, at: tree.Expr) -> None:
    """Whether an object of this type can be read or written as a whole."""
    if isinstance(type_, Numeric):
        check_half(cx, type_, start(at))
    elif isinstance(type_, Atomic):
        cx.fail(at, f"an '{type_.unqualified()}' is only accessed by the atomic_* functions")
    elif not is_complete(type_):
        cx.fail(at, f"this has the incomplete type '{type_.unqualified()}'")


def check_half(cx: Context, type_: Type, at: int) -> None:
    """Without its extension, `half` is only something to point to."""
    if isinstance(type_, Numeric) and type_.element.name == "half":
        cx.pragmas.use("cl_khr_fp16", at, f"a value of type '{type_.name}'")


def is_complete(type_: Type) -> bool:
    if isinstance(type_, Array):
        return type_.length is not None
    if isinstance(type_, Struct):
        return type_.record.fields is not None
    return not isinstance(type_, Void)


def condition(cx: Context, expr: tree.Expr) -> tree.Expr:
    expr = value(cx, expr)
    if not isinstance(expr.type, Scalar | Pointer):
        hint = "; use any() or all()" if isinstance(expr.type, Vector) else ""
        cx.fail(expr, f"a condition must be a scalar, not '{expr.type.unqualified()}'{hint}")
    return expr


def cast(cx: Context, expr: tree.Expr, type_: Type) -> tree.Expr:
    """The value as an unqualified type that it is known to convert to."""
    source = expr.type.unqualified()
    if source is type_ or source == type_:
        return expr
    if isinstance(type_, Vector) and isinstance(source, Scalar):
        expr = cast(cx, expr, type_.element)
    elif isinstance(source, Pointer):
        expr = _as_address(expr, type_)
    elif isinstance(type_, Pointer):
        expr = within_64_bits(expr)
    return tree.Cast(expr, True, cx.pragmas.mode(start(expr)), type=type_, span=expr.span)


def _as_address(pointer: tree.Expr, target: Type) -> tree.Expr:
    """On its way to an integer of another size, a pointer first becomes a `ulong`."""
    resized = isinstance(target, Scalar) and target.bits != 64 and target.name != "bool"
    return tree.Cast(pointer, type=ULONG, span=pointer.span) if resized else pointer


def within_64_bits(expr: tree.Expr) -> tree.Expr:
    """A `long long` as a `long`, for what takes nothing wider; anything else as it is."""
    if isinstance(type_ := expr.type, Scalar) and type_.bits > LONG.bits:
        return tree.Cast(expr, type=LONG if type_.signed else ULONG, span=expr.span)
    return expr


def spread(cx: Context, scalar: tree.Expr, vector: Vector) -> tree.Expr:
    """The element that a cast or an assignment gives each lane. `true` sets every bit."""
    if isinstance(scalar.type, Scalar) and scalar.type.name == "bool":
        grouped = tree.Paren(scalar, type=scalar.type)
        as_int = tree.Cast(grouped, type=INT)
        scalar = tree.Unary("-", as_int, type=INT, span=scalar.span)
    return cast(cx, scalar, vector.element)


# Arithmetic


def promoted(type_: Scalar) -> Scalar:
    return INT if type_.bits < 32 and not type_.floating else SCALARS[type_.name]


def promote(cx: Context, expr: tree.Expr) -> tree.Expr:
    return cast(cx, expr, promoted(expr.type)) if isinstance(expr.type, Scalar) else expr


def rank(type_: Scalar) -> tuple[bool, int, bool]:
    return type_.floating, 0 if type_.name == "bool" else type_.bits, not type_.signed


def common_type(cx: Context, left: tree.Expr, right: tree.Expr, at: int) -> Numeric:
    """The usual arithmetic conversions, for two numbers or vectors."""
    a, b = left.type, right.type
    assert isinstance(a, Numeric) and isinstance(b, Numeric)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        a, b = promoted(a), promoted(b)
        return a if a is b or rank(a) > rank(b) else b
    if isinstance(a, Vector) and isinstance(b, Vector):
        if a.name != b.name:
            hint = f"; use convert_{a.name}()" if a.width == b.width else ""
            cx.fail(at, f"the vectors have different types, '{a.name}' and '{b.name}'{hint}")
        return a.unqualified()
    vector, scalar = (a, right) if isinstance(a, Vector) else (b, left)
    _check_widening(cx, scalar, vector, at)
    return vector.unqualified()


def _check_widening(cx: Context, scalar: tree.Expr, vector: Numeric, at: int) -> None:
    own, element = scalar.type, vector.element
    assert isinstance(own, Scalar)
    if rank(own) <= rank(element):
        return
    message = f"the scalar's type '{own.name}' ranks above the elements of '{vector.name}'"
    constant = peek(scalar)
    if isinstance(constant, int):
        harmless = element.least <= constant <= element.greatest
    else:
        harmless = constant is not None and element.floating
    if not harmless:
        cx.fail(at, f"{message}; cast it to '{element.name}'")
    cx.tolerate(at, f"{message}; it is taken as '{element.name}'")


# Pointers


def compatible(a: Type, b: Type) -> bool:
    """Whether the types are the same but for their own qualifiers and for lengths left out."""
    if isinstance(a, Array) and isinstance(b, Array):
        lengths_agree = a.length is None or b.length is None or a.length == b.length
        return lengths_agree and compatible(a.element, b.element)
    return a.unqualified() == b.unqualified()


def encloses(outer: Space | None, inner: Space | None) -> bool:
    return outer is inner or (outer is Space.GENERIC and inner is not Space.CONSTANT)


def drops_qualifiers(old: Type, new: Type) -> bool:
    drops_const = old.const and not (new.const or new.space is Space.CONSTANT)
    return drops_const or (old.volatile and not new.volatile)


def composite(cx: Context, left: tree.Expr, right: tree.Expr, at: int) -> Pointer:
    """The type in which two pointers, or one and an integer, are compared or chosen between."""
    a, b = left.type.unqualified(), right.type.unqualified()
    for pointer, other in ((a, right), (b, left)):
        if isinstance(pointer, Pointer) and is_null(other):
            return pointer
    if not (isinstance(a, Pointer) and isinstance(b, Pointer)):
        cx.warn("int-conversion", at, f"'{a}' and '{b}' mix a pointer and an integer")
        pointer = a if isinstance(a, Pointer) else b
        assert isinstance(pointer, Pointer)
        return pointer
    x, y = a.target, b.target
    if not (encloses(x.space, y.space) or encloses(y.space, x.space)):
        cx.fail(at, f"'{describe(a)}' and '{describe(b)}' point into different address spaces")
    space = x.space if encloses(x.space, y.space) else y.space
    const, volatile = x.const or y.const, x.volatile or y.volatile
    if compatible(x, y):
        return Pointer(x.qualified(const=const, volatile=volatile, space=space))
    if not (isinstance(x, Void) or isinstance(y, Void)):
        cx.warn("incompatible-pointer", at, f"'{a}' and '{b}' point to different types")
    return Pointer(Void(const=const, volatile=volatile, space=space))


def viewed_as(place: tree.Expr, type_: Type, span: Span | None = None) -> tree.Expr:
    """`(*(T *)&place)`: an lvalue as one of another type that is laid out alike."""
    if place.type != type_:
        address = tree.AddressOf(place, type=Pointer(place.type))
        place = tree.Deref(tree.Cast(address, False, type=Pointer(type_)), type=type_)
    return tree.Paren(place, type=type_, span=span)


def describe(type_: Type) -> str:
    """The type, with even the address space that goes without saying."""
    space = type_.target.space if isinstance(type_, Pointer) else None
    plain = isinstance(type_, Pointer) and not isinstance(innermost(type_.target), Pointer)
    return f"__{space} {type_}" if plain and space in ("private", "generic") else str(type_)


# Assignment and casts


def assigned(cx: Context, expr: tree.Expr, target: Type, what: str) -> tree.Expr:
    """Converts as assignment does. `what` names the target: "argument 1 of 'f'"."""
    expr = value(cx, expr)
    source, target = expr.type.unqualified(), target.unqualified()
    if source is target or (source == target and not isinstance(source, Void)):
        return expr
    hint = ""
    match source, target:
        case Scalar(), Scalar():
            return cast(cx, expr, target)
        case Scalar(), Vector() as vector:
            return cast(cx, spread(cx, expr, vector), target)
        case Vector() as old, Vector() as new if old.width == new.width:
            hint = f"; use convert_{new.name}()"
        case _, Pointer() if is_null(expr):
            return cast(cx, expr, target)
        case Pointer() as pointer, Pointer() as wanted:
            _check_pointer(cx, pointer, wanted, expr, what)
            return cast(cx, expr, target)
        case Pointer(), Scalar(name="bool"):
            return cast(cx, expr, target)
        case (Pointer(), Scalar(floating=False)) | (Scalar(floating=False), Pointer()):
            message = f"'{source}' is converted to '{target}' without a cast, for {what}"
            cx.warn("int-conversion", expr, message)
            return cast(cx, expr, target)
        case _ if makes_handle(expr, target):
            return cast(cx, expr, target)
        case Scalar(floating=False), _ if target == SAMPLER:
            hint = "; a sampler is made from constants"
        case ImageType(), ImageType():
            hint = "; an image keeps its kind and access"
    cx.fail(expr, f"cannot convert '{source}' to '{target}' for {what}{hint}")


def makes_handle(expr: tree.Expr, target: Type) -> bool:
    """Constants make a sampler, and zero makes an event."""
    if target == SAMPLER:
        return is_integer(expr.type) and folds(expr)
    return target == EVENT and is_integer(expr.type) and is_null(expr)


def _check_pointer(cx: Context, source: Pointer, target: Pointer, at: Place, what: str) -> None:
    old, new = source.target, target.target
    if not encloses(new.space, old.space):
        types = f"'{describe(source)}' to '{describe(target)}'"
        cx.fail(at, f"cannot convert {types} for {what}: the address spaces differ")
    if not (isinstance(old, Void) or isinstance(new, Void) or compatible(old, new)):
        message = f"'{source}' is converted to '{target}' without a cast, for {what}"
        cx.warn("incompatible-pointer", at, message)
    elif drops_qualifiers(old, new):
        message = f"converting '{source}' to '{target}' for {what} drops a qualifier"
        cx.warn("incompatible-pointer", at, message)


def cast_operand(cx: Context, expr: tree.Expr, target: Type, at: int) -> tree.Expr:
    """The operand of a written cast to the unqualified `target`, if that cast is allowed."""
    expr = value(cx, expr)
    source, hint = expr.type.unqualified(), ""
    match source, target:
        case (Scalar(), Scalar()) | (_, Void()):
            return expr
        case Scalar(floating=False), Pointer():
            return within_64_bits(expr)
        case Pointer(), Scalar(floating=False):
            return _as_address(expr, target)
        case Scalar(), Vector() as vector:
            return spread(cx, expr, vector)
        case Pointer(old), Pointer(new):
            if encloses(old.space, new.space) or encloses(new.space, old.space) or is_null(expr):
                return expr
            hint = ": the address spaces differ"
        case _ if source == target or makes_handle(expr, target):
            return expr
        case Vector() as old_vector, Vector() as vector if old_vector.width == vector.width:
            hint = f"; use convert_{vector.name}() or as_{vector.name}()"
    cx.fail(at, f"cannot cast '{describe(source)}' to '{describe(target)}'{hint}")
