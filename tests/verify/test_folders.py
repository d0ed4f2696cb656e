"""`verify` on a folder, and on buffers that are known only as bytes."""

from pathlib import Path

import numpy as np
import pytest

from cl2cuda import Error
from cl2cuda.language.types import FLOAT, INT, UCHAR
from cl2cuda.verify.comparison import Tolerance, compare_captured
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.stores import Stores, find_stores
from command import SCALE, cl2cuda, fail, need_opencl, workload_of, write

BYTES = "kernel void k(global uchar *x) {}"


def wrong(expected, found, stores, before=None):
    def data(array):
        np.save("x.npy", array.view(np.uint8))
        launch = f'[[launch]]\nglobal = 1\nargs.x = {{ bytes = {array.nbytes}, file = "x.npy" }}'
        return workload_of(BYTES, launch).data["x"]

    arrays = expected, found, np.zeros_like(expected) if before is None else before
    return compare_captured(*map(data, arrays), Tolerance(), lambda: stores).wrong


def test_floats_that_are_written_through_bytes_have_a_tolerance():
    floats = np.array([1, 2, 3], np.float32)
    assert wrong(floats, np.nextafter(floats, 4), Stores({FLOAT})) == 0
    assert wrong(floats, floats * np.float32(1.0001), Stores({FLOAT})) == 3
    assert wrong(floats, np.nextafter(floats, 4), Stores({INT})) == 3


def test_what_a_launch_leaves_alone_does_not_widen_the_tolerance():
    before, expected, found = (np.array([x, 1e30, 1e30], np.float32) for x in (0, 1, 1.001))
    assert wrong(expected, found, Stores({FLOAT}), before) == 1


def test_integers_among_floats_must_be_equal():
    expected = np.array([np.float32(1.5).view(np.int32), 1_000_000, -5], np.int32)
    for change, count in ([1, 0, 0], 0), ([0, 1, 0], 1), ([0, 0, 1], 1):
        assert wrong(expected, expected + np.int32(change), Stores({FLOAT, INT})) == count


@pytest.mark.parametrize(
    ("count", "by", "rounded", "expected"),
    [(2, 1, True, 0), (2, 1, False, 2), (2, 2, True, 2), (20, 1, True, 20)],
)
def test_only_a_few_integers_may_be_rounded_the_other_way(count, by, rounded, expected):
    pixels = np.full(1000, 100, np.uint8)
    found = pixels + np.uint8(by) * (np.arange(1000) < count)
    assert wrong(pixels, found, Stores({UCHAR}, rounded)) == expected


def test_atomics_may_decide_the_order():
    items = np.array([1, 2, 3], np.int32)
    assert wrong(items, items[::-1].copy(), Stores({INT}, any_order=True)) == 0
    assert wrong(items, items[::-1].copy(), Stores({INT})) == 2


def test_stores_are_followed_through_casts_and_calls():
    source = """void put(global uchar *to) { vstore2((float2)1, 0, (global float *)to); }
        kernel void k(global uchar *x, global uchar *y) { put(x + 8); *y = *(global float *)x; }"""
    write({"k.cl": source, "k.toml": "[[launch]]\nglobal = 1\nargs = { x = [0], y = [0] }"})
    found = find_stores(read_launch_file(Path("k.toml")))
    assert found == {"x": Stores({FLOAT}, rounded=True), "y": Stores({UCHAR}, rounded=True)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('args.x = { buffer = "b", offset = 8 }', "outside the 8 bytes of 'b'"),
        ('args.x = { buffer = "b", offset = 4, bytes = 5 }', "outside the 8 bytes of 'b'"),
        ('args.x = { buffer = "c" }', "there is no buffer 'c'"),
        ("args.x = { bytes = 4, count = 1 }", "both give the size"),
    ],
)
def test_bad_ranges_of_bytes(keys, message):
    with pytest.raises(Error, match=message):
        workload_of(BYTES, f"buffers.b.bytes = 8\n[[launch]]\nglobal = 1\n{keys}")


def launch(by):
    return f'sources = ["../k.cl"]\n[[launch]]\nglobal = 1\nargs = {{ x = [3], by = {by} }}\n'


@pytest.mark.slow
def test_a_folder_is_verified_past_failures_and_idle_launches():
    need_opencl()
    write({"tree/k.cl": SCALE, "tree/cl2cuda.toml": "", "tree/a/idle.toml": launch(1)})
    assert "nothing was verified" in fail("verify tree --device cpu")
    write({"tree/b/good.toml": launch(2)})
    done = cl2cuda("verify tree --device cpu")
    assert (done.status, "2 launch files: 1 passed, 1 changed nothing" in done.out) == (0, True)
    assert "No launch proves" not in done.out
    write({"tree/other/k.cl": SCALE.replace("scale", "shy")})
    write({"tree/other/a/k.toml": launch(1) + 'kernel = "shy"'})
    assert "No launch proves anything of shy (k.cl)" in cl2cuda("verify tree --device cpu").out

    crash = "kernel void scale(global int *x, int by) { x[(long)by << 40] = 1; }"
    endless = "kernel void scale(global volatile int *x, int by) { while (*x); }"
    write({"tree/crash/k.cl": crash, "tree/endless/k.cl": endless, "tree/a/bad.toml": launch("")})
    write({"tree/crash/a/k.toml": launch(2), "tree/endless/a/k.toml": launch(2)})
    done = cl2cuda("verify tree --device cpu --timeout 8")
    assert (done.status, "1 passed, 2 changed nothing, 3 failed" in done.out) == (1, True)
    assert all(words in done.out for words in ("not valid TOML", "crashed", "stopped after 8 s"))


def test_a_folder_without_launch_files_is_not_a_pass():
    write({"tree/k.cl": SCALE})
    assert "there is no launch file under tree" in fail("verify tree")
