"""A first launch file for a program, drafted from its kernels' signatures.

A signature says what a kernel takes, and which buffers it reads, but not how much. So the draft is
a square of 32 by 32 items, or a row of 1,024, with values that suit the usual guards. Each guess
has the parameter's type beside it, for the user to correct.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..analysis.info import Info
from ..frontend import deep_recursion
from ..language import tree, types
from ..language.builtins import Query
from ..language.errors import Error
from ..language.option_parser import as_flags
from ..language.types import Array, ImageType, Pointer, Scalar, Struct, Type, Vector
from ..language.walk import walk, without_casts
from ..launch.signature import Kind, Parameter, Signature
from ..outputs.tables import FORMAT_VERSION
from ..runtime.image import AXES
from .workload import element_of

_OPENING = "# Drafted from the kernels' signatures. Sizes and values are guesses: check each."
_IDS = (Query.GLOBAL_ID, Query.LOCAL_ID, Query.GROUP_ID)
_SIDES = {1: 1024, 2: 32, 3: 8}  # of the range, by its number of dimensions
_GROUP_SIDES = {1: 64, 2: 8, 3: 4}
_SIDE_NAMES = re.compile(r"[whd]|n[xyz]|.*(width|height|depth|rows|cols|columns|stride|pitch)")
_COUNT_NAMES = re.compile(r"[nm]|n(um)?_.*|num.*|.*(count|size|len|length|total|elements)")


@dataclass(slots=True)
class _Memory:
    """The buffers and images drafted so far. Kernels share one of the same name and type."""

    types: dict[str, Type] = field(default_factory=dict)
    buffers: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)


def draft(program: tree.Program, sources: Sequence[Path], path: Path) -> str:
    """The text of a launch file that is to be saved at `path`."""
    if not program.kernels:
        raise Error(f"{sources[0]} has no kernel to launch")
    lines = [_OPENING, "", f"version = {FORMAT_VERSION}"]
    if list(sources) != [path.with_suffix(".cl")]:
        names = [os.path.relpath(source, path.parent) for source in sources]
        lines.append(f"sources = {_literal(names)}")
    folders = tuple(os.path.relpath(name, path.parent) for name in program.options.include_dirs)
    if flags := as_flags(replace(program.options, include_dirs=folders)):
        lines.append(f"options = {_literal(flags)}")

    info, memory, launches = Info(program), _Memory(), []
    with deep_recursion():
        for kernel in program.kernels:
            launches += _launch(info.signature(kernel), _dimensions(info, kernel), memory)
    for section, entries in ("buffers", memory.buffers), ("images", memory.images):
        lines += ["", f"[{section}]", *entries] if entries else []
    return "\n".join([*lines, *launches, ""])


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _literal(name)


def _dimensions(info: Info, kernel: tree.Function) -> int:
    """How many dimensions the kernel and what it calls ask about."""
    highest = 0
    for function in info.reached(kernel):
        for node in walk(function.body) if function.body else ():
            match node:
                case tree.BuiltinCall(overload, [axis]) if overload.row.query in _IDS:
                    if isinstance(axis := without_casts(axis), tree.Literal):
                        highest = max(highest, min(int(axis.value), 2))
    return highest + 1


def _launch(signature: Signature, dimensions: int, memory: _Memory) -> list[str]:
    local = [_GROUP_SIDES[dimensions]] * dimensions
    if required := signature.required_size:
        dimensions = max(dimensions, *(axis + 1 for axis, n in enumerate(required) if n > 1), 1)
        local = list(required[:dimensions])
    size = [types.round_up(_SIDES[dimensions], n) for n in local]
    count, group = math.prod(size), math.prod(local)

    # A row of work-items that is given a width and a height must stay within their product.
    sides = sum(bool(_SIDE_NAMES.fullmatch(p.name.lower())) for p in signature.parameters)
    side = size[0] if dimensions > 1 or sides < 2 else _SIDES[min(sides, 3)]

    lines = ["", "[[launch]]", f"kernel = {_literal(signature.name)}", f"global = {size}"]
    if signature.cooperative or required:
        lines.append(f"local = {local}")
    for parameter in signature.parameters:
        if parameter.kind is Kind.LOCAL:
            value = f"{{ count = {group} }}"
        elif parameter.kind in (Kind.BUFFER, Kind.IMAGE):
            value = _literal(_memory(signature, parameter, size[0], count, memory))
        elif parameter.kind is Kind.SAMPLER:
            value = '{ normalized = false, addressing = "CLAMP_TO_EDGE", filter = "NEAREST" }'
        else:
            value = _value(parameter.name, parameter.type, side, count)
        lines.append(f"args.{_key(parameter.name)} = {value}  # {parameter.type}")
    return lines


def _memory(
    signature: Signature, parameter: Parameter, side: int, count: int, memory: _Memory
) -> str:
    """Drafts a buffer or an image if there is none to share, and gives its name."""
    type_ = parameter.type
    held = element_of(type_) if isinstance(type_, Pointer) else type_
    held = ImageType(held.kind) if isinstance(held, ImageType) else held
    name = re.sub(r"\W", "_", parameter.name)
    while memory.types.get(name, held) != held:
        name = f"{signature.name}_{name}"
    if name in memory.types:
        return name
    memory.types[name] = held
    if isinstance(held, ImageType):
        size = [side] * len(AXES[held.kind]) if side < _SIDES[1] else None
        size = size or [side, 4, 4][: len(AXES[held.kind])]
        fields = f'size = {size}, order = "RGBA", dtype = "FLOAT"'
        section, random = memory.images, "true"
    else:
        # Small integers are safe as indexes, and as the counts of loops.
        floating = isinstance(held, Scalar | Vector) and held.element.floating
        limit = 2 if held == types.BOOL or isinstance(held, Struct) else 100
        fields = f"count = {max(count, _SIDES[1])}"
        section, random = memory.buffers, "true" if floating else f"[0, {limit}]"
    if parameter.reads and not parameter.atomic:
        fields += f", random = {random}"
    section.append(f"{_key(name)} = {{ {fields} }}  # {type_}")
    return name


def _value(name: str, type_: Type, side: int, count: int) -> str:
    match type_:
        case Scalar(floating=True):
            return "1.0"
        case Scalar() if _SIDE_NAMES.fullmatch(name.lower()):
            return str(min(side, type_.greatest))
        case Scalar() if _COUNT_NAMES.fullmatch(name.lower()):
            return str(min(count, type_.greatest))
        case Vector(element, width):
            return f"[{', '.join([_value(name, element, side, count)] * width)}]"
        case Array(element):
            return _value(name, element, side, count)
        case Struct(record):
            named = [member for member in record.fields or [] if member.name]
            named = named[:1] if record.keyword == "union" else named
            pairs = (f"{_key(m.name)} = {_value(m.name, m.type, side, count)}" for m in named)
            return f"{{ {', '.join(pairs)} }}"
    return "1"
