"""Launchers: a header for host code, and the text around a generated file that defines them.

    kernel void k(global float *p, local int *t)

    header   CL2CUDA_API int k_launch(CL2CUDA_RANGE, float *p, size_t t_bytes, void *stream);
    .cu      CL2CUDA_LAUNCHER(k, k_launch, 2, (0), (float *, cl2cuda_local<4>))

The header follows from the program alone, so it is the same for both targets. The launch code goes
with a file's helpers if those are in a header, and else at its end.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from textwrap import indent
from typing import Any, NamedTuple
from zlib import crc32

from ..analysis.info import Info
from ..cuda import ranges
from ..cuda.optimize.faster_entries import MARK_BYTES
from ..emit.declarations import is_read_only
from ..emit.environment import environment
from ..emit.reserved import is_plain, is_taken_everywhere
from ..emit.style import Style
from ..language import constants, tree
from ..language.types import SCALARS, Array, Pointer, Record, Struct, Type, innermost
from ..language.version import VERSION
from ..launch.facts import RESIDENT_WAVES, SMALL_BUFFER
from ..launch.plan import KERNEL_TRAITS, c_demands, c_flags
from ..launch.signature import Generated, Kind
from ..layout.document import banner, comment
from ..layout.indentation import shown_path
from .host_types import HostRecord, HostTypes, scalar_name
from .launcher_configurations import Unified
from .launcher_signatures import Argument, Launcher, described

SHARED_HEADER = "cl2cuda_launch.h"

_EXECUTOR = {"cuda": ("sizes", "plan", "grids"), "c": ("sizes", "cpu", "plan", "block")}
_ONLY_FOR_HOSTS = "#if !defined __CUDACC_RTC__ && !defined CL2CUDA_LOADED"  # as by `--use`
_SAME_IN_ALL = (
    "// Only the last lines are this file's own. With --helpers FILE, the rest goes there."
)
_INLINE_FUNCTION = re.compile(
    r"(?m)(?:^//.*\n)*^static inline .*?(\w+)\(.*\n(?: .*\n)*{\n(?:.*\n)*?}\n+"
)
_PLATFORM_ENUM = re.compile(r"(?m)(?:^//.*\n)*^enum {\s*CL2CUDA_(?:IF_|READS)[^}]*};\n+")
_ROWS = 8  # the macros that list parameters are added so many at a time
_WIDTH = 120


class LauncherText(NamedTuple):
    opening: str  # goes after the file's helpers, and before its program
    closing: str
    header: str
    helpers: tuple[tuple[str, str], ...]  # more for `Generated.helpers`


def launchers(
    configurations: Mapping[tree.Program, Generated], target: str, style: Style, shared: str = ""
) -> list[LauncherText]:
    """For each configuration of code that was made with `Style.launchers`.

    `shared` is how the header names `SHARED_HEADER` in an `#include`; without it, it is complete.
    """
    host_types, found = [], []
    for program, generated in configurations.items():
        info = Info(program)
        host_types.append(HostTypes(program, info.signatures.values(), style.prefix))
        found.append(list(described(info, generated, target, host_types[-1], style.prefix)))
    unified = Unified(found)
    sections = _sections([one for each in unified.defined for one in each], target)
    inline = [] if style.helpers else list(sections.values())
    if target == "cuda":
        sections = {name: f"{_ONLY_FOR_HOSTS}\n{code}\n#endif" for name, code in sections.items()}
    helpers = tuple(sections.items()) if style.helpers else ()

    source = shown_path(next(iter(configurations)).source.mains[-1].name)
    heading = comment(f"Launchers for the kernels of {source}, made by cl2cuda {VERSION}.")
    start = [heading, "#pragma once", *_interface(host_types, shared)]
    forms = [_form(unified, number, types) for number, types in enumerate(host_types)]
    marks = _marks(forms, found)
    texts = []
    for number, (own, form, mark) in enumerate(zip(found, forms, marks, strict=True)):
        needed, offered = (
            [f"CL2CUDA_{word}({mark})"] if mark else [] for word in ("NEEDS", "OFFERS")
        )
        header = [*start, *needed, *form]
        opening, closing = [], [*inline, *offered, *map(_in_c, own)]
        if target == "cuda":
            macros = _macros(found, own)
            opening = [f"{_ONLY_FOR_HOSTS}  // for the launchers", *macros, "#endif"]
            closing = [_ONLY_FOR_HOSTS, *_undefinitions(found), *inline, *offered]
            closing += [*_definitions(unified, number, own), "#endif"]
        closing[:0] = [banner("Launchers"), *([_SAME_IN_ALL] if inline else [])]
        texts.append(LauncherText(_text(opening), _text(closing), _text(header), helpers))
    return texts


def shared_header() -> str:
    opening = "// What the launchers that cl2cuda made have in common. Each NAME.cl.h includes it."
    parts = ("basics", "declarations", "image")
    return "\n\n".join([opening, *(_code("interface", part) for part in parts)]) + "\n"


# The header


def _interface(host_types: Sequence[HostTypes], shared: str) -> list[str]:
    parts = ["basics", "declarations"]
    if any(types.needs_images for types in host_types):
        parts.append("image")
    lines = [f'#include "{shared}"'] if shared else [f"\n{_code('interface', p)}" for p in parts]
    if any("ALIGNED_AS" in record.definition for types in host_types for record in types.records):
        lines.append(_code("interface", "aligned_struct"))
    if any(types.needs_bool for types in host_types):
        lines.append("#include <stdbool.h>")
    return lines


def _form(unified: Unified, number: int, types: HostTypes) -> list[str]:
    """What a header declares in one configuration."""
    return [
        *map(_record, types.records if unified.has_structs(number) else ()),
        *_together(unified.in_header[number]),
        *_declarations(unified.declared[number]),
    ]


def _marks(forms: Sequence[list[str]], found: Sequence[Sequence[Launcher]]) -> list[str]:
    """If a header has several forms, a symbol for each, which only a file compiled for it defines.

    A host that is compiled with other macros than the file then fails to link. It would otherwise
    pass, say, a float for a double.
    """
    digests = [crc32(_text(form).encode()) for form in forms]
    if len(set(digests)) == 1:
        return [""] * len(forms)
    first = next(launcher for each in found for launcher in each)
    return [f"{first.name}_with_the_same_macros_{digest:08x}" for digest in digests]


def _record(record: HostRecord) -> str:
    """It is indented under a comment, so that the merging of configurations keeps it whole."""
    if record.members is None:
        return f"{record.spelling};"
    text = _code("interface", "record", record)
    if record.size:
        text += f"\n{_layout_assertion(record)}"
    return f"// {record.spelling}\n{indent(text, '    ')}"


def _declarations(found: Sequence[Launcher]) -> Iterator[str]:
    for launcher in found:
        taken = [argument.declared.format(argument.name) for argument in launcher.arguments]
        parameters, size = ["CL2CUDA_RANGE", *taken, "void *stream"], launcher.required_size
        is_fixed = size and all(isinstance(side, int) for side in size)
        note = "  // The local size is {} x {} x {}.".format(*size) if is_fixed else ""
        yield _wrapped(f"CL2CUDA_API int {launcher.name}(", parameters, f");{note}")
        own = [argument.own.format(argument.name) for argument in launcher.arguments]
        own += ["cl2cuda_range cl_here"] if launcher.takes_range else []
        yield _wrapped(f'CL2CUDA_IN_CUDA(extern "C" __global__ void {launcher.symbol}(', own, ");)")


def _layout_assertion(record: HostRecord) -> str:
    facts = [f"sizeof({record.spelling}) == {record.size}"]
    for name, offset, size in record.members or ():
        at = f"CL2CUDA_AT({record.spelling}, {name}, {offset}, {size})"
        facts.append(at if size else f"offsetof({record.spelling}, {name}) == {offset}")
    return _wrapped("CL2CUDA_ASSERT(", facts, ");", " &&")


# The file


def _sections(found: Sequence[Launcher], target: str) -> dict[str, str]:
    """By name, the parts of the launch code that some launchers need. A part is always the same."""
    parameters = [argument.parameter for launcher in found for argument in launcher.arguments]
    sections = {"basics": _code("interface", "basics"), "launch": _launch_code(target)}
    if any(parameter.kind == Kind.IMAGE for parameter in parameters):
        sections["image"] = _code("interface", "image")
        sections["images"] = _code("launch", "images", target=target)
    if target == "cuda":
        if any(parameter.filter for parameter in parameters):
            sections["faster_driver"] = _code("faster", "driver")
            sections["textures"] = _code("textures", "definitions")
        for kind in sorted({launcher.faster.kind for launcher in found if launcher.faster}):
            for part in ("common", *(() if kind == "images" else ("driver", "apart")), kind):
                sections[f"faster_{part}"] = _code("faster", part)
        most = max((len(launcher.arguments) for launcher in found), default=0)
        for start in range(0, most, _ROWS):
            sections[f"each_{start}"] = _code("cuda", "each", max(start + 1, 2), start + _ROWS)
    return {f"cl2cuda_{name}": code for name, code in sections.items()}


@cache
def _launch_code(target: str) -> str:
    """Without the executor's functions and constants that only the OpenCL platform needs."""
    text = _code("launch", "definitions", target=target)
    uses = Counter(re.findall(r"\w+", text + _code("launch", "images", target=target)))
    text = _INLINE_FUNCTION.sub(lambda found: found[0] if uses[found[1]] > 1 else "", text)
    return _PLATFORM_ENUM.sub("", text)


def _macros(found: Sequence[Sequence[Launcher]], own: Sequence[Launcher]) -> list[str]:
    """Also those of the kernels that only other configurations have, so that they need no `#if`."""
    kernels = {one.symbol: one.signature for each in (*reversed(found), own) for one in each}
    in_order = dict.fromkeys(one.symbol for each in found for one in each)
    return ranges.definitions([kernels[symbol] for symbol in in_order])


def _undefinitions(found: Sequence[Sequence[Launcher]]) -> Iterable[str]:
    return dict.fromkeys(
        f"#undef {one.symbol}" for each in found for one in each if not one.takes_range
    )


def _definitions(unified: Unified, number: int, own: Sequence[Launcher]) -> list[str]:
    return [
        *_together(unified.in_file[number]),
        *map(_in_cuda, unified.defined[number]),
        *_layouts(own if unified.has_structs(number) else ()),
    ]


def _in_cuda(launcher: Launcher) -> str:
    kernel, count = launcher.signature, len(launcher.arguments)
    needs = [c_flags(kernel, KERNEL_TRAITS), kernel.dynamic_local_bytes]
    needs += [*(launcher.required_size or (0, 0, 0)), *(kernel.size_hint or ())]
    while len(needs) > 1 and not needs[-1]:
        needs.pop()
    macro = "CL2CUDA_RANGED_LAUNCHER" if launcher.takes_range else "CL2CUDA_LAUNCHER"
    start = (
        f"{macro}({launcher.symbol}, {launcher.name}, {count}, ({', '.join(map(str, needs))}), ("
    )
    text = _wrapped(start, (argument.listed for argument in launcher.arguments), "))")
    if faster := launcher.faster:
        more = f'CL2CUDA_FOR_{faster.kind.upper()}({launcher.symbol}, {count}, "{faster.letters}")'
        return _wrapped("", [text, more], "", separator="")
    return text


def _layouts(found: Sequence[Launcher]) -> Iterator[str]:
    """An assertion for each struct that a kernel takes."""
    checked: set[Record] = set()
    for launcher in found:
        for position, parameter in enumerate(launcher.signature.parameters):
            type_ = parameter.type
            type_ = innermost(type_.target if isinstance(type_, Pointer) else type_)
            is_new = isinstance(type_, Struct) and type_.size and type_.record not in checked
            if isinstance(type_, Struct) and is_new and parameter.kind != Kind.LOCAL:
                checked.add(type_.record)
                facts = [f"sizeof(cl_T) == {type_.size}", *_member_facts(type_.record)]
                yield _wrapped(f"CL2CUDA_LAYOUT({launcher.symbol}, {position}, ", facts, ")", " &&")


def _member_facts(record: Record, path: str = "", start: int = 0) -> Iterator[str]:
    """Where each member lies in a .cu file, but for any that C++ may have had to rename."""
    for field in record.fields or ():
        name, type_, offset = field.name, field.type, start + field.offset
        element = innermost(type_)
        rivals = {record.name, *(_type_name(other.type) for other in record.fields or ())}
        renamed = is_taken_everywhere(name) or not is_plain(name) or name.lower().startswith("cl2")
        if not type_.size or renamed or (name and name in rivals):
            continue
        if name:
            yield f"CL2CUDA_HAS({path}{name}, {offset}, {type_.size})"
        while isinstance(type_, Array):
            name, type_ = f"{name}[0]", type_.element
        if isinstance(element, Struct):
            yield from _member_facts(element.record, f"{path}{name}." if name else path, offset)


def _type_name(type_: Type) -> str:
    element = innermost(type_)
    return element.alias.name if element.alias else getattr(element, "name", "")


def _in_c(launcher: Launcher) -> str:
    kernel, arguments, name = launcher.signature, launcher.arguments, launcher.name
    has_images = any(parameter.kind == Kind.IMAGE for parameter in kernel.parameters)
    facts = [
        f"cl_run_{kernel.symbol}" if launcher.is_built else "NULL",
        "cl2cuda_launch_with_images" if has_images else "cl2cuda_launch",
        f"({c_demands(kernel)})",
        str(len(arguments)),
        *(f"CL2CUDA_TAKES({p.kind.name}, {p.type.size}, {p.alignment})" for p in kernel.parameters),
        "{0}",
    ]
    declared = [_in_plain_c(argument).format(argument.name) for argument in arguments]
    given = [f"CL2CUDA_GIVES({'' if one.by_address else '&'}{one.name})" for one in arguments]
    lines = [
        _wrapped(f"CL2CUDA_KERNEL({name}, ", facts, ")"),
        _wrapped(f"int {name}(", ["CL2CUDA_RANGE", *declared, "void *stream"], ")"),
        _wrapped(f"    {{ return CL2CUDA_CALL({name}, ", [*given, "{0}"], "); }"),
    ]
    return "\n".join(lines)


def _in_plain_c(argument: Argument) -> str:
    """A .c file has its own spelling of the program's types, so its launchers name none."""
    if isinstance(type_ := argument.parameter.type, Pointer):
        is_const = is_read_only(innermost(type_.target))
        pointer = "const void *{}" if is_const else "void *{}"
        return "size_t {}" if argument.parameter.kind == Kind.LOCAL else pointer
    return "const void *{}" if argument.by_address else argument.declared


# Text


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _together(definitions: Sequence[str]) -> list[str]:
    return [_wrapped("", definitions, "", separator="")] if definitions else []


def _wrapped(start: str, parts: Iterable[str], end: str, separator: str = ",") -> str:
    """Lines after the first are indented."""
    lines = [start]
    for index, part in enumerate(parts):
        if index:
            lines[-1] += separator
            if len(lines[-1].rpartition("\n")[2]) + len(part) + len(separator) >= _WIDTH:
                lines.append("   ")
        lines[-1] += f" {part}" if index else part
    return "\n".join(lines) + end


def _code(template: str, macro: str, *arguments: object, target: str = "cuda") -> str:
    return str(getattr(_module(template, target), macro)(*arguments)).strip()


@cache
def _module(template: str, target: str) -> Any:
    families = {
        "NORMALIZED_COORDS_": constants.COORDINATES,
        "ADDRESS_": constants.ADDRESSING,
        "FILTER_": constants.FILTERS,
        "": constants.CHANNEL_ORDERS | constants.CHANNEL_TYPES,
    }
    lanes = [scalar for scalar in SCALARS.values() if scalar.bits <= 64 and scalar.name != "bool"]
    values = {
        "target": target,
        "executor": _EXECUTOR[target],
        "image_constants": {
            start + word: n for start, family in families.items() for word, n in family.items()
        },
        "scalars": {scalar.name: scalar_name(scalar) for scalar in lanes},
        "mark_bytes": MARK_BYTES,
        "resident_waves": RESIDENT_WAVES,
        "small_buffer": SMALL_BUFFER,
    }
    return environment().get_template(f"launchers/{template}.j2").make_module(values)
