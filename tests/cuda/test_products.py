"""64-bit sums of narrow products, which nvcc 13 would add up in 32 bits."""

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run

SOURCE = """
typedef struct { ulong x, y; } pair;
ulong narrow(uchar a, uchar b) { return (ulong)a * b; }
ulong wide(ulong a, ulong b) { return a * b; }
void both(pair *p, global const uchar *c) { p->x = c[0] * 3UL; p->y = c[1] * 5UL; }

kernel void k(global ulong *out, global const uchar *c, global const uint *word)
{
    ulong s = *word;
    BODY;
    *out = s;
}
"""
# Each adds 3 * c[0] + 5 * c[1].
SUMS = [
    "s = s + (ulong)c[0] * 3 + (ulong)c[1] * 5",
    "s += c[0] * c[4] + c[1] * c[5]",
    "s += c[0] * 3UL + c[1] * 5UL",
    "for (int i = 0; i < 4; i++) s += (ulong)c[i] * c[i + 4]",
    "int t = 0; for (int i = 0; i < 4; i++) t += c[i] * c[i + 4]; s += t",
    "const int w[] = { 3, 5 }; for (int i = 0; i < 2; i++) s += c[i] * w[i]",
    "s += mad24(c[0], 3, c[1] * 5)",
    "s = s + narrow(c[0], 3) + narrow(c[1], 5)",
    "s = s + wide(c[0], 3) + wide(c[1], 5)",
    "s = s + mul24(c[0], 3) + mul24(c[1], 5)",
    "ulong a, b; a = c[0]; b = c[1]; s = s + a * 3 + b * 5",
    "ulong a = c[0], b = c[1]; a *= 3; b *= 5; s = s + a + b",
    "ulong t[2] = { c[0] * 3UL, c[1] * 5UL }; s = s + t[0] + t[1]",
    "pair p; both(&p, c); s = s + p.x + p.y",
    "s = s + (ulong)(c[0] & 255) * 3 + (ulong)(c[1] & 255) * 5",
    "s = s + min(c[0], (uchar)254) * 3UL + min(c[1], (uchar)254) * 5UL",
    "s = s + min(c[0] + 0, 254) * 3UL + min(c[1] + 0, 254) * 5UL",
    "ulong4 p = convert_ulong4(vload4(0, c)) * (ulong4)(3, 5, 7, 9); s = s + p.x + p.y + p.z + p.w",
    "ulong3 v = s; for (int i = 0; i < 2; i++) v += convert_ulong3(vload3(0, c + i)) * c[i + 4];"
    "s = v.x",
]


@pytest.mark.parametrize("body", SUMS)
def test_the_sum_keeps_its_carry(device, body):
    bytes_, word = np.uint8([200, 100, 0, 0, 3, 5, 7, 9]), np.uint32([2**32 - 1])
    out = run(device, SOURCE.replace("BODY", body), np.zeros(1, np.uint64), bytes_, word)
    assert out[0] == 2**32 - 1 + 1100


@pytest.mark.parametrize("body", SUMS)
def test_no_dot_product_starts_from_the_word(body):
    ptx = compile_with_nvrtc(cl2cuda.translate(SOURCE.replace("BODY", body)).code)
    lines = [line.replace(",", " ").strip(";").split() for line in ptx.splitlines()]
    words = {line[1] for line in lines if line and line[0].startswith("ld.") and "32" in line[0]}
    starts = {line[-1] for line in lines if line and line[0].startswith(("dp2a", "dp4a"))}
    assert ".entry k(" in ptx
    assert words.isdisjoint(starts)


@pytest.mark.parametrize(
    "body", ["s += *word * 3UL", "s = s * 31 + c[0]", "s += (ulong)(c[0] * 3 * 0.5f)", "s += c[0]"]
)
def test_other_sums_are_left_as_written(body):
    assert "cl_opaque" not in cl2cuda.translate(SOURCE.replace("BODY", body)).code
