"""The rows of the built-ins that compute a value from values: math, integers, conversions."""

from __future__ import annotations

from ..types import CHAR, FLOAT, FLOATS, INT, INTEGERS, LONG, SHORT, UINT
from .notation import ALL_WIDTHS, NUMBERS, family
from .traits import Cost

_MATH = """
gentype acos|acosh|acospi|asin|asinh|asinpi|atan|atanh|atanpi|cbrt|cosh|cospi|erf|erfc|exp|exp2|
    exp10|expm1|log|log2|log10|log1p|round|rsqrt|sinh|sinpi|sqrt|tanh|tanpi(gentype x)
gentype sin|cos|tan(gentype x) [TRIGONOMETRIC]
gentype ceil|fabs|floor|rint|trunc(gentype x) [CHEAP]
gentype lgamma|logb|tgamma(gentype x) [SERIAL]
gentype atan2|atan2pi(gentype y, gentype x)
gentype fdim|hypot|maxmag|minmag|pow|powr(gentype x, gentype y)
gentype copysign(gentype x, gentype y) [CHEAP]
gentype fmax(gentype x, gentype y) [MAX CHEAP]
gentype fmin(gentype x, gentype y) [MIN CHEAP]
gentype fmod(gentype x, gentype y) [SERIAL_IF_WIDE]
gentype nextafter|remainder(gentype x, gentype y) [SERIAL]
gentype fmax(gentype x, sgentype y) [MAX CHEAP]
gentype fmin(gentype x, sgentype y) [MIN CHEAP]
gentype fma|mad(gentype a, gentype b, gentype c) [CHEAP]
gentype fract|modf(gentype x, gentype *iptr)
gentype sincos(gentype x, gentype *cosval) [SINCOS]
gentype frexp(gentype x, intn *exponent) [SERIAL]
gentype lgamma_r(gentype x, intn *signp)
gentype remquo(gentype x, gentype y, intn *quo)
gentype pown|rootn(gentype x, intn n)
gentype ldexp(gentype x, intn n) [SERIAL_IF_WIDE]
gentype ldexp(gentype x, int n) [SERIAL_IF_WIDE]
intn ilogb(gentype x) [SERIAL]
gentype nan(ugentype nancode)
"""
_FAST = "cos|exp|exp2|exp10|log|log2|log10|recip|rsqrt|sin|sqrt|tan"
_FAST_MATH = "\n".join(
    f"gentype {'|'.join(prefix + name for name in names.split('|'))}({parameters})"
    for prefix in ("native_", "half_")
    for names, parameters in ((_FAST, "gentype x"), ("divide|powr", "gentype x, gentype y"))
)
_LIMITS = """
gentype min(gentype x, gentype y) [MIN]
gentype min(gentype x, sgentype y) [MIN]
gentype max(gentype x, gentype y) [MAX]
gentype max(gentype x, sgentype y) [MAX]
gentype clamp(gentype x, gentype low, gentype high) [CLAMP]
gentype clamp(gentype x, sgentype low, sgentype high) [CLAMP]
"""
_INTEGER = f"""{_LIMITS}\
ugentype abs(gentype x) [ABS]
ugentype abs_diff(gentype x, gentype y)
gentype add_sat(gentype x, gentype y) [ADD_SAT]
gentype sub_sat(gentype x, gentype y) [SUB_SAT]
gentype hadd|rhadd|rotate(gentype x, gentype y)
gentype mul_hi(gentype x, gentype y) [SERIAL_IF_WIDE]
gentype mad_hi|mad_sat(gentype a, gentype b, gentype c) [SERIAL_IF_WIDE]
gentype clz|popcount(gentype x)
"""
_INTEGER_24 = """
gentype mul24(gentype x, gentype y) [MULTIPLY_24]
gentype mad24(gentype x, gentype y, gentype z) [MULTIPLY_24]
"""
_COMMON = f"""{_LIMITS}\
gentype degrees|radians(gentype x)
gentype sign(gentype x) [STEP]
gentype mix(gentype x, gentype y, gentype a)
gentype mix(gentype x, gentype y, sgentype a)
gentype step(gentype edge, gentype x) [STEP]
gentype step(sgentype edge, gentype x) [STEP]
gentype smoothstep(gentype edge0, gentype edge1, gentype x) [HEAVY]
gentype smoothstep(sgentype edge0, sgentype edge1, gentype x) [HEAVY]
"""
_GEOMETRIC = """
sgentype dot|distance(gentype p, gentype q)
sgentype length(gentype p)
gentype normalize(gentype p)
"""
_CROSS = "gentype cross(gentype p, gentype q)"
_FAST_GEOMETRIC = """
sgentype fast_distance(gentype p, gentype q)
sgentype fast_length(gentype p)
gentype fast_normalize(gentype p)
"""
_CLASSIFY = """
booltype isequal|isnotequal|isgreater|isgreaterequal|isless|islessequal|islessgreater|isordered|
    isunordered(gentype x, gentype y) [TEST]
booltype isnormal|signbit(gentype x) [TEST]
booltype isfinite|isinf|isnan(gentype x) [CLASSIFY]
"""
_SELECT = """
gentype select(gentype a, gentype b, igentype c) [SELECT]
gentype select(gentype a, gentype b, ugentype c) [SELECT]
"""
_SHUFFLE = """
gentype shuffle(gentypem x, ugentype mask) [SHUFFLE SERIAL]
gentype shuffle2(gentypem x, gentypem y, ugentype mask) [SHUFFLE SERIAL]
"""
_CONVERT = "desttype convert_{type}{sat}{round}(gentype x) [CONVERT]"
_REINTERPRET = "desttype as_{type}(gentype x) [REINTERPRET]"
_WIDENABLE = tuple(element for element in INTEGERS if element.bits < 64)

ROWS = [
    *family("math", _MATH, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True, cost=Cost.HEAVY),
    *family("fast_math", _FAST_MATH, (FLOAT,), ALL_WIDTHS, lanewise=True, cost=Cost.HEAVY),
    *family("integer", _INTEGER, INTEGERS, ALL_WIDTHS, lanewise=True),
    *family("integer", "gentype ctz(gentype x)", INTEGERS, ALL_WIDTHS, lanewise=True, version=200),
    *family("integer", _INTEGER_24, (INT, UINT), ALL_WIDTHS, lanewise=True),
    *family(
        "integer", "widetype upsample(gentype hi, ugentype lo)", _WIDENABLE, ALL_WIDTHS,
        lanewise=True,
    ),
    *family("common", _COMMON, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True),
    *family("geometric", _GEOMETRIC, FLOATS, (1, 2, 3, 4), via_float=True, cost=Cost.HEAVY),
    *family("geometric", _CROSS, FLOATS, (3, 4), via_float=True, cost=Cost.HEAVY),
    *family("geometric", _FAST_GEOMETRIC, (FLOAT,), (1, 2, 3, 4), cost=Cost.HEAVY),
    *family("relational", _CLASSIFY, FLOATS, ALL_WIDTHS, lanewise=True, via_float=True),
    *family("relational", "int any|all(gentype x) [TEST]", (CHAR, SHORT, INT, LONG), ALL_WIDTHS),
    *family(
        "relational", "gentype bitselect(gentype a, gentype b, gentype c)", NUMBERS, ALL_WIDTHS,
        lanewise=True,
    ),
    *family("relational", _SELECT, NUMBERS, ALL_WIDTHS),
    *family("shuffle", _SHUFFLE, NUMBERS, (2, 4, 8, 16)),
    *family("conversions", _CONVERT, NUMBERS, ALL_WIDTHS, lanewise=True),
    *family("conversions", _REINTERPRET, NUMBERS, ALL_WIDTHS, entry="as_type"),
]  # fmt: skip
