"""Macros are edited at random: the file then fails to compile, or is a fresh translation's code."""

import os
import random
import re

import pytest

import cl2cuda
from support import compile_with_nvrtc

LARGE = "13000"  # as many `int`s need dynamic shared memory
INTEGERS = f"0|1|2|3|7|16|31|32|40|300|{LARGE}|-1|-3|2147483647|(1 + 2)|1 + 2|7 / 2|(1 << 33)"
OTHERS = "2u|33u|0x80000000|4294967296|'a'|true|0.5f|2.5f|1e30f|-0.0f|0.1|1e300|(1.0f / 3)|n"
WIDE = "1ULL|5ULL|40ULL|(1ULL << 40)|0x9E3779B97F4A7C15ULL|0xFFFFFFFFFFFFFFFFULL"
USES = """\
f[0] = n << A;
f[0] = A << n;
f[0] = (long)n >> (A + B);
f[0] = n << (n & A);
n >>= A; f[0] = n;
f[0] = n / A + n % B;
f[0] = n / (A - B);
f[0] = f[1] * A + B;
f[0] = n * A; f[1] = f[0] + f[2];
f[0] = sqrt(f[1] * A) + fmax(f[2], B);
f[0] = min(n, A) + abs(B);
f[0] = clz(A) + popcount(n + B);
f[0] = convert_int_sat(n * A);
v[0] = v[1] * A + (float4)(A, B, 0, 1);
f[0] = v[0][A];
f[0] = get_global_id(A) + get_local_size(B);
int i = get_global_id(0) * A; f[0] = i;
f[0] = get_local_id(0) < A;
f[0] = ((ulong)n * A) >> B;
f[0] = ((uint)n * 5ULL * A) >> B;
ulong x = n; x = x * A + B; f[0] = x;
ulong x = n; f[0] = (x * A >> 32) + (x + B < 9) + x % A;
f[0] = sub_group_broadcast(n, A) + shuffle(v[0], (uint4)(B)).x;
f[0] = vload4(A, f).x + rotate(n, (int)B) + pown(f[1], (int)A);
local int a[A], b[B]; a[n] = n; b[n] = 2; barrier(CLK_LOCAL_MEM_FENCE); f[0] = a[0] + b[0];
int a[A] = {1}; f[0] = a[n] + sizeof(a);
int a[2][A] = {1, 2, 3}; f[0] = a[n][n];
int a[8] = {[A] = B}; f[0] = a[n];
char a[] = {A, B}; f[0] = a[n];
struct { char c[A]; int i; } s = {{1}, B}; f[0] = s.c[n] + s.i + sizeof(s);
union { char c[A]; int i; } u = {.i = B}; f[0] = u.c[n];
constant union { char c[A]; int i; } u[2] = {{.i = B}, {.i = 1}}; f[0] = u[n].c[0];
constant float table[] = {A, B / 3.0f}; f[0] = table[n];
enum e { P = A, Q }; enum e x = n; f[0] = (x < 0) + (Q > n) + (P - 5 < 0);
const int k = A; f[0] = (n << k) + n / k;
switch (n) { case A: f[0] = 1; break; case 50 ... 50 + B: f[0] = 2; }
f[0] = n ? A : B;
f[0] = (A ?: n) + ({ n++; B; });
f[0] = sizeof(A) + _Generic(B, int: 1, default: 2);
printf("%d %f", A, B * 1.0f);
barrier(A); f[0] = f[1];
atomic_add((global int *)f, A);
f[0] = TWICE(A) << SUM;
f[0] = sqrt(TWICE(f[1])) + SUM * n;
for (int i = 0; i < A; i += B) f[i] = i;
global float *p = A ? f : 0; f[0] = p[B];
"""
SETTINGS = [
    ("", ""),
    ("", "-cl-single-precision-constant"),
    ("#pragma OPENCL FP_CONTRACT ON", ""),
    ("#pragma OPENCL FP_CONTRACT OFF", ""),
]


def translated(bodies, use, pragma, options):
    """None if it is not a program."""
    defines = "".join(f"#define {name} {body}\n" for name, body in bodies.items())
    head = "kernel void k(global float *f, global float4 *v, int n)"
    try:
        return cl2cuda.translate(f"{pragma}\n{defines}{head} {{\n{use}\n}}", "cuda", options).code
    except cl2cuda.CompileError:
        return None


def instructions(code):
    """None if it does not compile."""
    try:
        return re.sub(r"//.*", "", compile_with_nvrtc(code))
    except AssertionError:
        return None


def try_edits(seed, count):
    """How many of the edits compiled."""
    chance, compiled = random.Random(seed), 0

    def constant():
        return chance.choice(chance.choice(pools).split("|"))

    while count:
        pools = [WIDE, INTEGERS] if chance.random() < 0.2 else [INTEGERS] * 3 + [OTHERS]
        bodies = {"A": constant(), "B": constant(), "TWICE(x)": "(x * 2)", "SUM": "(A + 1)"}
        rest = chance.choice(USES.splitlines()), *chance.choice(SETTINGS)
        name = chance.choice([n for n in bodies if re.search(rf"\b{n[:5]}\b", rest[0])])
        body = f"(x * {constant()})" if "(" in name else constant()
        code, fresh = translated(bodies, *rest), translated(bodies | {name: body}, *rest)
        if not (code and fresh):
            continue
        count -= 1
        assert instructions(code), (bodies, rest)
        line = f"#define {name} {body}"
        code = re.sub(rf"(?m)^#define {re.escape(name)} .*", line, code)
        if line in code.splitlines() and (found := instructions(code)):
            shrunk = "cl_local_memory" in code and bodies[name] == LARGE  # it keeps its offset
            assert shrunk or found == instructions(fresh), (bodies, line, rest)
            compiled += 1
    return compiled


def test_a_few_random_edits():
    assert try_edits(0, 20) >= 3


@pytest.mark.slow
def test_many_random_edits():
    assert try_edits(int(os.environ.get("SEED", "1")), 400) >= 60
