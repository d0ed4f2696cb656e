"""Compiles a ported file as it now stands: its configuration goes in, and a module comes out.

The cache knows a module by the bytes of every file that it may have read. Each fault is explained
with the file and the line.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..language.errors import BackendError, Error
from ..launch import encoding
from ..launch.plan import Module
from ..launch.signature import Signature
from . import cache, nvcc
from .compiler import Compiler
from .includes import Closure, closure, conflict_lines
from .manifest import PortedConfiguration
from .scratch import scratch_folder
from .wrapper import CHECK, wrapper

_C_ERRORS = ("implicit-function-declaration", "incompatible-pointer-types", "int-conversion")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")  # they name more headers
_REFUSAL = re.compile(r"^(?!.*cl2cuda.check).*(#\s*error|static.assert)", re.MULTILINE)
_AWKWARD = re.compile(r"""["'\\,$`?\x00-\x1f\udc80-\udcff]""")
_SHOWN_LINES = 20  # of a compiler's log
_HINTS = {  # by words of the first error
    "cl_here": "A function that calls get_global_id or its kin takes `const cl_range &cl_here`.",
    "translate again": "If you have changed that macro on purpose, delete its assertion.",
}


class FileError(BackendError):
    """A file does not compile. `refusal` is its first error, if it met an `#error` or a guard."""

    refusal = ""


_failures: dict[str, FileError] = {}  # an application may ignore one, and launch again and again


def compile_file(
    compiler: Compiler,
    folder: Path,
    ported: PortedConfiguration,
    signatures: Mapping[str, Signature],
    unmerged: Collection[str],
) -> Module:
    """`unmerged` names the files that are out of date. Raises `Error`."""
    path = folder.absolute() / ported.output
    read = closure(path, folder)
    _refuse_unfinished_merges(read, {(folder / name).resolve() for name in unmerged})
    text = read.files[path].decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    kernels = [replace(signatures[name], **own._asdict()) for name, own in ported.kernels.items()]
    wrapped = partial(wrapper, compiler.target, folder, path, text, ported.defines, kernels)
    code, entries = wrapped()
    files = (part for name, data in read.files.items() for part in (os.fsencode(name), data))
    name = cache.key("ported", compiler.identity, code, repr((ported.flags, entries)), *files)
    if found := cache.fetch(name):
        return encoding.decode_module(found)
    if name in _failures:
        raise _failures[name].with_traceback(None)
    is_known = read.complete and not any(map(os.environ.get, _SEARCH_VARIABLES))
    for kernel in kernels:
        _refuse_reordered(path, text, kernel)
    try:
        with scratch_folder() as (links, _):
            spelt = partial(_plainly_spelt, links)
            code, flags = wrapped(spelt)[0], [*ported.flags, f"-I{spelt(folder.absolute())}"]
            if compiler.target == "cuda":
                binary = nvcc.compile_any(compiler, code, flags)
            else:
                binary = compiler.compile(code, [*flags, *(f"-Werror={e}" for e in _C_ERRORS)])
    except BackendError as error:
        explained = _explained(str(error), path, text, kernels)
        if is_known:
            _failures[name] = explained
        raise explained from None
    module = Module(binary, entries)
    if is_known and closure(path, folder) == read:  # nothing was saved while it compiled
        cache.store(name, encoding.encode_module(module))
    return module


def _plainly_spelt(links: Path, path: Path) -> str:
    """An `#include` has no escapes, and nvcc hands its options to a shell. So the part of a path
    that either would misread is reached through a link."""
    if not _AWKWARD.search(path.as_posix()):
        return path.as_posix()
    path = path.parent.resolve() / path.name
    start = next((each for each in (path, *path.parents) if _AWKWARD.search(each.name)), path)
    link = links / str(len(os.listdir(links)))
    link.symlink_to(start)
    return (link / path.relative_to(start)).as_posix()


def _refuse_unfinished_merges(read: Closure, unmerged: Collection[Path]) -> None:
    for path, data in read.files.items():
        if lines := conflict_lines(data):
            raise Error(f"{path}:{lines[0]}: a conflict of a merge is not resolved")
        if path.resolve() in unmerged:
            raise Error(f"{path} is out of date: port could not merge into it, and will say why")


def _refuse_reordered(path: Path, text: str, kernel: Signature) -> None:
    """The compiler sees only types, and not that two parameters of one type have changed places."""
    wanted = [parameter.name for parameter in kernel.parameters]
    heads = _definitions(text, kernel.symbol)
    lists = {line: re.findall(r"(\w+)\s*(?:,|$)", own.strip()) for line, own in heads.items()}
    orders = {line: [name for name in own if name in wanted] for line, own in lists.items()}
    for line, order in orders.items():
        if sorted(order) == sorted(wanted) and wanted not in orders.values():
            raise _changed(f"{path}:{line}", kernel)


def _definitions(text: str, symbol: str) -> dict[int, str]:
    """By line, the parameter list of what looks like a definition of the function."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", lambda comment: "\n" * comment[0].count("\n"), text)
    found = re.finditer(rf"\b{re.escape(symbol)}\s*\(([^;{{}}#]*)\)\s*\{{", code)
    return {code.count("\n", 0, head.start()) + 1: head[1] for head in found}


def _changed(place: str, kernel: Signature) -> FileError:
    passed = ", ".join(f"{own.type} {own.name}".replace("* ", "*") for own in kernel.parameters)
    return FileError(f"{place}: the parameters of '{kernel.name}' have changed from ({passed})")


def _explained(log: str, path: Path, text: str, kernels: Collection[Signature]) -> FileError:
    """A fault in one of our own checks is put in words, and any other is shown as it is."""
    lines = log.splitlines()[1:]
    start = next((k for k, line in enumerate(lines) if re.search(r"\berror:", line)), 0)
    error = FileError("\n".join([f"{path} does not compile:", *lines[start:][:_SHOWN_LINES]]))
    for kernel in kernels:
        if lines and re.match(rf"{CHECK}{re.escape(kernel.symbol)}[:(]", lines[start]):
            place = ":".join([str(path), *map(str, _definitions(text, kernel.symbol))][:2])
            lacking = FileError(f"{place}: it lacks the kernel '{kernel.symbol}'")
            error = _changed(place, kernel) if "assert" in lines[start] else lacking
    for sign, hint in _HINTS.items():
        if lines and sign in lines[start]:
            error = FileError(f"{error}\n{hint}")
    error.refusal = lines[start] if _REFUSAL.search(log) else ""
    return error
