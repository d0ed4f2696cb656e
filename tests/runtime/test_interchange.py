"""Arrays of other libraries: PyTorch's tensors, and any that speak DLPack."""

import gc

import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError
from cl2cuda.runtime.arguments import Binder
from support import built, zeros

SOURCE = """
kernel void add(global float *x, global const float *y) {
    x[get_global_id(0)] += y[get_global_id(0)];
}
kernel void slow(global uint *x) { for (int i = 0; i < 3000000; i++) *x = *x * 3 ^ 1; x[1] = 7; }
"""


class Exported:
    """An array that is known only through DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Unversioned(Exported):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


@pytest.mark.parametrize("producer", [Exported, Unversioned])
def test_a_host_array_is_written_through_dlpack_unless_it_is_read_only(producer):
    x, add = np.ones(2, np.float32), built("cpu", SOURCE).add
    add(2, None, producer(x), x.copy())
    x.flags.writeable = False
    with pytest.raises(LaunchError, match=r"read-?only"):
        add(2, None, producer(x), x.copy())
    assert x.tolist() == [2, 2]


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_an_array_whose_stream_is_not_known_is_ready_when_the_launch_returns(gpu, protocol):
    cupy = pytest.importorskip("cupy")
    theirs, x = cupy.cuda.Stream(non_blocking=True), cupy.asarray(zeros(2, np.uint32))
    other = Exported(x)
    if protocol == "interface":
        other.__cuda_array_interface__ = x.__cuda_array_interface__ | {"stream": None}
    with cupy.cuda.Stream(non_blocking=True):
        built(gpu, SOURCE).slow(1, None, other)
    with theirs:
        assert x.get(theirs)[1] == 7


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def add(device):
    return cl2cuda.build(SOURCE, device=device).add


@pytest.mark.hardware
@pytest.mark.parametrize("earlier", [0, 3], ids=["first", "repeated"])
@pytest.mark.parametrize("written", ["saved input", "saved result", "result", "view", "detached"])
def test_a_write_that_would_spoil_a_gradient_makes_backward_fail(
    torch, add, device, written, earlier
):
    ones = torch.ones(4, device=device)
    for _ in range(earlier):
        add(4, None, ones.clone(), ones)
    x, factor = ones.clone().requires_grad_(), ones * 3
    y = x.exp() if written in ("saved result", "detached") else x * factor
    target = {"saved input": factor, "view": y[:], "detached": y.detach()}.get(written, y)
    add(4, None, target, ones)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.hardware
def test_a_kernel_serves_in_a_function_of_autograd_and_updates_a_parameter(torch, add, device):
    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            y = x.clone()
            add(4, None, y, x)
            return y

        @staticmethod
        def backward(context, gradient):
            return 2 * gradient

    x = torch.ones(4, device=device, requires_grad=True)
    for _ in range(4):
        x.grad = None
        Doubled.apply(x).sum().backward()
        add(4, None, x, x.grad)
    assert x.tolist() == [9] * 4
    with torch.inference_mode():
        assert Doubled.forward(None, x.clone()).tolist() == [18] * 4


@pytest.mark.hardware
def test_tensors_take_the_fast_path_and_are_still_checked(torch, add, device, monkeypatch):
    x, y = torch.zeros(4, device=device), torch.ones(4, device=device)
    for _ in range(20):  # a tuner looks at the first few
        add(2, None, x, y)
    with pytest.raises(LaunchError, match="not C-contiguous"):
        add(2, None, x[::2], y)
    with pytest.raises(LaunchError, match="does not fit"):
        add(2, None, x.bfloat16(), y)
    with pytest.raises(LaunchError, match="dense"):
        add(2, None, x.to_sparse(), y)
    monkeypatch.delattr(Binder, "bind")
    add(2, None, x[2:], y * 5)
    assert x.tolist() == [20, 20, 5, 5]


@pytest.mark.parametrize("earlier", [0, 3], ids=["first", "repeated"])
def test_a_launch_is_captured_in_a_graph_that_outlives_its_program(torch, gpu, earlier):
    add, graph = cl2cuda.build(SOURCE, device=gpu).add, torch.cuda.CUDAGraph()
    x, y = torch.zeros(4, device=gpu), torch.ones(4, device=gpu)
    for _ in range(earlier):
        add(4, None, x.clone(), y)
    with torch.cuda.graph(graph):
        add(4, None, x, y)
        x *= 2
        with pytest.raises(LaunchError, match="every array must be on the GPU"):
            add(4, None, x, np.ones(4, np.float32))
    del add
    gc.collect()
    graph.replay()
    graph.replay()
    assert x.tolist() == [6] * 4
