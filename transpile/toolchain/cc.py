"""The system's C compiler: finding it, learning which flags it takes, and loading what it makes."""

from __future__ import annotations

import ctypes
import json
import os
import platform
import shlex
import shutil
import signal
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.resources import files
from itertools import takewhile

from ..language.errors import BackendError, Unavailable
from . import cache
from .scratch import scratch_file, scratch_folder

INSTALL = "Install gcc or clang (Debian: apt install gcc), or name a C compiler in CC."
_TUNING = (("-march=native", "-mprefer-vector-width=512"), ("-mcpu=native",), ())
_UNKNOWN_TO_CLANG = frozenset({"-fno-thread-jumps"})
_SUPPORT_FLAGS = ("-O2", "-pthread")

# Runs the compiler, prints the library and removes the folder, also if the caller has been killed.
_SCRIPT = 'trap \'rm -rf "$TMPDIR"\' EXIT; trap exit PIPE TERM; "$@" >&2 && cat "$TMPDIR/kernel.so"'


_running: set[int] = set()  # the process group of each compiler


def stop_compilers() -> None:
    for group in list(_running):
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGTERM)


def find_compiler() -> tuple[str, ...]:
    """The command in `CC`, or else the first of the usual names that exists."""
    chosen = os.environ.get("CC", "").strip()
    try:
        commands = [shlex.split(chosen)] if chosen else [["cc"], ["gcc"], ["clang"]]
    except ValueError as error:
        raise Unavailable(f"CC is {chosen!r}: {error}", INSTALL) from None
    for program, *flags in commands:
        if path := shutil.which(program):
            return os.path.abspath(path), *flags
    missing = f"the C compiler {chosen!r}, from CC, was" if chosen else "a C compiler was"
    raise Unavailable(f"{missing} not found", INSTALL)


def processor() -> dict[str, str]:
    """The fields of /proc/cpuinfo that name the first processor and its instructions."""
    wanted = ("model name", "flags", "Features", "CPU implementer", "CPU part", "cpu", "isa")
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8", errors="replace") as file:
        fields = (line.partition(":") for line in takewhile(str.strip, file))
        return {name.strip(): value.strip() for name, _, value in fields if name.strip() in wanted}
    return {"model name": platform.machine(), "host": platform.node()}


class Library:
    """A private copy of a shared library, with its own variables, unloaded when it is dropped."""

    def __init__(self, binary: bytes, mode: int = os.RTLD_LOCAL) -> None:
        with scratch_file(binary) as path:
            try:
                self.symbols = ctypes.CDLL(path, mode)
            except OSError as error:
                if "undefined symbol" in str(error):
                    raise BackendError(f"the generated code does not link: {error}") from None
                raise
        handle = ctypes.c_void_p(self.symbols._handle)
        weakref.finalize(self, ctypes.CDLL(None).dlclose, handle).atexit = False


def link(compiler: Sequence[str], code: str, flags: Sequence[str]) -> bytes:
    """The shared library that some C gives, with no flags of ours but the basic ones."""
    with scratch_folder() as (folder, lock):
        source, output = folder / "kernel.c", folder / "kernel.so"
        source.write_text(code, encoding="utf-8", errors="surrogateescape")
        command = [*compiler, "-O3", "-fPIC", "-shared", "-pipe", str(source), *flags]
        with subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "sh", *command, "-lm", "-o", str(output)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(folder)},
            pass_fds=[lock],
            start_new_session=True,
        ) as process:
            _running.add(process.pid)
            try:
                library, log = process.communicate()
            except BaseException:  # Ctrl-C does not reach another session
                os.killpg(process.pid, signal.SIGTERM)
                raise
            finally:
                _running.discard(process.pid)
    if process.returncode or not library:
        reason = log.decode(errors="replace").strip() or f"exit status {process.returncode}"
        raise BackendError(f"the C compiler refused the code:\n{reason}")
    return library


class CCompiler:
    target = "c"

    def __init__(self, command: tuple[str, ...]) -> None:
        self._command = command
        program = os.stat(command[0])
        self.identity = cache.key(
            repr((command, program.st_size, program.st_mtime_ns, processor()))
        )
        if found := cache.fetch(self.identity):
            flags, _, self._support = found.partition(b"\n")
            self.flags: list[str] = json.loads(flags)
        else:
            self.flags, self._support = self._probe()
            cache.store(self.identity, json.dumps(self.flags).encode() + b"\n" + self._support)

    @cached_property
    def support(self) -> Library:
        """`templates/runtime/interrupts.c`: it has threads, so it is never unloaded."""
        return Library(self._support, os.RTLD_NODELETE)

    @property
    def description(self) -> str:
        self.support.symbols.cl_compiler.restype = ctypes.c_char_p
        version = self.support.symbols.cl_compiler().decode(errors="replace")
        return f"{shlex.join(self._command)} ({version})"

    def compile(self, code: str, flags: Sequence[str] = ()) -> bytes:
        if hasattr(self.support.symbols, "cl_is_clang"):
            flags = [flag for flag in flags if flag not in _UNKNOWN_TO_CLANG]
        return link(self._command, code, (*self.flags, *flags))

    def _probe(self) -> tuple[list[str], bytes]:
        source = files("cl2cuda.templates") / "runtime" / "interrupts.c"
        code, beside = source.read_text(encoding="utf-8"), os.path.dirname(str(source))
        for tuning in _TUNING:
            try:
                support = link(self._command, code, (*tuning, *_SUPPORT_FLAGS, f"-I{beside}"))
                return ["-fopenmp-simd", *tuning], support
            except BackendError as error:
                log = str(error).partition("\n")[2]
        name = shlex.join(self._command)
        raise Unavailable(f"the C compiler {name} does not work: {log}", INSTALL)
