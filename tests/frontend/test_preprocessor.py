"""Directives, includes, predefined macros and faults. test_preprocessor_oracle.py has expansion."""

import hashlib

import pytest

from cl2cuda import CompileError
from cl2cuda.frontend.preprocess.preprocessor import preprocess
from cl2cuda.language.diagnostics import Reporter
from cl2cuda.language.option_parser import parse_options


def run(source, options="", filename="k.cl", **more):
    parsed, _ = parse_options(options)
    reporter = Reporter(parsed)
    result = preprocess(source, filename, parsed, reporter, **more)
    reporter.raise_errors()
    return result, reporter.diagnostics


def expanded(*arguments, **more):
    return " ".join(token.text for token in run(*arguments, **more)[0].tokens).strip()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**files):
        for name, text in files.items():
            path = tmp_path / (name.replace("_", "/") + ".h")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)

    return write


@pytest.mark.parametrize(
    ("source", "options", "result"),
    [
        ("A B C F(2)", "-DA -D B=x+1 -DC= -D'F(n)=n*n'", "1 x + 1 2 * 2"),
        ("A B", "-DA=1 -UA -UB -DB=2", "A 2"),
        ("#define F(f) 0.5f*f\nF(2)", "", "0.5f * 2"),
        ("a-N", "-DN=-1", "a - - 1"),
        ("__OPENCL_C_VERSION__ __OPENCL_VERSION__ CL_VERSION_2_0", "", "120 120 200"),
        ("__OPENCL_C_VERSION__ __opencl_c_fp64", "-cl-std=CL3.0", "300 1"),
        ("__opencl_c_pipes", "-cl-std=CL3.0", "__opencl_c_pipes"),
        ("__FAST_RELAXED_MATH__", "", "__FAST_RELAXED_MATH__"),
        ("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math", "1"),
        ("cl_khr_fp64 __NV_CL_C_VERSION __CUDACC__", "", "1 __NV_CL_C_VERSION __CUDACC__"),
        ("#if defined M_PI_F && FLT_DIG == 6 && INT_MIN < 0\nyes\n#endif", "", "yes"),
        ("__COUNTER__ __COUNTER__", "", "0 1"),
        ("#define L __LINE__\n\nL\n#line 50 \"o.cl\"\nL __FILE__", "", '3 50 "o.cl"'),
        ('# 7 "o.cl" 2\n__LINE__', "", "7"),
        ("#if __has_include(<gone.h>) || __has_builtin(x)\n#else\nno\n#endif", "", "no"),
        ('#define P(x) _Pragma(#x)\n#define N 2\na P(unroll N) b', "", "a unroll 2 b"),
    ],
)  # fmt: skip
def test_what_the_source_expands_to(source, options, result):
    assert expanded(source, options) == result


def test_the_file_macro_holds_no_absolute_path():
    assert expanded("__FILE__", filename="/home/someone/k.cl") == '"k.cl"'


def test_a_token_remembers_the_macros_that_it_came_through():
    two = run("#define N 2\n#define ID(x) x\n\n  ID(N)")[0].tokens[0]
    assert (two.line, two.column) == (1, 11)
    assert (two.expansion.use.text, two.argument.expansion.use.text) == ("ID", "N")
    assert (two.site.text, two.site.line, two.site.column) == ("N", 4, 6)


def test_quotes_look_beside_the_includer_first_and_brackets_do_not(folder):
    folder(src_a="beside", inc_a="listed", inc_b='#include "a.h"', other_a="later")
    source = '#include "a.h"\n#include <a.h>\n#include "b.h"'
    assert expanded(source, "-I inc -Iother", "src/k.cl") == "beside listed listed"


def test_a_computed_include_and_the_next_one(folder):
    folder(one_a="one\n#include_next <a.h>", two_a="two")
    assert expanded("#define H <a.h>\n#include H", "-Ione -Itwo") == "one two"


def test_a_header_is_read_again_unless_it_says_otherwise(folder):
    folder(once="#pragma once\nonce", guard="#ifndef G\n#define G\nguard\n#endif", plain="plain")
    includes = '#include "once.h"\n#include "./guard.h"\n#include "plain.h"\n'
    source = f'{includes}{includes}#undef G\n#include "guard.h"'
    assert expanded(source) == "once guard plain plain guard"


def test_dependencies_hold_what_was_found_and_what_was_not(folder, tmp_path):
    folder(inc_a="a")
    assert run('#include "a.h"', "-I inc")[0].dependencies == {
        str(tmp_path / "a.h"): None,
        str(tmp_path / "inc/a.h"): hashlib.sha256(b"a").hexdigest(),
    }


def test_a_program_is_rebuilt_from_the_files_that_it_recorded(folder):
    folder(a="old")
    files = {}
    run('#include "a.h"', files=files)
    folder(a="new")
    assert expanded('#include "a.h"', files=files) == "old"


def test_several_files_are_one_program(folder, tmp_path):
    folder(a="#define N 1\na // no newline", b="N")
    assert expanded([tmp_path / "a.h", tmp_path / "b.h"], filename=None) == "a 1"


@pytest.mark.parametrize(
    ("source", "place", "message"),
    [
        ("\n#error stop  here", "2:2", "#error stop here"),
        ("#inclde <a>", "1:2", "unknown directive '#inclde'; did you mean 'include'?"),
        ('#include "gone.h"', "1:10", "cannot find 'gone.h'; name its folder with -I"),
        ("#include gone", "1:10", '#include needs "FILE" or <FILE>'),
        ("#if 1\n", "1:2", "this #if has no #endif"),
        ("#endif", "1:2", "#endif without #if"),
        ("#if 1\n#else\n#elif 1\n#endif", "3:2", "#elif after #else"),
        ("#if 1 +\n#endif", "1:7", "in #if: expected a value after '+'"),
        ("#if 1 / (2 - 2)\n#endif", "1:7", "in #if: division by zero"),
        ("#if 1.5\n#endif", "1:5", "in #if: '1.5' is not an integer constant"),
        ("#if F(1)\n#endif", "1:5", "in #if: 'F' is not a function-like macro"),
        ("#if defined(\n#endif", "1:5", "in #if: expected ')' after the operand of 'defined'"),
        ("#ifdef\n#endif", "1:2", "#ifdef needs a macro's name"),
        ("#define", "1:2", "#define needs something after it"),
        ("#define 1 2", "1:9", "'1' cannot be the name of a macro"),
        ("#define F(a, a)", "1:14", "the macro has two parameters called 'a'"),
        (
            "#define F(__VA_ARGS__)",
            "1:11",
            "expected the name of a macro parameter, not '__VA_ARGS__'",
        ),
        ("#define F(a", "1:10", "the macro's parameter list has no ')'"),
        ("#define F(a,)", "1:13", "expected the name of a macro parameter, not ')'"),
        ("#define F(a) #b", "1:14", "'#' must be followed by a parameter of the macro"),
        ("#define F a ##", "1:13", "'##' cannot stand at either end of a macro"),
        ("#define F(a) a\nF(1, 2)", "2:1", "macro 'F' takes 1 argument, not 2"),
        ("#define F(a) a\n F(1", "2:2", "the arguments of macro 'F' have no ')'"),
        ("#define F + ## -\nF", "2:1", "pasting '+' and '-' makes no token"),
        ("#line x", "1:7", '#line needs a line number, and then perhaps a "FILE"'),
        ("_Pragma(1)", "1:1", "_Pragma takes one string in parentheses"),
    ],
)
def test_a_fault_is_reported_at_its_place(source, place, message):
    with pytest.raises(CompileError) as caught:
        run(source)
    assert [str(d).splitlines()[0] for d in caught.value.diagnostics] == [
        f"k.cl:{place}: error: {message}"
    ]


def test_nothing_in_a_branch_that_is_not_taken_is_a_fault():
    skipped = "#bad\n#error\n#if 1/0\n#include <gone>\n#else junk\n#endif\nit's @\n"
    assert run(f"#if 0\n{skipped}#elif 1\n#elif 1/0\n#endif")[1] == []


def test_only_a_different_body_is_a_redefinition():
    source = "#define A 1 + 2\n#define A 1  /**/ + 2\n#define M_PI 3\n#define A 1+2"
    (warning,) = run(source)[1]
    assert (warning.name, warning.line, warning.notes[0].line) == ("macro-redefined", 4, 2)
