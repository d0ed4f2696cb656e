"""Every variant chooses between zeros, and around a NaN, as the source says."""

import re

import numpy as np
import pytest

import cl2cuda
from cl2cuda import cuda
from cl2cuda.analysis.info import Info
from cl2cuda.launch.facts import Facts
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc, run, zeros

SOURCE = """
constant float table[2] = {{-0.0f, 1.0f}};
float limited(float x, float low, float high) {{ return fmax(fmin(x, high), low); }}
kernel void k(global float *out, global const float *in, int n) {{
    float nan = in[0], minus = in[1], r;
    {body}
    out[get_global_id(0)] = r;
}}"""
KNOWN = Facts((64, 1, 1), False, True, True, constants=((2, 7),))
GIVEN = np.array([np.nan, -0.0], np.float32)
CASES = {
    "r = fmax(fmin(nan, 1.0f), 0.0f);": 1.0,
    "r = limited(nan, 0, 1);": 1.0,
    "r = fmax(fmin(nan, n - 6), 0.0f);": 1.0,
    "r = fmax(fmin((float4)(nan), 1), 0).z;": 1.0,
    "r = nan < 1 ? nan : 1; r = r > 0 ? r : 0;": 1.0,
    "r = minus < 0 ? minus : 0;": 0.0,
    "r = minus <= n - 7 ? minus : n - 7;": -0.0,
    "r = 0; for (int k = 7; k <= n; k++) if (minus < r) r = minus;": 0.0,
    "float w[2] = {3}; r = minus < w[n - 6] ? minus : w[n - 6];": 0.0,
    "r = 0.5f; r -= n - 6.5f; r = minus < r ? minus : r;": 0.0,
    "float2 v = (float2)(minus, 0), w = shuffle(v, (uint2)(1)); r = (v < w ? v : w).x;": 0.0,
    "r = n * 0.5f - 3.5f; r = minus < r ? minus : r;": 0.0,
    "r = fmax(-(float)(n - 7), 0.0f);": 0.0,
    "r = min((float)(n - 7), -0.0f);": -0.0,
    "r = clamp((n - 7) * -0.5f, 0.0f, 2.0f);": 0.0,
    "r = fmax(table[n - 7], 0.0f);": 0.0,
    "union { uint u; float f; } both; both.u = (uint)(n - 6) << 31; r = fmax(both.f, 0.0f);": 0.0,
    "float2 v = {nan, -0.0f}; r = fmin((float2)(n - 7), v).y;": -0.0,
    "double low = -0.0; for (int k = 7; k <= n; k++) low = fmax(low, k - 7); r = low;": 0.0,
}


def variant(body):
    asked = Specialization("k", KNOWN, Schedule(constants=frozenset({2})))
    return generate(analyse(SOURCE.format(body=body), "-w"), "cuda", asked)


@pytest.mark.parametrize("body", CASES)
def test_the_compiler_does_not_know_what_it_compares(body):
    generated = variant(body)
    ptx = compile_with_nvrtc(generated.code, *generated.flags)
    assert re.search(r"(min|max|setp\.\w+)\.f", ptx)
    assert "[cl_zero]" in ptx


@pytest.mark.parametrize("body", CASES)
def test_all_the_candidates_give_the_value(gpu, monkeypatch, body):
    source = SOURCE.format(body=body)
    info = Info(analyse(source, "-w"))
    for number in range(len(cuda.candidates(info, info.program.kernels[0], KNOWN))):
        monkeypatch.setenv("CL2CUDA_TUNING", str(number))
        found = run(gpu, source, zeros(64, np.float32), GIVEN, 7, size=64, local=64, options="-w")
        assert found.tobytes() == np.full(64, CASES[body], np.float32).tobytes(), number


@pytest.mark.parametrize("options", ["-w", "-w -cl-opt-disable"])
def test_a_nan_is_limited_to_the_upper_bound(device, options):
    source = SOURCE.format(body="r = limited(nan, 0, 1);")
    assert run(device, source, zeros(1, np.float32), GIVEN, 7, options=options).tolist() == [1]


@pytest.mark.parametrize(
    "body",
    [
        "r = nan < minus ? nan : fmax(nan, minus);",
        "r = clamp(nan, 0.0f, 1.0f) + fmin(fmax(minus, 0), 1) + (nan > 0.5f);",
        "float w[2] = {nan, minus}; r = max(w[n & 1], min(w[0], w[1]));",
        "float2 v = vload2(0, in); r = select(v, v.yx, v < shuffle(v, (uint2)(1, 0))).x;",
        "enum { N = 1.0f < 2 }; float w[N] = {nan}; r = w[0];",
    ],
)
def test_nothing_else_is_hidden(body):
    assert "cl_unknown" not in variant(body).code


@pytest.mark.parametrize(
    ("value", "hides"),
    [
        ("fmax(fmin(*p, 1.0f), 0.0f)", True),
        ("fmin(fmax(*p, 0.0f), 1.0f)", False),
        ("fmax(fmin(*p, 255.0f), 0.0f)", False),
        ("max(min(*p, 1.0f), 0.0f)", False),
        ("*p < 0 ? *p : 0", False),
    ],
)
def test_a_file_hides_only_the_bound_of_a_false_saturation(value, hides):
    source = f"kernel void k(global float *p, global float *out) {{ *out = {value}; }}"
    code = cl2cuda.translate(source).code
    assert ("cl_unknown(1.0f)" in code, "cl_unknown" in code) == (hides, hides)
