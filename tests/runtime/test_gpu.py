import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError
from cl2cuda.runtime import transfers
from support import built, run_python, zeros

SOURCE = """
kernel void add(global int *x, global const int *y) { x[get_global_id(0)] += y[get_global_id(0)]; }
kernel void slow(global uint *x) { for (int i = 0; i < 1000000; i++) *x = *x * 3 ^ 1; x[1] = 7; }
"""


@pytest.fixture
def program(gpu):
    return built(gpu, SOURCE)


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


class Wrapped:
    """An array of some other library, with only the given attributes."""

    def __init__(self, array, *names):
        self.array = array
        vars(self).update({name: getattr(array, name) for name in names})


def test_device_and_host_arrays_mix(program, cupy):
    x, host = cupy.asarray(np.arange(4, dtype=np.int32)), np.full(4, 10, np.int32)
    program.add(4, None, x, host)
    program.add(4, None, host, x)
    assert (x.get().tolist(), host.tolist()) == ([10, 11, 12, 13], [20, 21, 22, 23])


@pytest.mark.parametrize(
    "names", [("__cuda_array_interface__",), ("__dlpack__", "__dlpack_device__")]
)
def test_either_protocol_gives_an_array_in_place(program, cupy, names):
    x = cupy.asarray(np.arange(4, dtype=np.int32))
    program.add(4, None, Wrapped(x, *names), x)
    assert x.get().tolist() == [0, 2, 4, 6]
    with pytest.raises(LaunchError, match="not C-contiguous"):
        program.add(2, None, Wrapped(x[::2], *names), x)


@pytest.mark.slow
def test_a_tensor_is_ordered_with_its_own_stream(program):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(2, dtype=torch.int32, device="cuda")
        program.slow(1, None, x.view(torch.uint8))
        assert x[1].item() == 7


def test_launches_go_to_the_current_stream(program, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(3):
            x = program.device.upload(zeros(2, np.uint32))
            program.slow(1, None, x)
            assert x.get(stream)[1] == 7


def test_a_misaligned_device_array_works(program, cupy):
    memory = cupy.asarray(np.ones(17, np.uint8))
    program.add(4, None, memory[1:], np.ones(4, np.int32))
    assert memory.get().tolist() == [1] + [2, 1, 1, 1] * 4


def test_a_device_array_is_refused_on_the_cpu(cupy):
    with pytest.raises(LaunchError, match=r"'x' .* on cuda:0, but the program was built for cpu"):
        built("cpu", SOURCE).add(1, None, cupy.asarray(zeros(1)), zeros(1))


def test_a_large_array_is_copied_whole_in_pieces(program):
    count = (19 * transfers.PIECE + 20) // 4
    x, y = np.arange(count, dtype=np.int32), np.arange(count, dtype=np.int32)[::-1].copy()
    program.add(count, None, x, y)
    assert x.min() == x.max() == count - 1


def test_a_gpu_that_does_not_exist_is_named(gpu):
    with pytest.raises(cl2cuda.DeviceError, match="no cuda:99"):
        cl2cuda.get_device("cuda:99")


def test_bad_assembly_fails_the_build(gpu):
    with pytest.raises(cl2cuda.BackendError, match="nonsense"):
        cl2cuda.build('kernel void k() { asm volatile("nonsense;"); }', device=gpu)


def test_an_allocation_that_fails_says_what_to_do_and_is_survived(program, cupy):
    pool = cupy.cuda.MemoryPool()
    pool.set_limit(size=1 << 20)
    with cupy.cuda.using_allocator(pool.malloc):
        with pytest.raises(LaunchError, match=r"out of memory .* smaller parts"):
            program.add(1, None, zeros(1 << 20), zeros(1))
        x = np.ones(1, np.int32)
        program.add(1, None, x, x)
    assert x[0] == 2


def test_a_fault_says_what_to_do(gpu):
    script = """
        import numpy, cl2cuda
        kernel = cl2cuda.build("kernel void k(global int *x) { *x = 1; }", device="cuda").k
        for step in (lambda: (kernel(1, None, None), cl2cuda.synchronize()),
                     lambda: kernel(1, None, numpy.zeros(1, "i4"))):
            try:
                step()
            except cl2cuda.LaunchError as error:
                print(error)
    """
    lines = run_python(script).splitlines()
    assert len(lines) == 2
    assert all("faulted" in line and "check=True" in line for line in lines)
