"""Every legal schedule of a kernel computes the same, when the real runtime launches it.

The same kernel under -cl-opt-disable gives the expected values.
"""

import numpy as np
import pytest

import cl2cuda
from cl2cuda import translation

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define KERNEL(name) kernel void name(global uint *out, global uint *few, global ulong *wide, \\
                                      global const uint *in, uint n, int turns)
#define ID (get_global_id(1) * get_global_size(0) + get_global_id(0))
#define OWN (get_local_id(1) * get_local_size(0) + get_local_id(0))

KERNEL(guarded) {
    uint i = ID;
    if (i >= n) return;
    out[i] += in[i] + 1000 * get_group_id(0) + get_group_id(1) + get_num_groups(0) * OWN;
}
KERNEL(looping) {
    uint i = ID, sum = 0;
    for (int k = 0; k < turns; k++) {
        if ((in[i] >> k & 7) == 0) continue;
        sum = sum * 3 + in[k];
    }
    out[i] += sum;
}
KERNEL(binned) {
    uint value = in[ID];
    if (ID < n) atomic_add(few + value % 100, value >> 20);
    atom_min(wide + value % 3, (ulong)value << 32 | ID);
}
KERNEL(tiled) {
    local uint tile[128];
    tile[OWN] = in[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] += tile[127 - OWN] + get_group_id(0);
}
KERNEL(reduced) {
    local uint sums[128];
    uint own = OWN;
    sums[own] = in[ID];
    for (uint step = 64; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step) sums[own] += sums[own + step];
    }
    if (own == 0) atomic_xor(few, sums[0] * (get_group_id(0) + 1));
}
"""
KERNELS = ["guarded", "looping", "binned", "tiled", "reduced"]
GROUPS = [(128, 1), (16, 8)]


def run(device, name, local, options=""):
    """Many waves, in numbers of groups that no bundle divides."""
    least = 8 * (cl2cuda.get_device(device).grouping.resident_items or 256) // 128
    across = least // 7 | 1
    size = (local[0] * (across + 2), local[1] * 7)
    given = np.random.default_rng(3).integers(0, 2**32, size[0] * size[1], np.uint32)
    results = [given // 3, np.arange(100, dtype=np.uint32), np.full(3, 2**63, np.uint64)]
    kernel = cl2cuda.build(SOURCE, options, device).kernels[name]
    kernel(size, local, *results, given, given.size - 77, 5)
    return np.concatenate([array.view(np.uint32) for array in results])


@pytest.fixture
def choose(monkeypatch, tmp_path):
    """Makes the next build take its n-th candidate, and gives the list of them."""
    candidates, generate = translation.candidates, translation.generate

    def choose(number):
        listed = []

        def noted(*arguments):
            listed[:] = candidates(*arguments)
            return listed

        def obeying(*arguments):
            generated = generate(*arguments)
            assert generated.schedule == listed[number]
            return generated

        monkeypatch.setattr(translation, "candidates", noted)
        monkeypatch.setenv("CL2CUDA_TUNING", str(number))
        monkeypatch.setattr(translation, "generate", obeying)
        monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path / str(number)))
        return listed

    return choose


@pytest.mark.slow
@pytest.mark.parametrize("local", GROUPS, ids=str)
@pytest.mark.parametrize("name", KERNELS)
def test_every_candidate_gives_the_same_results(device, choose, name, local):
    expected = run(device, name, local, "-cl-opt-disable")
    listed = choose(0)
    np.testing.assert_array_equal(run(device, name, local), expected)
    assert len(set(listed)) == len(listed) > 1
    for number, schedule in enumerate(listed[1:], 1):
        choose(number)
        np.testing.assert_array_equal(run(device, name, local), expected, str(schedule))
