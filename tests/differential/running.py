"""Runs cases on our devices and on real OpenCL implementations, and compares the outcomes.

An outcome is a checksum, or a line that starts with "error". A device is "cpu", "cuda", or a peer:
"opencl:" and part of a platform's name, or "saved:" and a file of checksums that peers gave. Each
runs in a process of its own, since a miscompiled kernel may crash or hang.
"""

import hashlib
import json
import math
import multiprocessing
import os
import warnings
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

import cl2cuda
from cl2cuda import translation

OPTIONS = ("", "-cl-opt-disable")
INPUTS = 4096  # words: more than twice the work-items of any case
SECONDS = 300  # for one batch
SMALL_GPU = 32  # work-items at once, so that small launches get the variants meant for large ones


def _buffers(case):
    words = np.frombuffer(hashlib.shake_128(b"inputs").digest(INPUTS * 4 + 96), np.uint32).copy()
    words[:INPUTS:5] %= 9
    out = np.zeros(math.prod(case.size), np.uint64)
    counters = words[-24:-16].copy(), words[-16:].copy().view(np.uint64), np.zeros(2, np.uint32)
    return [out, words[:INPUTS], *counters]


def _checksum(buffers):
    return hashlib.sha256(b"".join(buffer.tobytes() for buffer in buffers)).hexdigest()[:16]


def run_ours(device, options, case):
    buffers = _buffers(case)
    kernel = cl2cuda.build(case.source, f"-w {options}", device).kernels[case.name]
    arguments = [array.view(np.uint8) for array in buffers]
    scratch = map(cl2cuda.LocalMemory, case.local_arguments)
    kernel(case.size, case.local, *arguments, 5, *scratch, global_offset=case.offset)
    return _checksum(buffers)


@cache
def open_peer(name):
    """A context and its queue."""
    import pyopencl as cl

    for platform in cl.get_platforms():
        if name.lower() in platform.name.lower():
            context = cl.Context(platform.get_devices()[:1])
            return context, cl.CommandQueue(context)
    raise LookupError(f"no OpenCL platform has {name!r} in its name")


def run_peer(name, options, cases):
    """The cases are one program, which costs far less than one each."""
    import pyopencl as cl

    context, queue = open_peer(name)
    with warnings.catch_warnings(action="ignore"):
        program = cl.Program(context, "".join(case.source for case in cases))
        program.build(f"-w -DPEER {options}", cache_dir=False)
    checksums = []
    for case in cases:
        arrays = _buffers(case)
        flags = cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(context, flags, hostbuf=array) for array in arrays]
        kernel = cl.Kernel(program, case.name)
        kernel.set_args(*buffers, np.int32(5), *map(cl.LocalMemory, case.local_arguments))
        cl.enqueue_nd_range_kernel(queue, kernel, case.size, case.local, case.offset)
        for array, buffer in zip(arrays, buffers, strict=True):
            cl.enqueue_copy(queue, array, buffer)
        checksums.append(_checksum(arrays))
    return checksums


def run_every_variant(device, options, case):
    """The checksum of all the kernel's candidates, forced in turn, or which of them differ."""
    counts, checksums = [1], []

    def counting(*arguments):
        listed = candidates(*arguments)
        counts.append(len(listed))
        return listed

    candidates = translation.candidates
    with patch.object(translation, "candidates", counting):
        while len(checksums) < max(counts):
            with patch.dict(os.environ, CL2CUDA_TUNING=str(len(checksums))):
                checksums.append(run_ours(device, options, case))
    return checksums[0] if len(set(checksums)) == 1 else f"error: variants differ: {checksums}"


def _serve(connection, device, every_variant):
    run = run_every_variant if every_variant else run_ours
    if device == "cuda":
        gpu = cl2cuda.get_device(device)
        gpu.grouping = replace(gpu.grouping, resident_items=SMALL_GPU)
    while True:
        try:
            options, cases = connection.recv()
        except EOFError:
            return
        try:
            if is_peer(device):
                connection.send(run_peer(device.removeprefix("opencl:"), options, cases))
            else:
                connection.send([run(device, options, case) for case in cases])
        except Exception as error:
            connection.send(f"error: {type(error).__name__}: {error}")


def is_peer(device):
    return device.startswith(("opencl:", "saved:"))


class Saved:
    """Stands in for the peers on a machine that has none."""

    def __init__(self, path):
        self._checksums = json.loads(Path(path).read_bytes())

    def run(self, options, cases):
        return [self._checksums.get(case.digest, "error: not saved") for case in cases]

    def close(self):
        pass


class Worker:
    def __init__(self, device, every_variant):
        self._arguments = device, every_variant
        self._process = self._connection = None

    def run(self, options, cases):
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            arguments = theirs, *self._arguments
            self._process = context.Process(target=_serve, args=arguments, daemon=True)
            self._process.start()
            theirs.close()
        self._connection.send((options, cases))
        try:
            reply = self._connection.recv() if self._connection.poll(SECONDS) else "error: hung"
        except (EOFError, ConnectionResetError):
            reply = "error: crashed"
        if isinstance(reply, list):
            return reply
        if reply.startswith(("error: hung", "error: crashed", "error: LaunchError")):
            self.close()  # after a fault, a GPU context is useless
        if len(cases) == 1:
            return [reply]
        return [outcome for case in cases for outcome in self.run(options, [case])]

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None


class Panel:
    """Our devices, each run optimised and not, and the peers that judge them.

    The first peer runs every case unoptimised. Peers have faults too, so where any outcome differs,
    every peer is asked, both ways.
    """

    def __init__(self, devices, every_variant=False):
        self.workers = {
            device: Saved(device.removeprefix("saved:"))
            if device.startswith("saved:")
            else Worker(device, every_variant)
            for device in devices
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers.values():
            worker.close()

    def outcomes(self, cases):
        """For each case, the outcome of each run: a pair of a device and options."""
        runs = [(device, options) for device in self.workers for options in OPTIONS[::-1]]
        usual = [run for run in runs if not is_peer(run[0])]
        usual += [run for run in runs if is_peer(run[0])][:1]
        results = [{} for _ in cases]
        for run in usual:
            for result, outcome in zip(results, self.run(run, cases), strict=True):
                result[run] = outcome
        for case, result in zip(cases, results, strict=True):
            if len(set(result.values())) > 1:
                result |= {run: self.run(run, [case])[0] for run in runs if run not in result}
        return results

    def run(self, run, cases):
        device, options = run
        return self.workers[device].run(options, cases)


def verdict(result):
    """The run to believe, if any gave a checksum, and those of ours that differ from it."""
    checksums = {run: value for run, value in result.items() if not value.startswith("error")}
    votes = Counter(checksums.values())
    witnesses = [run for run in checksums if is_peer(run[0])] or list(checksums)
    trusted = max(witnesses, key=lambda run: votes[result[run]], default=None)
    wrong = [run for run in result if not is_peer(run[0]) and result[run] != checksums.get(trusted)]
    return trusted, wrong
