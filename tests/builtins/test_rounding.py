import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from exact import FLOATS, MODES, corners, grid, random_bits, rounded

from support import run

ENABLE = "#pragma OPENCL EXTENSION cl_khr_select_fprounding_mode : enable\n"
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@np.errstate(all="ignore")
def directed(symbol, a, b, name, mode):
    apply = OPERATORS[symbol]
    if not (math.isfinite(a) and math.isfinite(b)) or (symbol == "/" and b == 0):
        return apply(a, b)
    if exact := apply(Fraction(float(a)), Fraction(float(b))):
        return rounded(exact, name, mode)
    return -apply(-a, -b) if mode == "rtn" and symbol in "+-" else apply(a, b)  # a signed zero


@pytest.mark.parametrize("name", FLOATS)
def test_arithmetic_is_correctly_rounded_in_each_direction(expect, name):
    near = np.random.default_rng(0).uniform(-4, 4, (2, 100)).astype(FLOATS[name])
    a, b = (
        np.concatenate([column, near[i], random_bits(name, 200, i)])
        for i, column in enumerate(grid(corners(name), 2))
    )
    preamble, cases = ENABLE, {}
    for mode in MODES[1:]:
        preamble += f"#pragma OPENCL SELECT_ROUNDING_MODE {mode}\n"
        for symbol, apply in OPERATORS.items():
            function = f"{apply.__name__}_{mode}"
            preamble += f"{name} {function}({name} a, {name} b) {{ return a {symbol} b; }}\n"
            results = [directed(symbol, *pair, name, mode) for pair in zip(a, b, strict=True)]
            cases[f"{function}(a, b)"] = np.array(results)
    expect(cases, preamble=preamble + "#pragma OPENCL SELECT_ROUNDING_MODE rte", a=a, b=b)


def test_the_mode_governs_operators_and_conversions_in_its_scope_only(device):
    source = """
        float callee(float a, float b) { return a + b; }
        kernel void k(global float *out, global half *narrow, float one, float tiny, int odd) {
            {
                #pragma OPENCL SELECT_ROUNDING_MODE rtp
                float sum = one;
                sum += tiny;
                out[0] = sum;
                out[1] = ((float2)(one) + tiny).y;
                out[2] = 1.0f + 0x1p-40f;
                out[3] = (float)((double)one + tiny);
                out[4] = callee(one, tiny);
                out[5] = fma(one, one, tiny);
                out[6] = odd;
                out[7] = convert_float(odd);
                out[8] = convert_float_rte(odd);
                out[9] = convert_int(sum) + (int)sum;
                vstore_half(sum, 0, narrow);
            }
            out[10] = one + tiny;
        }"""
    narrow = np.zeros(1, np.float16)
    out = run(device, ENABLE + source, np.zeros(11, np.float32), narrow, 1, 2**-40, 2**24 + 1)
    up = 1 + 2**-23
    assert out.tolist() == [up, up, up, up, 1, 1, 2**24 + 2, 2**24 + 2, 2**24, 2, 1]
    assert narrow[0] == 1 + 2**-10
