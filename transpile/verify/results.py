"""Turns the data that a run left into summaries for people, and into files."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..language.errors import Error
from ..language.types import Vector
from ..outputs.files import write_all
from ..outputs.record import Record
from ..outputs.tables import Table
from .contents import Values, leaves
from .launch_file import LaunchFile
from .pictures import picture_bytes
from .workload import Data, Workload

_SHOWN_WHOLE = 8  # numbers; of more, the first few are shown
_SHOWN_FIRST = 4


@dataclass(frozen=True, slots=True)
class Summary:
    """One buffer, or one field of a buffer of structs."""

    name: str
    type: str
    values: str
    statistics: str


def summarise(data: Data, *, whole: bool = False) -> list[Summary]:
    type_ = f"{data.type}{''.join(f'[{n}]' for n in data.shape)}"
    summaries = []
    for path, leaf in leaves(data.type, data.array):
        if whole or leaf.size <= _SHOWN_WHOLE:
            values, statistics = " ".join(map(str, leaf.flat)), ""
        else:
            values = " ".join(map(str, leaf.flat[:_SHOWN_FIRST])) + " ..."
            statistics = _statistics(leaf)
        summaries.append(Summary(data.name + path, type_, values, statistics))
    return summaries


def _statistics(leaf: Values) -> str:
    finite = leaf[np.isfinite(leaf)]
    parts = []
    if finite.size:
        with np.errstate(over="ignore"):
            mean = finite.mean(dtype=np.float64)
        parts = [f"min {finite.min()!s}", f"max {finite.max()!s}", f"mean {mean:.6g}"]
    if finite.size < leaf.size:
        parts.append(f"{leaf.size - finite.size:,} infinite or NaN")
    return ", ".join(parts)


def save(
    file: LaunchFile, workload: Workload, requests: Sequence[str], force: bool = False
) -> list[Path]:
    """Writes files. A request is `NAME=FILE`, or a folder for a .npy file of each output."""
    wanted: list[tuple[Data, Path]] = []
    written = [data for data in workload.data.values() if data.written]
    for request in requests:
        name, equals, target = request.partition("=")
        if equals and Path(name).name == name:
            wanted.append((workload.named(name, "--save"), Path(target)))
        elif Path(request).suffix.lower() == ".npy":
            if len(written) != 1:
                raise Error(f"--save: say which buffer goes in the file: NAME={request}")
            wanted.append((written[0], Path(request)))
        else:
            wanted += [(data, Path(request, f"{data.name}.npy")) for data in written]
    records = {path.parent.resolve(): Record(path.parent) for _, path in wanted}
    outputs = [records[p.parent.resolve()].add(p.name, _saved(data, p)) for data, p in wanted]
    outputs += [record.output() for record in records.values()]
    inputs = [path for data in workload.data.values() for path in _files(data.table)]
    write_all(outputs, [*file.sources, file.table.file, *inputs], force=force, make_folders=True)
    return [path for _, path in wanted]


def _files(table: Table) -> list[Path]:
    fields = table.table("fields")
    own = [table.path("file")] if "file" in table else []
    return own + [path for key in fields.entries for path in _files(fields.table(key))]


def _saved(data: Data, path: Path) -> bytes:
    array = data.array
    if isinstance(data.type, Vector):
        array = array[..., : data.type.width]
    if path.suffix.lower() != ".npy":
        if data.image and data.image.order in ("BGRA", "ARGB", "ABGR"):
            array = array[..., [data.image.order.index(channel) for channel in "RGBA"]]
        return picture_bytes(array, path)
    try:
        _ = array.dtype.descr
    except ValueError:  # the format cannot describe a union's overlapping fields
        array = array[..., np.newaxis].view(np.uint8)
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()
