import numpy as np
import pytest
from exact import random_bits


@pytest.mark.parametrize(("name", "unsigned"), [("char", "uchar"), ("half", "ushort"),
                                                ("double", "ulong")])  # fmt: skip
def test_shuffles_use_only_the_low_bits_of_the_mask(expect, name, unsigned):
    x, y = random_bits(name, (20, 16), 1), random_bits(name, (20, 16), 2)
    mask = random_bits(unsigned, (20, 8))

    def picked(source, indices):
        return np.take_along_axis(source, (indices % source.shape[1]).astype(int), 1)

    expect(
        {
            "shuffle(x, mask)": picked(x, mask),
            "shuffle(x.s01, mask)": picked(x[:, :2], mask),
            "shuffle2(x, y, mask.s01)": picked(np.hstack([x, y]), mask[:, :2]),
            "shuffle2(x.s0123, y.s0123, mask)": picked(np.hstack([x[:, :4], y[:, :4]]), mask),
            f"shuffle(x.lo, ({unsigned}4)(7, 0, 9, 2))": x[:, [7, 0, 1, 2]],
        },
        x=x,
        y=y,
        mask=mask,
    )
