"""Takes a parsed declaration, gives a `tree.Declaration`, and enters its names in the scope.

A variable's address space is settled here: `int n;` is private in a function, and global outside.
"""

from __future__ import annotations

from pycparser import c_ast

from ...language import tree
from ...language.types import EVENT, SAMPLER, Array, Space, Struct, Type, innermost, named_part
from ..parse import syntax
from . import (
    attributes,
    conversions,
    expressions,
    flexible,
    functions,
    initializers,
    literals,
    specifiers,
)
from .context import Context

_CLASSES = ("typedef", "static", "extern")


def declaration(cx: Context, node: syntax.Node) -> tree.Declaration | None:
    """None for what leaves nothing in the tree: an assertion, or a faulty declaration."""
    if isinstance(node, syntax.Skipped):
        cx.doubtful |= node.names
        return None
    with cx.recovering():
        if isinstance(node, c_ast.StaticAssert):
            _static_assert(cx, node)
            return None
        return _declaration(cx, node)
    for declarator in getattr(node, "declarators", ()):
        poison(cx, declarator)
    return None


def poison(cx: Context, declarator: syntax.Declarator) -> None:
    """Keeps the uses of a name whose declaration is faulty from being reported too."""
    if declarator.name:
        cx.scopes[-1].names.setdefault(declarator.name.value, None)


def _static_assert(cx: Context, node: syntax.Node) -> None:
    if not expressions.settled_integer(cx, node.cond, "a static assertion"):
        text = literals.string(cx, node.message).value if node.message else b""
        reason = f": {text.decode(errors='replace')!r}" if text else ""
        cx.fail(node.coord[0], f"the static assertion does not hold{reason}")


def _declaration(cx: Context, node: syntax.Declaration) -> tree.Declaration:
    words = storage(cx, node.specifiers)
    has_function = any(declarator.function for declarator in node.declarators)
    base, definition = specifiers.base_type(cx, node, in_place=not has_function)
    if not node.declarators:
        attributes.read(cx, node.specifiers.attributes, "declaration that names nothing")
    declarators = []
    for declarator in node.declarators:
        with cx.recovering():
            if declarator.function and "typedef" not in words:
                declarators += functions.prototype(cx, node, declarator, base, words)
            else:
                declarators.append(_declarator(cx, node, declarator, base, words))
            continue
        poison(cx, declarator)
    base = named_part(base)
    whole = tree.Declaration(base, declarators, kept(words), definition, span=node.coord)
    if any(declarator.symbol in cx.declared_types for declarator in declarators):
        *before, whole = flexible.split(cx, whole)
        cx.hoisted += before
    return whole


def storage(cx: Context, written: syntax.Specifiers) -> list[str]:
    words: list[str] = []
    for lexeme in written.storage:
        word = lexeme.value.strip("_")
        if word in ("auto", "register"):
            cx.tolerate(lexeme.index, f"OpenCL C has no '{word}'; it is ignored")
        elif word not in words:
            if word in _CLASSES and (other := next((w for w in words if w in _CLASSES), "")):
                cx.fail(lexeme.index, f"a declaration cannot be both '{other}' and '{word}'")
            words.append(word)
    return words


def kept(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word in (*_CLASSES, "inline"))


def _declarator(
    cx: Context, node: syntax.Declaration, written: syntax.Declarator, base: Type, words: list[str]
) -> tree.Declarator:
    assert written.name
    name, at = written.name.value, written.at
    if misplaced := next((word for word in words if word not in _CLASSES), ""):
        cx.fail(at, f"only a function can be '{misplaced}'")
    type_ = specifiers.derive(cx, base, written.derivations)
    subject = "typedef" if "typedef" in words else "variable"
    requests = attributes.read(cx, [*node.specifiers.attributes, *written.attributes], subject)
    if subject == "variable":
        return _variable(cx, written, type_, words, requests.aligned)
    if written.initializer is not None:
        cx.fail(at, "a typedef has no initialiser")
    named = cx.scopes[-1].names.get(name)
    if not isinstance(named, tree.Typedef):
        named = tree.Typedef(name, type_, requests.aligned)
    elif named.type != type_:
        cx.redeclared(name, at, f"'{name}' is already the type '{named.type}'")
    cx.declare(name, named, at)
    return tree.Declarator(named, span=written.coord)


def _variable(
    cx: Context, written: syntax.Declarator, type_: Type, words: list[str], aligned: int | None
) -> tree.Declarator:
    assert written.name
    name, at, given = written.name.value, written.at, written.initializer
    linked = cx.at_file_scope or "extern" in words
    only_declares = "extern" in words and given is None
    space = _space(cx, type_, at, lasting=linked or "static" in words)
    type_ = type_.qualified(space=space)
    if not (only_declares and isinstance(type_, Struct)):  # which may be completed later
        unsized = given is not None or only_declares
        specifiers.check_object(cx, type_, at, f"'{name}'", unsized=unsized)
    if isinstance(type_, Array) and type_.length is not None and not type_.size:
        cx.fail(at, "an array needs at least one element")
    if given is not None and space is Space.LOCAL:
        cx.fail(at, f"'{name}' is in __local memory, which cannot be initialised; assign to it")
    if given is not None and linked and not cx.at_file_scope:
        cx.fail(at, f"'{name}' is 'extern' and cannot be initialised here")
    variable = tree.Variable(name, type_, aligned, static=space in (Space.GLOBAL, Space.CONSTANT))
    is_new = name not in cx.linked or not linked
    if linked:
        variable = _link(cx, variable, at, defines=not only_declares)
    cx.declare(name, variable, at)
    if given is None:
        if space is Space.CONSTANT and not only_declares and not variable.initializer:
            cx.fail(at, f"'{name}' is in __constant memory and needs an initialiser")
        return tree.Declarator(variable, span=written.coord)
    if variable.initializer:
        cx.redeclared(name, at, f"'{name}' is already defined")
    cx.scopes[-1].names[name] = variable if conversions.is_complete(variable.type) else None
    if variable.static and is_new and flexible.applies(type_, given):
        value = flexible.initialize(cx, variable, given)
    else:
        value, variable.type = initializers.check(cx, given, variable.type, static=variable.static)
    cx.scopes[-1].names[name], variable.initializer = variable, value
    return tree.Declarator(variable, value, span=written.coord)


def _space(cx: Context, type_: Type, at: int, *, lasting: bool) -> Space:
    space, plain = type_.space, innermost(type_).unqualified()
    if plain == EVENT and (lasting or space not in (None, Space.PRIVATE)):
        cx.fail(at, "an 'event_t' must be a private variable of a function")
    if plain == SAMPLER and space in (Space.GLOBAL, Space.LOCAL):
        cx.fail(at, f"a sampler cannot be in __{space} memory")
    if space is Space.CONSTANT or (plain == SAMPLER and lasting):
        return Space.CONSTANT
    if lasting:
        kind = "a program-scope variable" if cx.at_file_scope else "a static variable"
        as_constant = space is None and type_.const and not cx.generic
        if cx.options.feature_version >= 200:
            if space not in (None, Space.GLOBAL):
                cx.fail(at, f"{kind} must be in __global or __constant memory")
            return Space.CONSTANT if as_constant else Space.GLOBAL
        message = f"{kind} must be in __constant memory before OpenCL C 2.0"
        if not as_constant:
            cx.fail(at, f"{message} (-cl-std=CL2.0)")
        cx.tolerate(at, f"{message}; it is put there")
        return Space.CONSTANT
    if space is Space.LOCAL:
        if not (cx.body and cx.body.function.kernel):
            cx.fail(at, "only a kernel can declare a variable in __local memory")
        if cx.block_depth > 1:
            cx.tolerate(at, "a __local variable belongs in the outermost block of its kernel")
    elif space not in (None, Space.PRIVATE):
        cx.fail(at, f"a function's variable cannot be in __{space} memory; is a '*' missing?")
    return space or Space.PRIVATE


def _link(cx: Context, new: tree.Variable, at: int, *, defines: bool) -> tree.Variable:
    """The one variable that all file-scope and `extern` declarations of a name are of."""
    known = cx.linked.setdefault(new.name, new)
    if not isinstance(known, tree.Variable):
        cx.redeclared(new.name, at, f"'{new.name}' is already a function")
    if known is new:
        cx.link_places[new.name] = at
        cx.undefined.add(known)
    else:
        a, b = known.type, new.type
        same_qualifiers = (a.const, a.volatile, a.space) == (b.const, b.volatile, b.space)
        if not (same_qualifiers and conversions.compatible(a, b)):
            cx.redeclared(new.name, at, f"'{new.name}' already has the type '{a}'")
        known.type = a if conversions.is_complete(a) else b
        known.aligned = new.aligned or known.aligned
    if defines:
        cx.undefined.discard(known)
    return known
