"""Takes a parsed prototype or definition, and gives the `tree.Function` that they all share.

An array parameter becomes a pointer: `f(global int a[4])` is `f(global int *a)`.
"""

from __future__ import annotations

from dataclasses import replace

from ...language import builtins, tree
from ...language.types import (
    EVENT,
    SAMPLER,
    Array,
    Atomic,
    ImageType,
    Pointer,
    Scalar,
    Space,
    Type,
    Void,
    named_part,
)
from ..parse import syntax
from . import attributes, conversions, declarations, overloads, specifiers, statements
from .context import Body, Context, Scope

_HOST_SIZED = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


def prototype(
    cx: Context, node: syntax.Declaration, written: syntax.Declarator, base: Type, words: list[str]
) -> list[tree.Declarator]:
    """Nothing, for a prototype that only repeats a built-in's."""
    assert written.name
    name = written.name.value
    if written.initializer is not None:
        cx.fail(written.at, "a function has no initialiser")
    if name not in cx.linked and name in builtins.names() and name not in cx.defined_later():
        return []
    return [_declare(cx, node, written, base, words)[0]]


def definition(cx: Context, node: syntax.Declaration) -> tree.FunctionDefinition | None:
    (written,) = node.declarators
    with cx.recovering():
        words = declarations.storage(cx, node.specifiers)
        if "typedef" in words:
            cx.fail(written.at, "a function's definition cannot be a typedef")
        base, _ = specifiers.base_type(cx, node, in_place=False)
        declarator, scope = _declare(cx, node, written, base, words)
        base = named_part(base)
        head = tree.Declaration(base, [declarator], declarations.kept(words), span=node.coord)
        function = declarator.symbol
        assert isinstance(function, tree.Function) and node.body
        if function.body:
            cx.redeclared(function.name, written.at, f"'{function.name}' is already defined")
        function.parameters = _variables(declarator.parameters)
        function.span = written.at, written.at + 1
        _check_complete(cx, function, declarator.parameters, written.at)
        cx.scopes.append(scope)
        cx.body = Body(function)
        function.body = statements.function_body(cx, node.body)
        cx.body = None
        cx.scopes.pop()
        span = node.coord[0], node.body.coord[1]
        return tree.FunctionDefinition(function, head, function.body, span=span)
    declarations.poison(cx, written)
    cx.doubtful.add(written.name.value if written.name else "")
    return None


def _check_complete(
    cx: Context, function: tree.Function, parameters: list[tree.Declaration], at: int
) -> None:
    result = function.result
    if not (isinstance(result, Void) or conversions.is_complete(result)):
        cx.fail(at, f"'{function.name}' returns the incomplete type '{result}'")
    for written, parameter in zip(parameters, function.parameters, strict=True):
        if not conversions.is_complete(parameter.type):
            cx.fail(written, f"the parameter has the incomplete type '{parameter.type}'")
        if not parameter.name:
            cx.error(written, "a parameter of a definition needs a name")


def _declare(
    cx: Context, node: syntax.Declaration, written: syntax.Declarator, base: Type, words: list[str]
) -> tuple[tree.Declarator, Scope]:
    """The declarator, and the scope of its parameters."""
    assert written.name and written.function
    name, at, kernel = written.name.value, written.at, "kernel" in words
    result = specifiers.derive(cx, base, written.derivations[:-1])
    if isinstance(result, Array | ImageType | Atomic) or result.unqualified() == SAMPLER:
        cx.fail(at, f"a function cannot return '{result}'")
    if result.space not in (None, Space.PRIVATE):
        cx.tolerate(at, "a function's result has no address space; it is ignored")
    conversions.check_half(cx, result, at)
    if written.function.ellipsis:
        cx.fail(written.function.ellipsis.index, "OpenCL C has no variadic functions")
    if kernel and not isinstance(result, Void):
        cx.error(at, f"a kernel must return 'void', not '{result}'")
    if kernel and "static" in words:
        cx.error(at, "a kernel cannot be 'static'")
    if name == "main":
        cx.tolerate(at, "a function cannot be called 'main' in OpenCL C")
    cx.scopes.append(Scope())
    parameters = _parameters(cx, written.function, kernel=kernel)
    scope = cx.scopes.pop()
    requests = attributes.read(cx, [*node.specifiers.attributes, *written.attributes], "function")
    new = tree.Function(name, replace(result, space=None), _variables(parameters), kernel)
    new.overloadable, new.span = requests.overloadable, (at, at + 1)
    function = _link(cx, new, at)
    for asked in ("inlining", "required_size", "size_hint", "type_hint", "sub_group_size"):
        setattr(function, asked, getattr(requests, asked) or getattr(function, asked))
    if requests.sub_group_size and not function.kernel:
        cx.error(at, "only a kernel can have an 'intel_reqd_sub_group_size'")
    if requests.required_size and not function.kernel:
        cx.error(at, "only a kernel can have a 'reqd_work_group_size'")
    return tree.Declarator(function, None, parameters, span=written.coord), scope


def _link(cx: Context, new: tree.Function, at: int) -> tree.Function:
    """The function that this declaration is of: an earlier one, or a new overload."""
    name = new.name
    known = cx.linked.setdefault(name, [])
    if not isinstance(known, list):
        cx.redeclared(name, at, f"'{name}' is already a variable")
    function = next((other for other in known if _same_parameters(other, new)), new)
    if function is new:
        unmarked = sum(not other.overloadable for other in (*known, new))
        if known and (unmarked > 1 or any(other.kernel for other in (*known, new))):
            cx.redeclared(name, at, f"'{name}' is already declared with other parameters")
    elif function.result.unqualified() != new.result.unqualified():
        cx.redeclared(name, at, f"'{name}' is already declared to return '{function.result}'")
    elif new.kernel and len(known) > 1:
        cx.redeclared(name, at, f"the kernel '{name}' cannot be overloaded")
    cx.declare(name, known, at)
    if function is new:
        known.append(new)
    function.kernel |= new.kernel
    function.overloadable |= new.overloadable
    return function


def _same_parameters(one: tree.Function, other: tree.Function) -> bool:
    a, b = ([parameter.type.unqualified() for parameter in f.parameters] for f in (one, other))
    if a == b and one.overloadable and other.overloadable:
        return list(map(overloads.distinction, a)) == list(map(overloads.distinction, b))
    return a == b


def _variables(parameters: list[tree.Declaration]) -> list[tree.Variable]:
    symbols = [parameter.declarators[0].symbol for parameter in parameters]
    return [symbol for symbol in symbols if isinstance(symbol, tree.Variable)]


def _parameters(cx: Context, node: syntax.FunctionOf, *, kernel: bool) -> list[tree.Declaration]:
    found = []
    for parameter in node.parameters:
        (written,) = parameter.declarators
        name, at = (written.name.value, written.at) if written.name else ("", parameter.coord[0])
        specifiers.no_storage(cx, parameter.specifiers, "a parameter")
        base, _ = specifiers.base_type(cx, parameter, in_place=False)
        type_ = specifiers.derive(cx, base, written.derivations)
        if isinstance(type_, Void):
            if name or len(node.parameters) > 1:
                cx.fail(at, "a parameter cannot have the type 'void'")
            break
        if isinstance(type_, Array):
            last = written.derivations[-1] if written.derivations else None
            inside = last.qualifiers if isinstance(last, syntax.ArrayOf) else []
            type_ = specifiers.qualify(cx, specifiers.pointer_to(cx, type_.element), inside)
        _check_parameter(cx, type_, at)
        if kernel:
            _check_kernel_parameter(cx, type_, at)
        attributes.read(cx, [*parameter.specifiers.attributes, *written.attributes], "parameter")
        variable = tree.Variable(name, type_.qualified(space=Space.PRIVATE))
        if name:
            cx.declare(name, variable, at)
        declarator = tree.Declarator(variable, span=written.coord)
        base = base if written.derivations or isinstance(base, Array) else replace(base, space=None)
        found.append(tree.Declaration(named_part(base), [declarator], span=parameter.coord))
    return found


def _check_parameter(cx: Context, type_: Type, at: int) -> None:
    conversions.check_half(cx, type_, at)
    if isinstance(type_, Atomic):
        cx.error(at, f"an '{type_.unqualified()}' is passed by a pointer, not by value")
    if type_.space in (None, Space.PRIVATE):
        return
    if isinstance(type_, ImageType) or type_.unqualified() == SAMPLER:
        cx.tolerate(at, f"a parameter has no address space; '__{type_.space}' is ignored")
    else:
        cx.error(at, f"a parameter cannot be in __{type_.space} memory; is a '*' missing?")


def _check_kernel_parameter(cx: Context, type_: Type, at: int) -> None:
    match type_:
        case Pointer(target) if target.space in (Space.PRIVATE, Space.GENERIC):
            cx.error(at, "a kernel's pointer must be to __global, __constant or __local memory")
        case Pointer(Pointer()) if cx.options.feature_version < 200:
            cx.error(at, "a kernel takes no pointer to a pointer before OpenCL C 2.0")
        case Scalar(name="bool"):
            cx.error(at, "a kernel's parameter cannot have the type 'bool'")
        case Scalar(spelling=spelling) if spelling in _HOST_SIZED:
            cx.tolerate(at, f"a kernel's parameter cannot be '{spelling}'; it is taken as 64 bits")
        case _ if type_.unqualified() == EVENT:
            cx.error(at, "a kernel's parameter cannot have the type 'event_t'")
