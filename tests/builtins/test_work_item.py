"""The work-item functions, for every way in which a range is laid over a device."""

import numpy as np
import pytest

import cl2cuda
from support import run, zeros

QUERIES = ["global_id", "global_size", "global_offset", "local_id", "local_size", "group_id",
           "num_groups"]  # fmt: skip
SOURCE = f"""
size_t place(void) {{
    size_t at = 0;
    for (int d = 2; d >= 0; d--)
        at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return at;
}}
kernel void k(global ulong *out) {{
    out += place() * {len(QUERIES) * 4 + 1};
    {"".join(f"*out++ = get_{name}({axis});" for name in QUERIES for axis in range(4))}
    *out = get_work_dim();
}}"""


def expected(size, local, offset):
    dimensions = len(size)
    size, local, offset = (
        np.array([*given, *[fill] * (4 - dimensions)])
        for given, fill in ((size, 1), (local, 1), (offset, 0))
    )
    ids = np.array(list(np.ndindex(*size[::-1])))[:, ::-1]
    group = ids // local
    columns = [ids + offset, size, offset, ids % local, np.minimum(local, size - group * local)]
    columns += [group, -(-size // local)]
    table = np.hstack([np.broadcast_to(column, ids.shape) for column in columns])
    return np.hstack([table, np.full((len(ids), 1), dimensions)])


@pytest.mark.parametrize(
    ("size", "local", "offset", "options"),
    [
        ((12,), (4,), (0,), ""),
        ((6, 4, 10), (3, 2, 5), (0, 0, 0), ""),
        ((6, 4), (2, 2), (2**33, 7), ""),
        ((1, 70000), (1, 1), (0, 0), ""),  # more groups than a grid's y holds
        ((7, 5, 3), (4, 2, 2), (1, 2, 3), "-cl-std=CL2.0"),  # smaller groups at the edges
    ],
)
def test_every_query_in_every_dimension(device, size, local, offset, options):
    wanted = expected(size, local, offset)
    out = zeros(wanted.shape, np.uint64)
    run(device, SOURCE, out, size=size, local=local, offset=offset, options=options)
    np.testing.assert_array_equal(out, wanted)


def test_linear_ids_and_the_enqueued_size(device):
    source = """kernel void k(global int *out) {
        out[get_global_linear_id()] = get_local_linear_id() * 100 + get_enqueued_local_size(0);
    }"""
    out = zeros((2, 5))
    run(device, source, out, size=(5, 2), local=(3, 2), offset=(9, 9), options="-cl-std=CL2.0")
    assert out.tolist() == [[3, 103, 203, 3, 103], [303, 403, 503, 203, 303]]


def test_ids_are_size_t(device):
    source = """kernel void k(global long *out, int minus_one) {
        out[0] = get_local_id(0) - 1 >> 32;
        out[1] = get_local_id(0) < minus_one;
        out[2] = get_group_id(0) < (long)minus_one;
        out[3] = sizeof(get_local_size(0));
        out[4] = ~get_num_groups(0);
        out[5] = (get_global_size(0) << 40) + max(get_local_id(0), get_local_size(0));
    }"""
    out = run(device, source, zeros(6, np.int64), -1)
    assert out.tolist() == [2**32 - 1, 1, 1, 8, -2, 2**40 + 1]


def test_a_large_launch_of_a_light_kernel_keeps_its_geometry(device):
    """Large enough that a GPU gives each thread several work-items."""
    source = """kernel void k(global uint *out) {
        size_t x = get_global_id(0), y = get_global_id(1);
        if (x % 7 == 3) return;
        out[y * get_global_size(0) + x] += x + y * 3 + get_global_size(1);
    }"""
    height, width = 701, 64 * 131
    y, x = np.indices((height, width), np.uint32)
    out = run(
        device, source, zeros((height, width), np.uint32), size=(width, height), local=(64, 1)
    )
    np.testing.assert_array_equal(out, np.where(x % 7 == 3, 0, x + y * 3 + height))


def test_local_arguments_and_arrays_do_not_overlap(device):
    source = """kernel void k(global long *out, local char *a, local long4 *b, local short *c) {
        local int big[14000];
        size_t i = get_local_id(0);
        a[i] = 1; b[i] = 20; c[i] = 300; big[i] = big[13999 - i] = 4000;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = a[2 - i] + b[2 - i].w + c[2 - i] + big[13997 + i] + big[2 - i] + (size_t)b % 32;
    }"""
    local = [cl2cuda.LocalMemory(nbytes) for nbytes in (3, 96, 6)]
    assert run(device, source, zeros(3, np.int64), *local, size=3, local=3).tolist() == [8321] * 3


def test_a_kernel_calls_a_kernel(device):
    source = """
    kernel void inner(global int *out, local int *scratch);
    kernel void k(global int *out, local int *scratch) { inner(out, scratch + 1); out[8] = 1; }
    kernel void inner(global int *out, local int *scratch) {
        scratch[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0) - get_global_offset(0)] = scratch[3 - get_local_id(0)];
    }"""
    out = run(device, source, zeros(9), cl2cuda.LocalMemory(20), size=8, local=4, offset=10)
    assert out.tolist() == [13, 12, 11, 10, 17, 16, 15, 14, 1]
