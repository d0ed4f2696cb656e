"""A work-item that waits for another lets it run. A fault here is a hang."""

import os

import numpy as np
import pytest

import cl2cuda
from support import zeros

GROUP = 64
T = np.arange(GROUP)


@pytest.fixture(params=["", "-cl-opt-disable"])
def launch(request):
    def launched(body, functions="", groups=1):
        source = f"""{functions} kernel void k(global int *out, volatile global int *g) {{
            local int plain[2];
            volatile local int *x = plain;
            int t = get_local_id(0), v = 0;
            if (t < 2) plain[t] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            {body}
            out[get_global_id(0)] = v;
        }}"""
        out = zeros(groups * GROUP)
        program = cl2cuda.build(source, device="cpu", options=f"-cl-std=CL3.0 {request.param}")
        program.k(groups * GROUP, GROUP, out, zeros(2))
        return out

    return launched


@pytest.mark.parametrize("later", [1, 40])
@pytest.mark.parametrize(
    ("wait", "signal"),
    [
        ("while (!(v = atomic_or(plain, 0))) {}", "atomic_xchg(plain, 7);"),
        ("while (!*x) {} v = *x;", "*x = 7;"),
        ("int e; do e = t + 7; while (atomic_cmpxchg(x, e, e) != e); v = e;", "*x = 7;"),
        ("int n = t + 7; do v = n; while (atomic_cmpxchg(x, v, 0) != v);", "atomic_xchg(x, 7);"),
        ("again: if (!*g) goto again; v = *g;", "*g = 7;"),
    ],
)
def test_waiting_for_a_later_work_item(launch, wait, signal, later):
    found = launch(f"if (t == 0) {{ {wait} }} if (t == {later}) {signal}")
    assert (found == 7 * (T == 0)).all()


def test_waiting_in_a_function_through_a_flag_variable(launch):
    functions = """void peek(local int *p, int *seen) { *seen = atomic_add(p, 0); }
        __attribute__((noinline)) void await(local int *p, int wanted) {
            int seen, done = 0;
            while (!done) { peek(p, &seen); if (seen == wanted) done = 1; }
        }"""
    found = launch("await(plain, 63 - t); v = atomic_inc(plain);", functions)
    assert (found == 63 - T).all()


def test_waiting_beside_a_fence(launch):
    found = launch("""
        if (t == 0) { while (!plain[0]) mem_fence(CLK_LOCAL_MEM_FENCE); v = plain[0]; }
        else if (t == 9) plain[0] = 5;""")
    assert found[0] == 5


def test_two_work_items_take_turns(launch):
    found = launch("""
        for (int k = 1 - t; t < 2 && k < 10; k += 2)
            { while (atomic_cmpxchg(x, k, k + 1) != k) {} v += k; }""")
    assert found[:2].tolist() == [25, 20]


def test_a_lock_within_a_warp(launch):
    found = launch("""
        while (atomic_xchg(x, 1)) {}
        v = x[1]++;
        atomic_xchg(x, 0);""")
    assert sorted(found) == T.tolist()


def test_a_sub_group_function_waits_for_a_work_item_that_spins(launch):
    found = launch("""
        if (t == 0) while (!(v = atomic_or(plain, 0))) {}
        if (t == 63) atomic_xchg(plain, 3);
        v = sub_group_reduce_add(v + 1);""")
    assert (found == np.where(T < 32, 35, 32)).all()


def test_a_whole_group_waits_for_the_last(launch):
    found = launch(
        """if (get_group_id(0) + 1 == get_num_groups(0) && t == 0) atomic_xchg(g, 9);
        do {
            if (t == 0) plain[0] = atomic_or(g, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            v = plain[0];
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (!v);""",
        groups=(os.cpu_count() or 1) + 3,
    )
    assert (found == 9).all()


def test_a_barrier_across_more_groups_than_threads(launch):
    found = launch(
        """for (int round = 1; round <= 2; round++) {
            if (t == 0) { atomic_inc(g); while (*g < round * get_num_groups(0)) {} }
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        v = *g;""",
        groups=(os.cpu_count() or 1) + 20,
    )
    assert (found == 2 * found.size // GROUP).all()
