"""Running the `cl2cuda` command from tests."""

import contextlib
import io
import shlex
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from cl2cuda.analysis.info import Info
from cl2cuda.cli import main
from cl2cuda.translation import analyse
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.workload import make_workload

SCALE = "kernel void scale(global int *x, int by) { x[get_global_id(0)] *= by; }\n"
BROKEN = "kernel void k(global int *x) {\n    x[0] = missing;\n}\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass
class Done:
    status: int
    out: str
    err: str


def cl2cuda(line, *more):
    """Runs a command line in this process. `more` are further words, taken whole."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([*shlex.split(line), *map(str, more)])
    return Done(status, *(s.buffer.getvalue().decode(errors="replace") for s in (out, err)))


def succeed(line, *more):
    """What a command prints on standard output."""
    done = cl2cuda(line, *more)
    assert done.status == 0, done.out + done.err
    return done.out


def fail(line, *more, status=1):
    """What a command prints on standard error."""
    done = cl2cuda(line, *more)
    assert done.status == status, done.out + done.err
    return done.err


def process(line, **keywords):
    """Runs a command line as a process of its own."""
    command = [sys.executable, "-m", "cl2cuda", *shlex.split(line)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def read(name):
    return Path(name).read_text("utf-8")


def listing(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def workload_of(source, launches):
    """The data and the launches that the text of a launch file gives a program."""
    write({"k.toml": launches})
    return make_workload(read_launch_file(Path("k.toml")), Info(analyse(source)).signatures)


@cache
def _has_opencl():
    probe = "import pyopencl; assert pyopencl.get_platforms()[0].get_devices()"
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False)
    return done.returncode == 0


def need_opencl():
    if not _has_opencl():
        pytest.skip("no OpenCL implementation is installed, or no pyopencl")
