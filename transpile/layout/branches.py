"""Takes the source's conditionals, and gives the directives that the output has for them.

A conditional stays, and every branch that was not translated starts with an `#error`. Merging
replaces such a branch if another configuration takes it. A condition that CUDA's preprocessor would
answer differently, such as `#ifdef cl_khr_fp64`, is replaced by its answer.
"""

from __future__ import annotations

from dataclasses import field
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

_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")
_SET_BY_BUILDS = ("NDEBUG", "WIN32", "WIN64")  # for the host's code, with no thought of kernels


@node
class Conditional:
    directives: list[Passage] = field(default_factory=list)  # from `#if` to `#endif`
    indexes: list[int] = field(default_factory=list)  # of each, among the passages
    refusals: dict[Passage, str] = field(default_factory=dict)
    """The message for each branch that was not taken; by `#endif`, for the `#else` it lacks."""

    @property
    def taken(self) -> int:
        """The index of the directive whose branch is taken: the `#endif`, if none is."""
        last = len(self.directives) - 1
        return next((k for k, passage in enumerate(self.directives) if passage.taken), last)

    @property
    def has_else(self) -> bool:
        return _word(self.directives[-2]) == "else"

    def is_refused(self, index: int, passages: list[Passage]) -> bool:
        """Whether the source itself starts that branch with an `#error`."""
        is_branch = index < len(self.directives) - 1
        return is_branch and _word(passages[self.indexes[index] + 1]) == "error"

    def is_void(self, passages: list[Passage]) -> bool:
        """Whether it holds nothing but pragmas that enable extensions, which CUDA does without."""
        inside = passages[self.indexes[0] : self.indexes[-1]]
        return all(_word(p) in _CONDITIONALS or is_extension_pragma(p) for p in inside)

    def is_default(self, passages: list[Passage]) -> bool:
        """Whether it is `#ifndef N` around a `#define N` alone."""
        return self.indexes[1] == self.indexes[0] + 2 and self._defines_its_name(passages)

    def is_guard(self, passages: list[Passage]) -> bool:
        """Whether it is an include guard."""
        ends_file = passages[self.indexes[-1] + 1].kind is PassageKind.END_OF_FILE
        is_flag = len(passages[self.indexes[0] + 1].tokens) <= 4  # with no body, or `1`
        return ends_file and is_flag and self._defines_its_name(passages)

    def is_choice(self, passages: list[Passage]) -> bool:
        """Whether its branches can make for different configurations."""
        return not (self.is_default(passages) or self.is_guard(passages) or self.is_void(passages))

    def _defines_its_name(self, passages: list[Passage]) -> bool:
        first = passages[self.indexes[0] + 1]
        test = [token.text for token in self.directives[0].tokens[1:] if token.text not in "()"]
        name = first.tokens[2].text if _word(first) == "define" and first.tokens[2:] else ""
        is_test = test in (["ifndef", name], ["if", "!", "defined", name])
        return is_test and len(self.directives) == 2


@node
class Branches:
    texts: dict[Passage, str] = field(default_factory=dict)
    errors: dict[Passage, str] = field(default_factory=dict)  # the line that goes before a passage
    kept: list[Conditional] = field(default_factory=list)  # the others are dropped
    missing: dict[Conditional, str] = field(default_factory=dict)  # the error for a lacking `#else`
    relied_on: set[Macro] = field(default_factory=set)  # by conditions that were replaced


def find_conditionals(passages: list[Passage]) -> dict[Passage, Conditional]:
    """Those outside skipped branches, each by its `#if`."""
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
    return found


def explained_conditionals(program: Program) -> list[Conditional]:
    """A program's conditionals, with their `refusals`."""
    passages = program.source.passages
    if found := find_conditionals(passages):
        from .hints import Hints

        hints = Hints(program.options)
        for passage in filter(found.__contains__, hints.following(program.source)):
            _explain(found[passage], passages, hints)
    return list(found.values())


def is_settable(name: str) -> bool:
    """Whether a name that OpenCL left undefined is undefined in CUDA too, until a user sets it."""
    is_foreign = name.startswith(("_", "cl_", "CL_", "CLK_")) or name in _SET_BY_BUILDS
    return is_plain(name) and not is_foreign and not is_taken_everywhere(name)


def _explain(conditional: Conditional, passages: list[Passage], hints: Hints) -> None:
    directives, indexes, taken = conditional.directives, conditional.indexes, conditional.taken
    if conditional.is_default(passages):
        return  # the macro's own guard tells whether the default can serve
    for k, passage in enumerate(directives):
        if _word(passage) == "endif":
            if not _needs_else(conditional, passages):
                continue
        elif passage.taken or conditional.is_refused(k, passages):
            continue
        if taken == len(directives) - 1 and indexes[k + 1] == indexes[k] + 1:
            continue  # it is as empty as what was translated
        flags = " ".join(setting.flag for setting in hints.settings(directives, k, taken))
        consulted = directives[min(k, taken)].consulted.items()
        names = [name for name, macro in consulted if macro and not _is_option(macro)]
        advice = f"change {' or '.join(names[:3]) or 'the condition'} in the OpenCL source and "
        advice = f"translate again with {flags}" if flags else f"{advice}translate again"
        conditional.refusals[passage] = f'#error "This case is not translated: {advice}"'


def _needs_else(conditional: Conditional, passages: list[Passage]) -> bool:
    """Whether code would be lost unnoticed if no branch were taken."""
    indexes, taken = conditional.indexes, conditional.taken
    if taken == len(indexes) - 1 or conditional.has_else or conditional.is_guard(passages):
        return False
    first, end = indexes[taken] + 1, indexes[taken + 1]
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
        if name in macros.taken:
            return False
        if name in macros.by_name and not (is_taken_everywhere(name) or name in _SET_BY_BUILDS):
            return bool(macros.renamed[name])
        return is_settable(name)

    for conditional in conditionals:
        directives, indexes = conditional.directives, conditional.indexes
        if conditional.is_void(passages):
            inside = passages[indexes[0] : indexes[-1] + 1]
            branches.texts |= {passage: dropped(passage) for passage in inside}
        if directives[0] in branches.texts:
            continue
        branches.kept.append(conditional)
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
                    branches.missing[conditional] = error
    return branches


def _answered(passage: Passage, undefined: list[str]) -> str:
    """The directive with its answer, which changes if one of these names gets defined."""
    if passage.taken:
        answer = " && ".join(f"!defined({name})" for name in undefined) or "1"
    else:
        answer = " || ".join(f"defined({name})" for name in undefined) or "0"
    return f"#{'elif' if _word(passage) == 'elif' else 'if'} {answer} {original(passage)}"


def original(passage: Passage) -> str:
    """A directive as a comment."""
    return commented("OpenCL: " + continued(as_written(passage.tokens)))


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
