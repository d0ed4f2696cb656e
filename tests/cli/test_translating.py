import codecs
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cl2cuda import translate
from cl2cuda.outputs.checksums import with_checksum
from command import BROKEN, SCALE, cl2cuda, fail, listing, process, read, succeed, write
from support import SAMPLES, compile_with, compile_with_nvrtc

DOT = "kernel void k(global float4 *v) { v->x = dot(v[1], v[2]); }\n"
CROSS = "kernel void other(global float4 *v) { v[0] = cross(v[1], v[2]) * dot(v[1], v[2]); }\n"


@pytest.fixture(autouse=True)
def _kernel(empty_folder):
    write({"k.cl": SCALE})


def test_the_suffix_chooses_the_target_unless_it_is_given():
    succeed("k.cl -o k.cu")
    succeed("k.cl -o k.c")
    succeed("k.cl -o c.cu --target c")
    assert read("k.cu") == with_checksum(translate(Path("k.cl")).code)
    assert read("k.c") == read("c.cu") == with_checksum(translate(Path("k.cl"), "c").code)


def test_with_no_output_it_prints_cuda():
    assert succeed("k.cl") == succeed("translate k.cl -o -")
    assert succeed("k.cl").startswith(translate(Path("k.cl")).code)
    assert listing() == ["k.cl"]


def test_a_dash_reads_standard_input():
    done = process("-", input=SCALE)
    assert (done.returncode, done.stderr) == (0, "")
    assert "__global__ void scale(" in done.stdout


@pytest.mark.parametrize(
    "line",
    [
        "n.cl -D N=4 -DM -I inc -cl-std=CL2.0",
        "-DN=4 -D M -Iinc -cl-std CL2.0 n.cl",
        "-D N=4 translate -DM n.cl --line-directives -I inc -cl-std=CL2.0",
        "n.cl --options '-D N=4 -DM -I inc -cl-std=CL2.0'",
    ],
)
def test_build_options_stand_anywhere(line):
    guard = "#if N != 4 || M != 1 || __OPENCL_C_VERSION__ != 200\n#error options\n#endif\n"
    write({"n.cl": guard + '#include "h.h"\n', "inc/h.h": SCALE})
    assert "void scale(" in succeed(line)


def test_a_backslash_stays_in_a_folder_s_name():
    write({"n.cl": '#include "h.h"\n', "a\\b/h.h": SCALE})
    assert "void scale(" in succeed("n.cl --options", "-I a\\b")


def test_several_files_are_one_program():
    write(
        {
            "a.cl": "int twice(int x) { return 2 * x; }",
            "b.cl": BROKEN.replace("missing", "twice(1)"),
        }
    )
    code = succeed("a.cl b.cl")
    assert "twice(1)" in code and code.startswith("// Translated from a.cl + b.cl ")
    assert fail("b.cl").startswith("b.cl:2:12: error: ")


def test_an_error_has_its_place_and_leaves_the_earlier_output():
    write({"bad.cl": BROKEN, "k.cu": "earlier"})
    first, line, caret = fail("bad.cl -o k.cu -MD --helpers h.cuh").splitlines()[:3]
    assert first.startswith("bad.cl:2:12: error: ") and "missing" in first
    assert (line, caret) == ("    x[0] = missing;", "           ^")
    assert read("k.cu") == "earlier"
    assert listing() == ["bad.cl", "k.cl", "k.cu"]


def test_warnings_go_to_standard_error_and_can_fail_the_run():
    write({"w.cl": "#warning mind\n" + SCALE})
    done = cl2cuda("w.cl")
    assert done.status == 0 and done.err.startswith("w.cl:1:") and "warning" in done.err
    assert cl2cuda("w.cl -w").err == cl2cuda("w.cl -Wno-user-warning").err == ""
    assert "error" in fail("w.cl -Werror")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("k.cl -cl-fast-relaxed-mth", "did you mean '-cl-fast-relaxed-math'"),
        ("k.cl -o k.txt", "does not end in .cu or .c"),
        ("k.cl -o", "needs a value"),
        ("k.cl -D", "needs a value"),
        ("k.cl --target metal", "metal"),
        ("k.cl --prefx a", "--prefix"),
        ("k.cl --prefix 1st", "cannot start a name"),
        ("k.cl --atomics locks", "'native' or 'cas'"),
        ("k.cl -MD", "give -o FILE"),
        ("k.cl -", "cannot be joined"),
        ("-o k.cu", "Missing argument"),
        ("port .", "Missing option"),
        ("chek k.cl", "did you mean 'check'"),
    ],
)
def test_wrong_usage_exits_with_2(line, message):
    assert message in fail(line, status=2)
    assert listing() == ["k.cl"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(SCALE.encode("utf-16"), "UTF-16"), (b"\x7fELF\0\0\1", "binary"), (None, "no such file")],
)
def test_a_file_that_is_not_source_text_is_named_with_the_cause(content, cause):
    write({"x.cl": content} if content else {})
    message = fail("x.cl")
    assert "x.cl" in message and cause in message


def test_a_folder_is_not_a_program():
    os.mkdir("src")
    assert "folder" in fail("src")


def test_files_as_people_save_them_give_the_same_translation():
    saved = codecs.BOM_UTF8 + SCALE.replace("{", "{\r\n").encode().rstrip()
    write({"a/k.cl": SCALE.replace("{", "{\n"), "mes données/k.cl": saved})
    succeed("'mes données/k.cl' -o 'mes données/é.cu'")
    code = read("mes données/é.cu").replace("mes données/", "a/")
    assert code.splitlines()[:-1] == succeed("a/k.cl").splitlines()[:-1]


@pytest.mark.parametrize("target", ["cuda", "c"])
def test_a_name_or_a_value_stays_inside_its_comment(target):
    name = 'a\n#error name */ "??.cl'
    write({name: SCALE})
    code = succeed(f"--target {target} --line-directives", name, "-DX=/**/ 1 \\")
    assert "#error" not in [line[:6] for line in code.splitlines()]
    if target == "c":
        compile_with(["cc", "-fopenmp"], code, ".c")
    else:
        assert ".entry scale(" in compile_with_nvrtc(code)


def test_an_input_is_never_written_over():
    write({"main.cl": '#include "h.c"\n', "h.c": SCALE})
    os.symlink("k.cl", "link.cu")
    for line in "k.cl -o link.cu", "main.cl -o h.c", "k.cl -o k.cu -MF k.cl":
        assert "which is an input" in fail(line)
    assert read("k.cl") == read("h.c") == SCALE
    assert not Path("k.cu").exists()


def test_one_output_that_cannot_be_written_stops_them_all():
    write({"k.cu": "earlier"})
    assert "cannot write nowhere/k.d" in fail("k.cl -o k.cu -MF nowhere/k.d --force")
    assert (read("k.cu"), listing()) == ("earlier", ["k.cl", "k.cu"])


def test_a_prefix_goes_before_every_kernel():
    assert "__global__ void v2_scale(" in succeed("k.cl --prefix v2_")


def test_a_dependency_file_lists_the_source_and_its_headers():
    write({"m.cl": '#include "a b.h"\n', "inc/a b.h": '#include "../k.cl"\n'})
    succeed("m.cl -I inc -o m.cu -MD")
    rule = read("m.d").split("\n\n")[0].replace(os.getcwd() + "/", "")
    assert rule == "m.cu: \\\n  m.cl \\\n  inc/a\\ b.h \\\n  inc/../k.cl"
    succeed("m.cl -I inc -MFdeps -MT all")
    assert read("deps").startswith("all: \\\n  m.cl")


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_sees_a_changed_or_removed_header():
    header = Path("a $#b.h")
    write({"m.cl": f'#include "{header}"\n', header: SCALE})
    write({"Makefile": "m.cu:\n\ttrue\ninclude m.d\n"})
    succeed("m.cl -o m.cu -MMD -MP")

    def question():
        return subprocess.run(["make", "-q", "m.cu"], check=False).returncode

    assert question() == 0
    os.utime(header, (2**32, 2**32))
    assert question() == 1
    header.unlink()
    assert question() == 1  # out of date, where 2 would be an error


def test_files_share_one_header_of_helpers():
    write({"a.cl": DOT, "b.cl": CROSS})
    os.mkdir("out")
    succeed("a.cl -o out/a.cu --helpers h.cuh")
    first = read("h.cuh")
    succeed("b.cl -o out/b.cu --helpers h.cuh")
    assert '#include "../h.cuh"' in read("out/a.cu") and "inline" not in read("out/b.cu")
    assert read("h.cuh").startswith(first.rpartition("// Checksum")[0]) and "cross(" not in first
    assert read("h.cuh").count("float dot(") == read("h.cuh").count("float4 cross(") == 1

    os.utime("h.cuh", (1, 1))
    succeed("a.cl -o out/a.cu --helpers h.cuh")
    assert os.stat("h.cuh").st_mtime == 1


@pytest.mark.slow
def test_parallel_translations_lose_no_helper():
    names = ["zbuffer", "sharpen", "bounds", "checksum"]
    lines = [[str(SAMPLES / f"{name}.cl"), "-o", f"{name}.cu", "--helpers"] for name in names]
    jobs = [subprocess.Popen([sys.executable, "-m", "cl2cuda", *line, "a.cuh"]) for line in lines]
    assert [job.wait() for job in jobs] == [0] * len(names)
    for line in lines:
        succeed("", *line, "b.cuh")
    assert sorted(read("a.cuh").splitlines()[:-1]) == sorted(read("b.cuh").splitlines()[:-1])


def test_a_simple_translation_imports_no_heavy_library():
    script = (
        "import sys; from cl2cuda.cli import main; main(['k.cl', '-DN=1', '-o', 'k.cu']); "
        "print({'numpy', 'cupy', 'pyopencl', 'typer', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert "void scale(" in read("k.cu")


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "cl2cuda", "k.cl"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
