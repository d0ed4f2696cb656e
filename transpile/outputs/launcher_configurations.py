"""Takes the launchers of each configuration of a program, and makes them as alike as they can be.

What is the same text in all is written once, with no `#if`. So a launcher checks only what every
configuration needs, and each type or size that differs gets a name:

    k_launch(..., float scale)         typedef float k_scale_type;      in the first
    k_launch(..., double scale)        typedef double k_scale_type;     in the second
                                       k_launch(..., k_scale_type scale)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..cuda.optimize.faster_entries import FasterEntry
from ..launch.signature import Kind
from .launcher_signatures import OWN, Argument, Launcher

_FEW = 2  # types of one pointer; with more it takes any, or its definitions would be many


class _Names:
    """Names whose meanings depend on the configuration. A meaning has `{}` in place of its name."""

    def __init__(self) -> None:
        self._meanings: dict[str, dict[int, str]] = {}

    def name(self, wanted: str, meanings: Mapping[int, str]) -> str:
        for name, known in self._meanings.items():
            shared = known.keys() & meanings.keys()
            if shared and all(known[number] == meanings[number] for number in shared):
                known.update(meanings)
                return name
        while wanted in self._meanings:
            wanted += "_"
        self._meanings[wanted] = dict(meanings)
        return wanted

    def of_each(self, count: int) -> list[list[str]]:
        """Every name's definition in each configuration, in as few different lists as can be."""
        choices: list[dict[str, str]] = []
        chosen = []
        for number in range(count):
            own = {name: known[number] for name, known in self._meanings.items() if number in known}
            agreeing = (
                c for c in choices if all(c.get(name, own[name]) == own[name] for name in own)
            )
            if (choice := next(agreeing, None)) is None:
                choices.append(choice := {})
            choice |= own
            chosen.append(choice)
        usual = {name: known[min(known)] for name, known in self._meanings.items()}
        return [[text.format(name) for name, text in (usual | c).items()] for c in chosen]


class Unified:
    """Each list has an item for each configuration: the names that its header and its file define,
    and the launchers that its file defines and its header declares."""

    def __init__(self, configurations: Sequence[Sequence[Launcher]]) -> None:
        self._public, self._private = _Names(), _Names()
        groups: dict[Hashable, dict[int, Launcher]] = defaultdict(dict)
        for number, launchers in enumerate(configurations):
            for launcher in launchers:
                groups[_shape(launcher)][number] = launcher
        alike = {shape: self._launcher(group) for shape, group in groups.items()}
        self.in_header = self._public.of_each(len(configurations))
        self.in_file = self._private.of_each(len(configurations))
        self.defined = [[alike[_shape(one)] for one in each] for each in configurations]
        # To declare a launcher that a configuration lacks does no harm, unless it needs a struct.
        names = [launcher.name for launcher in alike.values()]
        anywhere = [
            launcher
            for launcher in alike.values()
            if names.count(launcher.name) == 1 and not launcher.names_a_struct
        ]
        self.declared = [
            [one for one in alike.values() if one in own or one in anywhere] for own in self.defined
        ]

    def has_structs(self, number: int) -> bool:
        return any(launcher.names_a_struct for launcher in self.defined[number])

    def _launcher(self, group: Mapping[int, Launcher]) -> Launcher:
        first, signatures = group[min(group)], [one.signature for one in group.values()]
        arguments = tuple(
            self._argument(first, {number: one.arguments[k] for number, one in group.items()})
            for k in range(len(first.arguments))
        )
        sides = []
        for axis, side in enumerate(first.required_size):
            values = {
                n: f"enum {{{{ {{}} = {one.required_size[axis]} }}}};" for n, one in group.items()
            }
            name = f"cl_{first.symbol}_{'xyz'[axis]}"
            sides.append(self._private.name(name, values) if _differ(values.values()) else side)
        signature = replace(
            first.signature,
            cooperative=any(one.cooperative for one in signatures),
            recursive=any(one.recursive for one in signatures),
            uniform_groups=all(one.uniform_groups for one in signatures),
        )
        faster = _faster([one.faster for one in group.values()])
        return replace(
            first,
            signature=signature,
            arguments=arguments,
            required_size=tuple(sides),
            faster=faster,
        )

    def _argument(self, launcher: Launcher, forms: Mapping[int, Argument]) -> Argument:
        first = forms[min(forms)]
        kind, alignments = first.parameter.kind, [a.parameter.alignment for a in forms.values()]
        if kind == Kind.LOCAL:
            return replace(first, alignment=max(alignments))
        if not _differ(argument.own for argument in forms.values()):
            return replace(first, alignment=min(alignments)) if _differ(alignments) else first
        has_structs = any(argument.names_a_struct for argument in forms.values())
        if kind == Kind.BUFFER and (has_structs or len({a.own for a in forms.values()}) > _FEW):
            const = all(argument.own.startswith("const ") for argument in forms.values())
            declared = "const void *{}" if const else "void *{}"
            return Argument(first.parameter, first.name, declared, declared, OWN, min(alignments))
        stem = f"{launcher.symbol}_{first.name}"
        public = {n: f"typedef {one.declared};" for n, one in forms.items()}
        own = {n: f"CL2CUDA_IN_CUDA(typedef {one.own};)" for n, one in forms.items()}
        taken = {n: f"typedef {one.listed} {{}};" for n, one in forms.items()}
        return Argument(
            first.parameter,
            first.name,
            self._public.name(f"{stem}_type", public) + " {}",
            self._public.name(f"{stem}_cuda", own) + " {}",
            self._private.name(f"cl_{stem}", taken),
        )


def _shape(launcher: Launcher) -> Hashable:
    """Launchers of one shape can share their text."""
    forms = (
        (
            a.parameter.kind,
            a.parameter.filter,
            a.by_address and a.names_a_struct and (a.own, a.taken),
        )
        for a in launcher.arguments
    )
    shared_bytes = launcher.signature.dynamic_local_bytes
    fixed = launcher.name, launcher.symbol, launcher.takes_range, bool(launcher.required_size)
    return *fixed, shared_bytes, *forms


def _faster(entries: Sequence[FasterEntry | None]) -> FasterEntry | None:
    """One that is right for all."""
    first, known = entries[0], [entry for entry in entries if entry]
    if not first or len(known) < len(entries) or _differ(entry.kind for entry in known):
        return None
    columns = zip(*(entry.letters for entry in known), strict=True)
    letters = "".join("." if _differ(column) else column[0] for column in columns)
    is_useful = first.kind == "few_groups" or letters.strip(".")
    return first._replace(letters=letters) if is_useful else None


def _differ(values: Iterable[Hashable]) -> bool:
    return len(set(values)) > 1
