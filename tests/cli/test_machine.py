import os
import re

import numpy as np
import pytest

from cl2cuda import __version__, build
from command import SCALE, cl2cuda, fail, listing, process, succeed, write

NO_DEVICE = {"CUDA_VISIBLE_DEVICES": "", "CC": "no-such-compiler", "PATH": ""}


def test_version():
    assert succeed("--version") == f"cl2cuda {__version__}\n"


@pytest.mark.parametrize("command", ["", "translate", "check", "port", "init", "run", "verify"])
def test_help_has_examples(command):
    text = succeed(f"{command} --help")
    assert "Example" in text and "-D NAME" in text
    assert succeed(f"help {command}") == text


def test_the_help_lists_exec_and_the_folder_of_its_header():
    assert re.search(r"^  exec .*^  platform ", succeed("--help"), re.DOTALL | re.MULTILINE)
    assert "-- PROGRAM" in succeed("exec --help")
    assert "cl2cuda_interop.h" in listing(succeed("--include-dir").strip())


def test_no_arguments_show_the_help():
    done = cl2cuda("")
    assert "Examples:" in done.out + done.err


def test_devices_lists_the_cpu_and_the_gpu():
    lines = succeed("devices").splitlines()
    assert lines[0].startswith("cuda") and lines[-1].startswith("auto is ")
    assert any(line.startswith("cpu: ") and "not available" not in line for line in lines)


def test_with_no_device_it_says_what_to_install_and_still_translates():
    write({"k.cl": SCALE})
    environment = os.environ | NO_DEVICE
    found = process("devices", env=environment).stdout
    assert found.count("not available") == found.count("to fix") >= 2
    assert process("k.cl -o k.c", env=environment).returncode == 0


def test_the_cache_is_shown_and_cleared(monkeypatch):
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", os.path.abspath("cache"))
    build(SCALE, device="cpu").scale(1, None, np.ones(1, np.int32), 2)
    entries = len(listing("cache"))
    write({"cache/notes.txt": "not an entry"})
    assert entries and f"entries  {entries}\n" in succeed("cache")
    assert succeed("cache clear").startswith(f"Removed {entries} entr")
    assert listing("cache") == ["notes.txt"]
    assert "purge" in fail("cache purge", status=2)
