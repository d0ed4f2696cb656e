"""What clang adds to OpenCL C, as tables: attributes and `__builtin_*` functions.

Every current OpenCL compiler is clang, so programs use these. The checker gives them their meaning,
and `__has_builtin` and its kin answer from the same tables.
"""

from __future__ import annotations

from typing import NamedTuple

from .types import (
    BOOL,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    LONGLONG,
    SIZE_T,
    UCHAR,
    UINT,
    ULONG,
    ULONGLONG,
    USHORT,
    Scalar,
    integer_like,
)

RETYPING_ATTRIBUTES = ("mode", "vector_size", "ext_vector_type")
ATTRIBUTES = {
    "aligned": ("variable", "typedef", "member", "struct"),
    "packed": ("member", "struct", "enum"),
    "opencl_unroll_hint": ("loop",),
    "overloadable": ("function",),
    "always_inline": ("function",),
    "noinline": ("function",),
    "reqd_work_group_size": ("function",),
    "work_group_size_hint": ("function",),
    "vec_type_hint": ("function",),
    "intel_reqd_sub_group_size": ("function",),
    "mode": ("variable", "typedef", "member", "parameter"),
    "vector_size": ("variable", "typedef", "member", "parameter", "function", "type name"),
    "ext_vector_type": ("variable", "typedef", "member", "parameter", "function", "type name"),
}
"""Those that are honoured, and on what."""

_REFUSED = """
    address_space alias arm_sve_vector_bits blocks builtin_alias clang_builtin_alias cleanup
    constructor cpu_dispatch cpu_specific destructor enable_if ifunc matrix_type naked
    neon_polyvector_type neon_vector_type opencl_constant opencl_generic opencl_global
    opencl_global_device opencl_global_host opencl_local opencl_private pass_dynamic_object_size
    pass_object_size qcom_reqd_sub_group_size reqd_sub_group_size riscv_rvv_vector_bits
    scalar_storage_order transparent_union weakref
"""
REFUSED_ATTRIBUTES = frozenset(_REFUSED.split())
"""These change what a program means, in a way that the tree cannot say."""

# Promises, hints and requests for diagnostics. Host and device have one byte order for `endian`,
# and both targets let any pointer alias any other, as `may_alias` asks.
_HARMLESS = """
    align_value annotate artificial assume_aligned cold const convergent deprecated endian
    fallthrough flatten format gnu_inline hot internal_linkage leaf malloc may_alias maybe_unused
    nodebug noduplicate noescape nomerge nonnull noreturn nosvm nothrow optnone pure
    returns_nonnull uninitialized unused used visibility warn_unused_result weak
"""
HARMLESS_ATTRIBUTES = frozenset(_HARMLESS.split())

_FEATURES = """
    attribute_ext_vector_type attribute_overloadable c_alignas c_alignof c_generic_selections
    c_static_assert
"""


class Intrinsic(NamedTuple):
    """What a `__builtin_*` name stands for."""

    function: str  # a rule of the checker, a macro of `opencl/clang.j2`, or OpenCL's built-in
    parameters: tuple[Scalar | None, ...] | None  # None for any type, or any number of arguments
    result: Scalar | None = None  # None for that of `function`


def _math() -> dict[str, Intrinsic]:
    """C's names, with a suffix for the type. In a shape, `x` is that type and `p` a pointer."""
    names_by_shape = {
        "x": """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1
            fabs floor ilogb lgamma log log2 log10 log1p logb nearbyint rint round roundeven sin
            sinh sqrt tan tanh tgamma trunc""",
        "xx": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
        "xxx": "fma",
        "xn": "ldexp powi scalbn",
        "xp": "frexp modf",
        "xxp": "remquo",
    }
    renamed = {"nearbyint": "rint", "roundeven": "rint", "powi": "pown", "scalbn": "ldexp"}
    found = {}
    for suffix, type_ in (("", DOUBLE), ("f", FLOAT), ("f16", HALF)):
        for shape, names in names_by_shape.items():
            parameters = tuple({"x": type_, "n": INT, "p": None}[letter] for letter in shape)
            for name in names.split():
                found[name + suffix] = Intrinsic(renamed.get(name, name), parameters)
        for name in ("rint", "round"):
            found[f"l{name}{suffix}"] = Intrinsic(name, (type_,), LONG)
            found[f"ll{name}{suffix}"] = Intrinsic(name, (type_,), LONGLONG)
        found[f"inf{suffix}"] = found[f"huge_val{suffix}"] = Intrinsic("infinity", (), type_)
        found[f"nan{suffix}"] = Intrinsic("quiet_nan", (None,), type_)
        found[f"signbit{suffix}"] = Intrinsic("signbit", (type_,))
    return found


def _integer() -> dict[str, Intrinsic]:
    found = {}
    for suffix, unsigned in (("", UINT), ("l", ULONG), ("ll", ULONGLONG), ("s", USHORT)):
        signed = integer_like(unsigned, signed=True).element
        for name in ("clz", "ctz", "popcount"):
            function = f"wide_{name}" if unsigned is ULONGLONG else name
            found[name + suffix] = Intrinsic(function, (unsigned,), INT)
        found[f"parity{suffix}"] = Intrinsic("parity", (unsigned,), INT)
        found[f"ffs{suffix}"] = Intrinsic("ffs", (unsigned,), INT)
        found[f"clrsb{suffix}"] = Intrinsic("clrsb", (signed,), INT)
        found[f"{suffix}abs"] = Intrinsic("signed_abs", (signed,), signed)
        for op in ("add", "sub", "mul"):
            for sign, type_ in (("u", unsigned), ("s", signed)):
                overflow = Intrinsic(f"{op}_overflow", (type_, type_, None))
                found[f"{sign}{op}{suffix}_overflow"] = overflow
    for suffix, type_ in ("b", UCHAR), ("s", USHORT), ("", UINT), ("l", ULONG), ("ll", ULONGLONG):
        for name in ("addc", "subc"):
            found[name + suffix] = Intrinsic(name, (type_, type_, type_, None))
    for type_ in (UCHAR, USHORT, UINT, ULONG):
        found[f"bswap{type_.bits}"] = Intrinsic("bswap", (type_,), type_)
        found[f"bitreverse{type_.bits}"] = Intrinsic("bitreverse", (type_,), type_)
        found[f"rotateleft{type_.bits}"] = Intrinsic("rotate", (type_, type_), type_)
        found[f"rotateright{type_.bits}"] = Intrinsic("rotate_right", (type_, type_), type_)
    return found


def _for_any_type() -> dict[str, Intrinsic]:
    names_by_count = {
        1: """isnan isinf isfinite isnormal signbit isinf_sign constant_p nontemporal_load
            elementwise_abs""",
        2: """isgreater isgreaterequal isless islessequal islessgreater isunordered astype
            convertvector types_compatible_p nontemporal_store elementwise_min elementwise_max""",
        3: "add_overflow sub_overflow mul_overflow choose_expr",
        6: "fpclassify",
    }
    found = {
        name: Intrinsic(name, (None,) * count)
        for count, names in names_by_count.items()
        for name in names.split()
    }
    for name in ("ceil", "floor", "trunc", "round", "rint", "sqrt", "sin", "cos", "exp", "log"):
        found[f"elementwise_{name}"] = Intrinsic(name, (None,))
    found["elementwise_roundeven"] = found["elementwise_rint"]
    found["elementwise_fma"] = Intrinsic("fma", (None, None, None))
    for op in ("add", "mul", "and", "or", "xor", "min", "max"):
        found[f"reduce_{op}"] = Intrinsic(f"reduce_{op}", (None,))
    return found


def _atomics() -> dict[str, Intrinsic]:
    """GCC's two families. The first parameter is the object, and `INT` is a memory order."""
    found = {
        "__sync_val_compare_and_swap": Intrinsic("gnu_value_swap", (None, None, None)),
        "__sync_bool_compare_and_swap": Intrinsic("gnu_bool_swap", (None, None, None)),
        "__sync_lock_test_and_set": Intrinsic("gnu_exchange", (None, None)),
        "__sync_lock_release": Intrinsic("gnu_clear", (None,)),
        "__sync_synchronize": Intrinsic("gnu_fence", ()),
        "__atomic_load_n": Intrinsic("gnu_load", (None, INT)),
        "__atomic_store_n": Intrinsic("gnu_store", (None, None, INT)),
        "__atomic_exchange_n": Intrinsic("gnu_exchange", (None, None, INT)),
        "__atomic_compare_exchange_n": Intrinsic("gnu_compare", (None, None, None, BOOL, INT, INT)),
        "__atomic_thread_fence": Intrinsic("gnu_fence", (INT,)),
    }
    for op in ("add", "sub", "and", "or", "xor"):
        for first, second in (("fetch", op), (op, "fetch")):
            function = f"gnu_{first}_{second}"
            found[f"__sync_{first}_and_{second}"] = Intrinsic(function, (None, None))
            found[f"__atomic_{first}_{second}"] = Intrinsic(function, (None, None, INT))
    return found


_OTHERS = {
    "assume": Intrinsic("promise", (None,)),
    "assume_aligned": Intrinsic("first", None),
    "bit_cast": Intrinsic("bit_cast", (None, None)),
    "expect": Intrinsic("first", (LONG, LONG)),
    "expect_with_probability": Intrinsic("first", (LONG, LONG, DOUBLE)),
    "memcmp": Intrinsic("memcmp", (None, None, SIZE_T)),
    "memcpy": Intrinsic("memcpy", (None, None, SIZE_T)),
    "memcpy_inline": Intrinsic("memcpy", (None, None, SIZE_T)),
    "memmove": Intrinsic("memmove", (None, None, SIZE_T)),
    "memset": Intrinsic("memset", (None, UCHAR, SIZE_T)),
    "memset_inline": Intrinsic("memset", (None, UCHAR, SIZE_T)),
    "offsetof": Intrinsic("offsetof", None),
    "prefetch": Intrinsic("hint", None),
    "printf": Intrinsic("printf", None),
    "shufflevector": Intrinsic("shufflevector", None),
    "unpredictable": Intrinsic("first", (LONG,)),
    "unreachable": Intrinsic("promise", ()),
}
BUILTINS = {
    f"__builtin_{name}": intrinsic
    for name, intrinsic in (_math() | _integer() | _for_any_type() | _OTHERS).items()
} | _atomics()
TAKE_A_TYPE = frozenset(
    f"__builtin_{name}" for name in ("astype", "bit_cast", "convertvector", "types_compatible_p")
)


def has(query: str, name: str) -> bool:
    """The value of `__has_builtin(name)`, or another such query, in an `#if`."""
    if query == "__has_builtin":
        return name in BUILTINS
    if query == "__has_attribute":
        return name.strip("_") in {*ATTRIBUTES, *HARMLESS_ATTRIBUTES}
    return name.strip("_") in _FEATURES.split()
