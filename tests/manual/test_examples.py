"""Runs the manual's examples, in the order that each page has them.

A block that opens with a file's name in a comment is saved as that file, but a `cuda` block must
match it. A `diff` block edits a file. Each line of an `sh` block must succeed silently. In a
`console` block the output must be as shown. `...` stands for anything.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sysconfig

import pytest

import cl2cuda
from command import need_opencl, read, write
from support import ROOT, SAMPLES, run_python, zeros

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TIMED_ROW = re.compile(r"^ +(share|[\d.]+%) .*\n", re.MULTILINE)  # of a capture's summary


def blocks(page, language):
    return [text for kind, text in BLOCK.findall(read(ROOT / "docs" / page)) if kind == language]


def matches(shown, text):
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), text, re.DOTALL)


def shell(line, shown):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "CL2CUDA_CACHE_DIR": os.path.abspath("cache")}
    errors = subprocess.PIPE if shown is None else subprocess.STDOUT
    done = subprocess.run(
        line, shell=True, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
    )
    if shown is None:
        assert (done.returncode, done.stderr) == (0, ""), line
    else:
        assert matches(TIMED_ROW.sub("", shown), done.stdout), done.stdout
        assert done.returncode == shown.endswith("MISMATCH\n"), line


def edit(name, diff):
    old, new = (line[1:] for line in diff.splitlines())
    assert read(name).count(old) == 1
    write({name: read(name).replace(old, new)})


def run_examples(page, wanted=lambda line: True):
    """Returns the commands that it ran."""
    shutil.copytree(SAMPLES, "samples")
    ran = []
    for language, text in BLOCK.findall(read(ROOT / "docs" / page)):
        first, _, rest = text.partition("\n")
        if language == "sh":
            examples = [(line, None) for line in text.splitlines()]
        elif language == "console":
            examples = [(first.removeprefix("$ "), rest)]
        else:
            name, examples = first.split()[1], []
            if language == "diff":
                edit(name, rest)
            elif language == "cuda":
                assert matches(rest, read(name)), read(name)
            else:
                write({name: rest})
        for line, shown in examples:
            if wanted(line):
                shell(line, shown)
                ran.append(line)
    return ran


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")


@pytest.mark.slow
def test_the_commands_work():
    assert len(run_examples("command-line.md", lambda line: " verify " not in line)) >= 3


@pytest.mark.slow
def test_the_example_of_verify_works():
    need_opencl()
    assert run_examples("command-line.md", lambda line: " verify " in line)


@pytest.mark.slow
def test_the_porting_guide_works_from_start_to_end(any_gpu):
    if not importlib.util.find_spec("cv2"):
        pytest.skip("OpenCV is not installed")
    need_opencl()
    assert len(run_examples("porting.md")) == 9


@pytest.mark.slow
def test_the_project_file_works():
    assert run_examples("trees.md")


@pytest.mark.slow
def test_launchers_and_cmake_get_opencl_s_output_on_the_cpu():
    need_opencl()
    need("cmake", "c++")
    probe = "echo '#include <CL/cl.h>' | c++ -E -"
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode:
        pytest.skip("OpenCL's headers are not installed")
    assert "build/swarm | cmp opencl.txt" in run_examples(
        "launchers.md", re.compile("opencl|cmake").search
    )


@pytest.mark.slow
def test_a_ported_tree_builds_for_cuda():
    need("nvcc")
    assert len(run_examples("launchers.md", re.compile("cl2cuda port|nvcc").match)) == 2


@pytest.mark.slow
def test_the_example_of_launchers_works():
    assert len(run_examples("launchers.md", re.compile("bounds").search)) == 2


def test_the_cmake_example_quotes_the_sample():
    (project,) = blocks("launchers.md", "cmake")
    _, name, *words = project.split()
    assert " ".join(words) in " ".join(read(SAMPLES / "swarm" / name).split())


def test_the_table_of_the_host_api_names_every_function():
    write({"k.cl": "kernel void k() {}"})
    shell("cl2cuda k.cl -o k.c --header k.h", None)
    declared = re.findall(r"^CL2CUDA_API .*?\bcl2cuda_(\w+)\(", read("k.h"), re.MULTILINE)
    table = read(ROOT / "docs/launchers.md").partition("| For | Functions |")[2].split("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(declared)


def test_a_file_with_configurations_is_as_shown():
    assert run_examples("output.md", lambda line: not line.startswith("nvcc"))


@pytest.mark.slow
def test_nvcc_selects_another_configuration():
    need("nvcc")
    assert len(run_examples("output.md")) == 2


def test_an_error_is_as_shown():
    lines = ["#define SCALE(x) ((x) * facter)", "constant float factor = 2;"]
    with pytest.raises(cl2cuda.CompileError) as caught:
        source = "\n".join([*lines, "float scaled(float x) { return SCALE(x); }"])
        cl2cuda.translate(source, filename="k.cl")
    assert f"{caught.value}\n" == blocks("diagnostics.md", "text")[0]


def test_a_race_is_reported_as_shown():
    source = """kernel void reverse(global int *x) {
    local int tile[64];
    int i = get_local_id(0);
    tile[i] = x[i];
    x[i] = tile[63 - i];
    }"""
    with pytest.raises(cl2cuda.LaunchError) as caught:
        cl2cuda.build(source, filename="k.cl", check=True).reverse(64, 64, zeros(64))
    assert f"{caught.value}\n" == blocks("diagnostics.md", "text")[1]


def test_the_python_examples_run(device):
    *plain, opengl = blocks("python.md", "python")
    assert "moderngl" in opengl
    run_python("\n".join(plain), CL2CUDA_DEVICE=device)


def test_the_opengl_example_runs():
    moderngl = pytest.importorskip("moderngl")
    try:
        moderngl.create_standalone_context(backend="egl").release()
    except Exception as error:  # glcontext raises no class of its own
        pytest.skip(f"no headless OpenGL: {error}")
    run_python("\n".join(blocks("python.md", "python")), CL2CUDA_DEVICE="cpu")
