"""Built-ins that compute a value from values."""

from __future__ import annotations

from ..types import CHAR, DOUBLE, FLOAT, FLOATS, HALF, INT, INTEGERS, LONG, SHORT, UINT
from .notation import ALL_WIDTHS, NUMBERS, family

_MATH = """
gentype acos|acosh|acospi|asin|asinh|asinpi|atan|atanh|atanpi|cbrt|ceil|cos|cosh|cospi|erf|erfc|
    exp|exp2|exp10|expm1|fabs|floor|lgamma|log|log2|log10|log1p|logb|rint|round|rsqrt|sin|sinh|
    sinpi|sqrt|tan|tanh|tanpi|tgamma|trunc(gentype x)
gentype atan2|atan2pi(gentype y, gentype x)
gentype copysign|fdim|fmax|fmin|fmod|hypot|maxmag|minmag|nextafter|pow|powr|
    remainder(gentype x, gentype y)
gentype fmax|fmin(gentype x, sgentype y)
gentype fma|mad(gentype a, gentype b, gentype c)
gentype fract|modf(gentype x, gentype *iptr)
gentype sincos(gentype x, gentype *cosval)
gentype frexp(gentype x, intn *exponent)
gentype lgamma_r(gentype x, intn *signp)
gentype remquo(gentype x, gentype y, intn *quo)
gentype ldexp|pown|rootn(gentype x, intn n)
gentype ldexp(gentype x, int n)
intn ilogb(gentype x)
gentype nan(ugentype nancode)
"""
_FAST = "cos|exp|exp2|exp10|log|log2|log10|recip|rsqrt|sin|sqrt|tan"
_FAST_MATH = "\n".join(
    f"gentype {'|'.join(prefix + name for name in names.split('|'))}({parameters})"
    for prefix in ("native_", "half_")
    for names, parameters in ((_FAST, "gentype x"), ("divide|powr", "gentype x, gentype y"))
)
_INTEGER = """
ugentype abs(gentype x)
ugentype abs_diff(gentype x, gentype y)
gentype add_sat|sub_sat|hadd|rhadd|mul_hi|rotate|min|max(gentype x, gentype y)
gentype min|max(gentype x, sgentype y)
gentype clamp(gentype x, gentype low, gentype high)
gentype clamp(gentype x, sgentype low, sgentype high)
gentype mad_hi|mad_sat(gentype a, gentype b, gentype c)
gentype clz|popcount(gentype x)
"""
_INTEGER_24 = """
gentype mul24(gentype x, gentype y)
gentype mad24(gentype x, gentype y, gentype z)
"""
_COMMON = """
gentype clamp(gentype x, gentype low, gentype high)
gentype clamp(gentype x, sgentype low, sgentype high)
gentype degrees|radians|sign(gentype x)
gentype min|max(gentype x, gentype y)
gentype min|max(gentype x, sgentype y)
gentype mix(gentype x, gentype y, gentype a)
gentype mix(gentype x, gentype y, sgentype a)
gentype step(gentype edge, gentype x)
gentype step(sgentype edge, gentype x)
gentype smoothstep(gentype edge0, gentype edge1, gentype x)
gentype smoothstep(sgentype edge0, sgentype edge1, gentype x)
"""
_GEOMETRIC = """
sgentype dot|distance(gentype p, gentype q)
sgentype length(gentype p)
gentype normalize(gentype p)
"""
_FAST_GEOMETRIC = """
sgentype fast_distance(gentype p, gentype q)
sgentype fast_length(gentype p)
gentype fast_normalize(gentype p)
"""
_CLASSIFY = """
booltype isequal|isnotequal|isgreater|isgreaterequal|isless|islessequal|islessgreater|isordered|
    isunordered(gentype x, gentype y)
booltype isfinite|isinf|isnan|isnormal|signbit(gentype x)
"""
_SELECT = """
gentype select(gentype a, gentype b, igentype c)
gentype select(gentype a, gentype b, ugentype c)
"""
_SHUFFLE = """
gentype shuffle(gentypem x, ugentype mask)
gentype shuffle2(gentypem x, gentypem y, ugentype mask)
"""

ROWS = [
    *family("math", _MATH, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True),
    *family("fast_math", _FAST_MATH, (FLOAT,), ALL_WIDTHS, lanewise=True),
    *family("integer", _INTEGER, INTEGERS, ALL_WIDTHS, lanewise=True),
    *family("integer", "gentype ctz(gentype x)", INTEGERS, ALL_WIDTHS, lanewise=True, version=200),
    *family("integer", _INTEGER_24, (INT, UINT), ALL_WIDTHS, lanewise=True),
    *family(
        "integer", "widetype upsample(gentype hi, ugentype lo)", INTEGERS[:6], ALL_WIDTHS,
        lanewise=True,
    ),
    *family("common", _COMMON, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True),
    *family("geometric", _GEOMETRIC, (FLOAT, DOUBLE, HALF), (1, 2, 3, 4), via_float=True),
    *family("geometric", "gentype cross(gentype p, gentype q)", FLOATS, (3, 4), via_float=True),
    *family("geometric", _FAST_GEOMETRIC, (FLOAT,), (1, 2, 3, 4)),
    *family("relational", _CLASSIFY, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True),
    *family("relational", "int any|all(gentype x)", (CHAR, SHORT, INT, LONG), ALL_WIDTHS),
    *family(
        "relational", "gentype bitselect(gentype a, gentype b, gentype c)", NUMBERS, ALL_WIDTHS,
        lanewise=True,
    ),
    *family("relational", _SELECT, NUMBERS, ALL_WIDTHS),
    *family("shuffle", _SHUFFLE, NUMBERS, (2, 4, 8, 16)),
    *family(
        "conversions", "desttype convert_{type}{sat}{round}(gentype x)", NUMBERS, ALL_WIDTHS,
        lanewise=True,
    ),
    *family("conversions", "desttype as_{type}(gentype x)", NUMBERS, ALL_WIDTHS, entry="as_type"),
]  # fmt: skip
