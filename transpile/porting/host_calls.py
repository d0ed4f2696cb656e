"""Takes a tree's host code, and gives its OpenCL calls and the kernels that it holds as strings.

Host code is not parsed. Comments and strings are passed over, and a call is a name of the C API,
of its C++ bindings or of pyopencl that `templates/report/counterparts.txt` knows, with what takes
its place in CUDA. Declarations are no calls, and copies of Khronos's headers are not the user's.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..language.errors import Error
from ..outputs.files import read_text
from .findings import HostCall, KernelString, Report

_HEADERS = {".h", ".hh", ".hpp", ".hxx"}
_LIKE_C = {".c", ".cc", ".cpp", ".cxx", ".c++", ".inl", ".inc", ".m", ".mm", *_HEADERS}
_LIKE_C |= {".cs", ".go", ".java", ".rs"}
_PYTHON = {".py", ".pyx"}
_KHRONOS_NAME = re.compile(r"cl(2|_\w+)?|opencl")

_C_TEXT = re.compile(
    r"""
      (?P<comment> //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) )
    | \bR"(?P<mark>\w*)\(.*?(?:\)(?P=mark)"|\Z) | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'
    """,
    re.VERBOSE | re.DOTALL,
)
_PYTHON_TEXT = re.compile(
    r"""(?P<comment>#[^\n]*)|(?P<mark>"{3}|'{3}|["'])(?:\\.|[^\\])*?(?:(?P=mark)|\Z)""", re.DOTALL
)
_KERNEL = re.compile(
    r"""kernel(?:(?<=__kernel)|(?<!\wkernel)|(?<=\\[nt]kernel))(?:\s|\\n?|["'+])++
    (?:__attribute__[^;{]{0,200}?)?void(?:\s|\\n?|"\s*")+([^\s("']*)""",
    re.VERBOSE,
)
# A call may have a loader's prefix, as in `my_clFinish`.
# A list of parameters starts with a type and then a name, a star or the next type.
_PARAMETERS = r"\s*\(\s*(?:void\s*\)|(?:const\s+)?(?:void|cl_\w+\s*[*,)]|\w+\s+\w|cl_\w+\s*\*))"
_C_CALL = re.compile(rf"(?<![^\W_])cl[A-Z]\w*+(?=\)?\s*[(,])(?!\)?{_PARAMETERS})|\bcl::\w+")
_METHOD = re.compile(r"(\b\w++)?(?:\[\w*\]|\(\))?(?:\.|->)(\w++)(?=\s*(?:<[\w\s:]+>\s*)?\()")
_BINDING = re.compile(r"\bcl::(\w+)\b[\s*&>]*(\w+)")
_PYTHON_CALL = re.compile(r"(?<![\w.])(?<!def )(?<!class )([\w.]+)\((\s*[\w.]*queue\s*,)?")
_IMPORT = re.compile(
    r"\bimport\s+(pyopencl[\w.]*)\s+as\s+(\w+)|\bfrom\s+(pyopencl[\w.]*)\s+import\s+(\([^)]*|.*)"
)
_EXTENSION = re.compile(r"cl\w+(KHR|EXT|NV|AMD|INTEL|APPLE|ARM|QCOM|IMG)")

_Call = tuple[int, str, str]  # where it starts, its name as written, and its name in the table


def add_host_code(report: Report, paths: Iterable[Path]) -> None:
    """Fills in `host_calls`, `kernel_strings` and `unread`."""
    codes: dict[Path, str] = {}
    for path in paths:
        suffix = path.suffix.lower()
        if suffix not in _LIKE_C | _PYTHON:
            continue
        try:
            text = read_text(path)
        except Error as error:
            report.unread.append(str(error))
            continue
        if suffix in _HEADERS and _KHRONOS_NAME.fullmatch(path.stem) and "Khronos" in text:
            continue
        pattern = _PYTHON_TEXT if suffix in _PYTHON else _C_TEXT
        codes[path] = pattern.sub(_blank, text)
        text = pattern.sub(lambda m: _blank(m) if m["comment"] else m[0], text)
        for found in _KERNEL.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            report.kernel_strings.append(KernelString(str(path), line, found[1]))

    # A member is declared in one file and used in another.
    objects = {name: kind for code in codes.values() for kind, name in _BINDING.findall(code)}
    for path, code in codes.items():
        calls = _python_calls(code) if path.suffix.lower() in _PYTHON else _c_calls(code, objects)
        newlines = [found.start() for found in re.finditer("\n", code)]
        for start, name, key in sorted(calls):
            if key in _counterparts() or _EXTENSION.fullmatch(key):
                counterpart = _counterparts().get(key, "no direct counterpart")
                line = bisect(newlines, start) + 1
                report.host_calls.append(HostCall(str(path), line, name, counterpart))


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n") or " "


def _c_calls(code: str, objects: dict[str, str]) -> Iterator[_Call]:
    """A method with a common name, such as `finish`, counts only on an object of the bindings."""
    for found in _C_CALL.finditer(code):
        name = found[0]
        yield found.start(), name, re.sub(r"^cl::e(?=nqueue)", "clE", name)
    for found in _METHOD.finditer(code) if objects or "enqueue" in code or "setArg" in code else ():
        owner, name = found.groups()
        key = f"cl::{objects.get(owner)}::{name}"
        if name.startswith("enqueue") or name == "setArg":
            key = "clSetKernelArg" if name == "setArg" else f"clE{name[1:]}"
        yield found.start(2), name, key


def _python_calls(code: str) -> Iterator[_Call]:
    """A method that is given a queue first, and is not pyopencl's own, is a kernel."""
    if "pyopencl" not in code:
        return
    meanings = {}
    for module, alias, source, names in _IMPORT.findall(code):
        meanings[alias] = module
        for name, renamed in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", names):
            meanings[renamed or name] = f"{source}.{name}"
    for found in _PYTHON_CALL.finditer(code):
        name = found[1].lstrip(".")
        first, *rest = name.split(".")
        whole = [*meanings.get(first, first).split("."), *rest]
        if whole[0] == "pyopencl" and whole[-1] != "to_string":
            keys = [".".join(whole[:length]) for length in range(len(whole), 1, -1)]
            yield found.start(), name, next((k for k in keys if k in _counterparts()), "pyopencl")
        elif found[2] and re.search(r"pr(o?g|ogram)|ke?r?ne?l", name, re.IGNORECASE):
            yield found.start(), name, "pyopencl.Kernel.__call__"
        elif whole[1:] and (owner := re.search(r"queue|event|kernel", whole[-2].lower())):
            yield found.start(), name, f"pyopencl.{owner[0]}.{whole[-1]}"


@cache
def _counterparts() -> dict[str, str]:
    text = files("cl2cuda.templates").joinpath("report/counterparts.txt").read_text("utf-8")
    rows = [line.split(" = ", 1) for line in text.splitlines() if line and line[0] != "#"]
    return {name: counterpart for names, counterpart in rows for name in names.split()}
