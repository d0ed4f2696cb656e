"""Macro expansion, as C99 6.10.3 has it.

Tokens wait on a stack, the next one last. A use of a macro is replaced by its body, above a marker
that holds the macro itself: until the marker is popped the macro is active, and its name is
painted instead of expanded. Each token that a use yields is a copy that records the use, its place
in the body and the argument token it came from, so that the expansion can be explained and undone.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...language.diagnostics import Reporter, counted
from ...language.limits import MAX_ARGUMENT_DEPTH, MAX_EXPANDED_TOKENS, MAX_USE_TOKENS
from ...language.source import BUILT_IN, Expansion, Macro, Token, TokenKind
from .lexer import is_spaced, kind_of, spell
from .macros import MacroTable

_Stack = list[Token | Macro]
_Supply = Callable[[], list[Token] | None]


class Expander:
    def __init__(
        self, macros: MacroTable, reporter: Reporter, compute: Callable[[Token], str]
    ) -> None:
        """`compute` gives the text of a use of a macro such as `__LINE__`."""
        self.expansions: list[Expansion] = []
        self._macros = macros
        self._reporter = reporter
        self._compute = compute
        self._active: set[Macro] = set()
        self._depth = 0
        self._spent = 0  # tokens handled so far
        self._spent_before_use = 0

    def expand(
        self,
        tokens: list[Token],
        output: list[Token],
        more: _Supply | None = None,
        *,
        condition: bool = False,
    ) -> list[Token]:
        """Appends to `output`. `more` gives the next lines, where arguments run past a directive.

        In a condition, the operand of `defined` is left as it is.
        """
        names, active = self._macros.entries, self._active
        stack: _Stack = list(reversed(tokens))
        owed_space = False  # a use that came to nothing had a space before it
        while stack:
            token = stack.pop()
            if isinstance(token, Macro):
                active.discard(token)
                continue
            if owed_space:
                token, owed_space = replace(token, leading=token.leading or " "), False
            if token.text in names and token.kind is TokenKind.IDENTIFIER and not token.painted:
                macro = self._macros.get(token.text)
                assert macro
                if macro in active:
                    token.painted = True
                elif condition and _awaits_name(output):
                    pass
                elif expansion := self._read_use(token, macro, stack, more):
                    result = self._substitute(expansion)
                    self.expansions.append(expansion)
                    owed_space = not result and self._depth > 0 and is_spaced(token)
                    active.add(macro)
                    stack.append(macro)
                    stack += reversed(result)
                    continue
            output.append(token)
        return output

    def _read_use(
        self, use: Token, macro: Macro, stack: _Stack, more: _Supply | None
    ) -> Expansion | None:
        if not use.expansion and not self._depth:
            self._spent_before_use = self._spent
        expansion = Expansion(use, macro, [], [])
        if macro.parameters is None:
            return expansion
        while stack and isinstance(stack[-1], Macro):
            self._active.discard(stack[-1])
            stack.pop()
        if not stack or not isinstance(stack[-1], Token) or stack[-1].text != "(":
            return None
        self._read_arguments(expansion, stack, more)

        arguments, wanted = expansion.arguments, len(macro.parameters)
        if not wanted and arguments == [[]]:
            arguments.clear()
        if len(arguments) == wanted or (macro.variadic and len(arguments) == wanted - 1):
            return expansion
        least = wanted - macro.variadic
        takes = f"{'at least ' if macro.variadic else ''}{counted(least, 'argument')}"
        notes = [(macro.name, "it is defined here")] if macro.name.file.name != BUILT_IN else []
        self._reporter.error(use, f"macro '{use.text}' takes {takes}, not {len(arguments)}", notes)
        return None

    def _read_arguments(self, expansion: Expansion, stack: _Stack, more: _Supply | None) -> None:
        macro, use, arguments = expansion.macro, expansion.use, expansion.arguments
        last = len(macro.parameters or ()) if macro.variadic else -1
        names, active = self._macros.entries, self._active
        depth = 0
        while True:
            if not stack:
                if not more or (lines := more()) is None:
                    self._reporter.fatal(use, f"the arguments of macro '{use.text}' have no ')'")
                stack += reversed(lines)
                continue
            token = stack.pop()
            if isinstance(token, Macro):
                active.discard(token)
                continue
            text = token.text
            depth += (text == "(") - (text == ")")
            if not depth:
                expansion.punctuation.append(token)
                self._spend(use, sum(map(len, arguments)))
                return
            if depth == 1 and (text == "(" or (text == "," and len(arguments) != last)):
                expansion.punctuation.append(token)
                arguments.append([])
            else:
                if active and names.get(text) in active:
                    token.painted = True
                arguments[-1].append(token)

    def _substitute(self, expansion: Expansion) -> list[Token]:
        macro, use = expansion.macro, expansion.use
        self._spend(use, len(macro.body) + 1)
        if macro.computed:
            return [self._made(self._compute(use), macro.name, use.leading, expansion, 0)]
        result = self._fill(expansion, 0, len(macro.body), {})
        if result:
            result[0].leading = " " if is_spaced(use) else ""
        return result

    def _fill(
        self, expansion: Expansion, slot: int, end: int, expanded: dict[str, list[Token]]
    ) -> list[Token]:
        """A stretch of the body, with the arguments put in and `#` and `##` applied."""
        macro = expansion.macro
        body, parameters = macro.body, macro.parameters or ()
        result: list[Token] = []
        pasting = False
        left_is_empty = True  # of the `##` to come
        owed = ""  # the space before an argument that came to nothing
        while slot < end:
            token = body[slot]
            text, following = token.text, slot + 1
            if text == "##":
                pasting, slot = True, following
                continue
            if text in parameters:
                written = _argument(expansion, text)
                if pasting and _is_comma_before_rest(macro, slot):
                    pasting = False
                    if _rest_is_absent(expansion):
                        del result[-1:]
                elif not pasting and not (following < end and body[following].text == "##"):
                    if text not in expanded:
                        expanded[text] = self._expand_argument(expansion.use, written)
                    written = expanded[text]
                self._spend(expansion.use, len(written))
                piece = [_copy(each, expansion, slot, each) for each in written]
            elif text == "#" and macro.parameters is not None:
                string = self._stringify(expansion.use, _argument(expansion, body[following].text))
                piece = [self._made(string, token, "", expansion, slot)]
                following += 1
            elif text == "__VA_OPT__" and macro.variadic and (close := _closing(body, following)):
                present = self._expand_argument(expansion.use, _argument(expansion, parameters[-1]))
                piece = self._fill(expansion, following + 1, close, expanded) if present else []
                following = close + 1
            else:
                piece = [_copy(token, expansion, slot, None)]

            if not piece:
                owed = owed if pasting else owed or token.leading
            elif pasting and not left_is_empty:
                piece[:1] = self._paste(result.pop(), piece[0], body[slot - 1], expansion)
            else:
                piece[0].leading, owed = owed if pasting else token.leading or owed, ""
            left_is_empty = not piece and (left_is_empty or not pasting)
            result += piece
            pasting, slot = False, following
        return result

    def _expand_argument(self, use: Token, tokens: list[Token]) -> list[Token]:
        names = self._macros.entries
        if not any(token.text in names for token in tokens):
            return tokens
        if self._depth >= MAX_ARGUMENT_DEPTH:
            limit = f"the limit of {MAX_ARGUMENT_DEPTH}"
            self._reporter.fatal(use, f"macro arguments are nested deeper than {limit}")
        self._depth += 1
        result = self.expand(tokens, [])
        self._depth -= 1
        return result

    def _stringify(self, use: Token, tokens: list[Token]) -> str:
        self._spend(use, sum(len(token.text) for token in tokens) // 8)
        quoted = (TokenKind.STRING, TokenKind.CHARACTER)
        escaped = (
            replace(token, text=quote(token.text)[1:-1]) if token.kind in quoted else token
            for token in tokens
        )
        return f'"{spell(escaped)}"'

    def _paste(self, left: Token, right: Token, at: Token, expansion: Expansion) -> list[Token]:
        text = left.text + right.text
        self._spend(expansion.use, len(text) // 8)
        pasted = self._made(text, at, left.leading, expansion, left.slot)
        if pasted.kind is not TokenKind.OTHER:
            return [pasted]
        self._reporter.error(pasted, f"pasting '{left.text}' and '{right.text}' makes no token")
        return [left, right]

    def _made(self, text: str, at: Token, leading: str, expansion: Expansion, slot: int) -> Token:
        kind = kind_of(text) or TokenKind.OTHER
        return Token(kind, text, at.file, at.line, at.column, leading, at.offset, expansion, slot)

    def _spend(self, use: Token, tokens: int) -> None:
        self._spent += tokens
        if self._spent - self._spent_before_use > MAX_USE_TOKENS:
            site, limit = use.site, f"the limit of {MAX_USE_TOKENS:,} tokens"
            self._reporter.fatal(site, f"the expansion of macro '{site.text}' passes {limit}")
        if self._spent > MAX_EXPANDED_TOKENS:
            limit = f"the limit of {MAX_EXPANDED_TOKENS:,} tokens"
            self._reporter.fatal(use.site, f"the program's macro expansions pass {limit}")


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _copy(token: Token, expansion: Expansion, slot: int, argument: Token | None) -> Token:
    return Token(
        token.kind,
        token.text,
        token.file,
        token.line,
        token.column,
        token.leading,
        token.offset,
        expansion,
        slot,
        argument,
        token.painted,
    )


def _argument(expansion: Expansion, parameter: str) -> list[Token]:
    index = (expansion.macro.parameters or ()).index(parameter)
    return expansion.arguments[index] if index < len(expansion.arguments) else []


def _is_comma_before_rest(macro: Macro, slot: int) -> bool:
    """GNU C's `, ## __VA_ARGS__` pastes nothing, and drops the comma if no argument follows."""
    is_rest = macro.variadic and (macro.parameters or ())[-1] == macro.body[slot].text
    return is_rest and macro.body[slot - 2].text == ","


def _rest_is_absent(expansion: Expansion) -> bool:
    arguments = expansion.arguments
    return len(arguments) < len(expansion.macro.parameters or ()) or arguments == [[]]


def _closing(tokens: list[Token], opening: int) -> int | None:
    """The index of the parenthesis that closes the one at `opening`, if both are there."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += (tokens[index].text == "(") - (tokens[index].text == ")")
        if depth <= 0:
            return index if index > opening else None
    return None


def _awaits_name(output: list[Token]) -> bool:
    last = [token.text for token in output[-2:]]
    return last[-1:] == ["defined"] or last == ["defined", "("]
