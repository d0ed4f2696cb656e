"""Takes the configurations of one program, and gives its whole file.

A file has an opening comment, the helpers, the lines for its options, the program, the guards, and
then any launchers.
"""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import PurePosixPath

from ..language.option_parser import as_flags
from ..language.version import VERSION
from .combinations import Combinations
from .document import banner, comment
from .draft import Build, Draft, Merged
from .guards import helper
from .indentation import LineDirectives, back_to_output
from .merging import FORK, MAYBE_UNUSED, Merger, Output, Part
from .page import END, FIRST, START, Item, Line, Page, Statement
from .prologue import Prologue
from .selection import NUMBER, Configuration, State
from .spacing import finished, packed

_MOST_LISTED = 5  # configurations in the opening comment
_GUARDS = {  # and the entries of templates/layout/guards.j2 that define each
    "CL_UNCHANGED": ["same_text"],
    "CL_SAME_TYPE": ["same_type"],
    "CL_SAME_TYPE_64": ["same_type", "same_type_64"],
    "CL_CHECKED": ["same_text", "checked"],
}
_GUARD = re.compile(r"CL_\w+")
_UNIT = re.compile(r"(?<!\\)\n(?![ \t{})])")  # ends an unindented line and those that continue it
_CONDITIONAL = re.compile(r"(?m)^#(?:if|el|endif).*")
_BACK_TO_OUTPUT = "\x10"  # stands for a `#line` that names the file itself
_NOT_IN_NVRTC = "#ifndef __CUDACC_RTC__"  # which ignores push_macro
_OPTIONS_BY_FILE = (
    "nvcc -D can break CUDA's own headers: put options in a file, as #define lines, for -include."
)
_NOT_REPLACED = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"|#define \w+\((?:\\\n|.)*')
_STATIC = re.compile(r"(?m)^(?=static __(?:device|constant)__)")
_WORD = re.compile(r"\w+")


class WholeFile:
    """The file of one program. It must be made before its shared headers are merged, and `write`
    called after: each generated condition adds to what the file has to define and guard."""

    def __init__(self, configurations: Sequence[Configuration], names: Sequence[str]) -> None:
        """Conditions may ask about `names`."""
        self._all, self._names, self._first = configurations, names, configurations[0].draft
        self._merger = Merger(names, self._first.style.output)
        self._prologue = Prologue(configurations, names)
        self._header = self._launchers_header()
        self._opening = self._before_defaults(lambda draft: draft.opening)
        self._prologue.explicit.update(each for each in configurations if each.is_numbered)
        self._sections: list[list[Output]] = []
        self._in_headers: set[str] = set()

    def write(
        self, must_end: Callable[[str], bool] | None, in_headers: set[str], rivalry: str
    ) -> str:
        """Merges the text, and gives the part of it that has to preprocess as each page does.

        `must_end` tells which macros would harm another file in the same translation unit. Without
        it they all stay defined, for code that includes this file. `in_headers` are the words of
        the shared headers, and `rivalry` any guard against files that read those differently.
        """
        self._in_headers = in_headers
        prologue = self._prologue
        program = self._program()
        private = self._definitions(lambda page: page.private)
        shared = self._standard_constants().values()
        constants = self._definitions(lambda page: [c for c in page.constants if c not in shared])
        combinations = Combinations(self._all, self._names)
        last = combinations.last_guards()
        common, chosen = self._merger.statements([State(each, END) for each in self._all], last)
        ending = self._ending(must_end) if must_end else []
        adaptations = prologue.adaptations()
        numbering = prologue.numbering()
        with_number = self._first.is_cuda and bool(prologue.explicit)
        early, late = combinations.guards(with_number=with_number)
        if any(each.is_marked for each in self._all):
            numbering.append(Output(f"#define {self._all[0].program}"))
            ending.append([Output(f"#undef {self._all[0].program}")])
        defaults = prologue.default_lines(can_remain=not must_end)
        options = [*defaults, *numbering, *early, *adaptations, *private]
        guards = [*map(Output, packed([*common, *late])), *chosen]
        guards += [Output(rivalry)] if rivalry else []
        checked = [
            _section("From the build options.", options),
            _section("OpenCL's constants.", constants),
            program,
        ]
        self._sections = [
            self._opening,
            *checked,
            _section("The translation holds only while these assertions do.", guards),
            *ending,
        ]
        text = "\n".join(line.text for lines in checked for line in lines)
        return "\n".join(
            [*(code for _, code in self._word_helpers()), *(c.text for c in shared), text]
        )

    def macros_of(self, configuration: Configuration) -> list[tuple[str, str]]:
        """The `-D` options that select it."""
        given = configuration.page.given.items()
        macros = [(name + option.parameters, option.body) for name, option in given]
        is_explicit = configuration in self._prologue.explicit
        return [*macros, (NUMBER, str(configuration.number))] if is_explicit else macros

    def build(self, draft: Draft) -> Build | None:
        for each in self._all:
            if each.draft is draft and (draft.is_named or not self._prologue.gets_defaults(each)):
                options = tuple(as_flags(draft.options, include_dirs=False))
                defines = tuple(f"-D{name}={body}" for name, body in self.macros_of(each))
                return Build(options, defines, draft.flags, draft.kernels)
        return None

    def merged(self, helper_words: Callable[[], set[str]]) -> Merged:
        """`helper_words` gives the words of the shared header of helpers."""
        first, prologue = self._first, self._prologue
        body = rendered(self._sections, line_directives=first.style.line_directives)
        helpers = self.helpers()
        if first.style.helpers:
            parts = self._shielded([f'#include "{first.style.helpers}"'], helper_words)
        elif text := _joined_helpers(self._own_helpers(helpers)):
            parts = self._shielded([banner("Helpers"), text], cache(lambda: names_in(text)))
            parts.append(banner(first.source))
        else:
            parts = []
        code = "\n\n".join([self._heading(), *parts, body])
        before, mark, after = code.partition(_BACK_TO_OUTPUT)
        if mark:
            name = PurePosixPath(first.style.output).name or "<stdout>"
            code = back_to_output(before, name) + after.removeprefix("\n")
        named = [each.draft for each in self._all if each.draft.is_named]
        return Merged(
            code,
            first.kernels,
            first.flags,
            helpers,
            schedule=first.schedule,
            diagnostics=tuple(dict.fromkeys(d for draft in named for d in draft.diagnostics)),
            header=self._header,
            defaults=tuple(prologue.defaults),
        )

    def helpers(self) -> tuple[tuple[str, str], ...]:
        words = set(_GUARD.findall("\n".join(x.text for lines in self._sections for x in lines)))
        words |= self._in_headers if self._first.style.shared_headers else set()
        entries = (e for name, needed in _GUARDS.items() if name in words for e in needed)
        own = [(found.name, found.code) for found in map(helper, dict.fromkeys(entries))]
        theirs = (pair for each in self._all for pair in each.draft.helpers)
        own += [(name, finished(found.text)) for name, found in self._standard_constants().items()]
        return tuple(dict.fromkeys([*theirs, *own, *self._word_helpers()]))

    def _own_helpers(self, helpers: Sequence[tuple[str, str]]) -> Sequence[tuple[str, str]]:
        """As they stand in the file. In C, each configuration has its own."""
        if not self._first.is_cuda:
            return () if self._all[1:] else helpers
        used = set(helpers).intersection(*(each.draft.helpers for each in self._all))
        return [
            (name, code if (name, code) in used else _STATIC.sub(MAYBE_UNUSED, code))
            for name, code in helpers
        ]

    def _standard_constants(self) -> dict[str, Statement]:
        """Those that the C library may define, if there is a shared header to hold them."""
        constants = (c for each in self._all for c in each.page.constants)
        is_shared = bool(self._first.style.helpers)
        return {c.macro: c for c in constants if is_shared and c.text.startswith("#ifndef")}

    def _word_helpers(self) -> list[tuple[str, str]]:
        """What the uses of CL_IS need."""
        words = sorted({word for each in self._all for word in each.words})
        found = [helper("is_word", word) for word in words]
        return [(h.name, h.code) for h in [helper("is_any_word"), *found]] if found else []

    def _shielded(self, parts: list[str], words: Callable[[], set[str]]) -> list[str]:
        """The helpers, out of the reach of options that have the names of their variables."""
        names = dict.fromkeys(
            name
            for e in self._all
            for name in (*e.page.given, *e.page.defaults, *sorted(e.missing))
        )
        if clashing := [name for name in names if name in words()]:
            saving = [f'#pragma push_macro("{name}")\n#undef {name}' for name in clashing]
            restoring = [f'#pragma pop_macro("{name}")' for name in clashing]
            around = ["\n".join([_NOT_IN_NVRTC, *lines, "#endif"]) for lines in (saving, restoring)]
            parts[-1] = "\n".join([around[0], parts[-1], around[1]])
        return parts

    def _heading(self) -> str:
        first = self._first
        lines = [f"Translated from {first.source} by cl2cuda {VERSION}."]
        named = [each for each in self._all if each.draft.is_named]
        is_uniform = all(each.draft.flags == first.flags for each in named)
        is_listed = len(named) <= _MOST_LISTED or bool(self._prologue.explicit) or not is_uniform
        for each in named if is_listed else named[:1]:
            options = shlex.join(as_flags(each.draft.options, include_dirs=False))
            if each in self._prologue.explicit:
                options = f"{options or 'no options'}, selected by -D{NUMBER}={each.number}"
            if each.number == 1:
                lines += [f"Options: {options}"] if options else []
            else:
                flags = " ".join([first.compiler, *each.draft.flags])
                own = f"; compile it with: {flags}" if each.draft.flags != first.flags else ""
                lines.append(f"Also: {options or 'no options'}{own}")
        if not is_listed:
            lines.append(f"Also: {len(named) - 1} more configurations, which CL_CHECKED admits.")
        given = (pair for each in self._all for pair in each.page.given.items())
        if first.is_cuda and any(_may_break_nvcc(name, option.body) for name, option in given):
            lines.append(_OPTIONS_BY_FILE)
        lines.append(f"Compile with: {' '.join([first.compiler, *first.flags])}")
        return "\n".join(map(comment, lines))

    def _program(self) -> list[Output]:
        parts = [Part(State(each, FIRST), each.page.body) for each in self._all]
        together = [part for part in parts if not part.state.of.is_apart]
        copies: dict[tuple[Output, ...], list[State]] = {}
        for group in filter(None, [together, *([p] for p in parts if p.state.of.is_apart)]):
            lines, draft = self._merger.merged(group), group[0].state.of.draft
            if not (draft.is_cuda or draft.style.helpers or len(parts) == 1):
                lines.insert(0, Output(_joined_helpers(draft.helpers) + "\n"))
            copies.setdefault(tuple(lines), []).extend(part.state for part in group)
        return self._merger.chosen([(states, list(lines)) for lines, states in copies.items()])

    def _definitions(self, of: Callable[[Page], list[Statement]]) -> list[Output]:
        """Definitions that follow the options."""
        states = [State(each, FIRST) for each in self._all]
        lists = [of(each.page) for each in self._all]
        common, chosen = self._merger.statements(states, lists, are_definitions=True)
        return [*map(Output, common), *chosen]

    def _ending(self, must_end: Callable[[str], bool]) -> list[list[Output]]:
        """The launchers, and an end to the source's macros: first to those that they name."""
        ours = (n for each in self._all for n in each.page.defined)
        defined = dict.fromkeys([*self._prologue.defaults, *ours])
        given = [n for each in self._all for n in each.page.given if n not in defined]
        words = {word for each in self._all for word in _WORD.findall(each.draft.closing)}
        names = [name for name in self._names if name not in words]
        texts = [([State(each, END)], each.draft.closing) for each in self._all]
        launchers = _merged_units(texts, Merger(names))
        if launchers and self._first.style.line_directives:
            launchers.insert(0, Output(_BACK_TO_OUTPUT))
        return [
            [
                Output(f"#undef {name}")
                for name in dict.fromkeys([*defined, *given])
                if name in words
            ],
            launchers,
            [Output(f"#undef {name}") for name in defined if name not in words and must_end(name)],
        ]

    def _launchers_header(self) -> str:
        lines = self._before_defaults(lambda draft: draft.header)
        lines[1:1] = [Output(code) for _, code in self._word_helpers()]
        return rendered([lines], line_directives=False)

    def _before_defaults(self, text_of: Callable[[Draft], str]) -> list[Output]:
        """Merges text that sees the options alone, as the host's compiler does."""
        first, texts = self._all[0].page.given, []
        is_implied = all(each.page.given for each in self._all if each.draft.is_named)
        for each in self._all:
            states, given = [State(each, START)], each.page.given
            has_first = all(n in given and given[n].body == o.body for n, o in first.items())
            if is_implied and has_first and (each.number == 1 or not each.draft.is_named):
                states.append(State(each, START, tuple(first)))
            texts.append((states, text_of(each.draft)))
        return _merged_units(texts, self._merger)


def _may_break_nvcc(name: str, body: str) -> bool:
    """nvcc splits a -D at commas. It also reads CUDA's headers first, and they have the template
    parameters T and U, and hundreds of names with small letters."""
    return name in ("T", "U") or not name.isupper() or "," in body


def _merged_units(texts: Sequence[tuple[list[State], str]], merger: Merger) -> list[Output]:
    """Merges generated text by its units, or whole if its own conditionals differ."""
    can_cut = len({tuple(_CONDITIONAL.findall(text)) for _, text in texts}) == 1
    parts = []
    for states, text in texts:
        units = _UNIT.split(text.strip("\n")) if can_cut else [text.strip("\n")]
        counts = Counter[str]()
        items: list[Item] = []
        for unit in units if text else ():
            counts[unit] += 1
            items.append(Line((unit, counts[unit]), states[0].time, unit))
        parts += [Part(state, [*items, Line(None, state.time, "")]) for state in states]
    return merger.merged(parts)


def rendered(sections: Iterable[list[Output]], *, line_directives: bool) -> str:
    """The text of some sections, with a blank line between two."""
    lines = [line for section in sections if section for line in (Output(""), *section)][1:]
    if not line_directives:
        return finished("".join(f"{line.text}\n" for line in lines))
    directives, texts = LineDirectives(), []
    for text, place in lines:
        if place is FORK:
            directives, place = LineDirectives(), None
        texts += [*directives.before(place), text := finished(text)]
        for _ in range(text.count("\n")):
            directives.before(None)
    return "".join(f"{text}\n" for text in texts)


def names_in(code: str) -> set[str]:
    """The words that a macro would replace."""
    return set(_WORD.findall(_NOT_REPLACED.sub("", code)))


def _section(title: str, lines: list[Output]) -> list[Output]:
    return [Output(f"// {title}"), *lines] if lines else []


def _joined_helpers(helpers: Sequence[tuple[str, str]]) -> str:
    includes = [code for name, code in helpers if code == f"#include <{name}>"]
    others = (code for _, code in helpers if code not in includes)
    return "\n\n".join(filter(None, ["\n".join(includes), *others]))
