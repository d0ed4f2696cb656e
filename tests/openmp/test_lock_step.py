"""Warp-synchronous code gets a GPU's result, and code that only looks like it stays fast."""

import numpy as np
import pytest
from flow_programs import FlowProgram

import cl2cuda
from support import run, zeros

GROUP = 64
T = np.arange(GROUP)
LANE = T % 32
SQUARES = T * T


@pytest.fixture(params=["", "-cl-opt-disable"])
def launch(request):
    def launched(body, functions="", shape=GROUP):
        source = f"""{functions} kernel void k(global int *out, volatile global int *g) {{
            local int plain[2 * {GROUP}];
            volatile local int *x = plain;
            int t = get_local_id(1) * get_local_size(0) + get_local_id(0), lane = t % 32, v = 0;
            g[t] = x[t] = t * t;
            g[t + {GROUP}] = x[t + {GROUP}] = 0;
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            {body}
            out[t] = v;
        }}"""
        arrays = zeros(GROUP), zeros(2 * GROUP)
        return run("cpu", source, *arrays, size=shape, local=shape, options=request.param)

    return launched


def by_warp(values, function):
    return function(values.reshape(-1, 32), axis=1).ravel()


@pytest.mark.parametrize("array", ["x", "g"])
def test_the_tail_of_a_reduction(launch, array):
    steps = "".join(f"{array}[t] += {array}[t + {k}];" for k in (32, 16, 8, 4, 2, 1))
    assert launch(f"if (t < 32) {{ {steps} }} v = {array}[0];")[0] == SQUARES.sum()


def test_a_scan_in_a_loop_in_a_function(launch):
    scan = """__attribute__((noinline)) int scan(volatile local int *p, int lane) {
        for (int k = 1; k < 32; k *= 2)
            if (lane >= k) *p += p[-k];
        return *p;
    }"""
    assert (launch("v = scan(x + t, lane);", scan) == by_warp(SQUARES, np.cumsum)).all()


def test_a_fence_stands_for_volatile(launch):
    found = launch("""
        for (int k = 1; k < 32; k *= 2) {
            v = lane >= k ? plain[t - k] : 0;
            mem_fence(CLK_LOCAL_MEM_FENCE);
            plain[t] += v;
            mem_fence(CLK_LOCAL_MEM_FENCE);
        }
        v = plain[t];""")
    assert (found == by_warp(SQUARES, np.cumsum)).all()


def test_one_statement_loads_before_it_stores(launch):
    found = launch("x[t] = x[t ^ 1]; barrier(CLK_LOCAL_MEM_FENCE); v = plain[t];")
    assert (found == SQUARES[T ^ 1]).all()


def test_a_warp_meets_again_after_a_branch_and_after_a_loop(launch):
    found = launch("""
        if (lane == 31) x[t] = 1000; else x[t] = 0;
        for (int k = 0; k < lane; k++) { if (k % 2) continue; x[t]++; }
        v = x[t | 31] + x[t ^ 2];""")
    own = (LANE + 1) // 2 + 1000 * (LANE == 31)
    assert (found == own[T | 31] + own[T ^ 2]).all()


@pytest.mark.parametrize(
    "loop",
    [
        "for (; k < 3; k++) { v += x[t ^ 1]; if (lane % 2) continue; x[t] += 1; }",
        "again: v += x[t ^ 1]; if (lane % 2 && ++k < 3) goto again;"
        "if (lane % 2 == 0) { x[t] += 1; if (++k < 3) goto again; }",
    ],
)
def test_a_turn_of_a_loop_ends_together(launch, loop):
    assert (launch(f"int k = 0; {loop}") == 3 * SQUARES[T ^ 1] + 3 * (T % 2)).all()


def test_a_warp_spans_rows(launch):
    found = launch(
        """int column = get_local_id(0);
        if (get_local_id(1) == 3) x[column] = -1;
        if (get_local_id(1) == 0) v = x[column];""",
        shape=(8, 8),
    )
    assert (found == -1 * (T < 8)).all()


def test_a_load_sees_the_atomics_of_its_whole_warp(launch):
    found = launch("atomic_add(&x[64 + t / 32], t); v = x[64 + t / 32];")
    assert (found == by_warp(T, np.sum).repeat(32)).all()


@pytest.mark.parametrize(
    "seed", [3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, *range(7, 12)))]
)
def test_a_ballot_made_of_volatile_memory_under_any_control_flow(seed):
    program = FlowProgram(seed)
    source = """
        #define PARAMETERS global uint *h, uint v, uint u, volatile local uint *s
        #define LANE get_sub_group_local_id()
        #define WORD s[get_sub_group_id()]
        #define MARK (WORD = 0, atomic_or(&WORD, 1 << LANE), *h = *h * 31 + WORD)
    """ + program.source.replace("v, u)", "v, u, s)")
    source = source.replace("uint v =", "volatile local uint s[2]; uint v =")
    values = np.random.default_rng(seed).integers(2**32, size=45, dtype=np.uint32)
    out, u = zeros(45, np.uint32), 0x9E3779B9
    run("cpu", source, out, values, u, size=45, local=45, options="-cl-std=CL3.0")
    assert out.tolist() == program.expected(values.tolist(), u)


def test_checking_keeps_global_memory_in_step():
    source = (
        "kernel void k(volatile global int *g) { g[get_local_id(0)] = g[31 - get_local_id(0)]; }"
    )
    values = np.arange(32, dtype=np.int32)
    cl2cuda.build(source, check=True).k(32, 32, values)
    assert (values == np.arange(32)[::-1]).all()


@pytest.mark.parametrize(
    "body",
    [
        "x[t] = 0; x[t + 64] = 0; BARRIER; atomic_inc(x + g[t]); BARRIER; atomic_add(g, x[t]);",
        "if (t < *x) atomic_min(x, t);",
        "int old; do old = *g; while (atomic_cmpxchg(g, old, old * 3) != old);",
        "int old = *x, was; do { was = old; old = atomic_cmpxchg(x, was, t); } while (was != old);",
        "for (int n = 32; n; n /= 2) { if (t < n) x[t] += x[t + n]; BARRIER; }",
        "x[t] = 1; x[t] += g[t]; mem_fence(CLK_LOCAL_MEM_FENCE); BARRIER; g[t] = x[63 - t];",
        "for (int k; (k = atomic_inc(g)) < 100;) x[t] += k;",
    ],
)
def test_volatile_alone_makes_no_coroutine(body):
    source = f"""#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
        kernel void k(volatile global int *g, volatile local int *x) {{
            int t = get_local_id(0); {body}
        }}"""
    assert "cl_next_turn" not in cl2cuda.translate(source, "c").code
