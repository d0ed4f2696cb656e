"""Types as clang has them. Each fact is asserted at compile time, here and by clang itself."""

import pytest
from frontend.marked import assert_reports, clang_accepts, diagnostics, in_kernel

from support import run, zeros

DECLARATIONS = """
#define IS(x, T) _Generic((x), T: 1, default: 0)
#define CHOOSES(f, T, n) struct f##n { char c[n]; }; struct f##n f(T) __attribute__((overloadable));
enum colour { RED }; enum size { SMALL }; enum sign { MINUS = -1 };
typedef signed char s8;
CHOOSES(f, char, 1) CHOOSES(f, signed char, 2) CHOOSES(f, uchar, 3) CHOOSES(f, int, 4)
CHOOSES(f, uint, 5) CHOOSES(f, enum colour, 6) CHOOSES(f, long, 7) CHOOSES(f, long long, 8)
CHOOSES(f, ulong, 9) CHOOSES(f, unsigned long long, 10) CHOOSES(f, bool, 11)
CHOOSES(f, global char *, 12) CHOOSES(f, global s8 *, 13)
typedef int small __attribute__((mode(HI)));
typedef unsigned wide __attribute__((__mode__(__DI__)));
typedef float pair __attribute__((vector_size(8)));
constant enum colour colour = RED;
"""
FACTS = [
    "sizeof(f((char)0)) == 1 && sizeof(f((s8)0)) == 2 && sizeof(f((char signed)0)) == 2",
    "sizeof(f(colour)) == 6 && sizeof(f(RED)) == 4 && sizeof(f(+colour)) == 5",
    "sizeof(f((enum size)0)) == 5 && sizeof(f((enum sign)0)) == 4 && sizeof(f(1u)) == 5",
    "sizeof(f(1L)) == 7 && sizeof(f(1LL)) == 8 && sizeof(f(sizeof 1)) == 9",
    "sizeof(f(1UL + 1LL)) == 8 && sizeof(f(1ull)) == 10 && sizeof(f((bool)1)) == 11",
    "sizeof(f((global char *)0)) == 12 && sizeof(f((global s8 *)0)) == 13",
    "_Generic((s8)0, char: 1, signed char: 2, uchar: 3) == 2 && !IS((char)0, s8)",
    "_Generic(colour, enum size: 1, enum colour: 2) == 2 && IS(colour, uint) && IS(RED, int)",
    "_Generic(1L, long long: 1, long: 2) == 2 && IS((size_t)0, ulong)",
    "IS(clz((s8)1), int) && IS(clz((char)1), char) && IS(as_uchar((s8)1), uchar)",
    "__builtin_types_compatible_p(const int, int) && __builtin_types_compatible_p(int[], int[2])",
    "!__builtin_types_compatible_p(char, s8) && !__builtin_types_compatible_p(long, long long)",
    "sizeof(long long) == 16 && _Alignof(unsigned long long) == 16 && sizeof(1LL) == 16",
    "IS(0xffffffffffffffff, ulong) && IS(9223372036854775808, long long)",
    "IS(9223372036854775808u, ulong) && IS(0xffffffffffffffffLL, long long)",
    "0x1ffffffffffffffff >> 64 == 1 && (1ULL << 100) >> 99 == 2 && -1LL < 1UL",
    "~0ULL != ~0UL && (ulong)(3 * 0xffffffffffffffffULL >> 64) == 2",
    "IS(min(1UL, 5ULL), ulong) && IS(1LL * 1.0f, float)",
    "IS((small)0, short) && IS((wide)0, ulong) && sizeof(pair) == 8",
    "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__",
    "__SIZEOF_LONG_LONG__ == 16 && IS((__SIZE_TYPE__)0, size_t) && __INT_MAX__ == INT_MAX",
    "__builtin_bswap32(0x01020304) == 0x04030201 && __builtin_clzll(1) == 127",
    "__builtin_bitreverse8(1) == 128 && __builtin_ffs(12) == 3 && __builtin_clrsb(-1) == 31",
    "__builtin_rotateleft8(0x81, 9) == 3 && __builtin_rotateright16(1, 1) == 0x8000",
]


def asserting(*facts):
    return DECLARATIONS + "".join(f'_Static_assert({fact}, "");\n' for fact in facts)


@pytest.mark.parametrize("fact", FACTS)
def test_a_fact_holds(fact):
    assert diagnostics(asserting(fact), "-Wno-nonstandard") == []


@pytest.mark.slow
def test_clang_agrees():
    assert clang_accepts(asserting(*FACTS))


def test_overloads_of_one_width_stay_apart_in_the_targets(device):
    source = """
        enum e { A };
        #define F(T, n) int __attribute__((overloadable)) f(T x) { return n; }
        F(char, 1) F(signed char, 2) F(uint, 3) F(enum e, 4) F(long, 5) F(long long, 6)
        kernel void k(global int *p)
        {
            p[0] = f((char)0); p[1] = f((signed char)0); p[2] = f(0u); p[3] = f((enum e)A);
            p[4] = f(0L); p[5] = f(0LL);
        }"""
    assert run(device, source, zeros(6), options="-w").tolist() == [1, 2, 3, 4, 5, 6]


def test_long_long_computes_in_128_bits(device):
    source = """
        kernel void k(global ulong *p)
        {
            ulong x = p[0];
            p[1] = (x * 0x9E3779B97F4A7C15ULL) >> 32;
            p[2] = (x * 0x10000000000000003) >> 64;
            p[3] = __builtin_clzll(x) + 1000 * __builtin_popcountll(-(long long)x);
            p[4] = rotate(x, 4ULL) + *(global ulong *)((unsigned long long)p + 8);
        }"""
    x, values = 0x123456789, zeros(5, "uint64")
    values[0] = x
    hashed = (x * 0x9E3779B97F4A7C15 >> 32) % 2**64
    counts = 128 - x.bit_length() + 1000 * (2**128 - x).bit_count()
    expected = [x, hashed, x * 0x10000000000000003 >> 64, counts, (x << 4) + hashed]
    assert run(device, source, values, options="-w").tolist() == expected


def test_a_built_in_takes_a_long_long_as_64_bits_with_a_warning():
    message = "popcount(unsigned long long) is ambiguous; it is taken as popcount(ulong)"
    assert_reports(in_kernel("@popcount(5ULL);"), message, severity="warning")


def test_gnu_declarations(device):
    source = """
        typedef int pair __attribute__((vector_size(8)));
        typedef float fpair __attribute__((vector_size(8)));
        typedef struct { char count; int items[]; } list;
        #define MAX(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
        kernel void k(global int *p)
        {
            const __auto_type l = (global list *)p;
            l->items[0] = sizeof(list) + MAX(1.5f, 2) * 2;
            pair v = {3, 4};
            long both = (long)(v + v);
            p[2] = both >> 32;
            p[3] = ((pair)both)[0];
            p[4] = ((pair)(fpair){1.0f, 2.0f})[0];
            if (p[1])
                for (struct { int at, sum; } s = {0, 0}; s.at < 4; s.at++) p[5] = s.sum += s.at;
            for (enum { FIRST, LAST = 3 } e = FIRST; e < LAST; e++) p[6]++;
        }"""
    assert run(device, source, zeros(7)).tolist() == [0, 8, 8, 6, 0x3F800000, 6, 3]


def test_a_static_struct_has_room_for_its_flexible_member(device):
    source = """
        constant struct text { long n; char tag, at[]; } a = {1, 2, "abcdefghij"}, none = {7};
        typedef struct { int n; short at[][2]; } pairs;
        constant pairs b = {.at[2] = {5, 6}, .n = 3}, c = {1, 8, 9}, *constant first = &b;
        kernel void k(global int *p)
        {
            p[0] = a.at[9 + p[0]]; p[1] = sizeof a + none.n;
            p[2] = first->at[b.n - 1][1]; p[3] = c.at[0][1];
        }"""
    assert run(device, source, zeros(4)).tolist() == [ord("j"), 23, 6, 9]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("void g(int *); void f() { int a __attribute__((@cleanup(g))); }", "'cleanup' is not"),
        ("void f(__attribute__((@opencl_global)) int *p);", "'opencl_global' is not"),
        ('void f(int n) __attribute__((@enable_if(n > 0, "")));', "'enable_if' is not"),
        ("enum __attribute__((@mode(QI))) e { A };", "'mode' is not supported on this enum"),
        ("enum __attribute__((@aligned(16))) e { A };", "'aligned' is not supported on"),
        ("typedef int t __attribute__((@mode(V4SI)));", "this 'mode' is not supported"),
        ("typedef int a __attribute__((ext_vector_type(2))), @b;", "declare it apart"),
        ("#pragma @clang fp eval_method(double)", "is not supported"),
        ("#pragma @STDC FENV_ROUND FE_UPWARD", "is not supported"),
        ("#pragma @options align=packed", "is not supported"),
        ("#pragma @float_control(precise, on)", "cannot be switched off"),
    ],
)
def test_what_changes_meaning_is_never_ignored(source, message):
    (error,) = diagnostics(source.replace("@", ""), "-cl-fast-relaxed-math")
    assert (error.severity, error.column) == ("error", source.index("@") + 1)
    assert message in error.message


def test_queries_say_what_there_is():
    source = """
        #if !__has_builtin(__builtin_bswap32) || __has_builtin(__builtin_trap)
        #error
        #elif !__has_attribute(__packed__) || __has_attribute(cleanup)
        #error
        #endif"""
    assert diagnostics(source) == []
