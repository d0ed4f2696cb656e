"""The C99 preprocessor: directives, includes and conditions.

The lexer cuts a file into passages, each a directive or the lines between two. Directives are
obeyed here, and the lines of the branches that are taken go through the expander. Every passage is
also kept, with what became of it, so that the output can be laid out as the source was.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial
from itertools import count
from operator import attrgetter
from pathlib import Path

from ...language import limits
from ...language.classes import node
from ...language.diagnostics import Diagnostic, Reporter, did_you_mean
from ...language.errors import CompileError
from ...language.options import Options
from ...language.preprocessed import Passage, PassageKind, Preprocessed
from ...language.source import COMMAND_LINE, Macro, SourceFile, Token, TokenKind
from .conditions import QUERIES, ConditionError, answer_queries, evaluate
from .expander import Expander, quote
from .files import Files, UnreadableError, as_text
from .lexer import lex, spell
from .macros import MacroTable, parse_definition
from .pragmas import ModeTracker
from .predefined import predefined

_TEXT = attrgetter("text")
_OPENERS = ("if", "ifdef", "ifndef")
_CONDITIONALS = (*_OPENERS, "elif", "else", "endif")
_DIRECTIVES = (*_CONDITIONALS, "define", "undef", "include", "line", "error", "warning", "pragma")
_COMPUTED = ("__FILE__", "__LINE__", "__COUNTER__", "__ROUNDING_MODE__")


def preprocess(
    source: str | Path | Sequence[Path],
    filename: str | None,
    options: Options,
    reporter: Reporter,
    *,
    files: dict[str, bytes | None] | None = None,
    opencl: bool = True,
) -> Preprocessed:
    """Faults go to the reporter. One that leaves nothing to go on with raises `CompileError`.

    Several paths are read in order, as one program. `files` holds what each path was found to be;
    the disk is asked only about those that it lacks, and they are added. Without `opencl`, OpenCL's
    macros are not predefined.
    """
    disk = Files({} if files is None else files, options.include_dirs)
    parts = source if isinstance(source, list | tuple) and source else [source]
    mains = []
    for part in parts:
        path = os.fspath(part) if isinstance(part, os.PathLike) else filename or "<source>"
        name = os.fspath(filename if filename and len(parts) == 1 else path)
        try:
            if not isinstance(part, str | os.PathLike):
                raise UnreadableError(f"it must be a str or a Path, not {type(part).__name__}")
            text = as_text(part) if isinstance(part, str) else disk.read(path)
        except UnreadableError as error:
            fault = Diagnostic("error", f"cannot read the source: {error}", name, 1, 1)
            raise CompileError([*reporter.diagnostics, fault]) from None
        mains.append((SourceFile(name, text), path))
    macros = MacroTable(predefined(options) if opencl else {}, reporter)
    return _Preprocessor(options, reporter, disk, macros).run(mains)


@node
class _Conditional:
    opener: Token
    live: bool = False  # the current branch is being translated
    settled: bool = False  # no later branch can be
    after_else: bool = False
    buried: bool = False  # all of it lies in a branch that is not taken


@node
class _Reading:
    """A file that is being read."""

    path: str
    waiting: list[list[Token]]  # its passages, the next one last
    conditionals: list[_Conditional] = field(default_factory=list)
    renamed: SourceFile | None = None  # with `line_shift`, what `#line` has said
    line_shift: int = 0


class _Preprocessor:
    def __init__(
        self, options: Options, reporter: Reporter, files: Files, macros: MacroTable
    ) -> None:
        self.options = options
        self.reporter = reporter
        self.macros = macros
        for name in _COMPUTED:
            self.macros.define_computed(name)
        self.expander = Expander(self.macros, reporter, self._compute)
        self.files = files
        self.readings: list[_Reading] = []
        self.passages: list[Passage] = []
        self.output: list[Token] = []
        self.once: set[str] = set()  # real paths
        self.guards: dict[str, str] = {}  # the macro whose `#ifndef` is around all of a real path
        self.pushed: dict[str, list[Macro | None]] = {}
        self.counter = count()
        self.modes = ModeTracker()
        self.tracked = 0  # how much of the output `modes` has seen
        self.bytes_read = self.tokens_read = self.files_read = 0

    def run(self, mains: list[tuple[SourceFile, str]]) -> Preprocessed:
        given = self._define_options()
        for main, path in mains:
            if main is not mains[-1][0]:  # it is laid out as if the last included it
                mark = Token(TokenKind.PUNCTUATOR, "#", main, 1, 1, "", -1)
                part = Passage(
                    PassageKind.INCLUDE, [mark], len(self.output), os.path.realpath(path)
                )
                self.passages.append(part)
            self._open(main, path)
            while self.readings:
                if (lines := self._next_lines()) is None:
                    self._close()
                else:
                    start = len(self.output)
                    self.expander.expand(lines, self.output, partial(self._next_lines, False))
                    self._apply_pragma_operators(start)
        self.output.append(self.passages[-1].tokens[0])
        if sum(map(len, map(_TEXT, self.output))) > 2 * limits.MAX_SOURCE_BYTES:
            limit = f"the limit of {limits.MAX_SOURCE_BYTES >> 19} MiB"
            self.reporter.fatal(
                self.output[0], f"with its macros expanded, the source passes {limit}"
            )
        files, expansions = [main for main, _ in mains], self.expander.expansions
        return Preprocessed(self.output, files, self.files.tried, self.passages, expansions, given)

    def _define_options(self) -> list[Macro]:
        given: dict[str, Macro] = {}
        for name, body in self.options.macros:
            if body is None:
                self.macros.undefine(name)
                given.pop(name, None)
                continue
            file = SourceFile(COMMAND_LINE, re.sub(r"[\r\n]", " ", f"{name} {body}"))
            if macro := parse_definition(lex(file, self.reporter)[0], self.reporter):
                self.macros.define(macro)
                given[macro.name.text] = macro
        return list(given.values())

    def _compute(self, use: Token) -> str:
        match use.text:
            case "__LINE__":
                return str(use.site.line)
            case "__FILE__":
                name = use.site.file.name  # the output never holds an absolute path
                return quote(os.path.basename(name) if os.path.isabs(name) else name)
            case "__COUNTER__":
                return str(next(self.counter))
        for token in self.output[self.tracked :]:
            self.modes.see(token)
        self.tracked = len(self.output)
        return self.modes.mode.rounding

    # Files

    def _open(self, file: SourceFile, path: str) -> None:
        passages = lex(file, self.reporter)
        self.bytes_read += len(file.text)
        self.tokens_read += sum(map(len, passages))
        self.files_read += 1
        for amount, limit, unit in (
            (len(self.readings), limits.MAX_INCLUDE_DEPTH, "levels of #include"),
            (self.files_read, limits.MAX_INCLUDES, "included files"),
            (self.bytes_read, limits.MAX_SOURCE_BYTES, "bytes of source"),
            (self.tokens_read, limits.MAX_SOURCE_TOKENS, "tokens of source"),
        ):
            if amount > limit and file.included_from:
                self.reporter.fatal(file.included_from, f"more than the limit of {limit:,} {unit}")
        if guard := _include_guard(passages):
            self.guards[os.path.realpath(path)] = guard
        self.readings.append(_Reading(path, passages[::-1]))

    def _close(self) -> None:
        reading = self.readings.pop()
        for conditional in reading.conditionals:
            self.reporter.error(
                conditional.opener, f"this #{conditional.opener.text} has no #endif"
            )
        self.passages.append(Passage(PassageKind.END_OF_FILE, _take(reading), len(self.output)))

    def _next_lines(self, placed: bool = True) -> list[Token] | None:
        """Obeys directives up to the next code that is taken. None at the end of a file."""
        while len((reading := self.readings[-1]).waiting) > 1:
            tokens = _take(reading)
            passage = Passage(PassageKind.SKIPPED, tokens, len(self.output) if placed else -1)
            self.passages.append(passage)
            is_directive = tokens[0].text == "#"
            if is_directive and len(tokens) > 1 and tokens[1].text in _CONDITIONALS:
                self._conditional(passage, reading.conditionals)
            elif reading.conditionals and not reading.conditionals[-1].live:
                continue
            elif not is_directive:
                passage.kind = PassageKind.TEXT
                return tokens
            else:
                passage.kind = PassageKind.SPENT
                if len(tokens) > 1 and (pragma := self._directive(passage)):
                    return [pragma]
        return None

    # Directives

    def _directive(self, passage: Passage) -> Token | None:
        _, word, *rest = passage.tokens
        match word.text:
            case "define" | "undef" | "include" | "include_next" | "line" if not rest:
                self.reporter.error(word, f"#{word.text} needs something after it")
            case "define":
                if macro := parse_definition(rest, self.reporter):
                    self.macros.define(macro)
                    passage.kind, passage.macro = PassageKind.DEFINE, macro
            case "undef":
                if name := self._macro_name(word, rest):
                    self.macros.undefine(name)
                    passage.kind = PassageKind.UNDEF
            case "include" | "include_next":
                self._include(passage, word, rest)
            case "line":
                self._line(passage, self._expanded(passage, rest) or rest)
            case _ if word.kind is TokenKind.NUMBER:  # as in another preprocessor's output
                self._line(passage, [word, *rest[:1]])
            case "error":
                self.reporter.error(word, f"#error {spell(rest)}".rstrip())
            case "warning":
                self.reporter.warning("user-warning", word, f"#warning {spell(rest)}".rstrip())
            case "pragma":
                if rest and (text := self._pragma(passage, rest)):
                    passage.kind = PassageKind.PRAGMA
                    return replace(rest[0], kind=TokenKind.PRAGMA, text=text)
            case "ident" | "sccs":
                pass
            case _:
                hint = did_you_mean(word.text, _DIRECTIVES)
                self.reporter.error(word, f"unknown directive '#{word.text}'{hint}")
        return None

    def _macro_name(self, word: Token, rest: list[Token]) -> str | None:
        if not rest or rest[0].kind is not TokenKind.IDENTIFIER:
            self.reporter.error(rest[0] if rest else word, f"#{word.text} needs a macro's name")
            return None
        self._expect_no_more(word, rest[1:])
        return rest[0].text

    def _expect_no_more(self, word: Token, extra: list[Token]) -> None:
        if extra:
            self.reporter.warning("extra-tokens", extra[0], f"extra text after #{word.text}")

    def _expanded(
        self, passage: Passage, tokens: list[Token], *, condition: bool = False
    ) -> list[Token]:
        uses = self.expander.expansions
        start = len(uses)
        result = self.expander.expand(tokens, [], condition=condition)
        passage.consulted |= {use.use.text: use.macro for use in uses[start:]}
        del uses[start:]
        return result

    def _include(self, passage: Passage, word: Token, rest: list[Token]) -> None:
        at = rest[0]
        if at.kind is TokenKind.IDENTIFIER:
            rest = self._expanded(passage, rest)
        name, folders, length = self._header_name(rest)
        if not name:
            self.reporter.fatal(at, f'#{word.text} needs "FILE" or <FILE>')
        self._expect_no_more(word, rest[length:])
        if word.text == "include_next":
            here = os.path.realpath(os.path.dirname(self.readings[-1].path))
            real = [os.path.realpath(folder) for folder in self.files.search_path(None)]
            folders = self.files.search_path(None)[real.index(here) + 1 if here in real else 0 :]
        path = self._find(at, name, folders)
        if path is None:
            advice = "write '/' between folders" if "\\" in name else "name its folder with -I"
            self.reporter.fatal(at, f"cannot find '{name}'; {advice}")
        real_path = passage.path = os.path.realpath(path)
        if real_path in self.once or self.guards.get(real_path) in self.macros.entries:
            return
        try:
            text = self.files.read(path)
        except UnreadableError as error:
            self.reporter.fatal(at, f"cannot read '{path}': {error}")
        passage.kind = PassageKind.INCLUDE
        self._open(SourceFile(path, text, at), path)

    def _find(self, at: Token, name: str, folders: list[str]) -> str | None:
        try:
            return self.files.find(name, folders)
        except UnreadableError as error:
            self.reporter.fatal(at, f"cannot read '{name}': {error}")

    def _header_name(self, tokens: list[Token]) -> tuple[str, list[str], int]:
        """The name that the tokens start with, where to look for it, and how many it took."""
        texts = [token.text for token in tokens]
        if texts and texts[0].startswith('"') and tokens[0].kind is TokenKind.STRING:
            beside = os.path.dirname(self.readings[-1].path)
            return texts[0][1:-1], self.files.search_path(beside), 1
        if texts[:1] == ["<"] and ">" in texts:
            close = texts.index(">")
            return spell(tokens[1:close]), self.files.search_path(None), close + 1
        return "", [], 0

    def _line(self, passage: Passage, tokens: list[Token]) -> None:
        number, *name = tokens
        if not re.fullmatch("[0-9]{1,9}", number.text) or (name and name[0].text[0] != '"'):
            self.reporter.error(number, '#line needs a line number, and then perhaps a "FILE"')
            return
        reading, last = self.readings[-1], passage.tokens[-1]
        reading.line_shift += int(number.text) - (last.line + 1)
        if name:
            reading.renamed = replace(last.file, name=_unquote(name[0].text))

    def _pragma(self, passage: Passage, words: list[Token]) -> str:
        """Obeys a pragma that is the preprocessor's own, and gives the text of any other."""
        match [word.text for word in words]:
            case ["once"]:
                self.once.add(os.path.realpath(self.readings[-1].path))
            case ["push_macro", "(", name, ")"]:
                self.pushed.setdefault(name, []).append(self.macros.get(name[1:-1]))
            case ["pop_macro", "(", name, ")"]:
                if self.pushed.get(name):
                    self.macros.undefine(name[1:-1])
                    if macro := self.pushed[name].pop():
                        self.macros.define(macro)
            case ["unroll" | "pack", *_] | ["clang", "loop", *_] | ["GCC", "unroll", *_]:
                return " ".join(
                    word.text for word in words[:1] + self._expanded(passage, words[1:])
                )
            case ["OPENCL", "SELECT_ROUNDING_MODE", _]:
                return spell(words[:2]) + " " + spell(self._expanded(passage, words[2:]))
            case _:
                return spell(words)
        return ""

    def _apply_pragma_operators(self, start: int) -> None:
        """Turns each `_Pragma("...")` of the output from `start` on into a PRAGMA token."""
        if "_Pragma" not in map(_TEXT, self.output[start:]):
            return
        waiting = self.output[start:][::-1]
        del self.output[start:]
        while waiting:
            token = waiting.pop()
            if token.text != "_Pragma":
                self.output.append(token)
                continue
            match waiting[-3:]:
                case [Token(text=")"), Token(kind=TokenKind.STRING) as string, Token(text="(")]:
                    del waiting[-3:]
                    file = SourceFile(token.file.name, _unquote(string.text), token.site)
                    words = [word for line in lex(file, self.reporter)[:-1] for word in line]
                    if text := self._pragma(self.passages[-1], words):
                        self.output.append(replace(token, kind=TokenKind.PRAGMA, text=text))
                case _:
                    self.reporter.error(token, "_Pragma takes one string in parentheses")
        if self.tracked > start:
            self.modes, self.tracked = ModeTracker(), 0

    # Conditions

    def _conditional(self, passage: Passage, open_ones: list[_Conditional]) -> None:
        _, word, *rest = passage.tokens
        if word.text in _OPENERS:
            buried = bool(open_ones) and not open_ones[-1].live
            open_ones.append(_Conditional(word, settled=buried, buried=buried))
        elif not open_ones:
            self.reporter.error(word, f"#{word.text} without #if")
            return
        current = open_ones[-1]
        if not current.buried:
            passage.kind = PassageKind.CONDITION
            if word.text in ("else", "endif"):
                self._expect_no_more(word, rest)
        if word.text == "endif":
            open_ones.pop()
            return
        if current.after_else:
            self.reporter.error(word, f"#{word.text} after #else")
        current.after_else = word.text == "else"
        current.live = passage.taken = not current.settled and self._holds(passage, word, rest)
        current.settled |= current.live

    def _holds(self, passage: Passage, word: Token, rest: list[Token]) -> bool:
        if word.text == "else":
            return True
        if word.text in ("ifdef", "ifndef"):
            name = self._macro_name(word, rest)
            return name is not None and self._is_defined(passage, name) == (word.text == "ifdef")

        def has_include(query: Token, operand: list[Token]) -> bool:
            name, folders, _ = self._header_name(operand)
            return self._find(query, name, folders) is not None

        try:
            tokens = self._expanded(passage, rest, condition=True)
            passage.consulted |= {token.text: None for token in tokens if token.text in QUERIES}
            tokens = answer_queries(tokens, partial(self._is_defined, passage), has_include)
            for token in tokens:
                if token.kind is TokenKind.IDENTIFIER:
                    passage.consulted.setdefault(token.text, None)
            return bool(evaluate(tokens, word))
        except ConditionError as error:
            self.reporter.error(error.at, f"in #{word.text}: {error.message}")
            return False

    def _is_defined(self, passage: Passage, name: str) -> bool:
        macro = passage.consulted[name] = self.macros.get(name)
        return macro is not None or name in QUERIES


def _take(reading: _Reading) -> list[Token]:
    tokens = reading.waiting.pop()
    if reading.line_shift or reading.renamed:
        for token in tokens:
            token.line += reading.line_shift
            token.file = reading.renamed or token.file
    return tokens


def _unquote(literal: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", literal.removeprefix("L")[1:-1])


def _include_guard(passages: list[list[Token]]) -> str | None:
    """The macro of an `#ifndef` that holds the whole file."""
    first = [token.text for token in passages[0][:4]]
    if len(first) != 3 or first[:2] != ["#", "ifndef"]:
        return None
    depth = 0
    for index, tokens in enumerate(passages):
        word = tokens[1].text if tokens[0].text == "#" and len(tokens) > 1 else ""
        depth += (word in _OPENERS) - (word == "endif")
        if not depth or (depth == 1 and word in ("else", "elif")):
            return first[2] if not depth and index == len(passages) - 2 else None
    return None
