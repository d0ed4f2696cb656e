"""Launches of real applications, from a folder of recordings.

Each `APP/PROGRAM/` holds `program.cl`, a `program.json` of its options, parameters and launches,
and a `memory.npz` of the bytes before and after each. `APP/dropped.tsv` lists the launches that
have no one result. Which launches are the longest is measured once, and kept in `longest.json`.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cl2cuda import LocalMemory, Sampler
from cl2cuda.runtime.image import STORAGE

from ..workload import Argument, Buffer, Case, Check, Launch, Picture, Scale, Workload

RANKING = "longest.json"
LONGEST = 5
TOLERANCE = 1e-4


def every_launch(folder: Path) -> list[Case]:
    return [
        Case("applications", f"{program.parent.name}/{kernel}", partial(_workload, program, number))
        for program, number, kernel in _launches(folder.absolute())
    ]


def save_ranking(folder: Path, seconds: list[float]) -> None:
    """Keeps the longest launch of each of the kernels that took longest."""
    longest: dict[str, int] = {}
    cases = every_launch(folder)
    for index in sorted(range(len(cases)), key=lambda index: -seconds[index]):
        longest.setdefault(cases[index].name, index)
    ranking = dict(list(longest.items())[:LONGEST])
    (folder / RANKING).write_text(json.dumps(ranking, indent=1) + "\n", encoding="utf-8")


def longest(folder: Path) -> list[Case]:
    cases = every_launch(folder)
    return [cases[index] for index in _read(folder / RANKING).values()]


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _launches(folder: Path) -> Iterator[tuple[Path, int, str]]:
    for manifest in sorted(folder.glob("*/*/program.json")):
        program = manifest.parent
        lines = (program.parent / "dropped.tsv").read_text(encoding="utf-8").splitlines()
        dropped = [line.split("\t")[:3] for line in lines if line and not line.startswith("#")]
        for number, launch in enumerate(_read(manifest)["launches"]):
            names = program.parent.name, program.name, launch["kernel"]
            if not any(all(map(fnmatchcase, names, patterns)) for patterns in dropped):
                yield program, number, launch["kernel"]


def _workload(program: Path, number: int, _: Scale) -> Workload:
    manifest = _read(program / "program.json")
    launch = manifest["launches"][number]
    with np.load(program / "memory.npz") as memory:
        storages = [[memory[key] for key in launch[when]] for when in ("before", "after")]
    buffers: dict[str, Buffer] = {}
    checks = []

    def stored(kind: str, fields: dict[str, Any], layout: dict[str, Any] | None) -> Buffer:
        before, after = (storage[fields["storage"]] for storage in storages)
        buffer: Buffer
        if kind == "Image":
            dtype, shape = STORAGE[fields["dtype"]], fields["shape"]
            before, after = (data.view(dtype).reshape(shape) for data in (before, after))
            buffer = Picture(before, "out", fields["kind"], fields["order"], fields["dtype"])
        else:
            window = slice(fields["offset"], fields["offset"] + fields["size"])
            before, after = (
                d[window].view(_dtype(layout, fields["size"])) for d in (before, after)
            )
            buffer = Buffer(before, "in" if before.tobytes() == after.tobytes() else "inout")
        if before.tobytes() != after.tobytes():
            checks.append(Check(buffer, [range(len(after))], after, TOLERANCE))
        return buffer

    def argument(kind: str, fields: dict[str, Any], parameter: dict[str, Any]) -> Argument:
        match kind:
            case "Value":
                return bytes.fromhex(fields["hex"])
            case "Local":
                return LocalMemory(fields["size"])
            case "Sampler":
                return Sampler(**fields)
            case "Null":
                return None
        if (key := repr(fields)) not in buffers:
            buffers[key] = stored(kind, fields, parameter["layout"])
        return buffers[key]

    pairs = zip(launch["arguments"], manifest["kernels"][launch["kernel"]], strict=True)
    arguments = [argument(kind, fields, parameter) for (kind, fields), parameter in pairs]
    local, offset = (launch[key] and tuple(launch[key]) for key in ("local_size", "global_offset"))
    step = Launch(launch["kernel"], tuple(launch["global_size"]), local, arguments, offset)
    options, prelude = manifest["options"], manifest["prelude"]
    return Workload(program / "program.cl", step, checks, options, prelude=prelude)


def _dtype(layout: dict[str, Any] | None, nbytes: int) -> np.dtype[Any]:
    """An element without its padding, which may hold anything."""
    if not layout or nbytes % layout["size"]:
        return np.dtype(np.uint8)
    fields = {f"at {at}": ((code, (count,)), at) for at, code, count in layout["fields"]}
    formats, offsets = zip(*fields.values(), strict=True)
    description: Any = {"names": [*fields], "formats": formats, "offsets": offsets}
    dtype: np.dtype[Any] = np.dtype(description | {"itemsize": layout["size"]})
    return dtype
