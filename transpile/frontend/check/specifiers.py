"""Takes the specifiers and declarators of a declaration, and gives the `Type` that they spell."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ...language import tree
from ...language.folding import size_of
from ...language.limits import MAX_NESTING, MAX_OBJECT_BYTES
from ...language.types import (
    INT,
    SAMPLER,
    SCALARS,
    VOID,
    Array,
    Atomic,
    ImageType,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Type,
    Void,
    innermost,
    layers,
)
from ...language.walk import without_spans
from ..parse import syntax
from ..parse.syntax import Lexeme
from . import attributes, constants, conversions, expressions, names, overloads, records
from .context import Context

Definition = tree.RecordDefinition | tree.EnumDefinition

_ACCESSES = ("read_only", "write_only", "read_write")
_INTEGER_WORDS = {
    "": "int",
    "int": "int",
    "char": "char",
    "short": "short",
    "int short": "short",
    "long": "long",
    "int long": "long",
    "long long": "longlong",
    "int long long": "longlong",
    "__int128": "longlong",
}


def base_type(
    cx: Context, node: syntax.Declaration, *, in_place: bool = True
) -> tuple[Type, Definition | None]:
    """The type of the specifiers, and what they define; or that goes before the statement."""
    written, definition = node.specifiers, None
    match written.types:
        case []:
            at = node.declarators[0].at if node.declarators else written.at
            if not (written.qualifiers or written.storage):
                cx.fail(at, "this declaration has no type")
            cx.tolerate(at, "this declaration has no type; it is taken as 'int'")
            type_: Type = INT
        case [syntax.Tag() as tag]:
            type_, definition = records.tagged(cx, tag, alone=not node.declarators)
        case [syntax.TypeOf(operand)]:
            type_ = _type_of(cx, operand)
        case [Lexeme(type="__AUTO_TYPE") as word]:
            type_ = _deduced(cx, node, word.index)
        case [Lexeme(type="ID" | "TYPEID") as word, *others] if word.type == "ID" or not others:
            type_ = _named(cx, word)
        case words:
            type_ = _from_keywords(cx, words)
    if definition and not in_place:
        cx.hoisted.append(tree.Declaration(type_, [], (), without_spans(definition)))
        definition = None
    return qualify(cx, attributes.retyped(cx, type_, node), written.qualifiers), definition


def _named(cx: Context, word: Lexeme) -> Type:
    entry = cx.find(word.value)
    if isinstance(entry, tree.Typedef):
        return entry.named_type
    if entry is None:
        names.undeclared(cx, word.value, word.index, "type")
    if not isinstance(entry, Type):
        cx.fail(word.index, f"'{word.value}' is not a type")
    stored = entry.value if isinstance(entry, Atomic) else entry
    if isinstance(stored, Numeric) and stored.name.startswith("double"):
        cx.pragmas.use("cl_khr_fp64", word.index, f"'{word.value}'")
    if isinstance(entry, Atomic) and entry.size == 8:
        for level in ("base", "extended"):
            cx.pragmas.use(f"cl_khr_int64_{level}_atomics", word.index, f"'{word.value}'")
    if isinstance(entry, Scalar) and not entry.spelling:
        return _spelt(entry.name, word.value)
    return entry


@cache
def _spelt(name: str, spelling: str) -> Scalar:
    return (
        SCALARS[name]
        if name[0] != "u" and name == spelling
        else replace(SCALARS[name], spelling=spelling)
    )


def _from_keywords(cx: Context, written: list[Lexeme | syntax.Tag | syntax.TypeOf]) -> Type:
    last = written[-1]
    at = last.index if isinstance(last, Lexeme) else last.coord[0]
    if any(isinstance(word, syntax.Tag) for word in written[:-1]):
        cx.fail(at, "two types in one declaration; is a ';' missing before this one?")
    words = [word.type.lower() if isinstance(word, Lexeme) else "?" for word in written]
    match words:
        case ["int"]:
            return INT
        case ["void"]:
            return VOID
        case ["_bool"]:
            return SCALARS["bool"]
        case ["float"]:
            return SCALARS["float"]
        case ["double"]:
            cx.pragmas.use("cl_khr_fp64", at, "'double'")
            return SCALARS["double"]
    signs = [word for word in words if word in ("signed", "unsigned")]
    name = _INTEGER_WORDS.get(" ".join(sorted(word for word in words if word not in signs)))
    if name is None or len(signs) > 1:
        spelling = " ".join(word.value if isinstance(word, Lexeme) else "..." for word in written)
        cx.fail(at, f"'{spelling[:60]}' is not a type of OpenCL C")
    if words.count("long") == 2:
        cx.tolerate(at, "'long long' is reserved in OpenCL C; as in the drivers, it has 128 bits")
    return _spelt(f"u{name}" if signs == ["unsigned"] else name, " ".join(words))


def _type_of(cx: Context, operand: syntax.Node) -> Type:
    if isinstance(operand, syntax.Declaration):
        return type_name(cx, operand)
    expr = expressions.unevaluated(cx, operand)
    size_of(expr.type)  # an array's length becomes a number
    return _without_space(expr.type)


def _deduced(cx: Context, node: syntax.Declaration, at: int) -> Type:
    """`__auto_type`: the type of the initialiser, which is left checked in the declarator."""
    found = set()
    for declarator in node.declarators:
        if declarator.derivations or not expressions.is_expression(declarator.initializer):
            cx.fail(at, "'__auto_type' needs a plain name and an expression that initialises it")
        value = expressions.value(cx, declarator.initializer)
        declarator.initializer = expressions.Checked(value, declarator.coord)
        found.add(overloads.type_of(value))
    if len(found) != 1:
        cx.fail(at, "'__auto_type' must stand for one type in a declaration")
    return found.pop()


def _without_space(type_: Type) -> Type:
    if isinstance(type_, Array):
        length = None if type_.length is None else tree.Literal(type_.length, type=INT)
        return replace(type_, element=_without_space(type_.element), space=None, written=length)
    return replace(type_, space=None)


def qualify(cx: Context, type_: Type, qualifiers: list[Lexeme]) -> Type:
    for qualifier in qualifiers:
        word, at = qualifier.value.strip("_"), qualifier.index
        if word == "const":
            type_ = type_.qualified(const=True)
        elif word == "volatile":
            type_ = type_.qualified(volatile=True)
        elif word == "restrict":
            if not isinstance(type_, Pointer):
                cx.fail(at, f"'restrict' needs a pointer, not '{type_}'; it goes after the '*'")
            type_ = replace(type_, restrict=True)
        elif word in _ACCESSES:
            type_ = _with_access(cx, type_, word, at)
        elif word == "generic" and not cx.generic:
            cx.fail(at, f"'{qualifier.value}' needs -cl-std=CL2.0 or later")
        elif type_.space not in (None, word):
            cx.fail(at, f"a type cannot be in both __{type_.space} and __{word} memory")
        else:
            type_ = type_.qualified(space=Space(word))
    return type_


def _with_access(cx: Context, type_: Type, access: str, at: int) -> Type:
    if not isinstance(type_, ImageType):
        cx.tolerate(at, f"'{access}' is only for images; it is ignored")
        return type_
    if access == "read_write" and cx.options.feature_version < 200:
        cx.fail(at, "'read_write' needs -cl-std=CL2.0 or later")
    if type_.access not in ("read_only", access):
        cx.fail(at, f"an image cannot be both '{type_.access}' and '{access}'")
    return replace(type_, access=access)


def derive(cx: Context, type_: Type, derivations: list[syntax.Derivation]) -> Type:
    """The type under a declarator's pointers and arrays."""
    for derivation in derivations:
        at = derivation.at
        if isinstance(derivation, syntax.FunctionOf):
            cx.fail(at, "OpenCL C has no function types or pointers to functions")
        if isinstance(type_, ImageType) or type_.unqualified() == SAMPLER:
            cx.fail(at, f"there are no arrays of '{type_.unqualified()}', nor pointers to it")
        if len(layers(type_)) > MAX_NESTING:
            cx.fail(at, f"this type has more than {MAX_NESTING} pointers and arrays")
        if isinstance(derivation, syntax.PointerTo):
            type_ = qualify(cx, pointer_to(cx, type_), derivation.qualifiers)
        else:
            type_ = _array_of(cx, type_, derivation)
    return type_


def pointer_to(cx: Context, target: Type) -> Pointer:
    return Pointer(target if target.space else target.qualified(space=cx.default_space))


def _array_of(cx: Context, element: Type, node: syntax.ArrayOf) -> Array:
    if not conversions.is_complete(element):
        cx.fail(node.at, f"an array cannot hold the incomplete type '{element.unqualified()}'")
    if element.size % element.alignment:
        cx.fail(node.at, "an array's elements cannot be aligned to more than their size")
    length = written = None
    if node.length is not None:
        written = expressions.check(cx, node.length)
        length = constants.integer(cx, written, "the length of an array", stays=True)
        if length < 0:
            cx.fail(written, f"the length of an array cannot be negative, and is {length}")
        check_size(cx, length * max(element.size, 1), node.at)
    const, volatile, space = element.const, element.volatile, element.space
    return Array(element, length, written, const=const, volatile=volatile, space=space)


def check_size(cx: Context, size: int, at: int) -> None:
    if size > MAX_OBJECT_BYTES:
        cx.fail(at, f"this takes {size:,} bytes, more than the limit of {MAX_OBJECT_BYTES:,}")


def type_name(cx: Context, node: syntax.Declaration) -> Type:
    """The type in a cast, a `sizeof` or the like."""
    (declarator,) = node.declarators
    no_storage(cx, node.specifiers, "a type name")
    attributes.read(cx, [*node.specifiers.attributes, *declarator.attributes], "type name")
    return derive(cx, base_type(cx, node, in_place=False)[0], declarator.derivations)


def no_storage(cx: Context, written: syntax.Specifiers, what: str) -> None:
    for word in written.storage:
        if word.type == "REGISTER" and what == "a parameter":
            cx.tolerate(word.index, "OpenCL C has no 'register'; it is ignored")
        else:
            cx.fail(word.index, f"{what} cannot be '{word.value}'")


def check_object(cx: Context, type_: Type, at: int, what: str, *, unsized: bool = False) -> None:
    """Whether there can be an object of this type. `unsized` allows an array of open length."""
    if not (conversions.is_complete(type_) or (unsized and isinstance(type_, Array))):
        problem = "the" if isinstance(type_, Void) else "the incomplete"
        cx.fail(at, f"{what} cannot have {problem} type '{type_.unqualified()}'")
    if isinstance(type_, ImageType):
        cx.fail(at, f"{what} cannot be an image: only a parameter can")
    conversions.check_half(cx, innermost(type_), at)
