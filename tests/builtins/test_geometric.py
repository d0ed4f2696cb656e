import math

import numpy as np
import pytest
from exact import FLOATS


def lengths(rows):
    return np.array([math.hypot(*row) for row in rows.tolist()])


@pytest.mark.parametrize("name", FLOATS)
@np.errstate(over="ignore", under="ignore")
def test_lengths_neither_overflow_nor_underflow(expect, name):
    dtype, info = FLOATS[name], np.finfo(FLOATS[name])
    exponents = np.arange(info.minexp - info.nmant, info.maxexp - 2)[:, None]
    base = np.random.default_rng(0).uniform(1, 2, (len(exponents), 4)) * [1, -1, 0.01, 1]
    p = np.ldexp(base, exponents).astype(dtype)
    unscaled = np.ldexp(p.astype(np.float64), -exponents)
    cases = {"length(p.x)": abs(p[:, 0]), "normalize(p.y)": np.full(len(p), -1)}
    for width in (2, 3, 4):
        part = "p." + "xyzw"[:width]
        cases[f"length({part})"] = lengths(p[:, :width])
        cases[f"distance({part}, -{part})"] = lengths(2 * p[:, :width].astype(np.float64))
        cases[f"normalize({part})"] = unscaled[:, :width] / lengths(unscaled[:, :width])[:, None]
    expect({text: values.astype(dtype) for text, values in cases.items()}, ulps=4, p=p)


@pytest.mark.parametrize("name", ["float", "double"])
def test_zeros_infinities_and_nans(expect, name):
    inf, nan, dtype = np.inf, np.nan, FLOATS[name]
    p = np.array([[0, -0.0], [-inf, 5], [inf, -inf], [nan, 1], [inf, nan]], dtype)
    unit = [[0, -0.0], [-1, 0], [0.5**0.5, -(0.5**0.5)], [nan, nan], [nan, nan]]
    length = np.array([0, inf, inf, nan, nan], dtype)
    expect({"normalize(p)": np.array(unit, dtype), "length(p)": length}, ulps=3, p=p)


def test_products_and_fast_forms(expect):
    p, q = np.random.default_rng(1).integers(-9, 9, (2, 32, 4)).astype(np.float32)
    p[0] = 0
    cross = np.cross(p[:, :3], q[:, :3])
    cases = {
        "dot(p, q)": (p * q).sum(1),
        "dot(p.x, q.x)": p[:, 0] * q[:, 0],
        "cross(p.xyz, q.xyz)": cross,
        "cross(p, q)": np.pad(cross, ((0, 0), (0, 1))),
        "fast_length(p)": lengths(p),
        "fast_distance(p.xy, q.xy)": lengths((p - q)[:, :2]),
        "fast_normalize(p)": p / np.maximum(lengths(p), 1)[:, None],
    }
    cases = {text: values.astype(np.float32) for text, values in cases.items()}
    expect(cases, ulps=8192, p=p, q=q)
