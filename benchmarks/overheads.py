"""The costs around a kernel: a launch from Python, a build, and a translation."""

from __future__ import annotations

import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

import numpy as np

import cl2cuda

from .cases.general import saxpy
from .implementations import Call, Contender, OpenCL, opencl_devices
from .results import PRODUCT, Figure
from .timing import CLOCKS, Run, Settings, median_of
from .workload import KERNELS, SCALES, Buffer, Case, Launch, Scale

LAUNCHES = 1000  # in a sample
CACHES = ("CL2CUDA_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")

_SAXPY = """extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}"""
_COPIED = ("black_scholes", "hash", "histogram", "kmeans", "matmul", "nbody", "scan", "stencil")
_COPIES = 4  # of each, in the shorter source


def launch(contender: Contender, settings: Settings, *, raw: bool = False) -> Figure:
    """A call with all its arguments, on one small group. `raw` launches CUDA with CuPy alone."""
    implementation, workload = contender.open(), saxpy(Scale(256, 0))
    assert isinstance(workload.step, Launch)
    step, program = workload.step, implementation.program(workload)
    count, factor, x, y = step.arguments
    assert isinstance(x, Buffer) and isinstance(y, Buffer)
    arrays = [implementation.memory(x), implementation.memory(y)]
    sizes = step.global_size, step.local_size
    if not isinstance(implementation, OpenCL):
        arrays = [array.view(np.float32) for array in arrays]
    arguments = (count, factor, *arrays)
    call: Call
    if raw:
        import cupy

        call = partial(cupy.RawKernel(_SAXPY, "saxpy"), (1,), step.local_size, arguments)
    elif isinstance(implementation, OpenCL):
        kernel = program.saxpy
        kernel.set_scalar_arg_dtypes([np.int32, np.float32, None, None])
        call = partial(kernel, implementation.queue, *sizes, *arguments)
    else:
        call = partial(program.saxpy, *sizes, *arguments)

    call()
    (check,) = workload.checks
    check.verify(implementation.read(arrays[1], 0, y.array.nbytes).view(np.float32))
    clock = CLOCKS[settings.clock]

    def sample() -> float:
        start = clock()
        for _ in range(LAUNCHES):
            call()
        implementation.wait()
        return (clock() - start) / LAUNCHES

    return Figure(median_of(sample, settings.budget))


def build(case: Case, contender: Contender, settings: Settings, *, first: bool) -> Figure:
    """From the source to the end of a small launch, in a process that has built nothing.

    With an empty cache cl2cuda tests the C compiler as it opens the CPU, so a first build includes
    opening the device. Loading an OpenCL library, or the runtime of cl2cuda, is never included.
    """
    workload, clock = case.make(SCALES["tiny"]), with_children(settings.clock)
    if contender.name == PRODUCT:
        import_module("cl2cuda.runtime.program")
    else:
        opencl_devices(gpu=False)
    start = clock()
    implementation = contender.open()
    if not first:
        start = clock()
    run = Run(implementation, workload)
    run.reset()
    run.launch()
    implementation.wait()
    seconds = clock() - start
    run.verify()
    return Figure(seconds)


def translation(source: str, settings: Settings, *, nvcc: bool) -> Figure:
    """The whole process of `cl2cuda SOURCE -o k.cu`, or of `nvcc -c` on what that writes."""
    with tempfile.TemporaryDirectory() as folder:
        code = os.path.join(folder, "k.cu")
        command = [sys.executable, "-m", "cl2cuda", *shlex.split(source), "-o", code]
        peak = _peak_memory_of(command)
        if nvcc:
            command, peak = ["nvcc", "-c", code, "-o", f"{code}.o"], 0
        sample = partial(
            _duration, partial(_peak_memory_of, command), with_children(settings.clock)
        )
        return Figure(median_of(sample, settings.budget), peak)


def scaling(length: int, settings: Settings) -> Figure:
    """`cl2cuda.translate` of renamed copies of the general kernels, with its modules loaded."""
    text = "".join((KERNELS / f"{name}.cl").read_text(encoding="utf-8") for name in _COPIED)
    functions = "|".join(re.findall(r"^\w[\w ]* (\w+)\(", text, re.MULTILINE))
    names = re.compile(rf"\b({functions})\(")
    source = "".join(names.sub(rf"\1_{copy}(", text) for copy in range(_COPIES * length))
    cl2cuda.translate(text)
    translate = partial(cl2cuda.translate, source)
    seconds = median_of(partial(_duration, translate, CLOCKS[settings.clock]), settings.budget)
    tracemalloc.start()
    translate()
    return Figure(seconds, tracemalloc.get_traced_memory()[1])


def _duration(work: Call, clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def with_children(clock: str) -> Callable[[], float]:
    """The clock, which as CPU time also counts compilers that run as processes."""
    if clock == "wall":
        return time.perf_counter
    return lambda: time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _peak_memory_of(command: Sequence[str]) -> int:
    """Runs a command, and gives the most bytes that it had resident."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{shlex.join(command)} failed: {messages}")
    return usage.ru_maxrss * 1024
