"""Launchers: a header for host code, and their definitions at the end of a generated file.

The header follows from the program alone, so it is the same for both targets. The generated file
does not include it, because each has its own spelling of the program's types. For the same reason,
only scalars and pointers pass between them: a struct or vector is passed by its address.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ..analysis.info import Info
from ..emit.environment import environment
from ..emit.style import Style
from ..language import constants, tree
from ..language.diagnostics import Reporter
from ..language.errors import CompileError
from ..language.types import Handle, Numeric, Pointer, Scalar, Space, Type
from ..language.version import VERSION
from ..launch.plan import PARAMETER_USES, c_demands, c_flags, planned
from ..launch.signature import Generated, Kind, Parameter, Signature
from ..layout.document import banner, comment
from ..layout.indentation import back_to_output, shown_path
from .host_types import HostTypes, unused_name

_SIZES = {
    "work_dim": "unsigned int ",
    "global_size": "const size_t *",
    "local_size": "const size_t *",
    "global_offset": "const size_t *",
}
_EXECUTOR_PARTS = ("results", "sizes", "cpu", "plan", "images", "grids", "block")
_WIDTH = 100
_HEADING = "Launchers for the kernels of"


@dataclass(frozen=True, slots=True)
class _Argument:
    name: str
    typed: str  # its declaration in the header
    plain: str  # and in the generated file
    record: str  # its `cl2cuda_parameter`
    passed: str  # a type of C++ with the layout that the kernel must take
    by_address: bool = False


@dataclass(frozen=True, slots=True)
class _Launcher:
    name: str
    signature: Signature
    arguments: list[_Argument]
    built: Signature | None  # None for a kernel that the target leaves out
    demands: str


def with_launchers(
    program: tree.Program, generated: Generated, target: str, style: Style
) -> tuple[str, str]:
    """The code with the launchers' definitions, and the header. It needs `Style.launchers`."""
    kernels, prefix = Info(program).signatures, style.prefix
    _refuse_our_names(program, target, prefix)
    types = HostTypes(program, kernels.values(), prefix)
    launchers = _launchers(program, kernels, generated, types, prefix)
    source = shown_path(program.source.mains[-1].name)
    header = _render(
        "header",
        heading=comment(f"{_HEADING} {source}, made by cl2cuda {VERSION}."),
        types=types,
        image_constants=_image_constants(),
        launchers=launchers,
    )
    definitions = _render(
        "definitions",
        banner=banner("Launchers"),
        target=target,
        executor=_executor(target, generated, images=types.needs_images),
        most_arguments=max((len(one.arguments) for one in launchers), default=0),
        most_bytes=max(
            (sum(p.type.size for p in k.parameters) for k in kernels.values()), default=0
        ),
        launchers=launchers,
    )
    code = f"{generated.code.rstrip()}\n\n"
    if style.line_directives:
        code = back_to_output(code, PurePosixPath(style.output).name or "<stdout>")
    return code + definitions, header


def _executor(target: str, generated: Generated, *, images: bool) -> list[str]:
    """The parts of templates/executor that the launchers need, and the file lacks."""
    if not generated.kernels:
        return ["results"]
    own = ["results", "sizes", "plan", "grids"] if target == "cuda" else ["plan", "block"]
    return [*own, "images"] if images else own


def _refuse_our_names(program: tree.Program, target: str, prefix: str) -> None:
    reporter = Reporter(program.options)
    for declarator in _declarators(program):
        symbol = declarator.symbol
        name = prefix * (isinstance(symbol, tree.Function) and symbol.kernel) + symbol.name
        if name.lower().startswith("cl2cuda_") and name in _our_names(target) and declarator.span:
            at = program.tokens[declarator.span[0]]
            reporter.error(at, f"the launchers of --header need the name '{name}'; rename it")
    if reporter.diagnostics:
        raise CompileError(reporter.diagnostics)


def _our_names(target: str) -> set[str]:
    text = _render(
        "definitions",
        banner="",
        target=target,
        executor=_EXECUTOR_PARTS,
        most_arguments=0,
        most_bytes=0,
        launchers=[_Launcher("", Signature("", "", ()), [], Signature("", "", ()), "")],
    )
    return set(re.findall(r"\w+", text))


def _declarators(program: tree.Program) -> Iterator[tree.Declarator]:
    for item in program.items:
        yield from (item.head if isinstance(item, tree.FunctionDefinition) else item).declarators


def _launchers(
    program: tree.Program,
    kernels: Mapping[str, Signature],
    generated: Generated,
    types: HostTypes,
    prefix: str,
) -> list[_Launcher]:
    taken = {prefix + name for name in kernels} | types.names
    taken.update(declarator.symbol.name for declarator in _declarators(program))
    launchers = []
    for name, signature in kernels.items():
        names = {*_SIZES, "stream", *types.names}
        arguments = [_argument(parameter, types, names) for parameter in signature.parameters]
        own = unused_name(f"{prefix}{name}_launch", taken, file_scope=True)
        demands = c_demands(planned(signature, program.options))
        launchers.append(_Launcher(own, signature, arguments, generated.kernels.get(name), demands))
    return launchers


def _argument(parameter: Parameter, types: HostTypes, taken: set[str]) -> _Argument:
    type_: Type = parameter.type.unqualified()
    kind, uses = parameter.kind, c_flags(parameter, PARAMETER_USES)
    record = f"{{CL2CUDA_{kind.name}, {uses}, {type_.size}, {parameter.alignment}}}"
    name = unused_name(
        f"{parameter.name or 'unnamed'}{'_bytes' if kind == Kind.LOCAL else ''}", taken
    )
    if kind == Kind.LOCAL:
        return _Argument(name, f"size_t {name}", f"size_t {name}", record, "uint32_t")
    if isinstance(type_, Scalar | Handle) and type_.size <= 8:
        declared = types.declare(type_, name)
        return _Argument(name, declared, declared, record, _layout(type_))
    if isinstance(type_, Pointer):
        const = type_.target.const or type_.target.space == Space.CONSTANT
        plain = f"const void *{name}" if const else f"void *{name}"
        passed = _layout(type_.target) if isinstance(type_.target, Numeric) else "void"
        return _Argument(name, types.declare(type_, name), plain, record, f"{passed} *")
    typed = types.declare(Pointer(type_.qualified(const=True)), name)
    return _Argument(name, typed, f"const void *{name}", record, _layout(type_), by_address=True)


def _layout(type_: Type) -> str:
    if isinstance(type_, Scalar) and type_.bits <= 64 and type_.name != "half":
        return type_.name if type_.floating else f"{'' if type_.signed else 'u'}int{type_.bits}_t"
    return f"cl2cuda_bytes<{type_.size}>"


def _head(launcher: _Launcher, form: str, linkage: str = "") -> str:
    """The sizes, and then the arguments from a new line."""
    sizes = [type_ + name for name, type_ in _SIZES.items()]
    own = [*(getattr(argument, form) for argument in launcher.arguments), "void *stream"]
    lines = [f"{linkage}int {launcher.name}({sizes[0]}"]
    for index, declared in enumerate([*sizes[1:], *own], 1):
        lines[-1] += ","
        if index == len(sizes) or len(lines[-1]) + len(declared) + 3 > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {declared}"
    return "\n".join(lines) + ")"


def _image_constants() -> dict[str, int]:
    families = {
        "NORMALIZED_COORDS_": constants.COORDINATES,
        "ADDRESS_": constants.ADDRESSING,
        "FILTER_": constants.FILTERS,
        "": constants.CHANNEL_ORDERS | constants.CHANNEL_TYPES,
    }
    return {start + name: n for start, values in families.items() for name, n in values.items()}


def _render(name: str, **values: Any) -> str:
    return environment().get_template(f"launchers/{name}.j2").render(head=_head, **values) + "\n"
