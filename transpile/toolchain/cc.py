"""The system's C compiler: finding it, learning which flags it takes, and loading what it makes."""

from __future__ import annotations

import ctypes
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import product, takewhile
from pathlib import Path
from typing import cast

from ..language.errors import BackendError, DeviceError, Unavailable
from . import cache

_INSTALL = "Install gcc or clang (Debian: apt install gcc), or name a C compiler in CC."
_INSTALL_OPENMP = (
    "Install gcc, or OpenMP for clang (Debian: apt install libomp-dev; macOS: brew install "
    "libomp), or name another compiler in CC."
)
_OPENMP = (("-fopenmp",), ("-Xpreprocessor", "-fopenmp", "-lomp"))
_TUNING = (("-march=native", "-mprefer-vector-width=512"), ("-mcpu=native",), ())
_PROBE = """
int omp_get_max_threads(void);
int cl_threads(void) { return _OPENMP ? omp_get_max_threads() : 0; }
const char *cl_compiler(void) { return __VERSION__; }
"""

libc = ctypes.CDLL(None)


def find_compiler() -> tuple[str, ...]:
    """The command in `CC`, or else the first of the usual names that exists."""
    chosen = os.environ.get("CC", "").strip()
    try:
        commands = [shlex.split(chosen)] if chosen else [["cc"], ["gcc"], ["clang"]]
    except ValueError as error:
        raise Unavailable(f"CC is {chosen!r}: {error}", _INSTALL) from None
    for program, *flags in commands:
        if path := shutil.which(program):
            return os.path.abspath(path), *flags
    missing = f"the C compiler {chosen!r}, from CC, was" if chosen else "a C compiler was"
    raise Unavailable(f"{missing} not found", _INSTALL)


def processor() -> dict[str, str]:
    """The fields of /proc/cpuinfo that name the first processor and its instructions."""
    wanted = ("model name", "flags", "Features", "CPU implementer", "CPU part", "cpu", "isa")
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8", errors="replace") as file:
        fields = (line.partition(":") for line in takewhile(str.strip, file))
        return {name.strip(): value.strip() for name, _, value in fields if name.strip() in wanted}
    return {"model name": platform.machine(), "host": platform.node()}


class Library:
    """A private copy of a shared library, with its own variables, unloaded when it is dropped."""

    def __init__(self, binary: bytes) -> None:
        try:
            with tempfile.NamedTemporaryFile(prefix="cl2cuda-", suffix=".so") as file:
                file.write(binary)
                file.flush()
                self.symbols = ctypes.CDLL(file.name)
        except OSError as error:
            if "undefined symbol" in str(error):
                raise BackendError(f"the generated code does not link: {error}") from None
            raise _no_scratch(error) from None
        handle = ctypes.c_void_p(self.symbols._handle)
        weakref.finalize(self, libc.dlclose, handle).atexit = False


class Compiler:
    def __init__(self, command: tuple[str, ...]) -> None:
        self._command = command
        program = os.stat(command[0])
        self.identity = cache.key(command, program.st_size, program.st_mtime_ns, processor())
        found = cache.fetch(self.identity)
        self._flags, binary = cast("tuple[tuple[str, ...], bytes]", found) or self._probe()
        self.probe = Library(binary)
        """Linked to OpenMP's library. Keep it, or that is unloaded under its own threads."""
        if not found:
            cache.store(self.identity, (self._flags, binary))
        self.probe.symbols.cl_compiler.restype = ctypes.c_char_p
        version = self.probe.symbols.cl_compiler().decode(errors="replace")
        self.description = f"{shlex.join(command)} ({version})"

    def compile(self, code: str, flags: Sequence[str] = ()) -> bytes:
        return self._run(code, (*self._flags, *flags))

    def _probe(self) -> tuple[tuple[str, ...], bytes]:
        for openmp, tuning in product(_OPENMP, _TUNING):
            with suppress(BackendError):
                return (*openmp, *tuning), self._run(_PROBE, (*openmp, *tuning))
        name = shlex.join(self._command)
        try:
            self._run("#include <math.h>\nint nothing;\n", ())
        except BackendError as error:
            log = str(error).partition("\n")[2]
            raise Unavailable(f"the C compiler {name} does not work: {log}", _INSTALL) from None
        raise Unavailable(f"the C compiler {name} has no OpenMP", _INSTALL_OPENMP)

    def _run(self, code: str, flags: Sequence[str]) -> bytes:
        try:
            with tempfile.TemporaryDirectory(prefix="cl2cuda-") as folder:
                source, output = Path(folder, "kernel.c"), Path(folder, "kernel.so")
                source.write_text(code, encoding="utf-8", errors="surrogateescape")
                command = [*self._command, "-O3", "-fPIC", "-shared", "-pipe", str(source)]
                done = self._execute([*command, *flags, "-lm", "-o", str(output)])
                if done.returncode or not output.exists():
                    log = done.stderr.decode(errors="replace").strip()
                    status = f"exit status {done.returncode}"
                    raise BackendError(f"the C compiler refused the code:\n{log or status}")
                return output.read_bytes()
        except OSError as error:
            raise _no_scratch(error) from None

    def _execute(self, command: list[str]) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError as error:
            raise Unavailable(f"cannot run {command[0]}: {error.strerror}", _INSTALL) from None


def _no_scratch(error: OSError) -> DeviceError:
    return Unavailable(
        f"cannot build and load code in the temporary folder: {error}",
        "Set TMPDIR to a folder that has room and is not mounted noexec.",
    )
