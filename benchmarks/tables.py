"""Results as Markdown tables, padded so that they read in a terminal too."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import geometric_mean

from .results import (
    FILE,
    GROUPS,
    KERNEL_GROUPS,
    LENGTHS,
    NVCC,
    PRODUCT,
    RAW_KERNEL,
    THREADS,
    Figure,
    Results,
    Row,
)

Ratio = Callable[[Row], float | None]

_TITLES = {
    "baselines": "Baselines",
    "atomics": "Atomics",
    "samples": "Samples",
    "general": "General kernels",
    "images": "Images",
    "threads": "Two threads against one",
    "launch": "A launch from Python",
    "first-build": "First build and launch",
    "cached-build": "Cached build and launch",
    "translation": "Translation, whole process",
    "scaling": "Translation of a longer source",
}


def report(results: Results) -> str:
    """Every figure."""
    parts = [_setting(results), "\n".join(["```", *results.commands, "```"])]
    for group in GROUPS:
        if rows := results.select(group):
            parts += [f"### {_TITLES[group]}", table(list(_lines(results, group, rows)), 1)]
    return "\n\n".join(parts) + "\n"


def summary(results: Results) -> str:
    """For the manual: the geometric mean of each ratio over a group, and its worst case."""
    lines = [["Group", "Ratio", "Mean", "Worst case"]]
    for group in (group for group in GROUPS if group not in ("baselines", "scaling")):
        rows = results.select(group)
        for name, ratio in _ratios(results, group, _columns(rows)).items():
            values = {row.name: value for row in rows if (value := ratio(row))}
            if not values:
                continue
            lowest = min(values, key=values.__getitem__)
            worst = f"{number(values[lowest])} ({lowest})" if len(rows) > 1 else ""
            if missing := len(rows) - len(values):
                worst += f", {missing} failed"
            lines.append([_TITLES[group], name, number(geometric_mean(values.values())), worst])
    return f"{_setting(results)}\n\n{table(lines, 2)}\n"


def with_summary(page: str, results: Results) -> str:
    """The page with the text between this device's two markers replaced."""
    start, end = f"<!-- {results.device} tables -->\n", f"<!-- end of {results.device} tables -->"
    before, found, rest = page.partition(start)
    _, closed, after = rest.partition(end)
    if not (found and closed):
        raise ValueError(f"the page has no {start.strip()} and {end}")
    return f"{before}{start}\n{summary(results)}\n{end}{after}"


def number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if not value:
        return ""
    return f"{value:,.{max(0, 2 - int(f'{value:.2e}'.partition('e')[2]))}f}"


def _setting(results: Results) -> str:
    software = "; ".join(f"{n}: {text}" for n, text in results.software.items() if n != FILE)
    return f"{results.hardware}. {software}.\nScale `{results.scale}`, {results.clock} time."


def _columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row.figures))


def _lines(results: Results, group: str, rows: Sequence[Row]) -> Iterator[list[str]]:
    columns = _columns(rows)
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


def _ratios(results: Results, group: str, columns: Sequence[str]) -> dict[str, Ratio]:
    if group == "threads":
        return {"Speed": partial(Row.speedup, column=THREADS[2], against=[THREADS[1]])}
    if group == "scaling":
        time_growth = partial(Row.speedup, column=LENGTHS[1], against=[LENGTHS[10]])
        return {"Time grows": time_growth, "Memory grows": _memory_growth}
    if group in KERNEL_GROUPS:
        speed = partial(Row.speedup, against=results.peers)
        return {"Speed": partial(speed, column=PRODUCT), "Speed, .cu": partial(speed, column=FILE)}
    return {
        f"Speed over {column}": partial(Row.speedup, column=PRODUCT, against=[column])
        for column in columns
        if column in (*results.peers, RAW_KERNEL, NVCC)
    }


def _others(group: str) -> dict[str, Ratio]:
    if group in KERNEL_GROUPS:
        return {"GB/s": _gigabytes_a_second}
    peaks = {"translation": [PRODUCT], "scaling": list(LENGTHS.values())}.get(group, [])
    return {f"{column} (MB)": partial(_megabytes, column=column) for column in peaks}


def _gigabytes_a_second(row: Row) -> float | None:
    seconds = row.seconds(PRODUCT)
    return row.figures[PRODUCT].nbytes / seconds / 1e9 if seconds else None


def _megabytes(row: Row, column: str) -> float | None:
    return row.figures[column].nbytes / 1e6 if row.seconds(column) else None


def _memory_growth(row: Row) -> float | None:
    short, long = (_megabytes(row, column) for column in LENGTHS.values())
    return long / short if short and long else None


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
