"""The facts that tell one target's language from the other's."""

from __future__ import annotations

from collections.abc import Mapping

from ..language.classes import frozen


@frozen
class Dialect:
    name: str  # also its folder of templates
    scalars: Mapping[str, str]  # by OpenCL name
    vectors: Mapping[str, str]  # the target's own types, where their layout is OpenCL's
    functions: frozenset[str]  # built-ins whose scalar forms it has under OpenCL's name, but half's
    overloads: bool  # it has overloaded functions and operators
    inline: str  # what stands before a helper function
    table: str  # what stands before a helper's constant data


_CUDA_SCALARS = {
    "bool": "bool",
    "char": "signed char",  # plain `char` is unsigned on Arm
    "uchar": "unsigned char",
    "short": "short",
    "ushort": "unsigned short",
    "int": "int",
    "uint": "unsigned int",
    "long": "long long",  # `long` has 32 bits on Windows
    "ulong": "unsigned long long",
    "longlong": "cl_int128",  # NVRTC has `__int128` only with a flag, and only on Linux
    "ulonglong": "cl_uint128",
    "half": "__half",
    "float": "float",
    "double": "double",
}
_CUDA_WORDS = ("char", "uchar", "short", "ushort", "int", "uint", "float")
_CUDA_FUNCTIONS = """
acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10 exp2
expm1 fabs fdim floor fma fmax fmin fmod frexp hypot isfinite isinf isnan ldexp lgamma log log10
log1p log2 logb max min modf nextafter pow remainder rint round rsqrt sin sinh sinpi sqrt tan tanh
tgamma trunc
"""

CUDA = Dialect(
    name="cuda",
    scalars=_CUDA_SCALARS,
    vectors={
        **{f"{word}{width}": f"{word}{width}" for word in _CUDA_WORDS for width in (2, 4)},
        "long2": "longlong2",
        "ulong2": "ulonglong2",
        "double2": "double2",
    },
    functions=frozenset(_CUDA_FUNCTIONS.split()),
    overloads=True,
    inline="static __device__ inline",
    table="static __device__ const",
)

# The `cl_*` scalars may alias one another: no pragma turns type-based aliasing off in clang.
C = Dialect(
    name="c",
    scalars={name: f"cl_{name}" for name in _CUDA_SCALARS},
    vectors={},
    functions=frozenset(),
    overloads=False,
    inline="static inline",
    table="static const",
)
