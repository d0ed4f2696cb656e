"""Takes the drafts of several programs, and gives one file for each program."""

from __future__ import annotations

from collections.abc import Sequence

from ..language.option_parser import as_flags
from .draft import Build, Draft, Merged


def merge(programs: Sequence[Sequence[Draft]]) -> list[Merged]:
    return list(map(_joined, programs))


def _joined(drafts: Sequence[Draft]) -> Merged:
    def chosen(texts: list[str]) -> str:
        if len(set(texts)) == 1:
            return texts[0]
        cases = [f"#elif CL_CONFIGURATION == {n}\n{text}" for n, text in enumerate(texts, 1)]
        return "".join(["#if 0\n", *cases[1:], "#else\n", texts[0], "#endif\n"])

    first = drafts[0]
    builds = tuple(
        Build(
            tuple(as_flags(draft.options, include_dirs=False)),
            (f"-DCL_CONFIGURATION={number}",),
            draft.flags,
            draft.kernels,
        )
        for number, draft in enumerate(drafts, 1)
    )
    return Merged(
        chosen([draft.code + draft.launchers for draft in drafts]),
        first.kernels,
        first.flags,
        tuple(dict.fromkeys(helper for draft in drafts for helper in draft.helpers)),
        first.includes,
        diagnostics=tuple(dict.fromkeys(d for draft in drafts for d in draft.diagnostics)),
        header=chosen([draft.header for draft in drafts]),
        builds=builds,
    )
