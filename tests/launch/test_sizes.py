from math import prod

import numpy as np
import pytest

from cl2cuda import LaunchError
from cl2cuda.launch.sizes import Grouping
from support import built, zeros

SOURCE = """
kernel void count(global int *visits) {
    size_t i = 0;
    for (int d = 2; d >= 0; d--)
        i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    visits[i] += get_work_dim();
}
kernel void ids(global ulong4 *out) {
    out[get_global_id(0) - get_global_offset(0)] =
        (ulong4)(get_global_id(0), get_group_id(0), get_local_id(0), get_local_size(0));
}
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void fixed(global int *out) { *out = 10 * get_local_size(0) + get_local_size(1); }
"""
H100 = Grouping.of_gpu(132, 2048)


@pytest.fixture
def program(device):
    return built(device, SOURCE)


@pytest.mark.parametrize(
    ("size", "local"),
    [
        (1, None),
        (100_003, None),
        ([509, 263], None),
        (np.array([5, 7, 11]), None),
        ((np.int64(6), 4), (3, 2)),
        ((1, 70_000), (1, 1)),
        ((2, 1, 70_000), (2, 1, 1)),
        ((2, 3, 300), (2, 1, 100)),
    ],
)
def test_each_work_item_runs_once(program, size, local):
    visits = zeros(prod(np.atleast_1d(size)))
    program.count(size, local, visits)
    assert set(visits) == {np.size(size)}


def test_an_offset_moves_global_ids_only(program):
    out = zeros((4, 4), np.uint64)
    program.ids(4, 2, out, global_offset=2**40)
    assert out.tolist() == [[2**40 + i, i // 2, i % 2, 2] for i in range(4)]


def test_an_empty_range_runs_nothing(program):
    visits = zeros(1)
    program.count((4, 0), None, visits)
    assert visits[0] == 0


def test_a_chosen_group_size_divides_the_range_if_the_kernel_can_tell(program):
    out = zeros((70_001, 4), np.uint64)
    program.ids(70_001, None, out)
    (local,) = set(out[:, 3].tolist())
    assert 70_001 % local == 0


def test_groups_at_the_edge_are_smaller_from_opencl_2(device):
    out = zeros((5, 4), np.uint64)
    built(device, SOURCE, "-cl-std=CL2.0").ids(5, 3, out)
    assert out[:, 3].tolist() == [3, 3, 3, 2, 2]


def test_a_required_size_is_the_default_and_is_enforced(program):
    out = zeros(1)
    program.fixed((8, 2), None, out)
    assert out[0] == 42
    with pytest.raises(LaunchError, match="reqd_work_group_size"):
        program.fixed((8, 2), (8, 1), out)


@pytest.mark.parametrize(
    ("size", "local", "offset", "message"),
    [
        (10, 4, None, r"local_size \(4,\) does not divide global_size \(10,\)"),
        ((4, 4), 2, None, "local_size has 1 dimension"),
        (4, None, (1, 1), "global_offset has 2 dimension"),
        (4, 0, None, "local_size .* at least 1"),
        (-4, None, None, "global_size .* at least 0"),
        (4, None, -1, "global_offset .* at least 0"),
        (2.5, None, None, "global_size must be an int"),
        (None, None, None, "global_size must be an int"),
        ((), None, None, "global_size must be an int"),
        ((1, 1, 1, 1), None, None, "global_size must be an int"),
        (zeros(100), None, None, "global_size must be an int"),
        ((2**40, 2**40), None, None, "more work-items than size_t"),
        (2**20, 2**20, None, "too large"),
    ],
)
def test_bad_sizes_are_refused(program, size, local, offset, message):
    with pytest.raises(LaunchError, match=message):
        program.count(size, local, zeros(16), global_offset=offset)
