"""Compiles CUDA source for the host, against the headers in include/ and machine.cpp."""

import _ctypes
import ctypes
import fcntl
import hashlib
import os
import re
import subprocess
import tempfile
import weakref
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from . import ptx

HERE = Path(__file__).parent
COMPILER = "clang++"


@dataclass(frozen=True)
class Card:
    architecture: int
    shared_limit: int  # the most that a block may ask for
    # So few that 512 work-items count as filling the GPU, and 2048 as many waves.
    units: int = 2
    threads_per_unit: int = 128


CARDS = {"sm_90": Card(90, 227 << 10), "sm_75": Card(75, 64 << 10), "sm_60": Card(60, 48 << 10)}
CARD = CARDS[os.environ.get("CL2CUDA_EMULATED_CARD", "sm_90")]

_COMMON = ["-std=c++17", "-fPIC", "-w", f"-I{HERE / 'include'}"]
_LIKE_A_GPU = ["-mfma", "-mf16c", "-fno-math-errno", "-fno-strict-float-cast-overflow"]
_LIKE_A_GPU += ["-fno-strict-aliasing", "-fno-exceptions", "-Wno-c++11-narrowing"]
# Only for their calls into machine.cpp: at each access, and at what a GPU does differently.
_HOOKS = ["-fsanitize=thread,alignment,shift-exponent", "-fno-sanitize-thread-func-entry-exit"]
_HOOKS += ["-fno-sanitize-thread-atomics", "-mllvm", "-tsan-distinguish-volatile"]
_HOOKS += ["-mllvm", "-tsan-instrument-memintrinsics=0"]  # so a copy keeps its alignment

_KERNEL = re.compile(
    r"__global__\s+(?:void\s+)?(?:__launch_bounds__\s*\((.*?)\)\s*)?(?:void\s+)?"
    r"(\w+)\s*\(([^{;]*)\)\s*\{"
)
_ONCE = re.compile(r"(?m)^#pragma once")
_DYNAMIC_SHARED = re.compile(r"extern __shared__ (.*?\[\]);")


class CompileError(Exception):
    pass


@cache
def fingerprint():
    """Changes with anything that changes what is compiled."""
    sources = [*HERE.glob("*.cpp"), Path(__file__), Path(ptx.__file__), *HERE.glob("include/*")]
    text = b"".join(path.read_bytes() for path in sorted(sources))
    return int(hashlib.sha256(text + repr(CARD).encode()).hexdigest()[:8], 16)


@cache
def libraries():
    """The folder of libmachine.so and libcuda.so.1, which are built once for all processes."""
    for given in map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)):
        if given.name == str(fingerprint()):  # a child with another TMPDIR must not have two
            return given
    folder = Path(tempfile.gettempdir(), f"cl2cuda-emulator-{os.getuid()}", str(fingerprint()))
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(exist_ok=True)
    card = [f"-D{name.upper()}={value}" for name, value in asdict(CARD).items()]
    machine, driver = folder / "libmachine.so", folder / "libcuda.so.1"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            build = [COMPILER, *_COMMON, *card, "-shared", "-Wl,-Bsymbolic-functions"]
            _run(*build, "-O2", HERE / "machine.cpp", HERE / "textures.cpp", "-o", machine)
            _run(*build, HERE / "driver.cpp", machine, "-ldl", "-o", driver)
            (folder / "built").touch()
    return folder


def machine_library():
    return libraries() / "libmachine.so"


def compile_object(code, output, flags=(), *, runtime=False):
    """`flags` are NVRTC's. With `runtime`, the code may call CUDA's, as under nvcc."""
    code = _with_own_headers(code, [Path(flag[2:]) for flag in flags if flag.startswith("-I")])
    given = [flag for flag in flags if flag.startswith(("-D", "-I"))]
    macros = [f"-D__CUDA_ARCH__={CARD.architecture}0", "-D__CUDACC__", *given]
    macros += [] if runtime else ["-D__CUDACC_RTC__"]
    settings = {
        "PRINTS": int("printf" in code),
        "FTZ": int("--ftz=true" in flags),
        "UNITS": CARD.units,
        "THREADS_PER_UNIT": CARD.threads_per_unit,
    }
    headers = ["device.h", "cuda_runtime.h"] if runtime else ["device.h"]
    text = _DYNAMIC_SHARED.sub(r'extern \1 asm("emulated_dynamic_shared");', ptx.replace(code))
    text = re.sub(r"\b__noinline__", "__attribute__((noinline))", text)
    _run(
        COMPILER, *_COMMON, *_LIKE_A_GPU, *_HOOKS, *macros, "-O1",
        f"-ffp-contract={'off' if '--fmad=false' in flags else 'fast'}",
        *(f"-D__EMULATED_{name}={value}" for name, value in settings.items()),
        *(f"-include{header}" for header in headers),
        "-c", "-xc++", "-", "-o", output,
        text=text + _enrolment(code, macros),
    )  # fmt: skip


def compile_module(code, flags=(), *, runtime=False):
    """The bytes of a shared library."""
    with tempfile.TemporaryDirectory() as folder:
        compiled, linked = Path(folder, "module.o"), Path(folder, "module.so")
        compile_object(code, compiled, flags, runtime=runtime)
        # Without -Bsymbolic, a kernel called `select` or `index` would be the C library's.
        _run("ld", "-shared", "-Bsymbolic", compiled, machine_library(), "-o", linked)
        return linked.read_bytes()


def load_module(binary):
    """Each load has program-scope variables of its own."""
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(binary)
        file.flush()
        library = ctypes.CDLL(file.name)
    weakref.finalize(library, _ctypes.dlclose, library._handle).atexit = False
    return library


def link_program(output, *files):
    """Like `nvcc FILES -o OUTPUT`, for objects and for .cu files with launchers."""
    objects = [f"{file}.o" if str(file).endswith(".cu") else file for file in files]
    for file, compiled in zip(files, objects, strict=True):
        if file != compiled:
            code, folder = Path(file).read_text("utf-8"), Path(file).parent
            compile_object(code, compiled, [f"-I{folder}"], runtime=True)
    _run(COMPILER, *objects, machine_library(), "-o", output)


def _with_own_headers(code, folders, includers=("<stdin>",)):
    """The code with the text of each `#include "..."`, so that what is rewritten is there too."""

    def included(found):
        tried = (start / found[1] for start in (Path(includers[-1]).parent, *folders))
        path = next((path.resolve() for path in tried if path.is_file()), None)
        if not path or str(path) in includers:
            return "" if path else found[0]
        text = path.read_text("utf-8-sig", "surrogateescape")
        text = _with_own_headers(text, folders, (*includers, str(path)))
        text = f'#line 1 "{path}"\n{text}\n'
        if _ONCE.search(text):
            guard = f"EMULATED_{hashlib.sha256(bytes(path)).hexdigest()}"
            text = f"#ifndef {guard}\n#define {guard}\n{_ONCE.sub('', text)}#endif\n"
        return f'{text}#line {code.count(chr(10), 0, found.end()) + 2} "{includers[-1]}"'

    return re.sub(r'(?m)^[ \t]*#[ \t]*include "(.*?)".*', included, code)


def _enrolment(code, macros):
    """Code that tells the machine of each kernel when the module is loaded."""
    if re.search(r"^\s*#\s*(define|include \"|if(?!.*__CUDA))", code, re.MULTILINE):
        own = re.sub(r"#\s*include\s*<.*", "", code)
        code = _run(COMPILER, "-E", "-P", "-w", *macros, "-xc++", "-", text=own)
    kernels = _KERNEL.findall(re.sub(r'"(?:\\.|[^"\\\n])*"|//.*|/\*[\s\S]*?\*/', "", code))
    lines = ["", '#line 1 "enrolment"']
    for bounds, name, parameters in kernels:
        restricted = "".join("r" if "__restrict__" in one else "-" for one in parameters.split(","))
        facts = f'"{name}", "{restricted}", {int(len(kernels) == 1)}, {bounds or 1024}'
        lines.append(f"static int __enrolled_{name} = __machine::enrol<{name}>({facts});")
    return "\n".join(lines)


def _run(*command, text=""):
    done = subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )
    if done.returncode:
        raise CompileError(f"(emulated with {command[0]})\n{done.stderr[:4000]}")
    return done.stdout
