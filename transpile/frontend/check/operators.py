"""Takes an operator and its checked operands, and gives its node, with each conversion a `Cast`.

c + f     ->    (float)c + f
v * 2     ->    v * (float4)(float)2
"""

from __future__ import annotations

from ...language import tree
from ...language.source import Span
from ...language.types import (
    INT,
    PTRDIFF_T,
    SAMPLER,
    VOID,
    Array,
    Handle,
    ImageType,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Struct,
    Type,
    Vector,
    Void,
    integer_like,
    is_integer,
    target_of,
    vector_of,
)
from ...language.walk import without_parens
from . import conversions
from .context import Context, end, start
from .conversions import cast, common_type, composite, promote, value

_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
_INTEGER_ONLY = frozenset({"%", "&", "|", "^", "<<", ">>"})


def unary(cx: Context, op: str, operand: tree.Expr, span: Span) -> tree.Expr:
    if op == "&":
        return _address_of(cx, operand, span)
    operand = value(cx, operand)
    type_ = operand.type.unqualified()
    if op == "*" and isinstance(type_, Pointer) and not isinstance(type_.target, Void):
        return tree.Deref(operand, type=type_.target, span=span)
    if op == "!" and isinstance(type_, Numeric | Pointer):
        return tree.Unary(op, operand, type=_truth_type(type_), span=span)
    if op != "*" and isinstance(type_, Numeric) and not (op == "~" and type_.element.floating):
        operand = promote(cx, operand)
        return tree.Unary(op, operand, type=operand.type.unqualified(), span=span)
    cx.fail(span[0], f"cannot apply '{op}' to '{type_}'")


def _address_of(cx: Context, operand: tree.Expr, span: Span) -> tree.Expr:
    match without_parens(operand):
        case tree.Swizzle() | tree.Index(base=tree.Expr(type=Vector())):
            cx.fail(span[0], "cannot take the address of a vector's component")
    type_ = operand.type
    if type_.space is None:
        cx.fail(span[0], "cannot take the address of a value that is not in memory")
    if isinstance(type_, ImageType) or type_.unqualified() == SAMPLER:
        cx.fail(span[0], f"cannot take the address of '{type_.unqualified()}'")
    return tree.AddressOf(operand, type=Pointer(type_), span=span)


def step(cx: Context, op: str, operand: tree.Expr, span: Span, *, postfix: bool) -> tree.Expr:
    at = span[1] - 1 if postfix else span[0]
    check_modifiable(cx, operand, at)
    type_ = operand.type.unqualified()
    if isinstance(type_, Pointer):
        _check_stride(cx, type_, at)
    elif not isinstance(type_, Numeric) or (type_.width > 1 and type_.element.floating):
        cx.fail(at, f"cannot apply '{op}' to '{type_}'")
    return tree.Step(op, operand, postfix, cx.pragmas.mode(at), type=type_, span=span)


def binary(cx: Context, op: str, left: tree.Expr, right: tree.Expr) -> tree.Expr:
    at = cx.next_token(end(left))
    left, right = value(cx, left), value(cx, right)
    span = start(left), end(right)
    result: Type
    if op in ("&&", "||") and _is_scalar(left.type) and _is_scalar(right.type):
        result = INT
    elif isinstance(left.type, Pointer) or isinstance(right.type, Pointer):
        left, right, result = _with_pointer(cx, op, left, right, at)
    else:
        result, right = _operation(cx, op, left, right, at)
        left = cast(cx, left, result)
        if op in _COMPARISONS or op in ("&&", "||"):
            result = _truth_type(result)
    return tree.Binary(op, left, right, cx.pragmas.mode(at), type=result, span=span)


def _operation(
    cx: Context, op: str, left: tree.Expr, right: tree.Expr, at: int
) -> tuple[Type, tree.Expr]:
    """The type that `op` computes in, and the right operand ready for it."""
    a, b = left.type, right.type
    if not (isinstance(a, Numeric) and isinstance(b, Numeric)):
        cx.fail(at, _mismatch(op, left, right))
    if op in _INTEGER_ONLY and (a.element.floating or b.element.floating):
        cx.fail(at, _mismatch(op, left, right) + ("; use fmod()" if op == "%" else ""))
    if op not in ("<<", ">>"):
        common = common_type(cx, left, right, at)
        return common, cast(cx, right, common)
    if b.width not in (1, a.width):
        cx.fail(at, _mismatch(op, left, right))
    if isinstance(a, Scalar):
        return conversions.promoted(a), promote(cx, right)
    return a.unqualified(), cast(cx, right, a.unqualified())


def _with_pointer(
    cx: Context, op: str, left: tree.Expr, right: tree.Expr, at: int
) -> tuple[tree.Expr, tree.Expr, Type]:
    a, b = left.type.unqualified(), right.type.unqualified()
    if op in _COMPARISONS and all(isinstance(t, Pointer) or is_integer(t) for t in (a, b)):
        return *_as_one_pointer(cx, left, right, at), INT
    if op in ("+", "-") and isinstance(a, Pointer) and is_integer(b):
        _check_stride(cx, a, at)
        return left, right, a
    if op == "+" and isinstance(b, Pointer) and is_integer(a):
        _check_stride(cx, b, at)
        return left, right, b
    subtracts = op == "-" and isinstance(a, Pointer) and isinstance(b, Pointer)
    if subtracts and conversions.compatible(target_of(a), target_of(b)):
        _check_stride(cx, Pointer(target_of(a)), at)
        return *_as_one_pointer(cx, left, right, at), PTRDIFF_T
    cx.fail(at, _mismatch(op, left, right))


def _as_one_pointer(
    cx: Context, left: tree.Expr, right: tree.Expr, at: int
) -> tuple[tree.Expr, tree.Expr]:
    """Pointers to unrelated types meet in `void *`, by the cast that the author left out."""
    common = composite(cx, left, right, at)
    targets = [side.type.target for side in (left, right) if isinstance(side.type, Pointer)]
    if isinstance(common.target, Void) and sum(not isinstance(t, Void) for t in targets) == 2:
        right = tree.Cast(right, False, type=common, span=right.span)
    return cast(cx, left, common), cast(cx, right, common)


def assign(cx: Context, op: str, target: tree.Expr, given: tree.Expr) -> tree.Expr:
    at = cx.next_token(end(target))
    check_modifiable(cx, target, at)
    type_, span = target.type.unqualified(), (start(target), end(given))
    operation: Type | None = None
    if not op:
        given = conversions.assigned(cx, given, type_, "the assignment")
    elif isinstance(type_, Pointer) and op in ("+", "-") and is_integer(given.type):
        _check_stride(cx, type_, at)
        operation = type_
    else:
        given = value(cx, given)
        if isinstance(type_, Scalar) and isinstance(given.type, Vector):
            cx.fail(at, _mismatch(f"{op}=", target, given))
        operation, given = _operation(cx, op, target, given, at)
    return tree.Assign(op, target, given, operation, cx.pragmas.mode(at), type=type_, span=span)


def check_modifiable(cx: Context, target: tree.Expr, at: int) -> None:
    type_, inner = target.type, without_parens(target)
    what = f"'{inner.symbol.name}'" if isinstance(inner, tree.Name) else "this"
    if type_.space is None:
        cx.fail(at, f"cannot modify {what}: it is a value, not an object")
    if type_.space is Space.CONSTANT:
        cx.fail(at, f"cannot modify {what}: it is in __constant memory")
    if isinstance(type_, Array | ImageType) or (isinstance(type_, Handle) and type_.name[0] == "s"):
        cx.fail(at, f"cannot modify {what}: it has the type '{type_}'")
    if type_.const:
        cx.fail(at, f"cannot modify {what}: it is const")
    if isinstance(type_, Struct) and type_.record in cx.const_records:
        cx.fail(at, f"cannot modify {what}: it has a const member")
    conversions.check_access(cx, type_, target)
    while isinstance(inner, tree.Swizzle | tree.Index) and isinstance(inner.type, Numeric):
        if isinstance(inner, tree.Swizzle) and len(set(inner.lanes)) < len(inner.lanes):
            cx.fail(at, "cannot modify a vector's components if one is named twice")
        inner = without_parens(inner.base)
    if cx.options.version < 110 and type_.size < 4 and _is_through_pointer(target):
        what = f"storing a '{type_.unqualified()}' through a pointer"
        cx.pragmas.use("cl_khr_byte_addressable_store", at, what)


def _is_through_pointer(place: tree.Expr) -> bool:
    while isinstance(place := without_parens(place), tree.Index | tree.Member | tree.Swizzle):
        place = place.base
        if isinstance(place.type, Pointer):
            return True
    return isinstance(place, tree.Deref)


def conditional(
    cx: Context, condition: tree.Expr, then: tree.Expr | None, otherwise: tree.Expr
) -> tree.Expr:
    at, span = cx.next_token(end(condition)), (start(condition), end(otherwise))
    condition, otherwise = value(cx, condition), value(cx, otherwise)
    first = value(cx, then) if then else condition
    if isinstance(condition.type, Vector):
        result: Type = _selected_type(cx, condition.type, first, otherwise, at)
    else:
        conversions.condition(cx, condition)
        if isinstance(first.type, Pointer) and isinstance(otherwise.type, Pointer):
            first, otherwise = _as_one_pointer(cx, first, otherwise, at)
        result = _chosen_type(cx, first, otherwise, at)
    then = cast(cx, first, result) if then else None
    return tree.Conditional(condition, then, cast(cx, otherwise, result), type=result, span=span)


def _chosen_type(cx: Context, left: tree.Expr, right: tree.Expr, at: int) -> Type:
    a, b = left.type.unqualified(), right.type.unqualified()
    if isinstance(a, Numeric) and isinstance(b, Numeric):
        return common_type(cx, left, right, at)
    if isinstance(a, Void) or isinstance(b, Void):
        return VOID
    if all(isinstance(type_, Pointer) or is_integer(type_) for type_ in (a, b)):
        return composite(cx, left, right, at)
    if a != b or isinstance(a, ImageType):
        cx.fail(at, _mismatch("?:", left, right))
    return a


def _selected_type(cx: Context, mask: Vector, left: tree.Expr, right: tree.Expr, at: int) -> Type:
    a, b = left.type, right.type
    if mask.element.floating:
        cx.fail(at, f"a vector condition must have integer elements, not '{mask.name}'")
    if not (isinstance(a, Numeric) and isinstance(b, Numeric)):
        cx.fail(at, _mismatch("?:", left, right))
    if isinstance(a, Scalar) and isinstance(b, Scalar):  # these are not promoted
        element = max(a, b, key=conversions.rank)
        result = INT if element.name == "bool" else vector_of(element, mask.width)
    else:
        result = common_type(cx, left, right, at)
    if (result.width, result.element.bits) != (mask.width, mask.element.bits):
        types = f"the condition '{mask.name}' and the result '{result.name}'"
        cx.fail(at, f"{types} need the same number and size of elements")
    return result


def _check_stride(cx: Context, pointer: Pointer, at: int) -> None:
    target = pointer.target
    if not (isinstance(target, Void) or conversions.is_complete(target)):
        cx.fail(at, f"cannot do arithmetic on '{pointer}': what it points to has no size")


def _is_scalar(type_: Type) -> bool:
    return isinstance(type_, Scalar | Pointer)


def _truth_type(operand: Type) -> Type:
    return integer_like(operand, signed=True) if isinstance(operand, Vector) else INT


def _mismatch(op: str, left: tree.Expr, right: tree.Expr) -> str:
    return f"cannot apply '{op}' to '{left.type.unqualified()}' and '{right.type.unqualified()}'"
