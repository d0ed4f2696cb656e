"""Writes docs/accuracy.md from the measurements in results/."""

import json
from pathlib import Path

from .functions import FUNCTIONS, TYPES

PATH = Path(__file__).parents[2] / "docs" / "accuracy.md"
RESULTS = Path(__file__).with_name("results")
TARGETS = {"cpu": "CPU", "cuda": "GPU"}

TEXT = """\
# Accuracy of the math functions

The tables give the worst error measured, in units in the last place (ulp), beside the bound of the
OpenCL specification. 0.5 is correct rounding, and a dash means that there is no bound. Each
function gets special values, hard cases and seeded random values from its whole range, as a scalar
and as a vector. Special values must come out exactly, with the sign of zero. The reference is
NumPy's `longdouble`, exact fractions or mpmath.

{machines}

```
PYTHONPATH=tests python -m accuracy --device cpu --save tests/accuracy/results/cpu.json
PYTHONPATH=tests python -m accuracy --device cuda --save tests/accuracy/results/cuda.json
PYTHONPATH=tests python -m accuracy --page    # writes this page
```

## Full precision

{full}

Where `lgamma` is below 1, its error is in ulp of 1. `mad` is measured on [0.1, 100]; it is fused
wherever the hardware can fuse it.

## `half_*` and `native_*`

These exist for `float` only. `half_*` may be 8192 ulp off, and its trigonometric functions take
arguments up to 65536. `native_*` has no bound and no special values. It is measured on [1.5, 20],
or [0.1, 1.4] for the trigonometric functions: on the GPU those and the logarithms have an absolute
error, which is many ulp near a zero.

{fast}

## Options

- `-cl-unsafe-math-optimizations`, which `-cl-fast-relaxed-math` implies, changes `float` and `half`
  functions. On the GPU, `sin`, `cos`, `sincos`, `tan`, `exp`, `exp10`, `log`, `log2`, `log10` and
  the powers become `__sinf` and its like. On the CPU, the first four lose accuracy for arguments
  beyond about a million.
- `-cl-finite-math-only` lets `fmin` and `fmax` on the CPU return a NaN argument.
- `-cl-fp32-correctly-rounded-divide-sqrt` makes `sqrt` correctly rounded on the GPU, as it always
  is on the CPU.
- Do not give nvcc `--use_fast_math`. It replaces `powf` and others with forms that break these
  bounds and special values: `pow(-2, 2)` becomes NaN.

## How they are computed

CUDA's own function is used wherever it meets the bound and the special values. `half` is computed
in `float` and rounded once.

In C, a call to the C library would stop the loop over work-items from being vectorised, so the
functions are straight-line code in the generated file. Only `frexp`, `ilogb`, `lgamma`, `logb`,
`nextafter`, `remainder`, `remquo`, `tgamma`, and `fmod` and `ldexp` of `double` call the library.
Built for a processor without fused multiply-add, as plain `cc -O3` does on x86-64, so do `fma`,
`fmod`, `erf`, `erfc`, the powers, and `sin`, `cos` and `tan`. The bounds hold either way, and the
last bit can differ. `tests/accuracy/coefficients.py` derives the polynomials.
"""


def results():
    paths = {label: RESULTS / f"{device}.json" for device, label in TARGETS.items()}
    return {label: json.loads(path.read_bytes()) for label, path in paths.items() if path.exists()}


def _table(rows):
    rows.insert(1, ["---", *["---:"] * (len(rows[0]) - 1)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def text():
    measured = results()

    def errors(type_name, name):
        return [f"{result['errors'][type_name][name]:g}" for result in measured.values()]

    full = [["Function", *(cell for name in TYPES for cell in (f"`{name}` bound", *measured))]]
    prefixes = ("half_", "native_")
    fast = [["Function", *(f"`{prefix}` {label}" for prefix in prefixes for label in measured)]]
    for name, function in FUNCTIONS.items():
        if not function.fast:
            full.append([f"`{name}`"])
            for type_name in TYPES:
                bound = function.bound_for(type_name)
                full[-1] += ["-" if bound is None else f"**{bound}**", *errors(type_name, name)]
        elif name.startswith("half_"):
            stem = name.removeprefix("half_")
            fast.append([f"`{stem}`", *errors("float", name), *errors("float", f"native_{stem}")])
    machines = "\n".join(
        f"- {label}: {result['hardware']}; {result['count']:,} arguments a function and type."
        for label, result in measured.items()
    )
    return TEXT.format(machines=machines, full=_table(full), fast=_table(fast))
