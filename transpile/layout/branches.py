"""Takes the source's conditionals, and gives the directives that the output has for them.

A conditional stays, and every branch that was not translated starts with an `#error`. So changing
a macro that decides it stops the build. A condition that CUDA's preprocessor would answer
differently, such as `#ifdef cl_khr_fp64`, is replaced by its answer.
"""

from __future__ import annotations

from dataclasses import field
from itertools import pairwise
from typing import TYPE_CHECKING

from ..emit.reserved import is_plain, is_taken_everywhere
from ..language.classes import node
from ..language.preprocessed import Passage, PassageKind
from ..language.source import BUILT_IN, COMMAND_LINE, Macro
from ..language.tree import Program
from .macros import Kept, Macros
from .spacing import DROPPED, as_written, commented, continued, trivia

if TYPE_CHECKING:
    from .hints import Hints

_SET_BY_BUILDS = ("NDEBUG", "WIN32", "WIN64")  # for the host's code, with no thought of kernels


@node
class Conditional:
    directives: list[Passage] = field(default_factory=list)  # from `#if` to `#endif`
    indexes: list[int] = field(default_factory=list)  # of each, among the passages
    refusals: dict[Passage, str] = field(default_factory=dict)
    """The message for each branch that was not taken; by `#endif`, for the `#else` it lacks."""


@node
class Branches:
    texts: dict[Passage, str] = field(default_factory=dict)
    errors: dict[Passage, str] = field(default_factory=dict)  # the lines that go before a passage
    relied_on: set[Macro] = field(default_factory=set)  # by conditions that were replaced


def find_conditionals(program: Program) -> list[Conditional]:
    passages = program.source.passages
    found: dict[Passage, Conditional] = {}
    open_ones: list[Conditional] = []
    for index, passage in enumerate(passages):
        if passage.kind is PassageKind.CONDITION:
            if _word(passage).startswith("if"):
                open_ones.append(found.setdefault(passage, Conditional()))
            open_ones[-1].directives.append(passage)
            open_ones[-1].indexes.append(index)
            if _word(passage) == "endif":
                open_ones.pop()
    if found:
        from .hints import Hints

        hints = Hints(program.options)
        for name, body in program.options.macros:
            if body is None:
                hints.table.undefine(name)
        hints.table.entries |= {macro.name.text: macro for macro in program.source.given}
        for previous, passage in pairwise([passages[-1], *passages]):
            if passage in found:
                _explain(found[passage], passages, hints)
            elif passage.kind is PassageKind.UNDEF:
                hints.table.undefine(passage.tokens[2].text)
            elif macro := passage.macro:
                hints.table.entries[macro.name.text] = macro
                if previous.consulted == {macro.name.text: None}:
                    hints.defaults.add(macro)
    return list(found.values())


def _explain(conditional: Conditional, passages: list[Passage], hints: Hints) -> None:
    directives, indexes = conditional.directives, conditional.indexes
    taken = next((k for k, passage in enumerate(directives) if passage.taken), len(directives))
    for k, passage in enumerate(directives):
        if _word(passage) == "endif":
            if not _needs_else(conditional, taken, passages):
                continue
        elif passage.taken or _word(passages[indexes[k] + 1]) == "error":
            continue
        if taken == len(directives) and indexes[k + 1] == indexes[k] + 1:
            continue  # it is as empty as what was translated
        flags = hints.flags(directives, k, taken)
        consulted = directives[min(k, taken)].consulted.items()
        names = [name for name, macro in consulted if macro and not _is_option(macro)]
        advice = f"change {' or '.join(names[:3]) or 'the condition'} in the OpenCL source and "
        advice = f"translate again with {flags}" if flags else f"{advice}translate again"
        conditional.refusals[passage] = f'#error "This case is not translated: {advice}"'


def _needs_else(conditional: Conditional, taken: int, passages: list[Passage]) -> bool:
    """Whether code would be lost unnoticed if no branch were taken."""
    directives, indexes = conditional.directives, conditional.indexes
    if taken == len(directives) or _word(directives[-2]) == "else":
        return False
    first, end = indexes[taken] + 1, indexes[taken + 1]
    macro = passages[first].macro
    is_default = macro is not None and directives[0].consulted == {macro.name.text: None}
    if is_default and passages[indexes[-1] + 1].kind is PassageKind.END_OF_FILE:
        return False  # an include guard
    harmless = (PassageKind.DEFINE, PassageKind.UNDEF, PassageKind.SPENT)
    return any(passages[k].kind not in harmless for k in range(first, end))


def write_branches(
    conditionals: list[Conditional], passages: list[Passage], macros: Macros, kept: Kept
) -> Branches:
    branches = Branches()

    def is_ours(name: str, macro: Macro | None) -> bool:
        """Whether the name means in the output what it did in the source."""
        if macro:
            return kept.in_place(macro) is not None
        if is_taken_everywhere(name) or name in _SET_BY_BUILDS or name in macros.taken:
            return False
        if name in macros.by_name:
            return all(map(kept.in_place, macros.by_name[name]))
        return is_plain(name) and not name.startswith(("_", "cl_", "CL_", "CLK_"))

    for conditional in conditionals:
        directives, indexes = conditional.directives, conditional.indexes
        inside = range(indexes[0], indexes[-1] + 1)
        own = set(indexes)
        if all(k in own or is_extension_pragma(passages[k]) for k in inside):
            branches.texts |= {passages[k]: dropped(passages[k]) for k in inside}
            continue
        can_change = False
        for passage in directives:
            word = _word(passage)
            ours = [name for name, macro in passage.consulted.items() if is_ours(name, macro)]
            if len(ours) == len(passage.consulted):
                length = {"else": 2, "endif": 2, "ifdef": 3, "ifndef": 3}.get(word)
                text = continued(as_written(passage.tokens[:length], macros.renamed))
                if length and (extra := passage.tokens[length:]):
                    text += " " + commented(
                        continued(trivia(extra[0].leading) + as_written(extra)).lstrip()
                    )
                can_change |= bool(ours)
            else:
                undefined = [name for name in ours if not passage.consulted[name]]
                branches.relied_on.update(m for name in ours if (m := passage.consulted[name]))
                text = _answered(passage, undefined)
                can_change |= bool(undefined)
            branches.texts[passage] = text
        for passage, index in zip(directives, indexes, strict=True):
            if error := conditional.refusals.get(passage):
                if _word(passage) != "endif":
                    branches.errors[passages[index + 1]] = error
                elif can_change:
                    earlier = branches.errors.get(passage)
                    branches.errors[passage] = "\n".join(filter(None, [earlier, "#else", error]))
    return branches


def _answered(passage: Passage, undefined: list[str]) -> str:
    """The directive with its answer, which changes if one of these names gets defined."""
    if passage.taken:
        answer = " && ".join(f"!defined({name})" for name in undefined) or "1"
    else:
        answer = " || ".join(f"defined({name})" for name in undefined) or "0"
    original = commented("OpenCL: " + continued(as_written(passage.tokens)))
    return f"#{'elif' if _word(passage) == 'elif' else 'if'} {answer} {original}"


def _word(passage: Passage) -> str:
    """The name of a directive."""
    tokens = passage.tokens
    return tokens[1].text if tokens[0].text == "#" and len(tokens) > 1 else ""


def _is_option(macro: Macro) -> bool:
    return macro.name.file.name in (BUILT_IN, COMMAND_LINE)


def is_extension_pragma(passage: Passage) -> bool:
    return [token.text for token in passage.tokens[:4]] == ["#", "pragma", "OPENCL", "EXTENSION"]


def dropped(passage: Passage) -> str:
    """A directive that the output does without. Its comments stay."""
    return DROPPED + "".join(trivia(token.leading) + DROPPED for token in passage.tokens[1:])
