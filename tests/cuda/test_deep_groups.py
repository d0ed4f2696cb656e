"""Work-groups that are deeper than the 64 threads of a CUDA block."""

import numpy as np
import pytest

import cl2cuda
from support import run, zeros

SOURCE = """
int packed(size_t x, size_t y, size_t z) { return x + 10 * y + 100 * z; }
#define ALL(f) packed(f(0), f(1), f(2))
kernel void k(global int4 *out) {
    int own = ALL(get_local_id);
    out[get_global_linear_id()] = (int4)(
        own, ALL(get_local_size), get_local_linear_id(), work_group_broadcast(own, 1, 0, 2));
}"""


@pytest.mark.parametrize("size", [(4, 6, 200), (4, 5, 103)])
def test_every_work_item_finds_its_place(any_gpu, size):
    local, out = np.array([2, 3, 100]), zeros((*size[::-1], 4))
    run(any_gpu, SOURCE, out, size=size, local=tuple(local), options="-cl-std=CL2.0")
    place = np.moveaxis(np.indices(size[::-1])[::-1], 0, -1)
    ids, sizes = place % local, np.minimum(local, size - place // local * local)
    linear = (ids[..., 2] * sizes[..., 1] + ids[..., 1]) * sizes[..., 0] + ids[..., 0]
    expected = [ids @ [1, 10, 100], sizes @ [1, 10, 100], linear, np.full_like(linear, 201)]
    np.testing.assert_array_equal(out, np.stack(expected, -1))


def test_a_required_size_says_which_block_to_launch():
    unit = cl2cuda.translate("""__attribute__((reqd_work_group_size(2, 3, 100)))
        kernel void k(global int *p) { p[get_local_id(2)] = 1; }""")
    assert "The block must be 2 x 300 x 1." in unit.code
    assert unit.kernels["k"].takes_range
