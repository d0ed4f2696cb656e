"""Takes the named configurations of a source, and gives more, which reach its other branches.

    #ifdef USE_DOUBLE ... #else ... #endif          with no options, it adds `-D USE_DOUBLE`

For each branch that none has taken, hints.py finds `-D` and `-U` options that select it, and the
source is checked with those. One that does not compile is passed over. Then come the first
configuration's other branches and flags, each alone, and last every combination of what was found,
if they are few. The work is bounded by a count of tokens, so the result is the same on any machine.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from ..language.option_parser import as_flags
from ..language.tree import Program
from .branches import Conditional, find_conditionals, is_settable

_MOST_TOKENS = 600_000  # for all discovered configurations: about ten seconds of work
_LARGEST = 60_000  # tokens. Too few tries of a larger program would fit in that to be of use.
_MOST_TRIED = 96
_MOST_COMBINATIONS = 64  # six flags
_MOST_COMBINED = 3  # named configurations. With more, the user has said which combinations matter.
_MOST_ATTEMPTS = 2  # for one branch, each from another configuration

_Changes = dict[str, str | None]  # a body for each macro that is set, and None for one removed


def discover(named: Sequence[Program], analysed: Callable[[list[str]], Program]) -> list[Program]:
    """`analysed` checks the same source with other options."""
    if not any(find_conditionals(program.source.passages) for program in named):
        return []
    search = _Search(named, analysed)
    for program in search.programs:  # which grows
        for changes in search.selectors(program):
            search.attempt(program, changes)
    for changes in search.selectors(named[0], again=True):
        search.attempt(named[0], changes)
    for name in search.flags():
        search.attempt(named[0], {name: "1"})
    for program, changes in search.combinations():
        search.attempt(program, changes)
    return search.programs[len(named) :]


class _Search:
    def __init__(self, named: Sequence[Program], analysed: Callable[[list[str]], Program]) -> None:
        self.programs = list(named)
        self._named, self._analysed = named, analysed
        self._tried = {_identity(program, {}) for program in named}
        self._attempts: dict[Hashable, int] = {}  # for each branch
        self._bodies: dict[str, dict[str | None, None]] = {}  # that were found for each macro
        self._tokens = _MOST_TOKENS
        for program in named:
            self._note(program)

    def attempt(self, base: Program, changes: _Changes) -> None:
        identity = _identity(base, changes)
        if identity in self._tried or not self._can_afford(base):
            return
        self._tried.add(identity)
        self._tokens -= _cost(base)
        kept = [(name, body) for name, body in base.options.macros if name not in changes]
        added = [(name, body) for name, body in changes.items() if body is not None]
        try:
            program = self._analysed(as_flags(replace(base.options, macros=(*kept, *added))))
        except Exception:  # even a fault of ours must not stop what the user did ask for
            return
        self.programs.append(program)
        self._note(program)
        for name, body in changes.items():
            self._bodies.setdefault(name, {})[body] = None

    def selectors(self, program: Program, *, again: bool = False) -> Iterator[_Changes]:
        """What takes it into each branch that none has taken by then or, `again`, any other."""
        from .hints import Hints

        passages, given = program.source.passages, dict(program.options.macros)
        conditionals = find_conditionals(passages)
        hints = Hints(program.options, lambda name: name in given or is_settable(name))
        for passage in filter(conditionals.__contains__, hints.following(program.source)):
            found = conditionals[passage]
            if not found.is_choice(passages):
                continue
            for index in range(len(found.directives) - found.has_else):
                attempts = self._attempts.get(key := _key(found, index), 0)
                is_wanted = index != found.taken if again else attempts < _MOST_ATTEMPTS
                if not (is_wanted and self._can_afford(program)) or found.is_refused(
                    index, passages
                ):
                    continue
                if settings := hints.settings(found.directives, index, found.taken):
                    self._attempts[key] = attempts + 1
                    yield {setting.name: setting.body for setting in settings}

    def flags(self) -> list[str]:
        """The undefined names that the first configuration asks about, and never defines."""
        passages = self._named[0].source.passages
        found = [c for c in find_conditionals(passages).values() if c.is_choice(passages)]
        asked = (
            pair for c in found for passage in c.directives for pair in passage.consulted.items()
        )
        defined = {passage.macro.name.text for passage in passages if passage.macro}
        return [n for n, macro in asked if not macro and is_settable(n) and n not in defined]

    def combinations(self) -> Iterator[tuple[Program, _Changes]]:
        """All of them or none: some would only lengthen the guard."""
        choices = [
            [
                {**bodies, dict(base.options.macros).get(name): None}
                for name, bodies in self._bodies.items()
            ]
            for base in self._named
        ]
        counts = [prod(map(len, own)) for own in choices]
        cost = (sum(counts) - len(self.programs)) * max(map(_cost, self._named))
        names = list(self._bodies)
        is_few = len(self._named) <= _MOST_COMBINED and sum(counts) <= _MOST_COMBINATIONS
        if is_few and self._readers() > 1 and cost <= self._tokens:
            for base, own in zip(self._named, choices, strict=True):
                yield from ((base, dict(zip(names, b, strict=True))) for b in product(*own))

    def _readers(self) -> int:
        """How many conditionals ask about what was found. With one, combinations add no path."""
        found = (c for p in self.programs for c in find_conditionals(p.source.passages).values())
        asking = (c for c in found if any(self._bodies.keys() & p.consulted for p in c.directives))
        return len({_key(conditional, 0) for conditional in asking}) + len(self._named) - 1

    def _can_afford(self, program: Program) -> bool:
        has_tries = len(self._tried) < len(self._named) + _MOST_TRIED
        return has_tries and _cost(program) <= min(self._tokens, _LARGEST)

    def _note(self, program: Program) -> None:
        for conditional in find_conditionals(program.source.passages).values():
            self._attempts[_key(conditional, conditional.taken)] = _MOST_ATTEMPTS


def _cost(program: Program) -> int:
    """A token that is only read takes a third of the time of one that is translated."""
    source = program.source
    return len(source.tokens) + sum(len(passage.tokens) for passage in source.passages) // 3


def _key(conditional: Conditional, index: int) -> Hashable:
    token = conditional.directives[index].tokens[0]
    return token.file.name, token.offset


def _identity(base: Program, changes: _Changes) -> Hashable:
    macros = dict(base.options.macros) | changes
    defined = frozenset(pair for pair in macros.items() if pair[1] is not None)
    return defined, replace(base.options, macros=())
