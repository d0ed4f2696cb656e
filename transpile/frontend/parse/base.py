"""pycparser's parser of C, adapted to read our tokens and to report our diagnostics.

It gives each node its span, and tracks which names are types. After a syntax error it skips to the
end of the statement or declaration and goes on.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from pycparser import c_ast
from pycparser.c_parser import CParser

from ...language.diagnostics import Reporter
from ...language.limits import MAX_CHAIN
from ...language.preprocessed import Preprocessed
from ...language.source import Span
from . import syntax, vocabulary
from .syntax import Lexeme, Node

_NAMES = frozenset({"ID", "TYPEID"})
_LEAVES = frozenset({"ID", "INT_CONST_DEC", "CHAR_CONST"})
_ENDS = frozenset({"COMMA", "SEMI", "RPAREN", "RBRACKET", "RBRACE"})


class _SyntaxError(Exception):
    """Unwinds to the statement or declaration. The error has been reported."""


class BaseParser(CParser):  # type: ignore[misc]
    def __init__(self, source: Preprocessed, reporter: Reporter, *, generic: bool) -> None:
        super().__init__()
        self.tokens = source.tokens
        self.reporter = reporter
        self.lexemes = vocabulary.lexemes(source.tokens, source.first, generic=generic)
        self.position = 0
        self.depth = 0
        self.reported: set[int] = set()
        self._scope_stack = [dict.fromkeys(vocabulary.predefined_types(reporter.options), True)]

    # Tokens

    def peek(self, k: int = 1) -> Lexeme:
        lexeme = self.lexemes[self.position if k == 1 else self._ahead(k)]
        if lexeme.type in _NAMES and lexeme is not self._typedef_checked_token:
            self._classify_identifier(lexeme)
        return lexeme

    def _ahead(self, k: int) -> int:
        return min(self.position + k, len(self.lexemes)) - 1

    def kind(self, k: int = 1) -> str:
        lexeme = self.lexemes[self.position]
        if k == 1 and (lexeme is self._typedef_checked_token or lexeme.type not in _NAMES):
            return lexeme.type
        return self.peek(k).type

    def advance(self) -> Lexeme:
        lexeme = self.peek()
        if lexeme.type == "END":
            self.expected("more")
        self.position += 1
        return lexeme

    def accept(self, kind: str) -> Lexeme | None:
        if self.kind() != kind:
            return None
        self.position += 1
        return self.lexemes[self.position - 1]

    def expect(self, kind: str) -> Lexeme:
        lexeme = self.peek()
        if lexeme.type == kind:
            self.position += 1
            return lexeme
        before = self.lexemes[self.position - 1]
        if kind == "SEMI" and self._starts_line(lexeme) and lexeme.type != "STRAY":
            self.report(before.index, f"expected ';' after '{before.value}'")
            return before  # go on as if it were there
        self.expected(vocabulary.DESCRIPTIONS[kind])

    def name(self) -> Lexeme:
        """An identifier, even one that names a type."""
        return self.accept("TYPEID") or self.expect("ID")

    def span(self, start: int) -> Span:
        """From the token `start` through the last one that was read."""
        return start, max(start, self.lexemes[self.position - 1].index + 1)

    def _starts_line(self, lexeme: Lexeme) -> bool:
        return "\n" in self.tokens[lexeme.index].leading or lexeme.type in ("RBRACE", "END")

    _peek, _peek_type, _advance, _accept, _expect = peek, kind, advance, accept, expect

    def _mark(self) -> int:
        return self.position

    def _reset(self, mark: int) -> None:
        self.position = mark

    def _tok_coord(self, tok: Lexeme) -> Span:
        return tok.index, tok.index + 1

    def _starts_declaration(self, tok: Lexeme | None = None) -> bool:
        return (tok or self.peek()).type in vocabulary.DECLARATION_STARTS

    def _starts_expression(self, tok: Lexeme | None = None) -> bool:
        return (tok or self.peek()).type not in ("SEMI", "RPAREN")  # asked where one is optional

    # Scopes

    def declare(self, name: Lexeme, *, is_type: bool) -> None:
        self._scope_stack[-1][name.value] = is_type
        self._typedef_checked_token = None

    def is_declared(self, name: str) -> bool:
        return any(name in scope for scope in self._scope_stack)

    # Errors

    def report(self, at: int, message: str) -> None:
        if at not in self.reported:
            self.reported.add(at)
            self.reporter.error(self.tokens[at], message)

    def fail(self, at: int, message: str) -> NoReturn:
        self.report(at, message)
        raise _SyntaxError

    def expected(self, what: str) -> NoReturn:
        found = self.peek()
        if found.type == "END":
            last = self.lexemes[self.position - 1]
            self.fail(last.index, f"expected {what} at the end of the input")
        if found.type == "STRAY":
            self.fail(found.index, f"stray {found.value[:20]!a} in the program")
        if found.type == "XOR":
            self.fail(found.index, "blocks ('^') are not supported")
        keyword = "the keyword " if found.value.isidentifier() and "ID" not in found.type else ""
        self.fail(found.index, f"expected {what} before {keyword}'{found.value[:40]}'")

    def _parse_error(self, msg: str, coord: object) -> NoReturn:
        self.position -= msg == "Invalid struct reference"  # raised after the token is read
        self.expected("an expression" if msg == "Invalid expression" else "a name")

    def recovering(self, rule: Callable[[], Node]) -> Node:
        start, depth, scopes = self.position, self.depth, len(self._scope_stack)
        try:
            return rule()
        except _SyntaxError:
            self.depth = depth
            while len(self._scope_stack) > scopes:
                self._pop_scope()
            self._skip(start)
            skipped = self.lexemes[start : self.position]
            return syntax.Skipped({x.value for x in skipped}, self.span(self.lexemes[start].index))

    def _skip(self, start: int) -> None:
        """Moves past the error, to the `;` or `}` that ends what began at `start`."""
        error, self.position = self.position, start
        braces = parens = 0
        header = self.kind() == "FOR"
        while (kind := self.kind()) != "END":
            if kind == "RBRACE" and not braces and self.position > start:
                return
            self.position += 1
            braces += (kind == "LBRACE") - (kind == "RBRACE")
            parens += (kind == "LPAREN") - (kind == "RPAREN")
            if self.position > error and braces <= 0 and self.kind() != "ELSE":
                if kind == "SEMI" and not (header and parens > 0):
                    return
                if kind == "RBRACE" and self._starts_line(self.peek()):
                    return

    def nested(self, rule: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_CHAIN:
            at, self.position = self.peek().index, len(self.lexemes) - 1
            self.reported.add(self.lexemes[-2].index)
            self.fail(at, f"statements or operators are chained more than {MAX_CHAIN:,} deep")
        node = rule()
        self.depth -= 1
        return node

    def spanned(self, rule: Callable[[], Node]) -> Node:
        start = self.peek().index
        node = self.nested(rule)
        node.coord = self.span(start)
        return node

    # Rules that declarations need too

    def commas(self, rule: Callable[[], Node]) -> list[Node]:
        found = [rule()]
        while self.accept("COMMA"):
            found.append(rule())
        return found

    def parenthesised(self) -> Node:
        self.expect("LPAREN")
        inner = self._parse_expression()
        self.expect("RPAREN")
        return inner

    def strings(self) -> syntax.Strings:
        pieces = [self.expect("STRING_LITERAL")]
        while piece := self.accept("STRING_LITERAL"):
            pieces.append(piece)
        return syntax.Strings(pieces, self.span(pieces[0].index))

    def leaf(self, before: frozenset[str]) -> Node | None:
        """A name or a number, if one of these follows it: a short cut through the grammar."""
        first = self.peek()
        if first.type not in _LEAVES or self.lexemes[self.position + 1].type not in before:
            return None
        self.position += 1
        coord = first.index, first.index + 1
        if first.type == "ID":
            return c_ast.ID(first.value, coord)
        return c_ast.Constant(first.type, first.value, coord)

    def assignment(self) -> Node:
        return self.leaf(_ENDS) or self.nested(super()._parse_assignment_expression)

    def constant(self) -> Node:
        return self.nested(super()._parse_conditional_expression)

    def initializer(self) -> Node:
        return self.leaf(_ENDS) or self.spanned(super()._parse_initializer)

    _parse_unified_string_literal = strings
    _parse_assignment_expression = assignment
    _parse_initializer = initializer
