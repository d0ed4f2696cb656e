"""Which form each atomic gets, and what a launch's promises change."""

import re
from dataclasses import replace

import numpy as np
import pytest

import cl2cuda
from cl2cuda import cuda
from cl2cuda.analysis.info import Info
from cl2cuda.launch.facts import (
    RESIDENT_WAVES,
    Facts,
)
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc, run, zeros

LAUNCH = Specialization("k", Facts((256, 1, 1), ranged=False, small_ids=True, disjoint=True))
SMALL = replace(LAUNCH, facts=replace(LAUNCH.facts, small_buffers=frozenset([0])))
RESIDENT = replace(SMALL, facts=replace(SMALL.facts, waves=RESIDENT_WAVES))


def program(body, options="", before=""):
    return analyse(
        f"""{before}kernel void k(global ulong *p, global ulong *q) {{
            size_t i = get_global_id(0);
            {body}
        }}""",
        f"-w {options}",
    )


def first_form(body, variant=None, options="", before=""):
    """The words in the name of the first atomic's helper; none for CUDA's own function."""
    code = generate(program(body, options, before), "cuda", variant).code
    names = re.findall(r"void cl_atomic_[a-z]+_(?!halves|by_cas)(\w+)\(", code)
    return names[0] if names else ""


@pytest.mark.parametrize(
    ("body", "variant", "form"),
    [
        ("atom_min(p, q[i]);", None, "if_needed_per_warp"),
        ("atom_xor(p, q[i]);", None, "per_warp"),
        ("atom_min(p + i % 9, q[i]);", None, ""),
        ("atom_min(p + i % 9, q[i]);", SMALL, "if_needed"),
        ("atom_min(p + i % 9, q[i]);", RESIDENT, "if_needed_shared"),
        ("atom_add(p + i % 9, q[i]);", RESIDENT, "by_halves"),
        # In a file the two buffers may be one, so the store may raise the minimum.
        ("atom_min(p, i); q[i] = 0;", None, "if_needed_global_per_warp"),
        ("atom_min(p, i); q[i] = 0;", LAUNCH, "if_needed_per_warp"),
        ("local ulong t[4]; atom_xor(t + i % 4, i);", None, "by_halves"),
        ("local ulong t[4]; atom_xor(t + i % 4, i); q[i] = atom_inc(t);", None, ""),
        ("if (get_local_id(0) == 0) atom_min(p, i);", None, ""),
    ],
)
def test_the_form_follows_from_the_address_and_the_launch(body, variant, form):
    assert first_form(body, variant) == form


@pytest.mark.parametrize(
    "body",
    [
        "q[i] = atom_min(p, i);",
        "atom_min(p, i); mem_fence(CLK_GLOBAL_MEM_FENCE);",
        "atom_min(p, i); while (atom_cmpxchg(q, 0, 1)) {}",
        "atom_min(p, i); while (*(volatile global ulong *)q) {}",
        'atom_min(p, i); asm volatile("membar.gl;");',
    ],
)
def test_nothing_is_tuned_where_another_work_item_could_tell(body):
    assert not first_form(body, RESIDENT)


@pytest.mark.parametrize("options", ["--plain", "-cl-opt-disable"])
def test_tuning_can_be_switched_off(options):
    assert not first_form("atom_min(p, i);", RESIDENT, options)


def test_load_first_can_be_asked_for():
    assert first_form("atom_min(p + i, i);", options="--load-first") == "if_needed"


def test_a_shared_function_gets_the_form_that_suits_every_kernel():
    before = """void lower(global ulong *p, ulong v) { atom_min(p, v); }
    kernel void fenced(global ulong *p) { lower(p, 1); mem_fence(CLK_GLOBAL_MEM_FENCE); }"""
    assert not first_form("lower(p, i);", before=before)
    assert "per_warp" in first_form("lower(p, i);", LAUNCH, before=before)


@pytest.mark.parametrize(
    ("body", "resident"),
    [
        ("atom_inc(p + q[i]); atom_sub(p, 3);", True),
        ("atom_inc(p + q[i]); atom_max(p, 3);", False),
        ("atom_inc(p + q[i]); q[i] = *p;", False),
        ("atom_inc(p); q[i] = (ulong)p;", False),
        ("atom_inc(i % 2 ? p : q);", False),
        ("atom_inc(p); barrier(CLK_GLOBAL_MEM_FENCE);", False),
    ],
)
def test_a_buffer_moves_to_shared_memory_only_if_nothing_else_touches_it(body, resident):
    generated = generate(program(body), "cuda", RESIDENT)
    assert generated.kernels["k"].resident == resident
    assert ("atom.shared" in compile_with_nvrtc(generated.code)) == resident


def histograms(count):
    parameters = "".join(f", global int *h{k}" for k in range(count))
    updates = "".join(
        f"atomic_inc(h{k} + (v[get_global_id(0)] + {k}) % 4096);" for k in range(count)
    )
    return f"kernel void k(global const int *v{parameters}) {{ {updates} }}"


@pytest.mark.parametrize(("size", "binned"), [(16 << 10, 3), (4 << 10, 12), (1 << 10, 15)])
def test_bins_fit_the_shared_memory_of_every_card(size, binned):
    info = Info(analyse(histograms(15)))
    facts = replace(RESIDENT.facts, small_buffers=frozenset(range(1, 16)), small_bytes=size)
    listed = cuda.candidates(info, info.program.kernels[0], facts)
    assert len(listed[0].bins) == max(len(schedule.bins) for schedule in listed) == binned
    assert Schedule() in listed


def test_more_histograms_than_fit(any_gpu):
    device = cl2cuda.get_device(any_gpu)
    values = np.arange(RESIDENT_WAVES * device.grouping.resident_items, dtype=np.int32) * 7
    counts = [zeros(4096) for _ in range(15)]
    run(any_gpu, histograms(15), values, *counts, size=values.size, local=256)
    for k, found in enumerate(counts):
        np.testing.assert_array_equal(found, np.bincount((values + k) % 4096, minlength=4096))


@pytest.mark.parametrize("scope", ["memory_scope_all_svm_devices", "(memory_scope)*q"])
def test_an_atomic_that_may_span_devices_is_made_for_the_system(scope):
    body = "".join(
        f"atomic_fetch_{op}_explicit((global atomic_{type_} *)p, 1, memory_order_relaxed, {scope});"
        for op, type_ in [("sub", "long"), ("min", "int"), ("add", "float"), ("max", "float")]
    )
    code = generate(program(body, "-cl-std=CL2.0"), "cuda", RESIDENT).code
    atomics = re.findall(r"\b(?:atom|red)\.\S+", compile_with_nvrtc(code))
    assert atomics
    assert all(".sys" in atomic for atomic in atomics)


def test_initialising_an_atomic_is_a_plain_store():
    code = generate(program("atomic_init((global atomic_int *)p, 1);"), "cuda", LAUNCH).code
    assert "st.volatile" in compile_with_nvrtc(code)


def test_a_variant_holds_only_what_its_kernel_reaches():
    before = """enum { N = 2 }; struct outer { struct inner { int a[N]; } in; };
    typedef int unused_t;
    constant unused_t unused_table[] = { 1 }; int unused(void) { return *unused_table; }
    kernel void other(global int *p) { *p = unused(); }"""
    generated = generate(program("*p = sizeof(struct inner);", before=before), "cuda", LAUNCH)
    assert ".entry k(" in compile_with_nvrtc(generated.code)
    assert list(generated.kernels) == ["k"]
    assert "unused" not in generated.code
