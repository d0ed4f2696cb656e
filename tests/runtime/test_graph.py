import gc
import weakref

import numpy as np
import pytest

import cl2cuda
from cl2cuda import Graph, LaunchError, LocalMemory
from support import built, zeros

SOURCE = """
kernel void add(global int *x, int2 v) { x[get_global_id(0)] += v.x * v.y; }
kernel void mirror(global int *x, local int *tile) {
    int i = get_local_id(0);
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = 2 * tile[get_local_size(0) - 1 - i];
}
"""


@pytest.fixture
def program(device):
    return built(device, SOURCE)


def test_launches_run_in_order_at_each_replay_and_not_before(program):
    x, v = program.device.upload(zeros(4)), [1, 1]
    with Graph() as graph:
        for n in (1, 2, 3):
            v[1] = n
            program.add(n, None, x, v, global_offset=1)
        program.add(0, None, x, v)
        program.mirror(4, 4, x, LocalMemory(16))
    expected = zeros(4)
    for _ in range(12):
        assert (program.device.download(x) == expected).all()
        graph.replay()
        expected = 2 * np.add(expected, [0, 6, 5, 3])[::-1]
    assert len(graph) == 4


def test_it_keeps_its_arrays_and_its_code_alive(device):
    program = cl2cuda.build(SOURCE, device=device)
    x = program.device.upload(zeros(4))
    with Graph() as graph:
        program.add(4, None, x, (2, 3))
    graph.replay()
    array = weakref.ref(x)
    del x, program
    gc.collect()
    graph.replay()
    assert cl2cuda.get_device(device).download(array()).tolist() == [12] * 4
    del graph
    assert array() is None


def test_a_graph_can_be_replayed_into_another(program):
    x = program.device.upload(zeros(4))
    with Graph() as inner:
        program.add(4, None, x, (1, 1))
    with Graph() as outer:
        inner.replay()
        inner.replay()
    outer.replay()
    assert program.device.download(x).tolist() == [2] * 4


def test_a_replay_can_be_part_of_pytorchs_graph(gpu):
    torch = pytest.importorskip("torch")
    x = torch.zeros(4, dtype=torch.int32, device=gpu)
    with Graph() as ours:
        built(gpu, SOURCE).add(4, None, x, (1, 1))
    ours.replay()
    with torch.cuda.graph(theirs := torch.cuda.CUDAGraph()):
        ours.replay()
        x *= 10
    theirs.replay()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        x += 100
        ours.replay()
        assert x.tolist() == [121] * 4


def test_a_bad_launch_is_refused_and_leaves_nothing_to_replay(program):
    x, graph = program.device.upload(zeros(4)), Graph()
    misaligned = zeros(17, np.uint8)[1:]

    def record():
        with graph:
            program.add(4, None, x, (1, 1))
            program.add(4, None, misaligned, (1, 1))

    with pytest.raises(LaunchError, match=r"kernel 'add': 'x' must be on .* and aligned"):
        record()
    with pytest.raises(LaunchError, match="did not finish"):
        graph.replay()
    program.add(4, None, x, (1, 5))
    assert program.device.download(x).tolist() == [5] * 4


def test_a_tensor_that_has_moved_is_refused():
    torch = pytest.importorskip("torch")
    x = torch.zeros(4, dtype=torch.int32)
    with Graph() as graph:
        built("cpu", SOURCE).add(4, None, x, (1, 1))
    graph.replay()
    assert x.tolist() == [1] * 4
    x.resize_(1 << 20)
    with pytest.raises(LaunchError, match="resized or moved"):
        graph.replay()


def test_an_image_that_has_moved_to_another_device_is_refused(any_gpu):
    source = "kernel void k(write_only image2d_t out) { write_imagef(out, (int2)0, 1); }"
    image = cl2cuda.Image(zeros((1, 1), np.float32))
    with Graph() as graph:
        built(any_gpu, source).k(1, None, image)
    with Graph() as outer:
        graph.replay()
    built("cpu", source).k(1, None, image)
    for stale in (graph, outer):
        with pytest.raises(LaunchError, match="used on another device"):
            stale.replay()


def test_an_empty_array_may_be_anywhere(any_gpu):
    kernel = built(any_gpu, "kernel void k(global int *x, global int *none) { ++*x; }").k
    x = kernel.device.upload(zeros(1))
    with Graph() as graph:
        kernel(1, None, x, zeros(0))
    for _ in range(3):
        graph.replay()
    assert kernel.device.download(x)[0] == 3
