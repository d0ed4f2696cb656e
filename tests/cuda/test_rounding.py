"""Every variant of a kernel gives the same bits, whatever it builds in or unrolls."""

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
float scaled(float x, int by) {{ return x / by; }}
kernel void k(global float *out, global const float *in, int n) {{
    int i = get_global_id(0);
    float x = in[i], y = in[i + 1], sum = 0;
    {body}
    out[i] = sum;
}}"""
BODIES = {
    "products": "float t = x * y; sum = t + x * x - y * (n - 6); sum += t * sum;",
    "a divisor": "sum = x / n + scaled(y, n + 4); sum /= get_local_size(0) - 1;",
    "a dividend": "sum = n / 3.0f + (n - 6) / sqrt(x);",
    "functions": "sum = sqrt((float)n) + native_sin(n * 0.3f) + log2(n + 0.5f) + pow(x, n * 0.5f);",
    "a counter": "for (int k = 1; k < n; k++) sum += in[i + k] * exp(-0.1f * k) / k;",
    "a table": "float w[2] = {3, 7}; for (int k = 0; k < n; k++) sum += in[i + k] / w[k & 1];",
    "a choice": "sum = rsqrt(n == 7 ? 3.0f : x) + smoothstep(0, n, y);",
    "vectors": "float4 v = vload4(0, in + i); sum = dot(v / n, v * v) + length((float2)(n, 3));",
    "volatile": "volatile float2 v = (float2)(x, n) * y; v += x; v.y /= n; sum = v.x + v.y;",
}
KNOWN = Facts((64, 1, 1), False, True, True, constants=((2, 7),))


def variant(body):
    asked = Specialization("k", KNOWN, Schedule(constants=frozenset({2})))
    return generate(analyse(SOURCE.format(body=body), "-w"), "cuda", asked)


@pytest.mark.slow
@pytest.mark.parametrize("name", BODIES)
def test_all_the_candidates_give_the_same_bits(any_gpu, monkeypatch, name):
    source, size = SOURCE.format(body=BODIES[name]), 64 * 12
    given = np.random.default_rng(5).uniform(0.5, 2, size + 8).astype(np.float32)
    info = Info(analyse(source, "-w"))
    results = []
    for number in range(len(cuda.candidates(info, info.program.kernels[0], KNOWN)) + 1):
        monkeypatch.setenv("CL2CUDA_TUNING", str(number))
        results.append(run(any_gpu, source, zeros(size, np.float32), given, 7, size=size, local=64))
        assert results[-1].tobytes() == results[0].tobytes(), number
    expected = zeros(size, np.float32)
    cl2cuda.build(source, "-w -cl-opt-disable", "cpu").k(size, 64, expected, given, 7)
    np.testing.assert_allclose(results[0], expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("body", "instruction"),
    [
        ("sum = sqrt((float)n);", "sqrt.approx"),
        ("sum = native_sin(n * 0.3f);", "sin.approx"),
        ("sum = scaled(3, n);", "div.full"),
        ("float w[2] = {3, 7}; sum = native_log2(w[n & 1]);", "lg2.approx"),
        ("sum = 2; sum /= n;", "div.full"),
        ("local float own[64]; own[i & 63] = n; sum = native_sin(own[i & 63]);", "sin.approx"),
    ],
)
def test_a_value_that_is_built_in_is_not_folded(body, instruction):
    generated = variant(body)
    ptx = compile_with_nvrtc(generated.code, *generated.flags)
    assert instruction in ptx
    assert "ld.const" in ptx  # ptxas would fold an immediate


@pytest.mark.parametrize("body", ["sum = rsqrt(x * x + n) / y;", "sum = x / 3 + exp(1.0f);"])
def test_loaded_values_and_literals_are_not_hidden(body):
    assert "cl_unknown" not in variant(body).code


@pytest.mark.parametrize(
    "division",
    [
        "int q = i / (n - 7);",
        "long q = i; q %= n - 7;",
        "uchar q = i; q /= (uchar)(n - 7);",
        "int q = ((int3)(i) / (int3)(n, n - 7, 1)).y;",
        "short4 v = (short4)(i); v /= (short)(n - 7); int q = v.x;",
    ],
)
def test_dividing_by_a_zero_that_is_built_in_deletes_no_code(division):
    generated = variant(division + " if (q > 3) out[i + 64] = 1; sum = 5;")
    assert compile_with_nvrtc(generated.code, *generated.flags).count("st.global") == 2


def test_a_divisor_that_is_built_in_is_folded():
    generated = variant("sum = i / n + i % (n + 1);")
    ptx = compile_with_nvrtc(generated.code, *generated.flags)
    assert not re.search(r"div\.|rem\.|ld\.const", ptx)


def test_constant_expressions_stay_constant():
    generated = variant("""
        constant float table[] = {0.1f * 3 + 1, 1.0f / 3 * 7 - 2};
        constant float2 pair = (float2)(1, 2) * 3 + (float2)(1) / 3;
        constant int2 halves = (int2)(8, 6) / (int2)(2, 3);
        const float width = 2.0f * 3 + 1;
        enum { LAST = (int)(1.5f * 2 + 1) };
        float window[(int)width] = {x};
        switch (i) { case (int)(2.0f * 2 + 1): sum = table[i & 1] + pair.y + window[LAST]; }
        sum += halves.x;
    """)
    assert "st.global" in compile_with_nvrtc(generated.code, *generated.flags)


def test_a_product_is_fused_within_its_expression_only(any_gpu):
    source = """kernel void k(global float *out, float a, float b, float c) {
        float product = a * b;
        out[0] = product + c;
        out[1] = a * b + c;
        out[2] = -c - a * b;
        out[3] = -(a * b) - c;
        out[4] = c; out[4] += a * b;
        { _Pragma("OPENCL FP_CONTRACT OFF") out[5] = a * b + c; }
    }"""
    a, tiny = 1 + 2**-12, 2**-24  # a * a is 1 + 2**-11 + 2**-24, which rounds down
    results = run(any_gpu, source, zeros(6, np.float32), a, a, -1 - 2**-11, size=1)
    assert results.tolist() == [0, tiny, -tiny, -tiny, tiny, 0]


def test_a_volatile_vector_stays_in_registers_and_unfused():
    source = """kernel void k(global float4 *out, float4 a) {
        volatile float4 product = a * a;
        *out = product + a;
    }"""
    ptx = compile_with_nvrtc(cl2cuda.translate(source).code)
    assert not re.search(r"\.local|fma\.", ptx)
    assert "xor.b32" in ptx


def test_a_volatile_sink_keeps_its_store():
    assert "volatile float sink" in variant("volatile float sink = x * y;").code
