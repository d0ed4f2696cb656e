"""What the accuracy sweep does not reach: options, constant arguments, address spaces, `nan`."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cl2cuda
from support import compile_with_nvrtc, run, zeros

FP16 = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


def evaluate(device, expressions, x, options=""):
    """A row for each expression of `x`."""
    name = {np.float32: "float", np.float64: "double"}[x.dtype.type]
    stores = "".join(f"out[i + {row * len(x)}] = {e};\n" for row, e in enumerate(expressions))
    source = f"""kernel void k(global {name} *out, global const {name} *in) {{
        size_t i = get_global_id(0);
        {name} x = in[i], second;
        {stores}
    }}"""
    out = zeros((len(expressions), len(x)), x.dtype)
    return run(device, source, out, x, size=len(x), options=options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_powers_keep_signs_and_special_values(device, dtype):
    x = np.array([0.0, -0.0, 1.5, -3, np.inf, -np.inf, np.nan], dtype)
    powers = [0, 1, 2, 3, 4, 7, 8, -1]
    suffix = ".0f" if dtype == np.float32 else ".0"
    expressions = [f"pown(x, {n})" for n in powers] + [f"pow(x, {n}{suffix})" for n in powers]
    with np.errstate(divide="ignore"):
        expected = np.array([x.astype(float) ** n for n in powers * 2])
    got = evaluate(device, expressions, x)
    assert_allclose(got, expected, rtol=16 * np.finfo(dtype).eps)
    assert_array_equal(np.signbit(got[:, :-1]), np.signbit(expected[:, :-1]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_whole_results_are_exact_on_the_cpu(dtype):
    """Not required, but programs write `(int)pow(10, n)` and `(int)log10(1000)`."""
    n = np.arange(11, dtype=dtype)
    expressions = ["pow(10 + 0 * x, x)", "pow(3 + 0 * x, x)", "exp2(x)", "log2(exp2(x))"]
    expressions += ["log10(pow(10 + 0 * x, x))", "cbrt(x * x * x)", "hypot(3 * x, 4 * x)"]
    expected = [
        [f(k) for k in range(11)] for f in (lambda k: 10**k, lambda k: 3**k, lambda k: 2**k)
    ]
    assert_array_equal(evaluate("cpu", expressions, n), [*expected, n, n, n, 5 * n])


def test_relaxed_math_stays_within_the_relaxed_bounds(device):
    x = np.linspace(-3.1, 3.1, 1000, dtype=np.float32)
    wide = x.astype(float)
    absolute = {
        "sin(x)": np.sin(wide),
        "cos(x)": np.cos(wide),
        "sincos(x, &second)": np.sin(wide),
        "second": np.cos(wide),
    }
    relative = {
        "tan(x / 4 + 0.78f)": np.tan(wide / 4 + 0.78),
        "exp(x)": np.exp(wide),
        "exp10(x)": 10**wide,
        "log(x + 5)": np.log(wide + 5),
        "log2(x + 5)": np.log2(wide + 5),
        "log10(x + 5)": np.log10(wide + 5),
        "pow(x, 5.0f)": wide**5,
        "pow(x, -2.0f)": wide**-2,
        "pown(x, -3)": wide**-3,
        "powr(x + 5, x)": (wide + 5) ** wide,
        "rootn(x, 3)": np.cbrt(wide),
        "fmax(x, 1.0f)": np.maximum(wide, 1),
    }
    got = evaluate(device, [*absolute, *relative], x, "-cl-fast-relaxed-math")
    assert_allclose(got[: len(absolute)], list(absolute.values()), rtol=0, atol=2**-11)
    assert_allclose(got[len(absolute) :], list(relative.values()), rtol=8192 * 2**-24)


def test_sqrt_is_correctly_rounded_on_request(device):
    x = np.random.default_rng(0).integers(0, 0x7F800000, 4096, np.uint32).view(np.float32)
    got = evaluate(device, ["sqrt(x)"], x, "-cl-fp32-correctly-rounded-divide-sqrt")
    assert_array_equal(got[0], np.sqrt(x))


def test_the_fraction_of_a_product_is_that_of_the_rounded_product(device):
    x = np.float32([0.7, 0.9])  # ten times each rounds up to a whole number
    assert evaluate(device, ["fract(x * 10, &second)"], x).tolist() == [[0, 0]]


def test_nan_is_quiet_and_carries_its_code(device):
    source = """kernel void k(global ulong *out, uint code) {
        out[0] = as_uint(nan(code));
        out[1] = as_ulong(nan((ulong)code));
        out[2] = as_ushort(nan((ushort)code));
        out[3] = as_uint(nan((uint3)(0, 0, code + 1)).z);
    }"""
    got = run(device, FP16 + source, zeros(4, np.uint64), 5)
    assert got.tolist() == [0x7FC00005, 0x7FF8000000000005, 0x7E05, 0x7FC00006]


def test_vector_forms_take_scalars_and_store_in_any_address_space(device):
    source = """kernel void k(global float3 *out, global int3 *numbers, float3 x) {
        local float3 whole;
        int3 exponents;
        out[0] = fract(x, &whole);
        out[1] = whole;
        out[2] = modf(x, out + 3);
        out[4] = frexp(x, &exponents);
        out[5] = remquo(x, (float3)(2), numbers);
        out[6] = ldexp(x, 2);
        out[7] = fmin(fmax(x, 0.0f), 12.0f);
        numbers[1] = exponents;
    }"""
    out, numbers = zeros((8, 4), np.float32), zeros((2, 4))
    run(device, source, out, numbers, (-2.75, 11, 300.5))
    assert out[:, :3].tolist() == [
        [0.25, 0, 0.5],
        [-3, 11, 300],
        [-0.75, 0, 0.5],
        [-2, 11, 300],
        [-2.75 / 4, 11 / 16, 300.5 / 512],
        [-0.75, -1, 0.5],
        [-11, 44, 1202],
        [0, 11, 12],
    ]
    assert numbers[:, :3].tolist() == [[-1, 6, 150 - 128], [2, 4, 9]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "sinpi(x) + fmax(x, x) + native_exp(x) + log(x) + sqrt(x)"),
        ("-cl-fast-relaxed-math", "fmax(x, x) + native_exp(x) + cl_relaxed_log(x) + sqrt(x)"),
    ],
)
def test_cuda_calls_its_own_functions(options, expected):
    source = """kernel void k(global float *out, float x) {
        *out = sinpi(x) + fmax(x, x) + native_exp(x) + log(x) + sqrt(x);
    }"""
    code = cl2cuda.translate(source, options=options).code
    assert expected in code
    assert re.findall(r"return (\w+)", code) == ["__expf", *(["__logf"] if options else [])]
    compile_with_nvrtc(code)


def test_infinity_and_nan_in_constant_data_and_in_code(device):
    """Older NVRTCs lack every built-in that spells these, and a constant `half`."""
    source = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    constant float floats[] = {INFINITY, -HUGE_VALF, NAN};
    constant double doubles[] = {HUGE_VAL, -INFINITY, NAN};
    constant half halves[] = {INFINITY, -INFINITY, NAN};
    kernel void k(global float *out) {
        int i = get_global_id(0);
        float own[] = {HUGE_VAL, -INFINITY, NAN};
        vstore4((float4)(floats[i], doubles[i], halves[i], own[i]), i, out);
    }"""
    out = run(device, source, np.zeros((3, 4), np.float32), size=3)
    assert_array_equal(out.T, [[np.inf, -np.inf, np.nan]] * 4)
    compile_with_nvrtc(cl2cuda.translate(source).code)
