"""The header that holds the helpers of several generated files.

It only ever grows at its end, so each helper stays after those that it needs, and a file that was
translated earlier still finds its own. A CUDA helper is known by its guard, so an edit of its body
stays. Where the header has another form of a helper, as it may for C under other options, merging
refuses: neither form would be right for both files.
"""

from __future__ import annotations

import re

from ..language.errors import Error
from ..launch.signature import Generated
from .library import Library

_LANGUAGES = {"cuda": "CUDA", "c": "C"}
_OPENING = "// Helpers for {} that cl2cuda made from OpenCL C. It adds those that each file needs."
_HEAD = re.compile(  # of a definition. That of a struct with no tag is its typedef's name.
    r"^(?:#define \w+[ (]|\} \w+;|(?!typedef (?:struct|union)\b)[A-Za-z_][^{;]*[{;])", re.MULTILINE
)
_GUARD = re.compile(r"#ifndef (CL_HAS_\w+)\n#define \1\n")


def listed(library: Library) -> tuple[tuple[str, str], ...]:
    """A library's includes and helpers, for `Generated.helpers`."""
    includes = [(header, f"#include <{header}>") for header in library.headers]
    return (*includes, *((helper.name, helper.code) for helper in library.helpers))


def merge(existing: str, generated: Generated, target: str = "cuda") -> str:
    """The header's text with the helpers that it lacked. An empty text starts a new header."""
    opening = _OPENING.format(_LANGUAGES[target])
    text = existing if existing.strip() else f"{opening}\n\n#pragma once\n"
    if opening not in text:
        raise Error(f"it is not a header of cl2cuda's helpers for {_LANGUAGES[target]}")
    text = text.rstrip("\n") + "\n"
    earlier, heads = _squeezed(text), set(map(_squeezed, _HEAD.findall(text)))
    for name, code in generated.helpers:
        guard = _GUARD.match(code)
        bare = code[guard.end() :].removesuffix("#endif") if guard else code
        if (guard[0] if guard else f"\n{code}\n") in text or _squeezed(bare) in earlier:
            continue
        own = _HEAD.findall(bare)
        if name.startswith("cl2cuda_"):  # launch code, whose macros tell its parts apart
            own = [head for head in own if head.startswith("#define")]
        if any(_squeezed(head) in heads for head in own):
            raise Error(
                f"it has another form of the helper '{name}': one that was edited, or made with "
                "other options or by another release. Use a header for each set of options, or "
                "delete this one and translate its files again"
            )
        text += f"\n{code}\n"
    return text


def _squeezed(code: str) -> str:
    """With one space around each word, so that line breaks do not count."""
    return f" {' '.join(code.split())} "
