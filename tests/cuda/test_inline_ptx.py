"""Inline PTX as NVIDIA's OpenCL compiler takes it. `in` and `table` hold 11, 22, 0x1ff80."""

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

SOURCE = """
constant uint fixed[] = { 5, 6, 7 };
#define LOP(table) asm("lop3.b32 %0, %1, %2, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "n"(table))
uint logic(uint a, uint b, int table) { uint r; LOP(table); return r; }
uint neither(uint a, uint b, int table) { return logic(a, b, ~table & 255); }

kernel void k(global ulong *out, global const uint *in, constant uint *table)
{
    local uint t[4];
    t[0] = 3, t[1] = 77;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint v = 0;
    BODY;
    *out += v;
}"""
LOAD = 'asm volatile("ld.{}.u32 %0, [%1];" : "=r"(v) : {} : "memory")'.format
CASES = {
    LOAD("const", '"l"(table + 1)'): 22,
    LOAD("const", '"l"((ulong)table + 4)'): 22,
    LOAD("const", '"l"(fixed + in[0] % 3)'): 7,
    LOAD("global", '"l"(in + 1)'): 22,
    LOAD("shared", '"l"(t + 1)'): 77,
    LOAD("shared", '"r"(t + 1)'): 77,
    "uint at = (uint)(size_t)t;" + LOAD("shared", '"r"(at + 4)'): 77,
    'asm("{ .reg .u64 a; cvta.const.u64 a, %1; ld.u32 %0, [a]; }" : "=r"(v) : "l"(table))': 11,
    'local uint *p = t; asm("add.u64 %0, %0, 4;" : "+l"(p)); v = *p': 77,
    "v = logic(in[0], in[1], 0xc0) + 256 * neither(in[0], in[1], 0x03)": 2 + 256 * 31,
    """for (int i = 0; i < 2; i++) {
        uint w; asm("ld.global.u32 %0, [%1 + %2];" : "=r"(w) : "l"(in), "i"(4 * i));
        v += w; }""": 33,
    'const int n = 4; asm("add.u32 %0, %[in], %2;" : "=r"(v) : [in] "r"(*in), "n"(n))': 15,
    'asm("add.u32 %0, %1, %2;" : "=r"(v) : "r"(*in), "n"(in[1]))': 33,
    'asm("add.u32 %0, %1, 1;" : "=r"(v) : "r"((uchar)in[2]))': 129,
    'asm("add.u64 %0, %1, 1;" : "=l"(*out) : "l"(-(int)in[1]))': 2**32 - 21,
    'asm("add.u32 %0, %1, 1;" : "=r"(v) : "r"(in[0] + 0x500000000))': 12,
    'uchar b[2] = { 0, 250 }; int i = 1; asm("add.u32 %0, %0, 9;" : "+r"(b[i--])); v = b[1] + i': 3,
    'ushort h; asm("add.u32 %0, %1, 1;" : "=r"(h) : "0"((ushort)in[2])); v = h': 0xFF81,
    'asm("cvt.u32.u16 %0, %1;" : "=r"(v) : "h"((uchar)in[1]))': 22,
    'float f; asm("add.u32 %0, %1, 0x800000;" : "=r"(f) : "r"(1.5f * in[1])); v = f': 66,
}


@pytest.mark.parametrize("body", CASES)
def test_it_compiles(body):
    ptx = compile_with_nvrtc(cl2cuda.translate(SOURCE.replace("BODY", body)).code)
    assert ".entry k(" in ptx
    assert ".const" not in ptx
    assert "trap" not in ptx.partition(".entry k(")[2]


@pytest.mark.parametrize(("body", "expected"), CASES.items())
def test_it_gives_the_value(gpu, body, expected):
    words = np.uint32([11, 22, 0x1FF80])
    out = run(gpu, SOURCE.replace("BODY", body), zeros(1, np.uint64), words, words.copy())
    assert out[0] == expected
