"""The grammar of OpenCL C, as changes to pycparser's recursive-descent parser of C.

pycparser parses operators, control flow and initialisers, and tracks which names are types. This
class feeds it our tokens, gives each node its span, and adds the GNU and OpenCL forms; declarations
are in `declaration_parser.py`. After a syntax error it skips to the end of the statement or
declaration and goes on. It is the only module that depends on pycparser's private methods.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NoReturn

from pycparser import c_ast
from pycparser.c_parser import CParser

from ...language.clang import TAKE_A_TYPE
from ...language.diagnostics import Reporter
from ...language.limits import MAX_CHAIN, MAX_NESTING
from ...language.source import Span, Token
from . import syntax, vocabulary
from .declaration_parser import DeclarationParser
from .syntax import Lexeme, Node

_NESTING = {"LPAREN": 1, "LBRACKET": 1, "LBRACE": 1, "RPAREN": -1, "RBRACKET": -1, "RBRACE": -1}
_NAMES = frozenset({"ID", "TYPEID"})
_MEASURES = {"sizeof": "sizeof", "vec_step": "vec_step"}


class _SyntaxError(Exception):
    """Unwinds to the statement or declaration. The error has been reported."""


class Parser(CParser):  # type: ignore[misc]
    def __init__(self, tokens: list[Token], reporter: Reporter, *, generic: bool) -> None:
        """`generic` says whether that word is a keyword."""
        super().__init__()
        self.tokens = tokens
        self.reporter = reporter
        self.lexemes = vocabulary.lexemes(tokens, generic=generic)
        self.position = 0
        self.depth = 0
        self.reported: set[int] = set()
        self.cast_types: dict[int, tuple[Node, int]] = {}
        self.declarations = DeclarationParser(self)
        self._scope_stack = [dict.fromkeys(vocabulary.predefined_types(reporter.options), True)]

    def items(self) -> Iterator[Node]:
        """The program's declarations, each parsed when it is asked for."""
        depth = 0
        for lexeme in self.lexemes:
            depth = max(0, depth + _NESTING.get(lexeme.type, 0))
            if depth > MAX_NESTING:
                self.report(lexeme.index, f"brackets are nested more than {MAX_NESTING} deep")
                return
        while self.kind() != "END":
            if not self.accept("SEMI"):
                yield self.recovering(self.declarations.external)

    # Tokens

    def peek(self, k: int = 1) -> Lexeme:
        lexeme = self.lexemes[self.position if k == 1 else self._ahead(k)]
        if lexeme.type in _NAMES and lexeme is not self._typedef_checked_token:
            self._classify_identifier(lexeme)
        return lexeme

    def _ahead(self, k: int) -> int:
        return min(self.position + k, len(self.lexemes)) - 1

    def kind(self, k: int = 1) -> str:
        return self.peek(k).type

    def advance(self) -> Lexeme:
        lexeme = self.peek()
        if lexeme.type == "END":
            self.expected("more")
        self.position += 1
        return lexeme

    def accept(self, kind: str) -> Lexeme | None:
        return self.advance() if self.peek().type == kind else None

    def expect(self, kind: str) -> Lexeme:
        lexeme = self.peek()
        if lexeme.type == kind:
            return self.advance()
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

    # Statements

    # compound_statement: '{' (declaration | statement)* '}'
    def block(self, *, new_scope: bool = True) -> Node:
        opening = self.expect("LBRACE")
        if new_scope:
            self._push_scope()
        items = []
        while self.kind() not in ("RBRACE", "END"):
            items.append(self.recovering(self._block_item))
        self.expect("RBRACE")
        if new_scope:
            self._pop_scope()
        return c_ast.Compound(items, self.span(opening.index))

    def function_body(self, parameters: list[Lexeme]) -> Node:
        self._push_scope()
        for name in parameters:
            self.declare(name, is_type=False)
        body = self.block(new_scope=False)
        self._pop_scope()
        return body

    def _block_item(self) -> Node:
        return self.declarations.local() if self._at_declaration() else self._parse_statement()

    def _at_declaration(self) -> bool:
        start = self.position
        self.declarations.attributes()
        found = self.declarations.starts() and self.kind(2) != "COLON"
        self.position = start
        return found

    def _parse_statement(self) -> Node:
        return self.spanned(self._statement)

    def _statement(self) -> Node:
        first = self.peek()
        match first.type:
            case "ATTRIBUTE_BEGIN":
                attributes = self.declarations.attributes()
                return syntax.Attributed(attributes, self._parse_statement(), (0, 0))
            case "CASE" | "DEFAULT":
                return self._labelled()
            case "ID" | "TYPEID" if self.kind(2) == "COLON":
                return self._labelled()
            case "SWITCH":  # pycparser would regroup the statements under their cases
                self.advance()
                return c_ast.Switch(self.parenthesised(), self._parse_statement())
            case "GOTO":
                self.advance()
                label = self.name()
                self.expect("SEMI")
                return c_ast.Goto(label)
            case "LBRACE" | "IF" | "WHILE" | "DO" | "FOR" | "BREAK" | "CONTINUE" | "RETURN":
                return super()._parse_statement()
        if first.type == "ASM" or (first.value == "asm" and not self.is_declared("asm")):
            return self._asm()
        expr = None if first.type == "SEMI" else self._parse_expression()
        self.expect("SEMI")
        return syntax.ExprStmt(expr, (0, 0))

    # labelled: (name | 'default' | 'case' constant ('...' constant)?) ':' statement?
    def _labelled(self) -> Node:
        label = self.advance()
        values = self._range() if label.type == "CASE" else []
        self.expect("COLON")
        alone = self.kind() == "RBRACE" or self._at_declaration()
        return syntax.Labelled(label, values, None if alone else self._parse_statement(), (0, 0))

    def _range(self) -> list[Node]:
        first = self.constant()
        return [first, self.constant()] if self.accept("ELLIPSIS") else [first]

    # asm: 'asm' 'volatile'? '(' strings (':' operands? (':' operands? (':' clobbers?)?)?)? ')' ';'
    def _asm(self) -> Node:
        self.advance()
        volatile = bool(self.accept("VOLATILE"))
        self.expect("LPAREN")
        template = self.strings()
        sections: list[list[Node]] = []
        while len(sections) < 3 and self.accept("COLON"):
            rule = self.strings if len(sections) == 2 else self._asm_operand
            sections.append([] if self.kind() in ("COLON", "RPAREN") else self.commas(rule))
        self.expect("RPAREN")
        self.expect("SEMI")
        return syntax.Asm(template, sections, volatile, (0, 0))

    # operand: ('[' name ']')? strings '(' expression ')'
    def _asm_operand(self) -> Node:
        start, name = self.peek().index, ""
        if self.accept("LBRACKET"):
            name = self.name().value
            self.expect("RBRACKET")
        return syntax.AsmOperand(name, self.strings(), self.parenthesised(), self.span(start))

    _parse_compound_statement = block

    def _parse_declaration(self) -> list[Node]:
        return [self.declarations.local()]

    # Expressions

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

    def assignment(self) -> Node:
        return self.nested(super()._parse_assignment_expression)

    def constant(self) -> Node:
        return self.nested(super()._parse_conditional_expression)

    def initializer(self) -> Node:
        return self.spanned(super()._parse_initializer)

    _parse_unified_string_literal = strings
    _parse_assignment_expression = assignment
    _parse_initializer = initializer

    # conditional: binary ('?' expression? ':' conditional)?
    def _parse_conditional_expression(self) -> Node:
        condition = self._parse_binary_expression()
        if not self.accept("CONDOP"):
            return condition
        then = None if self.kind() == "COLON" else self._parse_expression()
        self.expect("COLON")
        otherwise = self.nested(self._parse_conditional_expression)
        return c_ast.TernaryOp(condition, then, otherwise, condition.coord)

    def _parse_cast_expression(self) -> Node:
        if self.kind() == "LPAREN":
            return self.spanned(super()._parse_cast_expression)
        return self._parse_unary_expression()

    def _parse_unary_expression(self) -> Node:
        kind = self.kind()
        if kind == "SIZEOF":
            return self.spanned(self._measure)
        if kind in ("PLUSPLUS", "MINUSMINUS", "AND", "TIMES", "PLUS", "MINUS", "NOT", "LNOT"):
            return self.spanned(super()._parse_unary_expression)
        return self._parse_postfix_expression()

    # measure: ('sizeof' | 'vec_step' | '_Alignof') ('(' type_name ')' | unary)
    def _measure(self) -> Node:
        op = _MEASURES.get(self.peek().value, "_Alignof")
        return syntax.Measure(op, super()._parse_unary_expression().expr, (0, 0))

    def _try_parse_paren_type_name(self) -> tuple[Node, int, Lexeme, list[str]] | None:
        # pycparser backs up and reads the type of a compound literal again.
        start = self.position
        opening = self.lexemes[start]
        if opening.type != "LPAREN":
            return None
        if start not in self.cast_types:
            self.position += 1
            if not self.declarations.starts_cast():
                self.position = start
                return None
            written = self.declarations.type_name()
            self.expect("RPAREN")
            self.cast_types[start] = written, self.position
        written, self.position = self.cast_types[start]
        return written, start, opening, []

    def _parse_type_name(self) -> Node:
        return self.declarations.type_name()

    def _parse_primary_expression(self) -> Node:
        first = self.peek()
        match first.type:
            case "ID" if first.value in TAKE_A_TYPE and self.kind(2) == "LPAREN":
                self.position += 2
                operands = self.commas(self.declarations.type_or_expression)
                self.expect("RPAREN")
                return syntax.TypeCall(first.value, operands, self.span(first.index))
            case "ID":
                self.position += 1
                return c_ast.ID(first.value, self._tok_coord(first))
            case "INT_CONST_DEC" | "CHAR_CONST":
                self.position += 1
                return c_ast.Constant(first.type, first.value, self._tok_coord(first))
            case "LPAREN" if self.kind(2) == "LBRACE":
                self.advance()
                body = self.block()
                self.expect("RPAREN")
                return syntax.StatementExpr(body, self.span(first.index))
            case "LPAREN":
                return syntax.Paren(self.parenthesised(), self.span(first.index))
        return self.spanned(super()._parse_primary_expression)

    # designator: '[' constant ('...' constant)? ']' | '.' name
    def _parse_designator(self) -> Node:
        opening = self.accept("LBRACKET")
        if not opening:
            return super()._parse_designator()
        first, *last = self._range()
        self.expect("RBRACKET")
        return syntax.IndexDesignator(first, last[0] if last else None, self.span(opening.index))
