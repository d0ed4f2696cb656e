"""A sub-group function sees exactly the work-items that the program's control flow brings to it."""

import numpy as np
import pytest
from flow_programs import JUMPS, PREAMBLE, FlowProgram

import cl2cuda
from support import compile_with, compile_with_nvrtc, run, zeros

OPTIONS = "-cl-std=CL3.0"
GROUP = (5, 3, 3)  # 45 work-items, so the last sub-group is never full
LANE = np.arange(32)


def bits(chosen):
    return int((1 << LANE[chosen]).sum())


def check_random_programs(device, seeds):
    kinds = [(), ("break",), ("continue",), ("return",), JUMPS[:3], JUMPS, JUMPS]
    depth = 2 if device == "cpu" else 3  # it inlines every call, and C compilers are slower
    programs = [
        FlowProgram(seed, kinds[seed % len(kinds)], (32, 16, 32, 8)[seed % 4], f"k{seed}", depth)
        for seed in seeds
    ]
    source = PREAMBLE + "".join(program.source for program in programs)
    built, random = cl2cuda.build(source, options=OPTIONS, device=device), np.random.default_rng(0)
    for program in programs:
        for u in random.integers(2**32, size=3, dtype=np.uint32):
            values, out = random.integers(2**32, size=45, dtype=np.uint32), zeros(45, np.uint32)
            built.kernels[program.name](GROUP, GROUP, out, values, u)
            cl2cuda.synchronize()
            assert out.tolist() == program.expected(values.tolist(), int(u)), program.source


def test_a_few_random_programs(any_gpu):
    check_random_programs(any_gpu, range(7))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 120, 10))
def test_random_programs(device, first):
    check_random_programs(device, range(first, first + 10))


def per_lane(device, body, helpers="", rows=1):
    source = f"""{helpers}
    kernel void k(global uint *out, volatile global int *counter) {{
        uint lane = get_sub_group_local_id();
        {body}
    }}"""
    out = zeros((rows, 32), np.uint32)
    return run(device, source, out, zeros(4), size=32, local=32, options=OPTIONS).tolist()


def test_work_items_meet_again_after_a_retry_loop_and_an_early_return(device):
    body = """
        if (lane >= 24) return;
        for (int j = 0; j < lane % 5; j++) {
            int old;
            do old = counter[lane & 3];
            while (atomic_cmpxchg(counter + (lane & 3), old, old + 1) != old);
            if (old < 0) return;
        }
        out[lane] = sub_group_shuffle_xor(lane, 3) + 100 * sub_group_reduce_add(1);"""
    assert per_lane(device, body) == [[(lane ^ 3) + 2400 for lane in range(24)] + [0] * 8]


def test_one_work_item_retries_between_two_barriers_of_part_of_a_sub_group(device):
    body = """
        if (lane % 3) {
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            if (sub_group_elect()) {
                int old;
                do old = *counter; while (atomic_cmpxchg(counter, old, old + 7) != old);
            }
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            out[lane] = *counter;
        }"""
    assert per_lane(device, body) == [np.where(LANE % 3, 7, 0).tolist()]


def test_a_backward_goto_is_a_loop(device):
    body = """
        uint turn = 0;
    again:
        out[32 * turn + lane] = sub_group_ballot(1).x;
        if (lane & 1) out[32 * turn + lane] ^= sub_group_ballot(1).x;
        if (++turn <= lane % 3) goto again;
        out[96 + lane] = sub_group_reduce_add(turn);"""
    wanted = []
    for turn in range(3):
        running = turn <= LANE % 3
        wanted.append(running * np.where(LANE & 1, bits(running & (LANE % 2 == 0)), bits(running)))
    wanted.append(LANE * 0 + (LANE % 3 + 1).sum())
    assert per_lane(device, body, rows=4) == np.array(wanted).tolist()


def test_a_case_inside_a_branch(device):
    body = """
        switch (counter[0]) {
        case 1:
            if (lane & 1) {
        case 0:
                out[lane] = sub_group_non_uniform_reduce_add(1);
            }
        }"""
    assert per_lane(device, body) == [[32] * 32]


def test_a_work_group_function_after_jumps(device):
    body = """
        switch (lane % 3) {
        case 0: out[lane] = sub_group_non_uniform_reduce_add(1);
        case 1: out[lane] += sub_group_non_uniform_reduce_add(100);
        }
        if (lane == 5) return;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[32 + lane] = work_group_reduce_add(1);"""
    wanted = [np.choose(LANE % 3, [2211, 2200, 0]), (LANE != 5) * 31]
    assert per_lane(device, body, rows=2) == np.array(wanted).tolist()


def test_a_recursive_function(any_gpu):
    helpers = """uint down(uint n) {
        if (n == 0) return 0;
        uint below = down(n - 1);
        return below * 100 + sub_group_non_uniform_reduce_add(1);
    }"""
    wanted = np.choose(LANE % 4, [0, 24, 1624, 81624])
    assert per_lane(any_gpu, "out[lane] = down(lane % 4);", helpers) == [wanted.tolist()]


def test_a_function_and_a_kernel_that_are_called_with_several_sizes(device):
    source = """
    int total(int x);
    __attribute__((intel_reqd_sub_group_size(4))) kernel void four(global int *out) {
        out[get_global_id(0)] = total(1) + 100 * get_max_sub_group_size();
    }
    int total(int x) { return sub_group_non_uniform_reduce_add(x); }
    __attribute__((intel_reqd_sub_group_size(16))) kernel void sixteen(global int *out) {
        if (get_global_id(0) & 1) four(out);
    }
    kernel void plain(global int *out) { out[get_global_id(0)] = total(1); }"""
    wanted = {"four": [404] * 32, "sixteen": [0, 1608] * 16, "plain": [32] * 32}
    for kernel, values in wanted.items():
        out = run(device, source, zeros(32), size=32, local=32, options=OPTIONS, kernel=kernel)
        assert out.tolist() == values
    if device != "cpu":  # the file has all three at once
        compile_with_nvrtc(cl2cuda.translate(source, options=OPTIONS).code)


@pytest.mark.parametrize(
    "body",
    [
        "if (i >= n) return; for (int k = 1; k < 32; k *= 2) x += sub_group_shuffle_xor(x, k);",
        "for (int k = i; k < n; k += 32) { if (k & 8) break; x++; } x = sub_group_reduce_add(x);",
        "if (get_sub_group_id() == 0) x = sub_group_reduce_add(x);",
        "while (sub_group_any(x < n)) x += sub_group_broadcast(x, 0);",
    ],
)
def test_no_mask_is_computed_where_a_sub_group_stays_together(body):
    source = f"""kernel void k(global int *p, int n) {{
        int i = get_global_id(0), x = p[i];
        {body}
        p[i] = x;
    }}"""
    code = cl2cuda.translate(source, options=OPTIONS).code
    assert not any(word in code for word in ("cl_branch", "cl_meet", "__activemask"))


ODD_PLACES = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define COUNT sub_group_non_uniform_reduce_add(1)
#define OR_LEAVE(x) ({ int own = x; if (!own) return -COUNT; own; })
typedef struct { int a, b; } pair;
pair split(int);
void store(global int *p) { *p = COUNT; }
void pass_on(global int *p, int i) { switch (i & 1) { case 0: return store(p); } *p = 2 * COUNT; }
int leaving(int i) { int x; x = OR_LEAVE(i & 3); return x + COUNT; }
kernel void k(global int *out) {
    int i = get_global_id(0);
    out += 8 * i;
    global int *some = i < 5 ? out : 0;
    if (some) out[0] = COUNT;
    if ((half)(i & 3)) out[1] = COUNT;
    for (long long wide = i; wide << 64 >> 68; wide = 0) out[2] = COUNT;
    out[3] = i % 8 ?: 100 * COUNT;
    pair p = split(i);
    out[4] = p.a, out[5] = p.b;
    pass_on(out + 6, i);
    out[7] = leaving(i);
}
pair split(int i) {
    if (i < 10) goto late;
    int counts[2] = {COUNT, i < 12 && COUNT == 2};
    return (pair){counts[0], counts[1]};
late:
    return (pair){COUNT, -1};
}"""


def test_any_type_of_condition_and_any_place_of_a_call(device):
    out = run(device, ODD_PLACES, zeros((32, 8)), size=32, local=32, options=OPTIONS)
    wanted = [
        (LANE < 5) * 5,
        (LANE % 4 != 0) * 24,
        (LANE >= 16) * 16,
        np.where(LANE % 8, LANE % 8, 400),
        np.where(LANE < 10, 10, 22),
        np.where(LANE < 10, -1, LANE < 12),
        np.where(LANE % 2, 32, 16),
        np.where(LANE % 4, LANE % 4 + 24, -8),
    ]
    assert out.T.tolist() == np.array(wanted).tolist()


@pytest.mark.slow
def test_nvcc_compiles_masks_without_a_warning():
    code = cl2cuda.translate(ODD_PLACES, options=OPTIONS).code
    assert compile_with(["nvcc", "-arch=sm_75"], code, ".cu") == ""
