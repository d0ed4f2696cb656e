import numpy as np
import pytest
from exact import FLOATS, corners, grid, random_bits


def truths(x, y):
    return {
        "isequal(x, y)": x == y,
        "isnotequal(x, y)": x != y,
        "isgreater(x, y)": x > y,
        "isgreaterequal(x, y)": x >= y,
        "isless(x, y)": x < y,
        "islessequal(x, y)": x <= y,
        "islessgreater(x, y)": (x < y) | (x > y),
        "isordered(x, y)": ~np.isnan(x) & ~np.isnan(y),
        "isunordered(x, y)": np.isnan(x) | np.isnan(y),
        "isfinite(x)": np.isfinite(x),
        "isinf(x)": np.isinf(x),
        "isnan(x)": np.isnan(x),
        "isnormal(x)": np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
        "signbit(x)": np.signbit(x),
    }


@pytest.mark.parametrize("name", FLOATS)
def test_truth_is_one_for_scalars_and_minus_one_for_vectors(expect, name):
    x, y = grid(corners(name), 2)
    cases = {text: truth.astype(np.int32) for text, truth in truths(x, y).items()}
    v, w = np.stack([x, y], 1), np.stack([y, -x], 1)
    for text, truth in truths(v, w).items():
        cases[text.replace("(x, y)", "(v, w)").replace("(x)", "(v)")] = -truth.astype(
            f"i{x.itemsize}"
        )
    expect(cases, x=x, y=y, v=v, w=w)


def test_relaxed_math_still_classifies_stored_values(expect):
    x = corners("float")
    cases = {"isnan(x)": np.isnan(x), "isinf(x)": np.isinf(x), "isfinite(x)": np.isfinite(x)}
    cases = {text: truth.astype(np.int32) for text, truth in cases.items()}
    expect(cases, options="-cl-fast-relaxed-math", x=x)


@pytest.mark.parametrize(("name", "signed"), [("uchar", "char"), ("half", "short"),
                                              ("float", "int"), ("double", "long")])  # fmt: skip
def test_selection_is_by_top_bit_except_for_scalars(expect, name, signed):
    a, b, c = (
        random_bits(name, (64, 3), 1),
        random_bits(name, (64, 3), 2),
        random_bits(signed, (64, 3)),
    )
    c[::5, 0] = 0
    mixed = a.view(c.dtype) & ~c | b.view(c.dtype) & c
    expect(
        {
            "select(a, b, c)": np.where(c < 0, b, a),
            f"select(a, b, as_u{signed}3(c))": np.where(c < 0, b, a),
            "select(a.x, b.x, c.x)": np.where(c != 0, b, a)[:, 0],
            f"bitselect(a, b, as_{name}3(c))": mixed.view(a.dtype),
            "any(c)": (c < 0).any(1).astype(np.int32),
            "all(c)": (c < 0).all(1).astype(np.int32),
            "any(c.x) + all(c.x)": 2 * (c[:, 0] < 0).astype(np.int32),
        },
        a=a,
        b=b,
        c=c,
    )
