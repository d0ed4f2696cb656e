import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from command import BROKEN, SCALE, cl2cuda, fail, listing, read, succeed, write
from support import compile_with_nvrtc

COMMON = """#pragma once
// Shared by all.
#ifndef REAL
#define REAL float
#endif
REAL length_of(REAL x) { return sqrt(x); }
float area(float4 a, float4 b) { return dot(a, b); }
"""
OURS = [".cl2cuda-manifest-cuda.json", ".cl2cuda-written.json", "report.html", "report.json"]


def user(name, header="common.h"):
    body = "x->x = length_of(area(x[1], x[2]));"
    return f'#include "{header}"\nkernel void {name}(global float4 *x) {{ {body} }}\n'


def port(options=""):
    """The exit status, and the report on each file by its last source."""
    done = cl2cuda(f"port src -o out --json -j 1 {options}")
    files = json.loads(done.out)["files"]
    return done.status, {f["sources"][-1].removeprefix("src/"): f for f in files if f["sources"]}


def statuses(options=""):
    status, files = port(options)
    return status, {name: file["status"] for name, file in files.items()}


@pytest.fixture
def tree():
    write({"src/common.h": COMMON, "src/a.cl": user("a"), "src/deep/b.cl": user("b")})


def test_the_structure_is_kept_and_a_shared_header_is_written_once(tree):
    assert "4 files, 2 kernels: 2 translated, 2 header." in succeed("port src -o out -j 2")
    written = [name for name in listing("out") if not name.startswith(".cl2cuda-base/")]
    assert written == sorted(["a.cu", "cl2cuda_helpers.cuh", "common.cuh", "deep/b.cu", *OURS])
    assert '#include "common.cuh"' in read("out/a.cu")
    assert '#include "../common.cuh"' in read("out/deep/b.cu")
    assert "Shared by all" in read("out/common.cuh") and "sqrt(" in read("out/common.cuh")
    assert "sqrt(" not in read("out/a.cu") + read("out/deep/b.cu")


def test_a_header_that_means_something_else_in_one_program_is_still_written_once(tree):
    write({"src/A.cl": user("wide"), "src/cl2cuda.toml": 'files."A.cl".options = "-DREAL=double"'})
    _, files = port()
    assert files["common.h"]["notes"] == ["shared by 3 programs"]
    assert '#include "common.cuh"' in read("out/A.cu") and "sqrt(x)" not in read("out/A.cu")


@pytest.mark.slow
@pytest.mark.parametrize("helpers", ["", "--helpers lib/helpers.h --headers"])
@pytest.mark.parametrize(
    ("target", "compiler"),
    [
        ("cuda", "nvcc -Xcompiler -fPIC -Werror all-warnings"),
        ("c", "cc -fPIC -fopenmp -Wall -Werror"),
    ],
)
def test_the_outputs_link_into_one_library(tree, target, compiler, helpers):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"{compiler.split()[0]} is not installed")
    write({"src/deep/b.cl": user("a", "inner.h"), "src/deep/inner.h": '#include "../common.h"\n'})
    status, files = port(f"--target {target} --prefix '{{name}}_' {helpers}")
    outputs = [file["output"] for file in files.values() if file["kernels"]]
    subprocess.run([*compiler.split(), "-shared", "-o", "all.so", *outputs], check=True)
    assert status == 0 and all(name in Path("all.so").read_bytes() for name in (b"a_a", b"b_a"))


HOST = """#include "out/a.cl.h"
#include "out/deep/b.cl.h"
int main(void)
{
    _Alignas(16) float x[12] = {0, 0, 0, 0, 3, 4, 0, 0, 3, 4, 0, 0};
    size_t one = 1;
    return b_launch(1, &one, 0, 0, (void *)x, 0) || x[0] != 5;
}
"""


def test_a_host_program_calls_the_launchers_of_a_tree(tree):
    write({"main.c": HOST})
    port("--target c --headers")
    subprocess.run(["cc", "-fopenmp", "main.c", "out/a.c", "out/deep/b.c", "-lm"], check=True)
    assert subprocess.run(["./a.out"], check=False).returncode == 0


def test_all_helpers_go_in_one_header(tree):
    port("--helpers helpers.cuh")
    assert read("out/helpers.cuh").count("float dot(") == 1
    assert '#include "../helpers.cuh"' in read("out/deep/b.cu")
    assert "float dot(" not in read("out/deep/b.cu")
    assert "under out" in fail("port src -o out --helpers ../h.cuh", status=2)


def test_a_file_can_hold_its_own_helpers(tree):
    port("--self-contained")
    assert "float dot(" in read("out/a.cu") and "cl2cuda_helpers.cuh" not in listing("out")


def test_headers_with_one_stem_get_two_names():
    both = '#include "lib.h"\n#include "lib.cl"\nkernel void k(global T *x) { *x = one(); }'
    write({"src/lib.h": "typedef int T;", "src/lib.cl": "T one() { return 1; }", "src/k.cl": both})
    assert port()[0] == 0
    assert "typedef" in read("out/lib.cuh") and "one(" in read("out/lib.cl.cuh")


def test_a_configuration_that_fails_is_named_and_the_others_are_written():
    write({"src/a.cl": "kernel void k(global int *x) { *x = N; }"})
    status, files = port("-D N=1 --also '-D N=nothing' --also '-D N=3'")
    each = [(one["options"], one["status"]) for one in files["a.cl"]["configurations"]]
    assert each == [
        (["-DN=1"], "translated"),
        (["-DN=nothing"], "failed"),
        (["-DN=3"], "translated"),
    ]
    assert status == 1 and "fails with '-DN=nothing'" in files["a.cl"]["notes"][0]
    assert "void k(" in read("out/a.cu")


def test_a_tree_whose_kernels_are_strings_is_pointed_to_capture():
    write({"src/main.c": 'char *s = "__kernel void k(__global int *x) {}";\nclFinish(queue);'})
    for command in ("check src", "port src -o out"):
        said = succeed(command)
        assert "clFinish" in said and "1 kernel in strings" in said and "--capture" in said


def test_headers_are_told_from_programs():
    write(
        {
            "src/types.cl": "typedef int T;",
            "src/part.cl": "kernel void part(global T *x) {}",
            "src/whole.cl": '#include "types.cl"\n#include "part.cl"\n',
            "src/unused.cl": "int f(void) { return 1; }",
        }
    )
    headers = dict.fromkeys(["types.cl", "part.cl", "unused.cl"], "header")
    assert statuses() == (0, {"whole.cl": "translated", **headers})
    assert [name for name in listing("out") if name.endswith(".cu")] == ["whole.cu"]


HIDDEN = {
    "plain": "#ifdef X\nkernel void k(void) {}\n#endif",
    "else": "#ifndef X\nvoid f() {}\n#else\n#if Y\n__kernel void k() {}\n#endif\n#endif",
    "macro": '#include "make.h"\n#if X > 1\nMAKE(k)\n#endif',
    "included macro": '#ifdef X\n#include "make.h"\nMAKE(k)\n#endif',
    "included kernel": "#ifdef X\n#include <body.h>\n#endif",
    "qualifier": "#if X\n#define Q kernel\n#else\n#define Q\n#endif\n#define R Q\nR void k() {}",
    "option": "#ifdef X\nKERNEL_FQ void k(void) {}\n#endif",
}
HEADERS = {
    "src/make.h": "#define ENTRY kernel void\n#define MAKE(name) ENTRY name(void) {}",
    "src/body.h": '#include "body.h"\nkernel void k(void) {}',
}


@pytest.mark.parametrize("source", HIDDEN.values(), ids=HIDDEN)
def test_a_file_whose_kernels_are_all_behind_a_condition_is_not_a_header(source):
    write({**HEADERS, "src/a.cl": source})
    status, files = port()
    (error,) = files["a.cl"]["diagnostics"]
    assert (status, files["a.cl"]["status"]) == (1, "failed")
    assert error["source_line"].startswith(("#if", "#else")) and "-D" in error["message"]
    assert "error: every kernel is in a branch" in fail("check src/a.cl -I src")
    assert "warning: every kernel is in a branch" in cl2cuda("src/a.cl -I src").err


@pytest.mark.parametrize("options", ["", "--headers"])
def test_such_a_file_is_written_all_the_same_with_the_kernels_that_are_discovered(options):
    write({"src/a.cl": HIDDEN["plain"]})
    assert statuses(options) == (1, {"a.cl": "failed"})
    assert "__global__ void k(" in read("out/a.cu")


def test_a_condition_does_not_make_a_header_a_program():
    macros = "#ifdef X\n#define Q kernel\n// a kernel\nstatic void f(void) {}\n#endif"
    write({"src/macros.cl": macros, "src/part.cl": HIDDEN["plain"]})
    write({"src/whole.cl": '#define X\n#include "part.cl"'})
    assert statuses() == (0, {"macros.cl": "header", "part.cl": "header", "whole.cl": "translated"})


def test_it_goes_on_past_a_bad_file_whose_earlier_output_stays():
    write({"src/a.cl": SCALE})
    port()
    earlier = read("out/a.cu")
    write({"src/a.cl": BROKEN, "src/b.cl": b"\0\1\2", "src/c.cl": SCALE})
    done = cl2cuda("port src -o out")
    assert done.status == 1 and "src/a.cl:2:12: error: " in done.err and "binary" in done.err
    assert read("out/a.cu") == earlier and "void scale(" in read("out/c.cu")


def test_an_output_is_written_again_only_if_it_changes():
    write({"src/a.cl": SCALE})
    port()
    os.utime("out/a.cu", (1, 1))
    port()
    assert os.stat("out/a.cu").st_mtime == 1
    write({"src/a.cl": SCALE.replace("*=", "+=")})
    assert port()[0] == 0 and "+= by" in read("out/a.cu")


def test_files_that_it_never_wrote_are_the_users():
    write({"src/a.cl": SCALE, "out/a.cu": "mine", "other/report.html": "mine"})
    assert statuses() == (1, {"a.cl": "conflict"})
    assert "--force" in fail("port src -o other")
    assert read("out/a.cu") == read("other/report.html") == "mine"


def test_a_source_is_not_written_over_even_by_force():
    write({"src/a.cl": SCALE, "src/a.c": "int main(void) {}"})
    assert "a file of the source tree" in fail("port src -o src --target c --force -q")
    assert read("src/a.c") == "int main(void) {}"


def test_clashes_are_reported_until_a_prefix_parts_them():
    write({"src/a.cl": SCALE, "src/b.cl": SCALE})
    assert "  scale  a.cu, b.cu\n" in succeed("port src -o out -j 1")
    assert "clash" not in succeed("port src -o out -j 1 --prefix '{name}_'")
    assert "void b_scale(" in read("out/b.cu")


def test_check_gives_the_same_findings_and_writes_nothing(tree):
    write({"src/main.c": "\nclFinish(queue);"})
    before = listing()
    checked = json.loads(succeed("check src --json -j 1"))
    assert listing() == before
    ported = json.loads(succeed("port src -o out --json -j 1"))
    assert checked["host_calls"] == ported["host_calls"] != []
    assert [f["kernels"] for f in checked["files"]] == [f["kernels"] for f in ported["files"][:2]]


def test_check_takes_files_one_by_one_or_joined():
    write({"a.cl": "constant int missing = 1;", "b.cl": BROKEN})
    assert fail("check a.cl b.cl -j 1").startswith("b.cl:2:12: error: ")
    assert succeed("check a.cl b.cl --joined --quiet") == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("port absent -o out", "there is no folder absent"),
        ("port src/a.cl -o out", "is not a folder"),
        ("port empty -o out", "there is no .cl file under empty"),
        ("port src -o src/a.cl", "cannot make the folder src/a.cl"),
        ("port src -o out --config absent.toml", "cannot read absent.toml"),
        ("check absent.cl", "no such file"),
    ],
)
def test_a_tree_that_cannot_be_ported(line, message):
    write({"src/a.cl": SCALE, "empty/notes.txt": ""})
    assert message in fail(line)
    assert not Path("out").exists()


def stored_in_one_unit(one, other):
    """What two kernels store if their files are included together, after these first lines."""
    header = "// It has a LIMIT.\n#ifndef W\n#define W 101\n#endif\nint w(void) { return W; }\n"
    body = "kernel void {}(global int *p) {{ *p = VALUE; }}\n"
    write(
        {
            "src/w.h": header,
            "src/a.cl": one + body.format("a"),
            "src/b.cl": other + body.format("b"),
        }
    )
    succeed("port src -o out -j 1")
    ptx = compile_with_nvrtc('#include "a.cu"\n#include "b.cu"\n', "-Iout")
    return re.findall(r"\b[123]0[123]\b", ptx)


READS = '#include "w.h"\n#define VALUE w()\n'


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"#define W 202\n{READS}", READS),
        (f"#define W 202\n{READS}#undef W\n", f"#define W 303\n{READS}#undef W\n"),
        (f"#define B 202\n#define W B\n{READS}", f"#define B 303\n#define W B\n{READS}"),
        (READS, "#ifndef W\n#define W 202\n#endif\n#define VALUE W\n"),
    ],
)
def test_files_that_disagree_on_a_macro_of_a_header_are_not_one_translation_unit(one, other):
    with pytest.raises(AssertionError, match="cl_files_for_one_translation_unit"):
        stored_in_one_unit(one, other)


def test_files_that_agree_on_the_macros_of_a_header_are_one_translation_unit():
    own = '#define W 101\n#include "w.h"\n#ifndef LIMIT\n#define LIMIT {}\n#endif\n'
    own += "#define VALUE w() + LIMIT\n"
    assert stored_in_one_unit(own.format(101), own.format(202)) == ["202", "303"]
