"""An input must be refused with a position, or give CUDA and C that their compilers accept."""

import signal
import subprocess
import traceback
from contextlib import contextmanager
from functools import cache

from cl2cuda import BackendError, CompileError
from cl2cuda.language.errors import Unavailable
from cl2cuda.toolchain.nvrtc import Nvrtc
from cl2cuda.translation import analyse, generate

from .inputs import TOKEN

REFUSED, COMPILED = "refused", "compiled"
CPU_SECONDS = 20


@cache
def nvrtc():
    """None where it is not installed. The C is compiled all the same."""
    try:
        return Nvrtc(90)
    except Unavailable:
        return None


@contextmanager
def watchdog():
    def expire(*_):
        raise TimeoutError(f"no result after {CPU_SECONDS} seconds")

    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def judge(source, options):
    """`REFUSED`, `COMPILED`, or else the fault, with its kind on the first line."""
    try:
        with watchdog():
            program = analyse(source, options)
            cuda, c = (generate(program, target).code for target in ("cuda", "c"))
    except CompileError as error:
        errors = [found for found in error.diagnostics if found.severity == "error"]
        placed = errors and all(found.line > 0 and found.column > 0 for found in errors)
        return REFUSED if placed and str(error) else f"an error has no position\n{error}"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {frame.name}\n{traceback.format_exc(-6)}"
    return refusal_by_cc(c) or refusal_by_nvrtc(cuda) or COMPILED


def refusal_by_cc(code):
    command = ["cc", "-fopenmp", "-w", "-S", "-o", "-", "-x", "c", "-"]
    done = subprocess.run(command, input=code.encode(errors="surrogateescape"), capture_output=True)
    return summary("cc", done.stderr.decode(errors="replace")) if done.returncode else None


def refusal_by_nvrtc(code):
    try:
        if compiler := nvrtc():
            compiler.compile(code, ["-w"])
    except BackendError as error:
        return summary("NVRTC", str(error))
    return None


def summary(compiler, log):
    first = next((line for line in log.splitlines() if "error" in line), "")
    words = [word for word in first.partition("error")[2].split() if word.isalpha()]
    return f"{compiler}: {' '.join(words[:5])}\n{log}"


def reduce(source, options, attempts=150):
    """Drops lines, and then runs of tokens, for as long as the kind of fault stays."""

    def kind(pieces):
        return judge("".join(pieces), options).partition("\n")[0]

    wanted = kind(source)
    for split, sizes in ((lambda text: text.splitlines(True), (4, 1)), (TOKEN.findall, (8, 4, 2))):
        pieces = split(source)
        for size in sizes:
            for start in reversed(range(0, len(pieces), size)):
                shorter, attempts = pieces[:start] + pieces[start + size :], attempts - 1
                if attempts >= 0 and kind(shorter) == wanted:
                    pieces = shorter
        source = "".join(pieces)
    return source
