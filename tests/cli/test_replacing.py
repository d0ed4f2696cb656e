"""No command replaces a file unless it is empty or our own unedited output."""

import codecs
from pathlib import Path

import numpy as np
import pytest

from command import SCALE, fail, listing, read, succeed, write

FIRST = "kernel void k(global float4 *v) { v->x = dot(v[1], v[2]); }\n"
SECOND = '#include "more.h"\nkernel void other(global float4 *v) { *v = cross(v[1], v[2]); }\n'
ALL = "k.cl -o k.cu --header k.h --helpers h.cuh -MD"
PORT = "port . -o out -j 1 -q --headers --helpers h.cuh"
OUTPUTS = [
    ("k.cl -o k.c", "k.c"),
    *((ALL, name) for name in ("k.cu", "k.h", "h.cuh", "k.d")),
    ("init k.cl", "k.toml"),
    (PORT, "out/report.json"),
    (PORT, "out/report.html"),
]


def snapshot():
    return {name: Path(name).read_bytes() for name in listing()}


@pytest.fixture(params=OUTPUTS, ids=lambda output: output[1])
def stale(request, empty_folder):
    """A command, and a file that it wrote before the source changed."""
    line, name = request.param
    write({"k.cl": FIRST, "more.h": ""})
    succeed(line)
    write({"k.cl": SECOND})
    return line, Path(name)


def test_unedited_output_is_replaced_whatever_its_line_ends(stale):
    line, path = stale
    before = read(path)
    write({path: codecs.BOM_UTF8 + before.replace("\n", "\r\n").encode()})
    succeed(line)
    assert read(path).removeprefix("\ufeff") != before


def test_an_empty_file_is_replaced(stale):
    line, path = stale
    write({path: ""})
    succeed(line)
    assert read(path)


@pytest.mark.parametrize("edit", ["mine\n{}", "{}mine\n", "int mine;\n"])
def test_the_user_s_work_stops_every_output_until_it_is_forced_out(stale, edit):
    line, path = stale
    write({path: edit.replace("{}", read(path))})
    before = snapshot()
    message = fail(line)
    assert str(path) in message and "--force" in message
    assert snapshot() == before
    succeed(line, "--force")
    assert path.read_bytes() != before[path.as_posix()]


def test_printed_output_is_ours_too():
    write({"k.cl": FIRST})
    write({"k.cu": succeed("k.cl"), "k.cl": SCALE})
    succeed("k.cl -o k.cu")
    assert "void scale(" in read("k.cu")


def test_port_and_translate_replace_each_other_s_output():
    write({"src/k.cl": FIRST, "other.cl": SCALE})
    succeed("port src -o out")
    succeed("other.cl -o out/k.cu")
    succeed("port src -o out")
    assert "void k(" in read("out/k.cu")


def test_a_compiler_s_dependency_file_is_not_ours():
    write({"k.cl": FIRST, "k.d": "k.o: k.c \\\n k.h\n"})
    assert "k.d" in fail("k.cl -o k.cu -MD")


def test_a_damaged_record_is_kept():
    write({"src/k.cl": FIRST, "out/.cl2cuda-written.json": "<<<<<<< HEAD\n"})
    assert "--force" in fail("port src -o out")
    assert listing("out") == [".cl2cuda-written.json"]


@pytest.mark.slow
def test_a_run_replaces_only_results_that_it_saved():
    write({"k.cl": SCALE})
    line = "run k.cl --device cpu --global 1 -a x=[1] --save out -a"
    succeed(line, "by=2")
    succeed(line, "by=3")
    assert np.load("out/x.npy").tolist() == [3]
    np.save("out/x.npy", [8])
    assert "--force" in fail(line, "by=4", "--save", "new")
    assert np.load("out/x.npy").tolist() == [8] and not Path("new").exists()
    succeed(line, "by=4", "--force")
    assert np.load("out/x.npy").tolist() == [4]
