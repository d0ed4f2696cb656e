"""Several work-items a thread. The same kernel under -cl-opt-disable gives the expected values."""

import numpy as np
import pytest

import cl2cuda
from cl2cuda import cuda
from cl2cuda.analysis.info import Info
from cl2cuda.cuda.optimize import schedules
from cl2cuda.launch.facts import (
    MANY_WAVES,
    Facts,
)
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc, run, zeros

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
SUITABLE = {
    "a guard": "if (i >= n) return; out[i] += in[i];",
    "a guard with effects": "if (i % 97 == 5) { out[i] = 1; return; } out[i] = twice(in, i);",
    "a changed parameter": "in += i; out += i; n += i; *out = *in + n;",
    "an address taken": "uint v = in[i], *p = &v; *p += i; out[i] = v;",
    "a loop under a guard": """uint k = 1, sum = 0;
        if (i < n) { for (; k < 9; k++) sum += in[k] * i; out[i] = sum; } else out[i] = 7;""",
    "a uniform break and continue": """for (uint k = 0;; k++) {
        if (k == 2) continue; if (k > n % 7) break; out[i] += in[i] >> k; }""",
    "a divergent continue": """for (uint k = 0; k < 6; k++) {
        if ((i + k) % 50 == 0) continue; out[i] += in[k]; if (i & 1) continue; out[i]++; }""",
    "a condition with effects": "uint k = n % 5 + 2; while (k--) out[i] += 2 * k; out[i] += k;",
    "a return in a nested branch": "if (i < n) { if (in[i] & 1) return; out[i] = in[i]; }",
    "a switch": "switch (in[i] % 3) { case 0: out[i] = 5; break; case 1: return; } out[i]++;",
    "atomics": "atomic_add(out + in[i] % 5000, 1); atomic_max(out + 5001, in[i]);",
    "tables": """constant uint w[3] = {1, 2, 3}; out[i] = w[in[i] % 3];
        if (i & 1) { constant uint w[2] = {4, 5}; out[i] += w[in[i] & 1]; }""",
    "a tree reduction": f"""local uint t[256]; t[own] = in[i]; {BARRIER}
        for (uint step = 128; step; step /= 2) {{
            if (own < step) t[own] += t[own + step]; {BARRIER} }}
        out[i] = t[0] + get_group_id(0) + get_num_groups(0) + get_num_groups(1);""",
    "a strided loop": f"""local uint t[700];
        for (uint k = own; k < 700; k += get_local_size(0) * get_local_size(1))
            t[k] = in[k] + get_group_id(0);
        {BARRIER} if (own % 3) return;
        for (uint k = 0; k < 3; k++) out[i] += t[699 - own - k];""",
}
UNSUITABLE = {
    "a return before a barrier": f"if (i >= n) return; {BARRIER} out[i] = 1;",
    "a barrier in a function": "meet(); out[i] = 1;",
    "a wait": "while (atomic_cmpxchg(out, i, i + 1) != i) {}",
    "lock step": "local uint t[256]; volatile local uint *v = t; v[own] = i; out[i] = v[own];",
    "a row for each work-item": "in += i * n; for (uint k = 0; k < n; k++) out[i] += in[k];",
    "wide values": "vstore16(vload16(i, in), i, out);",
    "a static union": "constant union { int i; float f; } u = {.f = 1}; out[i] = u.i;",
    "a prototype": "uint place(void); out[i] = place();",
    "a goto": "if (i & 1) goto end; out[i] = 1; end:;",
}
SLOWER = {
    "a loop of the work-item's own": "for (uint k = 0; k < in[i] % 9; k++) out[i] += k;",
    "only a strided loop": "for (uint k = i; k < n; k += 256 * 27) out[k] = in[k];",
}


def source_of(body):
    own = "uint own = get_local_id(1) * get_local_size(0) + get_local_id(0);" * ("own" in body)
    return f"""
    uint place(void) {{ return get_global_id(1) * get_global_size(0) + get_global_id(0); }}
    uint twice(global const uint *p, uint i) {{ return 2 * p[i] + get_global_id(1); }}
    void meet(void) {{ {BARRIER} }}
    kernel void k(global uint *out, global const uint *in, uint n) {{
        uint i = place(); {own}
        {body}
    }}"""


def force(monkeypatch, schedule):
    monkeypatch.setattr(schedules, "ranked", lambda *_: iter([schedule]))


def schedules_of(source, size):
    info = Info(analyse(source, "-w"))
    facts = Facts(size, False, True, True, waves=MANY_WAVES)
    return cuda.candidates(info, info.program.kernels[0], facts)


def generated(body, number=1):
    """By default with the first rival of the safe schedule."""
    schedule = schedules_of(source_of(body), (256, 1, 1))[number] if number else None
    facts = Facts((256, 1, 1), False, True, True, waves=MANY_WAVES)
    variant = Specialization("k", facts, schedule)
    return generate(analyse(source_of(body), "-w"), "cuda", variant)


@pytest.mark.parametrize("name", SUITABLE)
def test_a_suitable_kernel_is_bundled(name):
    code = generated(SUITABLE[name]).code
    assert "k_bundle(" in code
    assert ".entry k(" in compile_with_nvrtc(code)


@pytest.mark.parametrize("name", UNSUITABLE | SLOWER)
def test_any_other_keeps_a_thread_for_each_work_item(name):
    kernel = generated((UNSUITABLE | SLOWER)[name]).kernels["k"]
    assert (kernel.threads, kernel.groups_per_block) == (None, (1, 1, 1))


@pytest.mark.parametrize("name", UNSUITABLE | SLOWER | SUITABLE)
def test_the_candidates_start_with_the_default_which_is_no_bundle(name):
    body = (UNSUITABLE | SLOWER | SUITABLE)[name]
    listed = schedules_of(source_of(body), (256, 1, 1))
    assert listed[0] == generated(body, 0).schedule == Schedule()


def test_a_schedule_that_is_not_legal_is_refused():
    asked = Specialization("k", Facts((256, 1, 1), ranged=False), Schedule(bundle=2))
    with pytest.raises(cl2cuda.Error, match="is not a legal schedule of 'k'"):
        generate(analyse(source_of(UNSUITABLE["a wait"]), "-w"), "cuda", asked)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "local"), [((256 * 27,), (256,)), ((48, 144), (16, 16))])
@pytest.mark.parametrize("name", [*SUITABLE, *SLOWER])
def test_every_schedule_computes_the_same(any_gpu, monkeypatch, name, size, local):
    given = np.random.default_rng(1).integers(0, 2**32, 256 * 27, np.uint32)
    source = source_of((SUITABLE | SLOWER)[name])

    def result(options):
        return run(
            any_gpu, source, given // 3, given, 5000, size=size, local=local, options=options
        )

    expected = result("-cl-opt-disable")
    assert (expected != given // 3).any()
    bundled = [s for s in schedules_of(source, (*local, 1, 1)[:3]) if s.bundle > 1]
    bundled.append(Schedule(bundle=2, groups_per_block=4))
    assert len(bundled) > 2
    for number, schedule in enumerate(bundled):
        force(monkeypatch, schedule)
        np.testing.assert_array_equal(result(f"-DNOT_CACHED={number}"), expected, str(schedule))


def test_a_kernels_table_hides_the_programs_in_every_copy(any_gpu, monkeypatch):
    force(monkeypatch, Schedule(bundle=2, groups_per_block=2, merged=True))
    source = """constant int w[2] = {10, 20};
    kernel void k(global int *out) {
        int i = get_global_id(0);
        out[i] = w[1];
        if (i != 1) { constant int w[2] = {1, 2}; out[i] += w[i & 1]; }
    }"""
    assert run(any_gpu, source, zeros(6), size=6, local=2).tolist() == [21, 20, 21, 22, 21, 22]


def test_a_static_counter_is_not_copied():
    source = """kernel void k(global int *out) {
        static global int next = 0;
        out[get_global_id(0)] = atomic_inc(&next);
    }"""
    info = Info(analyse(source, "-cl-std=CL2.0"))
    facts = Facts((256, 1, 1), False, True, True, waves=MANY_WAVES)
    assert {own.bundle for own in cuda.candidates(info, info.program.kernels[0], facts)} == {1}


def test_groups_of_one_work_item(any_gpu, monkeypatch):
    merged = Schedule(bundle=4, groups_per_block=4, merged=True)
    force(monkeypatch, merged)
    source = "kernel void k(global int *out) { out[get_global_id(0)] += get_global_id(0); }"
    assert run(any_gpu, source, zeros(25), size=25, local=1).tolist() == list(range(25))


def test_a_loop_bound_that_changes_between_launches(gpu):
    import cupy

    source = """kernel void k(global int *out, int n) {
        for (int turn = 0; turn < n; turn++) out[get_global_id(0)] += turn + 1;
    }"""
    kernel, out = cl2cuda.build(source, device=gpu).k, cupy.zeros(1 << 22, np.int32)
    bounds = [3, 3, 3, 4, 4, 4, 3, 100, 5, 6, 6, 6, 7, 3]
    for n in bounds:
        kernel(out.size, 256, out, n)
    assert (out == sum(n * (n + 1) // 2 for n in bounds)).all()
