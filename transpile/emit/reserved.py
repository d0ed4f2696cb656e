"""Names that a target's language, headers or C library have taken.

The lists are in `templates/reserved/`, and `tests/emit/reserved_names.py` makes them. One set
serves both targets, so a kernel has the same symbol on each.
"""

from __future__ import annotations

from functools import cache
from pkgutil import get_data

_OF_GUARDS = frozenset(  # see `templates/layout/guards.j2`
    {"cl_same_type", "cl_same_text", "CL_SAME_TYPE", "CL_SAME_TYPE_64", "CL_TEXT", "CL_UNCHANGED"}
    | {"CL_CHECKED", "CL_ROW", "CL_BUT", "CL_IS", "CL_JOIN", "CL_CONFIGURATION"}
)


@cache
def _read(name: str) -> frozenset[str]:
    return frozenset(
        (get_data("cl2cuda.templates", f"reserved/{name}.txt") or b"").decode().split()
    )


def is_taken_everywhere(name: str) -> bool:
    """A keyword or a macro: no variable, field or label can have the name."""
    is_ours = name in _OF_GUARDS or name == "__VA_ARGS__"
    return is_ours or name in _read("keywords") or name in _read("macros")


def is_taken_at_file_scope(name: str) -> bool:
    return is_taken_everywhere(name) or name in _read("globals") or name == "main"


def is_plain(name: str) -> bool:
    """NVRTC takes no `$`, and no letter outside ASCII."""
    return name.isascii() and "$" not in name
