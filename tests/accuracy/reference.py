"""What each function should return, in `longdouble`, with the special values that OpenCL sets.

NumPy gives most. Exact functions that it lacks use fractions, and the error and gamma functions
use mpmath for `double`, or Python's own `double` functions for the narrower types.
"""

import math
from fractions import Fraction

import mpmath
import numpy as np

WIDE = np.longdouble
PI = 4 * np.arctan(WIDE(1))
INT = np.iinfo(np.int32)


def _widen(value):
    """A Fraction, rounded."""
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    scaled = value / Fraction(2) ** exponent
    return np.ldexp(WIDE(float(scaled)) + WIDE(float(scaled - Fraction(float(scaled)))), exponent)


def _finite(*columns):
    """The index and the exact values of each case whose arguments are all finite."""
    for i in np.flatnonzero(np.isfinite(columns).all(axis=0)):
        yield i, *(Fraction(float(column[i])) for column in columns)


def fma(a, b, c):
    result = a * b + c
    for i, x, y, z in _finite(a, b, c):
        if x and y:
            result[i] = _widen(x * y + z)
    return result


def remquo(x, y):
    rest, quotient = np.fmod(x, y), np.zeros(len(x), int)
    for i, top, bottom in _finite(x, y):
        if bottom:
            whole = round(top / bottom)
            rest[i] = float(top - whole * bottom) or math.copysign(0, x[i])
            quotient[i] = abs(whole) % 128 * (1 if whole > 0 else -1)
    return rest, quotient


def sinpi(x):
    whole = np.rint(x)
    sine = np.sin((x - whole) * PI) * np.where(np.fmod(whole, 2) == 0, 1, -1)
    return np.where(sine == 0, np.copysign(0, x), sine)


def cospi(x):
    return np.sin((0.5 - abs(x - 2 * np.rint(x / 2))) * PI)


def powr(x, y):
    undefined = (x < 0) | np.isnan(x) | np.isnan(y) | ((x == 1) & np.isinf(y))
    undefined |= ((x == 0) | np.isinf(x)) & (y == 0)
    return np.where(undefined, np.nan, abs(x) ** y)


def rootn(x, n):
    magnitude, exponent = np.frexp(abs(x))
    whole = np.trunc(exponent / np.where(n == 0, 1, n))  # taken out, or 1 / n would cost 10 bits
    root = np.ldexp(
        np.ldexp(magnitude, (exponent - whole * n).astype(int)) ** (1 / n), whole.astype(int)
    )
    even = np.where((x < 0) | (n == 0), np.nan, root)
    return np.where(n % 2 == 1, np.copysign(root, x), even)


def fract(x, dtype):
    part = np.minimum(x - np.floor(x), np.nextafter(dtype(1), dtype(0)))
    return np.where((x == 0) | np.isinf(x), np.copysign(0, x), part), np.floor(x)


def frexp(x):
    fraction, exponent = np.frexp(x)
    return fraction, np.where(np.isfinite(x), exponent, 0)


def logb(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x)))


def ilogb(x):
    return np.clip(np.nan_to_num(logb(x), nan=INT.max), INT.min, INT.max)


def by_magnitude(x, y, pick):
    chosen = pick(abs(x), abs(y))
    return np.where(abs(x) == abs(y), pick(x, y), np.where(chosen == abs(x), x, y))


def _special(x, dtype, usual, limits, quick, exact):
    """`limits` where the argument is not `usual`."""
    result = np.array(limits, WIDE)
    for i in np.flatnonzero(usual):
        if dtype == np.float64:
            with mpmath.workprec(70):
                fraction, exponent = mpmath.frexp(exact(float(x[i])))
                high = float(fraction)
                result[i] = np.ldexp(WIDE(high) + WIDE(float(fraction - high)), exponent)
        else:
            result[i] = quick(x[i])
    return result


def erf(x, dtype):
    limits = np.where(x == 0, x, np.sign(x))
    return _special(x, dtype, (abs(x) < 8) & (x != 0), limits, math.erf, mpmath.erf)


def erfc(x, dtype):
    return _special(x, dtype, (x > -8) & (x < 28), 1 - np.sign(x), math.erfc, mpmath.erfc)


def _gamma_sign(x):
    return np.where(x > 0, 1, np.where(x == np.floor(x), 0, np.where(np.floor(x) % 2 == 1, -1, 1)))


def tgamma(x, dtype):
    sign = _gamma_sign(x)
    limits = np.where(x > 0, np.inf, np.where(x < 0, sign * 0.0, 1 / x))
    limits[(x < 0) & (sign == 0)] = np.nan
    usual = (abs(x) < (200 if dtype == np.float64 else 170)) & (sign != 0)
    return _special(x, dtype, usual, limits, math.gamma, mpmath.gamma)


def lgamma_r(x, dtype):
    sign, limits = _gamma_sign(x), np.where(np.isnan(x), x, np.inf)
    usual = np.isfinite(x) & (sign != 0)
    value = _special(x, dtype, usual, limits, math.lgamma, lambda v: mpmath.loggamma(v).real)
    return value, sign
