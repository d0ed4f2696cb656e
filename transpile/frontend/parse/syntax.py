"""What the parser hands to the checker, beside pycparser's expressions and statements.

Declarations have nodes of their own, because pycparser's split `int a, b;` in two and lose where
each part stood. Every node has a `coord`. It is the node's span, except in those of pycparser's
expressions that end in an operand or a suffix: there only its start is right.
"""

from __future__ import annotations

from dataclasses import field
from typing import Any

from ...language.classes import node
from ...language.source import Span

Node = Any
"""An expression or a statement: one of `pycparser.c_ast`, or of this module."""


@node
class Lexeme:
    """A token as pycparser sees it."""

    type: str
    value: str
    index: int  # among the preprocessed tokens


@node
class Attribute:
    name: str  # without the underscores of `__packed__`
    arguments: list[Node]  # expressions, or a `Declaration` for a type
    at: int


@node
class Enumerator:
    name: Lexeme
    value: Node | None
    coord: Span


@node
class Tag:
    """A struct, union or enum. It has no members unless it is defined here."""

    keyword: str
    name: Lexeme | None
    members: list[Node] | None
    attributes: list[Attribute]
    coord: Span


@node
class TypeOf:
    operand: Node  # an expression, or a `Declaration` for a type
    coord: Span


@node
class Specifiers:
    at: int
    types: list[Lexeme | Tag | TypeOf] = field(default_factory=list)
    qualifiers: list[Lexeme] = field(default_factory=list)
    storage: list[Lexeme] = field(default_factory=list)  # with `inline` and `kernel`
    attributes: list[Attribute] = field(default_factory=list)


@node
class PointerTo:
    qualifiers: list[Lexeme]
    at: int


@node
class ArrayOf:
    length: Node | None
    qualifiers: list[Lexeme]
    at: int


@node
class FunctionOf:
    parameters: list[Declaration]
    ellipsis: Lexeme | None
    at: int


Derivation = PointerTo | ArrayOf | FunctionOf


@node
class Declarator:
    name: Lexeme | None
    derivations: list[Derivation]  # in the order that they apply to the specifiers' type
    attributes: list[Attribute]
    coord: Span
    initializer: Node | None = None
    bit_field: Lexeme | None = None  # its colon

    @property
    def at(self) -> int:
        return self.name.index if self.name else self.coord[0]

    @property
    def function(self) -> FunctionOf | None:
        last = self.derivations[-1] if self.derivations else None
        return last if isinstance(last, FunctionOf) else None


@node
class Declaration:
    """Also a parameter, or a type name, which has one declarator with no name."""

    specifiers: Specifiers
    declarators: list[Declarator]
    coord: Span
    body: Node | None = None  # makes it a function's definition


@node
class Paren:
    inner: Node
    coord: Span


@node
class StatementExpr:
    body: Node
    coord: Span


@node
class Strings:
    pieces: list[Lexeme]
    coord: Span


@node
class Measure:
    op: str
    operand: Node  # an expression, or a `Declaration` for a type
    coord: Span


@node
class TypeCall:
    """A call of one of clang's built-ins that take a type: `__builtin_astype(x, int)`."""

    name: str
    operands: list[Node]  # expressions, or a `Declaration` for a type
    coord: Span


@node
class IndexDesignator:
    """`[first]` or `[first ... last]`."""

    first: Node
    last: Node | None
    coord: Span


@node
class ExprStmt:
    expr: Node | None
    coord: Span


@node
class Labelled:
    """After a name, `case` or `default`. A label before a declaration or a `}` has no body."""

    label: Lexeme
    values: list[Node]  # one for a case, two for a range
    body: Node | None
    coord: Span


@node
class Attributed:
    attributes: list[Attribute]
    body: Node
    coord: Span


@node
class AsmOperand:
    name: str
    constraint: Strings
    value: Node
    coord: Span


@node
class Asm:
    template: Strings
    sections: list[list[Node]]  # after each colon: outputs, inputs, and the clobbers as strings
    volatile: bool
    coord: Span


@node
class Skipped:
    """What recovery from a syntax error passed over. It may have declared any of its names."""

    names: set[str]
    coord: Span
