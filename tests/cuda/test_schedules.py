"""Which schedules are offered, and what each tells nvcc."""

import pytest

from cl2cuda import cuda
from cl2cuda.analysis.info import Info
from cl2cuda.launch.facts import MANY_WAVES, Facts
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc

HEAD = "kernel void k(global uchar *out, global const uchar *in, char step, float scale, long n)"
COLUMN = "for (long y = 0; y < n; y++) out[y * 64 + i] = in[y * 64 + i] * scale + step;"
PAIR = "out[2 * i] = in[2 * i] + step; out[2 * i + 1] = in[2 * i + 1];"
VALUES = {"constants": ((2, 0xFD), (3, 0), (4, 1 << 40))}


def program(body):
    return Info(analyse(f"{HEAD} {{ int i = get_global_id(0); {body} }}", "-w"))


def facts(**more):
    return Facts((64, 1, 1), False, True, True, **more)


def offered(body, **more):
    info = program(body)
    return cuda.candidates(info, info.program.kernels[0], facts(**more))


def code(body, schedule):
    known = facts(**VALUES, aligned=True)
    return generate(program(body), "cuda", Specialization("k", known, schedule)).code


def test_the_first_builds_in_no_value_and_the_next_all_but_floats():
    first, second, *_ = offered(PAIR, **VALUES, aligned=True)
    assert first == offered(PAIR)[0] == Schedule(least_blocks=1)
    assert second == Schedule(frozenset({2, 4}), aligned=True, least_blocks=1)


def test_a_launch_that_fills_the_gpu_starts_with_few_registers():
    assert offered(PAIR, waves=MANY_WAVES)[0] == Schedule()


def test_an_integer_keeps_its_sign_and_its_width():
    text = code(COLUMN, Schedule(frozenset({2, 4})))
    assert "step = -3;" in text
    assert f"n = {1 << 40}" in text


def test_known_alignment_merges_neighbouring_accesses():
    assert "st.global.v2.u8" not in compile_with_nvrtc(code(PAIR, Schedule()))
    assert "st.global.v2.u8" in compile_with_nvrtc(code(PAIR, Schedule(aligned=True)))


def test_an_unrolled_loop_still_loads_through_the_read_only_cache():
    unrolled = offered(COLUMN, **VALUES, aligned=True)[1]
    assert compile_with_nvrtc(code(COLUMN, unrolled)).count("ld.global.nc") >= unrolled.unroll > 1


def test_a_short_loop_is_unrolled_whole_and_one_around_it_in_part():
    body = "for (int y = 0; y < n; y++) for (int x = 0; x < 20; x++) out[i] += in[x * y];"
    hints = [
        line.strip() for line in code(body, Schedule(unroll=4)).splitlines() if "unroll" in line
    ]
    assert hints == ["#pragma unroll 4", "#pragma unroll"]


@pytest.mark.parametrize(("start", "hint"), [("-3", ""), ("-3000", " 4"), ("-n", " 4")])
def test_a_loop_that_starts_far_below_zero_is_not_short(start, hint):
    body = f"for (int k = {start}; k <= 0; k++) out[i] += in[i + k];"
    assert f"#pragma unroll{hint}\n" in code(body, Schedule(unroll=4))


def test_retries_of_compare_and_swap_are_throttled_only_in_a_launch_that_cannot_fit_at_once():
    retry = (
        "for (int old = 0, seen; (seen = atomic_cmpxchg(sum, old, old + i)) != old;) old = seen;"
    )
    body = f"global int *sum = (global int *)out; {retry}"
    assert all(not (own.throttled or own.least_blocks) for own in offered(body))
    throttled = offered(body, waves=MANY_WAVES)[1]
    variant = Specialization("k", facts(waves=MANY_WAVES), throttled)
    assert generate(program(body), "cuda", variant).kernels["k"].dynamic_local_bytes == 48 * 1024


@pytest.mark.parametrize(
    "loop",
    [
        'for (int y = 0; y < 3; y++) _Pragma("unroll 2") for (int x = 0; x < n; x++) out[x] = 0;',
        '_Pragma("unroll 2") for (int y = 0; y < n; y++) out[i] += in[y];',
        "for (int y = 0; y < n; y++) { out[i] += in[y]; barrier(CLK_GLOBAL_MEM_FENCE); }",
        "int sum = 0; for (int y = 0; y < n; y++) sum = sum * 3 + y; out[i] = sum;",
    ],
)
def test_other_loops_are_left_to_nvcc(loop):
    assert all(schedule.unroll == 1 for schedule in offered(loop))
