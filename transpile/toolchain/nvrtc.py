"""Compiles CUDA with NVRTC, which needs no GPU.

CuPy's own compile step is not used, because it flushes denormals whatever it is told.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import Any

from ..language.errors import BackendError, Unavailable

INSTALL = (
    "Install the extra that matches the CUDA version in nvidia-smi: "
    "pip install 'cl2cuda[cuda13]', or 'cl2cuda[cuda12]'."
)

# What `--minimal` leaves out, to start sooner: textures, surfaces and the runtime API.
_BEYOND_MINIMAL = re.compile(r"#\s*include|<<<|\b(?:cuda[A-Z]|CU\w|(?:tex|surf)(?:\d|Cube))")


class Nvrtc:
    """A compiler for one architecture, such as 90 for `sm_90`."""

    target = "cuda"

    def __init__(self, architecture: int) -> None:
        try:
            from cuda.bindings import nvrtc

            _, major, minor = nvrtc.nvrtcVersion()
            _, supported = nvrtc.nvrtcGetSupportedArchs()
        except (ImportError, OSError, RuntimeError) as error:
            raise Unavailable(f"NVRTC cannot be loaded: {error}", INSTALL) from None
        self._api: Any = nvrtc
        name = f"NVRTC {major}.{minor}"
        usable = [known for known in supported if known <= architecture]
        if not usable:
            raise Unavailable(
                f"{name} no longer compiles for sm_{architecture}",
                "Install an older one: pip install 'cl2cuda[cuda12]'.",
            )
        self._flags = ["--generate-line-info"]  # profilers then show the lines of the OpenCL source
        if (major, minor) >= (12, 9):
            self._flags.append("--no-cache")  # ours has the result already
        self._has_minimal = (major, minor) >= (12, 4)
        self._native = architecture in usable  # if not, the driver finishes the PTX
        self.architecture = f"sm_{architecture}" if self._native else f"compute_{max(usable)}"
        self.identity = self.description = f"{name}, {self.architecture}"

    def compile(self, code: str, flags: Sequence[str] = ()) -> bytes:
        """A cubin, or PTX for a GPU that is newer than this NVRTC."""
        api = self._api
        options = [f"--gpu-architecture={self.architecture}", *self._flags, *flags]
        if self._has_minimal and not _BEYOND_MINIMAL.search(code):
            options.append("--minimal")
        if "cl_int128" in code and sys.platform == "linux":  # elsewhere the code has its own
            options.append("--device-int128")
        if "#include <cuda_" in code:
            options.append(f"--include-path={_headers()}")
        text = code.encode(errors="surrogateescape")
        _, program = api.nvrtcCreateProgram(text, b"kernel.cu", 0, [], [])
        try:
            encoded = [option.encode(errors="surrogateescape") for option in options]
            (status,) = api.nvrtcCompileProgram(program, len(encoded), encoded)
            if status != api.nvrtcResult.NVRTC_SUCCESS:
                log = self._output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
                raise BackendError(f"NVRTC refused the code:\n{log.strip() or status.name}")
            return self._output(program, "CUBIN" if self._native else "PTX")
        finally:
            api.nvrtcDestroyProgram(program)

    def _output(self, program: Any, kind: str) -> bytes:
        _, size = getattr(self._api, f"nvrtcGet{kind}Size")(program)
        output = bytearray(size)
        getattr(self._api, f"nvrtcGet{kind}")(program, output)
        return bytes(output)


def _headers() -> str:
    try:
        from cuda.pathfinder import find_nvidia_header_directory
    except ImportError:
        raise Unavailable("cuda-pathfinder is not installed", INSTALL) from None
    if folder := find_nvidia_header_directory("cudart"):
        return str(folder)
    raise Unavailable("CUDA's headers, which `half` needs, were not found", INSTALL)
