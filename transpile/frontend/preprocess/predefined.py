"""The macros that every OpenCL C program starts with.

They are kept as text, and only one that a program uses is ever split into tokens.
"""

from __future__ import annotations

from ...language import constants
from ...language.extensions import EXTENSIONS, FEATURES
from ...language.options import Options

_INTEGER_LIMITS = {
    "CHAR_BIT": "8",
    "CHAR_MAX": "127",
    "CHAR_MIN": "(-127 - 1)",
    "SCHAR_MAX": "127",
    "SCHAR_MIN": "(-127 - 1)",
    "UCHAR_MAX": "255",
    "SHRT_MAX": "32767",
    "SHRT_MIN": "(-32767 - 1)",
    "USHRT_MAX": "65535",
    "INT_MAX": "2147483647",
    "INT_MIN": "(-2147483647 - 1)",
    "UINT_MAX": "0xffffffffU",
    "LONG_MAX": "0x7fffffffffffffffL",
    "LONG_MIN": "(-0x7fffffffffffffffL - 1)",
    "ULONG_MAX": "0xffffffffffffffffUL",
    "FP_ILOGB0": "(-2147483647 - 1)",
    "FP_ILOGBNAN": "2147483647",
}

_FLOAT_LIMITS = {  # for HALF_, FLT_ and DBL_
    "DIG": ("3", "6", "15"),
    "MANT_DIG": ("11", "24", "53"),
    "MAX_10_EXP": ("4", "38", "308"),
    "MAX_EXP": ("16", "128", "1024"),
    "MIN_10_EXP": ("(-4)", "(-37)", "(-307)"),
    "MIN_EXP": ("(-13)", "(-125)", "(-1021)"),
    "RADIX": ("2", "2", "2"),
    "MAX": ("0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"),
    "MIN": ("0x1.0p-14h", "0x1.0p-126f", "0x1.0p-1022"),
    "EPSILON": ("0x1.0p-10h", "0x1.0p-23f", "0x1.0p-52"),
}

_NUMBERS = {
    "M_E": "2.7182818284590452354",
    "M_LOG2E": "1.4426950408889634074",
    "M_LOG10E": "0.43429448190325182765",
    "M_LN2": "0.69314718055994530942",
    "M_LN10": "2.30258509299404568402",
    "M_PI": "3.14159265358979323846",
    "M_PI_2": "1.57079632679489661923",
    "M_PI_4": "0.78539816339744830962",
    "M_1_PI": "0.31830988618379067154",
    "M_2_PI": "0.63661977236758134308",
    "M_2_SQRTPI": "1.12837916709551257390",
    "M_SQRT2": "1.41421356237309504880",
    "M_SQRT1_2": "0.70710678118654752440",
}

_KERNEL_EXEC = (
    "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1)))"
    " __attribute__((vec_type_hint(typen)))"
)

_ALWAYS = {
    "__STDC__": "1",
    "__STDC_VERSION__": "199901L",
    "__DATE__": '"Jan  1 1970"',  # fixed, so that a translation is the same from run to run
    "__TIME__": '"00:00:00"',
    "__ENDIAN_LITTLE__": "1",
    "__IMAGE_SUPPORT__": "1",
    "CL_VERSION_1_0": "100",
    "CL_VERSION_1_1": "110",
    "CL_VERSION_1_2": "120",
    "CL_VERSION_2_0": "200",
    "CL_VERSION_3_0": "300",
    "CL_VERSION_3_1": "310",
    "NULL": "((void*)0)",
    "MAXFLOAT": "0x1.fffffep127f",
    "HUGE_VALF": "__builtin_huge_valf()",
    "HUGE_VAL": "__builtin_huge_val()",
    "INFINITY": "__builtin_huge_valf()",
    "NAN": '__builtin_nanf("")',
}

# What every C compiler defines. Without these, `__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__` would hold.
_BYTE_ORDERS = {"ORDER_LITTLE_ENDIAN": 1234, "ORDER_BIG_ENDIAN": 4321, "ORDER_PDP_ENDIAN": 3412}
_MEMORY_ORDERS = ("RELAXED", "CONSUME", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST")
_SIZES = {"SHORT": 2, "INT": 4, "FLOAT": 4, "LONG_LONG": 16, "INT128": 16}
_SIZES |= dict.fromkeys(("LONG", "DOUBLE", "POINTER", "SIZE_T", "PTRDIFF_T"), 8)
_TYPES = {"INT8": "char", "INT16": "short", "INT32": "int", "INT64": "long", "INTPTR": "long"}


def _of_c_compilers(limits: dict[str, str]) -> dict[str, str]:
    found = _BYTE_ORDERS | {"BYTE_ORDER": 1234, "FLOAT_WORD_ORDER": 1234, "LITTLE_ENDIAN": 1}
    found |= {f"SIZEOF_{name}": size for name, size in _SIZES.items()}
    texts = {name: str(number) for name, number in found.items()}
    texts |= {"SIZE_TYPE": "ulong", "PTRDIFF_TYPE": "long"}
    for name, type_ in _TYPES.items():
        texts |= {f"{name}_TYPE": type_, f"U{name}_TYPE": f"u{type_}"}
    integers = ("CHAR_BIT", "SCHAR_MAX", "SHRT_MAX", "INT_MAX", "LONG_MAX")
    texts |= {n: limits[n] for n in limits if n in integers or n.startswith(("FLT_", "DBL_"))}
    return {f"__{name}__": text for name, text in texts.items()}


def predefined(options: Options) -> dict[str, str]:
    """For each name, what follows it in its `#define`."""
    bodies = _ALWAYS | _INTEGER_LIMITS
    for limit, values in _FLOAT_LIMITS.items():
        for prefix, value in zip(("HALF", "FLT", "DBL"), values, strict=True):
            bodies[f"{prefix}_{limit}"] = value
    bodies |= _of_c_compilers(bodies)
    bodies |= {f"__ATOMIC_{order}": str(n) for n, order in enumerate(_MEMORY_ORDERS)}
    for name, digits in _NUMBERS.items():
        bodies |= {name: digits, f"{name}_F": f"{digits}f", f"{name}_H": f"{digits}h"}
    for pattern, table in (
        ("CLK_{}_MEM_FENCE", constants.FENCES),
        ("CLK_NORMALIZED_COORDS_{}", constants.COORDINATES),
        ("CLK_ADDRESS_{}", constants.ADDRESSING),
        ("CLK_FILTER_{}", constants.FILTERS),
        ("CLK_{}", constants.CHANNEL_ORDERS | constants.CHANNEL_TYPES),
    ):
        bodies |= {pattern.format(key): f"{n:#x}" if n > 9 else str(n) for key, n in table.items()}

    for name, extension in EXTENSIONS.items():
        if extension.has_macro and extension.since <= options.version:
            bodies[name] = "1"
    # Programs test the device's version and then use that version's language.
    bodies["__OPENCL_VERSION__"] = str(max(options.version, 120))
    bodies["__OPENCL_C_VERSION__"] = str(options.version)
    bodies["__FINITE_MATH_ONLY__"] = str(int(options.finite_math))
    if options.fast_relaxed_math:
        bodies["__FAST_RELAXED_MATH__"] = "1"
    if options.version >= 200:
        bodies |= dict.fromkeys(FEATURES, "1")
    if options.version >= 310:
        bodies |= {f"__opencl_c_integer_dot_product_input_4x8bit{x}": "1" for x in ("", "_packed")}

    macros = {name: " " + body for name, body in bodies.items()}
    macros |= {"__kernel_exec": _KERNEL_EXEC, "kernel_exec": _KERNEL_EXEC}
    if options.feature_version >= 200:
        macros |= {"ATOMIC_VAR_INIT": "(value) (value)", "ATOMIC_FLAG_INIT": " 0"}
    return macros
