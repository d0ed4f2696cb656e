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
void both_global(global pair *p, global const uchar *c) { p->x = c[0] * 3UL; p->y = c[1] * 5UL; }
ulong top(ulong x, int dropped) { return x >> dropped; }

kernel void k(global ulong *restrict out, global const uchar *restrict c,
              global const uint *restrict word)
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
    "out[1] = c[0] * 3UL; out[2] = c[1] * 5UL; s = s + out[1] + out[2]",
    "out[1] = c[0]; out[2] = c[1]; s = s + out[1] * 3 + out[2] * 5",
    "vstore2((ulong2)(c[0] * 3UL, c[1] * 5UL), 0, out + 1); s = s + out[1] + out[2]",
    "both_global((global pair *)out + 1, c); s = s + out[2] + out[3]",
    "local ulong t[2]; t[0] = c[0] * 3UL; t[1] = c[1] * 5UL; s = s + t[0] + t[1]",
    "pair p, *via[] = { &p }; both(*via, c); s = s + p.x + p.y",
    "ulong a = c[0], b = c[1]; s = s + ((a << 1) + a) + ((b << 2) + b)",
    "ulong a = c[0], b = c[1]; s = s + (a + a + a) + (b + b + b + b + b)",
    "ulong x = 0, y = 0; for (int i = 0; i < 3; i++) x += c[0], y += c[1];s = s + x + y + c[1] * 2",
    "s = s + (c[0] * 3UL & 0xffff) + min(c[1] * 5UL, 99999UL)",
    "int none = 0; s = s + (c[0] * 3UL | none) + (c[1] * 5UL ^ none)",
    "ulong2 v = vload2(2, out) >> (ulong2)(56, 56); s = s + v.x * 3 + v.y * 5",
    "uint a = c[0], b = c[1]; s = s + ((a << 1) + a) + ((b << 2) + b)",
    "s = s + c[0] * 3UL * 3 + c[1] * 5UL * 3 - 2200",
    "s = s + (c[0] + 1UL) * 3 + (c[1] + 1UL) * 5 - 8",
    "s = s + (out[4] >> 56) * 3 + (out[5] >> 56) * 5",
    "s = s + top(out[4], 56) * 3 + out[5] / 0x100000000000000 * 5",
    "s = (ulong)(c + s + c[0] * 3UL + c[1] * 5UL) - (ulong)c",
]


@pytest.mark.parametrize("body", SUMS)
def test_the_sum_keeps_its_carry(device, body):
    bytes_, word = np.uint8([200, 100, 0, 0, 3, 5, 7, 9]), np.uint32([2**32 - 1])
    out = np.uint64([0, 0, 0, 0, 200 << 56, 100 << 56])
    run(device, SOURCE.replace("BODY", body), out, bytes_, word)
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
