"""Takes a program, and gives a first launch file for it.

Each kernel gets the first of its guessed launches (`guesses.py`) that runs within its buffers
(`trials.py`). One for which none does is commented out, with the fault. Each value has the
parameter's type beside it, for the user to correct.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..analysis.info import Info
from ..frontend import deep_recursion
from ..language import tree, types
from ..language.errors import Error
from ..language.option_parser import as_flags
from ..language.types import Array, ImageType, Pointer, Scalar, Struct, Type, Vector
from ..launch.signature import Kind
from ..outputs.tables import FORMAT_VERSION
from ..runtime.image import AXES
from . import trials
from .guesses import Guess, guesses
from .workload import element_of

_OPENING = "# Drafted from the kernels' signatures. Sizes and values are guesses: check each."
_UNTRIED = "# They were not tried, as that needs a C compiler and a system that can fork."
_LONG_ROW = 1024  # an image so wide is given few rows


class _Entry(NamedTuple):
    held: Type
    size: list[int]
    contents: str


@dataclass(slots=True)
class _Memory:
    """The buffers and images drafted so far."""

    shared: bool  # kernels use the same one where name and type agree, if it is large enough
    entries: dict[str, _Entry] = field(default_factory=dict)


def draft(program: tree.Program, sources: Sequence[Path], path: Path) -> str:
    """The text of a launch file that is to be saved at `path`."""
    if not program.kernels:
        raise Error(f"{sources[0]} has no kernel to launch")
    info = Info(program)
    with deep_recursion():
        candidates = [list(guesses(info, kernel)) for kernel in program.kernels]
    lines, launches, shared = [_OPENING], [own[0] for own in candidates], True
    if built := trials.checked(sources, as_flags(program.options)):
        write = partial(_sections, shared=True)
        launches = [trials.first_that_runs(built, own, write) for own in candidates]
        # What one kernel leaves in a buffer may be no safe index for the next.
        sound = [
            replace(launch) for launch in launches if not (launch.fault or launch.kernel.assembly)
        ]
        shared = len(sound) < 2 or not trials.trial(built, sound, write)[0].fault
    else:
        lines.append(_UNTRIED)

    lines += ["", f"version = {FORMAT_VERSION}"]
    if list(sources) != [path.with_suffix(".cl")]:
        names = [os.path.relpath(source, path.parent) for source in sources]
        lines.append(f"sources = {_literal(names)}")
    folders = tuple(os.path.relpath(name, path.parent) for name in program.options.include_dirs)
    if flags := as_flags(replace(program.options, include_dirs=folders)):
        lines.append(f"options = {_literal(flags)}")
    return "\n".join([*lines, _sections(launches, shared=shared)])


def _sections(launches: Sequence[Guess], *, shared: bool) -> str:
    memory, lines = _Memory(shared), []
    for guess in launches:
        own = _launch(guess, memory)
        if guess.harmless:
            own.insert(0, f"# `run --check` finds a {guess.fault}.")
        elif guess.fault:
            own = [f"# {line}" for line in [f"No guess ran; with these: {guess.fault}.", *own]]
        lines += ["", *own]
    tables: dict[str, list[str]] = {"buffers": [], "images": []}
    for name, (held, size, contents) in memory.entries.items():
        section, fields = "buffers", f"count = {size[0]}"
        if isinstance(held, ImageType):
            section, fields = "images", f'size = {size}, order = "RGBA", dtype = "FLOAT"'
        tables[section].append(f"{_key(name)} = {{ {fields}{contents} }}  # {held}")
    heads = (line for name, rows in tables.items() if rows for line in ["", f"[{name}]", *rows])
    return "\n".join([*heads, *lines, ""])


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _literal(name)


def _launch(guess: Guess, memory: _Memory) -> list[str]:
    kernel = guess.kernel
    lines = ["[[launch]]", f"kernel = {_literal(kernel.name)}", f"global = {guess.size}"]
    if kernel.cooperative or kernel.required_size:
        lines.append(f"local = {guess.local}")
    if guess.offset:
        lines.append(f"offset = {[guess.offset] * len(guess.size)}")
    for position, parameter in enumerate(kernel.parameters):
        if parameter.kind is Kind.LOCAL:
            value = f"{{ count = {guess.elements(position)} }}"
        elif parameter.kind in (Kind.BUFFER, Kind.IMAGE):
            value = _literal(_memory(guess, position, memory))
        elif parameter.kind is Kind.SAMPLER:
            value = '{ normalized = false, addressing = "CLAMP_TO_EDGE", filter = "NEAREST" }'
        else:
            value = _value(parameter.name, parameter.type, guess)
        lines.append(f"args.{_key(parameter.name)} = {value}  # {parameter.type}")
    return lines


def _memory(guess: Guess, position: int, memory: _Memory) -> str:
    """Drafts a buffer or an image if there is none to share, and gives its name."""
    parameter = guess.kernel.parameters[position]
    type_, random = parameter.type, "true"
    if isinstance(type_, Pointer):
        held, size = element_of(type_), [guess.elements(position)]
        if not (isinstance(held, Scalar | Vector) and held.element.floating):
            low, high = guess.integers
            narrow = held == types.BOOL or isinstance(held, Struct)
            random = str([low, min(high, 2) if narrow else high])
    else:
        assert isinstance(type_, ImageType)
        held, width = ImageType(type_.kind), guess.size[0]
        size = [width, *[width if width < _LONG_ROW else 4] * 2][: len(AXES[type_.kind])]
    contents = f", random = {random}" if parameter.reads and not parameter.atomic else ""
    name = re.sub(r"\W", "_", parameter.name)
    while earlier := memory.entries.get(name):
        if memory.shared and earlier.held == held and earlier.size >= size:
            return name
        name = f"{guess.kernel.name}_{name}"
    memory.entries[name] = _Entry(held, size, contents)
    return name


def _value(name: str, type_: Type, guess: Guess) -> str:
    match type_:
        case Scalar(floating=True):
            return str(guess.real)
        case Scalar():
            return str(min(guess.integer(name), type_.greatest))
        case Vector(element, width):
            return f"[{', '.join([_value(name, element, guess)] * width)}]"
        case Array(element):
            return _value(name, element, guess)
        case Struct(record):
            named = [member for member in record.fields or [] if member.name]
            named = named[:1] if record.keyword == "union" else named
            pairs = (f"{_key(m.name)} = {_value(m.name, m.type, guess)}" for m in named)
            return f"{{ {', '.join(pairs)} }}"
    return "1"
