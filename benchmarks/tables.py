"""Results as Markdown tables, padded so that they read in a terminal too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import geometric_mean

from . import targets
from .results import (
    FILE,
    GROUPS,
    KERNEL_GROUPS,
    LENGTHS,
    NVCC,
    PRODUCT,
    RAW_KERNEL,
    Figure,
    Results,
    Row,
)

_TITLES = {
    "baselines": "Baselines",
    "atomics": "Atomics",
    "samples": "Samples",
    "general": "General kernels",
    "images": "Images",
    "applications": "Applications",
    "threads": "Two threads against one",
    "launch": "A launch from Python",
    "first-build": "First build and launch",
    "cached-build": "Cached build and launch",
    "translation": "Translation, whole process",
    "scaling": "Translation of a longer source",
}


def report(results: Results) -> str:
    software = "; ".join(f"{n}: {text}" for n, text in results.software.items() if n != FILE)
    parts = [
        f"{results.hardware}. {software}.\nScale `{results.scale}`, {results.clock} time.",
        "\n".join(["```", *results.commands, "```"]),
    ]
    if verdicts := [_verdict(verdict) for verdict in targets.verdicts(results)]:
        parts += ["### Targets", table([["Target", "Aim", "Measured", "Result"], *verdicts], 4)]
    for group in GROUPS:
        if rows := results.select(group):
            parts += [f"### {_TITLES[group]}", table(list(_lines(results, group, rows)), 1)]
    return "\n\n".join(parts) + "\n"


def with_report(page: str, results: Results) -> str:
    """The page with the text between this device's two markers replaced."""
    start, end = f"<!-- {results.device} tables -->\n", f"<!-- end of {results.device} tables -->"
    before, found, rest = page.partition(start)
    _, closed, after = rest.partition(end)
    if not (found and closed):
        raise ValueError(f"the page has no {start.strip()} and {end}")
    return f"{before}{start}\n{report(results)}\n{end}{after}"


def number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if not value:
        return ""
    return f"{value:,.{max(0, 2 - int(f'{value:.2e}'.partition('e')[2]))}f}"


def _verdict(verdict: targets.Verdict) -> list[str]:
    target = verdict.target
    single = target.summary != targets.MEAN and not verdict.case
    return [
        target.what if single else f"{target.what}: {target.summary}",
        f"{'at most' if target.at_most else 'at least'} {target.bound:g}",
        number(verdict.value) + (f" ({verdict.case})" if verdict.case else ""),
        "met" if verdict.met else "**missed**" + bool(verdict.failed) * ": cases failed",
    ]


def _lines(results: Results, group: str, rows: Sequence[Row]) -> Iterator[list[str]]:
    columns = list(dict.fromkeys(column for row in rows for column in row.figures))
    unit, per_second = ("µs", 1e6) if group == "launch" else ("ms", 1e3)
    ratios, others = _ratios(results, group, columns), _others(group)
    extras = {name: f for name, f in (ratios | others).items() if any(map(f, rows))}
    yield ["Case", *(f"{column} ({unit})" for column in columns), *extras]
    for row in rows:
        figures = (row.figures.get(column, Figure()) for column in columns)
        times = ("failed" if one.error else number(one.seconds * per_second) for one in figures)
        yield [row.name, *times, *(number(extra(row)) for extra in extras.values())]
    if len(rows) > 2 and ratios.keys() & extras.keys():
        means = (
            f"**{number(geometric_mean(filter(None, map(extra, rows))))}**"
            if name in ratios
            else ""
            for name, extra in extras.items()
        )
        yield ["Geometric mean", *[""] * len(columns), *means]


def _ratios(results: Results, group: str, columns: Sequence[str]) -> dict[str, targets.Ratio]:
    if group == "threads":
        return {"Speed": targets.two_threads}
    if group == "scaling":
        return {"Time grows": targets.time_growth, "Memory grows": targets.memory_growth}
    if group in KERNEL_GROUPS:
        speed = partial(Row.speedup, against=results.peers)
        return {"Speed": partial(speed, column=PRODUCT), "Speed, .cu": partial(speed, column=FILE)}
    return {
        f"Speed over {column}": partial(Row.speedup, column=PRODUCT, against=[column])
        for column in columns
        if column in (*results.peers, RAW_KERNEL, NVCC)
    }


def _others(group: str) -> dict[str, targets.Ratio]:
    def gigabytes_a_second(row: Row) -> float:
        return (targets.bandwidth(row, PRODUCT) or 0) / 1e9

    if group in KERNEL_GROUPS:
        return {"GB/s": gigabytes_a_second}
    peaks = {"translation": [PRODUCT], "scaling": list(LENGTHS.values())}.get(group, [])
    return {f"{column} (MB)": partial(targets.megabytes, column=column) for column in peaks}


def table(lines: Sequence[Sequence[str]], left: int) -> str:
    """The first `left` columns are text, and the rest numbers."""
    cells = [[re.sub(r"([|<\\])", r"\\\1", cell) for cell in line] for line in lines]
    widths = [max(4, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + "-:"[k >= left] for k, w in enumerate(widths)])
    padded = (
        (
            cell.ljust(widths[k]) if k < left else cell.rjust(widths[k])
            for k, cell in enumerate(line)
        )
        for line in cells
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)
