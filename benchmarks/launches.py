"""Times the launch of a kernel that does next to nothing, from Python and through pyopencl.

    python -m benchmarks.launches cuda|cpu

The runners take turns, and each figure is the best of its rounds. In "new sizes", no size comes
twice.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import cl2cuda

from .runners import Call, FromPython, Runner, peers

SOURCE = Path(__file__).with_suffix(".cl")
GROUP = 1  # so that each new size adds one work-item
LAUNCHES = 200  # in a round
ROUNDS = 9


def seconds(runner: Runner, calls: Sequence[Call]) -> float:
    runner.wait()
    began = time.perf_counter()
    for call in calls:
        call()
    runner.wait()
    return (time.perf_counter() - began) / LAUNCHES


def one_round(runner: Runner, first_size: int) -> dict[str, float]:
    program, counter = runner.build(SOURCE, ""), runner.upload(np.zeros(1, np.uint32))

    def launch(size: int) -> Call:
        return runner.bind(program, "tick", (size, GROUP), [counter])

    same = [launch(GROUP)] * LAUNCHES
    changing = [launch(first_size + k) for k in range(LAUNCHES)]
    times = {"repeated": seconds(runner, same), "new sizes": seconds(runner, changing)}
    if isinstance(runner, FromPython):
        with cl2cuda.Graph() as graph:
            for call in same:
                call()
        times["in a graph"] = min(seconds(runner, [graph.replay]) for _ in range(ROUNDS))
    ticks = LAUNCHES * (2 + ROUNDS * isinstance(runner, FromPython))
    if runner.download(counter, np.zeros(1, np.uint32))[0] != ticks:
        raise SystemExit(f"{runner.name} gives a wrong result")
    return times


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.launches", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    device = parser.parse_args(arguments).device
    runners: list[Runner] = [FromPython(device), *peers(device)]
    rounds = [[one_round(own, 2 + k * LAUNCHES) for own in runners] for k in range(ROUNDS)]
    for runner, own in zip(runners, zip(*rounds, strict=True), strict=True):
        figures = (f"{kind} {min(times[kind] for times in own) * 1e6:.2f} us" for kind in own[0])
        print(f"{runner.name}:", ", ".join(figures))


if __name__ == "__main__":
    main()
