"""Atomics under contention, in every form, and the patterns that tuning them could break."""

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

PRAGMAS = "".join(
    f"#pragma OPENCL EXTENSION cl_khr_int64_{level}_atomics : enable\n"
    for level in ("base", "extended")
)
FORMS = {
    "tuned": "",
    "plain": "--plain",
    "cas": "--atomics cas",
    "cas-plain": "--plain --atomics cas",
}
TYPES = {"long": np.int64, "ulong": np.uint64, "int": np.int32, "uint": np.uint32}
UFUNCS = {
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "add": np.add,
    "sub": np.subtract,
}
BINS, GROUP = 7, 80  # a group is two warps and a half


def contention_source(type_, space):
    """For each operation: one address, one address under a condition, and a few bins."""
    updates = "".join(
        f"""
        atom_{op}(&t[{k}][{BINS}], values[{k} * n + i]);
        if (i % 3 == 1) atom_{op}(&t[{k}][{BINS + 1}], values[{k} * n + i]);
        atom_{op}(&t[{k}][i % {BINS}], values[{k} * n + i]);"""
        for k, op in enumerate(UFUNCS)
    )
    shape = f"[{len(UFUNCS)}][{BINS + 2}]"
    count = len(UFUNCS) * (BINS + 2)
    head = f"{PRAGMAS}kernel void k(global {type_} *out, global const {type_} *values, uint n)"
    if space == "global":
        return f"""{head} {{
            global {type_} (*t)[{BINS + 2}] = (global {type_} (*)[{BINS + 2}])out;
            size_t i = get_global_id(0);
            {updates}
        }}"""
    return f"""{head} {{
        local {type_} t{shape};
        size_t i = get_global_id(0), own = get_local_id(0);
        out += get_group_id(0) * {count};
        if (own < {count}) t[own / {BINS + 2}][own % {BINS + 2}] = out[own];
        barrier(CLK_LOCAL_MEM_FENCE);
        {updates}
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < {count}) out[own] = t[own / {BINS + 2}][own % {BINS + 2}];
    }}"""


def random_values(op, dtype, count, rng):
    """Over the whole range, but such that `and` and `or` do not saturate."""
    limits = np.iinfo(dtype)
    if op not in ("and", "or"):
        return rng.integers(limits.min, limits.max, count, dtype, endpoint=True)
    bits = (1 << rng.integers(0, limits.bits, count).astype(np.uint64)).astype(dtype)
    bits[rng.random(count) > 100 / count] = 0
    return bits if op == "or" else ~bits


def start_of(op, dtype):
    limits = np.iinfo(dtype)
    return dtype({"min": limits.max, "max": limits.min, "and": ~dtype(0)}.get(op, 0))


def forms_and_types():
    """Every form for the 64-bit types; of the rest, the quick tests keep the default."""
    return [
        pytest.param(form, type_, marks=[] if quick else pytest.mark.slow)
        for form in FORMS
        for type_ in TYPES
        for quick in [form == "tuned" or ("long" in type_ and form != "cas-plain")]
    ]


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize(("form", "type_"), forms_and_types())
def test_every_overload_under_contention(device, form, type_, space):
    dtype, rng, n = TYPES[type_], np.random.default_rng(1), GROUP * 200
    values = np.stack([random_values(op, dtype, n, rng) for op in UFUNCS])
    ids = np.arange(n)
    owner = ids // GROUP if space == "local" else ids * 0
    out = np.empty((owner[-1] + 1, len(UFUNCS), BINS + 2), dtype)
    out[:] = np.array([start_of(op, dtype) for op in UFUNCS])[:, None]
    expected, some = out.copy(), ids % 3 == 1
    for k, ufunc in enumerate(UFUNCS.values()):
        ufunc.at(expected, (owner, k, BINS), values[k])
        ufunc.at(expected, (owner[some], k, BINS + 1), values[k][some])
        ufunc.at(expected, (owner, k, ids % BINS), values[k])
    source = contention_source(type_, space)
    run(device, source, out, values, n, size=n, local=GROUP, options=FORMS[form])
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize(("form", "type_"), forms_and_types())
def test_nvrtc_compiles_every_form(form, type_, space):
    code = cl2cuda.translate(contention_source(type_, space), options=FORMS[form]).code
    ptx = compile_with_nvrtc(code)
    bits = 64 if "long" in type_ else 32
    native = f"min.{'u' if type_[0] == 'u' else 's'}{bits}"
    assert any(native in line for line in ptx.split("\n") if "atom." in line) != ("cas" in form)
    for per_warp in ("redux.sync", "bar.warp.sync"):  # around a CAS loop, they hang the GPU
        assert (per_warp in ptx) == (form == "tuned")


def test_cards_without_warp_reductions_shuffle():
    code = cl2cuda.translate(contention_source("long", "global")).code
    ptx = compile_with_nvrtc(code, architecture="sm_75")
    assert "shfl.sync" in ptx
    assert "redux" not in ptx


def one_buffer_each(type_):
    return PRAGMAS + "".join(
        f"""kernel void {op}_k(global {type_} *one, global {type_} *bins, global const {type_} *v)
        {{
            size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
            if (i % 5 == 2) return;
            atom_{op}(one, v[i]);
            atom_{op}(bins + i * i % 251, v[i]);
        }}
        """
        for op in UFUNCS
    )


@pytest.mark.parametrize("op", UFUNCS)
@pytest.mark.parametrize("type_", ["long", pytest.param("uint", marks=pytest.mark.slow)])
def test_a_large_launch_into_small_buffers(device, type_, op):
    """Large enough that a GPU keeps the buffers in shared memory."""
    dtype, (width, height) = TYPES[type_], (1200, 1500)
    values = random_values(op, dtype, width * height, np.random.default_rng(2))
    one, bins = np.full(1, start_of(op, dtype)), np.full(251, start_of(op, dtype))
    bins[::2] = 12345
    ids = np.flatnonzero(np.arange(width * height) % 5 != 2)
    expected = one.copy(), bins.copy()
    UFUNCS[op].at(expected[0], ids * 0, values[ids])
    UFUNCS[op].at(expected[1], ids * ids % 251, values[ids])
    source = one_buffer_each(type_)
    run(device, source, one, bins, values, size=(width, height), local=(40, 5), kernel=f"{op}_k")
    np.testing.assert_array_equal(one, expected[0])
    np.testing.assert_array_equal(bins, expected[1])


@pytest.mark.parametrize("form", ["tuned", "cas"])
@pytest.mark.parametrize("type_", ["long", "ulong"])
def test_each_returns_the_value_before_it(device, type_, form):
    source = f"""{PRAGMAS}
    kernel void k(global {type_} *old, global {type_} *p) {{
        local {type_} own;
        own = *p;
        #define BOTH(call, ...) *old++ = call(p, __VA_ARGS__); *old++ = call(&own, __VA_ARGS__);
        BOTH(atom_min, 5L << 32) BOTH(atom_max, 7L << 32) BOTH(atom_and, 6L << 32)
        BOTH(atom_or, 1) BOTH(atom_xor, 3) BOTH(atom_add, 10) BOTH(atom_sub, 5)
        BOTH(atom_xchg, 9) BOTH(atom_cmpxchg, 8, 1) BOTH(atom_cmpxchg, 9, 2)
        *old++ = atom_inc(p); *old++ = atom_inc(&own);
        *old++ = atom_dec(p); *old++ = atom_dec(&own);
    }}"""
    six = 6 << 32
    before = [9 << 32, 5 << 32, 7 << 32, six, six + 1, six + 2, six + 12, six + 7, 9, 9, 2, 3]
    p = np.array([9 << 32], TYPES[type_])
    old = run(device, source, zeros(24, p.dtype), p, options=FORMS[form])
    assert old.tolist() == np.repeat(before, 2).tolist()
    assert p[0] == 2


def test_counters_hand_out_each_number_once(device):
    source = f"""{PRAGMAS}kernel void k(global long *got, global long *next, global uint *down) {{
        got[get_global_id(0)] = atom_inc(next);
        atomic_dec(down);
    }}"""
    down = zeros(1, np.uint32)
    got = run(device, source, zeros(9600, np.int64), np.array([2**32 - 50]), down, size=9600)
    assert sorted(got) == list(range(2**32 - 50, 2**32 + 9550))
    assert down[0] == 2**32 - 9600


@pytest.mark.parametrize("form", FORMS)
def test_subtracting_the_least_int(device, form):
    source = """kernel void k(global int *p) {
        int least = as_int(get_local_size(0) % 2 ? (uint)p[2] * 0x80000000u : 0);
        atomic_sub(p, least);
        p[3] = atomic_sub(p + 1, least);
    }"""
    p = run(device, source, np.int32([-5, -6, 1, 0]), local=1, options=FORMS[form])
    assert p.tolist() == [2**31 - 5, 2**31 - 6, 1, -6]


@pytest.fixture
def values():
    return np.random.default_rng(3).integers(1, 2**62, 1 << 16).astype(np.uint64)


def test_the_last_group_to_finish_sees_the_total(device, values):
    source = f"""{PRAGMAS}
    kernel void k(global ulong *seen, global const ulong *v, volatile global ulong *total,
                  global uint *done) {{
        atom_xor(total, v[get_global_id(0)]);
        atom_min(total + 1, v[get_global_id(0)]);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0 && atomic_inc(done) == get_num_groups(0) - 1) {{
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            seen[0] = total[0];
            seen[1] = total[1];
        }}
    }}"""
    total, done = np.array([0, 2**63], np.uint64), zeros(1, np.uint32)
    seen = run(device, source, zeros(2, np.uint64), values, total, done, size=len(values), local=64)
    assert seen.tolist() == [np.bitwise_xor.reduce(values), values.min()]


def test_a_lock_released_by_atom_and(device):
    source = f"""{PRAGMAS}kernel void k(volatile global long *count, global ulong *lock) {{
        for (bool done = false; !done;)
            if (!(atom_or(lock, 1UL << 40) >> 40)) {{
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                *count = *count + 1;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                atom_and(lock, ~(1UL << 40));
                done = true;
            }}
    }}"""
    lock = zeros(1, np.uint64)
    assert run(device, source, zeros(1, np.int64), lock, size=1024, local=64)[0] == 1024
    assert lock[0] == 0


def test_an_atomic_then_a_read_of_its_address(device, values):
    source = f"""{PRAGMAS}
    kernel void k(global ulong *seen, global const ulong *v, global ulong *p) {{
        size_t i = get_global_id(0);
        atom_min(p, v[i]);
        seen[i] = *p;
    }}"""
    p = np.array([2**63], np.uint64)
    seen = run(device, source, values * 0, values, p, size=len(values), local=128)
    assert (seen <= values).all()
    assert p[0] == values.min()


def test_an_atomic_between_stores_to_its_address(device, values):
    source = f"""{PRAGMAS}kernel void k(global ulong *p, global const ulong *v) {{
        size_t i = get_global_id(0);
        p += get_group_id(0) * 3;
        if (get_local_id(0) < 2) p[get_local_id(0)] = ULONG_MAX;
        barrier(CLK_GLOBAL_MEM_FENCE);
        atom_min(p, v[i]);
        atom_xor(p + 1, v[i]);
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 5) {{
            atom_max(p + 1, 77UL);
            p[1] = 7;
            atom_or(p + 1, 8UL);
            p[2] = p[0];
        }}
    }}"""
    out = run(device, source, zeros((512, 3), np.uint64), values, size=len(values), local=128)
    least = values.reshape(512, 128).min(axis=1)
    np.testing.assert_array_equal(out, np.stack([least, least * 0 + 15, least], axis=1))


def test_an_atomic_and_a_store_through_two_names_for_one_buffer(device):
    source = f"""{PRAGMAS}kernel void k(global long *a, global long *b) {{
        atom_min(a, 5);
        *b = 100;
        atom_min(a, 50);
    }}"""
    both = np.array([10])
    assert run(device, source, both, both)[0] == 50


def test_lanes_in_different_turns_of_a_loop(device):
    """The address is the same within a turn, and each work-item leaves after another."""
    source = f"""{PRAGMAS}kernel void k(global ulong *sums) {{
        uint i = get_global_id(0);
        for (uint turn = 0; turn < 9; turn++) {{
            if ((i + turn) % 4 == 0) continue;
            if (turn > i % 9) break;
            atom_add(sums + turn, (ulong)i << 24);
        }}
    }}"""
    expected = [
        sum(i << 24 for i in range(4096) if (i + turn) % 4 and turn <= i % 9) for turn in range(9)
    ]
    assert run(device, source, zeros(9, np.uint64), size=4096, local=256).tolist() == expected


def test_c11_atomics(device, values):
    source = f"""{PRAGMAS}
    kernel void k(global atomic_ulong *p, global const ulong *v, global atomic_flag *flag) {{
        ulong own = v[get_global_id(0)];
        atomic_fetch_min_explicit(p, own, memory_order_relaxed);
        atomic_fetch_max(p + 1, own);
        atomic_fetch_xor_explicit(p + 2, own, memory_order_acq_rel, memory_scope_device);
        ulong seen = atomic_load(p + 3);
        while (!atomic_compare_exchange_weak(p + 3, &seen, seen + 2)) {{}}
        if (!atomic_flag_test_and_set(flag)) atomic_fetch_add(p + 4, 1);
    }}"""
    values = values[:2048]
    p = np.array([2**63, 0, 0, 0, 0], np.uint64)
    run(device, source, p, values, zeros(1), size=2048, options="-cl-std=CL2.0")
    assert p.tolist() == [values.min(), values.max(), np.bitwise_xor.reduce(values), 4096, 1]


@pytest.mark.parametrize(("type_", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_float_atomics_keep_denormals(device, type_, dtype):
    source = f"""{PRAGMAS}#pragma OPENCL EXTENSION cl_ext_float_atomics : enable
    kernel void k(global atomic_{type_} *p, {type_} tiny) {{
        {type_} own = get_global_id(0);
        atomic_fetch_add(p, own);
        atomic_fetch_sub(p + 1, tiny);
        atomic_fetch_min(p + 2, 3 - own);
        atomic_fetch_max(p + 3, own);
    }}"""
    tiny = np.finfo(dtype).smallest_subnormal
    p = run(device, source, zeros(4, dtype), tiny, size=1000, options="-cl-std=CL3.0")
    assert p.tolist() == [499500, -1000 * tiny, -996, 999]
