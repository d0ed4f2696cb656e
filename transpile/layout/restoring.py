"""Takes printed items, and gives a page of CUDA with the author's layout and macros.

The text is preprocessed, and must give the very words that the printer gave. A macro that breaks
this is expanded, and the text is written again.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import NamedTuple

from ..emit.code import Named
from ..emit.style import Style
from ..emit.words import Word, trail, words_of
from ..frontend.preprocess.preprocessor import preprocess
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.folding import observed
from ..language.options import Options
from ..language.source import Token, TokenKind
from ..language.tree import Program
from .branches import explained_conditionals, write_branches
from .guards import Assumptions
from .headers import Headers
from .indentation import plain
from .macros import Kept, Macros
from .page import Page, unarranged
from .paging import Pager
from .spacing import checked_part, finished
from .writer import MARKS, Writer

_ATTEMPTS = 8  # the last keeps no macro
_TAKING_ARGUMENTS = ("__launch_bounds__", "__align__", "CL_PRAGMA")
_NO_MACROS = "the CUDA is right, but has every macro expanded: keeping them changed its meaning"
_NO_LAYOUT = "the CUDA is right, but has none of the source's comments, macros or layout"


class Restored(NamedTuple):
    page: Page
    lost: str = ""  # a warning, if restoring gave up


def restore(items: list[Named], program: Program, style: Style, taken: Collection[str]) -> Restored:
    """Printed items as CUDA in the author's layout. The code before it declares `taken`."""
    words = words_of(items, program.tokens)
    headers = Headers(program, style)
    macros = Macros(program, words, taken)
    conditionals = explained_conditionals(program)
    assumptions = Assumptions(program, observed(), macros, headers)
    writer = Writer(program, macros, headers)
    every_macro = {*macros.by_name, *(use.use.text for use in program.source.expansions)}
    refused: set[str] = set()
    lost = ""
    for attempt in range(1, _ATTEMPTS + 1):
        if attempt == _ATTEMPTS:
            refused, lost = every_macro, _NO_MACROS
        kept = macros.keep(refused)
        branches = write_branches(conditionals, program.source.passages, macros, kept)
        guards = assumptions.guards(kept, branches.relied_on)
        if guards.impossible:
            refused |= guards.impossible
            continue
        text, pager = writer.write(kept, branches, guards), Pager(program.source, macros, kept)
        tokens = preprocessed(pager.definitions() + MARKS.sub("", text))
        suspects = _check(tokens, words, kept)
        if suspects is None:
            page = pager.page(text, writer, branches, guards, digest(tokens))
            return Restored(page, lost)
        if refused >= every_macro:
            break
        if suspects <= refused:
            suspects, lost = every_macro, _NO_MACROS
        refused |= suspects
    return unrestored(items, program, style)._replace(lost=_NO_LAYOUT)


def unrestored(items: list[Named], program: Program, style: Style) -> Restored:
    return Restored(unarranged(plain(items, program, line_directives=style.line_directives)))


def preprocessed(
    text: str,
    macros: Sequence[tuple[str, str]] = (),
    name: str | None = None,
    headers: dict[str, bytes | None] | None = None,
) -> list[Token]:
    """The tokens of a text of ours, less its guards; none if it has a fault."""
    options = Options(tuple(macros), no_warnings=True)
    reporter = Reporter(options)
    text = finished(checked_part(text))
    try:
        tokens = preprocess(text, name, options, reporter, files=headers, opencl=False).tokens
    except CompileError:
        return []
    return [] if reporter.diagnostics else tokens


def digest(tokens: list[Token]) -> bytes:
    """Merging may add an attribute that only silences a warning."""
    text = "\0".join(token.text for token in tokens).replace("[\0[\0maybe_unused\0]\0]\0", "")
    return sha256(text.encode(errors="replace")).digest()


def _check(tokens: list[Token], words: list[Word], kept: Kept) -> set[str] | None:
    """None if the tokens are the words; else the macros at the first difference."""
    wanted = [word for word in words if not word.is_comment] + [Word("")]
    for index, (token, word) in enumerate(zip(tokens, wanted, strict=False)):
        # The word before may be a macro of CUDA's. Then no other macro may hide its bracket.
        is_opening = token.text == "(" and tokens[index - 1].text in _TAKING_ARGUMENTS
        if is_opening and (hiding := set(trail(token)) - set(trail(tokens[index - 1]))):
            return {use.use.text for use in hiding}
        if token.text == word.text:
            continue
        if token.kind is TokenKind.PRAGMA and word.text == f"#pragma {token.text}":
            continue
        shown = {token.text, *(use.use.text for use in trail(token))}
        suspects = {m.name.text for m, found in kept.definitions.items() if found.name in shown}
        return suspects or {use.use.text for use in trail(word.token or token)}
    return None if tokens else set()
