"""Assertions that stop the build if a macro that the translation relied on is changed.

A guard stands where its macro's life ends: before its `#undef`, or at the end of the file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..emit.declarations import is_read_only
from ..emit.dialect import CUDA
from ..emit.environment import environment
from ..emit.literals import number
from ..frontend.preprocess.expander import Expander
from ..frontend.preprocess.lexer import lex, spell
from ..frontend.preprocess.macros import MacroTable
from ..language import tree
from ..language.diagnostics import Reporter
from ..language.options import Options
from ..language.preprocessed import Passage
from ..language.source import BUILT_IN, Expansion, Macro, SourceFile, Span, TokenKind
from ..language.walk import walk
from .macros import Definition, Kept, Macros
from .spacing import must_part
from .typed import Demand, Typed
from .words import C_TYPE_WORDS, trail

_LONGEST = 48  # tokens of a body that a guard repeats; a longer macro is expanded instead
_MOST_FOLLOWED = 200
_NUMBER = r"[-+]?(?:(?:0|[1-9]\d{0,17}|0x[\da-f]{1,16})u?(?:ll)?|\d{1,9}\.\d{0,9}f?)"
_VALUE = re.compile(rf"{_NUMBER}|\({_NUMBER}\)", re.IGNORECASE)  # any compiler can evaluate it
_TYPE_WORDS = C_TYPE_WORDS | {"float", "double"}
_HELPERS = {"value": "same_value", "text": "same_text"}  # all other forms compare types

_Form = tuple[str, ...]  # an entry of guards.j2, and its arguments after the macro


@dataclass(slots=True)
class Guards:
    helpers: list[str] = field(default_factory=list)
    lines: dict[Passage | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    impossible: set[str] = field(default_factory=set)  # these macros must be expanded instead


class Reliance:
    """What the translation of one program took for granted."""

    def __init__(
        self,
        program: tree.Program,
        spans: Collection[Span],
        operands: Collection[tree.Expr],
        macros: Macros,
    ) -> None:
        """It took the values at these spans, and the types of these operands."""
        self._program, self._macros = program, macros
        typed = Typed(program.tokens, operands if macros.own else (), macros.ends)
        self._types = typed.demands
        relied_on = self._with_definitions(spans) if macros.own else ()
        self._values = {use.macro for span in relied_on for use in self._uses_within(span)}
        self._values |= typed.fixed
        for passage in program.source.passages:
            if passage.consulted and passage.tokens[1].text in ("pragma", "include"):
                self._values.update(filter(None, passage.consulted.values()))

    def guards(self, kept: Kept, by_conditions: set[Macro]) -> Guards:
        guards, undone = Guards(), kept.undone
        fixed = self._values | by_conditions | undone.expanded | undone.pasted | undone.types
        needs: set[str] = set()
        for macro in self._macros.own:
            definition, end = kept.definitions.get(macro), self._macros.ends.get(macro)
            if not definition or not (macro in fixed or macro in self._types):
                continue
            if macro in fixed:
                forms = self._for_its_text(macro, definition, kept)
            else:
                forms = _for_its_type(self._types[macro].values())
            if (end and end.position not in self._boundaries) or not forms:
                guards.impossible.add(macro.name.text)
                continue
            for form, *arguments in forms:
                guards.lines[end].append(_render(form, definition.head(macro, "rest"), *arguments))
                needs.add(_HELPERS.get(form, "same_type"))
        guards.helpers = [_render(name) for name in sorted(needs)]
        return guards

    def _for_its_text(self, macro: Macro, definition: Definition, kept: Kept) -> list[_Form]:
        texts, is_plain = definition.reading.body.texts, macro.parameters is None
        if is_plain and _VALUE.fullmatch(re.sub(r"\B | \B", "", " ".join(texts))):
            return [("value", "".join(texts))]
        if is_plain and texts and _TYPE_WORDS.issuperset(texts):
            return [("type", " ".join(texts))]
        text = self._text(macro, definition, kept)
        return [] if text is None else [("text", text)]

    def _text(self, macro: Macro, definition: Definition, kept: Kept) -> str | None:
        """The body, as one step of expansion leaves it; None if no guard can repeat it."""
        words, texts = definition.reading.words, definition.reading.body.texts
        is_worth_it = len(texts) <= _LONGEST and (macro in kept.undone.kept or not macro.parameters)
        levels = _levels(texts)
        if not (is_worth_it or macro.name.file in self._macros.shared):
            return None
        if min(levels) < 0 or levels[-1] or "_Pragma" in texts or self._is_recursive(macro):
            return None
        text = ""
        for word, previous in zip(words, ["", *texts], strict=False):
            text += (
                " " * bool(previous and (word.space or must_part(previous, word.text))) + word.text
            )
        if not {"#", "##", "__VA_ARGS__"} & set(texts):
            return text
        reporter = Reporter(Options())
        parameters = definition.head(macro, "...").removeprefix(definition.name)
        table = MacroTable({definition.name: f"{parameters} {text}"}, reporter)
        use = lex(SourceFile(BUILT_IN, definition.head(macro, "rest")), reporter)[0]
        text = spell(Expander(table, reporter, str).expand(use, []))
        return None if reporter.diagnostics else text

    def _is_recursive(self, macro: Macro) -> bool:
        """Or too entangled to find out."""
        waiting, seen = [macro], set[str]()
        while waiting and len(seen) < _MOST_FOLLOWED:
            for name in {token.text for token in waiting.pop().body} - seen:
                seen.add(name)
                waiting += self._macros.by_name.get(name, ())
        return bool(waiting) or macro.name.text in seen

    def _with_definitions(self, spans: Collection[Span]) -> set[Span]:
        """These, and the definitions of the enumerators and constants that they name."""
        definitions: dict[str, set[Span]] = defaultdict(set)
        for node in self._nodes if spans else ():
            match node:
                case tree.EnumDefinition(_, items):
                    counted_from = None
                    for item in items:
                        counted_from = item.value.span if item.value else counted_from
                        if counted_from:
                            definitions[item.enumerator.name].add(counted_from)
                case tree.Declarator(tree.Variable(name, type_), tree.Expr(span=span)) if span:
                    if is_read_only(type_):
                        definitions[name].add(span)
        found, waiting = set(spans), list(set(spans))
        while waiting and definitions:
            for token in self._program.tokens[slice(*waiting.pop())]:
                named = definitions.pop(token.text, ())
                found.update(named)
                waiting += named
        return found

    def _uses_within(self, span: Span) -> Iterator[Expansion]:
        """The uses that lie inside a span, and those of constants that reach into it."""
        tokens = self._program.tokens
        inside = {use for token in tokens[slice(*span)] for use in trail(token)}
        outside = {*trail(tokens[span[0] - 1]), *trail(tokens[span[1]])} if inside else ()
        for use in inside:
            if use not in outside or all(
                t.kind is not TokenKind.IDENTIFIER for t in use.macro.body
            ):
                yield use

    @cached_property
    def _nodes(self) -> list[tree.Node]:
        return [node for item in self._program.items for node in walk(item)]

    @cached_property
    def _boundaries(self) -> set[int]:
        """The positions where a declaration can be put in."""
        blocks = [node for node in self._nodes if isinstance(node, tree.Block)]
        statements = [statement for block in blocks for statement in block.statements]
        inner = {end for node in statements if node.span for end in node.span}
        return inner | file_scope_boundaries(self._program)


def file_scope_boundaries(program: tree.Program) -> set[int]:
    """The positions among the tokens that are inside no declaration."""
    outside = set(range(len(program.tokens)))
    for item in program.items:
        if item.span:
            outside.difference_update(range(item.span[0] + 1, item.span[1]))
    return outside


def _for_its_type(demands: Collection[Demand]) -> list[_Form]:
    forms: list[_Form] = []
    for type_, exact in [demand for demand in demands if demand.exact] or demands:
        name, zero = CUDA.scalars[type_.name], number(0, type_, CUDA)
        if not exact:
            forms.append(("type_up_to", name, zero))
        elif type_.bits == 64 and not type_.floating:
            forms.append(("type_of_64_bits", name))
        else:
            forms.append(("type_of", name))
    return forms


def _levels(texts: tuple[str, ...]) -> list[int]:
    levels = [0]
    for text in texts:
        levels.append(levels[-1] + (text == "(") - (text == ")"))
    return levels


def _render(entry: str, *arguments: str) -> str:
    module = environment().get_template("cuda/guards.j2").module
    return str(getattr(module, entry)(*arguments)).strip()
