"""Runs the manual's examples, in the order that each page has them.

A block that opens with a file's name in a comment is saved as that file. Each line of an `sh` block
must succeed. In a `console` block the output must be as shown, where `...` stands for anything.
"""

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


def blocks(page, language):
    return [text for kind, text in BLOCK.findall(read(ROOT / "docs" / page)) if kind == language]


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


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")


@pytest.mark.slow
def test_the_commands_work():
    assert len(list(run_examples("command-line.md", lambda line: " verify " not in line))) >= 3


@pytest.mark.slow
def test_the_example_of_verify_works():
    need_opencl()
    assert list(run_examples("command-line.md", lambda line: " verify " in line))


@pytest.mark.slow
def test_the_porting_guide_gets_opencl_s_output_on_the_cpu():
    need_opencl()
    need("cmake", "c++")
    probe = "echo '#include <CL/cl.h>' | c++ -E -"
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode:
        pytest.skip("OpenCL's headers are not installed")
    done = run_examples("porting.md", lambda line: not line.startswith("nvcc"))
    assert "build/swarm | cmp opencl.txt" in list(done)


@pytest.mark.slow
def test_the_porting_guide_builds_for_cuda():
    need("nvcc")
    assert len(list(run_examples("porting.md", re.compile("cl2cuda port|nvcc").match))) == 2


@pytest.mark.slow
def test_the_example_of_launchers_works():
    assert len(list(run_examples("porting.md", re.compile("bounds").search))) == 2


def test_the_porting_guide_quotes_the_sample():
    (call,), (project,) = blocks("porting.md", "cpp"), blocks("porting.md", "cmake")
    for excerpt in call, project:
        _, name, *words = excerpt.split()
        assert " ".join(words) in " ".join(read(SAMPLES / "swarm" / name).split())


def test_the_translation_of_macros_is_as_shown():
    (shown,) = blocks("output.md", "cuda")
    code = cl2cuda.translate(blocks("output.md", "c")[0]).code
    assert re.search(".*".join(map(re.escape, shown.split("...\n"))), code, re.DOTALL), code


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
