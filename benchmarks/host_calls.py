"""The OpenCL platform's own costs, beside the first platform that the system's loader shows.

    python -m benchmarks.host_calls cuda|cpu

It prints a table. The two platforms take turns, and each figure is the best of its rounds.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from cl2cuda.icd import install

TURNS = 3
WHOLE = "A small application, whole process, caches warm"


def measure(program: Path, device: str, environment: Mapping[str, str]) -> dict[str, float]:
    printed = subprocess.check_output([program, device], env=environment, text=True)
    rows = (line.split("\t") for line in printed.splitlines())
    start = time.perf_counter()
    subprocess.run([program, device, "once"], env=environment, check=True)
    return {name: float(seconds) for name, seconds in rows} | {WHOLE: time.perf_counter() - start}


def main(device: str) -> None:
    ours = install.environment(install.install(), os.environ | {"CL2CUDA_DEVICE": device})
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "host_calls")
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O2", source, "-l:libOpenCL.so.1", "-o", program], check=True)
        turns = [
            [measure(program, device, side) for side in (ours, os.environ)] for _ in range(TURNS)
        ]
    print("| What | cl2cuda | Peer | Speed |\n| --- | ---: | ---: | ---: |")
    for name in turns[0][0]:
        own, peer = (min(turn[side][name] for turn in turns) for side in (0, 1))
        print(f"| {name} | {_spelt(own)} | {_spelt(peer)} | {peer / own:.2f} |")


def _spelt(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} us"


if __name__ == "__main__":
    main(*sys.argv[1:])
