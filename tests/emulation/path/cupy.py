"""Importing this puts the emulator in the place of CuPy and NVRTC, for the whole process."""

import sys
from pathlib import Path

import cuda.bindings

sys.path.append(str(Path(__file__).parents[2]))

from emulation import cupy, nvrtc

sys.modules["cupy"] = cupy
sys.modules["cuda.bindings.nvrtc"] = cuda.bindings.nvrtc = nvrtc
