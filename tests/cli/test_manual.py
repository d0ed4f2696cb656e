"""Runs the examples of the pages about the command line, in the order that each page has them.

A block that opens with a file's name in a comment is saved as that file. Each line of an `sh` block
must succeed. In a `console` block the output must be as shown, where `...` stands for anything.
"""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from command import need_opencl, write
from support import ROOT, SAMPLES

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell(line):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "CL2CUDA_CACHE_DIR": os.path.abspath("cache")}
    done = subprocess.run(
        line, shell=True, env=environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, ""), line
    return done.stdout


def run_examples(page, wanted):
    shutil.copytree(SAMPLES, "samples")
    examples = []
    for language, text in BLOCK.findall((ROOT / "docs" / page).read_text("utf-8")):
        first, _, rest = text.partition("\n")
        if language == "sh":
            examples += [(line, "...") for line in text.splitlines()]
        elif language == "console":
            examples.append((first.removeprefix("$ "), rest))
        else:
            write({first.split()[1]: rest})
        while examples:
            line, shown = examples.pop(0)
            if wanted(line):
                printed = shell(line)
                pattern = ".*".join(map(re.escape, shown.split("...")))
                assert re.fullmatch(pattern, printed, re.DOTALL), printed
                yield line


@pytest.mark.slow
@pytest.mark.parametrize("page", ["command-line.md", "launch-files.md", "trees.md"])
def test_the_examples_work(page):
    assert len(list(run_examples(page, lambda line: " verify " not in line))) >= 3


@pytest.mark.slow
def test_the_example_of_verify_works():
    need_opencl()
    assert list(run_examples("command-line.md", lambda line: " verify " in line))


@pytest.mark.slow
def test_the_example_of_launchers_works():
    assert len(list(run_examples("launchers.md", lambda line: True))) == 2


@pytest.mark.slow
def test_the_porting_guide_gets_opencl_s_output_on_the_cpu():
    need_opencl()
    probe = "echo '#include <CL/cl.h>' | c++ -E - && cmake --version"
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode:
        pytest.skip("OpenCL's headers or CMake are not installed")
    wanted = re.compile("opencl| verify |build-cpu").search
    assert "cmp opencl.txt cpu.txt" in list(run_examples("porting.md", wanted))


@pytest.mark.slow
def test_the_porting_guide_builds_for_cuda():
    """porting/test_cmake.py runs that build, where there is a GPU."""
    if not (shutil.which("nvcc") and shutil.which("cmake")):
        pytest.skip("nvcc or CMake is not installed")
    left_out = re.compile("opencl| verify |build-cpu|^build-cuda").search
    assert "cmake --build build-cuda" in list(run_examples("porting.md", lambda x: not left_out(x)))
