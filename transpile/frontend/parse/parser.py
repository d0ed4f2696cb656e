"""The grammar of OpenCL C, as changes to pycparser's recursive-descent parser of C.

Tokens go in, and `syntax.py`'s nodes come out, one declaration at a time. pycparser parses
operators, control flow and initialisers. This class adds the GNU and OpenCL forms of statements and
expressions; declarations are in `declaration_parser.py`. Only this module and `base.py` depend on
pycparser's private methods.
"""

from __future__ import annotations

from collections.abc import Iterator

from pycparser import c_ast

from ...language.clang import TAKE_A_TYPE
from ...language.diagnostics import Reporter
from ...language.limits import MAX_NESTING
from ...language.preprocessed import Preprocessed
from . import syntax, vocabulary
from .base import BaseParser
from .declaration_parser import DeclarationParser
from .syntax import Lexeme, Node

_NESTING = {"LPAREN": 1, "LBRACKET": 1, "LBRACE": 1, "RPAREN": -1, "RBRACKET": -1, "RBRACE": -1}
_MEASURES = {"sizeof": "sizeof", "vec_step": "vec_step"}


class Parser(BaseParser):
    def __init__(self, source: Preprocessed, reporter: Reporter, *, generic: bool) -> None:
        """`generic` says whether that word is a keyword."""
        super().__init__(source, reporter, generic=generic)
        self.cast_types: dict[int, tuple[Node, int]] = {}
        self.declarations = DeclarationParser(self, self.function_body)

    def items(self) -> Iterator[Node]:
        """The program's declarations, each parsed when it is asked for."""
        depth = 0
        for lexeme in [lexeme for lexeme in self.lexemes if lexeme.type in _NESTING]:
            depth = max(0, depth + _NESTING[lexeme.type])
            if depth > MAX_NESTING:
                self.report(lexeme.index, f"brackets are nested more than {MAX_NESTING} deep")
                return
        while self.kind() != "END":
            if not self.accept("SEMI"):
                yield self.recovering(self.declarations.external)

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
        return self.leaf(vocabulary.NO_SUFFIX) or self._parse_unary_expression()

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
