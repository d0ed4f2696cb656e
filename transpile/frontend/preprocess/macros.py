"""Macro definitions, and the table of those in force."""

from __future__ import annotations

from collections.abc import Mapping

from ...language.diagnostics import Reporter
from ...language.source import BUILT_IN, Macro, SourceFile, Token, TokenKind
from .lexer import is_spaced, lex, spell


class MacroTable:
    """A predefined macro is held as the text after its name, until it is first looked up."""

    def __init__(self, predefined: Mapping[str, str], reporter: Reporter) -> None:
        self.entries: dict[str, Macro | str] = dict(predefined)
        self._reporter = reporter

    def get(self, name: str) -> Macro | None:
        entry = self.entries.get(name)
        if isinstance(entry, str):
            tokens = lex(SourceFile(BUILT_IN, name + entry), self._reporter)[0]
            entry = parse_definition(tokens, self._reporter)
            assert entry
            self.entries[name] = entry
        return entry

    def define_computed(self, name: str) -> None:
        token = Token(TokenKind.IDENTIFIER, name, SourceFile(BUILT_IN, name), 1, 1)
        self.entries[name] = Macro(token, None, [], computed=True)

    def define(self, macro: Macro) -> None:
        name = macro.name
        earlier = self.get(name.text)
        # Programs often define M_PI and the like for drivers that lack them.
        if earlier and earlier.name.file.name != BUILT_IN and not _same(earlier, macro):
            notes = [(earlier.name, "the earlier definition is here")]
            self._reporter.warning("macro-redefined", name, f"'{name.text}' is redefined", notes)
        self.entries[name.text] = macro

    def undefine(self, name: str) -> None:
        self.entries.pop(name, None)


def _same(one: Macro, other: Macro) -> bool:
    return one.parameters == other.parameters and spell(one.body) == spell(other.body)


def parse_definition(tokens: list[Token], reporter: Reporter) -> Macro | None:
    """Reads what follows `#define`. Reports a fault and returns None."""
    name, *body = tokens
    if name.kind is not TokenKind.IDENTIFIER or name.text == "defined":
        reporter.error(name, f"'{name.text}' cannot be the name of a macro")
        return None
    macro = Macro(name, None, body)
    if body and body[0].text == "(" and not is_spaced(body[0]):
        if not _read_parameters(macro, reporter):
            return None
        body = macro.body
        operands = macro.parameters or ()
        for token, following in zip(body, [*body[1:], None], strict=False):
            if token.text == "#" and not (following and following.text in operands):
                reporter.error(token, "'#' must be followed by a parameter of the macro")
                return None
    for token in body[:1] + body[-1:]:
        if token.text == "##":
            reporter.error(token, "'##' cannot stand at either end of a macro")
            return None
    return macro


def _read_parameters(macro: Macro, reporter: Reporter) -> bool:
    """Moves the parameter list out of the macro's body."""
    tokens = macro.body
    close = next((index for index, token in enumerate(tokens) if token.text == ")"), None)
    if close is None:
        reporter.error(tokens[0], "the macro's parameter list has no ')'")
        return False
    names: dict[str, None] = {}
    index = 1
    while close > 1 and index <= close:
        token = tokens[index]
        if token.text == "...":
            names["__VA_ARGS__"] = None
        elif token.kind is not TokenKind.IDENTIFIER or token.text == "__VA_ARGS__":
            reporter.error(token, f"expected the name of a macro parameter, not '{token.text}'")
            return False
        elif token.text in names:
            reporter.error(token, f"the macro has two parameters called '{token.text}'")
            return False
        else:
            names[token.text] = None
            index += tokens[index + 1].text == "..."
        macro.variadic = tokens[index].text == "..."
        if index + 1 < close and (macro.variadic or tokens[index + 1].text != ","):
            expected = "')'" if macro.variadic else "',' or ')'"
            reporter.error(tokens[index + 1], f"expected {expected} in the macro's parameter list")
            return False
        index += 2
    macro.parameters, macro.body = tuple(names), tokens[close + 1 :]
    return True
