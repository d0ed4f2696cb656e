import os
import resource
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cl2cuda
from support import built, run_python, zeros

SOURCE = """
kernel void k(global int *x, int n) {
    local int shared;
    if (get_local_id(0) == 0) shared = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] += shared + N;
}
"""
PRELUDE = f"""
import gc, multiprocessing, os, signal, sys
import numpy, cl2cuda

def build(n=0):
    return cl2cuda.build({SOURCE!r}, f"-DN={{n}}", sys.argv[1]).k

def total(kernel):
    x = numpy.zeros(4096, "i4")
    try:
        kernel(4096, 64, x, 1)
    except cl2cuda.LaunchError as error:
        return error
    return int(x.sum())

def resident():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def script(text):
    return f"{PRELUDE}\nif __name__ == '__main__':{text}"


def test_sixteen_threads_build_and_launch_on_one_cache(device, tmp_path, monkeypatch):
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))
    shared = cl2cuda.build(SOURCE, "-DN=0", device).k

    def work(n):
        own, target = cl2cuda.build(SOURCE, f"-DN={n % 3}", device).k, shared.device
        x = target.upload(zeros(256))
        for _ in range(100):
            own(256, 64, x, 0)
            shared(256, 64, x, n)
        return set(target.download(x).tolist())

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(16))) == [{100 * (n + n % 3)} for n in range(16)]


@pytest.mark.slow
def test_several_processes_build_on_one_cache_that_is_being_cleared(device, tmp_path):
    text = script("""
        for n in range(4):
            print(total(build(n)) // 4096, end="")
            if sys.argv[2] == "0":
                cl2cuda.clear_cache()
    """)
    with ThreadPoolExecutor(4) as pool:
        printed = pool.map(
            lambda n: run_python(text, device, n, CL2CUDA_CACHE_DIR=tmp_path), range(4)
        )
        assert list(printed) == ["1234"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("survived", range(3))
def test_a_build_that_is_killed_while_it_writes_costs_only_a_rebuild(tmp_path, survived):
    killed = script("""
        left, replace = int(sys.argv[2]), os.replace
        def dying(*names):
            global left
            if (left := left - 1) < 0:
                os.kill(os.getpid(), signal.SIGKILL)
            replace(*names)
        os.replace = dying
        total(build())
    """)
    run_python(killed, "cpu", survived, status=-signal.SIGKILL, CL2CUDA_CACHE_DIR=tmp_path)
    assert len(list(tmp_path.glob("*.part"))) == 1
    after = script(" print(total(build())); cl2cuda.clear_cache()")
    assert run_python(after, "cpu", CL2CUDA_CACHE_DIR=tmp_path) == "4096\n"
    assert not list(tmp_path.iterdir())


@on_linux
@pytest.mark.slow
@pytest.mark.hardware
def test_memory_stays_flat_over_many_launches(device):
    text = script("""
        kernel = build()
        x, host = kernel.device.upload(numpy.zeros(1 << 14, "i4")), numpy.zeros(64, "i4")
        for step in range(110_000):
            if step == 10_000:
                before = resident()
            kernel(64 if step % 10 else 64 * (1 + step // 10 % 256), 64, x, 1)
            if step % 50 == 0:
                kernel(64, 64, host, 1)
        print(kernel.device.download(x)[0], resident() - before)
    """)
    launches, growth = map(int, run_python(text, device, OMP_NUM_THREADS=1).split())
    assert launches == 110_000
    assert growth < 2 << 20


@on_linux
@pytest.mark.slow
def test_memory_stays_flat_over_many_builds_that_are_dropped(device):
    text = script("""
        for step in range(1100):
            if step == 100:
                before = resident(), len(os.listdir("/proc/self/fd"))
            assert total(build(step % 2)) == 4096 * (1 + step % 2)
        print(resident() - before[0], len(os.listdir("/proc/self/fd")) - before[1])
    """)
    growth, files = map(int, run_python(text, device).split())
    assert growth < 4 << 20
    assert files == 0


@pytest.mark.slow
@pytest.mark.hardware
def test_a_buffer_above_4_gb_works(device):
    if os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") < 6 << 30:
        pytest.skip("it needs 6 GB of memory")
    source = """kernel void k(global uchar *x, ulong stride) {
        x[get_global_id(0) * stride] += get_global_id(0) + 1;
    }"""
    stride = (1 << 30) + 1
    x = np.zeros(4 * stride + 1, np.uint8)  # pages that nothing touches take no room
    x[-1] = 10
    built(device, source).k(5, None, x, stride)
    assert x[::stride].tolist() == [1, 2, 3, 4, 15]


@pytest.mark.slow
@pytest.mark.parametrize("local", [None, 256])
@pytest.mark.hardware
def test_a_range_above_2_to_the_32_works(device, local):
    source = """kernel void k(global ulong *x) {
        size_t i = get_global_id(0);
        if ((uint)i == 300) x[i >> 32] = i;
    }"""
    x = zeros(2, np.uint64)
    built(device, source).k(2**32 + 512, local, x)
    assert x.tolist() == [300, 2**32 + 300]


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_a_worker_launches_or_says_why_it_cannot(device, method):
    text = script("""
        kernel = build()
        for _ in range(3):
            assert total(kernel) == 4096  # the parent's threads and its GPU context now exist

        context = multiprocessing.get_context(sys.argv[2])
        if sys.argv[2] == "fork":
            child = context.Process(target=lambda: print(total(kernel), flush=True))
            child.start()
            child.join()
        else:
            with context.Pool(1) as pool:
                print(pool.apply(total, (kernel,)))
        print(total(kernel))
    """)
    child, parent = run_python(text, device, method, OMP_NUM_THREADS=4).splitlines()
    assert (
        "get_context('spawn')" in child if (device, method) == ("cuda", "fork") else child == "4096"
    )
    assert parent == "4096"


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on address space")
def test_an_allocation_that_fails_on_the_cpu_says_what_to_do():
    source = """kernel void k(global int *x) {
        int own[1 << 22];
        own[*x] = get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[1] = own[x[2]];
    }"""
    kernel, limits = built("cpu", source).k, resource.getrlimit(resource.RLIMIT_AS)
    kernel.prepare(8192, 8192, zeros(3))  # a group needs 128 GB
    resource.setrlimit(resource.RLIMIT_AS, (64 << 30, limits[1]))
    try:
        with pytest.raises(cl2cuda.LaunchError, match=r"out of memory .* smaller work-groups"):
            kernel(8192, 8192, zeros(3))
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
