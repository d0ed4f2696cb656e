"""The speed that cl2cuda aims at, and whether a run reached it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .results import LENGTHS, NVCC, PRODUCT, RAW_KERNEL, THREADS, Results, Row

Ratio = Callable[[Row], float | None]

MEAN, LEAST, MOST = "geometric mean", "lowest", "highest"
_SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    MEAN: geometric_mean,
    LEAST: min,
    MOST: max,
}


@dataclass(frozen=True, slots=True)
class Target:
    what: str
    label: str  # a group or a tag
    ratio: Ratio
    summary: str
    bound: float
    at_most: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    target: Target
    value: float
    case: str  # that gave the value, unless it is a mean
    failed: int  # cases in which cl2cuda has no figure

    @property
    def met(self) -> bool:
        bound = self.target.bound
        within = self.value <= bound if self.target.at_most else self.value >= bound
        return within and not self.failed


def verdicts(results: Results) -> Iterator[Verdict]:
    """For each target that the run has figures for."""
    for target in _targets(results):
        rows = results.select(target.label)
        ratios = {row.name: ratio for row in rows if (ratio := target.ratio(row))}
        if ratios:
            value = _SUMMARIES[target.summary](list(ratios.values()))
            named = target.summary != MEAN and len(ratios) > 1
            case = next(name for name in ratios if ratios[name] == value) if named else ""
            ours = (PRODUCT, *THREADS.values())
            failed = sum(any(f.error for c, f in r.figures.items() if c in ours) for r in rows)
            yield Verdict(target, value, case, failed)


def bandwidth(row: Row, column: str) -> float | None:
    seconds = row.seconds(column)
    return row.figures[column].nbytes / seconds if seconds else None


def _targets(results: Results) -> Iterator[Target]:
    peers, baselines = results.peers, {row.name: row for row in results.select("baselines")}

    def speed(row: Row) -> float | None:
        return row.speedup(PRODUCT, peers)

    def time_over(*columns: str) -> Ratio:
        return lambda row: (ratio := row.speedup(PRODUCT, columns)) and 1 / ratio

    def share_of_copy(row: Row) -> float | None:
        copy, ours = baselines.get("copy"), bandwidth(row, PRODUCT)
        best = copy and max((bandwidth(copy, column) or 0 for column in copy.figures), default=0)
        return ours / best if ours and best else None

    def over_reading(row: Row) -> float | None:
        read = baselines.get("read")
        best, ours = read and read.fastest(read.figures), row.seconds(PRODUCT)
        return ours / best if ours and best and row.name == "min64-one" else None

    if results.device == "gpu":
        yield Target("General kernels, speed", "general", speed, MEAN, 1.15)
        yield Target("General kernels, speed", "general", speed, LEAST, 0.95)
        yield Target("Streaming, bandwidth over a copy's", "streaming", share_of_copy, LEAST, 0.9)
        yield Target("Contended 64-bit atomics, speed", "contended", speed, MEAN, 15)
        yield Target("All atomics, speed", "atomic", speed, LEAST, 0.9)
        yield Target("`xor` and `add` into 256 bins, speed", "few-bins", speed, LEAST, 3)
        yield Target("`min64-one`, time over a read's", "contended", over_reading, MOST, 2, True)
        yield Target("Image blur, speed", "blur", speed, LEAST, 0.9)
        yield Target("Image resize, time", "resize", time_over(*peers), MOST, 1.5, True)
        yield Target("Launch, time over CuPy's", "launch", time_over(RAW_KERNEL), MOST, 1.3, True)
    else:
        yield Target("General kernels, speed", "general", speed, MEAN, 1.25)
        yield Target("General kernels, speed", "general", speed, LEAST, 0.5)
        yield Target("All atomics, speed", "atomic", speed, MEAN, 3)
        yield Target("All atomics, speed", "atomic", speed, LEAST, 0.9)
        yield Target("Two threads, speed over one", "threads", two_threads, LEAST, 1.8)
        pocl = time_over("PoCL")
        yield Target("Launch, time over PoCL's", "launch", pocl, MOST, 1, True)
        yield Target("First build, time over PoCL's", "first-build", pocl, MEAN, 1, True)
    yield Target("Cached build, time", "cached-build", time_over(*peers), MEAN, 1, True)
    yield Target("Translation, time over nvcc's", "translation", time_over(NVCC), MOST, 0.5, True)
    yield Target("Translation, peak megabytes", "translation", megabytes, MOST, 300, True)
    yield Target("Ten times the source, time", "scaling", time_growth, MOST, 12, True)
    yield Target("Ten times the source, memory", "scaling", memory_growth, MOST, 12, True)


def two_threads(row: Row) -> float | None:
    return row.speedup(THREADS[2], [THREADS[1]])


def time_growth(row: Row) -> float | None:
    return row.speedup(LENGTHS[1], [LENGTHS[10]])


def memory_growth(row: Row) -> float | None:
    if not time_growth(row):
        return None
    return row.figures[LENGTHS[10]].nbytes / row.figures[LENGTHS[1]].nbytes


def megabytes(row: Row, column: str = PRODUCT) -> float | None:
    return row.figures[column].nbytes / 1e6 if row.seconds(column) else None
