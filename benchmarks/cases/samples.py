"""The main kernel of each sample, on more data than its launch file has."""

from __future__ import annotations

from math import isqrt
from pathlib import Path

import numpy as np

from cl2cuda import LocalMemory

from ..workload import Array, Buffer, Case, Launch, Scale, Workload, equal, output, sampled
from .data import GROUP, TILE, floats, pieces, words
from .images import blank, picture, window_sum

SAMPLES = Path(__file__).parents[2] / "samples"

_ALL_ONES = np.iinfo(np.uint64).max
_U = np.uint64


def bounds(scale: Scale) -> Workload:
    n, limits = scale.items, np.iinfo(np.int64)
    stamps = Buffer(words(n).array.view(np.int64))
    ends = Buffer(np.array([limits.max, limits.min]), "inout")
    launch = Launch("bounds", (n,), GROUP, [stamps, np.uint32(n), ends])
    check = equal(ends, [stamps.array.min(), stamps.array.max()])
    return Workload(SAMPLES / "bounds.cl", launch, [check])


def checksum(scale: Scale) -> Workload:
    n = scale.items
    total, expected = Buffer(np.zeros(1, _U), "inout"), _U(0)
    for start, piece in pieces(words(n).array):
        positions = np.arange(start, start + len(piece), dtype=_U)
        mixed = (piece + positions * _U(0x9E3779B97F4A7C15)) * _U(0xFF51AFD7ED558CCD)
        expected ^= np.bitwise_xor.reduce(mixed ^ mixed >> _U(33))
    launch = Launch("checksum", (n,), GROUP, [words(n), _U(n), total])
    return Workload(SAMPLES / "checksum.cl", launch, [equal(total, expected)])


def bloom(scale: Scale) -> Workload:
    n, size = scale.items // 2, scale.items // 8  # 16 bits a key
    keys, filter_ = words(scale.items), Buffer(np.zeros(size, _U), "inout")
    expected = np.zeros(size, _U)
    for _, key in pieces(keys.array[:n]):
        key = (key ^ key >> _U(30)) * _U(0xBF58476D1CE4E5B9)
        key = (key ^ key >> _U(27)) * _U(0x94D049BB133111EB)
        key ^= key >> _U(31)
        bits = np.bitwise_or.reduce([_U(1) << (key >> _U(6 * k) & _U(63)) for k in range(4)])
        np.bitwise_or.at(expected, (key >> _U(32) & _U(size - 1)).astype(np.intp), bits)
    launch = Launch("insert", (n,), GROUP, [keys, filter_, np.uint32(size)])
    return Workload(SAMPLES / "bloom.cl", launch, [equal(filter_, expected)])


def zbuffer(scale: Scale) -> Workload:
    n, side = scale.items // 4, isqrt(scale.items) // 8
    points = Buffer(floats(scale.items).array.reshape(n, 4) * np.float32(2.25) - np.float32(1.125))
    pixels = Buffer(np.full(side * side, _ALL_ONES, _U), "inout")
    expected = pixels.array.copy()
    for start, piece in pieces(points.array):
        x, y = np.floor((piece[:, :2] + np.float32(1)) * np.float32(side / 2)).astype(np.intp).T
        seen = np.flatnonzero((piece[:, 2] > 0) & (x >= 0) & (x < side) & (y >= 0) & (y < side))
        packed = piece[seen, 2].view(np.uint32).astype(_U) << _U(32) | (seen + start).astype(_U)
        np.minimum.at(expected, (y * side + x)[seen], packed)
    arguments = (points, np.uint32(n), pixels, np.int32(side), np.int32(side))
    launch = Launch("splat", (n,), GROUP, arguments)
    return Workload(SAMPLES / "zbuffer.cl", launch, [equal(pixels, expected)])


def sieve(scale: Scale) -> Workload:
    limit = scale.items // 4
    candidates = Buffer(np.full(limit // 64, _ALL_ONES, _U), "inout")
    left = np.ones(limit, bool)
    for factor in range(2, isqrt(limit) + 1):
        if left[factor]:
            left[factor * factor :: factor] = False
    size = (4 * GROUP[0], isqrt(limit) - 1)
    launch = Launch("sieve", size, (*GROUP, 1), [candidates, _U(limit)], offset=(0, 2))
    check = equal(candidates, np.packbits(left, bitorder="little").view(_U))
    return Workload(SAMPLES / "sieve.cl", launch, [check])


def paths(scale: Scale) -> Workload:
    """Edges lead from the first half of the nodes to the second, so one launch has one result."""
    n, half = scale.items // 4, scale.items // 64
    edges = words(scale.items, np.uint32).array[: 3 * n].reshape(n, 3)
    edges = edges & np.array([half - 1, half - 1, 255], np.uint32)
    edges += np.array([0, half, 1], np.uint32)
    labels = Buffer(np.full(2 * half, _ALL_ONES, _U), "inout")
    labels.array[:half] = words(scale.items).array[:half] >> _U(16)
    expected = labels.array.copy()
    for _, piece in pieces(edges):
        start, end, length = piece.T
        offered = ((labels.array[start] >> _U(32)) + length) << _U(32) | start
        np.minimum.at(expected, end.astype(np.intp), offered)
    launch = Launch("relax", (n,), GROUP, [Buffer(edges), labels])
    return Workload(SAMPLES / "paths.cl", launch, [equal(labels, expected)])


def energy(scale: Scale) -> Workload:
    n, (block,) = 2 * scale.items, GROUP
    sound = Buffer(words(scale.items, np.uint32).array.view(np.int16))
    blocks = sound.array.reshape(-1, block)
    sums, peaks = output(len(blocks), np.int64), output(len(blocks), np.int32)
    arguments = (sound, sums, peaks, LocalMemory(8 * block), LocalMemory(4 * block))
    checks = [
        sampled(sums, lambda at: (blocks[at].astype(np.int64) ** 2).sum(axis=1)),
        sampled(peaks, lambda at: np.abs(blocks[at].astype(np.int32)).max(axis=1)),
    ]
    launch = Launch("measure", (n,), GROUP, arguments)
    return Workload(SAMPLES / "energy.cl", launch, checks, "-cl-std=CL3.0")


def sharpen(scale: Scale) -> Workload:
    side, amount = isqrt(scale.items) // 2, 1.5
    source = picture(side, "UNORM_INT8")
    result = blank(source, side)

    def reference(rows: Array) -> Array:
        pixels = source.array[rows].astype(float)
        blurred = window_sum(source.array, rows, np.array([1, 4, 6, 4, 1]) / 16)
        pixels[..., :3] += amount * (pixels - blurred)[..., :3]
        return np.asarray(pixels.clip(0, 255))

    launch = Launch("sharpen", (side, side), TILE, [source, result, np.float32(amount)])
    return Workload(SAMPLES / "sharpen.cl", launch, [sampled(result, reference, 1, most=32)])


CASES = [
    Case("samples", make.__name__, make)
    for make in (bounds, checksum, bloom, zbuffer, sieve, paths, energy, sharpen)
]
