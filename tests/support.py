"""What tests of several parts share."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import cl2cuda

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "samples"


def run(device, source, *arguments, size=1, local=None, options="", kernel="k", offset=None):
    """Builds and launches a kernel, and returns its first argument."""
    program = cl2cuda.build(source, options=options, device=device)
    program.kernels[kernel](size, local, *arguments, global_offset=offset)
    cl2cuda.synchronize()
    return arguments[0]


def zeros(count, dtype=np.int32):
    return np.zeros(count, dtype)


@cache
def built(device, source, options=""):
    """One program for all the tests that share a source."""
    return cl2cuda.build(source, options=options, device=device)


def run_python(script, *arguments, status=0, cwd=None, **environment):
    """Runs a script in a process of its own, and returns what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "script.py")  # a file, so that spawned workers can import it
        path.write_text(textwrap.dedent(script), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, path, *map(str, arguments)],
            cwd=cwd or folder,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it did not come about")


def compile_with(command, code, suffix):
    """Compiles text with nvcc, cc or clang, and returns what the compiler printed."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"k{suffix}").write_text(code, encoding="utf-8")
        done = subprocess.run(
            [*command, "-c", f"k{suffix}"], cwd=folder, capture_output=True, text=True, check=False
        )
    assert done.returncode == 0, done.stderr
    return done.stderr


def enlarged(source):
    """Its first kernel does the same, but is large enough to start with quick code on the CPU."""
    start = source.index("{", source.index("kernel void")) + 1
    return source[:start] + " (void)0;" * 100 + source[start:]


def compile_with_nvrtc(code, *flags, architecture="sm_90"):
    """Compiles CUDA with no GPU, and returns the PTX."""
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    finder = pytest.importorskip("cuda.pathfinder")
    flags = [*flags, f"-arch={architecture}", f"-I{finder.find_nvidia_header_directory('cudart')}"]
    _, program = nvrtc.nvrtcCreateProgram(code.encode(), b"k.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), [flag.encode() for flag in flags])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode(errors="replace")
    ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    nvrtc.nvrtcDestroyProgram(program)
    return ptx.decode().rstrip("\0")
