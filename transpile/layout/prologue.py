"""Takes the merged configurations of one program, and gives the lines that deal with their options.

#if !(defined(T) || defined(FAST))       With no option, the file is its first configuration.
#define T float
#endif
#if CL_IS(T, long)                       An option is given as OpenCL had it, and then gets
#undef T                                 the body that it needs in CUDA.
#define T long long
#endif
"""

from __future__ import annotations

from collections.abc import Sequence

from .guards import render
from .merging import Merger, Output
from .page import START, Option
from .selection import NUMBER, Configuration, State, condition, directive
from .spacing import INNER, unchecked

_MOST_SEPARATE = 6  # defaults. Each that has an `#if` of its own takes several lines,
_MOST_SEPARATE_IN_TREE = 3  # which add up where a capture gives each file many options.


class Prologue:
    def __init__(self, configurations: Sequence[Configuration], names: Sequence[str]) -> None:
        """Conditions may ask about `names`."""
        self._all, self._names = configurations, names
        self.explicit: set[Configuration] = set()  # each must be given its number
        self._named = [each.page.given for each in configurations if each.draft.is_named]

    @property
    def defaults(self) -> dict[str, Option]:
        """The first configuration's options that matter, unless another has no options at all."""
        pages = [each.page for each in self._all]
        read = {name for page in pages for name, option in page.given.items() if option.is_read}
        read.update(*(each.asked for each in self._all))
        first = self._named[0] if all(self._named) else {}
        return {name: option for name, option in first.items() if name in read}

    @property
    def _is_separate(self) -> bool:
        """Whether each default stands alone. It must not, if it could leak into a configuration."""
        names = self.defaults.keys()
        most = _MOST_SEPARATE_IN_TREE if self._all[0].draft.style.helpers else _MOST_SEPARATE
        return len(names) <= most and all(names <= given.keys() for given in self._named)

    @property
    def _triggers(self) -> list[str]:
        """Otherwise, a build that is given one of these gets no defaults."""
        names = list(self.defaults)
        for given in self._named[1:] if names else ():
            if given.keys().isdisjoint(names):
                names.append(next(iter(given)))
        return names

    def gets_defaults(self, configuration: Configuration) -> bool:
        """Whether a default would be added to its own options."""
        given = configuration.page.given.keys()
        if self._is_separate:
            return bool(self.defaults.keys() - given)
        return bool(self.defaults) and given.isdisjoint(self._triggers)

    def default_lines(self, *, can_remain: bool) -> list[Output]:
        """If defaults `can_remain` after a file, the next must not take them for options."""
        lines = {
            n: f"#define {n}{o.parameters} {o.body}".rstrip() for n, o in self.defaults.items()
        }
        if self._is_separate and can_remain:
            texts = [render("default", name, line) for name, line in lines.items()]
        elif self._is_separate:
            texts = [t for name, line in lines.items() for t in (f"#ifndef {name}", line, "#endif")]
        else:
            tests = " || ".join(f"defined({name})" for name in self._triggers)
            head = directive(f"!({tests})", is_first=True)
            texts = [head, *lines.values(), "#endif"] if lines else []
        return [Output(unchecked(text.replace("\n", INNER))) for text in texts]

    def adaptations(self) -> list[Output]:
        """One `#if` for each option, or for several that divide the configurations alike."""
        divisions: dict[tuple[tuple[State, ...], ...], list[tuple[str, list[str]]]] = {}
        for name in dict.fromkeys(name for each in self._all for name in each.page.given):
            cases: dict[str, list[State]] = {}
            for each in self._all:
                option = each.page.given.get(name)
                text = option.adapted if option else ""
                if option and any(option.witness in other.asked for other in self._all):
                    text += f"{INNER}#define {option.witness}"
                cases.setdefault(text, []).append(State(each, START))
            if any(cases):
                division = tuple(map(tuple, cases.values()))
                divisions.setdefault(division, []).append((name, list(cases)))
        names, lines = list(self._names), []
        for division, options in divisions.items():
            branches = [
                (list(states), [Output(texts[index]) for _, texts in options if texts[index]])
                for index, states in enumerate(division)
            ]
            lines += Merger(names).chosen(branches)
            names = [name for name in names if name not in dict(options)]
        return lines

    def numbering(self) -> list[Output]:
        """Defines the number of each configuration that needs one and can be recognised."""
        lines: list[Output] = []
        for each in self._all:
            if each.is_numbered and each not in self.explicit:
                others = [State(other, START) for other in self._all if other is not each]
                if test := condition([State(each, START)], others, self._names, ours=False):
                    lines.append(Output(directive(test, is_first=not lines)))
                    lines.append(Output(f"#define {NUMBER} {each.number}"))
                else:
                    self.explicit.add(each)
        return [*lines, Output("#endif")] if lines else []
