"""Runs random kernels on each device, and saves and reduces those on which ours disagree."""

import argparse
import json
import math
import os
import queue
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .kernels import generate, generate_long_long
from .reduction import reduce
from .running import Panel, is_peer, verdict


def parse_arguments(arguments):
    parser = argparse.ArgumentParser("python -m differential", description=__doc__)
    add = parser.add_argument
    add("devices", nargs="+", help="cpu, cuda, and peers: opencl:Intel, saved:FILE, ...")
    add("--count", type=int, default=100)
    add("--seed", type=int, default=0, help="of the first kernel; the others follow on")
    add("--long-long", dest="generate", action="store_const", const=generate_long_long,
        default=generate, help="kernels of nothing but 128-bit arithmetic")  # fmt: skip
    add("--every-variant", action="store_true", help="force each candidate schedule in turn")
    add("--jobs", type=int, default=1, help="on a GPU, each may take 17 GB for stacks")
    add("--batch", type=int, default=10, help="kernels in one of a peer's programs")
    add("--reduce", type=float, default=120, metavar="SECONDS", help="for each failure")
    add("--failures", type=Path, default=Path("failures"), metavar="FOLDER")
    add("--seconds", type=float, default=math.inf, help="after which no batch is started")
    add("--save", type=Path, metavar="FILE", help="write the peers' checksums, for saved:FILE")
    return parser.parse_args(arguments)


def shrink(panel, case, result, seconds):
    """Reduces a case, keeping its kind of failure. Returns the checksum that it should give."""
    trusted, (wrong, *_) = verdict(result)

    def kind(outcome):
        return outcome.split(":")[:2] if outcome.startswith("error") else "checksum"

    def fails():
        (ours,) = panel.run(wrong, [case])
        if kind(ours) != kind(result[wrong]):
            return False
        (theirs,) = panel.run(trusted, [case])
        return kind(theirs) == "checksum" and theirs != ours

    if trusted is None:
        return None
    if trusted[0].startswith("saved:"):  # it knows nothing of the smaller kernels
        return result[trusted]
    reduce(case, fails, seconds)
    return panel.run(trusted, [case])[0]


def work(options, batches, deadline):
    """Returns, for each kernel, its digest, whether ours failed, and the peers' checksum if any."""
    tally = []
    with Panel(options.devices, options.every_variant) as panel:
        while time.monotonic() < deadline and (seeds := batches.get()):
            cases = [options.generate(seed) for seed in seeds]
            for case, result in zip(cases, panel.outcomes(cases), strict=True):
                trusted, wrong = verdict(result)
                judged = trusted and is_peer(trusted[0])
                tally.append((case.digest, bool(wrong), result[trusted] if judged else None))
                if len(set(result.values())) > 1 or wrong:
                    lines = [f"  {' '.join(run):<36} {text[:300]}" for run, text in result.items()]
                    head = f"{case.name}: {'FAILED' if wrong else 'a peer differs'}"
                    print("\n".join([head, *lines]), flush=True)
                if wrong:
                    options.failures.mkdir(parents=True, exist_ok=True)
                    expected = shrink(panel, case, result, options.reduce)
                    (options.failures / f"{case.name}.cl").write_text(case.saved(expected))
    return tally


def main(arguments=None):
    options, start = parse_arguments(arguments), time.monotonic()
    seeds, batches = range(options.seed, options.seed + options.count), queue.SimpleQueue()
    for first in range(0, len(seeds), options.batch):
        batches.put(seeds[first : first + options.batch])
    for _ in range(options.jobs):
        batches.put(None)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        os.environ.update(
            CL2CUDA_CACHE_DIR=folder, POCL_CACHE_DIR=folder, CUDA_CACHE_DISABLE="1",
            OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1",
        )  # fmt: skip
        deadline = start + options.seconds
        jobs = [pool.submit(work, options, batches, deadline) for _ in range(options.jobs)]
        tally = [row for job in jobs for row in job.result()]
    failed = sum(wrong for _, wrong, _ in tally)
    checksums = {digest: checksum for digest, _, checksum in tally if checksum}
    if options.save:
        options.save.write_text(json.dumps(checksums, indent=0) + "\n")
    print(
        f"{len(tally)} kernels, {len(checksums)} judged by a peer, {failed} failed, "
        f"{time.monotonic() - start:.0f} s"
    )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
