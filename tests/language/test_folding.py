import math
import random
from fractions import Fraction

import numpy as np
import pytest

from cl2cuda import frontend
from cl2cuda.language.folding import convert, fold, round_float
from cl2cuda.language.types import BOOL, CHAR, FLOAT, HALF, INT, UINT

GLOBALS = """
    constant int table[4] = {5, [2] = 7};
    constant struct { int a; float2 b; } pair = {1, (float2)(2, 3)};
    constant volatile int changing = 1;
"""


def folded(text, **how):
    program = frontend.check_source(f"{GLOBALS} void f(int n) {{ const int k = 3; {text}; }}")
    return fold(program.functions[0].body.statements[-1].expr, **how)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("-1 < 1u", 0),
        ("0u - 1", 2**32 - 1),
        ("INT_MAX + 1", -(2**31)),
        ("1 << 33", 2),
        ("-8 >> 1", -4),
        ("(uchar)-1", 255),
        ("(int)-2.9f", -2),
        ("0 && n", 0),
        ("1 ? 2 : n", 2),
        ("0 ?: 5", 5),
        ("16777216.0f + 1", 16777216.0),
        ("1 / -0.0f", -math.inf),
        ("(int2)(1, 5) < 3", (-1, 0)),
        ("(int2)(-1, 1) ? 10 : 20", (10, 20)),
        ("(uchar2)(200, 1) << 9", (144, 2)),
    ],
)
def test_constants_fold_as_the_device_computes(text, value):
    assert folded(text) == value


@pytest.mark.parametrize("text", ["n", "k", "1 / 0", "n && 0", "(1, 2)", "abs(1)"])
def test_what_is_not_a_constant_has_no_value(text):
    assert folded(text) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k + table[2]", 10),
        ("table[1] + table[3]", 0),
        ("pair.b.y", 3.0),
        ("table[4]", None),
        ("changing", None),
    ],
)
def test_variables_that_cannot_change_fold_on_request(text, value):
    assert folded(text, through_variables=True) == value


def test_conversions_to_integers_wrap_or_saturate():
    cases = (200, CHAR), (-1, UINT), (1e30, INT), (math.nan, INT), (0.5, BOOL)
    assert [convert(*case) for case in cases] == [-56, 2**32 - 1, 2**31 - 1, 0, 1]


@pytest.mark.parametrize(("type_", "dtype"), [(FLOAT, np.float32), (HALF, np.float16)])
def test_rounding_to_nearest_agrees_with_numpy(type_, dtype):
    generator, limits = random.Random(1), np.finfo(dtype)
    exponents = limits.minexp - limits.nmant - 2, limits.maxexp + 2
    values = [
        math.ldexp(generator.uniform(-1, 1), generator.randint(*exponents)) for _ in range(2000)
    ]
    with np.errstate(over="ignore"):
        assert [round_float(value, type_) for value in values] == np.array(values).astype(
            dtype
        ).tolist()


@pytest.mark.parametrize(
    ("mode", "third", "huge"),
    [
        ("rte", -0x555 / 4096, math.inf),
        ("rtz", -0x555 / 4096, 65504),
        ("rtp", -0x555 / 4096, math.inf),
        ("rtn", -0x556 / 4096, 65504),
    ],
)
def test_directed_rounding_goes_its_own_way(mode, third, huge):
    assert round_float(Fraction(-1, 3), HALF, mode) == third
    assert round_float(1e6, HALF, mode) == huge
