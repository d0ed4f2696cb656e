"""`cl2cuda exec` and `cl2cuda platform`: running a program on cl2cuda's OpenCL platform.

`exec` reads its own words, since all that follow the program's name are the program's, and since
Typer takes longer to start than many programs take to run.
"""

from __future__ import annotations

import os
import re
import signal
import sys
from collections.abc import Sequence

from ..icd import install
from .arguments import UsageError
from .terminal import complain

NOT_RUNNABLE, NOT_FOUND = 126, 127  # as shells have them

HELP = """Usage: cl2cuda exec [--device auto|cuda|cuda:N|cpu] -- PROGRAM [ARG]...

  Run a program, and its children, with cl2cuda as the only OpenCL platform.

  Its streams, signals and exit status are its own. With 'auto', it sees each
  NVIDIA GPU and then the CPU, which stands in for a GPU where there is none.
"""


def execute(words: Sequence[str]) -> int:
    """Becomes the program. It returns only for --help, or if the program cannot be started."""
    command, environment = list(words), dict(os.environ)
    while command and command[0].startswith("-") and (word := command.pop(0)) != "--":
        name, _, value = word.partition("=")
        if word in ("-h", "--help"):
            print(HELP, end="")
            return 0
        if name != "--device":
            raise UsageError(f"exec has no option {name}; put '--' before the program")
        environment["CL2CUDA_DEVICE"] = value or (command.pop(0) if command else "?")
    device = environment.get("CL2CUDA_DEVICE") or "auto"
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise UsageError(f"there is no device {device!r}; choose auto, cuda, cuda:N or cpu")
    if not command:
        raise UsageError("exec needs a program to run, as in 'cl2cuda exec -- ./app'")

    if sys.flags.utf8_mode and environment.get("LC_CTYPE") == "C.UTF-8":
        del environment["LC_CTYPE"]  # Python sets it for itself in the C locale
    environment = install.environment(install.install(), environment)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except (OSError, ValueError) as error:
        complain(f"cannot run {command[0]!r}: {getattr(error, 'strerror', error)}")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE


def platform() -> None:
    """Print a folder to give as OCL_ICD_VENDORS, to run programs without 'exec'.

    CL2CUDA_DEVICE then chooses the device. Run this again after an upgrade.
    """
    sys.stdout.buffer.write(os.fsencode(install.vendors(install.install())) + b"\n")
