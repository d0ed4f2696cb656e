"""Launchers: a header for host code, and the text around a generated file that defines them.

    kernel void k(global float *p, local int *t)

    header   CL2CUDA_API int k_launch(CL2CUDA_RANGE, float *p, size_t t_bytes, void *stream);
    .cu      CL2CUDA_LAUNCHER(k, k_launch, 2, (0), (float *, cl2cuda_local<4>))

The header follows from the program alone, so it is the same for both targets. The generated file
does not include it, because each has its own spelling of the program's types. For the same reason,
a struct or vector is passed by its address. What all launchers have in common is in the file and in
its header, or else once in `SHARED_HEADER`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..analysis.info import Info
from ..cuda import ranges
from ..cuda.legalize.work_items import takes_range_in_file
from ..cuda.optimize.faster_entries import FasterEntry, faster_entry
from ..emit.declarations import is_read_only
from ..emit.environment import environment
from ..emit.reserved import is_plain, is_taken_everywhere
from ..emit.style import Style
from ..language import constants, tree
from ..language.types import (
    SCALARS,
    Array,
    Atomic,
    Numeric,
    Pointer,
    Record,
    Scalar,
    Struct,
    Type,
    Vector,
    innermost,
)
from ..language.version import VERSION
from ..launch.facts import RESIDENT_WAVES, SMALL_BUFFER
from ..launch.plan import KERNEL_TRAITS, c_demands, c_flags, planned
from ..launch.signature import Generated, Kind, Parameter, Signature
from ..layout.document import banner, comment
from ..layout.indentation import shown_path
from .host_types import HostRecord, HostTypes, scalar_name, unused_name

SHARED_HEADER = "cl2cuda_launch.h"

_EXECUTOR = {"cuda": ("sizes", "plan", "grids"), "c": ("sizes", "cpu", "plan", "block")}
_OUR_NAMES = ("cl2cuda_launch", "cl2cuda_kernel_launch")  # that a launcher's could be
_SIZES = ("work_dim", "global_size", "local_size", "global_offset")
_INLINE_FUNCTION = re.compile(
    r"(?m)(?:^//.*\n)*^static inline .*?(\w+)\(.*\n(?: .*\n)*{\n(?:.*\n)*?}\n+"
)
_ONLY_FOR_HOSTS = "#if !defined __CUDACC_RTC__ && !defined CL2CUDA_LOADED"  # as by `--use`
_LISTED = 40  # parameters that the shared header's macros can list; a file adds more if it must
_WIDTH = 120


class LauncherText(NamedTuple):
    opening: str  # goes after the file's helpers, and before its program
    closing: str
    header: str


@dataclass(frozen=True, slots=True)
class _Argument:
    parameter: Parameter
    name: str
    declared: str  # in the header
    plain: str  # in a .c file
    taken: str  # its entry in the list that CL2CUDA_LAUNCHER takes
    by_address: bool = False


@dataclass(frozen=True, slots=True)
class _Launcher:
    name: str
    signature: Signature
    arguments: list[_Argument]
    declaration: str
    kernel_declaration: str  # for `<<<>>>`
    is_built: bool  # the CPU leaves out a kernel with inline PTX
    faster: FasterEntry | None


def launchers(
    program: tree.Program, generated: Generated, target: str, style: Style, shared: str = ""
) -> LauncherText:
    """For code that was made with `Style.launchers`. `shared` is how the file and its header name
    `SHARED_HEADER` in an `#include`; without it, each is complete."""
    info = Info(program)
    types = HostTypes(program, info.signatures.values(), style.prefix)
    found = list(_launchers(info, generated, target, types, style.prefix))
    source = shown_path(program.source.mains[-1].name)
    values: dict[str, Any] = {"shared": shared, "types": types, "launchers": found}
    heading = comment(f"Launchers for the kernels of {source}, made by cl2cuda {VERSION}.")
    header = _render(
        "header", target, heading=heading, layout_assertion=_layout_assertion, **values
    )
    definitions = _in_cuda(found) if target == "cuda" else map(_in_c, found)
    most = max((len(launcher.arguments) for launcher in found), default=0)
    filters = target == "cuda" and any(a.parameter.filter for k in found for a in k.arguments)
    closing = _render(
        "closing",
        target,
        banner=banner("Launchers"),
        definitions=definitions,
        most_arguments=most,
        filters=filters,
        only_for_hosts=_ONLY_FOR_HOSTS,
        **values,
    )
    if target != "cuda":
        return LauncherText("", closing, header)
    included = ["#define CL2CUDA_DEFINITIONS", f'#include "{shared}"'] if shared else []
    if shared and filters:
        included.insert(0, "#define CL2CUDA_TEXTURES")
    macros = ranges.definitions([launcher.signature for launcher in found])
    opening = [f"{_ONLY_FOR_HOSTS}  // for the launchers", *included, *macros, "#endif", ""]
    return LauncherText("\n".join(opening), closing, header)


def shared_header(target: str) -> str:
    return _render("shared", target)


def _launchers(
    info: Info, generated: Generated, target: str, types: HostTypes, prefix: str
) -> Iterator[_Launcher]:
    program = info.program
    taken = {*_OUR_NAMES, *(prefix + name for name in info.signatures), *types.names}
    for item in program.items:
        declaration = item.head if isinstance(item, tree.FunctionDefinition) else item
        taken.update(declarator.symbol.name for declarator in declaration.declarators)
    for kernel in program.kernels:
        built = generated.kernels.get(kernel.name)
        signature = planned(built or info.signature(kernel), program.options)
        names = {*_SIZES, "stream", *types.names}
        arguments = [_argument(parameter, types, names) for parameter in signature.parameters]
        name = unused_name(f"{prefix}{kernel.name}_launch", taken, file_scope=True)
        declared = ["CL2CUDA_RANGE", *(one.declared for one in arguments), "void *stream"]
        own = [_kernel_parameter(argument, types) for argument in arguments]
        if takes_range_in_file(info, kernel):
            own.append(f"cl2cuda_range {unused_name('range', names)}")
        symbol = unused_name(prefix + kernel.name, set(), file_scope=True)
        symbol = signature.symbol if target == "cuda" else symbol
        yield _Launcher(
            name,
            signature,
            arguments,
            _wrapped(f"CL2CUDA_API int {name}(", declared, ")"),
            _wrapped(f'extern "C" __global__ void {symbol}(', own, ")"),
            bool(built),
            faster_entry(info, kernel) if target == "cuda" else None,
        )


def _argument(parameter: Parameter, types: HostTypes, taken: set[str]) -> _Argument:
    type_, kind = parameter.type.unqualified(), parameter.kind
    name = parameter.name or "unnamed"
    name = unused_name(f"{name}_bytes" if kind == Kind.LOCAL else name, taken)
    if kind == Kind.LOCAL:
        declared = f"size_t {name}"
        return _Argument(
            parameter, name, declared, declared, f"cl2cuda_local<{parameter.alignment}>"
        )
    if isinstance(type_, Pointer):
        return _buffer(parameter, type_, name, types)
    if kind == Kind.SAMPLER or (isinstance(type_, Scalar) and type_.bits <= 64):
        declared = types.declare(type_, name)
        return _Argument(parameter, name, declared, declared, declared.split()[0])
    declared = types.declare(Pointer(type_.qualified(const=True)), name)
    form = "cl2cuda_image" if kind == Kind.IMAGE else f"cl2cuda_struct<{type_.size}>"
    if parameter.filter:
        form = f"cl2cuda_filtered<{parameter.filter:#x}>"
    if isinstance(type_, Numeric):
        declared, form = _loosely(type_, name, types, const=True), f"cl2cuda_vector<{type_.size}>"
    return _Argument(parameter, name, declared, f"const void *{name}", form, by_address=True)


def _buffer(parameter: Parameter, type_: Pointer, name: str, types: HostTypes) -> _Argument:
    const = is_read_only(innermost(type_.target))
    element = type_.target.value if isinstance(type_.target, Atomic) else type_.target
    declared, plain = types.declare(type_, name), f"{'const ' if const else ''}void *{name}"
    if not isinstance(element, Numeric):
        return _Argument(parameter, name, declared, plain, f"cl2cuda_own<{parameter.alignment}>")
    form = types.declare(type_, "")
    if _has_several_spellings(element):
        declared = _loosely(element, name, types, const=const)
        form = f"cl2cuda_{'in' if const else 'out'}<{element.size}>"
    if parameter.alignment != element.size:
        form = f"cl2cuda_aligned<{form}, {parameter.alignment}>"
    return _Argument(parameter, name, declared, plain, form)


def _has_several_spellings(type_: Numeric) -> bool:
    """Hosts write `char` for `int8_t`, `long long` for `int64_t`, and have vectors of their own."""
    if isinstance(type_, Vector):
        return True
    assert isinstance(type_, Scalar)
    return not type_.floating and type_.name != "bool" and type_.size not in (2, 4)


def _loosely(type_: Type, name: str, types: HostTypes, *, const: bool) -> str:
    return f"CL2CUDA_{'IN' if const else 'OUT'}({types.declare(type_, '').strip()}) {name}"


def _kernel_parameter(argument: _Argument, types: HostTypes) -> str:
    if argument.parameter.kind == Kind.LOCAL:
        return f"unsigned int {argument.name.replace('_bytes', '_offset')}"
    return types.declare(argument.parameter.type, argument.name, cuda=True)


def _in_cuda(found: list[_Launcher]) -> Iterator[str]:
    checked: set[Record] = set()
    for launcher in found:
        kernel, forms = launcher.signature, [argument.taken for argument in launcher.arguments]
        needs = [c_flags(kernel, KERNEL_TRAITS), kernel.dynamic_local_bytes]
        needs += [*(kernel.required_size or (0, 0, 0)), *(kernel.size_hint or ())]
        while len(needs) > 1 and not needs[-1]:
            needs.pop()
        macro = "CL2CUDA_RANGED_LAUNCHER" if kernel.takes_range else "CL2CUDA_LAUNCHER"
        start = f"{kernel.symbol}, {launcher.name}, {len(forms)}, ({', '.join(map(str, needs))})"
        yield _wrapped(f"{macro}({start}, (", forms, "))")
        if faster := launcher.faster:
            macro = f"CL2CUDA_FOR_{faster.kind.upper()}"
            yield f'{macro}({kernel.symbol}, {len(forms)}, "{faster.letters}")'
        for position, parameter in enumerate(kernel.parameters):
            type_ = innermost(getattr(parameter.type, "target", parameter.type))
            is_new = isinstance(type_, Struct) and type_.size and type_.record not in checked
            if isinstance(type_, Struct) and is_new and parameter.kind != Kind.LOCAL:
                checked.add(type_.record)
                facts = [f"sizeof(cl_T) == {type_.size}", *_member_facts(type_.record)]
                yield _wrapped(f"CL2CUDA_LAYOUT({kernel.symbol}, {position}, ", facts, ")", " &&")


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


def _in_c(launcher: _Launcher) -> str:
    kernel, arguments, name = launcher.signature, launcher.arguments, launcher.name
    has_images = any(parameter.kind == Kind.IMAGE for parameter in kernel.parameters)
    described = [
        f"cl_run_{kernel.symbol}" if launcher.is_built else "NULL",
        "cl2cuda_launch_with_images" if has_images else "cl2cuda_launch",
        f"({c_demands(kernel)})",
        str(len(arguments)),
        *(f"CL2CUDA_TAKES({p.kind.name}, {p.type.size}, {p.alignment})" for p in kernel.parameters),
        "{0}",
    ]
    declared = ["CL2CUDA_RANGE", *(argument.plain for argument in arguments), "void *stream"]
    given = [f"CL2CUDA_GIVES({'' if one.by_address else '&'}{one.name})" for one in arguments]
    return "\n".join(
        [
            _wrapped(f"CL2CUDA_KERNEL({name}, ", described, ")"),
            _wrapped(f"int {name}(", declared, ")"),
            _wrapped(f"    {{ return CL2CUDA_CALL({name}, ", [*given, "{0}"], "); }"),
        ]
    )


def _layout_assertion(record: HostRecord) -> str:
    facts = [f"sizeof({record.spelling}) == {record.size}"]
    for name, offset, size in record.members or ():
        at = f"CL2CUDA_AT({record.spelling}, {name}, {offset}, {size})"
        facts.append(at if size else f"offsetof({record.spelling}, {name}) == {offset}")
    return _wrapped("CL2CUDA_ASSERT(", facts, ");", " &&")


def _wrapped(start: str, parts: Iterable[str], end: str, separator: str = ",") -> str:
    """Lines after the first are indented."""
    lines = [start]
    for index, part in enumerate(parts):
        if index:
            lines[-1] += separator
            if len(lines[-1]) + len(part) + len(separator) >= _WIDTH:
                lines.append("   ")
        lines[-1] += f" {part}" if index else part
    return "\n".join(lines) + end


def _render(name: str, target: str, **values: Any) -> str:
    families = {
        "NORMALIZED_COORDS_": constants.COORDINATES,
        "ADDRESS_": constants.ADDRESSING,
        "FILTER_": constants.FILTERS,
        "": constants.CHANNEL_ORDERS | constants.CHANNEL_TYPES,
    }
    values["image_constants"] = {
        start + word: number
        for start, family in families.items()
        for word, number in family.items()
    }
    values["scalars"] = {
        scalar.name: scalar_name(scalar)
        for scalar in SCALARS.values()
        if scalar.bits <= 64 and scalar.name != "bool"
    }
    values |= {"resident_waves": RESIDENT_WAVES, "small_buffer": SMALL_BUFFER}
    template = environment().get_template(f"launchers/{name}.j2")
    text = template.render(target=target, executor=_EXECUTOR[target], listed=_LISTED, **values)
    return _without_unused_functions(text).rstrip() + "\n"


def _without_unused_functions(text: str) -> str:
    """The executor has some that only the OpenCL platform calls."""
    uses = Counter(re.findall(r"\bcl2cuda_\w+", text))
    fewer = _INLINE_FUNCTION.sub(lambda found: found[0] if uses[found[1]] > 1 else "", text)
    return text if fewer == text else _without_unused_functions(fewer)
