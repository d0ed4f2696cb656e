"""Kernels of the kinds that OpenCL programs are made of. Each is named as its file is."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from cl2cuda import LocalMemory

from ..workload import (
    KERNELS,
    Argument,
    Array,
    Buffer,
    Case,
    Check,
    Launch,
    Scale,
    Sizes,
    Workload,
    equal,
    output,
    sampled,
)
from .data import GROUP, TILE, floats, pieces, words

_F, _I, _U = np.float32, np.int32, np.uint32
_CLOSE = 1e-5


def _workload(
    name: str,
    size: Sizes,
    group: Sizes | None,
    arguments: Sequence[Argument],
    *checks: Check,
    bytes_moved: int = 0,
) -> Workload:
    launch = Launch(name, size, group, arguments)
    return Workload(KERNELS / f"{name}.cl", launch, checks, bytes_moved=bytes_moved)


def saxpy(scale: Scale) -> Workload:
    n = scale.items
    x, y = floats(n), Buffer(floats(n, 1).array, "inout")
    check = sampled(y, lambda at: 2.5 * x.array[at] + y.array[at], _CLOSE)
    return _workload("saxpy", (n,), GROUP, [_I(n), _F(2.5), x, y], check, bytes_moved=12 * n)


def add(scale: Scale) -> Workload:
    n = scale.items
    a, b, sums = floats(n), floats(n, 1), output(n, _F)
    check = sampled(sums, lambda at: a.array[at] + b.array[at])
    return _workload("add", (n,), None, [a, b, sums, _U(n)], check, bytes_moved=12 * n)


def stencil(scale: Scale) -> Workload:
    side = math.isqrt(scale.items)
    heat, result = floats(scale.items), output(scale.items, _F)

    def reference(at: Array) -> Array:
        inside = np.all([(p > 0) & (p < side - 1) for p in divmod(at, side)], axis=0)
        around = sum(heat.array.take(at + d, mode="clip") for d in (-1, 1, -side, side))
        return np.asarray(heat.array[at] + inside * 0.2 * (around - 4 * heat.array[at]))

    arguments = (heat, result, _I(side), _I(side), _F(0.2))
    return _workload("stencil", (side, side), TILE, arguments, sampled(result, reference, _CLOSE))


def transpose(scale: Scale) -> Workload:
    side = math.isqrt(scale.items)
    matrix, result = floats(scale.items), output(scale.items, _F)
    check = sampled(result, lambda at: matrix.array[at % side * side + at // side])
    return _workload("transpose", (side, side), TILE, [matrix, result, _I(side), _I(side)], check)


def matmul(scale: Scale) -> Workload:
    n = 1 << (scale.steps.bit_length() + 1) // 3
    a, b, c = floats(n * n), floats(n * n, 1), output(n * n, _F)

    def reference(at: Array) -> Array:
        rows, columns = a.array.reshape(n, n)[at // n], b.array.reshape(n, n)[:, at % n]
        return np.asarray((rows * columns.T).sum(axis=1, dtype=float))

    check = sampled(c, reference, _CLOSE, most=1024)
    return _workload("matmul", (n, n), TILE, [a, b, c, _I(n)], check)


def reduce(scale: Scale) -> Workload:
    n, (group,) = scale.items, GROUP
    values, sums = floats(n), output(n // group, _F)
    check = sampled(sums, lambda at: values.array.reshape(-1, group)[at].sum(1, float), _CLOSE)
    return _workload("reduce", (n,), GROUP, [values, sums, _U(n), LocalMemory(4 * group)], check)


def scan(scale: Scale) -> Workload:
    n, (group,) = scale.items, GROUP
    values, sums, totals = words(n, _U), output(n, _U), output(n // group, _U)
    groups = values.array.reshape(-1, group)
    checks = (
        sampled(sums, lambda at: groups[at // group].cumsum(1, _U)[range(len(at)), at % group]),
        sampled(totals, lambda at: groups[at].sum(1, _U)),
    )
    return _workload("scan", (n,), GROUP, [values, sums, totals], *checks)


def histogram(scale: Scale) -> Workload:
    n = scale.items
    values, counts = words(n, _U), Buffer(np.zeros(256, _U), "inout")
    expected = sum(np.bincount(piece >> 24, minlength=256) for _, piece in pieces(values.array))
    arguments = (values, _U(n), counts)
    return _workload("histogram", (n // 16,), GROUP, arguments, equal(counts, expected))


def spmv(scale: Scale) -> Workload:
    """Rows have 1 to 15 entries, within 2,048 columns of the diagonal."""
    rows, noise = scale.items // 16, words(scale.items, _U).array
    lengths = (noise[-rows:] % 15 + 1).astype(_I)
    starts = np.insert(lengths.cumsum(dtype=_I), 0, 0)
    columns = np.repeat(np.arange(-2048, rows - 2048, dtype=_I), lengths)
    columns += (noise[: len(columns)] >> 20).view(_I)
    columns &= rows - 1
    values, x, y = floats(scale.items), floats(rows, 1), output(rows, _F)

    def reference(at: Array) -> Array:
        entries = np.minimum(starts[at, None] + np.arange(15), len(columns) - 1)
        products = values.array[entries] * x.array[columns[entries]]
        return np.asarray(products.sum(1, float, where=np.arange(15) < lengths[at, None]))

    arguments = (_I(rows), Buffer(starts), Buffer(columns), values, x, y)
    return _workload("spmv", (rows,), GROUP, arguments, sampled(y, reference, _CLOSE))


def nbody(scale: Scale) -> Workload:
    n, softening = math.isqrt(scale.steps), 0.01
    bodies, result = floats(4 * n), output((n, 4), _F)
    places, masses = bodies.array.reshape(n, 4) * [1.0, 1.0, 1.0, 0.0], bodies.array[3::4]

    def pull(body: int) -> Array:
        d = places - places[body]
        return np.asarray((d.T * masses * ((d * d).sum(1) + softening) ** -1.5).sum(1))

    check = sampled(result, lambda at: np.array([*map(pull, at)]), 1e-3, most=32)
    return _workload("nbody", (n,), GROUP, [bodies, result, _I(n), _F(softening)], check)


def black_scholes(scale: Scale) -> Workload:
    n, rate, volatility = scale.items // 2, 0.02, 0.3
    first, second = floats(scale.items).array, floats(scale.items, 1).array
    price, strike = Buffer(5 + 25 * first[:n]), Buffer(1 + 99 * first[n:])
    years, call, put = Buffer(0.25 + 10 * second[:n]), output(n, _F), output(n, _F)
    normal = np.vectorize(lambda d: math.erfc(-d / math.sqrt(2)) / 2)

    def value(at: Array, sign: int) -> Array:
        s, k, t = (buffer.array[at].astype(float) for buffer in (price, strike, years))
        spread, discounted = volatility * np.sqrt(t), k * np.exp(-rate * t)
        d = np.log(s / discounted) / spread + spread / 2
        return np.asarray(sign * (s * normal(sign * d) - discounted * normal(sign * (d - spread))))

    arguments = (price, strike, years, call, put, _F(rate), _F(volatility), _I(n))
    calls = sampled(call, lambda at: value(at, 1), 1e-4)
    puts = sampled(put, lambda at: value(at, -1), 1e-4)
    return _workload("black_scholes", (n,), GROUP, arguments, calls, puts)


def mandelbrot(scale: Scale) -> Workload:
    limit = 256
    side = math.isqrt(scale.steps // limit)
    steps, pitch = output(side * side, _I), 2.5 / side

    def reference(at: Array) -> Array:
        c = -2 + at % side * pitch + 1j * (-1.25 + at // side * pitch)
        z, count = np.zeros_like(c), np.zeros(len(c), _I)
        for _ in range(limit):
            going = abs(z) <= 2
            z = np.where(going, z * z + c, z)
            count += going
        return count

    arguments = (steps, _I(side), _F(-2), _F(-1.25), _F(pitch), _I(limit))
    check = sampled(steps, reference, outliers=0.01)
    return _workload("mandelbrot", (side, side), TILE, arguments, check)


def hash(scale: Scale) -> Workload:
    n, rounds = scale.items, 16
    keys, hashes = words(n, _U), output(n, _U)

    def reference(at: Array) -> Array:
        h = keys.array[at]
        for salt in range(rounds):
            h = h ^ _U(salt * 0xCC9E2D51 % 2**32)
            h = (h << 13 | h >> 19) * _U(5) + _U(0xE6546B64)
            h = (h ^ h >> 16) * _U(0x85EBCA6B)
        return h

    arguments = (keys, hashes, _U(n), _U(rounds))
    return _workload("hash", (n,), None, arguments, sampled(hashes, reference))


def blend(scale: Scale) -> Workload:
    n = scale.items
    top, bottom = (Buffer(half) for half in words(n).array.view(np.uint8).reshape(2, n, 4))
    result = output((n, 4), np.uint8)

    def reference(at: Array) -> Array:
        opacity = top.array[at, 3:] / 255
        mixed = top.array[at] * opacity + bottom.array[at] * (1 - opacity)
        return np.where([True, True, True, False], mixed, 255)

    check = sampled(result, reference, 0.51)
    return _workload("blend", (n,), GROUP, [top, bottom, result, _I(n)], check, bytes_moved=12 * n)


def haversine(scale: Scale) -> Workload:
    n, origin = scale.items // 4, (np.float64(0.9), np.float64(-0.1))
    north, east, result = floats(n, 2, np.float64), floats(n, 3, np.float64), output(n, np.float64)

    def on_sphere(latitude: Array | np.float64, longitude: Array | np.float64) -> Array:
        radius = np.cos(latitude)
        axes = radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)
        return np.stack(axes, axis=-1)

    def reference(at: Array) -> Array:
        chords = on_sphere(north.array[at], east.array[at]) - on_sphere(*origin)
        return np.asarray(2 * 6371 * np.arcsin(np.linalg.norm(chords, axis=1) / 2))

    arguments = (north, east, result, *origin, _I(n))
    return _workload("haversine", (n,), GROUP, arguments, sampled(result, reference, 1e-12))


def fir(scale: Scale) -> Workload:
    n, taps = scale.items - GROUP[0], 32
    signal, weights, result = floats(scale.items), floats(taps, 1), output(n, _F)

    def reference(at: Array) -> Array:
        return np.asarray(
            (signal.array[at[:, None] + np.arange(taps)] * weights.array).sum(1, float)
        )

    arguments = (signal, weights, _I(taps), result)
    return _workload("fir", (n,), GROUP, arguments, sampled(result, reference, _CLOSE))


def kmeans(scale: Scale) -> Workload:
    clusters, dimensions = 16, 8
    n = scale.items // dimensions
    features, centres = floats(scale.items), floats(clusters * dimensions, 1)
    nearest = output(n, _I)

    def reference(at: Array) -> Array:
        points = features.array.reshape(dimensions, n)[:, at]
        differences = points - centres.array.reshape(clusters, dimensions, 1)
        return np.asarray((differences**2).sum(axis=1).argmin(axis=0))

    arguments = (features, centres, nearest, _I(n), _I(clusters), _I(dimensions))
    return _workload("kmeans", (n,), GROUP, arguments, sampled(nearest, reference, outliers=1e-3))


_STREAMING = (saxpy, add, blend)
_MIXED = (stencil, transpose, reduce, scan, histogram, spmv, fir, kmeans)
COMPUTING = (matmul, nbody, black_scholes, mandelbrot, hash, haversine)

CASES = [Case("general", make.__name__, make) for make in (*_STREAMING, *_MIXED, *COMPUTING)]
