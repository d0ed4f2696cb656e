"""Translates damaged and random programs, and saves those that do not end well."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .inputs import generate
from .judging import COMPILED, REFUSED, judge, nvrtc, reduce

SAVED_OF_A_KIND = 3


def judge_seed(seed):
    return judge(*generate(seed))


def main():
    parser = argparse.ArgumentParser("python -m fuzzing", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=1000)
    add("--seed", type=int, default=0, help="of the first input; the others follow on")
    add("--jobs", type=int, default=1)
    add("--failures", type=Path, default=Path("failures"), metavar="FOLDER")
    add("--reduce", action="store_true", help="shrink each input that is saved")
    given = parser.parse_args()
    if not nvrtc():
        print("NVRTC is not installed, so only the C is compiled")

    seeds, tally = range(given.seed, given.seed + given.count), Counter()
    with ProcessPoolExecutor(given.jobs) as pool:
        for seed, outcome in zip(seeds, pool.map(judge_seed, seeds, chunksize=50), strict=True):
            kind = outcome.partition("\n")[0]
            tally[kind] += 1
            if tally.total() % 5000 == 0:
                print(f"{tally.total()} done, {tally[COMPILED]} compiled", flush=True)
            if kind not in (REFUSED, COMPILED):
                print(f"seed {seed}: {kind}", flush=True)
                if tally[kind] <= SAVED_OF_A_KIND:
                    save(given.failures, seed, outcome, shrink=given.reduce)
    refused, compiled = tally.pop(REFUSED, 0), tally.pop(COMPILED, 0)
    print(f"{len(seeds)} inputs: {refused} refused, {compiled} compiled, {tally.total()} faults")
    return int(bool(tally))


def save(folder, seed, outcome, *, shrink):
    source, options = generate(seed)
    source = reduce(source, options) if shrink else source
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, text in (("cl", f"// {options}\n" * bool(options) + source), ("txt", outcome)):
        (folder / f"{seed}.{suffix}").write_bytes(text.encode(errors="surrogateescape"))


if __name__ == "__main__":
    sys.exit(main())
