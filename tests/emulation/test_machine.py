"""The emulator runs CUDA as documented, and objects to what a GPU may get wrong."""

from functools import cache

import numpy as np
import pytest

from emulation import compiler

SOURCE = """
extern __shared__ __align__(128) unsigned char dynamic[];
#define KERNEL(name) extern "C" __global__ void name(unsigned int *p, unsigned int *q)
#define T threadIdx.x

KERNEL(reverse) { __shared__ unsigned int s[40]; s[T] = T; __syncthreads(); p[T] = s[39 - T]; }
KERNEL(no_barrier) { __shared__ unsigned int s[40]; s[T] = T; p[T] = s[39 - T]; }
KERNEL(ballot) { if (T % 4) return; p[T] = __ballot_sync(~0u, T < 10); }
KERNEL(halves) { p[T] = __shfl_xor_sync(T & 16 ? 0xffff0000 : 0xffff, T, 1); }
KERNEL(segments) { p[T] = __shfl_up_sync(~0u, T, 1, 8); }
KERNEL(active) { for (int k = 0; k < 9; k++) p[T] += __popc(__activemask()); }
KERNEL(divide) { p[T] = T / p[T]; p[T] = 1; }
KERNEL(lock) { while (atomicCAS(q, 0, 1)) {} *(volatile unsigned int *)p += 1; atomicExch(q, 0); }

KERNEL(left_out) { __syncwarp(1); }
KERNEL(deadlock) { if (T & 1) __syncwarp(); __syncthreads(); }
KERNEL(misaligned) { ((uint4 *)(p + 1))[0] = ((uint4 *)q)[0]; }
KERNEL(misaligned_pair) { ((uint2 *)q)[0] = ((uint2 *)(p + 1))[0]; }
KERNEL(past_the_end) { p[T + 1] = 0; }
KERNEL(past_shared) { dynamic[T] = 0; }
KERNEL(wild) { **(volatile int **)p = 1; }
KERNEL(shift) { p[T] = 1u << T; }

extern "C" __global__ void __launch_bounds__(32) bounded(unsigned int *p, unsigned int *q) {}
extern "C" __global__ void restricted(unsigned int *__restrict__ p, unsigned int *q)
{
    p[T] = 5;
    __syncthreads();
    p[T] += *(volatile unsigned int *)q;
}
extern "C" __global__ void carried(unsigned int *__restrict__ p, unsigned int *q)
{
    p[T] = T;
    __syncthreads();
    q[T] = p[39 - T];
}
"""
THREADS = np.arange(40)


@cache
def binary():
    return compiler.compile_module(SOURCE)


@pytest.fixture
def launch(emulator):
    import cupy

    module = cupy.cuda.Module()
    module.load(binary())

    def launch(name, block=(40, 1, 1), shared=0, overlap=False):
        p = cupy.zeros(40, np.uint32)
        q = p if overlap else cupy.zeros(40, np.uint32)
        module.get_function(name)((1,), block, (p, q), shared_mem=shared)
        return p.get()

    return launch


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "reverse": 39 - THREADS,
        "ballot": 0x111 * (THREADS % 4 == 0) * (THREADS < 32),
        "halves": THREADS ^ 1,
        "segments": THREADS - (THREADS % 8 > 0),
        "divide": np.ones(40),
        "lock": 40 * (THREADS == 0),
    }.items(),
)
def test_threads_cooperate(launch, name, expected):
    assert launch(name).tolist() == expected.tolist()


def test_what_cuda_does_not_promise_does_not_hold(launch):
    assert (launch("no_barrier") != 39 - THREADS).any()
    assert (launch("active")[:32] < 9 * 32).all()
    assert (launch("restricted", overlap=True) == 5).all()


@pytest.mark.parametrize(
    ("name", "message"),
    {
        "left_out": "the mask 0x1 leaves out",
        "deadlock": "deadlock",
        "misaligned": "a misaligned access",
        "misaligned_pair": "a misaligned access",
        "past_the_end": r"outside any allocation.*thread \(39, 0, 0\)",
        "past_shared": "past the 39 bytes",
        "carried": "passes a value between threads",
        "wild": "Segmentation fault",
        "shift": "a shift by the whole width",
    }.items(),
)
def test_a_fault_is_reported_and_the_next_launch_works(launch, name, message):
    with pytest.raises(RuntimeError, match=message):
        launch(name, shared=39)
    assert launch("reverse")[0] == 39


@pytest.mark.parametrize(
    ("name", "block", "shared"),
    [
        ("divide", (1, 1, 65), 0),
        ("divide", (32, 33, 1), 0),
        ("bounded", (33, 1, 1), 0),
        ("divide", (1, 1, 1), 48 * 1024 + 1),
    ],
)
def test_a_launch_beyond_the_limits_is_refused(launch, name, block, shared):
    with pytest.raises(RuntimeError, match="error 1:"):
        launch(name, block, shared)
