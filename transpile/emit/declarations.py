"""Takes types and declarations, and gives them as C. CUDA overrides this to keep their form.

In C, structs and static variables are defined at file scope when they are first used, and typedefs
and enums are resolved away. So a pass may move code between scopes and functions freely.
"""

from __future__ import annotations

from dataclasses import replace

from ..language import tree
from ..language.folding import fold
from ..language.types import Array, Field, Pointer, Record, Space, Struct, Type, innermost
from .code import Code, joined, lines, spanned
from .context import Context


def is_read_only(type_: Type) -> bool:
    return type_.const or type_.space == Space.CONSTANT


def qualifiers(type_: Type) -> list[str]:
    holding = {"const": is_read_only(type_), "volatile": type_.volatile}
    return [word for word, holds in holding.items() if holds]


def attributes(*, packed: bool = False, aligned: int | None = None) -> str:
    words = ["packed"] if packed else []
    if aligned:
        words.append(f"aligned({aligned})")
    return f" __attribute__(({', '.join(words)}))" if words else ""


class Declarations:
    def __init__(self, printer: Context) -> None:
        self.printer = printer
        self.library = printer.library
        self.namer = printer.namer
        self._defined: set[tree.Symbol] = set()
        self._records: dict[Record, None] = {}
        self._types: list[Code] = []
        self._prototypes: list[Code] = []
        self._statics: list[Code] = []

    def file_scope(self) -> list[Code]:
        """The definitions that all that was printed so far needs before it."""
        while pending := [record for record in self._records if record not in self._defined]:
            for record in pending:
                self._define_record(record)
        tags = lines(*((self._tag(record), ";") for record in self._records))
        return [tags, *self._types, *self._prototypes, *self._statics]

    def type_name(self, type_: Type) -> Code:
        return self.declare(type_, "")

    def declare(self, type_: Type, name: Code) -> Code:
        """`name` declared with a type: `const cl_float (*name)[4]`."""
        base, declarator = self.derive(type_, name)
        return joined(" ", [*self.specifiers(base), declarator])

    def derive(
        self, type_: Type, name: Code, *, depth: int = -1, restrict: bool = False
    ) -> tuple[Type, Code]:
        """Peels pointers and arrays into a declarator, until a named type or for `depth` layers."""
        is_pointer = False
        while depth and isinstance(type_, Pointer | Array):
            if depth < 0 and self.typedef_name(type_):
                break
            if isinstance(type_, Pointer):
                words = [*qualifiers(type_), "__restrict__" if restrict else "", name]
                name, type_, is_pointer = ("*", joined(" ", words)), type_.target, True
            else:
                name = (("(", name, ")") if is_pointer else name), "[", self.length(type_), "]"
                type_, is_pointer = type_.element, False
            depth, restrict = depth - 1, False
        return type_, name

    def specifiers(self, type_: Type) -> list[Code]:
        return [*qualifiers(type_), self.typedef_name(type_) or self.base_name(type_)]

    def base_name(self, type_: Type) -> Code:
        if not isinstance(type_, Struct):
            return self.library.spell(type_)
        self._records[type_.record] = None
        return self._tag(type_.record)

    def typedef_name(self, type_: Type) -> Code:
        """Only a typedef that changes alignment is kept."""
        named = type_.alias
        while named and not named.aligned:
            named = named.type.alias
        if not named:
            return ""
        if named not in self._defined:
            self._defined.add(named)
            self.namer.file_scope.add(named)
            self._complete(named.type)
            self._types.append(("typedef ", self.declared(named), ";"))
        return self.namer.of(named)

    def declared(self, symbol: tree.Variable | tree.Typedef) -> Code:
        """A symbol with its type and its alignment."""
        return self.declare(symbol.type, self.namer.of(symbol)), attributes(aligned=symbol.aligned)

    def length(self, array: Array) -> Code:
        if array.written:
            return str(fold(array.written, through_variables=True))
        return "" if array.length is None else str(array.length)

    def variable(self, variable: tree.Variable) -> Code:
        """The name of a variable that an expression uses. A static one is defined, once."""
        name = self.namer.of(variable)
        if variable.static and variable not in self._defined:
            self._defined.add(variable)
            self.namer.file_scope.add(variable)
            head = "static ", self.declared(variable)
            self._prototypes.append((head, ";"))  # initialisers may point to one another
            if variable.initializer:
                value = self.printer.initializer(variable.initializer)
                self._statics.append((head, " = ", value, ";"))
        return name

    def automatic(self, node: tree.Declaration) -> list[tuple[tree.Variable, tree.Declarator]]:
        """The variables of a declaration that are printed where it stands."""
        found = ((declarator.symbol, declarator) for declarator in node.declarators)
        return [(v, d) for v, d in found if isinstance(v, tree.Variable) and not v.static]

    def declaration(self, node: tree.Declaration) -> Code:
        """A declaration in a function: one line for each automatic variable."""
        each = []
        for variable, declarator in self.automatic(node):
            code = self.declared(variable)
            if declarator.initializer:
                code = code, " = ", self.printer.initializer(declarator.initializer)
            each.append(spanned((code, ";"), declarator.span))
        return lines(*each)

    def _tag(self, record: Record) -> Code:
        return f"{record.keyword} ", self.namer.of(record)

    def _complete(self, type_: Type) -> None:
        if isinstance(element := innermost(type_), Struct):
            self._records[element.record] = None
            self._define_record(element.record)

    def _define_record(self, record: Record) -> None:
        if record in self._defined:
            return
        self._defined.add(record)
        if record.fields is None:
            return
        members = [self._field(field) for field in record.fields]
        extras = attributes(packed=record.packed, aligned=record.aligned)
        head = f"{record.keyword} __attribute__((may_alias)){extras} ", self.namer.of(record), " {"
        self._types.append(lines(head, *members, "};"))

    def _field(self, field: Field) -> Code:
        self._complete(field.type)
        extras = attributes(packed=field.packed, aligned=field.aligned)
        return self.declare(without_const(field.type), self.namer.of(field)), extras, ";"


def without_const(type_: Type) -> Type:
    """The type of an object that the generated code must be able to assign to."""
    if not type_.const:
        return type_
    if isinstance(type_, Array):
        return replace(type_, element=without_const(type_.element), const=False, alias=None)
    return type_.unqualified().qualified(volatile=type_.volatile, space=type_.space)
