"""Declarations in CUDA C++, as the author wrote them. An enum's type is `int`, since C++ converts
no integer to an enum."""

from __future__ import annotations

import re
from itertools import count
from operator import itemgetter

from ...emit.code import Code, joined, lines, spanned
from ...emit.declarations import Declarations, qualifiers
from ...emit.printer import Printer
from ...language import tree
from ...language.source import Span
from ...language.types import (
    Array,
    Field,
    Handle,
    ImageType,
    Pointer,
    Scalar,
    Space,
    Struct,
    Type,
)
from .. import nodes
from ..legalize.generic import written_block_size
from ..legalize.layouts import gnu_attributes
from ..module import Module

_SHORT_NAMES = ("uchar", "ushort", "uint")
_C_WORDS = frozenset({"unsigned", "signed", "short", "int"})
_QUALIFIERS = {"const", "volatile", *(prefix + space for space in Space for prefix in ("", "__"))}
# They can be empty macros. `global` cannot, since `__global__` expands to it.
_IDLE_WORDS = ("__global", "__private", "__read_only", "__write_only", "read_only", "write_only")


class CudaDeclarations(Declarations):
    printer: Printer
    module: Module
    _declarator: tree.Declarator | None = None  # the one whose type is being spelt

    # Types

    def file_scope(self) -> list[Code]:
        return []

    def type_name(self, type_: Type) -> Code:
        if isinstance(type_, Scalar) and type_.spelling in ("size_t", "ptrdiff_t"):
            return self.typedef_name(type_) or type_.spelling
        return super().type_name(type_)

    def specifiers(self, type_: Type) -> list[Code]:
        implied = qualifiers(type_.alias.type) if type_.alias else []
        own = (word for word in qualifiers(type_) if word not in implied)
        return [*own, self.typedef_name(type_) or self.base_name(type_)]

    def typedef_name(self, type_: Type) -> Code:
        return self.namer.of(type_.alias) if type_.alias else ""

    def base_name(self, type_: Type) -> Code:
        match type_:
            case Struct(record):
                return f"{record.keyword} ", self.namer.of(record)
            case nodes.Native(helper, argument):
                name = self.library.use(helper.entry)
                return (name, "<", self.type_name(argument), ">") if argument else name
            case Scalar("half"):
                return self.library.spell(type_).lstrip("_")
            case ImageType(kind) if self.module.keeps_words:
                return self.library.use("types.short_name", ImageType("2d"), name=f"image{kind}_t")
            case Handle(name) if self.module.keeps_words:
                return self.library.use("types.short_name", Handle(name), name=name)
            case Scalar(spelling=spelling) if spelling in _SHORT_NAMES:
                return self.library.use("types.short_name", type_.element, name=spelling)
            case Scalar(spelling=spelling) if spelling and _C_WORDS.issuperset(spelling.split()):
                return spelling
        return self.library.spell(type_)

    def length(self, array: Array) -> Code:
        """As it is written in this very declarator, or else as a number."""
        declarator, written = self._declarator, array.written
        if declarator and (span := declarator.span):
            if not written and declarator.initializer and declarator.initializer.span:
                return ""
            if kept := self.module.lengths.get((span, written)):
                return self.printer.expressions.assigned(kept).code
        return super().length(array)

    # Variables and functions

    def variable(self, variable: tree.Variable) -> Code:
        return self.namer.of(variable)

    def declaration(self, node: tree.Declaration) -> Code:
        definition = self._definition(node.definition) if node.definition else ""
        if isinstance(node.definition, tree.RecordDefinition) and not node.declarators:
            self.namer.of(node.definition.record)  # with no tag, C++ would make an object of it
        if not node.declarators:
            is_tag = isinstance(node.base, Struct) and not node.base.alias
            return (definition or self.base_name(node.base), ";") if definition or is_tag else ""
        first = node.declarators[0].symbol
        if isinstance(first, tree.Function):
            return self.function_head(node), ";"
        if isinstance(first, Field) and not first.name:
            return definition, ";"
        words = joined(" ", [*node.storage, *self._base(node, definition)])
        return words, " ", joined(", ", [self._named(d, node) for d in node.declarators]), ";"

    def function_head(self, node: tree.Declaration, bounds: tuple[int, ...] = ()) -> Code:
        (declarator,) = node.declarators
        function, program = declarator.symbol, self.module.program
        assert isinstance(function, tree.Function)
        limits = f"__launch_bounds__({', '.join(map(str, bounds))}) " if bounds else ""
        words: list[Code] = [*node.storage]
        if bounds and not self.module.is_variant and (size := written_block_size(program, node)):
            product = joined(" * ", map(self._factor, size[1:]))
            words.append(spanned(("__launch_bounds__(", product, ")"), size[0]))
            limits = ""
        name = self.namer.of(function)
        parameters = joined(", ", map(self._parameter, declarator.parameters))
        depth = nodes.depth(function.result) - nodes.depth(node.base)
        _, code = self.derive(function.result, (limits, name, "(", parameters, ")"), depth=depth)
        return joined(" ", [*words, *self._base(node), spanned(code, declarator.span)])

    def _factor(self, span: Span) -> Code:
        texts = [token.text for token in self.module.program.tokens[slice(*span)]]
        code = spanned(" ".join(texts), span)
        return code if len(texts) == 1 else ("(", code, ")")

    def _parameter(self, node: tree.Declaration) -> Code:
        words = [*self._base(node), self._named(node.declarators[0], node)]
        return spanned(joined(" ", words), node.span)

    def _named(self, declarator: tree.Declarator, node: tree.Declaration) -> Code:
        symbol, module = declarator.symbol, self.module
        assert not isinstance(symbol, tree.Function)
        type_, restrict = module.types.get(symbol, symbol.type), symbol in module.restricted
        name = self.namer.of(symbol) if symbol.name else ""
        if isinstance(type_, nodes.Reference):
            type_ = type_.target
            name = ("(&", name, ")") if isinstance(type_, Array) else ("&", name)
        elif isinstance(type_, Pointer) and not restrict and (length := self._brackets(declarator)):
            name, type_ = (name, length), type_.target
        self._declarator, depth = declarator, nodes.depth(type_) - nodes.depth(node.base)
        _, code = self.derive(type_, name, depth=depth, restrict=restrict)
        self._declarator = None
        if extra := gnu_attributes(module, symbol):
            code = code, extra
        if declarator.initializer:
            code = code, " = ", self.printer.initializer(declarator.initializer)
        return spanned(code, declarator.span)

    def _brackets(self, declarator: tree.Declarator) -> Code:
        """The `[9]` or `[]` of a parameter that is written as an array, and is a plain pointer."""
        symbol, span = declarator.symbol, declarator.span
        assert not isinstance(symbol, tree.Function)
        if not span or symbol.type.const or symbol.type.volatile:
            return ""
        texts = [token.text for token in self.module.program.tokens[span[0] : span[1]][:8]]
        written = re.match(rf"(?:\* )*{re.escape(symbol.name)} \[ ([1-9]\d* )?\]", " ".join(texts))
        return f"[{(written[1] or '').strip()}]" if written else ""

    def _base(self, node: tree.Declaration, definition: Code = "") -> list[Code]:
        """The type's specifiers, with qualifiers on the side where the author put them."""
        base, first = node.base, node.declarators[0]
        made_up = isinstance(first.symbol, tree.Variable) and first.symbol.synthetic
        copies = first.initializer and not isinstance(first.initializer, tree.InitList)
        if made_up and copies and isinstance(base, Struct):  # its type may have no name here
            return ["auto"]
        *words, name = [*qualifiers(base), definition] if definition else self.specifiers(base)
        if isinstance(base, Scalar) and all(map(self._may_be_size_t, node.declarators)):
            name = self.type_name(base.unqualified())
        span = node.span and first.span and (node.span[0], first.span[0])
        return self._as_written(words, name, span)

    def written_type(self, type_: Type, start: int) -> Code:
        """The type name of a cast, whose first token is at `start`."""
        base, declarator = self.derive(type_, "")
        if not declarator:
            return self.type_name(type_)
        tokens = self.module.program.tokens
        end = next(k for k in count(start) if tokens[k].text in "*()")
        *words, name = self.specifiers(base)
        return joined(" ", [*self._as_written(words, name, (start, end)), declarator])

    def _as_written(self, words: list[Code], name: Code, span: Span | None) -> list[Code]:
        """Qualifiers and a type's name, in the order of these tokens."""
        texts = [token.text for token in self.module.program.tokens[slice(*span)]] if span else []
        if self.module.keeps_words:
            kept = [text for text in dict.fromkeys(texts) if text in _IDLE_WORDS]
            words = [*words, *(self.library.use("types.idle_word", name=text) for text in kept)]
        last = max((k for k, text in enumerate(texts) if text not in _QUALIFIERS), default=0)
        places = {text: k for k, text in enumerate(texts)}
        placed = [(places.get(word, -1) if isinstance(word, str) else -1, word) for word in words]
        return [word for _, word in sorted([*placed, (last, name)], key=itemgetter(0))]

    def _may_be_size_t(self, declarator: tree.Declarator) -> bool:
        """`size_t` is not `unsigned long long` in C++, so nothing may point to one."""
        symbol = declarator.symbol
        if isinstance(symbol, tree.Typedef | Field) or symbol in self.module.fixed_width:
            return False
        type_ = symbol.result if isinstance(symbol, tree.Function) else symbol.type
        return not isinstance(type_, Pointer | Array)

    # Structs and enums

    def _definition(self, node: tree.RecordDefinition | tree.EnumDefinition) -> Code:
        if isinstance(node, tree.EnumDefinition):
            return spanned(self._enum(node), node.span)
        record, statement = node.record, self.printer.statement
        aligned = self.module.alignments.get(record, record.aligned)
        extras = gnu_attributes(self.module, record) + (f" __align__({aligned})" if aligned else "")
        head = f"{record.keyword}{extras} ", self.namer.optional(record), " {"
        return spanned(lines(head, *map(statement, node.members), "}"), node.span)

    def _enum(self, node: tree.EnumDefinition) -> Code:
        each = []
        for item in node.enumerators:
            value = (
                (" = ", self.printer.expressions.assigned(item.value).code) if item.value else ""
            )
            each.append(spanned((self.namer.of(item.enumerator), value), item.span))
        tag = (self.namer.of(node.enumeration), " ") if node.enumeration.name else ""
        stated = self.module.types.get(node.enumerators[0].enumerator)
        base = f": {self.library.spell(stated)} " if stated else ""
        last = node.enumerators[-1].span if node.enumerators else None
        comma = "," if last and self.module.program.tokens[last[1]].text == "," else ""
        return "enum ", tag, base, "{\n", joined(",\n", each), comma, "\n}"
