"""Reduces a Dask array of timestamps on a cluster of local processes.

Kernels pickle, and each worker rebuilds them for its own device. Atomics hold within one device,
so each chunk is reduced by itself, and Dask merges the partial results.

It needs `pip install 'cl2cuda[dask]'`.
"""

from pathlib import Path

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import cl2cuda

LONG = np.iinfo(np.int64)


def bounds_of_chunk(stamps, kernel):
    found = np.array([LONG.max, LONG.min])
    kernel(stamps.size, None, np.ascontiguousarray(stamps), stamps.size, found)
    return found


def merge(partial):
    earliest, latest = zip(*partial, strict=True)
    return min(earliest), max(latest)


def bounds(stamps):
    """The earliest and the latest timestamp of a Dask array, to be computed later."""
    kernel = cl2cuda.build(Path(__file__).with_name("bounds.cl")).bounds
    chunks = stamps.to_delayed().ravel()
    return dask.delayed(merge)([dask.delayed(bounds_of_chunk)(chunk, kernel) for chunk in chunks])


if __name__ == "__main__":
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),
    ):
        random = da.random.default_rng(1)
        stamps = random.integers(1_600 * 10**15, 1_800 * 10**15, 8_000_000, chunks=1_000_000)
        found, expected = dask.compute(bounds(stamps), (stamps.min(), stamps.max()))

    print("from {} to {}".format(*np.array(found).astype("datetime64[ns]")))
    assert found == expected
