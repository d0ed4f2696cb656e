"""The grammar of declarations, with GNU attributes wherever clang takes them.

A declarator becomes the list of derivations that lead from the specifiers' type to the name's.
An undeclared name that stands where only a type can (`flaot x;`) is parsed as a type, so that the
checker can suggest the right one.
"""

from __future__ import annotations

from collections.abc import Callable

from pycparser import c_ast

from . import syntax
from .base import BaseParser
from .syntax import Attribute, Declaration, Declarator, Derivation, Lexeme, Node, Specifiers
from .vocabulary import DECLARATION_STARTS, QUALIFIERS, STORAGE, TAGS, TYPE_STARTS, TYPE_WORDS

_NAMES = ("ID", "TYPEID")


class DeclarationParser:
    def __init__(self, parser: BaseParser, function_body: Callable[[list[Lexeme]], Node]) -> None:
        self.parser = parser
        self.function_body = function_body  # takes the names of the parameters
        self.known_attributes: dict[int, tuple[list[Attribute], int]] = {}

    def starts(self) -> bool:
        """Whether a declaration, and not a statement, begins here."""
        p = self.parser
        if p.kind() != "ID":
            return p.kind() in DECLARATION_STARTS or p.kind() == "_STATIC_ASSERT"
        if p.kind(2) == "TIMES":
            return p.kind(3) == "ID" and p.kind(4) == "EQUALS" and self._at_unknown_name()
        return p.kind(2) in _NAMES and self._at_unknown_name()

    def starts_cast(self) -> bool:
        """Whether a type name follows the parenthesis that was just read."""
        p = self.parser
        if p.kind() != "ID":
            return p.kind() in DECLARATION_STARTS
        pointer = p.kind(2) == "TIMES" and p.kind(3) == "RPAREN"
        cast = p.kind(2) == "RPAREN" and p.kind(3) in ("ID", "INT_CONST_DEC")
        return (pointer or cast) and self._at_unknown_name()

    def _at_unknown_name(self) -> bool:
        return not self.parser.is_declared(self.parser.peek().value)

    # external: declaration | specifiers declarator compound_statement
    def external(self) -> Node:
        p = self.parser
        if p.kind() not in DECLARATION_STARTS and p.kind() not in ("ID", "_STATIC_ASSERT"):
            p.expected("a declaration")
        return self._declaration(external=True)

    def local(self) -> Node:
        return self._declaration(external=False)

    # declaration: specifiers (declarator ('=' initializer)? % ',')? ';' | static_assert
    def _declaration(self, *, external: bool) -> Node:
        p = self.parser
        if p.kind() == "_STATIC_ASSERT":
            return self._static_assert()
        specifiers = self._specifiers()
        is_type = any(word.type == "TYPEDEF" for word in specifiers.storage)
        declarators: list[Declarator] = []
        while p.accept("COMMA") if declarators else p.kind() != "SEMI":
            declarator = self._declarator(named=True)
            assert declarator.name
            p.declare(declarator.name, is_type=is_type)
            if (function := declarator.function) and p.kind() == "LBRACE" and not declarators:
                if not external:
                    p.fail(declarator.at, "a function cannot be defined inside another")
                head = p.span(specifiers.at)
                names = [d.declarators[0].name for d in function.parameters]
                body = self.function_body([name for name in names if name])
                return Declaration(specifiers, [declarator], head, body)
            if p.accept("EQUALS"):
                declarator.initializer = p.initializer()
                declarator.coord = p.span(declarator.coord[0])
            declarators.append(declarator)
        p.expect("SEMI")
        return Declaration(specifiers, declarators, p.span(specifiers.at))

    # static_assert: '_Static_assert' '(' constant (',' strings)? ')' ';'
    def _static_assert(self) -> Node:
        p = self.parser
        start = p.advance().index
        p.expect("LPAREN")
        condition = p.constant()
        message = p.strings() if p.accept("COMMA") else None
        p.expect("RPAREN")
        p.expect("SEMI")
        return c_ast.StaticAssert(condition, message, p.span(start))

    # type_name: specifiers abstract_declarator
    def type_name(self) -> Declaration:
        p = self.parser
        specifiers = self._specifiers(nameless=True)
        if not specifiers.types:
            p.expected("a type")
        return Declaration(specifiers, [self._declarator(named=False)], p.span(specifiers.at))

    def type_or_expression(self) -> Node:
        p = self.parser
        return self.type_name() if p.kind() in DECLARATION_STARTS else p.assignment()

    # specifiers: (storage | qualifier | type_word | typedef_name | tag | typeof | attributes)*
    def _specifiers(self, *, nameless: bool = False) -> Specifiers:
        p = self.parser
        found = Specifiers(p.peek().index)
        while True:
            kind = p.kind()
            if kind in QUALIFIERS:
                found.qualifiers.append(p.advance())
            elif kind in STORAGE:
                found.storage.append(p.advance())
            elif kind in TYPE_WORDS or (kind == "TYPEID" and not found.types):
                found.types.append(p.advance())
            elif kind in TAGS:
                found.types.append(self._tag())
            elif kind == "TYPEOF":
                start = p.advance().index
                found.types.append(syntax.TypeOf(self._operand(), p.span(start)))
            elif kind == "_ALIGNAS":
                at = p.advance().index
                found.attributes.append(Attribute("aligned", [self._operand()], at))
            elif kind == "ATTRIBUTE_BEGIN":
                found.attributes += self.attributes()
            elif kind == "ID" and not found.types and (nameless or self._declarator_follows()):
                found.types.append(p.advance())
                if p.kind() in TYPE_STARTS or p.kind() in STORAGE:
                    self._skip_types()
            else:
                return found

    def _declarator_follows(self) -> bool:
        kind = self.parser.kind(2)
        return kind in DECLARATION_STARTS - {"ATTRIBUTE_BEGIN"} or kind in ("ID", "TIMES")

    def _skip_types(self) -> None:
        """After an unknown word, as in `__device__ float4 f()`."""
        p = self.parser
        if p.kind() == "TYPEID" and p.kind(2) in (*_NAMES, "TIMES"):
            p.advance()

    def _operand(self) -> Node:
        p = self.parser
        p.expect("LPAREN")
        operand = self.type_or_expression()
        p.expect("RPAREN")
        return operand

    # attributes: ('__attribute__' '(' '(' ((word ('(' arguments? ')')?)? % ',') ')' ')')*
    def attributes(self) -> list[Attribute]:
        p = self.parser
        if p.kind() != "ATTRIBUTE_BEGIN":
            return []
        start = p.position
        if start not in self.known_attributes:  # a statement looks past them, then backs up
            found = []
            while p.accept("ATTRIBUTE_BEGIN"):
                p.expect("LPAREN")
                p.expect("LPAREN")
                found += [attribute for attribute in p.commas(self._attribute) if attribute]
                p.expect("RPAREN")
                p.expect("RPAREN")
            self.known_attributes[start] = found, p.position
        found, p.position = self.known_attributes[start]
        return list(found)

    def _attribute(self) -> Attribute | None:
        p = self.parser
        if not p.peek().value.isidentifier():
            return None
        name = p.advance()
        arguments = []
        if p.accept("LPAREN"):
            arguments = [] if p.kind() == "RPAREN" else p.commas(self.type_or_expression)
            p.expect("RPAREN")
        return Attribute(name.value.strip("_"), arguments, name.index)

    # tag: ('struct' | 'union' | 'enum') attributes name? ('{' members '}' attributes)?
    def _tag(self) -> syntax.Tag:
        p = self.parser
        keyword = p.advance()
        attributes = self.attributes()
        name = None if p.kind() == "LBRACE" else p.name()
        members = None
        if p.accept("LBRACE"):
            members = self._enumerators() if keyword.type == "ENUM" else self._members()
            p.expect("RBRACE")
            attributes += self.attributes()
        return syntax.Tag(keyword.value, name, members, attributes, p.span(keyword.index))

    # enumerators: (name attributes ('=' constant)?) % ',' ','?
    def _enumerators(self) -> list[Node]:
        p = self.parser
        found: list[Node] = []
        while not found or (p.accept("COMMA") and p.kind() != "RBRACE"):
            name = p.name()
            self.attributes()
            value = p.constant() if p.accept("EQUALS") else None
            p.declare(name, is_type=False)
            found.append(syntax.Enumerator(name, value, p.span(name.index)))
        return found

    def _members(self) -> list[Node]:
        p = self.parser
        found = []
        while p.kind() not in ("RBRACE", "END"):
            if not p.accept("SEMI"):
                found.append(p.recovering(self._member))
        return found

    # member: specifiers (declarator? (':' constant)? % ',')? ';' | static_assert
    def _member(self) -> Node:
        p = self.parser
        if p.kind() == "_STATIC_ASSERT":
            return self._static_assert()
        specifiers = self._specifiers()
        if not specifiers.types:
            p.expected("a type")
        declarators = [] if p.kind() == "SEMI" else p.commas(self._member_declarator)
        if p.kind() != "RBRACE":  # clang lets the last semicolon be left out
            p.expect("SEMI")
        return Declaration(specifiers, declarators, p.span(specifiers.at))

    def _member_declarator(self) -> Declarator:
        p = self.parser
        declarator = self._declarator(named=p.kind() != "COLON")
        if colon := p.accept("COLON"):
            declarator.bit_field = colon
            p.constant()
        return declarator

    def _declarator(self, *, named: bool | None) -> Declarator:
        """`named` says whether it must have a name or must not; None allows either."""
        p = self.parser
        start = p.peek().index
        found = Declarator(None, [], self.attributes(), (0, 0))
        found.derivations = self._derivations(found, named)
        found.attributes += self.attributes()
        found.coord = p.span(start)
        return found

    # declarator: ('*' qualifiers)* (name | '(' declarator ')')? ('[' ... ']' | '(' ... ')')*
    def _derivations(self, whole: Declarator, named: bool | None) -> list[Derivation]:
        p = self.parser
        pointers: list[Derivation] = []
        while star := p.accept("TIMES"):
            pointers.append(syntax.PointerTo(self._qualifiers(whole), star.index))
        inner: list[Derivation] = []
        if p.kind() in _NAMES and named is not False:
            whole.name = p.advance()
        elif p.kind() == "LPAREN" and (named or not self._parameters_follow()):
            p.advance()
            whole.attributes += self.attributes()
            inner = self._derivations(whole, named)
            p.expect("RPAREN")
        elif named:
            p.expected("a name")
        suffixes: list[Derivation] = []
        while p.kind() in ("LBRACKET", "LPAREN"):
            suffixes.append(self._array(whole) if p.kind() == "LBRACKET" else self._function())
        return [*pointers, *reversed(suffixes), *inner]

    def _parameters_follow(self) -> bool:
        kind = self.parser.kind(2)
        return kind in DECLARATION_STARTS or kind in ("RPAREN", "ELLIPSIS")

    def _qualifiers(self, whole: Declarator) -> list[Lexeme]:
        p = self.parser
        found = []
        whole.attributes += self.attributes()
        while p.kind() in QUALIFIERS:
            found.append(p.advance())
            whole.attributes += self.attributes()
        return found

    # array: '[' 'static'? qualifiers 'static'? assignment? ']'
    def _array(self, whole: Declarator) -> syntax.ArrayOf:
        p = self.parser
        at = p.advance().index
        p.accept("STATIC")
        qualifiers = self._qualifiers(whole)
        p.accept("STATIC")
        length = None if p.kind() == "RBRACKET" else p.assignment()
        p.expect("RBRACKET")
        return syntax.ArrayOf(length, qualifiers, at)

    # function: '(' (parameter % ',' (',' '...')?)? ')'
    def _function(self) -> syntax.FunctionOf:
        p = self.parser
        found = syntax.FunctionOf([], None, p.advance().index)
        while p.accept("COMMA") if found.parameters else p.kind() != "RPAREN":
            if ellipsis := p.accept("ELLIPSIS"):
                found.ellipsis = ellipsis
                break
            specifiers = self._specifiers()
            if not specifiers.types and not specifiers.qualifiers:
                p.expected("the type of a parameter")
            declarator = self._declarator(named=None)
            found.parameters.append(Declaration(specifiers, [declarator], p.span(specifiers.at)))
        p.expect("RPAREN")
        return found
