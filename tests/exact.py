"""OpenCL's scalar types as NumPy's, their awkward values, and exact rounding to them."""

import math
from fractions import Fraction

import numpy as np

INTEGERS = {
    "char": np.int8, "uchar": np.uint8, "short": np.int16, "ushort": np.uint16,
    "int": np.int32, "uint": np.uint32, "long": np.int64, "ulong": np.uint64,
}  # fmt: skip
FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
DTYPES = INTEGERS | FLOATS
MODES = ("rte", "rtz", "rtp", "rtn")


def wrapped(values, name):
    """Python integers, modulo the size of an integer type."""
    return np.array([int(value) % 2**64 for value in values], np.uint64).astype(INTEGERS[name])


def saturated(values, name):
    limits = np.iinfo(INTEGERS[name])
    return wrapped([min(max(value, int(limits.min)), int(limits.max)) for value in values], name)


def random_bits(name, shape, seed=0):
    size = int(np.prod(shape)) * np.dtype(DTYPES[name]).itemsize
    return (
        np.frombuffer(np.random.default_rng(seed).bytes(size), DTYPES[name]).reshape(shape).copy()
    )


def corners(name):
    """The few values at which arithmetic on a type goes wrong."""
    if name in INTEGERS:
        top = 2 ** (np.iinfo(INTEGERS[name]).bits - 1)
        root = math.isqrt(top)
        return wrapped([0, 1, 2, 7, -1, -2, top - 2, top - 1, top, top + 1, root, -root - 1], name)
    info = np.finfo(FLOATS[name])
    sizes = [0, info.smallest_subnormal, info.tiny, 1, 1 + info.eps, 3, info.max, np.inf, np.nan]
    return np.array([*sizes, *(-np.array(sizes))], FLOATS[name])


def grid(values, count):
    """`count` arrays that together hold every combination of the values."""
    return [axis.ravel() for axis in np.meshgrid(*[values] * count)]


def rounded(value, name, mode):
    """A Python number or fraction, rounded once to a floating-point type."""
    dtype, info = FLOATS[name], np.finfo(FLOATS[name])
    if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return dtype(value)
    size, sign = abs(Fraction(value)), -1 if value < 0 else 1
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    outward = mode == ("rtp" if sign > 0 else "rtn")
    size = step * (round if mode == "rte" else math.ceil if outward else math.floor)(size / step)
    if size > float(info.max):
        size = math.inf if outward or mode == "rte" else info.max
    return dtype(math.copysign(float(size), sign))
