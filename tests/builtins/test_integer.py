import numpy as np
import pytest
from exact import INTEGERS, corners, grid, random_bits, saturated, wrapped


@pytest.mark.parametrize("name", INTEGERS)
def test_integer_functions_match_unbounded_arithmetic(expect, name):
    x, y, z = (
        np.concatenate([column, random_bits(name, 300, seed)])
        for seed, column in enumerate(grid(corners(name), 3))
    )
    bits, unsigned = x.itemsize * 8, "u" + name.removeprefix("u")
    rows = list(zip(x.tolist(), y.tolist(), z.tolist(), strict=True))

    def digits(value):
        return f"{value % 2**bits:0{bits}b}"

    def each(function, fit=wrapped, result=name):
        return fit([function(*row) for row in rows], result)

    cases = {
        "abs(x)": each(lambda x, y, z: abs(x), result=unsigned),
        "abs(x) / 2": each(lambda x, y, z: abs(x) // 2, result=unsigned),
        "abs_diff(x, y)": each(lambda x, y, z: abs(x - y), result=unsigned),
        "add_sat(x, y)": each(lambda x, y, z: x + y, saturated),
        "sub_sat(x, y)": each(lambda x, y, z: x - y, saturated),
        "mad_sat(x, y, z)": each(lambda x, y, z: x * y + z, saturated),
        "hadd(x, y)": each(lambda x, y, z: (x + y) // 2),
        "rhadd(x, y)": each(lambda x, y, z: (x + y + 1) // 2),
        "mul_hi(x, y)": each(lambda x, y, z: x * y >> bits),
        "mad_hi(x, y, z)": each(lambda x, y, z: (x * y >> bits) + z),
        "rotate(x, y)": each(lambda x, y, z: int((digits(x) * 2)[y % bits :][:bits], 2)),
        "min(x, y)": np.minimum(x, y),
        "max(x, y)": np.maximum(x, y),
        "clamp(x, y, z)": np.ma.array(np.minimum(np.maximum(x, y), z), mask=y > z),
        "clz(x)": each(lambda x, y, z: bits - len(digits(x).lstrip("0"))),
        "ctz(x)": each(lambda x, y, z: bits - len(digits(x).rstrip("0"))),
        "popcount(x)": each(lambda x, y, z: digits(x).count("1")),
    }
    if bits < 64:
        wide = list(INTEGERS)[list(INTEGERS).index(name) + 2]
        joined = each(lambda x, y, z: x * 2**bits + y % 2**bits, result=wide)
        cases[f"upsample(x, ({unsigned})y)"] = joined
    if bits == 32:
        cases["mul24(x >> 8, y >> 8)"] = each(lambda x, y, z: (x >> 8) * (y >> 8))
        cases["mad24(x >> 8, y >> 8, z)"] = each(lambda x, y, z: (x >> 8) * (y >> 8) + z)
    expect(cases, options="-cl-std=CL2.0", x=x, y=y, z=z)


def test_vector_forms_take_scalar_bounds_and_keep_the_element_type(expect):
    x, u = random_bits("short", (16, 8)), random_bits("uint", 16)
    expect(
        {
            "clamp(x, (short)-9000, (short)9000)": np.clip(x, -9000, 9000),
            "max(x.s012, (short)5)": np.maximum(x[:, :3], 5),
            "abs(x)": np.abs(x).view(np.uint16),
            "upsample(x.lo, as_ushort4(x.hi))": x[:, :4].astype(np.int32) << 16
            | x[:, 4:].view(np.uint16),
            "clz(u) - 33 > 0 && popcount(u) - 33 > 0": np.ones(16, np.int32),
        },
        x=x,
        u=u,
    )
