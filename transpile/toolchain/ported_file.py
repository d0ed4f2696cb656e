"""Compiles a ported file as it now stands: its configuration goes in, and a module comes out.

The compiler is given a wrapper, which defines the configuration's macros, includes the file, and
asserts that each kernel still takes what the application passes. The cache knows a module by the
bytes of every file that it may have read.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ..language.errors import BackendError, Error
from ..language.types import Numeric, Pointer, Scalar, Type
from ..launch import encoding
from ..launch.plan import Entry, Module, Outline
from ..launch.signature import Kind, Parameter, Signature
from . import cache, nvcc
from .compiler import Compiler
from .includes import Closure, closure, conflict_lines
from .manifest import PortedConfiguration

_CHECK = "cl2cuda-check-"  # and a kernel's symbol: the file name of its assertion
_C_FLAGS = [
    f"-Werror={name}"
    for name in ("implicit-function-declaration", "incompatible-pointer-types", "int-conversion")
]
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")  # they name more headers
_REFUSAL = re.compile(rf"^(?!.*{_CHECK}).*(#\s*error|error: static.assert).*", re.MULTILINE)
_SHOWN_LINES = 30  # of a compiler's log


class NotServed(BackendError):
    """The file refused its macros, as it does those that it was not translated for."""

    @property
    def refusal(self) -> str:
        found = _REFUSAL.search(str(self))
        return found[0].strip() if found else ""


def compile_file(
    compiler: Compiler,
    folder: Path,
    ported: PortedConfiguration,
    source: Outline,
    unmerged: Collection[str],
) -> Module:
    """`unmerged` names the files that are out of date. Raises `Error`, with a file and a line."""
    path = folder.absolute() / ported.output
    read = closure(path, folder)
    _refuse_unfinished_merges(read, {(folder / name).resolve() for name in unmerged})
    kernels = {own.symbol: source.kernels[name] for name, own in ported.kernels.items()}
    for symbol, kernel in kernels.items():
        _refuse_reordered(path, read.files[path], symbol, kernel)
    code, flags = _wrapper(compiler.target, path, ported, kernels), [*ported.flags]
    flags += [f"-I{folder.absolute()}", *(_C_FLAGS if compiler.target == "c" else ())]
    files = (part for name, data in read.files.items() for part in (str(name), data))
    name = cache.key("ported", compiler.identity, code, repr((flags, ported.kernels)), *files)
    if found := cache.fetch(name):
        return encoding.decode_module(found)
    try:
        if compiler.target == "cuda":
            binary = nvcc.compile_any(compiler, code, flags)
        else:
            binary = compiler.compile(code, flags)
    except BackendError as error:
        raise _explained(str(error), path, read.files[path], kernels) from None
    entries = {
        name: Entry(name, own.symbol, takes_range=own.takes_range, shared_bytes=own.shared_bytes)
        for name, own in ported.kernels.items()
    }
    module = Module(binary.code, entries)
    is_known = read.complete and not any(map(os.environ.get, _SEARCH_VARIABLES))
    if is_known and closure(path, folder) == read:  # nothing was saved while it compiled
        cache.store(name, encoding.encode_module(module))
    return module


def _refuse_unfinished_merges(read: Closure, unmerged: Collection[Path]) -> None:
    for path, data in read.files.items():
        if lines := conflict_lines(data):
            raise Error(f"{path}:{lines[0]}: a conflict of a merge is not resolved")
        if path.resolve() in unmerged:
            raise Error(f"{path} is out of date: port could not merge into it, and will say why")


def _refuse_reordered(path: Path, text: bytes, symbol: str, kernel: Signature) -> None:
    """The compiler sees only types, and not that two parameters of one type have changed places."""
    wanted = [parameter.name for parameter in kernel.parameters]
    for line, parameters in _definitions(text, symbol):
        names = re.findall(r"(\w+)\s*(?:,|$)", parameters.strip())[-len(wanted) :]
        if names != wanted and sorted(names) == sorted(wanted):
            raise Error(_changed(f"{path}:{line}", kernel))


def _definitions(text: bytes, symbol: str) -> list[tuple[int, str]]:
    """The line and the parameter list of what look like the function's definitions."""
    code = text.decode(errors="surrogateescape")
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", lambda comment: "\n" * comment[0].count("\n"), code)
    found = re.finditer(rf"\b{re.escape(symbol)}\s*\(([^;{{}}#]*)\)\s*\{{", code)
    return [(code.count("\n", 0, head.start()) + 1, head[1]) for head in found]


def _changed(place: str, kernel: Signature) -> str:
    passed = ", ".join(f"{own.type} {own.name}".replace("* ", "*") for own in kernel.parameters)
    return (
        f"{place}: the parameters of '{kernel.name}' have changed; it is launched with ({passed})"
    )


def _explained(log: str, path: Path, text: bytes, kernels: Mapping[str, Signature]) -> Error:
    lines = log.splitlines()[1:]
    first = next((line for line in lines if re.search(r"\berror\b", line)), "")
    if _REFUSAL.search(log) or not (checked := re.search(rf"{_CHECK}([^:(]+)", first)):
        start = max(lines.index(first) if first else 0, 0)
        kind, shown = (NotServed, lines) if _REFUSAL.search(log) else (BackendError, lines[start:])
        if not _REFUSAL.search("\n".join(shown[:_SHOWN_LINES])):
            shown = [*shown[:_SHOWN_LINES], *(found[0] for found in _REFUSAL.finditer(log))]
        return kind("\n".join([f"{path} does not compile:", *shown[: _SHOWN_LINES + 1]]))
    kernel, defined = kernels[checked[1]], _definitions(text, checked[1])
    place = f"{path}:{defined[0][0]}" if defined else str(path)
    if "assert" in first:
        return Error(_changed(place, kernel))
    form = ', which must be extern "C" __global__' if path.suffix == ".cu" else ""
    return Error(f"{place}: it lacks the kernel '{checked[1]}'{form}")


def _wrapper(
    target: str, path: Path, ported: PortedConfiguration, kernels: Mapping[str, Signature]
) -> str:
    from ..emit.environment import environment

    if re.search(r'["\n]', str(path)):
        raise Error(f"the name {str(path)!r} cannot be written in an #include")
    macros = [(flag[:2], *flag[2:].replace("\n", " ").partition("=")) for flag in ported.defines]
    ranged = {own.symbol for own in ported.kernels.values() if own.takes_range}
    checks = {
        symbol: [*map(_shape, kernel.parameters), *([_RANGE] if symbol in ranged else ())]
        for symbol, kernel in kernels.items()
    }
    template = environment().get_template("runtime/ported.j2")
    return template.render(target=target, path=path, macros=macros, checks=checks, mark=_CHECK)


_RANGE = "value<sizeof(cl_range), false>"


def _shape(parameter: Parameter) -> str:
    """What templates/runtime/ported.j2 holds a parameter's type against."""
    if parameter.kind == Kind.LOCAL:
        return "value<4, false>"  # its offset
    if not isinstance(parameter.type, Pointer):
        return _value(parameter.type)
    target = parameter.type.target
    return f"pointer<{_value(target) if isinstance(target, Numeric) else 'void'}>"


def _value(type_: Type) -> str:
    floating = isinstance(type_, Scalar) and type_.name in ("float", "double")
    return f"value<{type_.size}, {str(floating).lower()}>"
