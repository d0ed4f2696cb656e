"""Each sample with its launch file: against NumPy, against OpenCL, and through the compilers."""

import heapq
import runpy

import numpy as np
import pytest

from cl2cuda import translate
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.running import run_here
from command import need_opencl, succeed
from support import SAMPLES, compile_with

NAMES = sorted(path.stem for path in SAMPLES.glob("*.cl"))


def check_bloom(evens, numbers, filter, found):
    def word_and_bits(keys):
        keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
        hashes = keys ^ keys >> 31
        bits = np.bitwise_or.reduce([np.uint64(1) << (hashes >> 6 * k & 63) for k in range(4)])
        return (hashes >> 32) % filter.size, bits

    expected = np.zeros_like(filter)
    np.bitwise_or.at(expected, *word_and_bits(evens))
    assert np.array_equal(filter, expected)
    words, bits = word_and_bits(numbers)
    assert np.array_equal(found, expected[words] & bits == bits)
    assert found[::2].all() and 0 < found[1::2].mean() < 0.02


def check_bounds(stamps, range):
    assert range.tolist() == [stamps.min(), stamps.max()] and range[0] < 0


def check_checksum(words, total):
    positions = np.arange(words.size, dtype=np.uint64)
    mixed = (words + positions * np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xFF51AFD7ED558CCD)
    assert total[0] == np.bitwise_xor.reduce(mixed ^ mixed >> 33)


def check_energy(samples, energy, peak):
    blocks = samples.astype(np.int64).reshape(-1, 256)
    assert np.array_equal(energy, (blocks**2).sum(axis=1))
    assert np.array_equal(peak, abs(blocks).max(axis=1))


def check_paths(edges, labels, distances, previous):
    leaving = [[] for _ in labels]
    for start, end, length in edges.tolist():
        leaving[start].append((end, length))
    best, waiting = {}, [(0, 0, 0)]
    while waiting:  # Dijkstra's method; of equal paths, that through the lowest node wins
        distance, via, node = heapq.heappop(waiting)
        if node not in best:
            best[node] = distance, via
            for end, length in leaving[node]:
                heapq.heappush(waiting, (distance + length, node, end))
    assert 4000 < len(best) < len(labels)
    expected = [best.get(node, (-1, -1)) for node in range(len(labels))]
    assert list(zip(distances.tolist(), previous.tolist(), strict=True)) == expected


def check_sharpen(picture, sharpened):
    height, width, _ = picture.shape
    padded = np.pad(picture.astype(float), [(2, 2), (2, 2), (0, 0)], "edge")
    weights = np.outer(*[[1, 4, 6, 4, 1]] * 2) / 256
    blur = sum(w * padded[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(weights))
    expected = np.clip(picture + 1.5 * (picture - blur), 0, 255)
    assert abs(sharpened - expected).max() < 0.501 and (sharpened != picture).any()


def check_sieve(candidates, primes):
    expected = np.ones(1_000_000, bool)
    for factor in range(2, 1001):
        expected[factor * factor :: factor] = False
    assert np.array_equal(np.unpackbits(candidates.view(np.uint8), bitorder="little"), expected)
    assert primes[0] == 78_498


def check_zbuffer(points, zbuffer, depth, nearest):
    x, y = (np.floor((points[:, k] + 1) * half).astype(int) for k, half in enumerate((160, 120)))
    z = points[:, 2]
    seen = np.flatnonzero((z > 0) & (x >= 0) & (x < 320) & (y >= 0) & (y < 240))
    front_first = seen[np.argsort(z[seen], kind="stable")]
    pixels, first = np.unique((y * 320 + x)[front_first], return_index=True)
    expected = np.full(zbuffer.shape, -1)
    expected.flat[pixels] = front_first[first]
    assert np.array_equal(nearest, expected) and 0 < pixels.size < zbuffer.size
    assert np.array_equal(depth, np.where(expected < 0, 0, z[expected]))


def launch_file(name):
    return read_launch_file(SAMPLES / f"{name}.toml")


def translation(name, target):
    return translate(SAMPLES / f"{name}.cl", target, launch_file(name).options)


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_agrees_with_numpy(name, device):
    outcome = run_here(launch_file(name), device)
    assert outcome.diagnostics == []
    globals()[f"check_{name}"](**{key: data.array for key, data in outcome.workload.data.items()})


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_sample_agrees_with_opencl(name):
    need_opencl()
    printed = succeed("verify", SAMPLES / f"{name}.cl")
    assert printed.endswith("with OpenCL.\n") and "differs from itself" not in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_nvcc_compiles_a_sample_with_no_warning(name):
    assert compile_with(["nvcc"], translation(name, "cuda").code, ".cu") == ""


@pytest.mark.parametrize("name", NAMES)
def test_cc_compiles_a_sample_with_no_warning(name):
    assert compile_with(["cc", "-fopenmp", "-Wall"], translation(name, "c").code, ".c") == ""


def test_the_python_example(device, monkeypatch, capsys):
    monkeypatch.setenv("CL2CUDA_DEVICE", device)
    runpy.run_path(str(SAMPLES / "example.py"))
    first, last = capsys.readouterr().out.split()[1::2]
    assert (first[:10], last[:10]) == ("2020-09-13", "2027-01-15")
