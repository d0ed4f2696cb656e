import numpy as np
import pytest
from exact import FLOATS, corners, grid


@pytest.mark.parametrize("name", FLOATS)
def test_exact_common_functions(expect, name):
    x, y, z = grid(corners(name), 3)
    zeros = (x == 0) & (y == 0)  # either sign may come back
    clamped = np.fmin(np.fmax(x, y), z)
    expect(
        {
            "min(x, y)": np.ma.array(np.fmin(x, y), mask=zeros),
            "max(x, y)": np.ma.array(np.fmax(x, y), mask=zeros),
            "clamp(x, y, z)": np.ma.array(clamped, mask=(y > z) | (clamped == 0)),
            "step(x, y)": (~(y < x)).astype(x.dtype),
            "sign(x)": np.where(np.isnan(x), 0, np.where(x == 0, x, np.sign(x))).astype(x.dtype),
        },
        x=x,
        y=y,
        z=z,
    )


@pytest.mark.parametrize("name", FLOATS)
def test_blends_and_angles(expect, name):
    v = (np.arange(-20, 44).reshape(16, 4) / 16).astype(FLOATS[name])
    wide = v.astype(np.float64)
    t = np.clip(wide / 2, 0, 1)
    cases = {
        f"mix(v, ({name}4)(5), ({name})0.25f)": wide + (5 - wide) / 4,
        f"mix(({name}4)(1), ({name}4)(3), v)": 1 + 2 * wide,
        f"smoothstep(({name})0, ({name})2, v)": t * t * (3 - 2 * t),
        f"step(({name})1, v)": wide >= 1,
        "degrees(v)": np.degrees(wide),
        "radians(v)": np.radians(wide),
    }
    expect({text: values.astype(v.dtype) for text, values in cases.items()}, ulps=2, v=v)
