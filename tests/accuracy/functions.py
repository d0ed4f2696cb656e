"""Every math built-in: how to call it, its reference, and the specification's bound in ulp."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import reference as ref

TYPES = {"float": np.float32, "double": np.float64, "half": np.float16}
ROUNDED = 0.5  # correctly rounded


@dataclass(frozen=True)
class Function:
    name: str
    bound: float | None  # None where the specification sets none
    half_bound: float | None
    reference: Callable
    arguments: str = "x"  # `n` is an int; `second` and `number` are where a result is stored
    span: float = 10  # a share of the arguments is spread evenly over [-span, span]
    typed: bool = False  # the reference also takes the dtype
    domain: tuple[float, float] | None = None  # if only these arguments have to work

    @property
    def inputs(self):
        return [name for name in self.arguments.split() if len(name) == 1]

    @property
    def fast(self):
        return self.name.startswith(("half_", "native_"))

    def bound_for(self, type_name):
        if type_name == "half":
            return self.half_bound
        return ROUNDED if (self.name, type_name) == ("sqrt", "double") else self.bound


def _exact(name, reference, arguments="x", **more):
    return Function(name, 0, 0, reference, arguments, **more)


def _nextafter(x, y, dtype):
    return np.where(x == y, y, np.nextafter(x.astype(dtype), y.astype(dtype)))


def _ldexp(x, n):
    return np.ldexp(x, np.clip(n, -5000, 5000).astype(int))


def _lgamma(x, dtype):
    return ref.lgamma_r(x, dtype)[0]


_FULL = [
    Function("acos", 4, 2, np.arccos, span=1),
    Function("acosh", 4, 2, np.arccosh, span=3),
    Function("acospi", 5, 2, lambda x: np.arccos(x) / ref.PI, span=1),
    Function("asin", 4, 2, np.arcsin, span=1),
    Function("asinh", 4, 2, np.arcsinh),
    Function("asinpi", 5, 2, lambda x: np.arcsin(x) / ref.PI, span=1),
    Function("atan", 5, 2, np.arctan),
    Function("atan2", 6, 2, np.arctan2, "x y"),
    Function("atan2pi", 6, 2, lambda x, y: np.arctan2(x, y) / ref.PI, "x y"),
    Function("atanh", 5, 2, np.arctanh, span=1),
    Function("atanpi", 5, 2, lambda x: np.arctan(x) / ref.PI),
    Function("cbrt", 2, 2, np.cbrt),
    _exact("ceil", np.ceil),
    _exact("copysign", np.copysign, "x y"),
    Function("cos", 4, 2, np.cos, span=1000),
    Function("cosh", 4, 2, np.cosh),
    Function("cospi", 4, 2, ref.cospi),
    Function("erf", 16, 4, ref.erf, span=6, typed=True),
    Function("erfc", 16, 4, ref.erfc, span=28, typed=True),
    Function("exp", 3, 2, np.exp),
    Function("exp10", 3, 2, lambda x: 10**x),
    Function("exp2", 3, 2, np.exp2),
    Function("expm1", 3, 2, np.expm1),
    _exact("fabs", np.fabs),
    Function("fdim", ROUNDED, ROUNDED, lambda x, y: np.where(x <= y, 0, x - y), "x y"),
    _exact("floor", np.floor),
    Function("fma", ROUNDED, ROUNDED, ref.fma, "x y z"),
    _exact("fmax", np.fmax, "x y"),
    _exact("fmin", np.fmin, "x y"),
    _exact("fmod", np.fmod, "x y"),
    Function("fract", ROUNDED, ROUNDED, ref.fract, "x second", typed=True),
    _exact("frexp", ref.frexp, "x number"),
    Function("hypot", 4, 2, np.hypot, "x y"),
    _exact("ilogb", ref.ilogb),
    Function("ldexp", ROUNDED, ROUNDED, _ldexp, "x n"),
    Function("lgamma", None, None, _lgamma, typed=True),
    Function("lgamma_r", None, None, ref.lgamma_r, "x number", typed=True),
    Function("log", 3, 2, np.log),
    Function("log10", 3, 2, np.log10),
    Function("log1p", 2, 2, np.log1p, span=1),
    Function("log2", 3, 2, np.log2),
    _exact("logb", ref.logb),
    Function("mad", None, None, lambda x, y, z: x * y + z, "x y z", domain=(0.1, 100)),
    _exact("maxmag", lambda x, y: ref.by_magnitude(x, y, np.fmax), "x y"),
    _exact("minmag", lambda x, y: ref.by_magnitude(x, y, np.fmin), "x y"),
    _exact("modf", np.modf, "x second"),
    _exact("nextafter", _nextafter, "x y", typed=True),
    Function("pow", 16, 4, np.power, "x y"),
    Function("pown", 16, 4, np.power, "x n"),
    Function("powr", 16, 4, ref.powr, "x y"),
    _exact("remainder", lambda x, y: ref.remquo(x, y)[0], "x y"),
    _exact("remquo", ref.remquo, "x y number"),
    _exact("rint", np.rint),
    Function("rootn", 16, 4, ref.rootn, "x n"),
    _exact("round", lambda x: np.trunc(x + np.copysign(0.5, x))),
    Function("rsqrt", 2, 1, lambda x: 1 / np.sqrt(x)),
    Function("sin", 4, 2, np.sin, span=1000),
    Function("sincos", 4, 2, lambda x: (np.sin(x), np.cos(x)), "x second", span=1000),
    Function("sinh", 4, 2, np.sinh),
    Function("sinpi", 4, 2, ref.sinpi),
    Function("sqrt", 3, ROUNDED, np.sqrt),
    Function("tan", 5, 2, np.tan, span=1000),
    Function("tanh", 5, 2, np.tanh),
    Function("tanpi", 6, 2, lambda x: ref.sinpi(x) / ref.cospi(x)),
    Function("tgamma", 16, 4, ref.tgamma, span=180, typed=True),
    _exact("trunc", np.trunc),
]
_RELATED = {f.name: f for f in _FULL} | {
    "divide": Function("divide", None, None, np.divide, "x y"),
    "recip": Function("recip", None, None, np.reciprocal),
}


def _fast_forms(name):
    """`native_*` has no bound and no special values, so it is measured away from its zeros."""
    full, circular = _RELATED[name], name in ("cos", "sin", "tan")
    domain = (-65536, 65536) if circular else None
    yield Function(f"half_{name}", 8192, None, full.reference, full.arguments, domain=domain)
    domain = (0.1, 1.4) if circular else (1.5, 20)
    yield Function(f"native_{name}", None, None, full.reference, full.arguments, domain=domain)


_FAST = "cos divide exp exp10 exp2 log log10 log2 powr recip rsqrt sin sqrt tan"
FUNCTIONS = {f.name: f for f in _FULL} | dict(
    sorted((f.name, f) for name in _FAST.split() for f in _fast_forms(name))
)


def functions_of(type_name):
    return [f for f in FUNCTIONS.values() if type_name == "float" or not f.fast]
