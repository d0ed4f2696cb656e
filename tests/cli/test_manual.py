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
