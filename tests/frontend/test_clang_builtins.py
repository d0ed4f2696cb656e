"""clang's `__builtin_*` functions, on values that are known only at run time."""

from itertools import product

import numpy as np
import pytest
from frontend.marked import diagnostics, in_kernel

import cl2cuda
from cl2cuda.language.clang import BUILTINS
from support import run, zeros

RANGES = {
    "char": (-(2**7), 2**7 - 1),
    "ushort": (0, 2**16 - 1),
    "int": (-(2**31), 2**31 - 1),
    "uint": (0, 2**32 - 1),
    "long": (-(2**63), 2**63 - 1),
    "ulong": (0, 2**64 - 1),
    "long long": (-(2**127), 2**127 - 1),
}
EDGES = [0, 1, 2, 127, 128, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1]


def wrapped(value, type_):
    least, greatest = RANGES[type_]
    return (value - least) % (greatest - least + 1) + least


@pytest.mark.parametrize(
    "types",
    [
        ("int", "int", "int"),
        ("ulong", "ulong", "ulong"),
        ("long", "uint", "char"),
        ("char", "ushort", "ulong"),
        ("ulong", "long long", "long"),
    ],
    ids="-".join,
)
def test_overflow_is_judged_on_the_exact_result(device, types):
    a, b, result = types
    source = f"""
        kernel void k(global ulong *out, global const ulong *in)
        {{
            int i = get_global_id(0);
            {a} a = in[2 * i]; {b} b = in[2 * i + 1]; {result} r;
            out += 6 * i;
            out[0] = __builtin_add_overflow(a, b, &r); out[1] = r;
            out[2] = __builtin_sub_overflow(a, b, &r); out[3] = r;
            out[4] = __builtin_mul_overflow(a, b, &r); out[5] = r;
        }}"""
    pairs, expected = list(product(EDGES, repeat=2)), []
    for x, y in pairs:
        x, y = wrapped(x, a), wrapped(y, b)
        for exact in (x + y, x - y, x * y):
            expected += [wrapped(exact, result) != exact, wrapped(exact, result) % 2**64]
    out, given = zeros(len(expected), np.uint64), np.array(pairs, np.uint64)
    assert run(device, source, out, given, size=len(pairs), options="-w").tolist() == expected


def test_bit_functions_and_carries(device):
    x = 0x8123456789ABCD60
    low, reversed_ = x % 2**32, int(f"{x:064b}"[::-1], 2)
    expected = {
        "bswap16(x)": 0x60CD,
        "bswap32(x)": 0x60CDAB89,
        "bswap64(x)": 0x60CDAB8967452381,
        "bitreverse8(x)": reversed_ >> 56,
        "bitreverse32(x)": reversed_ >> 32,
        "bitreverse64(x)": reversed_,
        "rotateleft8(x, 10)": 0x81,
        "rotateright32(x, 8)": 0x6089ABCD,
        "clzs(x >> 4 & 255)": 8,
        "ctzl(x)": 5,
        "popcount(x)": low.bit_count(),
        "parityl(x)": x.bit_count() % 2,
        "ffs(x)": 6,
        "ffsl(x & 1)": 0,
        "clrsb((int)x >> 4)": 4,
        "abs(x)": 2**32 - low,
        "addc(x, x, 1, &carry) + ((ulong)carry << 32)": 2 * low + 1,
        "subc(0, x, 1, &carry) + ((ulong)carry << 32)": 2**33 - low - 1,
        "umul_overflow(x, 2, &carry)": 1,
        "expect(x & 255, carry = 9) + carry": 0x69,
    }
    lines = [f"p[{k}] = ({{ ulong r = __builtin_{call}; r; }});" for k, call in enumerate(expected)]
    lines = [line.replace(") + (", "); r += (").replace(") + c", "); r += c") for line in lines]
    source = f"kernel void k(global ulong *p, ulong x) {{ uint carry; {' '.join(lines)} }}"
    out = run(device, source, zeros(len(expected), np.uint64), np.uint64(x))
    assert dict(zip(expected, out.tolist(), strict=True)) == expected


def test_memory_functions_work_across_address_spaces(device):
    source = """
        constant char text[] = "abcdefgh";
        kernel void k(global uchar *p)
        {
            local uchar shared[8];
            struct { float f; } one = {1.0f};
            __builtin_memcpy(shared, text, 8);
            __builtin_memmove(shared + 1, shared, 4);
            __builtin_memmove(shared + 5, shared + 6, 2);
            global uchar *end = __builtin_memcpy(p, shared, 8) + 8;
            __builtin_memset(end, 256 + '-', 2);
            __builtin_memcpy(end + 2, &one, sizeof one);
            p[14] = __builtin_memcmp(p, text, 1) == 0 && __builtin_memcmp(p, text, 2) < 0;
        }"""
    assert run(device, source, zeros(15, np.uint8)).tobytes() == b"aabcdghh--\0\0\x80\x3f\1"


def test_vector_and_math_spellings(device):
    source = """
        kernel void k(global float *p, int n)
        {
            int4 v = (int4)(1, 2, 3, 4) * n;
            vstore3(__builtin_convertvector(__builtin_shufflevector(v, -v, 7, 0, 2), float3), 0, p);
            p[3] = __builtin_astype(0x3f800000 + (n << 23), float);
            p[4] = __builtin_sqrtf(8 * n) + __builtin_fmax(n, 2.5) + __builtin_powif(n, 3);
            p[5] = __builtin_isinf(__builtin_inff() * n) + __builtin_lroundf(n + 0.5f);
            p[5] += __builtin_isless(n * 1.0f, n + 1e-12);
            __builtin_prefetch(p + n++, 0, 3);
            __builtin_assume(n++);
            __builtin_nontemporal_store(n + __builtin_nontemporal_load(p + 1), p + 6);
        }"""
    out = run(device, source, zeros(7, np.float32), 2)
    assert out.tolist() == [-8, 2, 6, 4, 14.5, 5, 5]


def test_lanes_and_classes(device):
    source = """
        kernel void k(global int *p, int n)
        {
            char4 v = (char4)(-100, 3, 100, 1) * (char)n;
            p[0] = __builtin_reduce_add(__builtin_elementwise_abs(v));
            p[1] = __builtin_reduce_min(__builtin_elementwise_max(v, -v));
            p[2] = __builtin_reduce_max(__builtin_elementwise_floor((float3)(1.5f, NAN, n + 6.5f)));
            p[3] = __builtin_fpclassify(0, 1, 2, 30, 4, 1e-40f) + __builtin_isinf_sign(-n / 0.f);
        }"""
    assert run(device, source, zeros(4), 1).tolist() == [204 - 256, 1, 7, 29]


@pytest.mark.parametrize("type_", ["int", "ulong"])
def test_gnu_atomics_give_the_old_or_the_new_value(device, type_):
    source = f"""
        kernel void k(global long *out)
        {{
            local {type_} x;
            __atomic_store_n(&x, 5, __ATOMIC_RELEASE);
            *out++ = __sync_fetch_and_add(&x, 2);
            *out++ = __sync_sub_and_fetch(&x, 1);
            *out++ = __atomic_fetch_or(&x, 9, __ATOMIC_RELAXED);
            *out++ = __atomic_xor_fetch(&x, 3, __ATOMIC_SEQ_CST);
            *out++ = __sync_and_and_fetch(&x, 6);
            *out++ = __sync_val_compare_and_swap(&x, 3, 20);
            *out++ = __sync_val_compare_and_swap(&x, 4, 21);
            *out++ = __sync_bool_compare_and_swap(&x, 4, 22);
            *out++ = __sync_bool_compare_and_swap(&x, 21, 23);
            __sync_synchronize();
            *out++ = __sync_lock_test_and_set(&x, 24);
            *out++ = __atomic_exchange_n(&x, 25, __ATOMIC_ACQ_REL);
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            __sync_lock_release(&x);
            *out++ = __atomic_load_n((const local {type_} *)&x, __ATOMIC_ACQUIRE);
        }}"""
    out = run(device, source, zeros(12, np.int64))
    assert out.tolist() == [5, 6, 6, 12, 4, 4, 4, 0, 1, 23, 24, 0]


def test_gnu_atomics_lose_no_update(device):
    source = """
        void count(long *p) { __sync_fetch_and_add(p, 1L << 31); }
        kernel void k(global long *p)
        {
            count(p);
            long old = 0, seen;
            while ((seen = __sync_val_compare_and_swap(p + 1, old, old + 3)) != old)
                old = seen;
            for (old = 0; !__atomic_compare_exchange_n(p + 2, &old, old + 5, true, 0, 0);)
                ;
        }"""
    out = zeros(3, np.int64)
    cl2cuda.build(source, device=device).k(256, 64, out)
    assert out.tolist() == [256 << 31, 256 * 3, 256 * 5]


@pytest.mark.parametrize("address", ["n", "&n", "(global short *)0", "(const global int *)0"])
def test_a_gnu_atomic_needs_a_shared_integer_that_can_change(address):
    (fault,) = diagnostics(in_kernel(f"__sync_fetch_and_add({address}, 1);"))
    assert fault.message.startswith(("this must point to", "cannot modify"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", ["", "n", "p", "v, v", "x, p", "n, n, p", "p, c, x", "m, m, 1"]
)
def test_any_call_is_checked_or_gets_a_placed_error(arguments):
    for name in BUILTINS:
        found = diagnostics(in_kernel(f"{name}({arguments});"))
        assert all((fault.file, fault.line) == ("<source>", 3) for fault in found), name
