"""What a run measured, and its JSON file."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

PRODUCT = "cl2cuda"
FILE = ".cu file"
RAW_KERNEL = "cupy.RawKernel"
NVCC = "nvcc -c"
THREADS = {1: "1 thread", 2: "2 threads"}
LENGTHS = {1: "1x", 10: "10x"}

KERNEL_GROUPS = ("baselines", "atomics", "samples", "general", "images")
GROUPS = (
    *KERNEL_GROUPS,
    "threads",
    "launch",
    "first-build",
    "cached-build",
    "translation",
    "scaling",
)


@dataclass(frozen=True, slots=True)
class Figure:
    seconds: float = 0
    nbytes: int = 0  # that a streaming kernel moves, or that a translation needs at its peak
    error: str = ""


@dataclass(slots=True)
class Row:
    group: str
    name: str
    figures: dict[str, Figure] = field(default_factory=dict)

    def seconds(self, column: str) -> float | None:
        return self.figures.get(column, Figure()).seconds or None

    def fastest(self, columns: Iterable[str]) -> float | None:
        return min(filter(None, map(self.seconds, columns)), default=None)

    def speedup(self, column: str, against: Iterable[str]) -> float | None:
        """How many times as fast a column is as the fastest of some others."""
        ours, theirs = self.seconds(column), self.fastest(against)
        return theirs / ours if ours and theirs else None


@dataclass(slots=True)
class Results:
    device: str  # "gpu" or "cpu"
    hardware: str
    software: dict[str, str]  # a description of each implementation
    scale: str
    clock: str
    commands: list[str]
    rows: list[Row] = field(default_factory=list)

    @property
    def peers(self) -> list[str]:
        return [name for name in self.software if name not in (PRODUCT, FILE)]

    def select(self, group: str) -> list[Row]:
        return [row for row in self.rows if row.group == group]

    def row(self, group: str, name: str) -> Row:
        for row in self.rows:
            if (row.group, row.name) == (group, name):
                return row
        self.rows.append(Row(group, name))
        return self.rows[-1]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")


def load(paths: Iterable[Path]) -> list[Results]:
    """One for each type of device. A later file's row replaces an earlier one's."""
    merged: dict[str, Results] = {}
    for path in paths:
        data = json.loads(path.read_text(encoding="utf-8"))
        results = Results(**data | {"rows": []})
        first = merged.setdefault(results.device, results)
        if any(getattr(first, key) != data[key] for key in ("hardware", "scale", "clock")):
            raise ValueError(f"{path} has other hardware, scale or clock than the files before it")
        first.commands = list(dict.fromkeys(first.commands + results.commands))
        for row in data["rows"]:
            figures = {name: Figure(**figure) for name, figure in row["figures"].items()}
            first.row(row["group"], row["name"]).figures = figures
    return list(merged.values())
