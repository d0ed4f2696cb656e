"""Takes the macros that the output keeps, and gives assertions that stop the build if one changes.

    #define TILE 16          CL_SAME_TYPE(TILE, int);
    #define BITS 3           CL_SAME_TYPE(BITS, int);  static_assert(BITS < 32, ...);
    #define REAL float       CL_UNCHANGED(REAL, float);

Every macro that the code uses must stay as it is, except a constant (constants.py) whose value no
decision used, and one that is whole statements, which is code to edit like any other. A guard
stands where its macro's life ends: before its `#undef`, or last in the file.
The bodies of `-D` options are guarded together, once they are merged (prologue.py).
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import field
from functools import cached_property
from itertools import accumulate

from ..emit.dialect import CUDA
from ..emit.library import Helper
from ..emit.words import trail
from ..frontend.preprocess.expander import Expander
from ..frontend.preprocess.lexer import lex, spell
from ..frontend.preprocess.macros import MacroTable
from ..language import tree
from ..language.classes import node
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.folding import Observed
from ..language.options import Options
from ..language.preprocessed import Passage, PassageKind
from ..language.source import BUILT_IN, Macro, SourceFile, Span, Token, TokenKind
from ..language.types import Scalar, is_integer
from ..language.walk import children, without_parens
from .branches import find_conditionals
from .constants import Constants, uses_of
from .headers import Headers, file_scope_boundaries
from .macros import Definition, Kept, Macros
from .page import Statement
from .spacing import must_part

_LONGEST_EXPANSION = 4000  # tokens; the compiler compares a guard's two texts letter by letter
_WIDTH = 100  # of a line of a guard's text
_SAME_IN_CUDA = re.compile(r"[-+*/%()&|^~]|<<|>>|(?:0x[\da-f]{1,7}|\d{1,9})u?", re.IGNORECASE)


@node
class Guards:
    lines: dict[Passage, list[str]] = field(default_factory=lambda: defaultdict(list))
    """What stands before a passage."""
    last: list[Statement] = field(default_factory=list)  # what ends the file
    beside: dict[Macro, str] = field(default_factory=dict)
    """What can follow a `#define` instead, where configurations have different ones."""
    fixed: set[Macro] = field(default_factory=set)  # the translation depends on their bodies
    impossible: set[str] = field(default_factory=set)  # these macros must be expanded instead


class Assumptions:
    """What the translation of one program took for granted about its macros."""

    def __init__(
        self, program: tree.Program, observed: Observed, macros: Macros, headers: Headers
    ) -> None:
        self._program, self._macros, self._headers = program, macros, headers
        self._conditions = dict.fromkeys(observed.conditions)
        self._values = [*program.folded, *observed.values]

    def guards(self, kept: Kept, by_conditionals: set[Macro]) -> Guards:
        guards, unexpanded = Guards(), kept.unexpanded
        fixed = unexpanded.expanded | unexpanded.pasted | by_conditionals | self._in_directives
        put_back = unexpanded.kept | {use.macro for use in unexpanded.empty}
        used = fixed | put_back
        guarded = {m for m in self._macros.own if m in used and m in kept.definitions}
        guards.fixed = used
        if not guarded:
            return guards
        free = self._free & guarded - fixed
        free -= {m for m in self._macros.passed if not self._macros.is_verbatim(m, kept)}
        conditions = self._asserted(free, kept)
        guards.fixed = used - free
        guarded -= guards.fixed.intersection(self._macros.passed)
        guarded -= self._statement_macros(guarded - fixed - free - self._replaceable)

        def add(guard: Statement, place: Passage | None) -> None:
            if place:
                guards.lines[place].append(guard.text)
            elif guard.text:
                guards.last.append(guard)

        for macro, table in self._in_force(guarded, kept):
            definition, place = kept.definitions[macro], self._places.get(macro)
            is_needed = macro in put_back or macro.name.file in self._headers.shared
            form = "text"
            if macro in free:
                type_ = self._constants.types[macro]
                form = "type_64" if type_.bits == 64 and not type_.floating else "type"
                line = render(form, definition.name, CUDA.scalars[type_.name])
            elif macro.parameters and not is_needed:
                line = ""  # nothing uses it any more, so it is not worth repeating
            else:
                line = text_guard(macro, definition, table)
            if not line or (place and place.position not in self._boundaries):
                guards.impossible.add(macro.name.text)
            is_minor = macro not in fixed and _is_no_operand(macro)
            can_go = is_minor and macro not in self._replaceable
            add(Statement(line, definition.name, form, can_go), place)
            is_hidden = macro in self._replaceable and macro.parameters is not None  # from a row
            if not place and macro in self._in_branches and not is_hidden:
                if is_minor:
                    guards.beside[macro] = ""
                elif self._in_branches[macro] in self._boundaries:
                    is_plain = not any(t.kind is TokenKind.IDENTIFIER for t in macro.body)
                    text = (
                        line
                        if is_plain or macro not in free
                        else text_guard(macro, definition, table)
                    )
                    guards.beside |= {macro: text} if text else {}
        for line, place, name in conditions:
            add(Statement(line, name, "condition"), place)
        return guards

    def _statement_macros(self, macros: set[Macro]) -> set[Macro]:
        """Those whose every use is whole statements: no code around one follows from its body."""
        found = {macro for macro in macros if macro.body and (macro.parameters or macro.body[1:])}
        spans = (
            [n.span for n in self._nodes if isinstance(n, tree.Stmt) and n.span] if found else []
        )
        starts, ends = {start for start, _ in spans}, {end for _, end in spans}
        uses = uses_of(self._program.tokens, found.__contains__) if found else {}
        return {use.macro for use in uses} - {
            use.macro
            for use, runs in uses.items()
            if not all(a in starts and not ends.isdisjoint((b, b + 1)) for a, b in runs)
        }

    @cached_property
    def _replaceable(self) -> set[Macro]:
        """Those that an option may stand in for."""
        asked = {name for passage in self._program.source.passages for name in passage.consulted}
        return {*self._macros.passed, *(m for m in self._macros.own if m.name.text in asked)}

    @cached_property
    def _in_branches(self) -> dict[Macro, int]:
        """The position of each `#define` that is in a conditional."""
        passages = self._program.source.passages
        found = (c for c in find_conditionals(passages).values() if not c.is_guard(passages))
        inside = (passage for c in found for passage in passages[c.indexes[0] : c.indexes[-1]])
        return {passage.macro: passage.position for passage in inside if passage.macro}

    @cached_property
    def _free(self) -> set[Macro]:
        """The constants whose value was not used, and whose guard can evaluate them."""
        constants = self._constants
        free = constants.types.keys() - constants.behind(self._values)
        for use, spans in constants.uses.items():
            if use.macro in free:
                trails = map(list, map(trail, self._program.tokens[slice(*spans[0])]))
                inner = (other.macro for uses in trails for other in uses[: uses.index(use)])
                is_early = self._places.get(use.macro) is not self._macros.ends.get(use.macro)
                if any(is_early or other in self._macros.ends for other in inner):
                    free.discard(use.macro)
        return free

    def _asserted(
        self, free: set[Macro], kept: Kept
    ) -> Collection[tuple[str, Passage | None, str]]:
        """Each condition, its place and its macros. Those that it cannot name leave `free`."""
        conditions = {}
        for expr, op, bound in self._conditions:
            concerned = self._constants.behind([expr]) & free
            is_unsigned = isinstance(expr.type, Scalar) and not expr.type.signed
            if not concerned or (is_unsigned and (op, bound) == (">=", 0)):
                continue
            span = _span_to_test(expr, op, bound)
            text = span and self._constants.can_assert(expr) and self._in_terms_of(span, free, kept)
            place, *others = {self._places.get(macro) for macro in concerned}
            if text and not others:
                names = " or ".join(sorted(kept.definitions[macro].name for macro in concerned))
                conditions[render("condition", f"{text} {op} {bound}", names), place, names] = True
            else:
                free -= concerned
        return conditions

    def _in_terms_of(self, span: Span, free: set[Macro], kept: Kept) -> str:
        """An integer expression with the free macros put back; empty if it has other names."""
        index, texts = span[0], []
        while index < span[1]:
            token = self._program.tokens[index]
            text, end = token.text, index + 1
            if uses := [use for use in trail(token) if use.macro in free]:
                use = uses[-1]
                start, end = next(s for s in self._constants.uses[use] if s[0] <= index < s[1])
                if start < span[0] or end > span[1]:
                    return ""
                text = kept.definitions[use.macro].name
            elif not _SAME_IN_CUDA.fullmatch(text):
                return ""
            texts.append(text)
            index = end
        text = " ".join(texts).replace("( ", "(").replace(" )", ")")
        return text if len(texts) == 1 else f"({text})"

    def _in_force(self, guarded: set[Macro], kept: Kept) -> Iterator[tuple[Macro, MacroTable]]:
        """Each of these macros, with the output's definitions as they are where its guard is."""
        table = MacroTable({}, Reporter(Options()))
        at: dict[Passage | None, list[Macro]] = defaultdict(list)
        for macro in filter(guarded.__contains__, self._macros.own):
            at[self._places.get(macro)].append(macro)

        def define(macro: Macro) -> None:
            if definition := kept.definitions.get(macro):
                parameters = definition.signature(macro).removeprefix(definition.name)
                table.entries[definition.name] = f"{parameters} {body_text(definition)}"

        for macro in self._program.source.given:
            define(macro)
        for passage in self._program.source.passages:
            yield from ((macro, table) for macro in at[passage])
            if passage.kind in (PassageKind.DEFINE, PassageKind.UNDEF):
                table.undefine(self._macros.renamed.get(passage.tokens[2].text, ""))
            if passage.macro:
                define(passage.macro)
        yield from ((macro, table) for macro in at[None])

    @cached_property
    def _places(self) -> dict[Macro, Passage]:
        """Where the guard of each macro that does not last stands.

        An `#undef` may be inside an expression. Expanding its macro would change a shared header
        for this program alone, so the guard goes after that header's `#include` instead.
        """
        places = dict(self._macros.ends)
        misplaced = {end: m for m, end in places.items() if end.position not in self._boundaries}
        waiting = set(self._program.source.given).intersection(misplaced.values())
        for passage in self._program.source.passages if misplaced else ():
            if passage in misplaced:
                waiting.discard(misplaced[passage])
            if passage.macro and places.get(passage.macro) in misplaced:
                waiting.add(passage.macro)
            elif passage in self._headers.exits:
                places |= dict.fromkeys(waiting, passage)
        return places

    @cached_property
    def _in_directives(self) -> set[Macro]:
        return {
            macro
            for passage in self._program.source.passages
            if passage.consulted and passage.tokens[1].text in ("pragma", "include")
            for macro in filter(None, passage.consulted.values())
        }

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self._program, self._nodes)

    @cached_property
    def _nodes(self) -> list[tree.Node]:
        """Those that hold or adjoin a macro's use or end, which are few of all."""
        tokens, ends = self._program.tokens, self._macros.ends.values()
        marks = [index for index, token in enumerate(tokens) if token.expansion]
        marks = sorted([*marks, *(passage.position for passage in ends), len(tokens)])
        found, waiting = [], list[tree.Node](self._program.items)
        while waiting:
            span = (each := waiting.pop()).span
            if not span or marks[bisect_left(marks, span[0])] <= span[1]:
                found.append(each)
                waiting += children(each)
        return found

    @cached_property
    def _boundaries(self) -> set[int]:
        """The positions where a declaration can be put in."""
        blocks = [node for node in self._nodes if isinstance(node, tree.Block)]
        statements = [statement for block in blocks for statement in block.statements]
        inner = {end for node in statements if node.span for end in node.span}
        return inner | file_scope_boundaries(self._program)


def _is_no_operand(macro: Macro) -> bool:
    """Whether it is nothing, a function's specifiers, or further parameters."""
    texts = [token.text for token in macro.body]
    return set(texts) <= {"static", "inline"} or texts[0] == ","


def _span_to_test(expr: tree.Expr, op: str, bound: int) -> Span | None:
    """The tokens of an integer, unless a conversion that they do not show could matter."""
    while isinstance(expr, tree.Cast) and expr.implicit:
        if (op, bound) != ("!=", 0) or expr.type.size < expr.operand.type.size:
            return None
        expr = expr.operand
    return without_parens(expr).span or expr.span if is_integer(expr.type) else None


def text_guard(macro: Macro, definition: Definition, table: MacroTable) -> str:
    """Nothing, if the body cannot be a macro's argument or does not expand as a use of it does."""
    use, texts = definition.head(macro, "rest"), definition.match.body.texts
    body = body_text(definition, wrapped=True)
    levels = list(accumulate(((text == "(") - (text == ")") for text in texts), initial=0))
    if min(levels) < 0 or levels[-1] or len(texts) > _LONGEST_EXPANSION:
        return ""
    try:
        if pastes := macro.variadic or "#" in texts or "##" in texts:
            body = spell(_expanded(use, {definition.name: table.entries[definition.name]}))
        if pastes or not table.entries.keys().isdisjoint([*texts, *(macro.parameters or ())]):
            ours, theirs = ([t.text for t in _expanded(x, table.entries)] for x in (use, body))
            if ours != theirs or len(ours) > _LONGEST_EXPANSION:
                return ""
    except CompileError:
        return ""
    return render("text", use, body)


def _expanded(text: str, definitions: dict[str, Macro | str]) -> list[Token]:
    reporter = Reporter(Options())
    table = MacroTable({}, reporter)
    table.entries = definitions
    written = lex(SourceFile(BUILT_IN, text), reporter)[0] if text else []
    tokens = Expander(table, reporter, str).expand(written, [])
    if reporter.diagnostics:
        raise CompileError(reporter.diagnostics)
    return tokens


def body_text(definition: Definition, *, wrapped: bool = False) -> str:
    lines, previous = [""], ""
    for word, text in zip(definition.match.words, definition.match.body.texts, strict=True):
        if previous and (word.space or must_part(previous, text)):
            lines[-1] += " "
            if wrapped and len(lines[-1]) > _WIDTH:
                lines.append("")
        lines[-1] += (previous := text)
    return "\n    ".join(line.rstrip() for line in lines)


def helper(entry: str, *arguments: str) -> Helper:
    return Helper("_".join(["cl", entry, *arguments]), render(entry, *arguments))


def render(entry: str, *arguments: str) -> str:
    from ..emit.environment import environment

    module = environment().get_template("layout/guards.j2").module
    return str(getattr(module, entry)(*arguments)).strip()
