import re

import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError, LocalMemory
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.running import run_here
from support import SAMPLES, zeros

PRELUDE = """#pragma OPENCL EXTENSION cl_khr_subgroups : enable
typedef struct __attribute__((packed)) { char tag; float4 v; int ids[2]; } Packed;
typedef struct { global int *p; } Holder;
constant int primes[4] = {2, 3, 5, 7};
constant int *constant to_primes = primes;
void put(int *p, int i) { p[i] = 1; }
int get(const int *p, int i) { return p[i]; }
global int *past(global int *p, int n) { return p + n; }
kernel void k(global int *a, global int *b, constant int *c, local int *l) {
int i = get_global_id(0), me = get_local_id(0); local int t[64]; local int flag; local int4 v;
"""
BODY_LINE = PRELUDE.count("\n") + 1
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def launch(body, size=128, local=64, offset=None):
    """`a` and `b` have 128 elements and are neighbours in memory; `c` has 4, and `l` has 64."""
    program = cl2cuda.build(f"{PRELUDE}{body}\n}}", "-cl-std=CL2.0", filename="k.cl", check=True)
    room = zeros(256 + 32)
    start = -room.ctypes.data % 128 // 4
    a, b = room[start : start + 128], room[start + 128 : start + 256]
    program.k(size, local, a, b, np.arange(4, dtype="i4"), LocalMemory(256), global_offset=offset)
    return a


def fault(body, **sizes):
    with pytest.raises(LaunchError) as caught:
        launch(body, **sizes)
    return str(caught.value)


def some_slow(cases, quick):
    """Each case costs a compile, so `make test` takes only the first few."""
    return [
        pytest.param(*case, marks=[pytest.mark.slow] * (k >= quick), id=" ".join(case[0].split()))
        for k, case in enumerate(cases)
    ]


def test_a_report_gives_the_line_the_work_item_and_the_buffer():
    assert fault("b[i] = a[i + 1];").splitlines() == [
        "kernel 'k': out-of-bounds access",
        f"k.cl:{BODY_LINE}:8: error: work-item 127 (local id 63, group 1) reads 4 bytes at offset "
        "512 of 'a', which has 512 bytes",
        "b[i] = a[i + 1];",
        "       ^",
    ]


OUTSIDE = [
    ("a[i - 1] = 0;", "work-item 0 .* writes 4 bytes at offset -4 of 'a'"),
    ("put(b, i); put(a, i + 1);", "k.cl:6:.* offset 512 of 'a'"),
    ("l[me + 1] = 0;", "work-item 63 .* offset 256 of 'l', which has 256 bytes"),
    ("a[i] = c[me];", "work-item 4 .* offset 16 of 'c'"),
    ("a[i] = primes[me];", "work-item 4 .* offset 16 of 'primes'"),
    ("t[me + 1] = 0;", "work-item 63 .* offset 256 of 't'"),
    ("put(t, me + 1);", "offset 256 of 't'"),
    ("int own[3]; own[me] = 1; a[i] = own[0];", "work-item 3 .* offset 12 of 'own'"),
    ("a[(long)i << 40]++;", "work-item 1 .* updates 4 bytes at offset 4,398,046,511,104 of 'a'"),
    ("global int *p = a; while (1) *p++ += 1;", "offset 512 of 'a'"),
    ("a[i] = *past(b, i + 1);", "offset 512 of 'b'"),
    ("Holder h = {b}; h.p[i + 1] = 0;", "offset 512 of 'b'"),
    ("global int *p = 0; p[i] = 0;", "writes 4 bytes at address 0x0, in no buffer"),
    ("atomic_inc(a + 2 * i);", "work-item 64 .* atomically updates 4 bytes at offset 512"),
    ("b[i] = vload3(i, a).x;", "work-item 42 .* reads 12 bytes at offset 504 of 'a'"),
    ("vstorea_half3((float3)0, i, (global half *)a);", "work-item 64 .* 6 bytes at offset 512"),
    ("frexp(1.0f, a + i + 1);", "writes 4 bytes at offset 512 of 'a'"),
    ("((global int4 *)a)[i].w = 0;", "work-item 32 .* offset 524 of 'a'"),
    ("((global Packed *)a)[i].ids[1] = 0;", "work-item 20 .* offset 521 of 'a'"),
    ("async_work_group_copy(t, a, 65, 0);", "copies to 260 bytes at offset 0 of 't'"),
    ("async_work_group_strided_copy(t, a, 64, 3, 0);", "copies 760 bytes at offset 0 of 'a'"),
]


@pytest.mark.parametrize(("body", "message"), some_slow(OUTSIDE, 3))
def test_an_access_outside_its_object_is_reported(body, message):
    assert re.search(f"(?s)out-of-bounds access.*{message}", fault(body))


MISALIGNED = [
    ("b[i] = ((global int4 *)(a + 1))->x;", "offset 4 of 'a', but .* alignment of 16"),
    ("*(local int *)((local char *)l + 2) = 0;", "offset 2 of 'l', but .* alignment of 4"),
    ("vloada_half4(0, (global half *)(a + 1));", "offset 4 of 'a', but .* alignment of 8"),
]


@pytest.mark.parametrize(("body", "message"), some_slow(MISALIGNED, 1))
def test_a_misaligned_access_is_reported(body, message):
    assert re.search(f"(?s)misaligned access.*{message}", fault(body))


DIVERGENT = [
    (f"if (me < 9) {BARRIER}", "work-item 0 .* but work-item 9 .* returns without"),
    (f"if (me) {BARRIER} else {BARRIER}", "work-item 1 .* waits at another.*note: the other"),
    (f"if (i == 64) return; {BARRIER}", "work-item 65 .* but work-item 64 .* returns without"),
    (f"for (int n = 0; n <= me; n++) {BARRIER}", "work-item 1 .* but work-item 0 .* returns"),
    ("if (me != 5) a[i] = work_group_reduce_add(1);", "but work-item 5 .* returns"),
]


@pytest.mark.parametrize(("body", "message"), some_slow(DIVERGENT, 2))
def test_a_barrier_that_part_of_a_group_reaches_is_reported(body, message):
    assert re.search(f"(?s)divergent barrier.*{message}", fault(body))


RACES = [
    ("t[me] = 0; a[i] = t[(me + 1) % 64];", "work-item 1 .* writes .* offset 4 of 't'.*0 .* reads"),
    ("if (me == 0) flag = 0; atomic_inc(&flag);", "atomically updates .* 'flag'.* writes there"),
    ("flag = me;", "work-item 1 .* writes .* 'flag'.*work-item 0 .* writes there"),
    ("l[me] = 0; if (me) a[i] = l[me - 1];", "work-item 1 .* reads .* offset 0 of 'l'"),
    (f"flag = 0; {BARRIER} flag += 0;", "work-item 1 .* updates"),
    (f"flag = 0; {BARRIER} atomic_inc(&flag); if (me == 63) a[i] = flag;", "63 .* reads"),
    (f"for (int n = 0; n < 2; n++) {{ t[me] = n; {BARRIER} a[i] += t[63 - me]; }}", "of 't'"),
    ("volatile local int *w = t; w[me] = 1; if (me < 16) w[me] += w[me + 16];", "of 't'"),
    ("t[me] = 1; sub_group_barrier(CLK_LOCAL_MEM_FENCE); a[i] = t[me ^ 32];", "of 't'"),
    ("t[me] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); a[i] = get(t, 0);", "k.cl:7:.* of 't'"),
    ("if (me) ((local char *)t)[3] = 1; else t[0] = 0;", "1 byte at offset 3 of 't'"),
    ("if (me < 2) vstore4((int4)me, 0, t + 3 * me);", "16 bytes at offset 12 of 't'"),
]


@pytest.mark.parametrize(("body", "message"), some_slow(RACES, 3))
def test_a_race_on_local_memory_is_reported(body, message):
    assert re.search(f"(?s)race on local memory.*{message}", fault(body))


LOCK = "local atomic_int lock; if (me == 0) atomic_init(&lock, 0), flag = 0;"
VALID = [
    (f"t[me] = me; {BARRIER} a[i] = t[63 - me];", 63),
    (f"flag = 7; a[i] = flag; {BARRIER} if (me < 4) v[me] = me; {BARRIER} a[i] += v.w;", 10),
    ("int own[2] = {4, 5}; put(own, 0); put(a, i); a[i] += get(own, 1) + get(a, i);", 7),
    (f"if (me == 0) v.xz = 1; if (me == 1) v.odd = 2; {BARRIER} a[i] = v.x + v.w;", 3),
    (f"((local char *)t)[me] = 1; {BARRIER} a[i] = t[0];", 0x01010101),
    (f"if (me == 0) flag = 0; {BARRIER} atomic_inc(&flag); {BARRIER} a[i] = flag;", 64),
    ("t[me] = me; sub_group_barrier(CLK_LOCAL_MEM_FENCE); a[i] = t[me ^ 1];", 1),
    (f"t[me] = 1; {BARRIER} t[me] = work_group_reduce_add(t[63 - me]); a[i] = t[me];", 64),
    (
        f"""{LOCK} {BARRIER}
        while (atomic_exchange(&lock, 1)) {{}}
        flag++;
        atomic_store(&lock, 0);
        {BARRIER} a[i] = flag;""",
        64,
    ),
    (
        f"""flag = 0; {BARRIER}
        for (int old = flag; atomic_cmpxchg(&flag, old, old + 2) != old; old = flag) {{}}
        {BARRIER} a[i] = flag;""",
        128,
    ),
    ("event_t e = async_work_group_copy(t, b, 64, 0); wait_group_events(1, &e); a[i] = t[9];", 0),
    ('constant char *s = "abc"; a[i] = s[2] + to_primes[3];', ord("c") + 7),
    ("global int *end = &a[128], *far = a - 1000; end[i - 128] = 3; far[i + 1000] += 1;", 4),
    ("ulong at = (ulong)a + 4 * i; *(global int *)at = 5;", 5),
    ("global int *p = i % 2 ? b : a; Holder h = {p}; h.p[i] = 6;", 6),
    ("global Packed *p = (global Packed *)b; if (!i) p[1].v = 2, p[1].v.y++, *a = p[1].v.y;", 3),
    ("a[i] = i > 500 ? b[i * 1000] : sizeof b[-1];", 4),
    ("int n = i; a[n++] = 2; a[--n] *= 4; a[b[i] + i]++;", 9),
]


@pytest.mark.parametrize(("body", "first"), some_slow(VALID, 3))
def test_a_valid_kernel_gives_its_result(body, first):
    assert launch(body)[0] == first


def test_the_lowest_group_is_reported_with_the_users_ids():
    body = "if (get_global_id(0) >= 108 && get_global_id(1) >= 203) a[-1] = 0;"
    text = fault(body, size=(10, 50), local=(4, 2), offset=(100, 200))
    assert "work-item (108, 203) (local id (0, 1), group (2, 1))" in text


def test_each_launch_is_held_to_its_own_arguments():
    kernel = cl2cuda.build("kernel void k(global int *x) { x[get_global_id(0)]++; }", check=True).k
    x = zeros(4)
    for _ in range(3):
        kernel(4, None, x)
    with pytest.raises(LaunchError, match="'x', which has 12 bytes"):
        kernel(4, None, zeros(3))
    with pytest.raises(LaunchError, match="'x', which is a null pointer"):
        kernel(4, None, None)
    kernel(4, None, x)
    assert list(x) == [4] * 4


def test_program_scope_variables_are_checked_and_kept():
    source = """global int seen[2];
    kernel void add(int i) { seen[i]++; }
    kernel void get(global int *out) { *out = seen[1]; }"""
    program, out = cl2cuda.build(source, "-cl-std=CL2.0", check=True), zeros(1)
    program.add(1, None, 1)
    with pytest.raises(LaunchError, match="offset 8 of 'seen'"):
        program.add(1, None, 2)
    program.get(1, None, out)
    assert out[0] == 1


@pytest.mark.slow
def test_many_buffers_are_told_apart():
    parameters = ", ".join(f"global int *p{n}" for n in range(70))
    source = f"kernel void k(int i, {parameters}) {{ *p2 = 1; p64[i] = 2; }}"
    kernel, buffers = cl2cuda.build(source, check=True).k, [zeros(1) for _ in range(70)]
    kernel(1, None, 0, *buffers)
    assert (buffers[2][0], buffers[64][0]) == (1, 2)
    with pytest.raises(LaunchError, match="offset 4 of 'p64'"):
        kernel(1, None, 1, *buffers)


def test_checking_is_refused_on_a_gpu(gpu):
    with pytest.raises(cl2cuda.DeviceError, match="CPU only"):
        cl2cuda.build("", device=gpu, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_a_sample_is_clean_and_gives_the_same_result(path):
    plain, checked = (run_here(read_launch_file(path), "cpu", check=on) for on in (False, True))
    for name, data in plain.workload.data.items():
        np.testing.assert_array_equal(checked.workload.data[name].array, data.array)
