"""Prints types and declarations as C. The CUDA target overrides this to keep the author's form.

In C, structs and static variables are defined at file scope when they are first used, and typedefs
and enums are resolved away. So a pass may move code between scopes and functions freely.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..language import tree
from ..language.folding import fold
from ..language.types import Array, Field, Pointer, Record, Space, Struct, Type, innermost
from .marks import spanned

if TYPE_CHECKING:
    from .printer import Printer


def is_read_only(type_: Type) -> bool:
    return type_.const or type_.space == Space.CONSTANT


def attributes(*, packed: bool = False, aligned: int | None = None) -> str:
    words = ["packed"] * packed + [f"aligned({aligned})"] * bool(aligned)
    return f" __attribute__(({', '.join(words)}))" if words else ""


class Declarations:
    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.library = printer.library
        self.namer = printer.namer
        self._defined: set[tree.Symbol] = set()
        self._records: dict[Record, None] = {}
        self._types: list[str] = []
        self._prototypes: list[str] = []
        self._statics: list[str] = []

    def file_scope(self) -> list[str]:
        """The definitions that all that was printed so far needs before it."""
        while pending := [record for record in self._records if record not in self._defined]:
            for record in pending:
                self._define_record(record)
        tags = [f"{record.keyword} {self.namer.of(record)};" for record in self._records]
        return [*["\n".join(tags)] * bool(tags), *self._types, *self._prototypes, *self._statics]

    def type_name(self, type_: Type) -> str:
        return self.declare(type_, "")

    def declare(self, type_: Type, name: str, *, restrict: bool = False) -> str:
        """`name` declared with a type: `const cl_float (*name)[4]`."""
        base, declarator = self.derive(type_, name, restrict=restrict)
        return f"{' '.join(self.specifiers(base))} {declarator}".rstrip()

    def derive(
        self, type_: Type, name: str, *, depth: int = -1, restrict: bool = False
    ) -> tuple[Type, str]:
        """Peels pointers and arrays into a declarator, until a named type or for `depth` layers."""
        while depth and isinstance(type_, Pointer | Array):
            if depth < 0 and self.typedef_name(type_):
                break
            if isinstance(type_, Pointer):
                words = ["const"] * is_read_only(type_) + ["volatile"] * type_.volatile
                name = "*" + " ".join([*words, *["__restrict__"] * restrict, name]).strip()
                type_ = type_.target
            else:
                name = f"({name})" if name.startswith("*") else name
                name, type_ = f"{name}[{self.length(type_)}]", type_.element
            depth, restrict = depth - 1, False
        return type_, name

    def specifiers(self, type_: Type) -> list[str]:
        qualifiers = ["const"] * is_read_only(type_) + ["volatile"] * type_.volatile
        return [*qualifiers, self.typedef_name(type_) or self.base_name(type_)]

    def base_name(self, type_: Type) -> str:
        if not isinstance(type_, Struct):
            return self.library.spell(type_)
        self._records[type_.record] = None
        return f"{type_.record.keyword} {self.namer.of(type_.record)}"

    def typedef_name(self, type_: Type) -> str:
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
            declared = self.declare(named.type, self.namer.of(named))
            self._types.append(f"typedef {declared}{attributes(aligned=named.aligned)};")
        return self.namer.of(named)

    def length(self, array: Array) -> str:
        if array.written:
            return str(fold(array.written, through_variables=True))
        return "" if array.length is None else str(array.length)

    def variable(self, variable: tree.Variable) -> str:
        """The name of a variable, where an expression uses it."""
        return self.hoist(variable) if variable.static else self.namer.of(variable)

    def hoist(self, variable: tree.Variable) -> str:
        """Defines a static variable at file scope, once, and returns its name."""
        name = self.namer.of(variable)
        if variable not in self._defined:
            self._defined.add(variable)
            self.namer.file_scope.add(variable)
            head = (
                f"static {self.declare(variable.type, name)}{attributes(aligned=variable.aligned)}"
            )
            self._prototypes.append(f"{head};")  # initialisers may point to one another
            if variable.initializer:
                value = self.printer.initializers.initializer(variable.initializer, static=True)
                self._statics.append(f"{head} = {value};")
        return name

    def declaration(self, node: tree.Declaration) -> str:
        """A declaration in a function: one line for each automatic variable."""
        lines = []
        for declarator in node.declarators:
            variable = declarator.symbol
            if isinstance(variable, tree.Variable) and not variable.static:
                text = self.declare(variable.type, self.namer.of(variable))
                text += attributes(aligned=variable.aligned)
                if declarator.initializer:
                    text += f" = {self.printer.initializers.initializer(declarator.initializer)}"
                lines.append(spanned(f"{text};", declarator.span))
        return "\n".join(lines)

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
        members = "".join(f"{self._field(field)}\n" for field in record.fields)
        extras = attributes(packed=record.packed, aligned=record.aligned)
        head = f"{record.keyword} __attribute__((may_alias)){extras} {self.namer.of(record)}"
        self._types.append(f"{head} {{\n{members}}};")

    def _field(self, field: Field) -> str:
        self._complete(field.type)
        extras = attributes(packed=field.packed, aligned=field.aligned)
        return f"{self.declare(without_const(field.type), self.namer.of(field))}{extras};"


def without_const(type_: Type) -> Type:
    """The type of an object that the generated code must be able to assign to."""
    if not type_.const:
        return type_
    if isinstance(type_, Array):
        return replace(type_, element=without_const(type_.element), const=False, alias=None)
    return type_.unqualified().qualified(volatile=type_.volatile, space=type_.space)
