"""Runs generated CUDA without a GPU, beneath the real runtime.

`cupy.py`, `cuda.py` and `nvrtc.py` stand in for the libraries that the runtime calls, and
driver.cpp for libcuda.so.1. `compiler.py` compiles CUDA with clang++ against include/, and
machine.cpp runs its blocks and warps.

A test gets it from the `emulator` fixture, or from `device` and `any_gpu` where there is no GPU.
Any other command gets it as the device "cuda" through `tests/emulation/run COMMAND...`.
CL2CUDA_EMULATED_CARD=sm_75 or sm_60 chooses an older card, and CL2CUDA_EMULATED_GPUS=2 gives
libcuda.so.1 a second one.

It knows nothing of speed, registers, a GPU's math library, nvcc's own faults, or a user's PTX.
"""

import os
import platform
import shutil
import sys
from functools import cache
from pathlib import Path

PATH = Path(__file__).parent / "path"  # on PYTHONPATH, it gives a process the stand-ins


@cache
def why_unavailable():
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "the emulator needs x86-64 Linux"
    if not {"fma", "f16c"} <= set(Path("/proc/cpuinfo").read_text().split()):
        return "the emulator needs a CPU with FMA and F16C"
    return None if shutil.which("clang++") else "the emulator needs clang++"


def install(patch):
    """Puts the stand-ins in place, for as long as a `pytest.MonkeyPatch` lasts."""
    import cuda.bindings.nvrtc  # now, or a later import would undo the patch

    from . import compiler, cupy, nvrtc

    patch.setitem(sys.modules, "cupy", cupy)
    patch.setattr(cuda.bindings, "nvrtc", nvrtc)
    patch.setenv("PYTHONPATH", str(PATH), prepend=os.pathsep)
    patch.setenv("LD_LIBRARY_PATH", str(compiler.libraries()), prepend=os.pathsep)
    patch.setattr("cl2cuda.runtime.textures.LIBRARY", str(compiler.libraries() / "libcuda.so.1"))
    patch.syspath_prepend(PATH)  # multiprocessing hands this to its workers instead
