"""`long long` has 128 bits, and is narrowed to 64 only where no kernel can tell."""

from random import Random

import numpy as np
import pytest
from analysis.interpreter import Interpreter
from differential.kernels import generate_long_long

import cl2cuda
from cl2cuda.analysis.info import Info
from cl2cuda.analysis.ranges import Ranges
from cl2cuda.language import tree
from cl2cuda.language.folding import convert
from cl2cuda.language.types import LONGLONG, innermost, is_wide
from cl2cuda.language.walk import walk
from cl2cuda.lower.long_long import narrow_long_long
from cl2cuda.translation import analyse

K = 0x9E3779B97F4A7C15
HELPERS = f"""
#define K {K:#x}ULL
typedef unsigned long long u64;
constant u64 table[3] = {{1ULL, K}};
u64 next(u64);
u64 next(u64 s) {{ return s * K + 1; }}
u64 rotl(u64 v, int by) {{ return v << by | v >> (64 - by); }}
"""
HEAD = "kernel void k(global ulong *out, ulong x, int n)"


def stays_wide(body):
    program = narrow_long_long(Info(analyse(f"{HELPERS} {HEAD} {{ {body} }}", "-w")))
    nodes = [node for item in program.items for node in walk(item)]
    types = [node.base for node in nodes if isinstance(node, tree.Declaration)]
    types += [node.type for node in nodes if isinstance(node, tree.Expr)]
    return any(is_wide(innermost(type_)) for type_ in types)


@pytest.mark.parametrize(
    "body",
    [
        "*out = x * K + 1;",
        "x *= K; x %= 1000000007ULL; *out = x & ~0ULL << 3;",
        "*out = (x * K & 0xffffffffffffffffULL) >> 32;",
        "*out = (uint)(x * K >> 32) + (x * K >> 40 & 0xffffff);",
        "if (x % 10ULL < 3 || n < 10ULL || x == 0ULL) out[n * 2LL] = 1ULL << n;",
        "*out = rotl(x, 7) ^ next(next(x)) ^ table[n];",
        "*out = (x >> 11) * (1.0 / (1ULL << 53));",
        "long long area = (long long)n * n; *out = area / 7 + (float)area;",
        "long long sum = 0; for (u64 i = 0; i < x; i++) sum += n; *out = sum;",
        "u64 h = 0; while (n--) h = (h * 31 + n % 256u) % 1000000007; *out = h >> 3;",
        "u64 bits = x; while (bits >>= 1) ++*out;",
        "switch (x & 3ULL) { case 1: *out = 1; }",
    ],
)
def test_the_usual_uses_need_only_64_bits(body):
    assert not stays_wide(body)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("*out = x * K >> 32;", (2**63 + 5) * K >> 32),
        ("*out = (u64)x * x % 1000003;", (2**63 + 5) ** 2 % 1000003),
        ("u64 z = next(x); z ^= z >> 30; *out = z;", (z := (2**63 + 5) * K + 1) ^ z >> 30),
        ("*out = (1ULL << n) - 1;", 2**64 - 1),
        ("*out = (ulong)-1 == ~0ULL;", 0),
        ("*out = x > -1LL;", 1),
        ("*out = (long long)(uint)n / -n;", -1),
        ("u64 v = x; v += x; *out = v / 4 + sizeof v;", 2**62 + 2 + 16),
    ],
)
def test_the_high_half_counts_where_it_is_used(device, body, wanted):
    out = np.zeros(1, np.uint64)
    program = cl2cuda.build(f"{HELPERS} {HEAD} {{ {body} }}", "-w", device)
    program.kernels["k"]((1,), None, out, np.uint64(2**63 + 5), 64)
    assert out[0] == wanted % 2**64


def test_a_program_without_it_is_left_alone():
    program = analyse(f"{HEAD} {{ *out = x * 5UL; }}")
    assert narrow_long_long(Info(program)) is program


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 100))]
)
def test_random_kernels_keep_to_their_ranges_and_their_results(seed):
    program = analyse(generate_long_long(seed).source, "-w")
    ranges, narrowed, random = Ranges(program), narrow_long_long(Info(program)), Random(seed)

    def check_range(expr, value):
        least, greatest = ranges.of(expr)
        assert least <= convert(value, LONGLONG) <= greatest

    for _ in range(6):
        words = [random.choice([0, 3, 64, 2**31, 2**32 - 1, random.getrandbits(32)]) for _ in "ab"]
        inputs, n = [words[0]] * 64 + [words[1]], random.choice([-(2**31), -1, 5, 64, 100])
        before, after = Interpreter(check_range), Interpreter()
        outputs = [0], [0]
        for runner, own, out in zip((before, after), (program, narrowed), outputs, strict=True):
            runner.call(own.kernels[0], [(out, 0), (inputs, 0), None, None, None, n])
        assert (outputs[1], after.overflows) == (outputs[0], 0)
