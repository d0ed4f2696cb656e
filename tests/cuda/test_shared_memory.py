"""Where variables lie: byte arrays that are read as words, and more than 48 KB of `__local`."""

import re

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
BYTES = "{" + ", ".join(map(str, range(32))) + "}"
FILL = "for (int i = 0; i < 32; i++) bytes[i] = i;"
HOLDERS = {
    "local": ("", f"local uchar odd[3], bytes[32]; odd[n] = 0; {FILL}"),
    "private": ("", f"uchar odd[3], bytes[32]; odd[n] = 0; {FILL}"),
    "constant": (f"constant uchar odd[3] = {{0}}, bytes[32] = {BYTES};", ""),
    "global": (f"global uchar odd[3], bytes[32] = {BYTES};", ""),
}


def reading_words(space):
    outside, inside = HOLDERS[space]
    return f"""{outside}
    uint4 words({space} const void *p, int n) {{ return (({space} const uint4 *)p)[n]; }}
    kernel void k(global uint4 *out, int n) {{ {inside} *out = words(bytes, n) + odd[n]; }}"""


@pytest.mark.parametrize("space", HOLDERS)
def test_bytes_are_aligned_for_the_words_that_they_are_read_as(space):
    code = cl2cuda.translate(reading_words(space), options="-cl-std=CL2.0").code
    assert re.findall(r"__align__\(16\) (?:const )?uchar (\w+)\[\d+\](?: =|;)", code) == ["bytes"]


@pytest.mark.slow
@pytest.mark.parametrize("space", HOLDERS)
def test_bytes_are_read_as_words(any_gpu, space):
    out = run(any_gpu, reading_words(space), zeros(4, np.uint32), 1, options="-cl-std=CL2.0")
    assert out.view(np.uint8).tolist() == list(range(16, 32))


def test_a_parameter_is_read_as_words(any_gpu):
    source = """typedef struct { uchar bytes[16]; } key;
    uint last(char c, const key given) { return ((const uint4 *)given.bytes)->w + c; }
    kernel void k(global uint *out, char c, key given) {
        *out = ((uint *)given.bytes)[c] ^ last(c, given);
    }"""
    compile_with_nvrtc(cl2cuda.translate(source).code)
    key = np.uint32([0, 5, 0, 47]).view([("bytes", np.uint8, 16)])[0]
    assert run(any_gpu, source, zeros(1, np.uint32), 1, key)[0] == 5 ^ 48


LARGE = f"""#define N 7000
kernel void inner(global int *out) {{
    local int a[N], b[N];
    for (int i = get_local_id(0); i < N; i += 32) a[i] = i, b[i] = 2 * i;
    {BARRIER}
    out[get_local_id(0)] = a[N - 1 - get_local_id(0)] + b[get_local_id(0)];
}}
kernel void k(global int *out, local int *given) {{
    local volatile int own[32];
    int t = get_local_id(0);
    own[t] = 100 * t, given[t] = 1;
    {BARRIER}
    inner(out);
    out[t] += own[31 - t] + given[t];
}}"""


def test_large_local_memory_in_a_kernel_that_another_calls(any_gpu):
    out = run(any_gpu, LARGE, zeros(32), cl2cuda.LocalMemory(128), size=32, local=32)
    assert out.tolist() == [7000 + t + 100 * (31 - t) for t in range(32)]


def test_each_kernel_asks_for_what_it_reaches():
    unit = cl2cuda.translate(LARGE)
    compile_with_nvrtc(unit.code)
    assert [k.dynamic_local_bytes for k in unit.kernels.values()] == [56_000, 56_128]


def test_a_large_array_follows_its_macro_as_far_as_it_has_room():
    code = cl2cuda.translate(LARGE).code
    compile_with_nvrtc(code.replace("#define N 7000", "#define N 6000"))
    with pytest.raises(AssertionError, match="translate again"):
        compile_with_nvrtc(code.replace("#define N 7000", "#define N 7001"))


def test_a_jump_may_pass_a_large_array():
    source = """kernel void k(global int *out) {
        if (*out) goto end;
        local int t[13000];
        t[out[1]] = sizeof t;
        end: *out = t[0];
    }"""
    assert "st.shared" in compile_with_nvrtc(cl2cuda.translate(source).code)
