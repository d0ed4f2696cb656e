import math

import numpy as np
import pytest
from exact import DTYPES, FLOATS, INTEGERS, MODES, corners, random_bits, rounded, saturated, wrapped

TO_INTEGER = {"": math.trunc, "_rtz": math.trunc, "_rte": round, "_rtp": math.ceil,
              "_rtn": math.floor}  # fmt: skip
SLOW = pytest.mark.slow


def near_powers_of_two(name):
    """Values around each type's limits, and around the ties of each floating-point type."""
    powers = [2**n for n in (0, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64)]
    values = [power + step for power in powers for step in (-1, 0, 1, 3)] + [65504, 65519, 65520]
    values += [2**62 + 2**38 + 1, 2**63 + 2**39 + 1, 2**63 + 2**10 + 1]  # ties, if rounded twice
    if name in INTEGERS:
        return np.concatenate([wrapped(values, name), wrapped([-v for v in values], name)])
    values += [0.25, 0.5, 1.5, 2.5, 126.5, 127.5, 128.5, 255.5, 32767.5, 2**31 - 0.5, 2**32 - 0.5]
    values += [2.0**-14, 2.0**-24, 2.0**-25, 3 * 2.0**-25, 2.0**-150, 2.0**128, 1 + 2.0**-11]
    with np.errstate(over="ignore"):
        sizes = np.array(values, np.float64).astype(FLOATS[name])
        sizes = np.concatenate([sizes, np.nextafter(sizes, 0), np.nextafter(sizes, np.inf)])
    return np.concatenate([sizes, -sizes])


def awkward(name):
    return np.concatenate([corners(name), near_powers_of_two(name), random_bits(name, 60)])


def to_floats(values):
    return {
        f"convert_{name}{suffix}(x)": np.array(
            [rounded(v, name, suffix[1:] or "rte") for v in values]
        )
        for name in FLOATS
        for suffix in TO_INTEGER
    }


@pytest.mark.parametrize(
    "source", [n if n in ("int", "ulong") else pytest.param(n, marks=SLOW) for n in INTEGERS]
)
def test_integers_wrap_saturate_and_round(expect, source):
    x = awkward(source)
    cases = to_floats(x.tolist())
    for name in INTEGERS:
        cases[f"convert_{name}(x)"] = wrapped(x.tolist(), name)
        cases[f"convert_{name}_sat(x)"] = saturated(x.tolist(), name)
        cases[f"convert_{name}_sat_rtp(x)"] = saturated(x.tolist(), name)
    expect(cases, x=x)


@pytest.mark.parametrize(
    "source", ["float", *(pytest.param(n, marks=SLOW) for n in ("double", "half"))]
)
def test_floats_round_then_saturate(expect, source):
    x = awkward(source)
    cases = to_floats(x.tolist())
    for suffix, to_integer in TO_INTEGER.items():
        whole = [to_integer(v) if math.isfinite(v) else 0 if v != v else v for v in x.tolist()]
        for name in INTEGERS:
            expected = saturated(whole, name)
            undefined = np.isnan(x) | [
                a != b for a, b in zip(expected.tolist(), whole, strict=True)
            ]
            cases[f"convert_{name}_sat{suffix}(x)"] = expected
            cases[f"convert_{name}{suffix}(x)"] = np.ma.array(expected, mask=undefined)
    expect(cases, x=x)


@np.errstate(all="ignore")
def test_every_half_widens_exactly_and_every_gap_between_halves_rounds(expect):
    h = np.arange(2**16).astype(np.uint16).view(np.float16)
    outer = np.nextafter(h, np.copysign(np.float16(np.inf), h))
    tie = (h.astype(np.float32) + outer) / 2
    skip = ~np.isfinite(tie)
    even = np.where(h.view(np.uint16) % 2 == 0, h, outer)
    cases = {
        "convert_half(tie)": even,
        "convert_half(above)": outer,
        "convert_half(below)": h,
        "convert_half_rtz(above)": h,
        "convert_half_rtp(below)": np.where(np.signbit(h), h, outer),
        "convert_half_rtn(tie)": np.where(np.signbit(h), outer, h),
    }
    cases = {text: np.ma.array(values, mask=skip) for text, values in cases.items()}
    cases |= {"(float)h": h.astype(np.float32), "convert_double(h)": h.astype(np.float64)}
    wide = tie.astype(np.float64)
    expect(cases, h=h, tie=tie, above=np.nextafter(wide, 2 * wide), below=np.nextafter(tie, 0))


def test_vectors_convert_lane_by_lane(expect):
    x = np.resize(np.float32([-300.5, -1.5, 0.1, 2.5, 254.5, 70000, np.nan]), (7, 3))
    cases = {
        "convert_uchar3_sat_rte(x)": np.resize(np.uint8([0, 0, 0, 2, 254, 255, 0]), (7, 3)),
        "convert_long3_sat_rtn(x)": np.resize(np.int64([-301, -2, 0, 2, 254, 70000, 0]), (7, 3)),
    }
    for mode in MODES:
        halves = [rounded(value, "half", mode) for value in x.ravel().tolist()]
        cases[f"convert_half3_{mode}(x)"] = np.reshape(halves, x.shape)
    expect(cases, x=x)


@pytest.mark.parametrize("size", [2, 4, pytest.param(8, marks=SLOW), pytest.param(16, marks=SLOW)])
def test_types_of_one_size_reinterpret_one_another(expect, size):
    raw = random_bits("uchar", (32, size)) & 0xFB  # no NaN, whose payload a copy may change
    views = {}
    for name, dtype in DTYPES.items():
        if size >= np.dtype(dtype).itemsize:
            view = raw.view(dtype)
            width = view.shape[1]
            views[f"{name}{width if width > 1 else ''}"] = view if width > 1 else view[:, 0]
    names = list(views)
    pairs = [(to, names[k - step]) for k, to in enumerate(names) for step in (1, 3)]
    cases = {f"as_{to}(a_{source})": views[to] for to, source in pairs}
    expect(cases, **{f"a_{name}": view for name, view in views.items()})


def test_three_components_reinterpret_as_the_first_of_four(expect):
    x = random_bits("uint", (8, 4))
    expect(
        {
            "as_int3(x)": x.view(np.int32)[:, :3],
            "as_uint4(x.xyz).xyz": x[:, :3],
            "as_ushort8(x.xyz).lo": x.view(np.uint16)[:, :4],
            "as_uchar3(x.x)": x.view(np.uint8)[:, :3],
            "as_size_t(x.zw)": x.view(np.uint64)[:, 1],
        },
        x=x,
    )
