"""Seeded arguments: special values, the places where functions are hard, and random ones."""

import zlib

import numpy as np

from .reference import INT, PI

# The float and the double that lie closest to a multiple of pi / 2.
NEAREST_TO_AXIS = [16367173 * 2.0**72, 6381956970095103 * 2.0**797]
WHOLE_NUMBERS = [0, 1, 2, 3, 4, 5, 7, 8, 9, 24, 127, 150, 277, 1075, 2100, 2**24 + 1, INT.max]


def special(dtype):
    info = np.finfo(dtype)
    whole = 2.0**info.nmant  # from here on there are no fractions
    values = [0, info.smallest_subnormal, info.tiny, 0.25, 0.5, 1 - info.epsneg, 1, 1 + info.eps]
    values += [1.5, 2, 2.5, 3, whole - 0.5, whole + 1, 2 * whole, info.max, np.inf, np.nan]
    values = np.array(values, dtype)
    bits = values.view(f"u{values.itemsize}")
    signalling = (bits[-2:-1] + 1).view(dtype)  # the number after infinity
    return np.concatenate([values, -values, signalling])


def _nudged(random, values, dtype):
    """Each within a few representable numbers of where it was."""
    bits = np.asarray(values).astype(dtype).view(f"i{np.dtype(dtype).itemsize}")
    return (bits + random.integers(-3, 4, len(bits)).astype(bits.dtype)).view(dtype)


def _mixed(random, dtype, span, count):
    info = np.finfo(dtype)
    top, bottom = float(info.maxexp), float(info.minexp)
    rates = np.log([np.e, 2, 10])[:, None]
    edges = np.log(2) * np.array([top, top + 1, bottom, bottom - info.nmant - 1]) / rates
    marks = [*edges.ravel(), *NEAREST_TO_AXIS, 0.5, 1, 2**0.5, 0.5**0.5, np.log(2) / 2, info.tiny]
    sizes = np.exp2(random.uniform(0, info.nmant + 2, count))
    kinds = [
        random.integers(0, 256, count * info.bits // 8, np.uint8).view(dtype),
        random.uniform(0, span, count),
        random.uniform(0, 2, count),
        random.uniform(0, top * 1.2, count) * random.choice([0.3, 0.7, 1], count),
        np.exp2(random.uniform(-info.nmant - 4, info.nmant + 4, count)),
        1 + random.uniform(-1, 1, count) / sizes,
        _nudged(random, np.rint(sizes) * PI / 2, dtype),
        _nudged(random, np.rint(sizes) / 2, dtype),
        _nudged(random, random.choice(marks, count), dtype),
    ]
    picked = random.choice(len(kinds), count, p=np.array([6, 4, 3, 2, 3, 2, 1, 1, 1]) / 23)
    values = np.choose(picked, [kind.astype(dtype) for kind in kinds])
    return np.where(random.random(count) < 0.5, -values, values)


def arguments(function, dtype, count, seed):
    """`count` values for each of x, y, z and n."""
    random = np.random.default_rng([seed, zlib.crc32(function.name.encode())])
    x, y, z = (_mixed(random, dtype, function.span, count) for _ in range(3))
    n = np.rint(np.exp2(random.uniform(-1, random.choice([4, 12, 31], count))) - 1).astype(np.int32)
    n *= random.choice(np.int32([-1, 1]), count)
    info, chosen = np.finfo(dtype), random.random(count) < 0.5
    if "pow" in function.name:  # results over the whole range, rather than mostly 0 or infinity
        power = random.uniform(info.minexp - info.nmant, info.maxexp, count) / np.log2(
            abs(x), dtype=float
        )
        y = np.where(chosen, np.where(x < 0, np.rint(power), power).astype(dtype), y)
        n = np.where(chosen & (abs(power) < INT.max), power, n).astype(np.int32)
    elif function.name == "fma":  # sums that cancel
        z = np.where(chosen, _nudged(random, -x * y, dtype), z)

    corners = special(dtype)
    if "n" in function.inputs:
        grid = np.meshgrid(corners, [*WHOLE_NUMBERS, *(-k for k in WHOLE_NUMBERS), INT.min])
    elif "y" in function.inputs:
        grid = list(np.meshgrid(corners, corners))
        grid.append(random.choice(corners, grid[0].shape))
    elif info.bits == 16 and count >= 2**16:
        grid = [np.arange(2**16, dtype=np.uint16).view(dtype)]
    else:
        grid = [corners]
    columns = {"x": x, "y": y, "z": z, "n": n}
    for name, values in zip(function.inputs, grid, strict=False):
        columns[name][: values.size] = values.ravel()
    if function.domain:
        low, high = function.domain
        for column in (x, y, z):
            outside = ~((column >= low) & (column <= high))
            column[outside] = random.uniform(low, high, outside.sum())
    return columns
