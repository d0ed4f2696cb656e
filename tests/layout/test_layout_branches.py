"""Branches that were not taken, and headers that programs share."""

import os
import re

import pytest
import readability

from cl2cuda.emit.style import Style
from cl2cuda.translation import analyse, drafts, generate, merge


def branching(conditions, before=""):
    """A kernel whose branches each store their number."""
    lines = [f"{condition}\n  p[0] = {100 + k};" for k, condition in enumerate(conditions)]
    return "\n".join([before, "kernel void k(global int *p) {", *lines, "#endif", "}"])


def test_a_branch_that_was_not_taken_is_kept_behind_an_error(restored):
    source = (
        "#ifdef FAST // why\n  // Quick.\n  it's (float4)(1,\n 2)\n#else\n#define N 1\n#endif\n"
    )
    assert restored(source) == (
        "#ifdef FAST // why\n  // Quick.\n"
        '  #error "This case is not translated: translate again with -D FAST"\n'
        "  it // 's (float4)(1,\n 2)\n#else\n#define N 1\n#endif\n"
    )


@pytest.mark.parametrize(
    ("conditions", "before", "options", "advice"),
    [
        (["#ifdef A"], "", "", ["-D A"]),
        (["#ifndef A", "#else"], "", "-DA", ["-U A"]),
        (["#if N == 4", "#elif N == 8", "#else"], "", "-DN=8", ["-D N=4", "-D N=9"]),
        (["#if N > 4 && defined(B)", "#else"], "", "", ["-D N=5 -D B"]),
        (["#if MODE == FAST", "#else"], "#define FAST 7", "", ["-D MODE=7"]),
        (["#if N > 16", "#else"], "#ifndef N\n#define N 16\n#endif", "", ["-D N=17"]),
        (["#if __OPENCL_C_VERSION__ >= 200", "#else"], "", "", ["-cl-std=CL2.0"]),
        (["#ifdef __FAST_RELAXED_MATH__", "#else"], "", "", ["-cl-fast-relaxed-math"]),
        (["#ifdef cl_khr_fp64", "#else"], "", "", ["-U cl_khr_fp64"]),
    ],
)
def test_the_error_names_options_that_do_translate_the_branch(
    restored, conditions, before, options, advice
):
    source = branching(conditions, before)
    found = re.findall(r"again with (.*)\"\n\s*p\[0\] = (\d+)", restored(source, options))
    assert [flags for flags, _ in found] == advice
    for flags, number in found:
        code = generate(analyse(source, f"{options} {flags}"), "cuda").code
        assert number in readability.preprocessed(code)


def test_a_condition_that_no_option_changes_names_its_macro(restored):
    code = restored(branching(["#if N > 1", "#else"], "#define N 1"))
    assert "change N in the OpenCL source and translate again" in code


@pytest.mark.parametrize(
    ("conditions", "flag"),
    [
        (["#ifdef A", "#else"], "-DA"),
        (["#ifndef A"], "-DA"),
        (["#if A", "#elif !B"], "-DB=1"),
        (["#if defined(cl_khr_fp64) && !defined(A)"], "-DA"),
        (["#if defined(__APPLE__) || defined(A)"], "-DA"),
    ],
)
def test_selecting_another_branch_at_compile_time_is_an_error(restored, conditions, flag):
    code = restored(branching(conditions))
    with pytest.raises(AssertionError, match="This case is not translated"):
        readability.preprocessed(code, flag)


@pytest.mark.parametrize("name", ["__CUDACC__", "__GNUC__", "NDEBUG", "linux", "EOF"])
def test_what_the_cuda_compiler_defines_selects_nothing(restored, name):
    code = restored(branching([f"#ifdef {name}", "#else"]))
    assert f"#if 0 // OpenCL: #ifdef {name}\n" in code
    assert "101" in readability.preprocessed(code, f"-D{name}")


@pytest.mark.parametrize(
    "query", ["__has_builtin(__builtin_alloca)", "__has_attribute(constructor)"]
)
def test_a_question_to_the_compiler_keeps_its_answer(restored, query):
    assert "101" in readability.preprocessed(
        restored(branching(["#if HAS", "#else"], f"#define HAS {query}"))
    )


def test_an_include_guard_and_a_default_need_no_error(restored):
    source = "#ifndef K_H\n#define K_H\n#ifndef N\n#define N 4\n#endif\ntypedef int t[N];\n#endif\n"
    assert restored(source).startswith(source)


def test_directives_in_an_untaken_branch_stay_inert(restored):
    inert = '#include "gone.h"\n#define A \\\n  1\n#if B\n#error no\n#endif\n'
    assert inert in restored(f"#if 0\n{inert}#endif extra\n")


def test_a_conditional_inside_an_expression_or_arguments(restored):
    body = "p[0] = ADD(1,\n#ifdef A\n2\n#else\n3\n#endif\n) +\n#if 1\n4\n#endif\n;"
    code = restored(f"#define ADD(a, b) a + b\nkernel void k(global int *p) {{\n{body}\n}}")
    assert re.sub("#error.*\n", "", code).count(body) == 1


# Shared headers

COMMON = """#ifndef COMMON_H
#define COMMON_H
#define BITS 3
#define ROOT(x) native_sqrt(x)
float twice(float a) { return 2 * a; }
#endif
"""


@pytest.fixture
def split(tmp_path, cpp):
    """Translates with headers split out, writes the files, and returns them by name."""
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/common.h").write_text(COMMON)
    (tmp_path / "inc/more.h").write_text('#include "common.h"\nconstant int more = BITS;\n')
    (tmp_path / "inc/piece.h").write_text("1 +\n")
    places = {os.path.realpath(p): f"out/{p.stem}.cuh" for p in (tmp_path / "inc").iterdir()}

    def translate(*sources):
        programs = [analyse(source, f"-I {tmp_path / 'inc'}", "k.cl") for source in sources]
        styles = [Style(shared_headers=places, output=f"k{n}.cu") for n in range(len(sources))]
        merged = merge([drafts([p], "cuda", s) for p, s in zip(programs, styles, strict=True)])
        files = {places[path]: text for each in merged for path, text in each.includes}
        (tmp_path / "out").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        for program, style, each in zip(programs, styles, merged, strict=True):
            plain = readability.plain_code(program, style)
            assert readability.preprocessed(each.code, folder=tmp_path) == readability.preprocessed(
                plain
            )
            assert not each.diagnostics
            files[style.output] = each.code
        return files

    return translate


def test_a_header_is_written_once_whatever_its_includers_use(split):
    files = split(
        '#include "common.h" // ours\n#include "more.h"\nkernel void k() {}',
        '#include "more.h"\n'
        "kernel void k(global float *f, int n) { f[n << BITS] = ROOT(twice(f[0])); }",
    )
    assert '#include "out/common.cuh" // ours\n#include "out/more.cuh"\n' in files["k0.cu"]
    assert '#include "common.cuh"\n' in files["out/more.cuh"]
    assert "#define BITS 3\n#define ROOT(x) native_sqrt(x)\n" in files["out/common.cuh"]
    assert "f[n << BITS] = ROOT(twice(f[0]));" in files["k1.cu"]
    assert "static_assert(BITS < 32, " in files["k1.cu"]


def test_a_header_has_the_branches_that_any_includer_takes(split, tmp_path):
    (tmp_path / "inc/more.h").write_text(
        "#ifdef WIDE\ntypedef long T;\n#else\ntypedef int T;\n#endif\n"
        "T f(T a, T b) { return a << b; }"
    )
    header = split('#define WIDE\n#include "more.h"', '#include "more.h"')["out/more.cuh"]
    assert "#error" not in header and header.count("WIDE") == 2


def test_a_header_that_no_macro_explains_asks_which_program_it_is_in(split, tmp_path):
    (tmp_path / "inc/more.h").write_text("T f(T a, T b) { return a << b; }\n")
    files = split(*(f'typedef {name} T;\n#include "more.h"' for name in ("int", "long")))
    assert "CL_IN_k" in files["out/more.cuh"]


def test_a_header_inside_a_function_stays_in_place(split):
    files = split('kernel void k(int n) { n =\n#include "piece.h"\n2; }')
    assert list(files) == ["k0.cu"]
    assert "// ---- piece.h ----\n1 +\n// ---- end of piece.h ----\n2; }" in files["k0.cu"]


def test_an_undef_inside_an_expression_leaves_a_shared_header_alone(split):
    one = split('#include "common.h"\nkernel void k() {}')
    other = split(
        '#include "common.h"\nkernel void k(int n) { n = (n << BITS) +\n#undef BITS\n1; }'
    )
    code = other.pop("k0.cu")
    assert other["out/common.cuh"] == one["out/common.cuh"]
    assert '#include "out/common.cuh"\nCL_SAME_TYPE(BITS, int);\n' in code
    assert "(n << BITS) +\n#undef BITS\n" in code
