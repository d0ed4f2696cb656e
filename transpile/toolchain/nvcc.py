"""Compiles CUDA that a person has written: text goes in, and a binary for one GPU comes out.

NVRTC is quick and needs no toolkit, so it is asked first, with CUDA's own libraries on its path. It
has no standard headers and takes no host code. What it refuses goes to nvcc, if that is installed.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ..language.errors import BackendError
from .compiler import Compiler
from .nvrtc import Nvrtc
from .scratch import scratch_folder

_CUPY_LIBRARIES = ("cub", "libcudacxx", "thrust")  # CuPy has its own copy of each


def compile_any(compiler: Compiler, code: str, flags: Sequence[str]) -> bytes:
    assert isinstance(compiler, Nvrtc)
    own = [f"-I{folder}" for folder in _header_folders()]
    own += ["--device-int128"] if sys.platform == "linux" else []
    try:
        return compiler.compile(code, [*flags, *own])
    except BackendError:
        if not (nvcc := shutil.which("nvcc")):
            raise
    with scratch_folder() as (folder, _):
        source, output = folder / "wrapper.cu", folder / "binary"
        source.write_text(code, encoding="utf-8", errors="surrogateescape")
        kind = "-cubin" if compiler.architecture.startswith("sm_") else "-ptx"
        command = [nvcc, kind, "-w", f"-arch={compiler.architecture}", *flags, str(source)]
        done = subprocess.run(
            [*command, "-o", str(output)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            log = (done.stdout + done.stderr).decode(errors="replace")
            raise BackendError(f"nvcc refused the code:\n{log}")
        return output.read_bytes() + b"\0"  # PTX must end in one


def _header_folders() -> Iterator[str]:
    """Those of the CUDA runtime, and of CUB, Thrust and libcu++, as far as they are installed."""
    with suppress(ImportError):
        from cuda.pathfinder import find_nvidia_header_directory

        for library in ("cudart", "cccl"):
            with suppress(RuntimeError):  # an older release does not know of CCCL
                if folder := find_nvidia_header_directory(library):
                    yield str(folder)
    if cupy := sys.modules.get("cupy") or find_spec("cupy"):
        start = getattr(cupy, "origin", None) or getattr(cupy, "__file__", "")
        bundled = Path(start).parent / "_core" / "include" / "cupy" / "_cccl"
        yield from filter(os.path.isdir, (str(bundled / name) for name in _CUPY_LIBRARIES))
