"""The nodes that CUDA C++ has beyond OpenCL C. Passes make them, and print/ spells them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

from ..language import classes, tree
from ..language.types import Array, Field, Pointer, Space, Type, named_part
from ..language.walk import children, map_children
from ..lower.helpers import Choice as Choice
from ..lower.helpers import Helper as Helper
from ..lower.helpers import Intrinsic as Intrinsic

F = TypeVar("F", bound=tree.FunctionDefinition)


@classes.frozen
class Native(Type):
    """A struct that a helper defines. With an `argument`, the helper is a class template."""

    helper: Helper
    argument: Type | None = None

    @property
    def size(self) -> int:
        return 0  # only C++ knows it


RANGE = Native(Helper("types.range"))
PLACE = Native(Helper("work_item.place"))


@classes.frozen
class Reference(Pointer):
    """`T &`. Only a declaration has this type: a use of the name has the type `T`."""


@classes.node
class Path(tree.Expr):
    """A member of a `Native` struct or of an image. With no base, a name such as `threadIdx.x`."""

    base: tree.Expr | None
    text: str | Helper


@classes.node
class Widened(tree.Cast):
    """A work-item's id or size, which CUDA has in 32 bits, as the `size_t` that OpenCL gives."""


@classes.node
class Boxed(tree.Expr):
    """`(box = {initializer}).value`: a compound literal that lives as long as a variable."""

    box: tree.Variable
    initializer: tree.Expr


@classes.node
class Sequence(tree.Stmt):
    """What one statement or item became. Unlike a block, it opens no scope."""

    statements: list[tree.Stmt]


@classes.node
class Lambda(tree.Stmt):
    """A block that `return` leaves without leaving the function."""

    body: tree.Block


@classes.node
class Template(tree.Stmt):
    """An entry of templates/ around statements. It gets their code, the names, then `values`."""

    entry: str
    statements: list[tree.Stmt]
    names: tuple[tree.Variable, ...] = ()
    values: tuple[object, ...] = ()


@classes.node
class Bundled(tree.FunctionDefinition):
    """A kernel's body for several work-items at once."""


@classes.node
class Entry(tree.FunctionDefinition):
    """A `__global__` function of a kernel."""

    range: tree.Variable  # a parameter, if the kernel takes one
    place: tree.Variable  # for a pass to declare, if a thread runs several work-items
    bounds: tuple[int, ...] = ()  # `__launch_bounds__`
    comment: str = ""


def parameters_of(item: tree.FunctionDefinition) -> list[tree.Variable]:
    """Those that its head declares, hidden ones too."""
    declared = (d.symbol for p in item.head.declarators[0].parameters for d in p.declarators)
    return [symbol for symbol in declared if isinstance(symbol, tree.Variable)]


def reshaped(
    item: F,
    opening: Iterable[tree.Stmt] = (),
    parameters: Mapping[tree.Variable, tree.Variable] = {},
    added: Iterable[tree.Variable] = (),
) -> F:
    """With statements before its own, some parameters in place of others, and more after them."""
    (declarator,) = item.head.declarators
    declared = [
        replace(declare(parameters[variable]), span=written.span)
        if variable in parameters
        else written
        for variable, written in zip(parameters_of(item), declarator.parameters, strict=True)
    ]
    declarator = replace(declarator, parameters=[*declared, *map(declare, added)])
    body = replace(item.body, statements=[*opening, *item.body.statements])
    return replace(item, head=replace(item.head, declarators=[declarator]), body=body)


def substituted(node: Any, values: Mapping[tree.Variable, tree.Expr]) -> Any:
    """With an expression in place of each use of some variables, also inside `sizeof`."""
    match node:
        case tree.Name(tree.Variable() as variable) if variable in values:
            return replace(values[variable], span=node.span)
        case tree.Measure(written=tree.Expr() as written):
            return replace(node, written=substituted(written, values))
    return map_children(node, lambda child: substituted(child, values))


def name(variable: tree.Variable) -> tree.Name:
    type_ = variable.type
    return tree.Name(variable, type=type_.target if isinstance(type_, Reference) else type_)


def temporary(stem: str, type_: Type) -> tree.Variable:
    """A private variable, which the namer keeps apart from the author's."""
    return tree.Variable(stem, type_.qualified(space=Space.PRIVATE), synthetic=True)


def declare(variable: tree.Variable, value: tree.Expr | None = None) -> tree.Declaration:
    return tree.Declaration(named_part(variable.type), [tree.Declarator(variable, value)])


def assign(target: tree.Expr, value: tree.Expr, op: str = "") -> tree.ExprStmt:
    type_ = target.type.unqualified()
    return tree.ExprStmt(tree.Assign(op, target, value, type_ if op else None, type=type_))


def cast(value: tree.Expr, type_: Type) -> tree.Cast:
    """A conversion that is written out."""
    return tree.Cast(value, implicit=False, type=type_.unqualified())


def split(
    node: tree.Declaration, apart: Callable[[tree.Declarator], list[tree.Stmt] | None]
) -> tree.Stmt:
    """The declaration, with the statements that `apart` gives in place of some of its names."""
    replacements = {declarator: apart(declarator) for declarator in node.declarators}
    if all(replacement is None for replacement in replacements.values()):
        return node
    parts: list[tree.Stmt] = []
    if node.definition:
        parts.append(tree.Declaration(node.base, [], definition=node.definition))
    for stays, run in groupby(node.declarators, lambda d: replacements[d] is None):
        if stays:
            parts.append(tree.Declaration(node.base, list(run), node.storage))
        else:
            parts += [part for declarator in run for part in replacements[declarator] or ()]
    return Sequence(parts, span=node.span)


def declared(node: tree.Node) -> Iterator[tree.Symbol]:
    """The ordinary names that a statement or an item brings into its scope."""
    if isinstance(node, tree.Declarator):
        yield from () if isinstance(node.symbol, Field) else [node.symbol]
    elif isinstance(node, tree.EnumeratorDefinition):
        yield node.enumerator
    elif isinstance(node, _DECLARING):
        for child in children(node):
            yield from declared(child)


def depth(type_: Type) -> int:
    """How many pointers and arrays a type is made of."""
    if isinstance(type_, Pointer | Array):
        return 1 + depth(type_.target if isinstance(type_, Pointer) else type_.element)
    return 0


_DECLARING = (tree.Declaration, tree.RecordDefinition, tree.EnumDefinition, Sequence, Template)
