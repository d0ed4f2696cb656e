"""Code that was compiled for some facts gives right values, and runs only where they hold.

Each kernel is first launched where the fact is true, so that its variant exists and could be
chosen by mistake.
"""

from contextlib import nullcontext

import numpy as np
import pytest

import cl2cuda


@pytest.fixture(params=["cpu", pytest.param("any_gpu", marks=pytest.mark.gpu)])
def device(request):
    """Unlike most, these tests are among the quick ones on the emulator too."""
    name = request.param
    return cl2cuda.get_device(name if name == "cpu" else request.getfixturevalue(name))


def waves(device, count):
    """So many work-items that a launch counts as that many waves."""
    return count * (device.grouping.resident_items or 1024)


def test_a_store_is_seen_through_another_argument(device):
    source = """kernel void k(global int *a, global const int *b, global int *seen) {
        size_t i = get_global_id(0);
        int before = b[i];
        a[i] = before + 1;
        seen[i] = b[i] - before;
    }"""
    kernel, n = cl2cuda.build(source, device=device).k, waves(device, 2)
    a, b, seen = (device.upload(np.zeros(n, np.int32)) for _ in range(3))
    for second, difference in [(b, 0), (a, 1), (b, 0), (a[:], 1)]:
        kernel(n, 256, a, second, seen)
        assert (device.download(seen) == difference).all()


LAST_IDS = """kernel void k(global ulong *out, ulong first) {
    size_t i = get_global_id(0);
    if (i >= first) out[i - first] = i + get_global_size(0);
}"""


@pytest.mark.parametrize("offset", [2**31 - 100, 2**32 - 100, 2**40])
def test_ids_with_a_large_offset(device, offset):
    kernel, out = cl2cuda.build(LAST_IDS, device=device).k, np.zeros(256, np.uint64)
    for first in (7, offset):
        kernel(256, 64, out, first, global_offset=first)
        assert out.tolist() == [first + i + 256 for i in range(256)]


def test_ids_of_more_than_2_to_the_32_work_items(any_gpu):
    import cupy

    kernel, out = cl2cuda.build(LAST_IDS, device=any_gpu).k, np.zeros(512, np.uint64)
    for n in (waves(cl2cuda.get_device(any_gpu), 8), 2**31 + 256, 2**32 + 256):
        with getattr(cupy.cuda, "only_the_ends", nullcontext)(4):
            kernel(n, 256, out, n - 512)
        assert out.tolist() == [i + n for i in range(n - 512, n)]


@pytest.mark.parametrize("count", [2, 8])
@pytest.mark.parametrize("local", [(256, 1), (16, 16)])
def test_each_work_item_of_a_large_launch_has_its_own_ids(device, count, local):
    source = """kernel void k(global uint4 *out) {
        uint x = get_global_id(0), y = get_global_id(1);
        out[y * get_global_size(0) + x] += (uint4)(x, y, get_local_id(0) + 256 * get_local_id(1),
                                                   get_group_id(0) + 256 * get_group_id(1));
    }"""
    width, tall = 3 * local[0], local[1]
    height = (waves(device, count) // (width * tall) + 1) * tall
    out = np.ones((height, width, 4), np.uint32)
    y, x = np.indices((height, width))
    expected = [x, y, x % local[0] + 256 * (y % tall), x // local[0] + 256 * (y // tall)]
    cl2cuda.build(source, device=device).k((width, height), local, out)
    np.testing.assert_array_equal(out, 1 + np.stack(expected, axis=-1))


def test_each_work_item_of_a_large_launch_runs_once(device):
    source = "kernel void k(global uint *out) { out[get_global_id(0)] += get_global_id(0) + 1; }"
    kernel = cl2cuda.build(source, device=device).k
    for count in (2, 8):
        out = np.zeros(waves(device, count) + 256, np.uint32)
        kernel(out.size, 256, out)
        np.testing.assert_array_equal(out, np.arange(out.size) + 1)


def test_a_loop_runs_as_often_as_each_launch_says(device):
    source = """kernel void k(global int *out, int n) {
        for (int turn = 0; turn < n; turn++) out[get_global_id(0)] += turn + 1;
    }"""
    kernel, size = cl2cuda.build(source, device=device).k, waves(device, 2)
    out, total = device.upload(np.zeros(size, np.int32)), 0
    for n in [3, 3, 3, 4, 4, 4, 3, 100, -1, 0, 3]:
        kernel(size, 256, out, n)
        total += sum(range(n + 1))
        assert (device.download(out) == total).all()


def test_a_histogram_of_each_size_counts_every_value(device):
    source = """kernel void k(global uint *counts, global const uint *in, uint bins) {
        atomic_inc(counts + in[get_global_id(0)] % bins);
    }"""
    kernel = cl2cuda.build(source, device=device).k
    given = np.random.default_rng(0).integers(0, 2**32, waves(device, 4) + 256, np.uint32)
    for bins in (5, 4096, 4097, 5):
        counts = np.full(bins, 7, np.uint32)
        kernel(given.size, 256, counts, given, bins)
        np.testing.assert_array_equal(counts, 7 + np.bincount(given % bins, minlength=bins))


def test_a_store_is_seen_after_a_barrier_though_no_buffers_overlap(device):
    source = """kernel void k(global int *shared, global int *seen) {
        int before = *shared;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 40) *shared = before + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        seen[get_local_id(0)] = *shared - before;
    }"""
    seen = np.zeros(64, np.int32)
    cl2cuda.build(source, device=device).k(64, 64, np.zeros(1, np.int32), seen)
    assert (seen == 1).all()
