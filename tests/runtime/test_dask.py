import os
import runpy

import numpy as np
import pytest

from support import SAMPLES, run_python

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def distributed():
    return pytest.importorskip("distributed")


def test_workers_of_a_cluster_reduce_chunks_that_are_then_merged(distributed, device, monkeypatch):
    from dask.array import from_array

    monkeypatch.setenv("CL2CUDA_DEVICE", device)
    stamps = np.random.default_rng(2).integers(1, 2**60, 100_000)
    stamps[[5, 50_000, 99_999]] = -(2**61), 0, 2**62
    bounds = runpy.run_path(SAMPLES / "cluster.py")["bounds"]
    with (
        distributed.LocalCluster(2, threads_per_worker=2, dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert bounds(from_array(stamps, chunks=7001)).compute() == (-(2**61), 2**62)
        assert os.getpid() not in client.run(os.getpid).values()


def test_the_sample_runs():
    script = "import subprocess, sys; subprocess.run([sys.executable, sys.argv[1]], check=True)"
    assert run_python(script, SAMPLES / "cluster.py").startswith("from 2020-09-13T")
