"""Finds the earliest and the latest of a million timestamps, on the GPU if there is one."""

from pathlib import Path

import numpy as np

import cl2cuda

program = cl2cuda.build(Path(__file__).with_name("bounds.cl"))

stamps = np.random.default_rng(1).integers(1_600 * 10**15, 1_800 * 10**15, 1_000_000)
found = np.array([np.iinfo(np.int64).max, np.iinfo(np.int64).min])

# The global size, the local size (None lets cl2cuda choose), and then the kernel's arguments.
program.bounds(stamps.size, None, stamps, stamps.size, found)

print("from {} to {}".format(*found.astype("datetime64[ns]")))
assert list(found) == [stamps.min(), stamps.max()]
