"""The OpenCL calls in a tree's host code, each with what takes its place in CUDA.

Host code is not parsed. Comments and strings are passed over, and a call is a name of the C API, or
of its C++ wrapper, that the table in `templates/report/counterparts.txt` knows.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from ..language.errors import Error
from ..outputs.files import read_text
from .findings import HostCall

HOST_SUFFIXES = frozenset(
    {".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inl", ".m", ".mm"}
    | {".cs", ".go", ".java", ".rs"}
)

_SCAN = re.compile(
    r"""
      //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z)
    | \bR"(?P<mark>\w*)\(.*?(?:\)(?P=mark)"|\Z) | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'
    | \b(?P<c>cl[A-Z]\w*)(?=\)?\s*[(,])
    | \b(?P<wrapper>cl::\w+)
    | (?:\.|->)(?P<method>enqueue\w+|setArg)(?=\s*\()
    """,
    re.VERBOSE | re.DOTALL,
)
_EXTENSION = re.compile(r"cl\w+(KHR|EXT|NV|AMD|INTEL|APPLE|ARM|QCOM|IMG)")


def find_host_calls(paths: Iterable[Path]) -> tuple[list[HostCall], list[str]]:
    """The calls, and why each file that could not be searched was not."""
    table = _counterparts()
    calls, unread = [], []
    for path in paths:
        if path.suffix.lower() not in HOST_SUFFIXES:
            continue
        try:
            text = read_text(path)
        except Error as error:
            unread.append(str(error))
            continue
        line, counted = 1, 0
        for found in _SCAN.finditer(text):
            name = found["c"] or found["wrapper"] or found["method"] or ""
            key = name
            if found["method"]:
                key = "clSetKernelArg" if name == "setArg" else f"clE{name[1:]}"
            if key in table or _EXTENSION.fullmatch(key):
                line, counted = line + text.count("\n", counted, found.start()), found.start()
                calls.append(
                    HostCall(str(path), line, name, table.get(key, "no direct counterpart"))
                )
    return calls, unread


def _counterparts() -> dict[str, str]:
    text = files("cl2cuda.templates").joinpath("report/counterparts.txt").read_text("utf-8")
    rows = [line.split(" = ", 1) for line in text.splitlines() if line and line[0] != "#"]
    return {name: counterpart for names, counterpart in rows for name in names.split()}
