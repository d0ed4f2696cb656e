"""Derives the constants of the C target's math functions, and writes them as templates.

    PYTHONPATH=tests python -m accuracy.coefficients

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to minimax. The
weight makes the error relative to the final result. Coefficients are rounded one at a time, and
the rest are fitted again to absorb each rounding.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import mpmath as mp
import numpy as np

FOLDER = Path(__file__).parents[2] / "templates" / "c"
HEADER = "{# Written by tests/accuracy/coefficients.py. #}\n"
PRECISION = {32: 24, 64: 53}


@dataclass
class Fit:
    """`result(v)` is approximated by `start(v) + factor(v) * P(variable(v))`."""

    result: Callable
    start: Callable
    factor: Callable
    variable: Callable
    interval: tuple[float, float]
    terms: dict[int, int] = field(default_factory=dict)  # by the bits of the type


def odd(result, high, terms):
    return Fit(result, lambda v: v, lambda v: v**3, lambda v: v * v, (0, high), terms)


def same(v):
    return v


def erfc_scaled(u):
    """erfc(a) exp(a^2) (a + 2) / 2, where u = a / (a + 2)."""
    a = 2 * u / (1 - u)
    return mp.erfc(a) * mp.exp(a * a) * (a + 2) / 2


FITS = {
    "exp": Fit(mp.expm1, same, lambda v: v * v, same, (-0.347, 0.347), {32: 5, 64: 11}),
    "log": Fit(mp.log1p, same, lambda v: v * v, same, (-0.293, 0.4143), {32: 9}),
    "atanh": odd(mp.atanh, 0.1716, {32: 3, 64: 7}),
    "atanh_rest": Fit(
        mp.atanh, lambda v: v + v**3 / 3, lambda v: v**5, lambda v: v * v, (0, 0.1716), {64: 7}
    ),
    "sinh": odd(mp.sinh, 1, {32: 3, 64: 7}),
    "sin": odd(mp.sin, 0.8, {32: 3, 64: 6}),
    "cos": Fit(mp.cos, lambda v: 1, lambda v: v * v, lambda v: v * v, (0, 0.8), {32: 4, 64: 7}),
    "atan": odd(mp.atan, 1, {32: 8, 64: 20}),
    "asin": odd(mp.asin, 0.5, {32: 5, 64: 12}),
    "erf": Fit(mp.erf, same, same, lambda v: v * v, (0, 1), {32: 6, 64: 12}),
    "erfc": Fit(erfc_scaled, lambda v: 1, same, lambda v: v - 0.5, (0, 0.934), {32: 10, 64: 24}),
}


def rounded(value, bits):
    with mp.workprec(bits):
        return +value


def spelt(value, bits):
    return f"{np.float32(value)!s}f" if bits == 32 else repr(float(value))


def words(value, *precisions):
    """Numbers of these precisions whose sum is close to the value."""
    found = []
    for bits in precisions:
        found.append(rounded(value - sum(found), bits))
    return found


def polynomial(fit, bits):
    """The coefficients, constant first, and the worst relative error at the nodes."""
    count, (low, high) = fit.terms[bits], fit.interval
    angles = [(2 * i + 1) / mp.mpf(8 * count) for i in range(4 * count)]
    nodes = [(low + high) / 2 + (high - low) / 2 * mp.cospi(angle) for angle in angles]
    rest = [1 - fit.start(v) / fit.result(v) for v in nodes]
    weights = [fit.factor(v) / fit.result(v) for v in nodes]
    columns = [
        [w * fit.variable(v) ** power for v, w in zip(nodes, weights, strict=True)]
        for power in range(count)
    ]
    gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    found = []
    for i, column in enumerate(columns):
        best = mp.lu_solve(gram[i:, i:], [mp.fdot(other, rest) for other in columns[i:]])
        found.append(rounded(best[0], PRECISION[bits]))
        rest = [r - found[-1] * c for r, c in zip(rest, column, strict=True)]
    return found, max(map(abs, rest))


def entry(key, values, bits):
    text = " ".join(spelt(value, bits) for value in values)
    return "\n".join(textwrap.wrap(f'"{key}{bits}": "{text}",', 100, subsequent_indent="    "))


def constants():
    lines = [HEADER, "{# Constant term first, under the relative error of the fit. #}"]
    lines.append("{% set POLYNOMIALS = {")
    errors = []
    for name, fit in FITS.items():
        for bits in fit.terms:
            coefficients, error = polynomial(fit, bits)
            lines.append(entry(name, coefficients, bits))
            errors.append(f"{name}{bits} {float(error * 2 ** PRECISION[bits]):.2f}")
    summary = f"{{# Constant term first. The error of each fit, in ulp: {', '.join(errors)}. #}}"
    lines[1] = "\n".join(textwrap.wrap(summary, 100, subsequent_indent="   "))
    lines += ["} %}\n", "{# Two positive parts. The first times any exponent is exact. #}"]
    lines.append("{% set PARTS = {")
    for name, value in (("ln2_", mp.log(2)), ("log10_2_", mp.log10(2))):
        for bits, kept in ((32, 15), (64, 40)):
            high = mp.floor(value * 2**kept) / 2**kept
            lines.append(entry(name, [high, value - high], bits))
    return "\n".join([*lines, "} %}\n"])


def turns():
    """1 / 2pi, less the leading bits that a large argument would turn into whole turns."""

    def row(dropped, *precisions):
        scaled = mp.mpf(2) ** dropped / (2 * mp.pi)
        return words(scaled - mp.nint(scaled), *precisions)

    lines = [HEADER, "{# 1 / 2pi in three parts, the first of 29 bits; the same modulo 2^-53. #}"]
    for name, dropped in (("NEAR", 0), ("FAR", 53)):
        parts = [float(part / 2**dropped) for part in row(dropped, 29, 53, 53)]
        lines.append(f"{{% set {name} = {parts} %}}")
    lines += ["", "{# Row j is 2^(32 j) / 2pi modulo 1, in four parts. #}", "{% set ROWS %}"]
    for j in range(31):
        lines.append(", ".join(float(part).hex() for part in row(32 * j, 53, 53, 53, 53)) + ",")
    return "\n".join([*lines, "{% endset %}\n"])


def templates():
    with mp.workprec(400):
        fitted = constants()
    with mp.workprec(1400):
        return {FOLDER / "math_constants.j2": fitted, FOLDER / "math_turns.j2": turns()}


if __name__ == "__main__":
    for path, text in templates().items():
        path.write_text(text, encoding="utf-8")
