"""A launch that is like earlier ones must be checked as strictly as the first."""

import random
import weakref
from functools import partial

import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError, LocalMemory
from cl2cuda.launch.sizes import extent_of
from cl2cuda.launch.variants import size_facts
from cl2cuda.runtime.arguments import Binder
from cl2cuda.runtime.routes import Routes, _Route
from support import zeros

SOURCE = """
kernel void k(global int *a, global int *b, short n, int2 v, local int *scratch, int last) {
    scratch[last] = n;
    a[0] = 1;
    b[0] = 2;
    a[1] = a[0] + scratch[last] + v.y;
}
"""


class Warm:
    """A kernel that has run often enough to have a shortcut."""

    def __init__(self, device):
        self.kernel = cl2cuda.build(SOURCE, device=device).k
        self.device = self.kernel.device
        for _ in range(3):
            self()

    def array(self, dtype=np.int32):
        return self.device.upload(zeros(4, dtype))

    def __call__(self, a=None, b=None, n=10, v=(0, 100), ints=1):
        a, b = (self.array() if given is None else given for given in (a, b))
        self.kernel(1, 1, a, b, n, v, LocalMemory(4 * ints), ints - 1)
        return (a if isinstance(a, np.ndarray) else self.device.download(a))[1]


@pytest.fixture
def warm(device):
    return Warm(device)


@pytest.fixture(autouse=True)
def untuned(monkeypatch):
    """A tuner sends a few launches down the full path."""
    monkeypatch.setenv("CL2CUDA_TUNING", "off")


def test_new_sizes_offsets_and_views_do_not_bind_again(device, monkeypatch):
    source = "kernel void k(global int *x, int n) { x[get_global_id(0)] += n + get_local_size(0); }"
    kernel = cl2cuda.build(source, device=device).k
    x, expected = kernel.device.upload(zeros(2000)), zeros(2000)
    for n in range(1, 150):
        if n == 5:
            monkeypatch.delattr(Binder, "bind")
        kernel([4 * n] if n % 2 else np.int64(4 * n), 4, x[n:], n, global_offset=2 * n)
        expected[3 * n : 7 * n] += n + 4
    assert (kernel.device.download(x) == expected).all()
    with pytest.raises(LaunchError, match="does not divide"):
        kernel(7, 4, x, 1, global_offset=2)


def test_usual_sizes_get_the_facts_and_groups_of_the_full_path(device, monkeypatch):
    """Nothing is compiled or run: a route is its facts, and its grid is the extent."""
    source = """
    kernel void loose(global int *x, int n) { while (n--) x[get_global_id(0)]++; }
    kernel void grouped(global int *x) { x[get_local_id(0)] = 1; }"""

    def add(routes, shared, key, values):
        return _Route(None, None, 8192, [(0, 0, None, shared[0], lambda extent: extent)])

    def outcome(find):
        try:
            return find()
        except LaunchError as error:
            return str(error)

    def in_full():
        extent = extent_of(kernel.signature, *key, grouping)
        facts = size_facts(kernel.signature, extent, grouping)
        return [(0, 0, None, facts, extent)] * all(extent.size)

    monkeypatch.setattr(Routes, "_add", add)
    pick = random.Random(0).choice
    numbers = [0, 1, 2, 7, 32, 64, 96, 256, 1000, 1024, 65535, 65536, 2**30, 2**31, -1, 2.0]
    for kernel in cl2cuda.build(source, "-cl-std=CL2.0", device).kernels.values():
        routes, grouping = Routes(kernel._planner, among_tensors=False), kernel.device.grouping
        for _ in range(10_000):
            count = pick([1, 2, 3])
            size, offset = (
                tuple(pick(numbers) for _ in range(n)) for n in (count, pick([count, 1]))
            )
            key = size, pick([None, (1,) * count, (32, 2, 1)[:count]]), pick([None, offset])
            assert outcome(partial(routes.find, key, ())) == outcome(in_full), key


@pytest.mark.parametrize("variant", ["1", "2"])
def test_built_in_values_are_checked_at_every_launch(any_gpu, monkeypatch, variant):
    monkeypatch.setenv("CL2CUDA_TUNING", variant)
    source = """
    kernel void k(global int *x, global const int *y, short n) {
        int i = get_global_id(0), sum = get_global_size(0);
        for (int j = 0; j < n; j++) sum += y[4 * i] + y[4 * i + 1] + y[4 * i + 2] + y[4 * i + 3];
        x[i] = sum;
    }"""
    kernel = cl2cuda.build(source, device=any_gpu).k
    x, y = kernel.device.upload(zeros(128)), kernel.device.upload(zeros(600) + 1)
    for size, n, start in [(64, 2, 0)] * 4 + [(64, 258, 0), (128, 2, 0), (64, 2, 1), (64, 2, 0)]:
        kernel(size, 32, x, y[start:], n)
        assert kernel.device.download(x)[:size].tolist() == [size + 4 * n] * size


def test_a_repeated_launch_takes_new_values_without_binding_again(warm, monkeypatch):
    monkeypatch.delattr(Binder, "bind")
    assert warm(n=-20, v=[0, 300]) == 281


def test_the_same_arrays_take_new_values_and_are_not_kept_alive(warm):
    a, b = warm.array(), warm.array()
    warm(a, b, n=1.0)  # another class, so the shortcut is made again from these arrays
    assert [warm(a, b, n=n) for n in (2.0, 3.0)] == [103, 104]
    assert warm(b, a, n=4.0) == 105
    gone = weakref.ref(a), weakref.ref(b)
    del a, b
    assert [array() for array in gone] == [None, None]


def test_arrays_that_now_overlap_alias(warm):
    both = warm.array()
    assert [warm(both, both) for _ in range(3)] == [112] * 3
    assert warm() == 111


def test_other_classes_and_sizes_still_work(warm):
    assert warm(n=np.int8(7)) == 108
    assert warm(n=7.0) == 108
    assert warm(ints=4000) == 111
    assert warm(zeros(4)) == 111


def test_bad_arguments_are_still_refused(warm):
    with pytest.raises(LaunchError, match=r"'n' .* out of range"):
        warm(n=1 << 15)
    with pytest.raises(LaunchError, match=r"'v' .* 2 components"):
        warm(v=(1, 2, 3))
    with pytest.raises(LaunchError, match=r"'b' .* does not fit"):
        warm(b=warm.array(np.float32))
    with pytest.raises(LaunchError, match=r"'b' .* not C-contiguous"):
        warm(b=warm.array()[::2])
    with pytest.raises(LaunchError, match="missing: b, n"):
        warm.kernel(1, 1, warm.array())


def test_an_array_that_is_now_read_only_is_refused():
    frozen = zeros(4)
    frozen.flags.writeable = False
    with pytest.raises(LaunchError, match="read-only"):
        Warm("cpu")(frozen)


def test_a_size_that_changes_in_place_is_read_again():
    class Count:
        """It is hashable by identity, as a tensor is."""

        value = 1

        def __index__(self):
            return self.value

    source = "kernel void k(global int *x) { x[get_global_id(0)] = get_local_size(0); }"
    kernel, x, count = cl2cuda.build(source, device="cpu").k, zeros(4), Count()
    for size, local in ((count, count), ((count,), (count,)), (4, count)):
        for count.value in (1, 1, 1, 1, 4):
            kernel(size, local, x)
            assert x[: count.value].tolist() == [count.value] * count.value
