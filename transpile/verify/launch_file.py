"""Launch files: which kernels to launch, over what sizes, on what data.

Reading checks all that can be checked without the program. What a value means depends on the type
of the parameter that receives it, so arguments and buffers stay tables until `workload.py` has the
signatures. The command line's flags build the same tables.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..language.errors import Error
from ..outputs.tables import Table, read_table, suggestion

NULL = "NULL"
CONTENTS = ("fill", "values", "range", "random", "file", "fields")
COMPARISONS = ("position", "sorted", "none")
_SHARED_KEYS = (*CONTENTS, "seed", "compare", "rtol", "atol")
BUFFER_KEYS = ("count", "shape", "bytes", "type", *_SHARED_KEYS)
IMAGE_KEYS = ("size", "order", "dtype", *_SHARED_KEYS)

_SHORT_FORMS = "zeros:COUNT, fill:COUNT:VALUE, range:[START:]STOP, random:COUNT[:LOW:HIGH]"


@dataclass(frozen=True, slots=True)
class Launch:
    table: Table
    kernel: str | None  # None: the program's only one
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...] | None
    repeat: int
    arguments: Table


@dataclass(frozen=True, slots=True)
class Unit:
    """A translation unit."""

    sources: tuple[Path, ...]
    options: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LaunchFile:
    table: Table
    sources: tuple[Path, ...]
    options: tuple[str, ...]
    buffers: Mapping[str, Table]
    images: Mapping[str, Table]
    launches: tuple[Launch, ...]
    linked: tuple[Unit, ...] = ()  # if the program is linked; `sources` then has those of all

    @property
    def units(self) -> tuple[Unit, ...]:
        own = self.linked or (Unit(self.sources, ()),)
        return tuple(Unit(unit.sources, (*unit.options, *self.options)) for unit in own)


def read_launch_file(path: Path, sources: Sequence[Path] = ()) -> LaunchFile:
    """Reads one. It launches the program that it names, or the .cl file of its own name."""
    top = read_table(path)
    keys = "version", "sources", "link", "options", "buffers", "images", "launch", "rtol", "atol"
    check_keys(top, keys)
    linked = tuple(map(_unit, top.tables("link")))
    if linked and ("sources" in top or sources):
        raise top.error("'link' names the program's files, so no other sources can be given")
    named = [top.folder / name for name in top.strings("sources")]
    named += [source for unit in linked for source in unit.sources]
    if not named or any(s.resolve() not in {n.resolve() for n in named} for s in sources):
        named = list(sources) or [path.with_suffix(".cl")]
    launches = tuple(_launch(table) for table in top.tables("launch"))
    if not launches:
        raise top.error("there is no [[launch]] section")
    buffers = _named(top.table("buffers"), BUFFER_KEYS)
    images = _named(top.table("images"), IMAGE_KEYS)
    if both := sorted(buffers.keys() & images.keys()):
        raise top.error(f"'{both[0]}' is both a buffer and an image")
    return LaunchFile(top, tuple(named), top.options(), buffers, images, launches, linked)


def single_launch(sources: Sequence[Path], entries: Mapping[str, Any]) -> LaunchFile:
    """What a file with this one [[launch]] section would give."""
    return LaunchFile(Table({}), tuple(sources), (), {}, {}, (_launch(Table(entries)),))


def only_kernel(file: LaunchFile, kernel: str) -> LaunchFile:
    kept = tuple(launch for launch in file.launches if launch.kernel in (kernel, None))
    if not kept:
        known = dict.fromkeys(str(launch.kernel) for launch in file.launches)
        hint = suggestion(kernel, known, "kernels that it launches")
        raise file.table.error(f"no launch of '{kernel}'{hint}")
    return replace(file, launches=tuple(replace(launch, kernel=kernel) for launch in kept))


def with_argument(file: LaunchFile, name: str, value: object) -> LaunchFile:
    """The file with the buffer, image or argument of this name replaced by the command line's."""
    if name in file.buffers or name in file.images:
        table = Table({name: as_contents(value)}).table(name)
        stated = {**file.buffers, **file.images}[name].entries
        kept = {key: stated[key] for key in ("type", "compare", "rtol", "atol") if key in stated}
        table = replace(table, entries={**kept, **table.entries})
        if name in file.images:
            return replace(file, images={**file.images, name: table})
        return replace(file, buffers={**file.buffers, name: table})
    if not any(name in launch.arguments for launch in file.launches):
        known = [*file.buffers, *file.images]
        known += [key for launch in file.launches for key in launch.arguments.entries]
        hint = suggestion(name, dict.fromkeys(known), "names")
        raise file.table.error(f"there is no buffer or argument '{name}' to replace{hint}")
    launches = []
    for launch in file.launches:
        if name in launch.arguments:
            arguments = replace(launch.arguments, entries={**launch.arguments.entries, name: value})
            launch = replace(launch, arguments=arguments)
        launches.append(launch)
    return replace(file, launches=tuple(launches))


def check_keys(table: Table, keys: Sequence[str]) -> None:
    """Refuses an unknown key, and a bad value of those that only a comparison would read."""
    table.allow(*keys)
    table.choice("compare", COMPARISONS)
    table.amount("rtol")
    table.amount("atol")


def as_contents(value: object) -> object:
    """Where a buffer is wanted, a list is short for `{ values = [...] }`."""
    return {"values": value} if isinstance(value, list) else value


def parse_argument(text: str) -> tuple[str, object]:
    """The name and value of `NAME=VALUE`: a short form, a file, or a value as TOML writes it."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise Error(f"expected NAME=VALUE, not '{text}'")
    form, *rest = value.split(":")
    if rest and form in ("zeros", "fill", "range", "random", "local"):
        match form, [_toml_value(part) for part in rest]:
            case "zeros", [count]:
                return name, {"count": count}
            case "fill", [count, fill]:
                return name, {"count": count, "fill": fill}
            case "range", [stop]:
                return name, {"range": [0, stop]}
            case "range", ([_, _] | [_, _, _]) as ends:
                return name, {"range": ends}
            case "random", [count, *ends] if len(ends) in (0, 2):
                return name, {"count": count, "random": ends or True}
            case "local", [size]:
                return name, {"bytes": size}
        raise Error(f"cannot read '{text}'; the short forms are {_SHORT_FORMS} and local:BYTES")
    parsed = _toml_value(value)
    if parsed == value and re.search(r"\.[A-Za-z]\w+$", value):
        return name, {"file": str(Path(value).absolute())}
    return name, parsed


def _toml_value(text: str) -> object:
    """A word that TOML cannot read stands for itself, as `max` and `NULL` do."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError as error:
        if text.startswith(("[", "{")):
            raise Error(f"'{text}' is not valid TOML: {error}") from None
        return text


def _unit(table: Table) -> Unit:
    table.allow("sources", "options")
    if not table.strings("sources"):
        raise table.error("'sources' must name the unit's files")
    return Unit(tuple(table.folder / name for name in table.strings("sources")), table.options())


def _named(section: Table, keys: Sequence[str]) -> dict[str, Table]:
    tables = {name: section.table(name) for name in section.entries}
    for name, table in tables.items():
        if name == NULL or not re.fullmatch(r"\w[\w-]*", name):
            raise section.error(f"'{name}' cannot be a name; use letters, digits, _ and -")
        check_keys(table, keys)
    return tables


def _launch(table: Table) -> Launch:
    table.allow("kernel", "global", "local", "offset", "repeat", "args")
    global_size = table.sizes("global")
    if global_size is None:
        raise table.error("'global', the number of work-items, is missing")
    return Launch(
        table,
        table.get("kernel", str),
        global_size,
        table.sizes("local"),
        table.sizes("offset", least=0),
        table.whole("repeat", 1) or 1,
        table.table("args"),
    )
