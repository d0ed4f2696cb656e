"""Declarations in CUDA C++, where and as the author wrote them.

What changes: address spaces become CUDA's, an enum's type becomes `int` (C++ converts no integer
to an enum), a struct defined inside another moves before it (C++ would nest its name), and an
initialiser that C++ cannot write or jump past becomes assignments.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from ...emit.declarations import Declarations, attributes, is_read_only, without_const
from ...emit.expressions import Expressions
from ...emit.marks import spanned, unmarked
from ...language import tree
from ...language.types import INT, Array, Field, Pointer, Scalar, Space, Struct, Type, innermost
from ...language.walk import without_spans
from ..legalize import unions
from ..legalize.enumerators import depends_on_signs
from .statements import jumping

if TYPE_CHECKING:
    from ...emit.printer import Printer
    from .printer import CudaPrinter

_SHORT_NAMES = ("uchar", "ushort", "uint")
_C_WORDS = frozenset({"unsigned", "signed", "short", "int"})
_SPACES = frozenset(prefix + space for space in Space for prefix in ("", "__"))


class CudaDeclarations(Declarations):
    printer: CudaPrinter

    def __init__(self, printer: Printer) -> None:
        super().__init__(printer)
        self.bypassed: set[tree.Declaration] = set()
        self.writable: set[tree.Variable] = set()  # the generated code assigns to them
        self.hoisted: list[str] = []  # to stand before the item being printed
        self._as_bytes: set[tree.Variable] = set()
        self._moved: set[tree.Node] = set()  # definitions printed before the struct that has them
        self._as_written = False

    # Types

    def file_scope(self) -> list[str]:
        return []

    def type_name(self, type_: Type) -> str:
        if isinstance(type_, Scalar) and type_.spelling in ("size_t", "ptrdiff_t"):
            return self.typedef_name(type_) or type_.spelling
        return super().type_name(type_)

    def specifiers(self, type_: Type) -> list[str]:
        named = type_.alias.type if type_.alias else None
        const = is_read_only(type_) and not (named and is_read_only(named))
        volatile = type_.volatile and not (named and named.volatile)
        base = self.typedef_name(type_) or self.base_name(type_)
        return [*["const"] * const, *["volatile"] * volatile, base]

    def typedef_name(self, type_: Type) -> str:
        return self.namer.of(type_.alias) if type_.alias else ""

    def base_name(self, type_: Type) -> str:
        if isinstance(type_, Struct):
            return f"{type_.record.keyword} {self.namer.of(type_.record)}"
        if isinstance(type_, Scalar) and type_.spelling:
            if type_.spelling in _SHORT_NAMES:
                return self.library.use("types.short_name", type_.element, name=type_.spelling)
            if _C_WORDS.issuperset(type_.spelling.split()):
                return type_.spelling
        return self.library.spell(type_)

    def length(self, array: Array) -> str:
        if not self._as_written:
            return super().length(array)
        return self.printer.expressions.constant(array.written).text if array.written else ""

    # Variables

    def variable(self, variable: tree.Variable) -> str:
        name = self.namer.of(variable)
        if variable in self._as_bytes:
            return f"(*({self.type_name(Pointer(variable.type))}){name})"
        return name

    def hoist(self, variable: tree.Variable) -> str:
        declarator = tree.Declarator(variable, variable.initializer)
        node = tree.Declaration(innermost(variable.type), [declarator])
        self.hoisted.append(unmarked(self.declaration(node, outermost=True)))
        return self.variable(variable)

    def declaration(self, node: tree.Declaration, *, outermost: bool = False) -> str:
        """One declaration, or several where its names need different specifiers."""
        if outermost:
            self.namer.file_scope.update(_declared(node))
        lines = self._nested_definitions(node)
        early = self.printer.symbols.early
        declarators = [early.get(d, d) for d in node.declarators if self._is_needed(d, node)]
        definition = self._definition(node)
        apart = isinstance(node.definition, tree.EnumDefinition) or any(
            self._special(declarator, node) for declarator in declarators
        )
        if definition and (apart or not declarators):
            lines.append(f"{definition};")
            definition = ""
        elif not node.declarators and isinstance(node.base, Struct) and not node.base.alias:
            lines.append(f"{self.base_name(node.base)};")
        for (storage, special), run in groupby(
            declarators, lambda d: (self._storage(d, outermost), self._special(d, node))
        ):
            group = list(run)
            if special:
                lines += [self._apart(declarator, storage, special) for declarator in group]
                continue
            words = " ".join([*storage, *self._base(node, group, definition)]).lstrip()
            line = f"{words} {', '.join(self.declarator(d, node) for d in group)};"
            lines.append(f"namespace {{ {line} }}" if self._is_forward(group[0]) else line)
            definition = ""
        return "\n".join(lines)

    def parameter(self, node: tree.Declaration) -> str:
        (declarator,) = node.declarators
        words = " ".join(self._base(node, [declarator], ""))
        return spanned(f"{words} {self.declarator(declarator, node)}".rstrip(), node.span)

    def function_head(self, node: tree.Declaration, name: str, parameters: list[str]) -> str:
        """The result type and the declarator; the caller puts the storage before them."""
        (declarator,) = node.declarators
        assert isinstance(declarator.symbol, tree.Function)
        result = declarator.symbol.result
        depth = _depth(result) - _depth(node.base)
        _, text = self.derive(result, f"{name}({', '.join(parameters)})", depth=depth)
        return f"{' '.join(self._base(node, [declarator], ''))} {spanned(text, declarator.span)}"

    def declarator(self, declarator: tree.Declarator, node: tree.Declaration) -> str:
        symbol, value = declarator.symbol, declarator.initializer
        assert not isinstance(symbol, tree.Function)
        type_ = self._type_of(symbol)
        restrict = isinstance(symbol, tree.Variable) and symbol in self.printer.plan.restricted
        name = self.namer.of(symbol) if symbol.name else ""
        self._as_written = bool(declarator.span) and "extern" not in node.storage
        depth = _depth(type_) - _depth(self._base_for(symbol, node))
        if isinstance(type_, Pointer) and (length := self._written_length(declarator, restrict)):
            name, type_, depth = f"{name}{length}", type_.target, depth - 1
        _, text = self.derive(type_, name, depth=depth, restrict=restrict)
        self._as_written = False
        text += attributes(
            packed=isinstance(symbol, Field) and symbol.packed, aligned=symbol.aligned
        )
        static = isinstance(symbol, tree.Variable) and symbol.static
        if value:
            text += f" = {self.printer.initializers.initializer(value, static=static)}"
        elif static and is_read_only(type_) and not self._is_forward(declarator):
            text += " = {}"
        return spanned(text, declarator.span)

    def _written_length(self, declarator: tree.Declarator, restrict: bool) -> str:
        """The `[9]` or `[]` of a parameter that is written as an array, and is a plain pointer."""
        symbol, span = declarator.symbol, declarator.span
        assert not isinstance(symbol, tree.Function)
        if restrict or not span or symbol.type.const or symbol.type.volatile:
            return ""
        texts = [token.text for token in self.printer.program.tokens[span[0] : span[1]][:8]]
        written = re.match(rf"(?:\* )*{re.escape(symbol.name)} \[ ([1-9]\d* )?\]", " ".join(texts))
        return f"[{(written[1] or '').strip()}]" if written else ""

    def _type_of(self, symbol: tree.Variable | tree.Typedef | Field) -> Type:
        """C++ cannot assign a struct with a `const` member, nor leave a `const` uninitialised."""
        unset = isinstance(symbol, tree.Variable) and self.printer.symbols.is_never_set(symbol)
        if isinstance(symbol, Field) or symbol in self.writable or unset:
            return without_const(symbol.type)
        return symbol.type

    def _base_for(self, symbol: tree.Symbol, node: tree.Declaration) -> Type:
        """A typedef's array is spelt out where its elements must lose their `const`."""
        loses = isinstance(symbol, tree.Variable | Field) and self._type_of(symbol) != symbol.type
        return innermost(node.base) if loses else node.base

    def _base(
        self, node: tree.Declaration, group: list[tree.Declarator], definition: str
    ) -> list[str]:
        """The type's specifiers, with qualifiers on the side where the author put them."""
        first = group[0].symbol
        base = self._base_for(first, node)
        if not isinstance(first, tree.Function):
            own = self._type_of(first)
            if _depth(innermost(own)) == _depth(innermost(base)) and own.const != first.type.const:
                base = without_const(base)
            while _depth(own) > _depth(base):
                own = own.target if isinstance(own, Pointer) else _element(own)
            base = base.qualified(space=own.space) if own.space == Space.CONSTANT else base
        temporary = isinstance(first, tree.Variable) and first.synthetic and not first.static
        braced = isinstance(group[0].initializer, tree.InitList)
        if temporary and isinstance(_leaf(base), Struct) and not braced:
            return ["auto"]
        *qualifiers, name = self.specifiers(base) if not definition else [*_qualifiers(base), ""]
        if all(self.printer.symbols.may_be_size_t(d.symbol) for d in group):
            name = self.type_name(base.unqualified()) if isinstance(base, Scalar) else name
        after = self._trailing_words(node)
        before = [word for word in qualifiers if word not in after]
        return [*before, definition or name, *(word for word in qualifiers if word in after)]

    def _trailing_words(self, node: tree.Declaration) -> set[str]:
        found: set[str] = set()
        if node.span and (span := node.declarators[0].span):
            for token in reversed(self.printer.program.tokens[node.span[0] : span[0]]):
                if token.text not in _SPACES and token.text not in ("const", "volatile"):
                    break
                found.add(token.text)
        return found

    def _storage(self, declarator: tree.Declarator, outermost: bool) -> tuple[str, ...]:
        symbol = declarator.symbol
        if isinstance(symbol, tree.Typedef):
            return ("typedef",)
        assert not isinstance(symbol, tree.Function)
        if isinstance(symbol, Field) or symbol.type.space == Space.PRIVATE:
            # An empty word parts the names whose `const` must go from those whose need not.
            return ("",) if self._type_of(symbol) != symbol.type else ()
        if symbol.static and self._is_forward(declarator):
            if not self.printer.plan.variant:  # NVRTC takes it
                self.printer.refuse(
                    declarator,
                    f"nvcc cannot declare '{symbol.name}' before its value, which needs something "
                    "that is declared in between; move its definition here",
                )
            return ("__device__",) if declarator.initializer else ("extern", "__device__")
        if symbol.static:
            return ("static", "__device__") if outermost else ("static",)
        return ("__shared__",)

    def _is_forward(self, declarator: tree.Declarator) -> bool:
        """Only a nameless namespace lets C++ declare an internal variable before defining it."""
        return declarator.symbol in self.printer.symbols.forward

    def _is_needed(self, declarator: tree.Declarator, node: tree.Declaration) -> bool:
        symbol = declarator.symbol
        if isinstance(symbol, tree.Function):
            if prototype := self.printer.prototype(replace(node, declarators=[declarator])):
                self.hoisted.append(unmarked(prototype))
            return False
        return declarator not in self.printer.symbols.redundant

    def _special(self, declarator: tree.Declarator, node: tree.Declaration) -> str:
        symbol, value = declarator.symbol, declarator.initializer
        if not isinstance(symbol, tree.Variable):
            return ""
        if symbol in self.printer.plan.dynamic_offsets:
            return "dynamic"
        if value and symbol.static:
            return "bytes" if unions.needs_assignments(value) else ""
        if value and (node in self.bypassed or _has_late_union(value) or jumping(value)):
            return "assigned"
        return ""

    def _apart(self, declarator: tree.Declarator, storage: tuple[str, ...], special: str) -> str:
        variable, value, printer = declarator.symbol, declarator.initializer, self.printer
        assert isinstance(variable, tree.Variable)
        name, type_ = self.namer.of(variable), variable.type
        if special == "dynamic":
            memory, offset = (
                self.library.use("types.local_memory"),
                printer.plan.dynamic_offsets[variable],
            )
            return f"auto &{name} = *({self.type_name(Pointer(type_))})({memory} + {offset});"
        assert value
        if special == "bytes":
            image = unions.byte_image(variable, value)
            if image is None:
                printer.refuse(value, "CUDA cannot mix addresses with this union's initialiser")
            printer.rely_on(value)
            self._as_bytes.add(variable)
            words = " ".join([*storage, *["const"] * is_read_only(type_), "unsigned char"])
            aligned = attributes(aligned=max(type_.alignment, variable.aligned or 1))
            return (
                f"{words} {name}[]{aligned} = {printer.initializers.join(list(map(str, image)))};"
            )
        lines = [
            f"{self.declare(without_const(type_), name)}{attributes(aligned=variable.aligned)};"
        ]
        if isinstance(value, tree.InitList) or isinstance(type_, Array):
            lines.append(f"{self.library.use('operators.clear')}({name});")
            value = without_spans(value)
        for place, part, _ in unions.parts(tree.Name(variable, type=type_), value):
            store = tree.Assign("", place, part, type=place.type.unqualified())
            lines.append(printer.statements.statement(tree.ExprStmt(store)))
        return "\n".join(lines)

    # Structs and enums

    def _definition(self, node: tree.Declaration) -> str:
        definition = node.definition
        if definition is None or definition in self._moved:
            return ""
        if isinstance(definition, tree.EnumDefinition):
            return spanned(self._enum(definition, node), definition.span)
        record = definition.record
        fields = record.fields or []
        aliases = {member.base.alias.name for member in definition.members if member.base.alias}
        self.namer.distinct.update(field for field in fields if field.name in aliases)
        if any(not field.type.size for field in fields):
            self.printer.refuse(definition, "CUDA has no members of size zero")
        members = [spanned(self._member(member), member.span) for member in definition.members]
        extras = attributes(packed=record.packed, aligned=record.aligned)
        head = f"{record.keyword}{extras} {self.namer.optional(record)}"
        return spanned("\n".join([f"{head} {{", *members, "}"]), definition.span)

    def _member(self, member: tree.Declaration) -> str:
        if member.declarators and not member.declarators[0].symbol.name:
            return f"{self._definition(member)};"
        return self.declaration(member) if member.declarators else ""

    def _enum(self, definition: tree.EnumDefinition, node: tree.Declaration) -> str:
        enumeration, lines = definition.enumeration, []
        expressions, retyped = self.printer.expressions, False
        for item in definition.enumerators:
            value = ""
            if item.value and retyped and depends_on_signs(item.value):
                value = f" = {Expressions.constant(expressions, item.value).text}"
            elif item.value:
                value = f" = {expressions.constant(item.value).text}"
                if item.value.type.unqualified() == INT:
                    self.printer.rely_on_types(item.value)
                else:
                    self.printer.rely_on(item.value)  # whether it fits decides its siblings' type
                    # Until the closing brace, C++ gives an enumerator the type of its initialiser.
                    retyped = True
            lines.append(spanned(self.namer.of(item.enumerator) + value, item.span))
        reused = any(declarator.symbol.name == enumeration.name for declarator in node.declarators)
        tag = f"{self.namer.of(enumeration)} " if enumeration.name and not reused else ""
        last = definition.enumerators[-1].span if definition.enumerators else None
        comma = "," * bool(last and self.printer.program.tokens[last[1]].text == ",")
        return f"enum {tag}{{\n" + ",\n".join(lines) + comma + "\n}"

    def _nested_definitions(self, node: tree.Declaration) -> list[str]:
        lines, moved = [], self._moved
        if isinstance(node.definition, tree.RecordDefinition) and node.definition not in moved:
            for member in node.definition.members:
                lines += self._nested_definitions(member)
                inner = member.definition
                unnamed = isinstance(inner, tree.RecordDefinition) and not inner.record.name
                if inner and inner not in moved and not unnamed:
                    lines.append(f"{unmarked(self._definition(member))};")
                    moved.add(inner)
        return lines


def _has_late_union(value: tree.Expr) -> bool:
    return isinstance(value, tree.InitList) and unions.needs_assignments(value)


def _qualifiers(type_: Type) -> list[str]:
    return ["const"] * is_read_only(type_) + ["volatile"] * type_.volatile


def _element(type_: Type) -> Type:
    assert isinstance(type_, Array)
    return type_.element


def _leaf(type_: Type) -> Type:
    while isinstance(type_, Pointer | Array):
        type_ = type_.target if isinstance(type_, Pointer) else type_.element
    return type_


def _depth(type_: Type) -> int:
    """How many pointers and arrays a type is made of."""
    if isinstance(type_, Pointer | Array):
        return 1 + _depth(type_.target if isinstance(type_, Pointer) else type_.element)
    return 0


def _declared(node: tree.Declaration) -> list[tree.Symbol]:
    found: list[tree.Symbol] = [
        d.symbol for d in node.declarators if not isinstance(d.symbol, Field)
    ]
    if isinstance(node.definition, tree.EnumDefinition):
        found += [item.enumerator for item in node.definition.enumerators]
    elif node.definition:
        found += [symbol for member in node.definition.members for symbol in _declared(member)]
    return found
