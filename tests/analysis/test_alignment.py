"""A buffer or a variable that is less aligned than an access to it makes a GPU fault."""

import pytest

from cl2cuda.analysis.info import Info
from cl2cuda.translation import analyse

HELPERS = """
typedef float4 loose4 __attribute__((aligned(4)));
typedef struct { char tag; double2 value; } Wide;
typedef struct __attribute__((packed)) { char tag; double2 value; } Packed;
float4 first(const global void *p) { return *(const global float4 *)p; }
global void *skip(global char *p) { return p + 64; }
"""


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("p[0] = q[0];", (1, 1)),
        ("((global float4 *)p)[0] = 0;", (16, 1)),
        ("*(global double4 *)(n ? p + 32 : &q[64]) = 0;", (32, 32)),
        ("p[0] = first(q).x;", (1, 16)),
        ("global short *s = skip(p); *s = 1;", (2, 1)),
        ("((global Wide *)p)->tag = ((global Packed *)q)->value.x;", (16, 1)),
        ("*(global loose4 *)p = 0;", (4, 1)),
        ("global float4 *strict = (global loose4 *)p; *strict = 0;", (16, 1)),
        ("vstorea_half3(vload_half8(0, (global half *)q).xyz, 0, (global half *)p);", (8, 2)),
        ("vstore4(0, 0, (global int *)p); atom_inc((global long *)q);", (4, 8)),
        ("*(global int2 *)((size_t)p + 8) = 0;", (8, 1)),
        ("struct { global char *c; } s = { q }; *(global int *)s.c = 0;", (1, 4)),
        ("union { global char *c; global int4 *v; } u = { p }; *u.v = 0;", (16, 1)),
        ("global char *c = q; **(global long *private *)&c = 0;", (1, 8)),
        ("struct { global char *c; global int4 *v; } s = { p, v }; *s.v = *s.c;", (1, 1)),
        ('asm("st.global.v2.u32 [%0], {%1, %1};" :: "l"(p), "r"(n));', (8, 1)),
    ],
)
def test_a_buffer_needs_the_alignment_of_its_strictest_access(body, wanted):
    head = "kernel void k(global char *p, global char *q, global int4 *v, int n)"
    signature = Info(analyse(f"{HELPERS} {head} {{ {body} }}")).signatures["k"]
    assert tuple(parameter.alignment for parameter in signature.parameters[:2]) == wanted


def test_so_does_a_variable_in_any_address_space():
    program = analyse(
        """
    constant uchar table[16] = { 1 };
    constant ushort *constant pairs = (constant ushort *)table;
    ulong load(private void *p) { return *(private ulong *)p; }
    kernel void k(global ulong *out) {
        local uchar flag, shared[64];
        uchar own[8] = { 1 };
        *out = ((local uint *)shared)[1] + load(own) + pairs[1] + flag;
    }"""
    )
    info = Info(program)
    needed = {getattr(v, "name", ""): n for v, n in info.alignments(*program.kernels).items()}
    assert [needed.get(name, 1) for name in ("table", "flag", "shared", "own")] == [2, 1, 4, 8]
    assert info.signatures["k"].local_bytes == 4 + 64
