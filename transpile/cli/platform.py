"""`cl2cuda exec` and `cl2cuda platform`: running a program on cl2cuda's OpenCL platform.

`exec` reads its own words, since all that follow the program's name are the program's, and since
Typer takes longer to start than many programs take to run.
"""

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from ..icd import install
from ..language.errors import Error
from .arguments import UsageError
from .terminal import complain

NOT_RUNNABLE, NOT_FOUND = 126, 127  # as shells have them

DEFAULT_CAPTURE_MEGABYTES = 1024
_OPTIONS = ("--device", "--use", "--capture", "--capture-limit")

HELP = f"""Usage: cl2cuda exec [OPTIONS] -- PROGRAM [ARG]...

  Run a program, and its children, with cl2cuda as the only OpenCL platform.
  Its streams, signals and exit status are its own.

Options:
  --device NAME       auto, cuda, cuda:N or cpu. With 'auto', it sees each NVIDIA
                      GPU and then the CPU, which stands in where there is none.
  --capture DIR       Add to DIR each program that it builds, and a few launches
                      of each kernel, for 'port' and 'verify'.
  --capture-limit MB  The most data that DIR may hold. [default: {DEFAULT_CAPTURE_MEGABYTES}]
  --use OUT           Take kernels from what 'port' wrote in OUT, as it now stands.
"""


def execute(words: Sequence[str]) -> int:
    """Becomes the program. It returns only for --help, or if the program cannot be started."""
    command, environment, given = list(words), dict(os.environ), {}
    while command and command[0].startswith("-") and (word := command.pop(0)) != "--":
        name, equals, value = word.partition("=")
        if word in ("-h", "--help"):
            print(HELP, end="")
            return 0
        if name not in _OPTIONS:
            raise UsageError(f"exec has no option {name}; put '--' before the program")
        given[name] = value if equals or not command else command.pop(0)
        if given[name] in ("", "--"):
            raise UsageError(f"{name} needs a value")
    if "--device" in given:
        environment["CL2CUDA_DEVICE"] = given["--device"]
    device = environment.get("CL2CUDA_DEVICE") or "auto"
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise UsageError(f"there is no device {device!r}; choose auto, cuda, cuda:N or cpu")
    limit = given.get("--capture-limit", str(DEFAULT_CAPTURE_MEGABYTES))
    if not re.fullmatch(r"[0-9]{1,12}", limit):
        raise UsageError(f"--capture-limit takes a whole number of megabytes, not {limit!r}")
    if "--capture-limit" in given and "--capture" not in given:
        raise UsageError("--capture-limit needs --capture")
    if not command:
        raise UsageError("exec needs a program to run, as in 'cl2cuda exec -- ./app'")

    if sys.flags.utf8_mode and environment.get("LC_CTYPE") == "C.UTF-8":
        del environment["LC_CTYPE"]  # Python sets it for itself in the C locale
    environment = install.environment(install.install(), environment)
    if "--use" in given:
        environment |= _using(Path(given["--use"]), device)
    if "--capture" in given and shutil.which(command[0]):
        from .capturing import start_capture

        environment |= start_capture(given["--capture"], int(limit), command)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except (OSError, ValueError) as error:
        complain(f"cannot run {command[0]!r}: {getattr(error, 'strerror', error)}")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE


def _using(folder: Path, device: str) -> dict[str, str]:
    """What to add to the environment. Fails now, as a program may outlive a failed launch."""
    from ..toolchain import ported

    targets, chosen = ported.targets(folder), {ported.FOLDER_VARIABLE: os.path.abspath(folder)}
    if "cuda" not in targets and device.startswith("cuda"):
        raise Error(f"{folder} holds only C, which does not run on a GPU; give --device cpu")
    if "c" not in targets and (device == "cpu" or not install.can_load("libcuda.so.1")):
        raise Error(
            f"{folder} holds only CUDA, which needs a GPU; for the CPU, port with --target c"
        )
    if device == "auto" and len(targets) == 1:  # a program may use every device that it is shown
        chosen["CL2CUDA_DEVICE"] = "cuda" if "cuda" in targets else "cpu"
    return chosen


def platform() -> None:
    """Print a folder to give as OCL_ICD_VENDORS, to run programs without 'exec'.

    CL2CUDA_DEVICE then chooses the device. Run this again after an upgrade.
    """
    sys.stdout.buffer.write(os.fsencode(install.vendors(install.install())) + b"\n")
