import numpy as np
import pytest
from openmp.random_lanes import ITEMS, SLOTS, Writer

import cl2cuda
from cl2cuda.launch import variants
from cl2cuda.openmp.vectorize import costs


def results(source, size, local, options):
    words = np.random.default_rng(0).integers(0, 2**32, 8 * ITEMS, np.uint32)
    outputs = [
        np.zeros(SLOTS * ITEMS, np.uint64),
        np.zeros(4 * ITEMS, np.uint32),
        np.zeros(4, np.uint32),
        np.zeros(1, np.int32),
    ]
    cl2cuda.build(source, f"-w {options}", "cpu").k(size, local, *outputs, words, 4)
    return np.concatenate([output.view(np.uint32) for output in outputs])


def agree(seed):
    writer = Writer(seed)
    launch = writer.kernel(), writer.size, writer.local
    return np.array_equal(results(*launch, ""), results(*launch, "-cl-opt-disable"))


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.slow] * (seed > 2)) for seed in range(30)]
)
def test_lanes_compute_what_one_work_item_at_a_time_does(seed, monkeypatch):
    if seed % 3:  # lanes are used even where they do not pay
        monkeypatch.setattr(costs, "LANES", 1000)
        monkeypatch.setattr(costs, "_GATHER", 0)
        monkeypatch.setattr(costs, "_HANDOVER", 0)
    if seed % 4 == 1:  # indexes are checked as they run
        monkeypatch.setattr(variants, "SHORT_BUFFER", 0)
    assert agree(seed)
