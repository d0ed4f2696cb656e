"""Where propagation, unrolling, records and known runs of a row could go wrong."""

import numpy as np
import pytest

from cl2cuda.launch.facts import Facts
from cl2cuda.launch.schedule import Specialization
from cl2cuda.translation import analyse, generate
from support import run, zeros

COUNT = 192
IDS = np.arange(COUNT)
SOURCE = """kernel void k(global int *out, global int *in, int one) {
    int x = get_global_id(0), t = get_local_id(0);
    %s
}"""


def computed(body, size=COUNT, local=64):
    given = np.arange(9 * COUNT, dtype=np.int32)
    return run("cpu", SOURCE % body, zeros(COUNT), given, 1, size=size, local=local)


def code(body):
    facts = Facts((64, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True)
    return generate(analyse(SOURCE % body), "c", Specialization("k", facts)).code


def test_a_copy_or_a_load_is_not_used_after_its_source_changes():
    body = """int a = x, b = a, first = in[x];
        global int *p = in + a;
        for (int k = 0; k < 2 * one; k++) { out[x] += b - a + in[x]; a++; *p += 2; }
        if (x & 1) { b = 5; in[x] = 0; }
        out[x] += 10 * b + 1000 * (in[x] - first);"""
    after = np.where(IDS & 1, 50 - 1000 * IDS, 10 * IDS + 4000)
    assert (computed(body) == 2 * IDS + 1 + after).all()


UNROLLED = """int a[6], k;
    for (k = 5; k >= 0; k--) a[k] = x + k;
    for (k = 0; k < 6; k += 2) { if (a[k] % 3 == 0) continue; if (a[k] % 5 == 0) break; a[k] = 0; }
    out[x] = k * 10000;
    for (uchar j = 0; j < 3; j++) { int twice = 2 * j; out[x] += a[twice]; }"""


def test_an_unrolled_loop_breaks_continues_and_leaves_its_counter():
    def expected(x):
        a, k = [x + k for k in range(6)], 0
        while k < 6 and (a[k] % 3 == 0 or a[k] % 5):
            a[k] *= a[k] % 3 == 0
            k += 2
        return k * 10000 + sum(a[::2])

    assert computed(UNROLLED).tolist() == list(map(expected, range(COUNT)))
    assert "a[" not in code(UNROLLED).partition("k_group")[2]


def test_a_counter_that_a_pointer_changes_is_not_unrolled():
    body = """int a[4] = {1, 10, 100, 1000}, k, *p = &k;
        a[0] += x;
        for (k = 0; k < 4; k++) { out[x] += a[k]; *p += one; }"""
    assert (computed(body) == IDS + 101).all()


@pytest.mark.parametrize("count", [COUNT, 12])
def test_vectors_move_whole_in_the_active_lanes_only(count):
    body = f"""global int4 *vectors = (global int4 *)in;
        int place = x * 5 * one % {count};
        if (x % 3) vectors[place] = vectors[place].wzyx + 1;
        int4 v = vectors[place];
        int4 w = x % 4 ? vload4(place, in + 4 * {COUNT} + 1) : 0;
        out[x] = v.x + 2 * v.y + 3 * v.z + 1000 * (w.x + w.w);"""
    ids = IDS[:count]
    first = ids * 5 % count * 4
    own = np.where(ids % 3, 6 * first + 16, 6 * first + 8)
    far = np.where(ids % 4, 2 * (first + 4 * COUNT + 1) + 3, 0)
    assert (computed(body, count, min(count, 64))[:count] == own + 1000 * far).all()
    assert "cl_records_scatter" in code(body)


def test_a_constant_test_of_the_local_id_picks_its_work_items():
    tests = "t < 32", "t >= 1", "t > 40", "t == 7", "t != 0", "t < 5", "t >= 64", "(uint)t < -1"
    steps = (f"if ({test}) out[x] += {1 << k};" for k, test in enumerate(tests))
    t = IDS % 64
    truths = t < 32, t >= 1, t > 40, t == 7, t != 0, t < 5, t >= 64, t >= 0
    expected = sum(holds << k for k, holds in enumerate(truths))
    assert (computed(" barrier(CLK_GLOBAL_MEM_FENCE); ".join(steps)) == expected).all()


def test_a_value_that_steps_evenly_is_kept_across_barriers():
    body = """int row = get_local_id(1), at = 3 * t + row, uneven = t;
        for (int k = 0; k < 3 * one; k++) {
            at += in[k] + row;
            if (t > 20) uneven += 2;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[row * 48 + t] = in[at] + 1000 * in[uneven];"""
    row, t = np.divmod(IDS, 48)
    expected = 3 * t + 4 * row + 3 + 1000 * (t + 6 * (t > 20))
    assert (computed(body, (48, 4), (48, 4)) == expected).all()


def test_an_unknown_step_need_not_be_one():
    body = "out[x] = in[x * one] + 1000 * *(global int *)((global char *)in + x * (one + 1) * 4);"
    assert (computed(body) == 2001 * IDS).all()


@pytest.mark.parametrize("spread", [1, 3, 50])
def test_scattered_atomics_reach_their_bins_or_the_buffer(spread):
    source = """kernel void k(global int *sums, global int *most, int spread) {
        int x = get_global_id(0), place = x * 7 % 1024 * spread;
        if (x % 5) atomic_add(sums + place, x);
        atomic_max(most + place, x);
    }"""
    ids, (sums, most, *expected) = np.arange(9000), zeros((4, 1024 * 50))
    run("cpu", source, sums, most, spread, size=len(ids))
    np.add.at(expected[0], ids * 7 % 1024 * spread, ids * (ids % 5 > 0))
    np.maximum.at(expected[1], ids * 7 % 1024 * spread, ids)
    assert np.array_equal([sums, most], expected)
