"""What the compiler is given for a ported file: the file goes in, and a module's text comes out.

It has the configuration's macros, the file, an assertion that each kernel still takes what the
application passes, and on CUDA an entry for any range. `cuda/ranges.py` makes that with a macro of
the kernel's name. An edit may have other uses for the name, such as `cg::reduce`, so the macro is
expanded here wherever a kernel's head can be seen:

    extern "C" __global__ void k(int *p)    ->    extern "C" __global__ void CL_KERNEL(k, int *p)
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..cuda import ranges
from ..emit.environment import environment
from ..language.types import Numeric, Pointer, Scalar, Type
from ..launch.plan import Entry
from ..launch.signature import Kind, Parameter, Signature
from ..layout.indentation import line_name

CHECK = "cl2cuda-check-"  # and a kernel's symbol: the file name of its assertion

_IN_HEAD = r"(?:[^;{}/]|/(?![/*]))*?"  # up to a comment
_BOUNDED = rf'extern "C" __global__{_IN_HEAD}__launch_bounds__{_IN_HEAD}'
_EXPORTED = re.compile(rf'extern "C" __global__{_IN_HEAD}(\w+)\(([^;{{}}()]*)\)\s*\{{')
_SHIELD = re.compile(r"#ifndef __CUDACC_RTC__(?=\n#pragma (?:push|pop)_macro)")
_OUTSIDE_MACROS = r'(?m)(?<!\\\n)^(?:extern "C" )?'  # and outside the guards that repeat them
_OWN_INCLUDE = re.compile(r'^([ \t]*#[ \t]*include[ \t]*)"([^"\n]+)"', re.MULTILINE)


def wrapper(
    target: str,
    folder: Path,
    path: Path,
    text: str,
    defines: Sequence[str],
    kernels: Collection[Signature],
    spelt: Callable[[Path], str] = Path.as_posix,
) -> tuple[str, dict[str, Entry]]:
    """The code, and its entry for each kernel. `spelt` gives a header's name for an `#include`."""
    text = re.sub(r"(?m)^#line .*", "", text)  # a fault is in this file, not in its source
    expanded: list[str] = []
    if target == "cuda":
        text, expanded = _with_heads_expanded(text, kernels)
    macros = dict(map(_directive, defines))
    template = environment().get_template("runtime/ported.j2")
    code = template.render(
        target=target,
        libraries=_libraries(text, folder),
        macros=macros.values(),
        expanded=expanded,
        path=line_name(path.as_posix()),
        text=_OWN_INCLUDE.sub(partial(_anchored, path.parent, spelt), _shielded(text, macros)),
        checks={CHECK + kernel.symbol: kernel for kernel in kernels},
        shape=_shape,
    )
    if target != "cuda":
        return code, {kernel.name: Entry(kernel.name, kernel.symbol) for kernel in kernels}
    return ranges.wrapped(code, kernels), {
        kernel.name: Entry(
            kernel.name,
            ranges.entry_symbol(kernel),
            takes_range=True,
            shared_bytes=kernel.dynamic_local_bytes,
        )
        for kernel in kernels
    }


def _directive(flag: str) -> tuple[str, str]:
    """The name in a `-D` or `-U`, and the line that does the same."""
    head, equals, body = flag[2:].replace("\n", " ").partition("=")
    line = f"#undef {head}" if flag[:2] == "-U" else f"#define {head} {body if equals else 1}"
    return head.partition("(")[0], line


def _shielded(text: str, macros: Mapping[str, str]) -> str:
    """A file hides options from its helpers with `push_macro` and `pop_macro`, which NVRTC lacks.

    So each is defined again in place of its `pop_macro`, unless an edit has set macros above.
    """
    above, *below = _SHIELD.split(text, maxsplit=2)
    if not below or re.search(r'(?m)^\s*#\s*(define|include\s*")', above):
        return text
    for name, directive in macros.items():
        below[-1] = below[-1].replace(f'#pragma pop_macro("{name}")', directive, 1)
    return "#if 1".join([above, *below])


def _libraries(text: str, folder: Path) -> list[str]:
    """Those that the file starts with. They come before the macros: `-D T=float` breaks CUB."""
    start = re.split(r"(?m)^\s*#\s*(?:define|if)|/\*", text, maxsplit=1)[0]
    named = re.findall(r"(?m)^#include <(.+?)>", start)
    return [name for name in named if not (folder / name).exists()]


def _with_heads_expanded(text: str, kernels: Collection[Signature]) -> tuple[str, list[str]]:
    """With the kernels that it has found. One that an edit has added needs its `cl_here` too."""
    added = {name for name, own in _EXPORTED.findall(text) if "cl_range" not in own}
    names = added | {kernel.symbol for kernel in kernels}
    found = []
    for name in sorted(names - {kernel.symbol for kernel in kernels if kernel.takes_range}):
        called = rf"\b{re.escape(name)}[ \t]*\("
        head = rf"(\b__global__\b{_IN_HEAD}){called}"
        if 0 < len(re.findall(head, text)) == len(re.findall(_OUTSIDE_MACROS + head, text)):
            found.append(name)
            text = re.sub(rf"{head} *(?:void)? *\)", rf"\1CL_KERNEL_OF_VOID({name})", text)
            text = re.sub(rf"({_BOUNDED}){called}", rf"\1CL_BOUNDED_KERNEL({name}, ", text)
            text = re.sub(head, rf"\1CL_KERNEL({name}, ", text)
    return text, found


def _anchored(folder: Path, spelt: Callable[[Path], str], include: re.Match[str]) -> str:
    """The text is no longer in its folder, so its neighbours need their whole paths."""
    header = folder / include[2]
    return f'{include[1]}"{spelt(header)}"' if header.is_file() else include[0]


def _shape(parameter: Parameter) -> str:
    """What the template holds a parameter's type against."""
    if parameter.kind == Kind.LOCAL:
        return "value<4, false>"  # its offset
    if not isinstance(parameter.type, Pointer):
        return _value(parameter.type)
    target = parameter.type.target
    return f"pointer<{_value(target) if isinstance(target, Numeric) else 'void'}>"


def _value(type_: Type) -> str:
    floating = isinstance(type_, Scalar) and type_.name in ("float", "double")
    return f"value<{type_.size}, {str(floating).lower()}>"
