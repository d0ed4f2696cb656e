"""Runs the math built-ins on a device, and finds each one's worst error.

An error is in ulp of the exact result. A result that the specification prescribes, which is one
that is zero, infinite or NaN or that comes from such an argument, must be just that, sign included:
anything else counts as an infinite error.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

import cl2cuda

from .arguments import arguments
from .functions import FUNCTIONS, TYPES, functions_of
from .reference import WIDE

PER_KERNEL = 24
WITHOUT_BOUND = 8192  # what is still asked of a function for which the specification sets none
EITHER_ZERO = ("fmax", "fmin", "maxmag", "minmag")  # of +0 and -0, these may return either


@dataclass(frozen=True)
class Case:
    name: str
    columns: dict
    expected: tuple


@dataclass(frozen=True, order=True)
class Worst:
    error: float
    where: str


def prepare(name, type_name, count, seed=0):
    function, dtype = FUNCTIONS[name], TYPES[type_name]
    with np.errstate(all="ignore"):
        columns = arguments(function, dtype, count, seed)
        wide = [columns[column].astype(WIDE) + -0.0 for column in function.inputs]  # quiets NaNs
        expected = function.reference(*wide, *[dtype] * function.typed)
    return Case(name, columns, expected if isinstance(expected, tuple) else (expected,))


def prepare_all(type_name, count, mapper=map):
    names = [function.name for function in functions_of(type_name)]
    return list(mapper(partial(prepare, type_name=type_name, count=count), names))


def source(names, type_name, width):
    suffix = width if width > 1 else ""
    real, whole = f"global {type_name}{suffix} *", f"global int{suffix} *"
    lines = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        f"kernel void k({real}out, {real}second, {whole}number,",
        f"    const {real}x, const {real}y, const {real}z, const {whole}n) {{",
        "size_t i = get_global_id(0);",
    ]
    for name in names:
        words = FUNCTIONS[name].arguments.split()
        passed = ", ".join(f"{word}[i]" if len(word) == 1 else f"{word} + i" for word in words)
        lines.append(f"{'number' if name == 'ilogb' else 'out'}[i] = {name}({passed});")
        lines.append("i += get_global_size(0);")
    return "\n".join([*lines, "}"])


def launch(device, options, names, type_name, width, size, buffers):
    program = cl2cuda.build(source(names, type_name, width), options=options, device=device)
    program.kernels["k"](size, None, *buffers)


def errors(got, expected, prescribed, signed_zeros):
    info = np.finfo(got.dtype)
    got, expected = got.astype(WIDE), expected.astype(WIDE)
    beyond = WIDE(2) ** info.maxexp  # infinity counts as the number after the largest
    near, exact = np.clip(got, -beyond, beyond), np.clip(expected, -beyond, beyond)
    exponent = np.clip(np.frexp(exact)[1] - 1, info.minexp, info.maxexp - 1)
    error = abs(near - exact) / np.ldexp(WIDE(1), exponent - info.nmant)
    wrong = (prescribed | (expected == 0) | np.isinf(expected)) & (error > 0.5)
    wrong |= (expected == 0) & (
        (got != 0) | signed_zeros & (np.signbit(got) != np.signbit(expected))
    )
    wrong |= np.isnan(got) != np.isnan(expected)
    return np.where(wrong, np.inf, np.nan_to_num(error))


def judge(case, out, second, number):
    function = FUNCTIONS[case.name]
    inputs = [case.columns[name] for name in function.inputs]
    prescribed = np.any([~np.isfinite(column) | (column == 0) for column in inputs], axis=0)
    prescribed |= (inputs[0] == 1) & ("pow" in case.name)
    if case.name in ("acos", "erfc", "exp10"):  # C sets no value for these at zero
        prescribed &= inputs[0] != 0
    stored = second if "second" in function.arguments else number
    results = [number] if case.name == "ilogb" else [out, stored]
    found = []
    for got, expected in zip(results, case.expected, strict=False):
        if got.dtype == np.int32:
            error = np.where(got == expected, 0, np.inf)
            if case.name == "lgamma_r":  # which sign these have is not said
                error[~np.isfinite(inputs[0])] = 0
        else:
            error = errors(got, expected, prescribed, case.name not in EITHER_ZERO)
            if case.name.startswith("lgamma"):  # near its zeros only an absolute error makes sense
                error *= np.where(np.isinf(error) | (expected == 0), 1, np.fmin(abs(expected), 1))
        i = int(error.argmax())
        call = f"{case.name}({', '.join(repr(column[i].item()) for column in inputs)})"
        found.append(Worst(float(error[i]), f"{call} gave {got[i].item()!r}, not {expected[i]}"))
    return max(found)


def measure(device, type_name, width, cases, options="", launch=launch):
    """The worst error of each case's function."""
    worst = {}
    for start in range(0, len(cases), PER_KERNEL):
        group = cases[start : start + PER_KERNEL]
        x, y, z, n = (np.array([case.columns[name] for case in group]) for name in "xyzn")
        results = np.full_like(x, 77), np.full_like(x, 77), np.full_like(n, 77)
        names, size = [case.name for case in group], x.shape[1] // width
        launch(device, options, names, type_name, width, size, [*results, x, y, z, n])
        with np.errstate(all="ignore"):
            for case, *rows in zip(group, *results, strict=True):
                worst[case.name] = judge(case, *rows)
    return worst


def failures(type_name, worst):
    found = []
    for name, result in worst.items():
        bound = FUNCTIONS[name].bound_for(type_name)
        if result.error > (WITHOUT_BOUND if bound is None else bound):
            found.append(f"{type_name} {result.where}: {result.error:.3g} ulp, over {bound}")
    return found
