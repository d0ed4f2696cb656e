"""The typed tree: what the checker builds, the analyses read and the targets print.

It keeps the shape of the source (parentheses, declarations of several names, the spelling of
literals), and adds what the source leaves unsaid:

- Every expression has its type. An lvalue's type has its qualifiers and address space.
- Every conversion is a `Cast`: promotions, the usual arithmetic conversions, assignment,
  arguments, returns, initialisers, a scalar widened to a vector, an array decaying to a pointer.
  Dropping the qualifiers of a value that is read is not a conversion, and a condition is left as
  the scalar or pointer that it is.
- Every name refers to its symbol, and every call to its function or built-in overload.

Nodes and symbols compare by identity. A node's `span` is its range of preprocessed tokens; one
that a pass made up has none. Passes build new nodes and never change the checker's.

`Node`, `Expr` and the symbols that a type can mention are defined with the types.
"""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING

from .classes import frozen, node
from .source import Span, Token
from .types import Enumeration as Enumeration
from .types import Enumerator as Enumerator
from .types import Expr as Expr
from .types import Field, Record, Type
from .types import Node as Node
from .types import Typedef as Typedef

if TYPE_CHECKING:
    from .builtins import Overload
    from .diagnostics import Diagnostic
    from .options import Options
    from .preprocessed import Preprocessed


@frozen
class FloatMode:
    """The floating-point pragmas in force where an operation stands."""

    rounding: str = "rte"  # or "rtz", "rtp", "rtn"
    contract: str = "default"  # "on" (within one expression only) or "off" after a pragma


DEFAULT_MODE = FloatMode()

# Symbols


@node
class Variable:
    """A variable or a parameter. Redeclarations share one."""

    name: str  # empty for a parameter without a name
    type: Type  # complete, with its address space; an array parameter's is a pointer
    aligned: int | None = None
    static: bool = False  # one per program: at file scope, `static`, or `__constant`
    synthetic: bool = False  # made up by a pass; the namer gives it a name of its own
    initializer: Expr | None = field(default=None, repr=False)  # of its definition


@node
class Label:
    name: str
    synthetic: bool = False


@node
class Function:
    """A function or a kernel. Its prototypes and its definition share one."""

    name: str
    result: Type
    parameters: list[Variable]  # the definition's, once there is one
    kernel: bool = False
    overloadable: bool = False
    inlining: str = ""  # "always_inline" or "noinline", from an attribute
    required_size: tuple[int, int, int] | None = None
    size_hint: tuple[int, int, int] | None = None
    type_hint: Type | None = None  # `vec_type_hint`
    sub_group_size: int | None = None  # a kernel's `intel_reqd_sub_group_size`: 1, 2, 4 ... 32
    body: Block | None = field(default=None, repr=False)
    span: Span | None = None  # its name in the definition, or else in the first prototype


Symbol = Variable | Typedef | Enumeration | Enumerator | Label | Function | Record | Field


# Expressions


@node
class Literal(Expr):
    """A number, a character constant, `true` or `false`. A float is rounded to its type."""

    value: int | float
    text: str = ""  # as written


@node
class String(Expr):
    value: bytes  # without the closing zero
    pieces: tuple[str, ...] = ()  # the adjacent literals, as written


@node
class Name(Expr):
    symbol: Variable | Enumerator


@node
class Paren(Expr):
    inner: Expr


@node
class Unary(Expr):
    op: str  # + - ~ !
    operand: Expr


@node
class AddressOf(Expr):
    operand: Expr


@node
class Deref(Expr):
    operand: Expr


@node
class Step(Expr):
    op: str  # ++ --
    operand: Expr
    postfix: bool
    mode: FloatMode = DEFAULT_MODE


@node
class Binary(Expr):
    """Both operands have one type, but for pointer arithmetic, scalar shifts and scalar && ||.

    The count of a vector shift is cast to the vector's type.
    """

    op: str
    left: Expr
    right: Expr
    mode: FloatMode = DEFAULT_MODE


@node
class Assign(Expr):
    """`target = value`, or with an `op` such as "+", `target += value`.

    A compound assignment converts the target to `operation`, applies `op` as `Binary` would to
    that and `value`, which is already cast, and converts back.
    """

    op: str
    target: Expr
    value: Expr
    operation: Type | None = None
    mode: FloatMode = DEFAULT_MODE


@node
class Conditional(Expr):
    """Both arms have the result's type. `a ?: b` has no `then`. A vector condition selects."""

    condition: Expr
    then: Expr | None
    otherwise: Expr


@node
class Comma(Expr):
    left: Expr
    right: Expr


@node
class Cast(Expr):
    """A scalar that becomes a vector is first cast, implicitly, to the vector's element type."""

    operand: Expr
    implicit: bool = True
    mode: FloatMode = DEFAULT_MODE


@node
class Index(Expr):
    """`base` is a pointer, an array (which does not decay here) or a vector, even in `1[p]`."""

    base: Expr
    index: Expr


@node
class Member(Expr):
    """A member of an anonymous struct is reached through a `Member` for the nameless field."""

    base: Expr
    field: Field
    arrow: bool = False


@node
class Swizzle(Expr):
    """Components of a vector. Lane 3 of a 3-component vector, from `.hi`, is its padding."""

    base: Expr
    lanes: tuple[int, ...]
    arrow: bool = False


@node
class VectorLiteral(Expr):
    """`(float4)(v.xy, 0, 1)`. Scalar parts are cast to the element type; a lone one is repeated."""

    parts: list[Expr]


@node
class InitList(Expr):
    """The initialiser of an array, struct, union or vector, with designators and elision resolved.

    `items[k]` initialises element, field or lane `positions[k]`. Positions rise, and what they
    leave out is zero. Braces around a scalar are dropped.
    """

    positions: list[int]
    items: list[Expr]


@node
class CompoundLiteral(Expr):
    initializer: Expr


@node
class Call(Expr):
    function: Function
    arguments: list[Expr]


@node
class BuiltinCall(Expr):
    """The arguments of `printf` after the format are left in their own types."""

    overload: Overload
    arguments: list[Expr]
    mode: FloatMode = DEFAULT_MODE


@node
class Measure(Expr):
    """`sizeof`, `_Alignof`, `vec_step` or `offsetof`. The operand is not evaluated: no child."""

    op: str
    measured: Type
    value: int
    written: Expr | None = None  # the operand, if it was an expression


@node
class StatementExpr(Expr):
    """`({ ... })`. Its value is that of the last statement, unless its type is `void`."""

    body: Block


# Statements


@node
class Stmt(Node):
    pass


@node
class Block(Stmt):
    statements: list[Stmt]


@node
class ExprStmt(Stmt):
    expr: Expr | None  # None for a lone semicolon


@node
class If(Stmt):
    condition: Expr
    then: Stmt
    otherwise: Stmt | None = None


@node
class Switch(Stmt):
    value: Expr  # promoted
    body: Stmt


@node
class Case(Stmt):
    """`case value:`, `case value ... last:`, or with neither `default:`, and one statement."""

    value: Expr | None  # cast to the type of the switch's value
    last: Expr | None
    body: Stmt


@node
class Loop(Stmt):
    unroll: int | None = field(default=None, kw_only=True)  # a hint; 0 asks for all the way


@node
class While(Loop):
    condition: Expr
    body: Stmt


@node
class DoWhile(Loop):
    body: Stmt
    condition: Expr


@node
class For(Loop):
    start: Declaration | ExprStmt
    condition: Expr | None
    step: Expr | None
    body: Stmt


@node
class Break(Stmt):
    pass


@node
class Continue(Stmt):
    pass


@node
class Return(Stmt):
    value: Expr | None = None


@node
class Goto(Stmt):
    label: Label


@node
class Labelled(Stmt):
    label: Label
    body: Stmt


@node
class AsmOperand(Node):
    """A scalar or a pointer, in its own type, which may be narrower than its register.

    The value for "n" or "i" is a constant, or becomes one when its function is inlined.
    """

    constraint: str  # as written, with its quotes
    value: Expr
    name: str = ""  # from `[name]`


@node
class Asm(Stmt):
    template: String
    outputs: list[AsmOperand]
    inputs: list[AsmOperand]
    clobbers: list[str]
    volatile: bool
    extended: bool  # it has a colon, so `%` is special in the template


# Declarations


@node
class RecordDefinition(Node):
    """`struct s { ... }`. The members' declarators name `Field`s."""

    record: Record
    members: list[Declaration]


@node
class EnumeratorDefinition(Node):
    enumerator: Enumerator
    value: Expr | None


@node
class EnumDefinition(Node):
    enumeration: Enumeration
    enumerators: list[EnumeratorDefinition]


@node
class Declarator(Node):
    """One name of a declaration. A prototype has the parameters as it wrote them."""

    symbol: Variable | Typedef | Function | Field
    initializer: Expr | None = None
    parameters: list[Declaration] = field(default_factory=list)


@node
class Declaration(Stmt):
    """Specifiers and the names that they declare, with the closing semicolon if there is one.

    Each symbol's type is `base` under the pointers and arrays of its declarator. A parameter is a
    declaration of one variable. A struct or enum defined in a cast or a `sizeof` becomes a
    declaration of its own, before the statement that holds it.
    """

    base: Type
    declarators: list[Declarator]
    storage: tuple[str, ...] = ()  # of "typedef", "static", "extern", "inline"
    definition: RecordDefinition | EnumDefinition | None = None


@node
class FunctionDefinition(Node):
    function: Function
    head: Declaration  # one declarator, whose parameters declare `function.parameters`
    body: Block


@node
class Program:
    """A checked translation unit.

    Functions may be recursive. Every function and variable that a kernel reaches is defined; a
    function that no kernel reaches may use one that is only declared.
    """

    items: list[Declaration | FunctionDefinition]
    source: Preprocessed
    options: Options
    diagnostics: list[Diagnostic]  # the warnings
    extensions: frozenset[str]  # those that the program enables or uses
    folded: list[Expr]  # constants whose value the checker used

    @property
    def tokens(self) -> list[Token]:
        return self.source.tokens

    @property
    def functions(self) -> list[Function]:
        return [item.function for item in self.items if isinstance(item, FunctionDefinition)]

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions if function.kernel]
